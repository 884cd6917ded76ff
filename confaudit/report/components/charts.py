"""The data and text alternative of each chart type. `svg` renders them."""

from collections.abc import Sequence
from dataclasses import dataclass

from confaudit.report.components.units import NUMBER, Unit

MAX_CHART_ROWS = 40
"""A chart with more rows is unreadable. The table beside it has every row."""


@dataclass(frozen=True)
class MarkerStyle:
    """A colour of Okabe and Ito's palette and a distinct shape, so that either identifies the series."""

    colour: str
    marker: str
    glyph: str
    is_hollow: bool = False


DEFAULT_MARKER = MarkerStyle("#1f3a56", "o", "●")
BAND_MARKER = MarkerStyle("#e6d6ae", "s", "▬")
VERDICT_MARKERS = {
    "bias": MarkerStyle("#c44e00", "D", "◆"),
    "association": MarkerStyle("#0072b2", "s", "■"),
    "explainable": MarkerStyle("#a87400", "^", "▲"),
    "inconclusive": MarkerStyle("#5d6873", "o", "○", is_hollow=True),
}
SERIES_MARKERS = (
    MarkerStyle("#0072b2", "o", "●"),
    MarkerStyle("#d55e00", "s", "■"),
    MarkerStyle("#009e73", "^", "▲"),
    MarkerStyle("#b5588c", "D", "◆"),
    MarkerStyle("#222222", "v", "▼"),
    MarkerStyle("#0072b2", "o", "○", is_hollow=True),
    MarkerStyle("#d55e00", "s", "□", is_hollow=True),
    MarkerStyle("#009e73", "^", "△", is_hollow=True),
)

type Legend = list[tuple[MarkerStyle, str]]


@dataclass(frozen=True)
class Row:
    """An estimate with its interval. A row with no estimate is a heading for the rows below it."""

    label: str
    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    verdict: str | None = None
    band_end: float | None = None
    """The row is shaded from zero to this value."""


@dataclass(frozen=True)
class Forest:
    """One estimate a row."""

    title: str
    axis: str
    rows: Sequence[Row]
    unit: Unit = NUMBER
    reference: float | None = None
    note: str = ""
    band_label: str = ""
    """What the shading of the rows means."""
    bars: bool = False
    """Draw bars from zero in place of points."""
    axis_range: tuple[float, ...] = ()
    """Values that the axis must include."""

    @property
    def legend(self) -> Legend:
        verdicts = {row.verdict for row in self.rows}
        legend = [(marker, verdict) for verdict, marker in VERDICT_MARKERS.items() if verdict in verdicts]
        return [*legend, (BAND_MARKER, self.band_label)] if any(row.band_end for row in self.rows) else legend

    @property
    def caption(self) -> str:
        truncation_note = f"{self.note} Only the first {MAX_CHART_ROWS} rows are drawn.".strip()
        return truncation_note if len(self.rows) > MAX_CHART_ROWS else self.note

    @property
    def alternative(self) -> str:
        return f"{self.title}. {self.axis}. " + " ".join(map(self._describe_row, self.rows[:MAX_CHART_ROWS]))

    def _describe_row(self, row: Row) -> str:
        if row.estimate is None:
            return f"{row.label}:"
        has_interval = row.low is not None or row.high is not None
        interval = f" ({self.unit.format_interval(row.low, row.high)})" if has_interval else ""
        return f"{row.label}: {self.unit(row.estimate)}{interval}{f', {row.verdict}' if row.verdict else ''}."


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Lines:
    """One line a series, with an interval at each point."""

    title: str
    x_axis: str
    y_axis: str
    series: dict[str, list[Point]]
    unit: Unit = NUMBER
    x_unit: Unit = NUMBER
    reference: float | None = None
    caption: str = ""
    tick_labels: Sequence[str] = ()
    """Labels for x = 0, 1, 2 and so on, where x is categorical."""
    diagonal: bool = False
    axis_range: tuple[float, ...] = ()

    @property
    def series_markers(self) -> Legend:
        return [(SERIES_MARKERS[index % len(SERIES_MARKERS)], name) for index, name in enumerate(self.series)]

    @property
    def legend(self) -> Legend:
        return self.series_markers if len(self.series) > 1 else []

    @property
    def alternative(self) -> str:
        lines = [
            f"{name}: from {self._describe_point(points[0])} to {self._describe_point(points[-1])}."
            for name, points in self.series.items()
            if points
        ]
        return " ".join([f"{self.title}. {self.y_axis or 'Estimate'}, by {self.x_axis or 'venue'}.", *lines])

    def _describe_point(self, point: Point) -> str:
        x_label = self.tick_labels[int(point.x)] if self.tick_labels else self.x_unit(point.x)
        return f"{self.unit(point.y)} at {x_label}"


type Chart = Forest | Lines
