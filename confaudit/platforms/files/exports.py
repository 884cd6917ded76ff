"""The tables and documents that a platform exports."""

import json
import re
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from confaudit.errors import ConfauditError
from confaudit.spreadsheet.cells import CellError, fold_case, format_cell, normalize_header, quote_cell
from confaudit.spreadsheet.limits import MAX_WORKBOOK_BYTES, validate_byte_count
from confaudit.spreadsheet.numbers import normalize_integer_text
from confaudit.spreadsheet.reader import decode_text, read_bytes, read_sheets
from confaudit.spreadsheet.sheets import Sheet
from confaudit.spreadsheet.workbooks import parse_xml
from confaudit.venue.column_parsers import CellParser, parse_column, parse_distinct_cells, parse_single_cell
from confaudit.venue.schema import ColumnKind

_JSON_PREFIXES = (b"{", b"[\n", b"[{", b"[\r")


def parse_aliases(aliases: str) -> list[str]:
    return [normalize_header(header) for header in aliases.split("|")]


def _parse_numeric_id(cell: object) -> str:
    text = normalize_integer_text(str(parse_single_cell(cell, "id")))
    if " " in text:
        raise CellError("is not an id. Correct the cell, or remove the row.")
    return text


@dataclass(frozen=True)
class ExportTable:
    """One exported table. In every method, `aliases` is a `|`-separated list of headers for one column."""

    source: str
    cells: pd.DataFrame
    """Indexed by row number."""
    name: str
    """The case-folded file and sheet names, which distinguish formats that have the same columns."""

    def _find_columns(self, aliases: str) -> list[int]:
        keys = list(map(normalize_header, self.cells.columns))
        matched_key = next((key for key in parse_aliases(aliases) if key in keys), None)
        return [index for index, key in enumerate(keys) if key == matched_key]

    def has_column(self, aliases: str) -> bool:
        return bool(self._find_columns(aliases))

    def __getitem__(self, aliases: str) -> pd.Series:
        """Return the column's unparsed cells, or blank cells if it is absent."""
        indices = self._find_columns(aliases)
        if len(indices) > 1:
            header = quote_cell(self.cells.columns[indices[0]])
            raise ConfauditError(f"{self.source}: duplicate column {header}. Rename or remove one.")
        return self.cells.iloc[:, indices[0]] if indices else pd.Series(None, self.cells.index, object)

    def read_values(self, aliases: str, kind: ColumnKind = "text") -> pd.Series:
        return parse_column(self[aliases], kind, self.source)

    def map_cells(self, aliases: str, parse_cell: CellParser, dtype: str) -> pd.Series:
        cells = self[aliases]
        return parse_distinct_cells(cells, dtype, lambda _: parse_cell, self.source).to_series(cells)

    def read_text(self, aliases: str) -> pd.Series:
        """Return the column as strings, with "" for a blank cell."""
        return self.read_values(aliases).fillna("")

    def read_labels(self, aliases: str) -> pd.Series:
        """Return the column as case-folded strings, with "" for a blank cell."""
        return self.map_cells(aliases, lambda cell: fold_case(format_cell(cell)), "str").fillna("")

    def read_full_names(self, first_name_aliases: str, last_name_aliases: str) -> pd.Series:
        return (self.read_text(first_name_aliases) + " " + self.read_text(last_name_aliases)).str.strip()

    def infer_pair_table(self) -> str:
        """Return `conflicts` or `assignments` from `name`. There is no default, which could swap the two."""
        is_conflicts = bool(re.search(r"conflict|\bcoi", self.name))
        if is_conflicts == ("assign" in self.name):
            raise ConfauditError(
                f"{self.source} could contain conflicts or assignments. Put one of those words in its name."
            )
        return "conflicts" if is_conflicts else "assignments"

    def normalize_ids(self, aliases: str) -> ExportTable:
        """Normalize the numbers in every matching column, so that 12.0 and 12 are the same id."""
        cells = self.cells.copy(deep=False)
        for index, header in enumerate(cells.columns):
            if normalize_header(header) in parse_aliases(aliases):
                ids = parse_distinct_cells(
                    cells.iloc[:, index], "category", lambda _: _parse_numeric_id, self.source
                )
                cells.isetitem(index, ids.take_rows())
        return replace(self, cells=cells)

    def select_rows(self, mask: pd.Series) -> ExportTable:
        return replace(self, cells=self.cells[mask.to_numpy(dtype=bool)])


@dataclass(frozen=True)
class ExportDocument:
    """An export that is not a table: JSON, or XML other than a workbook."""

    source: str
    content: object


def read_export_file(path: Path) -> ExportDocument | list[Sheet]:
    source, suffix, data = str(path), path.suffix.casefold(), read_bytes(path)
    if suffix == ".xml" and "office:spreadsheet" not in (xml_text := decode_text(data))[:4000]:
        return ExportDocument(source, parse_xml(source, xml_text))
    if suffix != ".json" and not data[:100].lstrip().startswith(_JSON_PREFIXES):
        return read_sheets(source, data)
    validate_byte_count(source, len(data), MAX_WORKBOOK_BYTES)
    try:
        return ExportDocument(source, json.loads(decode_text(data)))
    except (ValueError, RecursionError) as error:
        raise ConfauditError(f"{path} is not valid JSON ({error}). Export it again.") from None
