"""The summary's forest plots."""

from collections.abc import Sequence

from confaudit.analysis.decisions.details import BoostDetails
from confaudit.analysis.findings import Finding
from confaudit.report.components import plan_labels
from confaudit.report.components.charts import Forest, Row
from confaudit.report.components.estimates import build_row, format_subject
from confaudit.report.components.statements import is_significant_unadjusted
from confaudit.report.components.units import POINTS
from confaudit.report.sections.decisions import NOISE_BAND_LABEL
from confaudit.report.sections.experiment import AXIS_LABELS, TEST_STATEMENTS
from confaudit.report.summary.state import SummaryState


def build_forests(state: SummaryState) -> list[Forest]:
    """The main effects in score points, after the experiment's own plot if its test has another unit."""
    test, forests = state.experiment.test, []
    test_rows = [build_row(finding, test.format_label(finding)) for finding in test.results]
    unit = TEST_STATEMENTS[test.name].unit
    rows: list[Row] = []
    plotted_findings = list(state.boosts)
    if test_rows and unit is POINTS:
        rows += [Row("Reviewers: gain when they see the authors"), *test_rows]
        plotted_findings += test.results
    elif test_rows:
        title, note = plan_labels.TEST_LABELS[test.name], _build_chart_note(test.results)
        forests.append(Forest(title, AXIS_LABELS[test.name], test_rows, unit, 0, note))
    if state.boosts:
        rows.append(Row("Area chairs: boost at the same mean score"))
        rows += (
            build_row(f, format_subject(f), f.get_details(BoostDetails).noise_bound) for f in state.boosts
        )
    if rows:
        note = _build_chart_note(plotted_findings)
        forests.append(Forest("The main effects", "Score points", rows, POINTS, 0, note, NOISE_BAND_LABEL))
    return forests


def _build_chart_note(findings: Sequence[Finding]) -> str:
    is_adjusted = any(map(is_significant_unadjusted, findings))
    caveat = " Verdicts also allow for making several tests." if is_adjusted else ""
    return f"Each line spans the effects that the data leave possible.{caveat}"
