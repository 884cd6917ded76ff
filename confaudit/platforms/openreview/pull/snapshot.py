"""Fetch the complete set of reviews to freeze, current or as of a past time."""

import datetime

import pandas as pd

from confaudit.errors import ConfauditError, format_truncated_list
from confaudit.platforms.openreview.invitations import classify_reader, get_review_deadline
from confaudit.platforms.openreview.live_venue import OWN_PAPERS_ADVICE, LiveVenue
from confaudit.platforms.openreview.pull.history import fetch_deleted_reviews, restore_reviews
from confaudit.platforms.openreview.pull.reviews import (
    Review,
    build_reviews_table,
    find_papers_with_missing_reviews,
    get_current_reviews,
    resolve_signer,
)
from confaudit.venue.model import Venue


def fetch_reviews(
    venue: LiveVenue, planned_ids: list[str], as_of: datetime.datetime | None
) -> tuple[pd.DataFrame, list[str]]:
    """Return all reviews, with reviewers under their `planned_ids`, and notes. Raise if any is unreadable."""
    venue.require_chair("freeze the reviews")
    if paper_ids := [paper.paper_id for paper in venue.authored_papers]:
        raise ConfauditError(
            f"You are an author of paper {format_truncated_list(paper_ids)}, so you cannot read its reviews "
            f"and the freeze would be incomplete. {OWN_PAPERS_ADVICE}."
        )
    if as_of and not venue.is_v2:
        raise ConfauditError(f"{venue.id} uses API v1, where --at cannot recover past reviews. Omit --at.")
    reviews = all_reviews = get_current_reviews(venue)
    if venue.is_v2 and (as_of or find_papers_with_missing_reviews(venue, reviews)):
        all_reviews = [*fetch_deleted_reviews(venue), *reviews]
        if paper_ids := find_papers_with_missing_reviews(venue, all_reviews):
            raise ConfauditError(
                f"Papers {format_truncated_list(paper_ids)} have reviews that this account cannot read, so "
                "nothing was frozen. Pass --as-venue; or, to omit them, pull and then freeze with --local."
            )
    if as_of:
        reviews = restore_reviews(venue, all_reviews, int(as_of.timestamp() * 1000))
    signers = [resolve_signer(venue, reply) for _, reply in reviews]
    venue.profiles.load_profiles([*planned_ids, *filter(None, signers)])
    venue.profiles.pin_ids(planned_ids)
    if venue.profiles.is_unreadable or (planned_ids and signers and not any(signers)):
        raise ConfauditError(
            "This account cannot read the reviewers' identities, so their arms would be unknown. Nothing was "
            "frozen. Pass --as-venue, or let program chairs read reviewers' identities."
        )
    table, notes = build_reviews_table(venue, reviews)
    if table.empty and notes:
        raise ConfauditError(f"Nothing was frozen. {' '.join(notes)}")
    if paper_ids := [p.paper_id for (p, _), signer in zip(reviews, signers, strict=True) if not signer]:
        paper_list = format_truncated_list(paper_ids)
        notes.append(f"The writers of {len(paper_ids):,} reviews cannot be read (papers {paper_list}).")
    if not as_of and venue.is_v2 and get_review_deadline(venue) > venue.now_ms and len(table):
        notes.append("The review form is still open. Reviews and changes from now on are not in the freeze.")
    if planned_ids and not as_of and venue.is_v2 and (paper_ids := _find_released_papers(venue, reviews)):
        notes.append(
            f"Reviewers of papers {format_truncated_list(paper_ids)} can already read each other's reviews, "
            "so the arms may have swayed each other. For the scores from before that, run "
            "`confaudit freeze --again --at TIME`."
        )
    if "initial_score" in table:  # A freeze is of the scores before discussion.
        table = table.assign(score=table["initial_score"].fillna(table["score"])).drop(
            columns="initial_score"
        )
    return Venue(reviews=table).reviews, notes


def _find_released_papers(venue: LiveVenue, reviews: list[Review]) -> list[str]:
    """Return the ids of the papers with a review that reviewers other than its signer can read."""
    paper_ids, template_prefix = [], venue.naming.get_group_id("{number}", "")
    for paper, reply in reviews:
        prefix = venue.naming.get_group_id(paper.number, "")
        readers = (r.replace(prefix, template_prefix) for r in reply.readers if r != reply.signature)
        if any(classify_reader(venue, reader) == "reviewers" for reader in readers):
            paper_ids.append(paper.paper_id)
    return list(dict.fromkeys(paper_ids))
