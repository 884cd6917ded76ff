"""Measure the hypothesis tests' error rates by simulation."""

from confaudit.errors import ConfauditError, format_truncated_list
from confaudit.simulation.runner import SimulationResult, run_studies
from confaudit.simulation.studies import STUDIES


def simulate(*studies: str, runs: int = 200, seed: int = 0, jobs: int = -1) -> SimulationResult:
    """Run the studies whose names start with one of `studies`, such as `figure-2`; by default, all."""
    if runs < 1:
        raise ConfauditError(f"--runs is {runs}. Give a number of at least 1.")
    if jobs == 0:
        raise ConfauditError("--jobs is 0. Give a number of processes, or -1 for all cores.")
    if unmatched := [prefix for prefix in studies if not any(name.startswith(prefix) for name in STUDIES)]:
        raise ConfauditError(
            f"There is no study {format_truncated_list(unmatched)}. Choose from {', '.join(STUDIES)}."
        )
    selected_studies = [study for name, study in STUDIES.items() if name.startswith(studies or "")]
    return run_studies(selected_studies, runs=runs, seed=seed, jobs=jobs)
