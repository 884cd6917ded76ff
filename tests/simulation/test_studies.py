"""Seeded versions, with few runs, of the studies whose full results are in the docs."""

import math
from dataclasses import replace

import pandas as pd
import pytest

import confaudit
from confaudit.simulation.runner import run_studies
from confaudit.simulation.studies import STUDIES


def simulate_rates(name, runs, predicate):
    study = replace(STUDIES[name], conditions=tuple(filter(predicate, STUDIES[name].conditions)))
    return run_studies([study], runs=runs, seed=0, jobs=1).tidy()


def compute_max_rate(runs):
    """Return 5% plus three standard errors of a rate over `runs` runs."""
    return 0.05 + 3 * math.sqrt(0.05 * 0.95 / runs)


@pytest.mark.parametrize(
    ("name", "x", "failing_tests"),
    [
        ("figure-2a", 0.5, {"Tomkins"}),
        ("figure-2b", 0.5, {"Tomkins"}),
        ("figure-2c", 100, {"Tomkins"}),
        ("figure-2d", "Not blind", {"Tomkins", "Disagreement"}),
        ("figure-2e", "By affinity", {"Tomkins", "Disagreement"}),
    ],
)
def test_run_studies_reproduces_published_false_positives(name, x, failing_tests):
    table = simulate_rates(name, 60, lambda condition: condition.x == x and "tomkins" in condition.tests)
    assert set(table["test"][table["rate"] > compute_max_rate(60)]) == failing_tests


@pytest.mark.parametrize("name", ["designs", "arm-shift"])
def test_run_studies_controls_false_positives_in_our_designs(name):
    table = simulate_rates(name, 100, lambda condition: "5,000" not in condition.x)
    assert (table["rate"] <= compute_max_rate(100)).all()
    assert (table.groupby("test")["rate"].mean() <= compute_max_rate(100 * table["x"].nunique())).all()


def test_run_studies_reaches_documented_power_and_coverage_in_reference_scenario():
    power = simulate_rates("efficiency", 250, lambda condition: condition.x == 500).set_index("test")["rate"]
    assert power["All-reviews on scores, balanced"] >= 0.9
    assert power["All-reviews on scores, balanced"] > power["All-reviews on votes, balanced"] > 0.55
    assert power["Disagreement, random"] < 0.3
    assert simulate_rates("coverage", 500, lambda condition: condition.x == 0.6)["rate"].item() >= 0.93


def test_run_studies_inflates_every_rate_when_sb_slope_differs():
    assert (
        simulate_rates("theorem-2-slope", 40, lambda condition: condition.x == 1000)["rate"]
        > compute_max_rate(40)
    ).all()


def test_simulate_result_is_independent_of_jobs():
    serial, parallel = (confaudit.simulate("figure-2e", runs=10, jobs=jobs).tidy() for jobs in (1, 2))
    pd.testing.assert_frame_equal(serial, parallel)


def test_simulate_command_writes_chart_and_lists_studies_for_unknown_name(cli, tmp_path):
    result = cli("simulate", "figure-2e", "--runs", 5, "--jobs", 1, "--out", tmp_path / "s.html")
    assert "By affinity" in result.stdout and "<svg" in (tmp_path / "s.html").read_text()
    assert "figure-1a" in cli("simulate", "figure-9").stderr
