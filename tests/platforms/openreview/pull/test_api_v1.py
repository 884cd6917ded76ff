"""`pull` on API v1, with each of ICLR's naming conventions."""

import datetime

import pytest

from confaudit.errors import ConfauditError
from tests.openreview.standin.iclr import build_iclr_site
from tests.openreview.standin.seeded import VISITOR_EMAIL


@pytest.fixture
def harness(harness_factory):
    site, venue_id = build_iclr_site(2020)
    return harness_factory(site=site, venue_id=venue_id)


@pytest.mark.parametrize("year", [2017, 2018, 2019, 2020, 2023])
def test_pull_writes_same_tables_for_each_iclr_year(harness_factory, year):
    site, venue_id = build_iclr_site(year)
    harness = harness_factory(site=site, venue_id=venue_id)
    harness.run_pull()
    venue = harness.read_venue()
    assert venue.outcomes.tolist() == ["accept", "reject", "withdrawn"][: 2 if year == 2017 else 3]
    assert venue.reviews["score"].tolist() == [8, 6, 3, 1]
    assert venue.reviews["reviewer"].tolist() == ["~Rae_Reviewer1", "~Rex_Reviewer1"] * 2
    assert venue.assignments.equals(venue.reviews[["paper", "reviewer"]])
    assert venue.has_data("reviews", "confidence") == (year != 2020)
    assert venue.authors["author"].tolist()[:2] == ["~Ada_Author1", "someone@elsewhere.org"]
    assert venue.authors["institution"][0] == "Early University"
    assert venue.bids["bid"].tolist() == ([] if year == 2017 else [0.5, 0.5])
    assert venue.config.accept_score == 6


def test_pull_omits_authors_and_reviewer_ids_for_public_account(harness):
    pull_result = harness.update_login(username=VISITOR_EMAIL).run_pull()
    assert pull_result.venue.table_names == ("papers", "reviews")
    assert {"authors", "who wrote the reviews"} <= pull_result.unreadable.keys()


def test_pull_reuses_v2_login_for_separate_v1_host(harness):
    harness.server.api.has_separate_v1_host = True
    assert len(harness.update_login(v1_baseurl=f"{harness.server.url}/v1").run_pull().venue.reviews) == 4
    assert [route for route, _ in harness.server.request_log if "login" in route] == ["POST /login"]
    assert harness.server.count_requests("GET /notes") == 0
    assert len(harness.update_login(v1_baseurl=None).run_freeze().reviews) == 4


def test_experiment_commands_raise_on_api_v1(harness):
    harness.run_pull()
    for command in (
        harness.run_verify,
        lambda: harness.run_push(apply=True),
        lambda: harness.run_reveal(undo=True),
    ):
        with pytest.raises(ConfauditError, match="API v1"):
            command()
    with pytest.raises(ConfauditError, match="cannot recover"):
        harness.run_freeze(at=datetime.datetime(2020, 1, 1))
    assert harness.server.get_write_requests() == []
