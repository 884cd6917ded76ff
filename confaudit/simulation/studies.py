"""The simulation studies: Stelmakh et al.'s figures, and our designs' false-positive rates and power."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from confaudit.simulation.design_draws import (
    DesignSampler,
    sample_balanced,
    sample_balanced_fast,
    sample_paired,
    sample_random,
    sample_split_first,
)
from confaudit.simulation.reviewer_models import BiddingModel, ExpertiseModel, LogisticModel, ReviewerModel
from confaudit.simulation.scenario import Scenario
from confaudit.simulation.trials import ALL_REVIEWS_TESTS, TEST_NAMES

type ModelsByX = Iterable[tuple[float | str, ReviewerModel]]


@dataclass(frozen=True)
class Condition:
    """One model under one design: a point on a chart for each of `tests`."""

    x: float | str
    model: ReviewerModel
    sampler: DesignSampler
    tests: tuple[str, ...]
    design: str = ""
    """Set if the study compares several of our designs."""
    true_effect: float | None = None
    """If set, the rate is the interval's coverage of this value."""

    def format_label(self, test: str) -> str:
        return f"{TEST_NAMES[test]}, {self.design}" if self.design else TEST_NAMES[test]


@dataclass(frozen=True)
class Study:
    name: str
    title: str
    description: str
    x_label: str
    y_label: str
    reference_rate: float | None
    conditions: tuple[Condition, ...]


def _build_scenario(papers: int, *, load: int = 1, reviews_per_paper: int = 4) -> Scenario:
    return Scenario(papers, papers * reviews_per_paper // load, reviews_per_paper, group_share=0.5)


def _build_reference(papers: int, **overrides: Any) -> ReviewerModel:
    return ReviewerModel(Scenario(papers, reviewers=papers * 4 // 5, **overrides))


def _compare_tests(models: ModelsByX, *, sampler: DesignSampler = sample_random) -> Iterator[Condition]:
    """Yield the two published tests under `sampler`, and ours, on votes too, under the balanced design."""
    for x, model in models:
        yield Condition(x, model, sampler, ("tomkins", "disagreement"))
        yield Condition(x, model, sample_balanced_fast, ("all_reviews_votes",))


def _compare_designs(models: ModelsByX) -> Iterator[Condition]:
    for x, model in models:
        yield Condition(x, model, sample_balanced, ALL_REVIEWS_TESTS, "balanced")
        yield Condition(x, model, sample_paired, ("disagreement",), "paired")
        yield Condition(x, model, sample_random, ("disagreement",), "random")


def _build_size_study(name: str, title: str, description: str, **parameters: Any) -> Study:
    """Vary the number of papers. The rate is power if `parameters` has a `bias`, else false positives."""
    conditions = _compare_tests((n, LogisticModel(_build_scenario(n), **parameters)) for n in _PAPER_COUNTS)
    y_label, reference_rate = ("Power", None) if "bias" in parameters else ("False alarms", 0.05)
    return Study(name, title, description, "Papers", y_label, reference_rate, tuple(conditions))


def _build_null_study(name: str, title: str, text: str, x_label: str, points: Iterable[Condition]) -> Study:
    return Study(name, title, f"There is no bias. {text}", x_label, "False alarms", 0.05, tuple(points))


_PAPER_COUNTS = (200, 400, 600, 800, 1000)
_CORRELATIONS = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5)
_MEASUREMENT = LogisticModel(_build_scenario(500), correlation=0.5, estimate_sd=1)
_MISMATCH = LogisticModel(_build_scenario(500), correlation=0.5, exponent=3)
_CALIBRATION = LogisticModel(
    _build_scenario(1000, load=40), correlation=0.75, calibration_sd=0.8, binary_quality=True
)
_BIDDING = BiddingModel(_build_scenario(200))
_EXPERTISE = ExpertiseModel(_build_scenario(100, reviews_per_paper=2))

_STUDY_LIST = (
    _build_size_study(
        "figure-1a",
        "Figure 1a: no bias, noisy estimates",
        "Quality has a correlation of 0.4 with the property, and DB reviewers estimate it with an error of "
        "sd 1.",
        correlation=0.4,
        estimate_sd=1,
    ),
    _build_size_study(
        "figure-1b",
        "Figure 1b: a bias, noisy estimates",
        "The correlation is 0.6, and SB reviewers are biased against the better group (a coefficient of "
        "-0.35). The error in the estimates pulls the other way.",
        correlation=0.6,
        estimate_sd=1,
        bias=-0.35,
    ),
    _build_size_study(
        "figure-1c",
        "Figure 1c: a bias, and every assumption met",
        "There is no correlation, DB reviewers know the quality exactly, and the bias has a coefficient of "
        "0.35.",
        bias=0.35,
    ),
    _build_null_study(
        "figure-2a",
        "Figure 2a: measurement error",
        "DB reviewers estimate the quality of 500 papers with an error of sd 1.",
        "Correlation of quality and property",
        _compare_tests((x, replace(_MEASUREMENT, correlation=x)) for x in _CORRELATIONS),
    ),
    _build_null_study(
        "figure-2b",
        "Figure 2b: model mismatch",
        "The quality of 500 papers is known exactly, but the log odds of a vote follow its cube.",
        "Correlation of quality and property",
        _compare_tests((x, replace(_MISMATCH, correlation=x)) for x in _CORRELATIONS),
    ),
    _build_null_study(
        "figure-2c",
        "Figure 2c: reviewer calibration",
        "On the weaker half of 1,000 papers a reviewer's own leniency counts, with sd 0.8. The correlation "
        "is 0.75.",
        "Papers a reviewer",
        _compare_tests(
            (x, replace(_CALIBRATION, scenario=_build_scenario(1000, load=x))) for x in (1, 5, 20, 40, 100)
        ),
    ),
    _build_null_study(
        "figure-2d",
        "Figure 2d: non-blind bidding",
        "Lenient reviewers who see the authors bid for the group's papers, and harsh ones for the rest of "
        "the 200. The balanced design takes its bids before there are arms.",
        "Bidding in the SB arm",
        _compare_tests(
            [("Blind", replace(_BIDDING, blind=True)), ("Not blind", _BIDDING)], sampler=sample_split_first
        ),
    ),
    _build_null_study(
        "figure-2e",
        "Figure 2e: assignment by affinity after the split",
        "Reviewers are kind to papers that they are expert enough for; there are 100, with one review in "
        "each arm. The balanced design assigns by affinity before there are arms.",
        "Assignment",
        [
            *_compare_tests([("Random", _EXPERTISE)]),
            *_compare_tests([("By affinity", _EXPERTISE)], sampler=sample_split_first),
        ],
    ),
    _build_size_study(
        "theorem-2-shift",
        "Theorem 2, first half: one arm is kinder",
        "There is no bias. The SB arm adds 1 to the log odds of every paper, and the correlation is 0.5.",
        correlation=0.5,
        estimate_sd=1,
        sb_intercept=1,
    ),
    _build_size_study(
        "theorem-2-power",
        "Theorem 2, first half: a bias is still found",
        "As before, with a bias whose coefficient is 0.5.",
        correlation=0.5,
        estimate_sd=1,
        sb_intercept=1,
        bias=0.5,
    ),
    _build_size_study(
        "theorem-2-slope",
        "Theorem 2, second half: one arm is also more decisive",
        "There is no bias. The SB arm adds 0.5 to the log odds and 1 to the coefficient of quality, which "
        "has a correlation of 0.75 with the property. That looks just like a bias, to any test.",
        correlation=0.75,
        estimate_sd=1,
        sb_intercept=0.5,
        sb_slope=1,
    ),
    _build_null_study(
        "designs",
        "Our designs in the five failure modes",
        "Each planned test meets the models of Figure 2, and then the reference scenario with no-shows.",
        "Condition",
        _compare_designs(
            [
                ("Measurement error", _MEASUREMENT),
                ("Model mismatch", _MISMATCH),
                ("Calibration", _CALIBRATION),
                ("Non-blind bidding", _BIDDING),
                ("Affinity", _EXPERTISE),
                ("15% no-shows", _build_reference(500, no_shows=0.15)),
            ]
        ),
    ),
    _build_null_study(
        "arm-shift",
        "Our designs when one arm is harsher or kinder",
        "In the reference scenario, the SB arm moves every score by 0.6 points.",
        "Papers, and the SB arm's shift",
        _compare_designs(
            (f"{papers:,}, {shift:+}", _build_reference(papers, arm_shift=shift))
            for papers in (500, 5000)
            for shift in (-0.6, 0.6)
        ),
    ),
    _build_null_study(
        "unequal-noise",
        "A kinder arm, and less noise in the group",
        "The SB arm moves every score by 0.6 points, and reviews of the group's papers have two thirds of "
        "the noise.",
        "Papers",
        (
            Condition(
                n, _build_reference(n, arm_shift=0.6, group_noise=2 / 3), sample_balanced, ("all_reviews",)
            )
            for n in (500, 5000)
        ),
    ),
    Study(
        "efficiency",
        "Power at a bias of 0.6 points",
        "The reference scenario at several sizes, with five papers a reviewer.",
        "Papers",
        "Power",
        0.8,
        (
            *(
                Condition(n, _build_reference(n, bias=0.6), sample_balanced, ALL_REVIEWS_TESTS, "balanced")
                for n in (200, 300, 400, 500, 600, 700, 1000)
            ),
            *(
                Condition(n, _build_reference(n, bias=0.6), sample_random, ("disagreement",), "random")
                for n in (500, 1000, 2000, 2500, 3000, 3500, 4000)
            ),
        ),
    ),
    Study(
        "coverage",
        "Coverage of the 95% interval",
        "How often the all-reviews interval holds the planted bias, in the reference scenario.",
        "Planted bias",
        "Coverage",
        0.95,
        tuple(
            Condition(
                bias, _build_reference(500, bias=bias), sample_balanced, ("all_reviews",), true_effect=bias
            )
            for bias in (0.0, 0.3, 0.6, 1.0)
        ),
    ),
)
STUDIES = frozendict({study.name: study for study in _STUDY_LIST})
