"""A generative model of a venue: its papers, reviewers, scores and decisions, as arrays."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from confaudit.arrays import BoolArray, FloatArray, IndexArray
from confaudit.errors import ConfauditError


@dataclass(frozen=True)
class Scenario:
    """score = mean + paper + reviewer + noise + the SB arm's effect, rounded to the nearest `scale` value.

    The defaults are the reference scenario of the docs. All effects are in score points.
    """

    papers: int = 500
    reviewers: int = 400
    reviews_per_paper: int = 4
    group_share: float = 0.3
    mean: float = 4.2
    paper_sd: float = 1.3
    group_quality: float = 1.0
    """The group's mean true quality minus that of the other papers."""
    reviewer_sd: float = 0.7
    noise_sd: float = 1.5
    group_noise: float = 1.0
    """The noise in reviews of the group's papers, as a multiple of `noise_sd`."""
    bias: float = 0.0
    """The amount that SB reviewers add to the group's papers."""
    arm_shift: float = 0.0
    """The amount that SB reviewers add to every paper."""
    no_shows: float = 0.0
    """The share of reviewers who deliver nothing."""
    scale: tuple[float, ...] = (1, 2, 3, 4, 5, 6, 7, 8, 9, 10)
    """The allowed scores, ascending; empty for a continuous scale."""
    accept_score: float = 6
    acceptance_rate: float = 0.27
    chair_reading: float = 0.0
    """The weight of true quality in an area chair's assessment; the mean score has the remaining weight."""
    chair_sd: float = 0.5
    boost: float = 0.0
    """The amount that area chairs add to the group's papers."""

    def __post_init__(self) -> None:
        rules = [
            ("reviews_per_paper", self.reviews_per_paper >= 1, "at least 1"),
            ("papers", self.papers >= 2, "at least 2"),
            ("reviewers", self.reviewers >= self.reviews_per_paper, "at least reviews_per_paper"),
            ("group_share", 0 < self.group_share < 1, "above 0 and below 1"),
            ("no_shows", 0 <= self.no_shows < 1, "at least 0 and below 1"),
            *((sd, getattr(self, sd) >= 0, "at least 0") for sd in ("paper_sd", "reviewer_sd", "noise_sd")),
        ]
        if errors := [f"{name} ({getattr(self, name)}) must be {rule}" for name, ok, rule in rules if not ok]:
            raise ConfauditError(f"This scenario cannot be simulated: {'; '.join(errors)}.")

    @property
    def load(self) -> int:
        """The maximum number of papers per reviewer when loads are even."""
        return -(-self.papers * self.reviews_per_paper // self.reviewers)


@dataclass(frozen=True)
class GroundTruth:
    """The latent variables. `group` and `quality` are by paper, `leniency` and `delivers` by reviewer."""

    group: BoolArray
    quality: FloatArray
    leniency: FloatArray
    delivers: BoolArray


def draw_group(scenario: Scenario, rng: Generator) -> BoolArray:
    return rng.permutation(scenario.papers) < round(scenario.group_share * scenario.papers)


def draw_ground_truth(scenario: Scenario, rng: Generator, in_group: BoolArray | None = None) -> GroundTruth:
    in_group = draw_group(scenario, rng) if in_group is None else in_group
    return GroundTruth(
        in_group,
        quality=rng.normal(scenario.mean + scenario.group_quality * in_group, scenario.paper_sd),
        leniency=rng.normal(0, scenario.reviewer_sd, scenario.reviewers),
        delivers=rng.random(scenario.reviewers) >= scenario.no_shows,
    )


def draw_assignment(
    scenario: Scenario, rng: Generator, topic_size: int = 50
) -> tuple[IndexArray, IndexArray]:
    """Return the paper index and reviewer index of each review, with nearly even loads.

    Papers are ordered by topic, and the indices of one reviewer's papers are within about `topic_size`.
    """
    panel_size, reviewer_count = scenario.reviews_per_paper, scenario.reviewers
    paper = np.repeat(np.arange(scenario.papers), panel_size)
    rank = np.argsort(np.argsort(paper + rng.uniform(0, max(topic_size, 4 * scenario.load), paper.size)))
    panels = np.sort((rank * reviewer_count // paper.size).reshape(-1, panel_size), axis=1)
    # Make each panel strictly increasing, so that a duplicate reviewer is replaced by the next index.
    steps = np.arange(panel_size)
    panels = np.minimum(np.maximum.accumulate(panels - steps, axis=1), reviewer_count - panel_size) + steps
    return paper, panels.ravel()


def draw_scores(
    scenario: Scenario,
    truth: GroundTruth,
    paper: IndexArray,
    reviewer: IndexArray,
    single_blind: BoolArray | bool,
    rng: Generator,
) -> FloatArray:
    """Return a score for each review; `single_blind` says for each whether its reviewer saw the authors."""
    in_group = truth.group[paper]
    sb_effect = single_blind * (scenario.arm_shift + scenario.bias * in_group)
    noise_sd = scenario.noise_sd * np.where(in_group, scenario.group_noise, 1)
    latent_score = rng.normal(truth.quality[paper] + truth.leniency[reviewer] + sb_effect, noise_sd)
    if not scenario.scale:
        return latent_score
    scale = np.array(scenario.scale, dtype=float)
    return scale[np.searchsorted((scale[1:] + scale[:-1]) / 2, latent_score)]


def draw_decisions(
    scenario: Scenario, truth: GroundTruth, mean_scores: FloatArray, rng: Generator
) -> BoolArray:
    """Accept the `acceptance_rate` share of papers with the highest assessment by area chairs."""
    assessment = scenario.chair_reading * truth.quality + (1 - scenario.chair_reading) * mean_scores
    assessment = rng.normal(assessment + scenario.boost * truth.group, scenario.chair_sd)
    return assessment > np.nanquantile(assessment, 1 - scenario.acceptance_rate)
