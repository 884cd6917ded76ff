"""Three-way merge of a table: `base` (the last update), `local` (the chair's file) and `remote` (new data).

Rows and cells are compared by hash, so the stored base contains no name in plain text.
"""

from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import pandas as pd

from confaudit.arrays import BoolArray, IndexArray
from confaudit.venue.storage.csv_writer import factorize_as_text

# The keys that identify a row, most reliable first. The default is (paper, reviewer).
_IDENTITY_KEYS: frozendict[str, list[tuple[str, ...]]] = frozendict(
    papers=[("paper",)],
    reviewers=[("reviewer",)],
    institutions=[("institution",)],
    authors=[("paper", "author"), ("paper", "email"), ("paper", "name")],
)
# Less reliable keys, for rows without an identity. In these, two blank cells are equal.
_FALLBACK_KEYS: frozendict[str, list[tuple[str, ...]]] = frozendict(
    authors=[("paper", "position", "institution"), ("paper", "institution"), ("paper", "position")],
    reviews=[("paper", "score", "confidence", "submitted"), ("paper", "submitted")],
)
# A partial export covers only the rows whose ids, in each of these columns, occur in it.
_SCOPE_COLUMNS = frozendict(
    dict.fromkeys(("reviews", "authors", "assignments", "forced"), ("paper",))
    | dict.fromkeys(("bids", "affinities"), ("paper", "reviewer"))
)


def hash_cells(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a 64-bit hash of each cell; 0 for a blank one."""
    columns = {}
    for name, column in frame.items():
        if column.dtype == "float64":  # Avoids formatting millions of affinities as text.
            hashes = pd.util.hash_array(column.to_numpy() + 0.0, categorize=False) | np.uint64(1)
            columns[name] = np.where(column.isna(), np.uint64(0), hashes)
        else:
            codes, texts = factorize_as_text(column)
            hashes = pd.util.hash_array(np.array(texts[:-1], dtype=object), categorize=False)
            columns[name] = np.append(hashes, np.uint64(0))[codes]
    return pd.DataFrame(columns, copy=False)


def get_hashes(hashes: pd.DataFrame, name: str, rows: IndexArray | None = None) -> npt.NDArray[np.uint64]:
    """Return column `name` at `rows` (default: all); 0 at row -1, and if there is no such column."""
    column = hashes[name].to_numpy() if name in hashes else np.zeros(len(hashes), dtype=np.uint64)
    return column if rows is None else np.append(column, np.uint64(0))[rows]


def _hash_rows(hashes: pd.DataFrame, rows: IndexArray, key: tuple[str, ...]) -> pd.Index:
    """Return a unique hash of the `key` columns for each of `rows`. Duplicates are numbered in order."""
    cells = pd.DataFrame({name: get_hashes(hashes, name, rows) for name in key})
    keys = pd.util.hash_pandas_object(cells, index=False)
    return pd.Index(keys if keys.is_unique else keys + keys.groupby(keys).cumcount().astype("uint64"))


def _match_rows(
    table: str, left: pd.DataFrame, right: pd.DataFrame, *, may_be_renamed: BoolArray | bool = False
) -> IndexArray:
    """Return, for each row of `left`, the index of the matching row of `right`, or -1.

    Rows with different identities match only for the rows of `left` in the mask `may_be_renamed`.
    """
    identity_keys = _IDENTITY_KEYS.get(table, [("paper", "reviewer")])
    matches = np.full(len(left), -1)

    def has_identity(hashes: pd.DataFrame, *keys: tuple[str, ...]) -> BoolArray:
        return np.logical_or.reduce([get_hashes(hashes, key[-1]) != 0 for key in keys])

    def match_by_key(key: tuple[str, ...], left_mask: BoolArray | bool, right_mask: BoolArray | bool) -> None:
        left_rows = np.flatnonzero((matches < 0) & left_mask)
        right_rows = np.flatnonzero(~_build_mask(matches, len(right)) & right_mask)
        if left_rows.size and right_rows.size:
            indices = _hash_rows(right, right_rows, key).get_indexer(_hash_rows(left, left_rows, key))
            matches[left_rows] = _take_indices(right_rows, indices)

    for key in identity_keys:
        match_by_key(key, has_identity(left, key), has_identity(right, key))
    for key in _FALLBACK_KEYS.get(table, ()):
        match_by_key(key, ~has_identity(left, *identity_keys), True)
        match_by_key(key, True, ~has_identity(right, *identity_keys))
        if table != "reviews" or "score" in key:
            match_by_key(key, may_be_renamed, True)
    return matches


def _find_renamable_rows(
    table: str, local_frame: pd.DataFrame, local: pd.DataFrame, new_remote: pd.DataFrame
) -> BoolArray | bool:
    """Mask the local rows that may be a base row with a corrected id, instead of another person's row.

    A person whom the platform has just added, in `new_remote`, is another person. Reviews of one paper often
    share the score and the date, so only a time of day in `submitted` identifies a review.
    """
    if table not in _FALLBACK_KEYS or (table == "reviews" and "submitted" not in local_frame):
        return False
    mask = _match_rows(table, local, new_remote) < 0
    if table == "reviews":
        mask &= (local_frame["submitted"] > local_frame["submitted"].dt.normalize()).to_numpy()
    return mask


def _build_mask(rows: IndexArray, size: int) -> BoolArray:
    mask = np.zeros(size + 1, dtype=bool)  # The extra element is for row -1.
    mask[rows] = True
    return mask[:-1]


def _take_indices(indices: IndexArray, rows: IndexArray) -> IndexArray:
    return np.append(indices, -1)[rows]


@dataclass(frozen=True)
class MergeResult:
    frame: pd.DataFrame
    next_base: pd.DataFrame
    edited_cell_count: int
    added_row_count: int
    deleted_row_count: int
    added_columns: list[str]
    conflicts: dict[str, IndexArray]
    """By column, the local rows whose edit was kept although the remote cell changed too."""
    dropped_rows: IndexArray
    """The local rows that were removed from the platform, or that remote rows replace."""
    dropped_edited_rows: IndexArray
    local_rows: IndexArray
    """For each row of `frame`, its index in the local table, or -1. The next three are analogous."""
    remote_rows: IndexArray
    base_rows: IndexArray
    next_base_rows: IndexArray


def merge_table(
    table: str,
    base: pd.DataFrame,
    local_frame: pd.DataFrame,
    remote_frame: pd.DataFrame,
    *,
    complete: bool,
    keep_mask: BoolArray | None = None,
) -> MergeResult:
    """Return `remote_frame` with every change that `local_frame` has relative to the hashes in `base`.

    Unless `complete`, a row or cell that is absent from `remote_frame` does not imply a removal. The local
    rows in `keep_mask` are never dropped.
    """
    local, remote = hash_cells(local_frame), hash_cells(remote_frame)
    remote_to_base = _match_rows(table, remote, base)
    new_remote = np.flatnonzero(remote_to_base < 0)
    may_be_renamed = _find_renamable_rows(table, local_frame, local, remote.iloc[new_remote])
    local_to_base = _match_rows(table, local, base, may_be_renamed=may_be_renamed)
    base_to_local = np.full(len(base) + 1, -1)
    base_to_local[local_to_base] = np.arange(len(local))
    remote_to_local = _take_indices(base_to_local[:-1], remote_to_base)
    new_local = np.flatnonzero(local_to_base < 0)
    new_matches = _match_rows(table, remote.iloc[new_remote], local.iloc[new_local])
    remote_to_local[new_remote] = _take_indices(new_local, new_matches)

    is_unmatched = ~_build_mask(remote_to_local, len(local))
    is_dropped = is_unmatched & (local_to_base >= 0) & _is_covered(table, local, remote, complete=complete)
    if table == "assignments":  # The union of two assignments of one paper is not a valid assignment.
        is_dropped |= is_unmatched & local["paper"].isin(remote["paper"].iloc[new_remote]).to_numpy()
    if keep_mask is not None:
        is_dropped &= ~keep_mask
    edit_masks = [local[name].to_numpy() != get_hashes(base, name, local_to_base) for name in local]

    # Each merged row's index in the three versions; -1 where it is absent.
    from_remote = np.flatnonzero((remote_to_local >= 0) | (remote_to_base < 0))
    local_only = np.flatnonzero(is_unmatched & ~is_dropped)
    remote_rows = np.concatenate([from_remote, np.full(local_only.size, -1)])
    local_rows = np.concatenate([remote_to_local[from_remote], local_only])
    base_rows = _take_indices(local_to_base, local_rows)
    columns, conflicts, edited_cell_count = {}, {}, 0
    for name in dict.fromkeys([*remote, *local]):
        base_hash, local_hash = get_hashes(base, name, base_rows), get_hashes(local, name, local_rows)
        remote_hash = get_hashes(remote, name, remote_rows)
        has_remote = (remote_rows >= 0) & (name in remote) & (complete | (remote_hash != 0))
        is_edited = has_remote & (local_hash != base_hash) & (local_hash != remote_hash)
        remote_cells = _take_cells(remote_frame, name, remote_rows, local_frame)
        local_cells = _take_cells(local_frame, name, local_rows, remote_frame)
        columns[name] = remote_cells.where(has_remote & ~is_edited, local_cells)
        edited_cell_count += int(is_edited.sum())
        if (is_conflict := is_edited & (remote_hash != base_hash)).any():
            conflicts[name] = local_rows[is_conflict]

    is_replaced = _build_mask(remote_to_base, len(base)) | _is_covered(table, base, remote, complete=complete)
    carried_rows = np.flatnonzero(~is_replaced | _build_mask(base_rows[remote_rows < 0], len(base)))
    base_to_next = np.full(len(base), -1)
    base_to_next[carried_rows] = len(remote) + np.arange(carried_rows.size)
    return MergeResult(
        pd.DataFrame(columns, copy=False),
        _build_next_base(base, remote, remote_to_base, carried_rows, complete=complete),
        edited_cell_count,
        added_row_count=int(((remote_rows < 0) & (base_rows < 0)).sum()),
        deleted_row_count=len(remote) - from_remote.size,
        added_columns=[name for name in local if name not in remote and name not in base],
        conflicts=conflicts,
        dropped_rows=np.flatnonzero(is_dropped),
        dropped_edited_rows=np.flatnonzero(is_dropped & np.logical_or.reduce(edit_masks)),
        local_rows=local_rows,
        remote_rows=remote_rows,
        base_rows=base_rows,
        next_base_rows=np.where(remote_rows >= 0, remote_rows, _take_indices(base_to_next, base_rows)),
    )


def _is_covered(table: str, hashes: pd.DataFrame, remote: pd.DataFrame, *, complete: bool) -> BoolArray:
    """Mask the rows of `hashes` whose absence from `remote` implies that they were removed."""
    if complete or table not in _SCOPE_COLUMNS:
        return np.full(len(hashes), complete)
    masks = [np.isin(get_hashes(hashes, name), remote[name].unique()) for name in _SCOPE_COLUMNS[table]]
    return np.logical_and.reduce(masks)


def _take_cells(frame: pd.DataFrame, name: str, rows: IndexArray, dtype_source: pd.DataFrame) -> pd.Series:
    column = frame[name] if name in frame else dtype_source[name].iloc[:0]
    return pd.Series(column.array.take(rows if name in frame else np.full(len(rows), -1), allow_fill=True))


def _build_next_base(
    base: pd.DataFrame,
    remote: pd.DataFrame,
    base_rows: IndexArray,
    carried_rows: IndexArray,
    *,
    complete: bool,
) -> pd.DataFrame:
    """Return `remote` with its omitted cells filled from `base`, followed by `carried_rows` of `base`."""
    columns = {}
    for name in dict.fromkeys([*remote, *base]):
        hashes = get_hashes(remote, name)
        if not complete or name not in remote:
            hashes = np.where(hashes == 0, get_hashes(base, name, base_rows), hashes)
        columns[name] = np.concatenate([hashes, get_hashes(base, name, carried_rows)])
    return pd.DataFrame(columns, copy=False)
