"""Experiments on which a test for bias can go wrong. Each has a known truth."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from confaudit import Scenario
from confaudit.simulation.scenario import draw_ground_truth

FOUR_POINTS = {"scale": (1, 2, 3, 4), "mean": 1.9, "paper_sd": 0.6, "reviewer_sd": 0.3, "noise_sd": 0.65}


@dataclass
class Opinions:
    """The terms of each planned review's opinion, which a variant may change before it becomes a score."""

    paper: np.ndarray
    reviewer: np.ndarray
    in_group: np.ndarray
    is_sb: np.ndarray
    quality: np.ndarray
    leniency: np.ndarray
    noise: np.ndarray
    shift: np.ndarray
    bias: np.ndarray


@dataclass(frozen=True)
class HardExperiment:
    scenario: Scenario
    vary_opinions: Callable = lambda opinions, rng: None
    vary_scores: Callable = lambda opinions, scores: scores
    find_withheld: Callable | None = None
    """Returns the mask of the reviews that are missing with probability `withheld_rate`, not 3%."""
    withheld_rate: float = 0.2
    is_group_clustered: bool = False
    """Whether the group's papers are adjacent in topic, so that they share their reviewers."""

    def draw_scores(self, group, paper, reviewer, single_blind, rng):
        """Return the scores, the mask of missing reviews, and the bias's mean effect on the scores."""
        scenario, in_group, is_sb = self.scenario, group[paper], single_blind[reviewer]
        truth = draw_ground_truth(scenario, rng, group)
        opinions = Opinions(
            paper,
            reviewer,
            in_group,
            is_sb,
            quality=truth.quality[paper],
            leniency=truth.leniency[reviewer],
            noise=rng.normal(0, scenario.noise_sd, len(paper)) * np.where(in_group, scenario.group_noise, 1),
            shift=scenario.arm_shift * is_sb,
            bias=scenario.bias * (is_sb & in_group),
        )
        self.vary_opinions(opinions, rng)
        unbiased = opinions.quality + opinions.leniency + opinions.noise + opinions.shift
        scale = np.array(scenario.scale, dtype=float)
        scores, unbiased_scores = (
            self.vary_scores(opinions, scale[np.searchsorted((scale[1:] + scale[:-1]) / 2, values)])
            for values in (unbiased + opinions.bias, unbiased)
        )
        is_missing = np.zeros(len(paper), dtype=bool)
        if self.find_withheld:
            rates = np.where(self.find_withheld(opinions, scores), self.withheld_rate, 0.03)
            is_missing = rng.random(len(paper)) < rates
        return scores, is_missing, (scores - unbiased_scores)[is_sb & in_group].mean()


def build_experiment(papers, vary_opinions=None, **fields):
    experiment = HardExperiment(Scenario(**{"papers": papers, "reviewers": papers * 4 // 5} | fields))
    return replace(experiment, vary_opinions=vary_opinions) if vary_opinions else experiment


def draw_by_reviewer(opinions, draw_values):
    return draw_values(opinions.reviewer.max() + 1)[opinions.reviewer]


def scale_shift_by_noise(noise_ratio):
    def vary(opinions, rng):
        opinions.shift *= np.where(opinions.in_group, noise_ratio, 1)

    return vary


def add_outliers(opinions, rng):
    opinions.noise *= np.where(rng.random(len(opinions.noise)) < 0.2, 3, 1) / np.sqrt(2.6)


def concentrate_bias(opinions, rng):
    opinions.bias *= 5 * (draw_by_reviewer(opinions, rng.permutation) % 5 == 0)


def halve_sb_noise(opinions, rng):
    opinions.noise *= np.where(opinions.is_sb, 0.5, 1)


def vary_scale_use(opinions, rng):
    slope = draw_by_reviewer(opinions, lambda count: rng.uniform(0.5, 1.5, count))
    opinions.quality = 4.5 + slope * (opinions.quality - 4.5)
    opinions.noise *= slope


def vary_shift_by_reviewer(opinions, rng):
    opinions.shift *= draw_by_reviewer(opinions, lambda count: rng.exponential(1, count))


def raise_sb_noise(opinions, rng):
    opinions.noise *= np.where(opinions.is_sb, 1.3, 1)


def raise_sb_weight_on_quality(opinions, rng):
    opinions.shift = 0.25 * (opinions.quality - 4.5) * opinions.is_sb


def shorten_second_track(opinions, scores):
    """Half of the group's papers, and a tenth of the others, are scored from 1 to 5."""
    is_short = opinions.paper % np.where(opinions.in_group, 2, 10) == 0
    return np.where(is_short, np.ceil(scores / 2), scores)


def withhold_in_group(predicate, rate):
    def find_withheld(opinions, scores):
        return opinions.is_sb & opinions.in_group & predicate(opinions, scores)

    return replace(build_experiment(2500), find_withheld=find_withheld, withheld_rate=rate)


BIASED = {
    "Reference scenario, bias 0.6": build_experiment(500, bias=0.6),
    "The same, SB arm 0.6 kinder": build_experiment(500, bias=0.6, arm_shift=0.6),
    "The same bias, from a fifth of the reviewers": build_experiment(500, concentrate_bias, bias=0.6),
    "Bias 1.2, and SB reviews have half the noise": build_experiment(500, halve_sb_noise, bias=1.2),
    "60 papers, 12 reviewers, bias 4": build_experiment(60, reviewers=12, reviews_per_paper=3, bias=4),
    "Masked bias": build_experiment(2500, bias=0.3, arm_shift=-0.6, group_noise=2 / 3),
}
UNBIASED = {
    "60 papers, 12 reviewers, shift +0.6": build_experiment(
        60, reviewers=12, reviews_per_paper=3, arm_shift=0.6
    ),
    "Shift +0.6, noise x2/3": build_experiment(5000, arm_shift=0.6, group_noise=2 / 3),
    "Shift -0.6, noise x2/3": build_experiment(5000, arm_shift=-0.6, group_noise=2 / 3),
    "Shift -0.6, noise x0.9": build_experiment(5000, arm_shift=-0.6, group_noise=0.9),
    "Four-point scale, shift +0.3, noise x0.8": build_experiment(
        5000, **FOUR_POINTS, group_quality=0.7, arm_shift=0.3, group_noise=0.8
    ),
    "Scale 1/3/6/8, heavy tails, shift +0.6": build_experiment(
        5000, add_outliers, arm_shift=0.6, scale=(1, 3, 6, 8), group_quality=2
    ),
    "Shift in proportion to noise, x0.9": build_experiment(
        5000, scale_shift_by_noise(0.9), arm_shift=0.6, group_noise=0.9
    ),
    "Shift in proportion to noise, x2/3": build_experiment(
        5000, scale_shift_by_noise(2 / 3), arm_shift=0.6, group_noise=2 / 3
    ),
    "The same, with a shift of -0.6": build_experiment(
        2500, scale_shift_by_noise(2 / 3), arm_shift=-0.6, group_noise=2 / 3
    ),
    "SB gives 25% more weight to quality": build_experiment(2500, raise_sb_weight_on_quality),
    "The same, at a smaller venue": build_experiment(500, raise_sb_weight_on_quality),
    "SB withholds 20% of negative reviews": withhold_in_group(lambda _, scores: scores <= 4, 0.2),
    "SB withholds 8% of negative reviews": withhold_in_group(lambda _, scores: scores <= 4, 0.08),
    "SB withholds 20% on weak papers": withhold_in_group(lambda opinions, _: opinions.quality < 5.2, 0.2),
    "Harsh SB reviewers withhold 20%": withhold_in_group(lambda opinions, _: opinions.leniency < 0, 0.2),
}
HELD_OUT = {
    "Reviewers use different widths of the scale": build_experiment(2500, vary_scale_use, arm_shift=0.6),
    "The group has its own reviewers, whose shifts vary": replace(
        build_experiment(2500, vary_shift_by_reviewer, arm_shift=-0.6), is_group_clustered=True
    ),
    "The group is concentrated in a five-point track": replace(
        build_experiment(2500, arm_shift=0.6), vary_scores=shorten_second_track
    ),
    "A group of 5%, and SB reviews have 30% more noise": build_experiment(
        2500, raise_sb_noise, group_share=0.05
    ),
    "SB withholds 15% of negative reviews of all papers": replace(
        build_experiment(2500),
        find_withheld=lambda opinions, scores: opinions.is_sb & (scores <= 3),
        withheld_rate=0.15,
    ),
}
"""Unbiased experiments that were written after the method, and did not shape it."""
