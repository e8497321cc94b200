"""Every solver against plain.py, on random problems."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime

from reprolib.flow import KernelFlowClassifier, KernelFlowRegressor, leave_one_out, plain
from reprolib.kernels import Gaussian, Matern
from reprolib.losses import Logistic, Squared

pytestmark = pytest.mark.parametrize("seed", range(6))
each_loss = pytest.mark.parametrize(
    ("kind", "loss"),
    [(KernelFlowRegressor, Squared()), (KernelFlowClassifier, Logistic())],
    ids=["squared", "logistic"],
)


def problem(seed, loss):
    rng = np.random.default_rng(seed)
    n, p = rng.integers(15, 40), rng.integers(1, 4)
    X = rng.random((n, p))
    y = np.sin(6 * X[:, 0]) + rng.normal(size=n)
    shape = rng.uniform(0.2, 1, p), rng.uniform(0.5, 3)
    kernel = Gaussian(*shape) if seed % 3 == 0 else Matern(rng.choice([0.5, 1.5, 2.5]), *shape)
    y = 1.0 * (y > 0) if loss == Logistic() else y
    return kernel, X, y, rng.uniform(0.1, 0.9, (7, p)), 10 ** rng.uniform(-1, 2.5)


@each_loss
@pytest.mark.parametrize("solver", ["exact", "nystrom"])
def test_the_fit_and_its_error(seed, kind, loss, solver, each_backend, monkeypatch):
    for name in ("squared_shift", "logistic_shift"):  # a small-sample correction, and ours
        monkeypatch.setattr(leave_one_out, name, lambda design, *_: 0 * design.y)
    kernel, X, y, Z, time = problem(seed, loss)
    model = kind(kernel, time, standardize=False, solver=solver, n_centers=5).fit(X, y)
    band, C = model.confidence_band(Z, target="limit"), model._feature_map.centers

    def on_the_centres_span(A, B):
        return kernel(A, C) @ np.linalg.solve(kernel(C), kernel(C, B))

    k = kernel if solver == "exact" else on_the_centres_span
    F = plain.evaluate(plain.flow(k(X, X), y, loss, time), k, X, Z)
    U = plain.evaluate(plain.influences(k(X, X), y, loss, time), k, X, Z)
    closed_form = loss == Squared()  # the logistic flow takes a few dozen steps
    assert_allclose(band.estimate, F, rtol=0, atol=(1e-7 if closed_form else 1e-4) * abs(F).max())
    expected = np.linalg.norm(U, axis=1) / len(y)
    assert_allclose(band.std_error, expected, rtol=1e-6 if closed_form else 5e-3)


@each_loss
def test_the_plain_gradient_is_the_risks(seed, kind, loss):
    kernel, X, y, _, _ = problem(seed, loss)
    K, c = kernel(X), np.random.default_rng(seed).normal(size=len(y)) / 5
    slopes = approx_fprime(c, plain.risk, 1e-7, K, y, loss)  # ⟨∇L, k(xᵢ, ·)⟩
    assert_allclose(K @ plain.gradient(c, K, y, loss), slopes, atol=1e-5)


def test_the_plain_closed_form_solves_the_flow(seed):
    kernel, X, y, _, time = problem(seed, Squared())
    K = kernel(X)
    assert_allclose(plain.least_squares_flow(K, y, time), plain.flow(K, y, Squared(), time), 1e-7)
