"""Accumulate the rows of a platform's exports, and merge them into one Venue."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from confaudit.errors import ConfauditError, format_truncated_list
from confaudit.platforms.files.exports import ExportTable
from confaudit.spreadsheet.cells import quote_cell
from confaudit.venue.column_parsers import format_row_numbers
from confaudit.venue.config import Config, Decisions
from confaudit.venue.model import NormalizedTable, Venue
from confaudit.venue.normalization import normalize_table
from confaudit.venue.schema import TABLES

_WITHDRAWN, _UNDER_REVIEW = "Withdrawn", "Under review"
# A mismatch between files in these columns means that one file is stale. In others, the first value is used.
_CONSISTENT_COLUMNS = ("score", "initial_score", "decision", "bid", "affinity")
# Any row of any file may add column values to a row of these tables.
_ENTITY_TABLES = ("papers", "reviewers")
_REVIEWER_SOURCE_TABLES = ("bids", "affinities", "conflicts", "forced", "assignments")


def format_topics(topics: Iterable[str]) -> str:
    """Join one paper's `topics` with `;`. A `;` inside a topic becomes `,`, so that it is not split."""
    return ";".join(sorted({topic.replace(";", ",") for topic in topics} - {""}))


@dataclass(kw_only=True)
class VenueBuilder:
    score_field: str | None = None
    confidence_field: str | None = None
    existing_venue: Venue = field(default_factory=Venue)
    """The output directory's papers and reviewers, so that separate imports equal one combined import."""
    notes: list[str] = field(default_factory=list)
    labels_by_outcome: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """Decision labels, as the platform classifies them."""
    withdrawn_papers: set[str] = field(default_factory=set)
    active_papers: set[str] = field(default_factory=set)
    """Papers that the platform marks as not withdrawn."""
    draft_papers: set[str] = field(default_factory=set)
    has_submissions: bool = False
    """Whether a file lists all submissions, as opposed to referencing some."""
    has_committee: bool = False
    """Whether a file lists the committee. If not, it is inferred from `_REVIEWER_SOURCE_TABLES`."""
    same_format_exports: list[ExportTable] = field(default_factory=list)
    """All exports in the format being read, such as the reviews of every track."""
    score_field_by_paper: dict[str, str] = field(default_factory=dict)
    """The field with each paper's earliest scores. A later import of another field is no score change."""
    _parts: dict[str, list[NormalizedTable]] = field(default_factory=lambda: defaultdict(list))

    def add_frame(self, table: str, source: str, cells: pd.DataFrame) -> None:
        """Validate `cells` before any merge, so that an error names its row in `source`."""
        if table in (*_ENTITY_TABLES, "assignments", "forced"):  # Exports often repeat these rows.
            cells = cells.drop_duplicates()
        schema = TABLES[table]
        if table in _ENTITY_TABLES:
            schema = replace(schema, key=(), max_rows=len(cells))
        frame, origin = normalize_table(cells, schema, source)
        self._parts[table].append((frame, origin))
        for message in origin.exclusion_notes:
            reason = message.partition(": ")[2].rstrip(".")
            self.add_note(source, f"{reason} ({format_row_numbers(origin.excluded_rows)}).")

    def add_rows(self, table: str, export: ExportTable, **columns: pd.Series) -> None:
        self.add_frame(table, export.source, pd.DataFrame(columns))

    def add_authors(self, export: ExportTable, paper: pd.Series, name: pd.Series) -> None:
        """Add an `export` that has one row per author, in each paper's author order."""
        columns = {"paper": paper, "position": paper.groupby(paper).cumcount() + 1, "name": name}
        columns |= {"institution": export["affiliation|organization"], "country": export["country"]}
        self.add_rows("authors", export, **columns, author=export["email"])

    def add_topics(self, export: ExportTable, paper: pd.Series, topic: pd.Series) -> None:
        """Add an `export` that has one row per paper and topic."""
        self.add_rows("papers", export, paper=paper, topics=topic.groupby(paper).transform(format_topics))

    def record_score_field(self, papers: pd.Series, name: str) -> None:
        self.score_field_by_paper.update(dict.fromkeys(papers.dropna(), name))

    def add_note(self, source: str, message: str) -> None:
        self.notes.append(f"{source}: {message}")

    def drop_rows(self, export: ExportTable, mask: pd.Series, description: str) -> ExportTable:
        """Return `export` without the rows in `mask`, and list them in a note."""
        if mask.any():
            self.add_note(export.source, f"left out {description} ({format_row_numbers(mask.index[mask])}).")
        return export.select_rows(~mask)

    def get_rows(self, table: str, *columns: str) -> pd.DataFrame:
        """Return `columns` of the rows added so far, then of `existing_venue`, without incomplete rows."""
        frames = [*(frame for frame, _ in self._parts.get(table, ())), getattr(self.existing_venue, table)]
        return pd.concat(frames, ignore_index=True).reindex(columns=columns).dropna().astype("str")

    def build_venue(self) -> Venue:
        tables = {name: _merge_parts(name, parts) for name, parts in self._parts.items()}
        tables = {name: frame for name, frame in tables.items() if len(frame)}
        if drafts := self.draft_papers.difference(self.existing_venue.papers["paper"]):
            self.notes.append(f"Drafts that were never submitted, and are left out: {len(drafts):,}.")
            tables = {n: f[~f["paper"].isin(drafts)] if "paper" in f else f for n, f in tables.items()}
        _add_referenced_ids(tables, "papers", [name for name in tables if "paper" in tables[name]])
        reviewer_sources = ("assignments",) if self.has_committee else _REVIEWER_SOURCE_TABLES
        _add_referenced_ids(tables, "reviewers", reviewer_sources)
        self.notes = list(dict.fromkeys([*self.notes, *self._describe_changes(tables)]))
        if not tables:
            raise ConfauditError(" ".join([*self.notes, "There is nothing to import. Give files with rows."]))
        if "papers" in tables:
            tables["papers"] = tables["papers"].assign(decision=self._resolve_decisions(tables["papers"]))
        labels = {outcome: tuple(sorted(texts)) for outcome, texts in self.labels_by_outcome.items()}
        tables = {name: _drop_blank_columns(name, frame) for name, frame in tables.items()}
        return Venue(Config(decisions=Decisions(**labels)), **tables)

    def _find_existing_papers(self, *decisions: str) -> pd.Series:
        """Return the ids in `existing_venue` that have one of `decisions`, where "" is a blank decision."""
        papers = self.existing_venue.papers.reindex(columns=["paper", "decision"])
        return papers["paper"][papers["decision"].astype("str").fillna("").isin(decisions)]

    def _describe_changes(self, tables: dict[str, pd.DataFrame]) -> Iterator[str]:
        """Yield differences from `existing_venue` that affect the assignment and need the chair's review."""
        if self.has_submissions and "papers" in tables:
            undecided_papers = self._find_existing_papers("", _UNDER_REVIEW)
            if len(missing_papers := undecided_papers[~undecided_papers.isin(tables["papers"]["paper"])]):
                yield (
                    f"These files lack paper {format_truncated_list(missing_papers)}, which papers.csv "
                    "keeps. Platforms often leave out withdrawn papers: if that is why, set the decision "
                    f"to {_WITHDRAWN}."
                )
        if not self.has_committee and "reviewers" in tables and self.existing_venue.has_data("reviewers"):
            reviewers = tables["reviewers"]["reviewer"]
            if len(new_reviewers := reviewers[~reviewers.isin(self.existing_venue.reviewers["reviewer"])]):
                yield (
                    f"These files name {format_truncated_list(new_reviewers)}, whom reviewers.csv did not "
                    "list. Delete the row of anyone there who should get no papers."
                )

    def _resolve_decisions(self, papers: pd.DataFrame) -> pd.Series:
        """Mark drafts as withdrawn. Label reinstated papers, because a blank never overwrites a decision."""
        reinstated_papers = self.active_papers.intersection(self._find_existing_papers(_WITHDRAWN))
        decisions = papers.get("decision", pd.Series(None, papers.index, "str"))
        decisions = decisions.mask(decisions.isna() & papers["paper"].isin(reinstated_papers), _UNDER_REVIEW)
        return decisions.mask(papers["paper"].isin(self.withdrawn_papers | self.draft_papers), _WITHDRAWN)


def _drop_blank_columns(table: str, frame: pd.DataFrame) -> pd.DataFrame:
    required_columns = [column.name for column in TABLES[table].columns if column.required]
    return frame[[name for name in frame if name in required_columns or frame[name].notna().any()]]


def _add_referenced_ids(tables: dict[str, pd.DataFrame], table: str, sources: Iterable[str]) -> None:
    """Add a row to `table` for each of its ids that occurs only in the tables named in `sources`."""
    (key,) = TABLES[table].key
    if references := [tables[name][[key]].drop_duplicates() for name in sources if name in tables]:
        frames = [tables[table], *references] if table in tables else references
        tables[table] = pd.concat(frames, ignore_index=True).drop_duplicates(key)


def _merge_parts(table: str, parts: list[NormalizedTable]) -> pd.DataFrame:
    key, frames = list(TABLES[table].key), [frame for frame, _ in parts]
    if len(frames) == 1 and table not in (*_ENTITY_TABLES, "conflicts"):
        return frames[0]
    rows = pd.concat(frames, ignore_index=True)
    if table == "conflicts":
        return rows.drop_duplicates()
    if table == "authors":
        rows = rows.fillna(rows.groupby(["paper", "author"]).transform("first"))
    rows = rows.reindex(columns=list(dict.fromkeys([*rows, *key])))
    # A row with a blank key cannot be matched across files, so its paper's rows all come from the first file.
    is_unkeyed = rows[key].isna().any(axis="columns") if key else pd.Series(True, rows.index)
    unkeyed_rows = rows[:0]
    if is_unkeyed.any():
        is_unkeyed = rows["paper"].isin(rows["paper"][is_unkeyed])
        part_index = pd.Series(np.repeat(np.arange(len(frames)), list(map(len, frames))))
        unkeyed_rows = rows[is_unkeyed & (part_index == part_index.groupby(rows["paper"]).transform("min"))]
    if not key:
        return unkeyed_rows
    groups = rows[~is_unkeyed].groupby(key, sort=False)
    for column in (name for name in _CONSISTENT_COLUMNS if name in rows):
        values = rows[column][~is_unkeyed]
        if (is_mismatch := values.notna() & (values != groups[column].transform("first"))).any():
            raise _build_mismatch_error(rows, parts, key, column, is_mismatch.idxmax())
    return pd.concat([groups.first().reset_index(), unkeyed_rows], ignore_index=True)


def _build_mismatch_error(
    rows: pd.DataFrame, parts: list[NormalizedTable], key: list[str], column: str, index: int
) -> ConfauditError:
    locations = [
        origin.format_location(position) for frame, origin in parts for position in range(len(frame))
    ]
    paper, values = rows["paper"][index], rows[column]
    first_index = ((rows[key] == rows.loc[index, key]).all(axis="columns") & values.notna()).idxmax()
    return ConfauditError(
        f"{locations[index]}: the {column} for paper {quote_cell(paper)} is {quote_cell(values[index])}, but "
        f"{quote_cell(values[first_index])} in {locations[first_index]}. Import only the current file."
    )
