"""The sections on the single-blind against double-blind experiment."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from confaudit.analysis.experiment.details import (
    DisagreementDetails,
    Explanation,
    PlanDetails,
    PlanState,
    SignificanceDetails,
)
from confaudit.analysis.findings import CommonDetails, Details, Finding
from confaudit.report.components import plan_labels
from confaudit.report.components.charts import Forest
from confaudit.report.components.estimates import (
    LabelFunction,
    build_estimate_blocks,
    build_estimate_table,
    build_row,
    create_labeler,
    format_subject,
)
from confaudit.report.components.formatting import quote_name, replace_underscores
from confaudit.report.components.section import Block, FindingSet, SectionSpec
from confaudit.report.components.statements import (
    StatementTemplate,
    describe_finding,
    describe_findings,
    filter_by_verdict,
    prefix_sentence,
)
from confaudit.report.components.table import NumberColumn
from confaudit.report.components.units import POINTS, SHARE_GAP, SIGNED

_ALTERNATIVE_CAUSES = frozendict(
    arm_shift="one arm being harsher on all papers",
    attrition="reviews going missing unequally in the two arms",
)
_PLANNED_SUFFIXES = frozendict({PlanState.PLANNED: " (planned)", PlanState.DECLARED: " (declared design)"})


class _ExplanationDetails(Details, frozen=True, kw_only=True):
    explained_by: Explanation = "arm_shift"


def get_explanation(finding: Finding) -> Explanation:
    """Return what could produce `finding`, an `explainable` result of any test of an experiment."""
    return finding.get_details(_ExplanationDetails).explained_by


def describe_alternative_cause(finding: Finding) -> str:
    return _ALTERNATIVE_CAUSES[get_explanation(finding)]


TEST_STATEMENTS = frozendict(
    all_reviews=StatementTemplate(
        POINTS,
        "seeing the authors changes the scores of {subjects}",
        "when reviewers saw the authors, {subjects} {direction} {amount} relative to other papers",
        ("gained", "lost"),
        describe_alternative_cause,
    ),
    all_reviews_votes=StatementTemplate(
        SHARE_GAP,
        "seeing the authors changes the votes to accept {subjects}",
        "when reviewers saw the authors, {subjects} {direction} {amount} of votes to accept, relative to "
        "others",
        ("gained", "lost"),
        describe_alternative_cause,
    ),
    disagreement=StatementTemplate(
        SIGNED,
        "split votes lean differently for {subjects}",
        "where the arms disagreed, reviewers who saw the authors sided with {subjects} {direction} often "
        "than with other papers: tau is {value}",
        ("more", "less"),
        describe_alternative_cause,
        effect_noun="a tau",
    ),
)
_SHIFT_STATEMENTS = frozendict(
    scores=StatementTemplate(
        POINTS,
        "reviewers who see the authors give different scores overall",
        "over all papers, reviewers who saw the authors were {amount} {direction}",
        ("kinder", "harsher"),
    ),
    votes=StatementTemplate(
        SHARE_GAP,
        "reviewers who see the authors vote differently overall",
        "over all papers, the share of votes to accept was {amount} {direction} among reviewers who saw "
        "the authors",
    ),
)
AXIS_LABELS = frozendict(
    all_reviews="Gain when authors are seen, in score points",
    all_reviews_votes="Gain in votes to accept, in percentage points",
    disagreement="Tau: above zero, seeing the authors helps",
)


@dataclass(frozen=True, kw_only=True)
class MainTest:
    """The findings of the planned test or, without one, of the most powerful test that could be run."""

    name: str
    plan_state: PlanState | None
    primary: str | None
    """The name of the primary property."""
    leading: list[Finding]
    """The results for the planned properties; every result if no test counts as planned."""
    unplanned: list[Finding]
    """The planned test's results for the other properties."""
    untested: list[Finding]
    """The findings with the verdict `too_few`."""

    @property
    def results(self) -> list[Finding]:
        return [*self.leading, *self.unplanned]

    @property
    def has_primary_result(self) -> bool:
        return any(finding.subject == self.primary for finding in self.leading)

    def format_label(self, finding: Finding) -> str:
        is_unplanned = self.plan_state is PlanState.EDITED or finding in self.unplanned
        return format_subject(finding) + (" (unplanned)" if is_unplanned else "")


def select_main_test(findings: FindingSet) -> MainTest:
    plan = finding.get_details(PlanDetails) if (finding := findings.find("experiment")) else None
    planned_test = plan.planned_test if plan else None
    attempted = [test for test in TEST_STATEMENTS if any(f.analysis == test for f in findings.all_findings)]
    name = planned_test or max(attempted, key=lambda test: bool(findings.select(test)), default="all_reviews")
    results = findings.select(name)
    unplanned = [f for f in results if planned_test and not f.get_details(SignificanceDetails).planned]
    return MainTest(
        name=name,
        plan_state=plan.state if plan else None,
        primary=plan.primary if plan else None,
        leading=[finding for finding in results if finding not in unplanned],
        unplanned=unplanned,
        untested=[f for f in filter_by_verdict(findings.all_findings, "too_few") if f.analysis == name],
    )


def describe_main_test(test: MainTest, max_sentences: int | None = None) -> Iterator[str]:
    """Describe the primary property, the other leading ones and the unplanned ones, never in one sentence.

    `max_sentences` limits the sentences on the significant results of each of those three sets.
    """
    template = TEST_STATEMENTS[test.name]
    yield from (describe_finding(f, template) for f in test.leading if f.subject == test.primary)
    yield from describe_findings(
        [f for f in test.leading if f.subject != test.primary], template, max_sentences
    )
    for sentence in describe_findings(test.unplanned, template, max_sentences):
        yield prefix_sentence("In an unplanned test", sentence)


def _build_test_blocks(findings: FindingSet) -> Iterator[Block]:
    main_test = select_main_test(findings)
    yield from describe_main_test(main_test)
    if main_test.plan_state is PlanState.EDITED:
        yield "The plan was edited after the draw, so none of these tests counts as planned."
    suffix = (
        _PLANNED_SUFFIXES.get(main_test.plan_state, "") if main_test.plan_state and main_test.leading else ""
    )
    yield from _build_estimate_blocks(main_test.name, main_test.results, suffix, main_test.format_label)
    for test in TEST_STATEMENTS:
        if test != main_test.name:
            yield from _build_estimate_blocks(test, findings.select(test), "", format_subject)
    for finding in findings.select(*TEST_STATEMENTS):
        if reason := finding.get_details(CommonDetails).reason:
            yield (
                f"{plan_labels.TEST_LABELS[finding.analysis]}, "
                f"{quote_name(replace_underscores(finding.subject))}: {reason}"
            )
    if results := findings.select("tomkins"):
        caption = "The test of Tomkins et al., for comparison only"
        table = build_estimate_table(caption, results, SIGNED, headers=("Property", "Coefficient", "n"))
        yield replace(table, note="This test can raise false alarms, so it gets no verdict.")


def _build_estimate_blocks(
    test: str, results: list[Finding], title_suffix: str, format_label: LabelFunction
) -> Iterator[Block]:
    title = plan_labels.TEST_LABELS[test] + title_suffix
    headers, columns = ("Property", "Gain", "Reviews"), []
    if test == "disagreement":
        counts = [f.get_details(DisagreementDetails).disagreements for f in results]
        headers, columns = ("Property", "Tau", "Papers"), [NumberColumn("Splits", counts)]
    unit = TEST_STATEMENTS[test].unit
    return build_estimate_blocks(
        title, results, unit, AXIS_LABELS[test], headers=headers, label=format_label, extra_columns=columns
    )


def _build_arm_shift_blocks(findings: FindingSet) -> Iterator[Block]:
    shifts = findings.select("arm_shift")
    yield from (describe_finding(f, _SHIFT_STATEMENTS[f.subject]) for f in shifts)
    unit = _SHIFT_STATEMENTS[shifts[0].subject].unit
    axis = f"How much kinder the single-blind arm is, in {unit.name}"
    yield Forest(
        f"The shift in {shifts[0].subject}", axis, [build_row(shifts[0], "All papers")], unit, reference=0
    )
    yield build_estimate_table(
        "How much kinder the single-blind arm is",
        shifts,
        lambda finding: _SHIFT_STATEMENTS[finding.subject].unit,
        headers=("Outcome", "Shift", "Reviews"),
        label=create_labeler({"scores": "Scores (points)", "votes": "Votes to accept (percentage points)"}),
    )


SECTION_SPECS = (
    SectionSpec(
        "experiment",
        "Does seeing the authors change reviews?",
        (*TEST_STATEMENTS, "tomkins"),
        "Single-blind reviewers saw the authors, and double-blind reviewers of the same papers did not. "
        "The tests ask whether the gap between the two arms is different for papers with a property than "
        "for the rest.",
        _build_test_blocks,
        "The all-reviews test compares scores within papers, after removing reviewers' leniency. Its p-value "
        "is exact: it sets the result against the stored allocations to arms that could have been drawn, and "
        "is adjusted by the largest statistic over the properties. The verdict bias must hold whether a "
        "shift common to all papers is measured on the latent scale, in proportion to each group's noise, or "
        "in score points, and after allowing for an arm that gives more weight to quality. Otherwise the "
        "result is explainable, and its interval, which spans every reading, may include zero. The "
        "Disagreement test (Stelmakh, Shah and Singh, 2019) uses one review a reviewer, and only papers on "
        "which the two arms' votes split; it is exact, has less power, and is adjusted by Holm's method. "
        "Only the planned test of a planned property can get the verdict bias, and not when attrition "
        "differs between the arms.",
        shows_all_tables=True,
    ),
    SectionSpec(
        "arms",
        "Is one arm kinder overall?",
        ("arm_shift",),
        "Seeing the authors may make reviewers kinder or harsher to every paper. That is not bias. A gain "
        "for one group raises this average too, but the average alone says nothing about any group.",
        _build_arm_shift_blocks,
        "Single-blind against double-blind reviews of the same paper, over all papers, tested in the same "
        "way as the all-reviews test. A positive shift means that single-blind reviews are more favourable.",
    ),
)
