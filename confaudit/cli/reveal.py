from pathlib import Path
from typing import Any

import click

from confaudit.cli.options import add_login_options, apply_option, print_notes, venue_directory_argument
from confaudit.cli.verify import EXIT_FAILED
from confaudit.errors import format_truncated_list
lazy from confaudit.jobs.reveal import reveal


@click.command("reveal")
@venue_directory_argument
@apply_option
@click.option(
    "--undo", is_flag=True, help="Hide the authors again from everyone this folder revealed them to."
)
@add_login_options
def command(venue_directory: Path, **options: Any) -> None:
    """Show each paper's authors to its single-blind reviewers.

    Example: confaudit reveal venue --apply
    """
    result = reveal(venue_directory, **options)
    if result.changed:
        verb = "Changed" if result.applied else "Preview: would change"
        papers = f"{len(result.changed):,} papers ({format_truncated_list(result.changed)})"
        click.echo(f"{verb} {papers}; {result.unchanged_count:,} need no change.")
        click.echo(
            f"Sight of a paper's authors: {result.granted_count:,} granted, {result.revoked_count:,} "
            "withdrawn."
        )
        if not result.applied:
            click.echo("Nothing was changed. Pass --apply to do it.")
        elif not result.undo:
            click.echo(f"Next: confaudit verify {venue_directory}")
    else:
        click.echo(f"Nothing to change on {result.unchanged_count:,} papers.")
    print_notes(result.notes)
    print_notes(f"Needs your attention: {problem}" for problem in result.problems)
    if result.problems:
        raise SystemExit(EXIT_FAILED)
