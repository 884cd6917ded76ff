from pathlib import Path

import click

from confaudit.cli.options import output_directory_option, seed_option
lazy from confaudit.jobs.demo import REPORT_FILE, demo, find_unused_directory
lazy from confaudit.report.terminal import print_audit


@click.command("demo")
@output_directory_option(help="A new folder for the venue and its report. By default confaudit-demo.")
@seed_option(help="Another seed gives another venue.")
def command(out: Path | None, seed: int) -> None:
    """Run a whole experiment and audit on a simulated venue, offline.

    Example: confaudit demo --out demo
    """
    out = out or find_unused_directory()
    print_audit(demo(out, seed=seed), tables=False)
    click.echo(f"Ran assign, randomize, freeze and the tests on {out / 'venue'}.", err=True)
    click.echo(f"Open {out / REPORT_FILE} in a browser.", err=True)
