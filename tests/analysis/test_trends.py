import numpy as np
import pytest

import confaudit
from confaudit.analysis.context import Context
from confaudit.analysis.findings import Audit, Finding
from confaudit.analysis.trends import analyze_trends
from tests.analysis.reviews.review_scenarios import (
    REFERENCE,
    build_venue,
    run_review_analyses,
    split_scores_by_paper,
)
from tests.report.audits import build_acceptance_finding


def draw_venue(name, scenario, seed):
    sample, accepted = scenario.draw_sample(3000, np.random.default_rng(seed))
    return build_venue(split_scores_by_paper(sample), accepted.tolist(), name=name)


def run_trends(*venues):
    findings = [
        f for venue in venues for f in run_review_analyses(venue, "reproducibility", "agreement").findings
    ]
    results = list(analyze_trends([Context(venue) for venue in venues], findings))
    return Audit(tuple(r for r in results if isinstance(r, Finding)), (results[-1],), None)


def test_trend_is_inconclusive_at_equal_rate_when_only_acceptance_rate_changes():
    audit = run_trends(
        *(
            draw_venue(f"Y{n}", REFERENCE.replace_settings(acceptance_rate=r), n)
            for n, r in enumerate([0.4, 0.2])
        )
    )
    unadjusted = audit.find("trend", "reproducibility")
    equal_rate = audit.find("trend", "reproducibility_equal_rate")
    assert (unadjusted.venue, unadjusted.verdict) == ("Y0 to Y1", "association") and unadjusted.ci_high < -0.1
    assert equal_rate.verdict == "inconclusive"
    expected = REFERENCE.replace_settings(acceptance_rate=0.3).simulate_reproducibility()
    assert [point["estimate"] for point in equal_rate.details["points"]] == pytest.approx(
        [expected] * 2, abs=0.03
    )


def test_trend_detects_increased_noise_and_skips_venue_without_estimate():
    audit = run_trends(
        draw_venue("A", REFERENCE, 2),
        draw_venue("B", REFERENCE.replace_settings(noise_sd=2.5), 3),
        build_venue([[1]], name="C"),
    )
    for subject in ("reproducibility_equal_rate", "agreement"):
        trend = audit.find("trend", subject)
        assert (trend.venue, trend.verdict) == ("A to B", "association") and trend.ci_high < 0
    assert "score_impact" in audit.left_out[0].reason


def test_trend_matches_z_test_for_normal_estimates():
    findings = [
        Finding(
            name,
            "ac_bias",
            "famous",
            boost,
            boost - 1.959964 * standard_error,
            boost + 1.959964 * standard_error,
            n=100,
        )
        for name, boost, standard_error in [("A", 0.0, 0.3), ("B", 1.0, 0.4)]
    ]
    trend, _ = analyze_trends([Context(build_venue([[1]], name=name)) for name in "AB"], findings)
    assert (trend.subject, trend.estimate) == ("ac_bias:famous", 1)
    assert (trend.ci_low, trend.p_value) == pytest.approx((0.020018, 0.0455), abs=1e-5)


@pytest.mark.parametrize(
    ("details", "last_venue"),
    [({}, "C"), ({"undecided": None}, "C"), ({"undecided": 10}, "C"), ({"undecided": 11}, "B")],
)
def test_trends_on_decisions_skip_venue_with_over_a_tenth_undecided(details, last_venue):
    findings = [
        build_acceptance_finding(30, 100, "A"),
        build_acceptance_finding(30, 100, "B"),
        build_acceptance_finding(60, 90, "C", **details),
        *(Finding(name, "agreement", "ordinal", 0.3, 0.2, 0.4, n=100) for name in "ABC"),
    ]
    results = list(analyze_trends([Context(build_venue([[1]], name=name)) for name in "ABC"], findings))
    spans = {result.subject: result.venue for result in results if isinstance(result, Finding)}
    assert spans == {"acceptance_rate": f"A to {last_venue}", "agreement": "A to C"}
    assert any(result.venue == "C" and "undecided" in result.reason for result in results) == (
        last_venue == "B"
    )


def test_trend_matches_independent_values_on_iclr(real_data):
    audit = confaudit.audit(real_data / "iclr2017", real_data / "iclr2020")
    assert audit.find("trend", "agreement").estimate == pytest.approx(0.3949 - 0.5716, abs=1e-4)
    # 2020 accepted 27% where 2017 accepted 40%, which must account for part of the decrease.
    unadjusted = audit.find("trend", "reproducibility")
    equal_rate = audit.find("trend", "reproducibility_equal_rate")
    assert unadjusted.ci_high < 0 and unadjusted.estimate < equal_rate.estimate


@pytest.mark.parametrize(("first_source", "first_venue"), [("final", "B"), ("freeze", "A")])
def test_published_trend_does_not_compare_final_with_initial_scores(first_source, first_venue):
    findings = [
        Finding(name, "reproducibility", "published", 0.6, 0.5, 0.7, n=100, details={"scores": source})
        for name, source in zip("ABC", (first_source, "initial_score", "freeze"), strict=True)
    ]
    trend, _ = analyze_trends([Context(build_venue([[1]], name=name)) for name in "ABC"], findings)
    assert trend.venue == f"{first_venue} to C"
