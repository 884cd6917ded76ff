from pathlib import Path
from typing import Any

import click

from confaudit.cli.options import DIRECTORY_PATH
from confaudit.cli.reporting import add_report_options, run_report
lazy from confaudit.jobs.audit import audit


@click.command("audit")
@click.argument("venue_directories", metavar="DIR...", type=DIRECTORY_PATH, nargs=-1, required=True)
@add_report_options
def command(venue_directories: tuple[Path, ...], **options: Any) -> None:
    """Run every analysis that the data allows. Several venues, oldest first, add trends.

    Example: confaudit audit venue2025 venue2026 --out report.html
    """
    run_report(audit, venue_directories, **options)
