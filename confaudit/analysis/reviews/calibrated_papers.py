"""Confidential edition only: each paper's calibrated score, and the decisions that it predicts worst."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from confaudit.analysis.context import Context
from confaudit.analysis.exclusions import report_exclusions
from confaudit.analysis.findings import Finding, Omission, create_too_few_finding
from confaudit.analysis.paper_table import get_paper_table, get_score_arrays
from confaudit.analysis.requirements import find_missing_decisions
from confaudit.analysis.reviews.calibration import fit_calibration, fit_venue_calibration
from confaudit.analysis.reviews.details import DecisionsAtOddsDetails, PaperScore, PaperScoresDetails
from confaudit.analysis.reviews.score_basis import get_min_reliability
from confaudit.analysis.tracks import get_tracks
from confaudit.arrays import FloatArray
from confaudit.stats.anova import fit_anova
from confaudit.stats.intervals import compute_normal_interval
from confaudit.stats.reproducibility.acceptance_curve import fit_acceptance_curve, subtract_thresholds
from confaudit.stats.reviewer_effects import Calibration, Variances

_MAX_OUTLIERS = 20
_MIN_PER_DECISION = 5


def analyze_paper_scores(context: Context) -> Iterator[Finding | Omission]:
    """Yield nothing unless `context.confidential`.

    A paper's `chance` is the acceptance rate at its calibrated score. Area chairs also read the review texts,
    so an improbable decision is a reason to check the paper again, not evidence of an error. The scores
    are the final ones, which area chairs saw. Their variances come from the scores before discussion.
    """
    if not context.confidential:
        return
    venue, fit = context.venue, fit_venue_calibration(context.venue)
    if fit is None:
        reason = "It needs 10 papers with several reviews, and scores that differ within a paper."
        yield create_too_few_finding(venue.name, "paper_scores", "all", reason)
        return
    yield from report_exclusions(
        context, "paper_scores", {"with no review": venue.paper_scores["reviews"] == 0}
    )
    if initial_fit := fit_calibration(context):
        fit = replace(fit, variances=initial_fit.variances, leniency=initial_fit.leniency)
    sample, tracks = get_score_arrays(venue), get_tracks(venue)
    predictions = _predict_quality(fit, get_min_reliability(context))
    decided, accepted = get_paper_table(venue)[["chair_decided", "accepted"]].to_numpy(bool)[sample.rows].T
    margins = subtract_thresholds(predictions[0], accepted, tracks.index[sample.rows], decided)
    decided = decided & ~np.isnan(margins)
    can_fit = min((decided & accepted).sum(), (decided & ~accepted).sum()) >= _MIN_PER_DECISION
    curve = fit_acceptance_curve(accepted[decided], margins[decided]) if can_fit else None
    probabilities = curve.predict_probabilities(margins) if curve else np.full((3, margins.size), np.nan)

    # Convert back to the scale of each paper's track, as reviews.csv gives it.
    levels = sample.means + (predictions - fit.sample.means) / tracks.scale_factor[sample.rows]
    levels *= venue.config.score_sign
    papers = venue.papers.reindex(sample.rows, columns=["paper", "title", "decision"]).assign(
        reviews=sample.review_counts,
        mean=venue.config.score_sign * sample.means + 0.0,
        calibrated=levels[0],
        ci_low=levels.min(axis=0),
        ci_high=levels.max(axis=0),
    )
    papers[["chance", "chance_low", "chance_high"]] = probabilities.T
    rows = [PaperScore(**row) for row in papers.to_dict("records")]
    details = PaperScoresDetails(
        calibrated=fit.leniency is not None, lower_is_better=venue.config.lower_is_better, rows=rows
    ).to_dict()
    yield Finding(venue.name, "paper_scores", "all", n=len(rows), details=details)

    if omission_reason := find_missing_decisions(context):
        yield Omission(venue.name, "decisions_at_odds", omission_reason)
    elif curve is None:
        reason = (
            f"It needs {_MIN_PER_DECISION} accepted and {_MIN_PER_DECISION} rejected papers whose scores "
            "differ."
        )
        yield create_too_few_finding(venue.name, "decisions_at_odds", "all", reason)
    else:
        residuals = np.where(decided, np.abs(accepted - probabilities[0]), 0)
        indices = np.argsort(-residuals, kind="stable")[:_MAX_OUTLIERS]
        details = DecisionsAtOddsDetails(rows=[rows[i] for i in indices if residuals[i] > 0.5]).to_dict()
        yield Finding(venue.name, "decisions_at_odds", "all", n=decided.sum(), details=details)


def _predict_quality(fit: Calibration, min_reliability: float | None) -> FloatArray:
    """Return three rows: each paper's prediction, and bounds that also hold at `min_reliability`."""

    def predict_with_bounds(model: Calibration) -> FloatArray:
        return model.predict_quality() + np.outer(
            compute_normal_interval(0, 1), model.compute_standard_errors()
        )

    result, anova = predict_with_bounds(fit), fit_anova(fit.sample)
    if min_reliability is None or (floor := anova.limit_reliability(min_reliability)) is anova:
        return result
    (_, quality, noise), variances = floor.parameters, fit.variances
    share = variances.leniency / (variances.leniency + variances.noise)
    _, low, high = predict_with_bounds(
        replace(fit, variances=Variances(quality, share * noise, (1 - share) * noise))
    )
    return np.array([result[0], np.minimum(result[1], low), np.maximum(result[2], high)])
