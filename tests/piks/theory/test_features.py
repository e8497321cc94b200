from itertools import product

import numpy as np
import pytest
from scipy.linalg import sqrtm
from sklearn.gaussian_process.kernels import Matern as SklearnMatern

from reprolib._core.backend import on_gpu, to_host, use_backend
from reprolib.kernels import PeriodicMatern
from reprolib.operators import Gradient, Laplacian
from reprolib.piks import PIKSRegressor, theory

MODELS = [
    dict(dimension=1, smoothness=3, axes=1, cutoff=4),
    dict(dimension=2, smoothness=4, axes=1, cutoff=2, variance=3.0),
    dict(dimension=2, smoothness=4, axes=2, order=1, cutoff=2, noise=(0.1, 2.0)),
    dict(dimension=3, smoothness=4, axes=2, cutoff=2, ball=True, side=6),
]


def streams(count=3):
    return [np.random.default_rng(index) for index in range(count)]


def disk_channels():
    basis = theory.MaternBasis(theory.sunflower(12))
    return basis.channels(*theory.disk_quadrature(4), np.linspace(-1, 1, 12), (0.2, 0.5))


@pytest.mark.parametrize("options", MODELS)
def test_counted_moments_equal_sums_over_the_observations(options):
    model = theory.TorusModel(**options)
    pairs = (model.values, model.features), (model.derivatives, model.operator_features)
    for channel, features in pairs:
        points, data = channel.observations(np.random.default_rng(2), 150)
        rows = features(points)
        covariance, response = channel.sample(streams(), 150)
        np.testing.assert_allclose(abs(data - rows @ model.target), channel.noise)
        assert np.allclose(covariance[2], np.einsum("ncp,ncq->pq", rows, rows) / 150)
        assert np.allclose(response[2], np.einsum("ncp,nc->p", rows, data) / 150)


def test_dense_moments_equal_sums_over_the_observations():
    _, gradients = disk_channels()
    points, data = gradients.observations(np.random.default_rng(0), 80)
    rows = theory.MaternBasis(theory.sunflower(12))(points)[1]
    counted, summed = gradients.sample(streams(1), 80), theory.empirical_moments(rows, data)
    for batch, single in zip(counted, summed, strict=True):
        np.testing.assert_allclose(batch[0], single, atol=1e-12)


@pytest.mark.parametrize("options", MODELS)
def test_population_covariances_are_the_spectrum(options):
    model = theory.TorusModel(**options)
    np.testing.assert_allclose(model.values.covariance, np.diag(model.spectrum.mu), atol=1e-12)
    assert np.allclose(model.derivatives.covariance, np.diag(model.spectrum.tau), atol=1e-10)
    assert model.derivatives.kappa**2 == pytest.approx(model.spectrum.tau.sum())


def test_operator_features_equal_finite_differences():
    X, h = np.random.default_rng(0).random((5, 2)), 1e-4
    gradient, laplacian = (theory.TorusModel(2, 4, 2, order, cutoff=2) for order in (1, 2))
    up, down = (
        np.concatenate([gradient.features(X + sign * h * e) for e in np.eye(2)], axis=1)
        for sign in (1, -1)
    )
    second = (up + down - 2 * gradient.features(X)).sum(axis=1, keepdims=True) / h**2
    np.testing.assert_allclose(gradient.operator_features(X), (up - down) / (2 * h), atol=1e-5)
    np.testing.assert_allclose(laplacian.operator_features(X), second, atol=1e-4)


@pytest.mark.parametrize(("order", "operator"), [(2, Laplacian(axes=[0])), (1, Gradient(axes=[0]))])
def test_the_simulation_equals_the_estimator(order, operator):
    model = theory.TorusModel(2, 4, 1, order, cutoff=3)
    estimator = PIKSRegressor(PeriodicMatern(4, cutoff=3), operator, 0.01, 0.1, standardize=False)
    rng = np.random.default_rng(0)
    fits = theory.fit_both_ways(estimator, model.values, model.derivatives, rng, 15, 25)
    np.testing.assert_allclose(*fits, atol=1e-10)


def test_a_huge_weight_gives_the_constrained_solution():
    model = theory.TorusModel(2, 4, axes=1, cutoff=4)
    values = model.values.sample(streams(1), 50)
    w = theory.solve(values, model.derivatives.exact(), 1e-6, 1e14)[0]
    free, exact = model.spectrum.tau == 0, model.target.copy()
    S, V = values.covariance[0], values.response[0]
    right = V[free] - S[free][:, ~free] @ exact[~free]
    exact[free] = np.linalg.solve(S[free][:, free] + 1e-6 * np.eye(free.sum()), right)
    np.testing.assert_allclose(w, exact, atol=1e-7)


def test_deviations_equal_their_definitions():
    model = theory.TorusModel(**MODELS[2])
    values, derivatives = (x.sample(streams(), 40) for x in (model.values, model.derivatives))
    terms = theory.deviations(model, values, derivatives, 0.05, 0.3)
    population = model.values.covariance + 0.3 * model.derivatives.covariance
    A = population + 0.05 * np.eye(25)
    A_hat = values.covariance[1] + 0.3 * derivatives.covariance[1] + 0.05 * np.eye(25)
    W, V_hat = np.linalg.inv(sqrtm(A)), values.response[1] + 0.3 * derivatives.response[1]
    operators = sqrtm(A) @ np.linalg.inv(sqrtm(A_hat)), W @ (A - A_hat), W @ (A - A_hat) @ W
    exact = [np.linalg.norm(x, 2) for x in (*operators, W @ (V_hat - population @ model.target))]
    np.testing.assert_allclose([term[1] for term in terms], exact, rtol=1e-9)


def test_the_bounds_equal_the_lemmas_written_out():
    model = theory.TorusModel(**MODELS[1])
    n, m, ridge, weight, log = 100, 700, 0.04, 0.3, np.log(2 / 0.05)
    G = 1 / (model.spectrum.mu + weight * model.spectrum.tau + ridge)
    response = covariance = 0
    for channel, size, factor in ((model.values, n, 1), (model.derivatives, m, weight)):
        L, kappa = abs(channel.signal).max() + 1, np.sqrt(channel.covariance.trace())
        N = np.sqrt(G @ channel.covariance.diagonal())
        shared = 4 * kappa / 0.2 * log / size, N * np.sqrt(2 * log / size)
        response += factor * L * (shared[0] + shared[1])
        covariance += factor * kappa * (shared[0] + 2 * shared[1])
    assert theory.response_bound(model, n, m, ridge, weight, 0.05) == pytest.approx(response)
    assert theory.covariance_bound(model, n, m, ridge, weight, 0.05) == pytest.approx(covariance)
    assert theory.least_ridge(500, 2, 0.05) == pytest.approx(4 * 36 / 500 * np.log(1e4))


def test_the_disk_has_the_moments_of_the_uniform_law():
    nodes, weights = theory.disk_quadrature(5)
    x, y = nodes.T
    np.testing.assert_allclose(
        [1 + 0 * x, x, x**2, x**2 * y**2] @ weights, [1, 0, 1 / 4, 1 / 24], atol=1e-14
    )
    points = theory.uniform_on_disk(np.random.default_rng(0), 100_000)
    np.testing.assert_allclose(points.T @ points / len(points), np.eye(2) / 4, atol=0.005)


def test_the_basis_reproduces_scikit_learns_matern_kernel():
    centres, X = theory.sunflower(30), theory.uniform_on_disk(np.random.default_rng(0), 7)
    basis = theory.MaternBasis(centres)
    at_centres = basis(centres)[0][:, 0]
    np.testing.assert_allclose(basis(X)[0][:, 0] @ at_centres.T, SklearnMatern(nu=2.5)(X, centres))
    np.testing.assert_allclose(
        at_centres @ basis.interpolate(centres[:, 0]), centres[:, 0], atol=1e-10
    )


def test_disk_gradients_equal_finite_differences():
    X, h = theory.uniform_on_disk(np.random.default_rng(0), 7), 1e-5
    for function in (
        theory.MaternBasis(theory.sunflower(9)),
        lambda X: theory.disk_target(X, (0.3, 0)),
    ):
        steps = [function(X + h * e)[0] - function(X - h * e)[0] for e in np.eye(2)]
        np.testing.assert_allclose(function(X)[1], np.hstack(steps) / (2 * h), atol=1e-7)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (dict(side=6), "side"),
        (dict(order=3), "order"),
        (dict(variance=0), "variance"),
        (dict(dimension=8), "lower cutoff"),
    ],
)
def test_a_bad_model_is_refused_by_name(options, message):
    with pytest.raises(ValueError, match=message):
        theory.TorusModel(**dict(dimension=2, smoothness=9, axes=1, cutoff=3) | options)


@pytest.mark.parametrize("size", [0, 1e19, np.inf, np.nan])
def test_a_sample_that_cannot_be_counted_is_refused(size):
    with pytest.raises(ValueError, match="size"):
        disk_channels()[0].sample(streams(), size)


def everything(replicates):
    model, (values, gradients) = theory.TorusModel(**MODELS[2]), disk_channels()
    rngs = streams(replicates)
    moments = model.values.sample(rngs, 60), model.derivatives.sample(rngs, 1e12)
    grid = theory.solve(*moments, [[0.1], [0.001]], 0.3)
    oracle = theory.solve(values.sample(rngs, 30), gradients.exact(), 0.01, 2.0)
    summed = theory.empirical_moments(gradients.features, gradients.signal)
    errors = model.derivatives.squared_error(grid), values.squared_error(oracle)
    return [
        *errors,
        *summed,
        *gradients.sample(rngs, 9),
        *theory.deviations(model, *moments, 0.1, 0.3),
    ]


def test_the_device_equals_numpy(cupy):
    with use_backend("cupy"):
        results = everything(4)
    for result, expected in zip(results, everything(4), strict=True):
        assert on_gpu(result)
        np.testing.assert_allclose(to_host(result), expected, rtol=1e-9, atol=1e-12)


def test_transfers_do_not_grow_with_the_replicates(standin):
    counts = []
    with use_backend("cupy"):
        for replicates in (2, 12):
            standin.transfers.clear()
            everything(replicates)
            counts.append(dict(standin.transfers))
    assert counts[0] == counts[1]


def test_the_large_sample_law_gives_the_estimators_mean_and_variances():
    model = theory.TorusModel(**MODELS[2])
    n, m, ridge, weight, rngs = 1e6, 3e6, 0.05, 0.02, streams(2000)
    moments = model.values.sample(rngs, n), model.derivatives.sample(rngs, m)
    fits = theory.solve(*moments, ridge, weight)
    centre, scatter = theory.large_sample_law(model.values, model.derivatives, n, m, ridge, weight)
    scores = (to_host(fits) - centre) / np.sqrt(scatter.diagonal())
    assert abs(scores.mean(axis=0)).max() < 5 / np.sqrt(2000)
    assert abs(scores.var(axis=0) - 1).max() < 5 * np.sqrt(2 / 2000)


@pytest.mark.parametrize("backend", ["numpy", "cupy"])
def test_errors_given_inputs_are_the_mean_over_every_pattern_of_noise(backend, standin):
    model, rng = theory.TorusModel(**MODELS[2]), np.random.default_rng(0)
    channels = model.values, model.derivatives
    phi, D_phi = model.features(rng.random((3, 2))), model.operator_features(rng.random((2, 2)))
    signs = np.array(list(product([-1, 1], repeat=7)))
    y = phi @ model.target + model.values.noise * signs[:, :3, None]
    d = D_phi @ model.target + model.derivatives.noise * signs[:, 3:].reshape(-1, 2, 2)
    with use_backend(backend):
        moments = [
            theory.empirical_moments(np.tile(features, (len(signs), 1, 1, 1)), data)
            for features, data in ((phi, y), (D_phi, d))
        ]
        fits = theory.solve(*moments, 0.05, 0.3)
        expected = [to_host(channel.squared_error(fits)).mean() for channel in channels]
        found = theory.errors_given_inputs(channels, moments, 3, 2, 0.05, 0.3)
    np.testing.assert_allclose(found[:, 0], expected, rtol=1e-10)


@pytest.mark.parametrize("settings", MODELS)
def test_capacities_from_matrices_equal_those_from_the_spectrum(settings):
    model, ridges = theory.TorusModel(**settings), np.array([1e-3, 0.2])
    expected = model.spectrum.capacities(ridges, 0.01)
    np.testing.assert_allclose(theory.capacities(model, ridges, 0.01), expected, rtol=1e-9)
