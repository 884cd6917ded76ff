"""The probability that an accepted paper would be accepted again by an independent committee."""

import math
from collections.abc import Iterator

import numpy as np
from msgspec import UNSET, UnsetType

from confaudit.analysis.context import Context
from confaudit.analysis.disclosure.groups import is_publishable_subset
from confaudit.analysis.disclosure.suppression import format_public_count
from confaudit.analysis.exclusions import find_rate_exclusions, report_exclusions
from confaudit.analysis.findings import Exclusion, Finding, Omission, create_too_few_finding
from confaudit.analysis.paper_table import get_paper_table, get_score_arrays
from confaudit.analysis.requirements import find_missing_topics
from confaudit.analysis.reviews.details import PublishedEstimateDetails, ReproducibilityDetails
from confaudit.analysis.reviews.score_basis import get_min_reliability, get_score_source, select_initial_venue
from confaudit.analysis.tracks import get_tracks
from confaudit.arrays import BoolArray
from confaudit.stats.reproducibility.estimators import MIN_PAPERS, MIN_PAPERS_PER_DECISION
from confaudit.stats.reproducibility.stratified import StratifiedEstimator, fit_stratified_estimator
from confaudit.venue.model import Venue
from confaudit.venue.topics import build_topic_membership

_PANEL_SIZES = (*range(1, 9), math.inf)
_REQUIREMENTS = (
    f"{MIN_PAPERS} decided papers with two or more reviews, {MIN_PAPERS_PER_DECISION} papers accepted and "
    f"{MIN_PAPERS_PER_DECISION} not, and mean scores that differ"
)


def _fit_papers(context: Context, paper_mask: BoolArray) -> StratifiedEstimator | None:
    """Fit the reviewed papers in `paper_mask` that were accepted, rejected or withdrawn.

    The acceptance curve is fitted to the initial scores too, so that a second round repeats everything that
    follows them: the discussion as well as the area chair's decision.
    """
    venue, table = select_initial_venue(context), get_paper_table(context.venue)
    sample, tracks = get_score_arrays(venue), get_tracks(venue)
    sample = sample.select_papers((table["counted"].to_numpy() & paper_mask)[sample.rows])
    return fit_stratified_estimator(
        sample,
        table["accepted"].to_numpy()[sample.rows],
        tracks.index[sample.rows],
        tracks.scale_factor[sample.rows],
        min_reliability=get_min_reliability(context),
    )


def fit_venue_estimator(context: Context) -> StratifiedEstimator | None:
    """Return the estimator of all decided papers, or None if there are too few. Cached on `context`."""
    if StratifiedEstimator not in context.cache:
        context.cache[StratifiedEstimator] = _fit_papers(
            context, np.ones(len(context.venue.papers), dtype=bool)
        )
    estimator: StratifiedEstimator | None = context.cache[StratifiedEstimator]
    return estimator


def analyze_reproducibility(context: Context) -> Iterator[Finding | Omission]:
    venue, table, analysis = context.venue, get_paper_table(context.venue), "reproducibility"
    is_reviewed = select_initial_venue(context).paper_scores["reviews"] > 0
    exclusion_masks = {"with no review": table["reviews"] == 0, "with no review in the freeze": ~is_reviewed}
    yield from report_exclusions(context, analysis, find_rate_exclusions(table) | exclusion_masks)
    if (estimator := fit_venue_estimator(context)) is None:
        for subject in ("corrected", "published", "anova"):
            yield create_too_few_finding(venue.name, analysis, subject, f"It needs {_REQUIREMENTS}.")
        return
    # The rate among all counted papers is published, so this one could reveal the few with no review.
    sample, rate_mask = estimator.sample, table["counted"].to_numpy()
    reviewed_mask = rate_mask & (table["reviews"].to_numpy() > 0)
    if reviewed_mask.sum() < rate_mask.sum() and is_publishable_subset(
        venue, "acceptance", reviewed_mask, context.min_group_size
    ):
        rate_mask = reviewed_mask
    details = ReproducibilityDetails(
        acceptance_rate=table["accepted"][rate_mask].mean(),
        reviews_per_paper=sample.review_counts.mean(),
        scores=get_score_source(context),
        within_tracks=get_tracks(venue).count > 1,
    ).to_dict()
    for subject, interval in [
        ("corrected", estimator.estimate_corrected()),
        ("published", estimator.estimate_published()),
        ("anova", estimator.estimate_anova()),
    ]:
        yield Finding(venue.name, analysis, subject, *interval, n=len(sample), details=details)
    for panel_size in _PANEL_SIZES:
        subject = "limit" if panel_size == math.inf else str(panel_size)
        yield _compare_methods(venue, "reproducibility_by_reviewers", subject, estimator, panel_size)
    yield from _estimate_by_topic(context)


def _compare_methods(
    venue: Venue, analysis: str, subject: str, estimator: StratifiedEstimator, panel_size: float | None
) -> Finding:
    """Return the corrected estimate, with the published one in its details."""
    reviewer_count: int | UnsetType | None = UNSET
    if panel_size is not None:
        reviewer_count = None if panel_size == math.inf else int(panel_size)
    estimate, low, high = estimator.estimate_published(panel_size=panel_size)
    details = PublishedEstimateDetails(
        reviewers=reviewer_count, published=estimate, published_low=low, published_high=high
    ).to_dict()
    corrected = estimator.estimate_corrected(panel_size=panel_size)
    return Finding(venue.name, analysis, subject, *corrected, n=len(estimator.sample), details=details)


def _estimate_by_topic(context: Context) -> Iterator[Finding | Omission]:
    venue, analysis = context.venue, "reproducibility_by_topic"
    if reason := find_missing_topics(context):
        yield Omission(venue.name, analysis, reason)
        return
    skipped_count = 0
    for topic, membership in build_topic_membership(venue).items():
        if estimator := _fit_papers(context, membership.to_numpy()):
            yield _compare_methods(venue, analysis, topic, estimator, panel_size=None)
        else:
            skipped_count += 1
    if skipped_count:
        exclusion = Exclusion(f"{format_public_count(skipped_count, 1, 'topic')}. Each needs {_REQUIREMENTS}")
        yield Omission.from_exclusion(venue.name, analysis, exclusion)
