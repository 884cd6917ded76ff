"""Changes in the review process over several venues, in the order of the arguments."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from confaudit.analysis.context import Context
from confaudit.analysis.findings import Finding, Omission
from confaudit.analysis.multiplicity import apply_holm_correction
from confaudit.analysis.reviews.details import ReproducibilityDetails, ScoreBasisDetails
from confaudit.analysis.reviews.reproducibility import fit_venue_estimator
from confaudit.analysis.trend_details import EqualRateDetails, TrendDetails, TrendPoint, TrendUnit
from confaudit.analysis.undecided import MAX_UNDECIDED_SHARE, get_decision_progress
from confaudit.stats.intervals import Interval, compute_difference_interval, compute_implied_p


class _Measure(NamedTuple):
    analysis: str
    subject: str
    title: str
    unit: TrendUnit


_EQUAL_RATE = "reproducibility_equal_rate"
_DECISION_ANALYSES = ("acceptance_rate", "reproducibility", "ac_bias")
_MEASURES_BY_TREND = frozendict(
    acceptance_rate=_Measure("acceptance_rate", "all", "Acceptance rate", "share"),
    reproducibility=_Measure("reproducibility", "corrected", "Reproducibility", "share"),
    reproducibility_published=_Measure(
        "reproducibility", "published", "Reproducibility, published recipe", "share"
    ),
    reproducibility_equal_rate=_Measure(
        _EQUAL_RATE, "corrected", "Reproducibility at an equal acceptance rate", "share"
    ),
    agreement=_Measure("agreement", "ordinal", "Agreement between reviewers", "number"),
    score_impact=_Measure("score_impact", "all", "Correlation of scores with citations", "number"),
    reviews_per_paper=_Measure("review_counts", "all", "Reviews a paper", "number"),
)


def analyze_trends(contexts: Sequence[Context], findings: Sequence[Finding]) -> Iterator[Finding | Omission]:
    """Yield each measure's change from the first venue that has it to the last, with Holm's correction.

    Assumes that the venues have distinct names and independent papers. A change does not identify its cause:
    the score scale, the field and the reviewers may all differ.
    """
    provisional_venues = [
        f.venue for f in findings if (progress := get_decision_progress(f)) and progress.is_provisional
    ]
    for name in provisional_venues:
        reason = (
            f"Left out of the trends on decisions: over {MAX_UNDECIDED_SHARE:.0%} of its papers are "
            "undecided."
        )
        yield Omission(name, "trend", reason)
    findings = [
        f for f in findings if f.venue not in provisional_venues or f.analysis not in _DECISION_ANALYSES
    ]
    equal_rate_findings = list(_estimate_at_equal_rate(contexts, findings))
    yield from equal_rate_findings
    # A property with the same name but another rule is another group, whose boost is not comparable.
    rules = {context.venue.name: context.venue.config.properties for context in contexts}
    latest_rules = {name: rule for properties in rules.values() for name, rule in properties.items()}
    comparable = {
        (f.venue, f.analysis, f.subject): f
        for f in (*findings, *equal_rate_findings)
        if f.ci_low is not None
        and (f.analysis != "ac_bias" or rules[f.venue].get(f.subject) == latest_rules.get(f.subject))
    }
    measures = _MEASURES_BY_TREND | {
        f"ac_bias:{name}": _Measure("ac_bias", name, f"Area chairs' boost for {name}", "points")
        for name in (f.subject for f in findings if f.analysis == "ac_bias")
    }
    trends, omitted_subjects = [], []
    for subject, measure in measures.items():
        series = [f for venue in rules if (f := comparable.get((venue, measure.analysis, measure.subject)))]
        if measure.subject == "published" and measure.analysis == "reproducibility":
            # Unlike the others, this interval does not allow for discussion, which inflates the estimate.
            series = [f for f in series if _uses_final_scores(f) == _uses_final_scores(series[-1])]
        if len(series) > 1:
            trends.append(_compute_trend(subject, measure, series))
        else:
            omitted_subjects.append(subject)
    yield from apply_holm_correction(trends)
    if omitted_subjects:
        reason = f"Fewer than two venues have a comparable figure for: {', '.join(omitted_subjects)}."
        yield Omission(f"{contexts[0].venue.name} to {contexts[-1].venue.name}", "trend", reason)


def _uses_final_scores(finding: Finding) -> bool:
    return finding.get_details(ScoreBasisDetails).scores == "final"


def _estimate_at_equal_rate(contexts: Sequence[Context], findings: Sequence[Finding]) -> Iterator[Finding]:
    """Reproducibility rises with the acceptance rate, so estimate it for every venue at the mean rate."""
    rates = {
        finding.venue: finding.get_details(ReproducibilityDetails).acceptance_rate
        for finding in findings
        if (finding.analysis, finding.subject) == ("reproducibility", "corrected") and finding.n
    }
    if len(rates) < 2:
        return
    rate = float(np.mean(list(rates.values())))
    details = EqualRateDetails(acceptance_rate=rate).to_dict()
    for context in contexts:
        if (venue := context.venue).name in rates and (estimator := fit_venue_estimator(context)):
            methods = {"corrected": estimator.estimate_corrected, "published": estimator.estimate_published}
            for subject, method in methods.items():
                n, result = len(estimator.sample), method(rate=rate)
                yield Finding(venue.name, _EQUAL_RATE, subject, *result, n=n, details=details)


def _compute_trend(subject: str, measure: _Measure, series: Sequence[Finding]) -> Finding:
    points = msgspec.convert(series, list[TrendPoint], from_attributes=True)
    first, *_, last = (Interval(point.estimate, point.ci_low, point.ci_high) for point in points)
    change, n = compute_difference_interval(last, first), sum(point.n or 0 for point in points)
    details = TrendDetails(title=measure.title, unit=measure.unit, points=points).to_dict()
    venue_range = f"{points[0].venue} to {points[-1].venue}"
    return Finding(
        venue_range, "trend", subject, *change, p_value=compute_implied_p(change), n=n, details=details
    )
