"""Charts as inline SVG.

They are laid out for a phone, in points, with fixed margins: automatic layout would draw each one twice. The
style sheet scales them up, and their text down, on a wider page.
"""

import io
import re
import textwrap
import warnings
from collections.abc import Iterable, Sequence
from itertools import chain, groupby
from typing import Any

import matplotlib.style
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from rich.cells import cell_len

from confaudit.report.components import charts
from confaudit.report.components.charts import Chart, Forest, Lines, MarkerStyle, Row
from confaudit.report.components.formatting import replace_unprintable
from confaudit.report.components.units import COUNT

WIDTH = 360
CHARACTER_WIDTH = 6.1
"""The approximate width of a character, in points."""
LINE_HEIGHT = 13
MAX_LABEL_LENGTH = 22
LABEL_COLOUR, AXIS_COLOUR, GRID_COLOUR = "#1c2530", "#55606b", "#e1e5e9"

_GRID_STYLE = frozendict(color=GRID_COLOUR, linewidth=0.6, zorder=0)
_BAND_STYLE = frozendict(color=charts.BAND_MARKER.colour, linewidth=11, zorder=1)
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))
_STYLE = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.family": "DejaVu Sans",
    "font.size": 12,
    "text.color": AXIS_COLOUR,
    "lines.linewidth": 1.2,
    "lines.markersize": 5,
    "lines.solid_capstyle": "butt",
}


def render_svg(chart: Chart, name: str) -> Markup:
    """Render `chart` as an `svg` element, deterministically. `name` salts its ids, to keep them unique."""
    buffer = io.StringIO()
    with matplotlib.style.context(["default", {**_STYLE, "svg.hashsalt": name}]), warnings.catch_warnings():
        # The browser renders the text with its own fonts, so matplotlib's missing glyphs do not matter.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = _draw_forest(chart) if isinstance(chart, Forest) else _draw_lines(chart)
        FigureCanvasSVG(figure).print_svg(buffer, metadata=_NO_METADATA)
    # Matplotlib's group ids repeat from chart to chart, and its style element would apply to the whole page.
    body = re.split("<svg[^>]*>", buffer.getvalue(), maxsplit=1)[1]
    body = re.sub(r"<defs>\s*<style.*?</defs>", "", body, count=1, flags=re.DOTALL)
    body = re.sub(r"\s+", " ", re.sub('<g id="[^"]*"', "<g", body))
    start_tag = Markup('<svg viewBox="0 0 {} {:g}" role="img" aria-label="{}">')
    return start_tag.format(WIDTH, figure.get_figheight() * 72, chart.alternative) + Markup(body)


def _draw_forest(chart: Forest) -> Figure:
    rows = chart.rows[: charts.MAX_CHART_ROWS]
    labels = [_wrap_text(row.label, 48 if row.estimate is None else MAX_LABEL_LENGTH) for row in rows]
    estimate_labels = (lines for row, lines in zip(rows, labels, strict=True) if row.estimate is not None)
    left = 14 + CHARACTER_WIDTH * max(map(cell_len, chain.from_iterable(estimate_labels)), default=0)
    heights = [LINE_HEIGHT * len(lines) + 5 for lines in labels]
    title = _wrap_text(chart.axis, 52)
    axes_height = sum(heights) + 4
    figure, axes = _create_axes(left, axes_height, top=2, bottom=22 + LINE_HEIGHT * len(title))
    values = [v for row in rows for v in (row.estimate, row.low, row.high, row.band_end)]
    low, high = _compute_limits([*values, chart.reference, *chart.axis_range, 0 if chart.bars else None])
    axes.set(xlim=(0 if chart.bars else low, high), ylim=(axes_height, 0))
    ticks = _compute_ticks(*axes.get_xlim(), 6, integer=chart.unit is COUNT)
    segments = _find_grid_segments(rows, heights)
    _draw_segments(axes, [(x, y0, x, y1) for x in ticks for y0, y1 in segments], **_GRID_STYLE)
    for x in ticks:
        axes.text(x, axes_height + LINE_HEIGHT, chart.unit.format_tick(x), ha="center")
    if chart.reference is not None:
        _draw_reference(axes, *((chart.reference, y0, chart.reference, y1) for y0, y1 in segments))
    _draw_axis_title(figure, title)
    top = 2.0
    for row, lines, height in zip(rows, labels, heights, strict=True):
        weight = "bold" if row.estimate is None else "normal"
        for line_index, line in enumerate(lines):
            baseline = 1 - (top + LINE_HEIGHT * (line_index + 1)) / (figure.get_figheight() * 72)
            figure.text(0.002, baseline, line, color=LABEL_COLOUR, fontweight=weight)
        _draw_row(axes, row, top + height / 2, chart)
        top += height
    return figure


def _find_grid_segments(rows: Sequence[Row], heights: Sequence[int]) -> list[tuple[float, float]]:
    """The top and bottom of each run of estimates, so that no grid line strikes through a heading."""
    segments, top = [], 2.0
    for is_heading, run in groupby(zip(rows, heights, strict=True), lambda pair: pair[0].estimate is None):
        bottom = top + sum(height for _, height in run)
        if not is_heading:
            segments.append((top, bottom))
        top = bottom
    return segments


def _draw_row(axes: Axes, row: Row, y: float, chart: Forest) -> None:
    if row.estimate is None:
        return
    marker = charts.VERDICT_MARKERS.get(row.verdict or "", charts.DEFAULT_MARKER)
    if row.band_end:
        _draw_segments(axes, [(0, y, row.band_end, y)], **_BAND_STYLE)
    if chart.bars:
        _draw_segments(axes, [(0, y, row.estimate, y)], color="#6f9cc0", linewidth=11)
    if row.low is not None or row.high is not None:
        # An interval with one end missing is unbounded on that side.
        start, end = axes.get_xlim()
        ends = start if row.low is None else row.low, end if row.high is None else row.high
        _draw_segments(axes, [(ends[0], y, ends[1], y)], color=marker.colour)
    if not chart.bars:
        _draw_points(axes, [row.estimate], [y], marker, linestyle="none")


def _draw_lines(chart: Lines) -> Figure:
    points = [point for series in chart.series.values() for point in series]
    names = _wrap_tick_labels(chart.tick_labels)
    title = _wrap_text(chart.x_axis, 52)
    tick_line_count = max(map(len, names.values()), default=1)
    heading = _wrap_text(chart.y_axis, 52)
    top, bottom = 10 + LINE_HEIGHT * len(heading), 10 + LINE_HEIGHT * (tick_line_count + len(title))
    figure, axes = _create_axes(40, 135, top=top, bottom=bottom)
    values = [v for p in points for v in (p.y, p.low, p.high)]
    low, high = _compute_limits([*values, chart.reference, *chart.axis_range])
    start, end = _compute_limits([*(p.x for p in points), *(chart.axis_range if chart.diagonal else ())])
    if names:
        start, end = -0.5, len(chart.tick_labels) - 0.5
    axes.set(xlim=(start, end), ylim=(low, high))
    ticks = _compute_ticks(low, high, 5)
    _draw_segments(axes, [(start, y, end, y) for y in ticks], **_GRID_STYLE)
    for y in ticks:
        axes.text(start - (end - start) / 70, y, chart.unit.format_tick(y), ha="right", va="center_baseline")
    is_integer = all(float(point.x).is_integer() for point in points)
    x_labels = names or {x: [chart.x_unit.format_tick(x)] for x in _compute_ticks(start, end, 7, is_integer)}
    for x, lines in x_labels.items():
        for line_index, line in enumerate(lines, 1):
            axes.text(x, low - (high - low) * LINE_HEIGHT * line_index / 135, line, ha="center")
    for line_index, line in enumerate(heading, 1):
        figure.text(0.002, 1 - (LINE_HEIGHT * line_index - 1) / (figure.get_figheight() * 72), line)
    _draw_axis_title(figure, title)
    if chart.reference is not None:
        _draw_reference(axes, (start, chart.reference, end, chart.reference))
    if chart.diagonal:
        _draw_reference(axes, (max(start, low), max(start, low), min(end, high), min(end, high)))
    for marker, name in chart.series_markers:
        series = chart.series[name]
        whiskers = [(p.x, p.low, p.x, p.high) for p in series if p.low is not None and p.high is not None]
        _draw_segments(axes, whiskers, color=marker.colour, linewidth=0.7)
        style = "none" if chart.diagonal else "--" if marker.is_hollow else "-"
        xs, ys = [p.x for p in series], [p.y for p in series]
        _draw_points(axes, xs, ys, marker, linestyle=style, markersize=4)
    return figure


def _wrap_tick_labels(names: Sequence[str]) -> dict[float, list[str]]:
    """The lines of each x tick label. At most six evenly spaced positions get a label."""
    step = -(-len(names) // 6) or 1
    return {x: _wrap_text(names[x], 50 * step // len(names), 3) for x in range(0, len(names), step)}


def _create_axes(left: float, height: float, *, top: float, bottom: float) -> tuple[Figure, Axes]:
    total = height + top + bottom
    figure = Figure(figsize=(WIDTH / 72, total / 72), dpi=72, frameon=False)
    axes = figure.add_axes((left / WIDTH, bottom / total, (WIDTH - left - 14) / WIDTH, height / total))
    # matplotlib's ticks dominate the rendering time, so grid lines and labels are drawn directly.
    axes.set_axis_off()
    return figure, axes


def _draw_axis_title(figure: Figure, lines: Sequence[str]) -> None:
    for line_index, line in enumerate(reversed(lines)):
        figure.text(0.99, (4 + LINE_HEIGHT * line_index) / (figure.get_figheight() * 72), line, ha="right")


def _draw_segments(axes: Axes, segments: Sequence[tuple[float, float, float, float]], **style: Any) -> None:
    gap = float("nan")
    xs = [x for x0, _, x1, _ in segments for x in (x0, x1, gap)]
    ys = [y for _, y0, _, y1 in segments for y in (y0, y1, gap)]
    axes.plot(xs, ys, clip_on=False, **style)


def _draw_reference(axes: Axes, *segments: tuple[float, float, float, float]) -> None:
    _draw_segments(axes, segments, color=AXIS_COLOUR, linewidth=0.7, dashes=(4, 3))


def _draw_points(
    axes: Axes, xs: Sequence[float], ys: Sequence[float], marker: MarkerStyle, **style: Any
) -> None:
    face = "white" if marker.is_hollow else marker.colour
    axes.plot(xs, ys, color=marker.colour, marker=marker.marker, mfc=face, clip_on=False, zorder=3, **style)


def _compute_limits(values: Iterable[float | None]) -> tuple[float, float]:
    present = [value for value in values if value is not None] or [0]
    margin = 0.04 * (max(present) - min(present)) or 0.5
    return min(present) - margin, max(present) + margin


def _compute_ticks(low: float, high: float, max_count: int, integer: bool = False) -> list[float]:
    ticks = MaxNLocator(max_count, steps=[1, 2, 2.5, 5, 10], integer=integer).tick_values(low, high)
    return [tick for tick in ticks if low <= tick <= high]


def _wrap_text(text: str, max_width: int, max_lines: int = 2) -> list[str]:
    """Wrap `text` at `max_width` cells, and truncate it after `max_lines`."""
    text = replace_unprintable(text)[:200]
    width = max(4, max_width * len(text) // max(cell_len(text), len(text), 1))
    lines = textwrap.wrap(text, width)
    if len(lines) > max_lines:
        lines[max_lines - 1 :] = [lines[max_lines - 1][: width - 1] + "…"]
    return lines
