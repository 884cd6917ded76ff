import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from confaudit.stats.stratified_tests import compare_means, compare_ranks, compare_rates, correlate_ranks

RNG = np.random.default_rng(0)
STRATA = np.repeat([0, 1, 2], [200, 70, 30])
IN_GROUP = RNG.random(300) < 0.2 + 0.2 * STRATA
VALUES = (RNG.normal(size=300) + STRATA + 0.4 * IN_GROUP).round(1)
SIDES = [(VALUES[(k == STRATA) & IN_GROUP], VALUES[(k == STRATA) & ~IN_GROUP]) for k in range(3)]
WEIGHTS = [len(group) * len(rest) / (len(group) + len(rest)) for group, rest in SIDES]


def test_compare_rates_matches_cochran_mantel_haenszel():
    tables = [[[(side > 1).sum(), (side <= 1).sum()] for side in sides] for sides in SIDES]
    interval, p_value = compare_rates((VALUES > 1).astype(float), IN_GROUP, STRATA)
    assert p_value == pytest.approx(sm.stats.StratifiedTable(tables).test_null_odds(correction=True).pvalue)
    gaps = [(group > 1).mean() - (rest > 1).mean() for group, rest in SIDES]
    assert interval.estimate == pytest.approx(np.average(gaps, weights=WEIGHTS))


def test_compare_means_matches_least_squares_with_hc2_errors():
    oracle = sm.OLS(VALUES, np.column_stack([IN_GROUP, np.eye(3)[STRATA]])).fit(cov_type="HC2")
    expected = stats.t.interval(0.95, IN_GROUP.sum() - 1, oracle.params[0], oracle.bse[0])
    assert compare_means(VALUES, IN_GROUP, STRATA).interval == pytest.approx((oracle.params[0], *expected))


def test_compare_ranks_matches_pairwise_signs():
    deltas = [np.sign(group[:, None] - rest).mean() for group, rest in SIDES]
    interval = compare_ranks(VALUES, IN_GROUP, STRATA).interval
    assert interval.estimate == pytest.approx(np.average(deltas, weights=WEIGHTS))


def test_rank_tests_match_scipy_for_one_stratum():
    strata, other = np.zeros(300, dtype=int), np.arange(300.0) % 7
    oracle = stats.mannwhitneyu(VALUES[IN_GROUP], VALUES[~IN_GROUP], use_continuity=False)
    assert compare_ranks(VALUES, IN_GROUP, strata).p_value == pytest.approx(oracle.pvalue)
    interval, p_value = correlate_ranks(VALUES, other, strata)
    assert (interval.estimate, p_value) == pytest.approx(tuple(stats.spearmanr(VALUES, other)))


@settings(max_examples=10, derandomize=True)
@given(st.lists(st.integers(-50, 50), min_size=3, max_size=3))
def test_stratified_tests_are_invariant_to_shifts_of_strata(shifts):
    shifted = VALUES + np.take(shifts, STRATA)
    for compare in (compare_means, compare_ranks):
        actual, expected = (compare(values, IN_GROUP, STRATA) for values in (shifted, VALUES))
        assert (*actual.interval, actual.p_value) == pytest.approx((*expected.interval, expected.p_value))
