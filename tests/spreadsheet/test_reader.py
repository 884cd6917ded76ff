"""Invalid or ambiguous input raises an error that names the file, the row and the cause."""

import dataclasses
import io
import zipfile

import pytest

from confaudit import ConfauditError, read_venue
from confaudit.spreadsheet import delimited
from confaudit.spreadsheet.limits import MAX_FILE_BYTES, MAX_WORKBOOK_BYTES
from confaudit.venue.schema import AFFINITIES, PAPERS, REVIEWS
from confaudit.venue.storage.directory import read_table
from tests.spreadsheet.file_variants import build_workbook

VALID_WORKBOOK = build_workbook(S=[["paper", "score"]])
CORRUPT_WORKBOOK = VALID_WORKBOOK[:300] + VALID_WORKBOOK[312:]


@pytest.fixture
def table_reader(tmp_path):
    def read_content(content, table=REVIEWS):
        path = tmp_path / "t.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, table)

    return read_content


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("1,2\n3,4\n", "no 'paper' column; the header has '1', '2'"),
        ("Title\npaper,grade\n1,2\n", "no 'score' column; the header has 'paper', 'grade'"),
        ("paper,score,Score\n1,2,3\n", r"both 'score' \(column 2\) and 'Score' \(column 3\)"),
        ("paper,score,rating\n1,2,3\n", "both 'score' .* and 'rating'"),
        ("paper,score,note,Note\n1,2,a,b\n", "both 'Note' .* and 'note'"),
        ("paper,score\n1,2\n\n,3\n", "row 4: paper is blank"),
        ("paper,score\n1,N/A\n2,3\n3,bad\n", "row 2: score is 'N/A', which is not a number.* Also in row 4"),
        ("paper,score,arm\n1,x,y\n", "score is 'x'.*\n.*arm is 'y'"),
        ('T\n\npaper,score,note\n1,2,"a\nb"\n\n2,x,\n', "row 6: score is 'x'"),
        ("paper,score\n1,2\n2,6,5\n", "row 3: has 3 cells .* decimal comma"),
        ("paper,score\n1,6,5\n2,6,5\n", "row 2: has 3 cells"),
        ("paper,score,confidence\n1,2,3\n2,6,5,\n", "row 3: has 4 cells"),
        ("paper,score\n1,2\n2;3\n", "row 3: has 1 cell"),
        ("paper,score\n1,2\nExported on Monday\n", "row 3: has 1 cell .*note"),
        ("paper,note,score\n1,half\na line,3\n2,,3\n", "row 2: has 2 cells.* line break"),
        ('paper,score,note\n1,2,ok\n2,3,"open\n3,4,x\n', "row 3: a quotation mark"),
        ('paper,score,note\n1,2,"open\n2,3,"b"\n', "row 2: a quotation mark"),
        ("paper,score\n1,2\npaper,score\n2,3\n", "row 3: repeats the header"),
        ("paper,score\n#DIV/0!,2\n", "row 2: paper is '#DIV/0!', which is not an id"),
        ("paper,score\n1,2\nTotal,2\n", "row 3: .* totals"),
        ("```csv\npaper,score\n1,2\n```\n", "row 4: paper is '```', which is not an id"),
        (
            "paper,score,reviewer\n1,2,A@x.org\n1,2,\n1,3,\n1,4,a@x.org\n",
            "row 5: repeats row 2, with the same",
        ),
        ("paper,score\n1,2\n".encode("utf-16-le"), "UTF-16 without a byte-order mark"),
        pytest.param(CORRUPT_WORKBOOK, "cannot be opened as a workbook", id="bytes missing from a workbook"),
        (b"PK\x03\x04 cut off", "cannot be opened as a workbook"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "cannot be opened as a workbook"),
        ("<html><table></table></html>", "not a workbook"),
        ('<?xml version="1.0"?><Workbook>', "not well-formed XML"),
        ('<?xml version="1.0"?><!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "declares XML entities"),
    ],
)
def test_read_table_names_file_row_and_cause_of_error(content, message, table_reader):
    with pytest.raises(ConfauditError, match=rf"t\.csv.*{message}"):
        table_reader(content)


def test_read_table_excludes_review_with_blank_score(table_reader):
    frame, origin = table_reader("paper,reviewer,score\nsecret1,ada,\nsecret1,ada,4\nsecret2,bob, \n")
    assert frame["score"].tolist() == [4]
    assert origin.rows.tolist() == [3]
    assert origin.excluded_rows == (2, 4)
    assert origin.exclusion_notes == (
        "reviews.csv: 2 rows have a blank score, which counts as a review not delivered.",
    )


def test_read_table_pads_rows_without_trailing_blank_cells(table_reader, monkeypatch):
    monkeypatch.setattr(delimited, "_CHUNK_ROWS", 2)
    frame, _ = table_reader("paper,score,confidence,arm\n1,2\n2,3\n3,4,5,SB\n4,5,1\n")
    assert frame["confidence"].fillna(0).tolist() == [0, 0, 5, 1]
    assert frame["arm"].fillna("").tolist() == ["", "", "SB", ""]


@pytest.mark.parametrize("title", ["Paper,", "ID,2026", "# Exported: 2026-01-02"])
def test_read_table_skips_title_that_resembles_header(title, table_reader):
    assert table_reader(f"{title}\npaper,famous\n1,yes\n", PAPERS)[0].to_numpy().tolist() == [["1", "yes"]]


def test_read_table_keeps_column_without_header(table_reader):
    assert table_reader(",paper,score\n0,1,2\n")[0].to_dict("records") == [
        {"paper": "1", "score": 2, "column 1": "0"}
    ]


@pytest.mark.parametrize("cell", ["high", "inf", "nan", "True"])
def test_read_table_names_invalid_affinity(cell, table_reader):
    with pytest.raises(ConfauditError, match=f"row 3: affinity is '{cell}'"):
        table_reader(f"paper,reviewer,affinity\n1,a,0.5\n1,b,{cell}\n", AFFINITIES)


def test_read_table_rejects_error_cell_and_date_id_in_workbook(table_reader):
    with pytest.raises(ConfauditError, match="row 3: score is '#DIV/0!'"):
        table_reader(build_workbook(S=[["paper", "score"], ["1", "2"], ["2", "#DIV/0!"]]))
    with pytest.raises(ConfauditError, match="row 2: paper is '2024-01-02', which was stored as a date"):
        table_reader(build_workbook(S=[["paper", "score"], ["2024-01-02", "2"]]))


def test_read_table_selects_among_matching_sheets_by_name(table_reader):
    old, new = [["paper", "score"], ["1", "2"]], [["paper", "score"], ["1", "3"]]
    with pytest.raises(ConfauditError, match="the sheets 'Old', 'New' could each be"):
        table_reader(build_workbook(Old=old, New=new))
    assert table_reader(build_workbook(Old=old, Reviews=new))[0]["score"].tolist() == [3]


def test_read_table_enforces_row_limit(table_reader):
    with pytest.raises(ConfauditError, match="more than 500,000 rows"):
        table_reader("paper\n" + "1\n" * 500_001, PAPERS)
    two_row_table = dataclasses.replace(REVIEWS, max_rows=2)
    rows = [["paper", "score"], ["1", "2"], ["2", "2"], ["3", "2"]]
    for content in ('paper,score\n"1",2\n2,2\n3,2\n', build_workbook(S=rows)):
        with pytest.raises(ConfauditError, match="more than 2 rows"):
            table_reader(content, two_row_table)
    assert len(table_reader("paper,score\n1,2\n2,2\n" + ",\n" * 50, two_row_table)[0]) == 2


def test_read_venue_rejects_oversized_file_before_reading(tmp_path):
    with (tmp_path / "papers.csv").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(ConfauditError, match="exceeds the limit of 2,000 MB"):
        read_venue(tmp_path)
    (tmp_path / "papers.csv").unlink()


def test_read_table_rejects_oversized_workbook_before_parsing(table_reader):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", '<dimension ref="A1:XFD1048576"/>' + " " * 9000)
    with pytest.raises(ConfauditError, match="spans 1,048,576 rows and 16,384 columns"):
        table_reader(buffer.getvalue())
    with zipfile.ZipFile(buffer, "a") as archive:
        archive.writestr("xl/sharedStrings.xml", "")
        archive.getinfo("xl/sharedStrings.xml").file_size = MAX_WORKBOOK_BYTES
    with pytest.raises(ConfauditError, match="exceeds the limit of 500 MB"):
        table_reader(buffer.getvalue())
