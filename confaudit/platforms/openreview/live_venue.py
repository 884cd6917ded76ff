"""A venue's current state, as one account can read it. Each part is fetched in bulk, once, on first use."""

import gc
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property, partial
from typing import Any, Literal

import msgspec

from confaudit.errors import ConfauditError
from confaudit.platforms.openreview.client.checkpoints import Checkpoints
from confaudit.platforms.openreview.client.connection import Connection
from confaudit.platforms.openreview.client.login import Login, get_cache_path
from confaudit.platforms.openreview.naming import Status, VenueNaming
from confaudit.platforms.openreview.notes import Submission, parse_submission
from confaudit.platforms.openreview.profiles import ProfileCache, is_person, parse_profile
from confaudit.platforms.openreview.settings import Platform
from confaudit.progress import show_progress
from confaudit.retries import ApiError, suppress_api_error

type ReplyScope = Literal["directReplies", "replies"] | None

OWN_PAPERS_ADVICE = "Pass --as-venue, or use the account of a chair who is not an author"


class Group(msgspec.Struct, array_like=True, gc=False):
    members: list[str]
    readers: list[str]


class _Page(msgspec.Struct):
    submissions: list[Submission]
    count: int | None


class LiveVenue:
    def __init__(self, connection: Connection, platform: Platform, reply_scope: ReplyScope) -> None:
        self.connection, self.platform, self._reply_scope = connection, platform, reply_scope
        self.send_request = connection.send_request
        self.now_ms = int(time.time() * 1000)
        self.checkpoints = Checkpoints(connection)
        self.account_aliases: list[str] = []
        """The account's profile id, then its other ids and emails; empty when impersonating the venue."""
        if not connection.login.as_venue:
            self.account_aliases = parse_profile(connection.fetch_account_profile()).aliases
        self._venue_group = self._fetch_venue_group(platform.venue_id)
        self.naming = VenueNaming(platform, self._venue_group)
        self.id, self.is_v2 = self.naming.venue_id, self.naming.is_v2
        self.client = connection.v2_client if self.is_v2 else connection.v1_client
        self.domain_filter: dict[str, Any] = {"domain": self.id} if self.is_v2 else {}

    def _fetch_venue_group(self, venue_id: str) -> Any:
        for attribute in ("v2_client", "v1_client"):
            client = getattr(self.connection, attribute)
            with suppress_api_error(404):
                group = self.send_request(f"read {venue_id}", client.get_group, venue_id)
                if group.domain and group.domain != group.id:
                    raise ConfauditError(f"{venue_id} is a part of {group.domain}. Give that venue id.")
                return group
        raise ConfauditError(
            f"{self.connection.login.baseurl} has no venue {venue_id}. The id is case-sensitive, and follows "
            "`group?id=` in the URL of the venue's page, as in ICLR.cc/2025/Conference."
        )

    def open_checkpoints(self, *task: object) -> Checkpoints:
        """Return checkpoints keyed by `task`, the account, its permissions and the settings."""
        key = self.connection.login.baseurl, self.account_aliases[:1], self.is_chair, self.platform, *task
        return Checkpoints(self.connection, get_cache_path("resume", *key))

    @cached_property
    def profiles(self) -> ProfileCache:
        return ProfileCache(self.connection, self.checkpoints)

    @cached_property
    def submissions(self) -> list[Submission]:
        """Every submission that the account can read, sorted by number."""
        return self.fetch_submissions(self._reply_scope)

    @cached_property
    def active_papers(self) -> list[Submission]:
        return [paper for paper in self.submissions if paper.status == "active"]

    def fetch_submissions(self, reply_scope: ReplyScope) -> list[Submission]:
        if self.is_v2:
            papers = self._fetch_pages(self.naming.submission_invitation_id, reply_scope)
            return sorted(papers, key=lambda paper: paper.number)
        details, prefix = "directReplies,original", f"{self.id}/-/"
        names = "Blind_Submission", "submission", "Submission"
        papers = next(filter(None, (self._fetch_pages(prefix + name, details) for name in names)), [])
        used_numbers = {paper.number for paper in papers}
        statuses: tuple[Status, ...] = ("withdrawn", "desk_rejected")
        for status in statuses:
            for paper in self._fetch_pages(f"{prefix}{status.title()}_Submission", details):
                paper.status = status
                # In API v1, each invitation may number its notes from 1.
                if paper.number in used_numbers:
                    paper.paper_id = f"{status}-{paper.number}"
                used_numbers.add(paper.number)
                papers.append(paper)
        return sorted(papers, key=lambda paper: paper.number)

    def _fetch_pages(self, invitation: str, details: str | None) -> list[Submission]:
        query = {"invitation": invitation, "details": details, "limit": self.platform.page_size}
        get_notes = partial(self.client.get_notes, sort="id", **query, **self.domain_filter)

        def fetch_page(after: str | None) -> _Page:
            response = self.send_request("read the submissions", get_notes, after=after, with_count=not after)
            notes, count = (response, None) if after else response
            return _Page([parse_submission(note, self.naming) for note in notes], count)

        def get_page(after: str | None) -> _Page:
            return self.checkpoints.get_or_fetch(f"{invitation} {after}", _Page, partial(fetch_page, after))

        with show_progress("Reading the first submissions"):
            page = get_page(None)
        expected_count, papers = page.count or 0, dict[str, Submission]()
        with show_progress("Reading submissions", expected_count) as advance:
            while page.submissions and page.submissions[-1].id not in papers:
                papers.update((paper.id, paper) for paper in page.submissions)
                advance(len(page.submissions))
                page = get_page(page.submissions[-1].id)
        if len(papers) < expected_count:
            self.checkpoints.clear_cache()
            raise ConfauditError(
                f"OpenReview counted {expected_count:,} submissions but sent {len(papers):,}, so nothing was "
                "changed. Run the same command again."
            )
        return list(papers.values())

    @cached_property
    def groups(self) -> dict[str, Group]:
        """The venue's groups that the account can read, including anonymous ids."""
        return self.checkpoints.get_or_fetch("groups", dict[str, Group], self.fetch_groups)

    def fetch_groups(self) -> dict[str, Group]:
        query = {"prefix": f"{self.id}/", **self.domain_filter} if self.is_v2 else {"regex": f"{self.id}/.*"}
        groups = [self._venue_group]
        with show_progress("Reading groups"):
            try:
                groups += self.send_request("read the groups", partial(self.client.get_all_groups, **query))
            except ApiError as error:
                if error.status != 403 or self.naming.meta_invitation_id in self.invitations:
                    raise
        return {g.id: Group(g.members or [], g.readers or []) for g in groups if not g.ddate}

    @cached_property
    def invitations(self) -> dict[str, Any]:
        """The readable invitations of the venue and its reviewer committees, past and future."""
        invitations = []
        for group_id in (self.id, *self.naming.committee_ids) if self.is_v2 else ():
            # According to the client's docs, `expired=True` may exclude open invitations, so query both ways.
            for expired in (True, None):
                query = {"prefix": f"{group_id}/-/", "expired": expired, "type": "all", **self.domain_filter}
                get_invitations = partial(self.client.get_all_invitations, **query)
                invitations += self.send_request("read the stages", get_invitations)
        return {invitation.id: invitation for invitation in invitations if not invitation.ddate}

    def get_stage(self, name: str) -> Any:
        return self.invitations.get(f"{self.id}/-/{name}")

    def get_members(self, group_id: str) -> list[str]:
        return self.groups[group_id].members if group_id in self.groups else []

    def get_paper_members(self, paper: Submission, group_name: str) -> list[str]:
        return self.get_members(self.naming.get_group_id(paper.number, group_name))

    def resolve_aliases(self, member: str, ancestors: tuple[str, ...] = ()) -> list[str]:
        """Expand `member` recursively, through the readable groups, to profile ids and emails."""
        if is_person(member):
            return [member]
        children = () if member in ancestors else self.get_members(member)
        return [alias for child in children for alias in self.resolve_aliases(child, (*ancestors, member))]

    def resolve_panel(self, paper: Submission, group_name: str) -> list[str]:
        """Return the aliases in one of a paper's groups, such as `Reviewers`."""
        group_id = self.naming.get_group_id(paper.number, group_name)
        return self.resolve_aliases(group_id) if paper.paper_id.isdecimal() else []

    @cached_property
    def is_chair(self) -> bool:
        if self.connection.login.as_venue or self.naming.meta_invitation_id in self.invitations:
            return True
        chairs = self.resolve_aliases(self.id) + self.resolve_aliases(self.naming.program_chairs_id)
        return not set(chairs).isdisjoint(self.account_aliases)

    @cached_property
    def authored_papers(self) -> list[Submission]:
        """The account's own submissions. OpenReview hides their reviewers, reviews and edges from it."""
        aliases, group_name = set(map(str.lower, self.account_aliases)), self.naming.authors_name
        pairs = ((p, p.author_aliases + self.get_paper_members(p, group_name)) for p in self.submissions)
        return [paper for paper, authors in pairs if not aliases.isdisjoint(map(str.lower, authors))]

    def require_chair(self, action: str) -> None:
        if not self.is_chair:
            raise ConfauditError(
                f"{self.account_aliases[0]} is not a program chair of {self.id}, and so cannot {action}. "
                "Log in as a program chair."
            )

    def require_v2(self, command: str) -> None:
        if not self.is_v2:
            raise ConfauditError(
                f"{self.id} uses OpenReview's API v1, which has no per-field readers, so `{command}` does "
                "not support it. It can be pulled and audited."
            )


@contextmanager
def open_venue(platform: Platform, login: Login | None, *, replies: ReplyScope = None) -> Iterator[LiveVenue]:
    """Log in and yield the venue. `replies` selects the replies to fetch with each submission."""
    # The responses are millions of small acyclic containers, which the garbage collector would rescan.
    thresholds = gc.get_threshold()
    gc.set_threshold(500_000, 50, 50)
    try:
        with closing(
            Connection((login or Login()).resolve_defaults(platform), platform.venue_id)
        ) as connection:
            yield LiveVenue(connection, platform, replies)
    finally:
        gc.set_threshold(*thresholds)
