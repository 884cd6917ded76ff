"""Area-chair regressions. A boost is a term's effect on acceptance at equal mean score, in score points.

Decisions are assumed independent between papers, and logistic in the mean score and the terms, with one
intercept per track. The verdict is at most `association`: a boost includes every unmeasured difference that
area chairs observe in the papers.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from msgspec import UNSET
from scipy.special import ndtr

from confaudit.analysis.decisions.design_matrix import DesignMatrix
from confaudit.analysis.decisions.details import BoostDetails
from confaudit.analysis.decisions.noise_bound import compute_noise_bound, compute_spread_bound
from confaudit.analysis.findings import MIN_GROUP_SIZE, CommonDetails, Finding, create_too_few_finding
from confaudit.analysis.initial_scores import InitialScores
from confaudit.analysis.multiplicity import adjust_p_values, apply_holm_correction
from confaudit.analysis.within_tracks import get_track_flag
from confaudit.arrays import FloatArray
from confaudit.stats.intervals import ALPHA, compute_normal_interval, compute_two_sided_p
from confaudit.stats.logistic import LogisticFit
from confaudit.stats.strata import count_strata, find_varying_rows
from confaudit.stats.stratified_logistic import StratifiedFit, fit_stratified_logistic
from confaudit.venue.model import Venue


@dataclass(frozen=True)
class Regression:
    design: DesignMatrix
    track_fit: StratifiedFit
    covariances: list[FloatArray]
    """The covariance of `fit` and, if papers have several rows, the covariance clustered by paper."""

    @property
    def fit(self) -> LogisticFit:
        """The coefficients of the mean score, each term and the largest track's intercept."""
        return self.track_fit.reference

    @cached_property
    def probabilities(self) -> FloatArray:
        """The fitted probability of acceptance of each row in `design.fit_mask`."""
        return self.track_fit.predict(self.design.fit_data[0], self.design.fit_tracks)

    def compute_standard_error(self, gradient: FloatArray) -> float:
        """Use the delta method with the larger variance: clustered errors are too small for a small group."""
        return max(float(np.sqrt(gradient @ covariance @ gradient)) for covariance in self.covariances)

    @cached_property
    def standard_errors(self) -> list[float]:
        return [self.compute_standard_error(gradient) for gradient in np.eye(len(self.fit.coefficients))]

    @property
    def has_positive_slope(self) -> bool:
        return compute_normal_interval(self.fit.coefficients[0], self.standard_errors[0]).ci_low > 0


def fit_regression(design: DesignMatrix) -> Regression | str:
    """Return the regression, or the reason why the data cannot support it."""
    for name, values in design.binary_terms.items():
        if min(design.count_papers(values == level) for level in (0, 1)) < MIN_GROUP_SIZE:
            return f"Fewer than {MIN_GROUP_SIZE} decided papers are in the group {name!r}, or outside it."
    if min(design.count_papers(design.accepted == level) for level in (0, 1)) < MIN_GROUP_SIZE:
        return f"Fewer than {MIN_GROUP_SIZE} of the reviewed papers were accepted, or fewer were rejected."
    (x, y), tracks = design.fit_data, design.fit_tracks
    if count_strata(tracks) > 1 and (reason := _find_track_confounding(design)):
        return reason
    if (fit := fit_stratified_logistic(y, x, tracks)) is None:
        return (
            "No finite estimate exists: the scores or a group settle the decisions without exception, "
            "or one term repeats others."
        )
    covariances = [fit.reference.covariance]
    if design.count_papers() < len(y):
        covariances.append(
            fit.compute_clustered_covariance(y, x, tracks, design.paper_index[design.fit_mask])
        )
    return Regression(design, fit, covariances)


def _find_track_confounding(design: DesignMatrix) -> str | None:
    """Return the reason why the tracks that have both decisions cannot support the regression, if any."""
    rows = np.flatnonzero(design.fit_mask)[find_varying_rows(design.fit_data[1], design.fit_tracks)]
    if not len(rows):
        return "No track has both accepted and rejected papers."
    for name, values in zip(design.term_names, design.terms.T, strict=True):
        is_compared = np.zeros(len(values), dtype=bool)
        is_compared[rows] = find_varying_rows(values[rows], design.tracks[rows])
        sides = (values == 0, values == 1) if name in design.binary_terms else (is_compared,)
        if min(design.count_papers(is_compared & side) for side in sides) < MIN_GROUP_SIZE:
            return (
                f"{name!r} cannot be told apart from the track: too few papers differ in it within tracks "
                "that have both accepted and rejected papers."
            )
    return None


def compute_boosts(
    venue: Venue, analysis: str, regression: Regression, initial_scores: InitialScores
) -> Iterator[Finding]:
    """Yield a finding for each term, with the term's name as subject. Pass them to `add_verdicts`."""
    design, coefficients, errors = regression.design, regression.fit.coefficients, regression.standard_errors
    noise = compute_noise_bound(design, initial_scores)
    slope, paper_count = coefficients[0], design.count_papers()
    borderline_weights = regression.probabilities * (1 - regression.probabilities)
    for index, name in enumerate(design.term_names, 1):
        boost, gradient = coefficients[index] / slope, np.zeros(len(coefficients))
        gradient[[0, index]] = -boost / slope, 1 / slope
        boost_error = regression.compute_standard_error(gradient)
        reason = bound = bound_error = spread_bound = p_beyond_noise = None
        if not regression.has_positive_slope:
            reason = "Acceptance does not clearly rise with the score, so nothing can be put in score points."
        elif name in design.binary_terms and boost_error > np.ptp(design.scores) / 2:
            reason = "Too few of the group's papers were borderline: the interval would span the whole scale."
        if reason:
            yield create_too_few_finding(venue.name, analysis, name, reason)
            continue
        if noise:
            bound, bound_error = noise.term_bounds[index - 1], noise.standard_errors[index - 1]
            p_beyond_noise = _test_beyond_noise(boost, boost_error, bound, bound_error)
            if name in design.binary_terms and (
                spread := compute_spread_bound(design, noise, index - 1, borderline_weights)
            ):
                spread_bound, spread_error = spread
                p_beyond_spread = _test_beyond_noise(boost, boost_error, spread_bound, spread_error)
                p_beyond_noise = max(p_beyond_noise, p_beyond_spread)
        details = BoostDetails(
            within_tracks=get_track_flag(venue),
            coefficient=coefficients[index],
            coefficient_error=errors[index],
            boost_error=boost_error,
            noise_bound=bound,
            noise_bound_error=bound_error,
            reliability=noise.reliability if noise else None,
            reliability_source=noise.source if noise else UNSET,
            spread_bound=spread_bound,
            p_beyond_noise=p_beyond_noise,
        ).to_dict()
        interval = compute_normal_interval(boost, boost_error)
        p_value = compute_two_sided_p(coefficients[index] / errors[index])
        yield Finding(venue.name, analysis, name, *interval, p_value, n=paper_count, details=details)


def add_verdicts(family: Iterable[Finding]) -> list[Finding]:
    """Apply Holm's correction twice: to the tests against zero, and to the tests against the noise bound."""
    findings, p_values = apply_holm_correction(family), {}
    for index, finding in enumerate(findings):
        if finding.p_value is not None or finding.get_details(CommonDetails).withheld:
            p_value = None if finding.p_value is None else finding.get_details(BoostDetails).p_beyond_noise
            p_values[index] = 1 if p_value is None else p_value
    for index, p_adjusted in zip(p_values, adjust_p_values(list(p_values.values())), strict=True):
        if findings[index].verdict == "association" and p_adjusted > ALPHA:
            findings[index] = replace(findings[index], verdict="explainable")
    return findings


def _test_beyond_noise(boost: float, boost_error: float, bound: float, bound_error: float) -> float:
    """Return the p-value for the null hypothesis that `boost` lies between 0 and `bound`.

    Both ends are tested even if the signs differ, because the true bound may have the sign of `boost`.
    """
    bound_z = np.sign(boost) * (boost - bound) / np.hypot(boost_error, bound_error)
    return min(1.0, float(2 * ndtr(-min(abs(boost) / boost_error, bound_z))))
