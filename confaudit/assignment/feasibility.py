"""Extend a set of pairs until it contains an assignment, or report the constraints that prevent one."""

import numpy as np
from ortools.graph.python.max_flow import SimpleMaxFlow

from confaudit.arrays import BoolArray, IntArray
from confaudit.assignment.capacities import RemainingCapacity
from confaudit.assignment.pair_codes import merge_codes
from confaudit.errors import ConfauditError, format_truncated_list


class NoAssignmentError(ConfauditError):
    """No assignment satisfies all the constraints."""


def check_totals(capacity: RemainingCapacity) -> None:
    """Raise `NoAssignmentError` if the reviewer count or the summed loads cannot meet `reviews_per_paper`."""
    paper_count, panel_size = len(capacity.problem.papers), capacity.problem.reviews_per_paper
    review_count, reviewer_count = paper_count * panel_size, np.count_nonzero(capacity.problem.max_loads)
    demand = f"{paper_count:,} papers with {panel_size} reviews each need {review_count:,} reviews"
    if reviewer_count < panel_size:
        raise NoAssignmentError(
            f"No assignment exists: a paper needs {panel_size} reviewers, and only {reviewer_count} can take "
            "papers. Add reviewers, or lower --reviews-per-paper."
        )
    if (deficit := capacity.required_reviews.sum() - capacity.max_loads.sum()) > 0:
        raise NoAssignmentError(
            f"No assignment exists: {demand}, and the reviewers' maximum loads allow "
            f"{review_count - deficit:,}, which is {deficit:,} too few. Raise them (--max-papers) to "
            f"{-(-review_count // reviewer_count)} on average, add reviewers, or lower --reviews-per-paper."
        )
    if (excess := capacity.min_loads.sum() - capacity.required_reviews.sum()) > 0:
        raise NoAssignmentError(
            f"No assignment exists: {demand}, and the reviewers' minimum loads sum to "
            f"{review_count + excess:,}. Lower them (--min-papers) by {excess:,} in total, to "
            f"{review_count // reviewer_count} on average, or raise --reviews-per-paper."
        )


def ensure_feasible_pairs(capacity: RemainingCapacity, pairs: IntArray, rng: np.random.Generator) -> IntArray:
    """Add allowed pairs to `pairs` until it contains an assignment. Raise if none exists among all pairs.

    Two flows suffice: one that fills every paper within `max_loads`, and one that meets all `min_loads`.
    Augmenting the second until the papers are full lowers no reviewer's load. A flow below its target has a
    minimum cut. If no other allowed pair crosses that cut, it also bounds the flow on all pairs.
    """
    for loads, fills_papers in ((capacity.max_loads, True), (capacity.min_loads, False)):
        target_flow, limit = int((capacity.required_reviews if fills_papers else loads).sum()), 4
        while target_flow:
            flow, papers, panels, reviewers = _find_min_cut(capacity, pairs, loads, from_source=fills_papers)
            if flow == target_flow:
                break
            thresholds, prices = np.where(panels, 0, 1), np.where(reviewers, 0, 1)
            if not len(crossing_pairs := capacity.search_pairs(thresholds, prices, [pairs], limit, rng)):
                if fills_papers:
                    raise _build_paper_error(capacity, target_flow - flow, papers, reviewers)
                raise _build_load_error(capacity, target_flow - flow, ~reviewers & (loads > 0))
            pairs, limit = merge_codes(pairs, crossing_pairs), min(2 * limit, 32)
    return pairs


def _find_min_cut(
    capacity: RemainingCapacity, pairs: IntArray, loads: IntArray, *, from_source: bool
) -> tuple[int, BoolArray, BoolArray, BoolArray]:
    """Return the maximum flow, and masks of the papers, panels and reviewers on the source side of the cut.

    It is the minimum cut nearest to the source if `from_source`, else to the sink, so errors list few ids.
    """
    paper_count, panel_count = len(capacity.required_reviews), len(capacity.panel_capacity)
    first_reviewer, panels = paper_count + panel_count, np.arange(panel_count)
    source, sink = first_reviewer + len(loads), first_reviewer + len(loads) + 1
    panel, reviewer = capacity.get_endpoints(pairs)
    solver = SimpleMaxFlow()
    for tails, heads, capacities in (
        (source, np.arange(paper_count), capacity.required_reviews),
        (panels % paper_count, paper_count + panels, capacity.panel_capacity),
        (paper_count + panel, first_reviewer + reviewer, 1),
        (first_reviewer + np.arange(len(loads)), sink, loads),
    ):
        solver.add_arcs_with_capacity(*np.broadcast_arrays(tails, heads, capacities))
    solver.solve(source, sink)
    mask = np.full(sink + 1, not from_source)
    mask[solver.get_source_side_min_cut() if from_source else solver.get_sink_side_min_cut()] = from_source
    paper_mask, panel_mask, reviewer_mask, _ = np.split(mask, [paper_count, first_reviewer, source])
    return solver.optimal_flow(), paper_mask, panel_mask, reviewer_mask


def _build_paper_error(
    capacity: RemainingCapacity, deficit: int, paper_mask: BoolArray, is_saturated: BoolArray
) -> NoAssignmentError:
    problem, advice = capacity.problem, "Too few reviewers are free of conflict:"
    arm_clause = " with half of them in each arm" if capacity.arm_count == 2 else ""
    if is_saturated.any():
        advice = (
            "All eligible reviewers are at their maximum loads: "
            f"{format_truncated_list(problem.reviewers[is_saturated])}. Raise those loads (--max-papers, or "
            "max_papers in reviewers.csv),"
        )
    return NoAssignmentError(
        f"No assignment exists: paper {format_truncated_list(problem.papers[paper_mask])} cannot get "
        f"{problem.reviews_per_paper} reviews each{arm_clause}; {deficit:,} would be missing. {advice} "
        "add reviewers without these conflicts, remove a conflict, or lower --reviews-per-paper."
    )


def _build_load_error(
    capacity: RemainingCapacity, deficit: int, reviewer_mask: BoolArray
) -> NoAssignmentError:
    arm_clause = " in their arm" if capacity.arm_count == 2 else ""
    return NoAssignmentError(
        "No assignment exists: the minimum loads of "
        f"{format_truncated_list(capacity.problem.reviewers[reviewer_mask])} cannot be met, as too few "
        f"papers without a conflict need a reviewer{arm_clause}. Lower those loads by {deficit:,} in total "
        "(--min-papers, or min_papers in reviewers.csv), or remove a conflict."
    )
