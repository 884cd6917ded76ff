import itertools
from dataclasses import replace

import numpy as np
import pytest

from confaudit.analysis.context import Context
from confaudit.analysis.paper_table import get_score_arrays
from confaudit.analysis.reviews.reproducibility import fit_venue_estimator
from confaudit.stats.reproducibility.estimators import fit_estimator
from confaudit.venue.storage.directory import read_venue
from tests.analysis.reviews.review_scenarios import COARSE, build_venue, split_scores_by_paper


def test_quality_model_is_unbiased_when_borderline_papers_get_extra_reviews():
    rng = np.random.default_rng(3)
    sample, accepted = replace(COARSE, review_counts=(5,)).draw_sample(10_000, rng)
    scores = [s if 4 <= s[:2].mean() <= 6 else s[:2] for s in split_scores_by_paper(sample)]
    estimators = (
        fit_venue_estimator(Context(build_venue(scores, accepted.tolist()))).estimators[0],
        fit_estimator(sample, accepted),
    )
    partial, full = (
        replace(e, curve=estimators[1].curve).estimate_corrected(panel_size=3).estimate for e in estimators
    )
    assert partial == pytest.approx(full, abs=0.02)


def test_quality_model_predicts_score_pairs_on_iclr(real_data):
    venue = read_venue(real_data / "iclr2020")
    mixture, sample = (
        fit_venue_estimator(Context(venue)).estimators[0].quality_model.build_mixture(),
        get_score_arrays(venue),
    )
    score_lists = split_scores_by_paper(sample)
    pairs = np.array([p for scores in score_lists for p in itertools.permutations(scores, 2)], dtype=int)
    observed = np.zeros((8, 8))
    np.add.at(observed, tuple(pairs.T - 1), 1 / len(pairs))
    predicted = mixture.probabilities.T * mixture.weights @ mixture.probabilities
    assert predicted == pytest.approx(observed, abs=0.006)
