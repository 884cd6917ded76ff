import datetime

import numpy as np
import pandas as pd
import pytest

from confaudit.venue.config import Config
from confaudit.venue.storage.directory import read_venue
from tests.analysis.reviews.review_scenarios import build_venue, run_review_analyses

DATED_CONFIG = Config(citations_as_of=datetime.date(2021, 1, 1))


def test_score_impact_matches_pandas_overall_and_within_each_decision():
    rng = np.random.default_rng(0)
    score, days = rng.integers(1, 9, 300), rng.integers(30, 900, 300)
    citations = rng.poisson(score * days / 200)
    decisions = rng.choice(["Accept (Oral)", "Accept (Poster)", "accept (poster)", "Reject"], 300)
    first_online = pd.Timestamp("2021-01-01") - pd.to_timedelta(days, "D")
    venue = build_venue(score[:, None], decisions, citations=citations, first_online=first_online).replace(
        DATED_CONFIG
    )
    audit = run_review_analyses(venue, "score_impact")
    table = pd.DataFrame({"score": score, "rate": citations / days})
    masks = {"all": days > 0, "accept": decisions != "Reject", "Accept (Oral)": decisions == "Accept (Oral)"}
    for subject, mask in masks.items():
        finding = audit.find("score_impact", subject)
        assert finding.estimate == pytest.approx(table[mask].corr("spearman").iloc[0, 1])
        assert (finding.n, finding.verdict) == (mask.sum(), "association")
    assert len(audit.findings) == 5


def test_score_impact_falls_back_to_submission_date_and_counts_exclusions():
    venue = build_venue(
        [[score] for score in range(30)],
        citations=[*range(25), *[None] * 5],
        first_online=[None] * 19 + ["2022-01-01"] * 6 + [None] * 5,
        submitted="2020-01-01",
    )
    audit = run_review_analyses(venue.replace(DATED_CONFIG), "score_impact")
    finding = audit.find("score_impact", "all")
    assert (finding.n, finding.estimate) == (19, pytest.approx(1))
    assert "5 papers with no count of citations; 6 papers not online before" in audit.left_out[0].reason


def test_score_impact_uses_total_citations_without_dates():
    audit = run_review_analyses(build_venue([[n] for n in range(12)], citations=range(12)), "score_impact")
    assert audit.find("score_impact", "all").details["measure"] == "citations"
    assert "citations_as_of" in audit.left_out[0].reason


@pytest.mark.parametrize(("year", "rho"), [(2017, 0.5854), (2020, 0.4901)])
def test_score_impact_matches_independent_values_on_iclr(real_data, year, rho):
    audit = run_review_analyses(read_venue(real_data / f"iclr{year}"), "score_impact")
    assert audit.find("score_impact", "all").estimate == pytest.approx(rho, abs=5e-5)
