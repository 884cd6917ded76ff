import msgspec
import numpy as np

import confaudit
from confaudit.analysis.decisions.details import BoostDetails, FitDetails
from confaudit.analysis.disclosure.score_bins import select_chart_papers, select_spread_papers
from confaudit.analysis.findings import CommonDetails
from confaudit.analysis.groups.details import GapDetails, RepresentationDetails
from confaudit.venue.config import Decisions
from tests.analysis.decisions.known_decisions import (
    get_single_finding,
    run_analyses,
    set_paper_columns,
    simulate_decided_venue,
)
from tests.analysis.small_venues import ID_MARKER, assert_audit_invariants, build_small_venue

PAPER_INDEX = np.arange(500)


def test_gaps_thin_the_no_group_when_few_papers_are_unknown():
    venue = simulate_decided_venue()
    venue = set_paper_columns(venue, famous=venue.papers["famous"].mask(PAPER_INDEX < 3))
    findings, omission_text = run_analyses(venue)
    assert findings["acceptance_rate", "famous"].estimate and findings["ac_bias", "famous"].n == 497
    for gap in findings["acceptance_gap", "famous"], findings["score_gap", "famous"]:
        assert gap.get_details(GapDetails).group.n == findings["acceptance_rate", "famous"].n
        assert findings["acceptance_rate", "all"].n - gap.n == 5 and gap.verdict == "association"
    assert "set aside by lot" in omission_text
    assert findings["representation", "famous"].get_details(RepresentationDetails).among_accepted is None
    assert findings["ac_bias", "famous"].get_details(BoostDetails).reliability is None
    assert "fewer than 5 papers for which it is unknown" in omission_text
    assert run_analyses(venue, confidential=True)[0]["acceptance_gap", "famous"].n == 497


def test_ac_bias_rounds_noise_bound_when_score_gap_is_thinned():
    venue = simulate_decided_venue()
    venue = set_paper_columns(venue, famous=venue.papers["famous"].mask(PAPER_INDEX < 1))
    public, confidential = (
        get_single_finding(venue, "ac_bias", confidential=is_confidential)
        for is_confidential in (False, True)
    )
    exact_bound = confidential.get_details(BoostDetails).noise_bound
    assert public.get_details(BoostDetails).noise_bound == round(exact_bound, 2) != exact_bound
    assert public.get_details(BoostDetails).p_beyond_noise is None
    assert (public.estimate, public.verdict) == (confidential.estimate, confidential.verdict)


def test_holm_correction_is_not_weaker_when_a_property_is_withheld():
    venue = simulate_decided_venue()
    venue = set_paper_columns(
        venue, "near_duplicate", near_duplicate=venue.papers["famous"].mask(PAPER_INDEX < 4, "yes")
    )
    public, confidential = (
        run_analyses(venue, confidential=is_confidential)[0] for is_confidential in (False, True)
    )
    for analysis in ("ac_bias", "acceptance_gap", "score_gap"):
        assert public[analysis, "famous"].p_adjusted >= confidential[analysis, "famous"].p_adjusted


def test_audit_thins_score_charts_when_few_papers_are_missing():
    venue = build_small_venue(0, 200, 3, tuple(range(1, 11)), ("Accept", "Reject"))
    papers, reviews = venue.papers, venue.reviews
    venue = venue.replace(
        papers=papers.assign(citations=papers["citations"].mask(papers.index == 7)),
        reviews=reviews.drop([0, 1]),
    )
    audit = confaudit.audit(venue)
    charts = (
        audit.find("score_spread", "all").details["ranges"],
        audit.find("score_impact", "all").details["bins"],
    )
    masks = [select_spread_papers(venue, 5)]
    masks.append(select_chart_papers(venue, (papers.index != 7), 5, *masks))
    assert [sum(row["papers"] for row in chart) for chart in charts] == [mask.sum() for mask in masks]
    assert all(189 <= mask.sum() <= 194 for mask in masks) and (masks[0] ^ masks[1]).sum() >= 5


def test_audit_suppresses_decision_label_used_by_one_paper():
    venue = build_small_venue(0, 40, 3, (1, 3, 6, 8), ("Accept", "Reject"))
    label = f"Award to {ID_MARKER}author0"
    config = msgspec.structs.replace(venue.config, decisions=Decisions(accept=(label,)))
    decisions = venue.papers["decision"].mask(PAPER_INDEX[:40] < 1, label)
    venue = venue.replace(config, papers=venue.papers.assign(decision=decisions))
    assert confaudit.audit(venue, confidential=True).find("score_impact", label)
    assert_audit_invariants(confaudit.audit(venue))


def test_reproducibility_uses_overall_rate_when_reviewed_rate_would_disclose_a_track():
    venue = set_paper_columns(simulate_decided_venue(), track=np.where(PAPER_INDEX < 22, "Invited", "Main"))
    venue = venue.replace(reviews=venue.reviews[venue.reviews["paper"].astype(int) >= 20])
    audit = confaudit.audit(venue)
    assert audit.find("acceptance_by_track", "Invited").n == 22
    acceptance_rate = audit.find("reproducibility", "corrected").details["acceptance_rate"]
    assert acceptance_rate == audit.find("acceptance_rate", "all").estimate


def test_decision_analyses_withhold_near_duplicate_property():
    venue = simulate_decided_venue()
    near_duplicate = venue.papers["famous"].mask(PAPER_INDEX < 4, "yes")
    findings, _ = run_analyses(set_paper_columns(venue, "near_duplicate", near_duplicate=near_duplicate))
    duplicate_findings = [
        finding for (_, subject), finding in findings.items() if subject == "near_duplicate"
    ]
    assert len(duplicate_findings) == 5
    assert all(finding.get_details(CommonDetails).withheld for finding in duplicate_findings)
    assert findings["ac_bias", "famous"].estimate is not None


def test_acceptance_by_track_suppresses_small_track_and_next_smallest():
    track = np.select([PAPER_INDEX < 2, PAPER_INDEX < 60], ["Tiny", "Small"], "Main")
    findings, omission_text = run_analyses(
        set_paper_columns(simulate_decided_venue(), track=track), "acceptance_by_track"
    )
    assert list(findings) == [("acceptance_by_track", "Main")]
    assert "Not shown: 2 groups" in omission_text


def test_ac_fit_suppresses_calibration_band_when_few_papers_are_unreviewed():
    venue = simulate_decided_venue()
    findings, _ = run_analyses(venue.replace(reviews=venue.reviews[~venue.reviews["paper"].isin(["1", "2"])]))
    paper_count = sum(p.n for p in findings["ac_fit", "score_only"].get_details(FitDetails).calibration)
    assert 400 < paper_count <= findings["acceptance_rate", "all"].n - 5


def test_topic_adjusted_gap_thins_topic_with_few_unknown_papers():
    famous = np.select([PAPER_INDEX < 2, PAPER_INDEX < 100, PAPER_INDEX < 480], [None, "yes", "no"], None)
    findings, _ = run_analyses(
        set_paper_columns(
            simulate_decided_venue(), famous=famous, topics=np.where(PAPER_INDEX < 250, "a", "b")
        )
    )
    assert findings["acceptance_gap", "famous"].n == 478
    # Topic a minus the group minus the weighted papers must be 5 papers, not the 2 unknown ones.
    assert findings["topic_adjusted_gap", "famous"].n == 478 - 3
