"""Find the data that a pull could not read."""

import pandas as pd

from confaudit.errors import format_truncated_list
from confaudit.platforms.openreview.live_venue import OWN_PAPERS_ADVICE, LiveVenue
from confaudit.platforms.openreview.pull.reviews import find_papers_with_missing_reviews, get_current_reviews

_CHAIR_ONLY_DATA = ("reviewers", "assignments", "area chairs", "bids", "affinities", "conflicts", "loads")


def find_unreadable_data(venue: LiveVenue, tables: dict[str, pd.DataFrame]) -> dict[str, str]:
    """Return a reason for each kind of missing data, because an unauthorized query returns no error."""
    reasons = {}
    paper_count = len(venue.submissions)
    if hidden_count := sum(paper.authors is None for paper in venue.submissions):
        reasons["authors"] = f"hidden from this account on {hidden_count:,} of {paper_count:,} papers"
    if "reviews" in tables and (null_count := _count_nulls(tables["reviews"], "reviewer")):
        reasons["who wrote the reviews"] = f"hidden for {null_count:,} of {len(tables['reviews']):,} reviews"
    if venue.profiles.is_unreadable:
        reasons["profiles"] = (
            "OpenReview refused them, so institutions are missing and one person may have two ids"
        )
    if "authors" in tables and "gender" not in tables["authors"]:
        reasons["gender"] = "no profile shows it to this account"
    if not venue.is_chair:
        reasons["papers"] = (
            f"this account is not a program chair, and there may be more than the {paper_count:,} it sees"
        )
        reasons |= dict.fromkeys(_CHAIR_ONLY_DATA, "only program chairs can read them all")
        if "reviews" not in tables:
            reasons["reviews"] = "none is visible to this account"
        if undecided_count := _count_nulls(tables["papers"], "decision"):
            reasons["decisions"] = (
                f"not visible, or not yet made, for {undecided_count:,} of {paper_count:,} papers"
            )
        return reasons
    if paper_ids := [paper.paper_id for paper in venue.authored_papers]:
        reasons["your own papers"] = (
            "OpenReview hides the reviews, reviewers, bids and affinities of papers "
            f"{format_truncated_list(paper_ids)} from their authors. {OWN_PAPERS_ADVICE}"
        )
    if paper_ids := find_papers_with_missing_reviews(venue, get_current_reviews(venue)):
        paper_list = format_truncated_list(paper_ids)
        reasons["reviews"] = f"some that were submitted are hidden or deleted, on papers {paper_list}"
    if venue.naming.reviewers_id not in venue.groups:
        reasons["reviewers"] = f"this account can read no group {venue.naming.reviewers_id}"
    return reasons


def _count_nulls(table: pd.DataFrame, column: str) -> int:
    return int(table[column].isna().sum()) if column in table else len(table)
