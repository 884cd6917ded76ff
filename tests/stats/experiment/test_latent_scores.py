import numpy as np
import pytest
from scipy.stats import norm

from confaudit.stats.experiment.latent_scores import bin_scores, compute_latent_scores


@pytest.mark.parametrize("group_sd", [1.0, 0.7])
def test_compute_latent_scores_equalizes_latent_shift_despite_floor(group_sd):
    """The floor hides much of the shift from the other papers' raw scores, but not from their latent ones."""
    opinions = norm.ppf(np.linspace(0, 1, 20_002)[1:-1])
    cells = [mean + sd * opinions + shift for mean, sd in ((1.0, 1), (2.5, group_sd)) for shift in (0, 0.2)]
    scores, in_group = np.clip(np.round(np.concatenate(cells)), 1, 5), np.repeat([False, True], 40_000)
    latent, _ = compute_latent_scores(bin_scores(scores), in_group)
    raw_other, raw_group = np.diff(scores.reshape(2, 2, -1).mean(axis=2)).ravel()
    assert raw_other < 0.7 * raw_group
    assert np.diff(latent.reshape(2, 2, -1).mean(axis=2)).ravel() == pytest.approx([raw_group] * 2, rel=0.03)


def test_bin_scores_limits_bin_count_and_keeps_ties_together():
    scores = np.random.default_rng(0).normal(size=1000).round(1)
    bins = bin_scores(scores)
    assert len(bins.means) <= 20 and (np.diff(bins.means) > 0).all()
    assert all(len(set(bins.index[scores == value])) == 1 for value in set(scores))
