"""The batched functions, against reference values, a step-by-step loop and closed forms."""

import numpy as np
import pytest
import scipy.linalg
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.integrate import quad
from sklearn.metrics.pairwise import haversine_distances

from reprolib import ckme
from reprolib.ckme import PaperSchedule, PowerSchedule, broken_conditions


@pytest.mark.parametrize("query", ["0.35", "0.8"])
def test_weights_match_the_reference(reference, query):
    tiny = reference("ckme")["tiny"]
    X, Y = np.array(tiny["X"], float), np.array(tiny["Y"], float)
    expected = np.array(tiny["queries"][query]["weights"], float)
    mean = float(tiny["queries"][query]["conditional_mean"])
    options = {"schedule": PaperSchedule(0.5, 1), "smoother": "gaussian", "standardize": False}
    x = [[float(query)]]

    plain = ckme.recursive_weights(abs(X - float(query)), "gaussian", PaperSchedule(0.5, 1))
    model = ckme.RecursiveEmbedding(shuffle=False, **options).fit(X[:, None], Y)
    stream = ckme.EmbeddingStream(x, **options).update(X[:, None], Y)
    assert_allclose([plain, model.weights(x)[0]], [expected, expected], rtol=1e-12)
    assert_allclose([model.predict(x), stream.estimate], mean, rtol=1e-12)


@given(
    seed=st.integers(0, 2**32),
    n=st.integers(1, 60),
    smoother=st.sampled_from(ckme.SMOOTHERS),
    epsilon=st.floats(0.01, 0.99),
)
def test_weights_are_probabilities(seed, n, smoother, epsilon):
    distances = np.random.default_rng(seed).exponential(size=(2, 3, n))
    W = ckme.recursive_weights(distances, smoother, PaperSchedule(epsilon, 2))
    assert W.shape == distances.shape and W.min() >= 0
    assert_allclose(W.sum(axis=-1), 1, rtol=1e-13)


def test_advancing_by_blocks_matches_a_loop_over_44():
    rng = np.random.default_rng(0)
    d, values = rng.uniform(size=(2, 3, 30)), rng.normal(size=(2, 30, 4))
    expected = values[:, None, 0]
    for n in range(2, 31):
        w = n**-0.6 * np.exp(-d[..., n - 1, None] * n**0.2)
        expected = (1 - w) * expected + w * values[:, None, n - 1]

    estimate = np.zeros((2, 3, 4))
    for start, stop in (0, 1), (1, 12), (12, 30):
        w = ckme.update_weights(d[..., start:stop], "laplace", PaperSchedule(0.2, 2), start)
        estimate = ckme.advance(estimate, w, values[:, start:stop])
    assert_allclose(estimate, expected, rtol=1e-12)


def test_great_circle_matches_haversine():
    X = np.random.default_rng(2).uniform([-90, -180], [90, 360], (30, 2))
    assert_allclose(ckme.GreatCircle()(X, X), haversine_distances(np.radians(X)), atol=1e-12)


def test_hyperbolic_matches_the_length_of_a_geodesic_in_both_models():
    length = quad(lambda angle: 1 / np.sin(angle), 0.3, 2.0)[0]  # ds / y along a half-circle
    ends = 1 + 3 * np.exp(1j * np.array([0.3, 2.0]))
    for metric, z in (ckme.Hyperbolic(), ends), (ckme.Poincare(), (ends - 1j) / (ends + 1j)):
        X = np.column_stack([z.real, z.imag])
        assert_allclose(metric(X, X), [[0, length], [length, 0]], atol=1e-10)


def test_log_euclidean_matches_scipy_logm():
    roots = np.random.default_rng(3).normal(size=(2, 3, 5))
    A, B = roots @ roots.mT
    expected = np.linalg.norm(scipy.linalg.logm(A) - scipy.linalg.logm(B))
    assert_allclose(ckme.LogEuclidean()(A.reshape(1, 9), B.reshape(1, 9)), expected)


def test_l2_matches_the_closed_form_for_shifted_bumps():
    grid = np.sinh(np.linspace(-3, 3, 2001))
    f, g = np.exp(-((grid - [[0], [0.7]]) ** 2) / 2)
    expected = np.sqrt(2 * np.sqrt(np.pi) * (1 - np.exp(-(0.7**2) / 4)))
    assert_allclose(ckme.CurveL2(grid)(f[None], g[None]), expected, rtol=1e-5)
    assert_allclose(ckme.CurveL2()(np.full((1, 9), 3.0), np.ones((1, 9))), 2)


@pytest.mark.parametrize("smoother", [*ckme.SMOOTHERS, lambda t: 1 / (1 + t**2)])
@pytest.mark.parametrize("epsilon", [0.001, 0.5, 0.999])
def test_corollary_12_meets_the_conditions(smoother, epsilon):
    assert broken_conditions(smoother, PaperSchedule(epsilon, 1)) == {}


@pytest.mark.parametrize(
    "smoother, schedule, broken",
    [
        ("gaussian", PaperSchedule(0.5, 100), []),
        ("box", lambda n: (1 / (n * np.log(n + 2)), n**-0.2, n**-0.2), []),
        ("box", lambda n: (1 / n, 1.0, n**-0.2), ["limits"]),
        (lambda t: (t > 1) & (t < 2), PaperSchedule(), ["i"]),
        (lambda t: (1 + t) ** -0.5, PaperSchedule(), ["ii"]),
        (lambda t: 1 / (1 + t**2), PaperSchedule(0.5, 2), ["ii"]),
        ("box", PowerSchedule(1.001, 0.2, 0.2), ["iii"]),
        ("box", PowerSchedule(1, 0.5, 0.5), ["iii"]),
        ("box", lambda n: (0.5**n, n**-0.2, n**-0.2), ["iii"]),
        (lambda t: 50 * np.exp(-t), PaperSchedule(), ["iv"]),
    ],
)
def test_each_broken_condition_is_named(smoother, schedule, broken):
    assert list(broken_conditions(smoother, schedule)) == broken
