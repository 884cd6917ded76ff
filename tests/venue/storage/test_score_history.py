"""`initial_score` across successive imports."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import confaudit
from confaudit.venue.storage.merge import hash_cells
from confaudit.venue.storage.update import _encode_base, update_venue


@pytest.fixture
def directory(tmp_path):
    return tmp_path / "venue"


@pytest.fixture
def import_scores(tmp_path, directory):
    """A function that imports one paper's `scores`, and returns `initial_score` with 0 for a blank."""

    def write_and_import(*scores, decision="", field="Overall merit"):
        rows = "".join(f"1,T,{decision},r{index}@x,{score}\n" for index, score in enumerate(scores))
        (path := tmp_path / "export.csv").write_text(f"paper,title,decision,email,{field}\n{rows}")
        confaudit.import_files("hotcrp", path, directory, score=field)
        reviews = confaudit.read_venue(directory).reviews
        return reviews["initial_score"].fillna(0).tolist() if "initial_score" in reviews else None

    return write_and_import


def test_import_records_first_scores_once_any_changes(import_scores):
    assert import_scores(1, 4) is None
    assert import_scores(1, 4, 2) is None
    assert import_scores(3, 4, 2, 5) == [1, 4, 2, 5]
    assert import_scores(2, 2, 2, 2, 3) == [1, 4, 2, 5, 3]
    assert import_scores(4, 4, 4, 4, 4, 4, decision="Accept") == [1, 4, 2, 5, 3, 0]
    assert import_scores(5, 5, 5, 5, 5, 5, decision="Accept") == [1, 4, 2, 5, 3, 0]


@pytest.mark.parametrize("decision", ["Accept", "Reject", "Conditional accept"])
def test_import_does_not_record_scores_first_seen_after_decisions(import_scores, decision):
    import_scores(1, 4, decision=decision)
    assert import_scores(3, 4) is None


def test_import_records_scores_first_seen_before_decisions(import_scores):
    import_scores(1, 4)
    import_scores(1, 4, decision="Accept")
    assert import_scores(3, 4, decision="Accept") == [1, 4]


def test_import_does_not_record_scores_of_another_question(import_scores, directory):
    import_scores(1, 4, field="Relevance")
    assert import_scores(2, 2, field="Reliability") is None
    assert import_scores(3, 2, field="Reliability") == [2, 2]
    assert import_scores(5, 5) is None
    assert pd.read_csv(directory / "reviews.before-1.csv")["initial_score"].tolist() == [2, 2]
    assert import_scores(4, 5, field="OveMer") == [5, 5]


def test_import_preserves_edited_and_erased_initial_scores(import_scores, directory):
    import_scores(1, 4, 2)
    import_scores(3, 4, 2)
    reviews = pd.read_csv(path := directory / "reviews.csv")
    reviews.assign(initial_score=[None, 5, 2], note="x")[::-1].to_csv(path, index=False)
    assert import_scores(4, 3, 3) == [0, 5, 2]
    reviews.drop(columns="initial_score").to_csv(path, index=False)
    assert import_scores(5, 5, 5) is None


@pytest.mark.parametrize(("changed_count", "is_recorded"), [(5, True), (25, False)])
def test_import_infers_question_from_changes_when_base_has_no_history(
    import_scores, directory, changed_count, is_recorded
):
    import_scores(*[1] * 30)
    base = hash_cells(confaudit.read_venue(directory).reviews)
    (directory / ".confaudit-reviews.npz").write_bytes(_encode_base(base))
    assert bool(import_scores(*[2] * changed_count, *[1] * (30 - changed_count))) == is_recorded


@given(st.lists(st.lists(st.integers(1, 3), min_size=1, max_size=4), min_size=2, max_size=3), st.booleans())
def test_update_venue_records_first_seen_scores(tmp_path_factory, updates, complete):
    directory, first_scores, has_changed = tmp_path_factory.mktemp("venue"), [], False
    for scores in sorted(updates, key=len):
        has_changed |= scores[: len(first_scores)] != first_scores
        first_scores += scores[len(first_scores) :]
        frame = pd.DataFrame({"paper": 1, "reviewer": list("abcd")[: len(scores)], "score": scores})
        reviews = update_venue(directory, confaudit.Venue(reviews=frame), complete=complete).venue.reviews
        assert reviews["score"].tolist() == scores
        assert list(reviews.get("initial_score", ())) == (first_scores if has_changed else [])


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"Pre-Rebuttal Rating": "3"}, [3]),
        ({"Initial Score": "2", "preliminary_rating": "3"}, [2]),
        ({"Initial rating": "Weak accept"}, []),
    ],
)
def test_venue_reads_initial_score_under_fallback_headers(columns, expected):
    reviews = confaudit.Venue(reviews=pd.DataFrame({"paper": [1], "score": 5} | columns)).reviews
    assert list(reviews.get("initial_score", ())) == expected
    assert len(reviews.columns) == 2 + len(columns)
