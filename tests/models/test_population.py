"""A population's rules and its sampler, against closed forms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.signal import lfilter

from reprolib import models


def test_a_mixture_has_its_parts_distribution_and_moments():
    law = models.law("mixture(7, norm(0, 1), 3, mixture(1, bernoulli(0.5, loc=2), 1, expon()))")
    x = np.array([-1, 0.5, 1.99, 2, 2.5, 3, 6])
    exact = 0.7 * stats.norm.cdf(x) + 0.15 * (stats.bernoulli.cdf(x - 2, 0.5) + stats.expon.cdf(x))
    assert_allclose(law.cdf(x), exact, atol=1e-6)
    assert [weight for weight, _ in law.parts] == pytest.approx([0.7, 0.15, 0.15])
    assert law.centre == pytest.approx(0.15 * 3.5, rel=1e-5)
    assert law.sd**2 + law.centre**2 == pytest.approx(0.7 + 0.15 * (6.5 + 2), rel=1e-5)


def moments(rng, points):
    """E X₁X₂, E Y², and the chance that the two inputs have one sign."""
    product = points.X[:, :2].prod(axis=1)
    return points.mass @ np.c_[product, points.mean**2 + points.scale**2, product > 0]


@pytest.mark.parametrize("dim", [2, 10])
def test_rules_and_draws_meet_closed_forms_within_the_stated_error(dim):
    target = "x1 + 30*(abs(x2) < 0.001)"  # a narrow bump, with over a third of the variance
    model = models.Model("norm", dim, target=target, noise=1, noise_scale="x2/2", correlation=0.6)
    exact = [0.6, 1.25 + 900 * 0.002 * stats.norm.pdf(0), 0.5 + np.arcsin(0.6) / np.pi]
    rng = np.random.default_rng(0)
    found = model.estimate(
        moments,
        rng,
        counts=(256, 1024),
        importances=lambda points: (points.mass, points.mass * points.mean**2),
        enough=lambda value, error: False,
    )
    assert (abs(found.value - exact) < found.error).all() and (
        found.error < 0.2 * found.value
    ).all()
    X, y = model.draw(rng, 200_000)
    assert_allclose([np.mean(X[:, 0] * X[:, 1]), np.mean(y**2)], exact[:2], rtol=0.12)


@pytest.mark.parametrize("radius", [1e-3, 0.05, 1])
def test_the_rule_around_a_point_has_the_copulas_mass_at_every_scale(radius):
    x, model = np.array([0.7, -0.2]), models.Model("norm", 2, correlation=0.8)
    near = model.around(np.random.default_rng(0), x, 1e-5, 1024)
    found = near.mass @ np.exp(-((near.X - x) ** 2).sum(axis=1) / (2 * radius**2))
    smoothed = stats.multivariate_normal(cov=model.correlation + radius**2 * np.eye(2))
    assert found == pytest.approx(2 * np.pi * radius**2 * smoothed.pdf(x), rel=0.01)


def test_a_discrete_law_is_taken_whole():
    model = models.Model("bernoulli(0.3), binom(2, 0.5)", target="x1 + x2")
    points = model.fine(np.random.default_rng(0))
    exact = stats.bernoulli.pmf(points.X[:, 0], 0.3) * stats.binom.pmf(points.X[:, 1], 2, 0.5)
    assert len(exact) == 6
    assert_allclose(points.mass, exact, atol=2e-4)


@pytest.mark.parametrize("rho", [0, 0.5, 0.9])
def test_dependent_rows_are_told_from_sorted_ones(rho):
    rng = np.random.default_rng(0)
    x, errors = np.sort(rng.random(1000)), lfilter([1], [1, -rho], rng.normal(size=1000))
    found = models.Rows(x[:, None], 9 * np.sin(20 * x) + errors).serial_correlation()
    assert 0.7 * rho <= found <= rho  # the fit takes up a little of the errors
    assert models.Rows(x[:, None], np.sort(errors)).serial_correlation() == 0
