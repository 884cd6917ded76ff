import datetime

import pytest

import confaudit
from confaudit import ConfauditError, Venue
from confaudit.analysis import registry
from confaudit.analysis.context import Context
from confaudit.analysis.experiment.details import RECORDS, PlanDetails, PlanState
from confaudit.experiment.verification import Check, Verification
from tests.analysis.experiment.experiment_venues import (
    build_unplanned_experiment,
    edit_csv,
    edit_plan,
    get_omission_reasons,
    write_planned_experiment,
)

pytestmark = pytest.mark.filterwarnings("error")


def get_plan_state(venue):
    return confaudit.test(venue).find("experiment", "plan").get_details(PlanDetails).state


def test_plan_state_changes_from_planned_to_edited_when_plan_is_edited(tmp_path):
    assert get_plan_state(write_planned_experiment(tmp_path)) is PlanState.PLANNED
    edit_plan(tmp_path, lambda plan: plan.update(alpha=0.1))
    assert get_plan_state(tmp_path) is PlanState.EDITED


@pytest.mark.parametrize(
    ("design", "expected"), [("random", PlanState.DECLARED), (None, PlanState.UNDECLARED)]
)
def test_plan_state_follows_config_design_without_plan(design, expected):
    assert get_plan_state(build_unplanned_experiment(design=design)) is expected


def test_analyze_experiment_details_round_trip_through_declared_records(tmp_path):
    edit_csv(write_planned_experiment(tmp_path) / "reviews.csv", lambda table: table.head(230))
    findings = confaudit.test(tmp_path).findings
    assert {finding.analysis for finding in findings} == set(RECORDS) - {"verification"}
    for finding in findings:
        if finding.verdict != "too_few":
            (record_type,) = RECORDS[finding.analysis]
            assert list(finding.get_details(record_type).to_dict().items()) == list(finding.details.items())


def test_analyze_experiment_advice_matches_venue_stage(tmp_path):
    venue_without_plan = confaudit.read_venue(write_planned_experiment(tmp_path))
    assert "verification" not in get_omission_reasons(confaudit.test(tmp_path))
    with pytest.raises(ConfauditError, match="confaudit audit") as error:
        confaudit.test(venue_without_plan)
    assert "randomize" not in str(error.value)
    (tmp_path / "reviews.csv").unlink()
    with pytest.raises(ConfauditError, match="no reviews yet"):
        confaudit.test(tmp_path)


def test_analyze_experiment_asks_for_arm_column_when_it_is_missing():
    venue = build_unplanned_experiment()
    with pytest.raises(ConfauditError, match="arm column"):
        confaudit.test(venue.replace(reviews=venue.reviews.drop(columns="arm")))


@pytest.mark.parametrize(("confidential", "expected_count"), [(False, None), (True, 1)])
def test_summarize_verifications_withholds_small_paper_count_in_public_edition(confidential, expected_count):
    check = Check("arms", "failed", "A DB reviewer can see the authors.", ("7",))
    verification = Verification(datetime.datetime.now(datetime.UTC), "reviewing", (check,))
    context = Context(Venue(), verifications=(verification,), confidential=confidential)
    (finding,) = registry.run_analysis(registry.EXPERIMENT_ANALYSES[1], context)
    assert finding.details["checks"][0]["papers"] == expected_count
