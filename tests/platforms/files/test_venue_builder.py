"""Merge several exports, in one import or in successive imports to one directory."""

import json

import pytest

from confaudit import ConfauditError


@pytest.fixture
def directory_importer(importer, tmp_path):
    return lambda platform, files: importer(platform, files, out=tmp_path / "venue")


def build_status_export(*statuses):
    return {"d.json": json.dumps([{"pid": pid, "status": status} for pid, status in enumerate(statuses, 1)])}


def test_reimport_withdraws_and_reinstates_papers_by_status(directory_importer):
    directory_importer("hotcrp", build_status_export("withdrawn", "submitted", "accept", "draft"))
    venue = directory_importer(
        "hotcrp", build_status_export("submitted", "draft", "submitted", "draft")
    ).venue
    assert venue.outcomes.fillna("").to_dict() == {"1": "", "2": "withdrawn", "3": "accept"}


def test_reimport_keeps_manual_withdrawal(directory_importer, tmp_path):
    directory_importer("hotcrp", build_status_export("submitted"))
    (tmp_path / "venue/papers.csv").write_text("paper,decision\n1,Withdrawn\n")
    assert directory_importer("hotcrp", build_status_export("submitted")).venue.outcomes.tolist() == [
        "withdrawn"
    ]


def test_reimport_excludes_metareview_by_previously_imported_area_chair(directory_importer):
    directory_importer(
        "hotcrp", {"a.csv": "paper,action,email\n1,metareview,m@x.org\n1,primaryreview,r@x.org\n"}
    )
    reviews = {"r.csv": "paper,title,email,Overall merit\n1,T,m@x.org,5\n1,T,r@x.org,2\n"}
    assert directory_importer("hotcrp", reviews).venue.reviews["reviewer"].tolist() == ["r@x.org"]


def test_reimport_derives_conflicts_from_previously_imported_person_numbers(directory_importer):
    directory_importer(
        "easychair", {"committee.csv": "#,person #,first name,last name,email,role\n7,70,A,B,a@x.org,PC\n"}
    )
    authors = {"author.csv": "submission #,first name,last name,email,person #\n1,A,B,a@home.org,70\n"}
    assert directory_importer("easychair", authors).venue.conflicts.to_numpy().tolist() == [["1", "7"]]


def test_import_does_not_split_topic_at_semicolon(directory_importer):
    papers = directory_importer(
        "hotcrp", {"d.json": json.dumps({"pid": 1, "topics": ["OS; kernels", "Nets"]})}
    ).venue.papers
    assert papers["topics"].tolist() == ["Nets;OS, kernels"]


def test_reimport_reports_paper_missing_from_submissions(directory_importer):
    assert (
        directory_importer("hotcrp", build_status_export("submitted", "submitted", "withdrawn")).notes == ()
    )
    assert directory_importer("hotcrp", {"r.csv": "paper,title\n1,T\n"}).notes == ()
    assert (
        directory_importer("hotcrp", build_status_export("submitted"))
        .notes[0]
        .startswith("These files lack paper 2, which")
    )


def test_reimport_reports_reviewer_missing_from_committee(directory_importer):
    directory_importer("cmt", {"users.csv": "First Name,Last Name,Email\nA,B,a@x.org\n"})
    notes = directory_importer("cmt", {"conflicts.csv": "Paper ID,Email\n1,a@x.org\n1,chair@x.org\n"}).notes
    assert notes[0].startswith("These files name chair@x.org, whom")


def test_import_rejects_mismatched_scores_across_files(importer):
    files = {
        "f.csv": "paper,title,email,OveMer\n1,T,a@x,5\n",
        "g.csv": "paper,title,email,OveMer\n1,T,a@x,4\n",
    }
    message = r"g\.csv, row 2: the score for paper '1' is '4', but '5' in .*f\.csv, row 2"
    with pytest.raises(ConfauditError, match=message):
        importer("hotcrp", files)
