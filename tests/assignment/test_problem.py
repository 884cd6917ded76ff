import pandas as pd
import pytest

from confaudit import ConfauditError
from confaudit.assignment.problem import AssignmentOptions, build_problem
from tests.assignment.small_venues import build_pair_table, build_venue


@pytest.mark.parametrize(
    ("weights", "expected"), [({}, 1.25), ({"bid_weight": 0}, 0.25), ({"affinity_weight": 2}, 1.5)]
)
def test_build_problem_defaults_only_unspecified_weights_to_one(weights, expected):
    pair = build_pair_table(("0", "r0"))
    venue = build_venue(1, 2, bids=pair.assign(bid=1), affinities=pair.assign(affinity=0.25))
    problem = build_problem(venue, AssignmentOptions(reviews_per_paper=1, max_papers=1, **weights))
    assert problem.pair_values.values.tolist() == [expected]
    assert problem.min_loads.tolist() == [0, 0]


def test_build_problem_reports_both_limits_when_min_papers_exceeds_max_papers():
    reviewers = pd.DataFrame({"reviewer": ["r0", "r1"], "min_papers": [0, 5], "max_papers": 3})
    with pytest.raises(ConfauditError, match=r"row 2: min_papers \(5\) is greater than max_papers \(3\)"):
        build_problem(build_venue(2, 2, reviewers=reviewers), AssignmentOptions(reviews_per_paper=1))
