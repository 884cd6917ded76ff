"""Benchmark every command, from import to audit, on newly generated venues."""

import shutil

import click
import msgspec
import numpy as np

import confaudit
from confaudit.experiment.storage import read_experiment
from confaudit.simulation.scenario import Scenario, draw_ground_truth
from confaudit.simulation.venues import (
    add_decisions,
    add_reviews,
    build_reviewer_ids,
    draw_preferences,
    draw_submissions,
)
from confaudit.venue.storage.directory import write_tables
from tests.benchmarks.measurement import (
    measure_cli,
    measure_cli_and_api,
    measure_python,
    print_measurement,
    print_target,
)
from tests.simulation.venues import simulate_venue

LOADS = frozendict(reviews_per_paper=4, max_papers=6)
LOAD_OPTIONS = "--reviews-per-paper 4 --max-papers 6"
_AUDIT_COMMAND = "audit venue --out report.html"
_WRITE_REPORT = "confaudit.write_report(result, 'report.html')"


def measure_import_seconds():
    measurement = measure_python("-c", "import pandas, statsmodels.api, matplotlib.pyplot", repeats=3)
    print_measurement("the imports", measurement)
    return measurement.seconds


def add_third_property(venue):
    properties = venue.config.properties | {"top_ten": confaudit.Property("rank", "any", at_most=10)}
    return venue.replace(msgspec.structs.replace(venue.config, properties=properties))


def add_identities(venue, rng):
    """Create conflicts: give authors ids, a third of them reviewer ids, and give reviewers institutions."""
    reviewers, author_count = venue.reviewers, len(venue.authors)
    author_ids = np.where(
        rng.random(author_count) < 1 / 3,
        rng.choice(reviewers["reviewer"].to_numpy(), author_count),
        [f"a{index}" for index in range(author_count)],
    )
    return venue.replace(
        authors=venue.authors.assign(author=author_ids, name=[f"Author {author}" for author in author_ids]),
        reviewers=reviewers.assign(institution=rng.choice(venue.institutions["institution"], len(reviewers))),
    )


def measure_workflow(work_directory, paper_count, rng):
    """Measure each command on a venue with `paper_count` papers and reviewers, and 200 affinities a paper."""
    click.echo(f"{paper_count:,} papers")
    scenario = Scenario(papers=paper_count, reviewers=paper_count, bias=0.3)
    venue_directory, measurements = work_directory / "venue", {}
    truth = draw_ground_truth(scenario, rng)
    venue = add_identities(add_third_property(draw_submissions(scenario, truth, rng, "Benchmark")), rng)
    preference_tables = draw_preferences(scenario, rng, affinities_per_paper=200)
    confaudit.write_venue(venue, venue_directory)
    write_tables(venue_directory, preference_tables)
    preference_tables["affinities"].to_csv(work_directory / "scores.csv", header=False, index=False)

    def measure_job(label, command_line, *arguments, **options):
        measurements[label] = measure_cli_and_api(label, work_directory, command_line, *arguments, **options)

    command_line = "import matcher scores.csv --out imported"
    measure_job("import", command_line, "import_files", "matcher", "scores.csv", "imported")
    shutil.rmtree(work_directory / "imported")
    (work_directory / "scores.csv").unlink()
    measure_job("assign", f"assign venue {LOAD_OPTIONS}", "assign", "venue", **LOADS)
    for design in ("paired", "random"):
        command_line = f"randomize venue --seed 1 --design {design} {LOAD_OPTIONS}"
        measure_job(f"randomize {design}", command_line, "randomize", "venue", seed=1, design=design, **LOADS)
        shutil.rmtree(venue_directory / "experiment")
    measure_job("randomize balanced", "randomize venue --seed 1", "randomize", "venue", seed=1)
    measure_job("export", "export matcher venue", "export", "matcher", "venue")
    experiment = read_experiment(venue_directory)
    is_single_blind = (experiment.arms[build_reviewer_ids(scenario)] == "SB").to_numpy()
    venue = venue.replace(assignments=experiment.assignments)
    venue = add_reviews(venue, scenario, truth, is_single_blind, rng)
    venue = add_decisions(venue, scenario, truth, rng)
    write_tables(venue_directory, {"reviews": venue.reviews, "papers": venue.papers})
    for job_name in ("freeze", "check", "test"):
        measure_job(job_name, f"{job_name} venue", job_name, "venue")
    measure_job("audit", _AUDIT_COMMAND, "audit", "venue", epilogue=_WRITE_REPORT)
    measure_job("power of the venue", "power venue", "power", "venue")
    return measurements


def benchmark_sizes(work_directory, sizes, *, seed):
    import_seconds = measure_import_seconds()
    measurements_by_size = {
        size: measure_workflow(work_directory / str(size), size, np.random.default_rng([seed, size]))
        for size in sizes
    }
    if measurements := measurements_by_size.get(30_000):
        click.echo("At 30,000 papers")
        print_target(
            "audit to HTML over the imports", measurements["audit"].seconds / import_seconds, at_most=5
        )
        print_target("audit's memory", measurements["audit"].megabytes, at_most=1000, unit=" MB")
        print_target("test over the imports", measurements["test"].seconds / import_seconds, at_most=3)
        for label, measurement in measurements.items():
            if label.startswith(("assign", "randomize")):
                print_target(f"{label}'s time", measurement.seconds, at_most=60, unit=" s")
                print_target(f"{label}'s memory", measurement.megabytes, at_most=2000, unit=" MB")
    for size in (size for size in sizes if 10 * size in measurements_by_size):
        click.echo(f"Growth from {size:,} to {10 * size:,} papers")
        for label, measurement in measurements_by_size[10 * size].items():
            baseline = measurements_by_size[size][label]
            print_target(f"{label}, time", measurement.seconds / baseline.seconds, at_most=12)
            print_target(f"{label}, memory", measurement.megabytes / baseline.megabytes, at_most=12)


def benchmark_startup():
    baseline = measure_python("-c", "import click", repeats=10)
    measurement = measure_cli("--help", repeats=10)
    print_measurement("import click", baseline)
    print_measurement("--help", measurement)
    print_target("--help over import click", measurement.seconds / baseline.seconds, at_most=2)


def benchmark_planning(work_directory):
    """Benchmark the commands that need no venue."""
    import_seconds = measure_import_seconds()
    measurement = measure_cli_and_api("power", work_directory, "power", "power")
    print_target("power over the imports", measurement.seconds / import_seconds, at_most=5)
    measurement = measure_cli_and_api("demo", work_directory, "demo --out demo", "demo", "demo")
    print_target("demo", measurement.seconds, at_most=20, unit=" s")
    label, command_line = "simulate figure-1, 20 runs", "simulate figure-1 --runs 20"
    measure_cli_and_api(label, work_directory, command_line, "simulate", "figure-1", runs=20)


def benchmark_real_audit(work_directory, venue_directory):
    import_seconds = measure_import_seconds()
    shutil.copytree(venue_directory, work_directory / "venue", copy_function=shutil.copyfile)
    label = f"audit of {venue_directory.name}"
    measurement = measure_cli_and_api(
        label, work_directory, _AUDIT_COMMAND, "audit", "venue", epilogue=_WRITE_REPORT
    )
    print_target("audit to HTML over the imports", measurement.seconds / import_seconds, at_most=2.5)


def benchmark_large_audit(work_directory, paper_count, *, seed):
    scenario = Scenario(papers=paper_count, reviewers=paper_count)
    venue, _ = simulate_venue(scenario, np.random.default_rng(seed))
    confaudit.write_venue(add_third_property(venue), work_directory / "venue")
    for job_name, command_line in (("check", "check venue"), ("audit", _AUDIT_COMMAND)):
        measurement = measure_cli(*command_line.split(), cwd=work_directory)
        print_measurement(f"{job_name}, {paper_count:,} papers", measurement)
