"""The return types that the experiment's hypothesis tests share."""

from dataclasses import dataclass
from enum import Enum, auto


class Untestable(Enum):
    """Why a test has no result."""

    TOO_FEW_PAPERS = auto()
    NO_DISAGREEMENT = auto()


@dataclass(frozen=True)
class Effect:
    """An estimate, its confidence interval if computed, and the two-sided p-value against 0."""

    estimate: float
    ci_low: float | None
    ci_high: float | None
    p_value: float
    sample_size: int
