"""The probability of acceptance as a logistic function of a score."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from confaudit.arrays import BoolArray, FloatArray, IndexArray
from confaudit.stats.intervals import compute_normal_interval
from confaudit.stats.logistic import add_intercept, fit_logistic


@dataclass(frozen=True)
class AcceptanceCurve:
    """The log odds of acceptance are slope * score + intercept."""

    slope: float
    intercept: float
    covariance: FloatArray
    is_separated: bool = False
    """Whether a score threshold separates the decisions, so that the true slope has no upper bound."""

    def predict_probabilities(self, scores: FloatArray) -> FloatArray:
        """Return three rows: the probability at each of `scores`, and the bounds of its interval."""
        design = add_intercept(scores)
        standard_error = np.sqrt(np.maximum(((design @ self.covariance) * design).sum(axis=1), 0))
        return expit(
            self.slope * scores + self.intercept + np.outer(compute_normal_interval(0, 1), standard_error)
        )


def fit_acceptance_curve(accepted: BoolArray, scores: FloatArray) -> AcceptanceCurve | None:
    """Return None if `scores` or `accepted` is constant. Separated decisions get nearly a step function."""
    if accepted.all() or not accepted.any():
        return None
    # Under separation no finite fit exists, so smooth the labels, by a tenth of one decision in total.
    smoothing = max(0.1 / accepted.size, 1e-5)
    exact_fit = fit_logistic(accepted, scores)
    if not (fit := exact_fit or fit_logistic(np.where(accepted, 1 - smoothing, smoothing), scores)):
        return None
    return AcceptanceCurve(fit.coefficients[0], fit.coefficients[1], fit.covariance, not exact_fit)


def subtract_thresholds(
    scores: FloatArray, accepted: BoolArray, track: IndexArray, is_decided: BoolArray
) -> FloatArray:
    """Return each score minus its track's threshold: the quantile that accepts as many papers as the track.

    The result is NaN in a track whose decisions are all alike. With one track, it is `scores`.
    """
    if not np.ptp(track):
        return scores
    margins = np.full(scores.size, np.nan)
    for index in np.unique(track[is_decided]):
        mask = (track == index) & is_decided
        if 0 < (rate := accepted[mask].mean()) < 1:
            threshold = np.quantile(scores[mask], 1 - rate, method="hazen")
            margins[track == index] = scores[track == index] - threshold
    return margins
