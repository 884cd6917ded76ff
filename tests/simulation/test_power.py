import math
import re

import numpy as np
import pytest
from scipy.stats import norm

import confaudit
from confaudit import Scenario
from confaudit.simulation.power import estimate_power
from tests.simulation.venues import simulate_venue

SCORES_TEST_ONLY = {"balanced": ("all_reviews",)}


@pytest.mark.parametrize("papers", [500, 20_000])
def test_estimate_power_detectable_bias_matches_normal_approximation(papers):
    """With noise of sd 1 alone, a paper with two reviews in each arm gives a contrast of variance 1."""
    scenario = Scenario(papers, papers, reviewer_sd=0, noise_sd=1, scale=(), bias=0.3)
    normal_bias = (norm.ppf(0.975) + norm.ppf(0.8)) / math.sqrt(papers * 0.3 * 0.7)
    assert estimate_power(scenario, SCORES_TEST_ONLY).detectable["bias"].item() == pytest.approx(
        1.03 * normal_bias, rel=0.1
    )


@pytest.mark.parametrize(("papers", "prefix"), [(60, "is too small"), (1000, "is worth running:")])
def test_estimate_power_sentence_depends_on_power(papers, prefix):
    study = estimate_power(Scenario(papers, papers, bias=0.6), SCORES_TEST_ONLY, runs=60)
    assert study.sentence.startswith(f"This experiment {prefix}")


def test_power_command_overrides_venue_with_options_and_writes_chart(cli, tmp_path):
    venue, _ = simulate_venue(Scenario(reviews_per_paper=3), np.random.default_rng(0))
    confaudit.write_venue(venue, tmp_path / "last-year")
    result = cli(
        "power", tmp_path / "last-year", "--papers", 200, "--runs", 20, "--out", tmp_path / "power.html"
    )
    assert result.stdout.startswith("200 papers, 160 reviewers, 3 reviews a paper")
    assert all(design in result.stdout for design in ("balanced", "paired", "random"))
    assert "<svg" in (tmp_path / "power.html").read_text()


def test_power_rescales_bias_and_names_scale_for_fewer_scale_points():
    study = confaudit.power(scale_points=5, papers=100, runs=5)
    assert (study.scenario.scale, study.scenario.bias) == ((1, 2, 3, 4, 5), 0.27)
    assert study.sentence.endswith("a typical 5-point scale.")


def test_power_command_names_field_and_value_for_invalid_scenario(cli):
    result = cli("power", "--group-share", 0)
    assert result.exit_code == 1 and "group_share (0.0)" in result.stderr


def test_estimate_power_advises_same_size_whatever_size_is_asked_and_that_size_has_target_power():
    scenarios = [Scenario(papers, papers * 4 // 5, bias=0.6) for papers in (50, 150)]
    sentences = [estimate_power(scenario, SCORES_TEST_ONLY, runs=150).sentence for scenario in scenarios]
    (papers,) = {int(re.search(r"about (\d+) papers", sentence)[1]) for sentence in sentences}
    curves = estimate_power(
        Scenario(papers, papers * 4 // 5, bias=0.6), SCORES_TEST_ONLY, runs=150, seed=1
    ).curves
    assert 280 <= papers <= 370
    assert curves["power"][curves["bias"] == 0.6].item() == pytest.approx(0.8, abs=0.09)
