"""An ordinal probit model that separates the distribution of paper quality from review noise, on any scale.

A review's latent value is the paper's quality plus noise, and cutpoints map that value to a score. The noise
is standard normal, except in a share of outlier reviews, where it is wider. The cutpoints, that share and the
quality distribution are all fitted, so the scale may be coarse or uneven, and quality may be skewed,
heavy-tailed or bimodal. `d_x` is a derivative with respect to `x`.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr, ndtri

from confaudit.arrays import FloatArray, IndexArray
from confaudit.stats.reproducibility.second_review import ScoreMixture
from confaudit.stats.score_arrays import ScoreArrays

_MAX_LATTICE_STEPS = 100
# A fine scale is binned at these quantiles of the scores, so that papers with equal bin counts share a row.
_BIN_QUANTILES = np.array([0, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97, 1])
# Quality is an increasing function of a standard normal variable z. Its slopes at these z are parameters.
_KNOTS = np.linspace(-2, 2, 9)
# Weak priors on the log slopes' differences and mean keep a small venue's fit finite and nearly normal.
_CURVATURE_SD, _LEVEL_SD = 1.0, 2.0
# Real review noise is heavy-tailed, which a single normal distribution fits badly.
_OUTLIER_SCALE, _OUTLIER_PRIOR_MEAN, _OUTLIER_PRIOR_SD = 3.0, -1.5, 1.5
_MIN_PROBABILITY = 1e-10
# Parameter order: log slopes, the log odds of an outlier, the first cutpoint, log gaps between cutpoints.
_OUTLIER_INDEX = _KNOTS.size


class _Quadrature:
    """A quadrature rule over z. The quality at its nodes is `basis @ slopes`."""

    def __init__(self, node_count: int) -> None:
        z, step = np.linspace(-4, 4, node_count, retstep=True)
        hat_basis = np.column_stack([np.interp(z, _KNOTS, row) for row in np.eye(_KNOTS.size)])
        integrals = (np.cumsum(hat_basis, axis=0) - hat_basis / 2) * step
        density = np.exp(-(z**2) / 2)
        self.weights = density / density.sum()
        self.basis = integrals - integrals[node_count // 2]
        # At a greater slope, the noise distributions of adjacent nodes would no longer overlap.
        self.max_slope = 1.5 / step


_COARSE_RULE, _FINE_RULE = _Quadrature(65), _Quadrature(257)


def _compute_probabilities(
    parameters: FloatArray, rule: _Quadrature, interpolation: FloatArray | None = None
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return, for each node, the probability of each score and two derivatives of the CDF at each cutpoint.

    The first is with respect to the cutpoint, and the second to the log odds of an outlier.
    """
    cutpoints = parameters[_OUTLIER_INDEX + 1] + np.cumsum([0, *np.exp(parameters[_OUTLIER_INDEX + 2 :])])
    quality = rule.basis @ np.exp(parameters[:_OUTLIER_INDEX])
    x = (cutpoints if interpolation is None else interpolation @ cutpoints) - quality[:, None]
    share, x_outlier, cdf = expit(parameters[_OUTLIER_INDEX]), x / _OUTLIER_SCALE, ndtr(x)
    cdf_shift = share * (ndtr(x_outlier) - cdf)
    pdf = (1 - share) * np.exp(-(x**2) / 2) + share * np.exp(-(x_outlier**2) / 2) / _OUTLIER_SCALE
    return np.diff(cdf + cdf_shift, prepend=0, append=1), pdf / np.sqrt(2 * np.pi), (1 - share) * cdf_shift


def _apply_chain_rule(
    parameters: FloatArray, d_slopes: FloatArray, d_outlier: FloatArray, d_cutpoints: FloatArray
) -> FloatArray:
    """Return the gradient with respect to `parameters`, along the last axis."""
    factors = np.exp(parameters)
    factors[_OUTLIER_INDEX : _OUTLIER_INDEX + 2] = 1
    d_gaps = np.cumsum(d_cutpoints[..., ::-1], axis=-1)[..., ::-1]
    return np.concatenate([d_slopes, d_outlier[..., None], d_gaps], axis=-1) * factors


@dataclass(frozen=True)
class QualityModel:
    parameters: FloatArray
    covariance: FloatArray
    support: FloatArray
    interpolation: FloatArray
    """The matrix that maps the fitted cutpoints to those between all adjacent observed scores."""
    observed_index: IndexArray
    """The indices in `support` of the scores that occur."""

    def build_mixture(self) -> ScoreMixture:
        probabilities = np.zeros((_FINE_RULE.weights.size, self.support.size))
        observed_probabilities, _, _ = _compute_probabilities(self.parameters, _FINE_RULE, self.interpolation)
        probabilities[:, self.observed_index] = observed_probabilities
        return ScoreMixture(_FINE_RULE.weights, probabilities, self.support)

    def compute_variance(self, d_probabilities: FloatArray) -> float:
        """Return the sampling variance of a statistic with this gradient in the mixture's probabilities."""
        _, pdf, cdf_d_outlier = _compute_probabilities(self.parameters, _FINE_RULE, self.interpolation)
        d_cdf = -np.diff(d_probabilities[:, self.observed_index])
        d_x, d_outlier = d_cdf * pdf, np.array(np.vdot(d_cdf, cdf_d_outlier))
        d_slopes, d_cutpoints = -d_x.sum(axis=1) @ _FINE_RULE.basis, d_x.sum(axis=0) @ self.interpolation
        gradient = _apply_chain_rule(self.parameters, d_slopes, d_outlier, d_cutpoints)
        return float(gradient @ self.covariance @ gradient)


def fit_quality_model(sample: ScoreArrays) -> QualityModel:
    """Maximize the penalized likelihood. Requires two distinct scores, and some papers with several reviews.

    Assumes that a paper's reviews are independent given its quality. Their number may depend on its scores.
    """
    support, score_index = _fit_lattice(sample.score)
    frequencies = np.bincount(score_index)
    observed_index = np.flatnonzero(frequencies)
    cdf = np.cumsum(frequencies[observed_index])[:-1] / score_index.size
    edges, probits = np.arange(cdf.size), ndtri(cdf)
    if cdf.size > _BIN_QUANTILES.size:
        edges = np.unique(np.abs(cdf - _BIN_QUANTILES[:, None]).argmin(axis=1))
    interpolation = np.column_stack([np.interp(probits, probits[edges], row) for row in np.eye(edges.size)])

    bin_index, width = np.searchsorted(observed_index[edges], score_index), edges.size + 1
    counts = np.bincount(sample.paper * width + bin_index, minlength=len(sample) * width).reshape(-1, width)
    patterns = pd.DataFrame(counts).value_counts(sort=False).reset_index().to_numpy(dtype=float)
    cutpoints = probits[edges] * 2
    initial = np.r_[np.full(_KNOTS.size, 0.3), _OUTLIER_PRIOR_MEAN, cutpoints[0], np.log(np.diff(cutpoints))]
    rule = _FINE_RULE if sample.within_variance < sample.score.var() / 20 else _COARSE_RULE
    parameters, covariance = _maximize_posterior(initial, patterns[:, :-1], patterns[:, -1], rule)
    return QualityModel(parameters, covariance, support, interpolation, observed_index)


def _fit_lattice(scores: FloatArray) -> tuple[FloatArray, IndexArray]:
    """Return the coarsest even grid that contains `scores` (or else the finest), and each score's index."""
    low, high = scores.min(), scores.max()
    step_counts = np.arange(1, _MAX_LATTICE_STEPS + 1)
    multiples = np.outer(step_counts, (np.unique(scores)[: _MAX_LATTICE_STEPS + 2] - low) / (high - low))
    is_exact = np.abs(multiples - multiples.round()).max(axis=1) < 1e-6
    n = step_counts[is_exact][0] if is_exact.any() else _MAX_LATTICE_STEPS
    return np.linspace(low, high, n + 1), np.rint((scores - low) / (high - low) * n).astype(np.intp)


def _compute_likelihood(
    parameters: FloatArray, counts: FloatArray, rule: _Quadrature
) -> tuple[FloatArray, FloatArray]:
    """Return the log likelihood of each row of `counts` (reviews by score bin), and its gradient."""
    p, pdf, cdf_d_outlier = _compute_probabilities(parameters, rule)
    p += _MIN_PROBABILITY
    log_joint = counts @ np.log(p).T + np.log(rule.weights)
    log_max = log_joint.max(axis=1, keepdims=True)
    posterior = np.exp(log_joint - log_max)
    total = posterior.sum(axis=1, keepdims=True)
    posterior /= total
    d_upper, d_lower = posterior @ (pdf / p[:, :-1]), posterior @ (pdf / p[:, 1:])
    d_cutpoints = counts[:, :-1] * d_upper - counts[:, 1:] * d_lower
    d_slopes = (posterior * (counts @ (-np.diff(pdf, prepend=0, append=0) / p).T)) @ rule.basis
    d_outlier = (counts * (posterior @ (np.diff(cdf_d_outlier, prepend=0, append=0) / p))).sum(axis=1)
    return (log_max + np.log(total)).ravel(), _apply_chain_rule(parameters, d_slopes, d_outlier, d_cutpoints)


def _maximize_posterior(
    initial: FloatArray, counts: FloatArray, weights: FloatArray, rule: _Quadrature
) -> tuple[FloatArray, FloatArray]:
    """Return the best parameters and their covariance, by Newton steps on the outer product of gradients."""
    knot_count, precision = _KNOTS.size, np.eye(initial.size) / 100
    differences, level_precision = np.diff(np.eye(knot_count), axis=0), 1 / (knot_count * _LEVEL_SD) ** 2
    precision[:knot_count, :knot_count] = differences.T @ differences / _CURVATURE_SD**2 + level_precision
    precision[_OUTLIER_INDEX, _OUTLIER_INDEX] = 1 / _OUTLIER_PRIOR_SD**2

    def evaluate_objective(parameters: FloatArray) -> tuple[float, FloatArray, FloatArray]:
        log_likelihoods, gradients = _compute_likelihood(parameters, counts, rule)
        d_prior = precision @ (parameters - initial)
        # Without this penalty, perfect agreement would raise the slopes beyond the quadrature's resolution.
        excess = np.maximum(parameters - np.log(rule.max_slope), 0) * (np.arange(initial.size) < knot_count)
        penalty = 10 * weights.sum() * (excess > 0)
        value = weights @ log_likelihoods - d_prior @ (parameters - initial) / 2 - penalty @ excess**2 / 2
        information = gradients.T @ (gradients * weights[:, None]) + precision + np.diag(penalty)
        return value, weights @ gradients - d_prior - penalty * excess, information

    parameters, (value, gradient, information) = initial, evaluate_objective(initial)
    for _ in range(200):
        step = np.linalg.solve(information, gradient)
        if step @ gradient < 1e-4:
            break
        step /= max(1, np.abs(step).max())
        # Armijo's condition: without it, steps that overshoot oscillate for many iterations.
        while (trial := evaluate_objective(parameters + step))[0] < value + step @ gradient / 4 - 1e-7:
            step /= 2
        parameters, improvement = parameters + step, trial[0] - value
        value, gradient, information = trial
        if improvement < 1e-5:
            break
    return parameters, np.linalg.inv(information).astype(float)
