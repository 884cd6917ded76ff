"""The builder of a check's result, and the checks before the draw."""

from collections.abc import Iterable

from confaudit.experiment.verification import Check
from confaudit.platforms.openreview.blinding.access import AccessResolver, Audience
from confaudit.platforms.openreview.live_venue import LiveVenue
from confaudit.platforms.openreview.notes import Submission

HIDDEN_AUTHORS = "The authors of a paper are hidden from this account too."
UNREADABLE_GROUP = "A group among the readers cannot be read, so its members are not known."


class CheckBuilder:
    """A check passes only with no failure and no unknown. Messages are public: no count, paper or person."""

    def __init__(self, name: str, success_message: str = "", advice: str = "") -> None:
        self._name, self._success_message, self._advice = name, success_message, advice
        self._failures: dict[str, set[str]] = {}
        """Paper ids by message, like `_unknowns`."""
        self._unknowns: dict[str, set[str]] = {}

    def add_failure(self, message: str, papers: Iterable[Submission] = ()) -> None:
        self._failures.setdefault(message, set()).update(paper.paper_id for paper in papers)

    def add_unknown(self, message: str, papers: Iterable[Submission] = ()) -> None:
        self._unknowns.setdefault(message, set()).update(paper.paper_id for paper in papers)

    def require_empty(self, audience: Audience, message: str, paper: Submission) -> None:
        if audience.definite:
            self.add_failure(message, [paper])
        elif audience.possible:
            self.add_unknown(UNREADABLE_GROUP, [paper])

    def require_anonymity(self, access: AccessResolver, paper: Submission, sb_mask: int, role: str) -> None:
        """Fail if a reviewer who is neither in `sb_mask` nor exempt can identify an author of `paper`."""
        if paper.authors is None:
            self.add_unknown(HIDDEN_AUTHORS, [paper])
        if access.venue.profiles.is_unreadable:
            self.add_unknown("Profiles cannot be read, so a reviewer may have access under another id.")
        blind_mask = ~(sb_mask | access.get_exempt_mask(paper))
        for source, audience in access.resolve_identity_sources(paper).items():
            message = f"{role} can learn the authors from {source}."
            self.require_empty(audience.apply_mask(blind_mask), message, paper)

    def build_result(self) -> Check:
        paper_ids = tuple(sorted(set[str]().union(*(self._failures or self._unknowns).values()), key=int))
        if self._failures:
            return Check(self._name, "failed", " ".join([*self._failures, self._advice]).rstrip(), paper_ids)
        if self._unknowns:
            return Check(self._name, "unknown", " ".join(["Cannot tell.", *self._unknowns]), paper_ids)
        return Check(self._name, "passed", self._success_message)


def check_preconditions(venue: LiveVenue) -> Check | None:
    """Return an `unknown` result if no other check can run, else None."""
    check = CheckBuilder("access")
    if not venue.is_chair:
        check.add_unknown("Only a program chair's account can see who may read what.")
    elif not venue.active_papers:
        check.add_unknown("The venue has no submission under review.")
    elif not venue.resolve_aliases(venue.naming.reviewers_id):
        check.add_unknown("The venue has no reviewers that this account can see.")
    else:
        return None
    return check.build_result()


def check_bidding(access: AccessResolver) -> list[Check]:
    """Check the notes' current readers, not the settings, because a step that hides authors can fail."""
    advice = "Hide them in the venue's submission settings before any more bids are made."
    check = CheckBuilder("blind_bidding", "No reviewer can learn the authors of another's paper.", advice)
    for paper in access.venue.active_papers:
        check.require_anonymity(access, paper, 0, "Reviewers")
        if None in paper.field_readers.values():
            message = "The authors are not hidden: they will show once reviewers get the paper."
            check.add_unknown(message, [paper])
    advice = "Take them off the committee."
    role_check = CheckBuilder("other_roles", "No reviewer is also a program chair.", advice)
    if access.chair_mask:
        role_check.add_failure("A reviewer is also a program chair, and so sees the authors of every paper.")
    return [check.build_result(), role_check.build_result()]
