"""Opt-in, on a rehearsal venue at OpenReview's dev site: see docs/openreview.md. It has never been run."""

import os
from pathlib import Path

import openreview
import pytest

import confaudit
from confaudit.experiment.storage import read_experiment
from confaudit.platforms.openreview.client.login import Login
from confaudit.platforms.openreview.settings import read_last_pull

DEV_SITE_URL = "https://api2.dev.openreview.net"

pytestmark = pytest.mark.skipif(
    "CONFAUDIT_DEV_FOLDER" not in os.environ, reason="set CONFAUDIT_DEV_FOLDER to rehearse on the dev site"
)


def fetch_unblinded_papers(reviewer, venue_id):
    password = os.environ["CONFAUDIT_DEV_REVIEWER_PASSWORD"]
    client = openreview.api.OpenReviewClient(DEV_SITE_URL, username=reviewer, password=password)
    notes = client.get_all_notes(invitation=f"{venue_id}/-/Submission", domain=venue_id)
    return {str(note.number) for note in notes if note.authors and reviewer not in note.authorids}


def test_reveal_shows_authors_only_to_single_blind_arm_on_dev_site():
    """This test modifies the rehearsal venue, then reverts the change."""
    venue_directory, login = Path(os.environ["CONFAUDIT_DEV_FOLDER"]), Login(baseurl=DEV_SITE_URL)
    pull_record, experiment = read_last_pull(venue_directory), read_experiment(venue_directory)
    assert pull_record.baseurl == DEV_SITE_URL, (
        "the CONFAUDIT_DEV_FOLDER directory was not pulled from the dev site"
    )
    pairs = experiment.assignments.assign(arm=lambda pairs: pairs["reviewer"].map(experiment.arms))
    single_blind_reviewer, double_blind_reviewer = (
        pairs["reviewer"][pairs["arm"] == arm].iloc[0] for arm in ("SB", "DB")
    )

    assert (
        "assignments" in confaudit.pull(pull_record.venue_id, venue_directory, login=login).venue.table_names
    )
    assert confaudit.push(venue_directory, login=login).configuration_state == "deployed"
    try:
        assert confaudit.reveal(venue_directory, apply=True, login=login).problems == ()
        assert confaudit.reveal(venue_directory, login=login).changed == ()
        checks = confaudit.verify(venue_directory, login=login).checks.values()
        assert [check for check in checks if check.status != "passed"] == []
        expected_papers = set(pairs["paper"][pairs["reviewer"] == single_blind_reviewer])
        assert fetch_unblinded_papers(single_blind_reviewer, pull_record.venue_id) == expected_papers
        assert fetch_unblinded_papers(double_blind_reviewer, pull_record.venue_id) == set()
    finally:
        confaudit.reveal(venue_directory, undo=True, apply=True, login=login)
    assert fetch_unblinded_papers(single_blind_reviewer, pull_record.venue_id) == set()
