"""Measure the area-chair error rates in docs/validation.md.

python -m tests.benchmarks.area_chairs [RUNS] [GROUP ...], where a group is a key of `GROUPS`.
"""

import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd

from confaudit.analysis.decisions.design_matrix import DesignMatrix
from confaudit.analysis.decisions.regression import add_verdicts, compute_boosts, fit_regression
from confaudit.analysis.initial_scores import InitialScores
from tests.analysis.decisions.chair_venues import (
    REVIEW_COUNT,
    ChairScenario,
    draw_chair_sample,
    simulate_chair_venue,
)
from tests.analysis.decisions.known_decisions import get_single_finding

VENUES = {
    "plain": ChairScenario(),
    "discussion": ChairScenario(convergence=0.6),
    "group spread 1.5": ChairScenario(group_spread=1.5),
    "skew": ChairScenario(is_skewed=True),
    "tracks": ChairScenario(track_count=2),
    "confidence": ChairScenario(has_unequal_noise=True, weights_by_confidence=True),
    "shared error 0.8": ChairScenario(shared_error=0.8),
    "tracks, discussion": ChairScenario(track_count=2, convergence=0.6),
}
OTHER_VENUES = {
    "group spread 1.5, gap 0": ChairScenario(group_spread=1.5, gap=0),
    "group spread 0.6": ChairScenario(group_spread=0.6),
    "reading 100%, gap 1": ChairScenario(reading=1, gap=1),
    "400 tracks, reading 0%": ChairScenario(track_count=400, reading=0),
}
GROUPS = {
    "unbiased": {f"{name}, gap {gap}": replace(s, gap=gap) for gap in (0.3, 1) for name, s in VENUES.items()},
    "power": {
        f"tracks, discussion, gap {gap}, boost 0.6": replace(VENUES["tracks, discussion"], gap=gap, boost=0.6)
        for gap in (0.3, 1)
    },
    # Chairs who weight by confidence see more than the mean score, so their true boost is not 0.6.
    "coverage": {
        f"{name}, reading 0%, boost 0.6": replace(s, reading=0, boost=0.6, weights_by_confidence=False)
        for name, s in VENUES.items()
    },
    "other": OTHER_VENUES,
    "leniency": {
        f"{track_count} tracks, spread {spread}": ChairScenario(
            track_count=track_count, chair_spread=spread, reading=0, gap=0, convergence=0.6
        )
        for track_count in (1, 2, 40)
        for spread in (0, 0.4)
    },
}


_SCORE_COLUMNS = pd.Index(["reviews", "mean", "variance"])
_LABEL_VENUE = simulate_chair_venue(ChairScenario(papers=10))


def estimate_boosts(sample):
    """Return `ac_bias` from the final scores only, and with the initial scores.

    It starts from the design matrix, because building a `Venue` takes several times as long as the analysis.
    """
    terms, count = sample.in_group[:, None].astype(float), len(sample.track)
    design = DesignMatrix(
        term_names=("famous",),
        binary_terms={"famous": terms[:, 0]},
        terms=terms,
        paper_index=np.arange(count),
        tracks=sample.track,
        scale_factors=np.ones(count),
        scores=sample.final_scores.mean(axis=1),
        accepted=sample.accepted.astype(float),
        fit_mask=np.ones(count, dtype=bool),
        exclusions={},
    )
    regression, findings = fit_regression(design), []
    for scores, is_independent in ((sample.final_scores, False), (sample.initial_scores, True)):
        columns = [np.full(count, REVIEW_COUNT), scores.mean(axis=1), scores.var(axis=1, ddof=1)]
        table = pd.DataFrame(np.transpose(columns), columns=_SCORE_COLUMNS, copy=False)
        initial_scores = InitialScores(SimpleNamespace(paper_scores=table), is_independent)
        findings += add_verdicts(compute_boosts(_LABEL_VENUE, "ac_bias", regression, initial_scores))
    return findings


def measure_boost(scenario, run_count):
    results = []
    for seed in range(run_count):
        first, second = estimate_boosts(draw_chair_sample(scenario, seed))
        is_covered = first.ci_low <= scenario.boost <= first.ci_high
        results.append([first.verdict == "association", second.verdict == "association", is_covered])
    final_rate, initial_rate, coverage = np.mean(results, axis=0)
    # The fitted boost has a true value only if the chairs see nothing but the scores.
    suffix = "" if scenario.reading else f", covered {coverage:.1%}"
    return f"association {final_rate:.1%} (final scores only), {initial_rate:.1%} (initial scores){suffix}"


def measure_leniency(scenario, run_count):
    venues = (simulate_chair_venue(scenario, seed) for seed in range(run_count))
    findings = [get_single_finding(venue, "ac_leniency") for venue in venues]
    association_rate = np.mean([f.verdict == "association" for f in findings])
    coverage = np.mean([f.ci_low <= scenario.chair_spread <= f.ci_high for f in findings])
    mean_estimate = np.mean([f.estimate for f in findings])
    return f"mean {mean_estimate:.2f}, covered {coverage:.1%}, association {association_rate:.1%}"


if __name__ == "__main__":
    run_count = int(sys.argv[1]) if sys.argv[1:] else 1000
    for group in sys.argv[2:] or GROUPS:
        measure = measure_leniency if group == "leniency" else measure_boost
        for name, scenario in GROUPS[group].items():
            print(f"{group}: {name}: {measure(scenario, run_count)}", flush=True)
