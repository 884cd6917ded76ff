import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import confaudit
from confaudit import ConfauditError, Venue
from confaudit.jobs.load import load_context, load_venue


def draw_reviews(paper_count=60, panel_sizes=(3,), *, seed=0, noise=1.0, levels=10):
    rng = np.random.default_rng(seed)
    papers = np.repeat(np.arange(paper_count), rng.choice(panel_sizes, paper_count))
    latent = rng.normal(size=paper_count)[papers] + noise * rng.normal(size=papers.size)
    return pd.DataFrame({"paper": papers, "score": np.clip(np.ceil((0.5 + latent / 5) * levels), 1, levels)})


def assert_loads_as(reviews, expected):
    pd.testing.assert_frame_equal(load_venue(Venue(reviews=reviews)).reviews, Venue(reviews=expected).reviews)


@given(st.integers(0, 10**6), st.integers(2, 3), st.sampled_from([(3,), (1, 2, 3, 4)]))
def test_load_venue_counts_pasted_table_once(seed, copy_count, panel_sizes):
    reviews = draw_reviews(40, panel_sizes, seed=seed)
    assert_loads_as(pd.concat([reviews] * copy_count).sample(frac=1, random_state=seed), reviews)


@given(
    st.integers(0, 10**6),
    st.sampled_from([1, 5, 30, 400]),
    st.sampled_from([(2,), (4,), (2, 3, 4, 6)]),
    st.sampled_from([0, 0.2, 1]),
    st.sampled_from([2, 4, 10]),
)
def test_load_venue_keeps_reviews_that_agree_by_chance(seed, paper_count, panel_sizes, noise, levels):
    reviews = draw_reviews(paper_count, panel_sizes, seed=seed, noise=noise, levels=levels)
    reviews["title"] = "A long title of paper number " + reviews["paper"].astype(str)
    reviews["comment"] = "No comments for the committee"
    assert_loads_as(reviews, reviews)


def test_load_venue_counts_partly_pasted_table_once():
    reviews = draw_reviews()
    assert_loads_as(pd.concat([reviews, reviews[:60]]), reviews)


@pytest.mark.parametrize(
    ("column", "template"),
    [("Review ID", "R{}"), ("text", "The full text of review {}"), ("submitted", "2024-01-01 09:{:02}")],
)
def test_load_venue_counts_identifiable_review_once(column, template):
    reviews = draw_reviews(10).assign(**{column: [template.format(index) for index in range(30)]})
    assert_loads_as(pd.concat([reviews, reviews[4:5]]), reviews)


def test_load_venue_raises_when_repeats_are_mixed_with_agreement():
    reviews = draw_reviews(400, (2, 4))
    venue = Venue(reviews=pd.concat([reviews, reviews[reviews.groupby("paper").transform("size") == 2]]))
    with pytest.raises(ConfauditError, match=r"rows \d+, .*Remove the repeats"):
        load_venue(venue)
    assert "Remove the repeats" in confaudit.check(venue).problems[0]


def test_repeated_rows_are_reported_and_excluded_from_freeze(tmp_path):
    reviews = draw_reviews(20)
    pd.concat([reviews, reviews, pd.DataFrame({"paper": [1]})]).to_csv(tmp_path / "reviews.csv", index=False)
    confaudit.freeze(tmp_path)
    context = load_context(tmp_path)
    assert len(context.freeze.reviews) == len(context.venue.reviews) == 60
    blank_note, repeat_note = confaudit.check(tmp_path).notes
    assert blank_note.endswith("See row 122.")
    assert "60 rows repeat another review" in repeat_note and repeat_note.endswith("and 55 more.")


def test_load_context_keeps_every_review_of_real_venues(real_data):
    for path in real_data.glob("*/reviews.csv"):
        venue = Venue(papers=pd.read_csv(path.with_name("papers.csv")), reviews=pd.read_csv(path))
        assert load_context(venue).venue is venue
