import numpy as np
import pytest
import statsmodels.api as sm

from confaudit.stats.logistic import add_intercept, fit_logistic

RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, 2))
Y = RNG.random(300) < 1 / (1 + np.exp(-X[:, 0]))


def test_fit_logistic_matches_glm_for_rescaled_predictors():
    x = X * [1e4, 1e-3] + [5e4, 1]
    fit, glm = fit_logistic(Y, x), sm.GLM(Y, add_intercept(x), sm.families.Binomial()).fit(tol=1e-12)
    assert fit.coefficients == pytest.approx(glm.params, rel=1e-6)
    assert fit.standard_errors == pytest.approx(glm.bse, rel=1e-5)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "column",
    [np.ones(300), 2 * X[:, 0] + 1, Y, Y & (X[:, 1] > 1), ~Y & (np.arange(300) < 3)],
    ids=["constant", "collinear", "separated", "group all accepted", "small group all rejected"],
)
def test_fit_logistic_returns_none_without_warning_if_no_finite_estimate_exists(column):
    assert fit_logistic(Y, np.column_stack([X[:, 0], column])) is None
