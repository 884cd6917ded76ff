"""The answer to "What we found"."""

from collections.abc import Iterator

from confaudit.analysis.findings import Finding
from confaudit.analysis.undecided import DecisionProgress
from confaudit.report.components.formatting import format_count, format_list, quote_name
from confaudit.report.components.statements import describe_findings
from confaudit.report.components.track_labels import qualify_template
from confaudit.report.components.units import ROUNDED_SHARE
from confaudit.report.contents import get_section_title
from confaudit.report.sections.decisions import BOOST_TEMPLATE
from confaudit.report.sections.experiment import describe_main_test
from confaudit.report.sections.groups import GAP_TEMPLATES
from confaudit.report.sections.reproducibility import format_reproducibility
from confaudit.report.sections.trends import format_trend
from confaudit.report.summary.state import ExperimentStatus, SummaryState


def describe_results(state: SummaryState) -> list[str]:
    return [*_describe_tests(state), *_describe_figures(state)] or [
        "The data allow no test of how groups of papers were treated."
    ]


def _describe_tests(state: SummaryState) -> Iterator[str]:
    if state.experiment.status is ExperimentStatus.PENDING:
        yield "The experiment has a plan, but no result yet."
    yield from describe_main_test(state.experiment.test, max_sentences=1)
    yield from describe_findings(
        state.boosts, qualify_template(BOOST_TEMPLATE, state.boosts), max_sentences=2
    )
    if state.gaps:
        template = qualify_template(GAP_TEMPLATES[state.gaps[0].analysis], state.gaps)
        yield from describe_findings(state.gaps, template, max_sentences=2)
    if state.other_tests and not state.quoted_tests:
        titles = dict.fromkeys(quote_name(get_section_title(f.analysis)) for f in state.other_tests)
        yield f"The data allow only secondary tests of groups of papers: see {format_list(titles)}."


def _describe_figures(state: SummaryState) -> Iterator[str]:
    if state.acceptance_rate and not state.experiment.test.results:
        yield _describe_acceptance_rate(state.acceptance_rate, state.decision_progress)
    if state.reproducibility:
        yield format_reproducibility(state.reproducibility)
    if state.trend:
        yield format_trend(state.trend)


def _describe_acceptance_rate(rate: Finding, progress: DecisionProgress | None) -> str:
    prefix = f"{rate.venue} accepted {ROUNDED_SHARE(rate.estimate)} of"
    if progress is None:
        return f"{prefix} {format_count(rate.n or 0, 'paper')}."
    count = progress.undecided_count
    others = "others are" if count is None else f"{count:,} more {'is' if count == 1 else 'are'}"
    return f"{prefix} the {format_count(progress.decided_count, 'decided paper')}; {others} undecided."
