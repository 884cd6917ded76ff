"""Per-paper scores and outcomes, shared by the analyses."""

import numpy as np
import pandas as pd

from confaudit.stats.score_arrays import ScoreArrays
from confaudit.venue.cache import cache_per_venue
from confaudit.venue.model import Venue


@cache_per_venue
def get_paper_table(venue: Venue) -> pd.DataFrame:
    """Return `reviews`, `mean`, `variance`, `outcome` and three masks, in the order of `venue.papers`.

    `counted` marks an acceptance rate's denominator: accepted, rejected, or withdrawn after review.
    `chair_decided` means reviewed, then accepted or rejected. `accepted` applies only where either holds.
    """
    outcome, is_reviewed = venue.outcomes, venue.paper_scores["reviews"] > 0
    is_decided = outcome.isin(["accept", "reject"])
    return venue.paper_scores.assign(
        outcome=outcome,
        accepted=outcome == "accept",
        counted=is_decided | ((outcome == "withdrawn") & is_reviewed),
        chair_decided=is_decided & is_reviewed,
    )


@cache_per_venue
def get_score_arrays(venue: Venue) -> ScoreArrays:
    """Return every review's score and paper index, in the order of `venue.reviews`."""
    rows, paper_index = np.unique(venue.paper_ids.get_indexer(venue.reviews["paper"]), return_inverse=True)
    return ScoreArrays(paper_index, venue.reviews["score"].to_numpy(dtype=float), rows)
