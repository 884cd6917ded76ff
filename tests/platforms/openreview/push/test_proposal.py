"""`push` creates one configuration, posts only the difference, and does not disclose the arms."""

import math
import re
import shutil
from collections import Counter

import pandas as pd
import pytest

import confaudit
from confaudit.errors import ConfauditError
from confaudit.platforms.openreview.push import proposal
from tests.openreview.standin.seeded import CHAIR_EMAIL, VENUE_ID, format_merged_id, format_paper_group


def replace_first_reviewer(harness):
    """Put a new reviewer in the first row of experiment/assignments.csv, and return the file's pairs."""
    new_reviewer = harness.conference.add_person("Newcomer")
    harness.site.add_members(f"{VENUE_ID}/Reviewers", [new_reviewer])
    path = harness.venue_directory / "experiment" / "assignments.csv"
    pairs = pd.read_csv(path, dtype=str)
    pairs.loc[0, "reviewer"] = new_reviewer
    pairs.to_csv(path, index=False)
    return set(pairs.itertuples(index=False, name=None))


def assert_pushed_once(harness):
    expected_pairs = harness.experiment.assignments.itertuples(index=False, name=None)
    assert Counter(harness.get_proposed_pairs()) == Counter(expected_pairs)
    configurations = harness.conference.get_configurations()
    assert [note["content"]["status"]["value"] for note in configurations] == ["Complete"]


def test_push_writes_nothing_in_preview_or_when_repeated(harness_factory, cli):
    harness = harness_factory().prepare_experiment()
    files_before = harness.read_files()
    assert "would add 48" in cli("push", harness.venue_directory).stdout
    assert (harness.server.get_write_requests(), harness.read_files()) == ([], files_before)
    assert "Added 48" in cli("push", harness.venue_directory, "--apply").stdout
    assert "Nothing to change" in cli("push", harness.venue_directory, "--apply").stdout
    assert harness.server.get_write_requests() == ["POST /edges/bulk", "POST /notes/edits"]
    harness.conference.deploy_assignment()
    harness.conference.withdraw_paper(3)
    assert "is deployed" in cli("push", harness.venue_directory, "--apply").stdout


def test_push_posts_edges_that_match_template_and_omit_arms(harness_factory):
    harness = harness_factory().prepare_experiment()
    harness.run_push(apply=True)
    pairs = harness.experiment.assignments.itertuples(index=False, name=None)
    assert harness.get_proposed_pairs() == sorted(pairs, key=lambda pair: (int(pair[0]), pair[1]))
    for edge, (number, reviewer) in zip(
        harness.conference.get_proposed_edges(), harness.get_proposed_pairs(), strict=True
    ):
        area_chairs_group, authors_group = (
            format_paper_group(number, name) for name in ("Area_Chairs", "Authors")
        )
        assert {
            key: value for key, value in edge.items() if key not in ("id", "head", "tail", "invitation")
        } == {
            "label": "confaudit",
            "weight": 1,
            "readers": [VENUE_ID, area_chairs_group, reviewer],
            "nonreaders": [authors_group],
            "writers": [VENUE_ID, area_chairs_group],
            "signatures": [VENUE_ID],
        }
    assert not re.search(r"\b(SB|DB|blind|arm)\b", str(harness.conference.get_configurations()))


def test_push_posts_difference_and_preserves_edges_added_by_others(harness_factory):
    harness = harness_factory().prepare_experiment()
    harness.run_push(apply=True)
    manual_reviewer = harness.conference.add_person("Guest")
    harness.conference.add_edge("Proposed_Assignment", 2, manual_reviewer, label="confaudit")
    harness.conference.add_edge(
        "Proposed_Assignment", 1, harness.experiment.assignments["reviewer"][0], label="other"
    )
    pairs = replace_first_reviewer(harness)
    push_result = harness.run_push(apply=True)
    assert (push_result.added, push_result.removed) == (1, 1)
    assert sorted(harness.get_proposed_pairs()) == sorted({*pairs, ("2", manual_reviewer)})
    assert manual_reviewer in push_result.notes[0]
    assert len(harness.conference.get_proposed_edges("other")) == 1
    assert len(harness.conference.get_configurations()) == 1


def test_push_raises_when_configuration_is_deployed(harness_factory):
    harness = harness_factory().deploy_experiment()
    replace_first_reviewer(harness)
    with pytest.raises(ConfauditError, match="is 'Deployed'"):
        harness.run_push(apply=True)


def test_push_raises_when_title_belongs_to_another_directory(harness_factory, tmp_path):
    harness = harness_factory().prepare_experiment()
    directory_copy = shutil.copytree(harness.venue_directory, tmp_path / "copy")
    harness.run_push(apply=True)
    harness.venue_directory = directory_copy
    replace_first_reviewer(harness)
    with pytest.raises(ConfauditError, match="--title"):
        harness.run_push(apply=True)
    assert harness.run_push(apply=True, title="second try").added == 48


def test_push_skips_paper_withdrawn_after_randomization(harness_factory):
    harness = harness_factory().prepare_experiment()
    harness.conference.withdraw_paper(3)
    assert "Papers 3 are left out" in harness.run_push(apply=True).notes[0]
    assert len(harness.get_proposed_pairs()) == 44


def test_push_raises_before_any_write_when_preconditions_fail(harness_factory):
    harness = harness_factory()
    harness.run_pull()
    with pytest.raises(ConfauditError, match="confaudit assign"):
        harness.run_push(apply=True)
    confaudit.assign(harness.venue_directory, reviews_per_paper=3, max_papers=7)
    reviewer = harness.read_venue().assignments["reviewer"][0]
    for title in ("", "a;b"):
        with pytest.raises(ConfauditError, match="cannot be a title"):
            harness.run_push(apply=True, title=title)
    harness.conference.add_edge("Conflict", 1, format_merged_id(reviewer), weight=-1)
    with pytest.raises(ConfauditError, match=f"conflict: paper 1 and {reviewer}"):
        harness.run_push(apply=True)
    harness.site.groups[f"{VENUE_ID}/Reviewers"]["members"].clear()
    with pytest.raises(ConfauditError, match="not a member"):
        harness.run_push(apply=True)
    harness.conference.add_paper_member(5, "Authors", CHAIR_EMAIL)
    with pytest.raises(ConfauditError, match=r"author of paper 5.*--as-venue"):
        harness.run_push(apply=True)
    del harness.site.invitations[f"{VENUE_ID}/Reviewers/-/Assignment_Configuration"]
    with pytest.raises(ConfauditError, match="Set up paper matching"):
        harness.run_push(apply=True)
    with pytest.raises(ConfauditError, match="not a program chair"):
        harness.update_login(username=reviewer).run_push(apply=True)
    assert harness.server.get_write_requests() == []


@pytest.mark.parametrize(
    ("kind", "after_commit"), [(429, False), (502, False), (502, True), ("hang", True), ("expire", False)]
)
def test_push_posts_each_edge_once_when_responses_are_lost(harness_factory, monkeypatch, kind, after_commit):
    monkeypatch.setattr(proposal, "EDGES_PER_REQUEST", 10)
    harness = harness_factory().prepare_experiment().update_login(timeout=0.3 if kind == "hang" else 60)
    harness.server.inject_fault(kind, "POST /edges/bulk", skip_count=1, after_commit=after_commit)
    harness.server.inject_fault(kind, "POST /notes/edits", after_commit=after_commit)
    harness.run_push(apply=True)
    assert_pushed_once(harness)


@pytest.mark.parametrize("kind", [403, 500])
def test_push_creates_no_configuration_until_all_edges_are_posted(harness_factory, monkeypatch, kind):
    monkeypatch.setattr(proposal, "EDGES_PER_REQUEST", 10)
    harness = harness_factory().prepare_experiment()
    fault = harness.server.inject_fault(kind, "POST /edges/bulk", skip_count=1, failure_count=math.inf)
    with pytest.raises(ConfauditError, match=r"refused|Do not deploy"):
        harness.run_push(apply=True)
    assert (len(harness.conference.get_proposed_edges()), harness.conference.get_configurations()) == (10, [])
    fault.failure_count = 0
    assert harness.run_push(apply=True).added == 38
    assert_pushed_once(harness)


def test_push_removes_duplicate_edge(harness_factory):
    harness = harness_factory().prepare_experiment()

    def duplicate_first_edge():
        edge = harness.conference.get_proposed_edges()[0]
        harness.site.add_edge(**{key: value for key, value in edge.items() if key != "id"})

    harness.server.inject_fault(duplicate_first_edge, "POST /notes/edits")
    harness.run_push(apply=True)
    assert_pushed_once(harness)


def test_push_and_reveal_complete_on_rerun_after_being_killed(harness_factory):
    harness = harness_factory().prepare_experiment()
    harness.kill_command_at_route(
        "POST /edges/bulk", "push", harness.venue_directory, "--apply", after_commit=True
    )
    assert harness.run_push(apply=True).added == 0
    assert_pushed_once(harness)

    harness.conference.advance_to_stage("deployed")
    harness.kill_command_at_route(
        "POST /notes/edits",
        "reveal",
        harness.venue_directory,
        "--apply",
        skip_count=2,
        failure_count=4,
        after_commit=True,
    )
    assert set() < harness.find_unblinded_pairs() < harness.get_single_blind_pairs()
    harness.server.faults.clear()
    assert 0 < len(harness.run_reveal(apply=True).changed) < 12
    assert harness.find_unblinded_pairs() == harness.get_single_blind_pairs()
    harness.run_reveal(undo=True, apply=True)
    assert harness.find_unblinded_pairs() == set()
