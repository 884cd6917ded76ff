"""Save a snapshot of the reviews before discussion."""

import datetime
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from confaudit.errors import ConfauditError
from confaudit.experiment.delivery import is_delivered
from confaudit.experiment.freeze import Freeze, ensure_not_frozen, write_freeze
from confaudit.experiment.storage import Experiment, read_experiment
from confaudit.platforms.openreview.client.login import Login
from confaudit.platforms.openreview.settings import is_pulled, read_platform
from confaudit.progress import show_progress
from confaudit.venue.model import Venue
from confaudit.venue.schema import REVIEWS
from confaudit.venue.storage.directory import read_venue
lazy from confaudit.platforms.openreview.live_venue import open_venue
lazy from confaudit.platforms.openreview.pull.snapshot import fetch_reviews


@dataclass(frozen=True)
class FreezeResult(Freeze):
    notes: tuple[str, ...] = ()
    """Warnings about missing reviews, and about a freeze that may be too early or too late."""


def freeze(
    folder: str | Path,
    *,
    again: bool = False,
    at: datetime.datetime | None = None,
    local: bool = False,
    login: Login | None = None,
) -> FreezeResult:
    """Store a timestamped, hashed copy of the reviews, which the experiment's tests then use.

    If `folder` was pulled and `local` is False, the reviews come from OpenReview, as of the time `at` if it
    is set (UTC, unless it has a time zone). Otherwise they come from reviews.csv.
    """
    directory = Path(folder)
    if not again:
        ensure_not_frozen(directory)
    experiment = read_experiment(directory)
    is_after_decisions = not at and _has_decisions(directory)
    if local or not is_pulled(directory):
        if at:
            raise ConfauditError(
                f"--at cannot recover past scores from {REVIEWS.filename}, which has no history. Replace the "
                "file with an export from that time, and freeze without --at."
            )
        snapshot = write_freeze(
            directory,
            read_venue(directory, ("papers", "reviews")).reviews,
            REVIEWS.filename,
            is_after_decisions=is_after_decisions,
        )
        notes: list[str] = []
    else:
        snapshot, notes = _freeze_live_venue(
            directory, experiment, at, login, is_after_decisions=is_after_decisions
        )
    if not experiment:
        notes.append("No arms were drawn in this directory, so the freeze belongs to no planned experiment.")
    elif missing_count := (~is_delivered(experiment, snapshot.reviews, _read_reviewers(directory))).sum():
        notes.append(
            f"{missing_count:,} of the {len(experiment.planned_pairs):,} planned reviews are missing."
        )
    if is_after_decisions:
        notes.append("Papers are already accepted or rejected, so these scores may be from after discussion.")
    return FreezeResult(snapshot.reviews, snapshot.stamp, snapshot.previous_freeze_count, tuple(notes))


def _freeze_live_venue(
    directory: Path,
    experiment: Experiment | None,
    as_of: datetime.datetime | None,
    login: Login | None,
    *,
    is_after_decisions: bool,
) -> tuple[Freeze, list[str]]:
    now = datetime.datetime.now(datetime.UTC)
    if as_of:
        as_of = as_of.astimezone(datetime.UTC) if as_of.tzinfo else as_of.replace(tzinfo=datetime.UTC)
        if as_of > now:
            raise ConfauditError(f"--at {as_of:%Y-%m-%d %H:%M} UTC is in the future. Give a past time.")
    platform = read_platform(directory)
    with open_venue(platform, login, replies="directReplies") as venue, show_progress("Reading the reviews"):
        reviews, notes = fetch_reviews(venue, list(experiment.arms.index) if experiment else [], as_of)
    source = "OpenReview's edit history" if as_of else "OpenReview"
    as_of = as_of or now.replace(microsecond=0)
    return write_freeze(directory, reviews, source, as_of, is_after_decisions=is_after_decisions), notes


def _read_reviewers(directory: Path) -> Venue:
    """An invalid or unreadable reviewers.csv must not fail a freeze, so fall back to an empty venue."""
    with suppress(ConfauditError, OSError):
        return read_venue(directory, ("reviewers",))
    return Venue()


def _has_decisions(directory: Path) -> bool:
    """An error in papers.csv, such as an unknown decision, must not fail a freeze."""
    with suppress(ConfauditError):
        return bool(read_venue(directory, ("papers",)).outcomes.isin(["accept", "reject"]).any())
    return False
