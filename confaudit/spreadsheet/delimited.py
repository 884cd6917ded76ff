"""Parse text files whose cells are separated by commas, semicolons or tabs."""

import csv
import io
from array import array
from collections import deque
from collections.abc import Collection, Iterator
from itertools import islice
lazy from _csv import Reader

import numpy as np
import pandas as pd

from confaudit.errors import ConfauditError
from confaudit.spreadsheet.cells import format_cell, quote_cell
from confaudit.spreadsheet.limits import validate_row_count, validate_shape
from confaudit.spreadsheet.numbers import AMBIGUOUS_NUMBER, infer_decimal_mark
from confaudit.spreadsheet.sheets import MAX_HEADER_ROW, Row, Sheet, build_categorical

_SEPARATORS = ",;\t"
_HEADER_SEARCH_BYTES = 1 << 20
_CHUNK_ROWS = 500_000

# A long review exceeds the default of 128 KiB.
csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))


def _split_rows(data: bytes, separator: str, *, strict: bool = False) -> Reader:
    lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="\n")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


class DelimitedSheet(Sheet):
    def __init__(self, source: str, text: str) -> None:
        self.source = source
        if text.count("\0", 0, 1000) > 3 and "\0" in text.lstrip("\r\n")[:200].partition("\n")[0]:
            raise ConfauditError(
                f"{source} is not text, or is UTF-16 without a byte-order mark. Save it as CSV UTF-8."
            )
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        self._data = text.replace("\0", "").encode(errors="replace")

    def iter_first_rows(self) -> Iterator[Row]:
        head = self._data[:_HEADER_SEARCH_BYTES].decode(errors="ignore").encode()
        for separator in _SEPARATORS:
            for row_number, cells in enumerate(islice(_split_rows(head, separator), MAX_HEADER_ROW), 1):
                yield Row(row_number, list(map(format_cell, cells)), separator)

    def _read_rows(self, start: int, header: Row, max_rows: int, numeric: Collection[int]) -> pd.DataFrame:
        skipped_rows = _split_rows(self._data, header.separator)
        deque(islice(skipped_rows, start - 1), maxlen=0)
        body = self._data[sum(map(len, islice(io.BytesIO(self._data), skipped_rows.line_num))) :]
        width = len(header.cells)
        if not body:
            return pd.DataFrame(columns=range(width))
        is_regular = self._is_regular(body, header, max_rows)
        if not is_regular and self._validate_rows(body, start, header, max_rows):
            body = _pad_rows(body, header.separator, width)
        cells = _parse_body(body, header.separator, width, numeric)
        return cells.set_axis(pd.RangeIndex(start, start + len(cells)))

    def _is_regular(self, body: bytes, header: Row, max_rows: int) -> bool:
        """Fast path for large files: no quotes, and all rows as wide as `header`. If so, check the limits."""
        if b'"' in body:
            return False
        separator = header.separator.encode()
        delimiters = body.translate(None, bytes(set(range(256)) - set(separator + b"\n")))
        delimiters += b"" if body.endswith(b"\n") else b"\n"
        empty_line = separator * (len(header.cells) - 1) + b"\n"
        row_count = len(delimiters) // len(empty_line)
        if delimiters != empty_line * row_count:
            return False
        if row_count > max_rows:  # Excel may append a million empty rows, which do not count.
            empty_count = sum(map(empty_line.__eq__, io.BytesIO(body)))
            validate_row_count(self.source, row_count - empty_count, max_rows)
        validate_shape(self.source, row_count, len(header.cells))
        return True

    def _validate_rows(self, body: bytes, start: int, header: Row, max_rows: int) -> bool:
        """Raise if a row's cell boundaries are ambiguous. Return whether any row needs padding."""
        width, needs_padding = len(header.cells), False
        row_numbers, widths = array("q"), array("q")
        row_number = start - 1
        try:
            for row_number, cells in enumerate(_split_rows(body, header.separator, strict=True), start):
                if len(cells) != width:
                    needs_padding = True
                    if not "".join(cells).strip():
                        continue
                    is_free_text = len(cells) == 1 and any(char in cells[0].strip() for char in " ,;\t")
                    if is_free_text or "".join(cells[width:]).strip():
                        raise self._build_width_error(row_number, len(cells), header, cells[-1])
                elif not any(cells):
                    continue
                row_numbers.append(row_number)
                widths.append(len(cells))
                if len(widths) > max_rows:
                    break
        except csv.Error:
            raise ConfauditError(
                f'{self.source}, row {row_number + 1}: a quotation mark (") is not closed, or text follows '
                'it. Put the whole cell in quotation marks, and double those within it ("").'
            ) from None
        validate_row_count(self.source, len(widths), max_rows)
        if (index := _find_ragged_row(np.asarray(widths), width)) is not None:
            raise self._build_width_error(row_numbers[index], widths[index], header)
        validate_shape(self.source, row_number, width)
        return needs_padding

    def _build_width_error(
        self, row_number: int, width: int, header: Row, last_cell: str | None = None
    ) -> ConfauditError:
        excerpt = "" if last_cell is None else f" ({quote_cell(last_cell)})"
        hint = (
            f"Put quotation marks around a cell that contains {header.separator!r}, such as a decimal comma."
            if width > len(header.cells)
            else "Complete the row, join it if a line break split it, or remove it if it is a note."
        )
        return ConfauditError(
            f"{self.source}, row {row_number}: has {width} {'cell' if width == 1 else 'cells'}{excerpt}, but "
            f"row {header.number} has {len(header.cells)}. {hint}"
        )


def _pad_rows(body: bytes, separator: str, width: int) -> bytes:
    """Give every row `width` cells, because pandas infers the width of each chunk from its rows."""
    buffer = io.StringIO()
    rows = (cells[:width] + [""] * (width - len(cells)) for cells in _split_rows(body, separator))
    csv.writer(buffer, delimiter=separator, lineterminator="\n").writerows(rows)
    return buffer.getvalue().encode()


def _find_ragged_row(widths: np.ndarray, width: int) -> int | None:
    """Trailing blank cells may be omitted, as Excel does, or added to every row. Other widths are invalid."""
    if (widths > width).any():
        return None if (widths == widths[0]).all() else int(np.argmax(widths > width))
    is_short = np.concatenate([[False], widths < width, [False]])
    is_short_pair = ~is_short[:-3] & is_short[1:-2] & is_short[2:-1] & ~is_short[3:]
    is_split_row = is_short_pair & (widths[:-1] + widths[1:] - 1 == width)
    return int(is_split_row.argmax()) if is_split_row.any() else None


def _parse_body(body: bytes, separator: str, width: int, numeric: Collection[int]) -> pd.DataFrame:
    """Parse the `numeric` columns as floats, and the rest as categoricals, which store each text once."""
    decimal_mark = _sample_decimal_mark(body, separator, numeric)
    numeric = numeric if decimal_mark else ()
    try:
        chunks = pd.read_csv(
            io.BytesIO(body),
            sep=separator,
            names=range(width),
            # The dtype "category" would convert 007 to 7.
            dtype={index: "float64" if index in numeric else object for index in range(width)},
            decimal=decimal_mark or ".",
            keep_default_na=False,
            na_values=[""],
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
            chunksize=_CHUNK_ROWS,
        )
        parsed_chunks = [
            [c[i].to_numpy() if i in numeric else pd.factorize(c[i].to_numpy()) for i in c] for c in chunks
        ]
    except ValueError:
        if not numeric:
            raise
        return _parse_body(body, separator, width, ())  # As text, so that the error can name the cell.
    by_column = enumerate(zip(*parsed_chunks, strict=True))
    columns = {i: np.concatenate(p) if i in numeric else build_categorical(*p) for i, p in by_column}
    return pd.DataFrame(columns, copy=False)


def _sample_decimal_mark(body: bytes, separator: str, numeric: Collection[int]) -> str | None:
    """Return the decimal mark of the `numeric` columns, if their first 1,000 rows determine it."""
    rows = islice(_split_rows(body, separator), 1000 if numeric else 0)
    texts = [cell for row in rows for index, cell in enumerate(row) if index in numeric]
    marks = set(map(infer_decimal_mark, texts)) - {None, separator}
    if not marks and separator == "," and not any(map(AMBIGUOUS_NUMBER.fullmatch, texts)):
        return "."
    return marks.pop() if len(marks) == 1 else None
