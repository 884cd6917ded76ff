"""The status of the planned reviews, by arm and group."""

import numpy as np
import pandas as pd

from confaudit.analysis.context import Context
from confaudit.analysis.experiment.dataset import ExperimentDataset
from confaudit.analysis.experiment.details import AttritionDetails, AttritionRow
from confaudit.analysis.findings import Finding, create_too_few_finding
from confaudit.experiment.delivery import get_current_assignments, is_delivered
from confaudit.experiment.storage import Experiment
from confaudit.stats.jackknife import estimate_clustered_share
from confaudit.venue.pairs import is_member

_STATUSES = ("analysed", "withdrawn", "replaced", "no_show", "unplanned")


def compute_attrition(context: Context, experiment: Experiment, dataset: ExperimentDataset) -> Finding:
    """Return the share of planned reviews that were analysed, with counts by the primary property.

    A review of a paper that was withdrawn afterwards is still analysed: authors withdraw because of their
    scores, so dropping it would select on the outcome. The interval is clustered by reviewer.
    """
    venue, planned, min_group_size = context.venue, experiment.planned_pairs, context.min_group_size
    primary = dataset.planned_properties[0]
    arms = planned["reviewer"].drop_duplicates().map(experiment.arms)
    if min(planned["paper"].nunique(), (arms == "SB").sum(), (arms == "DB").sum()) < min_group_size:
        reason = f"It needs {min_group_size} papers, and as many reviewers in each arm."
        return create_too_few_finding(venue.name, "attrition", primary, reason)
    delivered = is_delivered(experiment, dataset.reviews, venue)
    withdrawn = ~planned["paper"].isin(venue.paper_ids[venue.is_active]).to_numpy()
    replaced = ~is_member(planned, get_current_assignments(venue, experiment))
    reviews = planned.assign(status=np.select([delivered, withdrawn, replaced], _STATUSES[:3], "no_show"))
    unplanned = dataset.excluded_reviews[["paper", "reviewer"]].assign(status="unplanned")
    reviews = pd.concat([reviews, unplanned], ignore_index=True)

    papers = dataset.properties.index.union(reviews["paper"].unique())
    group = reviews["paper"].map(_label_groups(dataset.properties[primary].reindex(papers), min_group_size))
    arm = reviews["reviewer"].map(experiment.arms).fillna("none")
    # A row for a few replacement reviewers would reveal which group their papers are in.
    if reviews["reviewer"][arm == "none"].nunique() < min_group_size:
        group = group.mask(arm == "none", "all")
    counts = reviews.groupby([arm.rename("arm"), group.rename("group"), "status"]).size()
    table = counts.unstack(fill_value=0).reindex(columns=_STATUSES, fill_value=0).sort_index(ascending=False)
    table["planned"] = table.drop(columns="unplanned").sum(axis=1)
    details = AttritionDetails(rows=[AttritionRow(**row) for row in table.reset_index().to_dict("records")])
    share = estimate_clustered_share(delivered.astype(float), pd.factorize(planned["reviewer"])[0])
    return Finding(venue.name, "attrition", primary, *share, n=len(planned), details=details.to_dict())


def _label_groups(values: pd.Series, min_group_size: int) -> pd.Series:
    """Return each paper's `AttritionRow.group`. A group below `min_group_size` is pooled with the next."""
    labels = np.where(values.isna(), "unknown", np.where(values.fillna(False), "yes", "no"))
    groups = pd.Series(labels, values.index)
    if groups.value_counts().min() < min_group_size:
        groups = groups.where(groups == "yes", "no_or_unknown")
    return groups if groups.value_counts().min() >= min_group_size else pd.Series("all", values.index)
