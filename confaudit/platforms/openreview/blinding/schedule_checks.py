"""Checks for open forms and scheduled steps that break the blinding before the review deadline."""

import math

from confaudit.experiment.verification import Check
from confaudit.platforms.openreview import invitations
from confaudit.platforms.openreview.blinding.checks import CheckBuilder
from confaudit.platforms.openreview.invitations import classify_readers, format_timestamp, get_nested_value
from confaudit.platforms.openreview.live_venue import LiveVenue
from confaudit.platforms.openreview.notes import Submission
from confaudit.retries import ApiError

# The notes of these stages disclose only that a paper is no longer under review.
_REMOVAL_STAGES = ("Withdraw", "Desk_Reject", "Deletion")
_RESET_EFFECT = "resets who sees the authors"


def check_schedule(venue: LiveVenue, mixed_papers: list[Submission]) -> list[Check]:
    """Discussion affects only `mixed_papers`, which have both arms. Steps after the deadline are ignored."""
    form_check = CheckBuilder(
        "forms", "No open form lets one arm read the other's work.", "Close it to reviewers until the freeze."
    )
    step_check = CheckBuilder(
        "schedule",
        "No step that would undo the blinding is due before reviewing closes.",
        "Move discussion and releases to after reviews close. After a reset, reveal again.",
    )
    review_stages, now_ms = invitations.get_review_stages(venue), venue.now_ms
    deadline_ms = max(invitations.get_review_deadline(venue), now_ms)
    if venue.naming.meta_invitation_id not in venue.invitations:
        for check in (form_check, step_check):
            check.add_unknown("The venue's stages cannot be read.")
    for stage in venue.invitations.values():
        name = invitations.get_invitation_name(stage)
        start_ms, end_ms = invitations.get_open_interval(stage)
        is_closed = end_ms <= now_ms and stage not in review_stages
        if is_closed or start_ms > deadline_ms or name.startswith(_REMOVAL_STAGES):
            continue
        check = form_check if start_ms <= now_ms else step_check
        prefix = f"{name} is open" if start_ms <= now_ms else f"{name} opens on {format_timestamp(start_ms)}"
        form, edit = invitations.get_reply_form(stage), get_nested_value(stage.edit, "invitation", "edit")
        new_readers = get_nested_value(edit, "invitation", "edit", "note", "readers")
        if get_nested_value(form, "forum") and "readers" in form:
            roles = classify_readers(venue, stage, form["readers"])
            if "reviewers" in roles:
                check.add_failure(f"{prefix}, and other reviewers can read what is posted.", mixed_papers)
            elif "authors" in roles and stage in review_stages:
                message = f"{prefix}, and authors can read the reviews and pass them on."
                check.add_failure(message, mixed_papers)
            elif "unknown" in roles:
                check.add_unknown(f"{prefix}, with readers that confaudit does not know.")
        elif authors_field := get_nested_value(form, "content", "authors"):
            if "readers" in authors_field:
                step_check.add_failure(f"{prefix}, and an author's revision {_RESET_EFFECT}.")
            if not isinstance(authors_field.get("readers"), list) and "value" in authors_field:
                _check_revision_history(check, classify_readers(venue, stage, edit.get("readers")), prefix)
        elif start_ms > now_ms and new_readers and classify_readers(venue, stage, new_readers) - {"chairs"}:
            message = f"{name} will run on {format_timestamp(start_ms)}, and releases replies."
            step_check.add_failure(message, mixed_papers)
    _check_reset_steps(step_check, venue)
    return [form_check.build_result(), step_check.build_result()]


def _check_revision_history(check: CheckBuilder, roles: set[invitations.ReaderRole], prefix: str) -> None:
    if "reviewers" in roles:
        check.add_failure(f"{prefix}, and reviewers can read the authors in its revision history.")
    elif "unknown" in roles:
        check.add_unknown(f"{prefix}, and its revision history has readers that confaudit does not know.")


def _check_reset_steps(check: CheckBuilder, venue: LiveVenue) -> None:
    for step in invitations.find_reset_steps(venue):
        name, start_ms = invitations.get_invitation_name(step), step.cdate or 0
        if venue.now_ms < start_ms <= invitations.get_review_deadline(venue):
            check.add_failure(f"{name} will run on {format_timestamp(start_ms)}, and {_RESET_EFFECT}.")
        elif start_ms <= venue.now_ms:
            try:
                status = invitations.fetch_step_status(venue, step)
            except ApiError:
                check.add_unknown(f"The log of {name} cannot be read.")
                continue
            if status == "error":
                check.add_failure(f"{name} ended in an error, and {_RESET_EFFECT} when it is run again.")
            elif status not in ("ok", None):
                check.add_failure(f"{name} is running now, and {_RESET_EFFECT}.")


def describe_pending_resets(venue: LiveVenue) -> list[str]:
    """Return a note on the steps that will revert a reveal made now, if there are any."""
    check = CheckBuilder("schedule", advice="Run `confaudit reveal --apply` again once it has finished.")
    _check_reset_steps(check, venue)
    return [message] if (message := check.build_result().message) else []


def describe_review_deadline(venue: LiveVenue) -> str:
    deadline_ms = invitations.get_review_deadline(venue)
    if deadline_ms == math.inf:
        return "Reviewing has no closing date yet, so every later step counts against the schedule."
    if deadline_ms <= venue.now_ms:
        return f"Reviewing closed on {format_timestamp(deadline_ms)}. Freeze now, before any discussion."
    return f"Reviewing closes on {format_timestamp(deadline_ms)}. Freeze then, before any discussion."
