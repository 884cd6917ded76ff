from pathlib import Path
from typing import Any

import click

from confaudit.cli.options import add_login_options, print_notes, venue_directory_argument
from confaudit.errors import format_truncated_list
lazy from confaudit.jobs.verify import verify

# Exit codes 1 and 2 are reserved for a command that could not run.
EXIT_FAILED, EXIT_UNKNOWN = 3, 4


@click.command("verify")
@venue_directory_argument
@click.option("--quiet", is_flag=True, help="Print nothing when every check passes, as cron expects.")
@click.option("--all-papers", is_flag=True, help="List every paper at fault, not only the first 50.")
@add_login_options
def command(venue_directory: Path, quiet: bool, all_papers: bool, **options: Any) -> None:
    """Check who can see what on OpenReview.

    It exits with 0 if every check passes, 3 if one fails, and 4 if it cannot tell.

    Example: confaudit verify venue --quiet
    """
    result = verify(venue_directory, **options)
    if result.passed and quiet:
        return
    for check in result.checks.values():
        click.echo(f"{check.status:<8} {check.name:<14} {check.message}")
        if check.papers:
            max_items = len(check.papers) if all_papers else 50
            click.echo(f"{'':<23} Papers: {format_truncated_list(check.papers, max_items)}")
    print_notes(result.notes)
    if not result.passed:
        has_failure = any(check.status == "failed" for check in result.checks.values())
        raise SystemExit(EXIT_FAILED if has_failure else EXIT_UNKNOWN)
