"""Post an assignment as one configuration with proposed edges, which the chair then deploys."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import batched
from pathlib import Path

import pandas as pd

from confaudit.errors import ConfauditError, format_truncated_list
from confaudit.platforms.journal import IdSets, Journal
from confaudit.platforms.openreview.edges import EdgeQuery, iterate_rows
from confaudit.platforms.openreview.invitations import get_nested_value
from confaudit.platforms.openreview.live_venue import OWN_PAPERS_ADVICE, LiveVenue
from confaudit.platforms.openreview.pull.preferences import fetch_conflicts
from confaudit.platforms.openreview.push.forms import Pair, build_configuration, build_proposed_edge
from confaudit.progress import show_progress
from confaudit.retries import MAX_ATTEMPTS, UnconfirmedWriteError, suppress_api_error

EDGES_PER_REQUEST = 10_000
_TITLE_PATTERN = re.compile(r"[^,;:\s]([^,;:\n]{0,248}[^,;:\s])?")
_DRAFT_STATUS, _READY_STATUS = "Initialized", "Complete"


@dataclass(frozen=True)
class PushResult:
    title: str
    applied: bool
    pair_count: int
    added: int
    removed: int
    configuration_state: str
    """`new`, `changed`, `unchanged` or `deployed`."""
    notes: tuple[str, ...] = ()

    @property
    def has_changes(self) -> bool:
        return bool(self.added or self.removed or self.configuration_state in ("new", "changed"))


@dataclass(frozen=True)
class _Diff:
    note_id: str | None
    """The id of the configuration with the proposal's title, if it exists."""
    status: str | None
    missing_pairs: list[Pair]
    surplus_edges: list[tuple[str, Pair]]
    """The id and pair of each edge that is in the journal, and is a duplicate or no longer expected."""
    foreign_pairs: list[Pair]
    """Duplicate or unexpected pairs that are not in the journal."""


class Proposal:
    """The posted data and its order are independent of the arms, which this module never receives."""

    def __init__(self, venue: LiveVenue, directory: Path, assignments: pd.DataFrame, title: str) -> None:
        if not _TITLE_PATTERN.fullmatch(title):
            raise ConfauditError(f"{title!r} cannot be a title. Use 1 to 250 characters, excluding , ; and :")
        venue.require_v2("push")
        venue.require_chair("push an assignment")
        self.venue, self.title = venue, title
        self.notes: list[str] = []
        self._edge_invitation_id = venue.naming.get_edge_invitation_id("Proposed_Assignment")
        self._config_invitation_id = f"{venue.naming.reviewers_id}/-/Assignment_Configuration"
        required_ids = self._config_invitation_id, self._edge_invitation_id
        if missing_ids := [i for i in required_ids if i not in venue.invitations]:
            raise ConfauditError(
                f"The venue has no invitation {format_truncated_list(missing_ids)}. Set up paper matching "
                "for the reviewers on OpenReview, with automatic assignment, then push again."
            )
        self._papers = {paper.id: paper for paper in venue.submissions}
        self._journal = Journal(directory, "pushed", f"{self._edge_invitation_id} {title}")
        self._expected_pairs = self._validate_assignments(assignments)

    def _validate_assignments(self, assignments: pd.DataFrame) -> set[Pair]:
        """Return the pairs to post. OpenReview does not validate edges that are posted in bulk."""
        venue, profiles = self.venue, self.venue.profiles
        papers = {paper.paper_id: paper for paper in venue.submissions}
        if unknown_ids := sorted(set(assignments["paper"].unique()) - papers.keys()):
            raise ConfauditError(
                f"The venue has no paper {format_truncated_list(unknown_ids)}. Pull again, or correct "
                "assignments.csv."
            )
        rows = list(iterate_rows(assignments, "paper", "reviewer"))
        if inactive_ids := dict.fromkeys(paper for paper, _ in rows if papers[paper].status != "active"):
            self.notes.append(
                f"Papers {format_truncated_list(inactive_ids)} are left out: they are no longer under review."
            )
        if not (rows := [(paper, reviewer) for paper, reviewer in rows if paper not in inactive_ids]):
            raise ConfauditError("Nothing to push: no paper in assignments.csv is still under review.")
        if authored_ids := {paper.paper_id for paper in venue.authored_papers} & {paper for paper, _ in rows}:
            raise ConfauditError(
                f"You are an author of paper {format_truncated_list(sorted(authored_ids))}, so you cannot "
                f"read its edges and they cannot be verified. {OWN_PAPERS_ADVICE}."
            )
        committee, conflicts = venue.resolve_aliases(venue.naming.reviewers_id), fetch_conflicts(venue, [])
        authorships = [(paper.id, alias) for paper in venue.active_papers for alias in paper.author_aliases]
        aliases = [*assignments["reviewer"].unique(), *committee, *conflicts["tail"].cat.categories]
        profiles.load_profiles(aliases + [alias for _, alias in authorships if "@" in alias])
        members = {member for member in map(profiles.get_id, committee) if member.startswith("~")}
        if nonmembers := sorted({alias for _, alias in rows if profiles.get_id(alias) not in members}):
            raise ConfauditError(
                f"{format_truncated_list(nonmembers)}: not a member of {venue.naming.reviewers_id} with a "
                "profile. Add them to that group, or reassign their papers in assignments.csv."
            )
        exclusions = [*iterate_rows(conflicts, "head", "tail"), *authorships]
        pairs = {(papers[paper].id, profiles.get_id(reviewer)) for paper, reviewer in rows}
        if conflicting_pairs := pairs & {(head, profiles.get_id(alias)) for head, alias in exclusions}:
            raise ConfauditError(
                f"On OpenReview these pairs have a conflict: {self._format_pairs(conflicting_pairs)}. "
                "Replace those reviewers in assignments.csv or, before the draw, pull and assign again."
            )
        return pairs

    def _format_pairs(self, pairs: Iterable[Pair]) -> str:
        numbers = {paper.id: paper.number for paper in self.venue.submissions}
        return format_truncated_list(
            f"paper {numbers.get(head, head)} and {tail}" for head, tail in sorted(pairs)
        )

    def _fetch_diff(self) -> _Diff:
        venue = self.venue
        get_notes = partial(venue.client.get_notes, invitation=self._config_invitation_id, stream=True)
        notes = venue.send_request("read the assignment configurations", get_notes, **venue.domain_filter)
        note = next((n for n in notes if get_nested_value(n.content, "title", "value") == self.title), None)
        edges = EdgeQuery(venue, self._edge_invitation_id, "id", label=self.title).fetch_table()
        venue.profiles.load_profiles(edges["tail"].cat.categories)
        posted_pairs, surplus_edges, foreign_pairs = set[Pair](), [], []
        for head, tail, edge_id in iterate_rows(edges, "head", "tail", "value"):
            pair = head, venue.profiles.get_id(tail)
            if pair not in self._expected_pairs or pair in posted_pairs:
                if tail in self._journal.get_ids(head):
                    surplus_edges.append((edge_id, (head, tail)))
                else:
                    foreign_pairs.append(pair)
            posted_pairs.add(pair)
        missing_pairs = list(self._expected_pairs - posted_pairs)
        missing_pairs.sort(key=lambda pair: (self._papers[pair[0]].number, pair[1]))
        status = get_nested_value(note and note.content, "status", "value")
        return _Diff(note and note.id, status, missing_pairs, surplus_edges, foreign_pairs)

    def push_assignment(self, *, apply: bool) -> PushResult:
        diff = self._fetch_diff()
        missing_count, surplus_count = len(diff.missing_pairs), len(diff.surplus_edges)
        is_complete = diff.status == _READY_STATUS and not (missing_count or surplus_count)
        if diff.foreign_pairs:
            self.notes.append(
                f"{len(diff.foreign_pairs):,} edges of {self.title!r} were not posted from this directory. "
                f"They are kept, and will be deployed too: {self._format_pairs(diff.foreign_pairs)}."
            )
        if diff.status not in (None, _DRAFT_STATUS, _READY_STATUS):
            active_ids = {paper.id for paper in self.venue.active_papers}
            surplus_count = sum(head in active_ids for _, (head, _) in diff.surplus_edges)
            if missing_count or surplus_count or diff.status != "Deployed":
                raise ConfauditError(
                    f"The configuration {self.title!r} is {diff.status!r}, so it was not changed. It lacks "
                    f"{missing_count:,} pairs of assignments.csv and has {surplus_count:,} surplus pairs. "
                    "Change reviewers in OpenReview's edge browser, or undeploy it and push again."
                )
            state = "deployed"
        elif self._journal.is_new and (diff.note_id or diff.foreign_pairs) and not is_complete:
            raise ConfauditError(
                f"The venue already has an assignment {self.title!r} that was not pushed from this "
                "directory. Choose another name with --title."
            )
        else:
            is_outdated = missing_count or surplus_count or diff.status == _DRAFT_STATUS
            state = "new" if not diff.note_id else "changed" if is_outdated else "unchanged"
        if apply and state in ("new", "changed"):
            self._apply_diff(diff)
        pair_count, notes = len(self._expected_pairs), tuple(self.notes)
        return PushResult(self.title, apply, pair_count, missing_count, surplus_count, state, notes)

    def _apply_diff(self, diff: _Diff) -> None:
        """Fetch the diff again after each write, so that an unconfirmed write is never posted twice."""
        failure_count = 0
        for _ in range(MAX_ATTEMPTS + 2):
            try:
                if diff.missing_pairs or diff.surplus_edges:
                    self._write_edges(diff)
                elif diff.status == _READY_STATUS:
                    return
                else:
                    # Set the status last, so that a partial assignment is never deployable.
                    self._write_configuration(diff.note_id, _READY_STATUS)
            except UnconfirmedWriteError as error:
                failure_count += 1
                self.venue.connection.retry_policy.wait_for_backoff(str(error).rstrip("."), failure_count)
            diff = self._fetch_diff()
        raise ConfauditError(
            f"The push could not be confirmed: {len(diff.missing_pairs):,} edges are still missing. Do not "
            f"deploy {self.title!r}. Run the same command again: it posts only the missing edges."
        )

    def _write_edges(self, diff: _Diff) -> None:
        venue, invitation = self.venue, self.venue.invitations[self._edge_invitation_id]
        edges, added_tails = [], dict[str, set[str]]()
        for head, tail in diff.missing_pairs:
            edges.append(build_proposed_edge(invitation, venue.id, self._papers[head], tail, self.title))
            added_tails.setdefault(head, set()).add(tail)
        self._journal.add_ids(added_tails)
        if diff.status == _READY_STATUS:
            self._write_configuration(diff.note_id, _DRAFT_STATUS)
        surplus_ids = [edge_id for edge_id, _ in diff.surplus_edges]
        venue.connection.send_requests("remove proposed edges", self._delete_edge, surplus_ids)
        remaining_tails: IdSets = {}
        for _, (head, tail) in diff.surplus_edges:
            if (head, venue.profiles.get_id(tail)) not in self._expected_pairs:
                remaining_tails.setdefault(head, set(self._journal.get_ids(head))).discard(tail)
        self._journal.replace_ids(remaining_tails)
        with show_progress("Posting proposed edges", len(edges)) as advance:
            for batch in map(list, batched(edges, EDGES_PER_REQUEST, strict=False)):
                venue.send_request("post proposed edges", venue.client.post_edges, batch, idempotent=False)
                advance(len(batch))

    def _delete_edge(self, edge_id: str) -> None:
        # Without an id, `delete_edges` would delete every edge of the invitation.
        if not edge_id:
            raise ConfauditError("OpenReview sent an edge without its id, so it cannot be deleted safely.")
        client = self.venue.client
        with suppress_api_error(404):
            client.delete_edges(self._edge_invitation_id, id=edge_id, label=self.title, soft_delete=True)

    def _write_configuration(self, note_id: str | None, status: str) -> None:
        venue, invitation = self.venue, self.venue.invitations[self._config_invitation_id]
        note = build_configuration(invitation, note_id, self.title, status, self._expected_pairs)
        action, post_edit = "post the assignment configuration", venue.client.post_note_edit
        venue.send_request(action, post_edit, invitation.id, [venue.id], note, idempotent=bool(note_id))
