"""Compare confaudit with other implementations of the same job, on the same input."""

import json
import shlex
import time
from pathlib import Path

import click
import networkx as nx
import numpy as np
import pandas as pd

from confaudit.simulation.scenario import Scenario, draw_assignment, draw_ground_truth, draw_scores
from confaudit.simulation.venues import draw_preferences
from confaudit.stats.experiment.disagreement import run_disagreement_test
from confaudit.stats.experiment.matching import match_reviews
from tests.benchmarks.commands import LOAD_OPTIONS, LOADS
from tests.benchmarks.measurement import (
    measure_cli,
    measure_process,
    measure_python,
    print_measurement,
    print_target,
)

_BASELINE_SCRIPT = Path(__file__).with_name("bare_assign.py")


def benchmark_assignment(work_directory, paper_count, *, seed, matcher_command):
    scenario = Scenario(papers=paper_count, reviewers=paper_count * 6 // 5)
    affinities = draw_preferences(scenario, np.random.default_rng(seed), affinities_per_paper=200)[
        "affinities"
    ]
    affinities.to_csv(work_directory / "affinities.csv", index=False)

    def sum_affinities(pairs):
        return round(pairs[["paper", "reviewer"]].merge(affinities)["affinity"].sum(), 4)

    measurement = measure_cli("assign", work_directory, *LOAD_OPTIONS.split(), repeats=3)
    baseline = measure_python(
        "-P", _BASELINE_SCRIPT, "affinities.csv", "bare.out", *LOADS.values(), repeats=3, cwd=work_directory
    )
    total_value = sum_affinities(pd.read_csv(work_directory / "assignments.csv", dtype=str))
    baseline_value = sum_affinities(pd.read_csv(work_directory / "bare.out", dtype=str))
    print_measurement(f"assign, {paper_count:,} x {scenario.reviewers:,}", measurement)
    print_measurement("pandas and OR-Tools alone", baseline)
    print_target("assign over the bare script", measurement.seconds / baseline.seconds, at_most=2)
    label = f"value {total_value:,} less the bare script's"
    print_target(label, total_value - baseline_value, at_least=0, unit="")
    if not matcher_command:
        return
    # The matcher reads the same rows, but accepts no header.
    affinities.to_csv(work_directory / "scores.csv", index=False, header=False)
    load_options = f"--num_reviewers {LOADS['reviews_per_paper']} --max_papers_default {LOADS['max_papers']}"
    command = shlex.split(f"{matcher_command} --scores scores.csv --weights 1 {load_options}")
    matcher_measurement = measure_process(*command, cwd=work_directory)
    entries_by_paper = json.loads((work_directory / "assignments.json").read_text())
    pairs = [(paper, entry["user"]) for paper, entries in entries_by_paper.items() for entry in entries]
    matcher_value = sum_affinities(pd.DataFrame(pairs, columns=["paper", "reviewer"]))
    print_measurement("openreview-matcher", matcher_measurement)
    speedup = matcher_measurement.seconds / measurement.seconds
    print_target("openreview-matcher over assign", speedup, at_least=50)
    label = f"value less openreview-matcher's {matcher_value:,}"
    print_target(label, total_value - matcher_value, at_least=0, unit="")


def benchmark_matching(paper_count, *, seed):
    scenario, rng = Scenario(papers=paper_count, reviewers=paper_count * 4 // 5), np.random.default_rng(seed)
    truth = draw_ground_truth(scenario, rng)
    papers, reviewers = draw_assignment(scenario, rng)
    sb_mask = (rng.random(scenario.reviewers) < 0.5)[reviewers]
    is_accept = draw_scores(scenario, truth, papers, reviewers, sb_mask, rng) >= scenario.accept_score
    start_time = time.perf_counter()
    sb_rows, db_rows = match_reviews(papers, reviewers, sb_mask, truth.group[papers])
    run_disagreement_test(is_accept[sb_rows], is_accept[db_rows], truth.group[papers[sb_rows]])
    confaudit_seconds = time.perf_counter() - start_time

    graph = nx.DiGraph()
    for paper, reviewer, is_sb in zip(papers.tolist(), reviewers.tolist(), sb_mask.tolist(), strict=True):
        paper_nodes = ("in", paper), ("out", paper)
        path = ("source", reviewer, *paper_nodes) if is_sb else (*paper_nodes, reviewer, "sink")
        nx.add_path(graph, path, capacity=1)
    start_time = time.perf_counter()
    max_flow = nx.maximum_flow(graph, "source", "sink")[0]
    networkx_seconds = time.perf_counter() - start_time
    click.echo(
        f"  {paper_count:,} papers: {len(sb_rows):,} triples and the test in {confaudit_seconds:.2f} s; "
        f"networkx {max_flow:,} in {networkx_seconds:.2f} s"
    )
    speedup = networkx_seconds / confaudit_seconds
    print_target("networkx's maximum flow over matching and test", speedup, at_least=3)
