"""A venue from bidding to the audit, through the command line."""

import json

import pandas as pd

from tests.openreview.standin.seeded import VENUE_ID, format_email
from tests.platforms.openreview.harness import CONFIG_TOML


def test_audit_detects_simulated_bias_after_full_experiment(harness_factory, cli, tmp_path):
    harness = harness_factory(150, workflow=True, bias=1.5)
    conference, venue_directory = harness.conference, harness.venue_directory

    def run_command(*arguments, expected_exit_code=0):
        result = cli(*arguments)
        assert result.exit_code == expected_exit_code, result.output
        return result

    run_command("pull", VENUE_ID, "--out", venue_directory, "--baseurl", harness.server.url)
    harness.write_config(CONFIG_TOML)
    assert "passed   blind_bidding" in run_command("verify", venue_directory).stdout
    run_command("assign", venue_directory, "--reviews-per-paper", 4, "--max-papers", 6)
    run_command("randomize", venue_directory, "--seed", 1)
    assert json.loads((venue_directory / "experiment" / "plan.json").read_text())["bidding"] == "blind"
    run_command("push", venue_directory, "--apply")
    assert "Bidding is open" in run_command("reveal", venue_directory, "--apply", expected_exit_code=1).stderr
    conference.advance_to_stage("deployed").reschedule_workflow()
    run_command("reveal", venue_directory, "--apply")
    run_command("verify", venue_directory)

    arms = pd.read_csv(venue_directory / "experiment" / "arms.csv").set_index("reviewer")["arm"]
    assert set(arms.index) == set(conference.reviewers)
    for reviewer, arm in arms.items():
        notes = harness.create_client(format_email(reviewer)).get_notes(invitation=f"{VENUE_ID}/-/Submission")
        non_authored_notes = [note for note in notes if reviewer not in conference.author_ids[note.number]]
        assigned_numbers = {
            number for number, reviewers in conference.anonymous_ids.items() if reviewer in reviewers
        }
        assert {note.number for note in non_authored_notes} == assigned_numbers
        assert {note.number for note in non_authored_notes if note.authors} == (
            assigned_numbers if arm == "SB" else set()
        )

    conference.advance_to_stage("reviewed")
    run_command("verify", venue_directory)
    assert "Froze 600 reviews" in run_command("freeze", venue_directory).stdout
    conference.advance_to_stage("decided")
    run_command("pull", VENUE_ID, "--out", venue_directory)
    report_path = tmp_path / "report.html"
    audit_result = run_command("audit", venue_directory, "--json", "-", "--out", report_path)
    findings = json.loads(audit_result.stdout)["findings"]
    findings_by_key = {(finding["analysis"], finding["subject"]): finding for finding in findings}
    bias_finding = findings_by_key["all_reviews", "famous"]
    assert bias_finding["verdict"] == "bias"
    assert bias_finding["ci_low"] < 1.5 < bias_finding["ci_high"]
    assert findings_by_key["acceptance_rate", "all"]["n"] == 150
    assert "Every SB reviewer can see the authors" in report_path.read_text()
    assert "~Reviewer" not in report_path.read_text()
