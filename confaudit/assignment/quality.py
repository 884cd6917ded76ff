"""Quality metrics of an assignment, by paper and by reviewer."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from confaudit.assignment.problem import Problem


@dataclass(frozen=True)
class Quality:
    value: float
    """The sum of weighted bids and affinities."""
    bid_for: float | None
    """The share of assignments with a positive bid; None if there are no bids."""
    bid_against: float | None
    unscored: float
    """The share of assignments with the value 0, which includes those without a bid or an affinity."""
    papers: pd.DataFrame = field(repr=False)
    """paper, value and bid_for (the number of its reviewers with a positive bid), by ascending value."""
    loads: pd.Series = field(repr=False)
    """The number of papers, by reviewer."""


def measure_quality(problem: Problem, assignments: pd.DataFrame) -> Quality:
    pairs, has_bids = problem.encode_pairs(assignments), len(problem.bids.pairs) > 0
    values, bids = problem.pair_values.get_values(pairs), problem.bids.get_values(pairs)
    paper_values = np.bincount(problem.split_pairs(pairs)[0], values, len(problem.papers))
    positive_bid_counts = problem.compute_panel_sizes(pairs[bids > 0])
    papers = pd.DataFrame({"paper": problem.papers, "value": paper_values, "bid_for": positive_bid_counts})
    return Quality(
        value=float(values.sum()),
        bid_for=float(np.mean(bids > 0)) if has_bids else None,
        bid_against=float(np.mean(bids < 0)) if has_bids else None,
        unscored=float(np.mean(values == 0)),
        papers=papers.sort_values("value", kind="stable", ignore_index=True),
        loads=pd.Series(problem.compute_loads(pairs), problem.reviewers, name="papers"),
    )
