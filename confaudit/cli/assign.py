from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import click

from confaudit.cli.options import print_notes, venue_directory_argument
lazy from confaudit.jobs.assign import Assignment, assign

_MAX_LISTED_PAPERS = 5

# Shared with `randomize`. Each command passes its help text and its default.
reviews_per_paper_option = partial(click.option, "--reviews-per-paper", type=click.IntRange(1))
max_papers_option = partial(click.option, "--max-papers", type=click.IntRange(0))
min_papers_option = partial(click.option, "--min-papers", type=click.IntRange(0))
bid_weight_option = partial(click.option, "--bid-weight", type=click.FloatRange(0))
affinity_weight_option = partial(click.option, "--affinity-weight", type=click.FloatRange(0))


@click.command("assign")
@venue_directory_argument
@reviews_per_paper_option(required=True, help="Reviewers for each paper.")
@max_papers_option(help="Largest load, unless reviewers.csv gives one.")
@min_papers_option(default=0, help="Smallest load, likewise.")
@bid_weight_option(default=1.0, help="What a bid of 1 is worth.")
@affinity_weight_option(default=1.0, help="What an affinity of 1 is worth.")
def command(venue_directory: Path, **options: Any) -> None:
    """Give each paper the reviewers who suit it best.

    Example: confaudit assign venue --reviews-per-paper 4 --max-papers 6
    """
    result = assign(venue_directory, **options)
    print_notes(result.left_out)
    if result.backup_path:
        click.echo(f"The earlier assignment was different. It is kept as {result.backup_path}.", err=True)
    click.echo(f"Wrote {len(result.assignments):,} assignments to {result.path}.")
    for name, text in _format_summary(result):
        click.echo(f"  {name:<18}{text}")


def _format_summary(result: Assignment) -> Iterator[tuple[str, str]]:
    quality, papers = result.quality, result.quality.papers
    yield "Papers", f"{len(papers):,}"
    yield "Total value", f"{quality.value:,.2f} ({quality.value / len(result.assignments):.3f} an assignment)"
    if quality.bid_for is not None:
        yield "Bid for", f"{quality.bid_for:.1%} of assignments"
        yield "Bid against", f"{quality.bid_against:.1%} of assignments"
        yield "No keen reviewer", f"{(papers['bid_for'] == 0).sum():,} of the papers"
    yield "Worth 0", f"{quality.unscored:.1%} of assignments"
    lowest = [f"{row.paper} ({row.value:.2f})" for row in papers.head(_MAX_LISTED_PAPERS).itertuples()]
    yield "Worst-off papers", f"{', '.join(lowest)}; the median is {papers['value'].median():.2f}"
    loads = quality.loads.value_counts().sort_index()
    yield "Reviewers by load", ", ".join(f"{count:,} with {load}" for load, count in loads.items())
    yield "Conflicts", ", ".join(f"{count:,} {reason}" for reason, count in result.conflicts.items())
    if result.forced_count:
        yield "Forced pairs", f"{result.forced_count:,}"
