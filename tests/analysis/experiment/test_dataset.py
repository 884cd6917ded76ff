import pandas as pd
import pytest

import confaudit
from tests.analysis.experiment.experiment_venues import (
    build_unplanned_experiment,
    edit_csv,
    edit_plan,
    get_omission_reasons,
    write_planned_experiment,
)
from tests.analysis.small_venues import ID_MARKER, assert_audit_invariants

pytestmark = pytest.mark.filterwarnings("error")


def test_build_dataset_resolves_reviewer_emails_to_planned_ids(tmp_path):
    expected = confaudit.audit(write_planned_experiment(tmp_path))
    suffixes = ["", "@example.org"] * 120
    edit_csv(tmp_path / "reviews.csv", lambda table: table.assign(reviewer=table["reviewer"] + suffixes))
    result = confaudit.audit(tmp_path)
    for analysis, subject in ("all_reviews", "famous"), ("attrition", "famous"), ("missing_reviews", "all"):
        assert result.find(analysis, subject) == expected.find(analysis, subject)


def test_build_dataset_excludes_papers_and_replacements_added_after_draw(tmp_path):
    expected = confaudit.test(write_planned_experiment(tmp_path)).find("all_reviews", "famous")
    late_row = pd.DataFrame(
        [{"paper": "late", "reviewer": f"{ID_MARKER}reviewer0", "score": "10", "famous": "yes"}]
    )
    for name in ("papers.csv", "reviews.csv"):
        edit_csv(tmp_path / name, lambda table: pd.concat([table, late_row.reindex(columns=table.columns)]))
    assert confaudit.test(tmp_path).find("all_reviews", "famous") == expected

    def replace_first_reviewer(table):
        return table.assign(reviewer=table["reviewer"].mask(table.index == 0, "replacement"))

    for name in ("assignments.csv", "reviews.csv"):
        edit_csv(tmp_path / name, replace_first_reviewer)
    result = confaudit.audit(tmp_path, confidential=True)
    assert result.find("missing_reviews", "all").details["missing"] == 0
    assert_audit_invariants(result)
    rows = confaudit.test(tmp_path).find("attrition", "famous").details["rows"]
    assert [row["group"] for row in rows if row["arm"] == "none"] == ["all"]


def test_build_dataset_prefers_recommend_column_to_accept_score():
    venue = build_unplanned_experiment(bias=3)
    # With these scores, every review would be a vote to reject.
    scores = venue.reviews["score"]
    recommended = venue.replace(reviews=venue.reviews.assign(recommend=scores >= 6, score=scores / 10))
    tau, recommended_tau = (
        confaudit.test(v).find("disagreement", "a").estimate for v in (venue, recommended)
    )
    assert tau > 0.2 and recommended_tau == pytest.approx(tau)


def test_experiment_has_no_result_until_freeze_while_over_a_tenth_is_outstanding(tmp_path):
    write_planned_experiment(tmp_path)
    edit_csv(tmp_path / "reviews.csv", lambda table: table.head(216))
    assert confaudit.test(tmp_path).find("all_reviews", "famous").estimate is not None
    edit_csv(tmp_path / "reviews.csv", lambda table: table.head(215))
    with pytest.raises(confaudit.ConfauditError, match=r"outstanding.*confaudit freeze"):
        confaudit.test(tmp_path)
    audit = confaudit.audit(tmp_path, confidential=True)
    assert not {"all_reviews", "disagreement", "tomkins", "arm_shift"} & set(audit.tidy()["analysis"])
    assert "confaudit freeze" in get_omission_reasons(audit)["experiment"]
    confaudit.freeze(tmp_path)
    assert confaudit.test(tmp_path).find("all_reviews", "famous").estimate is not None


def test_experiment_uses_initial_scores_without_freeze(tmp_path):
    expected = confaudit.test(write_planned_experiment(tmp_path)).find("all_reviews", "famous")
    edit_csv(tmp_path / "reviews.csv", lambda table: table.assign(initial_score=table["score"], score="5"))
    assert confaudit.test(tmp_path).find("all_reviews", "famous") == expected


def test_experiment_gives_same_results_on_mirrored_scale_with_lower_is_better(tmp_path):
    expected = confaudit.test(write_planned_experiment(tmp_path))
    edit_csv(tmp_path / "reviews.csv", lambda table: table.assign(score=12 - table["score"].astype(int)))
    config = tmp_path / "confaudit.toml"
    config.write_text("lower_is_better = true\n" + config.read_text())
    result = confaudit.test(tmp_path)
    for analysis in ("all_reviews", "all_reviews_votes", "disagreement"):
        finding, original = result.find(analysis, "famous"), expected.find(analysis, "famous")
        assert (finding.verdict, finding.estimate) == (original.verdict, pytest.approx(original.estimate))


def test_edited_plan_without_properties_raises_error(tmp_path):
    edit_plan(write_planned_experiment(tmp_path), lambda plan: plan.update(properties={}))
    with pytest.raises(confaudit.ConfauditError, match=r"plan\.json has no properties"):
        confaudit.test(tmp_path)
