"""Import Microsoft CMT's exports."""

import pytest

from confaudit import ConfauditError
from tests.platforms.conference import build_xml_workbook, get_rows
from tests.spreadsheet.file_variants import build_workbook

REVIEW_HEADER = ["Paper ID", "Reviewer Email", "Reviewer Number", "Q1 (Rating)", "Q1 (Rating - Value)"]


def test_import_negates_scores_when_accept_has_lower_values(importer):
    main_track = [REVIEW_HEADER, ["1", "a@x", "1", "Strong Accept", "1"], ["1", "b@x", "2", "Reject", "5"]]
    reject_only_track = [REVIEW_HEADER, ["2", "a@x", "1", "Weak Reject", "4"]]
    result = importer(
        "cmt",
        {
            "Reviews.xlsx": build_workbook(
                Track=[["Title"], [], *main_track], Notes=[["to do"]], Small=reject_only_track
            )
        },
    )
    assert get_rows(result.venue.reviews, "reviewer score") == [["a@x", -1], ["b@x", -5], ["a@x", -4]]
    assert "sheet 'Notes': not a known export" in result.notes[0] and "signs are reversed" in result.notes[-1]


def test_import_aligns_cells_with_explicit_column_index(importer):
    xml_text = build_xml_workbook(
        T=[["Paper ID", "Paper Title", "Abstract", "Status"], [1, "T", "SKIP", "Desk Reject"]]
    )
    xml_text = xml_text.replace(
        '<Cell><Data ss:Type="String"><![CDATA[SKIP]]></Data></Cell><Cell>', '<Cell ss:Index="4">'
    )
    assert get_rows(importer("cmt", {"Papers.xls": xml_text.encode("utf-16")}).venue.papers, "decision") == [
        ["Desk Reject"]
    ]


def test_import_reads_authors_bids_affinities_and_assignments(importer):
    header = [
        "Paper ID",
        "Paper Title",
        "Author Names",
        "Author Emails",
        "Reviewer Emails",
        "MetaReviewer Emails",
    ]
    venue = importer(
        "cmt",
        {
            "Papers.xls": build_xml_workbook(
                T=[header, [1, "T", "Lee, A*; Kim, B", "a@x*;b@x", "r@x; s@x", "m@x"]]
            ),
            "bids.csv": "Paper ID,Reviewer Email,Bid\n1,r@x,2 - Not Willing\n1,s@x,Not Entered\n",
            "tpms.csv": "1,r@x,0.5\n",
            "more.xml": '<assignments><submission submissionId="2">'
            '<user email="r@x"/></submission></assignments>',
        },
    ).venue
    assert get_rows(venue.authors, "name author") == [["Lee, A", "a@x"], ["Kim, B", "b@x"]]
    assert get_rows(venue.assignments, "paper reviewer") == [["1", "r@x"], ["1", "s@x"], ["2", "r@x"]]
    assert (get_rows(venue.bids, "bid"), get_rows(venue.affinities, "affinity")) == ([[-1]], [[0.5]])
    assert venue.papers["area_chair"][0] == "m@x"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"f.txt": "Paper ID\tReviewer Email\n1\ta@x\n"}, "could contain conflicts or assignments"),
        ({"f.csv": "Paper ID,Paper Title,Authors,Author Emails\n1,T,A;B,a@x\n"}, "row 2: 2 authors have 1"),
        ({"f.xml": "<bids/>"}, "import its Excel export"),
    ],
)
def test_import_rejects_invalid_export(files, message, importer):
    with pytest.raises(ConfauditError, match=message):
        importer("cmt", files)
