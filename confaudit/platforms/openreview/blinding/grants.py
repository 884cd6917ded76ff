"""Grant and revoke anonymous ids' read access to a paper's authors. Readers that others added are preserved.

A field's readers can also read its reader list. So on every paper, the list gets a group of the same name
that only the venue can read, and the anonymous ids become members of that group.
"""

from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import openreview

from confaudit.errors import ConfauditError, format_truncated_list
from confaudit.platforms.journal import IdSets, Journal
from confaudit.platforms.openreview.live_venue import Group, LiveVenue
from confaudit.platforms.openreview.notes import AUTHOR_FIELDS, Submission
from confaudit.retries import ApiError
from confaudit.venue.config import CONFIG_FILE

# OpenReview treats a group name that starts with `Reviewer_` as an anonymous id.
_GROUP_NAME = "Name_Readers"

type ReadersByField = dict[str, list[str]]


@dataclass(frozen=True)
class Change:
    """The update for one paper. `members` and `readers` are None if they are already correct."""

    paper: Submission
    group_id: str
    members: list[str] | None
    ids_to_flush: set[str]
    """The ids whose group memberships may be stale in OpenReview's cache."""
    readers: ReadersByField | None
    granted_count: int
    revoked_count: int


class GrantUpdater:
    """`journal` records the readers added to a paper by note id, and the members of a group by group id."""

    def __init__(self, venue: LiveVenue, directory: Path) -> None:
        self.venue, self.journal = venue, Journal(directory, "revealed", venue.id)

    def set_grants(self, papers: list[Submission], grantees: IdSets | None, *, apply: bool) -> list[Change]:
        """Grant access to exactly `grantees`, by note id; if it is None, revoke every grant.

        Afterwards `venue` reflects the new state, even if `apply` is False.
        """
        changes = [self._compute_change(p, None if grantees is None else grantees[p.id]) for p in papers]
        changes = [c for c in changes if c.members is not None or c.ids_to_flush or c.readers is not None]
        if apply and changes:
            self._post_changes(changes)
            self._verify_changes(changes)
        for change in changes:
            change.paper.field_readers |= change.readers or {}
            if change.members is not None and not apply:
                self.venue.groups[change.group_id] = Group(change.members, [self.venue.id])
        if apply and not self.journal.is_new:
            self._prune_journal(papers)
        return changes

    def _compute_change(self, paper: Submission, grantees: set[str] | None) -> Change:
        venue, old_readers = self.venue, _get_author_readers(paper)
        group_id = venue.naming.get_group_id(paper.number, _GROUP_NAME)
        members = old_members = venue.get_members(group_id)
        uses_group = grantees is not None and bool(old_readers) and venue.platform.private_groups
        expected_ids = {group_id} if uses_group else grantees or set()
        merge_readers = partial(self._merge_ids, paper.id, expected_ids)
        readers = {name: merge_readers(ids) or [venue.id] for name, ids in old_readers.items()}
        ids_to_flush = set[str]()
        if uses_group and grantees is not None:
            members = self._merge_ids(group_id, grantees, old_members)
            ids_to_flush = set(members).symmetric_difference(old_members)
            ids_to_flush |= self.journal.get_ids(_get_flush_key(group_id, before_fields=False))
            if readers != old_readers:
                ids_to_flush |= self.journal.get_ids(_get_flush_key(group_id, before_fields=True))
                if set(members) - grantees:
                    raise ConfauditError(
                        f"{group_id} has members who are not SB reviewers of that paper and were not added "
                        "from this directory, so nothing was changed. Remove them on OpenReview, then reveal."
                    )
        old_ids = _expand_group(old_readers, group_id, old_members)
        new_ids = _expand_group(readers, group_id, members)
        must_post_group = members != old_members or (uses_group and group_id not in venue.groups)
        return Change(
            paper=paper,
            group_id=group_id,
            members=members if must_post_group else None,
            ids_to_flush=ids_to_flush,
            readers=readers if readers != old_readers else None,
            granted_count=len({i for name in readers for i in new_ids[name] - old_ids[name]} - {venue.id}),
            revoked_count=len({i for name in readers for i in old_ids[name] - new_ids[name]}),
        )

    def _merge_ids(self, journal_key: str, expected_ids: set[str], current_ids: list[str]) -> list[str]:
        """Append `expected_ids` to `current_ids`, and remove the other ids recorded under `journal_key`."""
        stale_ids = self.journal.get_ids(journal_key) - expected_ids
        return [i for i in current_ids if i not in stale_ids] + sorted(expected_ids.difference(current_ids))

    def _post_changes(self, changes: list[Change]) -> None:
        venue, added_ids = self.venue, {}
        for change in changes:
            old_readers, readers = _get_author_readers(change.paper), change.readers or {}
            added_readers = {i for name, ids in readers.items() for i in ids if i not in old_readers[name]}
            added_ids[change.paper.id] = added_readers - {venue.id}
            added_ids[change.group_id] = set(change.members or ()) - set(venue.get_members(change.group_id))
            flush_key = _get_flush_key(change.group_id, before_fields=change.readers is not None)
            added_ids[flush_key] = change.ids_to_flush
        self.journal.add_ids(added_ids)
        flushed_keys: list[str] = []
        retry_policy = venue.connection.retry_policy
        results = retry_policy.map_concurrently("Setting who sees the authors", self._post_change, changes)
        try:
            with closing(results):
                for change, _ in results:
                    flushed_keys += [_get_flush_key(change.group_id, before_fields=b) for b in (False, True)]
        finally:
            self.journal.replace_ids({key: set() for key in flushed_keys})

    def _post_change(self, change: Change) -> None:
        """Write the group first, so that no field ever lists a group with the wrong members."""
        venue, naming, signatures = self.venue, self.venue.naming, [self.venue.id]
        edit_id, permissions = naming.meta_invitation_id, {"readers": [venue.id], "writers": [venue.id]}
        if change.members is not None:
            group = openreview.api.Group(
                change.group_id,
                members=change.members,
                # A chair may be one of the authors.
                nonreaders=[naming.get_group_id(change.paper.number, naming.authors_name)],
                signatures=signatures,
                signatories=signatures,
                **permissions,
            )
            post = partial(venue.client.post_group_edit, edit_id, signatures, group, **permissions)
            try:
                venue.send_request(f"write the group {group.id}", post, flush_members_cache=False)
            except ApiError as error:
                raise ConfauditError(
                    f"{error} To list the anonymous ids on the author fields instead, where all readers of "
                    f"the fields can read them, set private_groups = false under [platform] in {CONFIG_FILE}."
                ) from None
        for member in sorted(change.ids_to_flush):
            venue.send_request("refresh a reviewer's groups", venue.client.flush_members_cache, member)
        if change.readers is not None:
            # The edit has no `value`, so it contains no author's name, and only the venue can read it.
            content = {name: {"readers": ids} for name, ids in change.readers.items()}
            note = openreview.api.Note(id=change.paper.id, content=content)
            post = partial(venue.client.post_note_edit, edit_id, signatures, note, **permissions)
            venue.send_request("set the readers of the author fields", post)

    def _verify_changes(self, changes: list[Change]) -> None:
        venue = self.venue
        live_readers = {paper.id: _get_author_readers(paper) for paper in venue.fetch_submissions(None)}
        if any(change.members is not None for change in changes):
            venue.groups = venue.fetch_groups()

        def is_applied(change: Change) -> bool:
            if change.members is not None and set(venue.get_members(change.group_id)) != set(change.members):
                return False
            expected = change.readers or _get_author_readers(change.paper)
            return _convert_to_sets(live_readers.get(change.paper.id, expected)) == _convert_to_sets(expected)

        if paper_ids := [change.paper.paper_id for change in changes if not is_applied(change)]:
            raise ConfauditError(
                f"The readers of papers {format_truncated_list(paper_ids)} differ from those just posted: a "
                "step of the venue may be rewriting them. When it has finished, run the same command again."
            )

    def _prune_journal(self, papers: list[Submission]) -> None:
        """Drop the ids that are no longer on OpenReview, so that one added again by others is preserved."""
        live_ids = {}
        for paper in papers:
            live_ids[paper.id] = set[str]().union(*_get_author_readers(paper).values())
            if (group_id := self.venue.naming.get_group_id(paper.number, _GROUP_NAME)) in self.venue.groups:
                live_ids[group_id] = set(self.venue.get_members(group_id))
        self.journal.replace_ids({key: self.journal.get_ids(key) & ids for key, ids in live_ids.items()})


def _get_flush_key(group_id: str, *, before_fields: bool) -> str:
    """Return the journal key for the added and removed members whose cache flush is pending.

    With `before_fields`, the field edit follows the flush, so edited fields prove it, even after a crash.
    """
    return f"{group_id} uncleared{' before the fields' if before_fields else ''}"


def _get_author_readers(paper: Submission) -> ReadersByField:
    """Omit a field that inherits the note's readers, because confaudit must not restrict it."""
    return {name: readers for name in AUTHOR_FIELDS if (readers := paper.field_readers.get(name)) is not None}


def _convert_to_sets(readers: ReadersByField) -> IdSets:
    return {name: set(ids) for name, ids in readers.items()}


def _expand_group(readers: ReadersByField, group_id: str, members: list[str]) -> IdSets:
    """Return each field's readers, with `group_id` replaced by `members`."""
    return {n: {*ids, *members} - {group_id} if group_id in ids else set(ids) for n, ids in readers.items()}
