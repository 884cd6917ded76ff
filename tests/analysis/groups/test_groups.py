import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from confaudit import Scenario, Venue
from confaudit.analysis.context import Context
from confaudit.analysis.groups.details import TopicGapDetails
from confaudit.analysis.requirements import find_missing_decisions
from tests.analysis.decisions.known_decisions import (
    get_single_finding,
    run_analyses,
    set_paper_columns,
    simulate_decided_venue,
)
from tests.simulation.venues import simulate_venue

pytestmark = pytest.mark.filterwarnings("error")
PAPER_INDEX = np.arange(500)


@pytest.fixture(scope="module")
def venue():
    return simulate_venue(Scenario(), np.random.default_rng(0))[0]


@pytest.mark.parametrize("decision", [None, "Withdrawn", "Desk Reject", "Reject", "Accept"])
def test_acceptance_rates_is_omitted_when_decisions_are_incomplete(venue, decision):
    findings, omission_text = run_analyses(
        set_paper_columns(venue, decision=np.where(PAPER_INDEX < 50, decision, None)), "acceptance_rate"
    )
    assert not findings and "`decision` column" in omission_text


def test_acceptance_rates_counts_decided_and_reviewed_withdrawn_papers():
    decisions = np.repeat(
        ["Accept", "Reject", "Withdrawn", "Withdrawn", "Desk Reject", None], [10, 20, 10, 6, 7, 8]
    )
    papers = pd.DataFrame({"paper": np.arange(61).astype(str), "decision": decisions})
    venue = Venue(papers=papers, reviews=papers[["paper"]].head(40).assign(score=5))
    findings, omission_text = run_analyses(venue, "acceptance_rate")
    assert (findings["acceptance_rate", "all"].estimate, findings["acceptance_rate", "all"].n) == (0.25, 40)
    assert (
        omission_text
        == "Left out: 8 papers with no decision; 7 papers desk-rejected; 6 papers withdrawn with no review."
    )


def test_gaps_and_band_means_match_scipy_and_pandas(venue):
    findings = run_analyses(venue.replace(papers=venue.papers.drop(columns="track")))[0]
    findings |= run_analyses(venue, "acceptance_by_track")[0]
    is_famous, papers = venue.properties["famous"].to_numpy(dtype=bool), venue.papers
    scores, accepted = venue.paper_scores["mean"].to_numpy(), papers["decision"] == "Accept"
    gap = findings["score_gap", "famous"]
    assert gap.p_value == pytest.approx(stats.mannwhitneyu(scores[is_famous], scores[~is_famous]).pvalue)
    welch = stats.ttest_ind(scores[is_famous], scores[~is_famous], equal_var=False).confidence_interval()
    assert (gap.ci_low, gap.ci_high) == pytest.approx(welch, abs=0.002)
    assert findings["acceptance_gap", "famous"].p_value == pytest.approx(
        stats.fisher_exact(pd.crosstab(is_famous, accepted))[1]
    )
    citations = papers["citations"].to_numpy()
    assert findings["citation_gap", "famous"].estimate == pytest.approx(
        np.sign(citations[is_famous, None] - citations[~is_famous]).mean()
    )
    for track, share in accepted.groupby(papers["track"]).mean().items():
        assert findings["acceptance_by_track", track].estimate == pytest.approx(share)
    is_early = (papers["submitted"] - papers["first_online"]).dt.days > 90
    assert findings["score_by_time_online", "over 3 months"].estimate == pytest.approx(
        scores[is_early].mean()
    )
    rank = (
        venue.authors.merge(venue.institutions, on="institution", how="left")
        .groupby("paper", sort=False)["rank"]
        .min()
    )
    assert findings["rank_score", "all"].estimate == pytest.approx(stats.spearmanr(rank, scores)[0])
    assert all(f.ci_low <= f.estimate <= f.ci_high for f in findings.values() if f.estimate is not None)


def test_topic_adjusted_gap_is_zero_when_topics_explain_the_gap():
    is_easy_topic = PAPER_INDEX < 250
    venue = set_paper_columns(
        simulate_decided_venue(),
        topics=np.where(is_easy_topic, "easy", "hard"),
        famous=np.where((PAPER_INDEX < 200) | (PAPER_INDEX >= 450), "yes", "no"),
        decision=np.where(np.where(is_easy_topic, 6, 1) > PAPER_INDEX % 10, "Accept", "Reject"),
    )
    assert get_single_finding(venue, "acceptance_gap").verdict == "association"
    adjusted = get_single_finding(venue, "topic_adjusted_gap")
    assert (adjusted.estimate, adjusted.get_details(TopicGapDetails).expected) == pytest.approx((0, 0.5))
    assert adjusted.verdict == "inconclusive"


def test_decision_analyses_are_invariant_to_row_order(venue):
    tables = {name: getattr(venue, name).sample(frac=1, random_state=1) for name in venue.table_names}
    assert run_analyses(Venue(venue.config, **tables)) == run_analyses(venue)


@settings(max_examples=15)
@given(st.integers(0, 999), st.integers(1, 70), st.sampled_from([0, 0.1, 0.6]), st.booleans())
def test_decision_analyses_respect_min_group_size_with_small_incomplete_venues(
    venue, seed, paper_count, missing_rate, confidential
):
    rng, papers = np.random.default_rng(seed), venue.papers.sample(paper_count, random_state=seed)
    tables = {"papers": papers}
    for name in ("reviews", "authors"):
        rows = getattr(venue, name)
        tables[name] = rows[rows["paper"].isin(papers["paper"]) & (rng.random(len(rows)) >= missing_rate)]
    tables["authors"] = pd.concat(
        [tables["authors"], venue.authors[venue.authors["paper"] == papers["paper"].iloc[0]]]
    )
    tables["papers"] = papers.mask((rng.random(papers.shape) < missing_rate) & (papers.columns != "paper"))
    sampled_venue = Venue(venue.config, institutions=venue.institutions, **tables)
    for finding in run_analyses(sampled_venue, confidential=confidential)[0].values():
        assert finding.verdict == "too_few" or finding.n >= (1 if confidential else 5)


def test_decision_requirement_fails_when_only_accepted_papers_are_readable(venue):
    accepted_venue = set_paper_columns(venue, decision="Accept")
    assert find_missing_decisions(Context(accepted_venue)) is None
    assert "program chair" in find_missing_decisions(Context(accepted_venue, unreadable=("papers",)))
