"""The result of a design: the arms, and the details of the randomization that the planned test needs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from confaudit.arrays import BoolArray
from confaudit.assignment.capacities import compute_capacity
from confaudit.assignment.feasibility import NoAssignmentError, check_totals
from confaudit.assignment.problem import Problem
from confaudit.errors import ConfauditError


@dataclass(frozen=True)
class Draw:
    reviewers: pd.Index
    """The whole pool, including reserves without papers."""
    single_blind: BoolArray
    """For each of `reviewers`, whether they are in the SB arm."""
    assignments: pd.DataFrame
    """paper, reviewer."""
    candidates: BoolArray | None = None
    """`balanced` only: candidates x reviewers. `single_blind` is one of the rows, or its complement."""
    pairs: pd.DataFrame | None = None
    """`paired` only: paper, sb, db. The arms are randomized independently within each pair."""


def check_two_arms(problem: Problem) -> None:
    """Raise if no split of the reviewers could give every paper its share of both arms."""
    if problem.reviews_per_paper < 2:
        raise ConfauditError("A paper needs a reviewer in each arm. Set --reviews-per-paper to 2 or more.")
    check_totals(compute_capacity(problem))
    loads = np.minimum(problem.max_loads, len(problem.papers))
    required_reviews, load_gcd = len(problem.papers) * (problem.reviews_per_paper // 2), np.gcd.reduce(loads)
    if (arm_capacity := loads.sum() // load_gcd // 2 * load_gcd) < required_reviews:
        raise NoAssignmentError(
            f"Each arm must write {required_reviews:,} reviews, but the maximum loads of the smaller arm "
            f"allow only {arm_capacity:,}. Add a reviewer, raise --max-papers, or use --design balanced."
        )
