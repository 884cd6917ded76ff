"""Select and run the checks for the venue's current phase."""

from confaudit.experiment.storage import Experiment
from confaudit.experiment.verification import Check
from confaudit.platforms.openreview.blinding.access import AccessResolver
from confaudit.platforms.openreview.blinding.arm_checks import ArmChecker
from confaudit.platforms.openreview.blinding.checks import check_bidding, check_preconditions
from confaudit.platforms.openreview.blinding.schedule_checks import check_schedule, describe_review_deadline
from confaudit.platforms.openreview.invitations import find_unexpired_bidding
from confaudit.platforms.openreview.live_venue import LiveVenue


def verify_blinding(
    venue: LiveVenue, experiment: Experiment | None, *, is_frozen: bool
) -> tuple[list[Check], list[str]]:
    """Return the checks' results and notes for the chair. If `is_frozen`, skip the checks on discussion."""
    venue.require_v2("verify")
    if unmet_precondition := check_preconditions(venue):
        return [unmet_precondition], []
    if not experiment:
        access = AccessResolver(venue)
        checks, notes = check_bidding(access), [access.describe_pdf_access()]
        if not find_unexpired_bidding(venue):
            notes.append("Bidding is not open, so this shows what reviewers see now, not what bidders saw.")
        return checks, notes
    checker = ArmChecker(venue, experiment)
    checks = [*checker.check_blinding(), checker.check_assignment()]
    notes = [checker.access.describe_pdf_access()]
    if not is_frozen:
        checks += [checker.check_replies(), *check_schedule(venue, checker.find_mixed_papers())]
        notes.append(describe_review_deadline(venue))
    return checks, notes
