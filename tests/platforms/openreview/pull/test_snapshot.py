"""`freeze`, from a local directory and from the platform, at the current time or a past one."""

import datetime

import pytest

import confaudit
from confaudit.errors import ConfauditError
from confaudit.experiment.freeze import read_freeze
from tests.openreview.standin.seeded import CHAIR_EMAIL, format_paper_group
from tests.openreview.standin.site import HOUR_MS
from tests.platforms.openreview.harness import collect_rows


def collect_scores(frozen):
    return collect_rows(frozen.reviews, "paper", "reviewer", "score")


def get_past_time(*, hours):
    return datetime.datetime.now(datetime.UTC) - datetime.timedelta(hours=hours)


@pytest.fixture
def reviewed_harness(harness_factory):
    """A venue whose reviews were posted three hours ago, with their scores in `initial_scores`."""
    harness = harness_factory(stage="deployed")
    harness.run_pull()
    harness.site.clock_offset_ms = -3 * HOUR_MS
    harness.conference.write_reviews()
    harness.site.clock_offset_ms = -HOUR_MS
    harness.initial_scores = harness.collect_review_rows("rating")
    return harness


def test_freeze_stores_local_reviews_once_unless_again_is_set(tmp_path, cli):
    (tmp_path / "reviews.csv").write_text("paper,reviewer,score\n1,a,6\n1,b,3\n")
    assert "Froze 2 reviews from reviews.csv" in cli("freeze", tmp_path).stdout
    (tmp_path / "reviews.csv").write_text("paper,reviewer,score\n1,a,5\n")
    assert "--again" in cli("freeze", tmp_path).stderr
    assert "no history" in cli("freeze", tmp_path, "--again", "--at", "2020-01-01 12:00").stderr
    assert "no time of day" in cli("freeze", tmp_path, "--again", "--at", "2020-01-01").stderr
    assert collect_scores(read_freeze(tmp_path)) == {("1", "a", 6), ("1", "b", 3)}
    assert confaudit.freeze(tmp_path, again=True).previous_freeze_count == 1


def test_freeze_stores_platform_reviews_for_pulled_venue(reviewed_harness):
    with pytest.raises(ConfauditError, match="no reviews to freeze"):
        reviewed_harness.run_freeze(local=True)
    assert "review form is still open" in reviewed_harness.run_freeze().notes[0]
    reviewed_harness.conference.run_discussion()
    reviewed_harness.run_pull()
    assert collect_scores(read_freeze(reviewed_harness.venue_directory)) == reviewed_harness.initial_scores
    assert reviewed_harness.server.count_requests("GET /notes/edits") == 0


def test_freeze_warns_without_plan_or_after_decisions(tmp_path, cli):
    (tmp_path / "reviews.csv").write_text("paper,score\n1,6\n")
    for decision, has_decisions in [("", False), ("Not a known label", False), ("Accept", True)]:
        (tmp_path / "papers.csv").write_text(f"paper,decision\n1,{decision}\n")
        stderr = cli("freeze", tmp_path, "--again").stderr
        assert ("after discussion" in stderr, "No arms were drawn" in stderr) == (has_decisions, True)


def test_freeze_warns_of_missing_and_released_reviews(harness_factory):
    harness = harness_factory().deploy_experiment()
    harness.conference.unassign_reviewer(3, harness.get_reviewer(3, arm="DB"))
    harness.conference.write_reviews()
    notes = " ".join(harness.run_freeze().notes)
    assert "1 of the 48 planned reviews are missing" in notes
    assert "each other's" not in notes
    harness.conference.get_reviews(7)[0]["readers"].append(format_paper_group(7, "Reviewers/Submitted"))
    assert "papers 7 can already read each other's reviews" in " ".join(harness.run_freeze(again=True).notes)


def test_freeze_at_reverts_later_edits_additions_and_deletions(reviewed_harness, cli):
    conference = reviewed_harness.conference
    conference.run_discussion()
    reviewed_harness.site.edit_note(
        conference.get_reviews(1)[0]["id"], {"ddate": reviewed_harness.site.get_time_ms()}
    )
    conference.assign_person(2, late_reviewer := conference.add_person("Late"))
    conference.add_review(2, late_reviewer, rating=10)
    cutoff_time = get_past_time(hours=2).astimezone(datetime.timezone(datetime.timedelta(hours=-12)))
    result = cli(
        "freeze", reviewed_harness.venue_directory, "--at", cutoff_time.isoformat(timespec="minutes")
    )
    assert result.exit_code == 0
    frozen = read_freeze(reviewed_harness.venue_directory)
    assert collect_scores(frozen) == reviewed_harness.initial_scores
    assert frozen.stamp.as_of == cutoff_time.replace(second=0, microsecond=0)
    assert len(collect_scores(reviewed_harness.run_freeze(again=True)) - reviewed_harness.initial_scores) > 5


def test_freeze_at_fetches_edits_only_for_reviews_modified_later(reviewed_harness):
    reviewed_harness.conference.set_fields(reviewed_harness.conference.get_reviews(1)[0], rating=11)
    frozen = reviewed_harness.run_freeze(at=get_past_time(hours=2))
    assert collect_scores(frozen) == reviewed_harness.initial_scores
    assert reviewed_harness.server.count_requests("GET /notes/edits") == 1


@pytest.mark.parametrize("history_defect", ["first hidden", "last hidden", "rewritten"])
def test_freeze_at_raises_when_edit_history_is_hidden_or_rewritten(reviewed_harness, history_defect):
    review = reviewed_harness.conference.get_reviews(4)[0]
    reviewed_harness.conference.set_fields(review, rating=11)
    first_edit, last_edit = reviewed_harness.site.edits[review["id"]]
    if history_defect == "rewritten":
        first_edit["tmdate"] = reviewed_harness.site.get_time_ms()
    else:
        (first_edit if history_defect == "first hidden" else last_edit)["readers"] = []
    with pytest.raises(ConfauditError, match=r"cannot be recovered for 1 reviews \(papers 4\)"):
        reviewed_harness.run_freeze(at=get_past_time(hours=2))
    assert read_freeze(reviewed_harness.venue_directory) is None


def test_freeze_skips_deleted_review_but_raises_on_unreadable_review(reviewed_harness):
    reviewed_harness.conference.get_reviews(2)[0]["ddate"] = 1
    assert len(reviewed_harness.run_freeze().reviews) == 47
    reviewed_harness.conference.get_reviews(3)[0]["readers"] = []
    with pytest.raises(ConfauditError, match="Papers 3 have reviews that this account cannot read"):
        reviewed_harness.run_freeze(again=True)


def test_freeze_raises_on_future_time_or_partial_access(reviewed_harness):
    with pytest.raises(ConfauditError, match="is in the future"):
        reviewed_harness.run_freeze(at=get_past_time(hours=-1))
    reviewed_harness.conference.add_paper_member(5, "Authors", CHAIR_EMAIL)
    with pytest.raises(ConfauditError, match="author of paper 5"):
        reviewed_harness.run_freeze()
    with pytest.raises(ConfauditError, match="not a program chair"):
        reviewed_harness.update_login(username=reviewed_harness.conference.reviewers[0]).run_freeze()
    frozen = reviewed_harness.update_login(username=CHAIR_EMAIL, as_venue=True).run_freeze()
    assert collect_scores(frozen) == reviewed_harness.initial_scores
