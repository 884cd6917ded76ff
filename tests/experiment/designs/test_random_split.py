import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import chisquare

from confaudit import ConfauditError
from confaudit.assignment.problem import AssignmentOptions, build_problem
from confaudit.experiment.designs.random_split import draw_random
from tests.assignment.small_venues import (
    build_pair_table,
    build_venue,
    count_single_blind_reviewers,
    generate_case,
    validate_assignment,
)


@given(st.integers(0, 10**6))
def test_draw_random_satisfies_constraints_for_any_seed(seed):
    venue, options, dense = generate_case(seed)
    try:
        draw = draw_random(build_problem(venue, options), np.random.default_rng(seed))
    except ConfauditError:
        assume(False)
    matrix = validate_assignment(draw.assignments, dense)
    imbalance = np.abs(matrix @ np.where(draw.single_blind, 1, -1))
    assert (imbalance[dense.is_forced.sum(axis=1) < 2] <= 1).all()


def test_draw_random_is_uniform_over_splits_and_panels():
    problem = build_problem(build_venue(4, 5), AssignmentOptions(reviews_per_paper=2, max_papers=2))
    rng = np.random.default_rng(0)
    draws = [draw_random(problem, rng) for _ in range(400)]
    split_counts = np.unique([draw.single_blind for draw in draws], axis=0, return_counts=True)[1]
    first_panels = ["".join(draw.assignments["reviewer"][:2]) for draw in draws]
    panel_counts = np.unique(first_panels, return_counts=True)[1]
    assert (len(split_counts), len(panel_counts)) == (20, 10)
    assert min(chisquare(split_counts).pvalue, chisquare(panel_counts).pvalue) > 0.01


def test_draw_random_ignores_bids():
    options = AssignmentOptions(reviews_per_paper=3, max_papers=6)
    without_bids, with_bids = (
        draw_random(build_problem(build_venue(20, 11, **tables), options), np.random.default_rng(0))
        for tables in ({}, {"bids": build_pair_table(("1", "r1"), ("2", "r5"), bid=1)})
    )
    assert without_bids.assignments.equals(with_bids.assignments)
    assert set(count_single_blind_reviewers(without_bids)) == {1, 2}


def test_draw_random_rejects_odd_pool_without_spare_capacity():
    problem = build_problem(build_venue(5, 5), AssignmentOptions(reviews_per_paper=2, max_papers=2))
    with pytest.raises(ConfauditError, match="Each arm must write 5 reviews"):
        draw_random(problem, np.random.default_rng(0))
