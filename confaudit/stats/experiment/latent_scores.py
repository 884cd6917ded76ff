"""Recode bounded, discrete scores so that a shift of the latent opinion moves two groups' means alike."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from confaudit.arrays import BoolArray, FloatArray, IndexArray

_MAX_BIN_COUNT = 20


@dataclass(frozen=True)
class BinnedScores:
    index: IndexArray
    """Each review's bin, from the lowest."""
    means: FloatArray


def bin_scores(scores: FloatArray) -> BinnedScores:
    """Use one bin for each distinct score or, on a finer scale, up to `_MAX_BIN_COUNT` quantile bins."""
    values = np.unique(scores)
    if len(values) > _MAX_BIN_COUNT:
        # Ranks from both ends make the bins the same for a scale and its mirror image.
        ordered = np.sort(scores)
        ranks = np.searchsorted(ordered, scores) + np.searchsorted(ordered, scores, side="right")
        index = np.unique(ranks * _MAX_BIN_COUNT // (2 * len(scores)), return_inverse=True)[1]
        return BinnedScores(index, np.bincount(index, scores) / np.bincount(index))
    return BinnedScores(np.searchsorted(values, scores), values)


def compute_latent_scores(bins: BinnedScores, in_group: BoolArray) -> tuple[FloatArray, FloatArray]:
    """Return each review's latent score, and the variance that binning adds outside and inside the group.

    Assumes that scores are a normal opinion, cut at the same points for both groups. A score becomes the
    mean opinion in its bin, rescaled so that a shift of the opinion moves the group's mean by as much. The
    unit is such that this is the change in the group's mean score. `bins` must have at least two bins.
    """
    bin_count = len(bins.means)
    cell = bins.index + bin_count * in_group
    counts = np.bincount(cell, minlength=2 * bin_count).reshape(2, -1) + 0.5 / bin_count
    totals = counts.sum(axis=1, keepdims=True)
    shares = counts / totals
    cdf = shares.cumsum(axis=1)[:, :-1]
    probits = ndtri(cdf)
    density = np.zeros((2, bin_count + 1))
    density[:, 1:-1] = pdf = np.exp(-(probits**2) / 2) / math.sqrt(2 * math.pi)
    bin_means = (density[:, :-1] - density[:, 1:]) / shares
    retained_variance = (shares * bin_means**2).sum(axis=1)

    # The cut points are shared, so the spacing of a group's probits is inversely proportional to its spread.
    # Adding 1 keeps the spreads equal where there is no spacing to compare, as with two bins.
    precision = 1 / (cdf * (1 - cdf) / (totals * pdf**2)).sum(axis=0)
    spacing = (probits - (probits @ precision / precision.sum())[:, None]) ** 2 @ precision + 1
    spreads = np.sqrt(spacing[1] / spacing) * ((bins.means[1:] - bins.means[:-1]) @ pdf[1])
    latent_scores = bin_means * (spreads / retained_variance)[:, None]
    return latent_scores.ravel()[cell], spreads**2 * (1 / retained_variance - 1)
