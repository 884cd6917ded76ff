"""Propose a venue directory's assignment on OpenReview."""

from pathlib import Path

from confaudit.errors import ConfauditError
from confaudit.experiment.storage import read_experiment
from confaudit.platforms.openreview.client.login import Login
from confaudit.platforms.openreview.live_venue import open_venue
from confaudit.platforms.openreview.push.proposal import Proposal, PushResult
from confaudit.platforms.openreview.settings import read_platform
from confaudit.progress import show_progress
from confaudit.venue.storage.directory import read_venue


def push(
    folder: str | Path, *, apply: bool = False, title: str = "confaudit", login: Login | None = None
) -> PushResult:
    """Post the experiment's assignment (before the draw, assignments.csv) as the proposal `title`.

    Nothing changes unless `apply` is True. Only the diff is posted, so it is safe to repeat and to interrupt.
    """
    directory = Path(folder)
    platform, experiment = read_platform(directory), read_experiment(directory)
    assignments = (experiment or read_venue(directory, ("papers", "assignments"))).assignments
    if assignments.empty:
        raise ConfauditError(f"{directory} has no assignment. Run `confaudit assign {directory}` first.")
    with open_venue(platform, login) as venue, show_progress("Comparing the assignment with OpenReview's"):
        proposal = Proposal(venue, directory, assignments, title)
        if not experiment:
            proposal.notes.append(
                "No arms are drawn yet. If you plan an experiment, run `confaudit randomize` first."
            )
        return proposal.push_assignment(apply=apply)
