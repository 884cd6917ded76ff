"""The variance of reviewer leniency, and how much calibration reduces the error of a paper's score."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from confaudit.analysis.context import Context
from confaudit.analysis.disclosure.suppression import format_public_count
from confaudit.analysis.findings import Finding, Omission, create_too_few_finding
from confaudit.analysis.reviews.details import CalibrationDetails
from confaudit.analysis.reviews.score_basis import (
    get_min_reliability,
    get_scaled_scores,
    get_score_source,
    select_initial_venue,
)
from confaudit.analysis.tracks import get_tracks
from confaudit.stats.anova import fit_anova
from confaudit.stats.reviewer_effects import Calibration, estimate_leniency, estimate_variances
from confaudit.venue.cache import cache_per_venue
from confaudit.venue.model import Venue

_MIN_PAPERS = 10
_MIN_REVIEWERS = 10


def fit_calibration(context: Context) -> Calibration | None:
    """Fit the scores from before discussion. Return None if noise cannot be estimated."""
    return fit_venue_calibration(select_initial_venue(context))


@cache_per_venue
def fit_venue_calibration(venue: Venue) -> Calibration | None:
    """Fit the scores of `venue`, moved to the mean and the scale of its largest track.

    Each review with no reviewer id gets a distinct reviewer.
    """
    (sample, track), reviews = get_scaled_scores(venue), venue.reviews
    sample = sample.center_within(track)
    has_several_reviews, tolerance = sample.review_counts > 1, 1e-24 * (sample.score @ sample.score)
    if has_several_reviews.sum() < _MIN_PAPERS or sample.sums_of_squares.sum() <= tolerance:
        return None
    reviewer = pd.factorize(reviews["reviewer"])[0] if "reviewer" in reviews else np.full(len(reviews), -1)
    is_anonymous = reviewer < 0
    reviewer[is_anonymous] = reviewer.max() + 1 + np.arange(is_anonymous.sum())
    if np.sum(np.bincount(reviewer[has_several_reviews[sample.paper]]) > 1) >= _MIN_REVIEWERS:
        leniency = estimate_leniency(sample, reviewer)
        return Calibration(sample, reviewer, leniency.variances, leniency)
    variances = estimate_variances(sample, reviewer, leniency=0, noise=sample.within_variance)
    return Calibration(sample, reviewer, variances, None)


def analyze_calibration(context: Context) -> Iterator[Finding | Omission]:
    venue, fit = select_initial_venue(context), fit_calibration(context)
    if fit is None or (leniency := fit.leniency) is None:
        reason = (
            f"It needs {_MIN_PAPERS} papers with several reviews, scores that differ within a paper, and "
            f"{_MIN_REVIEWERS} reviewers who each share two papers with others. A reviewer's id must be "
            "the same on all of their reviews."
        )
        yield create_too_few_finding(venue.name, "calibration", "leniency", reason)
        return
    if anonymous_count := int(venue.reviews["reviewer"].isna().sum()):
        count_text = format_public_count(anonymous_count, context.min_group_size, "review")
        reason = f"No reviewer id on {count_text}: each counts as the only review by its writer."
        yield Omission(venue.name, "calibration", reason)
    reviewer_count, variances = venue.reviews["reviewer"].nunique(), fit.variances
    details = CalibrationDetails(
        reviews=len(venue.reviews),
        papers=len(fit.sample),
        reviewers=reviewer_count,
        quality_sd=np.sqrt(variances.quality),
        raw_error=np.sqrt(np.mean((variances.leniency + variances.noise) / fit.sample.review_counts)),
        calibrated_error=np.sqrt(np.mean(fit.compute_standard_errors(shrunk=False) ** 2)),
        shrunk_error=np.sqrt(np.mean(fit.compute_standard_errors() ** 2)),
        scores=get_score_source(context),
        within_tracks=get_tracks(venue).count > 1,
    ).to_dict()
    # Discussion reduces leniency and noise in the same proportion, so it does not change their shares.
    factor, anova = 1.0, fit_anova(fit.sample)
    if (min_reliability := get_min_reliability(context)) is not None:
        factor = anova.limit_reliability(min_reliability).noise_sd.estimate / anova.noise_sd.estimate
    components = {
        "leniency": leniency.leniency_sd._replace(ci_high=factor * leniency.leniency_sd.ci_high),
        "noise": leniency.noise_sd._replace(ci_high=factor * leniency.noise_sd.ci_high),
        "share": leniency.share,
    }
    for subject, interval in components.items():
        yield Finding(venue.name, "calibration", subject, *interval, n=reviewer_count, details=details)
