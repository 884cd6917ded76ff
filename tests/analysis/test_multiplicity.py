import pytest
from statsmodels.stats.multitest import multipletests

from confaudit.analysis.multiplicity import adjust_p_values


def test_adjust_p_values_matches_statsmodels_holm():
    p_values = [0.04, 0.001, 0.04, 0.6, 0.011, 0.9]
    assert adjust_p_values(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])
