"""The options and the output that `test` and `audit` share."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from confaudit.cli.options import html_output_option, seed_option
lazy from confaudit.analysis.findings import Audit
lazy from confaudit.jobs.output_paths import validate_output_paths
lazy from confaudit.report.html import write_report
lazy from confaudit.report.json import format_json, write_json
lazy from confaudit.report.terminal import print_audit

_OPTIONS = (
    click.option(
        "--json",
        type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
        help="Write the findings as JSON; - prints them, and nothing else.",
    ),
    html_output_option(help="Write the report, as one offline page."),
    click.option(
        "--confidential",
        is_flag=True,
        help="The chairs' own edition, with small groups and single papers. Not for publication.",
    ),
    seed_option(help="Recorded in the provenance. No result depends on it."),
    click.option(
        "--templates",
        type=click.Path(exists=True, file_okay=False, path_type=Path),
        metavar="DIR",
        help="A folder of templates to use in place of the built-in ones.",
    ),
)


def add_report_options(function: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_OPTIONS):
        function = option(function)
    return function


def run_report(job: Callable[..., Audit], venue_directories: Sequence[Path], **options: Any) -> None:
    """Validate the output paths in `options`, run `job` with the other options, and write its result."""
    html_path, json_path, templates = options.pop("out"), options.pop("json"), options.pop("templates")
    if html_path == Path("-"):
        raise click.UsageError("--out needs a file name, such as report.html.")
    if templates and not html_path:
        raise click.UsageError("--templates applies to the HTML report: add --out FILE.html.")
    if is_json_on_stdout := json_path == Path("-"):
        json_path = None
    validate_output_paths([path for path in (html_path, json_path) if path], venue_directories, templates)
    audit = job(*venue_directories, **options)
    # Write the files before printing, so that a closed pipe cannot lose them.
    if json_path:
        write_json(audit, json_path)
    if html_path:
        write_report(audit, html_path, templates=templates)
    if is_json_on_stdout:
        click.echo(format_json(audit), nl=False)
    else:
        print_audit(audit, brief=bool(html_path))
    edition = " (confidential: do not publish)" if audit.confidential else ""
    for path in filter(None, (json_path, html_path)):
        click.echo(f"Wrote {path}{edition}", err=True)
    if not (html_path or json_path or is_json_on_stdout):
        click.echo("Add --out report.html for the full report, with charts and methods.", err=True)
