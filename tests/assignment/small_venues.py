"""Small random venues, and a linear program over all their pairs as the oracle."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import linprog

from confaudit import Venue
from confaudit.assignment.problem import AssignmentOptions


@dataclass(frozen=True, kw_only=True)
class DenseProblem:
    """An assignment problem as papers x reviewers matrices."""

    values: np.ndarray
    is_conflicted: np.ndarray
    is_forced: np.ndarray
    reviews_per_paper: int
    min_loads: np.ndarray | int
    max_loads: np.ndarray | int


def build_pair_table(*pairs, **columns):
    return pd.DataFrame(list(pairs), columns=["paper", "reviewer"]).assign(**columns)


def convert_mask_to_table(mask, **matrices):
    paper, reviewer = np.nonzero(mask)
    columns = {name: matrix[mask] for name, matrix in matrices.items()}
    return pd.DataFrame({"paper": paper.astype(str), "reviewer": [f"r{r}" for r in reviewer], **columns})


def build_venue(paper_count, reviewer_count, **tables):
    papers = pd.DataFrame({"paper": np.arange(paper_count).astype(str)})
    reviewers = pd.DataFrame({"reviewer": [f"r{index}" for index in range(reviewer_count)]})
    return Venue(**{"papers": papers, "reviewers": reviewers} | tables)


def compute_total_value(problem, assignments):
    return float(problem.pair_values.get_values(problem.encode_pairs(assignments)).sum())


def solve_linear_program(dense, single_blind=None):
    """Return the maximum total value, or None if `dense` is infeasible."""
    paper_count, reviewer_count = dense.values.shape
    load_matrix = sparse.kron(np.ones((1, paper_count)), sparse.eye(reviewer_count))
    inequalities = [
        (load_matrix, np.broadcast_to(dense.max_loads, reviewer_count)),
        (-load_matrix, -np.broadcast_to(dense.min_loads, reviewer_count)),
    ]
    for arm_mask in () if single_blind is None else (single_blind, ~single_blind):
        arm_limits = np.maximum(-(-dense.reviews_per_paper // 2), dense.is_forced[:, arm_mask].sum(axis=1))
        inequalities.append((sparse.kron(sparse.eye(paper_count), arm_mask[None].astype(float)), arm_limits))
    result = linprog(
        -dense.values.ravel(),
        A_ub=sparse.vstack([matrix for matrix, _ in inequalities]),
        b_ub=np.concatenate([bound for _, bound in inequalities]),
        A_eq=sparse.kron(sparse.eye(paper_count), np.ones((1, reviewer_count))),
        b_eq=np.full(paper_count, dense.reviews_per_paper),
        bounds=np.column_stack([dense.is_forced.ravel(), ~dense.is_conflicted.ravel()]).astype(float),
        options={"presolve": False},
    )
    assert result.status in (0, 2)
    return -result.fun if result.status == 0 else None


def generate_case(seed):
    """Return a random venue, its `AssignmentOptions`, and the equivalent `DenseProblem`."""
    rng = np.random.default_rng(seed)
    shape = paper_count, reviewer_count = rng.integers(2, 40), rng.integers(4, 60)
    reviews_per_paper = int(rng.integers(2, 5))
    mean_load = -(-paper_count * reviews_per_paper // reviewer_count)
    bids = rng.choice([-1, -0.5, 0.5, 1], shape) * (rng.random(shape) < rng.choice([0, 0.1, 0.9]))
    affinities = rng.normal(rng.normal(0, 1, reviewer_count), 0.3, shape)
    affinities *= rng.random(shape) < rng.choice([0, 0.2, 1])
    is_declared = rng.random(shape) < rng.choice([0, 0.1, 0.6])
    institution_count = rng.choice([3, 30])
    author_institutions = rng.integers(institution_count, size=paper_count)
    first_institutions = rng.integers(institution_count, size=reviewer_count)
    has_second = rng.random(reviewer_count) < 0.2
    second_institutions = np.where(
        has_second, rng.integers(institution_count, size=reviewer_count), first_institutions
    )
    is_conflicted = (
        is_declared
        | (author_institutions[:, None] == first_institutions)
        | (author_institutions[:, None] == second_institutions)
    )
    is_forced = (rng.random(shape) < rng.choice([0, 0.01])) & ~is_conflicted
    max_loads = mean_load + rng.integers(0, rng.choice([1, 2, 6]), reviewer_count)
    min_loads = np.minimum(max_loads, rng.integers(0, mean_load + 1, reviewer_count) * rng.integers(2))
    reviewer_columns = {
        "reviewer": [f"r{r}" for r in range(reviewer_count)],
        "institution": [f"U{u};U{v}" for u, v in zip(first_institutions, second_institutions, strict=True)],
        "min_papers": min_loads,
        "max_papers": max_loads,
    }
    author_columns = {
        "paper": np.arange(paper_count).astype(str),
        "institution": [f"U{u}" for u in author_institutions],
    }
    venue = build_venue(
        paper_count,
        reviewer_count,
        reviewers=pd.DataFrame(reviewer_columns),
        authors=pd.DataFrame(author_columns),
        bids=convert_mask_to_table(bids != 0, bid=bids),
        affinities=convert_mask_to_table(affinities != 0, affinity=affinities),
        conflicts=convert_mask_to_table(is_declared),
        forced=convert_mask_to_table(is_forced),
    )
    dense = DenseProblem(
        values=2 * bids + 0.5 * affinities,
        is_conflicted=is_conflicted,
        is_forced=is_forced,
        reviews_per_paper=reviews_per_paper,
        min_loads=min_loads,
        max_loads=max_loads,
    )
    options = AssignmentOptions(reviews_per_paper=reviews_per_paper, bid_weight=2, affinity_weight=0.5)
    return venue, options, dense


def validate_assignment(assignments, dense):
    """Assert that `assignments` satisfies the constraints of `dense`, and return it as a 0/1 matrix."""
    matrix = np.zeros(dense.values.shape, int)
    np.add.at(matrix, (assignments["paper"].astype(int), assignments["reviewer"].str[1:].astype(int)), 1)
    assert matrix.max() == 1 and not matrix[dense.is_conflicted].any() and matrix[dense.is_forced].all()
    assert (matrix.sum(axis=1) == dense.reviews_per_paper).all()
    assert ((dense.min_loads <= matrix.sum(axis=0)) & (matrix.sum(axis=0) <= dense.max_loads)).all()
    return matrix


def count_single_blind_reviewers(draw):
    single_blind = draw.single_blind[draw.reviewers.get_indexer(draw.assignments["reviewer"])]
    return pd.Series(single_blind).groupby(draw.assignments["paper"]).sum()
