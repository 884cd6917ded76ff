"""An assignment problem: the allowed pairs, the load limits and the value of each pair."""

import math
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from confaudit.arrays import FloatArray, IntArray
from confaudit.assignment.constraints.conflicts import Conflicts, find_conflicts
from confaudit.assignment.pair_codes import NO_PAIRS, look_up_values, merge_codes
from confaudit.errors import ConfauditError, format_truncated_list
from confaudit.venue.column_parsers import CONFLICT_BID
from confaudit.venue.identities import IdentityIndex, build_identity_index
from confaudit.venue.model import Venue

_MAX_COUNT = 10**9


@dataclass(frozen=True)
class AssignmentOptions:
    """None means not specified: `min_papers` then defaults to 0, and each weight to 1."""

    reviews_per_paper: int | None = None
    max_papers: int | None = None
    min_papers: int | None = None
    bid_weight: float | None = None
    affinity_weight: float | None = None


@dataclass(frozen=True)
class SparseValues:
    """A value for each code in the sorted `pairs`. Any other pair has the value 0."""

    pairs: IntArray
    values: FloatArray

    def get_values(self, pairs: IntArray) -> FloatArray:
        return look_up_values(pairs, self.pairs, self.values)


@dataclass(frozen=True, kw_only=True)
class Problem:
    """Sets of pairs are sorted arrays of the codes `paper_index * len(reviewers) + reviewer_index`."""

    papers: pd.Index
    """The papers that need reviewers: all but the withdrawn and desk-rejected."""
    reviewers: pd.Index
    reviews_per_paper: int
    min_loads: IntArray
    max_loads: IntArray
    pair_values: SparseValues
    """Weighted bid plus weighted affinity, for pairs without a conflict."""
    bids: SparseValues
    conflicts: Conflicts
    forced_pairs: IntArray
    exclusion_notes: tuple[str, ...]
    """A sentence for each category of excluded rows."""

    def split_pairs(self, pairs: IntArray) -> tuple[IntArray, IntArray]:
        """Return the paper index and the reviewer index of each pair."""
        paper = pairs // len(self.reviewers)
        return paper, pairs - paper * len(self.reviewers)

    def compute_loads(self, pairs: IntArray) -> IntArray:
        return np.bincount(self.split_pairs(pairs)[1], minlength=len(self.reviewers))

    def compute_panel_sizes(self, pairs: IntArray) -> IntArray:
        return np.bincount(self.split_pairs(pairs)[0], minlength=len(self.papers))

    def decode_pairs(self, pairs: IntArray) -> pd.DataFrame:
        paper, reviewer = self.split_pairs(pairs)
        return pd.DataFrame({"paper": self.papers[paper], "reviewer": self.reviewers[reviewer]})

    def encode_pairs(self, assignments: pd.DataFrame) -> IntArray:
        """Invert `decode_pairs`, dropping any row whose paper or reviewer is not in the problem."""
        paper = self.papers.get_indexer(assignments["paper"])
        reviewer = self.reviewers.get_indexer(assignments["reviewer"])
        return merge_codes((paper * len(self.reviewers) + reviewer)[(paper >= 0) & (reviewer >= 0)])


def build_problem(venue: Venue, options: AssignmentOptions) -> Problem:
    """Validate and encode the venue's tables. Loads in reviewers.csv override those in `options`."""
    min_papers = options.min_papers or 0
    review_count = _validate_count("reviews_per_paper", options.reviews_per_paper, minimum=1)
    _validate_count("min_papers", min_papers, minimum=0)
    if options.max_papers is not None:
        _validate_count("max_papers", options.max_papers, minimum=min_papers)
    bid_weight = _validate_weight("bid_weight", options.bid_weight)
    affinity_weight = _validate_weight("affinity_weight", options.affinity_weight)
    papers = venue.paper_ids[venue.is_active.to_numpy()]
    if papers.empty:
        raise ConfauditError("There are no papers that need reviewers. List them in papers.csv.")
    identities = build_identity_index(venue)
    encoder = _TableEncoder(venue, papers, identities)
    if count := len(venue.paper_ids) - len(papers):
        encoder.notes.append(f"Withdrawn or desk-rejected, so without reviewers: {count:,} of the papers.")
    bids, affinities = encoder.encode_values("bids", "bid"), encoder.encode_values("affinities", "affinity")
    is_conflict_bid = bids.values == CONFLICT_BID
    declared_pairs = merge_codes(encoder.encode_rows("conflicts"), bids.pairs[is_conflict_bid])
    conflicts = find_conflicts(venue, papers, identities, declared_pairs[declared_pairs >= 0])
    bids = SparseValues(bids.pairs[~is_conflict_bid], bids.values[~is_conflict_bid])
    totals = _compute_weighted_sum((bids, bid_weight), (affinities, affinity_weight))
    keep_mask = (totals.values != 0) & ~conflicts.is_conflicted(totals.pairs)
    min_loads, max_loads = _resolve_load_limits(venue, len(identities.pool), min_papers, options.max_papers)
    problem = Problem(
        papers=papers,
        reviewers=identities.pool,
        reviews_per_paper=review_count,
        min_loads=min_loads,
        max_loads=max_loads,
        pair_values=SparseValues(totals.pairs[keep_mask], totals.values[keep_mask]),
        bids=bids,
        conflicts=conflicts,
        forced_pairs=encoder.encode_forced_pairs(conflicts),
        exclusion_notes=tuple(encoder.notes),
    )
    _validate_forced_counts(problem, venue.origins["forced"].source)
    return problem


def _validate_count(name: str, count: int | None, *, minimum: int) -> int:
    if count is None or not (minimum <= count <= _MAX_COUNT and count == int(count)):
        raise ConfauditError(f"{name} is {count}. Give an integer from {minimum} to {_MAX_COUNT:,}.")
    return int(count)


def _validate_weight(name: str, weight: float | None) -> float:
    if weight is not None and not (math.isfinite(weight) and weight >= 0):
        raise ConfauditError(f"{name} is {weight}. Give weights that are finite numbers of 0 or more.")
    return 1 if weight is None else weight


@dataclass(frozen=True)
class _TableEncoder:
    """Converts the venue's tables of pairs to codes, and describes the excluded rows in `notes`."""

    venue: Venue
    papers: pd.Index
    identities: IdentityIndex
    notes: list[str] = field(default_factory=list)

    def encode_rows(self, table: str) -> IntArray:
        """Return the code of each row of `table`, or -1 for an excluded row."""
        frame, source = getattr(self.venue, table), self.venue.origins[table].source
        if frame.empty:
            return NO_PAIRS
        submission = self.venue.paper_ids.get_indexer(frame["paper"])
        paper = np.append(self.papers.get_indexer(self.venue.paper_ids), -1)[submission]
        reviewer = self.identities.get_pool_indices(frame["reviewer"])
        for column, reason, mask in (
            ("paper", "a paper that is not in papers.csv", submission < 0),
            ("paper", "a withdrawn or desk-rejected paper", (submission >= 0) & (paper < 0)),
            ("reviewer", "a reviewer who is not in reviewers.csv", (paper >= 0) & (reviewer < 0)),
        ):
            if mask.any():
                names = format_truncated_list(frame[column][mask].unique(), 3)
                self.notes.append(f"{source}: left out {mask.sum():,} of the rows, for {reason} ({names}).")
        return np.where((paper < 0) | (reviewer < 0), -1, paper * len(self.identities.pool) + reviewer)

    def encode_values(self, table: str, column: str) -> SparseValues:
        pairs, values = self.encode_rows(table), getattr(self.venue, table)[column].to_numpy(float)
        is_valid = (pairs >= 0) & ~np.isnan(values)
        pairs, values = pairs[is_valid], values[is_valid]
        if (np.diff(pairs) > 0).all():
            return SparseValues(pairs, values)
        # A person may have a row under each of two aliases. Taking the minimum preserves a conflict bid.
        minima = pd.Series(values).groupby(pairs).min()
        if duplicate_count := len(pairs) - len(minima):
            note = f"left out {duplicate_count:,} of the rows, for a lower one by the same person."
            self.notes.append(f"{self.venue.origins[table].source}: {note}")
        return SparseValues(minima.index.to_numpy(), minima.to_numpy())

    def encode_forced_pairs(self, conflicts: Conflicts) -> IntArray:
        """A forced pair is a hard constraint, so an unknown or conflicted reviewer is an error."""
        frame, origin, pairs = self.venue.forced, self.venue.origins["forced"], self.encode_rows("forced")
        is_unknown = (pairs < 0) & frame["paper"].isin(self.papers).to_numpy()
        if (is_invalid := is_unknown | ((pairs >= 0) & conflicts.is_conflicted(pairs))).any():
            row, cause = int(is_invalid.argmax()), "is not in reviewers.csv"
            if not is_unknown[row]:
                cause = f"has a conflict with it ({conflicts.get_reason(pairs[row])})"
            raise ConfauditError(
                f"{origin.format_location(row)}: paper {frame['paper'][row]} is forced on "
                f"{frame['reviewer'][row]}, who {cause}. Remove or correct the row."
            )
        return merge_codes(pairs[pairs >= 0])


def _compute_weighted_sum(*terms: tuple[SparseValues, float]) -> SparseValues:
    (small, small_weight), (large, large_weight) = sorted(terms, key=lambda term: len(term[0].pairs))
    pairs = merge_codes(small.pairs, large.pairs)
    values, is_in_large = np.zeros(len(pairs)), np.ones(len(pairs), bool)
    # Binary-search only the codes of `small`: all the remaining codes are those of `large`, in order.
    small_indices = pairs.searchsorted(small.pairs)
    is_small_only = large.pairs.searchsorted(small.pairs) == large.pairs.searchsorted(small.pairs, "right")
    is_in_large[small_indices[is_small_only]] = False
    values[is_in_large] = large.values * large_weight
    values[small_indices] += small.values * small_weight
    return SparseValues(pairs, values)


def _resolve_load_limits(
    venue: Venue, reviewer_count: int, default_min: int, default_max: int | None
) -> tuple[IntArray, IntArray]:
    """Return the minimum and maximum loads. A limit in reviewers.csv overrides both defaults."""
    limits = venue.reviewers.reindex(index=range(reviewer_count), columns=["min_papers", "max_papers"])
    min_loads, max_loads = limits.to_numpy(float).clip(max=_MAX_COUNT).T
    if (is_inverted := min_loads > max_loads).any():
        row = int(is_inverted.argmax())
        raise ConfauditError(
            f"{venue.origins['reviewers'].format_location(row)}: min_papers ({min_loads[row]:.0f}) is "
            f"greater than max_papers ({max_loads[row]:.0f}). Lower min_papers or raise max_papers."
        )
    if default_max is None and np.isnan(max_loads).any():
        raise ConfauditError(
            "Some reviewers have no maximum load. Give --max-papers, or fill max_papers in reviewers.csv."
        )
    return (
        np.where(np.isnan(min_loads), np.fmin(default_min, max_loads), min_loads).astype(np.int64),
        np.where(np.isnan(max_loads), np.fmax(default_max or 0, min_loads), max_loads).astype(np.int64),
    )


def _validate_forced_counts(problem: Problem, source: str) -> None:
    pairs = problem.forced_pairs
    if len(overfilled := problem.papers[problem.compute_panel_sizes(pairs) > problem.reviews_per_paper]):
        raise ConfauditError(
            f"{source} forces more than {problem.reviews_per_paper} reviewers on paper "
            f"{format_truncated_list(overfilled)}. Remove some rows, or raise --reviews-per-paper."
        )
    if len(overloaded := problem.reviewers[problem.compute_loads(pairs) > problem.max_loads]):
        raise ConfauditError(
            f"{source} forces more papers on {format_truncated_list(overloaded)} than their maximum load. "
            "Remove some rows, or raise their max_papers."
        )
