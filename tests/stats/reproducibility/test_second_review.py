import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime, brentq
from scipy.special import expit

from confaudit.stats.reproducibility.acceptance_curve import AcceptanceCurve
from confaudit.stats.reproducibility.second_review import ScoreMixture, compute_second_review

MIXTURE = ScoreMixture(
    np.array([0.5, 0.3, 0.2]),
    np.array([[0.6, 0.3, 0.1, 0], [0.2, 0.3, 0.3, 0.2], [0, 0.1, 0.3, 0.6]]),
    np.array([1.0, 3, 5, 7]),
)
CURVE = AcceptanceCurve(1.5, -7, np.array([[0.04, -0.1], [-0.1, 0.5]]))


def enumerate_acceptance(size, intercept):
    panels = np.array(list(itertools.product(range(4), repeat=size)))
    return MIXTURE.probabilities[:, panels].prod(axis=2) @ expit(
        intercept + 1.5 * MIXTURE.support[panels].mean(axis=1)
    )


@pytest.mark.parametrize("rate", [None, 0.2])
def test_compute_second_review_matches_enumeration_of_panels(rate):
    def compute_acceptance(intercept):
        return 0.25 * enumerate_acceptance(1, intercept) + 0.75 * enumerate_acceptance(4, intercept)

    probability = compute_acceptance(
        brentq(lambda b: MIXTURE.weights @ compute_acceptance(b) - rate, -50, 50) if rate else -7
    )
    expected = MIXTURE.weights @ probability**2 / (MIXTURE.weights @ probability)
    result = compute_second_review(MIXTURE, CURVE, {1: 0.25, 4: 0.75}, rate=rate)
    assert result.estimate == pytest.approx(expected)


@pytest.mark.parametrize("rate", [None, 0.2])
@pytest.mark.parametrize("shares", [{2: 0.4, 3: 0.6}, {math.inf: 1}])
def test_compute_second_review_gradients_match_finite_differences(shares, rate):
    def compute_estimate(x):
        mixture = ScoreMixture(x[:3], x[3:15].reshape(3, 4), MIXTURE.support)
        return compute_second_review(
            mixture, replace(CURVE, slope=x[15], intercept=x[16]), shares, rate=rate
        ).estimate

    numeric_gradient = approx_fprime(
        [*MIXTURE.weights, *MIXTURE.probabilities.ravel(), 1.5, -7], compute_estimate, 1e-6
    )
    result = compute_second_review(MIXTURE, CURVE, shares, rate=rate)
    assert [*result.d_weights, *result.d_probabilities.ravel()] == pytest.approx(
        numeric_gradient[:15], abs=1e-4
    )
    assert result.curve_variance == pytest.approx(
        numeric_gradient[15:] @ CURVE.covariance @ numeric_gradient[15:], rel=1e-3
    )
