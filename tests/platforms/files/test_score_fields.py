"""Select the overall score field of a review form."""

import pytest

import confaudit
from confaudit import ConfauditError
from tests.platforms.conference import save_files


def test_import_requires_score_option_when_several_fields_match(cli, tmp_path):
    (path,) = save_files(
        {"r.csv": "paper,title,Overall merit,Novelty,Final rating,Overall view\n1,T,2,3,4,Fine\n"}, tmp_path
    )
    result = cli("import", "hotcrp", path, "--out", tmp_path / "v")
    assert result.exit_code == 1 and not (tmp_path / "v").exists()
    assert result.stderr.endswith("The fields with scores are:\n  Overall merit\n  Novelty\n  Final rating\n")
    assert cli("import", "hotcrp", path, "--out", tmp_path / "v", "--score", "final").exit_code == 0
    assert confaudit.read_venue(tmp_path / "v").reviews["score"].tolist() == [4]


def test_import_requires_score_option_when_no_field_matches(importer):
    with pytest.raises(ConfauditError, match="which field is the overall score"):
        importer("hotcrp", {"f.csv": "paper,title,Novelty\n1,T,5\n"})


@pytest.mark.parametrize(
    ("header", "score_option"),
    [
        ("Initial merit,Post-rebuttal merit", "Post-rebuttal"),
        ("Initial merit,Post-rebuttal merit", None),
        ("Overall merit,Post-rebuttal overall merit", None),
        ("Pre-rebuttal score,Overall score", None),
        ("OveMer,PosRebOve", None),
    ],
)
def test_import_reads_blank_final_score_as_unchanged(header, score_option, importer):
    files = {"r.csv": f"paper,title,email,{header}\n1,T,a@x,4,5\n1,T,b@x,2,\n2,U,a@x,,1\n2,U,b@x,,\n"}
    reviews = importer("hotcrp", files, score=score_option).venue.reviews
    assert reviews["score"].tolist() == [5, 2, 1]
    assert reviews["initial_score"].fillna(0).tolist() == [4, 2, 0]


def test_import_keeps_explicitly_selected_initial_field(importer):
    files = {"r.csv": "paper,title,Initial merit,Final merit\n1,T,4,5\n"}
    assert importer("hotcrp", files, score="Initial").venue.reviews["score"].tolist() == [4]


@pytest.mark.parametrize("convert_score", [lambda score: 2 * score, lambda score: 6 - score])
def test_import_does_not_pair_fields_on_different_scales(convert_score, importer):
    rows = "".join(f"{paper},T,{paper % 5 + 1},{convert_score(paper % 5 + 1)}\n" for paper in range(30))
    files = {"r.csv": f"paper,title,Initial merit,Final merit\n{rows}"}
    with pytest.raises(ConfauditError, match="which field is the overall score"):
        importer("hotcrp", files)
    assert "initial_score" not in importer("hotcrp", files, score="Final").venue.reviews


def test_import_reverses_initial_and_final_cmt_scores(importer):
    header = "Paper ID,Reviewer Email,Reviewer Number,Q1 (Initial rating),Q2 (Final rating)"
    files = {"r.csv": f"{header}\n1,a@x,1,1: Accept,2: Accept\n1,b@x,2,4: Reject,\n"}
    reviews = importer("cmt", files).venue.reviews
    assert (reviews["score"].tolist(), reviews["initial_score"].tolist()) == ([-2, -4], [-1, -4])
