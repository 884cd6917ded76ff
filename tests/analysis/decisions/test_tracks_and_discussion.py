"""The analyses of decisions and groups on venues with tracks, discussion or a reversed scale."""

from dataclasses import replace

import msgspec
import numpy as np
import pandas as pd
import pytest

from confaudit import regress
from confaudit.analysis.context import Context
from confaudit.analysis.decisions.goodness_of_fit import analyze_model_fit, select_hold_out
from confaudit.analysis.disclosure.groups import get_published_weights
from confaudit.jobs.load import load_context
from confaudit.report.components.section import FindingSet
from confaudit.report.sections import decisions, groups
from confaudit.stats.anova import fit_anova
from confaudit.stats.chair_effects import estimate_score_variances
from confaudit.stats.score_arrays import ScoreArrays
from tests.analysis.decisions.chair_venues import ChairScenario, draw_chair_sample, simulate_chair_venue
from tests.analysis.decisions.known_decisions import get_single_finding, run_analyses, set_paper_columns
from tests.benchmarks.area_chairs import estimate_boosts

pytestmark = pytest.mark.filterwarnings("error")
SCENARIO = ChairScenario(papers=600, track_count=2, convergence=0.6)
PAPER_INDEX = np.arange(600)
GAPS = ("acceptance_gap", "topic_adjusted_gap", "score_gap", "citation_gap")


@pytest.fixture(scope="module")
def venue():
    venue = simulate_chair_venue(SCENARIO)
    return set_paper_columns(venue, topics=np.where(PAPER_INDEX % 2, "a", "b"), citations=PAPER_INDEX % 11)


def format_sentences(section, findings):
    return " ".join(
        block for block in section.build_blocks(FindingSet(list(findings))) if isinstance(block, str)
    )


def test_ac_bias_separates_unbiased_from_biased_chairs():
    for boost, expected in ((0, 0), (0.6, 10)):
        samples = (draw_chair_sample(replace(SCENARIO, papers=2200, boost=boost), seed) for seed in range(5))
        assert sum(f.verdict == "association" for s in samples for f in estimate_boosts(s)) == expected


def test_noise_bound_uses_initial_scores_or_floor(venue):
    initial_venue = simulate_chair_venue(SCENARIO, has_initial_scores=True)
    floor, initial = (get_single_finding(v, "ac_bias") for v in (venue, initial_venue))
    assert floor.estimate == initial.estimate
    assert floor.details["reliability"] == pytest.approx(3 * 0.34 / (1 + 2 * 0.34))
    assert initial.details["reliability"] == pytest.approx(0.64, abs=0.06)
    for actual, expected in zip(
        estimate_boosts(draw_chair_sample(SCENARIO, 0)), (floor, initial), strict=True
    ):
        assert actual.details["p_beyond_noise"] == pytest.approx(expected.details["p_beyond_noise"])
    text = format_sentences(decisions.AREA_CHAIRS_SECTION, [floor])
    assert "reliability of 0.34" in text and "within tracks" in text.lower()
    assert "before any discussion" in format_sentences(decisions.AREA_CHAIRS_SECTION, [initial])
    assert get_single_finding(venue, "ac_leniency").details["reliability_source"] == "floor"
    assert regress(initial_venue, "famous").loc["famous", "noise_bound"] == initial.details["noise_bound"]


def test_spread_bound_covers_boost_of_group_with_wider_quality():
    _, finding = estimate_boosts(
        draw_chair_sample(ChairScenario(20000, gap=0, group_spread=1.5, reading=1), 0)
    )
    assert finding.verdict == "explainable" and abs(finding.details["noise_bound"]) < 0.05
    assert finding.details["spread_bound"] == pytest.approx(finding.estimate, abs=0.12)


def test_findings_are_nearly_invariant_to_scale_of_a_track(venue):
    is_second_track = venue.reviews["paper"].isin(venue.paper_ids[venue.papers["track"] == "track1"])
    scores = venue.reviews["score"].mask(is_second_track, venue.reviews["score"] * 10 + 7)
    expected, actual = (
        run_analyses(v)[0] for v in (venue, venue.replace(reviews=venue.reviews.assign(score=scores)))
    )
    for key in (("ac_bias", "famous"), ("score_gap", "famous"), ("ac_leniency", "spread")):
        assert actual[key].ci_high == pytest.approx(expected[key].ci_high, abs=0.03)
    assert actual["score_gap", "famous"].details["group"]["estimate"] < 6


def test_gaps_are_zero_when_tracks_explain_them(venue):
    is_lenient, position = PAPER_INDEX < 300, PAPER_INDEX % 10
    venue = set_paper_columns(
        venue,
        track=np.where(is_lenient, "lenient", None),
        famous=np.where((PAPER_INDEX < 240) | (PAPER_INDEX >= 540), "yes", "no"),
        decision=np.where(position < np.where(is_lenient, 6, 2), "Accept", "Reject"),
        citations=position + 20 * is_lenient,
    )
    venue = venue.replace(reviews=venue.papers[["paper"]].assign(score=position + 3 * is_lenient))
    findings, _ = run_analyses(venue, *GAPS)
    assert [finding.estimate for finding in findings.values()] == pytest.approx([0] * 4)
    assert "within tracks" in format_sentences(groups.GAPS_SECTION, findings.values())


def test_property_that_coincides_with_track_gives_too_few(venue):
    venue = set_paper_columns(venue, track=venue.papers["famous"])
    for finding in run_analyses(venue, "ac_bias", *GAPS)[0].values():
        assert finding.verdict == "too_few" and "told apart from the track" in finding.details["reason"]
    finding = get_single_finding(set_paper_columns(venue, track=venue.papers["area_chair"]), "ac_leniency")
    assert "told apart from tracks" in finding.details["reason"]


def test_ac_bias_ignores_tracks_with_one_decision(venue):
    tracks = np.select(
        [PAPER_INDEX < 40, PAPER_INDEX < 80, PAPER_INDEX < 81], ["invited", "late", "single"], "main"
    )
    decision = venue.papers["decision"].mask(tracks == "invited", "Accept").mask(tracks == "late", "Reject")
    findings, _ = run_analyses(set_paper_columns(venue, track=tracks, decision=decision))
    expected = get_single_finding(
        set_paper_columns(venue, track="main", decision=decision.where(tracks == "main")), "ac_bias"
    )
    assert findings["ac_bias", "famous"].ci_low == pytest.approx(expected.ci_low)
    assert all(finding.verdict != "too_few" for finding in findings.values())


def test_decision_analyses_give_estimates_with_many_tiny_tracks(venue):
    findings, _ = run_analyses(set_paper_columns(venue, track=(PAPER_INDEX % 151).astype(str)))
    assert all(finding.verdict != "too_few" for finding in findings.values())


def test_ac_leniency_recovers_spread_with_few_chairs_per_track():
    venue = simulate_chair_venue(ChairScenario(track_count=40, chair_spread=0.5, reading=0, gap=0))
    finding = get_single_finding(venue, "ac_leniency")
    assert finding.ci_low < 0.5 < finding.ci_high < 0.75


def test_estimate_score_variances_matches_anova_for_one_track():
    chairs, scores = PAPER_INDEX % 37, np.random.default_rng(0).normal(size=600)
    expected = fit_anova(ScoreArrays(chairs, scores, np.arange(37))).parameters[1:]
    assert estimate_score_variances(chairs, scores, np.zeros(600, dtype=int)) == pytest.approx(expected)


def test_gap_within_tracks_does_not_isolate_a_tiny_track(venue):
    famous = venue.papers["famous"].mask(PAPER_INDEX < 3, np.where(PAPER_INDEX < 1, "yes", "no"))
    venue = set_paper_columns(venue, track=np.where(PAPER_INDEX < 3, "tiny", "main"), famous=famous)
    assert 590 <= get_single_finding(venue, "score_gap").n < 600
    weights = np.transpose(get_published_weights(venue, "score", 5)).astype(float)
    assert np.linalg.lstsq(weights, PAPER_INDEX < 3)[0] @ weights.T != pytest.approx(
        PAPER_INDEX < 3, abs=0.01
    )
    assert get_single_finding(venue, "ac_bias").details["reliability"] is None
    assert get_single_finding(venue, "score_gap", confidential=True).n == 600


def test_hold_out_is_independent_of_seed_and_changes_with_paper_set(venue):
    assert list(analyze_model_fit(Context(venue, seed=1))) == list(analyze_model_fit(Context(venue, seed=2)))
    first, second = select_hold_out(venue.paper_ids), select_hold_out(venue.paper_ids[1:])
    assert first.sum() == 180 and (first[1:] != second).sum() > 150


def test_mirrored_scale_gives_same_signed_findings_and_mirrored_levels(venue):
    authors = pd.DataFrame(
        {"paper": venue.paper_ids, "author": venue.paper_ids, "rank": PAPER_INDEX % 40 + 1}
    )
    venue = venue.replace(authors=authors)
    config = msgspec.structs.replace(venue.config, lower_is_better=True)
    mirror = venue.replace(config, reviews=venue.reviews.assign(score=11 - venue.reviews["score"]))
    expected, actual = (run_analyses(load_context(v).venue)[0] for v in (venue, mirror))
    for key, finding in expected.items():
        assert (actual[key].estimate, actual[key].verdict) == (
            pytest.approx(finding.estimate, abs=1e-3),
            finding.verdict,
        )
    for get_level in (
        lambda f: f["score_gap", "famous"].details["group"],
        lambda f: f["rank_score", "all"].details["bands"][0],
    ):
        assert get_level(actual)["ci_low"] == pytest.approx(11 - get_level(expected)["ci_high"])


@pytest.mark.parametrize(
    ("paper_count", "expected", "text"),
    [
        (0, "absent", "of 600 papers"),
        (2, None, "Fewer than 5 other papers are"),
        (420, 420, "420 other papers are"),
    ],
)
def test_acceptance_rate_counts_undecided_papers(venue, paper_count, expected, text):
    venue = set_paper_columns(venue, decision=venue.papers["decision"].mask(paper_count > PAPER_INDEX))
    finding = run_analyses(venue, "acceptance_rate")[0]["acceptance_rate", "all"]
    assert finding.details.get("undecided", "absent") == expected
    assert text in format_sentences(groups.ACCEPTANCE_SECTION, [finding])
