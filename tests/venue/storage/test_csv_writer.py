import csv
import datetime
import io

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from confaudit import Config, Venue, read_venue, write_venue
from confaudit.spreadsheet.cells import escape_formula, unescape_formula
from confaudit.venue.schema import TABLES
from confaudit.venue.storage.csv_writer import encode_csv

SPECIAL_TEXT = st.text(" '\"=+-@;,\t\r\n1.aé\N{CJK UNIFIED IDEOGRAPH-8AD6}", max_size=8)
TEXT = SPECIAL_TEXT | st.text(max_size=5) | st.sampled_from(["NA", "nan", "#N/A", "1,234"])
IDS = st.sampled_from(
    ["007", "7", "1e3", "NA", "-a", "=1+1", "'=x", "a,b", "a;b", "~A_B1", "-3", "@x", "x y"]
)
NUMBERS = st.floats(allow_nan=False, allow_infinity=False) | st.sampled_from([1.234, 12.0, 100.125, -2.0])
STRATEGY_BY_KIND = {
    "id": IDS,
    "person": IDS,
    "text": TEXT,
    "number": NUMBERS,
    "measure": NUMBERS,
    "score": NUMBERS,
    "count": st.integers(0, 10**6),
    "bid": NUMBERS | st.sampled_from(["conflict", "yes"]),
    "date": st.datetimes(datetime.datetime(1900, 1, 1), datetime.datetime(2200, 1, 1)),
    "yes_no": st.booleans(),
    "arm": st.just("SB"),
}


@st.composite
def generate_frame(draw, table):
    cells = {
        c.name: STRATEGY_BY_KIND[c.kind] if c.required else st.none() | STRATEGY_BY_KIND[c.kind]
        for c in table.columns
    }
    cells["=extra"] = st.none() | TEXT
    key = (lambda row: tuple(row[name] for name in table.key)) if table.key else None
    rows = draw(st.lists(st.fixed_dictionaries(cells), max_size=5, unique_by=key))
    return pd.DataFrame(rows, columns=list(cells))


@pytest.mark.parametrize("name", ["papers", "reviews", "authors", "bids", "affinities"])
@settings(max_examples=15)
@given(data=st.data())
def test_table_is_unchanged_by_round_trip_and_shuffle(name, data, tmp_path_factory):
    frame = data.draw(generate_frame(TABLES[name]))
    venue = Venue(Config(name="V"), **{name: frame})
    directory = tmp_path_factory.mktemp("venue")
    write_venue(venue, directory)
    restored = read_venue(directory)
    pd.testing.assert_frame_equal(getattr(restored, name), getattr(venue, name), check_exact=True)
    assert restored.config == venue.config

    shuffled = frame.iloc[data.draw(st.permutations(range(len(frame))))][
        data.draw(st.permutations(list(frame)))
    ]
    pd.testing.assert_frame_equal(getattr(Venue(**{name: shuffled}), name), getattr(venue, name))


@given(st.lists(SPECIAL_TEXT, min_size=1, max_size=20))
def test_encode_csv_escapes_formulas_for_every_separator(texts):
    assert [unescape_formula(escape_formula(text)) for text in texts] == texts
    csv_text = encode_csv(pd.DataFrame({"a": "x", "=b": [f"{text}z" for text in texts]})).decode()
    for separator in ",;\t":
        for row in csv.reader(io.StringIO(csv_text), delimiter=separator):
            assert not any(cell.startswith(tuple("=+-@")) for cell in row)


def test_encode_csv_formats_numbers_booleans_dates_and_bids():
    venue = Venue(
        reviews=pd.DataFrame({"paper": 1, "score": [-2.0], "recommend": False, "submitted": "31 Jan 2024"}),
        bids=pd.DataFrame({"paper": 1, "reviewer": ["=cmd"], "bid": "conflict"}),
    )
    assert encode_csv(venue.reviews) == b"paper,score,recommend,submitted\n1,-2,no,2024-01-31\n"
    assert encode_csv(venue.bids) == b"paper,reviewer,bid\n1,'=cmd,conflict\n"
