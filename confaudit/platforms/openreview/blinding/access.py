"""Compute which reviewers can read a note or a field, from reader lists and group memberships."""

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from confaudit.platforms.openreview.invitations import PUBLIC_READERS, STAFF_PREFIX
from confaudit.platforms.openreview.live_venue import LiveVenue
from confaudit.platforms.openreview.notes import AUTHOR_FIELDS, Reply, Submission
from confaudit.platforms.openreview.profiles import is_person


class Audience(NamedTuple):
    """Lower and upper bounds on a set of reviewers. Bitmasks keep committee-sized sets cheap."""

    definite: int
    possible: int
    """`definite`, and every reviewer who could be a member of an unreadable group."""

    def __and__(self, other: Audience) -> Audience:
        return Audience(self.definite & other.definite, self.possible & other.possible)

    def __or__(self, other: Audience) -> Audience:
        return Audience(self.definite | other.definite, self.possible | other.possible)

    def __sub__(self, other: Audience) -> Audience:
        return Audience(self.definite & ~other.possible, self.possible & ~other.definite)

    def apply_mask(self, mask: int) -> Audience:
        return Audience(self.definite & mask, self.possible & mask)

    @property
    def is_exact(self) -> bool:
        return self.definite == self.possible


_EMPTY_AUDIENCE = Audience(0, 0)


class AccessResolver:
    """Requires a program chair's view of the groups. A reviewer is any member of a committee or a panel."""

    def __init__(self, venue: LiveVenue, planned_ids: Iterable[str] = ()) -> None:
        self.venue, naming = venue, venue.naming
        pool = [*planned_ids, *chain.from_iterable(map(venue.resolve_aliases, naming.committee_ids))]
        # A reviewer's profile lists their other ids but masks their emails, so only emails need a lookup.
        emails = [member for group in venue.groups.values() for member in group.members if "@" in member]
        for paper in venue.active_papers:
            pool += [alias for name in naming.panel_names for alias in venue.resolve_panel(paper, name)]
            id_lists = [paper.readers, paper.author_aliases, *filter(None, paper.field_readers.values())]
            id_lists += [reply.readers for reply in paper.replies]
            emails += [alias for ids in id_lists for alias in ids if "@" in alias]
        venue.profiles.load_profiles([*pool, *emails])
        self._bits = {person: 1 << i for i, person in enumerate(set(map(venue.profiles.get_id, pool)))}
        pool_mask = (1 << len(self._bits)) - 1
        self._any_reviewer = Audience(0, pool_mask)
        self._cache: dict[str, Audience] = dict.fromkeys(PUBLIC_READERS, Audience(pool_mask, pool_mask))
        self._authored_prefixes = {naming.get_group_id(paper.number, "") for paper in venue.authored_papers}
        submitted_roles = [f"{name}/{naming.submitted_name}" for name in naming.panel_names]
        self._lazily_created_roles = {*naming.chair_roles, *naming.panel_names, *submitted_roles}
        self.chair_mask = self.resolve_readers([venue.id, naming.program_chairs_id]).definite
        """The reviewers who are also program chairs, and so can read everything."""

    def get_mask(self, aliases: Iterable[str]) -> int:
        mask = 0
        for alias in aliases:
            mask |= self._bits.get(self.venue.profiles.get_id(alias), 0)
        return mask

    def get_exempt_mask(self, paper: Submission) -> int:
        """Return the reviewers to whom blinding does not apply: the authors of `paper` and program chairs."""
        return self.get_mask(paper.author_aliases) | self.chair_mask

    def resolve_readers(self, readers: Iterable[str], ancestors: tuple[str, ...] = ()) -> Audience:
        definite = possible = 0
        for reader in readers:
            audience = self._cache.get(reader) or self._resolve_reader(reader, ancestors)
            definite, possible = definite | audience.definite, possible | audience.possible
        return Audience(definite, possible)

    def _resolve_reader(self, reader: str, ancestors: tuple[str, ...]) -> Audience:
        naming = self.venue.naming
        if group := self.venue.groups.get(reader):
            if reader in ancestors:
                return _EMPTY_AUDIENCE
            audience = self.resolve_readers(group.members, (*ancestors, reader))
            if not ancestors and not reader.startswith(naming.paper_prefix):
                self._cache[reader] = audience
            return audience
        if is_person(reader):
            bit = self._bits.get(self.venue.profiles.get_id(reader), 0)
            return self._cache.setdefault(reader, Audience(bit, bit))
        number, _, role = reader.removeprefix(naming.paper_prefix).partition("/")
        is_lazily_created = role in self._lazily_created_roles and number.isdecimal()
        if is_lazily_created and naming.get_group_id(number, "") not in self._authored_prefixes:
            return _EMPTY_AUDIENCE
        return _EMPTY_AUDIENCE if reader.casefold().startswith(STAFF_PREFIX) else self._any_reviewer

    def resolve_note(self, note: Submission | Reply) -> Audience:
        return self.resolve_readers(note.readers) - self.resolve_readers(note.nonreaders)

    def resolve_field(self, note_audience: Audience, field_readers: list[str] | None) -> Audience:
        return note_audience if field_readers is None else note_audience & self.resolve_readers(field_readers)

    def resolve_panel(self, paper: Submission, group_names: Iterable[str] | None = None) -> Audience:
        naming, names = self.venue.naming, group_names or self.venue.naming.panel_names
        return self.resolve_readers(naming.get_group_id(paper.number, name) for name in names)

    def resolve_author_fields(self, paper: Submission) -> Audience:
        """Return the reviewers who can read all of `AUTHOR_FIELDS`."""
        audience = self.resolve_note(paper)
        for name in AUTHOR_FIELDS:
            audience = self.resolve_field(audience, paper.field_readers.get(name))
        return audience

    def resolve_identity_sources(self, paper: Submission) -> dict[str, Audience]:
        """Return the audience of each source of an author's identity, by the source's description."""
        venue, profiles, note_audience = self.venue, self.venue.profiles, self.resolve_note(paper)
        fields = paper.field_readers.items()
        sources = {f"the {name} field": self.resolve_field(note_audience, ids) for name, ids in fields}
        if any(map(is_person, paper.signatures)):
            sources["the submission's signature"] = note_audience
        group = venue.groups.get(venue.naming.get_group_id(paper.number, venue.naming.authors_name))
        sources["the authors' group"] = self.resolve_readers(group.readers) if group else self._any_reviewer
        if signed_replies := [reply for reply in paper.replies if is_person(reply.signature)]:
            profiles.load_profiles([*paper.author_aliases, *(reply.signature for reply in signed_replies)])
            author_ids, audience = set(map(profiles.get_id, paper.author_aliases)), _EMPTY_AUDIENCE
            for reply in signed_replies:
                if profiles.get_id(reply.signature) in author_ids:
                    audience |= self.resolve_note(reply)
            sources["a reply signed by an author"] = audience
        return sources

    def describe_pdf_access(self) -> str:
        papers, readable_count = self.venue.active_papers, 0
        for paper in papers:
            audience = self.resolve_field(self.resolve_note(paper), paper.pdf_readers)
            readable_count += bool(audience.possible & ~self.get_exempt_mask(paper))
        warning = " confaudit cannot tell whether a file names its authors." if readable_count else ""
        return f"Reviewers can open the PDFs of {readable_count:,} of {len(papers):,} papers.{warning}"
