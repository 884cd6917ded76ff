"""Parse the cells of a column into values of its `ColumnKind`."""

import datetime
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress
from operator import not_
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from confaudit.arrays import BoolArray, IndexArray, IntArray
from confaudit.errors import ConfauditError, format_truncated_list
from confaudit.spreadsheet.cells import CellError, format_cell, normalize_label, quote_cell
from confaudit.spreadsheet.dates import build_date_parser
from confaudit.spreadsheet.numbers import build_number_parser, parse_score
from confaudit.venue.schema import ColumnKind

type CellParser = Callable[[object], object]
type ParserFactory = Callable[[Sequence[object]], CellParser]
"""Takes the distinct cells of a column, and returns the parser for them."""

CONFLICT_BID = -math.inf
"""The value of the label `conflict` in the `bid` column."""
BID_LABELS = {
    **dict.fromkeys(("very high", "yes", "eager"), 1.0),
    **dict.fromkeys(("high", "maybe", "willing"), 0.5),
    "neutral": 0.0,
    **dict.fromkeys(("low", "in a pinch"), -0.5),
    **dict.fromkeys(("very low", "no", "not willing"), -1.0),
    "conflict": CONFLICT_BID,
}
_BID_VALUES = frozendict({**BID_LABELS, "not entered": None, "no bid": None})
_YES_NO_LABELS = frozendict(
    dict.fromkeys(("yes", "y", "true", "1", "1.0", "accept"), True)
    | dict.fromkeys(("no", "n", "false", "0", "0.0", "reject"), False)
)
_ARM_LABELS = frozendict({"sb": "SB", "single blind": "SB", "db": "DB", "double blind": "DB"})
MISSING_MARKERS = frozenset(
    ("n/a", "na", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "none", "unknown", "?", "-", "--")
) | {"\N{EN DASH}", "\N{EM DASH}"}
"""Texts that denote a missing value in a column of numbers, dates or labels."""
_SPREADSHEET_ERROR = re.compile(r"#N/A|#[A-Z/0]+[!?]")
_NON_ALPHANUMERIC = re.compile(r"[\W_]+")


def _parse_person_id(cell: object) -> str | None:
    if isinstance(cell, str) and _NON_ALPHANUMERIC.fullmatch(cell):
        return None
    text = _parse_id(cell)
    return text.lower() if "@" in text else text


def _parse_id(cell: object) -> str:
    if isinstance(cell, datetime.date) or (isinstance(cell, float) and abs(cell) >= 2**53):
        raise CellError("was stored as a date or a rounded number. Store the column as text, and retype it.")
    text = format_cell(cell)
    if text.casefold() in ("total", "totals", "grand total"):
        raise CellError("indicates a row of totals. Remove the row.")
    if not text.isalnum() and (_NON_ALPHANUMERIC.fullmatch(text) or _SPREADSHEET_ERROR.fullmatch(text)):
        raise CellError("is not an id. Correct the cell, or remove the row.")
    return text


def _parse_label(values: Mapping[str, object], expected: str, cell: object) -> object:
    if (key := normalize_label(format_cell(cell))) not in values:
        raise CellError(f"is not {expected}. Correct the cell.")
    return values[key]


def _parse_bid(cell: object) -> object:
    try:
        return cell if cell == CONFLICT_BID else parse_score(cell)
    except CellError:
        return _parse_label(_BID_VALUES, f"a number or one of {', '.join(BID_LABELS)}", cell)


_DTYPES_AND_PARSERS: Mapping[str, tuple[str, ParserFactory]] = frozendict(
    id=("str", lambda _: _parse_id),
    person=("str", lambda _: _parse_person_id),
    text=("str", lambda _: format_cell),
    number=("float64", build_number_parser),
    measure=("float64", build_number_parser),
    count=("float64", partial(build_number_parser, is_count=True)),
    score=("float64", lambda _: parse_score),
    bid=("float64", lambda _: _parse_bid),
    date=("datetime64[s]", build_date_parser),
    yes_no=("boolean", lambda _: partial(_parse_label, _YES_NO_LABELS, "yes or no")),
    arm=("str", lambda _: partial(_parse_label, _ARM_LABELS, "SB or DB")),
)
# Cells that the parser would return unchanged. Nearly all match, and matching is many times faster.
_CANONICAL_PATTERNS = frozendict(
    id=re.compile(r"(?![Tt][Oo])~?[0-9A-Za-z][!-~]*+"),
    person=re.compile(r"(?![Tt][Oo])(?:[0-9a-z][!-@\[-~]*+|~?[0-9A-Za-z][!-?A-~]*+)"),
    text=re.compile(r"[!-~][ -~]*+(?<! )"),
)


@dataclass(frozen=True)
class EncodedColumn:
    """A dictionary-encoded column. `codes` has each row's index in `values`, or -1 for a blank cell."""

    codes: npt.NDArray[np.signedinteger]
    values: pd.Series

    def take_rows(self, rows: IndexArray | slice = slice(None)) -> pd.api.extensions.ExtensionArray:
        return self.values.array.take(self.codes[rows], allow_fill=True)

    def to_series(self, template: pd.Series) -> pd.Series:
        return pd.Series(self.take_rows(), index=template.index, name=template.name)

    def is_blank(self) -> BoolArray:
        return np.append(self.values.array.isna(), True)[self.codes]


def factorize_cells(cells: pd.Series) -> tuple[npt.NDArray[np.signedinteger], list[object]]:
    """Return each row's code (-1 for a missing value) and the distinct cells that the codes index."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        codes, uniques = cells.array.codes, cells.array.categories
        is_used = np.zeros(len(uniques) + 1, dtype=bool)
        is_used[codes] = True
        if is_used[:-1].all():
            return codes, uniques.tolist()
    try:
        codes, uniques = pd.factorize(np.asarray(cells) if cells.dtype == "str" else cells)
    except TypeError:  # Lists, such as a paper's topics, are unhashable.
        codes, uniques = pd.factorize(cells.map(format_cell, na_action="ignore"))
    return codes, uniques.tolist()


def parse_distinct_cells(
    cells: pd.Series,
    dtype: str,
    build_parser: ParserFactory,
    source: str,
    missing_markers: frozenset[str] = frozenset(),
    *,
    canonical_pattern: re.Pattern[str] | None = None,
) -> EncodedColumn:
    """Parse each distinct cell once. The index of `cells` has the row numbers for the error message."""
    codes, uniques = factorize_cells(cells)
    parse_value = build_parser(uniques)
    values = uniques.copy()
    errors: dict[int, CellError] = {}
    for code in _find_mismatches(canonical_pattern, uniques):
        if isinstance(cell := uniques[code], str):
            cell = format_cell(cell)
            if not cell or (missing_markers and cell.casefold() in missing_markers):
                values[code] = None
                continue
        try:
            values[code] = parse_value(cell)
        except CellError as error:
            errors[code] = error
    if errors:
        first_row, *other_rows = np.flatnonzero(np.isin(codes, list(errors)))
        suffix = f" Also in {format_row_numbers(cells.index[other_rows])}." if other_rows else ""
        raise ConfauditError(
            f"{source}, row {cells.index[first_row]}: {cells.name} is "
            f"{quote_cell(uniques[codes[first_row]])}, which {errors[codes[first_row]]}{suffix}"
        )
    return EncodedColumn(codes, pd.Series(values, dtype=dtype))


def _find_mismatches(pattern: re.Pattern[str] | None, cells: Sequence[Any]) -> Iterable[int]:
    if pattern is None or set(map(type, cells)) != {str}:
        return range(len(cells))
    return compress(range(len(cells)), map(not_, map(pattern.fullmatch, cells)))


def format_row_numbers(row_numbers: Sequence[int] | IntArray) -> str:
    return (
        f"row {row_numbers[0]}" if len(row_numbers) == 1 else f"rows {format_truncated_list(row_numbers, 5)}"
    )


def encode_column(
    cells: pd.Series, kind: ColumnKind, source: str, *, required: bool = False
) -> EncodedColumn:
    """Parse `cells` as `kind`. `MISSING_MARKERS` are blank, except in a `required`, id or text column."""
    dtype, build_parser = _DTYPES_AND_PARSERS[kind]
    if kind in ("number", "measure", "score", "bid") and cells.dtype.kind in "fiu":
        numbers = cells.to_numpy("float64", na_value=np.nan)
        if not np.isinf(numbers).any():
            return EncodedColumn(np.arange(len(numbers), dtype=np.int32), pd.Series(numbers, copy=False))
    markers = frozenset() if required or kind in ("id", "person", "text") else MISSING_MARKERS
    pattern = _CANONICAL_PATTERNS.get(kind)
    return parse_distinct_cells(cells, dtype, build_parser, source, markers, canonical_pattern=pattern)


def parse_single_cell(cell: object, kind: ColumnKind) -> object:
    """Parse one non-blank `cell` without the rest of its column. Raise `CellError` if it is not a `kind`."""
    _, build_parser = _DTYPES_AND_PARSERS[kind]
    return build_parser([cell])(cell)


def parse_column(cells: pd.Series, kind: ColumnKind, source: str) -> pd.Series:
    """Parse `cells`, whose index has row numbers, as `kind`. A blank cell becomes a missing value."""
    return encode_column(cells, kind, source).to_series(cells)
