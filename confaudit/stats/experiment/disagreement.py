"""The Disagreement test of Stelmakh, Shah and Singh (2019), with its permutation p-value computed exactly.

It assumes that each reviewer appears in at most one pair, and that the arms within a pair were assigned at
random. It then controls its false-positive rate for any reviewer noise, scale or calibration.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, softmax

from confaudit.arrays import BoolArray
from confaudit.stats.experiment.hypothesis_results import Effect, Untestable
from confaudit.stats.intervals import ALPHA, compute_difference_interval, compute_wilson_interval


@dataclass(frozen=True, kw_only=True)
class DisagreementEffect(Effect):
    """The estimate is tau: the SB accept rate where a pair disagrees, in the group minus outside it."""

    group_pair_count: int
    other_pair_count: int
    disagreement_count: int


def run_disagreement_test(
    sb_accepts: BoolArray,
    db_accepts: BoolArray,
    in_group: BoolArray,
    *,
    alpha: float = ALPHA,
    min_group_size: int = 1,
) -> DisagreementEffect | Untestable:
    """Test matched votes; each array has one entry per pair. The p-value is not adjusted for multiplicity."""
    group_pair_count, other_pair_count = int(in_group.sum()), int((~in_group).sum())
    if min(group_pair_count, other_pair_count) < max(1, min_group_size):
        return Untestable.TOO_FEW_PAPERS
    disagrees = sb_accepts != db_accepts
    group_votes, other_votes = sb_accepts[disagrees & in_group], sb_accepts[disagrees & ~in_group]
    if not len(group_votes) or not len(other_votes):
        return Untestable.NO_DISAGREEMENT
    shares = (
        compute_wilson_interval(int(votes.sum()), len(votes), alpha) for votes in (group_votes, other_votes)
    )
    return DisagreementEffect(
        *compute_difference_interval(*shares),
        p_value=_compute_p_value(group_votes, other_votes),
        sample_size=len(in_group),
        group_pair_count=group_pair_count,
        other_pair_count=other_pair_count,
        disagreement_count=int(disagrees.sum()),
    )


def _compute_p_value(group_votes: BoolArray, other_votes: BoolArray) -> float:
    """Return the permutation probability of as large a |tau|. The group's accepts, k, are hypergeometric."""
    m, n, accept_count = len(group_votes), len(other_votes), int(group_votes.sum() + other_votes.sum())
    k = np.arange(max(0, accept_count - n), min(m, accept_count) + 1)
    cells = np.array([k, m - k, accept_count - k, n - accept_count + k])
    probabilities = softmax(-gammaln(cells + 1).sum(axis=0))
    # |tau| times a constant, in integers so that ties are exact.
    statistic = np.abs(k * (m + n) - accept_count * m)
    return min(1.0, float(probabilities[statistic >= statistic[group_votes.sum() - k[0]]].sum()))
