"""Simulated review processes with discussion, tracks or uneven loads, and their true values."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from confaudit.analysis.initial_scores import MIN_REVIEW_RELIABILITY
from confaudit.stats.reproducibility.stratified import fit_stratified_estimator
from confaudit.stats.score_arrays import ScoreArrays
from confaudit.venue.config import Config
from confaudit.venue.model import Venue

PANEL_SIZE = 3


@dataclass(frozen=True)
class Track:
    share: float = 1.0
    acceptance_rate: float = 0.27
    mean: float = 5.0
    """The mean score, on a scale of 1 to 10."""
    scale_points: int = 10


@dataclass(frozen=True)
class Round:
    initial: np.ndarray
    """Scores by paper and review."""
    final: np.ndarray
    accepted: np.ndarray
    track: np.ndarray

    def build_venue(self, *, has_initial_scores=False, **config):
        paper_ids = np.arange(1, len(self.final) + 1).astype(str)
        decisions = np.where(self.accepted, "Accept", "Reject")
        papers = pd.DataFrame({"paper": paper_ids, "decision": decisions, "track": self.track.astype(str)})
        reviews = pd.DataFrame({"paper": paper_ids.repeat(PANEL_SIZE), "score": self.final.ravel()})
        reviews["reviewer"] = (np.arange(len(reviews)) % (len(self.final) // 2 + 1)).astype(str)
        if has_initial_scores:
            reviews["initial_score"] = self.initial.ravel()
        return Venue(Config(**config), papers=papers, reviews=reviews)


@dataclass(frozen=True)
class DiscussionScenario:
    """Area chairs see the final mean score plus noise, and each track accepts its own share of papers."""

    convergence: float = 0.0
    """The share of the distance to the paper's mean score that each score moves in discussion."""
    quality_sd: float = 1.3
    noise_sd: float = 1.66
    tracks: tuple[Track, ...] = (Track(),)

    def simulate_round(self, quality, rng):
        bounds = np.cumsum([track.share for track in self.tracks])
        track_index = np.searchsorted(bounds, (np.arange(quality.size) + 0.5) / quality.size)
        initial = rng.normal(quality[:, None], self.noise_sd, (quality.size, PANEL_SIZE))
        final = initial + self.convergence * (initial.mean(axis=1, keepdims=True) - initial)
        accepted = np.zeros(quality.size, dtype=bool)
        for index, track in enumerate(self.tracks):
            mask, step = track_index == index, 9 / (track.scale_points - 1)
            for scores in (initial, final):
                scores[mask] = (
                    (1 + (scores[mask] + track.mean - 1) / step).round().clip(1, track.scale_points)
                )
            perceived = rng.normal(step * final[mask].mean(axis=1), 0.5)
            accepted[mask] = perceived > np.quantile(perceived, 1 - track.acceptance_rate)
        return Round(initial, final, accepted, track_index)

    def draw_round(self, paper_count, rng):
        return self.simulate_round(rng.normal(0, self.quality_sd, paper_count), rng)

    def simulate_reproducibility(self, paper_count=200_000):
        rng = np.random.default_rng(99)
        quality = rng.normal(0, self.quality_sd, paper_count)
        first, second = (self.simulate_round(quality, rng).accepted for _ in range(2))
        return second[first].mean()


TWO_SCALES = (Track(0.6, 0.2), Track(0.4, 0.5, scale_points=5))
SMALL_TRACKS = tuple(Track(0.1, rate, mean) for rate in (0.15, 0.5) for mean in (4, 4.5, 5, 5.5, 6))


def estimate_reproducibility(round_, *, use_final_scores):
    """Skip the venue's tables, for speed. All tracks must have one scale, or a model of their own."""
    scores = round_.final if use_final_scores else round_.initial
    rows = np.arange(len(scores))
    return fit_stratified_estimator(
        ScoreArrays(rows.repeat(PANEL_SIZE), scores.ravel(), rows),
        round_.accepted,
        round_.track,
        np.ones(rows.size),
        min_reliability=MIN_REVIEW_RELIABILITY if use_final_scores else None,
    ).estimate_corrected()


def draw_uneven_reviews(paper_count, load_weights, leniency_sd, rng):
    """Return scores with a noise sd of 1, and reviewers drawn in proportion to `load_weights`."""
    keys = rng.exponential(size=(paper_count, len(load_weights))) / load_weights
    reviewer = np.unique(np.argpartition(keys, PANEL_SIZE)[:, :PANEL_SIZE].ravel(), return_inverse=True)[1]
    paper = np.arange(paper_count).repeat(PANEL_SIZE)
    expected = rng.normal(size=paper_count)[paper] + rng.normal(0, leniency_sd, reviewer.max() + 1)[reviewer]
    return ScoreArrays(paper, rng.normal(expected), np.arange(paper_count)), reviewer
