from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.proportion import confint_proportions_2indep

from confaudit.stats.experiment.disagreement import run_disagreement_test
from confaudit.stats.experiment.hypothesis_results import Untestable

VOTE_LISTS = st.lists(st.booleans(), min_size=1, max_size=7)


def estimate_effect(group_votes, other_votes):
    """Test pairs that disagree, with these SB votes, and two more outside the group that agree."""
    sb = np.array([*group_votes, *other_votes, True, False])
    db = np.append(~sb[:-2], [True, False])
    return run_disagreement_test(sb, db, np.arange(len(sb)) < len(group_votes))


@given(VOTE_LISTS, VOTE_LISTS)
def test_disagreement_p_value_equals_brute_force_enumeration(group_votes, other_votes):
    votes = group_votes + other_votes

    def compute_absolute_tau(group_indices):
        accepts = sum(votes[index] for index in group_indices)
        return abs(Fraction(accepts, len(group_votes)) - Fraction(sum(votes) - accepts, len(other_votes)))

    taus = [compute_absolute_tau(indices) for indices in combinations(range(len(votes)), len(group_votes))]
    expected = np.mean([tau >= taus[0] for tau in taus])
    assert estimate_effect(group_votes, other_votes).p_value == pytest.approx(expected)


@given(VOTE_LISTS, VOTE_LISTS)
def test_disagreement_tau_and_interval_equal_statsmodels_newcombe(group_votes, other_votes):
    effect = estimate_effect(group_votes, other_votes)
    expected = confint_proportions_2indep(
        sum(group_votes), len(group_votes), sum(other_votes), len(other_votes), method="newcomb"
    )
    assert effect.estimate == pytest.approx(np.mean(group_votes) - np.mean(other_votes))
    assert (effect.ci_low, effect.ci_high) == pytest.approx(expected)


def test_disagreement_is_untestable_when_one_side_has_no_disagreeing_pair():
    assert estimate_effect([], [True, False]) is Untestable.TOO_FEW_PAPERS
    assert estimate_effect([True, False], []) is Untestable.NO_DISAGREEMENT
