"""Complete simulated venues, as `Venue` tables."""

import datetime
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from confaudit.arrays import BoolArray, IndexArray
from confaudit.simulation.scenario import GroundTruth, Scenario, draw_decisions, draw_scores
from confaudit.venue.config import Config, Property
from confaudit.venue.model import Venue

_TOPICS = ("theory", "vision", "language", "graphs", "optimization", "fairness")
_DEADLINE = datetime.date(2026, 9, 25)
_INSTITUTION_COUNT = 150


def build_paper_ids(scenario: Scenario) -> pd.Index:
    """Return the ids in the order of the scenario's arrays, which is also a `Venue`'s canonical order."""
    return pd.Index([str(index + 1) for index in range(scenario.papers)], dtype="str")


def build_reviewer_ids(scenario: Scenario) -> pd.Index:
    return pd.Index([f"r{index + 1}" for index in range(scenario.reviewers)], dtype="str")


def build_pair_table(
    scenario: Scenario, paper: IndexArray, reviewer: IndexArray, **extra: Any
) -> pd.DataFrame:
    ids = {"paper": build_paper_ids(scenario)[paper], "reviewer": build_reviewer_ids(scenario)[reviewer]}
    return pd.DataFrame(ids | extra)


def get_pair_indices(scenario: Scenario, pairs: pd.DataFrame) -> tuple[IndexArray, IndexArray]:
    paper = build_paper_ids(scenario).get_indexer(pairs["paper"])
    return paper, build_reviewer_ids(scenario).get_indexer(pairs["reviewer"])


def draw_submissions(scenario: Scenario, truth: GroundTruth, rng: Generator, name: str) -> Venue:
    """Return the venue at its deadline. The property `famous` is `truth.group`; gender has no effect."""
    paper_count, paper_ids, deadline = scenario.papers, build_paper_ids(scenario), np.datetime64(_DEADLINE)
    track = np.where(rng.random(paper_count) < 0.8, "Research", "Applications")
    days_online = rng.exponential(90, paper_count) * (rng.random(paper_count) < 0.4)
    papers = {
        "paper": paper_ids,
        "track": track,
        "topics": np.array(_TOPICS)[np.arange(paper_count) * len(_TOPICS) // paper_count],
        "area_chair": [f"ac{index // 20 + 1}" for index in range(paper_count)],
        "submitted": deadline,
        "first_online": deadline - days_online.astype("timedelta64[D]"),
        "famous": np.where(truth.group, "yes", "no"),
    }
    author_counts = rng.integers(1, 7, paper_count)
    paper = np.repeat(np.arange(paper_count), author_counts)
    institutions = np.array([f"University {index + 1}" for index in range(_INSTITUTION_COUNT)])
    authors = {
        "paper": paper_ids[paper],
        "position": np.arange(paper.size) - (np.cumsum(author_counts) - author_counts)[paper] + 1,
        "institution": rng.choice(institutions, paper_count)[paper],
        "gender": np.where(rng.random(paper.size) < 0.25, "female", "male"),
    }
    female_first_author = Property("gender", "first", one_of=("female",))
    return Venue(
        Config(
            name=name,
            discussion=False,
            accept_score=scenario.accept_score,
            citations_as_of=_DEADLINE + datetime.timedelta(days=365),
            properties={"famous": Property("famous"), "female_first_author": female_first_author},
        ),
        papers=pd.DataFrame(papers),
        authors=pd.DataFrame(authors),
        institutions=pd.DataFrame({"institution": institutions, "rank": np.arange(_INSTITUTION_COUNT) + 1}),
        reviewers=pd.DataFrame({"reviewer": build_reviewer_ids(scenario)}),
    )


def draw_preferences(
    scenario: Scenario, rng: Generator, *, affinities_per_paper: int = 40
) -> dict[str, pd.DataFrame]:
    """Return affinities for the reviewers near each paper's topic, and bids for about a tenth of them."""
    papers, window = np.arange(scenario.papers), min(3 * affinities_per_paper, scenario.reviewers)
    window_starts = papers * (scenario.reviewers - window + 1) // scenario.papers
    offsets = rng.permuted(np.tile(np.arange(window, dtype=np.int32), (len(papers), 1)), axis=1)[
        :, :affinities_per_paper
    ]
    paper, reviewer = papers.repeat(offsets.shape[1]), (window_starts[:, None] + offsets).ravel()
    affinity = rng.beta(2, 3, paper.size).round(4)
    has_bid = rng.random(paper.size) < affinity / 4
    bid = rng.choice(["Very High", "High", "Low"], has_bid.sum(), p=[0.4, 0.5, 0.1])
    return {
        "affinities": build_pair_table(scenario, paper, reviewer, affinity=affinity),
        "bids": build_pair_table(scenario, paper[has_bid], reviewer[has_bid], bid=bid),
    }


def add_reviews(
    venue: Venue, scenario: Scenario, truth: GroundTruth, single_blind: BoolArray, rng: Generator
) -> Venue:
    """Return `venue` with reviews of its assignments. `single_blind` is by reviewer."""
    paper, reviewer = get_pair_indices(scenario, venue.assignments)
    score = draw_scores(scenario, truth, paper, reviewer, single_blind[reviewer], rng)
    return venue.replace(reviews=venue.assignments.assign(score=score)[truth.delivers[reviewer]])


def simulate_discussion(venue: Venue, rng: Generator) -> Venue:
    """Of the scores more than 1 point from their paper's mean, move a quarter 1 point towards it."""
    score = venue.reviews["score"]
    gap = score.groupby(venue.reviews["paper"]).transform("mean") - score
    is_revised = (gap.abs() > 1) & (rng.random(len(score)) < 0.25)
    return venue.replace(reviews=venue.reviews.assign(score=score + np.sign(gap) * is_revised))


def add_decisions(venue: Venue, scenario: Scenario, truth: GroundTruth, rng: Generator) -> Venue:
    """Return `venue` with the area chairs' decisions and one year of citations."""
    accepted = draw_decisions(scenario, truth, venue.paper_scores["mean"].to_numpy(), rng)
    citations = rng.poisson(np.exp(rng.normal(1 + 0.3 * (truth.quality - scenario.mean) + 0.7 * accepted)))
    papers = venue.papers.assign(decision=np.where(accepted, "Accept", "Reject"), citations=citations)
    return venue.replace(papers=papers)
