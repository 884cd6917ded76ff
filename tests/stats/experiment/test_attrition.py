import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st

from confaudit.stats.experiment.attrition import run_attrition_test
from confaudit.stats.experiment.randomization import Randomization


def draw_planned_reviews(seed, reviewer_count, candidate_count):
    rng = np.random.default_rng(seed)
    reviewer = np.arange(reviewer_count).repeat(5)
    return rng, reviewer, rng.random(len(reviewer)) < 0.4, rng.random((candidate_count, reviewer_count)) < 0.5


def test_attrition_matches_least_squares_clustered_by_reviewer():
    rng, reviewer, in_group, candidates = draw_planned_reviews(0, 800, 2000)
    is_sb = candidates[0][reviewer]
    is_missing = rng.random(len(reviewer)) < np.where(is_sb & in_group, 0.16, 0.1)
    (effect,) = run_attrition_test(
        reviewer, is_missing, [(in_group, ~in_group)], Randomization(candidates[0], candidates)
    )
    table = pd.DataFrame({"missing": is_missing, "sb": is_sb, "group": in_group}).astype(int)
    fit = smf.ols("missing ~ sb * group", table).fit(cov_type="cluster", cov_kwds={"groups": reviewer})
    assert effect.estimate == pytest.approx(fit.params["sb:group"], abs=1e-3)
    assert [effect.ci_low, effect.ci_high] == pytest.approx(
        fit.conf_int().loc["sb:group"].tolist(), abs=0.004
    )


@given(st.integers(0, 10**6))
def test_attrition_is_exact_when_whole_reviewers_drop_out(seed):
    _, reviewer, in_group, candidates = draw_planned_reviews(seed, 40, 20)
    effects = [
        run_attrition_test(
            reviewer, reviewer < 8, [(in_group, ~in_group)], Randomization(allocation, candidates)
        )[0]
        for allocation in candidates
    ]
    assert all(np.mean([effect.p_value <= alpha for effect in effects]) <= alpha for alpha in (0.05, 0.25))


def test_attrition_has_no_result_with_four_missing_reviews():
    _, reviewer, in_group, candidates = draw_planned_reviews(0, 40, 20)
    randomization = Randomization(candidates[0], candidates)
    assert run_attrition_test(reviewer, np.arange(200) < 4, [(in_group, ~in_group)], randomization) == [None]
