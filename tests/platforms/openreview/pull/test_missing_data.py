"""How `pull` reports data that the account cannot read."""

import json

import pytest

import confaudit
from confaudit.errors import ConfauditError
from tests.openreview.standin.seeded import CHAIR_EMAIL, VENUE_ID, VISITOR_EMAIL


def test_pull_reports_unreadable_data_and_supports_audit_for_public_account(harness_factory, cli):
    harness = harness_factory(80, stage="decided")
    harness.conference.publish_papers()
    result = cli("pull", VENUE_ID, "--out", harness.venue_directory, "--username", VISITOR_EMAIL)
    assert result.exit_code == 0
    assert (
        "Unreadable: reviewers, assignments, area chairs, bids, affinities, conflicts, loads" in result.stderr
    )
    unreadable = json.loads((harness.venue_directory / "openreview.json").read_text())["unreadable"]
    assert {"papers", "authors", "who wrote the reviews", "gender", "bids"} <= unreadable.keys()
    venue = harness.read_venue()
    assert set(venue.table_names) == {"papers", "reviews", "authors", "institutions"}
    assert set(venue.authors["paper"]) == set(venue.outcomes[venue.outcomes == "accept"].index)
    assert confaudit.audit(harness.venue_directory).find("agreement", "interval").estimate > 0.2


def test_pull_reports_hidden_reviews_and_edges_as_unreadable(harness_factory):
    harness = harness_factory(stage="reviewed")
    for entity in (harness.conference.get_reviews(7)[0], *harness.conference.get_reviewer_edges("Bid")):
        entity["readers"] = []
    unreadable = harness.run_pull().unreadable
    assert list(unreadable) == ["bids", "reviews"]
    assert unreadable["reviews"].endswith("papers 7")


def test_pull_raises_unreadable_error_when_no_submission_is_readable(harness_factory):
    harness = harness_factory().update_login(username=VISITOR_EMAIL)
    with pytest.raises(ConfauditError, match="unreadable"):
        harness.run_pull()
    assert not harness.venue_directory.exists()


def test_pull_does_not_overwrite_directory_when_account_has_less_access(harness_factory):
    harness = harness_factory(stage="decided")
    harness.conference.publish_papers()
    harness.run_pull()
    files_before = harness.read_files()
    with pytest.raises(ConfauditError, match="contains data that this account cannot read"):
        harness.update_login(username=VISITOR_EMAIL).run_pull()
    assert harness.read_files() == files_before


def test_pull_reports_chair_authored_paper_as_unreadable_unless_as_venue(harness_factory):
    harness = harness_factory(stage="reviewed")
    harness.conference.add_paper_member(5, "Authors", CHAIR_EMAIL)
    pull_result = harness.run_pull()
    assert "papers 5 from their authors" in pull_result.unreadable["your own papers"]
    assert "5" not in set(pull_result.venue.reviews["paper"])
    assert harness.server.count_requests("GET /edges") == 6
    pull_result = harness.update_login(as_venue=True).run_pull()
    assert pull_result.unreadable == {}
    assert "5" in set(pull_result.venue.reviews["paper"])
