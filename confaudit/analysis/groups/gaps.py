"""Compare each property's group with the other papers: in size, acceptance, scores and citations.

A gap is a difference within tracks, and assumes independent papers. It is not evidence of unfair treatment.
"""

from collections.abc import Iterator

import numpy as np
from scipy import stats

from confaudit.analysis.context import Context
from confaudit.analysis.disclosure.groups import (
    Quantity,
    get_gap_controls,
    get_groups,
    get_public_groups,
    get_quantity_values,
    is_fully_public,
)
from confaudit.analysis.disclosure.suppression import THINNING_REASON, build_withheld_finding
from confaudit.analysis.exclusions import find_quantity_exclusions, report_exclusions
from confaudit.analysis.findings import MIN_GROUP_SIZE, Exclusion, Finding, Omission, create_too_few_finding
from confaudit.analysis.groups.details import GapDetails, GroupMean, RepresentationDetails
from confaudit.analysis.groups.rates import estimate_mean, get_reported_values
from confaudit.analysis.groups.topic_gap import compute_topic_gap
from confaudit.analysis.multiplicity import apply_holm_correction
from confaudit.analysis.paper_table import get_paper_table
from confaudit.analysis.requirements import GAP_REQUIREMENTS, find_missing_decisions
from confaudit.analysis.tracks import get_tracks
from confaudit.analysis.within_tracks import get_common_scale_scores, get_track_flag
from confaudit.arrays import FloatArray
from confaudit.stats.intervals import (
    Interval,
    compute_cliffs_delta,
    compute_difference_interval,
    compute_wilson_interval,
)
from confaudit.stats.strata import compute_gap_contrast
from confaudit.stats.stratified_tests import compare_means, compare_ranks, compare_rates
from confaudit.venue.cache import cache_per_venue
from confaudit.venue.model import Venue

_GAP_QUANTITIES: frozendict[str, Quantity] = frozendict(
    acceptance_gap="acceptance", topic_adjusted_gap="acceptance", score_gap="score", citation_gap="citations"
)
_STRATIFIED_COMPARISONS = frozendict(acceptance=compare_rates, score=compare_means, citations=compare_ranks)


def analyze_representation(context: Context) -> Iterator[Finding | Omission]:
    """Yield each group's share of the submissions whose property is known, and of the accepted ones."""
    venue, min_size, analysis = context.venue, context.min_group_size, "representation"
    for name, values in venue.properties.items():
        yes_mask, no_mask = get_groups(venue, "yes")[name], get_groups(venue, "no")[name]
        if min(yes_mask.sum(), no_mask.sum()) < min_size:
            yield create_too_few_finding(venue.name, analysis, name, _format_small_group_reason(min_size))
        elif ("yes", name) not in get_public_groups(venue, "submissions", min_size):
            yield build_withheld_finding(venue.name, analysis, name, min_size)
        else:
            has_value, among_accepted = yes_mask | no_mask, None
            if not find_missing_decisions(context) and is_fully_public(venue, "acceptance", name, min_size):
                in_group = yes_mask[has_value & get_paper_table(venue)["accepted"].to_numpy()]
                if len(in_group) >= min_size:
                    among_accepted = _summarize_group("acceptance", in_group)
            share = compute_wilson_interval(int(yes_mask.sum()), paper_count := int(has_value.sum()))
            details = RepresentationDetails(among_accepted=among_accepted).to_dict()
            yield Finding(venue.name, analysis, name, *share, n=paper_count, details=details)
        reasons = {"for which it is unknown": values.isna()}
        yield from report_exclusions(context, analysis, reasons, name, scope="every figure on")


def analyze_gaps(context: Context, analysis: str) -> Iterator[Finding | Omission]:
    """Yield the gap `analysis` for every property. Holm's correction covers all kinds of gap together."""
    venue, quantity = context.venue, _GAP_QUANTITIES[analysis]
    family = tuple(
        name for name, find_missing_data in GAP_REQUIREMENTS.items() if not find_missing_data(context)
    )
    findings = [f for f in _test_all_gaps(venue, family, context.min_group_size) if f.analysis == analysis]
    yield from findings
    yield from report_exclusions(context, analysis, find_quantity_exclusions(venue, quantity))
    totals = venue.properties[~np.isnan(get_quantity_values(venue, quantity))].count()
    removed_counts = {f.subject: totals[f.subject] - f.n for f in findings if f.n}
    if removals := [f"{count} for {name}" for name, count in removed_counts.items() if count > 0]:
        exclusion = Exclusion(f"papers without the property, {THINNING_REASON} ({', '.join(removals)})")
        yield Omission.from_exclusion(venue.name, analysis, exclusion)


@cache_per_venue
def _test_all_gaps(venue: Venue, family: tuple[str, ...], min_size: int) -> list[Finding]:
    return apply_holm_correction(
        _test_gap(venue, gap, name, min_size) for gap in family for name in venue.properties
    )


def _format_small_group_reason(min_size: int) -> str:
    return f"The group, or the rest, {f'has fewer than {min_size} papers' if min_size > 1 else 'is empty'}."


def _summarize_group(quantity: Quantity, values: FloatArray) -> GroupMean:
    return GroupMean(**estimate_mean(quantity, values)._asdict(), n=len(values))


def _test_gap(venue: Venue, analysis: str, name: str, min_size: int) -> Finding:
    quantity = _GAP_QUANTITIES[analysis]
    values = get_common_scale_scores(venue) if quantity == "score" else get_quantity_values(venue, quantity)
    yes_mask, full_no_mask = (get_groups(venue, kind)[name] & ~np.isnan(values) for kind in ("yes", "no"))
    if min(yes_mask.sum(), full_no_mask.sum()) < MIN_GROUP_SIZE:
        return create_too_few_finding(venue.name, analysis, name, _format_small_group_reason(MIN_GROUP_SIZE))
    no_mask, tracks = get_gap_controls(venue, quantity, min_size).get(name), get_tracks(venue)
    rest_mask = full_no_mask if no_mask is None else no_mask
    is_compared = compute_gap_contrast(yes_mask, rest_mask, tracks.index) != 0
    if (
        tracks.count > 1
        and min((is_compared & mask).sum() for mask in (yes_mask, rest_mask)) < MIN_GROUP_SIZE
    ):
        reason = (
            f"The property cannot be told apart from the track: fewer than {MIN_GROUP_SIZE} papers of the "
            "group, or of the rest, share a track with the other side."
        )
        return create_too_few_finding(venue.name, analysis, name, reason)
    if no_mask is None:
        return build_withheld_finding(venue.name, analysis, name, min_size)
    if np.ptp(values[is_compared]) == 0:
        reason = "All the papers are alike in this, so none can be compared."
        return create_too_few_finding(venue.name, analysis, name, reason)
    if analysis == "topic_adjusted_gap":
        return compute_topic_gap(venue, name, yes_mask, no_mask, min_size)
    if tracks.count > 1:
        compare = _STRATIFIED_COMPARISONS[quantity]
        gap, p_value = compare(values[is_compared], yes_mask[is_compared], tracks.index[is_compared])
    else:
        gap, p_value = _compare_samples(quantity, values[yes_mask], values[no_mask])
    reported_values = get_reported_values(venue, quantity)
    details = GapDetails(
        within_tracks=get_track_flag(venue),
        group=_summarize_group(quantity, reported_values[yes_mask]),
        rest=_summarize_group(
            quantity, reported_values[get_public_groups(venue, quantity, min_size)["no", name]]
        ),
    )
    paper_count = int((yes_mask | no_mask).sum())
    return Finding(venue.name, analysis, name, *gap, p_value, n=paper_count, details=details.to_dict())


def _compare_samples(quantity: Quantity, group: FloatArray, rest: FloatArray) -> tuple[Interval, float]:
    """Return the gap and its p-value for a venue with one track."""
    if quantity == "acceptance":
        p_value = stats.fisher_exact([[side.sum(), len(side) - side.sum()] for side in (group, rest)]).pvalue
    else:
        # Round so that means of the same scores tie: the summation order can change the last bit.
        p_value = stats.mannwhitneyu(group.round(9), rest.round(9)).pvalue
    if quantity == "citations":
        return compute_cliffs_delta(group, rest), p_value
    return compute_difference_interval(estimate_mean(quantity, group), estimate_mean(quantity, rest)), p_value
