"""Select one SB and one DB review of as many papers as possible, with at most one review per reviewer.

Many selections are equally large, and a test's verdict can depend on which is used. A library's maximum flow
may return any of them, so this module finds its own, with a rule for ties that depends only on the indices.
"""

import numpy as np

from confaudit.arrays import BoolArray, IndexArray


def match_reviews(
    paper: IndexArray, reviewer: IndexArray, single_blind: BoolArray, in_group: BoolArray
) -> tuple[IndexArray, IndexArray]:
    """Return the indices of the selected SB reviews, and of the DB reviews of the same papers.

    Each array has one entry per review. Scores are not an input, so the selection cannot favour a result. The
    number of papers is the largest possible: a maximum flow from SB reviewers through papers to DB reviewers.
    The minority group of papers is matched first, up to half of that flow, so the split is nearly even.
    Ties go to the lower `paper` and `reviewer` index, whatever the order of the reviews.
    """
    if single_blind.all() or not single_blind.any():
        return np.zeros(0, dtype=np.intp), np.zeros(0, dtype=np.intp)
    minority = np.bincount(paper, in_group if 2 * in_group.sum() <= len(paper) else ~in_group) > 0
    all_papers = np.ones_like(minority)

    network = _FlowNetwork(paper, reviewer, single_blind)
    max_flow = network.augment_flow(len(minority), addable=all_papers, removable=all_papers)
    network.clear_flow()
    flow = network.augment_flow((max_flow + 1) // 2, addable=minority, removable=all_papers)
    flow += network.augment_flow(max_flow - flow, addable=~minority, removable=~minority)
    flow += network.augment_flow(max_flow - flow, addable=all_papers, removable=~minority)
    network.augment_flow(max_flow - flow, addable=all_papers, removable=all_papers)

    selected = np.flatnonzero(network.has_flow[: len(paper)])
    selected = selected[np.argsort(paper[selected])]
    return selected[single_blind[selected]], selected[~single_blind[selected]]


class _FlowNetwork:
    """Unit-capacity arcs along the path SB reviewer, paper in, paper out, DB reviewer."""

    def __init__(self, paper: IndexArray, reviewer: IndexArray, is_sb: BoolArray) -> None:
        paper_nodes = np.arange(paper_count := paper.max() + 1)
        # A reviewer who is listed in both arms has a node in each.
        reviewer_node = 2 * (paper_count + reviewer) + is_sb
        self.node_count = int(reviewer_node.max()) + 1
        tails = np.concatenate([np.where(is_sb, reviewer_node, paper_count + paper), paper_nodes])
        heads = np.concatenate([np.where(is_sb, paper, reviewer_node), paper_count + paper_nodes])
        self.paper_arcs, self.arc_count = slice(len(paper), None), len(tails)
        # Edge i < `arc_count` follows arc i, and edge `arc_count + i` reverses it.
        self.tails, self.heads = np.concatenate([tails, heads]), np.concatenate([heads, tails])
        self.edge_order = np.argsort(self.tails)
        self.degrees = np.bincount(self.tails, minlength=self.node_count)
        self.edge_starts = np.cumsum(self.degrees) - self.degrees
        self.terminals = [
            np.bincount(reviewer_node[arm], minlength=self.node_count) > 0 for arm in (is_sb, ~is_sb)
        ]
        self.clear_flow()

    def clear_flow(self) -> None:
        self.has_flow = np.zeros(self.arc_count, dtype=bool)
        self.is_source, self.is_sink = (mask.copy() for mask in self.terminals)

    def augment_flow(self, limit: int, *, addable: BoolArray, removable: BoolArray) -> int:
        """Add up to `limit` units and return how many, changing only `addable` and `removable` papers."""
        allowed = np.ones(self.arc_count, dtype=bool)
        allowed[self.paper_arcs] = np.where(self.has_flow[self.paper_arcs], removable, addable)
        added = 0
        while added < limit:
            is_open = np.concatenate([allowed & ~self.has_flow, allowed & self.has_flow])
            parent_edges, sinks = self._grow_forest(is_open)
            nodes = sinks[: limit - added]
            if not len(nodes):
                break
            added += len(nodes)
            self.is_sink[nodes] = False
            while len(nodes):
                edges = parent_edges[nodes]
                self.is_source[nodes[edges < 0]] = False
                edges = edges[edges >= 0]
                self.has_flow[edges % self.arc_count] ^= True
                nodes = self.tails[edges]
        return added

    def _grow_forest(self, is_open: BoolArray) -> tuple[IndexArray, IndexArray]:
        """Search breadth first from every source. Return each node's parent edge, and one sink for each tree.

        The trees share no node, so all their paths can be augmented together. Every choice takes the lowest
        node index. If any sink is reachable, some tree reaches one.
        """
        frontier, no_node = np.flatnonzero(self.is_source), self.node_count
        roots, parent_edges = np.full(no_node, -1), np.full(no_node, -1)
        parents, tree_sinks = np.full(no_node, no_node), np.full(no_node, no_node)
        roots[frontier] = frontier
        while len(frontier):
            degrees = self.degrees[frontier]
            ends = np.cumsum(degrees)
            edges = self.edge_order[
                np.repeat(self.edge_starts[frontier] - ends + degrees, degrees) + np.arange(ends[-1])
            ]
            edges = edges[is_open[edges] & (roots[self.heads[edges]] < 0)]
            tails, heads = self.tails[edges], self.heads[edges]
            np.minimum.at(parents, heads, tails)
            is_parent = parents[heads] == tails
            frontier = heads[is_parent]
            parent_edges[frontier], roots[frontier] = edges[is_parent], roots[tails[is_parent]]
            sinks = frontier[self.is_sink[frontier]]
            np.minimum.at(tree_sinks, roots[sinks], sinks)
            frontier = frontier[tree_sinks[roots[frontier]] == no_node]
        return parent_edges, tree_sinks[tree_sinks < no_node]
