import shutil

import pandas as pd
import pytest

import confaudit
from tests.platforms.conference import save_files


def test_check_summarizes_valid_directory(cli, tmp_path):
    files = {
        "papers.csv": "paper,decision,famous\n1,Poster,yes\n2,Reject,no\n3,,\n",
        "reviews.csv": "paper,score\n1,5\n1,6\n2,\n",
        "conflicts.csv": "paper,reviewer\n9,a\n",
        "author.csv": "paper\n",
        "confaudit.toml": '[properties.famous]\ncolumn = "famous"\n',
    }
    save_files(files, tmp_path)
    result = cli("check", tmp_path)
    assert result.exit_code == 0
    for expected in (
        "famous: 1 yes, 1 no, 1 unknown",
        "Poster (accept)",
        "not delivered. See row 4",
        "paper 9 play no part",
        "author.csv is not read",
        "Analyses that can run",
        "Analyses that need more data",
        "No problems",
    ):
        assert expected in result.stdout
    result = confaudit.check(tmp_path)
    assert result.tables["rows"].to_dict() == {"papers": 3, "reviews": 2, "conflicts": 1}
    assert result.analyses["agreement"] is None and result.analyses["score_impact"]


def test_check_reports_all_errors_together(cli, tmp_path):
    files = {
        "papers.csv": "paper,decision,famous\n1,Maybe,perhaps\n",
        "reviews.csv": "paper,score,arm\n1,x,y\n",
        "bids.csv": "paper,reviewer\n1,a\n",
        "assignments.csv": "paper,reviewer\n2,a\n",
        "confaudit.toml": '[properties.famous]\ncolumn = "famous"\n[properties.old]\ncolumn = "age"\n',
    }
    save_files(files, tmp_path)
    causes = [
        "score is 'x'",
        "arm is 'y'",
        "no 'bid' column",
        "no paper '2'",
        "'Maybe'",
        "'perhaps'",
        "'age'",
    ]
    problems = confaudit.check(tmp_path).problems
    assert all(cause in problem for cause, problem in zip(causes, problems, strict=True))
    result = cli("check", tmp_path)
    assert result.exit_code == 1 and "7 problems" in result.stderr


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"papers.csv": "paper,decision\n1,Ours\n", "confaudit.toml": "[decisions\n"},
        {
            "papers.csv": "name\nx\n",
            "reviews.csv": "paper,score\n1,2\n",
            "confaudit.toml": "[properties.a]\ncolumn='a'",
        },
    ],
)
def test_check_reports_each_error_once(files, tmp_path):
    save_files(files, tmp_path)
    assert len(confaudit.check(tmp_path).problems) == 1


def test_check_validates_experiment_files(demo_directory, tmp_path):
    directory = shutil.copytree(demo_directory / "venue", tmp_path / "venue")
    result = confaudit.check(directory)
    assert result.ok and result.notes[-1].startswith("Experiment: balanced design")
    reviews = pd.read_csv(directory / "reviews.csv", dtype=str)
    reviews.assign(reviewer=reviews["reviewer"].mask(reviews.index >= 7)).to_csv(directory / "reviews.csv")
    assert "of which 7" not in confaudit.check(directory).notes[-1], "the frozen reviews count"
    (directory / "experiment/freeze.json").unlink()
    assert "of which 7 are in" in confaudit.check(directory).notes[-1]
    arms = directory / "experiment/arms.csv"
    arms.write_text(arms.read_text().replace("DB", "SB", 1))
    assert "differs from the draw" in confaudit.check(directory).problems[0]
    arms.unlink()
    assert "arms.csv" in confaudit.check(directory).problems[0]


@pytest.mark.parametrize(("threshold", "has_note"), [(0, True), (1, False), (4, False), (5, True)])
def test_check_compares_accept_score_from_above_when_lower_is_better(threshold, has_note):
    config = confaudit.Config(accept_score=threshold, lower_is_better=True)
    notes = confaudit.check(
        confaudit.Venue(config, reviews=pd.DataFrame({"paper": 1, "score": [1, 5]}))
    ).notes
    assert ["highest score for acceptance" in note for note in notes] == ([True] if has_note else [])


def test_check_accepts_venue_object():
    assert confaudit.check(venue=confaudit.Venue(reviews=pd.DataFrame({"paper": [1, 1], "score": [2, 3]}))).ok


@pytest.mark.parametrize(
    ("famous", "threshold", "scores", "expected"),
    [
        (["yes", None], 3, [2, 3], ["No paper is a no for 'famous'"]),
        (["no", "no"], 3, [], ["No paper is a yes for 'famous'"]),
        (["yes", "no"], 6, [1, 5], ["accept_score is 6, but the scores run from 1 to 5"]),
        (["yes", "no"], None, [], ["accept_score is not set"]),
        (["yes", "no"], 5, [1, 5], []),
    ],
)
def test_check_notes_settings_that_leave_nothing_to_compare(famous, threshold, scores, expected):
    venue = confaudit.Venue(
        confaudit.Config(accept_score=threshold, properties={"famous": confaudit.Property("famous")}),
        papers=pd.DataFrame({"paper": [1, 2], "famous": famous}),
        reviews=pd.DataFrame({"paper": [1] * len(scores), "score": scores}),
    )
    notes = confaudit.check(venue).notes
    assert all(note.startswith(start) for note, start in zip(notes, expected, strict=True))
