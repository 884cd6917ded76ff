"""Assign reviewers to papers with the maximum total value."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from confaudit.assignment.input_tables import ASSIGNMENT_TABLES
from confaudit.assignment.objectives.total_value import solve_assignment
from confaudit.assignment.problem import AssignmentOptions, build_problem
from confaudit.assignment.quality import Quality, measure_quality
from confaudit.errors import ConfauditError
from confaudit.experiment.storage import has_plan
from confaudit.progress import show_progress
from confaudit.venue.model import Venue
from confaudit.venue.schema import ASSIGNMENTS
from confaudit.venue.storage.csv_writer import encode_csv
from confaudit.venue.storage.directory import find_backup_name, find_table_file, read_venue, write_tables


@dataclass(frozen=True)
class Assignment:
    assignments: pd.DataFrame = field(repr=False)
    """paper, reviewer."""
    quality: Quality
    conflicts: dict[str, int]
    """The number of conflicted pairs, by reason."""
    forced_count: int
    left_out: tuple[str, ...]
    """A sentence for each category of excluded papers or rows."""
    path: Path | None = None
    backup_path: Path | None = None
    """The copy of the previous assignments.csv, if that was different."""


def assign(
    venue: Venue | str | Path,
    *,
    reviews_per_paper: int,
    max_papers: int | None = None,
    min_papers: int = 0,
    bid_weight: float = 1,
    affinity_weight: float = 1,
) -> Assignment:
    """Find the assignment of maximum total value. If `venue` is a directory, write assignments.csv to it.

    `min_papers` and `max_papers` apply to reviewers who have no load limits in reviewers.csv.
    """
    directory = None if isinstance(venue, Venue) else Path(venue)
    if directory and has_plan(directory):
        raise ConfauditError(
            f"{directory} has an experiment plan, which fixes the assignment. To replace a reviewer, edit "
            f"experiment/{ASSIGNMENTS.filename} and choose a reviewer from the same arm."
        )
    options = AssignmentOptions(reviews_per_paper, max_papers, min_papers, bid_weight, affinity_weight)
    with show_progress("Reading bids, affinities and conflicts"):
        venue = venue if isinstance(venue, Venue) else read_venue(venue, ASSIGNMENT_TABLES)
        problem = build_problem(venue, options)
    reader_notes = [note for table in ASSIGNMENT_TABLES for note in venue.origins[table].exclusion_notes]
    # Free `venue` before solving: its string columns use several times the memory of `problem`.
    del venue
    assignments, notes = solve_assignment(problem), (*reader_notes, *problem.exclusion_notes)
    quality, conflicts = measure_quality(problem, assignments), problem.conflicts.count_by_reason()
    path, backup_path = _write_assignments(directory, assignments) if directory else (None, None)
    return Assignment(assignments, quality, conflicts, len(problem.forced_pairs), notes, path, backup_path)


def _write_assignments(directory: Path, assignments: pd.DataFrame) -> tuple[Path | None, Path | None]:
    """Return the path of the new table, and of the backup of a different previous one."""
    path, backups = find_table_file(directory, ASSIGNMENTS), {}
    if (
        path
        and path.suffix.casefold() == ".csv"
        and (old_data := path.read_bytes()) != encode_csv(assignments)
    ):
        backups[find_backup_name(path)] = old_data
    renamed_files = write_tables(directory, {ASSIGNMENTS.name: assignments}, backups)
    backup_path = next((directory / name for name in (*backups, *renamed_files.values())), None)
    return find_table_file(directory, ASSIGNMENTS), backup_path
