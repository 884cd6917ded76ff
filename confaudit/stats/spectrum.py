"""The spectrum of the covariance that reviewers' offsets give to differences between reviews of one paper.

That covariance is K = C Z Z' C, where C centres reviews within papers and Z maps reviewers to reviews. Its
nonzero eigenvalues are those of L = Z' C Z, the Laplacian of the graph of reviewers who share papers.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from confaudit.arrays import FloatArray, IndexArray
from confaudit.stats.score_arrays import ScoreArrays

_MAX_DENSE_REVIEWERS = 300
_MIN_EIGENVALUE = 1e-9


@dataclass(frozen=True)
class Quadrature:
    """Evaluates a sum over the eigenvalues of K as `weights @ f(nodes)`."""

    nodes: FloatArray
    weights: FloatArray


@dataclass(frozen=True)
class Spectrum:
    trace: Quadrature
    """Gives the trace of f(K) over the degrees of freedom within papers."""
    quadratic_form: Quadrature
    """Gives y' f(K) y, where y is the scores' deviations from their papers' means."""
    variance_factor: float
    """The factor by which an approximate `trace` can raise the variance of an estimate. 1 if it is exact."""


def compute_spectrum(sample: ScoreArrays, reviewer: IndexArray) -> Spectrum:
    """Exact for few reviewers. Otherwise use Lanczos quadrature, in time linear in the review count."""
    loads, degrees_of_freedom = np.bincount(reviewer), sample.score.size - len(sample)
    incidence = sparse.csr_array((sample.review_counts[sample.paper] ** -0.5, (sample.paper, reviewer)))
    totals, sum_of_squares = np.bincount(reviewer, sample.deviations), sample.sums_of_squares.sum()
    if loads.size <= _MAX_DENSE_REVIEWERS:
        nodes, vectors = np.linalg.eigh(np.diag(loads) - (incidence.T @ incidence).toarray())
        quadratic_form = _convert_quadrature(nodes, (totals @ vectors) ** 2, sum_of_squares)
        return Spectrum(_convert_quadrature(nodes, nodes, degrees_of_freedom), quadratic_form, 1.0)

    probe_count = int(np.clip(40_000 // loads.size, 8, 32))
    probes = [replace(sample, score=signs).deviations for signs in _hash_signs(probe_count, reviewer.size)]
    starts = np.column_stack([totals, *(np.bincount(reviewer, probe) for probe in probes)])
    # Convergence depends on the root of the largest eigenvalue, which is at most the largest load.
    step_count = int(np.clip(4 * np.sqrt(loads.max()), 14, 60))
    nodes, weights = _run_lanczos(
        lambda vectors: loads[:, None] * vectors - incidence.T @ (incidence @ vectors), starts, step_count
    )
    probe_weights = weights[1:].ravel() * degrees_of_freedom / sum(probe @ probe for probe in probes)
    return Spectrum(
        _convert_quadrature(nodes[1:].ravel(), probe_weights, degrees_of_freedom),
        _convert_quadrature(nodes[0], weights[0], sum_of_squares),
        1 + 1 / probe_count,
    )


def _convert_quadrature(nodes: FloatArray, weights: FloatArray, total_weight: float) -> Quadrature:
    """Convert a rule for L and Z'y into one for K and y. The rest of `total_weight` has the eigenvalue 0."""
    is_positive = nodes > _MIN_EIGENVALUE
    weights = weights[is_positive] / nodes[is_positive]
    return Quadrature(
        np.append(nodes[is_positive], 0), np.append(weights, max(total_weight - weights.sum(), 0))
    )


def _hash_signs(row_count: int, column_count: int) -> FloatArray:
    """Return pseudorandom signs from the bits of SplitMix64, which depend on no seed and no library."""
    state = np.arange(1, column_count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> 27)) * np.uint64(0x94D049BB133111EB)
    state ^= state >> 31
    return ((state >> np.arange(row_count, dtype=np.uint64)[:, None]) & 1) * 2.0 - 1


def _run_lanczos(
    apply_matrix: Callable[[FloatArray], FloatArray], starts: FloatArray, step_count: int
) -> tuple[FloatArray, FloatArray]:
    """Return Gauss nodes and weights for x' f(matrix) x, with a row for each column x of `starts`."""
    norms = np.linalg.norm(starts, axis=0)
    previous, current, beta = np.zeros_like(starts), starts / np.where(norms > 0, norms, 1), norms
    tridiagonal = np.zeros((norms.size, step_count + 1, step_count + 1))
    for step in range(step_count):
        residual = apply_matrix(current) - beta * previous
        alpha = np.einsum("ij,ij->j", residual, current)
        residual -= alpha * current
        beta = np.sqrt(np.einsum("ij,ij->j", residual, residual))
        tridiagonal[:, step, step], tridiagonal[:, step + 1, step] = alpha, beta
        # A zero residual means that the rule is already exact, so the later vectors are zero.
        previous, current = current, residual / np.where(beta > _MIN_EIGENVALUE, beta, np.inf)
    nodes, vectors = np.linalg.eigh(tridiagonal[:, :-1, :-1])
    return nodes, (norms[:, None] * vectors[:, 0]) ** 2
