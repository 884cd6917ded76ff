import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from confaudit import ConfauditError, assign, read_venue
from confaudit.assignment.objectives.total_value import solve_assignment
from confaudit.assignment.problem import build_problem
from tests.assignment.small_venues import (
    DenseProblem,
    build_pair_table,
    build_venue,
    convert_mask_to_table,
    generate_case,
    solve_linear_program,
    validate_assignment,
)


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.booleans())
def test_solve_equals_linear_program_over_all_pairs(seed, with_arms):
    venue, options, dense = generate_case(seed)
    single_blind = np.arange(len(venue.reviewers)) % 2 == 0 if with_arms else None
    optimum = solve_linear_program(dense, single_blind)

    if optimum is None:
        with pytest.raises(ConfauditError, match=r"No assignment exists|forces more"):
            solve_assignment(build_problem(venue, options), single_blind)
    else:
        matrix = validate_assignment(solve_assignment(build_problem(venue, options), single_blind), dense)
        assert (matrix * dense.values).sum() == pytest.approx(optimum, abs=1e-6)


@pytest.mark.parametrize(
    ("year", "min_papers", "max_papers"), [(2015, 0, 12), (2015, 9, 12), (2021, 0, 4), (2021, 2, 4)]
)
def test_assign_equals_linear_program_on_aamas(real_data, year, min_papers, max_papers):
    venue = read_venue(real_data / f"aamas{year}")

    def pivot_bids(frame):
        table = frame.pivot_table("bid", "paper", "reviewer")
        return table.reindex(index=venue.paper_ids, columns=venue.reviewers["reviewer"]).fillna(0).to_numpy()

    is_conflicted = pivot_bids(venue.conflicts.assign(bid=1)) > 0
    dense = DenseProblem(
        values=pivot_bids(venue.bids),
        is_conflicted=is_conflicted,
        is_forced=np.zeros_like(is_conflicted),
        reviews_per_paper=3,
        min_loads=min_papers,
        max_loads=max_papers,
    )
    optimum = solve_linear_program(dense)
    quality = assign(venue, reviews_per_paper=3, min_papers=min_papers, max_papers=max_papers).quality
    assert quality.value == pytest.approx(optimum)
    assert quality.loads.between(min_papers, max_papers).all()


def test_assign_gives_even_loads_without_preferences():
    assert set(assign(build_venue(300, 200), reviews_per_paper=3, max_papers=50).quality.loads) == {4, 5}


def test_assign_reaches_optimum_when_all_papers_prefer_same_reviewers():
    mask = np.zeros((400, 500), bool)
    mask[:, :10] = True
    venue = build_venue(400, 500, affinities=convert_mask_to_table(mask, affinity=mask * 0.5))
    assert assign(venue, reviews_per_paper=3, max_papers=3).quality.value == 15


def test_assign_is_independent_of_row_order():
    mask = np.random.default_rng(1).random((30, 20)) < 0.3
    bids = convert_mask_to_table(mask, bid=mask * 1.0)
    original, shuffled = (
        assign(build_venue(30, 20, bids=frame), reviews_per_paper=2, max_papers=4).assignments
        for frame in (bids, bids.sample(frac=1, random_state=0))
    )
    pd.testing.assert_frame_equal(original, shuffled)


@pytest.mark.parametrize(
    ("conflicts", "options", "message"),
    [
        ([], {"max_papers": 1}, "need 8 reviews.*allow 4.*to 2 on average"),
        ([], {"min_papers": 3}, "minimum loads sum to 12"),
        ([], {"reviews_per_paper": 5}, "only 4 can take papers"),
        ([("2", f"r{r}") for r in range(3)], {}, "paper 2 cannot get.*free of conflict"),
        (
            [(p, r) for p in "012" for r in ("r0", "r1")],
            {"max_papers": 2},
            "paper 0, 1, 2 cannot.*loads: r2, r3",
        ),
        ([(p, "r1") for p in "0123"], {"min_papers": 1}, "minimum loads of r1 cannot"),
        ([], {"bid_weight": float("nan")}, "bid_weight is nan.*weights"),
        ([], {"max_papers": None}, "no maximum load"),
    ],
)
def test_assign_reports_violated_constraint(conflicts, options, message):
    with pytest.raises(ConfauditError, match=message):
        assign(
            build_venue(4, 4, conflicts=build_pair_table(*conflicts)),
            **{"reviews_per_paper": 2, "max_papers": 4} | options,
        )
