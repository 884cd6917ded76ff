import numpy as np
import pytest

from confaudit import Config, Property, regress
from confaudit.analysis.decisions.details import BoostDetails
from confaudit.venue.config import Model, Number
from tests.analysis.decisions.known_decisions import (
    ICLR_SETTINGS,
    get_single_finding,
    run_analyses,
    set_paper_columns,
    simulate_decided_venue,
)

pytestmark = pytest.mark.filterwarnings("error")
PAPER_INDEX = np.arange(500)


@pytest.fixture(scope="module")
def venue():
    return simulate_decided_venue()


def test_ac_bias_limits_false_positives_and_estimates_bound_error_for_unbiased_chairs():
    findings = [
        get_single_finding(simulate_decided_venue(seed, chair_reading=0.6, **ICLR_SETTINGS), "ac_bias")
        for seed in range(40)
    ]
    verdicts = [finding.verdict for finding in findings]
    assert verdicts.count("association") <= 2 and verdicts.count("explainable") >= 20
    spread = np.std([finding.get_details(BoostDetails).noise_bound for finding in findings])
    assert findings[0].get_details(BoostDetails).noise_bound_error == pytest.approx(spread, rel=0.3)


def test_ac_bias_detects_simulated_boost():
    venues = (
        simulate_decided_venue(seed, chair_reading=0.6, boost=0.6, **ICLR_SETTINGS) for seed in range(20)
    )
    assert sum(get_single_finding(venue, "ac_bias").verdict == "association" for venue in venues) >= 18


def test_ac_bias_has_no_noise_bound_with_one_review_per_paper():
    finding = get_single_finding(simulate_decided_venue(reviews_per_paper=1, boost=2), "ac_bias")
    assert (finding.verdict, finding.get_details(BoostDetails).noise_bound) == ("explainable", None)


@pytest.mark.parametrize("case", ["constant", "tiny", "separated", "threshold", "unrelated"])
def test_ac_bias_reports_too_few_for_degenerate_data(venue, case):
    accepted = venue.papers["decision"] == "Accept"
    columns = {
        "constant": {"famous": "no"},
        "tiny": {"famous": np.where(PAPER_INDEX < 4, "yes", "no")},
        "separated": {"famous": np.where(accepted & (PAPER_INDEX < 100), "yes", "no")},
        "threshold": {"decision": np.where(venue.paper_scores["mean"] > 5, "Accept", "Reject")},
        "unrelated": {"decision": np.where(PAPER_INDEX % 2, "Accept", "Reject")},
    }
    finding = run_analyses(set_paper_columns(venue, **columns[case]), confidential=True)[0][
        "ac_bias", "famous"
    ]
    assert (finding.verdict, finding.estimate) == ("too_few", None)


def test_ac_models_adjusts_all_terms_as_one_family(venue):
    config = Config(
        properties=venue.config.properties,
        terms={"early": Property("paper", at_most=249)},
        numbers={"pages": Number("pages")},
        models={"both": Model(("famous", "pages")), "part": Model(("early",), without=("famous",))},
    )
    venue = venue.replace(config, papers=venue.papers.assign(pages=PAPER_INDEX % 7))
    findings, omission_text = run_analyses(venue, "ac_model")
    assert [subject for _, subject in findings] == ["both: famous", "both: pages", "part: early"]
    most_significant = min(findings.values(), key=lambda finding: finding.p_value)
    assert most_significant.p_adjusted == pytest.approx(min(1, 3 * most_significant.p_value))
    assert findings["ac_model", "part: early"].n == 350 and "150 papers outside its subgroup" in omission_text
    assert regress(venue, model="both").loc["pages", "boost"] == findings["ac_model", "both: pages"].estimate
