"""Holm's correction, which controls the family-wise error rate under any dependence between the tests."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from confaudit.analysis.findings import CommonDetails, Finding, Verdict
from confaudit.stats.intervals import ALPHA, Interval, compute_implied_p


def adjust_p_values(p_values: Sequence[float]) -> list[float]:
    # statsmodels' multipletests runs a full garbage collection on every call: too slow for simulations.
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()


def apply_holm_correction(findings: Iterable[Finding], alpha: float = ALPHA) -> list[Finding]:
    """Return `findings` in order, with `p_adjusted` and a verdict set on those that have a p-value.

    The verdict is `association` or `inconclusive`, which the caller may refine. A withheld finding counts as
    a test with p = 1, so that suppressing one finding cannot make another significant.
    """
    family = list(findings)
    p_values = {index: f.p_value for index, f in enumerate(family) if f.p_value is not None}
    placeholders = [1.0 for finding in family if finding.get_details(CommonDetails).withheld]
    for index, p_value in zip(p_values, adjust_p_values([*p_values.values(), *placeholders]), strict=False):
        family[index] = _assign_verdict(family[index], p_value, alpha)
    return family


def _assign_verdict(finding: Finding, p_adjusted: float, alpha: float) -> Finding:
    """If the test and the interval disagree about zero, change the less conservative one to match."""
    estimate, low, high = finding.estimate, finding.ci_low, finding.ci_high
    if estimate is not None and low is not None and high is not None and finding.p_value is not None:
        if finding.p_value > alpha:
            low, high = min(low, 0.0), max(high, 0.0)
        elif low <= 0 <= high and p_adjusted <= alpha:
            p_adjusted = max(
                compute_implied_p(Interval(estimate, low, high), alpha=alpha), np.nextafter(alpha, 1)
            )
    verdict: Verdict = "association" if p_adjusted <= alpha else "inconclusive"
    return replace(finding, ci_low=low, ci_high=high, p_adjusted=p_adjusted, verdict=verdict)
