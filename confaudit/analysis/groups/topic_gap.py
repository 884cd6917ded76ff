"""The acceptance gap allowing for topics, by indirect standardization within tracks."""

import numpy as np

from confaudit.analysis.disclosure.groups import (
    get_groups,
    get_published_weights,
    get_quantity_values,
    get_removal_ranks,
    is_publishable_subset,
)
from confaudit.analysis.disclosure.suppression import build_withheld_finding, thin_group
from confaudit.analysis.findings import MIN_GROUP_SIZE, Finding
from confaudit.analysis.groups.details import TopicGapDetails
from confaudit.analysis.tracks import get_tracks
from confaudit.analysis.within_tracks import get_track_flag
from confaudit.arrays import BoolArray, FloatArray, IndexArray
from confaudit.stats.intervals import (
    compute_difference_interval,
    compute_two_sided_p,
    compute_wilson_interval,
)
from confaudit.stats.strata import sum_within
from confaudit.stats.stratified_tests import estimate_weighted_rate
from confaudit.venue.model import Venue

_ANALYSIS = "topic_adjusted_gap"


def compute_topic_gap(
    venue: Venue, name: str, yes_mask: BoolArray, no_mask: BoolArray, min_size: int
) -> Finding:
    """Compare the group's acceptance rate with that of `no_mask`, weighted to its topics and tracks."""
    if (controls := _select_public_controls(venue, yes_mask, no_mask, min_size)) is None:
        return build_withheld_finding(venue.name, _ANALYSIS, name, min_size)
    accepted = np.nan_to_num(get_quantity_values(venue, "acceptance"))
    contrast = _compute_topic_contrast(venue, yes_mask, controls)
    group_size, weights = int((contrast > 0).sum()), np.maximum(-contrast, 0)
    group = compute_wilson_interval(accepted[contrast > 0].sum(), group_size)
    rest, effective_size = estimate_weighted_rate(accepted, weights), 1 / float(weights @ weights)
    pooled_rate = (group.estimate * group_size + rest.estimate * effective_size) / (
        group_size + effective_size
    )
    standard_error = np.sqrt(max(pooled_rate * (1 - pooled_rate), 0) * (1 / group_size + 1 / effective_size))
    gap = compute_difference_interval(group, rest)
    p_value = compute_two_sided_p(gap.estimate / standard_error) if standard_error > 1e-6 else 1.0
    # The rate of only the compared papers could disclose the group's few papers in a track with no controls.
    observed = accepted[yes_mask].mean()
    expected = float(np.clip(observed - gap.estimate, 0, 1))
    details = TopicGapDetails(within_tracks=get_track_flag(venue), observed=observed, expected=expected)
    paper_count = int((yes_mask | controls).sum())
    return Finding(venue.name, _ANALYSIS, name, *gap, p_value, n=paper_count, details=details.to_dict())


def _select_public_controls(
    venue: Venue, yes_mask: BoolArray, no_mask: BoolArray, min_size: int
) -> BoolArray | None:
    """Thin `no_mask` until the gap is publishable; None on failure."""
    published, ranks = get_published_weights(venue, "acceptance", min_size), get_removal_ranks(venue)
    # If the group has few topics, the expected rate discloses the rate of the papers with a positive weight.
    has_weight = _compute_topic_contrast(venue, yes_mask, no_mask) < 0
    if get_tracks(venue).count > 1:
        # The weights differ by track, so check the weighted sum itself.
        keep_mask = thin_group(
            has_weight,
            published,
            ranks,
            min_size,
            compute_weights=lambda mask: _compute_topic_contrast(
                venue, yes_mask, no_mask & (mask | ~has_weight)
            ),
        )
        return None if keep_mask is None else no_mask & (keep_mask | ~has_weight)
    if (keep_mask := thin_group(has_weight, published, ranks, min_size)) is not None:
        no_mask = no_mask & (keep_mask | ~has_weight)
    has_weight = _compute_topic_contrast(venue, yes_mask, no_mask) < 0
    return no_mask if is_publishable_subset(venue, "acceptance", has_weight, min_size) else None


def _compute_topic_contrast(venue: Venue, yes_mask: BoolArray, no_mask: BoolArray) -> FloatArray:
    """Return equal positive weights for `yes_mask`, and negative ones that give `no_mask` the same topic mix.

    A paper with k topics counts 1/k in each. In each track, topics with fewer than `MIN_GROUP_SIZE` papers in
    `no_mask` are pooled with the papers that have no topic, so that no rate is estimated from so few. A track
    with no paper in `no_mask` has no weight.
    """
    tracks = get_tracks(venue).index
    yes_mask = yes_mask & (sum_within(no_mask, tracks) > 0)
    topic_rows = (np.flatnonzero(mask) for mask in get_groups(venue, "topic").values())
    strata = [rows[sum_within(no_mask[rows], tracks[rows]) >= MIN_GROUP_SIZE] for rows in topic_rows]
    topic_counts = np.zeros(len(tracks))
    for rows in strata:
        topic_counts[rows] += 1
    shares, contrast = 1 / np.maximum(topic_counts, 1), yes_mask.astype(float)

    def subtract_controls(rows: IndexArray, in_group: BoolArray, is_control: BoolArray) -> None:
        control_shares = shares[rows] * is_control
        totals = np.maximum(sum_within(control_shares, tracks[rows]), 1e-12)
        contrast[rows] -= sum_within(shares[rows] * in_group, tracks[rows]) * control_shares / totals

    for rows in strata:
        subtract_controls(rows, yes_mask[rows], no_mask[rows])
    is_pooled = topic_counts == 0
    has_few_controls = sum_within(is_pooled & no_mask, tracks) < MIN_GROUP_SIZE
    subtract_controls(np.arange(len(tracks)), yes_mask & is_pooled, no_mask & (is_pooled | has_few_controls))
    return contrast / max(yes_mask.sum(), 1)
