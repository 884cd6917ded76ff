"""Download everything that a pull saves: tables, default config, record and bidding verification."""

import datetime
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from confaudit.errors import ConfauditError
from confaudit.experiment.storage import Experiment
from confaudit.experiment.verification import Verification
from confaudit.platforms.openreview.blinding.access import AccessResolver
from confaudit.platforms.openreview.blinding.checks import check_bidding, check_preconditions
from confaudit.platforms.openreview.live_venue import LiveVenue
from confaudit.platforms.openreview.pull.default_config import build_default_config, get_decision_labels
from confaudit.platforms.openreview.pull.reviews import get_current_reviews
from confaudit.platforms.openreview.pull.tables import fetch_tables
from confaudit.platforms.openreview.settings import LastPull, read_last_pull
from confaudit.venue.config import CONFIG_FILE, Config
from confaudit.venue.decisions import classify_decision

# If one of these is unreadable, tables are still written, but with fewer rows.
_ROW_LIMITING_DATA = ("papers", "your own papers", "profiles")


@dataclass(frozen=True)
class Download:
    tables: dict[str, pd.DataFrame]
    default_config: Config
    record: LastPull
    bidding: Verification | None
    score_field_by_paper: dict[str, str]

    def describe_config_tasks(self, saved_config: Config) -> list[str]:
        """Return a note for each setting that the chair must still set in `saved_config`."""
        notes, labels = [], get_decision_labels(self.tables["papers"])
        if labels := [label for label in labels if classify_decision(label, saved_config.decisions) is None]:
            notes.append(
                f"These decisions are not understood: {', '.join(map(repr, labels))}. Before an audit, "
                f"list each under [decisions] in {CONFIG_FILE}, as in accept = [{labels[0]!r}]."
            )
        if saved_config.accept_score is None and "reviews" in self.tables:
            boundary = "highest" if saved_config.lower_is_better else "lowest"
            notes.append(
                f"Set accept_score in {CONFIG_FILE} to the {boundary} score that recommends acceptance."
            )
        if self.bidding and (name := next(iter(self.default_config.properties), None)):
            notes.append(
                f"{CONFIG_FILE} starts with the property {name}. The first one listed is an experiment's "
                "primary one, so replace it or put yours above it before `randomize`."
            )
        return notes


def pull_venue(
    venue: LiveVenue, directory: Path, experiment: Experiment | None, *, restart: bool
) -> Download:
    """Return the data to save in `directory`. After saving it, clear `venue.checkpoints`."""
    checkpoints = venue.checkpoints = venue.open_checkpoints("pull")
    if restart:
        checkpoints.clear_cache()
    result = fetch_tables(venue, list(experiment.arms.index) if experiment else [])
    previous_pull = read_last_pull(directory)
    for name in _ROW_LIMITING_DATA:
        if previous_pull and name in result.unreadable and name not in previous_pull.unreadable:
            checkpoints.clear_cache()
            raise ConfauditError(
                f"{directory} contains data that this account cannot read, so it was not changed ({name}: "
                f"{result.unreadable[name]}). Log in as for the last pull, or pull into another directory."
            )
    pulled_at, bidding = datetime.datetime.fromtimestamp(checkpoints.oldest_fetch_time, datetime.UTC), None
    if not experiment and venue.is_v2 and not get_current_reviews(venue) and not check_preconditions(venue):
        bidding = Verification(pulled_at, "bidding", tuple(check_bidding(AccessResolver(venue))))
    if checkpoints.hit_count:
        result.notes.append(f"This continued the pull of {pulled_at:%H:%M} UTC, so some rows are that old.")
    login = venue.connection.login
    v1_baseurl = None if venue.is_v2 else login.v1_baseurl
    record = LastPull(
        venue.platform.venue_id, login.baseurl, v1_baseurl, pulled_at, result.unreadable, tuple(result.notes)
    )
    config = build_default_config(venue, result.tables, is_first=not (directory / CONFIG_FILE).exists())
    return Download(result.tables, config, record, bidding, result.score_field_by_paper)
