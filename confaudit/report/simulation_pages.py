"""The HTML pages of `confaudit power` and `confaudit simulate`, which both chart simulated rates."""

import math
from pathlib import Path
from typing import Any

import pandas as pd

from confaudit.atomic import write_file
from confaudit.report.components.charts import Forest, Lines, Point, Row
from confaudit.report.components.formatting import format_percent
from confaudit.report.components.plan_labels import DESIGN_DESCRIPTIONS
from confaudit.report.components.section import Block, Section
from confaudit.report.components.table import Column, EstimateColumn, NumberColumn, Table, TextColumn
from confaudit.report.components.units import NUMBER, ROUNDED_SHARE, SHARE
from confaudit.report.rendering import render_page
from confaudit.simulation.power import TARGET_POWER, PowerStudy
from confaudit.simulation.trials import TEST_NAMES
lazy from confaudit.simulation.runner import SimulationResult


def write_power_report(study: PowerStudy, path: str | Path) -> None:
    """Write whether the experiment is worth running, then each design's power curves."""
    scenario = study.scenario
    page = render_page(
        "simulation.html",
        kicker="Planning an experiment",
        title="What could the experiment detect?",
        headline=study.sentence,
        assumptions=f"The simulated venue has {scenario.papers:,} papers, {scenario.reviewers:,} reviewers "
        f"and {scenario.reviews_per_paper} reviews a paper, with {ROUNDED_SHARE(scenario.group_share)} of "
        f"papers in the group. In score points, the standard deviation is {NUMBER(scenario.paper_sd)} "
        f"between papers, {NUMBER(scenario.reviewer_sd)} between reviewers, and {NUMBER(scenario.noise_sd)} "
        "for the remaining noise.",
        sections=[_build_design_section(study, design) for design in study.curves["design"].unique()],
    )
    write_file(Path(path), page)


def write_studies_report(result: SimulationResult, path: str | Path) -> None:
    """Write one section per study, with its chart, table and data."""
    sections = [
        Section(
            study.name,
            study.title,
            study.description,
            _build_rate_blocks(study.y_label, rates, study.x_label, study.y_label, study.reference_rate),
            f"Each rate is the share of {result.runs:,} simulated venues with that outcome, "
            f"with seed {result.seed}.",
            {study.name: rates.to_dict("records")},
        )
        for study, rates in result.tables
    ]
    page = render_page(
        "simulation.html",
        kicker="Simulation studies",
        title="When can a test of bias be trusted?",
        headline="On simulated venues the truth is known, so a test's false alarms and its power can be "
        "counted.",
        assumptions="The studies follow Stelmakh, Shah and Singh (2019). The parameters that their paper "
        "leaves to its appendix are ours, so compare the shapes of the curves and not their exact values.",
        sections=sections,
    )
    write_file(Path(path), page)


def _build_design_section(study: PowerStudy, design: str) -> Section:
    curves, detectable = (table[table["design"] == design] for table in (study.curves, study.detectable))
    rates = curves.assign(x=curves["bias"], rate=curves["power"], test=curves["test"].map(TEST_NAMES.get))
    min_biases = [None if math.isnan(bias) else bias for bias in detectable["bias"]]
    columns: list[Column[Any]] = [
        TextColumn("Test", [TEST_NAMES[test] for test in detectable["test"]]),
        NumberColumn("Score points", min_biases, NUMBER, placeholder="out of reach"),
    ]
    x_label, y_label = "True bias, in score points", "Chance of finding it"
    return Section(
        design,
        f"The {design} design",
        DESIGN_DESCRIPTIONS[design],
        [
            Table("Smallest bias that is found 80% of the time", columns),
            *_build_rate_blocks("Power", rates, x_label, y_label, TARGET_POWER),
        ],
        f"Each point is the share of {study.runs:,} simulated experiments in which the test rejected at the "
        f"{format_percent(study.alpha)} level. It is for one property: testing several lowers the power of "
        "each.",
        {f"power-{design}": curves.to_dict("records")},
    )


def _build_rate_blocks(
    title: str, rates: pd.DataFrame, x_label: str, y_label: str, reference: float | None
) -> list[Block]:
    """Return a chart and a table of `rates` by `x` and `test`. The chart has lines, or bars if x is text."""
    note = f"The dashed line is {format_percent(reference)}." if reference else ""
    cells = {(r["x"], r["test"]): (r["rate"], r["ci_low"], r["ci_high"]) for r in rates.to_dict("records")}
    tests, x_values = list(dict.fromkeys(rates["test"])), list(dict.fromkeys(rates["x"]))
    if any(isinstance(x, str) for x in x_values):
        rows = []
        for heading in x_values:
            rows += [Row(str(heading)), *(Row(t, *value) for (x, t), value in cells.items() if x == heading)]
        chart: Block = Forest(title, y_label, rows, SHARE, reference, note, bars=True)
    else:
        series = {test: [Point(x, *value) for (x, t), value in cells.items() if t == test] for test in tests}
        y_label = "" if y_label == title else y_label
        chart = Lines(
            title, x_label, y_label, series, SHARE, reference=reference, caption=note, axis_range=(0,)
        )
    columns: list[Column[Any]] = [
        TextColumn(x_label, [x if isinstance(x, str) else NUMBER.format_tick(round(x, 2)) for x in x_values]),
        *(EstimateColumn(test, [cells.get((x, test)) for x in x_values], SHARE) for test in tests),
    ]
    return [chart, Table(title, columns, "Brackets hold 95% intervals for the error of the simulation.")]
