"""Compare every column of the decision sections' tables with the findings' fields and JSON keys."""

import numpy as np
import pytest

import confaudit
from confaudit import Config, Model, Number, Property
from confaudit.report.components.charts import Forest, Lines
from confaudit.report.components.section import FindingSet
from confaudit.report.components.table import Table
from confaudit.report.components.units import COUNT, NUMBER, POINTS, SHARE
from confaudit.report.sections import decisions
from tests.analysis.decisions.known_decisions import run_analyses, simulate_decided_venue


@pytest.fixture(scope="module")
def findings():
    """Findings of a venue with two properties, and with models that use every setting shown in the report."""
    # With seed 0, the hold-out split would draw exactly the papers of the simulated group.
    venue, paper_index = simulate_decided_venue(seed=1, chair_spread=0.5), np.arange(500)
    config = Config(
        properties=venue.config.properties | {"first_time": Property("first_time")},
        numbers={"pages": Number("pages")},
        models={
            "famous": Model(("famous",)),
            "two_terms": Model(("famous", "pages"), withdrawn="rejected", rows="institution"),
            "subgroup": Model(("pages",), within=("first_time",), without=("famous",)),
        },
    )
    papers = venue.papers.assign(pages=paper_index % 7, first_time=np.where(paper_index % 3, "yes", "no"))
    authors = papers[["paper"]].assign(institution="A")
    venue = confaudit.Venue(config, papers=papers, reviews=venue.reviews, authors=authors)
    return FindingSet(list(run_analyses(venue, confidential=True)[0].values()))


def build_blocks(section, findings, block_type):
    return [block for block in section.build_blocks(findings) if isinstance(block, block_type)]


def get_columns(table):
    return [(column.header, list(column.values), getattr(column, "unit", None)) for column in table.columns]


def build_expected_boost_columns(boosts):
    return [
        ("Boost", [f.estimate for f in boosts], POINTS),
        ("95% interval", [(f.ci_low, f.ci_high) for f in boosts], POINTS),
        ("Noise bound", [f.details["noise_bound"] for f in boosts], POINTS),
        ("Adjusted p", [f.p_adjusted for f in boosts], None),
        ("Papers", [f.n for f in boosts], COUNT),
        ("Verdict", [f.verdict for f in boosts], None),
    ]


def test_bias_table_and_chart_match_findings(findings):
    boosts = findings.select("ac_bias")
    (table,) = build_blocks(decisions.AREA_CHAIRS_SECTION, findings, Table)
    labels = ("Property", ["famous", "first time"], None)
    assert get_columns(table) == [labels, *build_expected_boost_columns(boosts)]
    (chart,) = build_blocks(decisions.AREA_CHAIRS_SECTION, findings, Forest)
    assert [row.band_end for row in chart.rows] == [f.details["noise_bound"] for f in boosts]


def test_model_tables_match_findings(findings):
    boost_table, scope_table = build_blocks(decisions.MODELS_SECTION, findings, Table)
    labels = ("Model and term", ["famous", "two terms: famous", "two terms: pages", "subgroup: pages"], None)
    assert get_columns(boost_table) == [labels, *build_expected_boost_columns(findings.select("ac_model"))]
    scopes = [
        "One row for each paper",
        "One row for each paper and institution; withdrawn papers count as rejected",
        "One row for each paper; only papers with “first time”; only papers without “famous”",
    ]
    assert get_columns(scope_table) == [
        ("Model", ["famous", "two terms", "subgroup"], None),
        ("Data", scopes, None),
    ]


def test_accuracy_table_matches_findings(findings):
    fits = findings.select("ac_fit")
    table, _ = build_blocks(decisions.FIT_SECTION, findings, Table)
    assert get_columns(table) == [
        ("Model", ["Mean score alone", "famous", "two terms", "subgroup"], None),
        ("Accuracy", [f.estimate for f in fits], SHARE),
        ("95% interval", [(f.ci_low, f.ci_high) for f in fits], SHARE),
        ("By guessing", [f.details["baseline"] for f in fits], SHARE),
        ("Fit p", [f.details["hosmer_lemeshow"]["p_value"] for f in fits], None),
        ("Papers", [f.n for f in fits], COUNT),
    ]


def test_calibration_table_and_chart_match_findings(findings):
    points = findings.find("ac_fit", "score_only").details["calibration"]
    _, table = build_blocks(decisions.FIT_SECTION, findings, Table)
    assert get_columns(table) == [
        ("Predicted", [point["predicted"] for point in points], SHARE),
        ("Accepted", [point["estimate"] for point in points], SHARE),
        ("95% interval", [(point["ci_low"], point["ci_high"]) for point in points], SHARE),
        ("Papers", [point["n"] for point in points], COUNT),
    ]
    (chart,) = build_blocks(decisions.FIT_SECTION, findings, Lines)
    assert [(p.x, p.y, p.low, p.high) for p in chart.series["Papers"]] == [
        (p["predicted"], p["estimate"], p["ci_low"], p["ci_high"]) for p in points
    ]


def test_leniency_table_matches_finding(findings):
    spread = findings.find("ac_leniency")
    (table,) = build_blocks(decisions.LENIENCY_SECTION, findings, Table)
    assert get_columns(table) == [
        ("Measure", ["Score required"], None),
        ("Estimate", [spread.estimate], NUMBER),
        ("95% interval", [(spread.ci_low, spread.ci_high)], NUMBER),
        ("Area chairs", [spread.details["area_chairs"]], COUNT),
        ("p", [spread.p_value], None),
        ("Papers", [spread.n], COUNT),
        ("Verdict", [spread.verdict], None),
    ]
