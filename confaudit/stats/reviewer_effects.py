"""Reviewer leniency and calibrated scores, under the model score = paper + reviewer offset + noise.

Leniency is estimated from differences between reviews of one paper only, so the quality of a reviewer's
papers does not bias it. If offsets differ, one reviewer's deviations on different papers are correlated.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from confaudit.arrays import FloatArray, IndexArray
from confaudit.stats.intervals import Interval, compute_normal_interval
from confaudit.stats.score_arrays import ScoreArrays
from confaudit.stats.spectrum import compute_spectrum

# Candidate shares of leniency. They are densest near 0, where a standard deviation changes fastest.
_SHARE_GRID = 0.999 * np.linspace(0, 1, 1001) ** 2


@dataclass(frozen=True)
class Variances:
    quality: float
    leniency: float
    noise: float


@dataclass(frozen=True)
class LeniencyEstimate:
    variances: Variances
    leniency_sd: Interval
    noise_sd: Interval
    share: Interval
    """The share of the variance between reviews of one paper that is due to leniency."""


@dataclass(frozen=True)
class Calibration:
    sample: ScoreArrays
    reviewer: IndexArray
    variances: Variances
    leniency: LeniencyEstimate | None
    """None if it cannot be estimated; `variances.noise` then includes it."""

    def _compute_penalties(self) -> tuple[float, float, float]:
        """Return the noise variance, and its ratios to the quality and leniency variances, all finite."""
        min_variance = 1e-6 * (self.variances.leniency + self.variances.noise)
        noise = max(self.variances.noise, min_variance)
        return noise, noise / self.variances.quality, noise / max(self.variances.leniency, min_variance)

    def predict_quality(self) -> FloatArray:
        """Return the best linear unbiased prediction of each paper's quality, by conjugate gradients.

        Assumes that a reviewer's offset is the same on every paper, and independent of their papers' quality.
        """
        sample, (_, quality_penalty, leniency_penalty) = self.sample, self._compute_penalties()
        grand_mean, n = sample.score.mean(), sample.score.size
        indicators = sparse.csr_array((np.ones(n), (np.arange(n), self.reviewer)))
        design = sparse.hstack([indicators, np.ones((n, 1))], format="csr")
        penalty = np.append(np.full(indicators.shape[1], leniency_penalty), 0)

        def shrink_means(scores: FloatArray) -> FloatArray:
            return sample.sum_by_paper(scores) / (sample.review_counts + quality_penalty)

        def sum_residuals(scores: FloatArray) -> FloatArray:
            return design.T @ (scores - shrink_means(scores)[sample.paper])

        system = LinearOperator((penalty.size,) * 2, lambda x: sum_residuals(design @ x) + penalty * x)
        scaling = sparse.diags_array(1 / (design.sum(axis=0) + penalty))
        effects, _ = cg(system, sum_residuals(sample.score - grand_mean), rtol=1e-8, maxiter=500, M=scaling)
        return grand_mean + effects[-1] + shrink_means(sample.score - grand_mean - design @ effects)

    def compute_standard_errors(self, *, shrunk: bool = True) -> FloatArray:
        """Return the standard deviation of each paper's error in `predict_quality`, by belief propagation.

        A review's precision falls with the uncertainty of its reviewer's offset, given their other reviews.
        The result is exact if the paper-reviewer graph has no cycle, and close on real assignments. Without
        `shrunk`, it is the error of a score that is corrected for leniency but not shrunk toward the mean.
        """
        paper, (noise, quality_penalty, leniency_penalty) = self.sample.paper, self._compute_penalties()
        to_paper = np.zeros(paper.size)
        for _ in range(8):
            to_reviewer = 1 / (1 + 1 / (quality_penalty + np.bincount(paper, to_paper)[paper] - to_paper))
            offset_precision = np.bincount(self.reviewer, to_reviewer)[self.reviewer] - to_reviewer
            to_paper = 1 / (1 + 1 / (leniency_penalty + offset_precision))
        return np.sqrt(noise / ((quality_penalty if shrunk else 0) + np.bincount(paper, to_paper)))


def estimate_leniency(sample: ScoreArrays, reviewer: IndexArray) -> LeniencyEstimate:
    """Return restricted maximum likelihood (REML) estimates, with papers as fixed effects.

    Some `reviewer` must share two papers with others. Assumes that leniency is independent of a reviewer's
    co-reviewers. The intervals are profile likelihood intervals, which assume normal offsets and noise. The
    likelihood counts a reviewer as one draw of an offset, however many reviews they wrote.
    """
    spectrum, shares = compute_spectrum(sample, reviewer), _SHARE_GRID
    trace, form, degrees_of_freedom = spectrum.trace, spectrum.quadratic_form, sample.score.size - len(sample)
    # The covariance of the deviations is total * (1 - share + share * K), and `totals` maximizes over total.
    totals = 1 / (1 + np.outer(shares, form.nodes - 1)) @ form.weights / degrees_of_freedom
    deviance = (
        degrees_of_freedom * np.log(totals) + np.log1p(np.outer(shares, trace.nodes - 1)) @ trace.weights
    )
    best = int(np.argmin(deviance.round(6)))
    slack = compute_normal_interval(0, 1).ci_high ** 2 * spectrum.variance_factor + deviance[best] - deviance
    is_inside = slack >= 0
    # The two roots of degrees_of_freedom * (x + exp(-x) - 1) = slack, to second order, bound log(total).
    margins = np.sqrt(2 * slack[is_inside] / degrees_of_freedom)
    total_bounds = totals[is_inside] * np.exp(margins**2 / 6 + np.outer([-1, 1], margins))

    def compute_sd_interval(fractions: FloatArray) -> Interval:
        bounds = fractions[is_inside] * total_bounds
        return Interval(*np.sqrt([fractions[best] * totals[best], bounds.min(), bounds.max()]))

    leniency_sd, noise_sd = compute_sd_interval(shares), compute_sd_interval(1 - shares)
    variances = estimate_variances(
        sample, reviewer, leniency=leniency_sd.estimate**2, noise=noise_sd.estimate**2
    )
    share = Interval(shares[best], shares[is_inside].min(), shares[is_inside].max())
    return LeniencyEstimate(variances, leniency_sd, noise_sd, share)


def estimate_variances(
    sample: ScoreArrays, reviewer: IndexArray, *, leniency: float, noise: float
) -> Variances:
    """Estimate the quality variance as the variance between papers that `leniency` and `noise` leave.

    It is at least its standard error, because 0 would give all papers the same prediction.
    """
    paper_count, n, counts = len(sample), sample.score.size, sample.review_counts
    between = counts @ (sample.means - sample.score.mean()) ** 2
    between -= noise * (paper_count - 1) + leniency * (paper_count - np.sum(np.bincount(reviewer) ** 2) / n)
    standard_error = (leniency + noise) * paper_count / n * np.sqrt(2 / paper_count)
    return Variances(float(max(between / (n - counts @ counts / n), standard_error)), leniency, noise)
