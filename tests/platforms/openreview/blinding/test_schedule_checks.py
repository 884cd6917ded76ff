"""`verify` on the venue's forms and scheduled steps."""

from tests.openreview.standin import invitations
from tests.openreview.standin.seeded import VENUE_ID
from tests.openreview.standin.site import DAY_MS


def test_verify_fails_default_workflow_schedule(harness_factory):
    harness = harness_factory(workflow=True).deploy_experiment(reschedule_workflow=False)
    check = harness.run_verify().checks["schedule"]
    assert check.status == "failed"
    for step in (
        "Submission_Change_Before_Reviewing will run",
        "Official_Comment opens",
        "Official_Review_Release",
    ):
        assert step in check.message


def test_verify_fails_on_steps_and_forms_that_break_blinding(harness_factory):
    harness = harness_factory().deploy_and_reveal()
    conference, now = harness.conference, harness.site.get_time_ms()
    process_log = harness.site.process_logs[f"{VENUE_ID}/-/Post_Submission"]
    for start_ms, status in enumerate(["error", "running", "ok"]):
        process_log.insert(0, {"status": status, "sdate": start_ms})
        assert harness.find_unpassed_checks() == ({} if status == "ok" else {"schedule": ("failed",)})

    form = {"note": {"content": {"authors": {"value": {}, "readers": [VENUE_ID]}}}, "readers": [VENUE_ID]}
    conference.add_invitation("-/Revision", edit={"invitation": {"cdate": now + DAY_MS, "edit": form}})
    assert "an author's revision resets" in harness.run_verify().checks["schedule"].message
    conference.get_reply_invitation("Revision")["cdate"] = now - DAY_MS
    form |= {"note": {"content": {"authors": {"value": {}}}}, "readers": ["everyone"]}
    assert "revision history" in harness.run_verify().checks["forms"].message
    conference.get_reply_invitation("Revision")["expdate"] = now - 1
    conference.add_invitation("-/Withdrawal", edit=invitations.build_reply_stage(["everyone"], now - DAY_MS))
    assert harness.find_unpassed_checks() == {}

    readers = conference.get_reply_invitation("Official_Review")["edit"]["note"]["readers"]
    for name, status in [("Friends", "unknown"), ("Authors", "failed"), ("Reviewers/Submitted", "failed")]:
        readers[1:2] = invitations.build_paper_group_templates(VENUE_ID, name)
        assert harness.find_unpassed_checks()["forms"][0] == status
