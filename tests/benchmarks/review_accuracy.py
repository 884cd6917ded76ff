"""Measure the accuracy and coverage that docs/validation.md reports.

Run it from the repository root: python -m tests.benchmarks.review_accuracy [RUNS [STUDY...]]
"""

import math
import sys
from dataclasses import replace

import numpy as np

from confaudit.simulation.scenario import Scenario
from confaudit.stats.anova import compute_krippendorff_alpha, fit_anova
from confaudit.stats.reproducibility.estimators import fit_estimator
from confaudit.stats.reviewer_effects import estimate_leniency
from tests.analysis.reviews import hard_scenarios
from tests.analysis.reviews.review_scenarios import (
    COARSE,
    REFERENCE,
    SCENARIOS,
    compute_coverage,
    run_calibration_trial,
)

PAPER_COUNT = 2500


def print_row(*cells):
    print("|", " | ".join(cells), "|")


def measure_reproducibility(run_count, rng):
    print_row("Venue", "Truth", "`corrected`", "Within 3 points", "Coverage", "`published`", "`anova`")
    informed_chairs = {
        "area chairs see true quality (60% of their view)": REFERENCE.replace_settings(chair_reading=0.6)
    }
    for name, scenario in (SCENARIOS | informed_chairs).items():
        true_value = scenario.simulate_reproducibility(1_000_000)
        estimators = [fit_estimator(*scenario.draw_sample(PAPER_COUNT, rng)) for _ in range(run_count)]
        corrected = np.array([estimator.estimate_corrected() for estimator in estimators])
        other_estimates = np.array(
            [[e.estimate_published().estimate, e.estimate_anova().estimate] for e in estimators[:20]]
        )
        errors = [f"{100 * (e.mean() - true_value):+.1f}" for e in (corrected[:, 0], *other_estimates.T)]
        within_tolerance = np.mean(np.abs(corrected[:, 0] - true_value) <= 0.03)
        print_row(
            name,
            f"{true_value:.1%}",
            errors[0],
            f"{within_tolerance:.0%}",
            f"{compute_coverage(corrected, true_value):.0%}",
            *errors[1:],
        )


def estimate_reproducibility(sample, accepted):
    estimator = fit_estimator(sample, accepted)
    return {
        "`corrected`": estimator.estimate_corrected(),
        "`corrected`, 8 reviewers": estimator.estimate_corrected(panel_size=8),
        "`corrected`, limit": estimator.estimate_corrected(panel_size=math.inf),
        "`corrected`, at 35% accepted": estimator.estimate_corrected(rate=0.35),
        "`published`": estimator.estimate_published(),
        "`anova`": estimator.estimate_anova(),
    }


def estimate_agreement(sample, _):
    anova, multi_review = fit_anova(sample), sample.select_papers(sample.review_counts > 1)
    return {
        "alpha, ordinal": compute_krippendorff_alpha(multi_review, ordinal=True),
        "alpha, interval": compute_krippendorff_alpha(multi_review, ordinal=False),
        "sd of quality": anova.quality_sd,
        "sd of noise": anova.noise_sd,
        "reliability": anova.reliability,
    }


def measure_coverage(run_count, rng):
    """Compare each interval with its estimate on a million papers. Fast statistics get 10 * `run_count`."""
    scenario, paper_counts = replace(COARSE, review_counts=(2, 3, 3, 3, 4)), (100, 500, PAPER_COUNT)
    print_row("Figure", *(f"{n:,} papers" for n in paper_counts))
    for compute_intervals, replicate_count in (
        (estimate_reproducibility, run_count),
        (estimate_agreement, 10 * run_count),
    ):
        true_values = compute_intervals(*scenario.draw_sample(1_000_000, rng))
        replicates_by_size = [
            [compute_intervals(*scenario.draw_sample(n, rng)) for _ in range(replicate_count)]
            for n in paper_counts
        ]
        for name, true_value in true_values.items():
            print_row(
                name,
                *(
                    f"{compute_coverage([s[name] for s in replicates], true_value.estimate):.0%}"
                    for replicates in replicates_by_size
                ),
            )


def measure_calibration(run_count, rng):
    base = Scenario(scale=())
    scenarios = {
        "5 papers a reviewer": base,
        "leniency as large as noise": replace(base, reviewer_sd=1.5),
        "no leniency": replace(base, reviewer_sd=0),
        "2 papers a reviewer": replace(base, reviewers=1000),
        "60 papers, 12 reviewers": replace(base, papers=60, reviewers=12),
    }
    print_row("Venue", "Raw", "Shrunk", "Calibrated", "Papers covered", "`leniency`", "`noise`", "`share`")
    for name, scenario in scenarios.items():
        results = np.mean(
            [list(run_calibration_trial(scenario, rng).values()) for _ in range(run_count)], axis=0
        )
        print_row(
            name, *(f"{error:.2f}" for error in results[:3]), *(f"{share:.0%}" for share in results[3:])
        )


def measure_discussion(run_count, rng):
    base = hard_scenarios.DiscussionScenario(convergence=0.5)
    scenarios = {
        "scores move half way to their mean": base,
        "scores move 90% of the way": replace(base, convergence=0.9),
        "half way; a review's reliability is 0.6": replace(base, noise_sd=1.06),
        "half way; a review's reliability is 0.2": replace(base, quality_sd=0.83),
        "half way; two tracks, with 10 and 5 points": replace(base, tracks=hard_scenarios.TWO_SCALES),
        "half way; ten tracks of 20 papers": replace(base, tracks=hard_scenarios.SMALL_TRACKS),
    }
    print_row("Venue", "Truth", "Initial scores: error", "Coverage", "Final scores: error", "Coverage")
    for name, scenario in scenarios.items():
        true_value, cells = scenario.simulate_reproducibility(), []
        rounds = [scenario.draw_round(200, rng) for _ in range(run_count)]
        for use_final_scores in (False, True):
            intervals = np.array(
                [
                    hard_scenarios.estimate_reproducibility(r, use_final_scores=use_final_scores)
                    for r in rounds
                ]
            )
            error = 100 * (intervals[:, 0].mean() - true_value)
            cells += [f"{error:+.1f}", f"{compute_coverage(intervals, true_value):.1%}"]
        print_row(name, f"{true_value:.1%}", *cells)


def measure_uneven_loads(run_count, rng):
    designs = {
        "60 papers, 12 reviewers": (60, np.ones(12)),
        "200 papers, 150 reviewers; one reviews most papers": (200, np.r_[150, np.ones(149)]),
        "600 papers, 500 reviewers; loads follow Zipf's law": (600, 1 / np.arange(1, 501)),
    }
    print_row("Venue", "Leniency", "Mean upper bound", "`leniency`", "`noise`", "`share`")
    for name, (paper_count, load_weights) in designs.items():
        for sd in (0, 0.5):
            fits = [
                estimate_leniency(*hard_scenarios.draw_uneven_reviews(paper_count, load_weights, sd, rng))
                for _ in range(run_count)
            ]
            true_values = {"leniency_sd": sd, "noise_sd": 1, "share": sd**2 / (1 + sd**2)}
            coverages = [
                compute_coverage([getattr(f, key) for f in fits], v) for key, v in true_values.items()
            ]
            upper_bound = np.mean([fit.leniency_sd.ci_high for fit in fits])
            print_row(name, str(sd), f"{upper_bound:.2f}", *(f"{share:.1%}" for share in coverages))


STUDIES = frozendict(
    reproducibility=measure_reproducibility,
    coverage=measure_coverage,
    calibration=measure_calibration,
    discussion=measure_discussion,
    loads=measure_uneven_loads,
)

if __name__ == "__main__":
    for study_name in sys.argv[2:] or STUDIES:
        STUDIES[study_name](int(sys.argv[1]) if sys.argv[1:] else 200, np.random.default_rng(0))
        print()
