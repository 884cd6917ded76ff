import msgspec
import pandas as pd

from confaudit import Property, Venue, read_venue, write_venue
from confaudit.venue.storage.directory import read_config
from tests.spreadsheet.file_variants import build_workbook


def test_write_venue_backs_up_table_in_other_format(tmp_path):
    old_workbook = build_workbook(S=[["paper"], ["old"]])
    (tmp_path / "Papers.xlsx").write_bytes(old_workbook)
    write_venue(Venue(papers=pd.DataFrame({"paper": ["new"]})), tmp_path)
    assert read_venue(tmp_path).papers["paper"].tolist() == ["new"]
    assert (tmp_path / "Papers.before-1.xlsx").read_bytes() == old_workbook


def test_write_venue_preserves_config_comments(tmp_path):
    text = '# Ours\nname = "V"\naccept_score = 6  # agreed\n\n'
    text += '[properties.a]  # first\ncolumn = "a"\nat_most = 3\n'
    path = tmp_path / "confaudit.toml"
    path.write_text(text)
    venue = read_venue(tmp_path)
    write_venue(venue, tmp_path)
    assert path.read_text() == text

    rules = {"b": Property("b"), "a": Property("a", at_least=1)}
    new_config = msgspec.structs.replace(venue.config, accept_score=5, design="random", properties=rules)
    write_venue(venue.replace(new_config), tmp_path)
    assert read_config(tmp_path) == new_config
    assert list(read_config(tmp_path).properties) == ["b", "a"]
    assert all(comment in path.read_text() for comment in ("# Ours", "# agreed", "# first"))


def test_write_venue_adds_byte_order_mark_to_non_ascii_table(tmp_path):
    authors = pd.DataFrame({"paper": ["1"], "institution": ["ETH Zürich"]})
    write_venue(Venue(authors=authors), tmp_path)
    assert (tmp_path / "authors.csv").read_bytes().startswith(b"\xef\xbb\xbfpaper,")
    assert read_venue(tmp_path).authors["institution"].tolist() == ["ETH Zürich"]
