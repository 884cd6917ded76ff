"""Grant exactly each paper's SB reviewers read access to its authors, or revoke that access."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

from confaudit.errors import ConfauditError, format_truncated_list
from confaudit.experiment.storage import Experiment
from confaudit.platforms.openreview.blinding.arm_checks import ArmChecker
from confaudit.platforms.openreview.blinding.grants import Change, GrantUpdater
from confaudit.platforms.openreview.blinding.schedule_checks import describe_pending_resets
from confaudit.platforms.openreview.invitations import (
    find_unexpired_bidding,
    format_timestamp,
    get_open_interval,
)
from confaudit.platforms.openreview.live_venue import LiveVenue


@dataclass(frozen=True)
class RevealResult:
    applied: bool
    undo: bool
    changed: tuple[str, ...]
    """The ids of the papers that were changed, or in a preview would be."""
    granted_count: int
    revoked_count: int
    """The numbers of (paper, reviewer) pairs that gain and that lose access to the authors."""
    unchanged_count: int
    problems: tuple[str, ...] = ()
    """The messages of the blinding checks that still do not pass, which the chair must resolve."""
    notes: tuple[str, ...] = ()


def reveal_authors(venue: LiveVenue, directory: Path, experiment: Experiment, *, apply: bool) -> RevealResult:
    _require_chair_on_v2(venue)
    if bid_stage := find_unexpired_bidding(venue):
        end_ms = get_open_interval(bid_stage)[1]
        state = "has no closing date" if end_ms == math.inf else f"is open until {format_timestamp(end_ms)}"
        raise ConfauditError(
            f"Bidding {state} ({bid_stage.id}). Nothing was revealed, because a reviewer who can read the "
            "authors could still bid. Close bidding, then reveal."
        )
    checker = ArmChecker(venue, experiment)
    if not any(checker.access.resolve_panel(paper).definite for paper in checker.papers):
        raise ConfauditError(
            "No paper has reviewers yet. Run `confaudit push --apply`, deploy that assignment on OpenReview, "
            "then reveal."
        )
    grantees = {paper.id: checker.find_single_blind_ids(paper) for paper in checker.papers}
    changes = GrantUpdater(venue, directory).set_grants(checker.papers, grantees, apply=apply)
    # `set_grants` has updated `venue`, so these checks evaluate the new readers, even in a preview.
    problems = [
        check.message + (f" Papers: {format_truncated_list(check.papers)}." if check.papers else "")
        for check in checker.check_blinding(after_reveal=True)
        if check.status != "passed"
    ]
    notes, naming = describe_pending_resets(venue), venue.naming
    if not venue.platform.private_groups and any(
        naming.get_group_id(p.number, naming.area_chairs_name) in (p.field_readers.get("authors") or ())
        for p in checker.papers
    ):
        notes.append("Area chairs may read the authors, so the field's list of readers tells them the arms.")
    result = _summarize_changes(changes, len(checker.papers), applied=apply, undo=False)
    return replace(result, problems=tuple(dict.fromkeys(problems)), notes=tuple(notes))


def undo_reveal(venue: LiveVenue, directory: Path, *, apply: bool) -> RevealResult:
    """Remove the readers that the journal in `directory` records, also on withdrawn and decided papers."""
    _require_chair_on_v2(venue)
    updater = GrantUpdater(venue, directory)
    if updater.journal.is_new:
        raise ConfauditError(
            f"{directory} has no record of a reveal. Give the directory that was used for it."
        )
    changes = updater.set_grants(venue.submissions, None, apply=apply)
    return _summarize_changes(changes, len(venue.submissions), applied=apply, undo=True)


def _require_chair_on_v2(venue: LiveVenue) -> None:
    venue.require_v2("reveal")
    venue.require_chair("change the readers of the author fields")


def _summarize_changes(changes: list[Change], paper_count: int, *, applied: bool, undo: bool) -> RevealResult:
    paper_ids = tuple(change.paper.paper_id for change in changes)
    granted_count = sum(change.granted_count for change in changes)
    revoked_count = sum(change.revoked_count for change in changes)
    return RevealResult(applied, undo, paper_ids, granted_count, revoked_count, paper_count - len(paper_ids))
