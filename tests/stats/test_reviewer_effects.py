import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.linalg import helmert
from scipy.optimize import minimize_scalar

from confaudit.analysis.context import Context
from confaudit.analysis.reviews.calibration import fit_calibration
from confaudit.simulation.scenario import Scenario
from confaudit.stats.reviewer_effects import estimate_leniency
from tests.analysis.reviews.hard_scenarios import draw_uneven_reviews
from tests.analysis.reviews.review_scenarios import run_calibration_trial
from tests.simulation.venues import simulate_venue

SMALL_SCENARIO = Scenario(papers=80, reviewers=30, reviewer_sd=1.2, no_shows=0.15)


def test_calibration_predictions_and_errors_match_dense_least_squares():
    fit = fit_calibration(Context(simulate_venue(SMALL_SCENARIO, np.random.default_rng(0))[0]))
    paper, score, variances = fit.sample.paper, fit.sample.score, fit.variances
    incidence = paper == np.arange(len(fit.sample))[:, None]
    covariance = variances.quality * (paper == paper[:, None])
    covariance += variances.leniency * (fit.reviewer == fit.reviewer[:, None])
    covariance += variances.noise * np.eye(paper.size)
    mean = sm.GLS(score, np.ones(paper.size), sigma=covariance).fit().params[0]
    gain = variances.quality * incidence @ np.linalg.inv(covariance)
    assert fit.predict_quality() == pytest.approx(mean + gain @ (score - mean), abs=1e-6)
    expected_errors = np.sqrt(variances.quality * (1 - np.diag(gain @ incidence.T)))
    assert fit.compute_standard_errors() == pytest.approx(expected_errors, rel=0.1)


@pytest.mark.parametrize("reviewer_sd", [0, 1.0])
def test_calibration_intervals_have_nominal_coverage(reviewer_sd):
    rng, scenario = np.random.default_rng(2), Scenario(200, 120, scale=(), reviewer_sd=reviewer_sd)
    trial_means = pd.DataFrame([run_calibration_trial(scenario, rng) for _ in range(100)]).mean()
    assert (trial_means[["papers", "leniency", "noise", "share"]] >= 0.9).all()
    assert trial_means["papers"] < 0.97 and trial_means["calibrated"] < 1.01 * trial_means["shrunk"]


@pytest.mark.parametrize(("paper_count", "reviewer_count", "tolerance"), [(150, 60, 0.003), (500, 450, 0.02)])
def test_estimate_leniency_matches_dense_reml_with_uneven_loads(paper_count, reviewer_count, tolerance):
    load_weights = np.r_[reviewer_count, np.ones(reviewer_count - 1)]
    sample, reviewer = draw_uneven_reviews(paper_count, load_weights, 0.6, np.random.default_rng(3))
    contrasts = np.kron(np.eye(paper_count), helmert(3))
    eigenvalues, vectors = np.linalg.eigh(contrasts @ (reviewer == reviewer[:, None]) @ contrasts.T)
    squares = (vectors.T @ contrasts @ sample.score) ** 2

    def compute_profile_deviance(leniency_sd):
        def compute_deviance(noise):
            variances = noise + leniency_sd**2 * eigenvalues
            return np.sum(np.log(variances) + squares / variances)

        return minimize_scalar(compute_deviance, bounds=(0.1, 5)).fun

    grid = np.linspace(0.2, 1.1, 901)
    deviances = np.array([compute_profile_deviance(value) for value in grid])
    inside = grid[deviances <= deviances.min() + 3.8415]
    expected = grid[deviances.argmin()], inside.min(), inside.max()
    assert estimate_leniency(sample, reviewer).leniency_sd == pytest.approx(expected, abs=tolerance)
