"""Run an experiment's hypothesis tests and build their findings. Only the planned test can report `bias`."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import msgspec
import numpy as np
import pandas as pd

from confaudit.analysis.context import Context
from confaudit.analysis.disclosure.suppression import format_public_count, select_publishable_groups
from confaudit.analysis.experiment.dataset import UNMATCHED_REVIEWERS_REASON, ExperimentDataset
from confaudit.analysis.experiment.details import RECORDS
from confaudit.analysis.experiment.effect_findings import FindingBuilder
from confaudit.analysis.experiment.selective_attrition import (
    adjust_for_attrition,
    build_attrition_findings,
    get_randomization,
)
from confaudit.analysis.findings import MIN_GROUP_SIZE, Finding, Omission, create_too_few_finding
from confaudit.analysis.multiplicity import apply_holm_correction
from confaudit.arrays import BoolArray, IndexArray
from confaudit.experiment.designs.registry import DESIGNS, Outcome
from confaudit.experiment.storage import Experiment
from confaudit.stats.experiment.all_reviews import RandomizedReviews, estimate_arm_shift, run_all_reviews_test
from confaudit.stats.experiment.disagreement import run_disagreement_test
from confaudit.stats.experiment.matching import match_reviews
from confaudit.stats.experiment.panels import Panels
from confaudit.stats.experiment.tomkins import run_tomkins_test
from confaudit.venue.pairs import find_pairs

type FamilyRunner = Callable[[Sequence[str], int], list[Finding]]
"""Tests the named properties with one multiplicity correction, given the minimum group size."""

_NO_VOTES_REASON = "Set accept_score in confaudit.toml, or add a recommend column to reviews.csv."


def run_hypothesis_tests(context: Context, dataset: ExperimentDataset) -> Iterator[Finding | Omission]:
    """Yield the tests' results. Where attrition differs between the arms, none has the verdict `bias`."""
    experiment, attrition = context.experiment, {}
    if experiment and not _find_untestable_reason(context, dataset) and _has_drawn_arms(experiment):
        run_family = partial(build_attrition_findings, context, experiment, dataset)
        attrition = {finding.subject: finding for finding in _apply_plan(context, dataset, run_family)}
    scores = dataset.reviews["score"]
    value_ranges = {"all_reviews": scores.max() - scores.min(), "all_reviews_votes": 1, "disagreement": 2}
    for result in _run_outcome_tests(context, dataset):
        if isinstance(result, Finding) and result.analysis in value_ranges and result.subject in attrition:
            result = adjust_for_attrition(result, attrition[result.subject], value_ranges[result.analysis])
        yield result
    yield from attrition.values()


def _run_outcome_tests(context: Context, dataset: ExperimentDataset) -> Iterator[Finding | Omission]:
    venue_name, experiment, reviews = context.venue.name, context.experiment, dataset.reviews
    if reason := _find_untestable_reason(context, dataset):
        main_test = experiment.plan.analysis if experiment else "disagreement"
        for test in dict.fromkeys([main_test, "disagreement"]):
            yield from (
                create_too_few_finding(venue_name, test, subject, reason) for subject in dataset.properties
            )
        return

    voted_reviews = reviews.dropna(subset="vote").astype({"vote": bool})
    if not experiment or DESIGNS[experiment.plan.design].planned_test != "all_reviews":
        reason = "It needs arms drawn by `confaudit randomize` with the balanced design."
        yield Omission(venue_name, "all_reviews", reason)
    elif not _has_drawn_arms(experiment):
        reason = "The arms in plan.json are not those that were drawn. Restore it from your backup."
        yield Omission(venue_name, "all_reviews", reason)
    else:
        yield from _run_all_reviews(context, experiment, dataset, "scores")
        if voted_reviews.empty:
            yield Omission(venue_name, "all_reviews_votes", _NO_VOTES_REASON)
        else:
            yield from _run_all_reviews(context, experiment, dataset, "votes")
    if voted_reviews.empty:
        yield from (Omission(venue_name, test, _NO_VOTES_REASON) for test in ("disagreement", "tomkins"))
        return
    if len(voted_reviews) < len(reviews):
        count = format_public_count(len(reviews) - len(voted_reviews), context.min_group_size, "review")
        reason = f"Left out of the tests on votes: {count} with no recommendation."
        yield Omission(venue_name, "reviews.csv", reason)

    ranks = {f"{column}_rank": _rank_by_hash(voted_reviews[column]) for column in ("paper", "reviewer")}
    voted_reviews = voted_reviews.assign(**ranks)
    tables = {name: _join_property(voted_reviews, values) for name, values in dataset.properties.items()}
    yield from _run_disagreement(context, dataset, tables)
    for name, table in tables.items():
        paper = table["paper_rank"].to_numpy()
        columns = (table[column].to_numpy() for column in ("single_blind", "score", "vote", "in_group"))
        effect = run_tomkins_test(paper, *columns, alpha=dataset.alpha, min_group_size=context.min_group_size)
        yield FindingBuilder(venue_name, dataset.alpha).build_tomkins(name, effect)


def _find_untestable_reason(context: Context, dataset: ExperimentDataset) -> str | None:
    single_blind = dataset.reviews.drop_duplicates("reviewer")["single_blind"]
    if min(single_blind.sum(), (~single_blind).sum()) >= context.min_group_size:
        return None
    if context.experiment and len(dataset.excluded_reviews) > len(dataset.reviews):
        return UNMATCHED_REVIEWERS_REASON
    return "Too few reviewers in one arm have reviewed."


def _has_drawn_arms(experiment: Experiment) -> bool:
    """Whether the plan's arms are a candidate or its complement. Any other allocation has no p-value."""
    if not experiment.is_plan_edited:
        return True
    if experiment.mismatched_reviewers or not experiment.plan.candidates:
        return False
    drawn_reviewers = [*experiment.plan.single_blind, *experiment.plan.double_blind]
    if not experiment.planned_pairs["reviewer"].isin(drawn_reviewers).all():
        return False
    reviewer_count = experiment.candidates.shape[1]
    matches = experiment.candidates == (np.arange(reviewer_count) < len(experiment.plan.single_blind))
    is_listed_once = len(experiment.arms) == reviewer_count + len(experiment.latecomers)
    return is_listed_once and bool((matches.all(axis=1) | ~matches.any(axis=1)).any())


def _apply_plan(context: Context, dataset: ExperimentDataset, run_family: FamilyRunner) -> Iterator[Finding]:
    """Run a family of tests so that the planned results depend on neither the edition nor later config edits.

    A property added later, or one so rare that only the confidential edition tests it, is corrected along
    with the planned ones. It changes none of their results, and so cannot have the verdict `bias`.
    """
    planned_names, all_names = dataset.planned_properties, tuple(dataset.properties)
    findings = run_family(planned_names, MIN_GROUP_SIZE)
    planned_findings = {f.subject: f for f in findings[: len(planned_names)] if f.verdict != "too_few"}
    if (
        findings
        and len(planned_findings) < len(all_names)
        and (all_names != planned_names or context.confidential)
    ):
        findings = run_family(all_names, context.min_group_size)
        findings[: len(all_names)] = [planned_findings.get(f.subject, f) for f in findings[: len(all_names)]]
    for finding in findings:
        if finding.analysis == dataset.planned_test and finding.subject in planned_findings:
            details = msgspec.structs.replace(finding.get_details(RECORDS[finding.analysis][0]), planned=True)
            verdict = "bias" if finding.verdict == "association" else finding.verdict
            finding = replace(finding, verdict=verdict, details=details.to_dict())
        yield finding


def _run_all_reviews(
    context: Context, experiment: Experiment, dataset: ExperimentDataset, outcome: Outcome
) -> Iterator[Finding]:
    table = dataset.reviews.dropna(subset="vote") if outcome == "votes" else dataset.reviews
    randomization = get_randomization(experiment)
    # Sorting by the plan's order makes the rounding errors independent of how reviewers are named.
    table = table.assign(
        paper=dataset.properties.index.get_indexer(table["paper"]),
        reviewer=experiment.arms.index.get_indexer(table["reviewer"]),
    ).sort_values(["paper", "reviewer"])
    panels = Panels(table["paper"].to_numpy(), table["reviewer"].to_numpy(), randomization.candidates)
    reviews = RandomizedReviews(panels, randomization, table["score"].to_numpy(float))
    if outcome == "votes":
        reviews = replace(reviews, value=table["vote"].to_numpy(float), score=reviews.value)
    masks = {name: dataset.get_group_masks(name) for name in dataset.properties}
    withheld_names = _find_disclosive_properties(reviews, masks, context.min_group_size)
    builder = FindingBuilder(context.venue.name, dataset.alpha)

    def run_family(names: Sequence[str], min_size: int) -> list[Finding]:
        effects = run_all_reviews_test(
            reviews, [masks[name] for name in names], alpha=dataset.alpha, min_group_size=min_size
        )
        arm_shift = estimate_arm_shift(reviews, alpha=dataset.alpha, min_group_size=min_size)
        findings = [
            builder.build_all_reviews(name, effect, outcome, withhold_shifts=name in withheld_names)
            for name, effect in zip(names, effects, strict=True)
        ]
        return [*findings, builder.build_arm_shift(outcome, arm_shift)]

    return _apply_plan(context, dataset, run_family)


def _find_disclosive_properties(
    reviews: RandomizedReviews, masks: Mapping[str, tuple[BoolArray, BoolArray]], min_group_size: int
) -> set[str]:
    """Return the properties whose two shifts, subtracted from the others, would reveal a small group's."""
    paper, single_blind = reviews.panels.paper, reviews.randomization.single_blind[reviews.panels.reviewer]
    papers = np.intersect1d(paper[single_blind], paper[~single_blind])
    groups = {(name, side): mask[papers] for name, pair in masks.items() for side, mask in enumerate(pair)}
    publishable_keys = select_publishable_groups(
        {("all", 0): np.ones(len(papers), dtype=bool), **groups}, min_group_size
    )
    return {name for name, side in groups if (name, side) not in publishable_keys}


def _rank_by_hash(ids: pd.Series) -> IndexArray:
    """Rank `ids` by their hash, to break ties without a seed, a score or the order of the ids."""
    codes, unique_ids = pd.factorize(ids)
    digests = [hashlib.blake2b(text.encode(), digest_size=8).digest() for text in unique_ids.tolist()]
    return np.argsort(np.argsort(np.frombuffer(b"".join(digests), ">u8"), kind="stable"))[codes]


def _join_property(reviews: pd.DataFrame, values: pd.Series) -> pd.DataFrame:
    """Return the reviews of the papers for which `values` is known, with it as the column `in_group`."""
    table = reviews.assign(in_group=values.reindex(reviews["paper"]).array)
    return table.dropna(subset="in_group").astype({"in_group": bool})


def _run_disagreement(
    context: Context, dataset: ExperimentDataset, tables: Mapping[str, pd.DataFrame]
) -> Iterator[Finding]:
    votes = {name: _match_votes(context, table) for name, table in tables.items()}
    builder = FindingBuilder(context.venue.name, dataset.alpha)

    def run_family(names: Sequence[str], min_size: int) -> list[Finding]:
        effects = (
            run_disagreement_test(*votes[n], alpha=dataset.alpha, min_group_size=min_size) for n in names
        )
        return apply_holm_correction(
            map(builder.build_disagreement, names, effects, strict=True), dataset.alpha
        )

    return _apply_plan(context, dataset, run_family)


def _match_votes(context: Context, table: pd.DataFrame) -> tuple[BoolArray, BoolArray, BoolArray]:
    """Return the SB vote, the DB vote and `in_group` for each pair of reviews in the Disagreement test."""
    experiment, vote, in_group = context.experiment, table["vote"].to_numpy(), table["in_group"].to_numpy()
    if experiment and experiment.plan.pairs:
        pairs = pd.DataFrame(experiment.plan.pairs, columns=["paper", "SB", "DB"])
        indices = np.array([find_pairs(pairs.assign(reviewer=pairs[arm]), table) for arm in ("SB", "DB")])
        sb, db = indices[:, (indices >= 0).all(axis=0)]
    else:
        sb, db = match_reviews(
            *(
                table[column].to_numpy()
                for column in ("paper_rank", "reviewer_rank", "single_blind", "in_group")
            )
        )
    return vote[sb], vote[db], in_group[sb]
