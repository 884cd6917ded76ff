"""Write the assignment in a platform's upload format, and the sheets for SB reviewers."""

from dataclasses import dataclass
from pathlib import Path

from confaudit.atomic import write_file
from confaudit.experiment.storage import read_experiment
from confaudit.platforms.files.author_sheets import MAIL_MERGE_FILE, write_author_sheets
from confaudit.platforms.files.uploads import build_export_files
from confaudit.platforms.registry import get_platform
from confaudit.venue.storage.directory import open_venue_directory, read_venue


@dataclass(frozen=True)
class ExportResult:
    upload: Path
    pair_count: int
    next_step: str
    sheets: tuple[Path, ...]
    """One for each SB reviewer who has papers."""
    mail_merge: Path | None
    notes: tuple[str, ...]


def export(platform: str, folder: str | Path, out: str | Path | None = None) -> ExportResult:
    """Write the files for `platform` to `out` (default: `folder`/export), readable only by their owner.

    The assignment is the experiment's if there is a plan, and assignments.csv otherwise.
    """
    target, venue_directory = get_platform(platform), open_venue_directory(folder)
    output_directory = venue_directory / "export" if out is None else Path(out)
    upload_path, sheet_directory = output_directory / target.upload_filename, output_directory / "sb-sheets"
    experiment = read_experiment(venue_directory)
    table_names = ("papers", "authors", "reviewers", "assignments", *target.upload_tables)
    files = build_export_files(target, read_venue(venue_directory, table_names), experiment)
    write_file(upload_path, files.upload, private=True)
    write_author_sheets(sheet_directory, files.sheets)
    sheets = tuple(sheet_directory / name for name in files.sheets if name != MAIL_MERGE_FILE)
    mail_merge = sheet_directory / MAIL_MERGE_FILE if files.sheets else None
    return ExportResult(upload_path, files.pair_count, target.next_step, sheets, mail_merge, files.notes)
