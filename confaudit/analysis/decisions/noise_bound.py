"""The boost that an unbiased area chair can show because the mean score measures quality with error.

If quality and noise are about normal, the expected quality given the mean score s and the terms x is
r s + (1 - r) g'x, where r is the score's reliability and g the regression of s on x. A chair who observes
true quality therefore shows a boost of (1 - r) / r * g; one who observes only the scores shows none.
Both r and g are estimated within tracks: g from the final scores, and r from the initial ones.
"""

from dataclasses import dataclass

import numpy as np

from confaudit.analysis.decisions.design_matrix import DesignMatrix
from confaudit.analysis.decisions.details import ReliabilitySource
from confaudit.analysis.initial_scores import MIN_REVIEW_RELIABILITY, InitialScores
from confaudit.arrays import FloatArray, IndexArray
from confaudit.stats.strata import center_within, count_strata


@dataclass(frozen=True)
class _VarianceComponents:
    """By row, for the rows of a design matrix that have an initial score."""

    rows: IndexArray
    review_counts: FloatArray
    total: FloatArray
    """Its mean estimates the variance of mean scores, given the terms and the track."""
    noise: FloatArray
    """Its mean estimates the part of that variance which is due to review noise."""


@dataclass(frozen=True)
class NoiseBound:
    reliability: float
    source: ReliabilitySource
    term_bounds: FloatArray
    standard_errors: FloatArray
    components: _VarianceComponents
    residuals: FloatArray
    """Each row's final mean score, minus its prediction from the terms and the track."""


def compute_noise_bound(design: DesignMatrix, initial_scores: InitialScores) -> NoiseBound | None:
    """Return None if too few papers have two reviews, or if noise explains all variance of the mean scores.

    The standard errors come from each paper's influence on g and r, so repeated rows do not reduce them.
    """
    if (components := _estimate_components(design, initial_scores)) is None:
        return None
    total_variance, noise_variance = components.total.mean(), components.noise.mean()
    if (signal_variance := total_variance - noise_variance) <= 0:
        return None
    ratio, ratio_influence = noise_variance / signal_variance, np.zeros(len(design.scores))
    floor_ratio = (1 / MIN_REVIEW_RELIABILITY - 1) * np.mean(1 / components.review_counts)
    source: ReliabilitySource = "initial_scores" if initial_scores.is_independent else "final_scores"
    if not initial_scores.is_independent and floor_ratio > ratio:
        ratio, source = floor_ratio, "floor"
    else:
        numerator = total_variance * components.noise - noise_variance * components.total
        ratio_influence[components.rows] = numerator / (len(numerator) * signal_variance**2)

    g, g_influence, residuals = _regress_scores(design.scores, design.terms, design.tracks)
    influence = ratio * g_influence + ratio_influence[:, None] * g
    errors = [np.linalg.norm(np.bincount(design.paper_index, column)) for column in influence.T]
    return NoiseBound(1 / (1 + ratio), source, ratio * g, np.array(errors), components, residuals)


def compute_spread_bound(
    design: DesignMatrix, noise: NoiseBound, term_index: int, borderline_weights: FloatArray
) -> tuple[float, float] | None:
    """Return a binary term's bound and its error if each side has its own reliability; None if not estimable.

    If a group's quality varies more, its scores are more reliable, so a high score shrinks less towards its
    mean. That gives a boost even with no gap in mean score. `borderline_weights` holds p (1 - p) for each row
    of `design.fit_mask`: the bound is evaluated at the scores where the decisions are uncertain.
    """
    components, term = noise.components, design.terms[:, term_index]
    pooled_share = components.noise.mean() / components.total.mean()
    bound, variance = noise.term_bounds[term_index], noise.standard_errors[term_index] ** 2
    # Evaluate both sides at one score, as the regression does: the group's residual is lower by the gap.
    gap = bound * noise.reliability / max(1 - noise.reliability, 1e-12)
    fit_residuals = (noise.residuals + gap * term)[design.fit_mask]
    borderline_residual = np.average(fit_residuals, weights=borderline_weights)
    for level, sign in ((1, -1), (0, 1)):
        side = term[components.rows] == level
        total, side_noise = components.total[side], components.noise[side]
        if total.sum() <= 0 or side_noise.sum() <= 0 or pooled_share <= 0:
            return None
        share = min(side_noise.sum() / total.sum() / pooled_share * (1 - noise.reliability), 1)
        scale = (borderline_residual - gap * level) / noise.reliability
        bound += sign * (share - (1 - noise.reliability)) * scale
        log_influence = side_noise / side_noise.sum() - total / total.sum()
        paper_influence = np.bincount(design.paper_index[components.rows[side]], log_influence)
        variance += (share * scale) ** 2 * (paper_influence @ paper_influence)
    return float(bound), float(np.sqrt(variance))


def _estimate_components(design: DesignMatrix, initial_scores: InitialScores) -> _VarianceComponents | None:
    table = initial_scores.venue.paper_scores
    rows = np.flatnonzero(table["reviews"].to_numpy()[design.paper_index] > 0)
    counts, means, variances = (
        table[column].to_numpy(dtype=float)[design.paper_index[rows]]
        for column in ("reviews", "mean", "variance")
    )
    tracks, factors, is_measured = design.tracks[rows], design.scale_factors[rows], counts > 1
    df = len(rows) - count_strata(tracks)
    if is_measured.sum() < 2 or df <= len(design.term_names):
        return None
    # A paper with one review is imputed the others' mean variance, which increases their influence on r.
    variances = variances * factors**2
    mean_variance = variances[is_measured].mean()
    noise = np.where(is_measured, variances, mean_variance) / counts
    noise += np.where(is_measured, variances - mean_variance, 0) * (~is_measured).sum() / is_measured.sum()
    residuals = _regress_scores(means * factors, design.terms[rows], tracks)[2]
    return _VarianceComponents(rows, counts, residuals**2 * len(rows) / df, noise)


def _regress_scores(
    scores: FloatArray, terms: FloatArray, tracks: IndexArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the least-squares coefficients within tracks, each row's influence on them, and residuals."""
    x, y = center_within(terms, tracks), center_within(scores, tracks)
    weights = x @ np.linalg.pinv(x.T @ x, hermitian=True)
    coefficients = y @ weights
    residuals = y - x @ coefficients
    # Each further intercept shrinks the residuals, which matters if there are many small tracks.
    inflation = np.sqrt((len(y) - 1) / (len(y) - count_strata(tracks)))
    return coefficients, weights * (inflation * residuals)[:, None], residuals
