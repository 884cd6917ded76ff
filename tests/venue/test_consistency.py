import pytest

from confaudit import ConfauditError, read_venue


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"Papers.tsv": "paper\n1\n"}, "more than one file of papers: Papers.tsv, papers.csv"),
        ({"reviews.csv": "paper,score\n007,1\n9,2\n"}, r"reviews\.csv, row 3: .* has no paper '9'"),
        ({"conflicts.csv": "paper,reviewer\n7,a\n"}, "row 2: paper '7' is not in .* but '007' is"),
        ({"bids.csv": "paper,reviewer,bid\n1.0,a,conflict\n"}, "paper '1.0' is not in .* but '1' is"),
        ({"reviewers.csv": "reviewer\nR1\n", "conflicts.csv": "paper,reviewer\n1,r1\n"}, "but 'R1' is"),
        ({"reviews.csv": "paper,score,reviewer,arm\n1,1,a,SB\n007,2,a,DB\n"}, "reviewer a is in both arms"),
    ],
)
def test_read_venue_raises_for_inconsistent_tables(files, message, tmp_path):
    for name, content in {"papers.csv": "paper\n1\n007\n", **files}.items():
        (tmp_path / name).write_text(content)
    with pytest.raises(ConfauditError, match=message):
        read_venue(tmp_path)
