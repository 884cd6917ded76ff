"""Reproducibility at a venue whose tracks have their own thresholds and scales."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from confaudit.arrays import BoolArray, FloatArray, IndexArray
from confaudit.stats.intervals import Interval
from confaudit.stats.reproducibility.estimators import ReproducibilityEstimator, fit_estimator
from confaudit.stats.score_arrays import ScoreArrays

# A track with a smaller share of the papers has no model of its own, which bounds the number of fits.
_MIN_TRACK_SHARE = 0.15


@dataclass(frozen=True)
class StratifiedEstimator:
    """The mean of the estimates of disjoint strata of papers, weighted by their numbers of acceptances."""

    sample: ScoreArrays
    estimators: Sequence[ReproducibilityEstimator]
    accepted_counts: Sequence[int]
    min_reliability: float | None
    """If given, the scores may have converged, and intervals also cover this reliability of one review."""

    def estimate_corrected(self, *, panel_size: float | None = None, rate: float | None = None) -> Interval:
        intervals = [e.estimate_corrected(panel_size=panel_size, rate=rate) for e in self.estimators]
        return self._pool_with_floor(intervals, panel_size=panel_size, rate=rate)

    def estimate_published(self, *, panel_size: float | None = None, rate: float | None = None) -> Interval:
        """The recipe defines its own quantity, so `min_reliability` does not apply."""
        return self._pool(
            [e.estimate_published(panel_size=panel_size, rate=rate) for e in self.estimators], rate
        )

    def estimate_anova(self) -> Interval:
        return self._pool_with_floor(
            [e.estimate_anova() for e in self.estimators], panel_size=None, rate=None
        )

    def _pool_with_floor(
        self, intervals: Sequence[Interval], *, panel_size: float | None, rate: float | None
    ) -> Interval:
        pooled = self._pool(intervals, rate)
        if self.min_reliability is None:
            return pooled
        floors = [
            estimator.shift_to_reliability(interval, self.min_reliability, panel_size=panel_size, rate=rate)
            for estimator, interval in zip(self.estimators, intervals, strict=True)
        ]
        return pooled._replace(ci_low=min(pooled.ci_low, max(self._pool(floors, rate).ci_low, 0)))

    def _pool(self, intervals: Sequence[Interval], rate: float | None) -> Interval:
        if len(intervals) == 1:
            return intervals[0]
        counts = np.array([len(e.sample) for e in self.estimators] if rate else self.accepted_counts)
        estimates, lows, highs = np.array(intervals).T * counts / counts.sum()
        mean = float(estimates.sum())
        lower_margin, upper_margin = np.linalg.norm([estimates - lows, highs - estimates], axis=1)
        return Interval(mean, mean - lower_margin, mean + upper_margin)


def fit_stratified_estimator(
    sample: ScoreArrays,
    accepted: BoolArray,
    track: IndexArray,
    scale_factor: FloatArray,
    *,
    min_reliability: float | None = None,
) -> StratifiedEstimator | None:
    """Fit each large track alone, and the other tracks together. Return None if there are too few papers.

    `accepted`, `track` and `scale_factor` have one value for each paper. If the other tracks cannot be fitted
    together, the smallest of the large tracks joins them.
    """

    def fit_stratum(mask: BoolArray) -> ReproducibilityEstimator | None:
        scores = _convert_to_common_scale(sample.select_papers(mask), track[mask], scale_factor[mask])
        return fit_estimator(scores, accepted[mask], track[mask])

    if not len(sample):
        return None
    sizes, is_remaining = np.bincount(track), np.ones(len(sample), dtype=bool)
    strata: list[tuple[BoolArray, ReproducibilityEstimator]] = []
    for index in np.argsort(-sizes, kind="stable")[: np.sum(sizes >= _MIN_TRACK_SHARE * len(sample))]:
        if estimator := fit_stratum(track == index):
            strata.append((track == index, estimator))
            is_remaining &= track != index
    while is_remaining.any():
        if estimator := fit_stratum(is_remaining):
            strata.append((is_remaining, estimator))
            break
        if not strata:
            return None
        is_remaining |= strata.pop()[0]
    accepted_counts = [int(accepted[mask].sum()) for mask, _ in strata]
    return StratifiedEstimator(
        sample, [estimator for _, estimator in strata], accepted_counts, min_reliability
    )


def _convert_to_common_scale(sample: ScoreArrays, track: IndexArray, scale_factor: FloatArray) -> ScoreArrays:
    """Give every track the mean and the scale of the largest one."""
    if not np.ptp(track):
        return sample
    factors = scale_factor / scale_factor[track == np.bincount(track).argmax()][0]
    scores = sample.scale_papers(factors).center_within(track).score
    # Round to the scale's points: the ordinal model would take a track's fractional offset for agreement.
    points = np.unique(sample.score[factors[sample.paper] == 1])
    return replace(sample, score=points[np.searchsorted((points[1:] + points[:-1]) / 2, scores)])
