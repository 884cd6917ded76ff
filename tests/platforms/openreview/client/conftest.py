"""A fixture for the tests of interrupted pulls."""

import pytest


@pytest.fixture
def paged_harness(harness_factory):
    """A venue with three pages of submissions, whose reviews were posted after its only pull."""
    harness = harness_factory(stage="deployed")
    harness.server.api.max_page_size = 5
    harness.run_pull()
    harness.conference.write_reviews()
    harness.server.request_log.clear()
    return harness
