"""Whole audits, through to the page, of venues that are tiny, incomplete or degenerate."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import confaudit
from confaudit import Config, Finding, Property, Venue
from confaudit.analysis.multiplicity import apply_holm_correction
from tests.analysis.decisions.known_decisions import (
    get_single_finding,
    set_paper_columns,
    simulate_decided_venue,
)
from tests.analysis.small_venues import DECISIONS, SCALES, assert_audit_invariants, build_small_venue

pytestmark = pytest.mark.filterwarnings("error")


@settings(max_examples=14)
@given(
    seed=st.integers(0, 999),
    papers=st.sampled_from([12, 1, 3, 5, 45]),
    each=st.sampled_from([3, 0, 1, 2]),
    scale=st.sampled_from(SCALES),
    decisions=st.sampled_from(DECISIONS),
    reviewers=st.sampled_from([12, 2, 6]),
    share=st.sampled_from([0.4, 0, 0.05, 1]),
    blank=st.sampled_from([0.04, 0, 0.5, 1]),
    confidential=st.booleans(),
)
@example(45, 70, 3, SCALES[5], DECISIONS[3], 12, 0.4, 0.5, True)
@example(1, 70, 3, SCALES[4], DECISIONS[3], 40, 0.4, 0.04, False)
def test_audit_satisfies_invariants_on_any_small_venue(
    seed, papers, each, scale, decisions, reviewers, share, blank, confidential
):
    venue = build_small_venue(seed, papers, each, scale, decisions, reviewers, share, blank)
    assert_audit_invariants(confaudit.audit(venue, confidential=confidential))


def test_audit_ignores_row_and_column_order():
    venue = build_small_venue(1, 70, 3, SCALES[2], DECISIONS[3], 40, missing_share=0.1)
    tables = {
        name: getattr(venue, name).sample(frac=1, random_state=1).iloc[:, ::-1] for name in venue.table_names
    }
    first, second = confaudit.audit(venue), confaudit.audit(Venue(venue.config, **tables))
    assert (first.findings, first.left_out) == (second.findings, second.left_out)


def test_holm_keeps_verdict_consistent_with_interval():
    (narrowed,) = apply_holm_correction([Finding("", "score_gap", "a", 0.1, -0.1, 0.3, p_value=0.01)])
    assert narrowed.verdict == "inconclusive" and narrowed.p_adjusted == pytest.approx(0.327, abs=1e-3)
    (widened,) = apply_holm_correction([Finding("", "disagreement", "a", 0.3, 0.02, 0.6, p_value=0.08)])
    assert (widened.verdict, widened.ci_low, widened.ci_high) == ("inconclusive", 0, 0.6)


def test_citation_gap_excludes_negative_counts():
    venue = set_paper_columns(simulate_decided_venue(), citations=[-1] * 100 + list(range(400)))
    assert get_single_finding(venue, "citation_gap").n == 400


def test_trends_skip_properties_with_same_name_and_different_rule():
    def build_year(name, seed, rule):
        return simulate_decided_venue(seed, papers=200).replace(
            Config(name=name, properties={"famous": rule})
        )

    first, opposite = build_year("A", 0, Property("famous")), Property("famous", one_of=("no",))
    for rule, has_trend in ((Property("famous"), True), (opposite, False)):
        subjects = set(confaudit.audit(first, build_year("B", 1, rule)).tidy()["subject"])
        assert ("ac_bias:famous" in subjects) == has_trend
