"""After a failed request, `pull` either completes or raises a specific error and changes no file."""

import math
import time

import pytest

from confaudit.errors import ConfauditError

TRANSIENT_FAULTS = (429, 500, 503, "hang", "truncate", "expire")


def read_csv_files(harness):
    return {path.name: data for path, data in harness.read_files().items() if path.suffix == ".csv"}


@pytest.mark.parametrize("kind", TRANSIENT_FAULTS)
def test_pull_writes_same_tables_after_transient_fault(harness_factory, tmp_path, kind, caplog):
    harness = harness_factory(stage="decided")
    harness.server.api.max_page_size = 5
    harness.run_pull()
    expected_files = read_csv_files(harness)
    harness.venue_directory = tmp_path / "second"
    faults = [
        harness.server.inject_fault(kind, route, skip_count=1)
        for route in ("GET /notes", "POST /profiles/search")
    ]
    harness.update_login(timeout=0.3 if kind == "hang" else 60).run_pull()
    assert all(fault.triggered.is_set() for fault in faults)
    assert read_csv_files(harness) == expected_files
    assert kind == "expire" or "trying again" in caplog.text


@pytest.mark.parametrize(
    ("kind", "message"),
    [(429, "rate limit"), (502, "502"), ("hang", "timeout after"), (403, "refused to let this account read")],
)
def test_pull_raises_on_persistent_fault_and_resumes_on_rerun(paged_harness, kind, message):
    files_before, default_login = paged_harness.read_files(), paged_harness.login
    fault = paged_harness.server.inject_fault(kind, "GET /notes", skip_count=2, failure_count=math.inf)
    with pytest.raises(ConfauditError, match=message):
        paged_harness.update_login(timeout=0.2 if kind == "hang" else 60, longest_wait=0.2).run_pull()
    assert paged_harness.read_files() == files_before
    fault.failure_count, paged_harness.login = 0, default_login
    paged_harness.server.request_log.clear()
    assert len(paged_harness.run_pull().venue.reviews) == 48
    assert paged_harness.server.count_requests("GET /notes") == 2


@pytest.mark.parametrize("use_header", [False, True])
def test_pull_waits_for_rate_limit_reset(harness_factory, use_header):
    harness = harness_factory()
    harness.server.inject_fault(
        429, "POST /login", retry_delay_seconds=1 if use_header else 0.4, use_retry_after_header=use_header
    )
    start_time = time.monotonic()
    harness.run_pull()
    assert time.monotonic() - start_time >= (1 if use_header else 0.39)


def test_pull_reports_table_unreadable_and_preserves_its_file_on_403(paged_harness):
    bids_before = read_csv_files(paged_harness)["bids.csv"]
    paged_harness.server.inject_fault(403, "GET /edges", query_substring="/Bid")
    assert list(paged_harness.run_pull().unreadable) == ["bids"]
    assert read_csv_files(paged_harness)["bids.csv"] == bids_before


def test_pull_reports_profiles_unreadable_and_bidding_unverified_on_403(harness_factory):
    harness = harness_factory()
    harness.server.inject_fault(403, "POST /profiles/search", failure_count=math.inf)
    pull_result = harness.run_pull()
    assert "profiles" in pull_result.unreadable
    assert not pull_result.bidding_verification.passed


def test_pull_raises_when_pages_total_less_than_count(paged_harness):
    files_before = paged_harness.read_files()
    last_paper = max(paged_harness.conference.papers.values(), key=lambda paper: paper["id"])
    paged_harness.server.inject_fault(lambda: last_paper.update(ddate=1), "GET /notes", skip_count=1)
    with pytest.raises(ConfauditError, match="counted 12 submissions but sent 11"):
        paged_harness.run_pull()
    assert paged_harness.read_files() == files_before
    assert len(paged_harness.run_pull().venue.papers) == 11


def test_pull_renews_expired_impersonation_token(harness_factory):
    harness = harness_factory(stage="reviewed").update_login(as_venue=True)
    harness.server.inject_fault("expire", "GET /notes")
    assert len(harness.run_pull().venue.reviews) == 48
    assert harness.server.count_requests("POST /impersonate") == 2
