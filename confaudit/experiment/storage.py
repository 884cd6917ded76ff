"""The current state of an experiment, and its files under `experiment/`."""

import datetime
import hashlib
import io
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd

from confaudit.arrays import BoolArray
from confaudit.atomic import complete_pending_write, write_files
from confaudit.errors import ConfauditError, format_truncated_list
from confaudit.experiment.plan import Plan
from confaudit.experiment.serialization import EXPERIMENT_DIRECTORY, decode_record, encode_record
from confaudit.venue.schema import ARM, ASSIGNMENTS, REVIEWER, REVIEWERS, Table
from confaudit.venue.storage.csv_writer import encode_csv
from confaudit.venue.storage.directory import read_table

ARMS = Table("arms", "Each reviewer's arm.", (REVIEWER, ARM), ("reviewer",), REVIEWERS.max_rows)
PLAN_FILE = "plan.json"
_DIGEST_FILE = "plan.sha256"
_CANDIDATES_FILE = "candidates.npy"
_LATECOMERS_FILE = "latecomers.json"


class Latecomer(msgspec.Struct, frozen=True):
    reviewer: str
    arm: str
    added: datetime.datetime


class _Latecomers(msgspec.Struct, frozen=True):
    latecomers: tuple[Latecomer, ...]
    format: int = 1


@dataclass(frozen=True)
class Experiment:
    plan: Plan
    digest: str
    """The SHA-256 of plan.json, which the chairs publish."""
    assignments: pd.DataFrame = field(repr=False)
    """The current experiment/assignments.csv: the plan's pairs, with any later replacements."""
    packed_candidates: bytes | None = field(default=None, repr=False)
    latecomers: tuple[Latecomer, ...] = ()
    listed_arms: pd.DataFrame | None = field(default=None, repr=False)
    """The current arms.csv. It is an informational copy: `plan` defines the arms."""
    is_plan_edited: bool = False

    @cached_property
    def arms(self) -> pd.Series:
        """`SB` or `DB` by reviewer, as drawn: the plan's SB arm, its DB arm, then latecomers."""
        arms = dict.fromkeys(self.plan.single_blind, "SB") | dict.fromkeys(self.plan.double_blind, "DB")
        arms |= {latecomer.reviewer: latecomer.arm for latecomer in self.latecomers}
        return pd.Series(arms, dtype="str", name="arm").rename_axis("reviewer")

    @property
    def arms_table(self) -> pd.DataFrame:
        return self.arms.sort_index().reset_index()

    @cached_property
    def mismatched_reviewers(self) -> list[str]:
        """The reviewers whose arm in arms.csv differs from the draw."""
        if self.listed_arms is None:
            return []
        file_arms = self.listed_arms.reindex(columns=["reviewer", "arm"]).set_index("reviewer")["arm"]
        return file_arms.index[file_arms != self.arms.reindex(file_arms.index)].tolist()

    def get_validated_arms(self) -> pd.Series:
        """Return `arms` for a step that reveals authors' names. Raise if edits have made them ambiguous."""
        if self.is_plan_edited:
            raise ConfauditError(f"{PLAN_FILE} has been edited since the draw. Restore it from your backup.")
        if self.mismatched_reviewers:
            raise ConfauditError(
                f"{EXPERIMENT_DIRECTORY}/{ARMS.filename} differs from the draw for "
                f"{format_truncated_list(self.mismatched_reviewers)}. Arms cannot be chosen manually: "
                "restore those rows, and add new reviewers with `randomize --add`."
            )
        return self.arms

    @cached_property
    def planned_pairs(self) -> pd.DataFrame:
        """The planned reviews: paper, reviewer."""
        pairs = [(paper, reviewer) for paper, panel in self.plan.assignments.items() for reviewer in panel]
        return pd.DataFrame(pairs, columns=["paper", "reviewer"], dtype="str")

    @cached_property
    def properties(self) -> pd.DataFrame:
        """The planned properties by paper, with the values that they had at the draw."""
        values = {
            name: pd.Series(dict.fromkeys(lists.yes, True) | dict.fromkeys(lists.no, False), dtype="boolean")
            for name, lists in self.plan.properties.items()
        }
        return pd.DataFrame(values, index=pd.Index(list(self.plan.assignments), dtype="str", name="paper"))

    @cached_property
    def candidates(self) -> BoolArray:
        """Candidates x reviewers, True for SB. The columns follow `arms`, without the latecomers."""
        assert self.packed_candidates is not None
        reviewer_count = len(self.plan.single_blind) + len(self.plan.double_blind)
        packed = np.ascontiguousarray(np.load(io.BytesIO(self.packed_candidates)))
        return np.unpackbits(packed, axis=1, count=reviewer_count).view(bool)


def compute_pairs_digest(pairs: pd.DataFrame) -> str:
    """Return a SHA-256 of the (paper, reviewer) rows that is independent of their order."""
    rows = sorted(zip(pairs["paper"].tolist(), pairs["reviewer"].tolist(), strict=True))
    return hashlib.sha256(msgspec.json.encode(rows)).hexdigest()


def pack_candidates(candidates: BoolArray) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, np.packbits(candidates, axis=1))
    return buffer.getvalue()


def has_plan(venue_directory: Path) -> bool:
    complete_pending_write(venue_directory / EXPERIMENT_DIRECTORY)
    return (venue_directory / EXPERIMENT_DIRECTORY / PLAN_FILE).exists()


def ensure_no_plan(venue_directory: Path) -> None:
    if has_plan(venue_directory):
        raise ConfauditError(
            f"{venue_directory / EXPERIMENT_DIRECTORY / PLAN_FILE} exists, and a plan is never overwritten: "
            "drawing again would allow choosing the arms. To add reviewers, use `randomize --add`."
        )


def write_experiment(venue_directory: Path, experiment: Experiment, pages: dict[str, str]) -> None:
    """Write a new experiment and `pages` (text by file name), readable only by the files' owner."""
    ensure_no_plan(venue_directory)
    files: dict[str, bytes | str] = {
        PLAN_FILE: encode_record(experiment.plan),
        _DIGEST_FILE: f"{experiment.digest}  {PLAN_FILE}\n",
        ARMS.filename: encode_csv(experiment.arms_table),
        ASSIGNMENTS.filename: encode_csv(experiment.assignments),
        **pages,
    }
    if experiment.packed_candidates is not None:
        files[_CANDIDATES_FILE] = experiment.packed_candidates
    write_files(venue_directory / EXPERIMENT_DIRECTORY, files, private=True)


def write_latecomers(venue_directory: Path, experiment: Experiment) -> None:
    record = encode_record(_Latecomers(experiment.latecomers))
    files = {_LATECOMERS_FILE: record, ARMS.filename: encode_csv(experiment.arms_table)}
    write_files(venue_directory / EXPERIMENT_DIRECTORY, files, private=True)


def read_experiment(venue_directory: Path) -> Experiment | None:
    """Return the stored experiment, or None before the draw."""
    if not has_plan(venue_directory):
        return None
    directory = venue_directory / EXPERIMENT_DIRECTORY
    plan = decode_record(directory / PLAN_FILE, Plan)
    digest = hashlib.sha256((directory / PLAN_FILE).read_bytes()).hexdigest()
    candidates_path, latecomers_path = directory / _CANDIDATES_FILE, directory / _LATECOMERS_FILE
    packed = candidates_path.read_bytes() if plan.candidates else None
    if packed is not None and hashlib.sha256(packed).hexdigest() != plan.candidates_sha256:
        raise ConfauditError(f"{candidates_path} does not match {PLAN_FILE}. Restore it from your backup.")
    return Experiment(
        plan,
        digest,
        assignments=read_table(directory / ASSIGNMENTS.filename, ASSIGNMENTS)[0],
        packed_candidates=packed,
        latecomers=decode_record(latecomers_path, _Latecomers).latecomers if latecomers_path.exists() else (),
        listed_arms=read_table(directory / ARMS.filename, ARMS)[0],
        is_plan_edited=not (directory / _DIGEST_FILE).read_text().startswith(digest),
    )
