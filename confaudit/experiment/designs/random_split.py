"""The `random` design: a uniform split into arms, then a random assignment within them."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from confaudit.arrays import BoolArray, IntArray
from confaudit.assignment.capacities import RemainingCapacity, compute_capacity
from confaudit.assignment.feasibility import NoAssignmentError
from confaudit.assignment.objectives.total_value import find_optimal_pairs
from confaudit.assignment.pair_codes import merge_codes
from confaudit.assignment.problem import Problem, SparseValues
from confaudit.experiment.designs.draw import Draw, check_two_arms

_MAX_SPLITS = 10
_MAX_SHUFFLES = 40


def draw_random(problem: Problem, rng: Generator) -> Draw:
    """Give each paper half of its reviewers from each arm, or one more from either if their number is odd.

    The draw is independent of bids, affinities and properties, and symmetric in the arms. The split is
    uniform among reviewers with the same load limits, so that the arms have equal capacity. A split that
    conflicts make infeasible is redrawn.
    """
    check_two_arms(problem)
    pool_size = len(problem.reviewers)
    for _ in range(_MAX_SPLITS):
        order = np.lexsort([rng.permutation(pool_size), problem.min_loads, problem.max_loads])
        single_blind, bits = np.empty(pool_size, bool), rng.integers(2, size=pool_size)
        single_blind[order] = (np.repeat(bits, 2)[:pool_size] + np.arange(pool_size)) % 2
        try:
            pairs = _draw_pairs(problem, single_blind, rng)
            return Draw(problem.reviewers, single_blind, problem.decode_pairs(pairs))
        except NoAssignmentError as error:
            last_error = error
    raise NoAssignmentError(f"All {_MAX_SPLITS} random splits into arms failed. Last error: {last_error}")


def _draw_pairs(problem: Problem, single_blind: BoolArray, rng: Generator) -> IntArray:
    capacity = compute_capacity(problem, single_blind)
    if (pairs := _assign_by_shuffling(capacity, rng)) is not None:
        return merge_codes(problem.forced_pairs, pairs)
    # Conflicts or load limits are too restrictive for shuffling, so run the solver on random pair values.
    pairs = capacity.sample_pairs(3, rng)
    random_values = SparseValues(pairs, rng.integers(1, 1000, len(pairs)).astype(float))
    return find_optimal_pairs(replace(problem, pair_values=random_values), single_blind)


def _assign_by_shuffling(capacity: RemainingCapacity, rng: Generator) -> IntArray | None:
    """Shuffle each arm's reviewers over its panels, with even loads. Return None if that fails."""
    panel_sizes, pool_size = capacity.panel_capacity.reshape(2, -1).copy(), len(capacity.reviewer_arms)
    # With an odd number of reviews, a paper's capacity is 1 too high. Lower it in each arm for half of them.
    odd_papers = rng.permutation(np.flatnonzero(panel_sizes.sum(axis=0) > capacity.required_reviews))
    panel_sizes[(np.arange(len(odd_papers)) + rng.integers(2)) % 2, odd_papers] -= 1
    pairs_by_arm = []
    for arm, sizes in enumerate(panel_sizes):
        paper = np.repeat(np.arange(len(sizes)), sizes)
        if (reviewer := _sample_reviewers(capacity, arm, len(paper), rng)) is None:
            return None
        for _ in range(_MAX_SHUFFLES):
            pairs = np.sort(paper * pool_size + reviewer)
            reviewer = pairs - paper * pool_size
            invalid_rows = np.flatnonzero(~capacity.is_allowed(pairs) | (np.diff(pairs, prepend=-1) == 0))
            if not len(invalid_rows):
                break
            rows = merge_codes(invalid_rows, rng.integers(len(paper), size=len(invalid_rows) + 2))
            reviewer[rows] = rng.permutation(reviewer[rows])
        else:
            return None
        pairs_by_arm.append(pairs)
    return np.concatenate(pairs_by_arm)


def _sample_reviewers(capacity: RemainingCapacity, arm: int, count: int, rng: Generator) -> IntArray | None:
    """Return `count` reviewers of `arm` in random order, with loads as even as the limits allow, or None."""
    reviewers = np.flatnonzero(capacity.reviewer_arms == arm)
    min_loads, max_loads = capacity.min_loads[reviewers], capacity.max_loads[reviewers]
    if not min_loads.sum() <= count <= max_loads.sum() or (min_loads > max_loads).any():
        return None
    forced_loads, level = capacity.problem.compute_loads(capacity.problem.forced_pairs)[reviewers], 0
    while (next_loads := (level + 1 - forced_loads).clip(min_loads, max_loads)).sum() < count:
        level += 1
    loads = (level - forced_loads).clip(min_loads, max_loads)
    loads[rng.permutation(np.flatnonzero(next_loads > loads))[: count - loads.sum()]] += 1
    return rng.permutation(np.repeat(reviewers, loads))
