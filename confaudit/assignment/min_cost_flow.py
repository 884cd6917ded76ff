"""Minimum-cost flow on OR-Tools, with the node prices that prove a flow optimal."""

from dataclasses import dataclass

import numpy as np
from ortools.graph.python.min_cost_flow import SimpleMinCostFlow

from confaudit.arrays import IntArray
from confaudit.assignment.pair_codes import concatenate_ranges

INFINITY = 2**61


@dataclass(frozen=True)
class Network:
    arcs: IntArray
    """Four rows: the tail, head, capacity and unit cost of each arc."""
    supplies: IntArray

    def solve_flow(self) -> IntArray | None:
        """Return the minimum-cost flow on each arc, or None if `supplies` is infeasible."""
        solver = SimpleMinCostFlow()
        solver.add_arcs_with_capacity_and_unit_cost(*self.arcs)
        solver.set_nodes_supplies(np.arange(len(self.supplies)), self.supplies)
        if (status := solver.solve()) == solver.INFEASIBLE:
            return None
        if status != solver.OPTIMAL:
            raise RuntimeError(f"The flow solver stopped with {status}.")
        return solver.flows(np.arange(self.arcs.shape[1], dtype=np.int32))

    def compute_prices(self, flow: IntArray, max_prices: IntArray) -> IntArray:
        """Return the highest prices up to `max_prices` for which `head <= tail + cost` on every residual arc.

        They exist because `flow` has minimum cost. OR-Tools does not expose its prices, so this runs
        Bellman-Ford, relaxing only the arcs of nodes whose price decreased in the previous round.
        """
        arc_tails, arc_heads, capacities, arc_costs = self.arcs
        forward, backward = flow < capacities, flow > 0
        tails = np.concatenate([arc_tails[forward], arc_heads[backward]])
        order = np.argsort(tails, kind="stable")
        heads = np.concatenate([arc_heads[forward], arc_tails[backward]])[order]
        costs = np.concatenate([arc_costs[forward], -arc_costs[backward]])[order]
        degrees = np.bincount(tails, minlength=len(max_prices))
        starts = np.cumsum(degrees) - degrees
        prices, frontier = max_prices.copy(), np.flatnonzero(max_prices < INFINITY)
        while len(frontier):
            arcs, previous_prices = concatenate_ranges(starts[frontier], degrees[frontier]), prices.copy()
            np.minimum.at(prices, heads[arcs], np.repeat(prices[frontier], degrees[frontier]) + costs[arcs])
            frontier = np.flatnonzero(prices < previous_prices)
        return prices
