import pytest

from confaudit import Finding
from confaudit.analysis.decisions.details import BoostDetails
from confaudit.analysis.decisions.regression import _test_beyond_noise, add_verdicts

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("boost", "bound", "bound_error", "verdict"),
    [
        (0.6, 0.2, 0.02, "association"),
        (0.6, 0.2, 0.3, "explainable"),
        (0.3, 0.5, 0.02, "explainable"),
        (-0.3, 0.2, 0.02, "association"),
        (-0.3, 0.01, 0.3, "explainable"),
    ],
)
def test_add_verdicts_gives_association_only_outside_noise_range(boost, bound, bound_error, verdict):
    details = BoostDetails(
        coefficient=boost,
        coefficient_error=0.1,
        boost_error=0.1,
        noise_bound=bound,
        noise_bound_error=bound_error,
        reliability=None,
        p_beyond_noise=_test_beyond_noise(boost, 0.1, bound, bound_error),
    ).to_dict()
    assert (
        add_verdicts([Finding("v", "ac_bias", "x", boost, p_value=0.001, details=details)])[0].verdict
        == verdict
    )
