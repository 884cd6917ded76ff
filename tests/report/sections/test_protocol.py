"""The headers and values of every table in the protocol's sections. Every count differs from the others."""

import pytest

from confaudit.analysis.findings import Finding
from confaudit.report.components.charts import Forest
from confaudit.report.components.section import Facts, FindingSet
from confaudit.report.components.table import Table
from confaudit.report.sections.protocol import SECTION_SPECS
from tests.report.audits import build_finding

PLAN_SECTION, VERIFICATION_SECTION = SECTION_SPECS
PLAN_DETAILS = frozendict(
    design="paired",
    planned_test="disagreement",
    digest="cd" * 32,
    created="2026-03-01T09:30:00+00:00",
    alpha=0.01,
    accept_score=6.5,
    bidding="not_blind",
    reviews_from="The tests use the frozen copy.",
    frozen=True,
    changes=[],
    primary="top_ten",
)


def build_plan_blocks(**overrides):
    finding = Finding("Conf", "experiment", "plan", details=PLAN_DETAILS | overrides)
    return list(PLAN_SECTION.build_blocks(FindingSet([finding])))


def build_verification(day, phase, statuses):
    checks = [
        {"name": f"check_{index}", "status": status, "message": f"Message {index}.", "papers": 0}
        for index, status in enumerate(statuses)
    ]
    details = {"phase": phase, "passed": set(statuses) == {"passed"}, "checks": checks}
    return Finding("Conf", "verification", f"2026-03-{day:02}T10:00:00+00:00", details=details)


def get_columns(table):
    return [(column.header, list(column.values)) for column in table.columns]


def test_plan_facts_match_details():
    _, facts = build_plan_blocks()
    assert list(facts.entries.items()) == [
        (
            "Design",
            "Paired. Pairs of reviewers are assigned to papers, and a coin in each pair decides who sees "
            "the authors.",
        ),
        ("Planned test", "Disagreement test"),
        ("Primary property", "top ten"),
        ("Significance level", "1%"),
        ("A vote to accept", "A score of 6.5 or more, unless the review gives its own recommendation"),
        ("Bidding", "Not blind: reviewers could see the authors when they bid"),
        ("Reviews", PLAN_DETAILS["reviews_from"]),
        ("Plan fixed on", "1 March 2026, 09:30 UTC"),
        ("Plan digest", PLAN_DETAILS["digest"]),
    ]


def test_plan_section_reports_no_change_when_plan_is_intact():
    assert build_plan_blocks()[0] == "The properties, assignments and arms have not changed since the plan."


@pytest.mark.parametrize(
    ("design", "planned_test", "design_prefix", "test_label"),
    [
        (
            "random",
            "disagreement",
            "Random. ",
            "None was recorded. A declared design uses the Disagreement test",
        ),
        (None, None, "Not declared. ", "None was planned"),
    ],
)
def test_plan_section_reports_missing_plan_without_digest(design, planned_test, design_prefix, test_label):
    sentence, facts = build_plan_blocks(design=design, planned_test=planned_test, digest=None, created=None)
    assert sentence == "No plan was recorded for this experiment."
    assert facts.entries["Design"].startswith(design_prefix)
    assert facts.entries["Planned test"] == test_label
    assert not {"Plan fixed on", "Plan digest"} & set(facts.entries)


def test_changes_table_matches_details():
    changes = ["The plan was edited.", "A property was added."]
    sentence, table, facts = build_plan_blocks(planned_test=None, changes=changes)
    assert sentence == "This report lists 2 changes since the plan."
    assert get_columns(table) == [("Change", changes)]
    assert isinstance(facts, Facts)


def test_plan_facts_never_call_edited_plan_fixed():
    *_, facts = build_plan_blocks(planned_test=None, changes=["The plan was edited."])
    assert facts.entries["Planned test"].startswith("None counts as planned")
    assert "Date in the edited plan" in facts.entries and "Plan fixed on" not in facts.entries


def test_attrition_test_sentences_chart_and_table_match_findings():
    findings = [
        build_finding("attrition_test", "association", "top_ten", (0.12, 0.05, 0.19)),
        build_finding("attrition_test", "inconclusive", "local", (-0.01, -0.06, 0.04)),
    ]
    too_few = build_finding("attrition_test", "too_few", "rare")
    significant, inconclusive, chart, table = PLAN_SECTION.build_blocks(FindingSet([*findings, too_few]))
    assert significant.startswith(
        "For “top ten” papers, single-blind reviews were missing 12.0 percentage points more often"
    )
    assert "“local” papers" in inconclusive and "as large as 6.0 percentage points" in inconclusive
    assert [(row.label, row.estimate) for row in chart.rows] == [("top ten", 0.12), ("local", -0.01)]
    assert get_columns(table) == [
        ("Property", ["top ten", "local"]),
        ("Difference", [0.12, -0.01]),
        ("95% interval", [(0.05, 0.19), (-0.06, 0.04)]),
        ("Adjusted p", [f.p_adjusted for f in findings]),
        ("Planned reviews", [f.n for f in findings]),
        ("Verdict", ["association", "inconclusive"]),
    ]


def test_attrition_table_and_chart_match_details():
    keys = ("arm", "group", "planned", "analysed", "withdrawn", "replaced", "no_show", "unplanned")
    rows = [
        dict(zip(keys, values, strict=True))
        for values in [
            ("SB", "yes", 106, 100, 1, 2, 3, 4),
            ("SB", "no", 218, 200, 5, 6, 7, 8),
            ("DB", "unknown", 330, 300, 9, 10, 11, 12),
            ("DB", "no_or_unknown", 442, 400, 13, 14, 15, 16),
            ("none", "all", 0, 0, 0, 0, 0, 17),
        ]
    ]
    finding = Finding("Conf", "attrition", "top_ten", estimate=0.912, details={"rows": rows})
    sentence, chart, table = PLAN_SECTION.build_blocks(FindingSet([finding]))
    labels = ["Single-blind, top ten", "Single-blind, others", "Double-blind, unknown"]
    labels += ["Double-blind, other or unknown", "No arm, all papers"]
    assert sentence == "91.2% of the planned reviews were analysed."
    assert get_columns(table) == [
        ("Arm and group", labels),
        ("Planned", [row["planned"] for row in rows]),
        ("Analysed", [row["analysed"] for row in rows]),
        ("No-show", [row["no_show"] for row in rows]),
        ("Withdrawn", [row["withdrawn"] for row in rows]),
        ("Replaced", [row["replaced"] for row in rows]),
        ("Unplanned", [row["unplanned"] for row in rows]),
    ]
    assert [(bar.label, bar.estimate, bar.band_end) for bar in chart.rows] == [
        (label, row["analysed"], row["planned"]) for label, row in zip(labels[:4], rows[:4], strict=True)
    ]


def test_verification_tables_and_chart_match_details():
    findings = [
        build_verification(1, "bidding", ["passed", "unknown"]),
        build_verification(2, "reviewing", ["failed", "unknown", "passed"]),
        build_verification(3, "reviewing", ["failed", "failed"]),
        *(build_verification(day, "reviewing", ["passed", "passed"]) for day in (4, 5, 6)),
    ]
    sentence, chart, *tables = VERIFICATION_SECTION.build_blocks(FindingSet(findings))
    assert sentence == "The platform was checked 6 times: 3 passed, 2 failed, and 1 could not be completed."
    assert isinstance(chart, Forest) and chart.reference == 3
    assert [bar.estimate for bar in chart.rows] == [1, 1, 0, 2, 2, 2]
    for day, (finding, table) in enumerate(zip(findings, tables, strict=True), start=1):
        checks = finding.details["checks"]
        assert isinstance(table, Table)
        assert table.caption == f"{day} March 2026, 10:00 UTC, during {finding.details['phase']}"
        assert get_columns(table) == [
            ("Check", [f"Check {index}" for index in range(len(checks))]),
            ("Result", [check["status"] for check in checks]),
            ("What was seen", [check["message"] for check in checks]),
        ]
