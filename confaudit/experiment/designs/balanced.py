"""The `balanced` design: keep the assignment, and draw the arms from allocations that split papers evenly.

This is covariate-constrained randomization. The method of generating the candidates affects only the power.
The test is exact for any set of candidates, because the selection among them is uniform.
"""

from bisect import bisect
from functools import cache
from itertools import pairwise

import networkx as nx
import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy import sparse

from confaudit.arrays import BoolArray, IndexArray
from confaudit.errors import ConfauditError, format_truncated_list
from confaudit.experiment.designs.draw import Draw
from confaudit.progress import show_progress
from confaudit.venue.identities import build_identity_index, resolve_identities
from confaudit.venue.model import Venue

CANDIDATE_COUNT = 2000
_BATCH_SIZE = 250
_SWEEP_COUNT = 60
_OVERSAMPLING_BUDGET = 24_000
_INITIAL_TEMPERATURE = 1.2
# Annealing ends at the lowest of these that leaves the candidates diverse. Only small venues need over 0.
_FINAL_TEMPERATURES = (0.0, 0.5, 0.6, 0.7, 0.8, 0.9, 1.05, 1.2, 1.4, 1.7, 2.0, 2.5, 3.5, 6.0)


def build_pool(venue: Venue) -> pd.Index:
    """Return the assigned reviewers, as assignments.csv names them, then the reserves: each person once."""
    assigned = sorted(venue.assignments["reviewer"].unique())
    # Passing the assignment as `forced` gives a non-empty pool even if no other table names a reviewer.
    pool = build_identity_index(venue.replace(forced=venue.assignments)).pool
    names = pd.Series([*assigned, *pool], dtype="str")
    persons = resolve_identities(venue, names)
    if duplicates := names[: len(assigned)][persons[: len(assigned)].duplicated(keep=False)].tolist():
        raise ConfauditError(
            f"{venue.origins['assignments'].source} has one person under two names "
            f"({format_truncated_list(duplicates)}), who could be drawn into both arms. Use one name for "
            "each person."
        )
    return pd.Index(names[~persons.duplicated()])


def draw_balanced(
    assignments: pd.DataFrame, pool: pd.Index, rng: Generator, count: int = CANDIDATE_COUNT
) -> Draw:
    """Draw arms for `pool`, which contains every assigned reviewer and any reserves."""
    paper, reviewer = pd.factorize(assignments["paper"])[0], pool.get_indexer(assignments["reviewer"])
    candidates = generate_allocations(paper, reviewer, len(pool), rng, count)
    return Draw(
        pool, pick_allocation(candidates, rng), assignments[["paper", "reviewer"]], candidates=candidates
    )


def pick_allocation(candidates: BoolArray, rng: Generator) -> BoolArray:
    """Select one candidate uniformly, and swap its arms with probability 1/2."""
    return candidates[rng.integers(len(candidates))] ^ bool(rng.integers(2))


def generate_allocations(
    paper: IndexArray, reviewer: IndexArray, reviewer_count: int, rng: Generator, count: int = CANDIDATE_COUNT
) -> BoolArray:
    """Return `count` x `reviewer_count`, True for SB. `paper` and `reviewer` index each planned review."""
    if np.bincount(paper).max(initial=0) < 2:
        raise ConfauditError("No paper has two reviewers, so none can be in both arms. Assign at least two.")
    graph = _CoReviewerGraph(paper, reviewer, reviewer_count)
    # With few reviews annealing is cheap, so generate several times `_BATCH_SIZE` and keep the most even.
    sample_count = int(np.clip(_OVERSAMPLING_BUDGET // len(paper), 1, 6)) * _BATCH_SIZE

    def generate_batch(temperature: float) -> BoolArray:
        return graph.select_most_even(graph.anneal_allocations(temperature, sample_count, rng), _BATCH_SIZE)

    get_first_batch, temperature = cache(generate_batch), _FINAL_TEMPERATURES[0]
    if not _is_diverse(get_first_batch(temperature)):
        index = bisect(_FINAL_TEMPERATURES[:-1], False, lo=1, key=lambda t: _is_diverse(get_first_batch(t)))
        temperature = _FINAL_TEMPERATURES[index]
    batches = [get_first_batch(temperature)]
    with show_progress("Finding balanced allocations", count) as advance:
        while len(batches) * _BATCH_SIZE < count:
            advance(_BATCH_SIZE)
            batches.append(generate_batch(temperature))
    candidates = np.empty((count, reviewer_count), dtype=bool)
    candidates[:, graph.order] = np.hstack(batches).T[:count]
    isolated_reviewers = np.setdiff1d(np.arange(reviewer_count), graph.order)
    alternating_arms = (np.arange(len(isolated_reviewers)) + np.arange(count)[:, None]) % 2 == 0
    candidates[:, isolated_reviewers] = rng.permuted(alternating_arms, axis=1)
    return candidates


def _is_diverse(batch: BoolArray) -> bool:
    """Whether the candidates in `batch` differ enough for a small p-value to be possible.

    Candidates correlated with the drawn one share its signal, which lowers power like few degrees of freedom.
    """
    signs = np.where(batch, np.float32(1), np.float32(-1))
    correlations = (signs.T @ signs / len(signs))[np.triu_indices(signs.shape[1], 1)]
    effective_df = 1 / np.mean(correlations**2)
    return bool(effective_df >= min(15, len(signs) / 2) and np.mean(np.abs(correlations) > 0.8) <= 0.005)


class _CoReviewerGraph:
    """The number of papers that each two reviewers share, in `blocks` of reviewers who share none."""

    def __init__(self, paper: IndexArray, reviewer: IndexArray, reviewer_count: int) -> None:
        shape = reviewer_count, paper.max() + 1
        reviews = sparse.csr_array((np.ones(len(paper), np.int32), (reviewer, paper)), shape)
        pairs = sparse.triu(reviews @ reviews.T, 1, format="coo")
        colours = nx.greedy_color(nx.Graph(zip(pairs.row.tolist(), pairs.col.tolist(), strict=True)))
        self.order = np.array(sorted(colours, key=lambda node: (colours[node], node)), dtype=np.intp)
        weights = (pairs + pairs.T).tocsr()[self.order][:, self.order]
        weights = weights.astype(np.int16 if weights.sum(axis=1).max(initial=0) < 2**14 else np.int32)
        boundaries = np.cumsum([0, *np.bincount(list(colours.values()))])
        self.blocks = [(slice(start, stop), weights[start:stop]) for start, stop in pairwise(boundaries)]
        self.panels = reviews[self.order].T.tocsr()  # Papers x reviewers, in `order`.
        # Reviewers with many co-reviewers need a higher temperature to change arms.
        self.temperature_scale = float(np.sqrt(max(1, weights.sum() / len(self.order) / 15)))

    def anneal_allocations(self, final_temperature: float, count: int, rng: Generator) -> BoolArray:
        """Return reviewers x `count`, by Gibbs sweeps on the sum over papers of (SB - DB reviewers) squared.

        A reviewer moves to the arm with fewer of their co-reviewers, perturbed by logistic noise. Reviewers
        in one block share no paper, so one sparse product updates the block in every candidate.
        """
        dtype = self.blocks[0][1].dtype
        signs = rng.integers(2, size=(len(self.order), count), dtype=dtype) * 2 - 1
        # Sampling noise for each update would cost more than the update, so use random windows of one buffer.
        max_block_size = max(weights.shape[0] for _, weights in self.blocks)
        noise_buffer = rng.logistic(size=max_block_size * count + 16_384).astype(np.float32)
        schedule = np.linspace(max(_INITIAL_TEMPERATURE, final_temperature), final_temperature, _SWEEP_COUNT)
        for temperature in schedule * self.temperature_scale:
            noise = np.ceil(noise_buffer * np.float32(max(temperature, 1e-3))).astype(dtype)
            for rows, weights in self.blocks:
                imbalance, block = weights @ signs, signs[rows]
                start = rng.integers(len(noise) - imbalance.size + 1)
                np.less(imbalance, noise[start : start + imbalance.size].reshape(imbalance.shape), out=block)
                block *= 2
                block -= 1
        return signs > 0

    def select_most_even(self, batch: BoolArray, count: int) -> BoolArray:
        """Select the `count` candidates with the fewest single-arm papers, then the least imbalance."""
        sizes = self.panels.sum(axis=1)[:, None]
        imbalance = np.abs(2 * (self.panels @ batch) - sizes)
        return batch[:, np.lexsort([(imbalance**2).sum(axis=0), (imbalance == sizes).sum(axis=0)])[:count]]
