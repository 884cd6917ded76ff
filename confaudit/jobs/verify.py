"""Verify the reviewers' read access on OpenReview."""

import datetime
from dataclasses import dataclass
from pathlib import Path

from confaudit.experiment.freeze import read_freeze
from confaudit.experiment.storage import read_experiment
from confaudit.experiment.verification import Check, Verification, record_verification
from confaudit.platforms.openreview.blinding.verify import verify_blinding
from confaudit.platforms.openreview.client.login import Login
from confaudit.platforms.openreview.live_venue import open_venue
from confaudit.platforms.openreview.settings import read_platform
from confaudit.progress import show_progress


@dataclass(frozen=True)
class VerifyResult:
    verification: Verification
    notes: tuple[str, ...]

    @property
    def passed(self) -> bool:
        return self.verification.passed

    @property
    def checks(self) -> dict[str, Check]:
        return {check.name: check for check in self.verification.checks}


def verify(folder: str | Path, *, login: Login | None = None) -> VerifyResult:
    """Check that bidding is blind or, after the draw, that each reviewer's access matches their arm.

    Nothing changes on OpenReview. Until the freeze, the result is saved in `folder` for the report.
    """
    directory = Path(folder)
    platform, experiment = read_platform(directory), read_experiment(directory)
    is_frozen, now = read_freeze(directory) is not None, datetime.datetime.now(datetime.UTC)
    with open_venue(platform, login, replies="replies") as venue, show_progress("Checking read access"):
        checks, notes = verify_blinding(venue, experiment, is_frozen=is_frozen)
    verification = Verification(now, "reviewing" if experiment else "bidding", tuple(checks))
    if is_frozen:
        notes.append(
            "The reviews are frozen, so discussion no longer matters and this result is not recorded."
        )
    else:
        record_verification(directory, verification)
    return VerifyResult(verification, tuple(notes))
