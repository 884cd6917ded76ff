"""The section on changes from one venue to the next."""

from collections.abc import Iterator, Sequence

from confaudit.analysis.findings import Finding
from confaudit.analysis.trend_details import TrendDetails
from confaudit.report.components.charts import Lines, Point
from confaudit.report.components.estimates import build_estimate_table
from confaudit.report.components.formatting import replace_underscores
from confaudit.report.components.section import Block, FindingSet, SectionSpec
from confaudit.report.components.statements import StatementTemplate, describe_finding
from confaudit.report.components.table import IntervalColumn, NumberColumn, Table, TextColumn
from confaudit.report.components.units import NUMBER, POINTS, SHARE, SHARE_GAP, SIGNED

_VALUE_UNITS = frozendict(share=SHARE, number=NUMBER, points=POINTS)
_CHANGE_UNITS = frozendict(share=SHARE_GAP, number=SIGNED, points=POINTS)


def _format_measure(trend: Finding) -> str:
    return replace_underscores(trend.get_details(TrendDetails).title)


def _format_span(trend: Finding) -> str:
    """Name the first and last venues that have the measure, which may not be those of the audit."""
    points = trend.get_details(TrendDetails).points
    return f"{points[0].venue} to {points[-1].venue}"


def _format_title(trend: Finding) -> str:
    return f"{_format_measure(trend)}, {_format_span(trend)}"


def format_trend(trend: Finding) -> str:
    title = _format_measure(trend)
    template = StatementTemplate(
        _CHANGE_UNITS[trend.get_details(TrendDetails).unit],
        "{subjects} changed",
        "{subjects} {direction} by {amount}",
        ("rose", "fell"),
        describe_subjects=lambda _: (
            f"from {_format_span(trend)}, {title[:1].lower()}{title[1:]}{',' if ',' in title else ''}"
        ),
        caveat="The data do not show why.",
        effect_noun="a change",
    )
    return describe_finding(trend, template)


def _build_change_table(trends: Sequence[Finding]) -> Table:
    span, *other_spans = dict.fromkeys(map(_format_span, trends))
    scope = "between the venues named in each row" if other_spans else f"from {span}"
    return build_estimate_table(
        f"Change {scope} (in percentage points, for a share)",
        trends,
        lambda trend: _CHANGE_UNITS[trend.get_details(TrendDetails).unit],
        headers=("Measure", "Change", "n"),
        label=_format_title if other_spans else _format_measure,
    )


def _compose_trends(findings: FindingSet) -> Iterator[Block]:
    trends = findings.select("trend")
    yield from (format_trend(trend) for trend in trends if trend.verdict == "association")
    yield _build_change_table(trends)
    for trend in trends:
        details = trend.get_details(TrendDetails)
        title, unit, points = _format_title(trend), _VALUE_UNITS[details.unit], details.points
        series = {title: [Point(x, p.estimate, p.ci_low, p.ci_high) for x, p in enumerate(points)]}
        venue_names, y_axis = [p.venue for p in points], "Score points" if unit is POINTS else ""
        yield Lines(
            title, "", y_axis, series, unit, reference=0 if unit.signed else None, tick_labels=venue_names
        )
        yield Table(
            title,
            [
                TextColumn("Venue", venue_names),
                NumberColumn("Estimate", [p.estimate for p in points], unit),
                IntervalColumn("95% interval", [(p.ci_low, p.ci_high) for p in points], unit),
                NumberColumn("n", [p.n for p in points]),
            ],
        )


TRENDS = SectionSpec(
    "trends",
    "What has changed over time?",
    ("trend",),
    "The main figures, venue by venue. Submissions, reviewers and score scales all change from year to "
    "year, so a trend does not say what caused it.",
    _compose_trends,
    "Each test compares the last venue that has the measure with the first that has it, adjusted by Holm's "
    "method over all the measures. "
    "Reproducibility depends on the acceptance rate, so it is also given with every venue at the same rate.",
)
