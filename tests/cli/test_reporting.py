import json
import subprocess
import sys

import pytest

from confaudit.analysis.findings import Exclusion, Finding, Omission
from confaudit.report.json import format_json
from confaudit.report.terminal import print_audit
from tests.report.audits import build_audit, build_finding, get_demo_venue, get_full_audit


@pytest.fixture
def venue(tmp_path):
    directory = tmp_path / "venue"
    directory.mkdir()
    rows = "".join(
        f"{paper},{1 + (paper + review_index) % 7}\n" for paper in range(12) for review_index in range(2)
    )
    (directory / "reviews.csv").write_text("paper,score\n" + rows)
    return directory


def test_format_json_matches_documented_schema():
    document = json.loads(
        format_json(build_audit(build_finding("other", "explainable", noise_bound=float("nan"))))
    )
    assert document["format"] == 1 and document["provenance"]["seed"] == 0
    assert document["findings"] == [
        {"venue": "Conf", "analysis": "other", "subject": "famous", "estimate": 0.4, "ci_low": 0.1}
        | {"ci_high": 0.7, "p_value": 0.01, "p_adjusted": 0.02, "n": 500, "verdict": "explainable"}
        | {"details": {"alpha": 0.05, "noise_bound": None}}
    ]


def test_json_on_stdout_suppresses_other_output(cli, tmp_path):
    process = cli("test", get_demo_venue(), "--json", "-", "--out", tmp_path / "r.html", "--seed", 3)
    document = json.loads(process.stdout)
    assert document["provenance"]["seed"] == 3
    assert {"all_reviews", "disagreement", "tomkins"} <= {f["analysis"] for f in document["findings"]}
    assert "r.html" in process.stderr and "Plan digest" in (tmp_path / "r.html").read_text()


def test_audit_writes_both_files_and_prints_summary(cli, venue):
    process = cli(
        "audit", venue, "--out", venue / "report.html", "--json", venue / "f.json", "--confidential"
    )
    assert process.exit_code == 0 and "CONFIDENTIAL" in process.stdout and "What we found" in process.stdout
    assert json.loads((venue / "f.json").read_text())["confidential"]
    assert "CONFIDENTIAL" in (venue / "report.html").read_text()


@pytest.mark.parametrize("option", ["--out", "--json"])
@pytest.mark.parametrize(
    "name", ["reviews.csv", "Papers.xlsx", "confaudit.toml", "experiment/plan.json", "../venue/reviews.csv"]
)
def test_audit_rejects_output_path_that_is_input_file(cli, venue, option, name):
    before = {path: path.read_bytes() for path in venue.iterdir()}
    process = cli("audit", venue, option, venue / name)
    assert process.exit_code == 1 and "overwrite an input file" in process.stderr
    assert {path: path.read_bytes() for path in venue.iterdir()} == before


def test_audit_rejects_conflicting_output_options(cli, venue, tmp_path):
    assert (
        "name the same file" in cli("audit", venue, "--out", tmp_path / "a", "--json", tmp_path / "a").stderr
    )
    assert (
        "as a template"
        in cli("audit", venue, "--out", tmp_path / "report.html", "--templates", tmp_path).stderr
    )
    assert "add --out" in cli("audit", venue, "--templates", tmp_path).stderr


def test_print_audit_fits_80_columns_without_truncation(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    print_audit(get_full_audit(confidential=True))
    text = capsys.readouterr().out
    assert max(map(len, text.splitlines())) <= 80
    assert "…" not in text and "\x1b" not in text
    assert f"{get_full_audit(confidential=True).find('all_reviews', 'famous').estimate:+.2f}" in text


def test_print_audit_shows_only_verdict_sections_when_brief(capsys):
    print_audit(get_full_audit(confidential=True), brief=True)
    text = capsys.readouterr().out
    assert "Disagreement test" in text and "Scores given" not in text


def test_print_audit_shows_plan_sentences_beside_attrition_tests(capsys):
    row = dict.fromkeys(("withdrawn", "replaced", "unplanned"), 0) | {"arm": "SB", "group": "yes"}
    details = {"rows": [row | {"planned": 100, "analysed": 90, "no_show": 10}]}
    print_audit(
        build_audit(
            Finding("Conf", "attrition", "famous", 0.9, details=details),
            Finding("Conf", "attrition_test", "famous", 0, -0.1, 0.1, 1, 1, 100, "inconclusive"),
        )
    )
    assert "90.0% of the planned reviews were analysed." in capsys.readouterr().out


def test_print_audit_merges_exclusions_that_differ_in_subject(capsys):
    exclusions = Exclusion("9 papers", "a"), Exclusion("9 papers", "b"), Exclusion("7 papers", "c")
    print_audit(
        build_audit(left_out=tuple(Omission.from_exclusion("Conf", "ac_bias", e) for e in exclusions))
    )
    assert "Left out of a and b: 9 papers. Left out of c: 7 papers." in capsys.readouterr().out


def test_print_audit_escapes_user_text(capsys):
    print_audit(build_audit(build_finding("ac_bias", "association", "[/red]:smile:\x1b[2J")))
    text = capsys.readouterr().out
    assert "[/red]:smile:" in text and "\x1b" not in text


def test_audit_without_html_skips_matplotlib_and_encodes_ascii(venue):
    script = (
        "import sys; from confaudit.cli import main; sys.stdout.reconfigure(encoding='ascii');"
        f"main(['audit', {str(venue)!r}], standalone_mode=False);"
        "print({'matplotlib', 'jinja2'} & set(sys.modules))"
    )
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert "What we found" in process.stdout and process.stdout.endswith("set()\n")
