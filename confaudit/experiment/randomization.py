"""Build the plan from a draw, and draw arms for reviewers who join later."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from confaudit.errors import ConfauditError, format_truncated_list
from confaudit.experiment.designs.draw import Draw
from confaudit.experiment.designs.registry import DESIGNS, Outcome
from confaudit.experiment.plan import Bidding, Plan, PlannedProperty
from confaudit.experiment.serialization import encode_record, get_timestamp
from confaudit.experiment.storage import Experiment, Latecomer, compute_pairs_digest, pack_candidates
from confaudit.venue.config import CONFIG_FILE
from confaudit.venue.identities import build_identity_index, resolve_identities
from confaudit.venue.model import Venue
from confaudit.version import __version__


def validate_plan_inputs(venue: Venue, outcome: Outcome, alpha: float) -> None:
    """Raise if the planned test could never give a result, because a plan cannot be changed later."""
    if not 0.001 <= alpha <= 0.2:
        raise ConfauditError(f"alpha is {alpha}, but must be between 0.001 and 0.2. The usual level is 0.05.")
    if len(venue.reviews):
        raise ConfauditError(
            f"{venue.origins['reviews'].source} already contains reviews, but arms must be drawn before any "
            "review exists. If they are last year's, move them to a separate directory."
        )
    if not venue.config.properties:
        raise ConfauditError(
            f"{CONFIG_FILE} has no property, so the plan would have nothing to test. Add a [properties.NAME] "
            "section first; see docs/properties.md."
        )
    primary = venue.properties.iloc[:, 0]
    if primary.nunique() < 2:
        raise ConfauditError(
            f"{CONFIG_FILE}: the primary property {primary.name!r} must be yes for some papers and no for "
            "others. Correct its rule or its column; `confaudit check` shows the counts."
        )
    if outcome == "votes" and venue.config.accept_score is None:
        raise ConfauditError(
            f"{CONFIG_FILE} has no accept_score, which a test on votes requires. Set it to the lowest score "
            "that recommends acceptance."
        )


def plan_experiment(
    venue: Venue, draw: Draw, *, design: str, outcome: Outcome, alpha: float, bidding: Bidding, seed: int
) -> Experiment:
    panels: dict[str, list[str]] = {}
    for paper, reviewer in draw.assignments[["paper", "reviewer"]].to_numpy().tolist():
        panels.setdefault(paper, []).append(reviewer)
    values = venue.properties[venue.paper_ids.isin(list(panels))]

    def select_papers(mask: pd.Series) -> tuple[str, ...]:
        return tuple(values.index[mask.fillna(False)])

    packed = None
    if draw.candidates is not None:
        packed = pack_candidates(draw.candidates[:, (~draw.single_blind).argsort(kind="stable")])
    plan = Plan(
        confaudit=__version__,
        created=get_timestamp(),
        venue=venue.name,
        design=DESIGNS[design].name,
        test=DESIGNS[design].planned_test,
        outcome=outcome,
        alpha=alpha,
        accept_score=venue.config.accept_score,
        bidding=bidding,
        seed=str(seed),
        candidates=0 if draw.candidates is None else len(draw.candidates),
        candidates_sha256=None if packed is None else hashlib.sha256(packed).hexdigest(),
        venue_assignments_sha256=compute_pairs_digest(venue.assignments),
        properties={
            name: PlannedProperty(rule, select_papers(values[name]), select_papers(~values[name]))
            for name, rule in venue.config.properties.items()
        },
        single_blind=tuple(draw.reviewers[draw.single_blind]),
        double_blind=tuple(draw.reviewers[~draw.single_blind]),
        assignments={paper: tuple(reviewers) for paper, reviewers in panels.items()},
        pairs=() if draw.pairs is None else tuple(draw.pairs[["paper", "sb", "db"]].itertuples(False, None)),
    )
    return Experiment(plan, hashlib.sha256(encode_record(plan)).hexdigest(), draw.assignments, packed)


def draw_latecomer_arms(experiment: Experiment, venue: Venue, reviewers: Iterable[str]) -> Experiment:
    """Add `reviewers` to `experiment`. An arm is a hash of the seed and the id, so it cannot be redrawn."""
    if venue.has_data("reviewers"):
        build_identity_index(venue)  # Raises if one person has two rows, and so could get two arms.
    new_reviewers, latecomers = list(dict.fromkeys(reviewers)), list(experiment.latecomers)
    names = pd.Series([*experiment.arms.index, *new_reviewers], dtype="str")
    if duplicates := names[resolve_identities(venue, names).duplicated()].tolist():
        raise ConfauditError(
            f"Already in an arm, under this or another name: {format_truncated_list(duplicates)}. An arm "
            "cannot be changed. Add only new reviewers."
        )
    for reviewer in new_reviewers:
        digest = hashlib.sha256(f"{experiment.plan.seed}:{reviewer}".encode()).digest()
        latecomers.append(Latecomer(reviewer, "SB" if digest[0] % 2 else "DB", get_timestamp()))
    return replace(experiment, latecomers=tuple(latecomers))
