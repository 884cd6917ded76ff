import numpy as np
import pytest

from confaudit.simulation.scenario import Scenario
from confaudit.venue.storage.directory import read_venue
from tests.analysis.reviews.review_scenarios import run_review_analyses
from tests.simulation.venues import simulate_venue

SMALL_SCENARIO = Scenario(papers=80, reviewers=30, reviewer_sd=1.2, no_shows=0.15)


def test_calibration_finds_no_leniency_when_quality_differs_by_reviewer():
    venue, _ = simulate_venue(Scenario(scale=(), reviewer_sd=0), np.random.default_rng(3))
    # Papers with adjacent ids share their reviewers.
    reviews = venue.reviews.assign(score=venue.reviews["score"] + venue.reviews["paper"].astype(int) / 50)
    leniency = run_review_analyses(venue.replace(reviews=reviews), "calibration").find(
        "calibration", "leniency"
    )
    assert leniency.ci_low == 0 and leniency.ci_high < 0.6


def test_calibration_is_too_few_when_reviewer_ids_differ_by_paper():
    venue, _ = simulate_venue(SMALL_SCENARIO, np.random.default_rng(4))
    reviews = venue.reviews.assign(reviewer=venue.reviews["paper"] + venue.reviews["reviewer"])
    audit = run_review_analyses(
        venue.replace(reviews=reviews), "calibration", "paper_scores", confidential=True
    )
    assert audit.find("calibration", "leniency").verdict == "too_few"
    assert not audit.find("paper_scores", "all").details["calibrated"]


def test_calibration_includes_and_counts_reviews_without_reviewer_id():
    venue, _ = simulate_venue(SMALL_SCENARIO, np.random.default_rng(5))
    reviews = venue.reviews.assign(reviewer=venue.reviews["reviewer"].mask(venue.reviews.index < 20))
    audit = run_review_analyses(venue.replace(reviews=reviews), "calibration")
    assert audit.find("calibration", "leniency").details["reviews"] == len(reviews)
    assert "20 reviews" in audit.left_out[0].reason


def test_calibrated_error_equals_raw_error_without_leniency():
    venue, _ = simulate_venue(Scenario(reviewer_sd=0), np.random.default_rng(6))
    details = run_review_analyses(venue, "calibration").find("calibration", "share").details
    assert details["calibrated_error"] == pytest.approx(details["raw_error"], rel=0.01)
    assert details["shrunk_error"] < 0.95 * details["raw_error"]


def test_leniency_interval_is_narrow_despite_one_heavy_load_at_evolang(real_data):
    audit = run_review_analyses(read_venue(real_data / "evolang12"), "calibration")
    leniency = audit.find("calibration", "leniency")
    assert (leniency.ci_low, leniency.ci_high) == pytest.approx((0, 0.42), abs=0.01)
