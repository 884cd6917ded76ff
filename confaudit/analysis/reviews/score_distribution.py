"""Histograms of the scores, and the standard deviation of a paper's scores by bin of its mean score."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from confaudit.analysis.context import Context
from confaudit.analysis.disclosure.score_bins import build_histogram, compute_bin_means, select_spread_papers
from confaudit.analysis.disclosure.suppression import THINNING_REASON, build_withheld_finding
from confaudit.analysis.exclusions import report_exclusions
from confaudit.analysis.findings import MIN_GROUP_SIZE, Finding, Omission, create_too_few_finding
from confaudit.analysis.paper_table import get_score_arrays
from confaudit.analysis.reviews.details import ScoreDistributionDetails, ScoreSpreadDetails
from confaudit.analysis.tracks import get_tracks
from confaudit.stats.intervals import compute_mean_interval
from confaudit.stats.jackknife import estimate_clustered_mean


def analyze_score_distribution(context: Context) -> Iterator[Finding | Omission]:
    """The intervals treat papers as independent, so they are conditional on this pool of reviewers."""
    name, sample, min_group_size = context.venue.name, get_score_arrays(context.venue), context.min_group_size
    sample = replace(sample, score=context.venue.config.score_sign * sample.score + 0.0)
    analysis, review_counts = "score_distribution", context.venue.paper_scores["reviews"]
    if len(sample) < MIN_GROUP_SIZE:
        yield create_too_few_finding(name, analysis, "papers", f"It needs {MIN_GROUP_SIZE} reviewed papers.")
        return
    yield from report_exclusions(context, analysis, {"with no review": review_counts == 0})
    # The sum of scores minus a multiple of the sum of means reveals the papers with a non-modal review count.
    if 0 < np.sum(sample.review_counts != sample.modal_review_count) < min_group_size:
        yield build_withheld_finding(name, analysis, "reviews", min_group_size)
    else:
        mean = estimate_clustered_mean(sample.score, sample.paper)
        bins = build_histogram(sample.score, min_group_size, paper=sample.paper, discrete=True)
        details = ScoreDistributionDetails(bins=bins).to_dict()
        yield Finding(name, analysis, "reviews", *mean, n=sample.score.size, details=details)
    details = ScoreDistributionDetails(bins=build_histogram(sample.means, min_group_size)).to_dict()
    yield Finding(
        name, analysis, "papers", *compute_mean_interval(sample.means), n=len(sample), details=details
    )

    analysis, sample = "score_spread", sample.select_papers(sample.review_counts > 1)
    if len(sample) < MIN_GROUP_SIZE:
        yield create_too_few_finding(
            name, analysis, "all", f"It needs {MIN_GROUP_SIZE} papers with two or more reviews."
        )
        return
    yield from report_exclusions(context, analysis, {"with one review": review_counts == 1})
    tracks, ranges = get_tracks(context.venue), []
    paper_sds = (
        np.sqrt(sample.sums_of_squares / (sample.review_counts - 1)) * tracks.scale_factor[sample.rows]
    )
    if tracks.has_several_scales:
        yield Omission(name, analysis, "There is no chart by mean score, because the tracks' scales differ.")
    else:
        chart_mask = select_spread_papers(context.venue, min_group_size)[sample.rows]
        yield from report_exclusions(
            context, analysis, {THINNING_REASON: pd.Series(~chart_mask, sample.rows)}, "the chart"
        )
        ranges = list(compute_bin_means(sample.means[chart_mask], paper_sds[chart_mask], min_group_size))
    details = ScoreSpreadDetails(ranges=ranges).to_dict()
    estimate, low, high = np.maximum(compute_mean_interval(paper_sds), 0)
    yield Finding(name, analysis, "all", estimate, low, high, n=len(sample), details=details)
