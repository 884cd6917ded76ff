"""The generated sentences agree with the verdicts."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from confaudit.report.components.formatting import format_p_value
from confaudit.report.components.statements import describe_finding, describe_findings
from confaudit.report.components.units import POINTS, SHARE
from confaudit.report.contents import build_contents
from confaudit.report.sections.decisions import BOOST_TEMPLATE
from confaudit.report.sections.experiment import TEST_STATEMENTS
from confaudit.report.sections.groups import GAP_TEMPLATES
from tests.report.audits import build_audit, build_finding

VERDICTS = ("bias", "association", "explainable", "inconclusive", "too_few")
ALL_CLAIMS = {**TEST_STATEMENTS, **GAP_TEMPLATES, "ac_bias": BOOST_TEMPLATE}
REASSURANCE = re.compile(r"fair|unbiased|no (bias|effect|difference|evidence)", re.IGNORECASE)


@pytest.mark.parametrize("verdict", VERDICTS)
@pytest.mark.parametrize("analysis", ALL_CLAIMS)
def test_describe_finding_says_bias_only_for_bias_verdict(analysis, verdict):
    sentence = describe_finding(build_finding(analysis, verdict), ALL_CLAIMS[analysis])
    assert ("bias" in sentence) == (verdict == "bias")
    assert ("does not show cause" in sentence) == (verdict == "association")
    assert not REASSURANCE.search(sentence)


@pytest.mark.parametrize("verdict", VERDICTS[1:4])
@pytest.mark.parametrize(
    "analysis", ["arm_shift", "ac_model", "ac_leniency", "rank_score", "score_impact", "something_new"]
)
def test_section_sentences_never_claim_bias_or_fairness(analysis, verdict):
    finding = build_finding(analysis, verdict, "scores" if analysis == "arm_shift" else "all")
    (section,) = build_contents(build_audit(finding))[0].sections
    (sentence,) = [block for block in section.blocks if isinstance(block, str)]
    assert "bias" not in sentence and not REASSURANCE.search(sentence)
    assert ("as large as 0.70" in sentence) == (verdict == "inconclusive")


@given(st.lists(st.tuples(st.floats(-3, 0), st.floats(0, 3)), min_size=1, max_size=6))
def test_describe_findings_gives_largest_effect_when_inconclusive(intervals):
    findings = [
        build_finding("ac_bias", "inconclusive", f"p{i}", (0, *ends)) for i, ends in enumerate(intervals)
    ]
    (sentence,) = describe_findings(findings, BOOST_TEMPLATE)
    largest = max(abs(end) for ends in intervals for end in ends)
    assert f"as large as {largest:.2f} score points is not ruled out" in sentence


@pytest.mark.parametrize("ends", [(None, None), (-1, None), (None, 1)])
def test_describe_finding_rules_out_nothing_for_unbounded_interval(ends):
    assert "any size is not ruled out" in describe_finding(
        build_finding("ac_bias", "inconclusive", numbers=(0, *ends)), BOOST_TEMPLATE
    )


def test_describe_finding_explains_inconclusive_interval_excluding_zero():
    assert "before allowing for several tests" in describe_finding(
        build_finding("ac_bias", "inconclusive"), BOOST_TEMPLATE
    )


def test_describe_finding_uses_planned_confidence_level():
    assert "99% interval" in describe_finding(
        build_finding("all_reviews", "bias", alpha=0.01), TEST_STATEMENTS["all_reviews"]
    )


def test_number_formats_avoid_misleading_rounding():
    assert [POINTS(-0.001), POINTS(0.25), SHARE(0.2684)] == ["0.00", "+0.25", "26.8%"]
    assert [format_p_value(0.0504), format_p_value(0.0496), format_p_value(0.5)] == [
        "0.0504",
        "0.0496",
        "0.50",
    ]
