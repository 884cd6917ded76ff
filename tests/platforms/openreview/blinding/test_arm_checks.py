"""`verify` after randomization: author access, assignments and replies, by arm."""

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from confaudit.experiment.verification import read_verifications
from tests.openreview.standin.seeded import (
    CHAIRS_GROUP,
    VENUE_ID,
    format_email,
    format_merged_id,
    format_paper_group,
)


def test_verify_lists_reset_papers_until_reveal_is_rerun(harness_factory, is_workflow):
    harness = harness_factory(workflow=is_workflow).deploy_and_reveal()
    assert harness.find_unpassed_checks() == {}
    harness.conference.reset_readers([4, 11])
    assert harness.find_unpassed_checks() == {"reveals": ("failed", "4", "11")}
    harness.server.request_log.clear()
    assert harness.run_reveal(apply=True).changed == ("4", "11")
    assert harness.server.get_write_requests() == ["POST /notes/edits"] * 2
    assert harness.find_unpassed_checks() == {}


def test_verify_fails_and_lists_papers_when_comments_open_early(harness_factory):
    harness = harness_factory().deploy_and_reveal()
    conference = harness.conference
    conference.open_comments()
    assert harness.find_unpassed_checks() == {"forms": ("failed", *map(str, range(1, 13)))}
    anonymous_id = harness.get_anonymous_id(2, arm="SB")
    review = conference.add_review(2, harness.get_reviewer(2, arm="SB"), rating=5)
    conference.add_reply(
        2, "Official_Comment", anonymous_id, [format_paper_group(2, "Reviewers")], replyto=review["id"]
    )
    conference.add_reply(
        5, "Rebuttal", format_paper_group(5, "Authors"), [format_paper_group(5, "Reviewers")]
    )
    conference.add_reply(6, "Official_Comment", CHAIRS_GROUP, [harness.get_anonymous_id(6, arm="DB")])
    assert harness.find_unpassed_checks()["replies"] == ("failed", "2", "5")


def test_verify_fails_on_released_reviews_until_freeze(harness_factory):
    harness = harness_factory().deploy_and_reveal()
    harness.conference.write_reviews()
    assert harness.find_unpassed_checks() == {}
    harness.conference.get_reviews(8)[0]["readers"].append(format_paper_group(8, "Reviewers"))
    assert harness.find_unpassed_checks() == {"replies": ("failed", "8")}
    harness.run_freeze()
    verifications_before = read_verifications(harness.venue_directory)
    assert harness.find_unpassed_checks() == {}
    assert read_verifications(harness.venue_directory) == verifications_before


def test_verify_fails_on_assignment_mismatch_and_reviewer_with_chair_role(harness_factory):
    harness = harness_factory().prepare_experiment()
    assert harness.find_unpassed_checks() == {
        "reveals": ("unknown",),
        "assignment": ("failed", *map(str, range(1, 13))),
    }
    harness.run_push(apply=True)
    conference = harness.conference.advance_to_stage("deployed")
    harness.run_reveal(apply=True)
    removed_reviewer = harness.get_reviewer(1, arm="DB")
    conference.unassign_reviewer(1, removed_reviewer)
    conference.add_edge("Assignment", 2, conference.add_person("Edge_Only"))
    assert harness.find_unpassed_checks() == {"assignment": ("failed", "1", "2")}
    assignments_path = harness.venue_directory / "experiment" / "assignments.csv"
    assignments_path.write_text(assignments_path.read_text().replace(f"\n1,{removed_reviewer}\n", "\n"))
    conference.withdraw_paper(2)
    assert "apart from the replacements" in harness.run_verify().checks["assignment"].message

    chair = harness.get_reviewer(3, arm="DB")
    harness.site.add_members(CHAIRS_GROUP, [chair])
    papers = [
        str(number) for number in conference.get_active_papers() if chair in conference.anonymous_ids[number]
    ]
    assert harness.find_unpassed_checks() == {"other_roles": ("failed", *papers)}


def test_verify_reports_unknown_when_anonymous_group_is_unreadable(harness_factory):
    harness = harness_factory().deploy_and_reveal()
    harness.site.groups[harness.get_anonymous_id(6, arm="SB")]["readers"] = []
    unpassed_checks = harness.find_unpassed_checks()
    assert {"leaks", "reveals", "assignment"} <= unpassed_checks.keys()
    assert set(unpassed_checks.values()) == {("unknown", "6")}


def test_verify_matches_server_permissions_for_arbitrary_readers(harness_factory):
    harness = harness_factory().deploy_and_reveal()
    conference, paper = harness.conference, harness.conference.papers[1]
    aliases = [
        alias
        for reviewer in conference.reviewers[:4]
        for alias in (reviewer, format_merged_id(reviewer), format_email(reviewer))
    ]
    groups = [
        "everyone",
        f"{VENUE_ID}/Reviewers",
        format_paper_group(1, "Reviewers"),
        format_paper_group(2, "Reviewers"),
    ]
    reader_lists = st.lists(
        st.sampled_from([*conference.anonymous_ids[1].values(), *groups, *aliases]), max_size=3
    )
    expected_pairs = {pair for pair in harness.get_single_blind_pairs() if pair[0] == 1}

    @settings(suppress_health_check=list(HealthCheck))
    @given(reader_lists, reader_lists, st.none() | reader_lists)
    def assert_permissions_match(readers, nonreaders, field_readers):
        paper.update(
            readers=[VENUE_ID, *readers], nonreaders=[name for name in nonreaders if name != "everyone"]
        )
        for name in ("authors", "authorids"):
            conference.set_field_readers(
                1, name, None if field_readers is None else [VENUE_ID, *field_readers]
            )
        actual_pairs = {pair for pair in harness.find_unblinded_pairs() if pair[0] == 1}
        mismatches_by_check = {
            "leaks": actual_pairs - expected_pairs,
            "reveals": expected_pairs - actual_pairs,
        }
        assert harness.find_unpassed_checks() == {
            name: ("failed", "1") for name, pairs in mismatches_by_check.items() if pairs
        }

    assert_permissions_match()
