import pytest

import confaudit
from confaudit.venue.config import Decisions
from confaudit.venue.decisions import classify_decision


@pytest.mark.parametrize(
    ("outcome", "labels"),
    {
        "accept": [
            "Accept (Oral)",
            "accept",
            "Poster",
            "ACCEPTED",
            "Accept: notable-top-5%",
            "Accept as short paper",
        ],
        "reject": ["Reject", "rejected", "Invite to Workshop Track", "Not accepted", "Round 1 Reject"],
        "withdrawn": ["Withdrawn", "Withdrawn Submission", "withdrawn by the authors"],
        "desk_reject": ["Desk Reject", "desk_rejected", "Reject (desk)", "Rejected without review"],
        "undecided": ["Awaiting Decision", "no decision", "N/A", "-", "TBD"],
        None: [
            "accept?",
            "Conditional accept",
            "Accept to workshop",
            "Weak reject",
            "Revise",
            "1",
            "Not rejected",
        ],
    }.items(),
)
def test_outcome_recognizes_common_decision_labels(outcome, labels):
    assert [classify_decision(label, Decisions()) for label in labels] == [outcome] * len(labels)


def test_outcome_prefers_configured_labels():
    decisions = Decisions(accept=("A+",), reject=("A-", "poster"))
    assert [classify_decision(label, decisions) for label in ("a+", "A-", "Poster.")] == [
        "accept",
        "reject",
        "reject",
    ]
    with pytest.raises(confaudit.ConfauditError, match="'A' is both accept and reject"):
        classify_decision("A", decisions)
