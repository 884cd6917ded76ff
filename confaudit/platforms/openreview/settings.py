"""The `[platform]` table of a venue directory's config, and the record of its last pull."""

import datetime
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from confaudit.atomic import complete_pending_write
from confaudit.errors import ConfauditError
from confaudit.experiment.serialization import decode_record
from confaudit.venue.config import CONFIG_FILE, Settings
from confaudit.venue.storage.directory import read_config

PLATFORM_NAME = "openreview"
PULL_FILE = "openreview.json"


class Platform(Settings, frozen=True):
    """The venue's id and API URLs, and overrides for the names in its OpenReview settings."""

    name: Literal["openreview"]
    venue_id: str
    baseurl: str | None = None
    v1_baseurl: str | None = None
    score_field: str | None = None
    confidence_field: str | None = None
    decision_field: str | None = None
    meta_review_field: str | None = None
    track_field: str | None = None
    topics_field: str | None = None
    review_name: str | None = None
    meta_review_name: str | None = None
    decision_name: str | None = None
    reviewers_name: str | None = None
    """The committee to assign, at a venue with several kinds of reviewer."""
    identifying_fields: tuple[str, ...] = ()
    """Fields of the submission form, besides the authors, that DB reviewers must not read."""
    private_groups: bool = True
    """Reveal through a group that hides which anonymous ids are SB. False requires fewer requests."""
    scores: dict[str, float] = msgspec.field(default_factory=dict)
    """Numeric values of score labels, such as `Leaning Accept`."""
    bids: dict[str, float] = msgspec.field(default_factory=dict)
    affinities: bool = True
    page_size: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 1000


class LastPull(msgspec.Struct, frozen=True):
    venue_id: str
    baseurl: str | None
    v1_baseurl: str | None
    pulled_at: datetime.datetime
    unreadable: dict[str, str]
    notes: tuple[str, ...]
    format: int = 1


def read_last_pull(directory: Path) -> LastPull | None:
    complete_pending_write(directory)
    return decode_record(directory / PULL_FILE, LastPull) if (directory / PULL_FILE).exists() else None


def _read_stored_settings(directory: Path) -> dict[str, object]:
    """The last pull supplies the venue id and the URLs, so that a rewritten config may omit them."""
    pull = read_last_pull(directory)
    location = pull and {"venue_id": pull.venue_id, "baseurl": pull.baseurl, "v1_baseurl": pull.v1_baseurl}
    return {**({"name": PLATFORM_NAME, **location} if location else {}), **read_config(directory).platform}


def is_pulled(directory: Path) -> bool:
    return _read_stored_settings(directory).get("name") == PLATFORM_NAME


def read_platform(directory: Path, **options: object) -> Platform:
    """Merge the stored settings with the non-empty `options`, which must not contradict them."""
    settings = _read_stored_settings(directory)
    for key, value in options.items():
        if value and settings.setdefault(key, value) != value:
            raise ConfauditError(
                f"{directory} has {key} {settings[key]!r}, not {value!r}. Pull into another directory, or "
                f"change [platform] in its {CONFIG_FILE}."
            )
    if settings.get("name") != PLATFORM_NAME:
        raise ConfauditError(f"{directory} was not pulled from OpenReview. Run `confaudit pull` first.")
    try:
        return msgspec.convert(settings, Platform, strict=False)
    except msgspec.ValidationError as error:
        message = str(error).replace("`$.", "`platform.")
        raise ConfauditError(
            f"{directory / CONFIG_FILE}: {message}. Correct that setting; see docs/openreview.md."
        ) from None
