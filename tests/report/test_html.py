import base64
import io
import re
import stat
from dataclasses import replace

import pandas as pd
import pytest

import confaudit
from confaudit.analysis.findings import Finding, Omission, Provenance
from confaudit.report.components.charts import Chart, Forest, Row
from confaudit.report.components.svg import render_svg
from confaudit.report.components.table import Table
from confaudit.report.contents import SECTION_SPECS, build_contents
from confaudit.report.html import render_report
from tests.report.audits import (
    ParsedPage,
    build_audit,
    build_finding,
    build_plan_finding,
    build_verification_finding,
    get_demo_venue,
    get_full_audit,
    get_full_page,
)

MARKUP = '=<script>alert(1)</script><g id="x"> $\\frac{$ {0} {{ 7*7 }} [bold] 查 \x1b[2J'


def extract_downloads(page):
    links = [attributes for _, attributes in page.elements if "download" in attributes]
    return [(a["download"], base64.b64decode(a["href"].partition(",")[2])) for a in links]


@pytest.mark.parametrize("outline", SECTION_SPECS, ids=lambda outline: outline.name)
def test_build_contents_gives_every_section_charts_tables_and_data(outline):
    sections = {
        s.anchor: s for part in build_contents(get_full_audit(confidential=True)) for s in part.sections
    }
    section = sections[outline.name]
    assert section.title and section.description and section.method and section.data
    charts = [block for block in section.blocks if isinstance(block, Chart.__value__)]
    tables = [block for block in section.blocks if isinstance(block, Table)]
    assert charts and len(tables) >= len(charts)
    assert all(any(letter.isdigit() for letter in chart.alternative) for chart in charts)
    assert all(len(row) == len(table.headers) for table in tables for row in table.rows)
    assert section.anchor in get_full_page(confidential=True).get_attribute_values("id")


def test_section_specs_cover_every_analysis():
    covered = {analysis for outline in SECTION_SPECS for analysis in outline.analyses}
    assert {finding.analysis for finding in get_full_audit(confidential=True).findings} <= covered


def test_build_contents_accepts_any_single_finding():
    for finding in {(f.analysis, f.subject): f for f in get_full_audit(confidential=True).findings}.values():
        assert build_contents(build_audit(finding))[0].sections[0].data
        too_few = replace(build_finding(finding.analysis, "too_few", finding.subject), venue=finding.venue)
        assert "Only a handful." in build_contents(build_audit(too_few))[0].sections[0].too_few[0]


def test_csv_downloads_hold_every_finding_unrounded():
    tables = [
        pd.read_csv(io.BytesIO(data), dtype={"subject": str})
        for _, data in extract_downloads(get_full_page())
    ]
    rows = pd.concat(table for table in tables if "verdict" in table)
    assert len(rows) == len(get_full_audit().findings)
    boost = rows.query("analysis == 'ac_bias' and subject == 'famous'")["estimate"].item()
    assert boost == pytest.approx(get_full_audit().find("ac_bias", "famous").estimate, rel=1e-12)


def test_render_report_shows_analysis_without_section_spec():
    page = ParsedPage(
        render_report(build_audit(Finding("Conf", "review_length", "words", 412.5, 400, 425, n=90)))
    )
    assert "Review length" in page.text and "412.50 400.00 to 425.00 90" in page.text


def test_render_report_has_unique_ids_and_only_internal_links():
    page = get_full_page()
    ids = page.get_attribute_values("id")
    assert len(ids) == len(set(ids))
    for link in page.get_attribute_values("href") + page.get_attribute_values("xlink:href"):
        assert link.startswith("data:") or link.removeprefix("#") in ids
    assert not page.get_attribute_values("src") and "http:" not in page.html and "<script" not in page.html
    assert len(page.get_attribute_values("aria-label", "svg")) == page.html.count("<svg")


def test_default_edition_omits_paper_ids_person_ids_and_paths():
    venue, page = confaudit.read_venue(get_demo_venue(), ("papers", "reviews")), get_full_page()
    published_text = page.text + "".join(data.decode() for _, data in extract_downloads(page))
    private = {*venue.reviews["reviewer"], *venue.papers["area_chair"]}
    assert not private & set(re.split(r"[\s,:;]+", published_text))
    assert not [name for name, data in extract_downloads(page) if "paper" in pd.read_csv(io.BytesIO(data))]
    assert str(get_demo_venue().parent) not in page.html + published_text
    assert "Confidential edition" not in page.text
    assert "Confidential edition" in get_full_page(confidential=True).text
    assert "papers-rows.csv" in get_full_page(confidential=True).get_attribute_values("download")


def test_write_report_restricts_confidential_file_to_owner(tmp_path):
    for write in (confaudit.write_report, confaudit.write_json):
        path = tmp_path / write.__name__
        write(build_audit(), path)
        write(build_audit(confidential=True), path)
        assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_render_report_ignores_matplotlib_settings():
    import matplotlib

    audit = build_audit(build_finding("ac_bias", "explainable", noise_bound=0.3))
    first = render_report(audit)
    with matplotlib.rc_context({"text.usetex": True, "lines.markeredgewidth": 9}):
        assert render_report(audit) == first


@pytest.mark.filterwarnings("error")
def test_render_report_escapes_user_text():
    findings = [
        build_finding(analysis, "association", MARKUP) for analysis in ("ac_bias", "acceptance_by_track")
    ]
    audit = replace(
        build_audit(*(replace(f, venue=MARKUP) for f in findings), notes=(MARKUP,)),
        provenance=Provenance("1", 0, {MARKUP: {MARKUP: "0"}}, {MARKUP: {MARKUP: MARKUP}}),
        left_out=(Omission(MARKUP, MARKUP, MARKUP),),
    )
    page = ParsedPage(render_report(audit))
    assert "script" not in {tag for tag, _ in page.elements} and "x" not in page.get_attribute_values("id")
    assert MARKUP.partition("\x1b")[0] in page.text and "\x1b" not in page.html
    for _, data in extract_downloads(page):
        assert not pd.read_csv(io.BytesIO(data))["subject"].str.startswith("=").any()


def test_render_svg_keeps_dollar_signs_and_truncates_labels():
    rows = [Row("$x^2$ and $y$", 1), Row("long " * 500, 2), *(Row(f"row {i}", i) for i in range(99))]
    chart = Forest("Title", "Axis", rows)
    text = ParsedPage(render_svg(chart, "name")).text
    assert "$x^2$ and $y$" in text and "…" in text and text.count("long") < 12
    assert "row 98" not in text and "first 40 rows" in chart.caption


def test_render_report_shows_plan_changes_and_verifications():
    audit = build_audit(
        build_plan_finding(changes=["A rule was changed."]),
        build_verification_finding("failed"),
        build_verification_finding("unknown", 3),
    )
    text = ParsedPage(render_report(audit)).text
    for fact in (
        "cd" * 32,
        "frozen copy",
        "A rule was changed.",
        "2 March 2026, 10:00 UTC",
        "0 passed, 1 failed",
    ):
        assert fact in text


def test_render_report_applies_custom_templates_and_styles(tmp_path):
    template = (
        '{% extends "confaudit/report.html" %}{% block footer %}Ask the chairs of {{ title }}{% endblock %}'
    )
    (tmp_path / "report.html").write_text(template)
    (tmp_path / "custom.css").write_text(":root { --accent: teal }")
    page = ParsedPage(render_report(build_audit(), tmp_path))
    assert "Ask the chairs of Conf" in page.text and "What we found" in page.text
    assert "--accent: teal" in page.html


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("report.html", "\n{% if %}", r"report\.html, line 2"),
        ("report.html", "{{ nonsense }}", "nonsense"),
        ("report.html", '{% extends "report.html" %}', "extends itself"),
        ("report.html", '{% include "logo.html" %}', "logo.html"),
        ("report.html", '{{ audit.find("ac_bias", "absent") }}', "absent"),
        ("raport.html", "", "no file overrides"),
    ],
)
def test_render_report_raises_for_invalid_template(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(confaudit.ConfauditError, match=message):
        render_report(build_audit(), tmp_path)


def test_render_report_of_iclr_2020_is_small_and_explainable(real_data):
    page = ParsedPage(render_report(confaudit.audit(real_data / "iclr2020")))
    assert len(page.html.encode()) < 2_000_000
    assert "Decisions on “top ten” papers stand out, but noise in the scores could explain it." in page.text
