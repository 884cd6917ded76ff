"""Run simulated experiments through the real hypothesis tests, and count the outcomes."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
from numpy.random import Generator

from confaudit.arrays import BoolArray, IntArray
from confaudit.simulation.design_draws import DesignDraw, DesignSampler
from confaudit.simulation.reviewer_models import ReviewerModel, SimulatedReviews
from confaudit.stats.experiment.all_reviews import GroupEffect, RandomizedReviews, run_all_reviews_test
from confaudit.stats.experiment.attrition import run_attrition_test
from confaudit.stats.experiment.disagreement import run_disagreement_test
from confaudit.stats.experiment.hypothesis_results import Effect, Untestable
from confaudit.stats.experiment.matching import match_reviews
from confaudit.stats.experiment.panels import Panels
from confaudit.stats.experiment.randomization import Randomization
from confaudit.stats.intervals import ALPHA
lazy from confaudit.stats.experiment.tomkins import run_tomkins_test

ALL_REVIEWS_TESTS = ("all_reviews", "all_reviews_votes")
TEST_NAMES = frozendict(
    tomkins="Tomkins",
    disagreement="Disagreement",
    all_reviews="All-reviews on scores",
    all_reviews_votes="All-reviews on votes",
)


def split_runs(runs: int, max_batch_size: int) -> list[int]:
    """Return the sizes of the fewest nearly equal batches that add up to `runs`."""
    return [len(batch) for batch in np.array_split(np.arange(runs), math.ceil(runs / max_batch_size))]


def count_successes(
    models: Sequence[ReviewerModel],
    sampler: DesignSampler,
    tests: Sequence[str],
    runs: int,
    rng: Generator,
    *,
    alpha: float = ALPHA,
    true_effect: float | None = None,
) -> IntArray:
    """Count, by model and test, the runs that report bias or, given `true_effect`, whose interval covers it.

    `models` must have equal sizes. They share each run's draw and noise, so a curve over them is smooth.
    """
    in_group, is_coverage = models[0].draw_group(rng), true_effect is not None
    counts = np.zeros((len(models), len(tests)), dtype=np.int64)
    for draw in islice(sampler(models[0], in_group, rng), runs):
        seed, single_blind = rng.integers(2**63), draw.single_blind[draw.reviewer]
        for row, model in enumerate(models):
            run_rng = np.random.default_rng(seed)
            reviews = model.draw_reviews(in_group, draw.paper, draw.reviewer, single_blind, run_rng)
            for column, test in enumerate(tests):
                effect = _run_test(test, draw, in_group, reviews, alpha, with_intervals=is_coverage)
                counts[row, column] += isinstance(effect, Effect) and _is_success(effect, alpha, true_effect)
    return counts


def _is_success(effect: Effect, alpha: float, true_effect: float | None) -> bool:
    if true_effect is None:
        return effect.p_value <= alpha and not (isinstance(effect, GroupEffect) and effect.is_explainable)
    low, high = effect.ci_low, effect.ci_high
    return low is not None and high is not None and low <= true_effect <= high


def _run_test(
    test: str,
    draw: DesignDraw,
    in_group: BoolArray,
    reviews: SimulatedReviews,
    alpha: float,
    *,
    with_intervals: bool,
) -> Effect | Untestable | None:
    delivered = reviews.delivered
    paper, reviewer, vote = draw.paper[delivered], draw.reviewer[delivered], reviews.vote[delivered]
    if test == "tomkins":
        single_blind, estimate = draw.single_blind[reviewer], reviews.estimate[delivered]
        return run_tomkins_test(paper, single_blind, estimate, vote, in_group[paper], alpha=alpha)
    if test == "disagreement":
        assert draw.pairs is not None
        if draw.rematch and not delivered.all():
            matches = match_reviews(paper, reviewer, draw.single_blind[reviewer], in_group[paper])
            sb, db = np.flatnonzero(delivered)[np.array(matches)]
        else:
            sb, db = np.array(draw.pairs)[:, delivered[draw.pairs[0]] & delivered[draw.pairs[1]]]
        return run_disagreement_test(
            reviews.vote[sb], reviews.vote[db], in_group[draw.paper[sb]], alpha=alpha
        )
    assert draw.candidates is not None and draw.panels is not None
    randomization, score = Randomization(draw.single_blind, draw.candidates), reviews.score[delivered]
    panels = draw.panels if delivered.all() else Panels(paper, reviewer, draw.candidates)
    sample = RandomizedReviews(panels, randomization, score)
    if test == "all_reviews_votes":
        sample = replace(sample, value=vote.astype(float), score=score)
    (effect,) = run_all_reviews_test(
        sample, [(in_group, ~in_group)], alpha=alpha, with_intervals=with_intervals
    )
    if isinstance(effect, GroupEffect) and effect.p_value <= alpha and not delivered.all():
        masks = in_group[draw.paper], ~in_group[draw.paper]
        (attrition,) = run_attrition_test(draw.reviewer, ~delivered, [masks], randomization, alpha=alpha)
        if attrition and attrition.p_value <= alpha:
            return replace(effect, is_explainable=True)
    return effect
