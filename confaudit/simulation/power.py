"""The power of each design, and the smallest bias that it detects, for an experiment of a given size."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtri

from confaudit.arrays import IntArray
from confaudit.errors import ConfauditError
from confaudit.experiment.designs.registry import DESIGNS
from confaudit.progress import show_progress
from confaudit.simulation import design_draws
from confaudit.simulation.reviewer_models import ReviewerModel
from confaudit.simulation.scenario import Scenario
from confaudit.simulation.trials import TEST_NAMES, count_successes, split_runs
from confaudit.stats.intervals import ALPHA, compute_wilson_interval

TARGET_POWER = 0.8
_MIN_GROUP_PAPERS = 40
_MAX_RUNS_PER_DRAW = 150
# The search for the required size starts at these multiples of the normal approximation's.
_TYPICAL_SIZE_FACTORS = frozendict(all_reviews=1.0, all_reviews_votes=2.0, disagreement=8.0)
_MAX_SIZE_ITERATIONS = 4
_MIN_SIMULATED_PAPERS = 20


@dataclass(frozen=True)
class _DesignSettings:
    sampler: design_draws.DesignSampler
    max_papers: int = 4000
    """A larger venue is simulated at this size with a larger bias, as power depends on bias * sqrt(size)."""
    bias_grid: Sequence[float] = (0, 2, 4, 6, 8, 10, 12)
    """In standard errors of the all-reviews estimate, and dense where the design's power curve is steep."""


_DESIGN_SETTINGS = frozendict(
    balanced=_DesignSettings(design_draws.sample_balanced_fast, 800, (0, 1, 2, 2.6, 3.2, 4, 5.5, 12)),
    paired=_DesignSettings(design_draws.sample_paired),
    random=_DesignSettings(design_draws.sample_random),
)


@dataclass(frozen=True)
class PowerStudy:
    scenario: Scenario
    """Its `bias` is the smallest that the chairs want to detect."""
    runs: int
    alpha: float
    curves: pd.DataFrame = field(repr=False)
    """design, test, bias, power, ci_low, ci_high."""
    detectable: pd.DataFrame = field(repr=False)
    """design, test, and the bias detected with 80% power: NaN if no simulated bias reaches that."""
    sentence: str
    """Whether the first design and test are worth running."""

    def add_noise_assumption(self, noise_source: str) -> PowerStudy:
        return replace(self, sentence=f"{self.sentence} That assumes the noise of {noise_source}.")


def estimate_power(
    scenario: Scenario,
    tests_by_design: Mapping[str, Sequence[str]] | None = None,
    *,
    runs: int = 300,
    alpha: float = ALPHA,
    seed: int = 0,
) -> PowerStudy:
    """Simulate the tests (by default all) over a grid of biases, for one property with no correction."""
    if scenario.reviews_per_paper < 2 or scenario.bias <= 0 or runs < 1 or not 0 < alpha < 1:
        raise ConfauditError(
            f"Power needs reviews_per_paper ({scenario.reviews_per_paper}) of at least 2, bias "
            f"({scenario.bias}) above 0, runs ({runs}) of at least 1 and alpha ({alpha}) between 0 and 1."
        )
    tests_by_design = tests_by_design or {name: design.analyses for name, design in DESIGNS.items()}
    rows, standard_error = [], _compute_standard_error(scenario)
    with show_progress("Simulating experiments", len(tests_by_design)) as advance:
        for design, tests in tests_by_design.items():
            biases = np.unique(
                [*np.array(_DESIGN_SETTINGS[design].bias_grid) * standard_error, scenario.bias]
            )
            counts = _count_detections(
                scenario, design, tests, list(biases), runs=runs, alpha=alpha, seed=seed
            )
            advance(1)
            for (column, row), count in np.ndenumerate(counts.T):
                rows.append((design, tests[column], biases[row], *compute_wilson_interval(int(count), runs)))
    curves = pd.DataFrame(rows, columns=["design", "test", "bias", "power", "ci_low", "ci_high"])
    by_test = curves.groupby(["design", "test"], sort=False)
    detectable = by_test.apply(lambda c: find_power_threshold(c["bias"], c["power"])).reset_index(name="bias")
    design, test, _ = detectable.iloc[0]
    estimate_size = partial(
        estimate_required_papers, scenario, design, test, runs=3 * runs, alpha=alpha, seed=seed
    )
    return PowerStudy(
        scenario, runs, alpha, curves, detectable, _format_advice(scenario, curves, detectable, estimate_size)
    )


def estimate_required_papers(
    scenario: Scenario, design: str, test: str, *, runs: int, alpha: float = ALPHA, seed: int = 0
) -> float:
    """Return the number of papers at which `test` has `TARGET_POWER`, with the same load for each reviewer.

    It simulates near that size, starting from a formula, so the result is independent of `scenario.papers`.
    Extrapolating from a small venue would carry over that venue's lower efficiency.
    """
    critical_value = -ndtri(alpha / 2)
    target_z = critical_value + ndtri(TARGET_POWER)
    papers = scenario.papers * (target_z * _compute_standard_error(scenario) / scenario.bias) ** 2
    papers *= _TYPICAL_SIZE_FACTORS[test]
    for _ in range(_MAX_SIZE_ITERATIONS):
        size = max(round(papers), _MIN_SIMULATED_PAPERS)
        reviewers = max(round(size * scenario.reviewers / scenario.papers), scenario.reviews_per_paper)
        resized = replace(scenario, papers=size, reviewers=reviewers)
        count = _count_detections(resized, design, [test], [scenario.bias], runs=runs, alpha=alpha, seed=seed)
        power = min(max(count.item() / runs, 2 * alpha), 0.99)
        papers = size * (target_z / (critical_value + ndtri(power))) ** 2
        if abs(power - TARGET_POWER) < 0.12:
            break
    return float(papers)


def _count_detections(
    scenario: Scenario,
    design: str,
    tests: Sequence[str],
    biases: Sequence[float],
    *,
    runs: int,
    alpha: float,
    seed: int,
) -> IntArray:
    """Return the number of runs that report bias, for each of `biases` (rows) and `tests` (columns)."""
    settings, rng = _DESIGN_SETTINGS[design], np.random.default_rng(seed)
    reduced = _downscale_scenario(scenario, settings.max_papers)
    bias_factor = _compute_standard_error(reduced) / _compute_standard_error(scenario)
    models = [ReviewerModel(replace(reduced, bias=bias * bias_factor)) for bias in biases]
    batch_sizes = split_runs(runs, _MAX_RUNS_PER_DRAW)
    counts = [
        count_successes(models, settings.sampler, tests, size, rng, alpha=alpha) for size in batch_sizes
    ]
    return np.sum(counts, axis=0)


def find_power_threshold(x: pd.Series, power: pd.Series) -> float:
    """Return the `x` at which `power` first reaches `TARGET_POWER`, or NaN. It interpolates probits."""
    probits = ndtri(np.clip(np.maximum.accumulate(power.to_numpy()), 0.001, 0.999))
    return float(np.interp(ndtri(TARGET_POWER), probits, x, right=np.nan))


def _compute_standard_error(scenario: Scenario) -> float:
    share, review_sd = scenario.group_share, math.hypot(scenario.noise_sd, scenario.reviewer_sd)
    delivered_count = scenario.papers * scenario.reviews_per_paper * (1 - scenario.no_shows)
    return 2 * review_sd / math.sqrt(delivered_count * share * (1 - share))


def _downscale_scenario(scenario: Scenario, max_papers: int) -> Scenario:
    papers = min(scenario.papers, max_papers)
    # A minority group shrinks less than the rest, so that it keeps up to `_MIN_GROUP_PAPERS` papers.
    minority_share = min(scenario.group_share, 1 - scenario.group_share)
    min_share = min(minority_share * scenario.papers, _MIN_GROUP_PAPERS) / papers
    share = min(max(scenario.group_share, min_share), 1 - min_share)
    # Each arm must be able to cover its half of the reviews.
    reviewers = max(math.ceil(scenario.reviewers * papers / scenario.papers), 2 * scenario.reviews_per_paper)
    return replace(scenario, papers=papers, reviewers=reviewers + reviewers % 2, group_share=share)


def _format_advice(
    scenario: Scenario, curves: pd.DataFrame, detectable: pd.DataFrame, estimate_size: Callable[[], float]
) -> str:
    design, test, min_bias = detectable.iloc[0]
    power = curves["power"][curves["bias"] == scenario.bias].iloc[0]
    frequency = "more than 99%" if power > 0.99 else f"about {power:.0%}"
    clause = (
        f"with {scenario.papers:,} papers to compare, the {design} design ({TEST_NAMES[test]}) would find a "
        f"bias of {scenario.bias:.2g} score points {frequency} of the time"
    )
    if math.isnan(min_bias):
        return f"This experiment is not worth running: {clause}, and no plausible bias four times in five."
    clause += f", and one of {min_bias:.2f} points four times in five"
    if power >= TARGET_POWER:
        return f"This experiment is worth running: {clause}."
    required_papers = float(f"{max(estimate_size(), 1.05 * scenario.papers):.2g}")
    advice = f"Finding {scenario.bias:.2g} points as often would take about {required_papers:,.0f} papers."
    if power >= 0.5:
        return f"This experiment is worth running only if a large bias is what matters: {clause}. {advice}"
    return f"This experiment is too small to be worth running: {clause}. {advice}"
