"""Random area-chair effects: logit P(accept) = a + b (score + leniency), with normal leniency by chair.

The spread (standard deviation) of leniency is estimated by maximum likelihood, with a profile-likelihood
interval, so it excludes sampling noise in a chair's few papers. A chair is confounded with their area.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import optimize, sparse
from scipy.special import chdtrc, chdtri, expit, log_expit

from confaudit.arrays import FloatArray, IndexArray
from confaudit.stats.intervals import ALPHA, Interval
from confaudit.stats.strata import center_within, count_strata

_MAX_SPREAD = 4.0  # In standard deviations of the mean score.


@dataclass(frozen=True)
class LeniencySpread:
    interval: Interval
    """In score points."""
    p_value: float
    """For the null hypothesis of zero spread."""


def fit_leniency(
    chairs: IndexArray, scores: FloatArray, accepted: FloatArray, null_fit: FloatArray, tracks: IndexArray
) -> LeniencySpread:
    """`null_fit` is (b, a) at zero spread; the other arrays have one element per paper.

    `scores` must include each track's fitted offset in score points, so that all tracks share the intercept.
    """
    center, scale, paper_count = scores.mean(), scores.std(), len(chairs)
    # Papers with the same score and decision have the same likelihood, so evaluate it once per cell.
    cells, cell_ids = np.unique(np.rint((scores - center) / scale * 200) * 2 + accepted, return_inverse=True)
    x, sign = (cells // 2 / 200)[:, None], (2 * (cells % 2) - 1)[:, None]
    counts = sparse.csr_array((np.ones(paper_count), (chairs, cell_ids)))
    # More papers per chair make the integrand over leniency narrower, which needs more quadrature nodes.
    nodes = np.linspace(-4.5, 4.5, int(np.clip(7 * np.sqrt(paper_count / counts.shape[0]), 31, 301)))
    log_prior = -(nodes**2) / 2 - np.log(np.exp(-(nodes**2) / 2).sum())

    probabilities = expit(null_fit[0] * scores + null_fit[1])
    information = (null_fit[0] * scale) ** 2 * probabilities * (1 - probabilities)
    compute_adjustment = _create_track_adjustment(chairs, tracks, information)

    def compute_loss(parameters: FloatArray) -> tuple[float, FloatArray]:
        slope, intercept, spread = parameters
        shifted = x + spread * nodes
        log_odds = sign * (intercept + slope * shifted)
        log_joint = counts @ log_expit(log_odds) + log_prior
        log_max = log_joint.max(axis=1, keepdims=True)
        weights = np.exp(log_joint - log_max)
        total = weights.sum(axis=1, keepdims=True)
        residuals = (counts.T @ (weights / total)) * sign * expit(-log_odds)
        gradient = np.array([(residuals * shifted).sum(), residuals.sum(), slope * (residuals * nodes).sum()])
        adjustment, derivative = compute_adjustment(spread)
        gradient[2] += derivative
        return -float((log_max + np.log(total)).sum() + adjustment) / paper_count, -gradient / paper_count

    def minimize_loss(start: FloatArray, min_spread: float, max_spread: float) -> optimize.OptimizeResult:
        bounds = [(0, None), (None, None), (min_spread, max_spread)]
        options = {"ftol": 1e-5 / paper_count, "gtol": 1e-7}
        return optimize.minimize(compute_loss, start, jac=True, bounds=bounds, options=options)

    start = np.array([null_fit[0] * scale, null_fit[1] + null_fit[0] * center, 0.3])
    null_optimum = minimize_loss(start, 0, 0)
    optimum = min(null_optimum, minimize_loss(start, 0, _MAX_SPREAD), key=lambda result: result.fun)
    estimate, critical_z = optimum.x[2], np.sqrt(chdtri(1, ALPHA))

    @cache
    def compute_profile_z(spread: float) -> float:
        """Return the square root of the likelihood-ratio statistic for `spread`."""
        result = minimize_loss(optimum.x, spread, spread) if spread else null_optimum
        return float(np.sqrt(max(0, 2 * paper_count * (result.fun - optimum.fun))))

    def find_bound(left: float, right: float) -> float:
        return optimize.brentq(lambda spread: compute_profile_z(spread) - critical_z, left, right, xtol=1e-3)

    low = find_bound(0, estimate) if compute_profile_z(0) > critical_z else 0
    left, right = estimate, min(estimate + 0.2, _MAX_SPREAD)
    while compute_profile_z(right) < critical_z and right < _MAX_SPREAD:
        left, right = right, min(2 * right, _MAX_SPREAD)
    high = find_bound(left, right) if compute_profile_z(right) > critical_z else _MAX_SPREAD
    interval = Interval(estimate * scale, low * scale, high * scale)
    return LeniencySpread(interval, float(chdtrc(1, compute_profile_z(0) ** 2)))


def estimate_score_variances(
    chairs: IndexArray, scores: FloatArray, tracks: IndexArray
) -> tuple[float, float]:
    """Return the moment estimates of the variance of `scores` between and within chairs, within tracks."""
    centered, loads = center_within(scores, tracks), np.bincount(chairs)
    cells = sparse.csr_array((np.ones(len(chairs)), (chairs, tracks))).tocoo()
    overlap = cells.data**2 / np.bincount(tracks)[cells.col]
    # The degrees of freedom that the track means take from the chairs' means: one for each nested track.
    shared_df = (overlap / loads[cells.row]).sum()
    between_squares = (np.bincount(chairs, centered) ** 2 / loads).sum()
    within_df = len(chairs) - len(loads) - count_strata(tracks) + shared_df
    within = (centered @ centered - between_squares) / max(within_df, 1)
    between = (between_squares - (len(loads) - shared_df) * within) / (len(chairs) - overlap.sum())
    return float(between), float(within)


def _create_track_adjustment(
    chairs: IndexArray, tracks: IndexArray, information: FloatArray
) -> Callable[[float], tuple[float, float]]:
    """Return the function from a spread to Cox and Reid's log-likelihood adjustment and its derivative.

    Fitted track intercepts absorb part of the chairs' leniency, and most of it if a track has few chairs. As
    in restricted maximum likelihood, the adjustment is minus half the log of the information on each
    intercept. It is relative to a single intercept, so it is 0 for one track. `information` is by paper.
    """
    cells = sparse.csr_array(
        (information + 1e-12, (chairs, np.unique(tracks, return_inverse=True)[1]))
    ).tocoo()
    chair_information = np.bincount(cells.row, cells.data)

    def compute_term(spread: float, values: FloatArray, totals: FloatArray, index: IndexArray) -> FloatArray:
        shrinkage = 1 / (1 + spread**2 * totals)
        remaining = np.bincount(index, values * (1 - spread**2 * values * shrinkage))
        derivatives = np.bincount(index, spread * (values * shrinkage) ** 2)
        return np.array([-np.log(remaining).sum() / 2, (derivatives / remaining).sum()])

    def compute_adjustment(spread: float) -> tuple[float, float]:
        if cells.shape[1] == 1:
            return 0, 0
        by_track = compute_term(spread, cells.data, chair_information[cells.row], cells.col)
        single_index = np.zeros(len(chair_information), dtype=np.intp)
        adjustment, derivative = by_track - compute_term(
            spread, chair_information, chair_information, single_index
        )
        return adjustment, derivative

    return compute_adjustment
