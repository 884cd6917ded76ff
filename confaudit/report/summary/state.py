"""The typed facts about the latest venue, from which the summary is derived."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

from confaudit.analysis.experiment.details import PlanDetails, VerificationDetails
from confaudit.analysis.findings import Audit, Finding
from confaudit.analysis.undecided import DecisionProgress, get_decision_progress
from confaudit.experiment.serialization import EXPERIMENT_DIRECTORY
from confaudit.experiment.storage import PLAN_FILE
from confaudit.report.components.section import FindingSet
from confaudit.report.components.statements import SIGNIFICANT, filter_by_verdict
from confaudit.report.contents import get_venue_names, select_venue_findings
from confaudit.report.sections.experiment import TEST_STATEMENTS, MainTest, select_main_test
from confaudit.report.sections.groups import GAP_TEMPLATES

_GROUP_TESTS = (*TEST_STATEMENTS, "ac_bias", "ac_model", *GAP_TEMPLATES, "rank_score")
# A failure of one of these checks discloses no identity.
_NON_DISCLOSING_CHECKS = frozenset({"reveals", "arms", "assignment", "schedule"})


class ExperimentStatus(StrEnum):
    """The members of `PlanState`, and the two cases in which an audit has no finding on an experiment."""

    NONE = auto()
    PENDING = auto()
    """There is a plan, but the reviews are not ready to be tested."""
    PLANNED = auto()
    EDITED = auto()
    DECLARED = auto()
    UNDECLARED = auto()


@dataclass(frozen=True, kw_only=True)
class ExperimentState:
    status: ExperimentStatus
    plan: PlanDetails | None
    """None if `status` is `NONE` or `PENDING`."""
    next_step: str
    """What a `PENDING` experiment needs; otherwise empty."""
    review_count: int
    test: MainTest
    unequal_attrition: list[Finding]
    """The significant attrition tests."""
    has_identity_leak: bool
    has_missed_reveal: bool


@dataclass(frozen=True, kw_only=True)
class SummaryState:
    venue_names: list[str]
    """Oldest first. Every other field but `trend` is about the last."""
    experiment: ExperimentState
    boosts: list[Finding]
    untested_boosts: list[Finding]
    gaps: list[Finding]
    """The findings of one kind of gap. Empty if a main test or a boost has a result, which says more."""
    other_tests: list[Finding]
    """The tests of groups of papers that no other field holds."""
    acceptance_rate: Finding | None
    decision_progress: DecisionProgress | None
    """None if no paper is undecided, or if there is no acceptance rate."""
    reproducibility: Finding | None
    trend: Finding | None
    """The first significant trend."""
    has_estimates: bool

    @property
    def quoted_tests(self) -> list[Finding]:
        """The test results that the summary describes."""
        return [*self.experiment.test.results, *self.boosts, *self.gaps]

    @property
    def has_provisional_decisions(self) -> bool:
        return self.decision_progress is not None and self.decision_progress.is_provisional


def build_state(audit: Audit) -> SummaryState:
    venue_names = get_venue_names(audit) or ["Venue"]
    findings = select_venue_findings(audit, venue_names[-1])
    experiment = _build_experiment_state(audit, venue_names[-1], findings)
    boosts, rate = findings.select("ac_bias"), findings.find("acceptance_rate", "all")
    gaps = [] if experiment.test.leading or boosts else _select_leading_gaps(findings)
    quoted_analyses = {experiment.test.name, "ac_bias", *(gap.analysis for gap in gaps)}
    trends = [finding for finding in audit.findings if finding.analysis == "trend"]
    return SummaryState(
        venue_names=venue_names,
        experiment=experiment,
        boosts=boosts,
        untested_boosts=[
            f for f in findings.all_findings if (f.analysis, f.verdict) == ("ac_bias", "too_few")
        ],
        gaps=gaps,
        other_tests=[f for f in findings.select(*_GROUP_TESTS) if f.analysis not in quoted_analyses],
        acceptance_rate=rate,
        decision_progress=get_decision_progress(rate) if rate else None,
        reproducibility=findings.find("reproducibility", "corrected"),
        trend=next(iter(filter_by_verdict(trends, "association")), None),
        has_estimates=any(finding.estimate is not None for finding in findings.all_findings),
    )


def _build_experiment_state(audit: Audit, venue: str, findings: FindingSet) -> ExperimentState:
    status, plan, next_step = ExperimentStatus.NONE, None, ""
    if plan_finding := findings.find("experiment"):
        plan = plan_finding.get_details(PlanDetails)
        status = ExperimentStatus(plan.state)
    elif f"{EXPERIMENT_DIRECTORY}/{PLAN_FILE}" in audit.provenance.inputs.get(venue, {}):
        status = ExperimentStatus.PENDING
        next_step = next((o.reason for o in audit.left_out if (o.venue, o.what) == (venue, "experiment")), "")
    runs = [run.get_details(VerificationDetails) for run in findings.select("verification")]
    failed_checks = {name for run in runs for name in run.failed_check_names}
    return ExperimentState(
        status=status,
        plan=plan,
        next_step=next_step,
        review_count=(plan_finding.n or 0) if plan_finding else 0,
        test=select_main_test(findings),
        unequal_attrition=filter_by_verdict(findings.select("attrition_test"), "association"),
        has_identity_leak=bool(failed_checks - _NON_DISCLOSING_CHECKS),
        has_missed_reveal="reveals" in failed_checks,
    )


def _select_leading_gaps(findings: FindingSet) -> list[Finding]:
    """Return the findings of the first kind of gap that has a significant result or, failing that, any."""
    kinds = [gaps for analysis in GAP_TEMPLATES if (gaps := findings.select(analysis))]
    return max(kinds, key=_has_significant_result, default=[])


def _has_significant_result(findings: Sequence[Finding]) -> bool:
    return bool(filter_by_verdict(findings, *SIGNIFICANT))
