"""Download a live OpenReview venue into a venue directory."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from confaudit.errors import ConfauditError
from confaudit.experiment.serialization import encode_record
from confaudit.experiment.storage import read_experiment
from confaudit.experiment.verification import Verification, record_verification
from confaudit.platforms.openreview.client.login import Login
from confaudit.platforms.openreview.live_venue import open_venue
from confaudit.platforms.openreview.pull.download import pull_venue
from confaudit.platforms.openreview.settings import PLATFORM_NAME, PULL_FILE, is_pulled, read_platform
from confaudit.progress import show_progress
from confaudit.venue.model import Venue
from confaudit.venue.schema import PAPERS
from confaudit.venue.storage.directory import find_table_file
from confaudit.venue.storage.update import update_venue


@dataclass(frozen=True)
class PullResult:
    venue: Venue
    """The pulled tables, merged with the chair's edits."""
    unreadable: dict[str, str]
    """The reason for each kind of data that the account could not read completely."""
    notes: tuple[str, ...]
    bidding_verification: Verification | None
    """The checks that bidding is blind; None after the draw or the first review, or if they cannot run."""


def pull(
    venue_id: str,
    folder: str | Path,
    *,
    login: Login | None = None,
    score_field: str | None = None,
    confidence_field: str | None = None,
    decision_field: str | None = None,
    affinities: bool = True,
    restart: bool = False,
) -> PullResult:
    """Create or update the venue directory `folder`, preserving the chair's edits and `experiment/`.

    Nothing is written until all data is fetched. An interrupted pull resumes, unless `restart` is True.
    """
    directory = Path(folder)
    if not (venue_id := venue_id.strip().rstrip("/")):
        raise ConfauditError("The venue id is empty. Give an id such as ICLR.cc/2025/Conference.")
    if directory.is_dir() and find_table_file(directory, PAPERS) and not is_pulled(directory):
        raise ConfauditError(
            f"{directory} contains papers that did not come from OpenReview. Pull into another directory."
        )
    platform = read_platform(
        directory,
        name=PLATFORM_NAME,
        venue_id=venue_id,
        score_field=score_field,
        confidence_field=confidence_field,
        decision_field=decision_field,
    )
    platform = msgspec.structs.replace(platform, affinities=affinities and platform.affinities)
    experiment = read_experiment(directory)
    with (
        open_venue(platform, login, replies="directReplies") as live_venue,
        show_progress("Pulling the venue"),
    ):
        download = pull_venue(live_venue, directory, experiment, restart=restart)
        venue, record = Venue(download.default_config, **download.tables), download.record
        update = update_venue(
            directory,
            venue,
            extra_files={PULL_FILE: encode_record(record)},
            score_field_by_paper=download.score_field_by_paper,
        )
    if download.bidding:
        record_verification(directory, download.bidding)
    live_venue.checkpoints.clear_cache()
    notes = *record.notes, *update.notes, *download.describe_config_tasks(update.venue.config)
    return PullResult(update.venue, record.unreadable, notes, download.bidding)
