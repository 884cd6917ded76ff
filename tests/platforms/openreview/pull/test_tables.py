"""`pull` on API v2, compared with the stand-in's seeded data."""

import stat

import msgspec
import pandas as pd
import pytest

import confaudit
from confaudit.errors import ConfauditError
from confaudit.experiment.verification import read_verifications
from tests.openreview.standin.invitations import build_content
from tests.openreview.standin.seeded import CHAIRS_GROUP, FAMOUS_INSTITUTION, VENUE_ID
from tests.platforms.openreview.harness import collect_rows


def test_pull_writes_tables_equal_to_seeded_data(harness_factory, is_workflow):
    harness = harness_factory(30, workflow=is_workflow, stage="decided")
    conference = harness.conference
    harness.server.api.max_page_size = 7
    pull_result = harness.run_pull()
    venue = harness.read_venue()

    assert pull_result.unreadable == {}
    assert harness.server.get_write_requests() == []
    expected_reviews = harness.collect_review_rows("rating", "confidence")
    assert collect_rows(venue.reviews, "paper", "reviewer", "score", "confidence") == expected_reviews
    assert collect_rows(venue.authors, "paper", "position", "author") == {
        (str(number), position, profile_id)
        for number, author_ids in conference.author_ids.items()
        for position, profile_id in enumerate(author_ids, 1)
    }
    famous_papers = set(venue.authors.query("institution == @FAMOUS_INSTITUTION")["paper"])
    assert famous_papers == set(map(str, conference.famous_papers))
    assert set(venue.authors["gender"].dropna()) == {"female", "male"}
    institution_rows = collect_rows(venue.institutions, "institution", "domain")
    assert (FAMOUS_INSTITUTION, "famous-university.edu") in institution_rows
    assert set(venue.reviewers["reviewer"]) == set(conference.reviewers)
    assert collect_rows(venue.reviewers.dropna(subset="max_papers"), "reviewer", "max_papers") == {
        (reviewer, 3) for reviewer in conference.reviewers[1:4]
    }
    assert collect_rows(venue.assignments, "paper", "reviewer") == harness.collect_edge_rows("Assignment")
    assert collect_rows(venue.conflicts, "paper", "reviewer") == harness.collect_edge_rows("Conflict")
    expected_affinities = harness.collect_edge_rows("Affinity_Score", "weight")
    assert collect_rows(venue.affinities, "paper", "reviewer", "affinity") == expected_affinities
    bid_values = {"Very High": 1, "High": 0.5, "Neutral": 0, "Low": -0.5}
    assert collect_rows(venue.bids, "paper", "reviewer", "bid") == {
        (paper, reviewer, bid_values[label])
        for paper, reviewer, label in harness.collect_edge_rows("Bid", "label")
    }
    assert venue.papers["area_chair"].tolist() == [conference.area_chairs[n // 20] for n in range(1, 31)]
    assert venue.papers["decision"].tolist() == venue.papers["meta_review"].tolist()
    assert set(venue.outcomes) == {"accept", "reject"}
    assert (venue.name, venue.config.accept_score) == ("Example 2027", 6)


def test_pull_includes_withdrawn_and_desk_rejected_papers_but_not_deleted_ones(harness_factory):
    harness = harness_factory()
    harness.conference.withdraw_paper(2)
    harness.conference.withdraw_paper(3, status="Desk_Rejected")
    harness.conference.papers[4]["ddate"] = 1
    pull_result = harness.run_pull()
    assert pull_result.venue.outcomes.dropna().to_dict() == {"2": "withdrawn", "3": "desk_reject"}
    assert "4" not in pull_result.venue.paper_ids
    assert any("5 bids are left out because the paper is deleted" in note for note in pull_result.notes)


def test_pull_round_trips_formulas_unicode_and_control_characters(harness_factory):
    harness = harness_factory()
    content = harness.conference.papers[1]["content"]
    content |= build_content(
        title='=HYPERLINK("x"), 深度', abstract=msgspec.Raw(rb'"half \ud835,\u0000\r\n\"end\""')
    )
    harness.run_pull()
    assert harness.run_pull().notes == ()
    paper = harness.read_venue().papers.iloc[0]
    assert (paper["title"], paper["abstract"].split()) == ('=HYPERLINK("x"), 深度', ["half", "?,", '"end"'])


def test_pull_uses_venue_decision_options_and_reports_unknown_labels(harness_factory):
    harness = harness_factory()
    for number, decision in enumerate(["Findings", "Major Revision", "Reject"], 1):
        harness.conference.add_reply(number, "Decision", CHAIRS_GROUP, [], decision=decision)
    assert any("'Findings', 'Major Revision'" in note for note in harness.run_pull().notes)
    harness.site.groups[VENUE_ID]["content"] |= build_content(accept_decision_options=["Findings"])
    harness.run_pull()
    assert harness.read_venue().outcomes.dropna().tolist() == ["accept", "reject", "reject"]


def test_pull_preserves_local_edits_when_repeated(harness_factory):
    harness = harness_factory().prepare_experiment()
    papers = pd.read_csv(harness.venue_directory / "papers.csv").assign(
        award=lambda papers: papers["paper"] % 2
    )
    papers.loc[0, "title"] = "Corrected"
    papers.to_csv(harness.venue_directory / "papers.csv", index=False)
    files_before = harness.read_files()
    harness.conference.withdraw_paper(2)
    harness.run_pull()
    venue = harness.read_venue()
    assert (venue.papers["title"][0], venue.papers["decision"][1]) == ("Corrected", "Withdrawn")
    assert venue.papers["award"].astype(int).tolist() == [1, 0] * 6
    assert next(iter(venue.config.properties)) == "famous"
    preserved_paths = [
        path for path in files_before if path.parent.name == "experiment" or path.name == "assignments.csv"
    ]
    assert {path: harness.read_files()[path] for path in preserved_paths} == {
        path: files_before[path] for path in preserved_paths
    }


def test_pull_does_not_restore_removed_property_when_repeated(harness_factory):
    harness = harness_factory()
    first_pull = harness.run_pull()
    assert "female_first_author" in first_pull.venue.config.properties
    assert "put yours above it" in first_pull.notes[-1]
    harness.write_config("accept_score = 6\n")
    harness.run_pull()
    assert harness.read_venue().config.properties == {}


def test_pull_preserves_reviewer_id_when_profiles_merge_after_randomization(harness_factory):
    harness = harness_factory().deploy_and_reveal()
    reviewer = harness.get_reviewer(1, arm="SB")
    harness.conference.write_reviews()
    harness.site.merge_profiles(reviewer, harness.conference.add_person("Married_Name"))
    assert reviewer in set(harness.run_pull().venue.reviews["reviewer"])
    assert harness.find_unpassed_checks() == {}
    assert reviewer in set(harness.run_freeze().reviews["reviewer"])


def test_pull_records_bidding_blindness_before_randomization(harness_factory, cli):
    harness = harness_factory()
    assert harness.run_pull().bidding_verification.passed
    harness.conference.set_field_readers(3, "authors", None)
    assert "Bidding is not blind" in cli("pull", VENUE_ID, "--out", harness.venue_directory).stderr
    verifications = read_verifications(harness.venue_directory)
    assert [verification.passed for verification in verifications] == [True, False]
    confaudit.assign(harness.venue_directory, reviews_per_paper=4, max_papers=7)
    assert confaudit.randomize(harness.venue_directory, seed=1).plan.bidding == "not_blind"


def test_pull_raises_on_invalid_venue_id_directory_or_config(harness_factory, tmp_path):
    harness = harness_factory()
    with pytest.raises(ConfauditError, match="has no venue Example"):
        confaudit.pull("Example.org/2028", harness.venue_directory, login=harness.login)
    with pytest.raises(ConfauditError, match=f"is a part of {VENUE_ID}"):
        confaudit.pull(f"{VENUE_ID}/Reviewers", harness.venue_directory, login=harness.login)
    with pytest.raises(ConfauditError, match="was not pulled"):
        confaudit.verify(tmp_path, login=harness.login)
    (tmp_path / "papers.csv").write_text("paper\n1\n")
    with pytest.raises(ConfauditError, match="did not come from OpenReview"):
        confaudit.pull(VENUE_ID, tmp_path, login=harness.login)
    harness.run_pull()
    with pytest.raises(ConfauditError, match="Pull into another directory"):
        confaudit.pull("Other.org/2027", harness.venue_directory, login=harness.login)
    harness.write_config('[platform]\nscore_feild = "rating"\n')
    with pytest.raises(ConfauditError, match="score_feild"):
        harness.run_pull()


def test_pull_bounds_request_count_and_caches_only_private_token_file(harness_factory, tmp_path):
    harness = harness_factory(150, stage="decided")
    harness.run_pull()
    assert len(harness.server.request_log) <= 24
    (token_path,) = (tmp_path / "cache").iterdir()
    assert stat.S_IMODE(token_path.stat().st_mode) == 0o600
