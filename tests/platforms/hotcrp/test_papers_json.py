"""Import HotCRP's JSON of submissions."""

import json

import pytest

from confaudit import ConfauditError
from tests.platforms.conference import get_rows


def test_import_reads_statuses_topics_and_conflicts(importer):
    accepted_paper = {
        "pid": 3,
        "status": "accept",
        "decision": "Shepherded",
        "submitted_at": 1706659200,
        "topics": ["a", "b"],
    }
    venue = importer(
        "hotcrp",
        {"d.json": json.dumps(accepted_paper | {"pc_conflicts": {"A@x.org": True, "b@x.org": False}})},
    ).venue
    assert venue.outcomes.to_dict() == {"3": "accept"}
    assert get_rows(venue.papers.astype(str), "topics submitted") == [["a;b", "2024-01-31"]]
    assert get_rows(venue.conflicts, "reviewer") == [["a@x.org"]]

    other_papers = [
        {"pid": 4, "error": "No"},
        {"pid": 5, "status": "draft"},
        {"pid": 6, "status": "withdrawn"},
    ]
    result = importer("hotcrp", {"d.json": json.dumps([accepted_paper, *other_papers])})
    assert result.venue.outcomes.to_dict() == {"3": "accept", "6": "withdrawn"}
    assert "would not export: 4" in result.notes[0] and "never submitted" in result.notes[1]


def test_import_merges_authors_from_json_and_csv(importer):
    files = {
        "d.json": json.dumps({"pid": 1, "authors": [{"email": "a@x"}, {"email": "b@x"}]}),
        "a.csv": "paper,given_name,family_name,email,affiliation,country\n1,B,B,b@x,,NA\n1,A,A,a@x,,FR\n",
    }
    assert get_rows(importer("hotcrp", files).venue.authors, "author country") == [
        ["a@x", "FR"],
        ["b@x", "NA"],
    ]


def test_import_rejects_json_without_paper_id(importer):
    with pytest.raises(ConfauditError, match="not HotCRP's JSON of papers"):
        importer("hotcrp", {"f.json": '{"title": "T"}'})
