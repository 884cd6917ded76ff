from pathlib import Path

import click

from confaudit.cli.options import output_directory_option, platform_argument
lazy from confaudit.jobs.import_files import import_files
lazy from confaudit.report.components.formatting import replace_unprintable

_INPUT_PATH = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command("import")
@platform_argument
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=_INPUT_PATH)
@output_directory_option(required=True, help="The venue folder to make or update.")
@click.option("--score", metavar="FIELD", help="The review form's field that holds the overall score.")
@click.option("--confidence", metavar="FIELD", help="The field that holds the reviewer's confidence.")
def command(platform: str, files: tuple[Path, ...], out: Path, **fields: str | None) -> None:
    """Make or update a venue folder from a platform's exports.

    Example: confaudit import hotcrp conf-data.json conf-reviews.csv --out venue
    """
    status_text = "now has" if out.exists() else "is a new venue folder, with"
    result = import_files(platform, files, out, **fields)
    for line in (*(f"{source}: read as {kind}." for source, kind in result.read_as.items()), *result.notes):
        click.echo(replace_unprintable(line), err=True)
    venue = result.venue
    row_counts = ", ".join(f"{name} {len(getattr(venue, name)):,}" for name in venue.table_names)
    click.echo(f"{out} {status_text} these rows: {row_counts}.\nNext: confaudit check {out}")
