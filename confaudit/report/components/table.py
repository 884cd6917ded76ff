"""A table as typed columns of values, which are formatted once, on output."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple

from confaudit.report.components.formatting import MISSING_VALUE, format_p_value, replace_underscores
from confaudit.report.components.units import COUNT, Unit

type Bounds = tuple[float | None, float | None]
type Estimate = tuple[float | None, float | None, float | None]
"""A point estimate, then the lower and upper bounds of its interval."""

# A table past either limit does not fit a phone's screen, so the page stacks its cells.
_MAX_COMPACT_COLUMNS = 4
_MAX_COMPACT_NUMBER_WIDTH = 34


class Cell(NamedTuple):
    text: str
    interval: str = ""
    """Follows `text` in parentheses, in smaller type."""

    def __str__(self) -> str:
        return f"{self.text} ({self.interval})" if self.interval else self.text


@dataclass(frozen=True)
class Column[Value]:
    """One value for each row of a table. None is missing or withheld, and is shown as `placeholder`."""

    header: str
    values: Sequence[Value | None]
    placeholder: str = field(default=MISSING_VALUE, kw_only=True)
    kind: ClassVar[Literal["text", "number", "verdict"]] = "text"

    def format_value(self, value: Value, row_index: int) -> Cell:
        return Cell(str(value))

    @cached_property
    def cells(self) -> list[Cell]:
        return [
            Cell(self.placeholder) if value is None else self.format_value(value, row_index)
            for row_index, value in enumerate(self.values)
        ]

    @property
    def is_empty(self) -> bool:
        return all(value in (None, (None, None)) for value in self.values)


class TextColumn(Column[str]):
    """Labels or sentences, aligned left."""


class StatusColumn(Column[str]):
    """The statuses of checks, shown as badges."""

    kind = "verdict"

    def format_value(self, value: str, row_index: int) -> Cell:
        return Cell(replace_underscores(value))


class VerdictColumn(StatusColumn):
    """The verdicts of findings. The brief terminal view shows only the sections that have such a column."""


class PValueColumn(Column[float]):
    kind = "number"

    def format_value(self, value: float, row_index: int) -> Cell:
        return Cell(format_p_value(value))


@dataclass(frozen=True)
class _UnitColumn[Value](Column[Value]):
    unit: Unit | Sequence[Unit] = COUNT
    """The unit of every row, or one for each row."""
    kind = "number"

    def get_unit(self, row_index: int) -> Unit:
        return self.unit if isinstance(self.unit, Unit) else self.unit[row_index]


class NumberColumn(_UnitColumn[float]):
    def format_value(self, value: float, row_index: int) -> Cell:
        return Cell(self.get_unit(row_index)(value))


class IntervalColumn(_UnitColumn[Bounds]):
    def format_value(self, value: Bounds, row_index: int) -> Cell:
        return Cell(self.get_unit(row_index).format_interval(*value))


class EstimateColumn(_UnitColumn[Estimate]):
    """An estimate and its interval in one cell."""

    def format_value(self, value: Estimate, row_index: int) -> Cell:
        unit = self.get_unit(row_index)
        return Cell(unit(value[0]), unit.format_interval(*value[1:]))


@dataclass(frozen=True)
class Table:
    caption: str
    columns: Sequence[Column[Any]]
    """The first column holds the row headers."""
    note: str = ""

    @property
    def headers(self) -> list[str]:
        return [column.header for column in self.columns]

    @property
    def rows(self) -> list[tuple[str, ...]]:
        """The formatted cells, by row."""
        return list(zip(*(map(str, column.cells) for column in self.columns), strict=True))

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it is aligned right. The row headers never are."""
        return [index > 0 and column.kind == "number" for index, column in enumerate(self.columns)]

    @property
    def crowded(self) -> bool:
        """Whether the table is too wide for a phone's screen."""
        widths = [
            max((len(str(cell)) for cell in column.cells), default=0)
            for column, is_numeric in zip(self.columns, self.numeric, strict=True)
            if is_numeric
        ]
        return len(self.columns) > _MAX_COMPACT_COLUMNS or sum(widths) > _MAX_COMPACT_NUMBER_WIDTH

    @property
    def has_verdicts(self) -> bool:
        return any(isinstance(column, VerdictColumn) for column in self.columns)
