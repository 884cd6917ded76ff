"""The model that the Monte Carlo method of Tran et al. (2020, appendix A.6) samples, for exact summation.

A paper's quality is its observed mean score. A new review is that mean plus the deviation of a review drawn
from all papers whose mean is within one point. Noise therefore counts as quality, and deviations from a
paper's sample mean underestimate the noise, so the model overestimates reproducibility.
"""

from dataclasses import dataclass

import numpy as np

from confaudit.arrays import FloatArray, IndexArray
from confaudit.stats.reproducibility.second_review import ScoreMixture, SecondReview
from confaudit.stats.score_arrays import ScoreArrays

# Twelfths of a point represent the means of two, three, four and six integer scores exactly.
_STEPS_PER_POINT = 12


@dataclass(frozen=True)
class PublishedModel:
    sample: ScoreArrays
    mixture: ScoreMixture
    paper_class: IndexArray
    """Each paper's class in `mixture`. The papers of one class have the same mean."""
    deviation: IndexArray
    """Each review's deviation from its paper's mean, as a column index of `support_index`."""
    support_index: IndexArray
    """By class and deviation, the index of their sum in `mixture.support`."""
    draw_probabilities: FloatArray
    """Entry (i, j) is the probability that class i draws one particular review of class j."""

    def compute_variance(self, result: SecondReview) -> float:
        """Return the sampling variance of `result`, from each paper's influence on weights and deviations."""
        sample, gradient = self.sample, result.d_probabilities
        gradient = gradient - (gradient * self.mixture.probabilities).sum(axis=1, keepdims=True)
        d_review = self.draw_probabilities.T @ np.take_along_axis(gradient, self.support_index, axis=1)
        influence = sample.sum_by_paper(d_review[self.paper_class[sample.paper], self.deviation])
        influence += result.d_weights[self.paper_class] / len(sample)
        return float(len(sample) * influence.var())


def fit_published_model(sample: ScoreArrays, score_range: float) -> PublishedModel:
    """If `score_range` is below 2 or above 20, an eighth of it replaces the model's unit of one point."""
    step = (1 if 2 <= score_range <= 20 else score_range / 8) / _STEPS_PER_POINT
    class_means, paper_class = np.unique(np.rint(sample.means / step).astype(np.intp), return_inverse=True)
    deviation = np.rint(sample.deviations / step).astype(np.intp)
    min_deviation, width = deviation.min(), np.ptp(deviation) + 1
    deviation -= min_deviation
    cell_index = paper_class[sample.paper] * width + deviation
    counts = np.bincount(cell_index, minlength=class_means.size * width).reshape(-1, width)
    is_neighbor = np.abs(class_means[:, None] - class_means) <= _STEPS_PER_POINT
    draw_probabilities = is_neighbor / (is_neighbor @ counts.sum(axis=1))[:, None]

    support_index = (class_means - class_means[0])[:, None] + np.arange(width)
    probabilities = np.zeros((class_means.size, support_index.max() + 1))
    np.put_along_axis(probabilities, support_index, draw_probabilities @ counts, axis=1)
    support = (class_means[0] + min_deviation + np.arange(probabilities.shape[1])) * step
    mixture = ScoreMixture(np.bincount(paper_class) / paper_class.size, probabilities, support)
    return PublishedModel(sample, mixture, paper_class, deviation, support_index, draw_probabilities)
