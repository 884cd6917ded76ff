"""`verify`: each protocol violation fails a check, and unreadable data makes a check unknown."""

import pytest

from confaudit.experiment.verification import read_verifications
from tests.openreview.standin.seeded import CHAIRS_GROUP, VENUE_ID, format_email, format_paper_group

# Each function exposes the authors of paper 3. Its key must appear in the check's message.
BIDDING_LEAKS = frozendict(
    {
        "authors field": lambda conference: conference.set_field_readers(3, "authors", None),
        "authorids field": lambda conference: conference.set_field_readers(
            3, "authorids", [VENUE_ID, f"{VENUE_ID}/Reviewers"]
        ),
        "paperhash field": lambda conference: conference.set_field_readers(3, "paperhash", ["everyone"]),
        "_bibtex field": lambda conference: conference.set_fields(
            conference.papers[3], _bibtex="@misc{key,\nauthor={A. Name},\n}"
        ),
        "nominee field": lambda conference: conference.set_fields(
            conference.papers[3], nominee=conference.papers[3]["content"]["authors"]["value"][0]
        ),
        "signature": lambda conference: conference.papers[3].update(signatures=conference.author_ids[3][:1]),
        "authors' group": lambda conference: conference.site.groups[format_paper_group(3, "Authors")][
            "readers"
        ].append("everyone"),
        "signed by an author": lambda conference: conference.add_reply(
            3, "Public_Comment", conference.author_ids[3][0], ["everyone"]
        ),
    }
)


@pytest.mark.parametrize("leak_source", BIDDING_LEAKS)
def test_verify_fails_blind_bidding_for_each_leak_source(harness_factory, leak_source):
    harness = harness_factory()
    harness.run_pull()
    BIDDING_LEAKS[leak_source](harness.conference)
    check = harness.run_verify().checks["blind_bidding"]
    assert (check.status, check.papers) == ("failed", ("3",))
    assert leak_source in check.message


def test_verify_sets_exit_code_by_status_and_records_each_result(harness_factory, cli):
    harness = harness_factory()
    harness.run_pull()
    harness.conference.set_fields(harness.conference.papers[3], _bibtex="@misc{key,\nauthor={Anonymous},\n}")
    quiet_result = cli("verify", harness.venue_directory, "--quiet")
    assert (quiet_result.exit_code, quiet_result.output) == (0, "")
    assert "PDFs of 12 of 12" in cli("verify", harness.venue_directory).stderr
    harness.conference.set_field_readers(3, "authors", [VENUE_ID, "Elsewhere.org/Friends"])
    assert cli("verify", harness.venue_directory, "--quiet").exit_code == 4
    harness.conference.set_field_readers(7, "authors", None)
    failed_result = cli("verify", harness.venue_directory, "--quiet")
    assert (failed_result.exit_code, "Papers: 7" in failed_result.stdout) == (3, True)
    verifications = read_verifications(harness.venue_directory)
    assert [verification.passed for verification in verifications] == [True, True, True, False, False]
    assert harness.server.get_write_requests() == []


def test_verify_reports_unknown_access_and_chair_role_before_randomization(harness_factory):
    harness = harness_factory()
    harness.run_pull()
    conference = harness.conference
    for name in ("authors", "authorids"):
        conference.set_field_readers(2, name, [format_paper_group(2, "Authors")])
    conference.set_field_readers(4, "authors", None)
    conference.papers[4]["readers"] = [VENUE_ID]
    assert harness.find_unpassed_checks() == {"blind_bidding": ("unknown", "2", "4")}
    harness.site.add_members(CHAIRS_GROUP, [format_email(conference.reviewers[0])])
    assert harness.find_unpassed_checks()["other_roles"] == ("failed",)


def test_verify_fails_when_configured_identifying_field_is_readable(harness_factory):
    harness = harness_factory()
    harness.run_pull()
    harness.conference.set_fields(harness.conference.papers[3], funding="A grant that only one lab holds")
    assert harness.find_unpassed_checks() == {}
    harness.write_config('[platform]\nidentifying_fields = ["funding"]\n')
    assert harness.find_unpassed_checks() == {"blind_bidding": ("failed", "3")}


def test_verify_messages_omit_paper_and_person_ids(harness_factory):
    harness = harness_factory().deploy_and_reveal()
    harness.conference.write_reviews()
    harness.conference.run_discussion()
    harness.conference.set_field_readers(11, "authors", None)
    harness.conference.assign_person(11, harness.conference.add_person("Stranger"))
    checks = harness.run_verify().checks.values()
    assert sum(check.status == "failed" for check in checks) == 5
    assert not [
        check
        for check in checks
        if any(fragment in check.message for fragment in ("11", "~", "@", "Reviewer_"))
    ]
