"""An audit that reaches every table on review quality and trends, and a check of a table's columns."""

import datetime
from functools import cache

import numpy as np

from confaudit.analysis.context import Context
from confaudit.analysis.findings import Finding
from confaudit.analysis.trends import analyze_trends
from confaudit.experiment.freeze import Freeze, Stamp
from confaudit.report.components.section import FindingSet
from confaudit.report.components.table import Table
from confaudit.simulation.scenario import Scenario
from confaudit.venue.config import Config
from tests.analysis.reviews.review_scenarios import run_review_analyses
from tests.simulation.venues import simulate_venue

FREEZE_TIME = datetime.datetime(2026, 11, 1, 12, tzinfo=datetime.UTC)


def build_context(name, paper_count, seed):
    rng = np.random.default_rng(seed)
    venue, _ = simulate_venue(Scenario(papers=paper_count, reviewers=100, no_shows=0.1), rng)
    papers = venue.papers.assign(
        title="Title " + venue.papers["paper"],
        topics=rng.choice(["theory", "vision"], paper_count),
        citations=rng.poisson(venue.paper_scores["mean"].fillna(5)),
    )
    shifts = rng.choice([-1, 0, 0, 1, 1], len(venue.reviews))
    frozen_reviews = venue.reviews.assign(score=venue.reviews["score"] - shifts).iloc[30:]
    stamp = Stamp("frozen.csv", "", FREEZE_TIME, FREEZE_TIME, "reviews.csv")
    venue = venue.replace(Config(name=name), papers=papers, reviews=venue.reviews.iloc[:-50])
    return Context(venue, freeze=Freeze(frozen_reviews.reset_index(drop=True), stamp))


@cache
def compute_findings():
    """Return the confidential findings on the later of two simulated venues, and the trends over both."""
    contexts = [build_context("Earlier", 150, seed=0), build_context("Later", 200, seed=1)]
    audits = [run_review_analyses(c.venue, freeze=c.freeze, confidential=True) for c in contexts]
    findings = [finding for audit in audits for finding in audit.findings]
    findings += [result for result in analyze_trends(contexts, findings) if isinstance(result, Finding)]
    return tuple(finding for finding in findings if finding.venue != "Earlier")


def select_findings(analysis, *subjects):
    findings_by_subject = {f.subject: f for f in compute_findings() if f.analysis == analysis}
    return [findings_by_subject[subject] for subject in subjects]


def compose_tables(section_spec, findings=None):
    """Return the section's tables by caption."""
    blocks = section_spec.build_blocks(FindingSet(findings or compute_findings()))
    return {block.caption: block for block in blocks if isinstance(block, Table)}


def get_column(rows, *keys):
    """Return one value for each of `rows` (findings or JSON objects), or one tuple for several `keys`."""
    records = [vars(row) if isinstance(row, Finding) else row for row in rows]
    return [tuple(record[key] for key in keys) if len(keys) > 1 else record[keys[0]] for record in records]


def build_estimate_columns(header, rows):
    return {header: get_column(rows, "estimate"), "95% interval": get_column(rows, "ci_low", "ci_high")}


def assert_columns(table, expected_columns, expected_units):
    """Check the order, headers and values of all columns, and the unit of each column that has one."""
    assert [(column.header, list(column.values)) for column in table.columns] == [*expected_columns.items()]
    assert [column.unit for column in table.columns if hasattr(column, "unit")] == expected_units
    # Two equal columns could be swapped without failing the assertions above.
    assert len({tuple(values) for values in expected_columns.values()}) == len(expected_columns)
