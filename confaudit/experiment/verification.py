"""Timestamped results of the checks of blinding on the platform."""

import datetime
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import msgspec

from confaudit.atomic import write_file
from confaudit.experiment.plan import Bidding
from confaudit.experiment.serialization import EXPERIMENT_DIRECTORY, decode_record, encode_record


class Check(msgspec.Struct, frozen=True):
    name: str
    status: Literal["passed", "failed", "unknown"]
    message: str
    """Safe to publish: it names no paper and no person."""
    papers: tuple[str, ...] = ()
    """The papers that fail the check. Confidential: for the chairs only."""


class Verification(msgspec.Struct, frozen=True):
    checked_at: datetime.datetime
    phase: Literal["bidding", "reviewing"]
    """`bidding` before the draw, to check that bidding is blind; `reviewing` after it."""
    checks: tuple[Check, ...]
    format: int = 1

    @property
    def passed(self) -> bool:
        return all(check.status == "passed" for check in self.checks)


def record_verification(venue_directory: Path, verification: Verification) -> None:
    name = f"verification-{verification.checked_at:%Y%m%dT%H%M%S%f}.json"
    write_file(venue_directory / EXPERIMENT_DIRECTORY / name, encode_record(verification), private=True)


def read_verifications(venue_directory: Path) -> tuple[Verification, ...]:
    """Return all stored verifications, oldest first."""
    paths = sorted((venue_directory / EXPERIMENT_DIRECTORY).glob("verification-*.json"))
    return tuple(decode_record(path, Verification) for path in paths)


def get_bidding_status(verifications: Iterable[Verification]) -> Bidding:
    """A disclosure of authors' names is irreversible, so one failed check overrides any later pass."""
    bidding = [v for v in verifications if v.phase == "bidding"]
    if any(check.status == "failed" for verification in bidding for check in verification.checks):
        return "not_blind"
    return "blind" if bidding and bidding[-1].passed else "unverified"
