import datetime

import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from confaudit import ConfauditError
from confaudit.venue.column_parsers import CONFLICT_BID, parse_column


def parse_cells(kind, *cells):
    column = pd.Series(cells, index=range(2, 2 + len(cells)), name="x", dtype=object)
    return [None if pd.isna(value) else value for value in parse_column(column, kind, "f.csv")]


@pytest.mark.parametrize(
    ("cell", "score"),
    {
        "6: Weak Accept": 6,
        "10: Top 5% of papers": 10,
        "+2": 2,
        "-2": -2,
        "\N{MINUS SIGN}2": -2,
        "-1 (weak reject)": -1,
        "3 - Accept": 3,
        "3. Accept": 3,
        "4 strong accept": 4,
        "Accept (7)": 7,
        "6,5": 6.5,
        "6.5e0": 6.5,
        "\N{FULLWIDTH DIGIT SIX}": 6,
    }.items(),
)
def test_parse_column_extracts_score_from_labelled_or_localized_text(cell, score):
    assert parse_cells("score", cell) == [score]


@pytest.mark.parametrize("cell", ["accept", "6 or 7", "6-7", "6/10", "6-Jul", "inf", "1_0", "#REF!", "1e999"])
def test_parse_column_names_invalid_score(cell):
    with pytest.raises(ConfauditError, match=rf"f\.csv, row 3: x is '{cell}', which is not a number"):
        parse_cells("score", "1", cell)


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234", "2.5"], [1234, 2.5]),
        (["1,234", "2,5"], [1.234, 2.5]),
        (["1.234", "2,5"], [1234, 2.5]),
        (["1.234", "0.125", "7"], [1.234, 0.125, 7]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1.234,5", "1\N{NO-BREAK SPACE}234,5", "1'234.5"], [1234.5] * 3),
        (["1.234"], [1.234]),
        ([1.234, 7], [1.234, 7]),
        (["N/A", "-", "n/a", "NaN", "#N/A", " ", "3"], [None] * 6 + [3]),
    ],
)
def test_parse_column_infers_decimal_mark_from_column(cells, numbers):
    assert parse_cells("number", *cells) == numbers


@pytest.mark.parametrize("cells", [["1,234"], ["1,234", "17"], ["1.234", "17"], ["1,234", "2,5", "2.5"]])
def test_parse_column_rejects_ambiguous_number(cells):
    with pytest.raises(ConfauditError, match=r"row 2: .* is ambiguous\. Write 1234 or 1\.2340"):
        parse_cells("number", *cells)


@pytest.mark.parametrize("cell", ["2.5", "-1", 2.5])
def test_parse_column_rejects_negative_or_fractional_count(cell):
    with pytest.raises(ConfauditError, match=r"row 3: .* not a whole number"):
        parse_cells("count", "3.0", cell)


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-01-31", "2024/1/31", "20240131", "31.01.2024", "31/01/2024", "1/31/24", "31-Jan-24", "45322"),
        *("January 31st, 2024", "Wed, 31 Jan 2024 00:00:00 GMT", "1/30/2024 4:00:00 PM -08:00"),
        *("2024-01-31T01:00:00.250+01:00", "2024-01-30 12:00 AoE", "1/31/2024 12:00 AM", "1706659200000"),
        datetime.date(2024, 1, 31),
        pd.Timestamp("2024-01-31 09:00", tz="Asia/Tokyo"),
    ],
)
def test_parse_column_converts_every_date_format_to_utc(cell):
    assert parse_cells("date", cell) == [pd.Timestamp("2024-01-31")]


def test_parse_column_infers_day_order_from_column():
    assert parse_cells("date", "01/02/2024", "13/02/2024")[0] == pd.Timestamp("2024-02-01")
    assert parse_cells("date", "01/02/2024", "02/13/2024")[0] == pd.Timestamp("2024-01-02")


@pytest.mark.parametrize("other_cells", [[], ["03/03/2024"], ["13/02/2024", "02/13/2024"]])
def test_parse_column_rejects_ambiguous_date(other_cells):
    with pytest.raises(ConfauditError, match=r"f\.csv, row 2: x is '01/02/2024', which is ambiguous"):
        parse_cells("date", "01/02/2024", *other_cells)


@pytest.mark.parametrize("cell", ["2024", "March 2024", "today", "2024-02-30", "12", "31 Foo 2024"])
def test_parse_column_rejects_invalid_date(cell):
    with pytest.raises(ConfauditError, match="is not a date"):
        parse_cells("date", cell)


def test_parse_column_removes_invisible_characters():
    assert parse_cells("text", "\x1b[31mMIT\x1b[0m", "\ufeffMIT\u200b", " MIT\0") == ["MIT"] * 3


def test_parse_column_maps_bid_arm_and_yes_no_labels():
    bids = parse_cells("bid", " very_HIGH", "In A Pinch", "Not Entered", "Conflict", "-20", "no")
    assert bids == [1, -0.5, None, CONFLICT_BID, -20, -1]
    assert parse_cells("arm", "sb", "Double-Blind", "") == ["SB", "DB", None]
    assert parse_cells("yes_no", "Yes", "FALSE", 1.0, "n/a") == [True, False, True, None]


@pytest.mark.parametrize("kind", ["id", "person", "text"])
@given(text=st.text("aZ0~@#!. -_\n\xa0é", max_size=5))
@example(text="Total")
def test_parse_column_fast_path_equals_full_parser(kind, text):
    def parse_first_cell(*cells):
        try:
            return parse_cells(kind, *cells)[0]
        except ConfauditError as error:
            return str(error)

    assert parse_first_cell(text) == parse_first_cell(text, 1)  # A non-string cell disables the fast path.
