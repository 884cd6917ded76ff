import krippendorff
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from confaudit.venue.storage.directory import read_venue
from tests.analysis.reviews.review_scenarios import build_venue, run_review_analyses


@given(
    st.lists(
        st.lists(st.sampled_from([-2, 0.5, 1, 3, 6, 8]), min_size=1, max_size=5), min_size=12, max_size=30
    )
)
def test_agreement_matches_krippendorff_package(scores):
    multi_review = [paper_scores for paper_scores in scores if len(paper_scores) > 1]
    assume(
        len(multi_review) >= 10
        and len({score for paper_scores in multi_review for score in paper_scores}) > 1
    )
    score_matrix = np.array(
        [paper_scores + [np.nan] * (5 - len(paper_scores)) for paper_scores in scores], dtype=float
    ).T
    audit = run_review_analyses(build_venue(scores), "agreement")
    for level in ("ordinal", "interval"):
        expected = krippendorff.alpha(score_matrix, level_of_measurement=level)
        assert audit.find("agreement", level).estimate == pytest.approx(expected, abs=1e-9)
        assert audit.find("agreement", level).n == len(multi_review)


@pytest.mark.parametrize(
    ("year", "expected"),
    [
        (2017, [0.5716, 2.3334, 1.0307, 1.2009]),
        (2018, [0.4200, 2.1080, 1.1947, 1.0003]),
        (2019, [0.4720, 2.1038, 1.1036, 1.0266]),
        (2020, [0.3949, 2.9596, 1.7210, 1.3819]),
    ],
)
def test_agreement_matches_independent_values_on_iclr(real_data, year, expected):
    audit = run_review_analyses(read_venue(real_data / f"iclr{year}"), "agreement")
    quality = audit.find("score_variance", "quality")
    rms_values = quality.details["rms_between"], quality.details["rms_within"]
    actual = [audit.find("agreement", "ordinal").estimate, *rms_values, quality.estimate]
    assert actual == pytest.approx(expected, abs=5e-5)
