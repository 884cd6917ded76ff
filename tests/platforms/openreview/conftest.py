"""Fixtures that start a stand-in on loopback. By default, no test here connects to any other server."""

import os
from contextlib import ExitStack

import pytest

from tests.platforms.openreview.harness import OpenReviewHarness


@pytest.fixture(autouse=True)
def isolated_credentials(request, monkeypatch, tmp_path):
    """An empty token cache and, except for the opt-in dev site test, no `OPENREVIEW_*` variables."""
    monkeypatch.setenv("CONFAUDIT_CACHE", str(tmp_path / "cache"))
    if request.path.name != "test_dev_site.py":
        for name in [name for name in os.environ if name.startswith("OPENREVIEW_")]:
            monkeypatch.delenv(name)


@pytest.fixture
def harness_factory(tmp_path, monkeypatch):
    """A function that starts an `OpenReviewHarness`. It takes the arguments after `venue_directory`."""
    with ExitStack() as stack:

        def start_harness(*arguments, **options):
            harness = stack.enter_context(OpenReviewHarness(tmp_path / "venue", *arguments, **options))
            for name, value in harness.environment.items():
                monkeypatch.setenv(name, value)
            return harness

        yield start_harness


@pytest.fixture(params=[False, True], ids=["classic", "workflow"])
def is_workflow(request):
    return request.param
