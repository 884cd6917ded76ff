"""Institution rank against score. A paper counts once, at the best rank among its authors' institutions."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from confaudit.analysis.context import Context
from confaudit.analysis.correlation import MIN_PAIR_COUNT, correlate_scores
from confaudit.analysis.disclosure.groups import get_best_ranks, get_public_groups, get_quantity_values
from confaudit.analysis.exclusions import find_quantity_exclusions, report_exclusions
from confaudit.analysis.findings import Finding, Omission, create_too_few_finding
from confaudit.analysis.groups.details import RankBand, RankScoreDetails
from confaudit.analysis.groups.rates import get_reported_values
from confaudit.analysis.multiplicity import apply_holm_correction
from confaudit.analysis.tracks import get_tracks
from confaudit.analysis.within_tracks import get_track_flag
from confaudit.arrays import FloatArray
from confaudit.stats.intervals import compute_mean_interval
from confaudit.stats.strata import count_strata
from confaudit.stats.stratified_tests import correlate_ranks
from confaudit.venue.model import Venue


def analyze_rank_score(context: Context) -> Iterator[Finding | Omission]:
    """Yield Spearman's correlation within tracks, which cannot distinguish quality from biased scoring."""
    venue = context.venue
    ranks, scores = get_best_ranks(venue), get_reported_values(venue, "score")
    if (finding := _correlate_within_tracks(venue, ranks.to_numpy(float, na_value=np.nan))) is None:
        yield create_too_few_finding(
            venue.name, "rank_score", "all", "Too few reviewed papers differ in rank and in score."
        )
    else:
        bands = [
            RankBand(band=label, **compute_mean_interval(scores[mask])._asdict(), n=int(mask.sum()))
            for (kind, label), mask in get_public_groups(venue, "score", context.min_group_size).items()
            if kind == "rank"
        ]
        details = RankScoreDetails(within_tracks=get_track_flag(venue), bands=bands)
        yield from apply_holm_correction([replace(finding, details=details.to_dict())])
    reasons = find_quantity_exclusions(venue, "score") | {"from no ranked institution": ranks.isna()}
    yield from report_exclusions(context, "rank_score", reasons)


def _correlate_within_tracks(venue: Venue, ranks: FloatArray) -> Finding | None:
    scores = get_quantity_values(venue, "score")
    has_both = ~np.isnan(ranks) & ~np.isnan(scores)
    scores, ranks, tracks = scores[has_both], ranks[has_both], get_tracks(venue).index[has_both]
    if (track_count := count_strata(tracks)) <= 1:
        return correlate_scores(venue.name, "rank_score", "all", scores, ranks)
    if len(scores) - track_count + 1 < MIN_PAIR_COUNT or not (
        result := correlate_ranks(scores, ranks, tracks)
    ):
        return None
    return Finding(venue.name, "rank_score", "all", *result.interval, result.p_value, n=len(scores))
