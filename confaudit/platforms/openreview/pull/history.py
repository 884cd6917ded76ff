"""Reconstruct the reviews of a past time by replaying their edits."""

from functools import partial
from math import inf
from typing import Any

from confaudit.errors import ConfauditError, format_truncated_list
from confaudit.platforms.openreview.invitations import format_timestamp, get_nested_value
from confaudit.platforms.openreview.live_venue import LiveVenue
from confaudit.platforms.openreview.notes import (
    Reply,
    convert_to_text,
    get_first_text,
    get_score_texts,
    parse_reply,
)
from confaudit.platforms.openreview.pull.reviews import Review
from confaudit.progress import show_progress
from confaudit.retries import suppress_api_error

# A note's timestamp is slightly later than that of the edit that creates it.
_TIMESTAMP_TOLERANCE_MS = 5_000

type _PastValues = tuple[str | None, str | None, dict[str, str]] | None
"""A review's `verdict`, `confidence` and `score_texts`, or None if they cannot be recovered."""


def restore_reviews(venue: LiveVenue, all_reviews: list[Review], as_of_ms: int) -> list[Review]:
    """Return the reviews that existed at `as_of_ms`, with their scores then. Raise if any is uncertain."""
    reviews = {reply.id: (paper, reply) for paper, reply in all_reviews}
    reviews = {i: (p, r) for i, (p, r) in reviews.items() if r.created_ms <= as_of_ms < (r.deleted_ms or inf)}
    changed_ids = [r.id for _, r in reviews.values() if r.modified_ms > as_of_ms or r.deleted_ms]
    checkpoints, action = venue.open_checkpoints("freeze", as_of_ms), "read the reviews' history"
    past_values = checkpoints.fetch_by_id(
        action, lambda note_id: _replay_edits(venue, reviews[note_id][1], as_of_ms), changed_ids, _PastValues
    )
    checkpoints.clear_cache()
    if paper_ids := [reviews[note_id][0].paper_id for note_id in changed_ids if past_values[note_id] is None]:
        raise ConfauditError(
            f"The scores of {format_timestamp(as_of_ms)} cannot be recovered for {len(paper_ids):,} reviews "
            f"(papers {format_truncated_list(dict.fromkeys(paper_ids))}): they changed later, and their edit "
            "history is unreadable, incomplete or rewritten. Nothing was frozen. If you pulled at that time, "
            "freeze that copy with --local."
        )
    for _, reply in reviews.values():
        if values := past_values.get(reply.id):
            reply.verdict, reply.confidence, reply.score_texts = values
    return list(reviews.values())


def fetch_deleted_reviews(venue: LiveVenue) -> list[Review]:
    """A submission's replies exclude deleted notes, so query each review invitation with `trash=True`."""
    papers, deleted_notes = {paper.id: paper for paper in venue.submissions}, []
    query = {"trash": True, "sort": "id", "limit": venue.platform.page_size, **venue.domain_filter}
    for name in venue.naming.review_names:
        get_notes = partial(venue.client.get_notes, parent_invitations=f"{venue.id}/-/{name}", **query)
        fetch_page, after = partial(venue.send_request, "list the reviews", get_notes), None
        with show_progress("Looking for deleted reviews"):
            while (page := fetch_page(after=after)) and page[-1].id != after:
                after = page[-1].id
                deleted_notes += [note for note in page if note.ddate and note.forum in papers]
    replies = [(papers[note.forum], parse_reply(vars(note), venue.naming)) for note in deleted_notes]
    return [(paper, reply) for paper, reply in replies if reply.kind == "review"]


def _replay_edits(venue: LiveVenue, review: Reply, as_of_ms: int) -> _PastValues:
    edits = []
    with suppress_api_error(403, 404):
        edits = venue.client.get_note_edits(note_id=review.id, sort="tcdate:asc", trash=True)
    edits.sort(key=lambda edit: edit.tcdate or 0)
    past_edits = [e for e in edits if (e.tcdate or 0) <= as_of_ms and not (e.ddate and e.ddate <= as_of_ms)]
    if not past_edits or not edits[0].tcdate or edits[0].tcdate > review.created_ms + _TIMESTAMP_TOLERANCE_MS:
        return None
    score_fields, confidence_field = venue.naming.score_fields, venue.naming.confidence_field
    fields = (*score_fields, *review.score_texts, confidence_field)
    if _apply_edits([e for e in past_edits if (e.tmdate or 0) > as_of_ms + _TIMESTAMP_TOLERANCE_MS], fields):
        return None
    # If replaying all edits does not produce the current score, some edits are unreadable.
    current_values = _apply_edits([edit for edit in edits if not edit.ddate], fields)
    if get_score_texts(current_values, venue.naming) != review.score_texts:
        return None
    values = _apply_edits(past_edits, fields)
    if not (score_texts := get_score_texts(values, venue.naming)) and review.score_texts:
        return None
    return get_first_text(values, score_fields), convert_to_text(values.get(confidence_field)), score_texts


def _apply_edits(edits: list[Any], field_names: tuple[str, ...]) -> dict[str, Any]:
    """Return the final value of each field that one of `edits` sets or deletes."""
    values: dict[str, Any] = {}
    for edit in edits:
        for name in field_names:
            field = get_nested_value(edit.note and edit.note.content, name) or {}
            if "value" in field or field.get("delete"):
                values[name] = field.get("value")
    return values
