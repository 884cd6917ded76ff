"""The `paired` design: pairs of reviewers share a paper, and the arms are randomized within each pair.

A `match` is a row (paper, first reviewer, second reviewer). `pairs` are (paper, reviewer) codes.
"""

from collections import Counter
from dataclasses import replace
from itertools import combinations, groupby
from operator import itemgetter

import numpy as np
import pandas as pd
from numpy.random import Generator

from confaudit.arrays import BoolArray, FloatArray, IntArray
from confaudit.assignment.capacities import compute_capacity
from confaudit.assignment.feasibility import NoAssignmentError, check_totals, ensure_feasible_pairs
from confaudit.assignment.objectives.total_value import find_optimal_pairs
from confaudit.assignment.pair_codes import is_member, merge_codes, select_rows, select_top_per_group
from confaudit.assignment.problem import Problem
from confaudit.errors import ConfauditError
from confaudit.experiment.designs.draw import Draw, check_two_arms

_YES, _NO, _UNKNOWN = range(3)
_MAX_REVIEWERS_PER_PAPER = 12


def draw_paired(problem: Problem, primary: pd.Series, rng: Generator) -> Draw:
    """Fix the matches, draw one uniform bit for each, and assign the other reviews for the maximum value.

    `primary` is the primary property, by paper. The bits are drawn once and no later step can fail, so no
    outcome is rejected. Each paper gets half of its reviewers from each arm (one more from either if their
    number is odd), unless the drawn arms, with the forced pairs, conflicts or loads, make that infeasible.
    """
    check_two_arms(problem)
    optimal_pairs, primary = find_optimal_pairs(problem), primary.reindex(problem.papers)
    groups = np.where(primary.isna(), _UNKNOWN, np.where(primary.fillna(False).to_numpy(bool), _YES, _NO))
    matcher = _ReviewerMatcher(problem, groups, rng)
    matcher.match_co_reviewers(optimal_pairs)
    matcher.match_remaining_reviewers(optimal_pairs)
    matches = np.array(matcher.matches, np.int64).reshape(-1, 3)
    matches, problem = _force_feasible_matches(problem, matches, optimal_pairs, rng)
    if not len(matches):
        raise ConfauditError("No two reviewers can be paired on a paper. Use --design balanced.")
    paper, first, second = matches[matches[:, 0].argsort()].T
    is_first_sb = rng.integers(2, size=len(paper)).astype(bool)
    sb, db = np.where(is_first_sb, first, second), np.where(is_first_sb, second, first)
    single_blind = _complete_arms(problem, sb, db, optimal_pairs, rng)
    try:
        pairs = find_optimal_pairs(problem, single_blind)
    except NoAssignmentError:
        pairs = find_optimal_pairs(problem, single_blind, allow_uneven=True)
    columns = {"paper": problem.papers[paper], "sb": problem.reviewers[sb], "db": problem.reviewers[db]}
    return Draw(problem.reviewers, single_blind, problem.decode_pairs(pairs), pairs=pd.DataFrame(columns))


class _ReviewerMatcher:
    """Builds `matches` greedily. Each reviewer and each paper is in at most one."""

    def __init__(self, problem: Problem, groups: IntArray, rng: Generator) -> None:
        self.problem, self.groups, self.rng = problem, groups, rng
        self.is_reviewer_free, self.is_paper_free = problem.max_loads > 0, np.ones(len(groups), bool)
        self.matches: list[tuple[int, int, int]] = []
        # `_YES` and `_NO` each get half of the matches. Unused quota goes to the other, then to `_UNKNOWN`.
        sizes, match_count = np.bincount(groups, minlength=3).tolist(), int(self.is_reviewer_free.sum()) // 2
        yes_quota = min(sizes[_YES], max(match_count // 2, match_count - sizes[_NO]))
        no_quota = min(sizes[_NO], match_count - yes_quota)
        self.quotas = [yes_quota, no_quota, match_count - yes_quota - no_quota]

    def match_co_reviewers(self, optimal_pairs: IntArray) -> None:
        """Match reviewers who share a paper in `optimal_pairs`, which costs no value.

        Reviewers forced on a paper have priority, because only a match is guaranteed to span both arms. Next
        are those who share the most papers, because one match then splits all of those papers.
        """
        paper, reviewer = self.problem.split_pairs(optimal_pairs)
        is_forced = is_member(optimal_pairs, self.problem.forced_pairs)
        candidates = _list_candidate_matches(paper, reviewer, is_forced, _MAX_REVIEWERS_PER_PAPER)
        shared_counts = Counter((first, second) for _, _, first, second in candidates)
        loads = self.problem.compute_loads(optimal_pairs).tolist()
        candidates = [candidates[index] for index in self.rng.permutation(len(candidates))]
        candidates.sort(key=lambda c: (-c[0], -shared_counts[c[2:]], loads[c[2]] + loads[c[3]]))
        for _, paper_index, first, second in candidates:
            self._add_match(paper_index, first, second)

    def match_remaining_reviewers(self, optimal_pairs: IntArray) -> None:
        """Match the unmatched reviewers, on the papers where that loses the least value."""
        problem, values, capacity = self.problem, self.problem.pair_values, compute_capacity(self.problem)
        self.is_reviewer_free &= capacity.max_loads > 0
        self.is_paper_free &= capacity.required_reviews >= 2
        paper, reviewer = problem.split_pairs(values.pairs)
        is_candidate = self.is_paper_free[paper] & self.is_reviewer_free[reviewer] & (values.values > 0)
        rows = np.flatnonzero(is_candidate)[capacity.is_allowed(values.pairs[is_candidate])]
        ranks = values.values[rows].argsort().argsort()
        rows = rows[select_top_per_group(paper[rows], ranks, _MAX_REVIEWERS_PER_PAPER, self.rng)]
        total_values = np.bincount(problem.split_pairs(optimal_pairs)[0], values.get_values(optimal_pairs))
        mean_values = total_values / problem.reviews_per_paper
        gains = values.values[rows] - mean_values[paper[rows]]
        candidates = _list_candidate_matches(paper[rows], reviewer[rows], gains)
        for _, index, first, second in sorted(candidates, reverse=True):
            self._add_match(index, first, second)
        for use_quota in (True, False):
            order = np.lexsort([self.rng.random(len(mean_values)), mean_values, self.groups == _UNKNOWN])
            for index in order.tolist():
                if not self._is_paper_eligible(index, use_quota):
                    continue
                if len(free_reviewers := np.flatnonzero(self.is_reviewer_free)) < 2:
                    return
                pairs = index * len(problem.reviewers) + free_reviewers
                pairs = self.rng.permutation(pairs[capacity.is_allowed(pairs)])
                if len(top_pairs := pairs[np.argsort(-values.get_values(pairs), kind="stable")[:2]]) == 2:
                    first, second = problem.split_pairs(top_pairs)[1]
                    self._add_match(index, first, second, use_quota=use_quota)

    def _is_paper_eligible(self, paper: int, use_quota: bool) -> bool:
        return bool(self.is_paper_free[paper]) and (self.quotas[self.groups[paper]] > 0 or not use_quota)

    def _add_match(self, paper: int, first: int, second: int, *, use_quota: bool = True) -> None:
        is_free = self.is_reviewer_free
        if is_free[first] and is_free[second] and self._is_paper_eligible(paper, use_quota):
            self.is_paper_free[paper] = is_free[first] = is_free[second] = False
            self.quotas[self.groups[paper]] -= 1
            self.matches.append((paper, first, second))


def _list_candidate_matches(
    paper: IntArray, reviewer: IntArray, weights: BoolArray | FloatArray, limit: int | None = None
) -> list[tuple[float, int, int, int]]:
    """Return (summed weight, *match) for each two of a paper's first `limit` reviewers. `paper` is sorted."""
    rows = zip(paper.tolist(), reviewer.tolist(), weights.tolist(), strict=True)
    return [
        (first_weight + second_weight, paper_index, first, second)
        for paper_index, panel in groupby(rows, itemgetter(0))
        for (_, first, first_weight), (_, second, second_weight) in combinations(list(panel)[:limit], 2)
    ]


def _force_feasible_matches(
    problem: Problem, matches: IntArray, optimal_pairs: IntArray, rng: Generator
) -> tuple[IntArray, Problem]:
    """Drop `matches` until the assignment can be completed. Return the rest, and a problem that forces them.

    Matches within `optimal_pairs` are always feasible, so only the others are dropped.
    """
    drop_count = 1
    while True:
        pairs = (matches[:, :1] * len(problem.reviewers) + matches[:, 1:]).ravel()
        capacity = compute_capacity(replace(problem, forced_pairs=merge_codes(problem.forced_pairs, pairs)))
        try:
            check_totals(capacity)
            allowed_pairs = optimal_pairs[capacity.is_allowed(optimal_pairs)]
            ensure_feasible_pairs(capacity, merge_codes(allowed_pairs, capacity.sample_pairs(2, rng)), rng)
            return matches, capacity.problem
        except NoAssignmentError:
            droppable = np.flatnonzero(~is_member(pairs, optimal_pairs).reshape(-1, 2).all(axis=1))
            matches, drop_count = np.delete(matches, droppable[-drop_count:], axis=0), 2 * drop_count


def _complete_arms(
    problem: Problem, sb: IntArray, db: IntArray, optimum: IntArray, rng: Generator
) -> BoolArray:
    """Add unmatched reviewers to the arms. Balance forced pairs first, then capacity, then `optimum`."""
    paper_count, signs = len(problem.papers), np.zeros(len(problem.reviewers), np.int64)
    signs[sb], signs[db] = 1, -1
    max_loads = np.minimum(problem.max_loads, paper_count)
    slack = (max_loads.sum() - paper_count * problem.reviews_per_paper) // 2
    # Each gap is SB minus DB: in summed maximum loads, in reviewers, and by paper in the panels.
    load_gap, size_gap, panel_gaps = int(signs @ max_loads), 0, []
    for paper, reviewer in map(problem.split_pairs, (problem.forced_pairs, optimum)):
        codes = merge_codes(reviewer * paper_count + paper)
        panel_gaps.append((codes, np.bincount(paper, signs[reviewer], paper_count)))
    unmatched = rng.permutation(np.flatnonzero(signs == 0))
    for reviewer in unmatched[np.argsort(-max_loads[unmatched], kind="stable")]:
        panels = [(select_rows(codes, reviewer[None], paper_count)[1], gaps) for codes, gaps in panel_gaps]
        forced_gap, optimal_gap = (gaps[papers].sum() for papers, gaps in panels)
        critical_gap = load_gap if abs(load_gap) + max_loads[reviewer] > slack else 0
        gap = forced_gap or critical_gap or optimal_gap or load_gap or size_gap or rng.choice([-1, 1])
        signs[reviewer] = sign = -1 if gap > 0 else 1
        load_gap, size_gap = load_gap + sign * max_loads[reviewer], size_gap + sign
        for papers, gaps in panels:
            gaps[papers] += sign
    return signs > 0
