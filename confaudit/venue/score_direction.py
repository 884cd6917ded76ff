"""Detect a score scale that runs against `lower_is_better`, from the decisions or the recommendations."""

from contextlib import suppress

import numpy as np
import pandas as pd

from confaudit.errors import ConfauditError, format_truncated_list
from confaudit.venue.config import CONFIG_FILE
from confaudit.venue.model import Venue
from confaudit.venue.topics import unify_spellings

# One-sided p = 0.0005 if acceptance were independent of the score; far less if it rises with the score.
_MIN_Z = 3.3
_MIN_TRACK_Z = 3.9
"""Higher than `_MIN_Z`, because every track is tested."""
_MIN_RANK_CORRELATION = 0.3


def find_direction_error(venue: Venue) -> str | None:
    """Return an error message if acceptance clearly falls as the score improves, within tracks.

    The scores of `venue` must be those of the files, not yet multiplied by `score_sign`.
    """
    if not venue.has_data("reviews"):
        return None
    names = unify_spellings(venue.papers.get("track", pd.Series(dtype="str")))
    tracks = names.reindex(venue.papers.index).fillna("").set_axis(venue.paper_ids)
    sums, subject = pd.DataFrame(), "accepted papers"
    with suppress(ConfauditError):  # An unknown decision is reported by whatever needs the decisions.
        if (is_decided := venue.outcomes.isin(["accept", "reject"])).any():
            means = venue.paper_scores["mean"].where(is_decided)
            sums = _sum_ranks(means * venue.config.score_sign, venue.outcomes == "accept", tracks)
    if sums.empty and venue.has_data("reviews", "recommend"):
        reviews, subject = venue.reviews.dropna(subset="recommend"), "reviews that recommend acceptance"
        scores = reviews["score"] * venue.config.score_sign
        sums = _sum_ranks(scores, reviews["recommend"], reviews["paper"].map(tracks))
    if sums.empty:
        return None

    is_reversed = _is_falling(sums, _MIN_TRACK_Z)
    has_rising_track = (sums["deviation"] >= _MIN_Z * np.sqrt(sums["variance"])).any()
    is_lower_better = venue.config.lower_is_better
    symptom = (
        f"{venue.origins['reviews'].source}: {subject} have clearly "
        f"{'higher' if is_lower_better else 'lower'} scores than the others"
    )
    if _is_falling(sums.sum().to_frame().T, _MIN_Z).all() and not (has_rising_track and is_reversed.any()):
        next_step = (
            "If the highest score is the best, remove lower_is_better = true from"
            if is_lower_better
            else "If the lowest score is the best, add lower_is_better = true at the top of"
        )
        return f"{symptom}. {next_step} {CONFIG_FILE}. Otherwise correct the scores or the decisions."
    if is_reversed.any():
        return (
            f"{symptom} in track {format_truncated_list(map(repr, sums.index[is_reversed]))}, unlike in the "
            "other tracks. Reverse that track's scores, or move it to a directory of its own, with "
            f"lower_is_better = {'false' if is_lower_better else 'true'} in its {CONFIG_FILE}."
        )
    return None


def _sum_ranks(scores: pd.Series, is_accepted: pd.Series, tracks: pd.Series) -> pd.DataFrame:
    """Return, for each track in which both vary, the rank-sum statistic of the accepted rows' `scores`.

    `deviation` is the rank sum minus its expectation, `variance` is its variance under permutation, with
    ties, and `maximum` is its value at a correlation of 1. Ranks are scaled as in van Elteren's test.
    """
    frame = pd.DataFrame({"score": scores.round(9), "accepted": is_accepted.astype(float), "track": tracks})
    frame = frame.dropna()
    groups = frame.groupby("track")
    ranks = groups["score"].rank() / (groups["score"].transform("size") + 1) - 0.5
    residuals = frame["accepted"] - groups["accepted"].transform("mean")
    terms = {"deviation": ranks * residuals, "ranks": ranks**2, "residuals": residuals**2}
    sums = pd.DataFrame(terms).groupby(frame["track"]).sum()
    product = sums["ranks"] * sums["residuals"]
    sums = sums[["deviation"]].assign(variance=product / (groups.size() - 1), maximum=np.sqrt(product))
    return sums[product > 0]


def _is_falling(sums: pd.DataFrame, min_z: float) -> pd.Series:
    threshold = np.maximum(min_z * np.sqrt(sums["variance"]), _MIN_RANK_CORRELATION * sums["maximum"])
    return sums["deviation"] <= -threshold
