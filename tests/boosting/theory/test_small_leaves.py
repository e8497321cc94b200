"""The importance sampler for small leaves, against closed forms and plain sampling."""

import numpy as np
import pytest
from scipy import stats

from reprolib.boosting.theory import Leaves, Trees, inverse_volume_moment, tail_exponent


def draw(size=100_000, **settings):
    return Leaves.draw(np.random.default_rng(0), size, **settings)


def test_inverse_moment_of_uniform_cuts():
    assert inverse_volume_moment(1, 0.75, depth=3) == pytest.approx(4**3)
    assert inverse_volume_moment(1, 1, depth=1) == np.inf


def test_tail_of_a_product_of_uniforms_is_a_gamma_tail():
    leaves, log_eps = draw(alpha=1, depth=3, dim=2), -np.array([1.0, 10, 50, 200])
    measured = leaves.log_tail(leaves.log_mass(), log_eps)
    np.testing.assert_allclose(measured, stats.gamma(3).logsf(-log_eps), atol=0.5)
    assert measured[0] == pytest.approx(stats.gamma(3).logsf(1), abs=0.05)


@pytest.mark.parametrize("shape", [0.5, 2])
def test_weighted_leaves_match_the_leaves_of_whole_trees(shape):
    leaves, cdf = draw(alpha=1.5, depth=3, dim=2), stats.beta(shape, shape).cdf
    boxes = Trees(3, 1, alpha=1.5).propose(np.random.default_rng(1), 10_000, 2).leaves()
    plain = np.sqrt((cdf(boxes.upper) - cdf(boxes.lower)).prod(axis=-1)).mean()
    terms = np.exp(leaves.log_weight + leaves.log_mass(shape) / 2)
    assert abs(terms.mean() - plain) < 5 * terms.std() / np.sqrt(len(terms))


def test_masses_far_below_floating_point_match_a_polynomial():
    # Beta(2, 2) gives [m, m + w] the mass 3w(2m + w) when both are tiny.
    width, margin = np.array([[-900.0, -900, -900]]).T, np.array([[-np.inf, -901, -800]]).T
    expected = np.log(3) + width + np.logaddexp(np.log(2) + margin, width)
    measured = Leaves(np.zeros(3), width, margin, 1.0).log_mass(2)
    np.testing.assert_allclose(measured, expected[:, 0], rtol=1e-12)


@pytest.mark.parametrize(
    "alpha, depth, dim, shape, expected",
    [(0.25, 1, 1, 1, 0.25), (4, 5, 3, 1, 4), (2, 1, 1, 0.5, 4), (2, 2, 1, 0.5, 2), (2, 4, 2, 2, 1)],
)
def test_critical_exponent_matches_its_formula(alpha, depth, dim, shape, expected):
    measured, _ = tail_exponent(draw(alpha=alpha, depth=depth, dim=dim), shape)
    assert measured == pytest.approx(expected, rel=0.03)


def test_standard_error_matches_the_spread_over_repeats():
    rng = np.random.default_rng(0)
    fits = [tail_exponent(Leaves.draw(rng, 20_000, alpha=1, depth=2, dim=1)) for _ in range(200)]
    values, errors = np.transpose(fits)
    assert values.std() / errors.mean() == pytest.approx(1, abs=0.2)  # four standard errors


def test_too_few_leaves_are_refused():
    with pytest.raises(ValueError, match="draw more"):
        tail_exponent(Leaves(np.zeros(1), -np.ones((1, 1)), -np.ones((1, 1)), 30.0))
