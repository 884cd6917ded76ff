import numpy as np
import pytest

from tests.analysis.reviews.review_scenarios import build_venue, run_review_analyses


def test_score_distribution_merges_bin_with_many_reviews_of_one_paper():
    venue = build_venue([[1, 3, 3, 6, 6]] * 10 + [[8] * 5])
    findings = [
        run_review_analyses(venue, "score_distribution", confidential=confidential).find(
            "score_distribution", "reviews"
        )
        for confidential in (False, True)
    ]
    assert [(row["label"], row["count"]) for row in findings[0].details["bins"]] == [
        ("1", 10),
        ("3", 20),
        ("6 to 8", 25),
    ]
    assert findings[1].details["bins"][-1]["label"] == "8"
    assert findings[0].estimate == pytest.approx(230 / 55)


def test_score_distribution_withholds_reviews_when_one_paper_has_extra_review():
    audit = run_review_analyses(build_venue([[1, 3], [6, 8]] * 10 + [[1, 1, 1]]), "score_distribution")
    assert audit.find("score_distribution", "reviews").details["withheld"]
    assert audit.find("score_distribution", "papers").n == 21


def test_score_spread_matches_numpy_in_each_bin():
    low_scores, high_scores = [[1, 1, 2], [1, 2, 2]] * 3, [[3, 8, 8], [4, 6, 10]] * 4
    audit = run_review_analyses(
        build_venue([*low_scores, *high_scores, [5]]), "score_distribution", confidential=True
    )
    spread = audit.find("score_spread", "all")
    assert spread.estimate == pytest.approx(np.std(low_scores + high_scores, axis=1, ddof=1).mean())
    assert [(row["papers"], row["estimate"]) for row in spread.details["ranges"]] == [
        (len(score_lists), pytest.approx(np.std(score_lists, axis=1, ddof=1).mean()))
        for score_lists in (low_scores, high_scores)
    ]
