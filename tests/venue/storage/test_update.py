import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from confaudit import ConfauditError, Config, Property, Venue, read_venue
from confaudit.venue.config import Decisions
from confaudit.venue.storage.update import update_venue
from tests.spreadsheet.file_variants import build_workbook


@pytest.fixture
def updater(tmp_path):
    def apply_update(config=None, complete=True, **tables):
        frames = {
            name: pd.read_csv(io.StringIO(rows.replace(" ", "\n")), dtype=str)
            for name, rows in tables.items()
        }
        return update_venue(tmp_path, Venue(config, **frames), complete=complete)

    return apply_update


@pytest.fixture
def csv_editor(tmp_path):
    return lambda name, rows: (tmp_path / f"{name}.csv").write_text(rows.replace(" ", "\n"))


@pytest.fixture
def csv_reader(tmp_path):
    return lambda name: " ".join((tmp_path / f"{name}.csv").read_text().split())


def test_update_venue_preserves_local_cells_columns_and_rows(updater, csv_editor, csv_reader):
    updater(papers="paper,decision,title 1,,A 2,,B 3,,C 4,,D")
    csv_editor("papers", "paper,decision,title,famous 1,,Mended,yes 2,,B,no 4,,D, 9,,Mine,")
    update = updater(papers="paper,decision,title 1,Accept,A 2,Reject,B2 3,,C 5,,E")
    assert (
        csv_reader("papers")
        == "paper,decision,title,famous 1,Accept,Mended,yes 2,Reject,B2,no 5,,E, 9,,Mine,"
    )
    assert update.notes[0].endswith("kept your 1 edited cell, 1 added row, 1 row deletion, column 'famous'.")
    assert updater(papers="paper,decision,title 1,Accept,A 2,Reject,B2 3,,C 5,,E").written_files == ()


def test_update_venue_reports_cell_changed_on_both_sides(updater, csv_editor, csv_reader):
    updater(papers="paper,decision 1,")
    csv_editor("papers", "paper,decision 1,Reject")
    assert (
        "a new decision where you edited it (until now row 2)"
        in updater(papers="paper,decision 1,Accept").notes[1]
    )
    assert csv_reader("papers") == "paper,decision 1,Reject"


def test_update_venue_matches_authors_by_identity_not_position(updater, csv_editor, csv_reader, tmp_path):
    updater(authors="paper,position,author,name 1,1,a@x,Ann 1,2,b@x,Bo 1,3,c@x,Cy")
    csv_editor("authors", "paper,position,author,name,gender 1,1,a@x,Ann,f 1,2,b@x,Bo,m 1,3,c@x,Cy,f")
    update = updater(authors="paper,position,author,name 1,1,b@x,Bo 1,2,~Ann1,Ann 1,3,d@x,Di")
    assert (
        csv_reader("authors") == "paper,position,author,name,gender 1,1,b@x,Bo,m 1,2,~Ann1,Ann,f 1,3,d@x,Di,"
    )
    assert update.notes[-1].endswith("not have, in row 4. The old file is kept as authors.before-1.csv.")
    assert "Cy,f" in csv_reader("authors.before-1")
    assert not any(b"Ann" in path.read_bytes() for path in tmp_path.glob(".*"))


def test_update_venue_does_not_duplicate_edited_author(updater, csv_editor, csv_reader):
    updater(authors="paper,position,author,institution 1,1,typo@x,")
    csv_editor("authors", "paper,position,author,institution 1,1,a@x,")
    updater(authors="paper,position,author,institution 1,1,typo@x,MIT")
    assert csv_reader("authors") == "paper,position,author,institution 1,1,a@x,MIT"


def test_update_venue_matches_anonymous_reviews_by_content(updater, csv_editor, csv_reader):
    updater(reviews="paper,score 1,3 1,3 1,5")
    csv_editor("reviews", "paper,score,arm 1,3, 1,3, 1,5,SB")
    updater(reviews="paper,score 1,3 1,5 1,8")
    assert csv_reader("reviews") == "paper,score,initial_score,arm 1,3,3, 1,5,5,SB 1,8,3,"


def test_update_venue_replaces_local_assignment_of_reassigned_paper(updater, csv_editor, csv_reader):
    updater(papers="paper 1 2", assignments="paper,reviewer")
    csv_editor("assignments", "paper,reviewer 1,a 1,b 2,a")
    updater(papers="paper 1 2", assignments="paper,reviewer 1,a 1,c")
    assert csv_reader("assignments") == "paper,reviewer 1,a 1,c 2,a"
    assert csv_reader("assignments.before-1") == "paper,reviewer 1,a 1,b 2,a"


def test_update_venue_keeps_tables_consistent(updater, csv_editor, csv_reader, tmp_path):
    updater(papers="paper 1 2 3")
    csv_editor("papers", "paper 1 2")
    csv_editor("forced", "paper,reviewer 2,a")
    updater(papers="paper 1 3", reviews="paper,score 1,4 3,5")
    assert (csv_reader("papers"), csv_reader("reviews")) == ("paper 1 2", "paper,score 1,4")
    assert read_venue(tmp_path).table_names == ("papers", "reviews", "forced")


def test_update_venue_removes_only_rows_covered_by_partial_export(updater, csv_reader):
    updater(
        papers="paper,decision,track 1,Accept,x 2,Reject,y", reviews="paper,score,reviewer 1,3,a 1,4,b 2,5,a"
    )
    updater(complete=False, papers="paper,decision 1,", reviews="paper,score,reviewer 1,6,a")
    assert csv_reader("papers") == "paper,decision,track 1,Accept,x 2,Reject,y"
    assert csv_reader("reviews") == "paper,score,reviewer 1,6,a 2,5,a"
    assert csv_reader("reviews.before-1") == "paper,score,reviewer 1,3,a 1,4,b 2,5,a"
    assert updater(complete=False, papers="paper,decision,track 1,Reject,z 2,Accept,y").notes == ()
    assert csv_reader("papers") == "paper,decision,track 1,Reject,z 2,Accept,y"


def test_update_venue_merges_local_workbook(updater, csv_reader, tmp_path):
    (tmp_path / "papers.xlsx").write_bytes(build_workbook(S=[["Paper ID", "famous"], ["1", "yes"]]))
    assert "papers.xlsx is now papers.before-1.xlsx" in updater(papers="paper,title 1,A").notes[-1]
    assert csv_reader("papers") == "paper,title,famous 1,A,yes"


def test_update_venue_writes_nothing_if_local_file_is_invalid(updater, csv_editor, tmp_path):
    updater(papers="paper 1", reviews="paper,score 1,3")
    csv_editor("reviews", "paper,score 1,three")
    original_files = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(ConfauditError, match="row 2"):
        updater(papers="paper 1 2", reviews="paper,score 1,4")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == original_files


def test_update_venue_adds_missing_config_keys_only(updater, tmp_path):
    path = tmp_path / "confaudit.toml"
    path.write_text(
        '# Ours\nname = "Mine"\n[platform]\nstage = 1 # note\n[properties.a]\ncolumn = "a" # why\n'
    )
    remote_config = Config(
        name="Theirs",
        accept_score=6,
        decisions=Decisions(accept=("Oral",)),
        properties={"a": Property("b", at_most=1)},
        platform={"stage": 2},
    )
    config = updater(remote_config, papers="paper 1").venue.config
    assert (config.name, config.accept_score, config.decisions.accept) == ("Mine", 6, ("Oral",))
    assert (config.properties, config.platform) == ({"a": Property("a")}, {"stage": 2})
    assert all(comment in path.read_text() for comment in ("# Ours", "# note", "# why"))


def test_update_venue_appends_new_decision_labels(updater):
    updater(Config(decisions=Decisions(accept=("A",), reject=("B",))), papers="paper 1")
    update = updater(Config(decisions=Decisions(accept=("b", "C"), withdrawn=("D",))), papers="paper 1")
    assert update.venue.config.decisions == Decisions(accept=("A", "C"), reject=("B",), withdrawn=("D",))


def test_update_venue_merges_review_added_on_both_sides_after_local_deletion(updater, csv_editor, csv_reader):
    updater(reviews="paper,score,reviewer 1,3,a")
    csv_editor("reviews", "paper,score,reviewer 1,5,b")
    updater(reviews="paper,score,reviewer 1,3,a 1,5,b")
    assert csv_reader("reviews") == "paper,score,reviewer 1,5,b"


def test_update_venue_keeps_added_review_when_platform_removes_deleted_one(updater, csv_editor, csv_reader):
    updater(reviews="paper,score,reviewer 1,3,a 1,4,c")
    csv_editor("reviews", "paper,score,reviewer 1,3,b 1,4,c")
    updater(reviews="paper,score,reviewer 1,4,c")
    assert csv_reader("reviews") == "paper,score,reviewer 1,3,b 1,4,c"


def test_update_venue_follows_review_with_corrected_reviewer_by_timestamp(updater, csv_editor):
    updater(reviews="paper,score,reviewer,submitted 1,3,typo,2024-01-01T09:30")
    csv_editor("reviews", "paper,score,reviewer,submitted 1,3,a,2024-01-01T09:30")
    reviews = updater(reviews="paper,score,reviewer,submitted 1,6,typo,2024-01-01T09:30").venue.reviews
    assert reviews[["reviewer", "score"]].to_numpy().tolist() == [["a", 6]]


def test_update_venue_merges_author_added_on_both_sides_after_local_deletion(updater, csv_editor, csv_reader):
    updater(authors="paper,position,author 1,1,a@x")
    csv_editor("authors", "paper,position,author 1,1,b@x")
    updater(authors="paper,position,author 1,1,a@x 1,2,b@x")
    assert csv_reader("authors") == "paper,position,author 1,1,b@x"


SCORES = st.dictionaries(st.sampled_from("abcde"), st.integers(1, 3))


@given(base=SCORES, local=SCORES, remote=SCORES, submitted=st.sampled_from([None, "2024-01-01"]))
def test_update_venue_matches_dictionary_merge_oracle(base, local, remote, submitted, tmp_path_factory):
    def build_reviews(scores):
        rows = [("1", key, score, submitted) for key, score in scores.items()]
        return pd.DataFrame(rows, columns=["paper", "reviewer", "score", "submitted"])

    directory = tmp_path_factory.mktemp("venue")
    update_venue(directory, Venue(reviews=build_reviews(base)))
    build_reviews(local).to_csv(directory / "reviews.csv", index=False)
    merged = update_venue(directory, Venue(reviews=build_reviews(remote))).venue.reviews
    expected = {key: (remote if local.get(key) == base.get(key) else local).get(key) for key in "abcde"}
    removed_remotely = base.keys() - remote.keys()
    assert dict(zip(merged["reviewer"], merged["score"], strict=True)) == {
        key: score for key, score in expected.items() if score and key not in removed_remotely
    }
