"""Every analysis of review quality, under discussion, tracks and a reversed scale."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import spearmanr

import confaudit
from confaudit.experiment.freeze import Freeze, Stamp, read_freeze
from confaudit.jobs.load import load_context
from confaudit.report.sections.reproducibility import format_reproducibility
from confaudit.simulation.fitting import fit_noise_parameters
from confaudit.simulation.scenario import Scenario
from confaudit.venue.storage.directory import read_venue
from tests.analysis.reviews.hard_scenarios import SMALL_TRACKS, TWO_SCALES, DiscussionScenario, Track
from tests.analysis.reviews.review_scenarios import build_venue, run_review_analyses
from tests.analysis.reviews.test_score_changes import FREEZE_TIME

INFLATED_ANALYSES = ("reproducibility", "agreement", "calibration")
CONVERGING = DiscussionScenario(convergence=0.7)


@pytest.fixture(scope="module")
def round_():
    return CONVERGING.draw_round(400, np.random.default_rng(0))


def get_intervals(audit, *analyses):
    findings = [
        f for f in audit.findings if f.estimate is not None and f.analysis in (analyses or [f.analysis])
    ]
    return np.array([(f.estimate, f.ci_low, f.ci_high) for f in findings])


def test_initial_score_and_freeze_give_figures_of_venue_without_discussion(round_):
    initial_venue = replace(round_, final=round_.initial).build_venue(discussion=False)
    expected = get_intervals(run_review_analyses(initial_venue, *INFLATED_ANALYSES))
    freeze = Freeze(initial_venue.reviews, Stamp("frozen.csv", "", FREEZE_TIME, FREEZE_TIME, "reviews.csv"))
    audits = {
        "initial_score": run_review_analyses(round_.build_venue(has_initial_scores=True), *INFLATED_ANALYSES),
        "freeze": run_review_analyses(round_.build_venue(), *INFLATED_ANALYSES, freeze=freeze),
    }
    for source, audit in audits.items():
        assert get_intervals(audit) == pytest.approx(expected)
        assert audit.find("reproducibility", "corrected").details["scores"] == source


@pytest.mark.parametrize(("is_earlier_export", "expected_source"), [(False, "final"), (True, "freeze")])
def test_freeze_after_decisions_is_independent_only_if_scores_differ(
    round_, tmp_path, is_earlier_export, expected_source
):
    frozen_round = replace(round_, final=round_.initial) if is_earlier_export else round_
    confaudit.write_venue(frozen_round.build_venue(), tmp_path)
    confaudit.freeze(tmp_path)
    audit = run_review_analyses(round_.build_venue(), "agreement", freeze=read_freeze(tmp_path))
    agreement = audit.find("agreement", "interval")
    assert agreement.details["scores"] == expected_source and agreement.ci_low < 0.4


def test_final_scores_keep_estimates_and_intervals_hold_true_values(round_):
    audit = run_review_analyses(round_.build_venue(), *INFLATED_ANALYSES)
    independent = run_review_analyses(round_.build_venue(discussion=False), *INFLATED_ANALYSES)
    assert get_intervals(audit)[:, 0] == pytest.approx(get_intervals(independent)[:, 0])
    true_values = {
        ("reproducibility", "corrected"): CONVERGING.simulate_reproducibility(),
        ("agreement", "interval"): 1.3**2 / (1.3**2 + 1.66**2),
        ("score_variance", "quality"): 1.3,
        ("score_variance", "noise"): 1.66,
        ("score_variance", "reliability"): 1.3**2 / (1.3**2 + 1.66**2 / 3),
        ("calibration", "noise"): 1.66,
    }
    for key, expected in true_values.items():
        assert audit.find(*key).ci_low < expected < audit.find(*key).ci_high, key
        assert not independent.find(*key).ci_low < expected < independent.find(*key).ci_high, key
    corrected = audit.find("reproducibility", "corrected")
    sentence = format_reproducibility(corrected)
    assert (
        f"between {corrected.ci_low:.0%} and {corrected.ci_high:.0%}" in sentence and "discussion" in sentence
    )


@pytest.mark.parametrize("committee", [1, 2])
@pytest.mark.parametrize("dropped_columns", [[], ["initial_score"]])
def test_reproducibility_interval_holds_measured_overlap_at_esa(real_data, committee, dropped_columns):
    venue = read_venue(real_data / f"esa2018-{committee}")
    venue = venue.replace(reviews=venue.reviews.drop(columns=dropped_columns))
    finding = run_review_analyses(venue, "reproducibility").find("reproducibility", "corrected")
    assert finding.ci_low < 0.58 < finding.ci_high


def test_score_changes_use_initial_score_without_freeze(round_):
    venue = round_.build_venue(has_initial_scores=True)
    audit, changes = run_review_analyses(venue, "score_changes"), round_.final - round_.initial
    assert audit.find("score_changes", "changed").estimate == pytest.approx(np.mean(changes != 0))
    assert audit.find("score_changes", "shift").estimate == pytest.approx(changes.mean())
    reviews = venue.reviews.assign(
        initial_score=venue.reviews["initial_score"].mask(venue.reviews.index < 30)
    )
    audit = run_review_analyses(venue.replace(reviews=reviews), "score_changes")
    assert audit.find("score_changes", "changed").n == len(reviews) - 30
    assert "30 reviews with no `initial_score`" in audit.left_out[0].reason


@pytest.mark.parametrize("tracks", [TWO_SCALES, tuple(Track(0.005, mean=3 + i % 5) for i in range(200))])
def test_agreement_is_zero_when_only_tracks_differ(tracks):
    round_ = DiscussionScenario(quality_sd=0, tracks=tracks).draw_round(1000, np.random.default_rng(1))
    audit = run_review_analyses(round_.build_venue(), "agreement")
    assert get_intervals(audit, "agreement")[:, 0] == pytest.approx(0, abs=0.04)


@pytest.mark.parametrize("tracks", [TWO_SCALES, SMALL_TRACKS, (Track(0.99), Track(0.01, 0.6, 7, 5))])
def test_reproducibility_matches_two_simulated_rounds_with_tracks(tracks):
    scenario = DiscussionScenario(tracks=tracks)
    venue = scenario.draw_round(4000, np.random.default_rng(2)).build_venue(discussion=False)
    finding = run_review_analyses(venue, "reproducibility").find("reproducibility", "corrected")
    assert finding.n == 4000
    assert finding.estimate == pytest.approx(scenario.simulate_reproducibility(), abs=0.03)


@settings(max_examples=5)
@given(st.integers(3, 20), st.integers(-50, 50))
def test_figures_do_not_depend_on_scale_of_smaller_track(factor, offset):
    scenario = DiscussionScenario(tracks=TWO_SCALES)
    round_ = scenario.draw_round(200, np.random.default_rng(3))
    rescaled = np.where(round_.track[:, None] == 1, 2 * factor * round_.final + offset, round_.final)
    expected, actual = (
        run_review_analyses(r.build_venue(), *INFLATED_ANALYSES)
        for r in (round_, replace(round_, final=rescaled))
    )
    for key in [("reproducibility", "corrected"), ("agreement", "ordinal"), ("calibration", "noise")]:
        assert actual.find(*key).estimate == pytest.approx(expected.find(*key).estimate, abs=1e-3)


def test_score_impact_ranks_within_tracks():
    rng = np.random.default_rng(4)
    scores, citations = rng.normal(size=60), rng.permutation(60)
    venue = build_venue(
        np.r_[scores, scores + 9][:, None],
        track=["a"] * 60 + ["b"] * 60,
        citations=np.r_[citations, citations + 99],
    )
    finding = run_review_analyses(venue, "score_impact").find("score_impact", "all")
    assert finding.estimate == pytest.approx(spearmanr(scores, citations).statistic)


def test_mirror_image_gives_same_findings_and_reflected_levels(round_):
    venue = round_.build_venue(has_initial_scores=True, accept_score=6)
    mirror = replace(round_, initial=11 - round_.initial, final=11 - round_.final).build_venue(
        has_initial_scores=True, accept_score=5, lower_is_better=True
    )
    expected, actual = (
        run_review_analyses(load_context(v).venue, confidential=True) for v in (venue, mirror)
    )
    signed = (*INFLATED_ANALYSES, "score_variance", "score_changes", "score_spread")
    assert get_intervals(actual, *signed) == pytest.approx(get_intervals(expected, *signed), abs=1e-5)
    levels = get_intervals(expected, "score_distribution")[:, [0, 2, 1]]
    assert get_intervals(actual, "score_distribution") == pytest.approx(11 - levels)
    bins, mirror_bins = (a.find("score_distribution", "reviews").details["bins"] for a in (expected, actual))
    assert [(11 - b["low"], b["count"]) for b in bins[::-1]] == [(b["low"], b["count"]) for b in mirror_bins]
    row, mirror_row = (a.find("paper_scores", "all").details["rows"][0] for a in (expected, actual))
    reflected = [11 - row[key] for key in ("mean", "calibrated", "ci_high", "ci_low")]
    assert [mirror_row[key] for key in ("mean", "calibrated", "ci_low", "ci_high")] == pytest.approx(
        reflected
    )
    assert mirror_row["chance"] == pytest.approx(row["chance"])

    fitted, mirror_fitted = (fit_noise_parameters(load_context(v), Scenario()) for v in (venue, mirror))
    assert (mirror_fitted.scale, mirror_fitted.accept_score) == (fitted.scale, fitted.accept_score)
    assert mirror_fitted.mean == pytest.approx(fitted.mean, abs=0.01)
    assert np.hypot(mirror_fitted.noise_sd, mirror_fitted.reviewer_sd) == pytest.approx(1.66, abs=0.15)


def test_agreement_does_not_reveal_changes_on_small_group(round_):
    initial = round_.final.copy()
    initial[:4, 0] += 3
    venue = replace(round_, initial=initial).build_venue(has_initial_scores=True)
    final, public, confidential = (
        run_review_analyses(v, "agreement", confidential=c).find("score_variance", "noise").estimate
        for v, c in [(round_.build_venue(), False), (venue, False), (venue, True)]
    )
    assert public == final < confidential


@settings(max_examples=20)
@given(st.integers(0, 10_000), st.sampled_from([6, 14, 45, 90]), st.sampled_from([2, 5, 40]), st.booleans())
def test_intervals_contain_estimates_on_small_venues_with_tracks(
    seed, paper_count, track_count, has_initial_scores
):
    rng = np.random.default_rng(seed)
    tracks = tuple(
        Track(share, rng.choice([0, 0.3, 0.5, 1]), rng.uniform(1, 9), rng.choice([2, 5, 10]))
        for share in rng.multinomial(paper_count, rng.dirichlet(np.ones(track_count))) / paper_count
        if share
    )
    round_ = DiscussionScenario(rng.choice([0, 0.5, 1]), tracks=tracks).draw_round(paper_count, rng)
    venue = round_.build_venue(has_initial_scores=has_initial_scores)
    intervals = get_intervals(run_review_analyses(venue, confidential=bool(seed % 2)))
    assert all(low - 1e-9 <= estimate <= high + 1e-9 for estimate, low, high in intervals)
