"""A baseline solver for an affinities.csv that uses only pandas and OR-Tools, and validates nothing."""

import sys

import numpy as np
import pandas as pd
from ortools.graph.python.min_cost_flow import SimpleMinCostFlow


def solve_assignment(input_path, output_path, *, reviews_per_paper, max_papers):
    affinities = pd.read_csv(input_path)
    paper_indices, papers = pd.factorize(affinities["paper"])
    reviewer_indices, reviewers = pd.factorize(affinities["reviewer"])
    sink, solver = len(papers) + len(reviewers), SimpleMinCostFlow()
    costs = np.rint(affinities["affinity"].to_numpy() * -10_000).astype(int)
    arcs = solver.add_arcs_with_capacity_and_unit_cost(
        paper_indices, len(papers) + reviewer_indices, np.ones_like(paper_indices), costs
    )
    solver.add_arcs_with_capacity_and_unit_cost(
        *np.broadcast_arrays(np.arange(len(papers), sink), sink, max_papers, 0)
    )
    solver.set_nodes_supplies(np.arange(len(papers)), np.full(len(papers), reviews_per_paper))
    solver.set_node_supply(sink, -len(papers) * reviews_per_paper)
    assert solver.solve() == solver.OPTIMAL
    affinities[solver.flows(arcs) > 0].to_csv(output_path, index=False)


if __name__ == "__main__":
    solve_assignment(
        sys.argv[1], sys.argv[2], reviews_per_paper=int(sys.argv[3]), max_papers=int(sys.argv[4])
    )
