import datetime
from pathlib import Path
from typing import Any

import click

from confaudit.cli.options import add_login_options, print_notes, venue_directory_argument
lazy from confaudit.jobs.freeze import freeze


def _parse_timestamp(text: str) -> datetime.datetime:
    # A date without a time is ambiguous: the reviews at its start and at its end differ.
    if ":" not in text:
        raise ValueError(f"{text!r} has no time of day. Write it as in '2027-03-01 12:00'.")
    return datetime.datetime.fromisoformat(text.strip().removesuffix("UTC").strip())


@click.command("freeze")
@venue_directory_argument
@click.option("--again", is_flag=True, help="Freeze a second time. The first copy is kept, and reported.")
@click.option(
    "--at",
    type=_parse_timestamp,
    metavar="TIME",
    help="Recover the scores of a past time, such as '2027-03-01 12:00' (UTC unless it has a zone).",
)
@click.option(
    "--local", is_flag=True, help="Freeze a pulled folder's reviews.csv instead of asking OpenReview."
)
@add_login_options
def command(venue_directory: Path, **options: Any) -> None:
    """Keep the reviews as they stand before discussion.

    Example: confaudit freeze venue
    """
    result = freeze(venue_directory, **options)
    stamp, as_of = result.stamp, f"{result.stamp.as_of:%Y-%m-%d %H:%M:%S} UTC"
    click.echo(f"Froze {len(result.reviews):,} reviews from {stamp.source}, as of {as_of}.")
    click.echo(f"SHA-256 {stamp.sha256}")
    print_notes(result.notes)
