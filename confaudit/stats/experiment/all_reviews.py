"""The all-reviews test: an exact randomization test on every planned review of a `balanced` design.

It assumes only that the allocation was drawn uniformly from the candidates, and inverted with probability
1/2. If the arm changes no review, the scores do not depend on the draw, so the share of candidates with as
large a statistic is an exact p-value: for any assignment, calibration, noise or pattern of missing reviews.

The statistic is SB minus DB in the group, less the same in the other papers, on residuals from which papers'
means and reviewers' leniency are removed. A shift that one arm adds to every paper cancels only on the scale
on which it is equal for both groups, and the data cannot identify that scale. So the statistic is computed
under three interpretations: equal on the latent scale, proportional to each group's noise, or equal in score
points. The first gives the estimate and the p-value. If one arm also gives significantly more weight to
quality, a fourth removes what that adds to a group of better papers. The interval spans all of them, and a
result that the others do not confirm is explainable.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from confaudit.arrays import BoolArray, FloatArray
from confaudit.stats.experiment.hypothesis_results import Effect, Untestable
from confaudit.stats.experiment.latent_scores import bin_scores, compute_latent_scores
from confaudit.stats.experiment.panels import Panels
from confaudit.stats.experiment.randomization import (
    Randomization,
    compute_adjusted_p_values,
    compute_p_value,
    invert_test,
)
from confaudit.stats.intervals import ALPHA

# The first interpretation fixes the direction, so the others are one-sided tests, which could use 2 * alpha
# on this two-sided scale. The margin allows for error in the estimated ratio of the groups' noise.
_CONFIRMATION_ALPHA_FACTOR = 1.5
_MIN_RELIABILITY = 0.25

type GroupMasks = tuple[BoolArray, BoolArray]
"""By paper: those with a property, and those without it. A paper in neither is unknown."""


@dataclass(frozen=True)
class RandomizedReviews:
    panels: Panels
    randomization: Randomization
    value: FloatArray
    """Each review's score, or its vote as 0 or 1."""
    score: FloatArray | None = None
    """If `value` holds votes, the same reviews' scores. Under an arm shift, they must confirm a result."""


@dataclass(frozen=True, kw_only=True)
class GroupEffect(Effect):
    """SB minus DB on the group's papers, relative to the other papers."""

    p_adjusted: float
    candidate_count: int
    group_paper_count: int
    other_paper_count: int
    group_shift: float
    other_shift: float
    is_explainable: bool
    """Whether the effect is significant, but a shift of all papers could produce it."""


@dataclass(frozen=True)
class _Side:
    """The reviews of one set of papers."""

    mask: BoolArray
    paper_count: int
    """Papers with reviews in both arms."""
    review_count: int
    has_disagreement: bool
    shift: float
    """The least-squares estimate of SB minus DB on the same paper."""


class _Sample:
    """What the tests of all properties share."""

    def __init__(self, reviews: RandomizedReviews) -> None:
        self.panels, self.value = reviews.panels, reviews.value
        self.arm = reviews.randomization.single_blind[self.panels.reviewer].astype(float)
        self.arm_deviations = self.panels.subtract_paper_means(self.arm).round(12)
        deviations = self.panels.subtract_paper_means(self.value)
        self.deviations = np.where(np.abs(deviations) > 1e-12 * np.abs(self.value), deviations, 0)
        self.bins = bin_scores(self.value)

    def fit_shift(self, deviations: FloatArray, mask: BoolArray) -> float:
        arm = self.arm_deviations * mask
        return float(deviations @ arm / (arm @ arm or 1))

    def select_side(self, mask: BoolArray) -> _Side:
        return _Side(
            mask,
            paper_count=int(
                np.count_nonzero(np.bincount(self.panels.paper, mask & (self.arm_deviations != 0)))
            ),
            review_count=int(np.count_nonzero(mask & (self.panels.panel_sizes > 1))),
            has_disagreement=bool((mask & (self.deviations != 0)).any()),
            shift=self.fit_shift(self.deviations, mask),
        )

    def compute_reviewer_sums(self, group: _Side, other: _Side) -> FloatArray:
        """Return six columns: the three interpretations, a unit effect, the others' shift, and the slope."""
        latent, binning_variances = compute_latent_scores(self.bins, group.mask)
        noise_ratio = self._estimate_noise_ratio(latent, [other.mask, group.mask], binning_variances)
        by_noise = np.where(group.mask, latent, latent * noise_ratio)
        ridge = self.panels.select_ridge(self.deviations)
        deviations = self.panels.subtract_paper_means(latent)
        means, is_known = latent - deviations, group.mask | other.mask
        quality = (
            means - np.where(group.mask, means[group.mask].mean(), means[other.mask].mean())
        ) * is_known
        columns = np.column_stack([latent, by_noise, self.value, self.arm * group.mask, self.arm * quality])
        residuals = self.panels.compute_residuals(columns, ridge)
        information = self.panels.compute_information(ridge)
        group_weights, other_weights = (s.mask / max(information @ s.mask, 1e-9) for s in (group, other))
        terms = np.zeros((len(latent), 6))
        terms[:, :4] = residuals[:, :4] * (group_weights - other_weights)[:, None]
        terms[:, 4] = self.deviations * other.mask
        # What an arm's greater weight on quality gives the group: the slope of SB minus DB on quality within
        # the two sides, times their gap in quality. Error in the means flattens it by their reliability.
        if (slope_information := (residuals[:, 4] * self.arm) @ quality) > 1e-9 * (latent @ latent):
            error_variance = (deviations**2 / np.maximum(self.panels.panel_sizes - 1, 1)) @ is_known
            reliability = max(1 - error_variance / (quality @ quality), _MIN_RELIABILITY)
            gap = self.value[group.mask].mean() - self.value[other.mask].mean()
            terms[:, 5] = residuals[:, 0] * quality * gap / (slope_information * reliability)
        return self.panels.sum_by_reviewer(terms)

    def _estimate_noise_ratio(
        self, latent: FloatArray, masks: list[BoolArray], binning_variances: FloatArray
    ) -> float:
        """Return the noise sd in `masks[1]` over that in `masks[0]`, net of arms, leniency and binning."""
        if len(self.bins.means) == 2:
            return 1.0
        deviations = self.panels.subtract_paper_means(latent)
        for mask in masks:
            deviations -= self.fit_shift(deviations, mask) * self.arm_deviations * mask
        degrees_of_freedom = 1 - 1 / self.panels.panel_sizes
        totals = np.stack(masks) @ deviations**2 / (np.stack(masks) @ degrees_of_freedom)
        noise = totals - self.panels.estimate_leniency_variance(deviations) - binning_variances
        # At a small venue, the subtracted estimates can exceed the total.
        other_noise, group_noise = np.maximum(noise, totals / 4)
        return (
            math.sqrt(group_noise / other_noise)
            if min(other_noise, group_noise) > 1e-12 * totals.max()
            else 1.0
        )


def run_all_reviews_test(
    reviews: RandomizedReviews,
    groups: Sequence[GroupMasks],
    *,
    alpha: float = ALPHA,
    min_group_size: int = 1,
    with_intervals: bool = True,
) -> list[GroupEffect | Untestable]:
    """Return a result for each of `groups`, with p-values adjusted over the testable ones."""
    sample = _Sample(reviews)
    sides = [[sample.select_side(mask[reviews.panels.paper]) for mask in masks] for masks in groups]
    causes = [_find_untestable_cause(pair, min_group_size) for pair in sides]
    results: list[GroupEffect | Untestable] = [cause or Untestable.TOO_FEW_PAPERS for cause in causes]
    if not (indices := [index for index, cause in enumerate(causes) if not cause]):
        return results
    sums = np.hstack([sample.compute_reviewer_sums(*sides[index]) for index in indices])
    distributions = reviews.randomization.compute_distributions(sums).reshape(len(indices), 6, -1)
    latent, by_noise, in_points, units, other_shifts, slopes = distributions.transpose(1, 0, 2)
    has_slope = [compute_p_value(slope) <= alpha for slope in slopes]
    net_of_slope = latent - slopes * units[:, :1] * np.reshape(has_slope, (-1, 1))
    interpretations = np.stack([latent, by_noise, in_points, net_of_slope])
    adjusted_p_values = [compute_adjusted_p_values(list(statistics)) for statistics in interpretations]
    levels = np.array([1, *[_CONFIRMATION_ALPHA_FACTOR] * 3]) * alpha
    score_results = None
    for row, index in enumerate(indices):
        statistics, unit, p_values = (
            interpretations[:, row],
            units[row],
            np.take(adjusted_p_values, row, axis=1),
        )
        if unit[0] <= 0:
            continue
        (group, other), estimate = sides[index], float(statistics[0][0] / unit[0])
        is_significant = bool(p_values[0] <= alpha)
        is_confirmed = bool((p_values <= levels).all()) and all(s[0] * estimate > 0 for s in statistics)
        margin = 0.0
        # Two values cannot show each group's noise, so under an arm shift the scores must confirm the result.
        if len(sample.bins.means) == 2 and compute_p_value(other_shifts[row]) <= alpha:
            if score_results is None and reviews.score is not None and is_confirmed:
                score_reviews = replace(reviews, value=reviews.score, score=None)
                score_results = run_all_reviews_test(
                    score_reviews, groups, alpha=alpha, min_group_size=min_group_size, with_intervals=False
                )
            if not (score_results and _is_confirmation(score_results[index], estimate, alpha)):
                is_confirmed, margin = False, abs(other.shift) / 2
        bounds: tuple[float | None, float | None] = None, None
        if with_intervals:
            max_effect = 2 * float(np.ptp(reviews.value))
            intervals = [
                invert_test(statistic, unit, max_effect=max_effect, alpha=level)
                for statistic, level in zip(statistics, levels, strict=True)
            ]
            bounds = float(np.min(intervals)) - margin, float(np.max(intervals)) + margin
        results[index] = GroupEffect(
            estimate,
            *bounds,
            p_value=compute_p_value(statistics[0]),
            sample_size=group.review_count + other.review_count,
            p_adjusted=float(p_values[0]),
            candidate_count=len(unit) - 1,
            group_paper_count=group.paper_count,
            other_paper_count=other.paper_count,
            group_shift=group.shift,
            other_shift=other.shift,
            is_explainable=is_significant and not is_confirmed,
        )
    return results


def estimate_arm_shift(
    reviews: RandomizedReviews, *, alpha: float = ALPHA, min_group_size: int = 1
) -> Effect | Untestable:
    """Return SB minus DB over all papers, by least squares with paper effects."""
    sample = _Sample(reviews)
    side = sample.select_side(np.ones(len(reviews.value), dtype=bool))
    if cause := _find_untestable_cause([side], min_group_size):
        return cause
    sums = reviews.panels.sum_by_reviewer(np.column_stack([sample.deviations, sample.arm_deviations]))
    statistic, unit = reviews.randomization.compute_distributions(sums)
    bounds = invert_test(statistic, unit, max_effect=float(np.ptp(reviews.value)), alpha=alpha)
    return Effect(side.shift, *bounds, compute_p_value(statistic), side.review_count)


def _find_untestable_cause(sides: Sequence[_Side], min_group_size: int) -> Untestable | None:
    if min(side.paper_count for side in sides) < max(2, min_group_size):
        return Untestable.TOO_FEW_PAPERS
    return None if all(side.has_disagreement for side in sides) else Untestable.NO_DISAGREEMENT


def _is_confirmation(result: GroupEffect | Untestable, estimate: float, alpha: float) -> bool:
    if isinstance(result, Untestable):
        return False
    return result.p_adjusted <= alpha and not result.is_explainable and result.estimate * estimate > 0
