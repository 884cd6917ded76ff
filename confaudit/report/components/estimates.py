"""Forest plots and tables of estimates, which most sections use."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from confaudit.analysis.findings import Finding
from confaudit.report.components.charts import Forest, Row
from confaudit.report.components.formatting import replace_underscores
from confaudit.report.components.section import Block
from confaudit.report.components.statements import format_finding_level, is_significant_unadjusted
from confaudit.report.components.table import (
    Column,
    IntervalColumn,
    NumberColumn,
    PValueColumn,
    Table,
    TextColumn,
    VerdictColumn,
)
from confaudit.report.components.units import NUMBER, Unit

type LabelFunction = Callable[[Finding], str]


def format_subject(finding: Finding) -> str:
    return replace_underscores(finding.subject)


def create_labeler(names: Mapping[str, str]) -> LabelFunction:
    """Label a finding with `names[subject]`, or with its subject if that is not a key."""
    return lambda finding: names.get(finding.subject, finding.subject)


def build_row(finding: Finding, label: str, band: float | None = None) -> Row:
    return Row(label, finding.estimate, finding.ci_low, finding.ci_high, finding.verdict, band)


def build_estimate_table(
    caption: str,
    findings: Sequence[Finding],
    unit: Unit | Callable[[Finding], Unit],
    *,
    headers: tuple[str, str, str] = ("Property", "Estimate", "Papers"),
    label: LabelFunction = format_subject,
    extra_columns: Sequence[Column[Any]] = (),
) -> Table:
    """One row a finding. `headers` names its subject, estimate and n; an empty column is dropped."""
    units = unit if isinstance(unit, Unit) else [unit(f) for f in findings]
    is_adjusted = any(f.p_adjusted is not None for f in findings)
    p_values = [f.p_adjusted if is_adjusted else f.p_value for f in findings]
    interval_header = f"{format_finding_level(findings[0])} interval"
    columns: list[Column[Any]] = [
        NumberColumn(headers[1], [f.estimate for f in findings], units),
        IntervalColumn(interval_header, [(f.ci_low, f.ci_high) for f in findings], units),
        *extra_columns,
        PValueColumn("Adjusted p" if is_adjusted else "p", p_values),
        NumberColumn(headers[2], [f.n for f in findings]),
        VerdictColumn("Verdict", [f.verdict for f in findings]),
    ]
    labels = TextColumn(headers[0], [label(f) for f in findings])
    return Table(caption, [labels, *(c for c in columns if not c.is_empty)], _build_table_note(findings))


def _build_table_note(findings: Sequence[Finding]) -> str:
    """How to read the inconclusive rows, if there are any."""
    notes = []
    if any(finding.verdict == "inconclusive" for finding in findings):
        notes += ["In an inconclusive row, the ends of the interval are the largest effects not ruled out."]
    if any(map(is_significant_unadjusted, findings)):
        notes += ["Verdicts allow for several tests and intervals do not, so one can exclude zero."]
    return " ".join(notes)


def build_estimate_blocks(
    title: str,
    findings: Sequence[Finding],
    unit: Unit,
    axis: str,
    *,
    headers: tuple[str, str, str] = ("Property", "Estimate", "Papers"),
    label: LabelFunction = format_subject,
    extra_columns: Sequence[Column[Any]] = (),
    **chart_options: Any,
) -> Iterator[Block]:
    """A forest plot of the findings and its table; nothing when there are none."""
    if rows := [build_row(f, label(f)) for f in findings if f.estimate is not None]:
        chart_options.setdefault("reference", 0 if unit.signed else None)
        yield Forest(title, axis, rows, unit, **chart_options)
    if findings:
        yield build_estimate_table(
            title, findings, unit, headers=headers, label=label, extra_columns=extra_columns
        )


def build_bin_blocks(
    title: str,
    rows: Sequence[Row],
    paper_counts: Sequence[int | None],
    *,
    headers: tuple[str, str],
    unit: Unit = NUMBER,
) -> Iterator[Block]:
    """A chart and table of one measure over ranges of papers. `headers` names the ranges and the measure."""
    if rows:
        yield Forest(title, headers[1], rows, unit)
        columns: list[Column[Any]] = [
            TextColumn(headers[0], [r.label for r in rows]),
            NumberColumn(headers[1], [r.estimate for r in rows], unit),
            IntervalColumn("95% interval", [(r.low, r.high) for r in rows], unit),
            NumberColumn("Papers", paper_counts),
        ]
        yield Table(title, columns)
