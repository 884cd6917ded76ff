"""Import EasyChair's exports."""

import pytest

from confaudit import ConfauditError
from tests.platforms.conference import EASYCHAIR_REVIEW_HEADER, get_rows

COMMITTEE_CSV = "#,person #,first name,last name,email,role\n7,8,A,A,a@x,PC member\n8,7,B,B,b@x,PC member\n"


@pytest.mark.parametrize("header", [f"{EASYCHAIR_REVIEW_HEADER}\n", ""])
def test_import_keeps_latest_review_version_and_identifies_subreviewers(header, importer):
    reviews = (
        '1,1,7,A A,1,1,t,"Overall evaluation: 2",2,,,,,2026-01-02,09:00,no\n'
        '2,1,7,A A,1,2,t,"Overall evaluation: -2\nQ2: Novelty: 3",-2,,,,,2026-01-03,09:30,no\n'
        '3,1,7,A A,2,1,t,"Overall evaluation: 1",1,S,S,s@x,99,2026-01-02,09:00,no\n'
        '4,2,7,A A,1,1,t,"Overall evaluation: 0",0,B,B,b@x,7,2026-01-02,09:00,no\n'
        '5,3,7,A A,1,1,t,"Overall evaluation: 3",3,A,A,a@x,8,2026-01-02,09:00,no\n'
        "6,3,8,B B,2,1,a metareview,,,,,,,2026-01-02,09:00,no\n"
    )
    result = importer("easychair", {"review.csv": header + reviews, "committee.csv": COMMITTEE_CSV})
    assert get_rows(result.venue.reviews, "paper reviewer score on_behalf_of") == [
        ["1", "7", -2, ""],
        ["1", "s@x", 1, "7"],
        ["2", "8", 0, "7"],
        ["3", "7", 3, ""],
    ]
    assert result.venue.reviews["initial_score"].tolist() == [2, 1, 0, 3]
    assert str(result.venue.reviews["submitted"][0]) == "2026-01-03 09:30:00"
    assert all(
        any(phrase in note for note in result.notes)
        for phrase in ("earlier versions", "subreviewers", "blank")
    )


def test_import_derives_conflicts_from_person_numbers(importer):
    files = {
        "committee.csv": COMMITTEE_CSV,
        "author.csv": "submission #,first name,last name,email,person #\n1,A,A,another@y,8\n",
        "submission.csv": "#,title,decision,deleted?\n1,T,accept?,no\n2,U,,yes\n",
        "submission_topic.csv": "submission #,topic\n1,voting\n1,games\n",
    }
    result = importer("easychair", files)
    assert get_rows(result.venue.conflicts, "paper reviewer") == [["1", "7"]]
    assert get_rows(result.venue.papers, "decision topics") == [
        ["accept?", "games;voting"],
        ["Withdrawn", ""],
    ]
    assert "unknown decision 'accept?'" in result.notes[-1]


def test_import_reads_headerless_assignment_menu_files(importer):
    files = {
        "reviewer.csv": "5,A A,a@x,PC member\n",
        "bid.csv": "5,1,yes\n5,2,maybe\n",
        "conflict.csv": "5,3\n",
    }
    venue = importer("easychair", files).venue
    assert get_rows(venue.reviewers, "reviewer email") == [["5", "a@x"]]
    assert get_rows(venue.bids, "paper reviewer bid") == [["1", "5", 1], ["2", "5", 0.5]]
    assert get_rows(venue.conflicts, "paper reviewer") == [["3", "5"]]


def test_import_normalizes_ids_reformatted_by_spreadsheet(importer):
    files = {"bid.csv": "5.0,1.2E+01,yes\n", "conflict.csv": "\N{FULLWIDTH DIGIT FIVE},12.0\n"}
    venue = importer("easychair", files).venue
    assert (get_rows(venue.papers, "paper"), get_rows(venue.reviewers, "reviewer")) == ([["12"]], [["5"]])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"f.csv": "1,2\n"}, "could contain conflicts or assignments"),
        ({"conflict.csv": "5,\n5,2\n"}, "no supported EasyChair export format"),
        ({"bid.csv": "5,1,yes\n5,about 2,yes\n"}, "row 2: submission # is 'about 2'"),
        ({"f.json": "{}"}, "not a table that EasyChair exports"),
    ],
)
def test_import_rejects_invalid_export(files, message, importer):
    with pytest.raises(ConfauditError, match=message):
        importer("easychair", files)
