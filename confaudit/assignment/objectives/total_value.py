"""Maximize the total value of an assignment over all pairs, without enumerating them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from confaudit.arrays import BoolArray, FloatArray, IntArray
from confaudit.assignment.capacities import RemainingCapacity, compute_capacity
from confaudit.assignment.feasibility import check_totals, ensure_feasible_pairs
from confaudit.assignment.min_cost_flow import INFINITY, Network
from confaudit.assignment.pair_codes import is_member, look_up_values, merge_codes, select_top_per_group
from confaudit.assignment.problem import Problem
from confaudit.progress import show_progress

_UNEVEN_COST = 100
"""The cost of each review that exceeds an arm's half of a panel, in units of the largest pair value."""


def solve_assignment(problem: Problem, single_blind: BoolArray | None = None) -> pd.DataFrame:
    """Return the optimal assignment: paper, reviewer.

    `single_blind`, if given, follows `problem.reviewers`. Each paper then gets equally many SB and DB
    reviewers, or one more of either if their number is odd. Only forced pairs can increase that difference.
    """
    return problem.decode_pairs(find_optimal_pairs(problem, single_blind))


def find_optimal_pairs(
    problem: Problem, single_blind: BoolArray | None = None, *, allow_uneven: bool = False
) -> IntArray:
    """Return the optimal assignment as sorted codes, breaking ties in favour of even loads.

    This is column generation. Solve the flow on a shortlist of pairs, and price its nodes so that no residual
    arc has a negative reduced cost. A pair outside the shortlist carries no flow, so it would add one
    residual arc, of reduced cost `panel_price - value - reviewer_price`. If that is negative for no allowed
    pair, the same prices prove the flow optimal among all pairs. Otherwise shortlist some such pairs and
    repeat; the shortlist only grows, so the loop terminates. Pairs with a value are checked individually. All
    others have the value 0, so a panel need only scan the reviewers priced above it: a prefix of one ranking.

    `allow_uneven` makes the equal split between arms a soft constraint. Values are rounded to about nine
    significant digits. The result is deterministic.
    """
    capacity = compute_capacity(problem, single_blind)
    check_totals(capacity)
    even_capacity, reviewer_count = capacity.panel_capacity, len(problem.reviewers)
    if allow_uneven:
        capacity = replace(capacity, panel_capacity=np.tile(capacity.required_reviews, capacity.arm_count))
    rng, panel_count = np.random.default_rng(0), len(even_capacity)
    is_unforced = ~is_member(problem.pair_values.pairs, problem.forced_pairs)
    valued_pairs = problem.pair_values.pairs[is_unforced]
    # A cycle moves one review between two reviewers, so `scale` keeps its load cost below one unit of value.
    double_mean_load = 2 * int(capacity.required_reviews.sum()) // reviewer_count
    scale = min(int(capacity.max_loads.max()), double_mean_load + 2, 50) + 1
    headroom = scale * (3 * len(problem.papers) + reviewer_count) * (_UNEVEN_COST if allow_uneven else 1)
    values = _quantize_values(problem.pair_values.values[is_unforced], 2**55 / headroom) * scale
    uneven_cost = _UNEVEN_COST * int(np.abs(values).max(initial=scale))
    base_arcs, supplies = _build_base_network(capacity, even_capacity, scale, uneven_cost)
    first_reviewer = len(supplies) - reviewer_count - 1
    first_panel = first_reviewer - panel_count
    max_prices = np.where(np.arange(len(supplies)) < first_reviewer, INFINITY, 0)
    panel, reviewer = capacity.get_endpoints(valued_pairs)
    panel_limit = 2 * int(capacity.panel_capacity.max()) + 4
    reviewer_limit = max(2, panel_limit * panel_count // reviewer_count // 2)

    def select_top_pairs(indices: IntArray | slice, gains: IntArray) -> IntArray:
        mask = select_top_per_group(panel[indices], gains, panel_limit, rng)
        mask |= select_top_per_group(reviewer[indices], gains, reviewer_limit, rng)
        return valued_pairs[indices][mask]

    shortlist = merge_codes(select_top_pairs(slice(None), values), capacity.sample_pairs(2, rng))
    with show_progress("Assigning reviewers"):
        while True:
            tails, heads = capacity.get_endpoints(shortlist)
            costs = -look_up_values(shortlist, valued_pairs, values)
            pair_arcs = np.broadcast_arrays(tails + first_panel, heads + first_reviewer, 1, costs)
            network = Network(np.hstack([pair_arcs, base_arcs]), supplies)
            if (flow := network.solve_flow()) is None:
                shortlist = ensure_feasible_pairs(capacity, shortlist, rng)
                continue
            prices = network.compute_prices(flow, max_prices)
            panel_prices, reviewer_prices = prices[first_panel:first_reviewer], prices[first_reviewer:-1]
            gains = values + reviewer_prices[reviewer] - panel_prices[panel]
            improving = np.flatnonzero(gains > 0)
            improving = improving[~is_member(valued_pairs[improving], shortlist)]
            top_pairs, priced_pairs = select_top_pairs(improving, gains[improving]), [shortlist, valued_pairs]
            zero_pairs = capacity.search_pairs(panel_prices, reviewer_prices, priced_pairs, panel_limit, rng)
            if not len(top_pairs) and not len(zero_pairs):
                return merge_codes(problem.forced_pairs, shortlist[flow[: len(shortlist)] > 0])
            shortlist = merge_codes(shortlist, top_pairs, zero_pairs)


def _quantize_values(values: FloatArray, max_magnitude: float) -> IntArray:
    """Scale `values` to the smallest integers that keep nine digits of the median, within `max_magnitude`."""
    if not len(values):
        return np.zeros(0, np.int64)
    magnitudes = np.abs(values)
    median = np.median(magnitudes[:: len(magnitudes) // 1000 + 1])
    exponent = np.floor(min(9 - np.log10(median), np.log10(max_magnitude) - np.log10(magnitudes.max())))
    integers = np.rint(values * 10 ** min(exponent, 300)).astype(np.int64)
    return integers // max(1, np.gcd.reduce(integers))


def _build_base_network(
    capacity: RemainingCapacity, even_capacity: IntArray, load_levels: int, uneven_cost: int
) -> tuple[IntArray, IntArray]:
    """Return the arcs other than pairs, and the supplies of papers (if arms), panels, reviewers and sink."""
    paper_count = len(capacity.required_reviews)
    first_panel = paper_count if capacity.arm_count == 2 else 0
    first_reviewer = first_panel + len(even_capacity)
    sink = first_reviewer + len(capacity.max_loads)
    # The cost of a reviewer's next paper rises by 1, for `load_levels` levels, which equalizes the loads.
    forced_loads = capacity.problem.compute_loads(capacity.problem.forced_pairs)
    breakpoints = np.append(np.arange(load_levels), INFINITY)[:, None] - forced_loads
    widths = np.diff(breakpoints.clip(capacity.min_loads, capacity.max_loads), axis=0)
    level, reviewer = np.nonzero(widths)
    arcs = [np.broadcast_arrays(first_reviewer + reviewer, sink, widths[level, reviewer], level)]
    if first_panel:
        for limits, cost in ((even_capacity, 0), (capacity.panel_capacity - even_capacity, uneven_cost)):
            panel = np.flatnonzero(limits)
            arcs.append(np.broadcast_arrays(panel % paper_count, first_panel + panel, limits[panel], cost))
    supplies = np.zeros(sink + 1, np.int64)
    supplies[:paper_count], supplies[first_reviewer:sink] = capacity.required_reviews, -capacity.min_loads
    supplies[sink] = -supplies.sum()
    return np.hstack(arcs), supplies
