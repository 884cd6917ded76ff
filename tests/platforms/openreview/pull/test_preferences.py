"""How `pull` reads bids, conflicts and affinities."""

import pytest

from confaudit.errors import ConfauditError
from confaudit.platforms.openreview import edges
from tests.openreview.standin.invitations import build_content
from tests.openreview.standin.seeded import VENUE_ID
from tests.platforms.openreview.harness import collect_rows


def test_pull_interprets_nonstandard_edges_like_openreview_matcher(harness_factory):
    harness = harness_factory()
    conference, reviewer = harness.conference, harness.conference.add_person("Newcomer")
    harness.site.add_members(f"{VENUE_ID}/Reviewers", [reviewer])
    conference.get_invitation("Reviewers/-/Bid")["content"] = build_content(
        scores_spec={"translate_map": {"Keen": 0.8}}
    )
    for number, label in [(1, "Conflict"), (2, "Keen"), (3, "Shrug"), (4, "High")]:
        conference.add_edge("Bid", number, reviewer, label=label)
    conference.add_edge("Bid", 4, "~Newcomer2", label="Low")
    for number, weight in [(1, -1), (2, 0), (3, 1)]:
        conference.add_edge("Conflict", number, reviewer, weight=weight)
    notes = harness.run_pull().notes
    venue = harness.read_venue()
    assert collect_rows(venue.bids.query("reviewer == @reviewer"), "paper", "bid") == {
        ("1", -float("inf")),
        ("2", 0.8),
        ("4", -0.5),
    }
    assert venue.conflicts.query("reviewer == @reviewer")["paper"].tolist() == ["1"]
    assert all(fragment in " ".join(notes) for fragment in ("'Shrug'", "2 conflict edges", "1 bids repeat"))


def test_pull_reads_archived_bids(harness_factory, capsys):
    harness = harness_factory()
    bid_invitation = f"{VENUE_ID}/Reviewers/-/Bid"
    harness.site.archived_edges[bid_invitation] = harness.site.edges.pop(bid_invitation)
    harness.site.invitations[bid_invitation]["responseArchiveDate"] = 1
    assert len(harness.run_pull().venue.bids) == 60
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("cause", ["client_limit", "server_limit"])
def test_pull_fetches_affinities_per_paper_when_response_limit_is_exceeded(
    harness_factory, monkeypatch, cause
):
    harness = harness_factory()
    if cause == "client_limit":
        monkeypatch.setattr(edges, "MAX_EDGES_PER_RESPONSE", 100)
    else:
        harness.server.api.max_grouped_edges = 100
    affinities = harness.run_pull().venue.affinities
    expected_rows = harness.collect_edge_rows("Affinity_Score", "weight")
    assert collect_rows(affinities, "paper", "reviewer", "affinity") == expected_rows


def test_pull_raises_when_edges_remain_incomplete(harness_factory):
    harness = harness_factory()
    harness.server.api.max_grouped_edges = 8
    with pytest.raises(ConfauditError, match=r"fewer edges of .*Affinity_Score"):
        harness.run_pull()
    assert not harness.venue_directory.exists()
    assert "affinities" not in harness.run_pull(affinities=False).venue.table_names
