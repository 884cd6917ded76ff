"""Logistic regression with common slopes and one intercept per stratum.

Estimating many intercepts from few rows each inflates the slopes and their z-scores. So a small stratum
contributes its likelihood conditional on its number of successes, which does not depend on its intercept.
A stratum with a constant outcome has an infinite intercept and no information on the slopes.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from confaudit.arrays import FloatArray, IndexArray
from confaudit.stats.logistic import MAX_STANDARD_ERROR, LogisticFit, add_intercept, fit_logistic
from confaudit.stats.strata import center_within, count_strata, find_varying_rows

_MAX_CONDITIONAL_SIZE = 50
_MAX_ITERATIONS = 25


@dataclass(frozen=True)
class StratifiedFit:
    reference: LogisticFit
    """The slopes, and the intercept of `reference_stratum`."""
    reference_stratum: int
    """The first stratum that has both outcomes."""
    offsets: FloatArray
    """Each stratum's intercept minus the reference's: infinite for a constant outcome, 0 for no rows."""

    def predict(self, predictors: FloatArray, strata: IndexArray) -> FloatArray:
        offsets = np.append(self.offsets, 0)[np.minimum(strata, len(self.offsets))]
        return expit(add_intercept(predictors) @ self.reference.coefficients + offsets)

    def compute_clustered_covariance(
        self, outcome: FloatArray, predictors: FloatArray, strata: IndexArray, clusters: IndexArray
    ) -> FloatArray:
        """Return the sandwich covariance of `reference`, allowing any dependence within `clusters`."""
        probabilities = self.predict(predictors, strata)
        residuals, weights = outcome - probabilities, probabilities * (1 - probabilities)
        means = _compute_weighted_means(predictors, weights, strata)
        slope_influence = (predictors - means[strata]) @ self.reference.covariance[:-1, :-1]
        is_reference = strata == self.reference_stratum
        intercept_influence = is_reference / weights[is_reference].sum()
        intercept_influence -= slope_influence @ means[self.reference_stratum]
        influence = np.column_stack([slope_influence, intercept_influence]) * residuals[:, None]
        totals = _sum_columns(influence, clusters)
        return totals.T @ totals


def fit_stratified_logistic(
    outcome: FloatArray, predictors: FloatArray, strata: IndexArray
) -> StratifiedFit | None:
    """Fit the binary `outcome` on the columns of `predictors`; with one stratum, exactly as `fit_logistic`.

    Return None if, within strata, the columns separate the outcomes or one is constant or collinear.
    """
    if not (is_informative := find_varying_rows(outcome, strata)).any():
        return None
    offsets = np.zeros(strata.max() + 1)
    offsets[strata[~is_informative]] = np.where(outcome[~is_informative] > 0, np.inf, -np.inf)
    y, x = outcome[is_informative], predictors[is_informative]
    if count_strata(strata) == 1:
        fit = fit_logistic(y, x)
        return StratifiedFit(fit, int(strata[0]), offsets) if fit else None
    labels, index = np.unique(strata[is_informative], return_inverse=True)
    centered = center_within(x, index)
    if ((scales := centered.std(axis=0)) <= 1e-10 * np.abs(x).max(axis=0)).any():
        return None
    if (solution := _maximize_likelihood(y, centered / scales, index)) is None:
        return None
    slopes, covariance = solution[0] / scales, solution[1] / np.outer(scales, scales)
    intercepts = _solve_intercepts(y, x @ slopes, index)
    offsets[labels] = intercepts - intercepts[0]
    probabilities = expit(x @ slopes + intercepts[index])
    weights = probabilities * (1 - probabilities)
    jacobian = np.vstack([np.eye(len(slopes)), -_compute_weighted_means(x, weights, index)[0]])
    covariance = jacobian @ covariance @ jacobian.T
    covariance[-1, -1] += 1 / max(weights[index == 0].sum(), 1e-300)
    return StratifiedFit(LogisticFit(np.append(slopes, intercepts[0]), covariance), int(labels[0]), offsets)


def _maximize_likelihood(
    y: FloatArray, x: FloatArray, strata: IndexArray
) -> tuple[FloatArray, FloatArray] | None:
    """Return the slopes of the standardized `x` and their covariance, by Newton's method."""
    is_small = np.bincount(strata)[strata] <= _MAX_CONDITIONAL_SIZE
    slopes, intercepts = np.zeros(x.shape[1]), None
    for _ in range(_MAX_ITERATIONS):
        intercepts = _solve_intercepts(y, x @ slopes, strata, start=intercepts)
        probabilities = expit(x @ slopes + intercepts[strata])
        weights = probabilities * (1 - probabilities)
        means = _compute_weighted_means(x, weights, strata)
        centered = x - means[strata]
        gradient = (y - probabilities * ~is_small) @ centered
        information = (centered.T * weights * ~is_small) @ centered
        if is_small.any():
            mean, covariance = _compute_conditional_moments(
                y[is_small], centered[is_small], probabilities[is_small], strata[is_small]
            )
            gradient, information = gradient - mean, information + covariance
        if not np.isfinite(information).all() or np.linalg.eigvalsh(information)[0] < MAX_STANDARD_ERROR**-2:
            return None
        step = np.linalg.solve(information, gradient)
        slopes, intercepts = slopes + step, intercepts - means @ step
        if np.abs(step).max() < 1e-8:
            return slopes, np.linalg.inv(information)
    return None


def _solve_intercepts(
    y: FloatArray, log_odds: FloatArray, strata: IndexArray, *, start: FloatArray | None = None
) -> FloatArray:
    """Return the intercepts that reproduce each stratum's successes, by Newton's method with bisection."""
    sizes, successes = np.bincount(strata), np.bincount(strata, y)
    null_intercepts = logit(successes / sizes)
    low, high = null_intercepts - log_odds.max() - 1, null_intercepts - log_odds.min() + 1
    intercepts = null_intercepts - np.bincount(strata, log_odds) / sizes if start is None else start
    intercepts = np.clip(intercepts, low, high)
    for _ in range(100):
        probabilities = expit(log_odds + intercepts[strata])
        excess = np.bincount(strata, probabilities) - successes
        if (is_solved := np.abs(excess) < 1e-12 * sizes).all():
            break
        low, high = np.where(excess < 0, intercepts, low), np.where(excess > 0, intercepts, high)
        newton = intercepts - excess / (np.bincount(strata, probabilities * (1 - probabilities)) + 1e-100)
        intercepts = np.where(is_solved | ((low < newton) & (newton < high)), newton, (low + high) / 2)
    return intercepts


def _compute_conditional_moments(
    y: FloatArray, x: FloatArray, probabilities: FloatArray, strata: IndexArray
) -> tuple[FloatArray, FloatArray]:
    """Return the mean and covariance of `y @ x`, given each stratum's successes, by Howard's recursion."""
    order = np.argsort(strata, kind="stable")
    _, starts, index = np.unique(strata[order], return_index=True, return_inverse=True)
    positions, successes = np.arange(len(order)) - starts[index], np.bincount(index, y[order]).astype(int)
    # With z = (1, y @ x), moments[stratum, k] is E[z z'; k successes] over the rows added so far.
    moments = np.zeros((len(starts), successes.max() + 1, x.shape[1] + 1, x.shape[1] + 1))
    moments[:, 0, 0, 0] = 1
    for position in range(positions.max() + 1):
        rows, active = order[positions == position], index[positions == position]
        probability, current = probabilities[rows, None, None, None], moments[active, : position + 2]
        shifted = current[:, :-1].copy()
        shifted[:, :, 1:] += x[rows, None, :, None] * shifted[:, :, :1]
        shifted[..., 1:] += x[rows, None, None, :] * shifted[..., :1]
        current *= 1 - probability
        current[:, 1:] += probability * shifted
        moments[active, : position + 2] = current
    observed = moments[np.arange(len(starts)), successes]
    observed /= observed[:, :1, :1].copy()
    means = observed[:, 0, 1:]
    return means.sum(axis=0), observed[:, 1:, 1:].sum(axis=0) - means.T @ means


def _compute_weighted_means(x: FloatArray, weights: FloatArray, strata: IndexArray) -> FloatArray:
    totals = np.maximum(np.bincount(strata, weights), 1e-300)
    return _sum_columns(x * weights[:, None], strata) / totals[:, None]


def _sum_columns(x: FloatArray, index: IndexArray) -> FloatArray:
    return np.column_stack([np.bincount(index, column) for column in x.T])
