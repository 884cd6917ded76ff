"""Compare every column of the group sections' tables with the findings' fields and JSON keys."""

from operator import itemgetter

import pytest

from confaudit.report.components.section import FindingSet
from confaudit.report.components.table import Table
from confaudit.report.components.units import COUNT, NUMBER, POINTS, SHARE, SHARE_GAP, SIGNED, Unit
from confaudit.report.sections import groups
from tests.report.audits import get_full_audit


@pytest.fixture(scope="module")
def findings():
    return FindingSet([finding for finding in get_full_audit().findings if finding.venue == "DemoConf"])


def build_columns_by_caption(section, findings):
    return {
        table.caption: [(c.header, list(c.values), getattr(c, "unit", None)) for c in table.columns]
        for table in section.build_blocks(findings)
        if isinstance(table, Table)
    }


def build_expected_columns(rows, label_header, estimate_header, unit, *, detail_columns=()):
    """Return the columns of a descriptive table, for the findings in `rows`."""
    return [
        (
            label_header,
            ["All papers" if f.subject == "all" else f.subject.replace("_", " ") for f in rows],
            None,
        ),
        (estimate_header, [f.estimate for f in rows], unit),
        ("95% interval", [(f.ci_low, f.ci_high) for f in rows], unit),
        *detail_columns,
        ("Papers", [f.n for f in rows], COUNT),
    ]


def build_expected_gap_columns(rows, unit, detail_columns):
    detail_columns = [*detail_columns, ("Adjusted p", [f.p_adjusted for f in rows], None)]
    columns = build_expected_columns(rows, "Property", "Gap", unit, detail_columns=detail_columns)
    return [*columns, ("Verdict", [f.verdict for f in rows], None)]


def test_acceptance_tables_match_findings(findings):
    assert build_columns_by_caption(groups.ACCEPTANCE_SECTION, findings) == {
        caption: build_expected_columns(findings.select(analysis), header, "Accepted", SHARE)
        for caption, analysis, header in (
            ("Acceptance by property", "acceptance_rate", "Property"),
            ("Acceptance by track", "acceptance_by_track", "Track"),
            ("Acceptance by topic", "acceptance_by_topic", "Topic"),
        )
    }


def test_time_online_tables_match_findings(findings):
    rates, scores = findings.select("acceptance_by_time_online"), findings.select("score_by_time_online")
    assert build_columns_by_caption(groups.TIME_ONLINE_SECTION, findings) == {
        "Acceptance by time online before the deadline": build_expected_columns(
            rates, "Online", "Share accepted", SHARE
        ),
        "Score by time online before the deadline": build_expected_columns(
            scores, "Online", "Mean score", NUMBER
        ),
    }


def test_representation_table_matches_findings(findings):
    rows = findings.select("representation")
    shares = [f.details["among_accepted"] for f in rows]
    values = [itemgetter("estimate", "ci_low", "ci_high")(share) if share else None for share in shares]
    expected = build_expected_columns(
        rows, "Property", "Submitted", SHARE, detail_columns=[("Among accepted", values, SHARE)]
    )
    assert build_columns_by_caption(groups.REPRESENTATION_SECTION, findings) == {
        "Share of submissions": expected
    }


@pytest.mark.parametrize(
    ("analysis", "caption", "statistic", "gap_unit", "group_unit"),
    [
        ("acceptance_gap", "Gap in acceptance", "rate", SHARE_GAP, SHARE),
        ("score_gap", "Gap in mean score", "mean", POINTS, NUMBER),
        ("citation_gap", "Gap in citations", "mean", SIGNED, Unit(1)),
    ],
)
def test_gap_table_matches_findings(findings, analysis, caption, statistic, gap_unit, group_unit):
    rows = findings.select(analysis)
    detail_columns = [
        (f"Group {statistic}", [f.details["group"]["estimate"] for f in rows], group_unit),
        (f"Others' {statistic}", [f.details["rest"]["estimate"] for f in rows], group_unit),
    ]
    actual = build_columns_by_caption(groups.GAPS_SECTION, findings)[caption]
    assert actual == build_expected_gap_columns(rows, gap_unit, detail_columns)


def test_topic_adjusted_gap_table_matches_findings(findings):
    rows = findings.select("topic_adjusted_gap")
    detail_columns = [
        ("Actual", [f.details["observed"] for f in rows], SHARE),
        ("Expected", [f.details["expected"] for f in rows], SHARE),
    ]
    actual = build_columns_by_caption(groups.GAPS_SECTION, findings)["Gap in acceptance, allowing for topics"]
    assert actual == build_expected_gap_columns(rows, SHARE_GAP, detail_columns)


def test_rank_table_matches_finding(findings):
    rank_bands = findings.find("rank_score").details["bands"]
    assert build_columns_by_caption(groups.RANK_SECTION, findings) == {
        "Mean score by the best rank among a paper's institutions": [
            ("Rank", [band["band"] for band in rank_bands], None),
            ("Mean score", [band["estimate"] for band in rank_bands], NUMBER),
            ("95% interval", [(band["ci_low"], band["ci_high"]) for band in rank_bands], NUMBER),
            ("Papers", [band["n"] for band in rank_bands], COUNT),
        ]
    }
