from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st

from confaudit.simulation.scenario import Scenario, draw_assignment, draw_ground_truth, draw_scores
from confaudit.stats.experiment.all_reviews import RandomizedReviews, estimate_arm_shift, run_all_reviews_test
from confaudit.stats.experiment.hypothesis_results import Untestable
from confaudit.stats.experiment.latent_scores import bin_scores, compute_latent_scores
from confaudit.stats.experiment.panels import Panels
from confaudit.stats.experiment.randomization import Randomization
from tests.benchmarks.experiment_accuracy import measure_experiment
from tests.benchmarks.hard_experiments import (
    BIASED,
    build_experiment,
    raise_sb_weight_on_quality,
    scale_shift_by_noise,
)

pytestmark = pytest.mark.filterwarnings("error")


def draw_reviews(seed, *, papers=14, reviewers=12, candidate_count=40, **scenario_fields):
    """Return reviews, a tenth of which are missing, and the mask of the group's papers."""
    rng = np.random.default_rng(seed)
    scenario = Scenario(papers, reviewers, group_share=0.5, **scenario_fields)
    truth, (paper, reviewer) = draw_ground_truth(scenario, rng), draw_assignment(scenario, rng)
    is_delivered = rng.random(len(paper)) < 0.9
    paper, reviewer = paper[is_delivered], reviewer[is_delivered]
    candidates = rng.random((candidate_count, reviewers)) < 0.5
    score = draw_scores(scenario, truth, paper, reviewer, candidates[0][reviewer], rng)
    panels, randomization = Panels(paper, reviewer, candidates), Randomization(candidates[0], candidates)
    return RandomizedReviews(panels, randomization, score), truth.group


def estimate_effect(reviews, in_group, **options):
    return run_all_reviews_test(reviews, [(in_group, ~in_group)], **options)[0]


def compute_dense_statistics(reviews, in_group):
    """Return the statistic of each candidate from dense matrices, with the ridge system solved exactly."""
    paper, reviewer, candidates = (
        reviews.panels.paper,
        reviews.panels.reviewer,
        reviews.randomization.candidates,
    )
    papers, reviewers = np.eye(paper.max() + 1)[paper], np.eye(candidates.shape[1])[reviewer]
    centering = np.eye(len(paper)) - papers @ np.linalg.pinv(papers)
    loadings, ridge = centering @ reviewers, reviews.panels.select_ridge(centering @ reviews.value)
    gram = loadings.T @ loadings + ridge * np.eye(candidates.shape[1])
    residual_maker = centering - loadings @ np.linalg.solve(gram, loadings.T)
    arms, group = reviewers @ candidates.T, in_group[paper]
    information = (arms * (residual_maker @ arms))[:, :8].mean(axis=1)
    weights = np.where(group, 1 / information[group].sum(), -1 / information[~group].sum())
    latent, _ = compute_latent_scores(bin_scores(reviews.value), group)
    statistics = (weights * (residual_maker @ latent)) @ arms
    return statistics / ((weights * (residual_maker @ (arms[:, 0] * group))) @ arms[:, 0])


@pytest.mark.parametrize("seed", range(4))
def test_all_reviews_matches_dense_ridge_regression(seed):
    reviews, in_group = draw_reviews(seed, papers=60, reviewers=50, candidate_count=400, bias=0.5)
    statistics, effect = compute_dense_statistics(reviews, in_group), estimate_effect(reviews, in_group)
    assert effect.estimate == pytest.approx(statistics[0], abs=0.01)
    assert effect.p_value == pytest.approx(np.mean(np.abs(statistics) >= abs(statistics[0])), abs=0.02)


def test_all_reviews_estimate_matches_mixed_model_on_continuous_scale():
    reviews, in_group = draw_reviews(0, papers=300, reviewers=120, bias=1, arm_shift=0.5, scale=())
    paper, reviewer = reviews.panels.paper, reviews.panels.reviewer
    table = pd.DataFrame(
        {"y": reviews.value, "paper": paper, "sb": 1 * reviews.randomization.single_blind[reviewer]}
    )
    table["treated"] = table["sb"] * in_group[paper]
    fit = smf.mixedlm("y ~ sb + treated + C(paper)", table, groups=reviewer).fit()
    assert estimate_effect(reviews, in_group).estimate == pytest.approx(
        fit.params["treated"], abs=fit.bse["treated"] / 3
    )


@given(st.integers(0, 10**6), st.booleans())
def test_all_reviews_is_exact_over_every_possible_draw(seed, is_votes):
    """With the scores fixed, at most a share `alpha` of the draws may reject at level `alpha`."""
    reviews, in_group = draw_reviews(seed, papers=40, reviewers=30, candidate_count=20)
    reviews = replace(reviews, value=1.0 * (reviews.value >= 5)) if is_votes else reviews
    candidates, groups = (
        reviews.randomization.candidates,
        [(in_group, ~in_group), (np.arange(40) < 15, np.arange(40) > 20)],
    )
    p_values = []
    for allocation in (*candidates, *~candidates):
        draw = replace(reviews, randomization=Randomization(allocation, candidates))
        effects = run_all_reviews_test(draw, groups, with_intervals=False)
        p_values.append(min(getattr(effect, "p_adjusted", 1) for effect in effects))
    assert all(np.mean(np.array(p_values) <= alpha) <= alpha for alpha in (0.05, 0.1, 0.5))


@given(st.integers(0, 10**6), st.sampled_from([0, 1, 3]), st.sampled_from([0, 1]))
def test_all_reviews_interval_excludes_zero_exactly_when_confirmed(seed, bias, arm_shift):
    sample = draw_reviews(seed, papers=40, reviewers=30, candidate_count=200, bias=bias, arm_shift=arm_shift)
    effect = estimate_effect(*sample)
    assert effect.ci_low <= effect.estimate <= effect.ci_high
    assert (effect.p_value > 0.05 or effect.is_explainable) == (effect.ci_low <= 0 <= effect.ci_high)


def test_arm_shift_equals_least_squares_with_paper_effects():
    reviews, _ = draw_reviews(1, papers=60, reviewers=50, candidate_count=200, arm_shift=2)
    single_blind = reviews.randomization.single_blind[reviews.panels.reviewer].astype(int)
    table = pd.DataFrame({"y": reviews.value, "paper": reviews.panels.paper, "sb": single_blind})
    arm_shift = estimate_arm_shift(reviews)
    assert arm_shift.estimate == pytest.approx(smf.ols("y ~ sb + C(paper)", table).fit().params["sb"])
    assert arm_shift.p_value <= 0.05 and 0 < arm_shift.ci_low < arm_shift.estimate < arm_shift.ci_high


@given(st.integers(0, 10**6), st.floats(0.1, 100), st.sampled_from([1, -1]), st.floats(-100, 100))
def test_all_reviews_changes_only_estimate_under_linear_rescaling(seed, factor, sign, offset):
    reviews, in_group = draw_reviews(seed, papers=30, reviewers=24)
    original = estimate_effect(reviews, in_group)
    rescaled = estimate_effect(replace(reviews, value=reviews.value * factor * sign + offset), in_group)
    assert rescaled.p_value == original.p_value
    assert rescaled.estimate == pytest.approx(original.estimate * factor * sign, abs=1e-6)


def test_all_reviews_is_untestable_with_constant_scores():
    reviews, in_group = draw_reviews(0)
    constant = replace(reviews, value=np.full(len(reviews.value), 0.1))
    assert estimate_effect(constant, in_group) is estimate_arm_shift(constant) is Untestable.NO_DISAGREEMENT


def test_all_reviews_is_untestable_below_min_group_size():
    reviews, _ = draw_reviews(0)
    assert estimate_effect(reviews, np.arange(14) < 4, min_group_size=5) is Untestable.TOO_FEW_PAPERS


@pytest.mark.parametrize("vary_opinions", [None, scale_shift_by_noise(0.5)])
def test_all_reviews_covers_zero_with_arm_shift_and_unequal_noise(vary_opinions):
    experiment = build_experiment(1000, vary_opinions, arm_shift=1.2, group_noise=0.5)
    figures = measure_experiment(experiment, 100, seed=0)
    assert figures["bias"] <= 0.08 and figures["coverage"] >= 0.92
    assert figures["estimate"] == pytest.approx(-0.6 if vary_opinions else 0, abs=0.05)


def test_all_reviews_is_explainable_when_one_arm_gives_more_weight_to_quality():
    figures = measure_experiment(
        build_experiment(1000, raise_sb_weight_on_quality, group_quality=2), 100, seed=0
    )
    assert figures["significant"] >= 0.8 and figures["bias"] <= 0.08


def test_all_reviews_finds_large_bias_at_small_venue():
    assert measure_experiment(BIASED["60 papers, 12 reviewers, bias 4"], 200, seed=0)["bias"] >= 0.9


def test_all_reviews_estimate_is_unbiased_when_arm_changes_variance():
    figures = measure_experiment(BIASED["Bias 1.2, and SB reviews have half the noise"], 100, seed=0)
    assert figures["estimate"] == pytest.approx(figures["truth"], rel=0.05)


def test_all_reviews_on_votes_needs_scores_to_confirm_under_arm_shift():
    reviews, in_group = draw_reviews(
        0, papers=1500, reviewers=1200, candidate_count=200, arm_shift=1, bias=1.5
    )
    votes = replace(reviews, value=1.0 * (reviews.value >= 6))
    assert estimate_effect(votes, in_group).is_explainable
    confirmed = estimate_effect(replace(votes, score=reviews.value), in_group)
    assert confirmed.p_value <= 0.05 and not confirmed.is_explainable
