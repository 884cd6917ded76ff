import numpy as np
import pytest

from confaudit.simulation.scenario import Scenario
from tests.analysis.reviews.review_scenarios import run_review_analyses
from tests.simulation.venues import simulate_venue


@pytest.fixture(scope="module")
def venue():
    return simulate_venue(Scenario(papers=100, reviewers=80, no_shows=0.2), np.random.default_rng(0))[0]


def compute_missing_share(venue, **context_options):
    return run_review_analyses(venue, "missing_reviews", **context_options).find("missing_reviews", "all")


@pytest.mark.parametrize("id_style", ["real", "none", "some", "pseudonyms"])
def test_missing_reviews_count_is_independent_of_reviewer_id_style(venue, id_style):
    reviews = venue.reviews
    reviews_by_style = {
        "real": reviews,
        "none": reviews.drop(columns="reviewer"),
        "some": reviews.assign(reviewer=reviews["reviewer"].mask(reviews.index % 3 == 0)),
        "pseudonyms": reviews.assign(reviewer="anon" + reviews["reviewer"]),
    }
    finding = compute_missing_share(venue.replace(reviews=reviews_by_style[id_style]))
    missing_count = 400 - len(reviews)
    assert (finding.estimate, finding.n) == (pytest.approx(missing_count / 400), 400)
    assert finding.details == {
        "missing": missing_count,
        "papers_affected": (venue.paper_scores["reviews"] < 4).sum(),
    }


def test_missing_reviews_excludes_withdrawn_papers(venue):
    is_incomplete = venue.paper_scores["reviews"].to_numpy() < 4
    papers = venue.papers.assign(decision=venue.papers["decision"].mask(is_incomplete, "Withdrawn"))
    audit = run_review_analyses(venue.replace(papers=papers), "missing_reviews")
    assert audit.find("missing_reviews", "all").estimate == 0 < audit.find("missing_reviews", "all").ci_high
    assert audit.find("review_counts", "all").estimate == 4
    assert f"{is_incomplete.sum()} papers withdrawn" in audit.left_out[0].reason


def test_missing_reviews_suppresses_small_count_unless_confidential(venue):
    incomplete_venue = venue.replace(reviews=venue.assignments.assign(score=5).iloc[2:])
    assert compute_missing_share(incomplete_venue).verdict == "too_few"
    assert compute_missing_share(incomplete_venue, confidential=True).details["missing"] == 2
