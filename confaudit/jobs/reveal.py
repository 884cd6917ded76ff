"""Reveal the authors' names to the single-blind arm on OpenReview."""

from pathlib import Path

from confaudit.errors import ConfauditError
from confaudit.experiment.storage import read_experiment
from confaudit.platforms.openreview.blinding.reveal import RevealResult, reveal_authors, undo_reveal
from confaudit.platforms.openreview.client.login import Login
from confaudit.platforms.openreview.live_venue import open_venue
from confaudit.platforms.openreview.settings import read_platform
from confaudit.progress import show_progress


def reveal(
    folder: str | Path, *, apply: bool = False, undo: bool = False, login: Login | None = None
) -> RevealResult:
    """Grant exactly each paper's SB reviewers read access to its authors; with `undo`, revoke it.

    Nothing changes unless `apply` is True. A repeated call restores the grants that OpenReview has reset.
    """
    directory = Path(folder)
    platform = read_platform(directory)
    if undo:
        with open_venue(platform, login) as venue:
            return undo_reveal(venue, directory, apply=apply)
    if not (experiment := read_experiment(directory)):
        raise ConfauditError(f"{directory} has no arms yet. Run `confaudit randomize {directory}` first.")
    experiment.get_validated_arms()  # Reject an edited plan or arms.csv before logging in.
    with open_venue(platform, login) as venue, show_progress("Computing the readers of the author fields"):
        return reveal_authors(venue, directory, experiment, apply=apply)
