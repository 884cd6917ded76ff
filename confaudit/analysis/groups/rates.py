"""Descriptive acceptance rates and mean scores of groups of papers, with no hypothesis tests."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from msgspec import UNSET, UnsetType

from confaudit.analysis.context import Context
from confaudit.analysis.disclosure.groups import (
    GroupKind,
    Quantity,
    get_groups,
    get_public_groups,
    get_quantity_values,
)
from confaudit.analysis.disclosure.suppression import build_withheld_finding, format_public_count
from confaudit.analysis.exclusions import find_quantity_exclusions, report_exclusions
from confaudit.analysis.findings import Finding, Omission, create_too_few_finding
from confaudit.analysis.groups.details import AcceptanceDetails
from confaudit.analysis.within_tracks import get_common_scale_scores
from confaudit.arrays import FloatArray
from confaudit.stats.intervals import Interval, compute_mean_interval, compute_wilson_interval
from confaudit.venue.model import Venue
from confaudit.venue.topics import MAX_CATEGORIES

_UNGROUPED_REASONS = frozendict(track="with no track", topic="with no topic", time_online="with a blank date")


def analyze_acceptance_rates(context: Context) -> Iterator[Finding | Omission]:
    """Yield the acceptance rate of all papers, and of each property's group."""
    venue, min_size, analysis = context.venue, context.min_group_size, "acceptance_rate"
    values = get_quantity_values(venue, "acceptance")
    public_groups = get_public_groups(venue, "acceptance", min_size)
    for kind in ("all", "yes"):
        for name, mask in get_groups(venue, kind).items():
            if (public_mask := public_groups.get((kind, name))) is not None:
                undecided = _count_undecided(context) if kind == "all" else UNSET
                yield _build_finding(venue.name, analysis, name, "acceptance", values[public_mask], undecided)
            elif np.isfinite(values[mask]).sum() < min_size:
                prefix = f"Fewer than {min_size} papers have" if min_size > 1 else "No paper of the group has"
                yield create_too_few_finding(venue.name, analysis, name, f"{prefix} a decision.")
            else:
                yield build_withheld_finding(venue.name, analysis, name, min_size)
    yield from report_exclusions(context, analysis, find_quantity_exclusions(venue, "acceptance"))


def analyze_by_group(context: Context, quantity: Quantity, kind: GroupKind) -> Iterator[Finding | Omission]:
    """Yield the acceptance rate or the mean score of each track, topic or band of time online."""
    venue, min_size = context.venue, context.min_group_size
    analysis, groups = f"{quantity}_by_{kind}", get_groups(venue, kind)
    values, public_groups = get_reported_values(venue, quantity), get_public_groups(venue, quantity, min_size)
    suppressed_count, is_grouped = 0, np.zeros(len(values), dtype=bool)
    for name, mask in groups.items():
        is_grouped |= mask
        if (kind, name) in public_groups:
            yield _build_finding(venue.name, analysis, name, quantity, values[public_groups[kind, name]])
        else:
            suppressed_count += bool(np.isfinite(values[mask]).any())
    if suppressed_count:
        reason = (
            f"Not shown: {format_public_count(suppressed_count, 1, 'group')} of fewer than {min_size} "
            "papers, or from which such a group could follow by subtraction."
        )
        yield Omission(venue.name, analysis, reason)
    suffix = f" among the {MAX_CATEGORIES} commonest" if len(groups) == MAX_CATEGORIES else ""
    ungrouped = {_UNGROUPED_REASONS[kind] + suffix: pd.Series(~is_grouped, venue.paper_ids)}
    yield from report_exclusions(context, analysis, find_quantity_exclusions(venue, quantity) | ungrouped)


def get_reported_values(venue: Venue, quantity: Quantity) -> FloatArray:
    """Return each paper's value of `quantity`, with scores on the largest track's scale as in the files."""
    if quantity == "score":
        return venue.config.score_sign * get_common_scale_scores(venue) + 0.0
    return get_quantity_values(venue, quantity)


def _count_undecided(context: Context) -> int | UnsetType | None:
    if not (paper_count := int(context.venue.outcomes.isna().sum())):
        return UNSET
    return paper_count if paper_count >= context.min_group_size else None


def estimate_mean(quantity: Quantity, values: FloatArray) -> Interval:
    return (
        compute_wilson_interval(values.sum(), len(values))
        if quantity == "acceptance"
        else compute_mean_interval(values)
    )


def _build_finding(
    venue: str,
    analysis: str,
    subject: str,
    quantity: Quantity,
    values: FloatArray,
    undecided: int | UnsetType | None = UNSET,
) -> Finding:
    details = (
        AcceptanceDetails(accepted=int(values.sum()), undecided=undecided).to_dict()
        if quantity == "acceptance"
        else {}
    )
    return Finding(venue, analysis, subject, *estimate_mean(quantity, values), n=len(values), details=details)
