"""Match submitted reviews and current assignments to an experiment's plan."""

import pandas as pd

from confaudit.arrays import BoolArray
from confaudit.experiment.storage import Experiment, compute_pairs_digest
from confaudit.venue.identities import resolve_identities
from confaudit.venue.model import Venue
from confaudit.venue.pairs import is_member


def is_delivered(experiment: Experiment, reviews: pd.DataFrame, venue: Venue) -> BoolArray:
    """For each planned review, whether `reviews` has it, under the reviewer's id or email in `venue`."""
    return is_member(experiment.planned_pairs, normalize_reviewer_ids(reviews, venue, experiment))


def normalize_reviewer_ids(reviews: pd.DataFrame, venue: Venue, experiment: Experiment) -> pd.DataFrame:
    """Return `reviews` with each reviewer's alias in reviewers.csv (id or email) replaced by the plan's."""
    if not venue.has_data("reviewers", "email") or "reviewer" not in reviews:
        return reviews
    if reviews["reviewer"].isin(experiment.arms.index).all():
        return reviews
    aliases = pd.Series(pd.concat([venue.reviewers["reviewer"], venue.reviewers["email"]]).dropna().unique())
    persons, is_planned = resolve_identities(venue, aliases), aliases.isin(experiment.arms.index)
    planned_names = persons[~is_planned].map(aliases[is_planned].groupby(persons).first())
    names = reviews["reviewer"].map(planned_names.set_axis(aliases[~is_planned])).astype("str")
    # A reviewer who reviewed a paper under both aliases has one planned review of it, not two.
    is_renamed = names.notna() & ~is_member(reviews.assign(reviewer=names), reviews)
    return reviews.assign(reviewer=names.where(is_renamed, reviews["reviewer"]))


def get_current_assignments(venue: Venue, experiment: Experiment) -> pd.DataFrame:
    """Return `venue.assignments` if it has changed since the draw, else `experiment.assignments`."""
    if venue.assignments.empty or venue.assignments.equals(experiment.assignments):
        return experiment.assignments
    has_changed = compute_pairs_digest(venue.assignments) != experiment.plan.venue_assignments_sha256
    return venue.assignments if has_changed else experiment.assignments
