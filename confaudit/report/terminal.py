"""An audit as text: the summary, then the main table of each section."""

from collections.abc import Iterable, Iterator

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table as Grid
from rich.text import Text

from confaudit.analysis.findings import Audit
from confaudit.report.components.formatting import MINUS, MISSING_VALUE, format_list, replace_unprintable
from confaudit.report.components.section import Facts, Section
from confaudit.report.components.table import Table, VerdictColumn
from confaudit.report.contents import build_contents, group_omissions
from confaudit.report.summary import build_summary

_MAX_COLUMNS = 6
_ASCII_TRANSLATION = str.maketrans(
    {MINUS: "-", MISSING_VALUE: "-", "“": '"', "”": '"', "\N{NO-BREAK SPACE}": "", "\n": " ", "\t": " "}
)
_VERDICT_STYLES = {"bias": "bold red", "association": "bold blue", "explainable": "yellow"}


def print_audit(audit: Audit, *, tables: bool = True, brief: bool = False) -> None:
    """Print on standard output: the summary, then any `tables`; if `brief`, only those with verdicts."""
    console = Console()
    console.width = min(console.width, 110)
    with console.capture() as captured:
        for item in (*_render_summary(audit), *(_render_sections(audit, brief) if tables else ())):
            console.print(item)
    text = "".join(line.rstrip() + "\n" for line in captured.get().splitlines())
    console.file.write(text.encode(console.encoding, "replace").decode(console.encoding))
    console.file.flush()


def _build_text(text: str, style: str = "") -> Text:
    return Text(replace_unprintable(text).translate(_ASCII_TRANSLATION), style, overflow="fold")


def _build_bullets(sentences: Iterable[str]) -> Grid:
    grid = Grid.grid(padding=(0, 1))
    for sentence in sentences:
        grid.add_row("-", _build_text(sentence))
    return grid


def _render_summary(audit: Audit) -> Iterator[RenderableType]:
    summary = build_summary(audit)
    if audit.confidential:
        yield _build_text("CONFIDENTIAL EDITION: for the chairs only. Do not publish.", "bold red")
    yield _build_text(summary.title, "bold")
    yield from map(_build_text, audit.notes)
    yield ""
    yield _build_text(summary.headline, "bold")
    for question, sentences in summary.answers.items():
        yield from ("", _build_text(question, "bold"), _build_bullets(sentences))


def _render_sections(audit: Audit, brief: bool) -> Iterator[RenderableType]:
    parts = build_contents(audit)
    for part in (part for part in parts if not part.earlier):
        for section in (s for s in part.sections if not brief or _has_verdicts(s)):
            title = f"{part.title}: {section.title}" if len(parts) > 1 else section.title
            yield from ("", _build_text(title, "bold underline"), *_render_section(section))
    if brief:
        yield from ("", "The report has the other analyses, and what was left out.")
        return
    if earlier_venues := [part.title for part in parts if part.earlier]:
        note = f"The report and the JSON also hold all the findings for {format_list(earlier_venues)}."
        yield from ("", _build_text(note))
    if venues := dict.fromkeys(o.venue for o in audit.left_out if o.venue not in earlier_venues):
        omissions = (": ".join(omission) for venue in venues for omission in group_omissions(audit, venue))
        yield from ("", _build_text("Left out", "bold underline"), _build_bullets(omissions))


def _has_verdicts(section: Section) -> bool:
    return any(isinstance(block, Table) and block.has_verdicts for block in section.blocks)


def _render_section(section: Section) -> Iterator[RenderableType]:
    for facts in (block for block in section.blocks if isinstance(block, Facts)):
        yield _build_bullets(f"{name}: {value}" for name, value in facts.entries.items())
    tables = [block for block in section.blocks if isinstance(block, Table)]
    # The sentences are redundant only if they restate the verdicts of the main table.
    if not tables or not tables[0].has_verdicts:
        yield from (_build_text(block) for block in section.blocks if isinstance(block, str))
    for table in tables if section.shows_all_tables else tables[:1]:
        yield _build_text(table.caption, "italic")
        yield _render_table(table)
    if section.too_few:
        yield _build_bullets(f"Too few data. {line}" for line in section.too_few)


def _render_table(table: Table) -> Grid:
    column_indices = list(range(len(table.headers)))
    if table.has_verdicts and len(column_indices) > _MAX_COLUMNS:
        # The estimate and its interval come first, and the test last; the page has the rest.
        column_indices = column_indices[:3] + column_indices[-3:]
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    numeric = table.numeric
    for index in column_indices:
        grid.add_column(
            _build_text(table.headers[index]),
            justify="right" if numeric[index] else "left",
            no_wrap=numeric[index] or isinstance(table.columns[index], VerdictColumn),
            overflow="fold",
        )
    for row in table.rows:
        cells = zip(row, table.columns, strict=True)
        styles = [_VERDICT_STYLES.get(text, "") if column.kind == "verdict" else "" for text, column in cells]
        grid.add_row(*(_build_text(row[index], styles[index]) for index in column_indices))
    return grid
