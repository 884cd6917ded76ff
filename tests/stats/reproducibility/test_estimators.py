import math
from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit

from confaudit.stats.anova import fit_anova
from confaudit.stats.reproducibility.estimators import fit_estimator
from tests.analysis.reviews.review_scenarios import COARSE, REFERENCE, SCENARIOS, compute_coverage


@pytest.mark.parametrize("name", SCENARIOS)
def test_estimate_corrected_is_within_three_points_of_two_simulated_rounds(name):
    estimator = fit_estimator(*SCENARIOS[name].draw_sample(10_000, np.random.default_rng(0)))
    expected = SCENARIOS[name].simulate_reproducibility()
    assert estimator.estimate_corrected().estimate == pytest.approx(expected, abs=0.03)
    assert estimator.estimate_published().estimate > expected


@pytest.mark.parametrize(
    ("size", "simulated_size", "paper_count"), [(1, 1, 60_000), (6, 6, 60_000), (math.inf, 150, 15_000)]
)
def test_estimate_corrected_matches_simulation_for_other_panel_sizes(size, simulated_size, paper_count):
    estimator = fit_estimator(*COARSE.draw_sample(10_000, np.random.default_rng(1)))
    expected = replace(COARSE, review_counts=(simulated_size,)).simulate_reproducibility(paper_count)
    assert estimator.estimate_corrected(panel_size=size).estimate == pytest.approx(expected, abs=0.03)


def test_estimate_corrected_matches_simulation_without_review_noise():
    scenario = REFERENCE.replace_settings(noise_sd=0, reviewer_sd=0, scale=(), chair_sd=1)
    estimator = fit_estimator(*scenario.draw_sample(3000, np.random.default_rng(2)))
    assert estimator.estimate_corrected().estimate == pytest.approx(
        scenario.simulate_reproducibility(), abs=0.03
    )


def test_estimator_intervals_have_nominal_coverage_and_bounded_width():
    rng = np.random.default_rng(4)
    scenario = replace(COARSE, review_counts=(2, 3, 3, 4))
    large_fit = fit_estimator(*scenario.draw_sample(100_000, rng))
    estimators = [fit_estimator(*scenario.draw_sample(400, rng)) for _ in range(80)]
    expected_by_method = {
        "corrected": scenario.simulate_reproducibility(),
        "published": large_fit.estimate_published()[0],
        "anova": large_fit.estimate_anova()[0],
    }
    for method, expected in expected_by_method.items():
        intervals = np.array([getattr(estimator, f"estimate_{method}")() for estimator in estimators])
        assert compute_coverage(intervals, expected) >= 0.9
        assert np.mean(intervals[:, 2] - intervals[:, 1]) / 3.92 < 1.7 * intervals[:, 0].std()


def test_estimate_published_and_estimate_anova_match_monte_carlo():
    rng, draw_count = np.random.default_rng(5), 150_000
    sample, accepted = replace(COARSE, review_counts=(2, 3, 3, 3, 4)).draw_sample(600, rng)
    intercept, slope = sm.Logit(accepted, sm.add_constant(sample.means)).fit(disp=False).params

    def simulate_two_rounds(quality, noise):
        first, second = rng.random((2, draw_count)) < expit(
            intercept + slope * (quality + noise.mean(axis=2))
        )
        return second[first].mean()

    quality, noise = rng.choice(sample.means, draw_count), np.empty((2, draw_count, 3))
    for mean in np.unique(quality):
        deviations = sample.deviations[np.abs(sample.means[sample.paper] - mean) <= 1 + 1e-9]
        noise[:, quality == mean] = rng.choice(deviations, (2, np.sum(quality == mean), 3))
    estimator = fit_estimator(sample, accepted)
    assert estimator.estimate_published().estimate == pytest.approx(
        simulate_two_rounds(quality, noise), abs=0.007
    )
    mean, between, within = fit_anova(sample).parameters
    expected = simulate_two_rounds(
        rng.normal(mean, between**0.5, draw_count), rng.normal(0, within**0.5, noise.shape)
    )
    assert estimator.estimate_anova().estimate == pytest.approx(expected, abs=0.007)
