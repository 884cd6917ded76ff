import pytest

OPTIONS = "--reviews-per-paper", 1, "--max-papers", 1


@pytest.fixture
def venue_directory(tmp_path):
    (tmp_path / "papers.csv").write_text("paper,decision\n1,\n2,\n3,Withdrawn\n")
    (tmp_path / "bids.csv").write_text("paper,reviewer,bid\n1,ann,yes\n2,bob,maybe\n3,bob,yes\n9,ann,yes\n")
    return tmp_path


def test_assign_writes_assignments_and_reports_excluded_rows(cli, venue_directory):
    result = cli("assign", venue_directory, *OPTIONS)
    assert (venue_directory / "assignments.csv").read_text(encoding="utf-8-sig").split() == [
        "paper,reviewer",
        "1,ann",
        "2,bob",
    ]
    assert "100.0% of assignments" in result.stdout
    assert "not in papers.csv (9)" in result.stderr and "desk-rejected paper (3)" in result.stderr


def test_assign_backs_up_different_assignment_once(cli, venue_directory):
    (venue_directory / "assignments.csv").write_text("paper,reviewer\n1,bob\n")
    assert "assignments.before-1.csv" in cli("assign", venue_directory, *OPTIONS).stderr
    assert cli("assign", venue_directory, *OPTIONS).exit_code == 0
    assert [path.read_text() for path in venue_directory.glob("*before*")] == ["paper,reviewer\n1,bob\n"]


def test_assign_fails_when_plan_exists(cli, venue_directory):
    (venue_directory / "experiment").mkdir()
    (venue_directory / "experiment" / "plan.json").write_text("{}")
    assert "has an experiment plan" in cli("assign", venue_directory, *OPTIONS).stderr
    assert not (venue_directory / "assignments.csv").exists()
