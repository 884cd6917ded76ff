"""Changes from the initial scores to the final ones: the effect of rebuttals and discussion."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from confaudit.analysis.context import Context
from confaudit.analysis.disclosure.suppression import format_public_count
from confaudit.analysis.findings import MIN_GROUP_SIZE, Exclusion, Finding, Omission, create_too_few_finding
from confaudit.analysis.initial_scores import get_initial_scores
from confaudit.analysis.reviews.details import ScoreChangesDetails
from confaudit.analysis.tracks import get_tracks
from confaudit.arrays import BoolArray, IndexArray
from confaudit.stats.intervals import compute_mean_interval
from confaudit.stats.jackknife import estimate_clustered_mean, estimate_clustered_share
from confaudit.venue.pairs import find_pairs

_ANALYSIS = "score_changes"


def analyze_score_changes(context: Context) -> Iterator[Finding | Omission]:
    """Compare the reviews that have both an initial and a final score. Intervals cluster by paper."""
    venue, name, min_group_size = context.venue, context.venue.name, context.min_group_size
    frozen, current = get_initial_scores(context).venue.reviews, venue.reviews
    if context.freeze:
        current_row = _match_reviews(frozen, current)
    else:
        current_row = np.flatnonzero(current["initial_score"].notna())
        frozen = frozen.iloc[current_row]
    is_matched = current_row >= 0
    is_added = np.bincount(current_row[is_matched], minlength=len(current)) == 0
    if is_added.any() or not is_matched.all():
        added, removed = (
            format_public_count(int(m.sum()), min_group_size, "review") for m in (is_added, ~is_matched)
        )
        exclusion = Exclusion(
            f"{added} added since the freeze; {removed} removed"
            if context.freeze
            else f"{added} with no `initial_score`"
        )
        yield Omission.from_exclusion(name, _ANALYSIS, exclusion)

    paper, paper_ids = pd.factorize(frozen["paper"][is_matched])
    old, new = frozen["score"].to_numpy()[is_matched], current["score"].to_numpy()[current_row[is_matched]]
    factors = get_tracks(venue).scale_factor[venue.paper_ids.get_indexer(paper_ids)][paper]
    old, new = factors * old, factors * new
    if len(paper_ids) < MIN_GROUP_SIZE:
        reason = f"It needs {MIN_GROUP_SIZE} papers whose reviews have both an initial and a final score."
        yield create_too_few_finding(name, _ANALYSIS, "changed", reason)
        return

    def count_if_publishable(papers: IndexArray | pd.Series, review_mask: BoolArray) -> int | None:
        return None if 0 < len(pd.unique(papers[review_mask])) < min_group_size else int(review_mask.sum())

    if count_if_publishable(paper, new != old) is None:
        reason = f"Scores have changed on fewer than {min_group_size} papers."
        yield create_too_few_finding(name, _ANALYSIS, "changed", reason)
        return
    raised_count, lowered_count = (count_if_publishable(paper, mask) for mask in (new > old, new < old))
    details = ScoreChangesDetails(
        as_of=context.freeze.stamp.as_of.isoformat() if context.freeze else None,
        # Either count would reveal the other by subtraction.
        raised=None if lowered_count is None else raised_count,
        lowered=None if raised_count is None else lowered_count,
        added=count_if_publishable(current["paper"], is_added),
        removed=count_if_publishable(frozen["paper"], ~is_matched),
    ).to_dict()
    changed_share = estimate_clustered_share((new != old).astype(float), paper)
    yield Finding(name, _ANALYSIS, "changed", *changed_share, n=paper.size, details=details)
    yield Finding(name, _ANALYSIS, "shift", *estimate_clustered_mean(new - old, paper), n=paper.size)

    paper_sds = pd.DataFrame({"old": old, "new": new}).groupby(paper).std().dropna()
    sd_changes = paper_sds["new"] - paper_sds["old"]
    if len(sd_changes) < MIN_GROUP_SIZE or 0 < np.sum(sd_changes.abs() > 1e-9) < min_group_size:
        reason = f"It needs {MIN_GROUP_SIZE} papers whose spread has changed."
        yield create_too_few_finding(name, _ANALYSIS, "spread", reason)
    else:
        yield Finding(name, _ANALYSIS, "spread", *compute_mean_interval(sd_changes), n=len(sd_changes))


def _match_reviews(frozen: pd.DataFrame, current: pd.DataFrame) -> IndexArray:
    """Return the row index in `current` of each review in `frozen`, or -1.

    Reviews with no reviewer id are matched within their paper: equal scores first, then the rest in order of
    score. That minimizes the number of changes.
    """
    current_row = find_pairs(frozen, current)
    has_ids = all("reviewer" in table and table["reviewer"].notna().any() for table in (frozen, current))
    unmatched = [table[table["reviewer"].isna()] if has_ids else table for table in (frozen, current)]
    for key in (["paper", "score"], ["paper"]):
        ordered = [table[["paper", "score"]].sort_values("score", kind="stable") for table in unmatched]
        old, new = (table.assign(rank=table.groupby(key).cumcount(), row=table.index) for table in ordered)
        matches = old.merge(new, on=[*key, "rank"])
        current_row[matches["row_x"]] = matches["row_y"]
        unmatched = [old.drop(matches["row_x"]), new.drop(matches["row_y"])]
    return current_row
