"""The sections on how the experiment was run: its plan, its attrition and its blinding checks."""

from collections.abc import Iterator

from confaudit.analysis.experiment.details import (
    AttritionDetails,
    PlanDetails,
    PlanState,
    VerificationDetails,
)
from confaudit.analysis.findings import Finding
from confaudit.report.components import plan_labels
from confaudit.report.components.charts import Forest, Row
from confaudit.report.components.estimates import build_estimate_blocks
from confaudit.report.components.formatting import (
    capitalize_first,
    format_count,
    format_percent,
    format_timestamp,
    replace_underscores,
)
from confaudit.report.components.section import Block, Facts, FindingSet, SectionSpec
from confaudit.report.components.statements import StatementTemplate, describe_findings
from confaudit.report.components.table import NumberColumn, StatusColumn, Table, TextColumn
from confaudit.report.components.units import COUNT, SHARE, SHARE_GAP

_ARM_LABELS = frozendict(SB="Single-blind", DB="Double-blind", none="No arm")
_GROUP_LABELS = frozendict(no="others", no_or_unknown="other or unknown", unknown="unknown", all="all papers")
_ATTRITION_TEMPLATE = StatementTemplate(
    SHARE_GAP,
    "reviews of {subjects} go missing unequally in the two arms",
    "for {subjects}, single-blind reviews were missing {amount} {direction} often than double-blind reviews, "
    "relative to other papers",
    ("more", "less"),
    effect_noun="a difference",
    caveat="Such losses can create or hide an effect of seeing the authors.",
)


def _build_protocol_blocks(findings: FindingSet) -> Iterator[Block]:
    if plan := findings.find("experiment"):
        yield from _build_plan_blocks(plan.get_details(PlanDetails))
    if attrition := findings.find("attrition"):
        yield from _build_attrition_blocks(attrition)
    attrition_tests = findings.select("attrition_test")
    yield from describe_findings(attrition_tests, _ATTRITION_TEMPLATE)
    yield from build_estimate_blocks(
        "Missing reviews: single-blind minus double-blind, relative to other papers",
        attrition_tests,
        SHARE_GAP,
        "Extra single-blind reviews missing, in percentage points",
        headers=("Property", "Difference", "Planned reviews"),
    )


def _describe_planned_test(plan: PlanDetails) -> str:
    label = plan_labels.TEST_LABELS.get(plan.planned_test or "", "")
    return {
        PlanState.PLANNED: label,
        PlanState.EDITED: "None counts as planned, because the plan was edited after the draw",
        PlanState.DECLARED: f"None was recorded. A declared design uses the {label}",
        PlanState.UNDECLARED: "None was planned",
    }[plan.state]


def _build_plan_blocks(plan: PlanDetails) -> Iterator[Block]:
    if plan.changes:
        yield f"This report lists {format_count(len(plan.changes), 'change')} since the plan."
        yield Table("Changes since the plan", [TextColumn("Change", plan.changes)])
    elif plan.state is PlanState.PLANNED:
        yield "The properties, assignments and arms have not changed since the plan."
    elif plan.state in (PlanState.DECLARED, PlanState.UNDECLARED):
        yield "No plan was recorded for this experiment."
    date_label = "Date in the edited plan" if plan.state is PlanState.EDITED else "Plan fixed on"
    facts = {
        "Design": plan_labels.describe_design(plan.design),
        "Planned test": _describe_planned_test(plan),
        "Primary property": replace_underscores(plan.primary),
        "Significance level": format_percent(plan.alpha),
        "A vote to accept": plan_labels.describe_vote_threshold(
            plan.accept_score, lower_is_better=plan.lower_is_better is True
        ),
        "Bidding": plan_labels.BIDDING_LABELS[plan.bidding],
        "Reviews": plan.reviews_from,
        date_label: plan.created and format_timestamp(plan.created),
        "Plan digest": plan.digest,
    }
    yield Facts({name: value for name, value in facts.items() if value})


def _build_attrition_blocks(attrition: Finding) -> Iterator[Block]:
    yield f"{SHARE(attrition.estimate)} of the planned reviews were analysed."
    group_labels = _GROUP_LABELS | {"yes": replace_underscores(attrition.subject)}
    rows = attrition.get_details(AttritionDetails).rows
    labels = [f"{_ARM_LABELS[r.arm]}, {group_labels[r.group]}" for r in rows]
    if bars := [
        Row(x, r.analysed, band_end=r.planned) for x, r in zip(labels, rows, strict=True) if r.analysed
    ]:
        title = "Reviews analysed, by arm and group"
        yield Forest(title, "Reviews", bars, COUNT, band_label="planned, but lost", bars=True)
    yield Table(
        "What became of the planned reviews",
        [
            TextColumn("Arm and group", labels),
            NumberColumn("Planned", [r.planned for r in rows]),
            NumberColumn("Analysed", [r.analysed for r in rows]),
            NumberColumn("No-show", [r.no_show for r in rows]),
            NumberColumn("Withdrawn", [r.withdrawn for r in rows]),
            NumberColumn("Replaced", [r.replaced for r in rows]),
            NumberColumn("Unplanned", [r.unplanned for r in rows]),
        ],
        "Unplanned reviews came from late or replacement reviewers, and are left out.",
    )


def _build_verification_blocks(findings: FindingSet) -> Iterator[Block]:
    runs = [
        (format_timestamp(f.subject), f.get_details(VerificationDetails))
        for f in findings.select("verification")
    ]
    passed_count = sum(run.passed for _, run in runs)
    failed_count = sum(bool(run.failed_check_names) for _, run in runs)
    yield (
        f"The platform was checked {format_count(len(runs), 'time')}: {passed_count} passed, {failed_count} "
        f"failed, and {len(runs) - passed_count - failed_count} could not be completed."
    )
    bars = [Row(time, sum(check.status == "passed" for check in run.checks)) for time, run in runs]
    max_checks, note = max(len(run.checks) for _, run in runs), "The dashed line is all checks."
    yield Forest("Checks passed", "Checks passed", bars, COUNT, reference=max_checks, note=note, bars=True)
    for time, run in runs:
        yield Table(
            f"{time}, during {run.phase}",
            [
                TextColumn(
                    "Check", [capitalize_first(replace_underscores(check.name)) for check in run.checks]
                ),
                StatusColumn("Result", [check.status for check in run.checks]),
                TextColumn("What was seen", [check.message for check in run.checks]),
            ],
        )


SECTION_SPECS = (
    SectionSpec(
        "plan",
        "How the experiment was run",
        ("experiment", "attrition", "attrition_test"),
        "The plan, the reviews that were used, and the planned reviews that never came.",
        _build_protocol_blocks,
        "The digest is a SHA-256 hash of the plan: compare it with the one published before the reviews. "
        "The tests use only the reviews that arrived, so they mislead if one arm holds back reviews of one "
        "group. When planned reviews are missing, the attrition test asks whether the gap in missing reviews "
        "between the arms is different for papers with a property than for the rest. If it is, a significant "
        "result of the planned test is explainable, and cannot get the verdict bias.",
        shows_all_tables=True,
    ),
    SectionSpec(
        "verification",
        "Did the blinding hold?",
        ("verification",),
        "Dated checks of who could see what on the review platform.",
        _build_verification_blocks,
        "Each check reads the platform's permissions at one moment. It cannot tell whether a reviewer "
        "learned of the authors in another way, such as from a preprint.",
        shows_all_tables=True,
    ),
)
