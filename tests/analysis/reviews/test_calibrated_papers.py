from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from confaudit.simulation.scenario import Scenario
from tests.analysis.reviews.review_scenarios import run_review_analyses
from tests.simulation.venues import simulate_venue

SMALL_SCENARIO = Scenario(papers=80, reviewers=30, reviewer_sd=1.2, no_shows=0.15)


@pytest.mark.parametrize("scale", [(), (1, 3, 6, 8), tuple(range(1, 11))])
def test_calibrated_scores_are_closer_to_true_quality_than_raw_means(scale):
    venue, truth = simulate_venue(Scenario(papers=1000, reviewers=500, scale=scale), np.random.default_rng(1))
    audit = run_review_analyses(venue, "paper_scores", confidential=True)
    rows = pd.DataFrame(audit.find("paper_scores", "all").details["rows"])
    raw, calibrated = rows["mean"], rows["calibrated"]
    assert np.mean((calibrated - truth.quality) ** 2) < 0.85 * np.mean((raw - truth.quality) ** 2)
    # Shrinkage alone would reduce the error, but would not raise the correlation.
    assert np.corrcoef(calibrated, truth.quality)[0, 1] > np.corrcoef(raw, truth.quality)[0, 1]


def test_decisions_at_odds_lists_reversed_decisions_first():
    venue, _ = simulate_venue(replace(SMALL_SCENARIO, papers=300, reviewers=200), np.random.default_rng(6))
    best, worst, withdrawn = venue.paper_scores["mean"].dropna().sort_values().index[[-1, 0, -2]]
    new_decisions = venue.papers["paper"].map({best: "Reject", worst: "Accept", withdrawn: "Withdrawn"})
    venue = venue.replace(papers=venue.papers.assign(decision=new_decisions.fillna(venue.papers["decision"])))
    audit = run_review_analyses(venue, "paper_scores", confidential=True)
    rows = audit.find("decisions_at_odds", "all").details["rows"]
    assert {row["paper"] for row in rows[:2]} == {best, worst}
    assert all((row["chance"] < 0.5) == (row["decision"] == "Accept") for row in rows)
    assert withdrawn not in {row["paper"] for row in rows}
    assert not run_review_analyses(venue, "paper_scores").findings
