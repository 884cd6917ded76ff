import numpy as np
import pytest

from confaudit import Scenario
from confaudit.jobs.load import load_context
from confaudit.simulation.fitting import fit_noise_parameters, fit_size_parameters
from tests.simulation.venues import simulate_venue


@pytest.mark.parametrize("scale", [tuple(range(1, 11)), (1, 3, 6, 8), ()])
def test_fit_noise_parameters_recovers_scenario_from_reviews(scale):
    expected = Scenario(6000, 3600, 3, 0.2, paper_sd=1.1, reviewer_sd=0.9, noise_sd=1.2, scale=scale)
    venue, _ = simulate_venue(expected, np.random.default_rng(0))
    fitted = fit_noise_parameters(load_context(venue), fit_size_parameters(venue, Scenario(), venue.reviews))
    exact_fields = ("papers", "reviewers", "reviews_per_paper", "group_share", "scale")
    assert [getattr(fitted, name) for name in exact_fields] == [
        getattr(expected, name) for name in exact_fields
    ]
    for name in ("mean", "group_quality", "paper_sd", "reviewer_sd", "noise_sd"):
        assert getattr(fitted, name) == pytest.approx(getattr(expected, name), abs=0.13), name
