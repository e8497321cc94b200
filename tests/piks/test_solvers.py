import pickle
import tracemalloc
import warnings

import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge

from reprolib._core import memory
from reprolib.kernels import Gaussian, Matern, PeriodicMatern
from reprolib.operators import Gradient, Laplacian
from reprolib.piks import PIKSRegressor, iterative, posterior, validation_grid


def papers(kernel, ridge=1e-3, weight=0.3, **options):
    return PIKSRegressor(
        kernel, ridge=ridge, derivative_weight=weight, standardize=False, **options
    )


@pytest.mark.parametrize("number", range(4))
def test_equals_the_sixty_digit_reference(reference, number):
    data = reference("piks")
    case, scale = data["cases"][number], data["length_scale"]
    kernels = {"matern52": Matern(2.5, scale), "matern72": Matern(3.5, scale)}
    operator = {"gradient": Gradient(), "laplacian": Laplacian()}[case["operator"]]
    kernel = kernels.get(case["kernel"], Gaussian(scale))
    model = papers(kernel, data["lambda"], data["gamma"], operator=operator)
    model.fit(data["X"], data["y"], derivatives=case["d"], derivative_points=data["Z"])
    np.testing.assert_allclose(model.predict(data["T"]), case["u_hat"], rtol=0, atol=1e-10)
    np.testing.assert_allclose(
        model.predict_operator(data["T"]), case["Du_hat"], rtol=0, atol=1e-10
    )


def test_without_derivatives_it_is_scikit_learns_kernel_ridge(wave):
    data = wave(30, 10)
    expected = KernelRidge(30e-3, kernel="rbf", gamma=2).fit(data.X, data.y).predict(data.T)
    for model in (
        papers(Gaussian(0.5)).fit(data.X, data.y),
        data.fit(papers(Gaussian(0.5), weight=0)),
    ):
        np.testing.assert_allclose(model.predict(data.T), expected, atol=1e-12)


def test_shared_points_equal_the_same_points_given_apart(wave):
    data = wave(30, 1)
    shared = papers(Matern()).fit(data.X, data.y, data.at_X)
    apart = papers(Matern()).fit(data.X, data.y, data.at_X[::-1], data.X[::-1])
    np.testing.assert_allclose(shared.predict(data.T), apart.predict(data.T), atol=1e-11)


@pytest.mark.parametrize("cutoff", [2, 40], ids=["primal", "dual"])
def test_periodic_fit_equals_least_squares_on_sines_and_cosines(cutoff):
    rng = np.random.default_rng(0)
    x, z, t, y, d = rng.random((5, 12))
    k = np.arange(1, cutoff + 1)

    def design(points, power):
        phase = 2 * np.pi * np.outer(points, k)
        weight = np.sqrt(2) * (1 + k**2) ** -1.5 * (-((2 * np.pi * k) ** 2)) ** power
        constant = np.full(12, 1.0 - power)
        return np.column_stack([constant, weight * np.cos(phase), weight * np.sin(phase)])

    rows = np.vstack([design(x, 0), 0.3**0.5 * design(z, 1), 12e-3**0.5 * np.eye(2 * cutoff + 1)])
    w = np.linalg.lstsq(rows, np.concatenate([y, 0.3**0.5 * d, np.zeros(2 * cutoff + 1)]))[0]
    model = papers(PeriodicMatern(3, cutoff), operator=Laplacian()).fit(
        x[:, None], y, d, z[:, None]
    )
    np.testing.assert_allclose(model.predict(t[:, None]), design(t, 0) @ w, atol=1e-9)
    np.testing.assert_allclose(
        model.predict_operator(t[:, None])[:, 0], design(t, 1) @ w, atol=1e-8
    )


@pytest.mark.parametrize(("ridge", "iterates"), [(1e-2, True), (1e-9, False)])
def test_conjugate_gradients_equal_cholesky_or_stand_aside(wave, monkeypatch, ridge, iterates):
    data, results, iterate = wave(700, 700), [], iterative.conjugate_gradients

    def recorded(*arguments):
        results.append(iterate(*arguments))
        return results[-1]

    monkeypatch.setattr(iterative, "conjugate_gradients", recorded)
    predictions = data.fit(papers(Matern(), ridge)).predict(data.T)
    assert [result is not None for result in results] == [iterates]
    monkeypatch.setattr(iterative, "SMALLEST", np.inf)
    np.testing.assert_allclose(
        predictions, data.fit(papers(Matern(), ridge)).predict(data.T), atol=1e-11
    )


def test_an_unfinished_iteration_is_not_returned(wave, monkeypatch):
    data = wave(700, 700)
    expected = data.fit(papers(Matern(), 1e-2)).predict(data.T)
    finish = iterative.cg
    monkeypatch.setattr(iterative, "cg", lambda *a, **k: finish(*a, **{**k, "maxiter": 2}))
    np.testing.assert_allclose(
        data.fit(papers(Matern(), 1e-2)).predict(data.T), expected, atol=1e-11
    )


@pytest.mark.parametrize("solver", ["exact", "nystrom"])
def test_one_factorisation_serves_every_standard_deviation_and_is_not_pickled(
    wave, monkeypatch, solver
):
    data = wave(100, 100)
    model = data.fit(papers(Matern(), solver=solver))
    assert len(stored := pickle.dumps(model)) < 40_000  # the factor alone has 720,000 bytes
    expected = pickle.loads(stored).predict(data.T, return_std=True)
    monkeypatch.setattr(posterior, "factorise", lambda *_: pytest.fail("factorised again"))
    np.testing.assert_allclose(model.predict(data.T, return_std=True), expected, atol=1e-12)
    assert np.isfinite(model.log_marginal_likelihood())


def test_nystrom_equals_least_squares_over_its_centres(wave):
    data = wave(40, 5000)  # more than one block
    model = data.fit(papers(Gaussian(0.4), solver="nystrom", n_centers=30))
    C = model.centers_
    k = lambda P: np.exp(-((P[:, None] - C) ** 2).sum(axis=2) / 0.32)  # noqa: E731
    slopes = [(C[:, i] - data.Z[:, i, None]) / 0.16 * k(data.Z) for i in range(2)]
    penalty = np.linalg.cholesky(1e-3 * k(C)).T
    a, b = 40**-0.5, (0.3 / 5000) ** 0.5
    rows = np.vstack([a * k(data.X), b * slopes[0], b * slopes[1], penalty])
    c = np.linalg.lstsq(rows, np.concatenate([a * data.y, b * data.d.T.ravel(), np.zeros(30)]))[0]
    np.testing.assert_allclose(model.predict(data.T), k(data.T) @ c, atol=1e-9)


def test_nystrom_keeps_the_exact_solvers_accuracy(wave):
    data = wave(50, 400)
    exact = data.error(data.fit(papers(Matern(4.5, 2.0), 1e-4)))
    sketch = data.fit(papers(Matern(4.5, 2.0), 1e-4, solver="nystrom", n_centers=200))
    assert data.error(sketch) < 1.02 * exact


def test_nystrom_gets_below_a_faint_noise_at_a_tiny_ridge(wave):
    data = wave(50, 400, noise=1e-4, derivative_noise=1e-4)
    sketch = data.fit(papers(Matern(4.5, 2.0), 1e-12, solver="nystrom", n_centers=200))
    assert data.error(sketch) < 1e-4


def test_large_data_go_to_nystrom_whose_memory_follows_the_data_alone(wave):
    peaks = []
    for m in (10_000, 50_000):
        data = wave(50, m)
        tracemalloc.start()
        model = data.fit(papers(Matern(), 1e-5, n_centers=100))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert (model.solver_, model.n_centers_) == ("nystrom", 100)
    assert peaks[1] - peaks[0] < 200 * 40_000  # whole feature rows would take 1,600 bytes a point


def test_oversized_work_is_refused_with_the_alternative(wave, monkeypatch):
    monkeypatch.setattr(memory, "free_host_bytes", lambda: 1e8)
    data = wave(50, 3000)
    with pytest.raises(ValueError, match=r"6,050 unknowns needs about 0.41 GB.*solver='nystrom'"):
        data.fit(PIKSRegressor(solver="exact"))
    with pytest.raises(ValueError, match="lower n_centers"):
        data.fit(PIKSRegressor(solver="nystrom", n_centers=3000))
    with pytest.raises(ValueError, match="lower the kernel's cutoff"):
        data.fit(PIKSRegressor(PeriodicMatern(cutoff=300)))
    with pytest.raises(ValueError, match="a grid with 6,050 unknowns"):
        grid(data, [1.0], [1.0])
    assert data.fit(papers(Matern(), n_centers=50)).solver_ == "nystrom"


def grid(data, ridges, weights, kernel=None):
    return validation_grid(
        kernel or Matern(),
        data.X,
        data.y,
        derivatives=data.d,
        derivative_points=data.Z,
        validation=(data.T, data.truth),
        ridges=ridges,
        derivative_weights=weights,
    )


RIDGES = np.geomspace(1e-6, 1e-1, 4)


@pytest.mark.parametrize("sizes", [(15, 20), (50, 10)])
@pytest.mark.parametrize(
    "weights", [np.array([0.1, 0.7, 2.0, 30.0]), RIDGES[:, None] / [1e-4, 1e-2]], ids=["γ", "λ/γ"]
)
def test_grid_equals_refitting_each_cell(wave, sizes, weights):
    data, cells = wave(*sizes), np.broadcast(RIDGES[:, None], weights)
    refitted = [data.error(data.fit(papers(Matern(), *cell))) for cell in cells]
    np.testing.assert_allclose(grid(data, RIDGES, weights).ravel(), refitted, rtol=1e-9)


@pytest.mark.parametrize("sizes", [(15, 20), (50, 10), (1, 8)])
@pytest.mark.parametrize("unit", [1, 1e-3, 1e-7])
def test_a_large_grid_equals_refitting_whatever_the_units_of_an_input(wave, sizes, unit):
    data, units = wave(*sizes), np.array([unit, 1])
    X, Z, T, d = data.X * units, data.Z * units, data.T * units, data.d / units
    kernel, ridges = Matern(2.5, units), np.geomspace(1e-6, 1e3, 10)
    weights = ridges[:, None] / ridges
    given = {"derivatives": d, "derivative_points": Z}
    fits = (
        papers(kernel, *cell).fit(X, data.y, **given)
        for cell in np.broadcast(ridges[:, None], weights)
    )
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of far queries
        refitted = [np.sqrt(np.mean((fit.predict(T) - data.truth) ** 2)) for fit in fits]
    axes = {"ridges": ridges, "derivative_weights": weights}
    errors = validation_grid(kernel, X, data.y, validation=(T, data.truth), **given, **axes)
    np.testing.assert_allclose(errors.ravel(), refitted, rtol=1e-7)


def test_grid_marks_singular_cells_and_refuses_bad_axes(wave):
    data = wave(40, 40)
    errors = grid(data, [1e-30, 1e-2], [1.0], Gaussian(10.0))
    assert np.isinf(errors[0, 0]) and np.isfinite(errors[1, 0])
    with pytest.raises(ValueError, match="must all be positive"):
        grid(data, [1.0], [0.0])
