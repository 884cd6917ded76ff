import numpy as np
import pytest

from confaudit.stats.jackknife import compute_jackknife, estimate_clustered_share
from tests.analysis.reviews.review_scenarios import compute_coverage


def test_compute_jackknife_gives_standard_variance_for_mean():
    values = np.random.default_rng(2).normal(size=20)
    _, covariance = compute_jackknife(np.divide, values, np.ones(20))
    assert covariance.item() == pytest.approx(values.var(ddof=1) / 20)


def test_clustered_share_has_nominal_coverage_with_constant_clusters():
    rng, reviewer = np.random.default_rng(1), np.repeat(np.arange(100), 5)
    intervals = [
        estimate_clustered_share((rng.random(100) < 0.1)[reviewer] * 1.0, reviewer) for _ in range(400)
    ]
    assert 0.92 <= compute_coverage(intervals, 0.1) <= 0.985
