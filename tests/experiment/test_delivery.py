import numpy as np
import pandas as pd
import pytest

from confaudit import Config, Property, Venue
from confaudit.experiment.delivery import is_delivered, normalize_reviewer_ids
from confaudit.experiment.designs.draw import Draw
from confaudit.experiment.randomization import plan_experiment
from tests.assignment.small_venues import build_pair_table

ANN_EMAIL, BOB_EMAIL = "ann@example.org", "bob@example.org"
# The plan names one reviewer by id and the other by email.
PLANNED_PAIRS = [("1", "ann"), ("1", BOB_EMAIL), ("2", "ann"), ("2", BOB_EMAIL)]


@pytest.fixture(scope="module")
def venue():
    return Venue(
        Config(properties={"famous": Property("famous")}),
        papers=pd.DataFrame({"paper": ["1", "2", "3"], "famous": ["yes", "no", "no"]}),
        reviewers=pd.DataFrame({"reviewer": ["ann", "bob", "cy"], "email": [ANN_EMAIL, BOB_EMAIL, None]}),
    )


@pytest.fixture(scope="module")
def experiment(venue):
    draw = Draw(pd.Index(["ann", BOB_EMAIL]), np.array([True, False]), build_pair_table(*PLANNED_PAIRS))
    return plan_experiment(venue, draw, design="random", outcome="votes", alpha=0.05, bidding="blind", seed=1)


@pytest.mark.parametrize(
    ("pairs", "expected"),
    [
        pytest.param([], [False, False, False, False], id="no reviews"),
        pytest.param(PLANNED_PAIRS[1:3], [False, True, True, False], id="planned names"),
        pytest.param([("1", ANN_EMAIL), ("2", "bob")], [True, False, False, True], id="aliases"),
        pytest.param([("1", ANN_EMAIL), ("1", "ann")], [True, False, False, False], id="both aliases"),
        pytest.param([("3", "ann"), ("1", "cy"), ("2", None)], [False, False, False, False], id="unplanned"),
    ],
)
def test_is_delivered_matches_planned_reviews_by_id_or_email(experiment, venue, pairs, expected):
    assert is_delivered(experiment, build_pair_table(*pairs).astype("str"), venue).tolist() == expected


def test_is_delivered_is_false_without_reviewer_column(experiment, venue):
    assert not is_delivered(experiment, pd.DataFrame({"paper": ["1", "2"]}), venue).any()


def test_is_delivered_ignores_aliases_without_email_column(experiment, venue):
    venue = venue.replace(reviewers=venue.reviewers[["reviewer"]])
    reviews = build_pair_table(("1", ANN_EMAIL), ("2", "ann"))
    assert is_delivered(experiment, reviews, venue).tolist() == [False, False, True, False]


def test_is_delivered_ignores_email_shared_by_two_reviewers(experiment, venue):
    venue = venue.replace(reviewers=venue.reviewers.fillna({"email": ANN_EMAIL}))
    reviews = build_pair_table(("1", ANN_EMAIL), ("2", "cy"), ("2", "bob"))
    assert is_delivered(experiment, reviews, venue).tolist() == [False, False, False, True]


def test_normalize_reviewer_ids_keeps_alias_when_paper_has_reviews_under_both(experiment, venue):
    reviews = build_pair_table(("1", "ann"), ("1", ANN_EMAIL), ("2", ANN_EMAIL), ("2", "cy"))
    normalized = normalize_reviewer_ids(reviews, venue, experiment)
    assert normalized["reviewer"].tolist() == ["ann", ANN_EMAIL, "ann", "cy"]
