"""The one-way analysis of variance (score = paper quality + noise), and Krippendorff's alpha."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from confaudit.arrays import FloatArray, IndexArray
from confaudit.stats.intervals import Interval, compute_normal_interval
from confaudit.stats.jackknife import compute_agreement_interval, compute_jackknife
from confaudit.stats.score_arrays import ScoreArrays


@dataclass(frozen=True)
class Anova:
    parameters: FloatArray
    """The mean score, the quality variance (which sampling error can make negative), the noise variance."""
    covariance: FloatArray
    paper_count: int
    mean_square_between: float
    """The mean square between papers. The mean square within papers is the noise variance."""
    reviews_per_paper: float
    """The harmonic mean, which determines the noise variance of a mean score."""

    @property
    def quality_sd(self) -> Interval:
        return self._estimate_sd(1, shift=self.parameters[2] / self.reviews_per_paper)

    @property
    def noise_sd(self) -> Interval:
        return self._estimate_sd(2, shift=0)

    @property
    def reliability(self) -> Interval:
        """The share of the variance of mean scores that is due to quality."""
        quality, noise = max(self.parameters[1], 0), self.parameters[2] / self.reviews_per_paper
        gradient = np.array([0, noise, -quality / self.reviews_per_paper]) / (quality + noise) ** 2
        estimate, variance = quality / (quality + noise), gradient @ self.covariance @ gradient
        return compute_agreement_interval(estimate, variance, n=self.paper_count, minimum=0)

    def limit_reliability(self, review_reliability: float) -> Anova:
        """Return the model before a discussion that kept the mean scores but pulled single scores together.

        The variance of mean scores is divided anew, so that one review has `review_reliability`. Return
        `self` if the measured reliability is no higher.
        """
        _, quality, noise = self.parameters
        if quality <= review_reliability * (quality + noise):
            return self
        shares = np.array([review_reliability, 1 - review_reliability])
        mean_weights, jacobian = np.array([1, 1 / self.reviews_per_paper]), np.eye(3)
        jacobian[1:, 1:] = np.outer(shares, mean_weights) / (shares @ mean_weights)
        return replace(
            self, parameters=jacobian @ self.parameters, covariance=jacobian @ self.covariance @ jacobian.T
        )

    def _estimate_sd(self, index: int, *, shift: float) -> Interval:
        # A variance estimate is skewed and its standard error grows with it, so use the log scale. The
        # quality variance can be near 0, so `shift` first raises it to the variance of mean scores.
        if (shifted := max(self.parameters[index], 0) + shift) <= 0:
            return Interval(0.0, 0.0, 0.0)
        log_error = min(np.sqrt(self.covariance[index, index]) / shifted, 5)
        return Interval(
            *np.sqrt(np.maximum(np.exp(compute_normal_interval(np.log(shifted), log_error)) - shift, 0))
        )


def fit_anova(sample: ScoreArrays) -> Anova:
    """Return unbiased moment estimates and their jackknife covariance. Neither assumes normality.

    Review counts may differ. `sample` must have at least three papers, two of them with several reviews.
    """
    counts, grand_mean = sample.review_counts.astype(float), sample.score.mean()
    means = sample.means - grand_mean

    def compute_parameters(
        paper_count: FloatArray,
        n: FloatArray,
        pair_count: FloatArray,
        total: FloatArray,
        between: FloatArray,
        within: FloatArray,
    ) -> FloatArray:
        noise = within / (n - paper_count)
        quality = (between - total**2 / n - (paper_count - 1) * noise) / (n - pair_count / n)
        return np.array([grand_mean + total / n, quality, noise])

    terms = np.ones_like(counts), counts, counts**2, counts * means, counts * means**2, sample.sums_of_squares
    parameters, covariance = compute_jackknife(compute_parameters, *terms)
    mean_square_between = float(counts @ means**2 / (len(sample) - 1))
    return Anova(parameters, covariance, len(sample), mean_square_between, float(1 / np.mean(1 / counts)))


def compute_percentile_ranks(values: FloatArray, stratum: IndexArray) -> FloatArray:
    """Return each value's mid-rank within its `stratum`, between 0 and 1. Every stratum's mean is 0.5."""
    ranks = pd.Series(values).groupby(stratum).rank().to_numpy()
    return (ranks - 0.5) / np.bincount(stratum)[stratum]


def compute_krippendorff_alpha(
    sample: ScoreArrays, *, ordinal: bool, stratum: IndexArray | None = None
) -> Interval:
    """Every paper in `sample` must have two or more reviews. The interval assumes independent papers.

    Summed squared differences are variances, so no reviewer-by-paper or score-by-score matrix is needed.
    With `ordinal`, the distance between two scores is the difference of their mid-ranks. With each paper's
    `stratum`, ranks and the expected disagreement are computed within strata.
    """
    stratum = np.zeros(len(sample), dtype=np.intp) if stratum is None else stratum
    if ordinal:
        sample = replace(sample, score=compute_percentile_ranks(sample.score, stratum[sample.paper]))
    values = sample.center_within(stratum, unbiased=True).score
    standardized = replace(sample, score=(values - values.mean()) / values.std())

    def compute_alpha(
        within: FloatArray, n: FloatArray, total: FloatArray, squares: FloatArray
    ) -> FloatArray:
        # 1e-12 avoids 0 / 0 in the replicate that omits the only paper with a different score.
        return 1 - (within + 1e-12) / (squares - total**2 / n + 1e-12) * (n - 1) / n

    counts = standardized.review_counts.astype(float)
    within = standardized.sums_of_squares * counts / (counts - 1)
    totals, squares = map(standardized.sum_by_paper, (standardized.score, standardized.score**2))
    (estimate,), ((variance,),) = compute_jackknife(compute_alpha, within, counts, totals, squares)
    return compute_agreement_interval(estimate, variance, n=len(sample), minimum=-1)
