import math
from pathlib import Path
from typing import Any

import click

from confaudit.cli.options import DIRECTORY_PATH, html_output_option, seed_option
lazy from confaudit.jobs.output_paths import validate_output_paths
lazy from confaudit.jobs.power import power
lazy from confaudit.report.simulation_pages import write_power_report
lazy from confaudit.simulation.trials import TEST_NAMES

_SHARE_RANGE = click.FloatRange(0, 1, max_open=True)


@click.command("power")
@click.argument("venue_directory", metavar="[DIR]", type=DIRECTORY_PATH, required=False)
@click.option("--papers", type=click.IntRange(2, 500_000), help="By default DIR's, or 500.")
@click.option(
    "--reviewers",
    type=click.IntRange(4, 500_000),
    help="By default enough for DIR's load, or for 5 papers each.",
)
@click.option("--reviews-per-paper", type=click.IntRange(2, 20), help="By default DIR's, or 4.")
@click.option(
    "--group-share",
    type=_SHARE_RANGE,
    help="The share of papers with the property. By default DIR's, or 0.3.",
)
@click.option(
    "--bias",
    type=click.FloatRange(0, min_open=True),
    help="The smallest bias that matters, in score points. By default 0.6 on a 10-point scale, "
    "or as much beside your noise.",
)
@click.option(
    "--noise-sd",
    type=click.FloatRange(0, min_open=True),
    help="The noise in one score. By default DIR's, or 1.5 on a 10-point scale.",
)
@click.option(
    "--scale-points", type=int, default=10, help="The points on your score scale, if DIR has no reviews."
)
@click.option(
    "--no-shows", type=_SHARE_RANGE, help="The share of reviewers who deliver nothing. By default 0."
)
@click.option("--alpha", type=float, default=0.05, help="The chance of a false alarm.")
@click.option(
    "--runs", type=click.IntRange(1, 100_000), default=300, help="Simulated experiments for each point."
)
@seed_option(help="For the simulation.")
@html_output_option(help="Write the power curves as a page with a chart.")
def command(venue_directory: Path | None, out: Path | None, **options: Any) -> None:
    """Find out whether an experiment is worth running. DIR is a venue like yours, such as last year's.

    Example: confaudit power --papers 800 --group-share 0.2 --out power.html
    """
    validate_output_paths([out] if out else [], [venue_directory] if venue_directory else [], None)
    study = power(venue_directory, **{name: value for name, value in options.items() if value is not None})
    scenario = study.scenario
    click.echo(
        f"{scenario.papers:,} papers, {scenario.reviewers:,} reviewers, {scenario.reviews_per_paper} reviews "
        f"a paper, {scenario.group_share:.0%} in the group, noise {scenario.noise_sd:.2g}.\n"
    )
    power_header = f"Power at {scenario.bias:g}"
    click.echo(f"{'Design':<10}{'Test':<23}{power_header:<16}Smallest bias found 80% of the time")
    rows = study.curves[study.curves["bias"] == scenario.bias].itertuples()
    for row, min_bias in zip(rows, study.detectable["bias"], strict=True):
        bias_text = "out of reach" if math.isnan(min_bias) else f"{min_bias:.2f} points"
        click.echo(f"{row.design:<10}{TEST_NAMES[row.test]:<23}{row.power:<16.0%}{bias_text}")
    click.echo(f"\n{study.sentence}")
    if out:
        write_power_report(study, out)
    click.echo(f"Wrote {out}" if out else "Add --out power.html for the power curves.", err=True)
