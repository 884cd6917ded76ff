"""Run a whole experiment and audit on a simulated venue with known effects."""

from dataclasses import replace
from itertools import chain, count
from pathlib import Path

import numpy as np

from confaudit.analysis.findings import Audit
from confaudit.errors import ConfauditError
from confaudit.jobs.assign import assign
from confaudit.jobs.audit import audit
from confaudit.jobs.freeze import freeze
from confaudit.jobs.randomize import randomize
from confaudit.progress import show_progress
from confaudit.report.html import write_report
from confaudit.report.json import write_json
from confaudit.simulation.scenario import Scenario, draw_ground_truth
from confaudit.simulation.venues import (
    add_decisions,
    add_reviews,
    build_reviewer_ids,
    draw_preferences,
    draw_submissions,
    simulate_discussion,
)
from confaudit.venue.storage.directory import write_venue

REPORT_FILE = "report.html"
_SCENARIO = Scenario(papers=800, reviewers=640, bias=0.6, no_shows=0.03, chair_reading=0.6)
_GROUND_TRUTH_NOTE = (
    f"This venue is simulated, so the truth is known. Reviewers who see the authors add {_SCENARIO.bias} "
    f"points for famous ones, whose papers are also truly {_SCENARIO.group_quality:g} point better. Gender "
    "makes no difference. Area chairs are fair, but they read the papers as well as the scores."
)


def find_unused_directory() -> Path:
    """Return the first of confaudit-demo, confaudit-demo-2 and so on that does not exist."""
    names = chain(["confaudit-demo"], (f"confaudit-demo-{number}" for number in count(2)))
    return next(path for path in map(Path, names) if not path.exists())


def demo(out: str | Path, *, seed: int = 0) -> Audit:
    """Write the venue directory `venue`, report.html and findings.json in `out`, a new or empty directory."""
    out = Path(out)
    if out.exists() and any(out.iterdir()):
        raise ConfauditError(f"{out} is not empty. Remove it, or choose another directory with --out.")
    venue_directory, rng = out / "venue", np.random.default_rng(seed)
    with show_progress("Running the demo", 4) as advance:
        truth = draw_ground_truth(_SCENARIO, rng)
        venue = draw_submissions(_SCENARIO, truth, rng, "DemoConf").replace(
            None, **draw_preferences(_SCENARIO, rng)
        )
        write_venue(venue, venue_directory)
        assign(venue_directory, reviews_per_paper=_SCENARIO.reviews_per_paper, max_papers=6)
        advance(1)

        randomization = randomize(venue_directory, seed=seed)
        arms = randomization.arms.set_index("reviewer")["arm"].reindex(build_reviewer_ids(_SCENARIO))
        advance(1)

        venue = venue.replace(assignments=randomization.assignments)
        venue = add_reviews(venue, _SCENARIO, truth, (arms == "SB").to_numpy(), rng)
        write_venue(venue, venue_directory)
        freeze(venue_directory)
        write_venue(add_decisions(simulate_discussion(venue, rng), _SCENARIO, truth, rng), venue_directory)
        result = replace(audit(venue_directory, seed=seed), notes=(_GROUND_TRUTH_NOTE,))
        advance(1)

        write_json(result, out / "findings.json")
        write_report(result, out / REPORT_FILE)
    return result
