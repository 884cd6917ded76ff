"""The headline: the experiment's result, the strongest other result, and whether decisions are complete."""

from collections.abc import Sequence

from confaudit.analysis.findings import Finding
from confaudit.report.components.formatting import format_count, format_list, quote_name, replace_underscores
from confaudit.report.components.statements import (
    SIGNIFICANT,
    describe_groups,
    filter_by_verdict,
    prefix_sentence,
)
from confaudit.report.sections.experiment import MainTest, describe_alternative_cause
from confaudit.report.summary.state import ExperimentState, ExperimentStatus, SummaryState

# The clauses for a positive and for a negative estimate. A positive estimate is always an advantage.
_BIAS_CLAUSES = ("helped {subjects}", "hurt {subjects}")
_GAP_CLAUSES = frozendict(
    acceptance_gap=("{subjects} were accepted more often", "{subjects} were accepted less often"),
    topic_adjusted_gap=(
        "{subjects} were accepted more often, allowing for topics,",
        "{subjects} were accepted less often, allowing for topics,",
    ),
    score_gap=("{subjects} got better scores", "{subjects} got worse scores"),
    citation_gap=("{subjects} were cited more", "{subjects} were cited less"),
)


def build_headline(state: SummaryState) -> str:
    sentences = [_describe_experiment(state.experiment)]
    if not filter_by_verdict(state.experiment.test.leading, "bias"):
        sentences.append(_describe_strongest_other_result(state))
    if not any(sentences):
        sentences.append(_describe_absent_result(state))
    if state.has_provisional_decisions and (progress := state.decision_progress):
        sentences.append(
            f"Decisions are incomplete: {progress.undecided_count:,} of {progress.paper_count:,} papers are "
            "undecided."
        )
    headline = " ".join(filter(None, sentences))
    return prefix_sentence(f"At {state.venue_names[-1]}", headline) if state.venue_names[1:] else headline


def _name_groups(findings: Sequence[Finding]) -> str:
    return describe_groups(findings, "and")


def _describe_by_sign(findings: Sequence[Finding], clauses: tuple[str, str]) -> str:
    sides = (
        [f for f in findings if (f.estimate or 0) >= 0],
        [f for f in findings if (f.estimate or 0) < 0],
    )
    return " and ".join(
        clause.format(subjects=_name_groups(side))
        for clause, side in zip(clauses, sides, strict=True)
        if side
    )


def _describe_experiment(experiment: ExperimentState) -> str | None:
    test = experiment.test
    if experiment.status is ExperimentStatus.PENDING:
        return "The experiment has no result yet."
    if biased := filter_by_verdict(test.leading, "bias"):
        qualifier = ", declared as randomized," if experiment.status is ExperimentStatus.DECLARED else ""
        effects = _describe_by_sign(biased, _BIAS_CLAUSES)
        return f"The experiment{qualifier} found bias: seeing the authors {effects}."
    if associated := filter_by_verdict(test.leading, "association"):
        return f"The two arms judged {_name_groups(associated)} differently, but this test cannot show cause."
    if explainable := filter_by_verdict(test.leading, "explainable"):
        causes = format_list(dict.fromkeys(map(describe_alternative_cause, explainable)), "or")
        return f"The arms differ on {_name_groups(explainable)}, but {causes} could explain it."
    return _describe_null_result(test) if test.leading or experiment.plan else None


def _describe_null_result(test: MainTest) -> str:
    subject = "The planned test" if test.unplanned else "The experiment"
    if not test.leading:
        return f"{subject} has too few data for a result."
    if test.primary and not test.has_primary_result:
        return (
            f"{subject} has too few data on {quote_name(replace_underscores(test.primary))} papers, and is "
            f"inconclusive on {_name_groups(test.leading)}."
        )
    return f"{subject} is inconclusive."


def _describe_strongest_other_result(state: SummaryState) -> str | None:
    if associated := filter_by_verdict(state.boosts, "association"):
        return (
            f"Decisions on {_name_groups(associated)} differ from what scores predict; the data cannot show "
            "why."
        )
    if filter_by_verdict(state.experiment.test.leading, *SIGNIFICANT):
        return None
    if unplanned := filter_by_verdict(state.experiment.test.unplanned, *SIGNIFICANT):
        return f"The arms differ on {_name_groups(unplanned)} in an unplanned test, which cannot show cause."
    if explainable := filter_by_verdict(state.boosts, "explainable"):
        return (
            f"Decisions on {_name_groups(explainable)} stand out, but noise in the scores could explain it."
        )
    if gaps := filter_by_verdict(state.gaps, *SIGNIFICANT):
        effects = _describe_by_sign(gaps, _GAP_CLAUSES[gaps[0].analysis])
        return f"The data show a gap, but not its cause: {effects} than the rest."
    return None


def _describe_absent_result(state: SummaryState) -> str:
    """Return the headline for a venue with no experiment, and no significant boost or leading gap."""
    if state.boosts:
        return "The main tests are inconclusive: they neither show nor rule out unequal treatment."
    if significant := filter_by_verdict(state.other_tests, *SIGNIFICANT):
        return (
            f"The data show {format_count(len(significant), 'significant difference')} between groups of "
            "papers, but not the cause."
        )
    if state.gaps:
        return "The tests of gaps between groups are inconclusive: they neither show nor rule out a gap."
    return "These data cannot say whether groups of papers were treated alike."
