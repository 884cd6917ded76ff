"""Draw the arms, and write the plan."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from confaudit.assignment.problem import AssignmentOptions
from confaudit.errors import ConfauditError
from confaudit.experiment.designs.draw import Draw
from confaudit.experiment.designs.registry import DEFAULT_DESIGN, DESIGNS, DesignName, Outcome, draw_arms
from confaudit.experiment.plan import Plan
from confaudit.experiment.randomization import draw_latecomer_arms, plan_experiment, validate_plan_inputs
from confaudit.experiment.serialization import EXPERIMENT_DIRECTORY
from confaudit.experiment.storage import ensure_no_plan, read_experiment, write_experiment, write_latecomers
from confaudit.experiment.verification import get_bidding_status, read_verifications
from confaudit.jobs.load import VenueSource, load_context
from confaudit.jobs.power import apply_default_bias
from confaudit.progress import show_progress
from confaudit.report.preregistration import render_preregistration
from confaudit.simulation.fitting import fit_noise_parameters, fit_size_parameters, has_estimable_noise
from confaudit.simulation.power import estimate_power
from confaudit.simulation.scenario import Scenario
from confaudit.stats.intervals import ALPHA
from confaudit.venue.column_parsers import parse_column
from confaudit.venue.model import Venue
from confaudit.venue.schema import REVIEWERS
from confaudit.venue.storage.directory import find_table_file, read_venue

PREREGISTRATION_FILE = "preregistration.html"


@dataclass(frozen=True)
class Randomization:
    digest: str
    """The SHA-256 of plan.json, to publish before any review exists."""
    arms: pd.DataFrame = field(repr=False)
    """reviewer, arm."""
    assignments: pd.DataFrame = field(repr=False)
    """paper, reviewer."""
    splits: dict[str, int]
    """The number of papers by their SB + DB reviewers, such as `2+2`."""
    reserve_count: int
    power: str
    """A sentence on whether the experiment is worth running."""
    plan: Plan = field(repr=False)
    preregistration: Path | None
    """None after a dry run, which writes nothing."""


def randomize(
    folder: str | Path,
    *,
    design: DesignName = DEFAULT_DESIGN,
    seed: int | None = None,
    outcome: Outcome | None = None,
    alpha: float = ALPHA,
    like: VenueSource | None = None,
    dry_run: bool = False,
    reviews_per_paper: int | None = None,
    max_papers: int | None = None,
    min_papers: int | None = None,
    bid_weight: float | None = None,
    affinity_weight: float | None = None,
) -> Randomization:
    """Draw an arm for every reviewer, and write the plan under `experiment/`. A plan is never overwritten.

    `seed` defaults to a value from the operating system. `like` is a finished venue, such as last year's,
    whose noise the power estimate assumes. The options of `assign` apply to designs that make an assignment.
    """
    if design not in DESIGNS:
        raise ConfauditError(f"There is no design {design!r}. Choose one of {', '.join(DESIGNS)}.")
    directory, outcome = Path(folder), DESIGNS[design].resolve_outcome(outcome)
    ensure_no_plan(directory)
    with show_progress("Reading the venue"):
        venue = read_venue(directory, DESIGNS[design].get_tables(bool(find_table_file(directory, REVIEWERS))))
    validate_plan_inputs(venue, outcome, alpha)
    seed = secrets.randbits(128) if seed is None else seed
    options = AssignmentOptions(reviews_per_paper, max_papers, min_papers, bid_weight, affinity_weight)
    with show_progress("Drawing the arms"):
        draw = draw_arms(venue, design, options, np.random.default_rng(seed))
    bidding = get_bidding_status(read_verifications(directory))
    experiment = plan_experiment(
        venue, draw, design=design, outcome=outcome, alpha=alpha, bidding=bidding, seed=seed
    )
    power = _describe_power(venue, experiment.plan, draw.assignments, like)
    if not dry_run:
        page = render_preregistration(
            experiment.plan, experiment.digest, power, lower_is_better=venue.config.lower_is_better
        )
        write_experiment(directory, experiment, {PREREGISTRATION_FILE: page})
    return Randomization(
        digest=experiment.digest,
        arms=experiment.arms_table,
        assignments=draw.assignments,
        splits=_count_splits(draw),
        reserve_count=len(draw.reviewers) - draw.assignments["reviewer"].nunique(),
        power=power,
        plan=experiment.plan,
        preregistration=None if dry_run else directory / EXPERIMENT_DIRECTORY / PREREGISTRATION_FILE,
    )


def add_latecomers(folder: str | Path, reviewers: Iterable[str]) -> pd.DataFrame:
    """Draw an arm for each of `reviewers`, who joined after the draw. Existing arms do not change."""
    directory = Path(folder)
    if (experiment := read_experiment(directory)) is None:
        raise ConfauditError(f"{directory} has no plan. Add the reviewers to reviewers.csv, then randomize.")
    previous_count = len(experiment.get_validated_arms())
    names = pd.Series([reviewers] if isinstance(reviewers, str) else list(reviewers), name="reviewer")
    venue = read_venue(directory, ("authors", "reviewers"))
    experiment = draw_latecomer_arms(experiment, venue, parse_column(names, "person", "latecomers").dropna())
    write_latecomers(directory, experiment)
    return experiment.arms.iloc[previous_count:].reset_index()


def _count_splits(draw: Draw) -> dict[str, int]:
    single_blind = pd.Series(draw.single_blind[draw.reviewers.get_indexer(draw.assignments["reviewer"])])
    panels = single_blind.groupby(draw.assignments["paper"].to_numpy()).agg(["sum", "size"])
    return {f"{sb}+{size - sb}": count for (sb, size), count in panels.value_counts().items()}


def _describe_power(
    venue: Venue, plan: Plan, assignments: pd.DataFrame, reference_source: VenueSource | None
) -> str:
    scenario, noise_source = Scenario(), "a typical 10-point scale"
    if reference_source is not None:
        reference = load_context(reference_source)
        if not has_estimable_noise(reference):
            raise ConfauditError(
                f"--like: {reference.venue.name} has too few papers with differing scores to estimate the "
                "noise. Give another venue, or omit --like."
            )
        scenario, noise_source = fit_noise_parameters(reference, scenario), reference.venue.name
    scenario = apply_default_bias(fit_size_parameters(venue, scenario, assignments))
    study = estimate_power(scenario, {plan.design: (plan.analysis,)}, alpha=plan.alpha)
    return study.add_noise_assumption(noise_source).sentence
