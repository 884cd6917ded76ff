"""Models of simulated reviewers: the scenario's score model, and those behind Stelmakh et al.'s figures.

The paper gives the form of each model and leaves its parameters to an appendix. The values here are ours.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from confaudit.arrays import BoolArray, FloatArray, IndexArray
from confaudit.simulation.scenario import Scenario, draw_ground_truth, draw_group, draw_scores


class SimulatedReviews(NamedTuple):
    score: FloatArray
    vote: BoolArray
    estimate: FloatArray
    """The reviewer's estimate of the paper's quality, which Tomkins' test takes from the DB arm."""
    delivered: BoolArray


class Affinities(NamedTuple):
    paper: IndexArray
    reviewer: IndexArray
    value: FloatArray


@dataclass(frozen=True)
class ReviewerModel:
    """Reviewers whose scores follow `scenario`."""

    scenario: Scenario

    def draw_group(self, rng: Generator) -> BoolArray:
        return draw_group(self.scenario, rng)

    def draw_affinities(
        self, in_group: BoolArray, sees_authors: BoolArray, rng: Generator
    ) -> Affinities | None:
        """Return the input of the assignment, or None if the assignment is independent of the scores."""
        return None

    def draw_reviews(
        self,
        in_group: BoolArray,
        paper: IndexArray,
        reviewer: IndexArray,
        single_blind: BoolArray,
        rng: Generator,
    ) -> SimulatedReviews:
        truth = draw_ground_truth(self.scenario, rng, in_group)
        score = draw_scores(self.scenario, truth, paper, reviewer, single_blind, rng)
        return SimulatedReviews(score, score >= self.scenario.accept_score, score, truth.delivers[reviewer])


@dataclass(frozen=True)
class LogisticModel(ReviewerModel):
    """The paper's model (1), which takes only its sizes from `scenario`.

    w is +1 in the group and -1 outside, and q is a paper's quality. A score is the log odds plus logistic
    noise, and a vote is whether the score is positive.
    """

    correlation: float = 0.0
    """Between q and w."""
    estimate_sd: float = 0.0
    """The error in a DB reviewer's estimate of q."""
    exponent: int = 1
    """The log odds are 1 + 2 * q ** exponent."""
    bias: float = 0.0
    """The coefficient of w in the SB arm."""
    sb_intercept: float = 0.0
    sb_slope: float = 0.0
    """The SB arm's additions to the intercept and to the coefficient of q."""
    calibration_sd: float = 0.0
    """The standard deviation of reviewers' leniency, which applies only to papers with q below 0."""
    binary_quality: bool = False
    """Whether q takes two values in each group, rather than being uniform."""

    def draw_reviews(
        self,
        in_group: BoolArray,
        paper: IndexArray,
        reviewer: IndexArray,
        single_blind: BoolArray,
        rng: Generator,
    ) -> SimulatedReviews:
        w, residual = np.where(in_group, 1, -1), rng.uniform(-np.sqrt(3), np.sqrt(3), len(in_group))
        residual = np.sign(residual) if self.binary_quality else residual
        q = (self.correlation * w + np.sqrt(1 - self.correlation**2) * residual)[paper]
        leniency = rng.normal(0, self.calibration_sd, self.scenario.reviewers)[reviewer] * (q < 0)
        sb_effect = single_blind * (self.sb_intercept + self.sb_slope * q + self.bias * w[paper])
        log_odds = 1 + 2 * q**self.exponent + leniency + sb_effect + self.compute_offset(paper, reviewer)
        score = rng.logistic(log_odds)
        return SimulatedReviews(score, score > 0, rng.normal(q, self.estimate_sd), np.ones(len(paper), bool))

    def compute_offset(self, paper: IndexArray, reviewer: IndexArray) -> FloatArray | float:
        """Return what each reviewer adds to the log odds of each paper, in either arm."""
        return 0.0


@dataclass(frozen=True)
class BiddingModel(LogisticModel):
    """If they see authors, lenient (even-indexed) reviewers bid for the group, and harsh ones for others."""

    blind: bool = False

    def draw_affinities(self, in_group: BoolArray, sees_authors: BoolArray, rng: Generator) -> Affinities:
        reviewer = np.repeat(np.arange(self.scenario.reviewers), 8)
        paper = rng.integers(len(in_group), size=len(reviewer))
        has_bid = self.blind | ~sees_authors[reviewer] | (in_group[paper] == (reviewer % 2 == 0))
        pairs = np.unique(np.column_stack([paper, reviewer])[has_bid], axis=0)
        return Affinities(pairs[:, 0], pairs[:, 1], np.ones(len(pairs)))

    def compute_offset(self, paper: IndexArray, reviewer: IndexArray) -> FloatArray:
        return np.where(reviewer % 2 == 0, 1.0, -1.0)


@dataclass(frozen=True)
class ExpertiseModel(LogisticModel):
    """A paper's difficulty and a reviewer's expertise increase with the index; the group is the harder half.

    Affinity peaks where the two are equal. A reviewer is lenient if expertise reaches difficulty, else harsh.
    """

    def draw_group(self, rng: Generator) -> BoolArray:
        return np.arange(self.scenario.papers) >= self.scenario.papers // 2

    def draw_affinities(self, in_group: BoolArray, sees_authors: BoolArray, rng: Generator) -> Affinities:
        paper, reviewer = np.indices((self.scenario.papers, self.scenario.reviewers)).reshape(2, -1)
        margin = self._compute_expertise_margin(paper, reviewer)
        is_close = np.abs(margin) < 0.25
        return Affinities(paper[is_close], reviewer[is_close], 1 - 10 * margin[is_close] ** 2)

    def compute_offset(self, paper: IndexArray, reviewer: IndexArray) -> FloatArray:
        return np.where(self._compute_expertise_margin(paper, reviewer) >= 0, 3.0, -3.0)

    def _compute_expertise_margin(self, paper: IndexArray, reviewer: IndexArray) -> FloatArray:
        return (reviewer + 0.5) / self.scenario.reviewers - (paper + 0.5) / self.scenario.papers
