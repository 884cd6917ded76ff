from dataclasses import replace

import pytest

from confaudit.analysis.findings import Finding
from confaudit.report.components.section import FindingSet
from confaudit.report.components.units import COUNT, NUMBER, POINTS, SHARE, SHARE_GAP, SIGNED
from confaudit.report.sections import trends
from tests.report.sections.review_tables import (
    assert_columns,
    build_estimate_columns,
    compose_tables,
    compute_findings,
    get_column,
)

CHANGE_CAPTION = "Change from Earlier to Later (in percentage points, for a share)"
# By subject: the title, the unit of a value, and the unit of a change.
MEASURES = frozendict(
    {
        "reproducibility": ("Reproducibility", SHARE, SHARE_GAP),
        "reproducibility_published": ("Reproducibility, published recipe", SHARE, SHARE_GAP),
        "reproducibility_equal_rate": ("Reproducibility at an equal acceptance rate", SHARE, SHARE_GAP),
        "agreement": ("Agreement between reviewers", NUMBER, SIGNED),
        "score_impact": ("Correlation of scores with citations", NUMBER, SIGNED),
        "reviews_per_paper": ("Reviews a paper", NUMBER, SIGNED),
        "ac_bias:first_time": ("Area chairs' boost for first time", POINTS, POINTS),
    }
)


@pytest.fixture(scope="module")
def findings():
    points = [
        {"venue": "Earlier", "estimate": 0.1, "ci_low": -0.2, "ci_high": 0.4, "n": 150},
        {"venue": "Later", "estimate": 0.9, "ci_low": 0.5, "ci_high": 1.3, "n": 200},
    ]
    details = {"title": "Area chairs' boost for first_time", "unit": "points", "points": points}
    boost = Finding(
        "Earlier to Later",
        "trend",
        "ac_bias:first_time",
        0.8,
        0.3,
        1.3,
        0.002,
        0.01,
        350,
        "association",
        details,
    )
    return [*(finding for finding in compute_findings() if finding.analysis == "trend"), boost]


def test_change_table_matches_findings(findings):
    titles, _, change_units = map(list, zip(*MEASURES.values(), strict=True))
    expected = {
        "Measure": titles,
        **build_estimate_columns("Change", findings),
        "Adjusted p": get_column(findings, "p_adjusted"),
        "n": get_column(findings, "n"),
        "Verdict": get_column(findings, "verdict"),
    }
    tables = compose_tables(trends.TRENDS, findings)
    assert list(tables) == [CHANGE_CAPTION, *(f"{title}, Earlier to Later" for title in titles)]
    assert_columns(tables[CHANGE_CAPTION], expected, [change_units, change_units, COUNT])


@pytest.mark.parametrize("subject", MEASURES)
def test_venue_table_matches_points(findings, subject):
    title, unit, _ = MEASURES[subject]
    (points,) = (finding.details["points"] for finding in findings if finding.subject == subject)
    expected = {
        "Venue": ["Earlier", "Later"],
        **build_estimate_columns("Estimate", points),
        "n": get_column(points, "n"),
    }
    assert_columns(
        compose_tables(trends.TRENDS, findings)[f"{title}, Earlier to Later"], expected, [unit, unit, COUNT]
    )


def test_sentences_rows_and_titles_name_each_trends_own_venues(findings):
    boost = findings[-1]
    points = [*boost.details["points"], boost.details["points"][-1] | {"venue": "Latest"}]
    longer = replace(boost, details=boost.details | {"title": "Agreement", "points": points})
    blocks = trends.TRENDS.build_blocks(FindingSet([longer, boost]))
    longer_sentence, boost_sentence, table, longer_chart, longer_table, boost_chart, boost_table = blocks
    assert longer_sentence.startswith("From Earlier to Latest,")
    assert boost_sentence.startswith("From Earlier to Later,")
    titles = ["Agreement, Earlier to Latest", "Area chairs' boost for first time, Earlier to Later"]
    assert table.columns[0].values == [longer_chart.title, boost_chart.title] == titles
    assert [longer_table.caption, boost_table.caption] == titles
    assert table.caption.startswith("Change between the venues named in each row")
