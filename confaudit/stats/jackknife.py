"""Variances and intervals of statistics that are smooth functions of sums over papers."""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtri, stdtrit

from confaudit.arrays import FloatArray, IndexArray
from confaudit.stats.intervals import ALPHA, Interval, compute_wilson_interval


def compute_jackknife(
    statistic: Callable[..., FloatArray], *terms: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return `statistic` of the sums of `terms`, and its leave-one-paper-out covariance.

    `statistic` takes one sum for each term and works elementwise. Assumes independent papers, with any
    distribution. Time and memory are linear, because a replicate subtracts one paper's terms from the sums.
    """
    replicates = np.atleast_2d(statistic(*(term.sum() - term for term in terms)))
    covariance = np.atleast_2d(np.cov(replicates, ddof=0)) * (replicates.shape[1] - 1)
    return np.atleast_1d(statistic(*(term.sum() for term in terms))), covariance


def compute_agreement_interval(estimate: float, variance: float, *, n: int, minimum: float) -> Interval:
    """Return the interval of 1 minus a variance ratio over `n` papers. The log ratio is nearly normal."""
    if estimate > 1 - 1e-9:
        return Interval(1.0, 1.0, 1.0)
    margin = min(stdtrit(n - 1, 1 - ALPHA / 2) * np.sqrt(max(variance, 0)) / (1 - estimate), 20)
    return Interval(*np.maximum(1 - (1 - estimate) * np.exp([0, margin, -margin]), minimum))


def estimate_clustered_mean(values: FloatArray, cluster: IndexArray) -> Interval:
    """Allow `values` to be correlated within a `cluster`. Requires at least two clusters."""
    cluster = np.unique(cluster, return_inverse=True)[1]
    totals, sizes = np.bincount(cluster, values).astype(float), np.bincount(cluster).astype(float)
    (mean,), ((variance,),) = compute_jackknife(np.divide, totals, sizes)
    margin = stdtrit(cluster.max(), 1 - ALPHA / 2) * np.sqrt(variance)
    return Interval(mean, mean - margin, mean + margin)


def estimate_clustered_share(values: FloatArray, cluster: IndexArray) -> Interval:
    """Return Wilson's interval for the mean of `values`, at the effective sample size under clustering."""
    share, low, high = estimate_clustered_mean(values, cluster)
    effective_n = float(values.size)
    if high - low > 1e-9:
        effective_n = min(effective_n, share * (1 - share) * (2 * ndtri(1 - ALPHA / 2) / (high - low)) ** 2)
    return compute_wilson_interval(share * effective_n, effective_n)


def extend_interval(interval: Interval, other: Interval) -> Interval:
    """Keep the estimate of `interval`, and extend its bounds to contain `other`."""
    return Interval(
        interval.estimate, min(interval.ci_low, other.ci_low), max(interval.ci_high, other.ci_high)
    )
