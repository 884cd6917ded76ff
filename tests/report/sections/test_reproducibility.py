import pytest

from confaudit.report.components.units import COUNT, NUMBER, SHARE
from confaudit.report.sections import reproducibility
from tests.report.sections.review_tables import (
    assert_columns,
    build_estimate_columns,
    compose_tables,
    compute_findings,
    get_column,
    select_findings,
)

METHOD_LABELS = frozendict(
    corrected="Corrected for noise", published="Published recipe", anova="Gaussian model"
)
PANEL_LABELS = frozendict(
    {"1": "1 reviewer", **{str(n): f"{n} reviewers" for n in range(2, 9)}, "limit": "No limit"}
)


def test_sections_have_expected_tables():
    assert list(compose_tables(reproducibility.REPRODUCIBILITY)) == [
        "Reproducibility, by three methods",
        "Reproducibility by reviewers a paper",
        "Reproducibility by topic",
        "At the venues' average acceptance rate",
    ]
    assert list(compose_tables(reproducibility.AGREEMENT)) == [
        "Agreement between reviewers",
        "Where scores vary",
        "Spread of a paper's scores, by its mean score",
    ]


@pytest.mark.parametrize(
    ("caption", "analysis", "subjects"),
    [
        ("Reproducibility, by three methods", "reproducibility", ("corrected", "published", "anova")),
        ("At the venues' average acceptance rate", "reproducibility_equal_rate", ("corrected", "published")),
    ],
)
def test_method_table_matches_findings(caption, analysis, subjects):
    findings = select_findings(analysis, *subjects)
    expected = {
        "Method": [METHOD_LABELS[subject] for subject in subjects],
        **build_estimate_columns("Estimate", findings),
        "Papers": get_column(findings, "n"),
    }
    assert_columns(compose_tables(reproducibility.REPRODUCIBILITY)[caption], expected, [SHARE, SHARE, COUNT])


@pytest.mark.parametrize(
    ("caption", "analysis", "header", "labels"),
    [
        ("Reproducibility by reviewers a paper", "reproducibility_by_reviewers", "Panel", PANEL_LABELS),
        (
            "Reproducibility by topic",
            "reproducibility_by_topic",
            "Topic",
            {"theory": "theory", "vision": "vision"},
        ),
    ],
)
def test_comparison_table_matches_findings(caption, analysis, header, labels):
    findings = [f for f in compute_findings() if f.analysis == analysis]
    assert {finding.subject for finding in findings} == set(labels)
    expected = {
        header: [labels[finding.subject] for finding in findings],
        **build_estimate_columns("Estimate", findings),
        "Published recipe": [finding.details["published"] for finding in findings],
        "Papers": get_column(findings, "n"),
    }
    table = compose_tables(reproducibility.REPRODUCIBILITY)[caption]
    assert_columns(table, expected, [SHARE, SHARE, SHARE, COUNT])


def test_agreement_table_matches_findings():
    findings = select_findings("agreement", "ordinal", "interval")
    expected = {
        "Scores read as": ["Ranks (ordinal)", "Numbers (interval)"],
        **build_estimate_columns("Alpha", findings),
        "Papers": get_column(findings, "n"),
    }
    table = compose_tables(reproducibility.AGREEMENT)["Agreement between reviewers"]
    assert_columns(table, expected, [NUMBER, NUMBER, COUNT])


def test_variance_table_matches_findings():
    findings = select_findings("score_variance", "quality", "noise") + select_findings("score_spread", "all")
    expected = {
        "Variation": ["Between papers", "Between reviews", "One paper, on average"],
        **build_estimate_columns("Points", findings),
        "Papers": get_column(findings, "n"),
    }
    table = compose_tables(reproducibility.AGREEMENT)["Where scores vary"]
    assert_columns(table, expected, [NUMBER, NUMBER, COUNT])


def test_spread_table_matches_bins():
    bins = select_findings("score_spread", "all")[0].details["ranges"]
    expected = {
        "Mean score": get_column(bins, "label"),
        **build_estimate_columns("Standard deviation", bins),
        "Papers": get_column(bins, "papers"),
    }
    table = compose_tables(reproducibility.AGREEMENT)["Spread of a paper's scores, by its mean score"]
    assert_columns(table, expected, [NUMBER, NUMBER, COUNT])
