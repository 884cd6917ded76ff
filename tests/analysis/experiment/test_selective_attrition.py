import numpy as np
import pytest

import confaudit
from confaudit.experiment.storage import read_experiment
from tests.analysis.experiment.experiment_venues import edit_csv, write_planned_experiment
from tests.analysis.small_venues import assert_audit_invariants


def withhold_reviews(directory, is_selective):
    """Drop 50 reviews: SB reviews of the famous papers, or reviews at random."""
    arms, famous = read_experiment(directory).arms, confaudit.read_venue(directory).properties["famous"]

    def drop_rows(table):
        is_exposed = (table["reviewer"].map(arms) == "SB") & table["paper"].map(famous)
        rows = table.index[is_exposed] if is_selective else table.index
        return table.drop(np.random.default_rng(0).choice(rows, 50, replace=False))

    edit_csv(directory / "reviews.csv", drop_rows)


@pytest.mark.parametrize(("design", "test"), [("balanced", "all_reviews"), ("random", "disagreement")])
@pytest.mark.parametrize("is_selective", [True, False])
def test_planned_test_is_explainable_only_when_attrition_differs(tmp_path, design, test, is_selective):
    write_planned_experiment(tmp_path, papers=300, reviewers=600, design=design)
    withhold_reviews(tmp_path, is_selective)
    result = confaudit.test(tmp_path)
    finding, attrition = result.find(test, "famous"), result.find("attrition_test", "famous")
    assert (finding.verdict, attrition.verdict) == (
        ("explainable", "association") if is_selective else ("bias", "inconclusive")
    )
    assert finding.details.get("explained_by") == ("attrition" if is_selective else None)
    assert attrition.ci_low < (50 / 300 if is_selective else 0) < attrition.ci_high
    assert_audit_invariants(result)


def test_attrition_test_is_absent_when_every_review_is_delivered(tmp_path):
    assert "attrition_test" not in set(confaudit.test(write_planned_experiment(tmp_path)).tidy()["analysis"])


def test_review_without_vote_is_missing_when_planned_outcome_is_votes(tmp_path):
    write_planned_experiment(tmp_path, papers=300, reviewers=600, design="random", accept_score=None)
    arms, famous = read_experiment(tmp_path).arms, confaudit.read_venue(tmp_path).properties["famous"]

    def add_unbiased_votes(table):
        votes = np.random.default_rng(0).choice(["yes", "no"], len(table))
        is_exposed = (table["reviewer"].map(arms) == "SB") & table["paper"].map(famous)
        return table.assign(score=5, recommend=np.where(is_exposed & (votes == "no"), "", votes))

    edit_csv(tmp_path / "reviews.csv", add_unbiased_votes)
    finding = confaudit.test(tmp_path).find("disagreement", "famous")
    assert (finding.verdict, finding.details.get("explained_by")) == ("explainable", "attrition")
