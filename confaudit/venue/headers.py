"""Match the headers of a file to the columns of a table."""

import re
from collections.abc import Sequence
from functools import partial

import pandas as pd

from confaudit.errors import ConfauditError, format_truncated_list
from confaudit.spreadsheet.cells import normalize_header, quote_cell
from confaudit.spreadsheet.sheets import Sheet
from confaudit.venue.schema import Column, Table


def abbreviate_header(header: str) -> str:
    """Return the first three letters of each of the first three words, as HotCRP abbreviates a field."""
    return "".join(word[:3] for word in re.findall(r"\w+", header.casefold())[:3])


def _match_headers(headers: Sequence[str], table: Table) -> dict[Column, list[int]]:
    """Return the indices in `headers` of the candidates for each column that has any."""
    keys = list(map(normalize_header, headers))

    def find_indices(*names: str) -> list[int]:
        name_keys = set(map(normalize_header, names))
        return [index for index, key in enumerate(keys) if key in name_keys]

    matches = {}
    for column in table.columns:
        fallbacks = filter(None, map(find_indices, column.fallbacks))
        if indices := find_indices(column.name, *column.synonyms) or next(fallbacks, []):
            matches[column] = indices
    return matches


def _score_header(headers: Sequence[str], table: Table) -> int:
    """Score a row as the header of `table`: 0 if it names none of the columns."""
    score = sum(len(table.columns) if column.required else 1 for column in _match_headers(headers, table))
    return score + len(
        set(map(normalize_header, headers)) & {normalize_header(column.name) for column in table.columns}
    )


def _find_missing_columns(headers: Sequence[str], table: Table) -> list[str]:
    matches = _match_headers(headers, table)
    return [column.name for column in table.columns if column.required and column not in matches]


def locate_columns(headers: Sequence[str], table: Table, source: str) -> dict[Column, int]:
    """Return each column's index: first the schema's, in its order, then the others as text, by name."""
    if missing := _find_missing_columns(headers, table):
        raise ConfauditError(
            f"{source}: there is no {missing[0]!r} column; the header has "
            f"{format_truncated_list(map(quote_cell, headers))}. Add that column or rename it, in a header "
            "row above the data."
        )
    matches = _match_headers(headers, table)
    extra_columns: dict[str, Column] = {}
    for index in sorted(set(range(len(headers))).difference(*matches.values()), key=headers.__getitem__):
        key, column = " ".join(headers[index].casefold().split()), Column(headers[index], "text", "")
        matches.setdefault(extra_columns.setdefault(key, column), []).append(index)
    for column, indices in matches.items():
        if len(indices) > 1:
            pair = " and ".join(f"{quote_cell(headers[i])} (column {i + 1})" for i in indices[:2])
            raise ConfauditError(f"{source}: both {pair} could be {column.name!r}. Rename or remove one.")
    return {column: indices[0] for column, indices in matches.items()}


def read_cells(source: str, sheets: list[Sheet], table: Table) -> tuple[pd.DataFrame, str]:
    """Return the cells below the header of `table`, indexed by row number, and their file or sheet."""
    headers = {
        sheet: row for sheet in sheets if (row := sheet.find_header(partial(_score_header, table=table)))
    }
    if not headers:
        header = ",".join(table.required_names)
        raise ConfauditError(f"{source} is empty. Export it again, remove it, or add the header {header}.")
    candidates = [sheet for sheet, row in headers.items() if not _find_missing_columns(row.cells, table)]
    name_matches = [sheet for sheet in candidates if normalize_header(sheet.name) == table.name]
    if len(candidates) > 1 and not name_matches:
        raise ConfauditError(
            f"{source}: the sheets {format_truncated_list(repr(sheet.name) for sheet in candidates)} could "
            f"each be the table. Merge them into one, or name the correct one {table.name!r}."
        )
    sheet = (name_matches or candidates or list(headers))[0]
    names = [name or f"column {index + 1}" for index, name in enumerate(headers[sheet].cells)]
    indices = locate_columns(names, table, sheet.source)
    numeric = [index for column, index in indices.items() if column.kind == "measure"]
    return sheet.read_below_header(headers[sheet], table.max_rows, numeric), sheet.source
