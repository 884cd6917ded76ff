"""The test of Tomkins, Zhang and Heavlin (2017), for comparison only.

It regresses SB votes on the paper's mean DB score and the property. That assumes the mean measures quality
without error, a logistic link and independent reviews. If any of these fails, its false-positive rate exceeds
`alpha`, so it gets no verdict.
"""

import numpy as np

from confaudit.arrays import BoolArray, FloatArray, IndexArray
from confaudit.stats.experiment.hypothesis_results import Effect
from confaudit.stats.intervals import ALPHA, compute_normal_interval, compute_two_sided_p
from confaudit.stats.logistic import fit_logistic


def run_tomkins_test(
    paper: IndexArray,
    single_blind: BoolArray,
    score: FloatArray,
    vote: BoolArray,
    in_group: BoolArray,
    *,
    alpha: float = ALPHA,
    min_group_size: int = 1,
) -> Effect | None:
    """Return the group's log odds ratio of an SB accept vote, or None if no fit. Arrays are per review."""
    db_review_counts = np.bincount(paper, ~single_blind)[paper]
    mask = single_blind & (db_review_counts > 0)
    quality = np.bincount(paper, score * ~single_blind)[paper[mask]] / db_review_counts[mask]
    if min(len(np.unique(paper[mask & side])) for side in (in_group, ~in_group)) < max(2, min_group_size):
        return None
    if (fit := fit_logistic(vote[mask], np.column_stack([quality, in_group[mask]]))) is None:
        return None
    estimate, error = fit.coefficients[1], fit.standard_errors[1]
    return Effect(
        *compute_normal_interval(estimate, error, alpha),
        compute_two_sided_p(estimate / error),
        int(mask.sum()),
    )
