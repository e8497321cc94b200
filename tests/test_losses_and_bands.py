import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from reprolib._core import bands
from reprolib.losses import Logistic, Squared

FORMULAS = {
    Squared(): lambda z, y: (z - y) ** 2 / 2,
    Logistic(): lambda z, y: mpmath.log(1 + mpmath.exp(z)) - y * z,
}


@pytest.mark.parametrize("loss", FORMULAS)
@pytest.mark.parametrize("y", [0.0, 1.0])
def test_losses_match_high_precision_differences(loss, y):
    z = np.array([-800.0, -30.0, -0.7, 0.0, 2.0, 30.0, 800.0])
    ours = [loss.value(z, y), loss.gradient(z, y), loss.curvature(z)]
    with mpmath.workdps(60):
        for order, values in enumerate(ours):
            exact = [float(mpmath.diff(lambda t: FORMULAS[loss](t, y), at, order)) for at in z]
            assert_allclose(values, exact, rtol=1e-12, atol=1e-14)
    assert loss.curvature(z).max() == loss.max_curvature
    assert_allclose(loss.link(loss.mean(z[2:5])), z[2:5], atol=1e-14)


@pytest.mark.parametrize("simultaneous", [False, True])
def test_a_band_covers_an_error_with_the_law_of_its_draws(simultaneous):
    rng, hits, trials = np.random.default_rng(0), 0, 3000
    for _ in range(trials):
        errors = rng.normal(size=(15, 60)).cumsum(axis=0)
        error, draws = errors[:, 0], errors[:, 1:]
        largest = bands.simultaneous_quantile(bands.studentised_maxima(draws), 0.9)
        quantile = bands.band_quantile(0.9, draws.shape[1], simultaneous * largest)
        inside = abs(error) <= quantile * np.sqrt((draws**2).mean(axis=1))
        hits += inside.all() if simultaneous else inside[-1]
    assert stats.binomtest(int(hits), trials, 0.9).pvalue > 1e-3


@pytest.mark.parametrize(
    ("draws", "level", "message"),
    [(0, 0.95, "n_draws=0"), (10, 0.95, "at least 19"), (50, 95, "level must be")],
)
def test_an_impossible_band_is_refused(draws, level, message):
    with pytest.raises(ValueError, match=message):
        bands.check_request(level, True, "truth", draws)
