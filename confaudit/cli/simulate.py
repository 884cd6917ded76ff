from pathlib import Path

import click

from confaudit.cli.options import html_output_option, seed_option
lazy from confaudit.jobs.simulate import simulate
lazy from confaudit.report.simulation_pages import write_studies_report


@click.command("simulate")
@click.argument("studies", metavar="[STUDY]...", nargs=-1)
@click.option(
    "--runs", type=click.IntRange(1, 1_000_000), default=200, help="Simulated experiments for each point."
)
@seed_option(help="The same seed gives the same figures.")
@click.option("--jobs", type=int, default=-1, help="Processes to run in; -1 uses every core.")
@html_output_option(help="Write the studies as a page with charts.")
def command(studies: tuple[str, ...], runs: int, seed: int, jobs: int, out: Path | None) -> None:
    """Measure each test's false alarms and power by simulation.

    STUDY is figure-1, figure-2, theorem-2, designs, arm-shift, unequal-noise, efficiency or coverage; by
    default all run.

    Example: confaudit simulate figure-2 --runs 500 --out studies.html
    """
    result = simulate(*studies, runs=runs, seed=seed, jobs=jobs)
    if out:
        write_studies_report(result, out)
    click.echo(
        f"{runs:,} runs for each figure. Parameters that Stelmakh et al. leave to their appendix are ours."
    )
    for study, table in result.tables:
        rates = table.pivot_table("rate", "x", "test", sort=False)
        rates = rates.rename_axis(index=None, columns=study.x_label)
        click.echo(f"\n{study.title} ({study.y_label.lower()})\n{study.description}")
        click.echo(rates.to_string(float_format="{:.1%}".format, na_rep=""))
    click.echo(f"Wrote {out}" if out else "Add --out studies.html for the charts.", err=True)
