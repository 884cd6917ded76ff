"""HotCRP's JSON of submissions, with their authors, topics and conflicts."""

from collections.abc import Mapping

import msgspec
import pandas as pd

from confaudit.errors import ConfauditError, format_truncated_list
from confaudit.platforms.files.exports import ExportDocument
from confaudit.platforms.files.venue_builder import VenueBuilder, format_topics
from confaudit.venue.config import Decisions
from confaudit.venue.decisions import OUTCOMES, classify_decision

_COLUMNS = frozendict(
    papers=("paper", "title", "abstract", "decision", "submitted", "topics"),
    authors=("paper", "position", "author", "name", "institution"),
    conflicts=("paper", "reviewer"),
)
_FALSE_LABELS = ("none", "unconflicted", "pinned unconflicted")


class _Author(msgspec.Struct):
    email: str | None = None
    given_name: str | None = None
    family_name: str | None = None
    first: str | None = None
    last: str | None = None
    affiliation: str | None = None


class _Paper(msgspec.Struct):
    pid: int
    title: str | None = None
    abstract: str | None = None
    status: str | None = None
    decision: str | None = None
    submitted_at: int | None = None
    authors: list[_Author] | None = None
    topics: list[str] | dict[str, bool] | None = None
    pc_conflicts: dict[str, bool | str | None] | None = None
    error: object = None


def read_papers_json(document: ExportDocument, builder: VenueBuilder) -> str:
    source = document.source
    builder.has_submissions = True
    # If one paper is selected, HotCRP writes an object instead of a list.
    entries = document.content if isinstance(document.content, list) else [document.content]
    try:
        papers = msgspec.convert(entries, list[_Paper], strict=False)
    except msgspec.ValidationError as error:
        raise ConfauditError(f"{source} is not HotCRP's JSON of papers ({error}). Export it again.") from None
    rows: dict[str, list[tuple[object, ...]]] = {table: [] for table in _COLUMNS}
    failed_ids = []
    for number, paper in enumerate(papers, 1):
        if paper.error and not paper.status:
            failed_ids.append(paper.pid)
            continue
        _record_status(paper, builder)
        status = paper.status if paper.status in ("accept", "reject", "desk_reject") else None
        decision, submitted = paper.decision or status, paper.submitted_at or None
        topics = format_topics(_get_selected_keys(paper.topics))
        rows["papers"].append((number, paper.pid, paper.title, paper.abstract, decision, submitted, topics))
        for position, author in enumerate(paper.authors or (), 1):
            name = f"{author.given_name or author.first or ''} {author.family_name or author.last or ''}"
            rows["authors"].append((number, paper.pid, position, author.email, name, author.affiliation))
        rows["conflicts"] += [(number, paper.pid, email) for email in _get_selected_keys(paper.pc_conflicts)]
    if failed_ids:
        builder.add_note(source, f"papers that HotCRP would not export: {format_truncated_list(failed_ids)}.")
    for table, columns in _COLUMNS.items():
        cells = pd.DataFrame(rows[table], columns=["entry", *columns], dtype=object).set_index("entry")
        builder.add_frame(table, source, cells)
    return "papers"


def _record_status(paper: _Paper, builder: VenueBuilder) -> None:
    status, decision = paper.status, paper.decision
    if status == "draft":
        builder.draft_papers.add(str(paper.pid))
    elif status == "withdrawn":
        builder.withdrawn_papers.add(str(paper.pid))
    elif status == "submitted":
        builder.active_papers.add(str(paper.pid))
    elif status in OUTCOMES and decision and classify_decision(decision, Decisions()) != status:
        builder.labels_by_outcome[status].add(decision)


def _get_selected_keys(selection: list[str] | Mapping[str, object] | None) -> list[str]:
    if isinstance(selection, Mapping):
        return [key for key, value in selection.items() if value and value not in _FALSE_LABELS]
    return selection or []
