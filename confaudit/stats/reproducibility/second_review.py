"""The probability that an accepted paper is accepted again, for any mixture model of the scores.

The distribution of a mean score is a convolution, so nothing is simulated. The result includes its gradients,
from which each model computes an interval. `d_x` is a derivative with respect to `x`.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.optimize import brentq
from scipy.special import expit

from confaudit.arrays import FloatArray
from confaudit.stats.reproducibility.acceptance_curve import AcceptanceCurve


@dataclass(frozen=True)
class ScoreMixture:
    """Classes of papers, and the distribution of an independent review's score in each class."""

    weights: FloatArray
    probabilities: FloatArray
    """Indexed by class and by point of `support`."""
    support: FloatArray
    """Evenly spaced scores."""


@dataclass(frozen=True)
class SecondReview:
    estimate: float
    d_weights: FloatArray
    d_probabilities: FloatArray
    d_rate: float
    curve_variance: float
    """The part of the variance of `estimate` that is due to the acceptance curve's sampling error."""


class _FinitePanel:
    """The distribution of the mean score of `size` reviews."""

    def __init__(self, mixture: ScoreMixture, size: int) -> None:
        self._size, self._probabilities, support = size, mixture.probabilities, mixture.support
        self.means = np.linspace(support[0], support[-1], size * (support.size - 1) + 1)
        self._fft_length = next_fast_len(self.means.size, real=True)
        review_fft = rfft(mixture.probabilities, self._fft_length)
        self._others_fft = review_fft ** (size - 1)
        self._panel_fft = self._others_fft * review_fft

    def mix_classes(self, weights: FloatArray) -> FloatArray:
        """Return the probability of each of `means`, summed over the classes with `weights`."""
        return irfft(weights @ self._panel_fft, self._fft_length)[: self.means.size]

    def compute_acceptance(self, curve_values: FloatArray, slope: float) -> tuple[FloatArray, FloatArray]:
        """Return each class's acceptance probability, and its gradient in the score probabilities."""
        spectrum = self._others_fft.conj() * rfft(curve_values, self._fft_length)
        conditional = irfft(spectrum, self._fft_length)[:, : self._probabilities.shape[1]]
        return (conditional * self._probabilities).sum(axis=1), self._size * conditional


class _InfinitePanel:
    """With infinitely many reviews, a paper's mean score is exactly the expected score of its class."""

    def __init__(self, mixture: ScoreMixture) -> None:
        self.means, self._support = mixture.probabilities @ mixture.support, mixture.support

    def mix_classes(self, weights: FloatArray) -> FloatArray:
        return weights

    def compute_acceptance(self, curve_values: FloatArray, slope: float) -> tuple[FloatArray, FloatArray]:
        return curve_values, np.outer(slope * curve_values * (1 - curve_values), self._support)


def compute_second_review(
    mixture: ScoreMixture, curve: AcceptanceCurve, shares: Mapping[float, float], *, rate: float | None = None
) -> SecondReview:
    """Return E[p^2] / E[p], where p is the acceptance probability of a paper's class.

    `shares` maps each number of reviews, which may be `math.inf`, to its share of the papers.
    Assumes that the second round's reviewers, their number and its area chair are independent of the first's.
    With `rate`, the intercept of `curve` is replaced by the one that accepts that share of papers.
    """
    panels = [
        (share, _InfinitePanel(mixture) if size == np.inf else _FinitePanel(mixture, int(size)))
        for size, share in shares.items()
    ]

    def mix_panels(weights: FloatArray) -> FloatArray:
        return np.concatenate([share * panel.mix_classes(weights) for share, panel in panels])

    means, marginal = np.concatenate([panel.means for _, panel in panels]), mix_panels(mixture.weights)
    intercept, logit = curve.intercept, curve.slope * means
    if rate is not None:
        intercept = brentq(lambda b: marginal @ expit(b + logit) - rate, -logit.max() - 40, -logit.min() + 40)

    p, p_jacobian = np.zeros_like(mixture.weights), np.zeros_like(mixture.probabilities)
    for share, panel in panels:
        values, jacobian = panel.compute_acceptance(expit(intercept + curve.slope * panel.means), curve.slope)
        p += share * values
        p_jacobian += share * jacobian
    mean_p = mixture.weights @ p
    estimate = float(mixture.weights @ p**2 / mean_p)

    d_weights, d_p, d_rate = p * (p - estimate) / mean_p, mixture.weights * (2 * p - estimate) / mean_p, 0.0
    logistic_density = expit(intercept + logit) * expit(-intercept - logit)
    if rate is not None:
        # A change that would alter the rate shifts the intercept instead. The floor of 1e-9 covers a curve
        # that is a step between two possible means, where a shift has no effect.
        d_rate = float(mix_panels(d_p) @ logistic_density / max(marginal @ logistic_density, 1e-9))
        d_weights, d_p = d_weights - d_rate * p, d_p - d_rate * mixture.weights
    d_logit = mix_panels(d_p) * logistic_density
    d_curve = np.array([d_logit @ means, d_logit.sum()])
    curve_variance = float(d_curve @ curve.covariance @ d_curve)
    return SecondReview(estimate, d_weights, d_p[:, None] * p_jacobian, d_rate, curve_variance)
