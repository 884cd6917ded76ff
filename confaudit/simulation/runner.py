"""Run studies in parallel, and collect a table of rates for each."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import batched

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from confaudit.arrays import IntArray
from confaudit.progress import show_progress
from confaudit.simulation.power import find_power_threshold
from confaudit.simulation.studies import Condition, Study
from confaudit.simulation.trials import count_successes, split_runs
from confaudit.stats.intervals import compute_wilson_interval

_MAX_RUNS_PER_DRAW = 250


@dataclass(frozen=True)
class SimulationResult:
    runs: int
    seed: int
    tables: Sequence[tuple[Study, pd.DataFrame]] = field(repr=False)
    """Each study with its rates: x, test, rate, ci_low, ci_high."""

    def tidy(self) -> pd.DataFrame:
        """Return all the tables as one, with each study's name in the column `study`."""
        table = pd.concat({study.name: table for study, table in self.tables}, names=["study"])
        return table.reset_index(0).reset_index(drop=True)


def run_studies(studies: Sequence[Study], *, runs: int, seed: int, jobs: int) -> SimulationResult:
    """Seed each batch of runs separately, so that results depend neither on `jobs` nor on other studies."""
    batch_sizes = split_runs(runs, _MAX_RUNS_PER_DRAW)
    tasks = [
        delayed(_run_batch)(condition, size, (seed, zlib.crc32(study.name.encode()), index, batch_index))
        for study in studies
        for index, condition in enumerate(study.conditions)
        for batch_index, size in enumerate(batch_sizes)
    ]
    batch_counts = []
    with show_progress("Simulating", len(tasks)) as advance:
        for counts in Parallel(n_jobs=jobs, return_as="generator")(tasks):
            batch_counts.append(counts)
            advance(1)
    totals = (np.sum(counts, axis=0) for counts in batched(batch_counts, len(batch_sizes), strict=True))
    tables = []
    for study in studies:
        rows = [
            (condition.x, condition.format_label(test), *compute_wilson_interval(count, runs))
            for condition in study.conditions
            for test, count in zip(condition.tests, next(totals), strict=True)
        ]
        table = pd.DataFrame(rows, columns=["x", "test", "rate", "ci_low", "ci_high"])
        if study.name == "efficiency":
            study = replace(study, description=study.description + _describe_required_papers(table))
        tables.append((study, table))
    return SimulationResult(runs, seed, tables)


def _run_batch(condition: Condition, runs: int, seed: tuple[int, ...]) -> IntArray:
    models, effect, rng = [condition.model], condition.true_effect, np.random.default_rng(seed)
    return count_successes(models, condition.sampler, condition.tests, runs, rng, true_effect=effect)[0]


def _describe_required_papers(table: pd.DataFrame) -> str:
    sizes = {test: find_power_threshold(np.sqrt(c["x"]), c["rate"]) ** 2 for test, c in table.groupby("test")}
    items = [f"{papers:,.0f} ({test})" for test, papers in sizes.items() if not math.isnan(papers)]
    return f" Papers needed for 80% power: {'; '.join(items)}." if items else ""
