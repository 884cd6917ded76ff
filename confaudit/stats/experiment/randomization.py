"""Randomization inference for a statistic that is linear in the reviewers' arms.

A "distribution" is such a statistic's value for each allocation: the drawn one at index 0, then the
candidates. An allocation and its complement give opposite values, so only magnitudes are compared.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from confaudit.arrays import BoolArray, FloatArray

# Rounding error must not break a tie between two allocations.
_TIE_FACTOR = 1 - 1e-9
_REVIEWER_BLOCK_SIZE = 512


@dataclass(frozen=True)
class Randomization:
    single_blind: BoolArray
    """The drawn allocation, by reviewer: a row of `candidates`, or its complement."""
    candidates: BoolArray | FloatArray
    """Candidates x reviewers, 1 for SB. Floats use eight times the memory, and avoid a conversion."""

    def compute_distributions(self, reviewer_sums: FloatArray) -> FloatArray:
        """Return the distribution of the sum over SB reviewers, for each column of `reviewer_sums`.

        Each column must add up to 0, so that this sum is half of SB minus DB.
        """
        totals = np.zeros((len(self.candidates) + 1, reviewer_sums.shape[1]))
        totals[0] = self.single_blind @ reviewer_sums
        for start in range(0, len(reviewer_sums), _REVIEWER_BLOCK_SIZE):
            block = slice(start, start + _REVIEWER_BLOCK_SIZE)
            totals[1:] += self.candidates[:, block].astype(float, copy=False) @ reviewer_sums[block]
        return totals.T.copy()


def _standardize_magnitudes(distribution: FloatArray) -> FloatArray:
    variance = distribution[1:] @ distribution[1:] / (len(distribution) - 1)
    return np.abs(distribution) / (math.sqrt(variance) or 1)


def compute_p_value(distribution: FloatArray) -> float:
    """Return the share of the candidates that are at least as extreme as the drawn allocation."""
    return compute_adjusted_p_values([distribution])[0]


def compute_adjusted_p_values(distributions: Sequence[FloatArray]) -> list[float]:
    """Compare each drawn value with the candidates' largest standardized one, over all `distributions`."""
    magnitudes = [_standardize_magnitudes(distribution) for distribution in distributions]
    null = np.maximum.reduce(magnitudes)[1:] if len(magnitudes) > 1 else magnitudes[0][1:]
    return [max(1, int(np.count_nonzero(null >= m[0] * _TIE_FACTOR - 1e-12))) / len(null) for m in magnitudes]


def invert_test(
    distribution: FloatArray, unit_distribution: FloatArray, *, max_effect: float, alpha: float
) -> tuple[float, float]:
    """Return the bounds of the effects, up to `max_effect` in size, that the test retains at level `alpha`.

    `unit_distribution` is what an effect of 1 adds to `distribution`.
    """
    estimate, bounds = float(distribution[0] / unit_distribution[0]), []
    for outside in (min(-max_effect, estimate), max(max_effect, estimate)):
        inside = estimate
        for step in range(20):
            # Trying 0 first keeps the interval in agreement with the p-value.
            middle = 0.0 if step == 0 and inside * outside < 0 else (outside + inside) / 2
            is_retained = compute_p_value(distribution - middle * unit_distribution) > alpha
            outside, inside = (outside, middle) if is_retained else (middle, inside)
        bounds.append(inside)
    return bounds[0], bounds[1]
