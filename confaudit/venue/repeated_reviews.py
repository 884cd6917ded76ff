"""Detect repeated rows among the reviews without a reviewer id. Rows with one have a unique key.

Two reviewers can agree on every column, so equal rows are repeats only on further evidence: a cell that
identifies one review, or more papers with every row repeated than chance allows. The row order is ignored.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from confaudit.arrays import BoolArray, IndexArray
from confaudit.spreadsheet.cells import normalize_header
from confaudit.venue.column_parsers import format_row_numbers
from confaudit.venue.model import Venue

_REVIEW_ID_HEADERS = frozenset(("id", "#", "review", "reviewid", "review#", "noteid", "rid"))
_MIN_IDENTIFYING_TEXT_LENGTH = 20
_MIN_UNIQUE_SHARE = 0.9
# Evidence is in bits: by chance, the counts of d distinct rows are all even with probability <= 2**(1 - d).
_MIN_TABLE_BITS = 10
_MIN_STRATUM_BITS = 14
_MIN_FURTHER_STRATUM_BITS = 2
_MIN_EXCESS_BITS = 20


@dataclass(frozen=True)
class RepeatedRows:
    """Row indices in the reviews table. Neither array has the first occurrence of a row."""

    certain: IndexArray
    suspected: IndexArray
    """Too many to be chance, but mixed with reviews that are equal by chance."""


def exclude_repeated_reviews(venue: Venue) -> tuple[Venue, str | None]:
    """Return `venue` without the rows that certainly are repeats, and an error message for suspected ones."""
    repeats, origin = find_repeated_rows(venue.reviews), venue.origins["reviews"]
    error_message = None
    if repeats.suspected.size:
        error_message = (
            f"{origin.source}, {format_row_numbers(np.sort(origin.rows[repeats.suspected]))}: each equals "
            "another row, and too many papers have every row repeated for that to be chance. Remove the "
            "repeats; if they are different reviews, add a `reviewer` column or number the rows."
        )
    if count := repeats.certain.size:
        note = (
            f"reviews.csv: {count:,} {'row repeats' if count == 1 else 'rows repeat'} another review, which "
            "counts once."
        )
        origin = replace(
            origin,
            rows=np.delete(origin.rows, repeats.certain),
            exclusion_notes=(*origin.exclusion_notes, note),
            repeated_rows=tuple(sorted(origin.rows[repeats.certain].tolist())),
        )
        tables = {name: (getattr(venue, name), venue.origins[name]) for name in venue.table_names}
        reviews = venue.reviews.drop(index=repeats.certain).reset_index(drop=True)
        venue = Venue.create_unchecked(venue.config, tables | {"reviews": (reviews, origin)})
    return venue, error_message


def find_repeated_rows(reviews: pd.DataFrame) -> RepeatedRows:
    """Return the rows of `reviews`, a normalized table with a range index, that repeat another review."""
    rows = reviews[reviews["reviewer"].isna()] if "reviewer" in reviews else reviews
    if rows.empty or not (is_repeat := rows.duplicated().to_numpy()).any():
        return RepeatedRows(np.zeros(0, dtype=np.intp), np.zeros(0, dtype=np.intp))
    groups = rows.groupby(list(rows), dropna=False, sort=False)
    group_index, occurrence = groups.ngroup().to_numpy(), groups.cumcount().to_numpy()
    distinct_rows = rows[~is_repeat]
    counts = np.bincount(group_index)[group_index[~is_repeat]]
    certain_factors, suspected_factors = _infer_repeat_factors(distinct_rows, counts)
    certain_counts = np.where(_has_identifying_cell(distinct_rows), 1, counts // certain_factors)

    def mask_surplus_rows(review_counts: IndexArray) -> BoolArray:
        counts_by_group = np.empty_like(review_counts)
        counts_by_group[group_index[~is_repeat]] = review_counts
        return occurrence >= counts_by_group[group_index]

    is_certain = mask_surplus_rows(certain_counts)
    is_suspected = mask_surplus_rows(counts // suspected_factors) & ~is_certain
    return RepeatedRows(rows.index[is_certain].to_numpy(), rows.index[is_suspected].to_numpy())


def _has_identifying_cell(distinct_rows: pd.DataFrame) -> BoolArray:
    """Mask the rows with a review id, a time of day or a long text that no different row has."""
    mask = np.zeros(len(distinct_rows), dtype=bool)
    for name, cells in distinct_rows.drop(columns="paper").items():
        if normalize_header(str(name)) in _REVIEW_ID_HEADERS:
            is_specific = cells.notna()
        elif cells.dtype.kind == "M":
            is_specific = cells > cells.dt.normalize()
        elif cells.dtype == "str":
            is_specific = cells.str.len() >= _MIN_IDENTIFYING_TEXT_LENGTH
        else:
            continue
        is_unique = ~cells.duplicated(keep=False)
        # A column that never varies within a paper, such as its title, identifies no review.
        if (
            is_specific.any()
            and is_unique[is_specific].mean() >= _MIN_UNIQUE_SHARE
            and cells.groupby(distinct_rows["paper"]).nunique().max() > 1
        ):
            mask |= (is_specific & is_unique).to_numpy()
    return mask


def _infer_repeat_factors(distinct_rows: pd.DataFrame, counts: IndexArray) -> tuple[IndexArray, IndexArray]:
    """Return for each of `distinct_rows` how often its paper certainly, and probably, occurs in the table.

    `counts` has the occurrences of each row. Papers are stratified by row count, because a repeated paper
    has more rows than the others.
    """
    paper_index = pd.factorize(distinct_rows["paper"])[0]
    distinct_counts = np.bincount(paper_index)
    row_counts = np.bincount(paper_index, counts).astype(np.intp)
    divisors = np.zeros_like(distinct_counts)
    np.gcd.at(divisors, paper_index, counts)
    # Each arm may reach its own consensus, so a difference between arms is no evidence.
    arms = distinct_rows.get("arm")
    bits = distinct_counts - (
        1 if arms is None else arms.groupby(paper_index).nunique(dropna=False).to_numpy()
    )

    certain, suspected = np.ones_like(divisors), np.ones_like(divisors)
    if (factor := np.gcd.reduce(divisors)) > 1 and bits.sum() >= _MIN_TABLE_BITS:
        return np.full_like(counts, factor), np.ones_like(counts)
    repeated_strata = []
    for row_count in np.unique(row_counts[(divisors > 1) & (bits > 0)]):
        is_in_stratum = row_counts == row_count
        is_informative = is_in_stratum & (bits > 0)
        if (factor := np.gcd.reduce(divisors[is_informative])) > 1:
            repeated_strata.append((is_in_stratum, factor, bits[is_informative].sum()))
            continue
        is_candidate = is_informative & (2 * distinct_counts <= row_count)
        if _compute_excess_bits(divisors[is_candidate] > 1, bits[is_candidate]) >= _MIN_EXCESS_BITS:
            suspected[is_candidate] = divisors[is_candidate]
    if any(evidence >= _MIN_STRATUM_BITS for _, _, evidence in repeated_strata):
        for is_in_stratum, factor, evidence in repeated_strata:
            if evidence >= _MIN_FURTHER_STRATUM_BITS:
                certain[is_in_stratum] = factor
    return certain[paper_index], suspected[paper_index]


def _compute_excess_bits(is_repeated: BoolArray, bits: IndexArray) -> float:
    """Return -log2 of Chernoff's bound on so many repeated papers, if each has the probability 2**-`bits`."""
    observed, expected = is_repeated.mean(), np.mean(0.5**bits)
    if observed <= expected:
        return 0.0
    divergence = observed * np.log2(observed / expected)
    if observed < 1:
        divergence += (1 - observed) * np.log2((1 - observed) / (1 - expected))
    return float(len(bits) * divergence)
