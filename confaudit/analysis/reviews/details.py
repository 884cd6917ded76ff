"""The records behind `Finding.details` for the analyses of review quality."""

from typing import Literal

from msgspec import UNSET, UnsetType

from confaudit.analysis.disclosure.bin_details import HistogramBin, MeanBin
from confaudit.analysis.findings import Details

type DecisionLevel = Literal["all", "outcome", "label"]
type ScoreSource = Literal["freeze", "initial_score", "no_discussion", "final"]


class ScoreBasisDetails(Details, frozen=True, kw_only=True):
    """The scores behind a figure that discussion would inflate."""

    scores: ScoreSource = "no_discussion"
    """`freeze`, `initial_score`, `no_discussion`, or `final`, whose intervals allow for discussion."""
    within_tracks: bool = False
    """Whether the venue has several tracks, so that papers are compared within each."""


class ReproducibilityDetails(ScoreBasisDetails, frozen=True, kw_only=True):
    """The papers behind an estimate of reproducibility."""

    acceptance_rate: float
    """The share of papers accepted, which is the reproducibility of a lottery."""
    reviews_per_paper: float
    """The mean number of reviews of a paper."""


class PublishedEstimateDetails(Details, frozen=True, kw_only=True):
    """The published recipe's estimate, beside the finding's corrected one."""

    reviewers: int | UnsetType | None = UNSET
    """Only in `reproducibility_by_reviewers`: the number of reviews of every paper; null for `limit`."""
    published: float | None
    """The reproducibility by the recipe of Tran et al."""
    published_low: float | None
    """The lower end of its 95% interval."""
    published_high: float | None
    """The upper end of its 95% interval."""


class AgreementDetails(ScoreBasisDetails, frozen=True, kw_only=True):
    """The reviews behind Krippendorff's alpha."""

    reviews: int
    """The number of reviews of the papers that have two or more."""


class ScoreVarianceDetails(ScoreBasisDetails, frozen=True, kw_only=True):
    """The one-way analysis of variance of the scores."""

    rms_between: float
    """The root of the mean square between papers, which grows with the number of reviews."""
    rms_within: float
    """The root of the mean square between reviews of one paper."""


class ScoreDistributionDetails(Details, frozen=True, kw_only=True):
    """The distribution of single scores, or of papers' mean scores."""

    bins: list[HistogramBin]
    """The histogram, from the lowest score to the highest."""


class ScoreSpreadDetails(Details, frozen=True, kw_only=True):
    """How far apart the scores of one paper are."""

    ranges: list[MeanBin]
    """The mean standard deviation of a paper's scores, by range of its mean; empty if scales differ."""


class ScoreImpactDetails(Details, frozen=True, kw_only=True):
    """The correlation of mean scores with citations in one group of papers."""

    level: DecisionLevel
    """Whether the subject is `all` papers, one `outcome`, or one of the venue's decision labels (`label`)."""
    measure: str
    """`citations a day`, or `citations` if the venue has no dates."""
    bins: list[MeanBin] | UnsetType = UNSET
    """Only for `all`, on one scale: the mean percentile of `measure`, by range of mean score."""


class CalibrationDetails(ScoreBasisDetails, frozen=True, kw_only=True):
    """The model score = paper + reviewer's offset + noise."""

    reviews: int
    """The number of reviews."""
    papers: int
    """The number of reviewed papers."""
    reviewers: int
    """The number of distinct reviewer ids."""
    quality_sd: float
    """The standard deviation of papers' quality, in score points."""
    raw_error: float
    """The typical distance of a paper's mean score from its quality, in score points."""
    calibrated_error: float
    """The same distance once reviewers' leniency is removed. Like `raw_error`, it has no shrinkage."""
    shrunk_error: float
    """The same distance once the score is also shrunk toward the mean, as in `paper_scores`."""


class MissingReviewsDetails(Details, frozen=True, kw_only=True):
    """The assigned reviews that were never submitted."""

    missing: int
    """The number of such reviews."""
    papers_affected: int
    """The number of papers that lack at least one."""


class ReviewCountsDetails(Details, frozen=True, kw_only=True):
    """The number of reviews of each paper that was neither withdrawn nor desk-rejected."""

    usual: int
    """The most common number of reviews."""
    bins: list[HistogramBin]
    """The histogram of papers by their number of reviews."""


class ScoreChangesDetails(Details, frozen=True, kw_only=True):
    """For the subject `changed`: the reviews that differ from the freeze, or from `initial_score`."""

    as_of: str | None
    """The time that the freeze describes, in ISO 8601; null if the comparison is with `initial_score`."""
    raised: int | None
    """The number of scores that became more favourable; null if withheld."""
    lowered: int | None
    """The number of scores that became less favourable; null if withheld."""
    added: int | None
    """The number of reviews added since the freeze; null if withheld."""
    removed: int | None
    """The number of reviews removed since the freeze; null if withheld."""


class PaperScore(Details, frozen=True, kw_only=True):
    """One paper's calibrated score."""

    paper: str
    """The paper's id."""
    title: str | None
    """Its title, if papers.csv has one."""
    decision: str | None
    """Its decision as papers.csv gives it; null if undecided."""
    reviews: int
    """The number of its reviews."""
    mean: float
    """The mean of its scores."""
    calibrated: float
    """Its predicted quality: corrected for its reviewers' leniency, and shrunk toward its track's mean."""
    ci_low: float
    """The lower end of the 95% interval of `calibrated`."""
    ci_high: float
    """The upper end of the 95% interval of `calibrated`."""
    chance: float | None
    """The probability of acceptance at that calibrated score; null if there are too few decisions."""
    chance_low: float | None
    """The lower end of the 95% interval of `chance`."""
    chance_high: float | None
    """The upper end of the 95% interval of `chance`."""


class PaperScoresDetails(Details, frozen=True, kw_only=True):
    """Every paper's calibrated score. Confidential edition only."""

    calibrated: bool
    """Whether reviewers' leniency could be estimated. If not, the scores are only shrunk."""
    lower_is_better: bool = False
    """Whether the lowest score is the best. The rows are on the scale of reviews.csv."""
    rows: list[PaperScore]
    """One row for each reviewed paper."""


class DecisionsAtOddsDetails(Details, frozen=True, kw_only=True):
    """The decisions that the calibrated scores predict worst. Confidential edition only."""

    rows: list[PaperScore]
    """Up to 20 papers whose decision had a probability below one half, the least probable first."""


RECORDS = frozendict(
    {
        "reproducibility": (ReproducibilityDetails,),
        "reproducibility_by_reviewers": (PublishedEstimateDetails,),
        "reproducibility_by_topic": (PublishedEstimateDetails,),
        "agreement": (AgreementDetails,),
        "score_variance": (ScoreVarianceDetails,),
        "score_distribution": (ScoreDistributionDetails,),
        "score_spread": (ScoreSpreadDetails,),
        "score_impact": (ScoreImpactDetails,),
        "calibration": (CalibrationDetails,),
        "missing_reviews": (MissingReviewsDetails,),
        "review_counts": (ReviewCountsDetails,),
        "score_changes": (ScoreChangesDetails,),
        "paper_scores": (PaperScoresDetails,),
        "decisions_at_odds": (DecisionsAtOddsDetails,),
    }
)
