"""Gaps between two groups, and a rank correlation, within strata. Each assumes independent rows.

A gap is the Mantel-Haenszel weighted mean of the strata's gaps. Each test uses the variance under permutation
within strata, so it holds for a few large strata and for many small ones.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from confaudit.arrays import BoolArray, FloatArray, IndexArray
from confaudit.stats.intervals import (
    ALPHA,
    Interval,
    compute_difference_interval,
    compute_spearman_interval,
    compute_two_sided_p,
    compute_wilson_interval,
)
from confaudit.stats.strata import center_within, compute_gap_contrast, count_strata, rank_within, sum_within


class StratifiedResult(NamedTuple):
    interval: Interval
    p_value: float


def compare_rates(values: FloatArray, in_group: BoolArray, strata: IndexArray) -> StratifiedResult:
    """Return Newcombe's interval at the weights' effective sizes, and the Cochran-Mantel-Haenszel test.

    `values` are 0 or 1. Here and in the other comparisons, every stratum must have rows on both sides.
    """
    contrast = compute_gap_contrast(in_group, ~in_group, strata)
    group, rest = (estimate_weighted_rate(values, np.maximum(sign * contrast, 0)) for sign in (1, -1))
    p_value = _test_permutation(values, in_group, strata, continuity=0.5)
    return StratifiedResult(compute_difference_interval(group, rest), p_value)


def estimate_weighted_rate(values: FloatArray, weights: FloatArray) -> Interval:
    """Return Wilson's interval at the effective sample size of `weights`, which sum to 1."""
    effective_size = 1 / float(weights @ weights)
    return compute_wilson_interval(min(float(weights @ values), 1) * effective_size, effective_size)


def compare_means(values: FloatArray, in_group: BoolArray, strata: IndexArray) -> StratifiedResult:
    """Return the least-squares gap with an HC2 interval, and van Elteren's stratified Mann-Whitney test."""
    contrast, indicator = compute_gap_contrast(in_group, ~in_group, strata), in_group.astype(float)
    gap, predictor = float(contrast @ values), center_within(indicator, strata)
    residuals = center_within(values, strata) - gap * predictor
    leverages = 1 / np.bincount(strata)[strata] + contrast * predictor
    margin = _compute_margin(contrast * residuals / np.sqrt(1 - leverages), in_group)
    return StratifiedResult(Interval(gap, gap - margin, gap + margin), _test_ranks(values, in_group, strata))


def compare_ranks(values: FloatArray, in_group: BoolArray, strata: IndexArray) -> StratifiedResult:
    """Return Cliff's delta over pairs of one stratum, and van Elteren's stratified Mann-Whitney test."""
    weights = np.abs(compute_gap_contrast(in_group, ~in_group, strata))
    sides = 2 * strata + in_group
    opposite_counts = np.bincount(strata)[strata] - np.bincount(sides)[sides]
    placements = 2 * (rank_within(values, strata) - rank_within(values, sides)) / opposite_counts - 1
    placements = np.where(in_group, placements, -placements)
    delta = float(np.clip(weights @ placements / 2, -1, 1))
    if (margin := _compute_margin(weights * (placements - delta), in_group)) < 1e-9:
        # All placements are equal, so use Wilson's interval for the share of pairs that the group wins.
        pair_count = int(min(in_group.sum(), (~in_group).sum()))
        _, low, high = compute_wilson_interval(pair_count * (delta + 1) / 2, pair_count)
        interval = Interval(delta, 2 * low - 1, 2 * high - 1)
    else:
        interval = Interval(delta, max(delta - margin, -1), min(delta + margin, 1))
    return StratifiedResult(interval, _test_ranks(values, in_group, strata))


def correlate_ranks(first: FloatArray, second: FloatArray, strata: IndexArray) -> StratifiedResult | None:
    """Return Spearman's correlation of ranks within strata; None if either has no variation in any stratum.

    Each stratum after the first costs one degree of freedom, and at least 4 rows must remain.
    """
    x, y = (_compute_rank_scores(values, strata) for values in (first, second))
    if (pair_count := len(strata) - count_strata(strata) + 1) < 4 or not (x.any() and y.any()):
        return None
    rho = float(np.clip(x @ y / np.sqrt((x @ x) * (y @ y)), -1, 1))
    t = abs(rho) * np.sqrt((pair_count - 2) / max(1 - rho**2, 1e-300))
    return StratifiedResult(compute_spearman_interval(rho, pair_count), float(2 * stdtr(pair_count - 2, -t)))


def _compute_margin(influence: FloatArray, in_group: BoolArray) -> float:
    """Use the smaller side's degrees of freedom, the lower bound of Welch's."""
    df = min(in_group.sum(), (~in_group).sum()) - 1
    return float(stdtrit(df, 1 - ALPHA / 2) * np.linalg.norm(influence))


def _compute_rank_scores(values: FloatArray, strata: IndexArray) -> FloatArray:
    return rank_within(values, strata) / (np.bincount(strata)[strata] + 1) - 0.5


def _test_ranks(values: FloatArray, in_group: BoolArray, strata: IndexArray) -> float:
    return _test_permutation(_compute_rank_scores(values, strata), in_group, strata, continuity=0)


def _test_permutation(
    values: FloatArray, in_group: BoolArray, strata: IndexArray, *, continuity: float
) -> float:
    centered, sizes = center_within(values, strata), np.bincount(strata)[strata]
    group_sizes = sum_within(in_group, strata)
    variance = centered**2 @ (group_sizes * (sizes - group_sizes) / (sizes * (sizes - 1)))
    distance = max(abs(centered[in_group].sum()) - continuity, 0)
    return compute_two_sided_p(distance / np.sqrt(variance)) if variance > 0 else 1.0
