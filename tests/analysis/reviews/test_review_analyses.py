"""All the analyses of review quality together, on degenerate and very small venues."""

import json
import subprocess
import sys
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from confaudit.simulation.scenario import Scenario
from confaudit.venue.model import Venue
from tests.analysis.reviews.review_scenarios import (
    REFERENCE,
    build_venue,
    run_review_analyses,
    split_scores_by_paper,
)
from tests.simulation.venues import simulate_venue

pytestmark = pytest.mark.filterwarnings("error")

SHARE_ANALYSES = (
    "reproducibility",
    "reproducibility_by_reviewers",
    "reproducibility_by_topic",
    "missing_reviews",
)


def assert_valid_findings(audit):
    json.dumps([asdict(finding) for finding in audit.findings], allow_nan=False)
    assert len({(f.analysis, f.subject) for f in audit.findings}) == len(audit.findings)
    for finding in audit.findings:
        if finding.verdict == "too_few":
            assert finding.details["reason"] and finding.estimate is None
        elif "rows" in finding.details:
            assert all(row["ci_low"] < row["calibrated"] < row["ci_high"] for row in finding.details["rows"])
        else:
            assert finding.ci_low - 1e-9 <= finding.estimate <= finding.ci_high + 1e-9, finding
            assert finding.n >= 5
            assert finding.analysis not in SHARE_ANALYSES or 0 <= finding.ci_low <= finding.ci_high <= 1, (
                finding
            )


def add_reviewer_ids(venue, reviewer_count=12):
    reviewer_indices = np.arange(len(venue.reviews)) % reviewer_count
    reviews = venue.reviews.assign(reviewer=[f"r{index}" for index in reviewer_indices])
    return venue.replace(reviews=reviews, assignments=reviews[["paper", "reviewer"]])


def build_edge_cases():
    rng = np.random.default_rng(0)
    sample, accepted = REFERENCE.draw_sample(200, rng)
    scores, accepted = np.array(split_scores_by_paper(sample)), accepted.tolist()
    mistyped_scores = scores.copy()
    mistyped_scores[0, 0] = 1e6
    return {
        "one review a paper": (scores[:, :1], accepted),
        "constant scores": (scores * 0 + 0.1, accepted),
        "one different score": (np.where(mistyped_scores > 10, 6, 5), accepted),
        "perfect agreement": (scores[:, [0, 0, 0]] / 10, accepted),
        "equal means": (np.tile([0.1, 0.2, 0.7], (200, 1)), accepted),
        "no quality variance": (rng.integers(1, 11, (200, 3)), accepted),
        "everything accepted": (scores, [True] * 200),
        "nothing decided": (scores, [None] * 200),
        "a threshold": (scores, (scores.mean(axis=1) > 5).tolist()),
        "a threshold with ties": (scores, (scores.sum(axis=1) + rng.random(200) > 15.5).tolist()),
        "lower is better": (-scores, accepted),
        "ten papers": (scores[:10], accepted[:10]),
        "one paper": (scores[:1], accepted[:1]),
        "half undecided": (scores, accepted[:100] + [None] * 100),
        "yes or no": (scores > 5, accepted),
        "a mistyped score": (mistyped_scores, accepted),
        "continuous": (scores + rng.random(scores.shape), accepted),
    }


@pytest.mark.parametrize("name", build_edge_cases())
def test_review_analyses_give_valid_findings_on_edge_cases(name):
    scores, decisions = build_edge_cases()[name]
    venue = build_venue(scores, decisions, citations=np.arange(len(scores)) % 7, topics="theory")
    audit = run_review_analyses(add_reviewer_ids(venue), confidential=True)
    assert_valid_findings(audit)
    assert len(audit.findings) >= 6


@given(
    papers=st.lists(
        st.tuples(
            st.lists(st.sampled_from([-3, 0, 0.1, 0.3, 1, 6, 100]), max_size=4),
            st.sampled_from(["Accept", "Reject", "Reject", "Withdrawn", None]),
        ),
        min_size=1,
        max_size=25,
    ),
    copy_count=st.sampled_from([1, 8]),
    confidential=st.booleans(),
)
def test_review_analyses_give_valid_findings_on_any_small_venue(papers, copy_count, confidential):
    scores, decisions = zip(*papers * copy_count, strict=True)
    venue = build_venue(scores, decisions, citations=np.arange(len(scores)) % 3)
    assert_valid_findings(run_review_analyses(add_reviewer_ids(venue), confidential=confidential))


@pytest.mark.parametrize(("factor", "offset"), [(1, -7), (10, 0), (0.1, 0), (1e4, 1e6)])
def test_dimensionless_estimates_are_invariant_to_score_scale(factor, offset):
    sample, accepted = REFERENCE.draw_sample(300, np.random.default_rng(1))
    scores = np.array(split_scores_by_paper(sample))
    original, scaled = (
        run_review_analyses(add_reviewer_ids(build_venue(s, accepted.tolist()), 50))
        for s in (scores, scores * factor + offset)
    )
    for key, tolerance in {
        ("reproducibility", "corrected"): 1e-6,
        ("reproducibility", "anova"): 1e-6,
        ("reproducibility", "published"): 0.01,
        ("agreement", "interval"): 1e-9,
        ("calibration", "share"): 1e-9,
    }.items():
        assert scaled.find(*key).estimate == pytest.approx(original.find(*key).estimate, abs=tolerance)


@pytest.fixture(scope="module")
def simulated_venue():
    return simulate_venue(Scenario(papers=200, reviewers=150, no_shows=0.1), np.random.default_rng(2))[0]


def test_review_analyses_are_invariant_to_row_order(simulated_venue):
    shuffled = {
        name: getattr(simulated_venue, name).sample(frac=1, random_state=0)
        for name in simulated_venue.table_names
    }
    shuffled_venue = Venue(simulated_venue.config, **shuffled)
    assert run_review_analyses(shuffled_venue, confidential=True) == run_review_analyses(
        simulated_venue, confidential=True
    )


def test_review_analyses_publish_no_ids_or_small_bins_by_default(simulated_venue):
    marked_tables = {
        name: table.assign(**{c: "secret" + table[c] for c in ("paper", "reviewer") if c in table})
        for name in ("papers", "reviews", "assignments")
        for table in [getattr(simulated_venue, name)]
    }
    venue = Venue(simulated_venue.config, **marked_tables)
    audit = run_review_analyses(venue)
    assert "secret" not in repr(audit)
    assert "secret" in repr(run_review_analyses(venue, confidential=True))
    bins = [row for f in audit.findings for key in ("bins", "ranges") for row in f.details.get(key, ())]
    assert len(bins) > 20 and min(row.get("count") or row["papers"] for row in bins) >= 5


def test_review_analyses_name_missing_input_in_omissions():
    reasons = {o.what: o.reason for o in run_review_analyses(build_venue([[1, 2]] * 20)).left_out}
    for analysis, expected_text in {
        "reproducibility": "`decision`",
        "score_impact": "`citations`",
        "calibration": "`reviewer`",
        "missing_reviews": "assignments.csv",
        "score_changes": "confaudit freeze",
        "paper_scores": "--confidential",
    }.items():
        assert expected_text in reasons[analysis]


def test_registry_imports_neither_scipy_nor_statsmodels():
    code = "import sys, confaudit.analysis.registry; print({'scipy', 'statsmodels'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
