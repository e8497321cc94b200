import pickle

import numpy as np
import pytest

from reprolib import use_backend
from reprolib.kernels import Gaussian, Matern, PeriodicMatern
from reprolib.piks import PIKSRegressor, validation_grid
from reprolib.piks import gram as blocks
from reprolib.piks import posterior as solvers

EXPLICIT = {"ridge": 1e-3, "derivative_weight": 0.3}


@pytest.mark.parametrize(
    "model",
    [
        PIKSRegressor(),
        PIKSRegressor(Matern(1.5), **EXPLICIT),
        PIKSRegressor(Matern(), solver="nystrom", n_centers=30, **EXPLICIT),
        PIKSRegressor(PeriodicMatern(3, 2, period=3.0), **EXPLICIT),
        PIKSRegressor(PeriodicMatern(3, 7, period=3.0), **EXPLICIT),
    ],
    ids=["tuned", "exact", "nystrom", "periodic primal", "periodic dual"],
)
def test_device_equals_numpy(wave, cupy, model):
    data = wave(20, 30)
    values, slopes = data.fit(model).predict(data.T), model.predict_operator(data.T)
    X, Z, d, T = map(cupy.asarray, (data.X, data.Z, data.d, data.T))
    with use_backend("cupy"):
        model.fit(X, data.y, derivatives=d, derivative_points=Z)
        np.testing.assert_allclose(model.predict(data.T), values, atol=1e-9)
        np.testing.assert_allclose(model.predict_operator(T).get(), slopes, atol=1e-9)
    np.testing.assert_allclose(
        pickle.loads(pickle.dumps(model)).predict(T).get(), values, atol=1e-9
    )


@pytest.mark.parametrize("weights", [[1.0], [0.1, 0.7, 2.0, 30.0]], ids=["one", "several"])
def test_device_grid_equals_numpy(wave, cupy, weights):
    data = wave(20, 30)
    options = {
        "derivatives": data.at_X,
        "validation": (data.T, data.truth),
        "ridges": np.geomspace(1e-5, 1e-1, 4),
        "derivative_weights": weights,
    }
    expected = validation_grid(Matern(), data.X, data.y, **options)
    with use_backend("cupy"):
        errors = validation_grid(Matern(), data.X, data.y, **options)
    np.testing.assert_allclose(errors, expected, atol=1e-9)


def test_a_singular_system_raises_the_same_error_on_the_device(wave, cupy):
    for backend in ("numpy", "cupy"):
        with use_backend(backend), pytest.raises(ValueError, match="raise ridge"):
            wave(40, 40).fit(PIKSRegressor(Gaussian(10.0), ridge=1e-30, derivative_weight=1))


@pytest.mark.parametrize(
    ("kernel", "solver"),
    [(Matern(), "exact"), (Matern(), "nystrom"), (PeriodicMatern(3, 2, period=3.0), "exact")],
)
def test_smaller_blocks_change_neither_the_result_nor_the_transfers(
    wave, standin, monkeypatch, kernel, solver
):
    data, runs = wave(40, 60), []
    for step in (1000, 7):
        cut = lambda rows, _, step=step: [  # noqa: E731
            slice(start, min(start + step, rows)) for start in range(0, rows, step)
        ]
        monkeypatch.setattr(blocks, "chunks", cut)
        monkeypatch.setattr(solvers, "chunks", cut)
        with use_backend("cupy"):
            standin.transfers.clear()
            model = data.fit(PIKSRegressor(kernel, solver=solver, n_centers=20, **EXPLICIT))
            runs.append((model.predict(data.T), dict(standin.transfers)))
    np.testing.assert_allclose(runs[1][0], runs[0][0], atol=1e-10)
    assert runs[1][1] == runs[0][1]
