"""The count of missing reviews that `freeze` reports."""

import shutil

import pandas as pd
import pytest

import confaudit
from confaudit.experiment.storage import read_experiment


@pytest.fixture(scope="module")
def reviewed_template(tmp_path_factory):
    """An experiment with one review missing, and three delivered under the reviewer's email."""
    directory = tmp_path_factory.mktemp("reviewed")
    reviewers = pd.DataFrame({"reviewer": [f"r{index}" for index in range(40)]})
    venue = confaudit.Venue(
        confaudit.Config(accept_score=3, properties={"famous": confaudit.Property("famous")}),
        papers=pd.DataFrame({"paper": range(40), "famous": ["yes", "no"] * 20}),
        reviewers=reviewers.assign(email=reviewers["reviewer"] + "@example.org"),
    )
    confaudit.write_venue(venue, directory)
    confaudit.assign(directory, reviews_per_paper=4, max_papers=6)
    confaudit.randomize(directory, seed=1)
    reviews = read_experiment(directory).planned_pairs[["paper", "reviewer"]][1:].reset_index(drop=True)
    reviews.loc[:2, "reviewer"] += "@example.org"
    reviews.assign(score=3).to_csv(directory / "reviews.csv", index=False)
    return directory


@pytest.mark.parametrize(
    ("reviewers_text", "missing_count"), [(None, 1), ("reviewer,max_papers\nr1,many\n", 4), ("", 4)]
)
def test_freeze_counts_reviews_by_id_or_email_unless_reviewers_file_is_invalid(
    reviewed_template, tmp_path, reviewers_text, missing_count
):
    directory = shutil.copytree(reviewed_template, tmp_path / "venue")
    if reviewers_text is not None:
        (directory / "reviewers.csv").write_text(reviewers_text)
    result = confaudit.freeze(directory)
    assert len(result.reviews) == 159
    assert result.notes == (f"{missing_count} of the 160 planned reviews are missing.",)
