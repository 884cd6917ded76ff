"""Test whether area chairs differ in the mean score that they require for acceptance."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from msgspec import UNSET

from confaudit.analysis.context import Context
from confaudit.analysis.decisions.details import LeniencyDetails
from confaudit.analysis.decisions.models import fit_model
from confaudit.analysis.decisions.noise_bound import compute_noise_bound
from confaudit.analysis.decisions.regression import Regression
from confaudit.analysis.exclusions import report_exclusions
from confaudit.analysis.findings import MIN_GROUP_SIZE, Finding, Omission, Verdict, create_too_few_finding
from confaudit.analysis.initial_scores import get_initial_scores
from confaudit.analysis.within_tracks import get_track_flag
from confaudit.arrays import IndexArray
from confaudit.stats.chair_effects import estimate_score_variances, fit_leniency
from confaudit.stats.intervals import ALPHA
from confaudit.stats.strata import center_within, count_strata, find_varying_rows
from confaudit.venue.config import Model

_ANALYSIS = "ac_leniency"


def analyze_chair_leniency(context: Context) -> Iterator[Finding | Omission]:
    venue = context.venue
    design, regression = fit_model(venue, Model())
    chairs = venue.papers["area_chair"].set_axis(venue.paper_ids)
    yield from report_exclusions(
        context, _ANALYSIS, design.exclusions | {"with no area chair": chairs.isna()}
    )
    chair_ids = pd.factorize(chairs.iloc[design.paper_index].where(design.fit_mask))[0]
    result = regression if isinstance(regression, str) else _test_spread(context, regression, chair_ids)
    yield (
        create_too_few_finding(venue.name, _ANALYSIS, "spread", result) if isinstance(result, str) else result
    )


def _test_spread(context: Context, regression: Regression, chair_ids: IndexArray) -> Finding | str:
    """Return the finding, or the reason why there is none. `chair_ids` is -1 for an excluded row."""
    venue, design, offsets = context.venue, regression.design, regression.track_fit.offsets
    rows = np.flatnonzero(chair_ids >= 0)
    paper_count, loads = len(rows), np.bincount(chair_ids[rows])
    if (loads > 1).sum() < MIN_GROUP_SIZE:
        return f"Fewer than {MIN_GROUP_SIZE} area chairs decided on more than one paper."
    # A track's intercept absorbs all leniency if the track has one decision, or one area chair.
    rows = rows[np.isfinite(offsets[design.tracks[rows]])]
    rows = rows[find_varying_rows(chair_ids[rows], design.tracks[rows])]
    if (np.bincount(chair_ids[rows]) > 1).sum() < MIN_GROUP_SIZE:
        return (
            f"Fewer than {MIN_GROUP_SIZE} area chairs share a track that has both accepted and rejected "
            "papers, so area chairs cannot be told apart from tracks."
        )
    chairs, tracks, scores = pd.factorize(chair_ids[rows])[0], design.tracks[rows], design.scores[rows]
    if not regression.has_positive_slope or not np.ptp(scores):
        return "Acceptance does not clearly rise with the score."
    coefficients = regression.fit.coefficients
    shifted_scores = scores + offsets[tracks] / coefficients[0]
    spread = fit_leniency(chairs, shifted_scores, design.accepted[rows], coefficients, tracks)
    interval, p_value, bound = spread.interval, spread.p_value, None
    if noise := compute_noise_bound(design, get_initial_scores(context)):
        # An unbiased chair who observes true quality appears lenient if the area's mean quality is higher.
        between, within = estimate_score_variances(chairs, scores, tracks)
        total_variance = center_within(scores, tracks).var(ddof=count_strata(tracks))
        error_variance = (1 - noise.reliability) * total_variance
        if within > error_variance:
            bound = error_variance / (within - error_variance) * np.sqrt(max(between, 0))
    verdict: Verdict = "association" if bound is not None and interval.ci_low > bound else "explainable"
    verdict = "inconclusive" if p_value > ALPHA else verdict
    details = LeniencyDetails(
        within_tracks=get_track_flag(venue),
        area_chairs=len(loads),
        noise_bound=bound,
        reliability_source=noise.source if noise and bound is not None else UNSET,
    ).to_dict()
    return Finding(venue.name, _ANALYSIS, "spread", *interval, p_value, None, paper_count, verdict, details)
