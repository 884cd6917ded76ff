"""The records behind `Finding.details` for the analyses of area chairs' decisions."""

from typing import Literal

from msgspec import UNSET, UnsetType

from confaudit.analysis.findings import Details
from confaudit.analysis.within_tracks import TrackDetails

ReliabilitySource = Literal["initial_scores", "final_scores", "floor"]


class BoostDetails(TrackDetails, frozen=True, kw_only=True):
    """The regression behind a boost, and the boost that noise in the scores could produce."""

    coefficient: float
    """The term's coefficient in the logistic regression, in log odds of acceptance."""
    coefficient_error: float
    """The standard error of `coefficient`."""
    boost_error: float
    """The standard error of the boost, in score points."""
    noise_bound: float | None
    """The boost, in score points, of a fair area chair who sees true quality; null if no bound exists."""
    noise_bound_error: float | None
    """The standard error of `noise_bound`."""
    reliability: float | None
    """The share of the mean scores' variance that is not noise; null if unknown or withheld."""
    reliability_source: ReliabilitySource | UnsetType = UNSET
    """The source of the bound's reliability: `initial_scores`, `final_scores` or `floor`; absent if none."""
    spread_bound: float | None = None
    """`noise_bound` if the group has its own reliability; null for a number, or if unknown or withheld."""
    p_beyond_noise: float | None
    """The p-value for the boost being between zero and either bound; null if unknown or withheld."""


class ModelTermDetails(BoostDetails, frozen=True, kw_only=True):
    """The boost of one term, with the settings of its model."""

    within: tuple[str, ...]
    """The model uses only the rows for which all of these properties hold."""
    without: tuple[str, ...]
    """The model uses only the rows for which none of these properties holds."""
    rows: str
    """`paper` for one row per paper; `rank` or `institution` for one per paper and rank or institution."""
    withdrawn: str
    """How the model treats papers withdrawn after review: `left_out` or `rejected`."""
    unknown: str
    """How the model treats a paper whose property is unknown: `left_out` or `no`."""
    model: str
    """The model's name."""
    term: str
    """The term's name."""
    numeric: bool
    """True if the term is a number, so that the boost is for one unit of it."""
    other_terms: tuple[str, ...]
    """The model's other terms, which are held equal."""


class CalibrationPoint(Details, frozen=True, kw_only=True):
    """Predicted and actual acceptance in one band of mean scores."""

    predicted: float
    """The mean probability of acceptance that the model predicts for the band's papers."""
    estimate: float
    """The share of the band's papers that were accepted."""
    ci_low: float
    """The lower bound of the share's 95% interval."""
    ci_high: float
    """The upper bound of the share's 95% interval."""
    n: int
    """The number of papers in the band."""


class HosmerLemeshowTest(Details, frozen=True, kw_only=True):
    """Observed against expected acceptances, in up to ten bands of predicted probability."""

    statistic: float
    """The chi-squared statistic."""
    df: int
    """The degrees of freedom: the number of bands minus 2."""
    p_value: float
    """A small value means that the model fits poorly."""


class FitDetails(TrackDetails, frozen=True, kw_only=True):
    """The checks of a model's fit, apart from its accuracy on held-out papers."""

    calibration: list[CalibrationPoint] | UnsetType = UNSET
    """One point for each publishable band of mean scores; only for the subject `score_only`."""
    baseline: float
    """The accuracy, on the held-out papers, of always predicting the more common decision."""
    hosmer_lemeshow: HosmerLemeshowTest | None
    """The goodness-of-fit test; null if the predictions form fewer than three bands."""


class LeniencyDetails(TrackDetails, frozen=True, kw_only=True):
    """The basis of the spread in the score that area chairs require."""

    area_chairs: int
    """The number of area chairs."""
    noise_bound: float | None
    """The spread, in score points, that fair area chairs could show; null if no bound exists."""
    reliability_source: ReliabilitySource | UnsetType = UNSET
    """The source of the bound's reliability: `initial_scores`, `final_scores` or `floor`; absent if none."""


RECORDS = frozendict(
    {
        "ac_bias": (BoostDetails,),
        "ac_model": (ModelTermDetails,),
        "ac_fit": (FitDetails,),
        "ac_leniency": (LeniencyDetails,),
    }
)
