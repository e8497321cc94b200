import itertools

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import binom
from sklearn.neighbors import KNeighborsRegressor, RadiusNeighborsRegressor

from reprolib._core.integrate import gauss_legendre
from reprolib.ckme import theory

rng = np.random.default_rng(0)
X, Y, QUERIES = rng.random((200, 2)), rng.normal(size=200), rng.random((9, 2))


@pytest.mark.parametrize("k", [1, 7, 200])
def test_nearest_neighbours_match_scikit_learn(k):
    weights = theory.nearest_neighbour_weights(cdist(QUERIES, X), k)
    np.testing.assert_allclose(weights @ Y, KNeighborsRegressor(k).fit(X, Y).predict(QUERIES))


def test_tied_neighbours_share_their_weight():
    weights = theory.nearest_neighbour_weights(np.array([[0.0, 1, 1, 1, 2]]), 2)
    np.testing.assert_allclose(weights, [[1 / 2, 1 / 6, 1 / 6, 1 / 6, 0]])


def test_more_neighbours_than_points_are_refused():
    with pytest.raises(ValueError, match="k must be"):
        theory.nearest_neighbour_weights(np.ones((1, 3)), 4)


def test_a_box_matches_scikit_learns_radius_neighbours():
    weights = theory.nadaraya_watson_weights(cdist(QUERIES, X), lambda t: t < 1, 0.2)
    expected = RadiusNeighborsRegressor(radius=0.2).fit(X, Y).predict(QUERIES)
    np.testing.assert_allclose(weights @ Y, expected)


def test_a_partition_averages_its_cell_or_everything_if_that_is_empty():
    weights = theory.partition_weights(np.array([1, 5]), np.array([0, 1, 1, 2]))
    np.testing.assert_allclose(weights, [[0, 0.5, 0.5, 0], [0.25] * 4])


def test_window_error_matches_quadrature_over_samples_of_two():
    x, low, high = np.array([0.3]), 0.2, 0.5
    points, masses = map(np.ravel, gauss_legendre(10, np.array([0, low, high]), [low, high, 1]))
    bias = variance = 0.0
    for pair in map(list, itertools.product(range(len(points)), repeat=2)):
        W = theory.partition_weights(np.array([1]), np.digitize(points[pair], [low, high]))[0]
        means, signed = np.sin(np.append(points[pair], x)), np.append(W, -1)
        gram = theory.inner_product(means[:, None], 0.3, means, 0.3)
        bias += masses[pair].prod() * (signed @ gram @ signed)
        variance += masses[pair].prod() * (W @ W) * theory.noise_variance(0.3)
    terms = theory.window_error(np.sin, x, low, high, 2, noise=0.3)
    np.testing.assert_allclose(np.ravel(terms), [bias, variance], rtol=1e-9)


@pytest.mark.parametrize("n, width", [(1, 0.3), (7, 1.0), (300, 0.001), (300, 0.2), (10**5, 0.01)])
def test_the_variance_term_matches_the_binomial_sum(n, width):
    counts = np.arange(n + 1)
    expected = 0.49 * binom.pmf(counts, n, width) @ (1 / np.where(counts, counts, n))
    _, variance = theory.window_error(np.sin, np.zeros(1), 0, width, n, noise=0.7, linear=True)
    np.testing.assert_allclose(variance, expected, rtol=1e-9)


def test_a_window_across_a_jump_has_the_bias_of_a_binomial_share():
    options = dict(noise=0.7, linear=True, jumps=(0.3,))
    bias, _ = theory.window_error(lambda x: 2.0 * (x > 0.3), np.array([0.1]), 0, 1, 9, **options)
    np.testing.assert_allclose(bias, 4 * (0.7**2 + 0.7 * 0.3 / 9))


@pytest.mark.parametrize("k, n", [(1, 2), (3, 8), (1, 3000), (120, 3000)])
def test_neighbour_error_matches_the_moments_of_order_statistics(k, n):
    i = np.arange(1, k + 1)
    products = np.minimum.outer(i, i) * (np.maximum.outer(i, i) + 1)
    expected = np.array([products.mean(), (k + 1) * (k + 2) / (12 * k)]) / ((n + 1) * (n + 2))
    queries = np.array([0, 0.5])
    bias, variance = theory.neighbour_error(np.positive, queries, k, n, noise=0.7, linear=True)
    np.testing.assert_allclose(bias, expected, rtol=1e-7)
    np.testing.assert_allclose(variance, 0.49 / k)


def test_neighbour_error_needs_a_point_beyond_the_neighbours():
    with pytest.raises(ValueError, match="k must be"):
        theory.neighbour_error(np.sin, np.zeros(1), 3, 3, noise=0.3)
