"""Simulated venues with known area-chair parameters, and functions that run the decision analyses."""

import numpy as np
import pandas as pd

from confaudit import Config, Finding, Property, Scenario, Venue
from confaudit.analysis import registry
from confaudit.analysis.context import Context
from confaudit.simulation.scenario import draw_assignment, draw_decisions, draw_ground_truth, draw_scores

ICLR_SETTINGS = {"papers": 2200, "reviewers": 2000, "reviews_per_paper": 3, "group_share": 0.25}


def simulate_decided_venue(seed=0, *, chair_spread=0.0, **settings):
    """Simulate only papers and reviews, for speed. The one property, `famous`, is the scenario's group."""
    scenario, rng = Scenario(**settings), np.random.default_rng(seed)
    truth = draw_ground_truth(scenario, rng)
    paper_index, reviewer_index = draw_assignment(scenario, rng)
    scores = draw_scores(scenario, truth, paper_index, reviewer_index, False, rng)
    chair_index = rng.permutation(scenario.papers) // 20
    leniency = rng.normal(0, chair_spread, chair_index.max() + 1)[chair_index]
    perceived_scores = np.bincount(paper_index, scores) / np.bincount(paper_index) + leniency
    papers = {
        "paper": np.arange(scenario.papers).astype(str),
        "decision": np.where(draw_decisions(scenario, truth, perceived_scores, rng), "Accept", "Reject"),
        "famous": np.where(truth.group, "yes", "no"),
        "area_chair": [f"chair{index}" for index in chair_index],
    }
    reviews = pd.DataFrame({"paper": paper_index.astype(str), "score": scores})
    return Venue(
        Config(properties={"famous": Property("famous")}), papers=pd.DataFrame(papers), reviews=reviews
    )


def run_analyses(venue, *analysis_names, confidential=False):
    """Return the findings by (analysis, subject), and the omissions' reasons joined into one string."""
    context = Context(venue, confidential=confidential)
    analyses = [a for a in registry.DECISION_ANALYSES if not analysis_names or a.name in analysis_names]
    results = [result for analysis in analyses for result in registry.run_analysis(analysis, context)]
    findings = {(r.analysis, r.subject): r for r in results if isinstance(r, Finding)}
    return findings, " ".join(r.reason for r in results if not isinstance(r, Finding))


def get_single_finding(venue, analysis, **options):
    (finding,) = run_analyses(venue, analysis, **options)[0].values()
    return finding


def set_paper_columns(venue, *properties, **columns):
    """Return `venue` with `columns` set in papers.csv, and the yes/no columns `properties` as properties."""
    config = Config(properties=venue.config.properties | {name: Property(name) for name in properties})
    return venue.replace(config, papers=venue.papers.assign(**columns))
