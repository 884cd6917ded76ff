"""Normalize a frame to its table's schema: column names, dtypes and row order."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from confaudit.arrays import IntArray
from confaudit.errors import ConfauditError, collect_errors, raise_errors
from confaudit.spreadsheet.cells import format_cell, normalize_header, quote_cell
from confaudit.spreadsheet.limits import validate_row_count
from confaudit.venue.column_parsers import EncodedColumn, encode_column, format_row_numbers
from confaudit.venue.headers import locate_columns
from confaudit.venue.schema import Column, Table


@dataclass(frozen=True)
class Origin:
    """The source of a table, for error messages and provenance."""

    source: str
    rows: IntArray
    """For each row of the table, its row number in `source`."""
    sha256: str | None = None
    exclusion_notes: tuple[str, ...] = ()
    """One sentence for each reason why rows were excluded. It names no paper, person or path."""
    excluded_rows: tuple[int, ...] = ()
    repeated_rows: tuple[int, ...] = ()
    """The row numbers that were excluded as repeats. `excluded_rows` has those with a blank cell."""

    def format_location(self, row_index: int) -> str:
        return f"{self.source}, row {self.rows[row_index]}"


def rank_ids(ids: pd.Series) -> IntArray:
    """Rank `ids` by length and then by text, so that 2 precedes 10. Missing values rank last."""
    codes, uniques = pd.factorize(np.asarray(ids, dtype=object))
    texts = uniques.tolist()
    text_order = np.array(sorted(range(len(texts)), key=texts.__getitem__), dtype=np.int64)
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    ranks = np.full(len(texts) + 1, len(texts))
    length_order = np.argsort(lengths[text_order], kind="stable")
    order = text_order[length_order]
    ranks[order] = np.arange(len(texts))
    return ranks[codes]


def normalize_table(cells: pd.DataFrame, table: Table, source: str) -> tuple[pd.DataFrame, Origin]:
    """Rename, parse, validate and sort `cells`, whose index has the row numbers in `source`.

    The row order is canonical, so no result depends on the input order. Each column is hashed at most once:
    all later steps use its integer codes.
    """
    validate_row_count(source, len(cells), table.max_rows)
    errors: list[str] = []
    columns: dict[Column, EncodedColumn] = {}
    headers = list(map(format_cell, cells.columns))
    for column, index in locate_columns(headers, table, source).items():
        with collect_errors(errors):
            column_cells = cells.iloc[:, index].rename(column.name)
            columns[column] = encode_column(column_cells, column.kind, source, required=column.required)
        is_fallback = normalize_header(headers[index]) in map(normalize_header, column.fallbacks)
        if column not in columns and column.has_lenient_fallbacks and is_fallback:
            strict_columns = tuple(replace(c, fallbacks=()) if c == column else c for c in table.columns)
            return normalize_table(cells, replace(table, columns=strict_columns), source)
    raise_errors(errors)

    origin = Origin(source, cells.index.to_numpy())
    rows, excluded_rows = _filter_blank_rows(columns, origin)
    by_name = {column.name: encoded for column, encoded in columns.items()}
    rows = _sort_rows(by_name, rows, table, origin)
    frame = pd.DataFrame({name: encoded.take_rows(rows) for name, encoded in by_name.items()}, copy=False)
    notes = tuple(
        f"{table.filename}: {len(numbers):,} {'row has' if len(numbers) == 1 else 'rows have'} a blank "
        f"{column.name}, which counts as {column.blank_meaning}."
        for column, numbers in excluded_rows.items()
    )
    excluded_numbers = tuple(int(number) for numbers in excluded_rows.values() for number in numbers)
    return frame, Origin(source, origin.rows[rows], exclusion_notes=notes, excluded_rows=excluded_numbers)


def _filter_blank_rows(
    columns: dict[Column, EncodedColumn], origin: Origin
) -> tuple[IntArray, dict[Column, IntArray]]:
    """Return the indices of the rows to keep, and by column the row numbers that a blank cell excludes."""
    blank_masks = {column: encoded.is_blank() for column, encoded in columns.items()}
    is_empty = np.logical_and.reduce(list(blank_masks.values()))
    missing = {c: m & ~is_empty for c, m in blank_masks.items() if c.required and (m & ~is_empty).any()}
    excluded_rows = {column: origin.rows[mask] for column, mask in missing.items()}
    raise_errors(
        f"{origin.source}, {format_row_numbers(numbers)}: {column.name} is blank. Fill it in, or remove the "
        "row."
        for column, numbers in excluded_rows.items()
        if not column.blank_meaning
    )
    return np.flatnonzero(~np.logical_or.reduce([is_empty, *missing.values()])), excluded_rows


def _rank_cells(column: EncodedColumn, rows: IntArray) -> IntArray:
    values = column.values.reindex(range(len(column.values) + 1))  # Code -1 selects the added missing value.
    if values.dtype == "str":
        return rank_ids(values)[column.codes[rows]]
    return pd.factorize(values, sort=True, use_na_sentinel=False)[0][column.codes[rows]]


def _compute_sort_keys(columns: Iterable[EncodedColumn], rows: IntArray) -> IntArray:
    """Return one integer for each of `rows`, which orders them lexicographically by `columns`."""
    sort_keys = np.zeros(len(rows), dtype=np.int64)
    for index, column in enumerate(columns):
        # Without ties, the remaining columns, such as names and titles, cannot change the order.
        if index > 1 and np.diff(np.sort(sort_keys)).all():
            break
        radix = len(column.values) + 1
        if int(sort_keys.max(initial=0)) * radix >= 2**62:
            sort_keys = np.unique(sort_keys, return_inverse=True)[1]
        sort_keys *= radix
        sort_keys += _rank_cells(column, rows)
    return sort_keys


def _sort_rows(columns: dict[str, EncodedColumn], rows: IntArray, table: Table, origin: Origin) -> IntArray:
    """Return `rows` in canonical order. Raise if two of them have the same `table.key`."""
    key = {name: columns[name] for name in table.key if name in columns}
    if key and len(key) == len(table.key):
        keyed_rows = rows[~np.logical_or.reduce([column.is_blank() for column in key.values()])[rows]]
        sort_keys = _compute_sort_keys(key.values(), keyed_rows)
        order = np.argsort(sort_keys)
        sort_keys = sort_keys[order]
        if (duplicates := sort_keys[1:][sort_keys[1:] == sort_keys[:-1]]).size:
            # Nested in one expression, these overloaded operators take mypy minutes to infer.
            is_duplicate = sort_keys == duplicates[0]
            duplicate_indices = order[is_duplicate]
            duplicate_rows = keyed_rows[duplicate_indices]
            first, second = np.sort(duplicate_rows)[:2]
            key_text = " and ".join(
                f"{name} {quote_cell(c.values[c.codes[first]])}" for name, c in key.items()
            )
            suffix = f" Other repeated rows: {duplicates.size - 1:,}." if duplicates.size > 1 else ""
            raise ConfauditError(
                f"{origin.format_location(second)}: repeats row {origin.rows[first]}, with the same "
                f"{key_text}. Remove one of the two.{suffix}"
            )
        if len(keyed_rows) == len(rows):
            return keyed_rows[order]
    return rows[np.argsort(_compute_sort_keys((key | columns).values(), rows), kind="stable")]
