"""Run each platform's files from import to export, and from import to audit."""

import csv
import json
import shutil
import stat
from xml.etree import ElementTree

import numpy as np
import pytest

import confaudit
from confaudit.experiment.storage import read_experiment
from confaudit.report.json import format_json
from confaudit.spreadsheet.cells import unescape_formula
from tests.platforms.conference import (
    AUTHORS,
    COMMITTEE,
    CONFIG_FILES,
    CONFLICTS,
    PLATFORM_NAMES,
    TITLES,
    build_exports,
    build_venue_files,
    get_reviewer_id,
    save_files,
)
from tests.spreadsheet.file_variants import format_csv, parse_csv_rows


def read_uploaded_pairs(platform, path):
    if platform == "cmt":
        root = ElementTree.parse(path).getroot()
        return [(paper.get("submissionId"), user.get("email")) for paper in root for user in paper]
    if platform == "matcher":
        return [
            (paper, entry["user"])
            for paper, entries in json.loads(path.read_text()).items()
            for entry in entries
        ]
    rows = parse_csv_rows(path.read_bytes())
    if platform == "easychair":
        return [(paper, reviewer) for reviewer, paper in rows]
    assert rows[0] == ["paper", "action", "email", "round"]
    return [(paper, email) for paper, action, email, _ in rows[1:] if action == "primary"]


def compute_findings(venue_directory):
    audit = json.loads(format_json(confaudit.audit(venue_directory)))
    assert any(finding["estimate"] is not None for finding in audit["findings"])
    return audit["findings"]


@pytest.mark.parametrize("platform", PLATFORM_NAMES)
def test_export_writes_planned_pairs_and_sheets_after_import(
    platform, randomized_directory_factory, cli, tmp_path
):
    venue_directory = randomized_directory_factory(platform)
    result = cli("export", platform, venue_directory, "--out", tmp_path)
    assert result.exit_code == 0, result.output
    (upload_path,) = (path for path in tmp_path.iterdir() if path.is_file())
    experiment = read_experiment(venue_directory)
    pairs = read_uploaded_pairs(platform, upload_path)
    assert pairs == list(experiment.assignments.itertuples(index=False, name=None))
    assert len(pairs) == 160
    conflicts = {(str(p), get_reviewer_id(platform, r)) for p, r in [*CONFLICTS, (1, COMMITTEE[0])]}
    assert not conflicts & set(pairs)
    assert not any(word in upload_path.read_text() for word in ("SB", "DB", "arm"))

    sb_reviewers = {reviewer for _, reviewer in pairs if experiment.arms[reviewer] == "SB"}
    sheet_directory = tmp_path / "sb-sheets"
    mail_merge_rows = list(
        csv.DictReader((sheet_directory / "mail-merge.csv").read_text("utf-8-sig").splitlines(keepends=True))
    )
    assert {row["reviewer"] for row in mail_merge_rows} == sb_reviewers
    expected_filenames = {"mail-merge.csv", *(row["sheet"] for row in mail_merge_rows)}
    assert {path.name for path in sheet_directory.iterdir()} == expected_filenames
    person_by_id = {get_reviewer_id(platform, person): person for person in COMMITTEE}
    for row in mail_merge_rows:
        assert row["email"] == person_by_id[row["reviewer"]].email
        sheet_rows = parse_csv_rows((sheet_directory / row["sheet"]).read_bytes())[1:]
        expected_papers = [paper for paper, reviewer in pairs if reviewer == row["reviewer"]]
        assert [cells[0] for cells in sheet_rows] == expected_papers
        for paper, title, authors in sheet_rows:
            assert unescape_formula(title) == TITLES[int(paper)] and not title.startswith("=")
            expected_authors = [
                (author.email if platform == "matcher" else author.name, author.institution)
                for author in AUTHORS[int(paper)]
            ]
            assert authors == "; ".join(
                f"{name} ({institution})" if institution else name for name, institution in expected_authors
            )
            assert authors in row["papers"]
    private_paths = (upload_path, sheet_directory, *sheet_directory.iterdir())
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in private_paths} == {0}


@pytest.mark.parametrize("platform", PLATFORM_NAMES)
def test_audit_of_imported_venue_matches_equivalent_tables(platform, cli, tmp_path):
    imported_directory, reference_directory = tmp_path / "imported", tmp_path / "reference"
    # A chair imports twice: at the submission deadline, and after the decisions.
    for is_final in (False, True):
        paths = save_files(build_exports(platform, is_final=is_final), tmp_path / "downloads")
        result = cli("import", platform, *paths, "--out", imported_directory)
        assert result.exit_code == 0, result.output
    venue_files = build_venue_files(platform)
    save_files(venue_files | CONFIG_FILES, reference_directory)
    save_files(CONFIG_FILES, imported_directory)
    if platform == "matcher":
        save_files(venue_files, imported_directory)
        save_files({"assignments.csv": [row[:2] for row in venue_files["reviews.csv"]]}, reference_directory)
    assert cli("check", imported_directory).exit_code == 0
    assert compute_findings(imported_directory) == compute_findings(reference_directory)


def test_audit_is_invariant_to_row_and_column_order(demo_directory, tmp_path):
    venue_directory = shutil.copytree(demo_directory / "venue", tmp_path / "venue")
    rng = np.random.default_rng(3)
    for path in [
        *venue_directory.glob("*.csv"),
        venue_directory / "experiment/arms.csv",
        venue_directory / "experiment/assignments.csv",
    ]:
        header, *rows = parse_csv_rows(path.read_bytes())
        column_order = rng.permutation(len(header))
        shuffled_rows = [header, *(rows[i] for i in rng.permutation(len(rows)))]
        path.write_bytes(
            format_csv([[row[i] for i in column_order] for row in shuffled_rows], ";").encode("utf-16")
        )
    assert compute_findings(venue_directory) == compute_findings(demo_directory / "venue")


def test_assign_excludes_reviewer_whose_email_matches_author(tmp_path):
    files = {
        "authors.csv": "paper,author\n1,Ada@gmail.com\n",
        "reviewers.csv": "reviewer,email\nr1,ada@gmail.com\nr2,\n",
        "bids.csv": "paper,reviewer,bid\n1,r1,yes\n1,r2,no\n",
    }
    save_files(files, tmp_path)
    assignments = confaudit.assign(tmp_path, reviews_per_paper=1, max_papers=1).assignments
    assert assignments["reviewer"].tolist() == ["r2"]
