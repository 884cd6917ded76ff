"""When an interrupted `pull` resumes from its cached pages, and when it discards them."""

import os
import stat

import pytest

from confaudit.errors import ConfauditError
from tests.openreview.standin.seeded import CHAIRS_GROUP, VENUE_ID, VISITOR_EMAIL


def test_pull_changes_no_file_when_killed_and_resumes_from_private_cache(paged_harness, tmp_path):
    files_before = paged_harness.read_files()
    paged_harness.kill_command_at_route(
        "GET /groups", "pull", VENUE_ID, "--out", paged_harness.venue_directory, query_substring="prefix"
    )
    assert paged_harness.read_files() == files_before
    assert {stat.S_IMODE(path.stat().st_mode) for path in (tmp_path / "cache").rglob("*")} == {0o600, 0o700}
    paged_harness.server.request_log.clear()
    pull_result = paged_harness.run_pull()
    assert (len(pull_result.venue.reviews), paged_harness.server.count_requests("GET /notes")) == (48, 0)
    assert any("continued" in note for note in pull_result.notes)


@pytest.mark.parametrize("reason", ["restart", "stale"])
def test_pull_discards_checkpoint_when_stale_or_restart_is_set(paged_harness, tmp_path, reason):
    paged_harness.server.inject_fault(403, "GET /notes", skip_count=2)
    with pytest.raises(ConfauditError):
        paged_harness.run_pull()
    (unrelated_directory := tmp_path / "cache" / "resume-2024").mkdir()
    (unrelated_directory / "cv.pdf").touch()
    for path in (tmp_path / "cache").glob("resume-*/*") if reason == "stale" else ():
        os.utime(path, (0, 0))
    paged_harness.server.request_log.clear()
    paged_harness.run_pull(restart=reason == "restart")
    assert paged_harness.server.count_requests("GET /notes") == 4
    assert (unrelated_directory / "cv.pdf").exists()


def test_pull_discards_checkpoint_after_account_becomes_chair(harness_factory):
    harness = harness_factory(stage="decided").update_login(username=VISITOR_EMAIL)
    harness.site.edit_note(harness.conference.papers[1]["id"], {"readers": ["everyone"]})
    harness.server.inject_fault(403, "GET /notes", skip_count=1)
    with pytest.raises(ConfauditError, match="refused"):
        harness.run_pull()
    harness.site.add_members(CHAIRS_GROUP, [VISITOR_EMAIL])
    venue = harness.run_pull().venue
    assert (len(venue.papers), len(venue.reviews)) == (12, 48)


def test_pull_does_not_checkpoint_empty_submission_list(harness_factory):
    harness = harness_factory()
    notes, harness.site.notes = harness.site.notes, {}
    with pytest.raises(ConfauditError, match="no submissions yet"):
        harness.run_pull()
    harness.site.notes = notes
    assert len(harness.run_pull().venue.papers) == 12
