"""Merge newly pulled or imported tables into a venue directory, preserving the chair's edits."""

import io
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from confaudit.atomic import complete_pending_write
from confaudit.errors import ConfauditError, format_truncated_list
from confaudit.venue.column_parsers import format_row_numbers
from confaudit.venue.config import CONFIG_FILE, Config, parse_config
from confaudit.venue.consistency import PAPER_DEPENDENT_TABLES
from confaudit.venue.decisions import classify_decision
from confaudit.venue.model import NormalizedTable, Venue
from confaudit.venue.normalization import Origin, normalize_table
from confaudit.venue.schema import TABLES
from confaudit.venue.storage.config_file import add_missing_settings, format_initial_config, read_config_text
from confaudit.venue.storage.directory import find_backup_name, find_table_file, read_table, write_tables
from confaudit.venue.storage.merge import MergeResult, hash_cells, merge_table
from confaudit.venue.storage.score_history import ScoreSource, build_first_base, merge_reviews

_BASE_FILE = ".confaudit-{}.npz"


@dataclass(frozen=True)
class UpdateResult:
    venue: Venue
    """The merged tables of this update, with the directory's config."""
    written_files: tuple[str, ...]
    notes: tuple[str, ...]
    """Messages for the chair about the edits that were preserved and the rows that were dropped."""


def update_venue(
    directory: str | Path,
    venue: Venue,
    *,
    complete: bool = True,
    extra_files: Mapping[str, bytes | str] | None = None,
    score_field_by_paper: Mapping[str, str] = frozendict(),
) -> UpdateResult:
    """Merge the tables of `venue` into `directory`, in one atomic operation.

    The chair's edited cells, added columns, added or deleted rows and settings are preserved, as is every
    table that `venue` omits. A file with edits that cannot be preserved is backed up. With `complete`, a row
    that is absent from a table of `venue` has been removed from the platform. Scores that change are kept as
    `initial_score`, unless `score_field_by_paper` names another field of the form than at the last update.
    """
    directory = Path(directory)
    complete_pending_write(directory)
    old_text, source = read_config_text(directory), str(directory / CONFIG_FILE)
    if old_text is None:
        config_text = format_initial_config(venue.config)
    else:
        config_text = add_missing_settings(old_text, venue.config, source)
    files = dict(extra_files or {}) | ({CONFIG_FILE: config_text} if config_text != old_text else {})

    related_tables = (*venue.table_names, *PAPER_DEPENDENT_TABLES, "papers")
    paths = {name: path for name in related_tables if (path := find_table_file(directory, TABLES[name]))}
    local_tables = {name: read_table(path, TABLES[name]) for name, path in paths.items()}
    tables = dict(local_tables)
    deleted_papers = _find_deleted_papers(directory, venue, local_tables)
    config = parse_config(config_text, source)
    had_decisions = "papers" in local_tables and _has_decisions(local_tables["papers"][0], config)
    score_source = ScoreSource(
        field_by_paper=score_field_by_paper,
        had_decisions=had_decisions,
        has_decisions=had_decisions or _has_decisions(venue.papers, config),
    )
    notes: list[str] = []
    # Merge papers last: a paper that another merged table refers to must not be dropped.
    for name in sorted(venue.table_names, key=lambda name: name == "papers"):
        remote, base_file = getattr(venue, name), _BASE_FILE.format(name)
        if name in PAPER_DEPENDENT_TABLES and len(deleted_papers):
            remote = remote[~remote["paper"].isin(deleted_papers)].reset_index(drop=True)
        if name not in local_tables:
            origin = Origin(str(directory / TABLES[name].filename), np.arange(len(remote)) + 2)
            base = build_first_base(remote, score_source) if name == "reviews" else hash_cells(remote)
            tables[name], files[base_file] = (remote, origin), _encode_base(base)
            continue
        local, origin = local_tables[name]
        keep_mask = local["paper"].isin(_list_paper_ids(tables)).to_numpy() if name == "papers" else None
        base = _read_base(directory, name)
        if name == "reviews":
            merge = merge_reviews(base, local, remote, score_source, complete=complete)
            result = merge.result
            if merge.recorded_count:
                notes.append(
                    f"{origin.source}: scores have changed, so the earlier ones are kept as initial_score "
                    f"(reviews: {merge.recorded_count:,})."
                )
            if merge.cleared_rows.size:
                files[backup := find_backup_name(paths[name])] = paths[name].read_bytes()
                notes.append(
                    f"{origin.source}: the score now comes from another field, so the old field's "
                    "initial_score is removed from "
                    f"{format_row_numbers(np.sort(origin.rows[merge.cleared_rows]))}. The old file is kept "
                    f"as {backup}."
                )
        else:
            result = merge_table(name, base, local, remote, complete=complete, keep_mask=keep_mask)
        cells = result.frame.set_axis(result.frame.index + 2)
        tables[name] = normalize_table(cells, TABLES[name], f"{origin.source} (updated)")
        files[base_file] = _encode_base(result.next_base)
        notes += _format_merge_notes(result, origin)
        # A partial export may be outdated or filtered, so every row that it removes must be recoverable.
        backup_rows = result.dropped_edited_rows if complete else result.dropped_rows
        if (backup_rows.size or origin.excluded_rows) and not tables[name][0].equals(local):
            files[backup := find_backup_name(paths[name])] = paths[name].read_bytes()
            rows = np.sort([*origin.rows[backup_rows], *origin.excluded_rows])
            change = (
                "took the platform's assignment in place of"
                if name == "assignments"
                else "removed what the platform does not have, in"
            )
            notes.append(
                f"{origin.source}: {change} {format_row_numbers(rows)}. The old file is kept as {backup}."
            )

    Venue(config, **tables)  # Raises on inconsistent tables before anything is written.
    changed = [
        n for n in venue.table_names if n not in local_tables or not tables[n][0].equals(local_tables[n][0])
    ]
    renamed = write_tables(directory, {name: tables[name][0] for name in changed}, files)
    notes += [f"{old} is now {backup}; the table continues as CSV." for old, backup in renamed.items()]
    merged_venue = Venue.create_unchecked(config, {name: tables[name] for name in venue.table_names})
    return UpdateResult(merged_venue, tuple(TABLES[name].filename for name in changed), tuple(notes))


def _has_decisions(papers: pd.DataFrame, config: Config) -> bool:
    """Whether a paper is accepted or rejected. A label that cannot be classified counts as a decision."""
    labels = papers["decision"].dropna().unique() if "decision" in papers else ()
    try:
        return any(
            classify_decision(label, config.decisions) in ("accept", "reject", None) for label in labels
        )
    except ConfauditError:
        return True


def _list_paper_ids(tables: Mapping[str, NormalizedTable]) -> list[str]:
    frames = (tables[name][0] for name in PAPER_DEPENDENT_TABLES if name in tables)
    return [paper for frame in frames for paper in frame["paper"].unique()]


def _find_deleted_papers(
    directory: Path, venue: Venue, local_tables: Mapping[str, NormalizedTable]
) -> pd.Series:
    """Return the papers of `venue` that are in the base, but that the chair has deleted."""
    papers = venue.papers["paper"]
    if "papers" not in local_tables or "paper" not in (base := _read_base(directory, "papers")):
        return papers[:0]
    is_in_base = hash_cells(papers.to_frame())["paper"].isin(base["paper"])
    return papers[is_in_base & ~papers.isin(local_tables["papers"][0]["paper"])]


def _format_merge_notes(result: MergeResult, origin: Origin) -> Iterator[str]:
    counts = {
        "edited cell": result.edited_cell_count,
        "added row": result.added_row_count,
        "row deletion": result.deleted_row_count,
    }
    edits = [f"{count:,} {noun}{'s' if count > 1 else ''}" for noun, count in counts.items() if count]
    edits += [f"column {name!r}" for name in result.added_columns]
    if edits:
        yield f"{origin.source}: kept your {format_truncated_list(edits)}."
    for name, rows in result.conflicts.items():
        yield (
            f"{origin.source}: the platform has a new {name} where you edited it (until now "
            f"{format_row_numbers(np.sort(origin.rows[rows]))}). Yours was kept; check it."
        )


def _encode_base(hashes: pd.DataFrame) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, columns=np.array(hashes.columns, dtype=str), cells=hashes.to_numpy("uint64"))
    return buffer.getvalue()


def _read_base(directory: Path, name: str) -> pd.DataFrame:
    """Return the hashes of table `name` at the last update. If there are none, every cell is a local edit."""
    if not (path := directory / _BASE_FILE.format(name)).exists():
        return pd.DataFrame()
    try:
        with np.load(path) as archive:
            return pd.DataFrame(archive["cells"], columns=archive["columns"].tolist())
    except ValueError, KeyError, EOFError, zipfile.BadZipFile:
        raise ConfauditError(
            f"{path} is corrupt. Delete it: every cell of {name} then counts as your edit, and is kept."
        ) from None
