"""The records behind `details` in the findings of an experiment."""

from enum import StrEnum, auto
from typing import Literal

from msgspec import UNSET, UnsetType

from confaudit.analysis.findings import Details

type Explanation = Literal["arm_shift", "attrition"]


class PlanState(StrEnum):
    """What is on record about the randomization."""

    PLANNED = auto()
    """`confaudit randomize` wrote plan.json, and the file still matches its digest."""
    EDITED = auto()
    """plan.json was edited after the draw, so no test counts as planned."""
    DECLARED = auto()
    """There is no plan.json, but confaudit.toml declares a randomized design."""
    UNDECLARED = auto()
    """There is neither a plan.json nor a declared design."""


class PlanDetails(Details, frozen=True, kw_only=True):
    """How the experiment was planned and run."""

    design: str | None
    """`balanced`, `paired` or `random`; null if there is no plan and the config declares no design."""
    planned_test: str | None
    """The one analysis that can have the verdict `bias`; null if none was planned or the plan was edited."""
    digest: str | None
    """The SHA-256 of plan.json, to compare with the published one; null without a plan."""
    created: str | None
    """When the plan was fixed, in ISO 8601 format; null without a plan."""
    alpha: float
    """The significance level."""
    accept_score: float | None
    """The lowest score that counts as a vote to accept; null if none is set."""
    bidding: Literal["blind", "not_blind", "unverified"]
    """Whether a check before the draw showed that the authors were hidden during bidding."""
    reviews_from: str
    """A sentence that says which copy of the reviews the tests use."""
    frozen: bool
    """True if the tests use a frozen copy of the reviews."""
    changes: list[str]
    """One sentence for each change since the plan."""
    primary: str
    """The name of the primary property."""
    lower_is_better: bool | UnsetType = UNSET
    """True if the lowest score is the best, so that `accept_score` is the highest vote to accept."""

    @property
    def state(self) -> PlanState:
        if self.digest:
            return PlanState.PLANNED if self.planned_test else PlanState.EDITED
        return PlanState.DECLARED if self.design else PlanState.UNDECLARED


class SignificanceDetails(Details, frozen=True, kw_only=True):
    """The keys that every test of an experiment has."""

    alpha: float
    """The significance level."""
    planned: bool = False
    """True if this is the planned test of a planned property."""


class AllReviewsDetails(Details, frozen=True, kw_only=True):
    """The all-reviews test of one property, on scores or on votes."""

    alpha: float
    """The significance level."""
    group_papers: int
    """The number of papers with the property that have reviews from both arms."""
    other_papers: int
    """The number of papers without the property that have reviews from both arms."""
    shift_in_group: float | None
    """Single-blind minus double-blind on papers with the property, to two decimals; null if withheld."""
    shift_in_rest: float | None
    """Single-blind minus double-blind on papers without the property, to two decimals; null if withheld."""
    candidates: int
    """The number of allocations to arms that the draw chose among, from which the p-value is computed."""
    reason: str | UnsetType = UNSET
    """Why the verdict is `explainable`; absent with any other verdict."""
    explained_by: Explanation | UnsetType = UNSET
    """`arm_shift` or `attrition`: what could produce an `explainable` result without bias."""
    planned: bool = False
    """True if this is the planned test of a planned property."""


class DisagreementDetails(Details, frozen=True, kw_only=True):
    """The Disagreement test of one property."""

    alpha: float
    """The significance level."""
    group_pairs: int
    """The number of papers with the property that have a matched pair of reviews, one from each arm."""
    other_pairs: int
    """The number of papers without the property that have such a pair."""
    disagreements: int
    """The number of pairs in which one review votes to accept and the other does not."""
    reason: str | UnsetType = UNSET
    """Why the verdict is `explainable`; absent with any other verdict."""
    explained_by: Explanation | UnsetType = UNSET
    """`arm_shift` or `attrition`: what could produce an `explainable` result without bias."""
    planned: bool = False
    """True if this is the planned test of a planned property."""


class AttritionRow(Details, frozen=True, kw_only=True):
    """The review counts of one arm and one group of papers."""

    arm: Literal["SB", "DB", "none"]
    """The reviewers' arm; `none` for reviewers who were never given one."""
    group: Literal["yes", "no", "unknown", "no_or_unknown", "all"]
    """The papers' value of the primary property; small groups are pooled into `no_or_unknown` or `all`."""
    planned: int
    """Reviews in the plan: the sum of the next four counts."""
    analysed: int
    """Planned reviews that were delivered, even if the paper was later withdrawn."""
    withdrawn: int
    """Planned reviews that are missing, of papers that were withdrawn, desk-rejected or removed."""
    replaced: int
    """Planned reviews that are missing, whose reviewer is no longer assigned to the paper."""
    no_show: int
    """Planned reviews that are missing, although the reviewer is still assigned to the paper."""
    unplanned: int
    """Delivered reviews that are not in the plan, which the tests exclude."""


class AttritionDetails(Details, frozen=True, kw_only=True):
    """What became of the planned reviews."""

    rows: list[AttritionRow]
    """One row for each arm and group of papers."""


class VerificationCheck(Details, frozen=True, kw_only=True):
    """One check of the platform's permissions."""

    name: str
    """The name of the check."""
    status: Literal["passed", "failed", "unknown"]
    """The result; `unknown` if the check could not be completed."""
    message: str
    """What the check observed. It names no paper and no person."""
    papers: int | None
    """The number of papers that failed the check; null if it is too small to publish."""


class VerificationDetails(Details, frozen=True, kw_only=True):
    """One run of `confaudit verify`. The finding's subject is the time of the run."""

    phase: Literal["bidding", "reviewing"]
    """`bidding` before the draw, and `reviewing` after it."""
    passed: bool
    """True if every check passed."""
    checks: list[VerificationCheck]
    """The result of each check."""

    @property
    def failed_check_names(self) -> list[str]:
        return [check.name for check in self.checks if check.status == "failed"]


RECORDS: frozendict[str, tuple[type[Details], ...]] = frozendict(
    {
        "experiment": (PlanDetails,),
        "all_reviews": (AllReviewsDetails,),
        "all_reviews_votes": (AllReviewsDetails,),
        "arm_shift": (SignificanceDetails,),
        "disagreement": (DisagreementDetails,),
        "tomkins": (SignificanceDetails,),
        "attrition_test": (SignificanceDetails,),
        "attrition": (AttritionDetails,),
        "verification": (VerificationDetails,),
    }
)
