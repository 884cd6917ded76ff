import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit
from statsmodels.discrete.conditional_models import ConditionalLogit

from confaudit.stats.stratified_logistic import fit_stratified_logistic

RNG = np.random.default_rng(0)
X, STRATA = RNG.normal(size=(300, 2)), np.arange(300) % 3
Y = (RNG.random(300) < expit(X[:, 0] + STRATA - 1)).astype(float)


def test_fit_stratified_logistic_matches_glm_with_indicators_for_large_strata():
    columns, clusters = np.column_stack([X, np.ones(300), STRATA == 1, STRATA == 2]), np.arange(300) // 2
    model, fit = sm.GLM(Y, columns, sm.families.Binomial()), fit_stratified_logistic(Y, X, STRATA)
    glm = model.fit(tol=1e-12)
    assert [*fit.reference.coefficients, *fit.offsets[1:]] == pytest.approx(glm.params)
    assert fit.reference.covariance == pytest.approx(glm.cov_params()[:3, :3], abs=1e-7)
    assert fit.predict(X, STRATA) == pytest.approx(glm.fittedvalues)
    clustered = model.fit(
        tol=1e-12, cov_type="cluster", cov_kwds={"groups": clusters, "use_correction": False}
    )
    covariance = fit.compute_clustered_covariance(Y, X, STRATA, clusters)
    assert covariance == pytest.approx(clustered.cov_params()[:3, :3], abs=1e-7)


@pytest.mark.filterwarnings("ignore:Dropped")
def test_fit_stratified_logistic_matches_conditional_logit_for_small_strata():
    strata = np.random.default_rng(1).integers(20, size=90)
    fit = fit_stratified_logistic(Y[:90], X[:90], strata).reference
    oracle = ConditionalLogit(Y[:90], X[:90], groups=strata).fit(method="newton", disp=False)
    assert fit.coefficients[:2] == pytest.approx(oracle.params, rel=1e-5)
    assert fit.standard_errors[:2] == pytest.approx(oracle.bse, rel=1e-4)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("stratum_count", [3, 30])
def test_fit_stratified_logistic_returns_none_if_no_finite_estimate_exists(stratum_count):
    strata = np.arange(300) % stratum_count
    for column in (Y, Y * (X[:, 1] > 1), strata * 0.1, 2 * X[:, 0] + strata):
        assert fit_stratified_logistic(Y, np.column_stack([X[:, 0], column]), strata) is None
