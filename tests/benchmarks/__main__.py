"""Time every command and job on fresh seeded venues, and check each target within this one run."""

import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import click

from tests.benchmarks import commands, openreview, peers
from tests.benchmarks.measurement import print_measurement

PARTS = ("start", "sizes", "planning", "assign", "matching", "openreview")


def _run_in_subprocess(function, *arguments):
    """Call `function` in a new process: a child inherits this one's peak memory, which large venues raise."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _benchmark_openreview(sizes, comparison_size):
    for size in sizes:
        for name, measurement in _run_in_subprocess(openreview.measure_commands, size).items():
            print_measurement(f"{name}, {size:,} papers", measurement)
    measurements = _run_in_subprocess(openreview.measure_pull_and_baseline, comparison_size)
    baseline, pull = measurements["bare client"], measurements["pull"]
    print_measurement(f"bare client, {comparison_size:,} papers", baseline)
    print_measurement(f"pull, {comparison_size:,} papers", pull)
    openreview.print_pull_targets(pull, baseline)


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--part", "parts", type=click.Choice([*PARTS, "none"]), multiple=True, default=PARTS)
@click.option(
    "--size", "sizes", type=int, multiple=True, default=(150, 3000, 30_000), help="Papers, for `sizes`."
)
@click.option(
    "--openreview-size", type=int, multiple=True, default=(150, 3000), help="Papers, for `openreview`."
)
@click.option("--shrink", default=1, help="Divide the comparisons' sizes by this, to try the benchmark out.")
@click.option(
    "--iclr", type=click.Path(exists=True, path_type=Path), help="Also audit this real venue directory."
)
@click.option("--huge", is_flag=True, help="Also check and audit 300,000 papers.")
@click.option(
    "--matcher", metavar="COMMAND", help="openreview-matcher's command, as '/venv/bin/python -m matcher'."
)
@click.option("--seed", default=0)
def main(parts, sizes, openreview_size, shrink, iclr, huge, matcher, seed):
    benchmarks = {
        "start": lambda directory: commands.benchmark_startup(),
        "sizes": lambda directory: commands.benchmark_sizes(directory, sizes, seed=seed),
        "planning": commands.benchmark_planning,
        "assign": lambda directory: peers.benchmark_assignment(
            directory, 2500 // shrink, seed=seed, matcher_command=matcher
        ),
        "matching": lambda directory: peers.benchmark_matching(30_000 // shrink, seed=seed),
        "openreview": lambda directory: _benchmark_openreview(openreview_size, 20_000 // shrink),
        "iclr": lambda directory: commands.benchmark_real_audit(directory, iclr),
        "huge": lambda directory: commands.benchmark_large_audit(directory, 300_000 // shrink, seed=seed),
    }
    selected_parts = {*parts, "iclr" if iclr else None, "huge" if huge else None}
    failed_parts = []
    for name in (name for name in benchmarks if name in selected_parts):
        click.echo(f"\n== {name}")
        with tempfile.TemporaryDirectory() as work_directory:
            try:
                benchmarks[name](Path(work_directory))
            except click.ClickException as error:
                error.show()
                failed_parts.append(name)
    if failed_parts:
        raise click.ClickException(f"These parts failed: {', '.join(failed_parts)}. See the errors above.")


if __name__ == "__main__":
    main()
