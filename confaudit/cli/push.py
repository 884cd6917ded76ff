from pathlib import Path
from typing import Any

import click

from confaudit.cli.options import add_login_options, apply_option, print_notes, venue_directory_argument
lazy from confaudit.jobs.push import push


@click.command("push")
@venue_directory_argument
@apply_option
@click.option("--title", default="confaudit", help="The assignment's name on OpenReview.")
@add_login_options
def command(venue_directory: Path, **options: Any) -> None:
    """Propose the assignment on OpenReview, for you to deploy.

    Example: confaudit push venue --apply
    """
    result = push(venue_directory, **options)
    print_notes(result.notes)
    proposal, added, removed = f"{result.title!r} ({result.pair_count:,} pairs)", result.added, result.removed
    if result.configuration_state == "deployed":
        click.echo(f"Nothing to change: {proposal} is deployed.")
    elif not result.has_changes:
        click.echo(f"Nothing to change: {proposal} is ready. Deploy it on OpenReview.")
    elif result.applied:
        summary = f"Added {added:,} proposed edges and removed {removed:,}"
        click.echo(f"{summary}: {proposal} is ready. Deploy it on OpenReview.")
    else:
        click.echo(f"Preview: would add {added:,} proposed edges to {proposal} and remove {removed:,}.")
        click.echo("Nothing was changed. Pass --apply to post it.")
