"""The plan: the parameters that are fixed before any review exists."""

import datetime
from typing import Literal

import msgspec

from confaudit.experiment.designs.registry import DesignName, Outcome, PlannedTest, get_analysis_name
from confaudit.venue.config import Property

type Bidding = Literal["blind", "not_blind", "unverified"]


class PlannedProperty(msgspec.Struct, frozen=True):
    """A property's rule and its values. A paper in neither list is unknown."""

    rule: Property
    yes: tuple[str, ...]
    no: tuple[str, ...]


class Plan(msgspec.Struct, frozen=True, kw_only=True):
    format: int = 1
    confaudit: str
    created: datetime.datetime
    venue: str
    design: DesignName
    test: PlannedTest
    outcome: Outcome
    alpha: float
    accept_score: float | None
    bidding: Bidding
    seed: str
    """Decimal digits. It is secret, because it determines the arms."""
    candidates: int = 0
    candidates_sha256: str | None = None
    venue_assignments_sha256: str
    """The digest of the pairs in the venue's assignments.csv at the draw, to detect later changes."""
    properties: dict[str, PlannedProperty]
    single_blind: tuple[str, ...]
    double_blind: tuple[str, ...]
    assignments: dict[str, tuple[str, ...]]
    """Each paper's reviewers."""
    pairs: tuple[tuple[str, str, str], ...] = ()
    """The paper, SB reviewer and DB reviewer of each pair of the `paired` design."""

    @property
    def analysis(self) -> str:
        return get_analysis_name(self.test, self.outcome)
