import numpy as np
import pytest
from scipy.special import erf

from reprolib.ckme.theory import Bump, Interval, Isotropic

BANDWIDTHS = np.array([[3.0], [0.2], [1e-3], [1e-9]])


@pytest.mark.parametrize("x", [0, 0.3, 2])
def test_interval_integrates_smoothers_as_in_closed_form(x):
    distances, masses, _ = Interval(np.sin, length=2).around(x, BANDWIDTHS)
    t, h, sides = distances / BANDWIDTHS, BANDWIDTHS[:, 0], np.array([x, 2 - x]) / BANDWIDTHS
    for smoother, primitive, tolerance in [
        (np.exp(-(t**2)), np.sqrt(np.pi) / 2 * erf(sides), 1e-6),
        (t < 1, np.minimum(sides, 1), 1e-12),
        ((1 + t) ** -0.5, 2 * np.sqrt(1 + sides) - 2, 2e-3),
    ]:
        expected = h * primitive.sum(axis=1) / 2
        np.testing.assert_allclose((masses * smoother).sum(axis=1), expected, rtol=tolerance)


@pytest.mark.parametrize("dim", [1, 2, 3, 5])
@pytest.mark.parametrize("query", [0, 0.7])
def test_flat_space_gives_the_moments_of_a_standard_normal(dim, query):
    law = Isotropic(np.square, lambda s: np.exp(-(s**2) / 2) / (2 * np.pi) ** (dim / 2), dim, 9)
    distances, masses, squares = law.around(query, BANDWIDTHS)
    for values, expected in [(1, 1), (squares, dim), (distances**2, dim + query**2)]:
        np.testing.assert_allclose((masses * values).sum(axis=1), expected, rtol=1e-4)


def test_a_cap_of_the_sphere_has_archimedes_area_and_centroid():
    law = Isotropic(np.cos, lambda s: 1 / (4 * np.pi), 2, np.pi, curvature=1)
    h = np.array([[0.5], [1e-3]])
    distances, masses, heights = law.around(1.0, h)
    cap = masses * (distances < h)
    np.testing.assert_allclose(cap.sum(axis=1), np.sin(h[:, 0] / 2) ** 2, rtol=1e-10)
    centroid = (cap * heights).sum(axis=1) / cap.sum(axis=1)
    np.testing.assert_allclose(centroid, np.cos(1) * np.cos(h[:, 0] / 2) ** 2, rtol=1e-10)


def test_a_hyperbolic_law_has_unit_mass_from_every_query():
    """∫ exp(1 − cosh s) sinh s ds = 1, and the mean of cosh s is 2."""
    law = Isotropic(np.cosh, lambda s: np.exp(1 - np.cosh(s)) / (2 * np.pi), 2, 5, -1, 10, 32)
    for query in (0, 0.5, 1):
        _, masses, values = law.around(query, BANDWIDTHS)
        np.testing.assert_allclose(masses.sum(axis=1), 1, rtol=1e-5)
        np.testing.assert_allclose((masses * values).sum(axis=1), 2, rtol=1e-5)


def test_interval_rule_integrates_a_jump_exactly():
    law = Interval(lambda x: 1.0 * (x > 0.37), length=1.7, jumps=(0.37,))
    _, masses, means = law.around(0.5, np.array([[0.3], [1e-3]]))
    np.testing.assert_allclose((masses * means).sum(axis=1), 1 - 0.37 / 1.7, rtol=1e-13)


@pytest.mark.parametrize("query", [(0.7, -0.4), (-0.05, 0.9)])
@pytest.mark.parametrize("h", [1.0, 0.08])
def test_bump_rule_matches_a_fine_grid_over_the_parameters(query, h):
    axis, weights = np.polynomial.legendre.leggauss(150)
    height, shift = np.meshgrid(axis, axis)
    overlap = np.exp(-((shift - query[1]) ** 2) / 4)
    d2 = np.sqrt(np.pi) * (height**2 + query[0] ** 2 - 2 * height * query[0] * overlap)
    expected = weights @ (np.exp(-d2 / h**2) * (2 + height * shift)) @ weights / 4
    law = Bump(lambda theta: 2 + theta.prod(axis=-1), nodes=30)
    distances, masses, means = law.around(query, np.array([[h]]))
    assert (masses * np.exp(-((distances / h) ** 2)) * means).sum() == pytest.approx(expected)
