"""Encode tables as CSV that a spreadsheet displays literally and that the reader restores exactly."""

import codecs
import csv
import io
from collections.abc import Iterable

import numpy as np
import numpy.typing as npt
import pandas as pd

from confaudit.spreadsheet.cells import escape_formula, format_cell
from confaudit.spreadsheet.numbers import AMBIGUOUS_NUMBER
from confaudit.venue.column_parsers import CONFLICT_BID, factorize_cells


def factorize_as_text(column: pd.Series) -> tuple[npt.NDArray[np.signedinteger], list[str]]:
    """Return each row's code and the distinct texts that the codes index. The last text is the blank one."""
    codes, values = factorize_cells(column)
    if pd.api.types.is_bool_dtype(column):
        return codes, [*("yes" if value else "no" for value in values), ""]
    return codes, [*("conflict" if value == CONFLICT_BID else format_cell(value) for value in values), ""]


def _format_column(column: pd.Series) -> npt.NDArray[np.object_]:
    codes, texts = factorize_as_text(column)
    if column.dtype.kind not in "fiu":
        texts = list(map(escape_formula, texts))
    elif all(AMBIGUOUS_NUMBER.fullmatch(text) for text in texts if "." in text):
        # In a column of integers, 1.234 could be read as 1234, whereas 1.2340 is unambiguous.
        texts = [f"{text}0" if "." in text else text for text in texts]
    return np.array(texts, dtype=object)[codes]


def _join_rows(rows: Iterable[Iterable[str]]) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(rows)
    return buffer.getvalue().encode()


def add_byte_order_mark(data: bytes) -> bytes:
    """Without a byte-order mark, Excel decodes UTF-8 as Windows-1252 and saves the corrupted text."""
    return data if data.isascii() else codecs.BOM_UTF8 + data


def encode_csv_rows(rows: Iterable[Iterable[str]]) -> bytes:
    """Encode `rows` without the overhead of a DataFrame, for writing many small files."""
    return _join_rows(map(escape_formula, row) for row in rows)


def encode_csv(frame: pd.DataFrame, *, header: bool = True) -> bytes:
    header_line = encode_csv_rows([map(str, frame.columns)]) if header else b""
    return header_line + _join_rows(zip(*(_format_column(c) for _, c in frame.items()), strict=True))
