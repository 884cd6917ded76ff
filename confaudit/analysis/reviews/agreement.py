"""Agreement between reviewers of one paper: Krippendorff's alpha, and the variance components."""

from collections.abc import Iterator

import numpy as np

from confaudit.analysis.context import Context
from confaudit.analysis.exclusions import report_exclusions
from confaudit.analysis.findings import Finding, Omission, create_too_few_finding
from confaudit.analysis.reviews.details import AgreementDetails, ScoreVarianceDetails
from confaudit.analysis.reviews.score_basis import (
    get_min_reliability,
    get_scaled_scores,
    get_score_source,
    select_initial_venue,
)
from confaudit.stats.anova import compute_krippendorff_alpha, fit_anova
from confaudit.stats.jackknife import extend_interval

_MIN_PAPERS = 10


def analyze_agreement(context: Context) -> Iterator[Finding | Omission]:
    """Use the scores from before discussion, within tracks. With final scores, intervals reach the floor."""
    venue, min_reliability = select_initial_venue(context), get_min_reliability(context)
    sample, track = get_scaled_scores(venue)
    has_several_reviews, counts = sample.review_counts > 1, venue.paper_scores["reviews"]
    multi_review, multi_track = sample.select_papers(has_several_reviews), track[has_several_reviews]
    is_too_few = len(multi_review) - np.unique(multi_track).size < _MIN_PAPERS - 1
    if is_too_few or np.ptp(multi_review.center_within(multi_track).score) <= 1e-9 * np.ptp(sample.score):
        reason = f"It needs {_MIN_PAPERS} papers with two or more reviews, and scores that differ."
        if np.unique(track).size > 1:
            reason += " Each further track needs one more paper, and scores must differ within a track."
        yield from (
            create_too_few_finding(venue.name, "agreement", subject, reason)
            for subject in ("ordinal", "interval")
        )
        yield create_too_few_finding(venue.name, "score_variance", "quality", reason)
        return
    yield from report_exclusions(
        context, "agreement", {"with no review": counts == 0, "with one review": counts == 1}
    )
    source, within_tracks = get_score_source(context), bool(np.ptp(track))
    details = AgreementDetails(
        reviews=multi_review.score.size, scores=source, within_tracks=within_tracks
    ).to_dict()
    for subject in ("ordinal", "interval"):
        alpha = compute_krippendorff_alpha(multi_review, ordinal=subject == "ordinal", stratum=multi_track)
        if min_reliability is not None:
            alpha = alpha._replace(ci_low=min(alpha.ci_low, min_reliability))
        yield Finding(venue.name, "agreement", subject, *alpha, n=len(multi_review), details=details)

    anova = fit_anova(sample.center_within(track, unbiased=True))
    floor = anova if min_reliability is None else anova.limit_reliability(min_reliability)
    details = ScoreVarianceDetails(
        rms_between=np.sqrt(anova.mean_square_between),
        rms_within=anova.noise_sd.estimate,
        scores=source,
        within_tracks=within_tracks,
    ).to_dict()
    components = {
        "quality": extend_interval(anova.quality_sd, floor.quality_sd),
        "noise": extend_interval(anova.noise_sd, floor.noise_sd),
        "reliability": extend_interval(anova.reliability, floor.reliability),
    }
    for subject, interval in components.items():
        yield Finding(venue.name, "score_variance", subject, *interval, n=len(sample), details=details)
