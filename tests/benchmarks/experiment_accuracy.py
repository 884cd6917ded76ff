"""Measure the all-reviews test: `python -m tests.benchmarks.experiment_accuracy [RUNS]`."""

import sys
import zlib
from functools import cache

import numpy as np

from confaudit import Scenario
from confaudit.experiment.designs.balanced import generate_allocations, pick_allocation
from confaudit.simulation.scenario import draw_assignment, draw_group
from confaudit.stats.experiment.all_reviews import RandomizedReviews, run_all_reviews_test
from confaudit.stats.experiment.attrition import compute_selection_margin, run_attrition_test
from confaudit.stats.experiment.panels import Panels
from confaudit.stats.experiment.randomization import Randomization
from confaudit.stats.intervals import ALPHA
from tests.benchmarks.hard_experiments import BIASED, HELD_OUT, UNBIASED

RUNS_PER_DESIGN = 250


@cache
def draw_design(papers, reviewers, reviews_per_paper, design_index):
    """Return an assignment and its candidates: 2,000 as in a plan or, to save time at a large venue, 500."""
    rng = np.random.default_rng([papers, design_index])
    paper, reviewer = draw_assignment(Scenario(papers, reviewers, reviews_per_paper), rng)
    candidates = generate_allocations(paper, reviewer, reviewers, rng, 2000 if papers < 1000 else 500)
    return paper, reviewer, candidates, candidates.astype(float), Panels(paper, reviewer, candidates)


def run_trial(experiment, design_index, rng):
    """Return the estimate, its bounds, whether it is significant, whether it is `bias`, and the truth."""
    scenario = experiment.scenario
    sizes = scenario.papers, scenario.reviewers, scenario.reviews_per_paper
    paper, reviewer, candidates, float_candidates, panels = draw_design(*sizes, design_index)
    group = draw_group(scenario, rng)
    group = np.sort(group) if experiment.is_group_clustered else group
    randomization = Randomization(pick_allocation(candidates, rng), float_candidates)
    scores, is_missing, truth = experiment.draw_scores(
        group, paper, reviewer, randomization.single_blind, rng
    )
    if is_missing.any():
        panels = Panels(paper[~is_missing], reviewer[~is_missing], candidates)
    reviews = RandomizedReviews(panels, randomization, scores[~is_missing])
    (effect,) = run_all_reviews_test(reviews, [(group, ~group)])
    (attrition,) = run_attrition_test(reviewer, is_missing, [(group[paper], ~group[paper])], randomization)
    is_selected = attrition is not None and attrition.p_value <= ALPHA
    margin = (
        compute_selection_margin(attrition.ci_low, attrition.ci_high, np.ptp(scores)) if is_selected else 0
    )
    is_significant = effect.p_value <= ALPHA
    is_bias = is_significant and not effect.is_explainable and not is_selected
    return effect.estimate, effect.ci_low - margin, effect.ci_high + margin, is_significant, is_bias, truth


def measure_experiment(experiment, runs, seed):
    rng = np.random.default_rng(seed)
    trials = [run_trial(experiment, run // RUNS_PER_DESIGN, rng) for run in range(runs)]
    estimate, low, high, is_significant, is_bias, truth = np.array(trials).T
    return {
        "bias": is_bias.mean(),
        "significant": is_significant.mean(),
        "coverage": np.mean((low <= truth.mean()) & (truth.mean() <= high)),
        "truth": truth.mean(),
        "estimate": estimate.mean(),
    }


def print_tables(runs):
    for experiments in (BIASED, UNBIASED, HELD_OUT):
        print("\n| Experiment | Papers | `bias` | Significant | Coverage | True effect | Mean estimate |")
        print("|---" * 7 + "|")
        for name, experiment in experiments.items():
            figures = measure_experiment(experiment, runs, zlib.crc32(name.encode()))
            cells = (
                "{bias:.1%} | {significant:.1%} | {coverage:.1%} | {truth:.2f} | {estimate:.2f}".format_map(
                    figures
                )
            )
            print(f"| {name} | {experiment.scenario.papers:,} | {cells} |", flush=True)


if __name__ == "__main__":
    print_tables(int(sys.argv[1]) if sys.argv[1:] else 1000)
