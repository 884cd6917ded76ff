from dataclasses import replace

import pytest

from confaudit.report.components.units import COUNT, NUMBER, POINTS, ROUNDED_SHARE, SHARE, SIGNED
from confaudit.report.sections import reviews
from tests.report.sections.review_tables import (
    assert_columns,
    build_estimate_columns,
    compose_tables,
    get_column,
    select_findings,
)


@pytest.mark.parametrize(
    ("section_spec", "expected_captions"),
    [
        (reviews.SCORES, ["Scores given", "Papers' mean scores"]),
        (reviews.IMPACT, ["Mean score against citations", "Citations by mean score"]),
        (reviews.CALIBRATION, ["Why reviews of one paper differ"]),
        (reviews.COVERAGE, ["Papers by number of reviews"]),
        (reviews.CHANGES, ["Average change since the freeze", "Reviews since the freeze"]),
        (reviews.PAPERS, ["Decisions most at odds with their reviews", "Highest calibrated scores"]),
    ],
)
def test_sections_have_expected_tables(section_spec, expected_captions):
    assert list(compose_tables(section_spec)) == expected_captions


@pytest.mark.parametrize(
    ("section_spec", "caption", "analysis", "subject", "headers"),
    [
        (reviews.SCORES, "Scores given", "score_distribution", "reviews", ("Score", "Reviews")),
        (reviews.SCORES, "Papers' mean scores", "score_distribution", "papers", ("Mean score", "Papers")),
        (reviews.COVERAGE, "Papers by number of reviews", "review_counts", "all", ("Reviews", "Papers")),
    ],
)
def test_histogram_table_matches_bins(section_spec, caption, analysis, subject, headers):
    bins = select_findings(analysis, subject)[0].details["bins"]
    expected = {
        headers[0]: get_column(bins, "label"),
        headers[1]: get_column(bins, "count"),
        "Share": get_column(bins, "share"),
    }
    assert_columns(compose_tables(section_spec)[caption], expected, [COUNT, SHARE])


def test_correlation_table_matches_findings():
    findings = select_findings("score_impact", "all", "accept", "reject")
    expected = {
        "Among": ["All papers", "Accepted", "Rejected"],
        **build_estimate_columns("Correlation", findings),
        "Adjusted p": get_column(findings, "p_adjusted"),
        "Papers": get_column(findings, "n"),
        "Verdict": get_column(findings, "verdict"),
    }
    table = compose_tables(reviews.IMPACT)["Mean score against citations"]
    assert_columns(table, expected, [SIGNED, SIGNED, COUNT])


def test_citation_table_matches_bins():
    bins = select_findings("score_impact", "all")[0].details["bins"]
    expected = {
        "Mean score": get_column(bins, "label"),
        **build_estimate_columns("Citation percentile", bins),
        "Papers": get_column(bins, "papers"),
    }
    assert_columns(compose_tables(reviews.IMPACT)["Citations by mean score"], expected, [COUNT] * 3)


def test_calibration_table_matches_findings():
    findings = select_findings("calibration", "leniency", "noise")
    expected = {
        "Source": ["Reviewers' leniency", "Everything else"],
        **build_estimate_columns("Points", findings),
        "Reviewers": get_column(findings, "n"),
    }
    table = compose_tables(reviews.CALIBRATION)["Why reviews of one paper differ"]
    assert_columns(table, expected, [NUMBER, NUMBER, COUNT])


def test_average_change_table_matches_findings():
    findings = select_findings("score_changes", "shift", "spread")
    expected = {
        "Change in": ["A review's score", "A paper's spread"],
        **build_estimate_columns("Points", findings),
        "n": get_column(findings, "n"),
    }
    table = compose_tables(reviews.CHANGES)["Average change since the freeze"]
    assert_columns(table, expected, [POINTS, POINTS, COUNT])


@pytest.mark.parametrize("suppressed_counts", [{}, {"raised": None, "lowered": None}])
def test_change_count_table_matches_details(suppressed_counts):
    (finding,) = select_findings("score_changes", "changed")
    finding = replace(finding, details=finding.details | suppressed_counts)
    expected = {
        "Change": ["Raised", "Lowered", "Added", "Removed"],
        "Reviews": [finding.details[key] for key in ("raised", "lowered", "added", "removed")],
    }
    table = compose_tables(reviews.CHANGES, [finding])["Reviews since the freeze"]
    assert_columns(table, expected, [COUNT])
    assert ("withheld" in table.note) == bool(suppressed_counts)


@pytest.mark.parametrize(
    ("caption", "analysis"),
    [
        ("Decisions most at odds with their reviews", "decisions_at_odds"),
        ("Highest calibrated scores", "paper_scores"),
    ],
)
def test_paper_table_matches_rows(caption, analysis):
    rows = select_findings(analysis, "all")[0].details["rows"]
    if analysis == "paper_scores":
        rows = sorted(rows, key=lambda row: -row["calibrated"])[:20]
    expected = {
        "Paper": [f"{row['paper']}: Title {row['paper']}" for row in rows],
        "Decision": get_column(rows, "decision"),
        "Mean": get_column(rows, "mean"),
        "Calibrated": get_column(rows, "calibrated", "ci_low", "ci_high"),
        "Chance of acceptance": get_column(rows, "chance", "chance_low", "chance_high"),
    }
    assert_columns(compose_tables(reviews.PAPERS)[caption], expected, [NUMBER, NUMBER, ROUNDED_SHARE])


def test_paper_table_shows_dashes_without_decision_or_probability():
    (finding,) = select_findings("paper_scores", "all")
    row = finding.details["rows"][0] | dict.fromkeys(
        ["title", "decision", "chance", "chance_low", "chance_high"]
    )
    finding = replace(finding, details=finding.details | {"rows": [row]})
    ((paper, decision, _, _, probability),) = compose_tables(reviews.PAPERS, [finding])[
        "Highest calibrated scores"
    ].rows
    assert (paper, decision, probability) == (row["paper"], "\N{EN DASH}", "\N{EN DASH}")
