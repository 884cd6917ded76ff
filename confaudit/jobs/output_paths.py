"""Validate output paths, so that a report never overwrites its input files."""

from collections.abc import Sequence
from pathlib import Path

from confaudit.errors import ConfauditError
from confaudit.venue.config import CONFIG_FILE
from confaudit.venue.schema import TABLES

_SETTINGS_FILES = (CONFIG_FILE, "openreview.json")


def validate_output_paths(
    paths: Sequence[Path], venue_directories: Sequence[Path], templates: Path | None = None
) -> None:
    """Raise `ConfauditError` if one of `paths` is repeated, is an input file, or is in `templates`."""
    if len({path.resolve() for path in paths}) < len(paths):
        raise ConfauditError(f"{paths[0]}: --out and --json name the same file. Give two paths.")
    for path in paths:
        if any(_is_input_path(path, directory) for directory in venue_directories):
            raise ConfauditError(
                f"{path} would overwrite an input file of the venue. "
                "Give another path, such as report.html or findings.json."
            )
        if templates and path.resolve().parent == templates.resolve() and path.suffix != ".json":
            raise ConfauditError(
                f"{path} is in the --templates directory and would be read as a template. Give another path."
            )


def _is_input_path(path: Path, venue_directory: Path) -> bool:
    # A venue's file may itself be a link to a file kept elsewhere.
    input_files = {file.resolve() for file in venue_directory.glob("*") if _is_venue_file(file)}
    resolved_path = path.resolve()
    return (
        resolved_path in input_files
        or (resolved_path.parent == venue_directory.resolve() and _is_venue_file(resolved_path))
        or resolved_path.is_relative_to((venue_directory / "experiment").resolve())
    )


def _is_venue_file(path: Path) -> bool:
    is_table = path.stem.lower() in TABLES and path.suffix.lower() not in (".html", ".json")
    return is_table or path.name.lower() in _SETTINGS_FILES
