"""The headers and values of every table in the experiment's sections."""

from dataclasses import replace

import pytest

from confaudit.report.components.section import FindingSet
from confaudit.report.components.table import Table
from confaudit.report.components.units import POINTS, SHARE_GAP, SIGNED
from confaudit.report.sections.experiment import SECTION_SPECS
from tests.report.audits import build_finding, build_plan_finding, get_full_audit

TESTS_SECTION, ARM_SHIFT_SECTION = SECTION_SPECS
PROPERTY_LABELS = ["famous", "female first author"]


def get_findings(*analyses):
    return [finding for finding in get_full_audit().findings if finding.analysis in analyses]


def build_tables(section, findings):
    return {
        block.caption: block
        for block in section.build_blocks(FindingSet(findings))
        if isinstance(block, Table)
    }


def get_columns(table):
    return [(column.header, list(column.values)) for column in table.columns]


@pytest.fixture(scope="module")
def demo_tables():
    return build_tables(TESTS_SECTION, get_full_audit().findings)


@pytest.mark.parametrize(
    ("analysis", "caption", "unit"),
    [
        ("all_reviews", "All-reviews test, on scores (planned)", POINTS),
        ("all_reviews_votes", "All-reviews test, on votes to accept", SHARE_GAP),
    ],
)
def test_all_reviews_table_matches_findings(demo_tables, analysis, caption, unit):
    findings, table = get_findings(analysis), demo_tables[caption]
    assert get_columns(table) == [
        ("Property", PROPERTY_LABELS),
        ("Gain", [f.estimate for f in findings]),
        ("95% interval", [(f.ci_low, f.ci_high) for f in findings]),
        ("Adjusted p", [f.p_adjusted for f in findings]),
        ("Reviews", [f.n for f in findings]),
        ("Verdict", [f.verdict for f in findings]),
    ]
    assert table.columns[1].unit == table.columns[2].unit == unit


def test_disagreement_table_matches_findings(demo_tables):
    findings, table = get_findings("disagreement"), demo_tables["Disagreement test"]
    assert get_columns(table) == [
        ("Property", PROPERTY_LABELS),
        ("Tau", [f.estimate for f in findings]),
        ("95% interval", [(f.ci_low, f.ci_high) for f in findings]),
        ("Splits", [f.details["disagreements"] for f in findings]),
        ("Adjusted p", [f.p_adjusted for f in findings]),
        ("Papers", [f.n for f in findings]),
        ("Verdict", [f.verdict for f in findings]),
    ]
    assert table.columns[1].unit == SIGNED


def test_tomkins_table_matches_findings_and_has_no_verdict(demo_tables):
    findings = get_findings("tomkins")
    assert get_columns(demo_tables["The test of Tomkins et al., for comparison only"]) == [
        ("Property", PROPERTY_LABELS),
        ("Coefficient", [f.estimate for f in findings]),
        ("95% interval", [(f.ci_low, f.ci_high) for f in findings]),
        ("p", [f.p_value for f in findings]),
        ("n", [f.n for f in findings]),
    ]


def test_arm_shift_table_matches_findings():
    findings = get_findings("arm_shift")
    (table,) = build_tables(ARM_SHIFT_SECTION, findings).values()
    assert get_columns(table) == [
        ("Outcome", ["Scores (points)", "Votes to accept (percentage points)"]),
        ("Shift", [f.estimate for f in findings]),
        ("95% interval", [(f.ci_low, f.ci_high) for f in findings]),
        ("p", [f.p_value for f in findings]),
        ("Reviews", [f.n for f in findings]),
        ("Verdict", [f.verdict for f in findings]),
    ]
    assert list(table.columns[1].unit) == [POINTS, SHARE_GAP]


def test_planned_table_marks_unplanned_property():
    planned, second = get_findings("all_reviews")
    unplanned = replace(second, details=second.details | {"planned": False})
    (table,) = build_tables(TESTS_SECTION, [build_plan_finding(), planned, unplanned]).values()
    assert table.columns[0].values == ["famous", "female first author (unplanned)"]


def test_tests_section_marks_unplanned_property_when_no_planned_one_has_result():
    findings = [
        build_plan_finding(),
        build_finding("all_reviews", "too_few"),
        build_finding("all_reviews", "association", "added"),
    ]
    sentence, _, table = TESTS_SECTION.build_blocks(FindingSet(findings))
    assert sentence.startswith("In an unplanned test, when reviewers saw the authors, “added” papers")
    assert (table.caption, table.columns[0].values) == ("All-reviews test, on scores", ["added (unplanned)"])


@pytest.mark.parametrize(
    ("plan_changes", "caption", "label"),
    [
        ({"planned_test": "disagreement"}, "Disagreement test (planned)", "famous"),
        ({"planned_test": None}, "Disagreement test", "famous (unplanned)"),
        ({"planned_test": "disagreement", "digest": None}, "Disagreement test (declared design)", "famous"),
        ({"planned_test": None, "digest": None, "design": None}, "Disagreement test", "famous"),
    ],
)
def test_tests_section_says_planned_only_for_intact_plan(plan_changes, caption, label):
    finding = build_finding("disagreement", "inconclusive", planned=bool(plan_changes["planned_test"]))
    (table,) = build_tables(TESTS_SECTION, [build_plan_finding(**plan_changes), finding]).values()
    assert (table.caption, table.columns[0].values) == (caption, [label])


@pytest.mark.parametrize(("shift", "direction"), [(0.4, "kinder"), (-0.4, "harsher")])
def test_arm_shift_sentence_does_not_assume_that_higher_scores_are_better(shift, direction):
    finding = build_finding("arm_shift", "association", "scores", (shift, shift - 0.1, shift + 0.1))
    sentence, *_ = ARM_SHIFT_SECTION.build_blocks(FindingSet([finding]))
    assert f"were 0.40 score points {direction}" in sentence


def test_tests_section_puts_planned_test_first():
    (plan,) = get_findings("experiment")
    plan = replace(plan, details=plan.details | {"planned_test": "disagreement"})
    tables = build_tables(TESTS_SECTION, [plan, *get_findings("all_reviews_votes", "disagreement")])
    assert list(tables) == ["Disagreement test", "All-reviews test, on votes to accept"]
