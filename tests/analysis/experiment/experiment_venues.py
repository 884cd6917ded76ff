"""Finished experiments, with and without a plan, and functions that edit their files."""

import json

import numpy as np
import pandas as pd

import confaudit
from confaudit import Config, Property, Scenario, Venue
from confaudit.assignment.problem import AssignmentOptions
from confaudit.experiment.designs.registry import draw_arms
from confaudit.experiment.randomization import plan_experiment
from confaudit.experiment.storage import write_experiment
from confaudit.simulation.scenario import draw_assignment, draw_ground_truth, draw_scores
from confaudit.simulation.venues import build_pair_table, build_paper_ids
from tests.analysis.small_venues import ID_MARKER


def write_planned_experiment(
    directory, *, papers=60, reviewers=40, design="balanced", accept_score=6, panel_size=4, **properties
):
    """Write an experiment in which SB reviewers add 3 points to the famous papers: the odd-indexed ones."""
    rng = np.random.default_rng(0)
    paper_ids = np.array([f"{ID_MARKER}paper{index}" for index in range(papers)])
    reviewer_ids = np.array([f"{ID_MARKER}reviewer{index}" for index in range(reviewers)], dtype=object)
    columns = {"famous": np.where(np.arange(papers) % 2, "yes", "no")} | properties
    panels = rng.permuted(np.tile(reviewer_ids, (papers, 1)), axis=1)[:, :panel_size]
    venue = Venue(
        Config(
            name="Trial", accept_score=accept_score, properties={name: Property(name) for name in columns}
        ),
        papers=pd.DataFrame({"paper": paper_ids, **columns}),
        reviewers=pd.DataFrame({"reviewer": reviewer_ids, "email": reviewer_ids + "@example.org"}),
        assignments=pd.DataFrame({"paper": paper_ids.repeat(panel_size), "reviewer": panels.ravel()}),
    )
    reviews_per_paper, max_papers = (None, None) if design == "balanced" else (panel_size, papers)
    draw = draw_arms(venue, design, AssignmentOptions(reviews_per_paper, max_papers, None, None, None), rng)
    outcome = "scores" if design == "balanced" else "votes"
    experiment = plan_experiment(
        venue, draw, design=design, outcome=outcome, alpha=0.05, bidding="blind", seed=1
    )
    pairs = draw.assignments
    is_favoured = pairs["paper"].isin(paper_ids[1::2]) & (pairs["reviewer"].map(experiment.arms) == "SB")
    reviews = pairs.assign(score=rng.integers(3, 8, len(pairs)) + 3 * is_favoured)
    confaudit.write_venue(venue.replace(reviews=reviews), directory)
    write_experiment(directory, experiment, {})
    return directory


def build_unplanned_experiment(*, bias=0.0, design=None):
    """Return a venue with an `arm` column and no plan. Property a has `bias`, b has none, and c is rare."""
    rng, scenario = np.random.default_rng(0), Scenario(400, 1600, bias=bias)
    truth, (paper, _) = draw_ground_truth(scenario, rng), draw_assignment(scenario, rng)
    single_blind = np.arange(len(paper)) % 2 == 0
    reviewer = rng.permutation(len(paper))
    score = draw_scores(scenario, truth, paper, reviewer, single_blind, rng)
    properties = {"a": truth.group, "b": rng.random(400) < 0.5, "c": np.arange(400) < 3}
    arm = np.where(single_blind, "SB", "DB")
    return Venue(
        Config(accept_score=6, design=design, properties={name: Property(name) for name in properties}),
        papers=pd.DataFrame({"paper": build_paper_ids(scenario), **properties}),
        reviews=build_pair_table(scenario, paper, reviewer, score=score, arm=arm),
    )


def edit_csv(path, transform):
    transform(pd.read_csv(path, dtype=str)).to_csv(path, index=False)


def edit_plan(directory, mutate):
    path = directory / "experiment/plan.json"
    plan = json.loads(path.read_text())
    mutate(plan)
    path.write_text(json.dumps(plan))


def get_omission_reasons(result):
    return {omission.what: omission.reason for omission in result.left_out}
