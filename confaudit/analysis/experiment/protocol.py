"""The entry points of the experiment's analyses, and the findings on its plan and its blinding checks."""

from collections.abc import Iterator

from msgspec import UNSET

from confaudit.analysis.context import Context
from confaudit.analysis.disclosure.suppression import format_public_count
from confaudit.analysis.experiment.attrition import compute_attrition
from confaudit.analysis.experiment.dataset import ExperimentDataset, build_dataset, describe_plan_changes
from confaudit.analysis.experiment.details import PlanDetails, VerificationCheck, VerificationDetails
from confaudit.analysis.findings import Finding, Omission
lazy from confaudit.analysis.experiment.hypothesis_tests import run_hypothesis_tests


def analyze_experiment(context: Context) -> Iterator[Finding | Omission]:
    venue_name, dataset = context.venue.name, build_dataset(context)
    yield _build_plan_finding(context, dataset)
    yield from run_hypothesis_tests(context, dataset)
    if context.experiment:
        yield compute_attrition(context, context.experiment, dataset)
    if len(dataset.excluded_reviews):
        cause = "not in the plan" if context.experiment else "with no arm or no reviewer"
        count = format_public_count(len(dataset.excluded_reviews), context.min_group_size, "review")
        yield Omission(venue_name, "reviews.csv", f"Left out of the experiment's tests: {count} {cause}.")
    for name, unknown_count in dataset.properties.isna().sum().items():
        if unknown_count:
            count = format_public_count(unknown_count, context.min_group_size)
            reason = f"Left out of the tests of {name}, which is unknown for them: {count}."
            yield Omission(venue_name, "experiment", reason)


def _build_plan_finding(context: Context, dataset: ExperimentDataset) -> Finding:
    experiment, freeze = context.experiment, context.freeze
    source = "reviews.csv, as no copy was frozen"
    if context.venue.has_data("reviews", "initial_score"):
        source = f"the initial scores in {source}"
    if freeze:
        source = f"the copy frozen as of {freeze.stamp.as_of:%Y-%m-%d %H:%M %Z}"
    details = PlanDetails(
        design=dataset.design,
        planned_test=dataset.planned_test,
        digest=experiment.digest if experiment else None,
        created=experiment.plan.created.isoformat() if experiment else None,
        alpha=dataset.alpha,
        accept_score=dataset.accept_score,
        bidding=experiment.plan.bidding if experiment else "unverified",
        reviews_from=f"The tests use {source}.",
        frozen=freeze is not None,
        changes=list(describe_plan_changes(context, experiment)) if experiment else [],
        primary=dataset.planned_properties[0],
        lower_is_better=context.venue.config.lower_is_better or UNSET,
    ).to_dict()
    return Finding(context.venue.name, "experiment", "plan", n=len(dataset.reviews), details=details)


def summarize_verifications(context: Context) -> Iterator[Finding]:
    for run in context.verifications:
        checks = [
            VerificationCheck(
                name=check.name,
                status=check.status,
                message=check.message,
                papers=None if 0 < len(check.papers) < context.min_group_size else len(check.papers),
            )
            for check in run.checks
        ]
        details = VerificationDetails(phase=run.phase, passed=run.passed, checks=checks).to_dict()
        yield Finding(context.venue.name, "verification", run.checked_at.isoformat(), details=details)
