"""The records of score bins in `Finding.details`."""

from confaudit.analysis.findings import Details


class ScoreBin(Details, frozen=True, kw_only=True):
    """One score, or a range of scores."""

    label: str
    """The score or the range as text, such as `6 to 8`."""
    low: float
    """The lower end, which the range includes."""
    high: float
    """The upper end, which is included in the last range and in a range of the scale's own points."""


class HistogramBin(ScoreBin, frozen=True, kw_only=True):
    """One bar of a histogram."""

    count: int
    """The number of reviews or papers in the range."""
    share: float
    """`count` as a share of all the reviews or papers."""


class MeanBin(ScoreBin, frozen=True, kw_only=True):
    """The mean of a quantity over the papers whose mean score is in the range."""

    papers: int
    """The number of papers in the range."""
    estimate: float
    """The mean of the quantity."""
    ci_low: float | None
    """The lower end of its 95% interval; null for a single paper."""
    ci_high: float | None
    """The upper end of its 95% interval; null for a single paper."""
