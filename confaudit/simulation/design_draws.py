"""Infinite generators of simulated experiments, drawn by the real designs.

Drawing a design is the slow step, so each generator draws once and then repeats only the randomization.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from numpy.random import Generator

from confaudit.arrays import BoolArray, FloatArray, IndexArray
from confaudit.assignment.objectives.total_value import solve_assignment
from confaudit.assignment.problem import AssignmentOptions, Problem, build_problem
from confaudit.experiment.designs.balanced import CANDIDATE_COUNT, generate_allocations, pick_allocation
from confaudit.experiment.designs.paired import draw_paired
from confaudit.experiment.designs.random_split import draw_random
from confaudit.simulation.reviewer_models import Affinities, ReviewerModel
from confaudit.simulation.scenario import Scenario, draw_assignment
from confaudit.simulation.venues import (
    build_pair_table,
    build_paper_ids,
    build_reviewer_ids,
    get_pair_indices,
)
from confaudit.stats.experiment.matching import match_reviews
from confaudit.stats.experiment.panels import Panels
from confaudit.venue.model import Venue


@dataclass(frozen=True)
class DesignDraw:
    paper: IndexArray
    reviewer: IndexArray
    single_blind: BoolArray
    """By reviewer."""
    candidates: FloatArray | None = None
    panels: Panels | None = None
    """Of all the reviews, shared by the draws of one assignment."""
    pairs: tuple[IndexArray, IndexArray] | None = None
    """The indices of the SB and the DB review of each matched paper, if all reviews are delivered."""
    rematch: bool = False
    """Whether the pairs are selected after the reviews are delivered, so that they can exclude no-shows."""


type DesignSampler = Callable[[ReviewerModel, BoolArray, Generator], Iterator[DesignDraw]]


def sample_balanced(
    model: ReviewerModel, in_group: BoolArray, rng: Generator, *, candidate_count: int = CANDIDATE_COUNT
) -> Iterator[DesignDraw]:
    scenario, affinities = model.scenario, _draw_affinities_before_arms(model, in_group, rng)
    if affinities is None:
        paper, reviewer = draw_assignment(scenario, rng)
    else:
        paper, reviewer = get_pair_indices(
            scenario, solve_assignment(_build_scenario_problem(scenario, affinities))
        )
    candidates = generate_allocations(paper, reviewer, scenario.reviewers, rng, candidate_count)
    float_candidates = candidates.astype(float)
    panels = Panels(paper, reviewer, candidates)
    while True:
        yield DesignDraw(paper, reviewer, pick_allocation(candidates, rng), float_candidates, panels)


sample_balanced_fast = partial(sample_balanced, candidate_count=500)
"""500 candidates resolve a 5% level well enough, in a quarter of the time."""


def sample_paired(model: ReviewerModel, in_group: BoolArray, rng: Generator) -> Iterator[DesignDraw]:
    """Yield draws of the paired reviews only, because the Disagreement test uses no others."""
    scenario, paper_ids = model.scenario, build_paper_ids(model.scenario)
    problem = _build_scenario_problem(scenario, _draw_affinities_before_arms(model, in_group, rng))
    pairs = draw_paired(problem, pd.Series(in_group, paper_ids, "boolean"), rng).pairs
    assert pairs is not None
    paper, sb_indices = np.tile(paper_ids.get_indexer(pairs["paper"]), 2), np.arange(len(pairs))
    members = np.array([build_reviewer_ids(scenario).get_indexer(pairs[arm]) for arm in ("sb", "db")])
    while True:
        shuffled = rng.permuted(members, axis=0)
        single_blind = np.bincount(shuffled[0], minlength=scenario.reviewers) > 0
        yield DesignDraw(paper, shuffled.ravel(), single_blind, pairs=(sb_indices, sb_indices + len(pairs)))


def sample_random(model: ReviewerModel, in_group: BoolArray, rng: Generator) -> Iterator[DesignDraw]:
    """Yield relabellings of one draw: the design treats reviewers, and papers, as exchangeable."""
    scenario = model.scenario
    draw = draw_random(_build_scenario_problem(scenario, None), rng)
    paper, reviewer = get_pair_indices(scenario, draw.assignments)
    pairs = match_reviews(paper, reviewer, draw.single_blind[reviewer], in_group[paper])
    while True:
        paper_map, reviewer_map = np.arange(scenario.papers), rng.permutation(scenario.reviewers)
        for mask in (in_group, ~in_group):
            paper_map[mask] = rng.permutation(paper_map[mask])
        single_blind = draw.single_blind[reviewer_map.argsort()]
        yield DesignDraw(paper_map[paper], reviewer_map[reviewer], single_blind, pairs=pairs, rematch=True)


def sample_split_first(model: ReviewerModel, in_group: BoolArray, rng: Generator) -> Iterator[DesignDraw]:
    """Yield draws of a confounded design: split reviewers, collect bids within arms, assign by affinity."""
    while True:
        single_blind = rng.permutation(model.scenario.reviewers) % 2 == 0
        problem = _build_scenario_problem(model.scenario, model.draw_affinities(in_group, single_blind, rng))
        paper, reviewer = get_pair_indices(model.scenario, solve_assignment(problem, single_blind))
        pairs = match_reviews(paper, reviewer, single_blind[reviewer], in_group[paper])
        yield DesignDraw(paper, reviewer, single_blind, pairs=pairs, rematch=True)


def _draw_affinities_before_arms(
    model: ReviewerModel, in_group: BoolArray, rng: Generator
) -> Affinities | None:
    """Draw the bids that precede the arms in the worst case: every reviewer identifies the authors."""
    return model.draw_affinities(in_group, np.ones(model.scenario.reviewers, dtype=bool), rng)


def _build_scenario_problem(scenario: Scenario, affinities: Affinities | None) -> Problem:
    tables = {
        "papers": pd.DataFrame({"paper": build_paper_ids(scenario)}),
        "reviewers": pd.DataFrame({"reviewer": build_reviewer_ids(scenario)}),
    }
    if affinities is not None:
        paper, reviewer, value = affinities
        tables["affinities"] = build_pair_table(scenario, paper, reviewer, affinity=value)
    return build_problem(
        Venue(None, **tables),
        AssignmentOptions(reviews_per_paper=scenario.reviews_per_paper, max_papers=scenario.load),
    )
