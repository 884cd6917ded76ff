from pathlib import Path
from typing import Any

import click

from confaudit.cli.options import add_login_options, output_directory_option, print_notes
from confaudit.errors import format_truncated_list
lazy from confaudit.jobs.pull import pull


@click.command("pull")
@click.argument("venue_id")
@output_directory_option(required=True, help="The venue folder to write.")
@click.option("--score-field", metavar="NAME", help="The review form's field for the overall score.")
@click.option("--confidence-field", metavar="NAME", help="The review form's field for confidence.")
@click.option("--decision-field", metavar="NAME", help="The decision form's field for the decision.")
@click.option(
    "--affinities/--no-affinities", default=True, help="Fetch the affinities, which can be millions."
)
@click.option("--restart", is_flag=True, help="Start afresh instead of continuing an interrupted pull.")
@add_login_options
def command(venue_id: str, out: Path, **options: Any) -> None:
    """Read an OpenReview venue into a folder, keeping your edits.

    Example: confaudit pull ICLR.cc/2025/Conference --out iclr2025
    """
    result = pull(venue_id, out, **options)
    row_counts = (f"{len(getattr(result.venue, name)):,} {name}" for name in result.venue.table_names)
    click.echo(f"Pulled {venue_id} into {out}: {', '.join(row_counts)}.")
    names_by_reason: dict[str, list[str]] = {}
    for name, reason in result.unreadable.items():
        names_by_reason.setdefault(reason, []).append(name)
    print_notes(f"Unreadable: {', '.join(names)}: {reason}." for reason, names in names_by_reason.items())
    print_notes(result.notes)
    for check in result.bidding_verification.checks if result.bidding_verification else ():
        if check.status != "passed":
            papers = f" Papers: {format_truncated_list(check.papers)}." if check.papers else ""
            verdict = "is not blind" if check.status == "failed" else "may not be blind"
            print_notes([f"Bidding {verdict}. {check.message}{papers}"])
