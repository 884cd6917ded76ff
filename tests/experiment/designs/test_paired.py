import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import chisquare

from confaudit import ConfauditError, read_venue
from confaudit.assignment.objectives.total_value import solve_assignment
from confaudit.assignment.problem import AssignmentOptions, build_problem
from confaudit.experiment.designs.draw import check_two_arms
from confaudit.experiment.designs.paired import draw_paired
from tests.assignment.small_venues import (
    build_venue,
    compute_total_value,
    count_single_blind_reviewers,
    generate_case,
    validate_assignment,
)


def run_draw(problem, seed):
    primary = pd.Series(np.arange(len(problem.papers)) % 3 == 0, problem.papers, "boolean")
    return draw_paired(problem, primary, np.random.default_rng(seed)), primary


@given(st.integers(0, 10**6))
def test_draw_paired_satisfies_constraints_for_any_seed(seed):
    venue, options, dense = generate_case(seed)
    try:
        check_two_arms(problem := build_problem(venue, options))
        solve_assignment(problem)
    except ConfauditError:
        assume(False)
    draw, _ = run_draw(problem, seed)
    validate_assignment(draw.assignments, dense)
    assert draw.pairs["paper"].is_unique and pd.concat([draw.pairs["sb"], draw.pairs["db"]]).is_unique
    for column in ("sb", "db"):
        assert (draw.single_blind[draw.reviewers.get_indexer(draw.pairs[column])] == (column == "sb")).all()
        assert len(draw.assignments.merge(draw.pairs.assign(reviewer=draw.pairs[column]))) == len(draw.pairs)


def test_draw_paired_randomizes_pairs_uniformly_and_independently():
    problem = build_problem(build_venue(3, 7), AssignmentOptions(reviews_per_paper=2, max_papers=2))
    pairs = [run_draw(problem, seed)[0].pairs for seed in range(160)]
    assert chisquare(np.bincount([(p["sb"] < p["db"]) @ [1, 2, 4] for p in pairs], minlength=8)).pvalue > 0.01


@pytest.mark.parametrize(("year", "max_papers"), [(2015, 14), (2021, 4)])
def test_draw_paired_retains_94_percent_of_value_on_aamas(real_data, year, max_papers):
    problem = build_problem(
        read_venue(real_data / f"aamas{year}"), AssignmentOptions(reviews_per_paper=4, max_papers=max_papers)
    )
    optimum = compute_total_value(problem, solve_assignment(problem))
    for seed in range(3):
        draw, primary = run_draw(problem, seed)
        assert compute_total_value(problem, draw.assignments) >= 0.94 * optimum
        assert (count_single_blind_reviewers(draw) == 2).all()
        assert len(draw.pairs) == len(problem.reviewers) // 2
        assert primary[draw.pairs["paper"]].sum() == len(draw.pairs) // 2
