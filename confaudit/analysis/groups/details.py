"""The records behind `Finding.details` for acceptance rates and gaps by group of papers."""

from msgspec import UNSET, UnsetType

from confaudit.analysis.findings import Details
from confaudit.analysis.within_tracks import TrackDetails


class AcceptanceDetails(Details, frozen=True, kw_only=True):
    """The count behind an acceptance rate."""

    accepted: int
    """The number of accepted papers in the group."""
    undecided: int | UnsetType | None = UNSET
    """For the subject `all`, the number of papers with no decision; null if withheld, absent if none."""


class GroupMean(Details, frozen=True, kw_only=True):
    """A share or a mean over one group of papers."""

    estimate: float
    """The share or the mean."""
    ci_low: float
    """The lower bound of its 95% interval."""
    ci_high: float
    """The upper bound of its 95% interval."""
    n: int
    """The number of papers."""


class RepresentationDetails(Details, frozen=True, kw_only=True):
    """A group's share of the accepted papers, to compare with its share of the submissions."""

    among_accepted: GroupMean | None
    """The group's share of the accepted papers; null if withheld, or if too few papers were accepted."""


class GapDetails(TrackDetails, frozen=True, kw_only=True):
    """The acceptance rate, mean score or mean citation count on each side of a gap, over all tracks."""

    group: GroupMean
    """The value for the papers with the property."""
    rest: GroupMean
    """The value for the papers without the property."""


class TopicGapDetails(TrackDetails, frozen=True, kw_only=True):
    """The two acceptance rates whose difference is the gap allowing for topics."""

    observed: float
    """The acceptance rate of the papers with the property."""
    expected: float
    """The acceptance rate of the papers without the property, weighted to the same topics and tracks."""


class RankBand(Details, frozen=True, kw_only=True):
    """The mean score of the papers in one band of institution ranks."""

    band: str
    """The range of the best rank among a paper's institutions, such as `1 to 10`."""
    estimate: float
    """The mean score."""
    ci_low: float | None
    """The lower bound of its 95% interval; null for a single paper."""
    ci_high: float | None
    """The upper bound of its 95% interval; null for a single paper."""
    n: int
    """The number of papers."""


class RankScoreDetails(TrackDetails, frozen=True, kw_only=True):
    """The mean scores behind the correlation of score with institution rank."""

    bands: list[RankBand]
    """One row for each publishable band of ranks, best ranks first."""


RECORDS = frozendict(
    {
        "acceptance_rate": (AcceptanceDetails,),
        "acceptance_by_track": (AcceptanceDetails,),
        "acceptance_by_topic": (AcceptanceDetails,),
        "acceptance_by_time_online": (AcceptanceDetails,),
        "score_by_time_online": (),
        "representation": (RepresentationDetails,),
        "acceptance_gap": (GapDetails,),
        "topic_adjusted_gap": (TopicGapDetails,),
        "score_gap": (GapDetails,),
        "citation_gap": (GapDetails,),
        "rank_score": (RankScoreDetails,),
    }
)
