"""The answer to "How sure we are"."""

from collections.abc import Iterator

from confaudit.report.components.formatting import format_count
from confaudit.report.components.statements import (
    SIGNIFICANT,
    describe_groups,
    describe_too_few,
    filter_by_verdict,
)
from confaudit.report.sections.decisions import BOOST_TEMPLATE
from confaudit.report.sections.experiment import TEST_STATEMENTS
from confaudit.report.summary.state import ExperimentState, ExperimentStatus, SummaryState

_STATUS_SENTENCES = frozendict(
    {
        ExperimentStatus.PENDING: "The experiment's reviews are not ready to be tested, so nothing here "
        "shows whether seeing the authors changes them.",
        ExperimentStatus.PLANNED: "The experiment was randomized, and its test was fixed in advance for "
        "the planned properties. It has {reviews}.",
        ExperimentStatus.EDITED: "The plan was edited after the draw, so no test counts as planned, and "
        "none can show cause.",
        ExperimentStatus.DECLARED: "The chairs declare that the experiment was randomized; no plan was "
        "recorded to confirm it.",
        ExperimentStatus.UNDECLARED: "The experiment is not declared as randomized, so it cannot show cause.",
    }
)


def describe_certainty(state: SummaryState) -> list[str]:
    if sentences := [*_describe_experiment_limits(state.experiment), *_describe_other_limits(state)]:
        return sentences
    if state.has_estimates:
        return ["The figures in this report do not show how any group of papers was treated."]
    return ["These data allow no estimate."]


def _describe_experiment_limits(experiment: ExperimentState) -> Iterator[str]:
    if sentence := _STATUS_SENTENCES.get(experiment.status):
        yield sentence.format(reviews=format_count(experiment.review_count, "review"))
    if plan := experiment.plan:
        if plan.changes:
            yield f"The report lists {format_count(len(plan.changes), 'change')} since the plan."
        if plan.bidding == "not_blind":
            yield "Reviewers could see the authors when they bid."
        if not plan.frozen:
            yield "The reviews were not frozen, so discussion may have mixed the two arms' views."
    if experiment.unequal_attrition:
        yield (
            f"Reviews of {describe_groups(experiment.unequal_attrition, 'and')} went missing unequally in "
            "the two arms, which can create or hide an effect."
        )
    if experiment.test.untested:
        yield describe_too_few(experiment.test.untested, TEST_STATEMENTS[experiment.test.name])
    if experiment.has_identity_leak:
        yield "A check of the blinding failed, so some reviewers may have seen more than planned."
    if experiment.has_missed_reveal:
        yield "For a time, some reviewers who should have seen the authors could not."


def _describe_other_limits(state: SummaryState) -> Iterator[str]:
    if state.has_provisional_decisions:
        yield "Figures on decisions are provisional: the papers decided first may not be typical."
    if state.untested_boosts:
        yield describe_too_few(state.untested_boosts, BOOST_TEMPLATE)
    if state.boosts:
        yield "Decisions were not randomized: their analysis can show a pattern, but not its cause."
    if state.gaps:
        yield "The papers themselves may differ, so a gap does not show that anyone was treated differently."
    if filter_by_verdict(state.quoted_tests, "inconclusive"):
        yield (
            "An inconclusive result does not show equal treatment: any effect inside its interval remains "
            "possible."
        )
    if significant := filter_by_verdict(state.other_tests, *SIGNIFICANT):
        qualifier = "more " if filter_by_verdict(state.quoted_tests, *SIGNIFICANT) else ""
        count = format_count(len(significant), f"{qualifier}significant difference")
        yield f"The sections below report {count} between groups, from tests that cannot show cause."
