"""Logistic regression that returns None when no finite, unique estimate exists."""

from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
from scipy.special import expit

from confaudit.arrays import FloatArray

# In log odds per standard deviation of a predictor. Only a diverging coefficient has a larger error.
MAX_STANDARD_ERROR = 100
_MAX_ITERATIONS, _TOLERANCE = 25, 1e-8


@dataclass(frozen=True)
class LogisticFit:
    coefficients: FloatArray
    """One for each predictor column, followed by the intercept."""
    covariance: FloatArray

    @property
    def standard_errors(self) -> FloatArray:
        return np.sqrt(np.diag(self.covariance))

    def predict(self, predictors: npt.ArrayLike) -> FloatArray:
        return expit(add_intercept(predictors) @ self.coefficients)


def add_intercept(predictors: npt.ArrayLike) -> FloatArray:
    columns = np.asarray(predictors, dtype=float)
    return np.column_stack([columns, np.ones(len(columns))])


def fit_logistic(outcome: npt.ArrayLike, predictors: npt.ArrayLike) -> LogisticFit | None:
    """Fit the binary `outcome` on the columns of `predictors` and an intercept, by maximum likelihood.

    The covariance assumes independent rows. Return None, without a warning, if the columns separate the
    outcomes, or if a column is constant or collinear with the others.
    """
    y, x = np.asarray(outcome, dtype=float), add_intercept(predictors)
    row_count, column_count = x.shape
    if row_count <= column_count or y.min() == y.max() or not np.ptp(x[:, :-1], axis=0).all():
        return None
    # Standardize the columns, so that neither convergence nor the checks depend on their units.
    transform = np.diag([*1 / x[:, :-1].std(axis=0), 1])
    transform[-1, :-1] = -x[:, :-1].mean(axis=0) * transform.diagonal()[:-1]
    x = x @ transform
    if np.linalg.eigvalsh(x.T @ x / row_count)[0] < 1e-10:
        return None
    # Newton's method. Importing statsmodels for it would take longer than all the fits of an audit.
    coefficients = np.zeros(column_count)
    for _ in range(_MAX_ITERATIONS):
        probabilities = expit(x @ coefficients)
        try:
            covariance = np.linalg.inv(x.T * (probabilities * (1 - probabilities)) @ x)
        except np.linalg.LinAlgError:
            return None
        if not all(0 < variance < MAX_STANDARD_ERROR**2 for variance in covariance.diagonal()):
            return None
        coefficients += (step := covariance @ (x.T @ (y - probabilities)))
        if np.abs(step).max() < _TOLERANCE:
            return LogisticFit(transform @ coefficients, transform @ covariance @ transform.T)
    return None
