"""Sets of (paper, reviewer) pairs, stored as sorted arrays of `paper * reviewer_count + reviewer`."""

import numpy as np
import numpy.typing as npt

from confaudit.arrays import BoolArray, FloatArray, IntArray

NO_PAIRS: IntArray = np.empty(0, np.int64)


def merge_codes(*codes: IntArray) -> IntArray:
    """Return the sorted union. On millions of codes this is several times faster than `np.unique`."""
    merged = np.sort(np.concatenate([NO_PAIRS, *codes]))
    return merged[np.diff(merged, prepend=-1) > 0]


def is_member(codes: IntArray, sorted_codes: IntArray) -> BoolArray:
    if not len(sorted_codes):
        return np.zeros(len(codes), bool)
    return sorted_codes.take(sorted_codes.searchsorted(codes), mode="clip") == codes


def look_up_values(codes: IntArray, sorted_codes: IntArray, values: npt.NDArray[np.generic]) -> FloatArray:
    """Return the element of `values` at each code's index in `sorted_codes`, or 0 if the code is absent."""
    if not len(sorted_codes):
        return np.zeros(len(codes), values.dtype)
    indices = sorted_codes.searchsorted(codes)
    return np.where(sorted_codes.take(indices, mode="clip") == codes, values.take(indices, mode="clip"), 0)


def concatenate_ranges(starts: IntArray, lengths: IntArray) -> IntArray:
    return np.arange(lengths.sum()) + np.repeat(starts - np.cumsum(lengths) + lengths, lengths)


def select_rows(sorted_codes: IntArray, rows: IntArray, width: int) -> tuple[IntArray, IntArray]:
    """For each code `row * width + column` whose row is in `rows`, return its index in `rows` and column."""
    starts = sorted_codes.searchsorted(rows * width)
    lengths = sorted_codes.searchsorted((rows + 1) * width) - starts
    return np.repeat(np.arange(len(rows)), lengths), sorted_codes[concatenate_ranges(starts, lengths)] % width


def select_top_per_group(
    groups: IntArray, values: IntArray, count: int, rng: np.random.Generator
) -> BoolArray:
    """Return a mask of about `count` largest `values` per group, at least one. Ties are broken at random."""
    if not len(groups):
        return np.zeros(0, bool)
    # One sort of `group + fraction` replaces a much slower two-key argsort.
    keys = rng.random(len(groups))
    keys += values.max() - values
    keys /= 2 * (np.ptp(values) + 1)
    keys += groups
    sizes = np.bincount(groups)
    return keys <= np.sort(keys)[np.cumsum(sizes) - np.maximum(sizes - count, 0) - 1][groups]
