"""The records behind `Finding.details` for the comparisons of several venues."""

from typing import Literal

from confaudit.analysis.findings import Details

type TrendUnit = Literal["share", "number", "points"]


class TrendPoint(Details, frozen=True, kw_only=True):
    """One venue's value of the measure."""

    venue: str
    """The venue's name."""
    estimate: float
    """The venue's value."""
    ci_low: float
    """The lower end of its 95% interval."""
    ci_high: float
    """The upper end of its 95% interval."""
    n: int | None
    """The number of papers behind the value."""


class TrendDetails(Details, frozen=True, kw_only=True):
    """The change in one measure from the first venue that has it to the last."""

    title: str
    """The measure's name in the report."""
    unit: TrendUnit
    """`share` (0 to 1), `points` (score points) or `number`."""
    points: list[TrendPoint]
    """The value at each venue that has one, oldest first."""


class EqualRateDetails(Details, frozen=True, kw_only=True):
    """A venue's reproducibility if every venue accepted the same share of papers."""

    acceptance_rate: float
    """That share: the mean of the venues' acceptance rates."""


RECORDS = frozendict({"trend": (TrendDetails,), "reproducibility_equal_rate": (EqualRateDetails,)})
