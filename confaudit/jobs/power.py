"""Estimate the power of an experiment."""

import math
from dataclasses import fields, replace
from typing import Any

from confaudit.errors import ConfauditError, format_truncated_list
from confaudit.jobs.load import VenueSource, load_context
from confaudit.simulation.fitting import (
    build_scaled_scenario,
    fit_noise_parameters,
    fit_size_parameters,
    has_estimable_noise,
)
from confaudit.simulation.power import PowerStudy, estimate_power
from confaudit.simulation.scenario import Scenario
from confaudit.stats.intervals import ALPHA

_REFERENCE_BIAS = 0.6


def power(
    venue: VenueSource | None = None,
    *,
    scale_points: int = 10,
    runs: int = 300,
    alpha: float = ALPHA,
    seed: int = 0,
    **scenario_fields: Any,
) -> PowerStudy:
    """Return the power of each design, for a scenario fitted to `venue` or for the reference scenario.

    Without a venue's scores, the noise is that of a typical scale from 1 to `scale_points`. Other keywords
    are fields of `Scenario`, such as `papers`, `group_share` and `bias`, and override the fitted values.
    """
    if unknown_names := sorted(set(scenario_fields) - {field.name for field in fields(Scenario)}):
        raise ConfauditError(
            f"Scenario has no field {format_truncated_list(unknown_names)}. See help(confaudit.Scenario)."
        )
    scenario, noise_source = build_scaled_scenario(scale_points), f"a typical {scale_points}-point scale"
    if venue is not None:
        context = load_context(venue)
        pairs = context.venue.reviews if len(context.venue.reviews) else context.venue.assignments
        scenario = fit_noise_parameters(context, fit_size_parameters(context.venue, scenario, pairs))
        noise_source = context.venue.name if has_estimable_noise(context) else noise_source
    if "reviewers" not in scenario_fields:
        panel_size = scenario_fields.get("reviews_per_paper", scenario.reviews_per_paper)
        review_count = scenario_fields.get("papers", scenario.papers) * panel_size
        review_ratio = review_count / (scenario.papers * scenario.reviews_per_paper)
        scenario_fields["reviewers"] = max(round(scenario.reviewers * review_ratio), 2 * panel_size)
    scenario = replace(scenario, **scenario_fields)
    scenario = scenario if "bias" in scenario_fields else apply_default_bias(scenario)
    study = estimate_power(scenario, runs=runs, alpha=alpha, seed=seed)
    return study if "noise_sd" in scenario_fields else study.add_noise_assumption(noise_source)


def apply_default_bias(scenario: Scenario) -> Scenario:
    """Return `scenario` with the bias-to-noise ratio that `_REFERENCE_BIAS` has in the reference scenario."""
    review_sd, reference_sd = (math.hypot(s.noise_sd, s.reviewer_sd) for s in (scenario, Scenario()))
    return replace(scenario, bias=float(f"{_REFERENCE_BIAS * review_sd / reference_sd:.2g}"))
