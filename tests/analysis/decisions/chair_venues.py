"""Venues that violate the area-chair regression's assumptions, with a known boost for the group `famous`."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from confaudit import Config, Property, Venue

REVIEW_COUNT = 3


@dataclass(frozen=True)
class ChairScenario:
    papers: int = 2200
    gap: float = 0.3
    """The group's advantage in true quality."""
    boost: float = 0
    reading: float = 0.6
    """The share of the chairs' view that is true quality; the rest is the mean score."""
    convergence: float = 0
    """The share of its distance to the paper's mean that each score moves in discussion."""
    group_spread: float = 1
    """The group's standard deviation of quality, relative to the rest's."""
    is_skewed: bool = False
    has_unequal_noise: bool = False
    weights_by_confidence: bool = False
    """Whether the chairs weight each review by the inverse of its noise variance."""
    shared_error: float = 0
    """The standard deviation of an error that all reviews of a paper share."""
    track_count: int = 1
    """With 2, a fifth of the papers are in a lenient track; with more, every second track is lenient."""
    has_second_scale: bool = False
    """Whether the lenient tracks score from 1 to 5, and not from 1 to 10."""
    chair_spread: float = 0
    """The standard deviation of leniency. Each chair has about 20 papers, all of one track."""


@dataclass(frozen=True)
class ChairSample:
    """One row per paper."""

    track: np.ndarray
    chair: np.ndarray
    in_group: np.ndarray
    accepted: np.ndarray
    initial_scores: np.ndarray
    final_scores: np.ndarray


def draw_chair_sample(scenario, seed):
    rng, count = np.random.default_rng(seed), scenario.papers
    if scenario.track_count == 2:
        track = (rng.random(count) < 0.2).astype(int)
    else:
        track = rng.integers(scenario.track_count, size=count)
    is_lenient = track % 2 == 1
    in_group = rng.random(count) < (np.where(is_lenient, 0.4, 0.21) if scenario.track_count > 1 else 0.25)
    deviation = rng.gamma(4, 0.5, count) - 2 if scenario.is_skewed else rng.standard_normal(count)
    quality = 4.2 + 1.3 * deviation * np.where(in_group, scenario.group_spread, 1) + scenario.gap * in_group
    noise_sd = np.full((count, REVIEW_COUNT), 1.66)
    if scenario.has_unequal_noise:
        noise_sd *= rng.choice([0.55, 0.9, 1.37], noise_sd.shape)
    shared_view = quality + scenario.shared_error * rng.standard_normal(count)
    initial = shared_view[:, None] + noise_sd * rng.standard_normal(noise_sd.shape)
    final = (1 - scenario.convergence) * initial + scenario.convergence * initial.mean(axis=1)[:, None]
    step = np.where(is_lenient & scenario.has_second_scale, 2, 1)[:, None]
    initial, final = (np.clip(np.rint(view / step), 1, 10 / step) for view in (initial, final))

    chair = np.argsort(np.argsort(track, kind="stable")) // 20
    weights = noise_sd**-2 if scenario.weights_by_confidence else None
    view = (1 - scenario.reading) * np.average(final * step, axis=1, weights=weights)
    view += scenario.reading * quality + scenario.boost * in_group + rng.normal(0, 0.5, count)
    view += scenario.chair_spread * rng.standard_normal(count)[chair]
    threshold = np.quantile(view[~is_lenient], 0.78 if is_lenient.any() else 0.73)
    if is_lenient.any():
        threshold = np.where(is_lenient, np.quantile(view[is_lenient], 0.55), threshold)

    return ChairSample(track, chair, in_group, view > threshold, initial, final)


def simulate_chair_venue(scenario, seed=0, *, has_initial_scores=False, **settings):
    """`settings` are fields of `Config`."""
    sample, ids = draw_chair_sample(scenario, seed), np.arange(scenario.papers).astype(str)
    papers = {
        "paper": ids,
        "decision": np.where(sample.accepted, "Accept", "Reject"),
        "famous": np.where(sample.in_group, "yes", "no"),
        "track": "track" + sample.track.astype(str),
        "area_chair": "chair" + sample.chair.astype(str),
    }
    reviews = {"paper": ids.repeat(REVIEW_COUNT), "score": sample.final_scores.ravel()}
    if has_initial_scores:
        reviews["initial_score"] = sample.initial_scores.ravel()
    config = Config(properties={"famous": Property("famous")}, **settings)
    return Venue(config, papers=pd.DataFrame(papers), reviews=pd.DataFrame(reviews))
