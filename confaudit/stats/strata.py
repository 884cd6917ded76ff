"""Sums, means and ranks within strata. `strata` holds each row's non-negative stratum index."""

import numpy as np
import pandas as pd

from confaudit.arrays import BoolArray, FloatArray, IndexArray


def count_strata(strata: IndexArray) -> int:
    return int(np.count_nonzero(np.bincount(strata)))


def sum_within(values: FloatArray | BoolArray, strata: IndexArray) -> FloatArray:
    """Return, for each row, the sum of `values` over its stratum."""
    return np.bincount(strata, values).astype(float)[strata]


def center_within(values: FloatArray, strata: IndexArray) -> FloatArray:
    """Subtract each stratum's mean from `values`, which is a vector or has one column per variable."""
    sizes = np.bincount(strata)[strata]
    centered = np.array(values, dtype=float)
    for column in np.atleast_2d(centered.T):
        column -= sum_within(column, strata) / sizes
    return centered


def rank_within(values: FloatArray, strata: IndexArray) -> FloatArray:
    """Return mid-ranks from 1 in each stratum. Values that differ only by rounding error tie."""
    return pd.Series(values.round(9)).groupby(strata).rank().to_numpy()


def find_varying_rows(values: FloatArray | BoolArray | IndexArray, strata: IndexArray) -> BoolArray:
    """Return the mask of the rows in strata where `values` is not constant."""
    representatives = np.zeros(strata.max(initial=0) + 1, dtype=values.dtype)
    representatives[strata] = values
    return sum_within(values != representatives[strata], strata) > 0


def compute_gap_contrast(yes_mask: BoolArray, no_mask: BoolArray, strata: IndexArray) -> FloatArray:
    """Return the weights whose product with any values is the gap of `yes_mask` over `no_mask` within strata.

    A stratum with m and n rows on the two sides has the Mantel-Haenszel weight m n / (m + n). The weights of
    each side sum to 1 and -1, or are all 0 if no stratum has both sides.
    """
    yes_counts, no_counts = sum_within(yes_mask, strata), sum_within(no_mask, strata)
    contrast = (yes_mask * no_counts - no_mask * yes_counts) / np.maximum(yes_counts + no_counts, 1)
    return contrast / (contrast[yes_mask].sum() or 1)
