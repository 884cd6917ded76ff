"""`push` and `verify` on invitations that openreview-py builds, because the stand-in's are simplified."""

import datetime

import pytest
from openreview import stages
from openreview.venue import Venue, matching

from tests.openreview.standin.seeded import CHAIR_EMAIL, VENUE_ID, format_paper_group
from tests.openreview.standin.site import SUPPORT_GROUP

ASSIGNED_REVIEWERS = stages.CommentStage.Readers.REVIEWERS_ASSIGNED
ASSIGNED_AREA_CHAIRS = stages.CommentStage.Readers.AREA_CHAIRS_ASSIGNED


def get_relative_time(*, days):
    return datetime.datetime.now() + datetime.timedelta(days=days)


def build_openreview_venue(harness):
    venue = Venue(harness.create_client(CHAIR_EMAIL), VENUE_ID, SUPPORT_GROUP)
    venue.use_area_chairs = venue.use_senior_area_chairs = True
    venue.submission_stage = stages.SubmissionStage(due_date=get_relative_time(days=-9), double_blind=True)
    return venue


def test_push_conforms_to_real_configuration_form_and_edge_template(harness_factory):
    harness = harness_factory().prepare_experiment()
    venue = build_openreview_venue(harness)
    matching_setup = matching.Matching(venue, venue.client.get_group(f"{VENUE_ID}/Reviewers"))
    matching_setup._build_config_invitation({})
    matching_setup._create_edge_invitation(f"{VENUE_ID}/Reviewers/-/Proposed_Assignment")
    assert harness.run_push(apply=True).added == 48
    edge = harness.conference.get_proposed_edges()[0]
    template = venue.client.get_invitation(f"{VENUE_ID}/Reviewers/-/Proposed_Assignment")
    assert edge["readers"] == matching_setup._get_edge_readers(template, edge["tail"], number=1)
    assert format_paper_group(1, "Senior_Area_Chairs") in edge["readers"]


@pytest.mark.parametrize("has_ethics_stage", [False, True])
@pytest.mark.parametrize("readers", stages.ReviewStage.Readers)
def test_verify_passes_real_review_form_only_when_restricted_to_signer(
    harness_factory, readers, has_ethics_stage
):
    harness = harness_factory().deploy_and_reveal()
    venue = build_openreview_venue(harness)
    venue.ethics_review_stage = stages.EthicsReviewStage() if has_ethics_stage else None
    venue.review_stage = stages.ReviewStage(
        start_date=get_relative_time(days=-1),
        due_date=get_relative_time(days=9),
        release_to_reviewers=readers,
    )
    venue.invitation_builder.set_review_invitation()
    is_restricted = readers is stages.ReviewStage.Readers.REVIEWER_SIGNATURE
    assert {name: status for name, (status, *_) in harness.find_unpassed_checks().items()} == (
        {} if is_restricted else {"forms": "failed"}
    )


def test_verify_flags_only_real_stages_that_break_blinding(harness_factory):
    harness = harness_factory().deploy_and_reveal()
    venue = build_openreview_venue(harness)
    builder = venue.invitation_builder
    venue.meta_review_stage = stages.MetaReviewStage(
        start_date=get_relative_time(days=-1), due_date=get_relative_time(days=50)
    )
    venue.decision_stage = stages.DecisionStage(
        start_date=get_relative_time(days=-1), due_date=get_relative_time(days=60)
    )
    venue.comment_stage = stages.CommentStage(
        start_date=get_relative_time(days=-1), invitees=[ASSIGNED_AREA_CHAIRS], readers=[ASSIGNED_AREA_CHAIRS]
    )
    for stage_name in (
        "meta_review",
        "decision",
        "official_comment",
        "withdrawal",
        "desk_rejection",
        "post_submission",
    ):
        getattr(builder, f"set_{stage_name}_invitation")()
    assert harness.find_unpassed_checks() == {}

    for reader_selection in (False, True):
        venue.comment_stage = stages.CommentStage(
            start_date=get_relative_time(days=3),
            readers=[ASSIGNED_REVIEWERS],
            reader_selection=reader_selection,
        )
        builder.set_official_comment_invitation()
        assert "Official_Comment opens on" in harness.run_verify().checks["schedule"].message
    venue.submission_revision_stage = stages.SubmissionRevisionStage(
        start_date=get_relative_time(days=-1), due_date=get_relative_time(days=3)
    )
    builder.set_submission_revision_invitation()
    builder.set_submission_change_invitation("Hide_Again", harness.site.get_time_ms() + 60_000)
    message = harness.run_verify().checks["schedule"].message
    assert "Revision is open, and an author's revision resets" in message
    assert "Hide_Again will run" in message
