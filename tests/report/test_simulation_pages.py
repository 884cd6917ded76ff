import math

import pandas as pd

from confaudit.report.simulation_pages import write_power_report, write_studies_report
from confaudit.simulation.power import PowerStudy
from confaudit.simulation.runner import SimulationResult
from confaudit.simulation.scenario import Scenario
from confaudit.simulation.studies import Study
from tests.report.audits import ParsedPage
from tests.report.html_tables import parse_tables


def test_write_power_report_shows_each_design_with_its_own_values(tmp_path):
    curves = pd.DataFrame(
        [
            ("balanced", "all_reviews", 0, 0.05, 0.03, 0.08),
            ("balanced", "all_reviews", 0.6, 0.92, 0.88, 0.95),
            ("balanced", "all_reviews_votes", 0, 0.04, 0.02, 0.07),
            ("balanced", "all_reviews_votes", 0.6, 0.62, 0.56, 0.67),
            ("paired", "disagreement", 0, 0.03, 0.01, 0.06),
            ("paired", "disagreement", 1.234, 0.85, 0.81, 0.89),
        ],
        columns=["design", "test", "bias", "power", "ci_low", "ci_high"],
    )
    detectable = curves[["design", "test"]].drop_duplicates().assign(bias=[0.48, math.nan, 1.15])
    write_power_report(
        PowerStudy(Scenario(), 300, 0.05, curves, detectable, "Too small."), tmp_path / "p.html"
    )
    page = ParsedPage((tmp_path / "p.html").read_text())
    caption, headers = "Smallest bias that is found 80% of the time", ["Test", "Score points"]
    assert parse_tables(page.html) == [
        (caption, [headers, ["All-reviews on scores", "0.48"], ["All-reviews on votes", "out of reach"]]),
        (
            "Power",
            [
                ["True bias, in score points", "All-reviews on scores", "All-reviews on votes"],
                ["0", "5.0% (3.0% to 8.0%)", "4.0% (2.0% to 7.0%)"],
                ["0.6", "92.0% (88.0% to 95.0%)", "62.0% (56.0% to 67.0%)"],
            ],
        ),
        (caption, [headers, ["Disagreement", "1.15"]]),
        (
            "Power",
            [
                ["True bias, in score points", "Disagreement"],
                ["0", "3.0% (1.0% to 6.0%)"],
                ["1.23", "85.0% (81.0% to 89.0%)"],
            ],
        ),
    ]
    assert "Too small." in page.text
    assert "The paired design Pairs of reviewers" in page.text
    assert len(page.get_attribute_values("aria-label", "svg")) == 2


def test_write_studies_report_shows_rates_for_numeric_and_text_x(tmp_path):
    rates = {
        "test": ["Tomkins", "Disagreement", "Tomkins"],
        "rate": [0.05, 0.04, 0.31],
        "ci_low": [0.03, 0.02, 0.25],
        "ci_high": [0.08, 0.07, 0.4],
    }
    x_values = {"numeric": (0.1, 0.2), "text": ("Calibration", "Bidding")}
    tables = [
        (
            Study(name, name, "About it.", "Setting", "False alarms", 0.05, conditions=()),
            pd.DataFrame({"x": [first, first, second], **rates}),
        )
        for name, (first, second) in x_values.items()
    ]
    write_studies_report(SimulationResult(100, 0, tables), tmp_path / "studies.html")
    page = ParsedPage((tmp_path / "studies.html").read_text())
    assert parse_tables(page.html) == [
        (
            "False alarms",
            [
                ["Setting", "Tomkins", "Disagreement"],
                [str(first), "5.0% (3.0% to 8.0%)", "4.0% (2.0% to 7.0%)"],
                [str(second), "31.0% (25.0% to 40.0%)", "\N{EN DASH}"],
            ],
        )
        for first, second in x_values.values()
    ]
    assert page.text.count("31.0%") == 2 and "appendix are ours" in page.text
    assert len(page.get_attribute_values("aria-label", "svg")) == 2
