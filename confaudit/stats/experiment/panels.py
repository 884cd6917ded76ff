"""Remove papers' means and reviewers' leniency from review values, without reference to the arms."""

import math

import numpy as np
from scipy import sparse

from confaudit.arrays import BoolArray, FloatArray, IndexArray

# A fixed count, not a tolerance: any fixed approximation keeps a randomization test exact.
_BACKFIT_ITERATIONS = 4
_PROBE_COUNT = 8
_MIN_RIDGE, _MAX_RIDGE = 0.5, 64


class Panels:
    """Who reviewed which paper. A `values` array has one row for each review, and any number of columns."""

    def __init__(self, paper: IndexArray, reviewer: IndexArray, candidates: BoolArray | FloatArray) -> None:
        self.paper, self.reviewer = paper, reviewer
        review_count, paper_sizes = len(paper), np.maximum(np.bincount(paper), 1)
        self.panel_sizes = paper_sizes[paper]
        column_starts = np.arange(review_count + 1)
        self._average_by_paper = sparse.csc_array(
            (1 / self.panel_sizes, paper, column_starts), (len(paper_sizes), review_count)
        )
        self._sum_by_reviewer = sparse.csc_array(
            (np.ones(review_count), reviewer, column_starts), (candidates.shape[1], review_count)
        )
        self._loads = np.bincount(reviewer, minlength=candidates.shape[1])
        incidence = sparse.csr_array(
            (self.panel_sizes**-0.5, (paper, reviewer)), (len(paper_sizes), len(self._loads))
        )
        self._overlaps = (incidence.T @ incidence).tocsr()
        self._degrees_of_freedom = float((1 - 1 / self.panel_sizes).sum())
        laplacian_norm = (
            self._loads @ (self._loads - 2 * self._overlaps.diagonal()) + (self._overlaps.data**2).sum()
        )
        self._leniency_weight = max(float(laplacian_norm) - self._degrees_of_freedom, 1e-9)
        self._probes = np.asarray(candidates[:_PROBE_COUNT], dtype=float).T
        self._information_by_ridge: dict[float, FloatArray] = {}

    def sum_by_reviewer(self, values: FloatArray) -> FloatArray:
        return self._sum_by_reviewer @ values

    def subtract_paper_means(self, values: FloatArray) -> FloatArray:
        return values - (self._average_by_paper @ values).take(self.paper, axis=0)

    def estimate_leniency_variance(self, deviations: FloatArray) -> float:
        """Estimate it by moments, from one column of values minus their papers' means."""
        totals = self.sum_by_reviewer(deviations)
        return max(float(totals @ totals - deviations @ deviations) / self._leniency_weight, 0)

    def select_ridge(self, deviations: FloatArray) -> float:
        """Return the noise variance over the leniency variance, to the nearest power of 2."""
        leniency = self.estimate_leniency_variance(deviations)
        ratio = deviations @ deviations / self._degrees_of_freedom / leniency - 1 if leniency else math.inf
        return 2.0 ** round(math.log2(min(max(ratio, _MIN_RIDGE), _MAX_RIDGE)))

    def compute_residuals(self, values: FloatArray, ridge: float) -> FloatArray:
        """Return `values` minus fixed paper effects and reviewer effects that are shrunk by `ridge`."""
        totals, weights = (
            self.sum_by_reviewer(self.subtract_paper_means(values)),
            (self._loads + ridge)[:, None],
        )
        leniency = totals / weights
        for _ in range(_BACKFIT_ITERATIONS):
            leniency = (totals + self._overlaps @ leniency) / weights
        return self.subtract_paper_means(values - leniency.take(self.reviewer, axis=0))

    def compute_information(self, ridge: float) -> FloatArray:
        """Return each review's term in the SB sum of residuals under an arm shift of 1, over `_probes`."""
        if ridge not in self._information_by_ridge:
            arms = self._probes.take(self.reviewer, axis=0)
            self._information_by_ridge[ridge] = (arms * self.compute_residuals(arms, ridge)).mean(axis=1)
        return self._information_by_ridge[ridge]
