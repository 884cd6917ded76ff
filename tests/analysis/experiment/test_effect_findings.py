from dataclasses import replace

import pytest

from confaudit.analysis.experiment.effect_findings import FindingBuilder
from confaudit.analysis.findings import Finding
from confaudit.stats.experiment.all_reviews import GroupEffect
from confaudit.stats.experiment.disagreement import DisagreementEffect
from confaudit.stats.experiment.hypothesis_results import Effect, Untestable

BUILDER = FindingBuilder("Conf", alpha=0.05)
EFFECT = Effect(estimate=0.4, ci_low=0.1, ci_high=0.7, p_value=0.01, sample_size=500)
GROUP_EFFECT = GroupEffect(
    **vars(EFFECT),
    p_adjusted=0.02,
    candidate_count=2000,
    group_paper_count=40,
    other_paper_count=85,
    group_shift=0.512,
    other_shift=0.108,
    is_explainable=False,
)


def test_build_all_reviews_copies_every_field_and_rounds_shifts():
    details = {"alpha": 0.05, "group_papers": 40, "other_papers": 85, "shift_in_group": 0.51}
    details |= {"shift_in_rest": 0.11, "candidates": 2000, "planned": False}
    expected = Finding(
        "Conf", "all_reviews", "famous", 0.4, 0.1, 0.7, 0.01, 0.02, 500, "association", details
    )
    assert BUILDER.build_all_reviews("famous", GROUP_EFFECT, "scores", withhold_shifts=False) == expected


@pytest.mark.parametrize(
    ("changes", "verdict"),
    [
        ({"p_adjusted": 0.05}, "association"),
        ({"p_adjusted": 0.06}, "inconclusive"),
        ({"is_explainable": True}, "explainable"),
    ],
)
def test_build_all_reviews_sets_verdict_from_adjusted_p_value_and_explainability(changes, verdict):
    effect = replace(GROUP_EFFECT, **changes)
    finding = BUILDER.build_all_reviews("famous", effect, "scores", withhold_shifts=False)
    assert finding.verdict == verdict
    assert ("reason" in finding.details) == (verdict == "explainable")


@pytest.mark.parametrize(("p_value", "verdict"), [(0.05, "association"), (0.06, "inconclusive")])
def test_build_arm_shift_sets_verdict_from_p_value(p_value, verdict):
    finding = BUILDER.build_arm_shift("votes", replace(EFFECT, p_value=p_value))
    assert (finding.analysis, finding.subject, finding.verdict) == ("arm_shift", "votes", verdict)


def test_build_disagreement_copies_pair_counts():
    effect = DisagreementEffect(
        **vars(EFFECT), group_pair_count=150, other_pair_count=350, disagreement_count=90
    )
    expected = {"alpha": 0.05, "group_pairs": 150, "other_pairs": 350, "disagreements": 90, "planned": False}
    assert BUILDER.build_disagreement("famous", effect).details == expected


@pytest.mark.parametrize("cause", Untestable)
def test_finding_builder_reports_too_few_with_reason_when_untestable(cause):
    for finding in (
        BUILDER.build_all_reviews("famous", cause, "votes", withhold_shifts=False),
        BUILDER.build_arm_shift("votes", cause),
        BUILDER.build_disagreement("famous", cause),
    ):
        assert finding.verdict == "too_few"
        assert finding.details["reason"].startswith("Too few") == (cause is Untestable.TOO_FEW_PAPERS)
