"""The scores from before discussion, which pulls a paper's scores together and so overstates reliability."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from confaudit.analysis.context import Context
from confaudit.venue.model import Venue

MIN_REVIEW_RELIABILITY = 0.34
"""The mean reliability of one review in the meta-analysis of Bornmann, Mutz and Daniel (PLoS ONE, 2010)."""

_MIN_INITIAL_SHARE = 0.9
_MIN_CHANGED_PAPER_SHARE = 0.1


@dataclass(frozen=True)
class InitialScores:
    venue: Venue
    """The context's venue, with the earliest known score of each review as `score`."""
    is_independent: bool
    """False if the scores may have converged in discussion, so that their reliability is an upper bound."""


def select_initial_scores(reviews: pd.DataFrame) -> pd.DataFrame:
    """Return `reviews` with `initial_score`, wherever it is not blank, as `score`."""
    if "initial_score" not in reviews:
        return reviews
    return reviews.assign(score=reviews["initial_score"].fillna(reviews["score"]))


def has_freeze_before_discussion(context: Context) -> bool:
    """A freeze taken after decisions qualifies only if its scores differ, as an earlier export's do."""
    if not context.freeze or not context.freeze.stamp.is_after_decisions:
        return context.freeze is not None
    frozen, final = (
        reviews.groupby("paper")["score"].agg(["size", "mean", "std"]).fillna(0)
        for reviews in (context.freeze.reviews, context.venue.reviews)
    )
    frozen, final = frozen.align(final, join="inner", axis=0)
    is_changed = (frozen["size"] == final["size"]) & ~np.isclose(frozen, final).all(axis=1)
    return bool(is_changed.mean() >= _MIN_CHANGED_PAPER_SHARE)


def get_initial_scores(context: Context) -> InitialScores:
    """Return the scores of the freeze, else of `initial_score`, else the final ones. Cached on `context`."""
    if (initial_scores := context.cache.get(InitialScores)) is None:
        venue = context.venue
        reviews = context.freeze.reviews if context.freeze else venue.reviews
        initial_share = reviews["initial_score"].notna().mean() if "initial_score" in reviews else 0
        is_independent = bool(
            has_freeze_before_discussion(context)
            or not venue.config.discussion
            or initial_share >= _MIN_INITIAL_SHARE
        )
        reviews = select_initial_scores(reviews)
        if not reviews.equals(venue.reviews):
            reviews = reviews[reviews["paper"].isin(venue.paper_ids)].reset_index(drop=True)
            venue = venue.replace_reviews(reviews)
        initial_scores = context.cache[InitialScores] = InitialScores(venue, is_independent)
    return initial_scores
