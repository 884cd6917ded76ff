"""A venue's tracks as strata. Each has its own acceptance threshold, and may have its own score scale."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from confaudit.arrays import FloatArray, IndexArray
from confaudit.venue.cache import cache_per_venue
from confaudit.venue.model import Venue
from confaudit.venue.topics import unify_spellings

# A track has another scale if both the range and the standard deviation of its scores differ by this factor.
_MAX_SAME_SCALE_RATIO = 1.4
_MIN_REVIEW_COUNT = 20


@dataclass(frozen=True)
class Tracks:
    """Both arrays are in the order of `venue.papers`."""

    index: IndexArray
    """Each paper's track, from 0 for the one with the most reviews. Papers with no track form one track."""
    scale_factor: FloatArray
    """Converts a score difference to points of track 0. It is exactly 1 on the scale of track 0."""

    @property
    def count(self) -> int:
        return int(self.index.max(initial=0)) + 1

    @property
    def has_several_scales(self) -> bool:
        return bool((self.scale_factor != 1).any())


@cache_per_venue
def get_tracks(venue: Venue) -> Tracks:
    if not venue.has_data("papers", "track"):
        return Tracks(np.zeros(len(venue.papers), dtype=np.intp), np.ones(len(venue.papers)))
    names = unify_spellings(venue.papers["track"]).reindex(venue.papers.index)
    codes, labels = pd.factorize(names, sort=True, use_na_sentinel=False)
    review_codes = codes[venue.paper_ids.get_indexer(venue.reviews["paper"])]
    scores = venue.reviews["score"].groupby(review_codes).agg(["size", "min", "max", "std"])
    scores = scores.reindex(range(len(labels))).sort_values("size", ascending=False, kind="stable")
    spreads = np.array([scores["max"] - scores["min"], scores["std"]])
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = spreads[:, :1] / spreads
        log_ratios = np.abs(np.log(ratios))
    has_other_scale = (np.isfinite(log_ratios) & (log_ratios > np.log(_MAX_SAME_SCALE_RATIO))).all(axis=0)
    factors = np.where(has_other_scale & (scores["size"] >= _MIN_REVIEW_COUNT), ratios[1], 1.0)
    index = scores.index.get_indexer(codes)
    return Tracks(index, factors[index])
