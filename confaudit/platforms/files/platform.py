"""The specification of a file-based platform, and the detection and import of its export formats."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path

import pandas as pd

from confaudit.errors import ConfauditError, format_truncated_list
from confaudit.platforms.files.exports import ExportDocument, ExportTable, parse_aliases, read_export_file
from confaudit.platforms.files.venue_builder import VenueBuilder
from confaudit.progress import show_progress
from confaudit.spreadsheet.cells import normalize_header, quote_cell
from confaudit.spreadsheet.sheets import Row, Sheet
from confaudit.venue.model import Venue
from confaudit.venue.schema import Table


@dataclass(frozen=True)
class ExportFormat:
    name: str
    table: Table
    """The venue table whose row limit applies."""
    required_columns: str
    """Comma-separated columns, each a `|`-separated list of aliases."""
    read_table: Callable[[ExportTable, VenueBuilder], str | None]
    """Returns the kind of data in the table if the format allows several, else None."""
    _: KW_ONLY
    excluded: str = ""
    """`|`-separated headers that must be absent."""
    infer_header: Callable[[Sequence[str]], Sequence[str] | None] = lambda cells: None
    """Maps the first row of a headerless file to column names, or to None if it is not of this format."""

    def matches_header(self, header: Sequence[str]) -> bool:
        keys = set(map(normalize_header, header))
        if self.excluded and keys.intersection(parse_aliases(self.excluded)):
            return False
        return all(keys.intersection(parse_aliases(aliases)) for aliases in self.required_columns.split(","))


@dataclass(frozen=True, kw_only=True)
class Platform:
    name: str
    formats: Sequence[ExportFormat]
    """In the order in which they are matched and their tables are read."""
    upload_filename: str
    build_upload: Callable[[pd.DataFrame, Venue], bytes]
    """Serializes (paper, reviewer) pairs. It never receives the arms."""
    next_step: str
    """Upload instructions, printed after an export."""
    read_document: Callable[[ExportDocument, VenueBuilder], str] | None = None
    numeric_id_headers: str = ""
    upload_tables: tuple[str, ...] = ()
    """The tables that `build_upload` reads, other than papers and reviewers."""
    supports_reveal: bool = False
    """Whether `confaudit reveal` can show authors to one arm, which makes author sheets optional."""


def read_exports(platform: Platform, paths: Iterable[Path], builder: VenueBuilder) -> dict[str, str]:
    """Add the rows of `paths`, in any order, to `builder`. Return the kind of data in each file or sheet."""
    exports_by_format: dict[ExportFormat, list[ExportTable]] = {key: [] for key in platform.formats}
    kind_by_source = {}
    for path in sorted(set(paths)):
        with show_progress(f"Reading {path.name}"):
            content = read_export_file(path)
            if isinstance(content, ExportDocument):
                if platform.read_document is None:
                    raise ConfauditError(f"{path} is not a table that {platform.name} exports. Omit it.")
                kind_by_source[content.source] = platform.read_document(content, builder)
                continue
            matches = [_detect_format(path, sheet, platform.formats) for sheet in content]
        if not any(matches):
            raise _build_format_error(path, content, platform)
        for sheet, match in zip(content, matches, strict=True):
            if match:
                exports_by_format[match[0]].append(match[1])
            else:
                builder.add_note(sheet.source, "not a known export, so it was left out.")
    for export_format, exports in exports_by_format.items():
        builder.same_format_exports = exports
        for export in exports:
            if export.cells.empty:
                builder.add_note(export.source, "has no rows.")
                continue
            with show_progress(f"Importing {export_format.name}"):
                kind = export_format.read_table(export.normalize_ids(platform.numeric_id_headers), builder)
            kind_by_source[export.source] = kind or export_format.name
    return kind_by_source


def _detect_format(
    path: Path, sheet: Sheet, formats: Sequence[ExportFormat]
) -> tuple[ExportFormat, ExportTable] | None:
    """Return the first of `formats` that matches `sheet`, and the sheet's table; None if none matches."""
    name = f"{path.stem} {sheet.name}".casefold()
    header = sheet.find_header(lambda cells: any(candidate.matches_header(cells) for candidate in formats))
    for candidate in formats:
        if header and candidate.matches_header(header.cells):
            return candidate, ExportTable(
                sheet.source, sheet.read_below_header(header, candidate.table.max_rows), name
            )
    for row in _find_first_data_rows(sheet):
        for candidate in formats:
            if columns := candidate.infer_header(strip_trailing_blanks(row.cells)):
                value_indices = [index for index, column in enumerate(columns) if column == "value"]
                cells = sheet.read_from_row(row, candidate.table.max_rows, value_indices)
                if (has_extra_cells := cells.iloc[:, len(columns) :].notna().any(axis="columns")).any():
                    raise ConfauditError(
                        f"{sheet.source}, row {has_extra_cells.idxmax()}: has more than the {len(columns)} "
                        "cells of the first row. Correct the row."
                    )
                cells = cells.iloc[:, : len(columns)].set_axis(columns, axis=1)
                return candidate, ExportTable(sheet.source, cells, name)
    return None


def _is_title(row: Row) -> bool:
    """A single cell that could be an id is not a title but an incomplete row, which must not be skipped."""
    is_text = bool(row.cells[0]) and not re.fullmatch(r"\d+|[\w.+-]*[@~][\w.-]+", row.cells[0])
    return row.cells[0].startswith("# ") or (row.nonblank_count == 1 and is_text)


def _find_first_data_rows(sheet: Sheet) -> list[Row]:
    """Return the first non-title row for each separator, by row number and then by descending cell count."""
    data_rows = [row for row in sheet.iter_first_rows() if row.nonblank_count and not _is_title(row)]
    first_row_by_separator = {row.separator: row for row in reversed(data_rows)}
    return sorted(first_row_by_separator.values(), key=lambda row: (row.number, -row.nonblank_count))


def strip_trailing_blanks(cells: Sequence[str]) -> Sequence[str]:
    return cells[: max((end for end, cell in enumerate(cells, 1) if cell), default=0)]


def _build_format_error(path: Path, sheets: Sequence[Sheet], platform: Platform) -> ConfauditError:
    row = next(
        filter(None, (sheet.find_header(lambda cells: sum(map(bool, cells))) for sheet in sheets)), None
    )
    if row is None:
        return ConfauditError(f"{path} is empty. Export it again, or omit it.")
    supported_formats = "".join(
        f"\n  {f.name}: {', '.join(aliases.split('|')[0] for aliases in f.required_columns.split(','))}"
        for f in platform.formats
    )
    return ConfauditError(
        f"{path} matches no supported {platform.name} export format: row {row.number} has "
        f"{format_truncated_list(map(quote_cell, strip_trailing_blanks(row.cells)))}. Check the platform, "
        f"or omit the file. The required headers of each format are:{supported_formats}"
    )
