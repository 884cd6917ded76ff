"""Interpret a venue's invitations: the dates and readers of its forms, and its scheduled steps."""

import datetime
import math
import re
from collections.abc import Iterator
from typing import Any, Literal

from confaudit.platforms.openreview.live_venue import LiveVenue
from confaudit.retries import ApiError

type ReaderRole = Literal["reviewers", "authors", "chairs", "unknown"]

STAFF_PREFIX = "openreview.net"
PUBLIC_READERS = ("everyone", "~")
_RESET_STEP_NAME = re.compile(r"Post_Submission|Submission_Change_.*|.*Submission_Release|Post_Decision.*")
_NUMBER_PLACEHOLDER = re.compile(r"\$\{(?:[^{}]|\{[^{}]*\})*\}|\{number\}")


def get_nested_value(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def get_invitation_name(invitation: Any) -> str:
    return invitation.id.rpartition("/-/")[2]


def format_timestamp(milliseconds: float) -> str:
    return f"{datetime.datetime.fromtimestamp(milliseconds / 1000, datetime.UTC):%Y-%m-%d %H:%M} UTC"


def get_reply_form(invitation: Any) -> Any:
    """Return the note template of a stage's per-paper invitations, or None."""
    return get_nested_value(invitation and invitation.edit, "invitation", "edit", "note")


def get_open_interval(invitation: Any) -> tuple[float, float]:
    """Return the opening and closing times in ms. For a stage, use those of its per-paper invitations."""
    start_ms, end_ms = invitation.cdate, invitation.expdate
    if get_reply_form(invitation):
        start_ms, end_ms = map(invitation.edit["invitation"].get, ("cdate", "expdate"))
    start_ms = start_ms if isinstance(start_ms, int) else invitation.cdate or 0
    return start_ms, end_ms if isinstance(end_ms, int) else math.inf


def find_unexpired_bidding(venue: LiveVenue) -> Any:
    """Return an unexpired bid invitation of any reviewer committee, or None."""
    naming, bid_id = venue.naming, venue.naming.bid_invitation_id
    stages = [
        stage
        for stage in venue.invitations.values()
        if stage.id.rpartition("/-/")[0] in naming.committee_ids
        and (get_invitation_name(stage) == naming.bid_name or get_nested_value(stage.content, "scores_spec"))
    ]
    if bid_id not in venue.invitations:
        # A list response omits unreadable invitations, so only a request by id proves that there is none.
        try:
            stages.append(venue.send_request(f"read {bid_id}", venue.client.get_invitation, bid_id))
        except ApiError as error:
            if error.status != 404 and error.name != "InvitationExpiredError":
                raise
    return next((stage for stage in stages if get_open_interval(stage)[1] > venue.now_ms), None)


def get_review_stages(venue: LiveVenue) -> list[Any]:
    return list(filter(None, map(venue.get_stage, venue.naming.review_names)))


def get_review_deadline(venue: LiveVenue) -> float:
    """Return the time in ms after which no score can change, or infinity if none is set."""
    return max((get_open_interval(stage)[1] for stage in get_review_stages(venue)), default=math.inf)


def find_reset_steps(venue: LiveVenue) -> list[Any]:
    """Return the invitations that overwrite every paper's author readers at their activation date."""
    return [
        step
        for step in venue.invitations.values()
        if _RESET_STEP_NAME.fullmatch(get_invitation_name(step))
        or (step.date_processes and get_nested_value(step.edit, "note", "content", "authors", "readers"))
    ]


def fetch_step_status(venue: LiveVenue, step: Any) -> str | None:
    """Return the status of the latest run of `step`, such as `ok`, `running` or `error`."""
    logs = venue.send_request("read the process logs", venue.client.get_process_logs, invitation=step.id)
    return max(logs, key=lambda log: log.get("sdate") or 0).get("status") if logs else None


def _flatten_template(template: Any) -> Iterator[str]:
    if isinstance(template, str):
        yield template
    elif isinstance(template, list):
        for item in template:
            yield from _flatten_template(item)
    elif isinstance(template, dict):
        for key in ("param", "items", "enum", "const", "default", "value", "prefix", "inGroup", "regex"):
            yield from _flatten_template(template.get(key))


def classify_readers(venue: LiveVenue, invitation: Any, readers_template: Any) -> set[ReaderRole]:
    """Return the roles that `readers_template` can include, other than the signer."""
    readers = list(_flatten_template(readers_template))
    if any("noteReaders" in reader for reader in readers):
        # With an ethics stage, the list is stored in the invitation's content.
        fields = [field for key, field in (invitation.content or {}).items() if key.endswith("_readers")]
        readers = [reader for reader in readers if "noteReaders" not in reader]
        readers += list(_flatten_template(fields)) or ["?"]
    return {classify_reader(venue, r) for r in readers or ["?"] if not r.endswith("signatures}")}


def classify_reader(venue: LiveVenue, reader: str) -> ReaderRole:
    naming = venue.naming
    if reader in PUBLIC_READERS or reader in naming.committee_ids:
        return "reviewers"
    if reader.casefold().startswith(STAFF_PREFIX) or reader == venue.id:
        return "chairs"
    if "/content/author" in reader:
        return "authors"
    group_id = _NUMBER_PLACEHOLDER.sub("0", reader)
    role = group_id.removeprefix(naming.get_group_id(0, "")).removeprefix(f"{venue.id}/")
    if role.startswith(tuple(name.removesuffix("s") for name in naming.panel_names)):
        return "reviewers"
    if role == naming.authors_name:
        return "authors"
    return "chairs" if role in naming.chair_roles or reader == naming.program_chairs_id else "unknown"
