"""The reviews and properties that an experiment's tests use, and the changes since its plan."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from confaudit.analysis.context import Context
from confaudit.analysis.initial_scores import select_initial_scores
from confaudit.arrays import BoolArray
from confaudit.errors import ConfauditError
from confaudit.experiment.delivery import get_current_assignments, is_delivered, normalize_reviewer_ids
from confaudit.experiment.storage import PLAN_FILE, Experiment
from confaudit.stats.intervals import ALPHA
from confaudit.venue.pairs import is_member

UNMATCHED_REVIEWERS_REASON = (
    "Most reviews are not by the reviewers whom the plan names for their papers. Give each reviewer "
    "in reviews.csv the id that they have in experiment/arms.csv."
)
_MAX_OUTSTANDING_SHARE = 0.1


@dataclass(frozen=True, kw_only=True)
class ExperimentDataset:
    reviews: pd.DataFrame
    """The analysed reviews: paper, reviewer, score, vote (may be missing) and single_blind."""
    excluded_reviews: pd.DataFrame
    """Late or replacement reviews or, without a plan, those with no arm or no reviewer."""
    properties: pd.DataFrame
    """By paper. The planned properties come first, with their values at the draw."""
    planned_properties: tuple[str, ...]
    design: str | None
    planned_test: str | None
    """The one analysis whose findings may have the verdict `bias`."""
    alpha: float
    accept_score: float | None

    def get_group_masks(self, name: str) -> tuple[BoolArray, BoolArray]:
        """Return, by paper, whether the property `name` is yes and whether it is no."""
        values = self.properties[name]
        return values.to_numpy(bool, na_value=False), (~values).to_numpy(bool, na_value=False)


def get_submitted_reviews(context: Context) -> pd.DataFrame:
    """Return the frozen reviews if there are any, because discussion may mix the arms in later ones."""
    reviews = context.freeze.reviews if context.freeze else context.venue.reviews
    return (
        normalize_reviewer_ids(reviews, context.venue, context.experiment) if context.experiment else reviews
    )


def find_outstanding_reviews(context: Context, experiment: Experiment) -> str | None:
    """Return the next step if reviewing is still under way. Testing as reviews arrive is repeated testing."""
    if context.freeze:
        return None
    venue = context.venue
    delivered = is_delivered(experiment, venue.reviews, venue)
    is_due = experiment.planned_pairs["paper"].isin(venue.paper_ids[venue.is_active]).to_numpy()
    if (is_due & ~delivered).sum() <= _MAX_OUTSTANDING_SHARE * len(delivered):
        return None
    if 2 * delivered.sum() < len(venue.reviews):
        return UNMATCHED_REVIEWERS_REASON
    return (
        "More than a tenth of the planned reviews are outstanding, and testing while they arrive would raise "
        "false alarms. When reviewing has ended, run `confaudit freeze`, and then test."
    )


def build_dataset(context: Context) -> ExperimentDataset:
    venue, experiment, reviews = (
        context.venue,
        context.experiment,
        select_initial_scores(get_submitted_reviews(context)),
    )
    properties, accept_score = venue.properties, venue.config.accept_score
    if experiment is None:
        plan, arms = None, reviews["arm"]
        is_included = arms.notna() & reviews["reviewer"].notna()
        planned_test = "disagreement" if venue.config.design else None
    elif not experiment.plan.properties:
        raise ConfauditError(f"{PLAN_FILE} has no properties to test. Restore it from your backup.")
    else:
        plan, arms = experiment.plan, reviews["reviewer"].map(experiment.arms)
        is_included = arms.notna() & is_member(reviews, experiment.planned_pairs)
        planned_test = None if experiment.is_plan_edited else plan.analysis
        accept_score = accept_score if plan.accept_score is None else plan.accept_score
        properties = experiment.properties.join(properties.drop(columns=[*plan.properties], errors="ignore"))
    meets_threshold = (
        pd.NA if accept_score is None else reviews["score"] >= accept_score * venue.config.score_sign
    )
    votes = pd.Series(meets_threshold, reviews.index, "boolean")
    if "recommend" in reviews:
        votes = reviews["recommend"].fillna(votes)
    voted_reviews = reviews[["paper", "reviewer", "score"]].assign(vote=votes, single_blind=arms == "SB")
    return ExperimentDataset(
        reviews=voted_reviews[is_included].reset_index(drop=True),
        excluded_reviews=reviews[~is_included],
        properties=properties,
        planned_properties=tuple(plan.properties if plan else properties),
        design=plan.design if plan else venue.config.design,
        planned_test=planned_test,
        alpha=plan.alpha if plan else ALPHA,
        accept_score=accept_score,
    )


def describe_plan_changes(context: Context, experiment: Experiment) -> Iterator[str]:
    """Yield a sentence for each deviation from the plan. No sentence names a paper or a person."""
    venue, plan = context.venue, experiment.plan
    if experiment.is_plan_edited:
        yield "plan.json has been edited since the draw, so no analysis counts as planned."
    for name, planned_property in plan.properties.items():
        if name not in venue.properties:
            yield f"The property {name} was removed from the config. It is tested as planned."
            continue
        if venue.config.properties[name] != planned_property.rule:
            yield f"The rule of the property {name} has changed. It is tested as planned."
        old_values = experiment.properties[name]
        new_values = venue.properties[name].reindex(old_values.index)
        is_changed = (old_values != new_values).fillna(old_values.isna() != new_values.isna())
        if count := int((is_changed & old_values.index.isin(venue.paper_ids)).sum()):
            yield f"The property {name} has changed for {count:,} of the papers. Its planned values are used."
    for name in venue.properties.columns.difference(list(plan.properties)):
        yield f"The property {name} was added after the draw, so its tests are unplanned."
    if venue.config.accept_score != plan.accept_score:
        if plan.accept_score is None:
            yield "The accept score has changed. It was not in the plan."
        else:
            yield f"The accept score has changed. The planned {plan.accept_score:g} is used."

    assignments = get_current_assignments(venue, experiment)
    retained_count = int(is_member(experiment.planned_pairs, assignments).sum())
    removed, added = len(experiment.planned_pairs) - retained_count, len(assignments) - retained_count
    if removed or added:
        yield f"The assignment has changed: {removed:,} removed, {added:,} added. Only planned reviews count."
    if latecomer_count := len(experiment.latecomers):
        yield f"Latecomers given an arm by a coin: {latecomer_count:,}. Their reviews are left out."

    reviews = get_submitted_reviews(context).reindex(columns=["reviewer", "arm"]).dropna()
    drawn_arms = reviews["reviewer"].map(experiment.arms)
    is_switched = drawn_arms.notna() & (drawn_arms != reviews["arm"])
    if count := len({*experiment.mismatched_reviewers, *reviews["reviewer"][is_switched]}):
        yield f"Reviewers now listed in another arm: {count:,}. Each counts in the arm that was drawn."
    if context.freeze and context.freeze.previous_freeze_count:
        yield (
            f"The reviews were frozen {context.freeze.previous_freeze_count + 1} times. The last copy is "
            "used."
        )
