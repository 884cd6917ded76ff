"""Create or update a venue directory from a platform's exported files."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from confaudit.errors import ConfauditError, collect_errors
from confaudit.platforms.files.platform import read_exports
from confaudit.platforms.files.venue_builder import VenueBuilder
from confaudit.platforms.registry import get_platform
from confaudit.venue.model import Venue
from confaudit.venue.schema import TABLES
from confaudit.venue.storage.directory import find_table_file, read_venue
from confaudit.venue.storage.update import update_venue


@dataclass(frozen=True)
class ImportResult:
    venue: Venue
    """The imported tables, merged with those in `out` if it was given."""
    read_as: dict[str, str]
    """The detected kind of data in each file or worksheet."""
    notes: tuple[str, ...]


def import_files(
    platform: str,
    files: Iterable[str | Path] | str | Path,
    out: str | Path | None = None,
    *,
    score: str | None = None,
    confidence: str | None = None,
) -> ImportResult:
    """Read `files` from hotcrp, cmt, easychair or matcher, and merge them into the directory `out`, if given.

    `score` and `confidence` select fields of the review form when they cannot be inferred.
    """
    paths = [Path(file) for file in ([files] if isinstance(files, str | Path) else files)]
    builder = VenueBuilder(score_field=score, confidence_field=confidence)
    if out is not None and Path(out).is_dir():
        _validate_output_directory(Path(out), paths)
        builder.existing_venue = read_venue(out, ("papers", "reviewers"))
    read_as = read_exports(get_platform(platform), paths, builder)
    venue, notes = builder.build_venue(), builder.notes
    if out is not None:
        update = update_venue(out, venue, complete=False, score_field_by_paper=builder.score_field_by_paper)
        venue, notes = update.venue, [*notes, *update.notes]
    with collect_errors(notes):  # An unknown decision is not fatal: the config to list it in now exists.
        _ = venue.outcomes
    return ImportResult(venue, read_as, tuple(notes))


def _validate_output_directory(directory: Path, input_paths: list[Path]) -> None:
    output_paths = [path for table in TABLES.values() if (path := find_table_file(directory, table))]
    for path in input_paths:
        if any(map(path.samefile, output_paths)):
            raise ConfauditError(f"--out {directory} would overwrite the input {path}. Choose another --out.")
