"""Spearman's rank correlation between papers' mean scores and a covariate."""

import numpy as np
from scipy.stats import spearmanr

from confaudit.analysis.findings import Finding
from confaudit.arrays import FloatArray
from confaudit.stats.intervals import compute_spearman_interval

MIN_PAIR_COUNT = 10


def correlate_scores(
    venue: str, analysis: str, subject: str, scores: FloatArray, values: FloatArray
) -> Finding | None:
    """Return a finding with no verdict; None for too few pairs or a constant array. Ties get mid-ranks."""
    scores = scores.round(9)  # Round so that equal means of decimal scores tie.
    if len(scores) < MIN_PAIR_COUNT or not (np.ptp(scores) and np.ptp(values)):
        return None
    rho, p_value = spearmanr(scores, values)
    interval = compute_spearman_interval(rho, len(scores))
    return Finding(venue, analysis, subject, *interval, p_value, n=len(scores))
