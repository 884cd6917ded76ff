"""Every format variant of a file is parsed to the same table as the reference file."""

import unicodedata

import pandas as pd
import pytest

import confaudit
from confaudit.venue.schema import TABLES
from confaudit.venue.storage.directory import read_config, read_table, read_venue
from tests.spreadsheet.file_variants import VARIANTS_WITH_HEADER, parse_csv_rows

REFERENCE_FILES = {
    "papers": "paper,decision,title,submitted,citations\n"
    '007,Accept,"Über; naïve, ""deep"" nets",2024-01-31,1234\nNA,Reject,Two,2024-02-03,\n1e3,,Three,,2.5\n',
    "reviews": "paper,score,reviewer,confidence,arm,recommend\n"
    "007,6.5,r1,3,SB,yes\n007,-2,r2,,DB,no\nNA,3,r1,1,SB,\n",
    "authors": "paper,position,author,institution\n007,1,a@x.org,École Normale\n007,2,b@x.org,\nNA,1,c,MIT\n",
    "institutions": "institution,rank,domain\nÉcole Normale,4,ens.example\nMIT,12,\n",
    "reviewers": "reviewer,min_papers,max_papers\nr1,0,4\nr2,,2\n",
    "bids": "paper,reviewer,bid\n007,r1,Very High\nNA,r1,conflict\nNA,r2,-0.25\n",
    "affinities": "paper,reviewer,affinity\n007,r1,0.125\nNA,r1,1.125\nNA,r2,-3\n",
    "conflicts": "paper,reviewer\n1e3,r1\nNA,r1\n",
    "forced": "paper,reviewer\n007,r1\n007,r2\n",
    "assignments": "paper,reviewer\n007,r1\n007,r2\nNA,r2\n",
}
CONFIG = 'name = "Zürich 2026"\naccept_score = 6\n\n'
CONFIG += '[properties.top]\ncolumn = "rank"\nauthor = "any"\nat_most = 10\n'


@pytest.fixture(scope="module")
def reference_venue(tmp_path_factory):
    directory = tmp_path_factory.mktemp("reference")
    for name, content in REFERENCE_FILES.items():
        (directory / f"{name}.csv").write_text(content, encoding="utf-8")
    (directory / "confaudit.toml").write_text(CONFIG, encoding="utf-8")
    return read_venue(directory)


def test_read_venue_preserves_values_of_reference_files(reference_venue):
    assert reference_venue.table_names == tuple(TABLES)
    assert reference_venue.papers["paper"].tolist() == ["NA", "007", "1e3"]
    assert reference_venue.papers["title"][1] == 'Über; naïve, "deep" nets'
    assert reference_venue.reviews["score"].tolist() == [3, 6.5, -2]
    assert reference_venue.affinities["affinity"].tolist() == [1.125, -3, 0.125]


def test_properties_are_unknown_for_blank_institution(reference_venue):
    venue = reference_venue.replace(
        authors=pd.DataFrame({"paper": ["007", "NA"], "institution": [" ", "Elsewhere"]})
    )
    assert venue.properties["top"].isna()["007"]
    assert not venue.properties["top"]["NA"]


@pytest.mark.parametrize("variant", VARIANTS_WITH_HEADER)
def test_read_venue_equals_reference_for_every_variant(variant, reference_venue, tmp_path):
    for name, content in REFERENCE_FILES.items():
        suffix, data = VARIANTS_WITH_HEADER[variant](parse_csv_rows(content.encode()))
        (tmp_path / f"{name.title()}{suffix}").write_bytes(data)
    venue = read_venue(tmp_path)
    for name in TABLES:
        pd.testing.assert_frame_equal(getattr(venue, name), getattr(reference_venue, name), check_exact=True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_read_config_equals_reference_for_every_encoding_and_newline(
    encoding, newline, reference_venue, tmp_path
):
    (tmp_path / "confaudit.toml").write_bytes(CONFIG.replace("\n", newline).encode(encoding))
    assert read_config(tmp_path) == reference_venue.config


def test_read_config_normalizes_decomposed_accents_and_no_break_spaces(reference_venue, tmp_path):
    config_text = unicodedata.normalize("NFD", CONFIG).replace(" ", "\N{NO-BREAK SPACE}")
    (tmp_path / "confaudit.toml").write_text(config_text, encoding="utf-8")
    assert read_config(tmp_path) == reference_venue.config


@pytest.mark.parametrize("name", ["Confaudit.TOML", "confaudit.toml.txt"])
def test_read_config_raises_for_misnamed_file(name, tmp_path):
    (tmp_path / name).write_text(CONFIG, encoding="utf-8")
    with pytest.raises(confaudit.ConfauditError, match=r"Rename it confaudit\.toml"):
        read_config(tmp_path)


@pytest.mark.parametrize(
    "header",
    [
        "Paper ID,Reviewer ID,Rating",
        "paper_id,Reviewer Email,Overall Score",
        "# PaperID,reviewer,overall merit",
    ],
)
def test_read_table_accepts_header_synonyms(header, tmp_path):
    (tmp_path / "r.csv").write_text(f"{header}\n1,A@x.org,4\n")
    frame, _ = read_table(tmp_path / "r.csv", TABLES["reviews"])
    assert frame.to_dict("records") == [{"paper": "1", "score": 4, "reviewer": "a@x.org"}]
