from pathlib import Path
from typing import Any

import click

from confaudit.cli.options import venue_directory_argument
from confaudit.cli.reporting import add_report_options, run_report
lazy from confaudit.jobs.audit import test


@click.command("test")
@venue_directory_argument
@add_report_options
def command(venue_directory: Path, **options: Any) -> None:
    """Test whether seeing the authors changed the reviews.

    Example: confaudit test venue --out experiment.html
    """
    run_report(test, [venue_directory], **options)
