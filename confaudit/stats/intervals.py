"""Point estimates with confidence intervals. Each assumes independent observations."""

import math
from typing import NamedTuple

import numpy as np
import numpy.typing as npt
lazy from scipy.special import ndtr, ndtri, stdtrit

from confaudit.arrays import FloatArray

ALPHA = 0.05


class Interval(NamedTuple):
    """The field order matches `Finding`, to allow `Finding(venue, analysis, subject, *interval)`."""

    estimate: float
    ci_low: float
    ci_high: float


def compute_two_sided_p(z: float) -> float:
    return float(2 * ndtr(-abs(z)))


def compute_normal_interval(estimate: float, standard_error: float, alpha: float = ALPHA) -> Interval:
    margin = float(ndtri(1 - alpha / 2)) * standard_error
    return Interval(estimate, estimate - margin, estimate + margin)


def compute_implied_p(interval: Interval, *, alpha: float = ALPHA) -> float:
    """Return the p-value against zero that is consistent with the margin of `interval` nearest to zero."""
    estimate, low, high = interval
    standard_error = (estimate - low if estimate > 0 else high - estimate) / float(ndtri(1 - alpha / 2))
    return compute_two_sided_p(estimate / standard_error) if standard_error > 0 else float(estimate == 0)


def compute_wilson_interval(count: float, total: float, alpha: float = ALPHA) -> Interval:
    """Return Wilson's interval for `count / total`. It lies within [0, 1] and never has zero width."""
    z = float(ndtri(1 - alpha / 2))
    center = (count + z**2 / 2) / (total + z**2)
    margin = z * math.sqrt(count * (total - count) / total + z**2 / 4) / (total + z**2)
    low, high = center - margin if count else 0.0, center + margin if count < total else 1.0
    return Interval(count / total, low, high)


def compute_mean_interval(values: npt.ArrayLike, *, alpha: float = ALPHA) -> Interval:
    """Return Student's t interval for the mean of `values`. The bounds are NaN for a single value."""
    sample = np.asarray(values, dtype=float)
    size, mean = len(sample), float(sample.mean())
    margin = stdtrit(size - 1, 1 - alpha / 2) * sample.std(ddof=1) / math.sqrt(size) if size > 1 else math.nan
    return Interval(mean, mean - margin, mean + margin)


def compute_difference_interval(first: Interval, second: Interval) -> Interval:
    """Return `first - second` by variance estimates recovery: Newcombe's method, for Wilson intervals."""
    difference = first.estimate - second.estimate
    lower_margin = math.hypot(first.estimate - first.ci_low, second.ci_high - second.estimate)
    upper_margin = math.hypot(first.ci_high - first.estimate, second.estimate - second.ci_low)
    return Interval(difference, difference - lower_margin, difference + upper_margin)


def compute_spearman_interval(rho: float, pair_count: int) -> Interval:
    """Use Fisher's transformation with Bonett and Wright's variance. `pair_count` must be at least 4."""
    if abs(rho) >= 1:
        return Interval(rho, rho, rho)
    _, low, high = compute_normal_interval(math.atanh(rho), math.sqrt((1 + rho**2 / 2) / (pair_count - 3)))
    return Interval(rho, math.tanh(low), math.tanh(high))


def compute_cliffs_delta(first: FloatArray, second: FloatArray) -> Interval:
    """Return P(first > second) - P(first < second), robust to outliers, with Cliff's asymmetric interval."""
    first, second = np.sort(first), np.sort(second)
    placements = [
        (reference.searchsorted(sample) + reference.searchsorted(sample, "right")) / len(reference) - 1
        for sample, reference in ((first, second), (second, first))
    ]
    delta = float(placements[0].mean())
    normal_margin = compute_normal_interval(
        0, np.sqrt(sum(p.var(ddof=1) / len(p) for p in placements))
    ).ci_high
    if normal_margin == 0:
        # The samples do not overlap, so use Wilson's interval for the share of pairs with first > second.
        pair_count = min(len(first), len(second))
        _, low, high = compute_wilson_interval(pair_count * (delta + 1) / 2, pair_count)
        return Interval(delta, 2 * low - 1, 2 * high - 1)
    center, margin = delta - delta**3, normal_margin * np.hypot(1 - delta**2, normal_margin)
    scale = 1 - delta**2 + normal_margin**2
    return Interval(delta, (center - margin) / scale, (center + margin) / scale)
