"""What the analyses that compare papers within tracks share: a common score scale, and their details."""

import numpy as np
from msgspec import UNSET, UnsetType

from confaudit.analysis.findings import Details
from confaudit.analysis.paper_table import get_paper_table
from confaudit.analysis.tracks import get_tracks
from confaudit.arrays import FloatArray
from confaudit.stats.strata import center_within
from confaudit.venue.cache import cache_per_venue
from confaudit.venue.model import Venue


class TrackDetails(Details, frozen=True, kw_only=True):
    """The base of the records of results that are computed within tracks."""

    within_tracks: bool | UnsetType = UNSET
    """True if papers are compared only with papers of the same track; absent for a venue with one track."""


def get_track_flag(venue: Venue) -> bool | UnsetType:
    """Return the value of `TrackDetails.within_tracks` for `venue`."""
    return True if get_tracks(venue).count > 1 else UNSET


@cache_per_venue
def get_common_scale_scores(venue: Venue) -> FloatArray:
    """Return each paper's mean score on the largest track's scale; NaN for a paper with no review.

    A track on another scale is multiplied by its scale factor, and shifted to the mean of the other papers.
    """
    scores, tracks = get_paper_table(venue)["mean"].to_numpy(dtype=float, copy=True), get_tracks(venue)
    if tracks.has_several_scales:
        is_reviewed, is_rescaled = ~np.isnan(scores), tracks.scale_factor != 1
        rows, center = is_reviewed & is_rescaled, scores[is_reviewed & ~is_rescaled].mean()
        scores[rows] = center + center_within(scores[rows], tracks.index[rows]) * tracks.scale_factor[rows]
    return scores
