"""A finished simulated venue, for tests and benchmarks."""

import numpy as np
from numpy.random import Generator

from confaudit.simulation.scenario import GroundTruth, Scenario, draw_assignment, draw_ground_truth
from confaudit.simulation.venues import add_decisions, add_reviews, build_pair_table, draw_submissions
from confaudit.venue.model import Venue


def simulate_venue(
    scenario: Scenario, rng: Generator, name: str = "Simulated venue"
) -> tuple[Venue, GroundTruth]:
    """Return a finished double-blind venue with no experiment, and its latent variables in row order."""
    truth = draw_ground_truth(scenario, rng)
    assignments = build_pair_table(scenario, *draw_assignment(scenario, rng))
    venue = draw_submissions(scenario, truth, rng, name).replace(assignments=assignments)
    venue = add_reviews(venue, scenario, truth, np.zeros(scenario.reviewers, dtype=bool), rng)
    return add_decisions(venue, scenario, truth, rng), truth
