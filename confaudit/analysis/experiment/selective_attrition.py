"""Findings of the attrition test, and its consequences for the other tests of the same property."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from confaudit.analysis.context import Context
from confaudit.analysis.experiment.dataset import ExperimentDataset
from confaudit.analysis.experiment.details import RECORDS
from confaudit.analysis.experiment.effect_findings import FindingBuilder
from confaudit.analysis.findings import Finding
from confaudit.experiment.delivery import is_delivered
from confaudit.experiment.storage import Experiment
from confaudit.stats.experiment.attrition import compute_selection_margin, run_attrition_test
from confaudit.stats.experiment.randomization import Randomization

_COIN_ALLOCATION_COUNT = 2000
_ATTRITION_REASON = (
    "The two arms differ in which of these papers' reviews they delivered, and that alone could produce this "
    "result. The interval is widened to allow for the missing reviews."
)


def get_randomization(experiment: Experiment) -> Randomization:
    """Return the drawn arms and the plan's candidates or, if it has none, a coin for each reviewer."""
    single_blind = (experiment.arms == "SB").to_numpy()[: len(experiment.arms) - len(experiment.latecomers)]
    if experiment.plan.candidates:
        return Randomization(single_blind, experiment.candidates)
    # A hash, unlike a library's random stream, gives the same coins in every version.
    coins = hashlib.shake_128(b"coins").digest(_COIN_ALLOCATION_COUNT * -(-len(single_blind) // 8))
    packed = np.frombuffer(coins, np.uint8).reshape(_COIN_ALLOCATION_COUNT, -1)
    return Randomization(single_blind, np.unpackbits(packed, axis=1, count=len(single_blind)).view(bool))


def build_attrition_findings(
    context: Context, experiment: Experiment, dataset: ExperimentDataset, names: Sequence[str], min_size: int
) -> list[Finding]:
    """Return a finding for each of the properties `names`, or none if every planned review was delivered."""
    reviews = dataset.reviews
    # A planned test on votes drops the reviews without a vote, which selects as a missing review does.
    if experiment.plan.outcome == "votes" and reviews["vote"].notna().any():
        reviews = reviews.dropna(subset="vote")
    is_missing = ~is_delivered(experiment, reviews, context.venue)
    if not is_missing.any():
        return []
    planned, groups = experiment.planned_pairs, []
    paper = dataset.properties.index.get_indexer(planned["paper"])
    for masks in map(dataset.get_group_masks, names):
        is_testable = min(mask.sum() for mask in masks) >= min_size
        groups.append((masks[0][paper] & is_testable, masks[1][paper] & is_testable))
    reviewer = experiment.arms.index.get_indexer(planned["reviewer"])
    effects = run_attrition_test(
        reviewer, is_missing, groups, get_randomization(experiment), alpha=dataset.alpha
    )
    return list(
        map(FindingBuilder(context.venue.name, dataset.alpha).build_attrition, names, effects, strict=True)
    )


def adjust_for_attrition(finding: Finding, attrition: Finding, value_range: float) -> Finding:
    """If `attrition` is significant, widen the interval of `finding`, which is then at most explainable."""
    if attrition.verdict != "association" or finding.ci_low is None or finding.ci_high is None:
        return finding
    margin = compute_selection_margin(attrition.ci_low or 0, attrition.ci_high or 0, value_range)
    limit = 1 if finding.analysis == "disagreement" else 2 * value_range
    finding = replace(
        finding, ci_low=max(finding.ci_low - margin, -limit), ci_high=min(finding.ci_high + margin, limit)
    )
    if finding.verdict == "inconclusive":
        return finding
    details = finding.get_details(RECORDS[finding.analysis][0])
    details = msgspec.structs.replace(details, reason=_ATTRITION_REASON, explained_by="attrition")
    return replace(finding, verdict="explainable", details=details.to_dict())
