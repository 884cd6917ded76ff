"""The rank correlation between papers' mean scores and their later citations."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from confaudit.analysis.context import Context
from confaudit.analysis.correlation import MIN_PAIR_COUNT, correlate_scores
from confaudit.analysis.disclosure.groups import get_quantity_values
from confaudit.analysis.disclosure.score_bins import (
    compute_bin_means,
    select_chart_papers,
    select_spread_papers,
)
from confaudit.analysis.disclosure.suppression import THINNING_REASON, format_public_count
from confaudit.analysis.exclusions import report_exclusions
from confaudit.analysis.findings import Finding, Omission, create_too_few_finding
from confaudit.analysis.multiplicity import apply_holm_correction
from confaudit.analysis.reviews.details import DecisionLevel, ScoreImpactDetails
from confaudit.analysis.tracks import get_tracks
from confaudit.arrays import BoolArray
from confaudit.stats.anova import compute_percentile_ranks
from confaudit.venue.config import CONFIG_FILE
from confaudit.venue.decisions import OUTCOMES
from confaudit.venue.model import Venue
from confaudit.venue.topics import MAX_CATEGORIES, unify_spellings

_ANALYSIS = "score_impact"


def analyze_score_impact(context: Context) -> Iterator[Finding | Omission]:
    """Yield Spearman's rho (mid-ranks for ties) overall and within each decision, with Holm's correction.

    Acceptance itself increases citations, so only rho within a decision measures how well scores predict.
    Scores and citations are ranked within tracks.
    """
    venue, min_group_size = context.venue, context.min_group_size
    means = venue.paper_scores["mean"].reset_index(drop=True)
    impact, measure = pd.Series(get_quantity_values(venue, "citations")), "citations"
    exclusion_masks = {"with no review": means.isna(), "with no count of citations": impact.isna()}
    if (days := _compute_days_online(venue)) is None:
        reason = (
            f"It compares total citations. For citations a day, set `citations_as_of` in {CONFIG_FILE} and "
            "add the column `first_online` or `submitted` to papers.csv."
        )
        yield Omission(venue.name, _ANALYSIS, reason)
    else:
        exclusion_masks |= {"with no date": days.isna(), "not online before `citations_as_of`": days <= 0}
        impact, measure = impact / days, "citations a day"
    yield from report_exclusions(context, _ANALYSIS, exclusion_masks)
    is_usable = ~np.any(list(exclusion_masks.values()), axis=0)

    tracks, findings, suppressed_count = get_tracks(venue), [], 0
    for subject, level, mask in _group_by_decision(venue):
        # A label is free text, so the label of one or two papers could identify them.
        if level == "label" and mask.sum() < min_group_size:
            suppressed_count += 1
            continue
        scores, citations = means[mask & is_usable].to_numpy(), impact[mask & is_usable].to_numpy(dtype=float)
        track = tracks.index[mask & is_usable]
        # Round so that equal means of decimal scores tie.
        ranks = compute_percentile_ranks(scores.round(9), track), compute_percentile_ranks(citations, track)
        if (finding := correlate_scores(venue.name, _ANALYSIS, subject, *ranks)) is None:
            reason = f"It needs {MIN_PAIR_COUNT} papers whose mean scores differ, and whose citations do."
            findings.append(create_too_few_finding(venue.name, _ANALYSIS, subject, reason))
            continue
        details = ScoreImpactDetails(level=level, measure=measure)
        if level == "all" and tracks.has_several_scales:
            yield Omission(
                venue.name, _ANALYSIS, "There is no chart by mean score, because the tracks' scales differ."
            )
        elif level == "all":
            spread_mask = select_spread_papers(venue, min_group_size)
            chart_mask = select_chart_papers(venue, is_usable, min_group_size, spread_mask)[is_usable]
            yield from report_exclusions(
                context, _ANALYSIS, {THINNING_REASON: pd.Series(~chart_mask)}, "the chart"
            )
            percentiles = 100 * (rankdata(citations)[chart_mask] - 0.5) / len(citations)
            bins = compute_bin_means(
                venue.config.score_sign * scores[chart_mask], percentiles, min_group_size, max_value=100
            )
            details = ScoreImpactDetails(level=level, measure=measure, bins=list(bins))
        findings.append(replace(finding, details=details.to_dict()))
    yield from apply_holm_correction(findings)
    if suppressed_count:
        count_text = format_public_count(suppressed_count, 1, "decision label")
        reason = f"Not shown: {count_text} of fewer than {min_group_size} papers."
        yield Omission(venue.name, _ANALYSIS, reason)


def _compute_days_online(venue: Venue) -> pd.Series | None:
    """Count the days to `citations_as_of` from `first_online`, or else `submitted`, or else `deadline`."""
    start_times = pd.Series(pd.Timestamp(venue.config.deadline), venue.papers.index, "datetime64[s]")
    for column in ("submitted", "first_online"):
        if column in venue.papers:
            start_times = venue.papers[column].fillna(start_times)
    if venue.config.citations_as_of is None or start_times.isna().all():
        return None
    return (pd.Timestamp(venue.config.citations_as_of) - start_times.dt.normalize()).dt.days


def _group_by_decision(venue: Venue) -> Iterator[tuple[str, DecisionLevel, BoolArray]]:
    """Yield subject, level and mask for all papers, each outcome, and each of an outcome's several labels."""
    yield "all", "all", np.ones(len(venue.papers), dtype=bool)
    is_reviewed = venue.paper_scores["reviews"].to_numpy() > 0
    outcome_masks = {outcome: (venue.outcomes == outcome).to_numpy() & is_reviewed for outcome in OUTCOMES}
    outcome_masks = {outcome: mask for outcome, mask in outcome_masks.items() if mask.any()}
    yield from ((outcome, "outcome", mask) for outcome, mask in outcome_masks.items())
    for mask in outcome_masks.values():
        labels = unify_spellings(venue.papers["decision"][mask]).reindex(venue.papers.index)
        distinct_labels = sorted(labels.dropna().unique())
        for label in distinct_labels if 1 < len(distinct_labels) <= MAX_CATEGORIES else ():
            subject = f"{label} (as labelled)" if label in ("all", *OUTCOMES) else label
            yield subject, "label", (labels == label).to_numpy()
