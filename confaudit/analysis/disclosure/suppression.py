"""The small-group rule: suppress statistics of a small group, and those from which one can be derived."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping

import numpy as np
import numpy.typing as npt
import pandas as pd

from confaudit.analysis.findings import CommonDetails, Finding
from confaudit.arrays import BoolArray, FloatArray, IndexArray

type Weights = BoolArray | FloatArray

THINNING_REASON = "set aside by lot, so that no small group follows by subtraction"
_TOLERANCE = 1e-7


def select_publishable_groups[Key: Hashable](groups: Mapping[Key, npt.ArrayLike], min_size: int) -> list[Key]:
    """Return the keys of the `groups` whose totals or means of one quantity can be published together.

    `groups` holds masks over the same papers or people, in priority order, so list a published total first.
    An array of floats holds the weights of a weighted sum, such as a gap within tracks.
    Guarantee: no linear combination of the selected groups' totals depends on fewer than `min_size` members.
    That covers a small group, the remainder of a table, and two nearly identical groups.

    Such a combination is a vector in the span of the masks that is zero outside a few members, whose
    leverages in that span then sum to at least 1. So a group is rejected if, with it, the `min_size - 1`
    largest leverages would. The test is exact for disjoint groups and conservative for overlapping ones.
    """
    masks = {key: mask for key, group in groups.items() if (mask := _normalize_weights(group)).any()}
    if min_size <= 1 or not masks:
        return list(masks)
    sizes, representatives = _find_venn_cells(list(masks.values()))
    # No mask distinguishes the members of one cell, so only the members of small cells can be isolated.
    small_cells = np.repeat(np.flatnonzero(sizes < min_size), sizes[sizes < min_size])
    basis, rank = np.empty((len(masks), len(sizes))), 0
    leverage, selected_keys = np.zeros(len(small_cells)), []
    for key, mask in masks.items():
        residual = mask[representatives] * np.sqrt(sizes)
        residual -= (basis[:rank] @ residual) @ basis[:rank]
        if (norm := np.linalg.norm(residual)) > 100 * _TOLERANCE:
            residual /= norm
            new_leverage = leverage + residual[small_cells] ** 2 / sizes[small_cells]
            if np.sort(new_leverage)[1 - min_size :].sum() > 1 - _TOLERANCE:
                continue
            basis[rank], rank, leverage = residual, rank + 1, new_leverage
        selected_keys.append(key)
    return selected_keys


def is_publishable_with(group: Weights, published: Iterable[Weights], min_size: int) -> bool:
    """Whether the total or weighted sum `group` is publishable in addition to those of `published`."""
    candidates = [*published, group]
    masks = [mask for mask in candidates if mask.dtype.kind != "f"]
    weighted_sums = [weights for weights in candidates if weights.dtype.kind == "f"]
    is_mask = group.dtype.kind != "f"
    if is_mask and len(masks) - 1 not in select_publishable_groups(dict(enumerate(masks)), min_size):
        return False
    # A new mask can cancel part of any weighted sum, so all of those are checked again.
    return all(
        _is_sum_publishable(weighted_sums[index], [*masks, *weighted_sums[:index]], min_size)
        for index in range(0 if is_mask else len(weighted_sums) - 1, len(weighted_sums))
    )


def _is_sum_publishable(weights: Weights, published: list[Weights], min_size: int) -> bool:
    """Apply two sufficient tests, because the leverage test alone refuses many harmless weighted sums.

    A combination of `published` is constant on each of its Venn cells, so it can cancel only one value of
    `weights` per cell. Every combination that includes `weights` depends on the cells' other members.
    """
    groups = [_normalize_weights(group) for group in (*published, weights)]
    if published:
        cell_ids = _assign_venn_cells(groups[:-1])
        sizes, representatives = _find_venn_cells(groups)
        cancelled_counts = np.zeros(cell_ids.max() + 1, dtype=np.intp)
        np.maximum.at(cancelled_counts, cell_ids[representatives], sizes)
        if len(weights) - cancelled_counts.sum() >= min_size:
            return True
    return len(select_publishable_groups(dict(enumerate(groups)), min_size)) == len(groups)


def thin_group(
    group: BoolArray,
    published: Collection[Weights],
    removal_ranks: IndexArray,
    min_size: int,
    *,
    min_removed: int = 1,
    compute_weights: Callable[[BoolArray], Weights] = lambda keep_mask: keep_mask,
) -> BoolArray | None:
    """Remove the fewest members that make `group` publishable with `published`; None on failure.

    If a property is unknown for 2 papers, "all" - "yes" - "no" isolates them; removing 3 papers from "no"
    makes that difference 5. It removes none or at least `min_removed`, lowest `removal_ranks` first.
    The ranks must be independent of the quantity, and `published` must be publishable together.
    `compute_weights` maps the retained members to the weights of the sum that is to be published.
    """
    if min_size <= 1:
        return group if group.any() else None
    members = np.flatnonzero(group)
    members = members[np.argsort(removal_ranks[members], kind="stable")]
    for removed_count in (0, *range(min_removed, min(2 * min_size, len(members) - min_size) + 1)):
        keep_mask = group.copy()
        keep_mask[members[:removed_count]] = False
        if is_publishable_with(compute_weights(keep_mask), published, min_size):
            return keep_mask
    return None


def _normalize_weights(group: npt.ArrayLike) -> Weights:
    """Return a mask, or weights whose largest magnitude is 1, so that one tolerance suits both."""
    weights = np.asarray(group)
    if weights.dtype.kind != "f":
        return weights.astype(bool, copy=False)
    return weights / (np.abs(weights).max(initial=0) or 1)


def _find_venn_cells(masks: list[Weights]) -> tuple[IndexArray, IndexArray]:
    """Return the size of each cell of the Venn diagram of `masks`, and the index of one of its members."""
    cell_ids = _assign_venn_cells(masks)
    sizes = np.bincount(cell_ids)
    representatives = np.empty_like(sizes)
    representatives[cell_ids] = np.arange(len(cell_ids))
    return sizes, representatives


def _assign_venn_cells(groups: list[Weights]) -> IndexArray:
    """Return each member's cell index. The members of a cell have the same weight in all of `groups`."""
    cell_ids = np.zeros(len(groups[0]), dtype=np.int64)
    for weights in (group for group in groups if group.dtype != bool):
        cell_ids = pd.factorize(cell_ids * len(weights) + pd.factorize(weights.round(9) + 0.0)[0])[0]
    masks = [group.astype(bool, copy=False) for group in groups if group.dtype == bool]
    for start in range(0, len(masks), 32):
        for mask in masks[start : start + 32]:
            cell_ids = 2 * cell_ids + mask
        cell_ids = pd.factorize(cell_ids)[0]
    return cell_ids


def format_public_count(count: int, min_size: int, noun: str = "paper") -> str:
    """Format `count`, as in `12 papers`. A positive count below `min_size` is given as an upper bound."""
    if 0 < count < min_size:
        return f"fewer than {min_size} {noun}s"
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def build_withheld_finding(venue: str, analysis: str, subject: str, min_size: int) -> Finding:
    """Return the `too_few` finding that replaces a statistic rejected by `select_publishable_groups`."""
    reason = (
        f"Withheld: beside the other figures, it could reveal a group of fewer than {min_size} papers by "
        "subtraction. The confidential edition has it."
    )
    details = CommonDetails(reason=reason, withheld=True)
    return Finding(venue, analysis, subject, verdict="too_few", details=details.to_dict())
