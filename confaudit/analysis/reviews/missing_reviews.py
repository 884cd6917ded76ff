"""The number of reviews of each paper, and the share of assigned reviews that were never submitted."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from confaudit.analysis.context import Context
from confaudit.analysis.disclosure.score_bins import build_histogram
from confaudit.analysis.exclusions import report_exclusions
from confaudit.analysis.findings import MIN_GROUP_SIZE, Finding, Omission, create_too_few_finding
from confaudit.analysis.reviews.details import MissingReviewsDetails, ReviewCountsDetails
from confaudit.arrays import FloatArray
from confaudit.experiment.delivery import get_current_assignments, normalize_reviewer_ids
from confaudit.stats.intervals import compute_mean_interval
from confaudit.stats.jackknife import estimate_clustered_share
from confaudit.venue.pairs import is_member

_ANALYSIS = "missing_reviews"


def analyze_missing_reviews(context: Context) -> Iterator[Finding | Omission]:
    """Exclude withdrawn and desk-rejected papers, which need no reviews. Intervals cluster by reviewer."""
    venue = context.venue
    inactive = {"withdrawn": venue.outcomes == "withdrawn", "desk-rejected": venue.outcomes == "desk_reject"}
    is_active = ~np.any(list(inactive.values()), axis=0)
    yield from report_exclusions(context, _ANALYSIS, inactive)
    yield _summarize_review_counts(context, venue.paper_scores["reviews"].to_numpy(dtype=float)[is_active])

    assignments, reviews = venue.assignments, venue.reviews
    if experiment := context.experiment:
        assignments = get_current_assignments(venue, experiment)
        reviews = normalize_reviewer_ids(reviews, venue, experiment)
    if assignments.empty:
        yield Omission(venue.name, _ANALYSIS, "Add assignments.csv, with the columns `paper` and `reviewer`.")
        return
    paper = venue.paper_ids.get_indexer(assignments["paper"])
    is_due = (paper >= 0) & is_active[paper]
    missing, paper = _find_missing_reviews(reviews, assignments)[is_due], paper[is_due]
    reviewer, reviewer_ids = pd.factorize(assignments["reviewer"][is_due])
    affected_count = np.unique(paper[missing > 0]).size
    if min(len(reviewer_ids), np.unique(paper).size) < MIN_GROUP_SIZE:
        reason = f"It needs assignments of {MIN_GROUP_SIZE} papers and {MIN_GROUP_SIZE} reviewers."
        yield create_too_few_finding(venue.name, _ANALYSIS, "all", reason)
    elif 0 < affected_count < context.min_group_size:
        reason = f"Fewer than {context.min_group_size} papers lack an assigned review."
        yield create_too_few_finding(venue.name, _ANALYSIS, "all", reason)
    else:
        details = MissingReviewsDetails(missing=round(missing.sum()), papers_affected=affected_count)
        share = estimate_clustered_share(missing, reviewer)
        yield Finding(venue.name, _ANALYSIS, "all", *share, n=missing.size, details=details.to_dict())


def _find_missing_reviews(reviews: pd.DataFrame, assignments: pd.DataFrame) -> FloatArray:
    """Return 1 for each unmatched assignment, minus its share of its paper's reviews with no reviewer id."""
    reviews, papers = reviews.reindex(columns=["paper", "reviewer"]), assignments["paper"]
    is_unmatched, is_anonymous = ~is_member(assignments, reviews), reviews["reviewer"].isna().to_numpy()
    # Reviews signed with pseudonyms match no assignment, although they were submitted.
    if (~is_unmatched).sum() < (~is_anonymous).sum() / 2:
        is_unmatched, is_anonymous = np.ones_like(is_unmatched), np.ones_like(is_anonymous)
    unmatched_counts = papers.map(papers[is_unmatched].value_counts())
    anonymous_counts = papers.map(reviews["paper"][is_anonymous].value_counts()).fillna(0)
    return np.where(is_unmatched, (1 - anonymous_counts / unmatched_counts).clip(lower=0), 0)


def _summarize_review_counts(context: Context, counts: FloatArray) -> Finding:
    name = context.venue.name
    if counts.size < MIN_GROUP_SIZE:
        return create_too_few_finding(
            name, "review_counts", "all", f"It needs {MIN_GROUP_SIZE} papers under review."
        )
    bins = build_histogram(counts, context.min_group_size, discrete=True)
    details = ReviewCountsDetails(usual=int(np.bincount(counts.astype(int)).argmax()), bins=bins).to_dict()
    return Finding(
        name, "review_counts", "all", *compute_mean_interval(counts), n=counts.size, details=details
    )
