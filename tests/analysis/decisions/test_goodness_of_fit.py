import numpy as np
import pytest
from scipy import stats

from confaudit.analysis.decisions.goodness_of_fit import compute_hosmer_lemeshow
from confaudit.stats.logistic import fit_logistic


def test_compute_hosmer_lemeshow_matches_pearson_statistic_on_deciles():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 2))
    y = rng.random(300) < 1 / (1 + np.exp(-x[:, 0]))
    probabilities = fit_logistic(y, x).predict(x)
    observed, expected = (
        values[np.argsort(probabilities)].reshape(10, 30).sum(axis=1) for values in (y, probabilities)
    )
    oracle = stats.chisquare([*observed, *30 - observed], [*expected, *30 - expected], ddof=11)
    result = compute_hosmer_lemeshow(y, probabilities)
    assert (result.statistic, result.p_value) == pytest.approx(tuple(oracle))
