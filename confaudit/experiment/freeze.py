"""A timestamped, hashed snapshot of the reviews before discussion."""

import datetime
import hashlib
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import pandas as pd

from confaudit.atomic import complete_pending_write, write_files
from confaudit.errors import ConfauditError
from confaudit.experiment.serialization import (
    EXPERIMENT_DIRECTORY,
    decode_record,
    encode_record,
    get_timestamp,
)
from confaudit.venue.schema import REVIEWS
from confaudit.venue.storage.csv_writer import encode_csv
from confaudit.venue.storage.directory import read_table

_STAMPS_FILE = "freeze.json"


class Stamp(msgspec.Struct, frozen=True, omit_defaults=True):
    file: str
    sha256: str
    as_of: datetime.datetime
    created_at: datetime.datetime = msgspec.field(name="taken")
    source: str
    is_after_decisions: bool = False
    """Whether a paper was already accepted or rejected, so that the scores may be from after discussion."""


class _StampsFile(msgspec.Struct, frozen=True):
    freezes: tuple[Stamp, ...]
    format: int = 1


@dataclass(frozen=True)
class Freeze:
    reviews: pd.DataFrame = field(repr=False)
    stamp: Stamp
    previous_freeze_count: int = 0
    """The number of freezes that this one supersedes. Their files are retained."""


def _read_stamps(venue_directory: Path) -> tuple[Stamp, ...]:
    complete_pending_write(venue_directory / EXPERIMENT_DIRECTORY)
    path = venue_directory / EXPERIMENT_DIRECTORY / _STAMPS_FILE
    return decode_record(path, _StampsFile).freezes if path.exists() else ()


def ensure_not_frozen(venue_directory: Path) -> None:
    if stamps := _read_stamps(venue_directory):
        raise ConfauditError(
            f"{venue_directory}: the reviews were frozen on {stamps[-1].created_at:%Y-%m-%d %H:%M} UTC. If "
            "that was too early, pass --again: the first copy is retained, and the report mentions both."
        )


def write_freeze(
    venue_directory: Path,
    reviews: pd.DataFrame,
    source: str,
    as_of: datetime.datetime | None = None,
    *,
    is_after_decisions: bool = False,
) -> Freeze:
    """Store a venue's `reviews` table. No previous freeze is overwritten."""
    if reviews.empty:
        raise ConfauditError(f"{source} has no reviews to freeze. Freeze after reviewing, before discussion.")
    old_stamps, data, now = _read_stamps(venue_directory), encode_csv(reviews), get_timestamp()
    file_name = f"frozen-reviews-{len(old_stamps) + 1}.csv"
    stamp = Stamp(file_name, hashlib.sha256(data).hexdigest(), as_of or now, now, source, is_after_decisions)
    files = {file_name: data, _STAMPS_FILE: encode_record(_StampsFile((*old_stamps, stamp)))}
    write_files(venue_directory / EXPERIMENT_DIRECTORY, files, private=True)
    return Freeze(reviews, stamp, len(old_stamps))


def read_freeze(venue_directory: Path) -> Freeze | None:
    """Return the latest freeze, verified against its hash, or None if there is none."""
    if not (stamps := _read_stamps(venue_directory)):
        return None
    path = venue_directory / EXPERIMENT_DIRECTORY / stamps[-1].file
    reviews, origin = read_table(path, REVIEWS)
    if origin.sha256 != stamps[-1].sha256:
        raise ConfauditError(f"{path} has changed since it was frozen. Restore it from your backup.")
    return Freeze(reviews, stamps[-1], len(stamps) - 1)
