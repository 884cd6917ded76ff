from pathlib import Path

import click

from confaudit.cli.options import venue_directory_argument
lazy from confaudit.jobs.check import check
lazy from confaudit.report.components.formatting import format_count, replace_unprintable


@click.command("check")
@venue_directory_argument
def command(venue_directory: Path) -> None:
    """Say what a venue folder holds, what is wrong, and which analyses it allows.

    Example: confaudit check venue
    """
    result = check(venue_directory)
    analyses_by_reason: dict[str | None, list[str]] = {}
    for name, reason in result.analyses.items():
        analyses_by_reason.setdefault(reason, []).append(name)
    sections = {
        "Tables": [
            f"{file:<17} {format_count(rows, 'row'):>15}  {', '.join(columns)}"
            for file, rows, columns in result.tables.to_numpy()
        ],
        "Decisions": [
            f"{format_count(papers, 'paper'):>14}  {label} ({outcome})"
            for label, outcome, papers in result.decisions.fillna("not understood").itertuples()
        ],
        "Properties": [
            f"{name}: {yes:,} yes, {no:,} no, {unknown:,} unknown"
            for name, yes, no, unknown in result.properties.itertuples()
        ],
        "Notes": list(result.notes),
        "Analyses that can run": analyses_by_reason.pop(None, []),
        "Analyses that need more data": [
            f"{reason} For: {', '.join(names)}." for reason, names in analyses_by_reason.items()
        ],
        "Problems": list(result.problems),
    }
    click.echo(replace_unprintable(result.name))
    for title, lines in sections.items():
        if lines:
            click.echo("\n  ".join([f"\n{title}", *map(replace_unprintable, lines)]))
    if not result.ok:
        raise click.ClickException(
            f"{format_count(len(result.problems), 'problem')} found. Correct the input and run `confaudit "
            "check` again."
        )
    click.echo("\nNo problems found.")
