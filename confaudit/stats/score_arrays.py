"""Review scores as arrays: the input of the statistics of review quality."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from confaudit.arrays import BoolArray, FloatArray, IndexArray


@dataclass(frozen=True)
class ScoreArrays:
    """The scores of papers that have at least one review each. Papers are indexed from 0."""

    paper: IndexArray
    """The paper index of each review."""
    score: FloatArray
    rows: IndexArray
    """Each paper's row index in the venue's `papers` table."""

    def __len__(self) -> int:
        return self.rows.size

    def select_papers(self, paper_mask: BoolArray) -> ScoreArrays:
        review_mask, new_index = paper_mask[self.paper], np.cumsum(paper_mask) - 1
        return ScoreArrays(new_index[self.paper[review_mask]], self.score[review_mask], self.rows[paper_mask])

    def scale_papers(self, factors: FloatArray) -> ScoreArrays:
        """Multiply each paper's scores by its entry in `factors`."""
        return self if (factors == 1).all() else replace(self, score=self.score * factors[self.paper])

    def center_within(self, stratum: IndexArray, *, unbiased: bool = False) -> ScoreArrays:
        """Shift the scores of each paper's `stratum` to the mean of the stratum with the most reviews.

        That removes one degree of freedom a stratum from the variance between papers. With `unbiased`, the
        papers' means are spread to restore it, which requires more papers than strata.
        """
        labels, stratum = np.unique(stratum, return_inverse=True)
        if labels.size < 2:
            return self
        counts = np.bincount(stratum, self.review_counts)
        stratum_means = np.bincount(stratum[self.paper], self.score) / counts
        factor = np.sqrt((len(self) - 1) / (len(self) - labels.size)) if unbiased else 1
        means = stratum_means[counts.argmax()] + factor * (self.means - stratum_means[stratum])
        return replace(self, score=means[self.paper] + self.deviations)

    def sum_by_paper(self, review_values: FloatArray) -> FloatArray:
        return np.bincount(self.paper, review_values, len(self)).astype(float)

    @cached_property
    def review_counts(self) -> IndexArray:
        return np.bincount(self.paper, minlength=len(self))

    @cached_property
    def means(self) -> FloatArray:
        return self.sum_by_paper(self.score) / self.review_counts

    @cached_property
    def deviations(self) -> FloatArray:
        """Each score minus its paper's mean."""
        return self.score - self.means[self.paper]

    @cached_property
    def sums_of_squares(self) -> FloatArray:
        return self.sum_by_paper(self.deviations**2)

    @property
    def within_variance(self) -> float:
        """The pooled variance between reviews of one paper."""
        return self.sums_of_squares.sum() / (self.score.size - len(self))

    @property
    def modal_review_count(self) -> int:
        return int(np.bincount(self.review_counts).argmax())
