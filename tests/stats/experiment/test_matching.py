import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from confaudit.simulation.scenario import Scenario, draw_assignment
from confaudit.stats.experiment.matching import match_reviews


def draw_reviews(seed, papers, reviewers, *, reviews_per_paper=4, group_share=0.3):
    rng = np.random.default_rng(seed)
    paper, reviewer = draw_assignment(Scenario(papers, reviewers, reviews_per_paper), rng)
    return paper, reviewer, (rng.random(reviewers) < 0.5)[reviewer], (rng.random(papers) < group_share)[paper]


def build_flow_graph(paper, reviewer, single_blind):
    graph = nx.DiGraph()
    graph.add_nodes_from(["source", "sink"])
    for j, i, is_sb in zip(paper.tolist(), reviewer.tolist(), single_blind.tolist(), strict=True):
        path = ["source", i, ("in", j), ("out", j)] if is_sb else [("in", j), ("out", j), i, "sink"]
        nx.add_path(graph, path, capacity=1)
    return graph


def count_greedy_matches(paper, reviewer, single_blind, in_group, rng):
    """Stelmakh et al.'s rule: alternately match a paper of each group to an unused reviewer of each arm."""
    queues = [list(rng.permutation(np.unique(paper[in_group == side]))) for side in (True, False)]
    used_reviewers, match_counts = set(), [0, 0]
    while any(queues):
        for side, queue in enumerate(queues):
            while queue:
                mask = paper == queue.pop()
                available = [set(reviewer[mask & (single_blind == arm)]) - used_reviewers for arm in (1, 0)]
                if all(available):
                    used_reviewers |= {rng.choice(sorted(arm_reviewers)) for arm_reviewers in available}
                    match_counts[side] += 1
                    break
    return match_counts


@given(st.integers(0, 10**6), st.integers(2, 60), st.integers(4, 80), st.integers(1, 4))
def test_match_reviews_is_valid_and_equals_networkx_maximum_flow(seed, papers, reviewers, panel_size):
    reviews = draw_reviews(seed, papers, reviewers, reviews_per_paper=panel_size)
    paper, reviewer, single_blind, _ = reviews
    sb, db = match_reviews(*reviews)
    assert len(sb) == nx.maximum_flow_value(build_flow_graph(paper, reviewer, single_blind), "source", "sink")
    assert single_blind[sb].all() and not single_blind[db].any()
    assert (paper[sb] == paper[db]).all() and len(set(paper[sb])) == len(sb)
    assert len({*reviewer[sb], *reviewer[db]}) == 2 * len(sb)


@pytest.mark.parametrize("group_share", [0.05, 0.15, 0.3, 0.5, 0.85])
@pytest.mark.parametrize("reviewers", [60, 160, 400, 800])
def test_match_reviews_matches_as_many_minority_papers_as_greedy_rule_on_average(reviewers, group_share):
    flow_total, greedy_total = 0, 0
    for seed in range(12):
        *_, in_group = reviews = draw_reviews(seed, 200, reviewers, group_share=group_share)
        sb, _ = match_reviews(*reviews)
        flow_total += min(in_group[sb].sum(), (~in_group[sb]).sum())
        greedy_total += min(count_greedy_matches(*reviews, np.random.default_rng(seed)))
    assert flow_total >= greedy_total


@given(st.integers(0, 10**6))
def test_match_reviews_is_independent_of_review_order(seed):
    reviews, order = draw_reviews(seed, 60, 50), np.random.default_rng(seed).permutation(240)
    assert np.array_equal(
        order[np.array(match_reviews(*(values[order] for values in reviews)))], match_reviews(*reviews)
    )
