"""Import openreview-matcher's files."""

import pytest

from confaudit import ConfauditError
from tests.platforms.conference import get_rows


def test_import_reads_scores_constraints_loads_and_groups(importer):
    files = {
        "x.csv": "007,~A1,0.5\n007, ~B1,1\n",
        "constraints.csv": "007,~A1 ,-1\n007,~B1,1\n1e3,~C1,0\n",
        "y.csv": "~A1,3\n",
        "z.csv": "senior,~A1\n",
    }
    venue = importer("matcher", files).venue
    assert get_rows(venue.affinities, "paper reviewer affinity") == [["007", "~A1", 0.5], ["007", "~B1", 1]]
    assert (get_rows(venue.conflicts, "reviewer"), get_rows(venue.forced, "reviewer")) == (
        [["~A1"]],
        [["~B1"]],
    )
    assert get_rows(venue.reviewers, "reviewer max_papers group")[::2] == [
        ["~A1", 3, "senior"],
        ["~C1", "", ""],
    ]
    assert venue.paper_ids.tolist() == ["007", "1e3"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"f.csv": "p,u,1\n"}, "could be scores or constraints"),
        ({"scores.csv": "p,u,high\np,v,1\n"}, "row 1: value is 'high'"),
        ({"constraints.csv": "p,u,1\np,v,2\n"}, "row 2: a constraint must be -1, 0 or 1"),
        ({"scores.csv": "1,u,0.5\n", "constraints.csv": "1.0,u,-1\n"}, "look like one"),
        ({"alternates.json": "{}"}, "contains alternates"),
    ],
)
def test_import_rejects_invalid_file(files, message, importer):
    with pytest.raises(ConfauditError, match=message):
        importer("matcher", files)
