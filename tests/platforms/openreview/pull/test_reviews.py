"""How `pull` reads reviews and their scores."""

import pytest

from tests.openreview.standin.seeded import VENUE_ID, format_merged_id
from tests.platforms.openreview.harness import collect_rows


def test_pull_parses_score_formats_and_reports_unparsed_scores(harness_factory):
    harness = harness_factory(stage="deployed")
    ratings = ["6: Weak Accept", "3 good", 3.5, "-2: Reject", 0, "Leaning Accept"]
    for number, rating in enumerate(ratings, 1):
        harness.conference.add_review(number, harness.get_reviewer(number), rating=rating)
    harness.conference.add_review(7, harness.get_reviewer(7), summary="No score here.")
    pull_result = harness.run_pull()
    assert pull_result.venue.reviews["score"].tolist() == [6, 3, 3.5, -2, 0]
    assert "'Leaning Accept'" in " ".join(pull_result.notes)
    assert "(papers 7). Their fields are summary" in " ".join(pull_result.notes)

    harness.write_config('[platform.scores]\n"leaning accept" = 4\n')
    assert harness.run_pull().venue.reviews["score"].tolist() == [6, 3, 3.5, -2, 0, 4]


@pytest.mark.parametrize(
    ("venue_setting", "override", "expected_score"),
    [
        ("overall", None, 4),
        (["soundness", "rating"], None, 7),
        ([{"score": ["final", "overall"]}], None, 4),
        (None, None, 7),
        ("rating", "soundness", 2),
    ],
)
def test_pull_uses_venue_score_field_unless_overridden(
    harness_factory, venue_setting, override, expected_score
):
    harness = harness_factory(stage="deployed")
    harness.site.groups[VENUE_ID]["content"]["review_rating"] = {"value": venue_setting}
    harness.conference.add_review(1, harness.get_reviewer(1), overall=4, soundness=2, rating=7)
    assert harness.run_pull(score_field=override).venue.reviews["score"].tolist() == [expected_score]
    assert harness.run_freeze().reviews["score"].tolist() == [expected_score]


def test_pull_uses_latest_review_when_reviewer_posts_twice(harness_factory):
    harness = harness_factory(stage="deployed")
    reviewer = harness.get_reviewer(1)
    harness.conference.add_review(1, reviewer, rating=2)
    harness.site.clock_offset_ms = 5000
    harness.conference.add_reply(1, "Official_Review", format_merged_id(reviewer), [], rating=9)
    pull_result = harness.run_pull()
    assert collect_rows(pull_result.venue.reviews, "reviewer", "score") == {(reviewer, 9)}
    assert any("same person" in note for note in pull_result.notes)


@pytest.mark.parametrize(
    ("setting", "initial_field", "final_field"),
    [
        (None, "rating", "final_rating"),
        (None, "pre_rebuttal_rating", "rating"),
        ("preliminary_rating", "preliminary_rating", "final_rating"),
        ("final_recommendation", "initial_recommendation", "final_recommendation"),
    ],
)
def test_pull_reads_initial_score_beside_final_score(harness_factory, setting, initial_field, final_field):
    harness = harness_factory(stage="deployed")
    harness.site.groups[VENUE_ID]["content"]["review_rating"] = {"value": setting}
    harness.conference.add_review(1, harness.get_reviewer(1), **{initial_field: 3, final_field: "5: Accept"})
    harness.conference.add_review(2, harness.get_reviewer(2), **{initial_field: 2})
    reviews = harness.run_pull().venue.reviews
    assert (reviews["score"].tolist(), reviews["initial_score"].tolist()) == ([5, 2], [3, 2])
    assert harness.run_freeze().reviews["score"].tolist() == [3, 2]


def test_pull_keeps_rating_when_final_rating_is_not_numeric(harness_factory):
    harness = harness_factory(stage="deployed")
    harness.conference.add_review(1, harness.get_reviewer(1), rating=3, final_rating="Accept")
    result = harness.run_pull()
    assert result.venue.reviews["score"].tolist() == [3] and "initial_score" not in result.venue.reviews
    assert any("not numbers on one scale" in note for note in result.notes)
