"""A sheet of cells, independent of the file format, and the search for its header."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import pandas as pd

from confaudit.arrays import IndexArray
from confaudit.errors import ConfauditError
from confaudit.spreadsheet.cells import format_cell, unescape_formula
from confaudit.spreadsheet.limits import validate_row_count

MAX_HEADER_ROW = 50


@dataclass(frozen=True)
class Row:
    """One of a sheet's first rows, split at `separator`."""

    number: int
    cells: Sequence[str]
    separator: str = ""

    @property
    def nonblank_count(self) -> int:
        return sum(map(bool, self.cells))


class Sheet(ABC):
    source: str
    name: str = ""
    """The sheet's name, if it is part of a workbook."""

    @abstractmethod
    def iter_first_rows(self) -> Iterator[Row]:
        """Yield each candidate for the header, once for each possible separator."""

    @abstractmethod
    def _read_rows(self, start: int, header: Row, max_rows: int, numeric: Collection[int]) -> pd.DataFrame:
        """Return the rows from number `start` on, indexed by number, with the width of `header`."""

    def find_header(self, score_header: Callable[[Sequence[str]], int]) -> Row | None:
        """Return the row that maximizes `score_header`: the first if all score 0, None if there is none."""

        def rank_row(row: Row) -> tuple[int, ...]:
            score = score_header(row.cells)
            return score, row.nonblank_count if score else 0, -row.number, row.nonblank_count

        return max((row for row in self.iter_first_rows() if row.nonblank_count), key=rank_row, default=None)

    def read_below_header(self, header: Row, max_rows: int, numeric: Collection[int] = ()) -> pd.DataFrame:
        """Return the non-empty rows below `header`, indexed by the row numbers that a spreadsheet shows.

        `numeric` has the indices of the columns that contain mostly distinct numbers.
        """
        cells = self._read_rows(header.number + 1, header, max_rows, numeric)
        used_columns = [i for i, name in enumerate(header.cells) if name or cells[i].notna().any()]
        names = [unescape_formula(header.cells[i]) or f"column {i + 1}" for i in used_columns]
        return _clean_rows(cells[used_columns], header.cells, self.source).set_axis(names, axis="columns")

    def read_from_row(self, row: Row, max_rows: int, numeric: Collection[int] = ()) -> pd.DataFrame:
        """Return the cells of a sheet without a header, from `row` on. Columns are numbered from 0."""
        return _clean_rows(self._read_rows(row.number, row, max_rows, numeric), (), self.source)


def _clean_rows(cells: pd.DataFrame, header: Sequence[str], source: str) -> pd.DataFrame:
    """Drop empty rows and unescape formulas. Raise if a row repeats `header`."""
    has_value = np.zeros(len(cells), dtype=bool)
    is_header = np.full(len(cells), any(header))
    for index in cells:
        column = cells[index]
        if not isinstance(column.dtype, pd.CategoricalDtype):
            has_value |= column.notna().to_numpy()
            is_header[:] = False
            continue
        uniques, codes = column.array.categories.tolist(), column.array.codes
        if set(map(type, uniques)) != {str}:
            uniques = [cell if isinstance(cell, str) else "0" for cell in uniques]
        if not has_value.all() or is_header.any():  # The first column usually determines both masks.
            texts = np.array([*map(str.strip, uniques), ""], dtype=object)
            has_value |= (texts != "")[codes]
            if header and header[index]:
                is_header &= (texts == header[index])[codes]
        if "'" in "".join(uniques) and any(
            unescape_formula(text) != text for text in map(str.strip, uniques)
        ):
            cells[index] = column.map(lambda c: unescape_formula(c.strip()) if isinstance(c, str) else c)
    if is_header.any() and sum(map(bool, header)) > 1:
        raise ConfauditError(f"{source}, row {cells.index[is_header][0]}: repeats the header. Remove it.")
    return cells if has_value.all() else cells[has_value]


class WorkbookSheet(Sheet):
    """A sheet whose cells may be numbers and dates as well as text."""

    def __init__(self, source: str, name: str, rows: Sequence[Sequence[object]]) -> None:
        self.source, self.name, self._rows = source, name, rows
        self._width = max(map(len, rows), default=0)

    def iter_first_rows(self) -> Iterator[Row]:
        for row_number, row in enumerate(self._rows[:MAX_HEADER_ROW], 1):
            yield Row(row_number, [*map(format_cell, row), *[""] * (self._width - len(row))])

    def _read_rows(self, start: int, header: Row, max_rows: int, numeric: Collection[int]) -> pd.DataFrame:
        rows = [[*row, *[None] * (self._width - len(row))] for row in self._rows[start - 1 :]]
        row_numbers = range(start, start + len(rows))
        cells = pd.DataFrame(rows, row_numbers, range(self._width), object).dropna(how="all")
        validate_row_count(self.source, len(cells), max_rows)
        columns = {index: build_categorical(pd.factorize(cells[index].to_numpy())) for index in cells}
        return pd.DataFrame(columns, index=cells.index)


def build_categorical(*chunks: tuple[IndexArray, npt.NDArray[np.object_]]) -> pd.Categorical:
    """Concatenate `chunks`, each a result of `pd.factorize`, into one column."""
    codes, uniques = chunks[0]
    if len(chunks) > 1:
        joint_codes, uniques = pd.factorize(np.concatenate([cells for _, cells in chunks]))
        offsets = np.cumsum([len(cells) for _, cells in chunks[:-1]])
        recodings = np.split(joint_codes.astype(np.int32), offsets)
        codes = np.concatenate(
            [np.append(new, np.int32(-1))[old] for (old, _), new in zip(chunks, recodings, strict=True)]
        )
    return pd.Categorical.from_codes(codes, pd.Index(uniques, dtype=object), validate=False)
