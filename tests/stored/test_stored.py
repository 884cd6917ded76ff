"""Venue directories in each released format. They are never edited: a new format needs a migration."""

import subprocess
import sys
from pathlib import Path

import pytest

import confaudit
from confaudit.experiment.storage import read_experiment

FORMAT_1 = Path(__file__).parent / "format-1"


def test_audit_reproduces_result_of_format_1():
    result = confaudit.audit(FORMAT_1)
    plan, finding = result.find("experiment", "plan").details, result.find("all_reviews", "famous")
    assert confaudit.check(FORMAT_1).ok
    assert plan["digest"] == "1f800890ae576a70077f8912868fb68d396b9463f8ff28f429863ad29ba55b4d"
    assert (plan["frozen"], plan["bidding"], plan["planned_test"]) == (True, "blind", "all_reviews")
    assert (finding.n, finding.p_value, finding.estimate) == (160, 0.0005, pytest.approx(2.7362417))
    assert [latecomer.reviewer for latecomer in read_experiment(FORMAT_1).latecomers] == ["late"]
    assert "verification" in set(result.tidy()["analysis"])


def test_check_and_test_import_no_solver_or_draw_function():
    code = "import sys, confaudit as c; c.check(sys.argv[1]); c.test(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, FORMAT_1], text=True).split()
    assert "ortools" not in modules
    assert [name for name in modules if ".designs." in name] == ["confaudit.experiment.designs.registry"]


def test_read_experiment_rejects_newer_format_with_upgrade_advice(tmp_path):
    (tmp_path / "experiment").mkdir()
    (tmp_path / "experiment/plan.json").write_text('{"format": 2}')
    with pytest.raises(confaudit.ConfauditError, match="Upgrade"):
        read_experiment(tmp_path)
