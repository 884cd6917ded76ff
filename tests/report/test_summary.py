"""The summary says only what the findings support, in every state of the experiment."""

import itertools
import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import confaudit
from confaudit.analysis.findings import Finding, Omission
from confaudit.report.contents import build_contents
from confaudit.report.sections.experiment import TEST_STATEMENTS
from confaudit.report.sections.groups import GAP_TEMPLATES
from confaudit.report.summary import build_summary
from confaudit.report.summary.state import ExperimentStatus, build_state
from tests.report.audits import (
    PROVENANCE,
    build_acceptance_finding,
    build_audit,
    build_finding,
    build_plan_finding,
    build_verification_finding,
)

NEXT_STEP = "Wait for the 120 outstanding reviews, or run `confaudit freeze`."
REASSURANCE = re.compile(r"fair|unbiased|no (bias|effect|difference|evidence)", re.IGNORECASE)
SIGNIFICANT = {"bias", "association", "explainable"}
# None stands for an absent finding.
PLANNED_VERDICTS = ("bias", "explainable", "inconclusive", "too_few", None)
UNPLANNED_VERDICTS = ("association", "explainable", "inconclusive", "too_few", None)
GAP_VERDICTS = ("association", "inconclusive", "too_few", None)
# By status: the possible verdicts of the primary property, of a second one, and of an unplanned one.
EXPERIMENT_VERDICTS = frozendict(
    none=([None], [None], [None]),
    pending=([None], [None], [None]),
    planned=(PLANNED_VERDICTS[:-1], PLANNED_VERDICTS, UNPLANNED_VERDICTS),
    edited=(UNPLANNED_VERDICTS[:-1], UNPLANNED_VERDICTS, [None]),
    declared=(PLANNED_VERDICTS[:-1], PLANNED_VERDICTS, [None]),
    undeclared=(UNPLANNED_VERDICTS[:-1], UNPLANNED_VERDICTS, [None]),
)


def build_audit_with_status(status, *findings, test="all_reviews"):
    if status == "none":
        return build_audit(*findings, left_out=(Omission("Conf", "experiment", "The reviews have no arms."),))
    if status == "pending":
        audit = build_audit(*findings, left_out=(Omission("Conf", "experiment", NEXT_STEP),))
        return replace(audit, provenance=replace(PROVENANCE, inputs={"Conf": {"experiment/plan.json": "ab"}}))
    plan_changes = {
        "planned": {"planned_test": test},
        "edited": {"planned_test": None},
        "declared": {"planned_test": test, "digest": None},
        "undeclared": {"planned_test": None, "digest": None, "design": None},
    }
    return build_audit(build_plan_finding(**plan_changes[status]), *findings)


def get_sentences(summary):
    return [summary.headline, *itertools.chain(*summary.answers.values())]


def get_summary_text(*findings):
    return " ".join(get_sentences(build_summary(build_audit(*findings))))


def assert_summary_is_supported(status, test, verdicts):
    primary, second, added, chairs, gap = verdicts
    is_randomized = status in ("planned", "declared")
    findings = [
        build_finding(analysis, verdict, subject, planned=is_randomized and subject in ("famous", "second"))
        for analysis, subject, verdict in [
            (test, "famous", primary),
            (test, "second", second),
            (test, "added", added),
            ("ac_bias", "boosted", chairs),
            ("score_gap", "gapped", gap),
        ]
        if verdict
    ]
    audit = build_audit_with_status(status, *findings, test=test)
    summary = build_summary(audit)
    headline, sentences = summary.headline, get_sentences(summary)
    text, (results, _, actions) = " ".join(sentences), map(" ".join, summary.answers.values())
    assert build_state(audit).experiment.status is ExperimentStatus(status)
    assert all(summary.answers.values()) and not REASSURANCE.search(text)

    has_bias = "bias" in (primary, second)
    assert ("bias" in headline) == ("bias" in text) == ("Hide the authors" in actions) == has_bias
    assert ("declared as randomized," in headline) == (has_bias and status == "declared")
    assert ("fixed in advance" in text) == (status == "planned")
    assert ("was edited" in text) == ("Restore" in actions) == (status == "edited")
    assert ("no result yet" in headline) == (NEXT_STEP in actions) == (status == "pending")
    if status not in ("none", "undeclared"):
        assert "randomized" not in actions
    if status in ("none", "pending"):
        assert "repeat" not in actions.lower()

    # A result for the unplanned property is marked wherever it is quoted.
    assert all("unplanned" in s for s in sentences if "“added”" in s and "too few data to say" not in s)
    labels = [row.label for forest in summary.forests for row in forest.rows]
    assert ("added (unplanned)" in labels) == (added not in ("too_few", None)) and "added" not in labels
    assert ("famous" in labels) == (primary not in ("too_few", None) and status != "edited")

    tested = {f.subject for f in findings if f.verdict != "too_few"}
    is_gap_quoted = "gapped" in tested and not tested & {"famous", "second", "boosted"}
    quoted_verdicts = {primary, second, added, chairs, gap if is_gap_quoted else None}
    assert all(f"“{subject}”" in results for subject in tested - {"gapped"})
    assert ("“gapped”" in results) == is_gap_quoted
    assert ("allow no test" in results) == (not tested and status != "pending")
    assert ("cannot say" in headline) == (not tested and status == "none")
    assert ("not ruled out" in results) == ("inconclusive" in quoted_verdicts)
    assert ("too few data to say" in text) == ("too_few" in (primary, second, added, chairs))
    assert ("significant difference" in text) == (gap == "association" and not is_gap_quoted)

    # The headline names a significant result if the summary quotes one, and no other as significant.
    significant = {f.subject for f in findings if f.verdict in SIGNIFICANT}
    named = set(re.findall("“(.+?)”", re.sub(r"has too few data on .*?\.", "", headline)))
    assert named <= significant and bool(named) == bool(SIGNIFICANT & quoted_verdicts)
    assert ("inconclusive" in headline) <= ("inconclusive" in quoted_verdicts)
    if primary == "too_few" and second not in SIGNIFICANT:
        assert "too few data" in headline


@pytest.mark.parametrize("status", ExperimentStatus)
def test_build_summary_matches_every_verdict_combination(status):
    for verdicts in itertools.product(*EXPERIMENT_VERDICTS[status], UNPLANNED_VERDICTS, GAP_VERDICTS):
        assert_summary_is_supported(status, "all_reviews", verdicts)


@settings(derandomize=True)
@given(st.data(), st.sampled_from(ExperimentStatus), st.sampled_from(list(TEST_STATEMENTS)))
def test_build_summary_matches_verdicts_for_every_main_test(data, status, test):
    choices = (*EXPERIMENT_VERDICTS[status], UNPLANNED_VERDICTS, GAP_VERDICTS)
    assert_summary_is_supported(status, test, data.draw(st.tuples(*map(st.sampled_from, choices))))


@pytest.mark.parametrize("test", TEST_STATEMENTS)
@pytest.mark.parametrize("cause", ["arm_shift", "attrition"])
def test_build_summary_names_cause_of_explainable_result(test, cause):
    finding = build_finding(test, "explainable", numbers=(0.2, -0.1, 0.5), planned=True, explained_by=cause)
    audit = build_audit_with_status("planned", finding, test=test)
    summary = build_summary(audit)
    (result,), _, (action,) = summary.answers.values()
    for sentence in (summary.headline, result, build_contents(audit)[0].sections[0].blocks[0]):
        assert ("going missing" in sentence, "harsher" in sentence) == (
            cause == "attrition",
            cause == "arm_shift",
        )
    assert ("lost more reviews" in action, "shift" in action) == (cause == "attrition", cause == "arm_shift")


@pytest.mark.parametrize("verdict", ["association", "inconclusive", "too_few"])
def test_build_summary_warns_of_unequal_attrition_beside_inconclusive_test(verdict):
    findings = (
        build_finding("all_reviews", "inconclusive", planned=True),
        build_finding("attrition_test", verdict),
    )
    text = get_summary_text(build_plan_finding(), *findings)
    assert ("“famous” papers went missing unequally" in text) == (verdict == "association")
    assert ("lost more reviews" in text) == ("with more papers" not in text) == (verdict == "association")


def test_build_summary_quotes_primary_interval_when_another_is_wider():
    text = get_summary_text(
        build_plan_finding(),
        build_finding("all_reviews", "inconclusive", numbers=(0.1, -0.1, 0.3), planned=True),
        build_finding("all_reviews", "inconclusive", "second", (0.1, -0.7, 0.9), planned=True),
    )
    assert "“famous” papers: an effect as large as 0.30 score points" in text


@pytest.mark.parametrize("analysis", GAP_TEMPLATES)
def test_headline_names_significant_gap_of_any_kind(analysis):
    other_gaps = [build_finding(other, "inconclusive") for other in GAP_TEMPLATES if other != analysis]
    gap = build_finding(analysis, "association", "new", (-0.5, -0.8, -0.2))
    headline = build_summary(build_audit(*other_gaps, gap)).headline
    assert re.fullmatch(
        "The data show a gap, but not its cause: “new” papers .*(less|worse).* the rest.", headline
    )


@pytest.mark.parametrize("verdict", ["association", "inconclusive"])
@pytest.mark.parametrize("analysis", ["ac_model", "rank_score"])
def test_build_summary_refers_to_secondary_test_when_no_other_ran(analysis, verdict):
    audit = build_audit(build_finding(analysis, verdict))
    summary, (section,) = build_summary(audit), build_contents(audit)[0].sections
    assert section.title in summary.answers["What we found"][0]
    assert ("1 significant difference" in summary.headline) == (verdict == "association")


@pytest.mark.parametrize(
    ("details", "expected"),
    [
        ({}, "Conf accepted 25% of 200 papers."),
        ({"undecided": None}, "Conf accepted 25% of the 200 decided papers; others are undecided."),
        ({"undecided": 1}, "Conf accepted 25% of the 200 decided papers; 1 more is undecided."),
        ({"undecided": 20}, "Conf accepted 25% of the 200 decided papers; 20 more are undecided."),
    ],
)
def test_acceptance_sentence_mentions_any_undecided_papers(details, expected):
    summary = build_summary(build_audit(build_acceptance_finding(50, 200, **details)))
    assert summary.answers["What we found"] == [expected] and "undecided" not in summary.headline


@pytest.mark.parametrize("status", ExperimentStatus)
def test_headline_counts_undecided_papers_when_decisions_are_provisional(status):
    rate = build_acceptance_finding(12, 18, undecided=42)
    summary = build_summary(build_audit_with_status(status, rate, build_finding("ac_bias", "association")))
    assert "42 of 60 papers are undecided" in summary.headline
    assert "provisional" in " ".join(summary.answers["How sure we are"])


def test_build_summary_gives_no_rate_or_interval_without_estimates():
    text = get_summary_text(build_finding("acceptance_rate", "too_few", "all"))
    assert "allow no estimate" in text and "accepted" not in text and "interval" not in text


def test_build_summary_names_venues_of_trend_that_ends_before_latest():
    points = [{"venue": name, "estimate": 0.5, "ci_low": 0.4, "ci_high": 0.6, "n": 50} for name in "AB"]
    details = {"title": "Agreement", "unit": "number", "points": points}
    trend = Finding("A to B", "trend", "agreement", 0.3, 0.1, 0.5, verdict="association", details=details)
    summary = build_summary(build_audit_for_venues({"A": {}, "B": {}, "C": {}}, trend))
    assert summary.title == "A to C" and summary.answers["What we found"][0].startswith("From A to B,")


def build_audit_for_venues(inputs, *findings):
    return replace(build_audit(*findings), provenance=replace(PROVENANCE, inputs=inputs))


def test_build_state_ignores_plan_of_earlier_venue():
    audit = build_audit_for_venues({"A": {"experiment/plan.json": "ab"}, "B": {}})
    assert build_state(audit).experiment.status is ExperimentStatus.NONE


def test_headline_names_score_gap_of_venue_without_decisions(tmp_path):
    groups = [index % 2 for index in range(40)]
    (tmp_path / "confaudit.toml").write_text('[properties.late]\ncolumn = "late"\n')
    papers = (f"{paper},{'yes' if group else 'no'}\n" for paper, group in enumerate(groups))
    (tmp_path / "papers.csv").write_text("paper,late\n" + "".join(papers))
    reviews = (f"{paper},{5 + paper % 3 - 2 * group}\n" for paper, group in enumerate(groups))
    (tmp_path / "reviews.csv").write_text("paper,score\n" + "".join(reviews))
    assert "“late” papers got worse scores" in build_summary(confaudit.audit(tmp_path)).headline


def test_build_summary_takes_direction_from_sign():
    text = get_summary_text(
        build_plan_finding(),
        build_finding("all_reviews", "bias"),
        build_finding("all_reviews", "bias", "new", (-0.5, -0.8, -0.2)),
    )
    assert "helped “famous” papers and hurt “new” papers" in text
    assert "“new” papers lost 0.50 score points" in text


def test_build_summary_leads_with_planned_test():
    findings = (
        build_finding("disagreement", "inconclusive", planned=True),
        build_finding("all_reviews", "association"),
    )
    audit = build_audit(build_plan_finding(planned_test="disagreement"), *findings)
    summary = build_summary(audit)
    assert summary.headline == "The experiment is inconclusive."
    assert [forest.title for forest in summary.forests] == ["Disagreement test"]
    assert "inconclusive" in build_contents(audit)[0].sections[0].blocks[0]


def test_build_summary_lists_protocol_deviations():
    weakened = build_plan_finding(changes=["A reviewer changed arms."], frozen=False, bidding="not_blind")
    text = get_summary_text(
        weakened, build_finding("all_reviews", "bias"), build_verification_finding("failed")
    )
    for warning in ("1 change since the plan", "not frozen", "when they bid", "seen more than planned"):
        assert warning in text


def test_build_summary_distinguishes_missed_reveal_from_leak():
    missed = build_verification_finding("failed")
    missed.details["checks"][0]["name"] = "reveals"
    text = get_summary_text(build_plan_finding(), build_finding("all_reviews", "bias"), missed)
    assert "should have seen the authors" in text and "seen more" not in text


def test_build_summary_limits_sentence_count():
    text = get_summary_text(*(build_finding("ac_bias", "association", f"p{number}") for number in range(9)))
    assert text.count("fared as if") == 2 and "7 more results" in text
