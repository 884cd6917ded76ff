"""The scores that the analyses of review quality use: from before discussion, comparable across tracks."""

import numpy as np

from confaudit.analysis.context import Context
from confaudit.analysis.initial_scores import (
    MIN_REVIEW_RELIABILITY,
    get_initial_scores,
    has_freeze_before_discussion,
)
from confaudit.analysis.paper_table import get_score_arrays
from confaudit.analysis.reviews.details import ScoreSource
from confaudit.analysis.tracks import get_tracks
from confaudit.arrays import FloatArray, IndexArray
from confaudit.stats.score_arrays import ScoreArrays
from confaudit.venue.model import Venue


def select_initial_venue(context: Context) -> Venue:
    """Return the venue of `get_initial_scores`, unless it differs from the final one on a small group only.

    The histograms describe the final scores, so subtraction would reveal the scores of those few papers.
    """
    venue = get_initial_scores(context).venue
    initial: FloatArray = venue.paper_scores.to_numpy(dtype=float)
    final: FloatArray = context.venue.paper_scores.to_numpy(dtype=float)
    is_changed = ~np.isclose(initial, final, equal_nan=True).all(axis=1)
    return context.venue if is_changed.sum() < context.min_group_size else venue


def get_score_source(context: Context) -> ScoreSource:
    """Return where the scores of `get_initial_scores` come from."""
    if not get_initial_scores(context).is_independent:
        return "final"
    if has_freeze_before_discussion(context):
        return "freeze"
    return "initial_score" if context.venue.has_data("reviews", "initial_score") else "no_discussion"


def get_min_reliability(context: Context) -> float | None:
    """Return the lower bound on the reliability of one review, or None if the scores are independent."""
    return None if get_initial_scores(context).is_independent else MIN_REVIEW_RELIABILITY


def get_scaled_scores(venue: Venue) -> tuple[ScoreArrays, IndexArray]:
    """Return the scores with differences in points of the largest track, and each reviewed paper's track."""
    sample, tracks = get_score_arrays(venue), get_tracks(venue)
    return sample.scale_papers(tracks.scale_factor[sample.rows]), tracks.index[sample.rows]
