import numpy as np
import pandas as pd
import pytest

from confaudit import ConfauditError, Venue


def test_venue_normalizes_frames_without_mutating_them():
    papers = pd.DataFrame(
        {
            "famous": [True, False],
            "year": [2020.0, np.nan],
            "topics": [["a", "b"], None],
            "submitted": pd.to_datetime(["2024-01-31 01:00+01:00", None]),
        },
        index=pd.Index([10, 2], name="paper"),
    )
    reviews = pd.DataFrame(
        {
            "paper": [10.0, 2.0, 2.0, np.nan],
            "score": pd.array([3, 4, None, None], dtype="Int64"),
            "reviewer": pd.Categorical([7, None, 8, None], categories=[7, 8, 2.0**60]),
            "recommend": [True, None, False, None],
        }
    )
    originals = papers.copy(), reviews.copy()
    venue = Venue(papers=papers, reviews=reviews)
    assert venue.papers.iloc[1].to_dict() == {
        "paper": "10",
        "topics": "a;b",
        "submitted": pd.Timestamp("2024-01-31"),
        "famous": "True",
        "year": "2020",
    }
    assert venue.reviews.iloc[1].tolist() == ["10", 3, "7", True]
    assert venue.reviews.dtypes.astype(str).tolist() == ["str", "float64", "str", "boolean"]
    assert venue.origins["reviews"].excluded_rows == (3,)
    assert papers.equals(originals[0]) and reviews.equals(originals[1])


@pytest.mark.parametrize(
    ("reviews", "message"),
    [
        (pd.DataFrame({"paper": [1], "score": [np.inf]}), "row 1: score is 'inf'"),
        (pd.DataFrame({"paper": [2.0**60], "score": [1]}), "rounded number"),
        (pd.DataFrame({"paper": [1], "score": [True]}), "not a number"),
        (pd.DataFrame([[1, 2]]), "no 'paper' column"),
        ({"paper": [1]}, "must be a pandas DataFrame"),
    ],
)
def test_venue_rejects_invalid_frame(reviews, message):
    with pytest.raises(ConfauditError, match=message):
        Venue(reviews=reviews)
