import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import f_oneway

from confaudit.stats.anova import compute_krippendorff_alpha, fit_anova
from confaudit.stats.score_arrays import ScoreArrays
from tests.analysis.reviews.review_scenarios import (
    COARSE,
    REFERENCE,
    ReviewScenario,
    compute_coverage,
    split_scores_by_paper,
)


def test_compute_krippendorff_alpha_uses_linear_memory_with_distinct_scores():
    sample, _ = REFERENCE.replace_settings(scale=()).draw_sample(30_000, np.random.default_rng(0))
    tracemalloc.start()
    compute_krippendorff_alpha(sample, ordinal=True)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 200 * sample.score.size


def test_fit_anova_mean_squares_match_scipy():
    sample, _ = ReviewScenario(review_counts=(1, 2, 5)).draw_sample(200, np.random.default_rng(1))
    anova = fit_anova(sample)
    assert anova.mean_square_between / anova.parameters[2] == pytest.approx(
        f_oneway(*split_scores_by_paper(sample)).statistic
    )


def test_fit_anova_recovers_variance_components_with_skewed_quality():
    scenario = ReviewScenario(distribution="right_skewed", review_counts=(1, 2, 6)).replace_settings(
        scale=(), reviewer_sd=0
    )
    anova = fit_anova(scenario.draw_sample(50_000, np.random.default_rng(3))[0])
    assert (anova.quality_sd.estimate, anova.noise_sd.estimate) == pytest.approx((1.3, 1.5), abs=0.03)


def test_anova_and_alpha_intervals_have_nominal_coverage():
    def compute_intervals(sample: ScoreArrays):
        anova = fit_anova(sample)
        alphas = [compute_krippendorff_alpha(sample, ordinal=ordinal) for ordinal in (True, False)]
        return [*alphas, anova.quality_sd, anova.noise_sd, anova.reliability]

    rng, scenario = np.random.default_rng(4), replace(COARSE, review_counts=(2, 3, 4))
    replicates = np.array([compute_intervals(scenario.draw_sample(150, rng)[0]) for _ in range(300)])
    for index, expected in enumerate(compute_intervals(scenario.draw_sample(200_000, rng)[0])):
        assert 0.91 <= compute_coverage(replicates[:, index], expected.estimate) <= 0.985
