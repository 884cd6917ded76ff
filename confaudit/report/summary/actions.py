"""The answer to "What to do"."""

from collections.abc import Iterator

from confaudit.report.components.statements import SIGNIFICANT, describe_groups, filter_by_verdict
from confaudit.report.sections.experiment import get_explanation
from confaudit.report.summary.state import ExperimentState, ExperimentStatus, SummaryState
from confaudit.venue.config import CONFIG_FILE

_EXPLANATION_ACTIONS = frozendict(
    arm_shift="Publish the explainable result together with the overall shift between the arms: the test "
    "cannot separate the two.",
    attrition="Find out why one arm lost more reviews, and publish the explainable result together with "
    "those losses.",
)


def recommend_actions(state: SummaryState) -> list[str]:
    return [*_recommend_experiment_actions(state), *_recommend_other_actions(state)] or [
        "See what was left out, for the data that would allow more."
    ]


def _recommend_experiment_actions(state: SummaryState) -> Iterator[str]:
    experiment = state.experiment
    match experiment.status:
        case ExperimentStatus.NONE:
            if state.quoted_tests:
                yield (
                    "To learn whether seeing the authors changes reviews, run a randomized experiment in the "
                    "next round."
                )
        case ExperimentStatus.PENDING:
            yield experiment.next_step or "Run `confaudit freeze` when the reviews are in."
        case ExperimentStatus.EDITED:
            yield "Restore the original experiment/plan.json, and test again."
        case ExperimentStatus.UNDECLARED:
            yield (
                f"If the arms were drawn at random, set `design` in {CONFIG_FILE}. If not, run a randomized "
                "experiment in the next round."
            )
        case ExperimentStatus.PLANNED | ExperimentStatus.DECLARED:
            yield from _recommend_test_actions(experiment)
    if experiment.has_identity_leak or experiment.has_missed_reveal:
        yield "Report the lapse in the blinding with the results."


def _recommend_test_actions(experiment: ExperimentState) -> Iterator[str]:
    """Yield the advice on the results of a randomized experiment."""
    test = experiment.test
    if filter_by_verdict(test.leading, "bias"):
        yield "Hide the authors from reviewers, and publish this result with its interval."
    for explanation in dict.fromkeys(map(get_explanation, filter_by_verdict(test.leading, "explainable"))):
        yield _EXPLANATION_ACTIONS[explanation]
    if not filter_by_verdict(test.leading, *SIGNIFICANT):
        if experiment.unequal_attrition:
            yield "Find out why one arm lost more reviews before repeating the experiment."
        elif not test.has_primary_result:
            yield "Before repeating the experiment, work out how many papers each group needs."
        else:
            yield "If an effect inside the interval would matter, repeat the experiment with more papers."
    if unplanned := filter_by_verdict(test.unplanned, *SIGNIFICANT):
        yield (
            f"Treat the unplanned result on {describe_groups(unplanned, 'and')} as exploratory, and put it "
            "in the next plan."
        )


def _recommend_other_actions(state: SummaryState) -> Iterator[str]:
    if state.has_provisional_decisions:
        yield "Audit again when every paper has a decision, before publishing any figure on decisions."
    if associated := filter_by_verdict(state.boosts, "association"):
        yield (
            f"Have a second chair read borderline decisions on {describe_groups(associated, 'and')}, with "
            "the authors hidden."
        )
    elif filter_by_verdict(state.boosts, "explainable"):
        yield "Draw no conclusion about area chairs from an explainable result; check it again next round."
    if state.reproducibility:
        yield "Treat close decisions as uncertain, and give those papers another review."
