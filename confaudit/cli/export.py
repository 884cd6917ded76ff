from pathlib import Path

import click

from confaudit.cli.options import output_directory_option, platform_argument, venue_directory_argument
lazy from confaudit.jobs.export import export
lazy from confaudit.report.components.formatting import format_count, replace_unprintable


@click.command("export")
@platform_argument
@venue_directory_argument
@output_directory_option(help="Where to write.  [default: export/ in the venue folder]")
def command(platform: str, venue_directory: Path, out: Path | None) -> None:
    """Write the assignment for upload, and the sheets for SB reviewers.

    Example: confaudit export hotcrp venue
    """
    result = export(platform, venue_directory, out)
    for note in result.notes:
        click.echo(replace_unprintable(note), err=True)
    assignments = format_count(result.pair_count, "assignment")
    click.echo(f"Wrote {assignments} to {result.upload}. {result.next_step}")
    if result.mail_merge:
        click.echo(
            f"Wrote {format_count(len(result.sheets), 'sheet')} for SB reviewers, listed in "
            f"{result.mail_merge}. Send each reviewer their own, and upload none of them."
        )
