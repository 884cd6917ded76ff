"""Read and write a venue directory."""

import dataclasses
import hashlib
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path

import msgspec
import pandas as pd

from confaudit.atomic import complete_pending_write, write_files
from confaudit.errors import ConfauditError, format_truncated_list
from confaudit.progress import show_progress
from confaudit.spreadsheet.reader import read_bytes, read_sheets
from confaudit.venue.config import CONFIG_FILE, Config, format_config, parse_config
from confaudit.venue.headers import read_cells
from confaudit.venue.model import NormalizedTable, Venue
from confaudit.venue.normalization import normalize_table
from confaudit.venue.schema import TABLES, Table
from confaudit.venue.storage.config_file import apply_settings, read_config_text
from confaudit.venue.storage.csv_writer import add_byte_order_mark, encode_csv

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")


def _list_table_files(directory: Path, table: Table) -> list[Path]:
    names = {table.name + suffix for suffix in TABLE_SUFFIXES}
    return sorted(path for path in directory.glob("*") if path.name.casefold() in names)


def find_table_file(directory: Path, table: Table) -> Path | None:
    """Return the file of `table` in `directory`, in any supported format and letter case."""
    if len(paths := _list_table_files(directory, table)) > 1:
        raise ConfauditError(
            f"{directory} has more than one file of {table.name}: "
            f"{format_truncated_list(path.name for path in paths)}. Keep the current one, and move or "
            "rename the rest."
        )
    return paths[0] if paths else None


def read_table(path: Path, table: Table) -> NormalizedTable:
    with show_progress(f"Reading {path.name}"):
        data = read_bytes(path)
        digest = hashlib.sha256(data).hexdigest()
        sheets = read_sheets(str(path), data)
        del data  # `data` and `sheets` can each use hundreds of megabytes.
        cells, source = read_cells(str(path), sheets, table)
        del sheets
        frame, origin = normalize_table(cells, table, source)
    return frame, dataclasses.replace(origin, sha256=digest)


def read_config(directory: Path) -> Config:
    config = parse_config(read_config_text(directory) or "", str(directory / CONFIG_FILE))
    return msgspec.structs.replace(config, name=config.name or directory.resolve().name)


def open_venue_directory(path: str | Path) -> Path:
    """Validate that `path` is a directory, complete any interrupted write in it, and return it."""
    if not (directory := Path(path)).is_dir():
        raise ConfauditError(f"{directory} is not a directory. Give the directory that contains papers.csv.")
    complete_pending_write(directory)
    return directory


def read_venue(folder: str | Path, tables: Iterable[str] = TABLES) -> Venue:
    """Read the venue directory `folder`. `tables` names the tables to read; the default is all."""
    directory = open_venue_directory(folder)
    config = read_config(directory)
    paths = {name: find_table_file(directory, TABLES[name]) for name in tables}
    return Venue(config, **{name: read_table(path, TABLES[name]) for name, path in paths.items() if path})


def find_backup_name(path: Path) -> str:
    """Return an unused file name for a backup of `path`."""
    names = (f"{path.stem}.before-{number}{path.suffix}" for number in count(1))
    return next(name for name in names if not path.with_name(name).exists())


def write_tables(
    directory: Path, tables: Mapping[str, pd.DataFrame], extra_files: Mapping[str, bytes | str] | None = None
) -> dict[str, str]:
    """Write `tables` as CSV, and `extra_files`, in one atomic operation.

    A file of the same table in another format is renamed, never deleted. Returns the new names by old name.
    """
    complete_pending_write(directory)
    files = dict(extra_files or {})
    superseded_paths = []
    for name, frame in tables.items():
        paths = _list_table_files(directory, TABLES[name])
        filename = next(
            (path.name for path in paths if path.suffix.casefold() == ".csv"), TABLES[name].filename
        )
        with show_progress(f"Writing {filename}"):
            files[filename] = add_byte_order_mark(encode_csv(frame))
        superseded_paths += [path for path in paths if path.name != filename]
    write_files(directory, files)
    return {path.name: path.rename(directory / find_backup_name(path)).name for path in superseded_paths}


def write_venue(venue: Venue, folder: str | Path) -> None:
    """Write the tables and config of `venue` to the directory `folder`, in one atomic operation.

    Other tables in the directory, and the comments in its config, are preserved.
    """
    directory = Path(folder)
    complete_pending_write(directory)
    text, source = read_config_text(directory), str(directory / CONFIG_FILE)
    text = format_config(venue.config) if text is None else apply_settings(text, venue.config, source)
    write_tables(directory, {name: getattr(venue, name) for name in venue.table_names}, {CONFIG_FILE: text})
