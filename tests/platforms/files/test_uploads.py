"""Select and validate the pairs to export."""

import numpy as np
import pytest

import confaudit
from confaudit.experiment.storage import read_experiment
from tests.platforms.conference import AUTHORS


def test_export_and_check_report_replacement_missing_from_experiment(hotcrp_directory):
    pairs = read_experiment(hotcrp_directory).assignments.copy()
    assert confaudit.export("hotcrp", hotcrp_directory).notes == ()
    pairs.loc[0, "reviewer"] = "late@x.org"
    pairs.to_csv(hotcrp_directory / "assignments.csv", index=False)
    for result in (confaudit.export("hotcrp", hotcrp_directory), confaudit.check(hotcrp_directory)):
        assert "gives papers to late@x.org that experiment/assignments.csv does not" in result.notes[-1]


def test_export_omits_withdrawn_paper_from_upload_and_sheets(hotcrp_directory):
    papers = confaudit.read_venue(hotcrp_directory).papers
    papers.assign(decision=np.where(papers["paper"] == "7", "Withdrawn", "")).to_csv(
        hotcrp_directory / "papers.csv", index=False
    )
    result = confaudit.export("hotcrp", hotcrp_directory)
    assert result.pair_count == 156 and "paper 7" in result.notes[0]
    assert AUTHORS[7][0].first_name not in result.mail_merge.read_text("utf-8")


@pytest.mark.parametrize(
    ("filename", "old_text", "new_text", "message"),
    [
        ("experiment/arms.csv", "DB", "SB", "differs from the draw"),
        ("experiment/assignments.csv", "reviewer\n", "reviewer\n1,new@x.org\n", "new@x.org, who has no arm"),
        ("authors.csv", "author,name", "a,b", "does not name every author"),
    ],
)
def test_export_writes_nothing_when_arms_or_authors_are_invalid(
    filename, old_text, new_text, message, hotcrp_directory
):
    path = hotcrp_directory / filename
    assert old_text in path.read_text("utf-8")
    path.write_text(path.read_text("utf-8").replace(old_text, new_text), "utf-8")
    with pytest.raises(confaudit.ConfauditError, match=message):
        confaudit.export("hotcrp", hotcrp_directory)
    assert not (hotcrp_directory / "export").exists()
