"""openreview-matcher's input files, which have no header, and its `assignments.json`."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

import msgspec
import pandas as pd

from confaudit.errors import ConfauditError
from confaudit.platforms.files.exports import ExportDocument, ExportTable
from confaudit.platforms.files.platform import ExportFormat, Platform
from confaudit.platforms.files.venue_builder import VenueBuilder
from confaudit.venue.column_parsers import CONFLICT_BID
from confaudit.venue.model import Venue
from confaudit.venue.schema import AFFINITIES, AUTHORS, REVIEWERS

_USER, _VALUE = "user|reviewer", "value|score|affinity|constraint|bid"
_TRIPLE = f"paper,{_USER},{_VALUE}"


def _read_triples(export: ExportTable, builder: VenueBuilder) -> str:
    """Scores, bids, constraints and probability limits have the same columns, so infer the kind of data."""
    values = export.read_values(_VALUE, "measure")
    if re.search("limit|probab", export.name):
        raise ConfauditError(f"{export.source} contains probability limits, which are not used. Omit it.")
    if export.has_column("constraint") or re.search("constraint|conflict", export.name):
        _add_constraints(export, values, builder)
        return "constraints"
    if export.has_column("bid") or "bid" in export.name:
        table, column = "bids", "bid"
    elif re.search("score|affinit|similarit", export.name) or not values.dropna().isin([-1, 0, 1]).all():
        table, column = "affinities", "affinity"
    else:
        raise ConfauditError(
            f"{export.source} contains only -1, 0 and 1, so it could be scores or constraints. Put one of "
            "those words in the file's name."
        )
    builder.add_rows(table, export, paper=export["paper"], reviewer=export[_USER], **{column: export[_VALUE]})
    return table


def _add_constraints(export: ExportTable, values: pd.Series, builder: VenueBuilder) -> None:
    if len(invalid_values := values[~values.isin([-1, 0, 1])]):
        raise ConfauditError(
            f"{export.source}, row {invalid_values.index[0]}: a constraint must be -1, 0 or 1, not "
            f"{invalid_values.iloc[0]:g}. Correct the cell."
        )
    builder.add_rows("papers", export, paper=export["paper"])
    builder.add_rows("reviewers", export, reviewer=export[_USER])
    for table, value in (("conflicts", -1), ("forced", 1)):
        rows = export.select_rows(values == value)
        builder.add_rows(table, rows, paper=rows["paper"], reviewer=rows[_USER])


def _read_loads(export: ExportTable, builder: VenueBuilder) -> None:
    builder.add_rows("reviewers", export, reviewer=export[_USER], max_papers=export["max_papers"])


def _read_groups(export: ExportTable, builder: VenueBuilder) -> None:
    reviewer = export.read_values(_USER, "person")
    groups = export.read_text("group").groupby(reviewer).transform(lambda names: ";".join(sorted(set(names))))
    builder.add_rows("reviewers", export, reviewer=reviewer, group=groups)


def _infer_triple_header(cells: Sequence[str]) -> Sequence[str] | None:
    return ("paper", "user", "value") if len(cells) == 3 else None


def _infer_load_header(cells: Sequence[str]) -> Sequence[str] | None:
    return ("user", "max_papers") if len(cells) == 2 and re.match(r"-?\d[^@]*$", cells[1]) else None


def _infer_group_header(cells: Sequence[str]) -> Sequence[str] | None:
    return ("group", "user") if len(cells) == 2 and re.search("^~|@", cells[1]) else None


class _AssignmentEntry(msgspec.Struct):
    user: str | int


def _read_assignments_json(document: ExportDocument, builder: VenueBuilder) -> str:
    source = document.source
    if "alternate" in Path(source).name.casefold():
        raise ConfauditError(f"{source} contains alternates, who are not assigned. Omit it.")
    try:
        entries = msgspec.convert(document.content, dict[str, list[_AssignmentEntry]])
    except msgspec.ValidationError as error:
        raise ConfauditError(f"{source} is not the matcher's assignments.json ({error}). Omit it.") from None
    papers = pd.Series(list(entries), range(1, len(entries) + 1), object, name="paper")
    users = papers.map(lambda paper: [entry.user for entry in entries[paper]]).explode().dropna()
    builder.add_frame("papers", source, papers.to_frame())
    builder.add_frame("assignments", source, papers.loc[users.index].to_frame().assign(reviewer=users))
    return "assignments"


def _build_assignments_json(pairs: pd.DataFrame, venue: Venue) -> bytes:
    """`aggregate_score` is the pair's affinity plus its bid."""
    values = pairs.merge(venue.affinities[[*pairs, "affinity"]], how="left")
    values = values.merge(venue.bids[[*pairs, "bid"]], how="left")
    scores = values[["affinity", "bid"]].replace(CONFLICT_BID, 0).sum(axis="columns").round(9)
    entries: dict[str, list[dict[str, object]]] = {}
    for paper, user, score in zip(pairs["paper"], pairs["reviewer"], scores, strict=True):
        entries.setdefault(paper, []).append({"user": user, "aggregate_score": score})
    return json.dumps(entries, indent=1).encode() + b"\n"


_FORMATS = (
    ExportFormat(
        "scores or constraints", AFFINITIES, _TRIPLE, _read_triples, infer_header=_infer_triple_header
    ),
    ExportFormat("loads", REVIEWERS, f"{_USER},max_papers", _read_loads, infer_header=_infer_load_header),
    ExportFormat("groups", AUTHORS, f"group,{_USER}", _read_groups, infer_header=_infer_group_header),
)
PLATFORM = Platform(
    name="openreview-matcher",
    formats=_FORMATS,
    upload_filename="assignments.json",
    build_upload=_build_assignments_json,
    next_step="Upload it to OpenReview as proposed assignments, inspect them, then deploy them.",
    read_document=_read_assignments_json,
    upload_tables=("affinities", "bids"),
    supports_reveal=True,
)
