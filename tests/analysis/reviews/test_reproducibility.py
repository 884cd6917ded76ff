import numpy as np
import pytest

from confaudit.venue.storage.directory import read_venue
from tests.analysis.reviews.review_scenarios import (
    REFERENCE,
    build_venue,
    run_review_analyses,
    split_scores_by_paper,
)


def test_reproducibility_fits_topics_separately_and_counts_exclusions():
    rng = np.random.default_rng(6)
    precise, noisy = REFERENCE.replace_settings(noise_sd=0.3), REFERENCE.replace_settings(noise_sd=3)
    samples = [precise.draw_sample(400, rng), noisy.draw_sample(400, rng), noisy.draw_sample(20, rng)]
    scores = [paper_scores for sample, _ in samples for paper_scores in split_scores_by_paper(sample)]
    decisions = [*samples[0][1].tolist(), *samples[1][1].tolist(), *["Withdrawn"] * 12, *[None] * 8]
    topics = ["precise"] * 400 + ["noisy"] * 400 + ["rare"] * 20
    audit = run_review_analyses(build_venue(scores, decisions, topics=topics), "reproducibility")
    assert audit.find("reproducibility", "corrected").n == 812
    for topic, scenario in {"precise": precise, "noisy": noisy}.items():
        finding = audit.find("reproducibility_by_topic", topic)
        assert finding.n == 400 and finding.ci_low < scenario.simulate_reproducibility() < finding.ci_high
    assert "8 papers with no decision" in audit.left_out[0].reason
    assert "1 topic." in audit.left_out[1].reason


@pytest.mark.parametrize(
    ("year", "published", "anova"),
    [(2017, 0.767, 0.698), (2018, 0.694, 0.592), (2019, 0.699, 0.595), (2020, 0.661, 0.508)],
)
def test_reproducibility_matches_independent_simulations_on_iclr(real_data, year, published, anova):
    audit = run_review_analyses(read_venue(real_data / f"iclr{year}"), "reproducibility")
    assert audit.find("reproducibility", "published").estimate == pytest.approx(published, abs=0.003)
    assert audit.find("reproducibility", "anova").estimate == pytest.approx(anova, abs=0.003)
    by_reviewers = [f.estimate for f in audit.findings if f.analysis == "reproducibility_by_reviewers"]
    assert by_reviewers == sorted(by_reviewers) and len(by_reviewers) == 9
    assert by_reviewers[2] == pytest.approx(audit.find("reproducibility", "corrected").estimate, abs=0.005)
