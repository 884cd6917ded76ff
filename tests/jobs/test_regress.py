import msgspec
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from confaudit import ConfauditError, Property, regress
from tests.analysis.decisions.known_decisions import simulate_decided_venue

pytestmark = pytest.mark.filterwarnings("error")
PAPER_INDEX = np.arange(500)


@pytest.fixture(scope="module")
def venue():
    return simulate_decided_venue()


def test_regress_matches_sandwich_error_when_papers_are_repeated(venue):
    authors = pd.DataFrame(
        {"paper": np.repeat(PAPER_INDEX, 4).astype(str), "institution": list("ABCD") * 500}
    )
    original = regress(venue, "famous").loc["famous"]
    repeated = regress(venue.replace(authors=authors), "famous", rows="institution").loc["famous"]
    x = np.column_stack([venue.paper_scores["mean"], venue.properties["famous"].astype(float), np.ones(500)])
    sandwich = sm.Logit((venue.outcomes == "accept").to_numpy(), x).fit(disp=False, cov_type="HC0")
    assert repeated["naive_std_error"] == pytest.approx(original["std_error"] / 2)
    assert repeated["std_error"] == pytest.approx(sandwich.bse[1])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"terms": "famos"}, "closest is 'famous'"),
        ({"rows": "author"}, 'Make it "paper" or'),
        ({"model": "x"}, "no model 'x'"),
        ({"define": {"famous": Property("famous")}}, "already defines 'famous'"),
        ({"terms": "famous", "within": "famous"}, "cannot be fitted"),
        ({"terms": "preprint"}, "first_online"),
    ],
)
def test_regress_raises_for_invalid_arguments(venue, arguments, message):
    with pytest.raises(ConfauditError, match=message):
        regress(venue, **arguments)


def test_regress_gives_same_table_for_mirrored_scale(venue):
    config = msgspec.structs.replace(venue.config, lower_is_better=True)
    mirrored = venue.replace(config, reviews=venue.reviews.assign(score=11 - venue.reviews["score"]))
    options = {"terms": "copy", "define": {"copy": Property("famous")}}
    actual, expected = (regress(source, **options).drop("constant") for source in (mirrored, venue))
    pd.testing.assert_frame_equal(actual, expected)
