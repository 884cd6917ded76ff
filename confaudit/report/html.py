"""An audit as one self-contained HTML page."""

from pathlib import Path

from confaudit.analysis.findings import MIN_GROUP_SIZE, Audit
from confaudit.atomic import write_file
from confaudit.progress import show_progress
from confaudit.report.components.formatting import replace_underscores
from confaudit.report.components.statements import VERDICTS
from confaudit.report.components.table import Table, TextColumn
from confaudit.report.contents import build_contents, get_venue_names, group_omissions
from confaudit.report.rendering import render_page
from confaudit.report.summary import build_summary


def write_report(audit: Audit, path: str | Path, *, templates: str | Path | None = None) -> None:
    """Write the report as one offline page. The confidential edition is readable by its owner only.

    `templates` is a directory whose files override the built-in templates of the same names.
    """
    with show_progress("Writing the report"):
        write_file(Path(path), render_report(audit, templates), private=audit.confidential)


def render_report(audit: Audit, templates: str | Path | None = None) -> str:
    summary = build_summary(audit)
    return render_page(
        "report.html",
        templates,
        kicker="Peer-review audit",
        title=summary.title,
        audit=audit,
        summary=summary,
        contents=build_contents(audit),
        verdicts=VERDICTS,
        properties=_build_property_table(audit),
        left_out=_build_omission_tables(audit),
        smallest_group=MIN_GROUP_SIZE,
    )


def _build_text_table(caption: str, headers: tuple[str, str], rows: list[tuple[str, str]]) -> Table:
    return Table(
        caption, [TextColumn(header, [row[index] for row in rows]) for index, header in enumerate(headers)]
    )


def _build_property_table(audit: Audit) -> Table | None:
    """Each rule once, with its venues where they differ."""
    venues_by_rule: dict[tuple[str, str], list[str]] = {}
    for venue, rules in reversed(list(audit.provenance.properties.items())):
        for name, rule in rules.items():
            venues_by_rule.setdefault((replace_underscores(name), rule), []).append(venue)
    venue_count = len(audit.provenance.properties)
    rows = [
        (name, f"{rule} ({', '.join(venue_names)})" if len(venue_names) < venue_count else rule)
        for (name, rule), venue_names in venues_by_rule.items()
    ]
    return _build_text_table("What the properties mean", ("Property", "Rule"), rows) if rows else None


def _build_omission_tables(audit: Audit) -> list[Table]:
    names = dict.fromkeys(
        [*reversed(get_venue_names(audit)), *(omission.venue for omission in audit.left_out)]
    )
    headers = "Analysis or file", "Why, or what would enable it"
    return [
        _build_text_table(name, headers, rows) for name in names if (rows := group_omissions(audit, name))
    ]
