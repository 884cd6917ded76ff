"""The corrected, published and ANOVA estimates of the probability of a second acceptance."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit, ndtr

from confaudit.arrays import BoolArray, FloatArray, IndexArray
from confaudit.stats.anova import Anova, fit_anova
from confaudit.stats.intervals import Interval, compute_normal_interval
from confaudit.stats.reproducibility.acceptance_curve import (
    AcceptanceCurve,
    fit_acceptance_curve,
    subtract_thresholds,
)
from confaudit.stats.reproducibility.published_model import PublishedModel, fit_published_model
from confaudit.stats.reproducibility.quality_model import QualityModel, fit_quality_model
from confaudit.stats.reproducibility.second_review import ScoreMixture, SecondReview, compute_second_review
from confaudit.stats.score_arrays import ScoreArrays

MIN_PAPERS = 30
MIN_PAPERS_PER_DECISION = 5
_MAX_PANEL_SIZE = 30


@dataclass(frozen=True)
class ReproducibilityEstimator:
    """The fitted models of one set of papers' scores and decisions.

    Every estimate assumes that whatever an area chair adds to the mean score is independent between rounds.
    If area chairs observe quality that the scores miss, the true value is higher. `panel_size` is the number
    of reviews of every paper, and may be `math.inf`; `rate` replaces the observed acceptance rate.
    """

    sample: ScoreArrays
    acceptance_rate: float
    """With several tracks, the mean over accepted papers of their tracks' rates."""
    curve: AcceptanceCurve
    quality_model: QualityModel
    published_model: PublishedModel
    anova: Anova
    has_several_tracks: bool
    """If so, `curve` is relative to each track's threshold, and a rate must determine its intercept."""

    @property
    def _modal_panel_size(self) -> int:
        return min(self.sample.modal_review_count, _MAX_PANEL_SIZE)

    def _run_second_review(
        self, mixture: ScoreMixture, shares: Mapping[float, float], rate: float | None, *, match_rate: bool
    ) -> tuple[SecondReview, float]:
        """Return the result and its variance due to the observed rate, which `match_rate` imposes."""
        if rate or not (match_rate or self.has_several_tracks):
            return compute_second_review(mixture, self.curve, shares, rate=rate), 0.0
        result = compute_second_review(mixture, self.curve, shares, rate=self.acceptance_rate)
        return result, result.d_rate**2 * self.acceptance_rate * (1 - self.acceptance_rate) / len(self.sample)

    def estimate_corrected(self, *, panel_size: float | None = None, rate: float | None = None) -> Interval:
        """Remove review noise from the quality distribution. Every `panel_size` accepts the same share."""
        sizes, counts = np.unique(np.minimum(self.sample.review_counts, _MAX_PANEL_SIZE), return_counts=True)
        observed_shares: dict[float, float] = dict(zip(sizes.tolist(), counts / counts.sum(), strict=True))
        shares = {panel_size: 1} if panel_size else observed_shares
        model = self.quality_model
        result, rate_variance = self._run_second_review(model.build_mixture(), shares, rate, match_rate=True)
        bounds = _compute_interval(result, model.compute_variance(result.d_probabilities) + rate_variance)
        return bounds._replace(ci_high=1.0) if self.curve.is_separated and panel_size == np.inf else bounds

    def estimate_published(self, *, panel_size: float | None = None, rate: float | None = None) -> Interval:
        """Follow Tran et al.: the modal panel size by default, and the same curve for any `panel_size`."""
        model, shares = self.published_model, {panel_size or self._modal_panel_size: 1}
        result, rate_variance = self._run_second_review(model.mixture, shares, rate, match_rate=False)
        return _compute_interval(result, model.compute_variance(result) + rate_variance)

    def estimate_anova(self) -> Interval:
        """Assume normal quality and noise, and the modal panel size."""
        return self._estimate_normal(self.anova, self._modal_panel_size, None, match_rate=False)

    def shift_to_reliability(
        self, interval: Interval, review_reliability: float, *, panel_size: float | None, rate: float | None
    ) -> Interval:
        """Return what `interval` would be if one review's reliability were at most `review_reliability`.

        The normal model gives the change, so the result keeps what `interval` owes to the shape of the
        scores. Its lower margin is the wider of that of `interval` and that of the normal model.
        """
        if (floor_model := self.anova.limit_reliability(review_reliability)) is self.anova:
            return interval
        measured, floor = (
            self._estimate_normal(model, panel_size or self._modal_panel_size, rate, match_rate=True)
            for model in (self.anova, floor_model)
        )
        estimate, low, high = np.array(interval) - (measured.estimate - floor.estimate)
        return Interval(estimate, min(low, estimate - (floor.estimate - floor.ci_low)), high)

    def _estimate_normal(
        self, anova: Anova, panel_size: float, rate: float | None, *, match_rate: bool
    ) -> Interval:
        parameters = np.maximum(anova.parameters, [-np.inf, 0, 0])
        mixture = _build_normal_mixture(parameters)
        result, rate_variance = self._run_second_review(mixture, {panel_size: 1}, rate, match_rate=match_rate)
        steps = 1e-4 * (parameters[1] + parameters[2]) ** np.array([0.5, 1, 1])
        perturbed = [_build_normal_mixture(parameters, step).probabilities for step in np.diag(steps)]
        gradient = [np.vdot(result.d_probabilities, p - mixture.probabilities) for p in perturbed] / steps
        return _compute_interval(result, float(gradient @ anova.covariance @ gradient) + rate_variance)


def _build_normal_mixture(parameters: FloatArray, perturbation: FloatArray | float = 0) -> ScoreMixture:
    """Discretize the ANOVA model at `parameters + perturbation`. The support depends on `parameters` only."""
    z, score_sd = np.linspace(-5, 5, 101), np.sqrt(parameters[1] + parameters[2])
    support, step = np.linspace(-6 * score_sd, 6 * score_sd, 161, retstep=True)
    support += parameters[0]
    mean, quality, noise = parameters + perturbation
    # Rounding to the support adds step^2 / 12 to the variance, so subtract it first.
    noise_sd, density = np.sqrt(max(noise - step**2 / 12, step**2 / 12)), np.exp(-(z**2) / 2)
    cdf = ndtr((support[1:] - step / 2 - (mean + np.sqrt(quality) * z)[:, None]) / noise_sd)
    return ScoreMixture(density / density.sum(), np.diff(cdf, prepend=0, append=1), support)


def _compute_interval(result: SecondReview, score_variance: float) -> Interval:
    """Apply the delta method in log odds. Decisions are modelled given scores, so the two variances add."""
    estimate = float(np.clip(result.estimate, 1e-6, 1 - 1e-6))
    standard_error = np.sqrt(max(score_variance + result.curve_variance, 0)) / (estimate * (1 - estimate))
    return Interval(*expit(compute_normal_interval(logit(estimate), standard_error)))


def fit_estimator(
    sample: ScoreArrays, accepted: BoolArray, track: IndexArray | None = None
) -> ReproducibilityEstimator | None:
    """Return None if there are too few papers, or if their mean scores are all equal.

    Each paper's `track` has its own threshold. All tracks must have one scale and one mean score.
    """
    track = np.zeros(len(sample), dtype=np.intp) if track is None else track
    track_rates = (np.bincount(track, accepted) / np.maximum(np.bincount(track), 1))[track]
    is_contested = (track_rates > 0) & (track_rates < 1)
    minority_count = min(accepted[is_contested].sum(), (~accepted[is_contested]).sum())
    if np.sum(sample.review_counts > 1) < MIN_PAPERS or minority_count < MIN_PAPERS_PER_DECISION:
        return None
    low = np.quantile(sample.score, 0.005, method="higher")
    high = np.quantile(sample.score, 0.995, method="lower")
    # Clip outliers: one mistyped score could widen the grids until the whole scale lies within one step.
    sample = replace(sample, score=sample.score.clip(2 * low - high, 2 * high - low))
    if np.ptp(sample.means) <= 1e-9 * (high - low) or high == low:
        return None
    margins = subtract_thresholds(sample.means, accepted, track, is_contested)
    if (curve := fit_acceptance_curve(accepted[is_contested], margins[is_contested])) is None:
        return None
    quality_model, published_model = fit_quality_model(sample), fit_published_model(sample, high - low)
    rate, anova = float(track_rates[accepted].mean()), fit_anova(sample)
    return ReproducibilityEstimator(
        sample, rate, curve, quality_model, published_model, anova, has_several_tracks=bool(np.ptp(track))
    )
