"""`reveal`, checked against the stand-in's independent implementation of field permissions."""

import copy
import stat
from collections import Counter

import pytest

import confaudit
from confaudit.errors import ConfauditError
from tests.openreview.standin.api import MEMBER_CACHE_PATH
from tests.openreview.standin.seeded import CHAIR_EMAIL, VENUE_ID, format_email, format_paper_group
from tests.platforms.openreview.harness import CONFIG_TOML

GROUP_EDIT_ROUTE = "POST /groups/edits"
CACHE_FLUSH_ROUTE = f"DELETE {MEMBER_CACHE_PATH}"
NOTE_EDIT_ROUTE = "POST /notes/edits"


def copy_paper_contents(harness):
    return {number: copy.deepcopy(paper["content"]) for number, paper in harness.conference.papers.items()}


def test_reveal_previews_applies_idempotently_and_undoes(harness_factory, cli, is_workflow):
    harness = harness_factory(workflow=is_workflow).deploy_experiment()
    expected_contents = copy_paper_contents(harness)
    files_before, writes_before = harness.read_files(), harness.server.get_write_requests()
    assert "would change 12 papers" in cli("reveal", harness.venue_directory).stdout
    assert (harness.read_files(), harness.server.get_write_requests()) == (files_before, writes_before)

    result = cli("reveal", harness.venue_directory, "--apply")
    assert (result.exit_code, "24 granted, 0 withdrawn" in result.stdout) == (0, True)
    assert harness.find_unblinded_pairs() == harness.get_single_blind_pairs()
    edit = harness.site.edits[harness.conference.papers[1]["id"]][-1]
    assert edit["readers"] == [VENUE_ID]
    assert {name: list(field) for name, field in edit["note"]["content"].items()} == {
        name: ["readers"] for name in (["authors"] if is_workflow else ["authors", "authorids"])
    }
    assert stat.S_IMODE((harness.venue_directory / "experiment" / "revealed.json").stat().st_mode) == 0o600
    assert "Nothing to change" in cli("reveal", harness.venue_directory, "--apply").stdout
    assert "would change 12" in cli("reveal", harness.venue_directory, "--undo").stdout
    assert Counter(harness.server.get_write_requests()[len(writes_before) :]) == {
        GROUP_EDIT_ROUTE: 12,
        CACHE_FLUSH_ROUTE: 24,
        NOTE_EDIT_ROUTE: 12,
    }

    harness.conference.withdraw_paper(2)
    assert len(harness.run_reveal(undo=True, apply=True).changed) == 12
    expected_contents[2]["venueid"] = copy_paper_contents(harness)[2]["venueid"]
    assert copy_paper_contents(harness) == expected_contents


def test_reveal_raises_before_randomization_bidding_close_or_deployment(harness_factory):
    harness = harness_factory()
    harness.run_pull()
    with pytest.raises(ConfauditError, match="confaudit randomize"):
        harness.run_reveal(apply=True)
    harness.prepare_experiment()
    with pytest.raises(ConfauditError, match="no record of a reveal"):
        harness.run_reveal(undo=True, apply=True)
    with pytest.raises(ConfauditError, match="Bidding is open until"):
        harness.run_reveal(apply=True)
    del harness.conference.get_invitation("Reviewers/-/Bid")["expdate"]
    with pytest.raises(ConfauditError, match="Bidding has no closing date"):
        harness.run_reveal(apply=True)
    harness.conference.get_invitation("Reviewers/-/Bid")["readers"] = []
    with pytest.raises(ConfauditError, match=r"refused to let this account read .*/Bid"):
        harness.run_reveal(apply=True)
    del harness.site.invitations[f"{VENUE_ID}/Reviewers/-/Bid"]
    with pytest.raises(ConfauditError, match="No paper has reviewers yet"):
        harness.run_reveal(apply=True)
    assert harness.server.get_write_requests() == []


def test_reveal_raises_when_arms_file_was_edited(harness_factory):
    harness = harness_factory().deploy_experiment()
    arms_path = harness.venue_directory / "experiment" / "arms.csv"
    arms_path.write_text(arms_path.read_text().replace(",DB", ",SB"))
    with pytest.raises(ConfauditError, match="differs from the draw"):
        harness.run_reveal(apply=True)
    assert harness.find_unblinded_pairs() == set()


def test_reveal_applies_replacements_and_skips_reviewers_without_arm(harness_factory):
    harness = harness_factory().deploy_and_reveal()
    conference, removed_reviewer = harness.conference, harness.get_reviewer(1, arm="SB")
    anonymous_id = conference.anonymous_ids[1][removed_reviewer]
    conference.unassign_reviewer(1, removed_reviewer)
    new_reviewers = [conference.add_person(name) for name in ("Late", "Later")]
    for new_reviewer in new_reviewers:
        conference.assign_person(1, new_reviewer)
    reveal_result = harness.run_reveal(apply=True)
    assert (reveal_result.changed, reveal_result.granted_count, reveal_result.revoked_count) == (("1",), 0, 1)
    assert "has no arm" in reveal_result.problems[0]
    assert anonymous_id not in harness.site.groups[format_paper_group(1, "Name_Readers")]["members"]
    assert format_paper_group(1, "Name_Readers") not in harness.site.get_principals(removed_reviewer)
    assert not any(conference.has_author_access(new_reviewer, 1) for new_reviewer in new_reviewers)

    arms = confaudit.add_latecomers(harness.venue_directory, new_reviewers).set_index("reviewer")["arm"]
    assert harness.run_reveal(apply=True).problems == ()
    assert [conference.has_author_access(profile_id, 1) for profile_id in new_reviewers] == [
        arms[profile_id] == "SB" for profile_id in new_reviewers
    ]


def test_reveal_reports_and_preserves_readers_added_by_others(harness_factory, cli):
    harness = harness_factory().deploy_experiment()
    conference = harness.conference
    external_readers = [
        VENUE_ID,
        harness.get_anonymous_id(1, arm="DB"),
        harness.get_anonymous_id(1, arm="SB"),
    ]
    for name in ("authors", "authorids"):
        conference.set_field_readers(1, name, external_readers)
    conference.set_field_readers(2, "authors", None)
    result = cli("reveal", harness.venue_directory, "--apply")
    assert result.exit_code == 3
    assert "Papers: 1, 2." in result.stderr
    harness.run_reveal(undo=True, apply=True)
    assert conference.papers[1]["content"]["authors"]["readers"] == external_readers
    assert "readers" not in conference.papers[2]["content"]["authors"]


def test_reveal_skips_reviewer_whose_merged_profiles_are_in_both_arms(harness_factory):
    harness = harness_factory().deploy_experiment()
    single_blind_reviewer = harness.get_reviewer(1, arm="SB")
    double_blind_reviewer = harness.get_reviewer(1, arm="DB")
    harness.site.merge_profiles(double_blind_reviewer, single_blind_reviewer)
    assert "merged profiles" in harness.run_reveal(apply=True).problems[0]
    assert not harness.conference.has_author_access(single_blind_reviewer, 1)


def test_reveal_skips_chair_authored_paper_unless_as_venue(harness_factory):
    harness = harness_factory().deploy_experiment()
    harness.conference.add_paper_member(5, "Authors", CHAIR_EMAIL)
    reveal_result = harness.run_reveal(apply=True)
    assert "5" not in reveal_result.changed
    assert len(reveal_result.problems) == 1
    assert "--as-venue" in reveal_result.problems[0]
    assert set(harness.find_unpassed_checks().values()) == {("unknown", "5")}
    assert harness.update_login(as_venue=True).run_reveal(apply=True).changed == ("5",)
    assert harness.find_unpassed_checks() == {}


def test_reveal_warns_of_scheduled_reset_and_raises_on_concurrent_reset(harness_factory):
    harness = harness_factory(workflow=True).deploy_experiment(reschedule_workflow=False)
    assert "Submission_Change_Before_Reviewing will run" in harness.run_reveal().notes[0]
    harness.server.inject_fault(harness.conference.reset_readers, NOTE_EDIT_ROUTE, skip_count=6)
    with pytest.raises(ConfauditError, match="may be rewriting them"):
        harness.run_reveal(apply=True)


def test_reveal_does_not_disclose_arms_to_readers_of_author_fields(harness_factory):
    harness = harness_factory().deploy_experiment()
    conference = harness.conference
    for reviewer in list(conference.anonymous_ids[2]):
        if harness.experiment.arms[reviewer] == "SB":
            conference.unassign_reviewer(2, reviewer)
    original_readers = {
        number: [VENUE_ID, format_paper_group(number, "Authors"), format_paper_group(number, "Area_Chairs")]
        for number in (1, 2)
    }
    for number, readers in original_readers.items():
        conference.set_field_readers(number, "authors", readers)
    harness.run_reveal(apply=True)
    for username in (
        conference.area_chairs[0],
        conference.author_ids[1][0],
        harness.get_reviewer(1, arm="SB"),
    ):
        client = harness.create_client(username)
        authors = client.get_note(conference.papers[1]["id"]).content["authors"]
        assert authors["readers"] == [*original_readers[1], format_paper_group(1, "Name_Readers")]
        assert client.get_all_groups(prefix=format_paper_group(1, "Name_Readers")) == []
    # Paper 2 has no SB reviewer, but its readers have the same structure.
    authors = conference.papers[2]["content"]["authors"]
    assert authors["readers"] == [*original_readers[2], format_paper_group(2, "Name_Readers")]


def test_reveal_lists_anonymous_ids_when_private_groups_is_false(harness_factory):
    harness = harness_factory().deploy_experiment()
    harness.server.inject_fault(403, GROUP_EDIT_ROUTE, failure_count=12)
    with pytest.raises(ConfauditError, match="private_groups = false"):
        harness.run_reveal(apply=True)
    assert harness.find_unblinded_pairs() == set()
    harness.server.faults.clear()
    harness.server.request_log.clear()
    harness.write_config(f"{CONFIG_TOML}[platform]\nprivate_groups = false\n")
    assert harness.run_reveal(apply=True).granted_count == 24
    assert harness.server.get_write_requests() == [NOTE_EDIT_ROUTE] * 12
    assert harness.find_unblinded_pairs() == harness.get_single_blind_pairs()

    harness.write_config(CONFIG_TOML)
    reveal_result = harness.run_reveal(apply=True)
    assert (len(reveal_result.changed), reveal_result.granted_count, reveal_result.revoked_count) == (
        12,
        0,
        0,
    )
    assert harness.find_unblinded_pairs() == harness.get_single_blind_pairs()
    assert "/Reviewer_" not in str(copy_paper_contents(harness))


def test_reveal_flushes_member_cache_on_rerun_after_flush_fails(harness_factory):
    harness = harness_factory().deploy_and_reveal()
    conference = harness.conference
    added_reviewer = next(
        profile_id
        for profile_id in harness.experiment.plan.single_blind
        if (1, profile_id) not in harness.find_unblinded_pairs()
    )
    conference.assign_person(1, added_reviewer)
    harness.server.inject_fault(403, CACHE_FLUSH_ROUTE)
    with pytest.raises(ConfauditError, match="refused"):
        harness.run_reveal(apply=True)
    assert not conference.has_author_access(added_reviewer, 1)
    assert harness.run_reveal(apply=True).changed == ("1",)
    assert conference.has_author_access(added_reviewer, 1)
    assert harness.run_reveal(apply=True).changed == ()


def test_reveal_raises_when_private_group_has_unexpected_member(harness_factory):
    harness = harness_factory().deploy_and_reveal()
    conference = harness.conference
    conference.add_paper_member(1, "Name_Readers", harness.get_reviewer(1, arm="DB"))
    assert harness.find_unpassed_checks() == {"leaks": ("failed", "1")}
    conference.reset_readers()
    with pytest.raises(ConfauditError, match="Submission1/Name_Readers has members who are not SB"):
        harness.run_reveal(apply=True)
    assert harness.find_unblinded_pairs() == set()


def test_reveal_preserves_arm_and_id_of_reviewer_added_again_by_email(harness_factory):
    harness = harness_factory().deploy_experiment()
    conference = harness.conference
    confaudit.add_latecomers(
        harness.venue_directory, [format_email(profile_id) for profile_id in conference.reviewers]
    )
    assert harness.run_reveal(apply=True).problems == ()
    assert harness.find_unblinded_pairs() == harness.get_single_blind_pairs()
    conference.write_reviews()
    assert set(harness.run_freeze().reviews["reviewer"]) <= set(conference.reviewers)


def test_reveal_retries_transient_faults_and_renews_login_once(harness_factory):
    harness = harness_factory().deploy_experiment()
    for index, kind in enumerate([429, 502, "truncate", "expire"]):
        harness.server.inject_fault(kind, NOTE_EDIT_ROUTE, skip_count=index)
    for route in (GROUP_EDIT_ROUTE, CACHE_FLUSH_ROUTE):
        harness.server.inject_fault(502, route, after_commit=True)
    harness.run_reveal(apply=True)
    assert harness.find_unblinded_pairs() == harness.get_single_blind_pairs()
    assert harness.server.count_requests("POST /login") == 2
