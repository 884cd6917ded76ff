import numpy as np
import pandas as pd
import pytest
from scipy.stats import chisquare

from confaudit import ConfauditError, Scenario
from confaudit.experiment.designs.balanced import draw_balanced, generate_allocations, pick_allocation
from confaudit.simulation.scenario import draw_assignment


def generate_candidates(scenario, topic_size, count):
    """Return `count` candidates, and the number of SB reviewers of each paper in each."""
    rng = np.random.default_rng(0)
    paper, reviewer = draw_assignment(scenario, rng, topic_size)
    candidates = generate_allocations(paper, reviewer, scenario.reviewers, rng, count)
    return candidates, candidates[:, reviewer].reshape(count, scenario.papers, -1).sum(axis=2)


@pytest.mark.parametrize(
    ("paper_count", "reviewer_count", "topic_size"), [(600, 400, 10**6), (600, 400, 50), (3000, 2000, 10**6)]
)
def test_generate_allocations_splits_papers_evenly_at_load_six(paper_count, reviewer_count, topic_size):
    _, counts = generate_candidates(Scenario(paper_count, reviewer_count), topic_size, 200)
    assert (counts == 2).mean(axis=1).min() >= 0.75
    assert (counts % 4 == 0).mean(axis=1).max() <= 0.001


def test_generate_allocations_handles_odd_review_and_reviewer_counts():
    _, counts = generate_candidates(Scenario(301, 227, 3), 50, 200)
    assert np.isin(counts, (1, 2)).mean() > 0.98


@pytest.mark.parametrize(
    ("paper_count", "reviewer_count", "reviews_per_paper"), [(60, 40, 4), (150, 40, 4), (100, 40, 2)]
)
def test_generate_allocations_is_diverse_in_small_venue(paper_count, reviewer_count, reviews_per_paper):
    candidates, _ = generate_candidates(Scenario(paper_count, reviewer_count, reviews_per_paper), 999, 300)
    signs = 2.0 * candidates - 1
    assert np.mean(np.abs(signs @ signs.T) / reviewer_count > 0.8) < 0.02


def test_pick_allocation_is_uniform_over_candidates_and_complements():
    rng, candidates = np.random.default_rng(0), np.eye(5, dtype=bool)
    picks = pd.Series([pick_allocation(candidates, rng).tobytes() for _ in range(3000)]).value_counts()
    assert len(picks) == 10 and chisquare(picks).pvalue > 0.01


def test_draw_balanced_splits_reserves_between_arms():
    assignments = pd.DataFrame({"paper": list("1122"), "reviewer": list("abcd")})
    draw = draw_balanced(assignments, pd.Index(list("abcdwxyz")), np.random.default_rng(0), 100)
    assert draw.single_blind[4:].sum() == 2


def test_draw_balanced_rejects_one_review_per_paper():
    assignments = pd.DataFrame({"paper": list("12"), "reviewer": list("ab")})
    with pytest.raises(ConfauditError, match="at least two"):
        draw_balanced(assignments, pd.Index(list("ab")), np.random.default_rng(0))
