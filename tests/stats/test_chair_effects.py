import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special

from confaudit.stats.chair_effects import fit_leniency
from tests.analysis.decisions.known_decisions import simulate_decided_venue

pytestmark = pytest.mark.filterwarnings("error")


def test_fit_leniency_matches_gauss_hermite_maximum_likelihood():
    venue = simulate_decided_venue(1, chair_spread=0.6)
    chair_ids = pd.factorize(venue.papers["area_chair"])[0]
    scores, accepted = (
        venue.paper_scores["mean"].to_numpy(),
        (venue.outcomes == "accept").to_numpy(dtype=float),
    )
    nodes, weights = np.polynomial.hermite_e.hermegauss(80)

    def compute_loss(parameters):
        slope, intercept, spread = parameters
        log_odds = intercept + slope * (scores[:, None] + spread * nodes)
        likelihood = special.expit((2 * accepted - 1)[:, None] * log_odds)
        return -sum(np.log(likelihood[chair_ids == c].prod(axis=0) @ weights) for c in range(25))

    oracle = optimize.minimize(compute_loss, [3, -16, 0.5]).x[2]
    spread = fit_leniency(chair_ids, scores, accepted, np.array([2.5, -13]), np.zeros(500, dtype=int))
    assert spread.interval.estimate == pytest.approx(oracle, abs=0.005)
