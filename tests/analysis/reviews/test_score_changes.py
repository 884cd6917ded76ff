import datetime

import numpy as np
import pytest
import statsmodels.api as sm

from confaudit.experiment.freeze import Freeze, Stamp
from confaudit.simulation.scenario import Scenario
from tests.analysis.reviews.review_scenarios import build_venue, run_review_analyses
from tests.simulation.venues import simulate_venue

FREEZE_TIME = datetime.datetime(2026, 11, 1, 12, tzinfo=datetime.UTC)


def run_score_changes(frozen_venue, current_venue, **context_options):
    freeze = Freeze(frozen_venue.reviews, Stamp("frozen.csv", "", FREEZE_TIME, FREEZE_TIME, "reviews.csv"))
    return run_review_analyses(current_venue, "score_changes", freeze=freeze, **context_options)


@pytest.fixture(scope="module")
def venue():
    return simulate_venue(Scenario(papers=100, reviewers=80), np.random.default_rng(0))[0]


def test_score_changes_match_clustered_least_squares_with_reviewer_ids(venue):
    shifts = np.random.default_rng(1).choice([-1, 0, 0, 0, 1, 2], 400)
    updated = venue.reviews.assign(score=venue.reviews["score"] + shifts)
    updated.loc[:39, "reviewer"] += "-replacement"
    audit, shifts = run_score_changes(venue, venue.replace(reviews=updated)), shifts[40:]
    changed, shift = audit.find("score_changes", "changed"), audit.find("score_changes", "shift")
    assert (changed.estimate, changed.n) == (pytest.approx(np.mean(shifts != 0)), 360)
    expected_counts = {
        "raised": np.sum(shifts > 0),
        "lowered": np.sum(shifts < 0),
        "added": 40,
        "removed": 40,
    }
    assert changed.details == {"as_of": FREEZE_TIME.isoformat(), **expected_counts}
    clusters = {"groups": np.arange(360) // 4}
    fit = sm.OLS(shifts, np.ones(360)).fit(cov_type="cluster", cov_kwds=clusters, use_t=True)
    assert (shift.ci_low, shift.ci_high) == pytest.approx(tuple(fit.conf_int()[0]))
    assert "40 reviews added" in audit.left_out[0].reason


def test_score_changes_minimize_change_count_without_reviewer_ids():
    audit = run_score_changes(build_venue([[1, 3, 6]] * 10), build_venue([[6, 3, 6]] * 6 + [[6, 1, 3]] * 4))
    assert audit.find("score_changes", "changed").estimate == pytest.approx(6 / 30)
    assert audit.find("score_changes", "shift").estimate == pytest.approx(6 * 5 / 30)
    sd_change = np.std([3, 6, 6], ddof=1) - np.std([1, 3, 6], ddof=1)
    assert audit.find("score_changes", "spread").estimate == pytest.approx(0.6 * sd_change)


def test_score_changes_report_zero_and_suppress_small_counts(venue):
    assert run_score_changes(venue, venue).find("score_changes", "changed").estimate == 0
    updated = venue.replace(reviews=venue.reviews.assign(score=venue.reviews["score"] + (np.arange(400) < 8)))
    assert [finding.verdict for finding in run_score_changes(venue, updated).findings] == ["too_few"]
    audit = run_score_changes(venue, updated, confidential=True)
    assert audit.find("score_changes", "changed").details["raised"] == 8


def test_score_changes_suppress_raised_count_when_lowered_count_is_small():
    audit = run_score_changes(build_venue([[3, 3]] * 20), build_venue([[3, 4]] * 19 + [[3, 1]]))
    details = audit.find("score_changes", "changed").details
    assert details["raised"] is None and details["lowered"] is None
