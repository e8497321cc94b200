import itertools

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsRegressor, RadiusNeighborsRegressor

from reprolib.ckme import theory
from reprolib.integrate import gauss_legendre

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
