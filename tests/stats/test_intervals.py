import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep

from confaudit.stats.intervals import (
    compute_difference_interval,
    compute_mean_interval,
    compute_wilson_interval,
)


@given(*[st.integers(0, 40)] * 4)
def test_wilson_and_difference_intervals_match_scipy_and_statsmodels(a, b, c, d):
    first, second = compute_wilson_interval(a, a + b + 1), compute_wilson_interval(c + 1, c + d + 1)
    assert first[1:] == pytest.approx(stats.binomtest(a, a + b + 1).proportion_ci(method="wilson"))
    newcombe = confint_proportions_2indep(a, a + b + 1, c + 1, c + d + 1, method="newcomb")
    assert compute_difference_interval(first, second)[1:] == pytest.approx(newcombe)


def test_mean_interval_matches_scipy():
    sample = np.random.default_rng(0).normal(size=9)
    assert compute_mean_interval(sample)[1:] == pytest.approx(
        stats.ttest_1samp(sample, 0).confidence_interval()
    )
