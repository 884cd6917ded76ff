"""The attrition test: did the arm change which group's planned reviews were delivered?

It is a randomization test on whether each review is missing, and is exact if the arm changes nobody's
delivery. If it rejects, the arm selected the delivered reviews, and no test on them is valid.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from confaudit.arrays import BoolArray, IndexArray
from confaudit.stats.experiment.hypothesis_results import Effect
from confaudit.stats.experiment.randomization import (
    Randomization,
    compute_adjusted_p_values,
    compute_p_value,
    invert_test,
)
from confaudit.stats.intervals import ALPHA

MIN_MISSING_COUNT = 5
"""Fewer missing reviews can hardly reject, and the estimate would disclose their arms and groups."""


@dataclass(frozen=True, kw_only=True)
class AttritionEffect(Effect):
    """SB minus DB in the share of the group's reviews that is missing, less the same for the other papers."""

    p_adjusted: float


def run_attrition_test(
    reviewer: IndexArray,
    is_missing: BoolArray,
    groups: Sequence[tuple[BoolArray, BoolArray]],
    randomization: Randomization,
    *,
    alpha: float = ALPHA,
) -> list[AttritionEffect | None]:
    """Return a result for each of `groups`; None if it lacks missing reviews, or an arm on one side.

    `reviewer`, `is_missing` and the masks of each group's yes and no papers are by planned review.
    """
    is_sb, columns, indices = randomization.single_blind[reviewer], [], []
    for index, (group, other) in enumerate(groups):
        has_both_arms = all(0 < is_sb[mask].sum() < mask.sum() for mask in (group, other))
        if has_both_arms and is_missing[group | other].sum() >= MIN_MISSING_COUNT:
            indices.append(index)
            weights = group / group.sum() - other / other.sum()
            for values in (is_missing, is_sb & group):
                means = np.where(group, values[group].mean(), values[other].mean())
                columns.append(
                    np.bincount(reviewer, (values - means) * weights, len(randomization.single_blind))
                )
    results: list[AttritionEffect | None] = [None] * len(groups)
    if indices:
        distributions = list(randomization.compute_distributions(np.column_stack(columns)))
        statistics, units = distributions[::2], distributions[1::2]
        for index, statistic, unit, p_adjusted in zip(
            indices, statistics, units, compute_adjusted_p_values(statistics), strict=True
        ):
            results[index] = AttritionEffect(
                float(statistic[0] / unit[0]),
                *invert_test(statistic, unit, max_effect=2, alpha=alpha),
                p_value=compute_p_value(statistic),
                sample_size=int(np.count_nonzero(groups[index][0] | groups[index][1])),
                p_adjusted=p_adjusted,
            )
    return results


def compute_selection_margin(low: float, high: float, value_range: float) -> float:
    """Return how far attrition that differs by `low` to `high` could move a mean of values in `value_range`.

    Removing a share q of the values moves their mean by at most q times the range.
    """
    return min(max(abs(low), abs(high)), 1) * value_range
