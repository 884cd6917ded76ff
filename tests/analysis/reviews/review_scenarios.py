"""Simulated review processes with known parameters, and a builder of small venues from score lists."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from confaudit.analysis import registry
from confaudit.analysis.context import Context
from confaudit.analysis.findings import Audit, Finding, Omission
from confaudit.simulation.scenario import (
    GroundTruth,
    Scenario,
    draw_assignment,
    draw_decisions,
    draw_ground_truth,
    draw_scores,
)
from confaudit.stats.reviewer_effects import Calibration, Variances, estimate_leniency
from confaudit.stats.score_arrays import ScoreArrays
from confaudit.venue.config import Config
from confaudit.venue.model import Venue

# Each distribution has mean 0 and variance 1.
QUALITY_SAMPLERS = frozendict(
    normal=lambda rng, n: rng.normal(size=n),
    right_skewed=lambda rng, n: rng.exponential(size=n) - 1,
    left_skewed=lambda rng, n: 1 - rng.exponential(size=n),
    bimodal=lambda rng, n: np.where(rng.random(n) < 0.3, 0.7, -0.3) * 2 + rng.normal(0, 0.4, n),
    heavy_tailed=lambda rng, n: rng.standard_t(4, n) / np.sqrt(2),
)


@dataclass(frozen=True)
class ReviewScenario:
    scenario: Scenario = field(default_factory=Scenario)
    distribution: str = "normal"
    review_counts: tuple[int, ...] = (3,)
    shuffled_share: float = 0.0
    """The share of scores that are replaced by the score of a random review."""
    withdrawn_share: float = 0.0
    """The share of papers that are withdrawn independently of their scores."""

    def draw_quality(self, paper_count, rng):
        standardized = QUALITY_SAMPLERS[self.distribution](rng, paper_count)
        return self.scenario.mean + self.scenario.paper_sd * standardized

    def simulate_round(self, quality, rng):
        paper_count = quality.size
        paper = np.repeat(np.arange(paper_count), rng.choice(self.review_counts, paper_count))
        leniency = rng.normal(0, self.scenario.reviewer_sd, paper.size)
        truth = GroundTruth(
            np.zeros(paper_count, dtype=bool), quality, leniency, np.ones(paper.size, dtype=bool)
        )
        score = draw_scores(self.scenario, truth, paper, np.arange(paper.size), False, rng)
        score = np.where(rng.random(paper.size) < self.shuffled_share, rng.permutation(score), score)
        sample = ScoreArrays(paper, score, np.arange(paper_count))
        accepted = draw_decisions(self.scenario, truth, sample.means, rng)
        return sample, accepted & (rng.random(paper_count) >= self.withdrawn_share)

    def draw_sample(self, paper_count, rng):
        return self.simulate_round(self.draw_quality(paper_count, rng), rng)

    def simulate_reproducibility(self, paper_count=150_000):
        rng = np.random.default_rng(99)
        quality = self.draw_quality(paper_count, rng)
        (_, first), (_, second) = self.simulate_round(quality, rng), self.simulate_round(quality, rng)
        return second[first].mean()

    def replace_settings(self, **settings):
        return replace(self, scenario=replace(self.scenario, **settings))


REFERENCE = ReviewScenario()
COARSE = REFERENCE.replace_settings(scale=(1, 3, 6, 8))
# The keys label the rows of the accuracy table in docs/validation.md.
SCENARIOS = frozendict(
    {
        "1 to 10": REFERENCE,
        "1/3/6/8": COARSE,
        "1/3/6/8, quality skewed right": replace(COARSE, distribution="right_skewed"),
        "1/3/6/8, quality skewed left": replace(COARSE, distribution="left_skewed"),
        "1/3/6/8, 1 to 6 reviews": replace(COARSE, review_counts=(1, 2, 3, 4, 5, 6)),
        "1/3/6/8, skewed right, 2 to 5 reviews": replace(
            COARSE, distribution="right_skewed", review_counts=(2, 3, 4, 5)
        ),
        "yes or no": REFERENCE.replace_settings(scale=(3, 7)),
        "continuous, quality skewed right": ReviewScenario(distribution="right_skewed").replace_settings(
            scale=()
        ),
        "quality in two humps": ReviewScenario(distribution="bimodal"),
        "heavy-tailed quality": ReviewScenario(distribution="heavy_tailed"),
        "precise reviewers": REFERENCE.replace_settings(noise_sd=0.4, reviewer_sd=0.2, chair_sd=0.2),
        "very noisy reviewers": REFERENCE.replace_settings(paper_sd=0.5),
        "10% accepted": REFERENCE.replace_settings(acceptance_rate=0.1),
        "decisions by a threshold": REFERENCE.replace_settings(chair_sd=0, scale=()),
        "10% of reviews careless": ReviewScenario(shuffled_share=0.1).replace_settings(noise_sd=0.8),
        "10% withdrawn at random": ReviewScenario(withdrawn_share=0.1),
    }
)


def build_venue(score_lists, decisions=None, *, name="Venue", **columns):
    """`score_lists` has one list for each paper, and `columns` are added to the papers table."""
    paper_ids = [str(index + 1) for index in range(len(score_lists))]
    papers = pd.DataFrame({"paper": paper_ids, **columns})
    if decisions is not None:
        papers["decision"] = [{True: "Accept", False: "Reject"}.get(d, d) for d in decisions]
    rows = [(paper, float(s)) for paper, scores in zip(paper_ids, score_lists, strict=True) for s in scores]
    return Venue(Config(name=name), papers=papers, reviews=pd.DataFrame(rows, columns=["paper", "score"]))


def split_scores_by_paper(sample):
    return np.split(sample.score, np.cumsum(sample.review_counts)[:-1])


def compute_coverage(intervals, true_value):
    _, low, high = np.array(intervals).T
    return np.mean((low <= true_value) & (true_value <= high))


def run_review_analyses(venue, *names, **context_options):
    """Run the analyses of review quality in `names`, or all of them if it is empty."""
    analyses = [a for a in registry.REVIEW_ANALYSES if a.name in names or not names]
    results = [
        result for a in analyses for result in registry.run_analysis(a, Context(venue, **context_options))
    ]
    findings = tuple(result for result in results if isinstance(result, Finding))
    return Audit(findings, tuple(result for result in results if isinstance(result, Omission)), None)


def run_calibration_trial(scenario, rng):
    """Simulate one venue. Return the RMSE of three predictors of quality, then four interval coverages."""
    truth, (paper, reviewer) = draw_ground_truth(scenario, rng), draw_assignment(scenario, rng)
    score = draw_scores(scenario, truth, paper, reviewer, False, rng)
    sample = ScoreArrays(paper, score, np.arange(scenario.papers))
    leniency = estimate_leniency(sample, reviewer)
    variances = leniency.variances
    fit = Calibration(sample, reviewer, variances, leniency)
    shrunk = replace(fit, variances=Variances(variances.quality, 0, variances.leniency + variances.noise))
    scores = {"raw": sample.means, "shrunk": shrunk.predict_quality(), "calibrated": fit.predict_quality()}
    true_share = scenario.reviewer_sd**2 / (scenario.reviewer_sd**2 + scenario.noise_sd**2)
    return {name: np.sqrt(np.mean((s - truth.quality) ** 2)) for name, s in scores.items()} | {
        "papers": np.mean(
            np.abs(scores["calibrated"] - truth.quality) <= 1.96 * fit.compute_standard_errors()
        ),
        "leniency": compute_coverage([leniency.leniency_sd], scenario.reviewer_sd),
        "noise": compute_coverage([leniency.noise_sd], scenario.noise_sd),
        "share": compute_coverage([leniency.share], true_share),
    }
