"""The groups of papers that the audit describes, and which of them are publishable.

Statistics of one quantity can be subtracted across analyses, so all of its groups are checked together.
"""

from functools import partial
from typing import Literal

import numpy as np
import pandas as pd

from confaudit.analysis.disclosure.suppression import (
    Weights,
    is_publishable_with,
    select_publishable_groups,
    thin_group,
)
from confaudit.analysis.paper_table import get_paper_table
from confaudit.analysis.tracks import get_tracks
from confaudit.arrays import BoolArray, FloatArray, IndexArray
from confaudit.stats.strata import compute_gap_contrast
from confaudit.venue.cache import cache_per_venue
from confaudit.venue.config import Number
from confaudit.venue.model import Venue
from confaudit.venue.properties import compute_days_online, evaluate_rule
from confaudit.venue.topics import (
    build_membership_matrix,
    build_topic_membership,
    has_topics,
    unify_spellings,
)

type GroupKind = Literal["all", "yes", "no", "score", "track", "time_online", "topic", "rank"]
type Quantity = Literal["submissions", "acceptance", "score", "citations", "chair_decision"]

# In priority order: if two groups are not publishable together, the later one is suppressed.
_GROUP_KINDS: frozendict[str, tuple[GroupKind, ...]] = frozendict(
    submissions=("all", "yes"),
    acceptance=("all", "yes", "no", "track", "time_online", "topic", "score"),
    score=("all", "yes", "no", "time_online", "rank"),
    citations=("yes", "no"),
    chair_decision=("all", "yes"),
)
_DAYS_ONLINE_BOUNDS = frozendict(
    {"not before the deadline": 0, "up to 1 month": 30, "1 to 3 months": 90, "over 3 months": np.inf}
)
_RANK_BOUNDS = frozendict(
    {"1 to 10": 10, "11 to 25": 25, "26 to 50": 50, "51 to 100": 100, "beyond 100": np.inf}
)


@cache_per_venue
def get_quantity_values(venue: Venue, quantity: Quantity) -> FloatArray:
    """Return each paper's value of `quantity`; NaN for a paper that its statistics exclude."""
    table = get_paper_table(venue)
    if quantity == "submissions":
        return np.ones(len(table))
    if quantity == "score":
        return table["mean"].to_numpy(dtype=float)
    if quantity == "citations":
        # A negative count is a missing-value code.
        return venue.papers["citations"].where(lambda counts: counts >= 0).to_numpy(dtype=float)
    is_included = table["counted" if quantity == "acceptance" else "chair_decided"]
    return np.where(is_included, table["accepted"], np.nan)


@cache_per_venue
def get_groups(venue: Venue, kind: GroupKind) -> dict[str, BoolArray]:
    """Return a mask over the papers for each group of `kind`; no groups if `venue` lacks the data."""
    if kind == "all":
        return {"all": np.ones(len(venue.papers), dtype=bool)}
    if kind in ("yes", "no"):
        return _convert_to_masks((venue.properties == (kind == "yes")).fillna(False))
    if kind == "track" and venue.has_data("papers", "track"):
        return _convert_to_masks(
            build_membership_matrix(unify_spellings(venue.papers["track"]), venue.paper_ids)
        )
    if kind == "topic" and has_topics(venue):
        return _convert_to_masks(build_topic_membership(venue))
    if kind == "time_online" and (days := compute_days_online(venue)) is not None:
        return _build_band_masks(days, _DAYS_ONLINE_BOUNDS)
    if kind == "rank" and has_ranks(venue):
        return _build_band_masks(get_best_ranks(venue), _RANK_BOUNDS)
    return _build_score_band_masks(get_paper_table(venue)) if kind == "score" else {}


@cache_per_venue
def get_public_groups(
    venue: Venue, quantity: Quantity, min_size: int
) -> dict[tuple[GroupKind, str], BoolArray]:
    """Return the groups that are publishable for `quantity`, restricted to the papers that have a value.

    A property's "no" group is thinned if subtraction would isolate a few papers whose property is unknown.
    """
    has_value = ~np.isnan(get_quantity_values(venue, quantity))
    public_groups: dict[tuple[GroupKind, str], BoolArray] = {}
    for kind in _GROUP_KINDS[quantity]:
        masks = {(kind, name): mask & has_value for name, mask in get_groups(venue, kind).items()}
        candidates = public_groups | masks
        selected_keys = select_publishable_groups(candidates, min_size)
        if kind != "no" or len(selected_keys) == len(candidates):
            public_groups = {key: candidates[key] for key in selected_keys}
            continue
        # Papers in no "yes" group are removed first, so that every property removes the same papers.
        removal_ranks = get_removal_ranks(venue) + len(has_value) * sum(get_groups(venue, "yes").values())
        for (_, name), mask in masks.items():
            if ("yes", name) in public_groups:
                keep_mask = thin_group(mask, public_groups.values(), removal_ranks, min_size)
                public_groups |= {} if keep_mask is None else {(kind, name): keep_mask}
    return public_groups


def is_fully_public(venue: Venue, quantity: Quantity, name: str, min_size: int) -> bool:
    """Whether the "yes" and "no" groups of the property `name` are both publishable without thinning."""
    public_groups = get_public_groups(venue, quantity, min_size)
    no_mask = get_groups(venue, "no")[name] & ~np.isnan(get_quantity_values(venue, quantity))
    return ("yes", name) in public_groups and np.array_equal(public_groups.get(("no", name), ()), no_mask)


def is_gap_fully_public(venue: Venue, quantity: Quantity, name: str, min_size: int) -> bool:
    """Whether the gap of the property `name` is publishable without thinning; within tracks, if any."""
    if not is_fully_public(venue, quantity, name, min_size):
        return False
    no_mask = get_public_groups(venue, quantity, min_size)["no", name]
    return np.array_equal(get_gap_controls(venue, quantity, min_size).get(name, ()), no_mask)


@cache_per_venue
def get_gap_controls(venue: Venue, quantity: Quantity, min_size: int) -> dict[str, BoolArray]:
    """Return, for each property whose gap is publishable, the papers of its "no" group that the gap uses.

    A gap within tracks is one more weighted sum. With the totals of the groups and tracks it could isolate a
    tiny track, or a track's few papers whose property is unknown; the "no" group is then thinned further.
    """
    public_groups, tracks = get_public_groups(venue, quantity, min_size), get_tracks(venue)
    controls = {
        n: mask for (kind, n), mask in public_groups.items() if kind == "no" and ("yes", n) in public_groups
    }
    if tracks.count == 1:
        return controls
    published: list[Weights] = list(public_groups.values())
    thinned_controls = {}
    for index, (name, no_mask) in enumerate(controls.items()):
        compute_weights = partial(compute_gap_contrast, public_groups["yes", name], strata=tracks.index)
        # Each property removes different papers: shared ones would cancel in the difference of two gaps.
        ranks = (get_removal_ranks(venue) + index * len(no_mask) // len(controls)) % len(no_mask)
        keep_mask = thin_group(no_mask, published, ranks, min_size, compute_weights=compute_weights)
        if keep_mask is not None:
            thinned_controls[name] = keep_mask
            published.append(compute_weights(keep_mask))
    return thinned_controls


@cache_per_venue
def get_published_weights(venue: Venue, quantity: Quantity, min_size: int) -> list[Weights]:
    """Return the masks of `get_public_groups`, and the weights of the gaps within tracks."""
    public_groups, tracks = get_public_groups(venue, quantity, min_size), get_tracks(venue)
    controls = get_gap_controls(venue, quantity, min_size) if tracks.count > 1 else {}
    gaps = (compute_gap_contrast(public_groups["yes", n], mask, tracks.index) for n, mask in controls.items())
    return [*public_groups.values(), *gaps]


def is_publishable_subset(venue: Venue, quantity: Quantity, paper_mask: BoolArray, min_size: int) -> bool:
    """Whether a statistic of `paper_mask` is publishable in addition to those of `get_published_weights`."""
    return is_publishable_with(paper_mask, get_published_weights(venue, quantity, min_size), min_size)


@cache_per_venue
def get_removal_ranks(venue: Venue) -> IndexArray:
    """Rank the papers for thinning by a hash of their id: independent of seed, score and row order."""
    return np.argsort(np.argsort(pd.util.hash_array(venue.paper_ids.to_numpy(dtype=object)), kind="stable"))


def has_ranks(venue: Venue) -> bool:
    return venue.has_data("authors") and (
        venue.has_data("institutions", "rank") or venue.has_data("authors", "rank")
    )


@cache_per_venue
def get_best_ranks(venue: Venue) -> pd.Series:
    return evaluate_rule(venue, "rank", Number("rank", "min"))


def _convert_to_masks(table: pd.DataFrame) -> dict[str, BoolArray]:
    return {name: column.to_numpy(dtype=bool) for name, column in table.items()}


def _build_band_masks(values: pd.Series, upper_bounds: frozendict[str, float]) -> dict[str, BoolArray]:
    band_ids = np.searchsorted(list(upper_bounds.values()), values.to_numpy(dtype=float))
    return {name: band_ids == index for index, name in enumerate(upper_bounds)}


def assign_quantile_bands(values: FloatArray, max_bands: int) -> IndexArray:
    """Return each value's index among ascending bands of similar size. Ties always share a band."""
    values = values.round(9)
    edges = np.quantile(values, np.arange(1, max_bands) / max_bands, method="lower")
    return np.unique(np.searchsorted(edges, values), return_inverse=True)[1]


def _build_score_band_masks(table: pd.DataFrame) -> dict[str, BoolArray]:
    is_decided = table["chair_decided"].to_numpy()
    if not is_decided.any():
        return {}
    band_ids, max_bands = np.full(len(table), -1), int(np.clip(is_decided.sum() // 20, 1, 10))
    band_ids[is_decided] = assign_quantile_bands(table["mean"].to_numpy()[is_decided], max_bands)
    # Withdrawn papers add 0 to a count of acceptances, so a table that excludes them discloses nothing.
    band_ids[(table["outcome"] == "withdrawn").to_numpy()] = 0
    return {str(index): band_ids == index for index in range(band_ids.max() + 1)}
