import numpy as np
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.multitest import multipletests

import confaudit
from confaudit.analysis.experiment import hypothesis_tests
from confaudit.stats.experiment.matching import match_reviews
from tests.analysis.experiment.experiment_venues import (
    build_unplanned_experiment,
    edit_csv,
    edit_plan,
    get_omission_reasons,
    write_planned_experiment,
)
from tests.analysis.small_venues import assert_audit_invariants

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("design", ["balanced", "paired", "random"])
def test_hypothesis_tests_publish_no_estimate_with_six_reviewers(tmp_path, design):
    write_planned_experiment(
        tmp_path, papers=12, reviewers=6, design=design, panel_size=2, nobody=["no"] * 12, unknown=[None] * 12
    )
    public = confaudit.test(tmp_path)
    assert public.tidy()["estimate"].isna().all()
    assert public.find("disagreement", "famous").verdict == "too_few"
    assert_audit_invariants(public)
    assert_audit_invariants(confaudit.audit(tmp_path, confidential=True))


def test_planned_results_are_equal_in_both_editions_with_rare_property(tmp_path):
    write_planned_experiment(tmp_path, rare=np.where(np.isin(np.arange(60), (1, 3, 5, 7)), "yes", "no"))
    public, confidential = confaudit.test(tmp_path), confaudit.test(tmp_path, confidential=True)
    assert public.find("all_reviews", "famous").verdict == "bias"
    for analysis in ("all_reviews", "all_reviews_votes", "disagreement"):
        assert public.find(analysis, "famous") == confidential.find(analysis, "famous")
    assert public.find("all_reviews", "rare").verdict == "too_few"
    assert confidential.find("all_reviews", "rare").details["planned"] is False
    assert_audit_invariants(public)


def test_all_reviews_withholds_shifts_when_property_is_unknown_for_one_paper(tmp_path):
    write_planned_experiment(tmp_path, famous=[None, *["yes", "no"] * 29, "yes"])
    public = confaudit.test(tmp_path).find("all_reviews", "famous")
    confidential = confaudit.test(tmp_path, confidential=True).find("all_reviews", "famous")
    assert public.details["shift_in_rest"] is None and confidential.details["shift_in_rest"] is not None
    assert (public.estimate, public.verdict) == (confidential.estimate, "bias")


def test_too_few_reason_names_arms_file_when_reviewer_ids_are_not_in_plan(tmp_path):
    write_planned_experiment(tmp_path)
    edit_csv(tmp_path / "reviews.csv", lambda table: table.assign(reviewer="anon-" + table["reviewer"]))
    with pytest.raises(confaudit.ConfauditError, match=r"experiment/arms\.csv"):
        confaudit.test(tmp_path)
    confaudit.freeze(tmp_path)
    result = confaudit.test(tmp_path)
    assert "experiment/arms.csv" in result.find("all_reviews", "famous").details["reason"]
    assert_audit_invariants(result)


def swap_two_reviewers(plan):
    sb, db = plan["single_blind"], plan["double_blind"]
    sb[0], db[0] = db[0], sb[0]


def move_one_reviewer(plan):
    plan["single_blind"].append(plan["double_blind"].pop(0))


@pytest.mark.parametrize("mutate", [swap_two_reviewers, move_one_reviewer])
def test_all_reviews_is_omitted_when_arms_were_edited_in_plan(tmp_path, mutate):
    edit_plan(write_planned_experiment(tmp_path), mutate)
    if mutate is move_one_reviewer:
        (tmp_path / "experiment/arms.csv").write_text("reviewer,arm\n")
    result = confaudit.test(tmp_path)
    assert "not those that were drawn" in get_omission_reasons(result)["all_reviews"]
    assert "all_reviews" not in set(result.tidy()["analysis"])
    assert_audit_invariants(result)


def test_omissions_name_accept_score_when_there_are_no_votes(tmp_path):
    reasons = get_omission_reasons(confaudit.test(write_planned_experiment(tmp_path, accept_score=None)))
    assert all("accept_score" in reasons[name] for name in ("all_reviews_votes", "disagreement", "tomkins"))


@pytest.mark.parametrize(("design", "verdict"), [(None, "association"), ("random", "bias")])
def test_disagreement_reports_bias_without_plan_only_if_design_is_declared(design, verdict):
    result = confaudit.test(build_unplanned_experiment(bias=3, design=design))
    findings = [result.find("disagreement", name) for name in "abc"]
    assert [finding.verdict for finding in findings] == [verdict, "inconclusive", "too_few"]
    expected = multipletests([finding.p_value for finding in findings[:2]], method="holm")[1]
    assert [finding.p_adjusted for finding in findings[:2]] == pytest.approx(expected)


def test_disagreement_matching_is_independent_of_row_order_and_scores(monkeypatch):
    matchings = []

    def record_matching(*arguments):
        matchings.append(match_reviews(*arguments))
        return matchings[-1]

    monkeypatch.setattr(hypothesis_tests, "match_reviews", record_matching)
    venue = build_unplanned_experiment()
    rescored = venue.reviews.assign(score=venue.reviews["score"].to_numpy()[::-1])
    shuffled = venue.replace(reviews=venue.reviews.sample(frac=1, random_state=1))
    assert confaudit.test(shuffled).findings == confaudit.test(venue).findings
    confaudit.test(venue.replace(reviews=rescored))
    assert all(np.array_equal(matchings[index], matchings[index % 3]) for index in range(9))


def test_tomkins_equals_statsmodels_logit():
    venue = build_unplanned_experiment(bias=1)
    sb_reviews, db_reviews = (venue.reviews[venue.reviews["arm"] == arm] for arm in ("SB", "DB"))
    table = sb_reviews.assign(
        vote=(sb_reviews["score"] >= 6).astype(int),
        quality=sb_reviews["paper"].map(db_reviews.groupby("paper")["score"].mean()),
        group=sb_reviews["paper"].map(venue.properties["a"]).astype(int),
    )
    fit = smf.logit("vote ~ quality + group", table).fit(disp=False)
    finding = confaudit.test(venue).find("tomkins", "a")
    assert finding.verdict is None
    expected = fit.params["group"], fit.pvalues["group"]
    assert (finding.estimate, finding.p_value) == pytest.approx(expected, rel=1e-6)
    assert [finding.ci_low, finding.ci_high] == pytest.approx(fit.conf_int().loc["group"].tolist())


def test_findings_are_independent_of_seed_and_record_library_versions():
    venue = build_unplanned_experiment(bias=1, design="random")
    results = [confaudit.test(venue, seed=seed) for seed in range(3)]
    assert results[0].findings == results[1].findings == results[2].findings
    assert results[0].provenance.libraries["numpy"] == np.__version__


def test_all_reviews_is_omitted_when_edited_plan_assigns_reviewer_without_arm(tmp_path):
    write_planned_experiment(tmp_path)
    edit_plan(tmp_path, lambda plan: [panel.append("x") for panel in list(plan["assignments"].values())[:8]])
    assert "Restore it" in get_omission_reasons(confaudit.test(tmp_path))["all_reviews"]
