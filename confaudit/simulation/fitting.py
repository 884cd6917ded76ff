"""Fit a scenario's parameters to a real venue."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from confaudit.analysis.context import Context
from confaudit.analysis.paper_table import get_score_arrays
from confaudit.analysis.reviews.calibration import fit_calibration
from confaudit.analysis.reviews.score_basis import select_initial_venue
from confaudit.analysis.tracks import get_tracks
from confaudit.arrays import BoolArray, FloatArray
from confaudit.errors import ConfauditError
from confaudit.simulation.scenario import Scenario, draw_assignment, draw_ground_truth, draw_scores
from confaudit.stats.reviewer_effects import Variances, estimate_leniency
from confaudit.stats.score_arrays import ScoreArrays
from confaudit.venue.model import Venue

_MAX_SCALE_POINTS = 101
_FITTED_FIELDS = ("mean", "group_quality", "paper_sd", "reviewer_sd", "noise_sd")


def build_scaled_scenario(points: int) -> Scenario:
    """Return the reference scenario, rescaled from scores of 1 to 10 to scores of 1 to `points`."""
    if not 2 <= points <= _MAX_SCALE_POINTS:
        raise ConfauditError(f"--scale-points is {points}. Give a number from 2 to {_MAX_SCALE_POINTS}.")
    factor, scale = (points - 1) / 9, tuple(range(1, points + 1))
    spreads: dict[str, Any] = {name: getattr(Scenario, name) * factor for name in _FITTED_FIELDS[1:]}
    mean = 1 + (Scenario.mean - 1) * factor
    return Scenario(mean=mean, scale=scale, accept_score=points // 2 + 1, **spreads)


def has_estimable_noise(context: Context) -> bool:
    return fit_calibration(context) is not None


def fit_size_parameters(venue: Venue, scenario: Scenario, pairs: pd.DataFrame) -> Scenario:
    """Return `scenario` with the counts in `pairs`, or else in `venue`, and the primary property's share."""
    panel_sizes = pairs["paper"].value_counts()
    papers, group_share = len(panel_sizes) or len(venue.papers), scenario.group_share
    if venue.config.properties:
        primary = venue.properties.iloc[:, 0]
        known_values = (primary[panel_sizes.index] if len(panel_sizes) else primary).dropna()
        if known_values.nunique() == 2:
            papers, group_share = len(known_values), float(known_values.mean())
    panel_size = max(2, round(panel_sizes.mean())) if len(panel_sizes) else scenario.reviews_per_paper
    pool_size = (pairs["reviewer"].nunique() if "reviewer" in pairs else 0) or len(venue.reviewers)
    reviewers = max(pool_size or papers * panel_size // scenario.load, panel_size)
    return replace(
        scenario, papers=papers, reviewers=reviewers, reviews_per_paper=panel_size, group_share=group_share
    )


def fit_noise_parameters(context: Context, scenario: Scenario) -> Scenario:
    """Return `scenario` with the scale of the venue, and its initial scores' mean and variance components.

    The scale is that of the largest track, reflected if `lower_is_better`.
    Rounding to a coarse scale changes these moments, so parameters are iterated until simulated scores match.
    """
    if (fit := fit_calibration(context)) is None:
        return scenario
    venue = select_initial_venue(context)
    in_group, variances = np.zeros(len(venue.papers), dtype=bool), fit.variances
    if venue.config.properties:
        in_group = venue.properties.iloc[:, 0].to_numpy(bool, na_value=False)
    if fit.leniency is None:
        leniency = variances.noise / (1 + (Scenario.noise_sd / Scenario.reviewer_sd) ** 2)
        variances = replace(variances, leniency=leniency, noise=variances.noise - leniency)
    target = _compute_moments(fit.sample, variances, in_group[fit.sample.rows])
    sample = get_score_arrays(venue)
    points = sample.select_papers(get_tracks(venue).scale_factor[sample.rows] == 1).score
    offset = -(points.min() + points.max()) if venue.config.lower_is_better else 0
    target[0] += offset
    scale, accept_score = np.unique(points + offset), venue.config.accept_score
    if accept_score is None:
        accept_score = max(float(np.quantile(points + offset, 2 / 3, method="higher")), scale[1])
    else:
        accept_score = venue.config.score_sign * accept_score + float(offset)
    scale_points = tuple(scale.tolist()) if len(scale) <= _MAX_SCALE_POINTS else ()

    def build_scenario(parameters: FloatArray, **overrides: Any) -> Scenario:
        overrides |= zip(_FITTED_FIELDS, parameters.tolist(), strict=True)
        return replace(scenario, scale=scale_points, accept_score=accept_score, **overrides)

    sizes: dict[str, Any] = {"papers": 20_000, "reviewers": 12_000, "reviews_per_paper": 3}
    paper, reviewer = draw_assignment(Scenario(**sizes), np.random.default_rng(0), sizes["papers"])
    parameters = target
    for _ in range(8):
        candidate, rng = build_scenario(parameters, bias=0, **sizes), np.random.default_rng(1)
        truth = draw_ground_truth(candidate, rng)
        score = draw_scores(candidate, truth, paper, reviewer, False, rng)
        scores = ScoreArrays(paper, score, np.arange(candidate.papers))
        moments = _compute_moments(scores, estimate_leniency(scores, reviewer).variances, truth.group)
        parameters = np.maximum(parameters + target - moments, [-np.inf, -np.inf, 0, 0, target[-1] / 10])
    return build_scenario(parameters)


def _compute_moments(scores: ScoreArrays, variances: Variances, in_group: BoolArray) -> FloatArray:
    """Return the estimates of `_FITTED_FIELDS` that would hold if scores were not rounded."""
    other_mean, group_gap = scores.means.mean(), 0.0
    if in_group.any() and not in_group.all():
        other_mean = scores.means[~in_group].mean()
        group_gap = scores.means[in_group].mean() - other_mean
    paper_variance = max(0.0, variances.quality - group_gap**2 * float(in_group.var()))
    return np.array([other_mean, group_gap, *np.sqrt([paper_variance, variances.leniency, variances.noise])])
