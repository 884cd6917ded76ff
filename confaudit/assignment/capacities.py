"""The capacity that remains after the forced pairs, and the search for pairs that could use it."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from confaudit.arrays import BoolArray, IntArray
from confaudit.assignment.pair_codes import NO_PAIRS, is_member, merge_codes, select_rows
from confaudit.assignment.problem import Problem

_MAX_BLOCK_CELLS = 4_000_000


@dataclass(frozen=True)
class RemainingCapacity:
    """A panel is a paper's reviewers in one arm (all, without arms), indexed `arm * paper_count + paper`."""

    problem: Problem
    required_reviews: IntArray
    """By paper, the number of reviews still to assign."""
    panel_capacity: IntArray
    """By panel, the maximum number of those reviews."""
    reviewer_arms: IntArray
    """By reviewer: 0, or 1 for SB."""
    min_loads: IntArray
    max_loads: IntArray
    """By reviewer, the limits on the number of additional papers."""

    @property
    def arm_count(self) -> int:
        return len(self.panel_capacity) // len(self.required_reviews)

    def get_endpoints(self, pairs: IntArray) -> tuple[IntArray, IntArray]:
        """Return the panel index and the reviewer index of each pair."""
        paper, reviewer = self.problem.split_pairs(pairs)
        offset = self.reviewer_arms[reviewer] * len(self.required_reviews) if self.arm_count == 2 else 0
        return paper + offset, reviewer

    def is_allowed(self, pairs: IntArray) -> BoolArray:
        return ~(self.problem.conflicts.is_conflicted(pairs) | is_member(pairs, self.problem.forced_pairs))

    def sample_pairs(self, per_review: int, rng: Generator) -> IntArray:
        """Sample about `per_review` allowed pairs per unit of `panel_capacity`, weighted by `max_loads`."""
        samples = []
        for arm, capacity in enumerate(self.panel_capacity.reshape(self.arm_count, -1)):
            load_sums = np.cumsum(self.max_loads * (self.reviewer_arms == arm))
            paper = np.repeat(np.arange(len(capacity)), capacity * per_review)
            if load_sums[-1] and len(paper):
                quantiles = np.arange(len(paper)) * (load_sums[-1] / len(paper))
                reviewer = load_sums.searchsorted(quantiles, "right")
                samples.append(paper * len(load_sums) + rng.permutation(reviewer))
        pairs = merge_codes(*samples)
        return pairs[self.is_allowed(pairs)]

    def search_pairs(
        self, thresholds: IntArray, prices: IntArray, excluded: list[IntArray], limit: int, rng: Generator
    ) -> IntArray:
        """Find allowed pairs, in no `excluded` set, for which `prices[reviewer] > thresholds[panel]`.

        Returns up to `limit` per panel, and none for a panel only if none exists. Memory is bounded. A panel
        costs `limit` random probes and, if all fail, one step for each reviewer above its threshold.
        """
        matches = []
        for arm, arm_thresholds in enumerate(thresholds.reshape(self.arm_count, -1)):
            ranking = rng.permutation(np.flatnonzero((self.reviewer_arms == arm) & (self.max_loads > 0)))
            ranking = ranking[np.argsort(-prices[ranking], kind="stable")]
            prefix_sizes = np.searchsorted(-prices[ranking], -arm_thresholds)
            paper = np.repeat(np.flatnonzero(prefix_sizes > limit), limit)
            probes = merge_codes(paper * len(prices) + ranking[rng.integers(prefix_sizes[paper])])
            for pairs in excluded:
                probes = probes[~is_member(probes, pairs)]
            probes = probes[self.is_allowed(probes)]
            prefix_sizes[probes // len(prices)] = 0
            matches += [probes, self._scan_prefixes(ranking, prefix_sizes, excluded, limit, rng)]
        return merge_codes(*matches)

    def _scan_prefixes(
        self, ranking: IntArray, prefix_sizes: IntArray, excluded: list[IntArray], limit: int, rng: Generator
    ) -> IntArray:
        """Scan the first `prefix_sizes[paper]` reviewers in `ranking` for each paper, in blocks of papers."""
        pool_size, conflicts = len(self.reviewer_arms), self.problem.conflicts
        ranks = np.full(pool_size, pool_size)
        ranks[ranking] = np.arange(len(ranking))
        queue = np.argsort(-prefix_sizes, kind="stable")[: np.count_nonzero(prefix_sizes)]
        matches = [NO_PAIRS]
        while len(queue):
            width = prefix_sizes[queue[0]]
            block_size = _MAX_BLOCK_CELLS // max(width, conflicts.institution_count, 256) + 1
            papers, queue = np.split(queue, [block_size])
            is_excluded = conflicts.build_institution_mask(papers, ranking[:width])
            for pairs in (conflicts.personal_pairs, self.problem.forced_pairs, *excluded):
                row, reviewer = select_rows(pairs, papers, pool_size)
                is_in_block = ranks[reviewer] < width
                is_excluded[row[is_in_block], ranks[reviewer[is_in_block]]] = True
            is_excluded |= np.arange(width, dtype=np.int32) >= prefix_sizes[papers, None].astype(np.int32)
            row, column = np.divmod(np.flatnonzero(~is_excluded), width)
            # Keep a window at a random offset in each row, so that papers do not all get the same reviewers.
            offsets = np.arange(len(row)) + rng.integers(pool_size, size=len(papers))[row]
            keep_mask = offsets % np.bincount(row)[row] < limit
            matches.append(papers[row[keep_mask]] * pool_size + ranking[column[keep_mask]])
        return np.concatenate(matches)


def compute_capacity(problem: Problem, single_blind: BoolArray | None = None) -> RemainingCapacity:
    """If `single_blind` is given, each arm may have at most half of a paper's reviews, rounded up."""
    paper_count, arm_count = len(problem.papers), 1 if single_blind is None else 2
    arms = (np.zeros(len(problem.reviewers)) if single_blind is None else single_blind).astype(np.int64)
    paper, reviewer = problem.split_pairs(problem.forced_pairs)
    required_reviews = problem.reviews_per_paper - problem.compute_panel_sizes(problem.forced_pairs)
    forced_counts = np.bincount(arms[reviewer] * paper_count + paper, minlength=arm_count * paper_count)
    panel_capacity = -(-problem.reviews_per_paper // arm_count) - forced_counts
    panel_capacity = panel_capacity.clip(0, np.tile(required_reviews, arm_count))
    forced_loads = problem.compute_loads(problem.forced_pairs)
    min_loads = (problem.min_loads - forced_loads).clip(0)
    max_loads = np.minimum(problem.max_loads, paper_count) - forced_loads
    return RemainingCapacity(problem, required_reviews, panel_capacity, arms, min_loads, max_loads)
