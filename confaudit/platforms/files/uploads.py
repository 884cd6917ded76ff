"""Build the upload file and the author sheets from a venue's assignment."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from confaudit.errors import ConfauditError, format_truncated_list
from confaudit.experiment.delivery import get_current_assignments
from confaudit.experiment.serialization import EXPERIMENT_DIRECTORY
from confaudit.experiment.storage import Experiment
from confaudit.platforms.files.author_sheets import build_author_sheets
from confaudit.platforms.files.platform import Platform
from confaudit.progress import show_progress
from confaudit.venue.model import Venue
from confaudit.venue.pairs import is_member

_ASSIGNMENTS_PATH = f"{EXPERIMENT_DIRECTORY}/assignments.csv"


@dataclass(frozen=True)
class ExportFiles:
    upload: bytes
    pair_count: int
    sheets: dict[str, bytes]
    notes: tuple[str, ...]


def build_export_files(platform: Platform, venue: Venue, experiment: Experiment | None) -> ExportFiles:
    # Neither these columns nor the canonical row order reveal the arms.
    pairs = (experiment or venue).assignments[["paper", "reviewer"]]
    if pairs.empty:
        raise ConfauditError(f"{venue.name} has no assignment to export. Run `confaudit assign` first.")
    if len(unknown_papers := pairs["paper"][~pairs["paper"].isin(venue.paper_ids)].unique()):
        raise ConfauditError(
            f"{_ASSIGNMENTS_PATH} has paper {format_truncated_list(unknown_papers)}, which is not in "
            "papers.csv. Restore its row, with the decision Withdrawn if it was withdrawn."
        )
    notes, sheets = [], {}
    inactive_mask = pairs["paper"].isin(venue.paper_ids[~venue.is_active])
    if len(inactive_papers := pairs["paper"][inactive_mask].unique()):
        notes.append(
            f"Left out as withdrawn or desk-rejected: paper {format_truncated_list(inactive_papers)}."
        )
    pairs = pairs[~inactive_mask].reset_index(drop=True)
    notes += describe_unlisted_replacements(venue, experiment) if experiment else ()
    upload = platform.build_upload(pairs, venue)
    if experiment is None:
        notes.append("There is no experiment plan, so there are no sheets for SB reviewers.")
    elif platform.supports_reveal and not venue.has_data("authors"):
        select_single_blind_pairs(pairs, experiment)  # Validates the arms.
        notes += ["There is no authors.csv, so there are no sheets. On OpenReview, use `confaudit reveal`."]
    else:
        with show_progress("Making the sheets"):
            sheets = build_author_sheets(select_single_blind_pairs(pairs, experiment), venue)
    return ExportFiles(upload, len(pairs), sheets, tuple(notes))


def describe_unlisted_replacements(venue: Venue, experiment: Experiment) -> Iterator[str]:
    """Yield a note if an export would revert reviewer replacements in the venue's assignments.csv."""
    pairs = get_current_assignments(venue, experiment)
    new_pairs = pairs[~is_member(pairs, experiment.assignments) & ~is_member(pairs, experiment.planned_pairs)]
    if len(reviewers := new_pairs["reviewer"].unique()):
        yield (
            f"Since the draw, assignments.csv gives papers to {format_truncated_list(reviewers)} that "
            f"{_ASSIGNMENTS_PATH} does not. Uploads and sheets follow the second file: make the same "
            "replacements there, and export again."
        )


def select_single_blind_pairs(pairs: pd.DataFrame, experiment: Experiment) -> pd.DataFrame:
    arms = pairs["reviewer"].map(experiment.get_validated_arms())
    if len(reviewers_without_arm := pairs["reviewer"][arms.isna()].unique()):
        raise ConfauditError(
            f"{_ASSIGNMENTS_PATH} has reviewer {format_truncated_list(reviewers_without_arm)}, who has no "
            "arm. Draw one with `confaudit randomize --add`."
        )
    return pairs[arms == "SB"]
