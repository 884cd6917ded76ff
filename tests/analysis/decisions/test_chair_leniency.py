import pytest

from tests.analysis.decisions.known_decisions import ICLR_SETTINGS, get_single_finding, simulate_decided_venue

pytestmark = pytest.mark.filterwarnings("error")


def test_ac_leniency_recovers_simulated_spread():
    finding = get_single_finding(simulate_decided_venue(0, chair_spread=0.5, **ICLR_SETTINGS), "ac_leniency")
    assert finding.ci_low < 0.5 < finding.ci_high < 0.75 and finding.verdict == "association"
    assert (
        get_single_finding(simulate_decided_venue(0, **ICLR_SETTINGS), "ac_leniency").verdict
        == "inconclusive"
    )
    assert "chair1" not in repr(finding)
