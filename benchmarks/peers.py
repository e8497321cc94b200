"""Each estimator beside its peers, in one run on one core."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import scipy.linalg
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV

from benchmarks import piks_peers, workloads
from benchmarks.common import (
    PIKS_SETTINGS,
    describe_machine,
    friedman,
    publish,
    rmse,
    timed,
    waves,
)
from reprolib import EmbeddingStream, KernelFlowRegressor, PIKSRegressor
from reprolib.kernels import Gaussian
from reprolib.piks import validation_grid

Rows = Iterator[list[Any]]
Timing = tuple[float, np.ndarray]
REFITS = 200


def row(work: str, peer: str, ours: Timing, theirs: Timing, truth: np.ndarray) -> list[Any]:
    errors = f"{rmse(ours[1], truth):.3g} / {rmse(theirs[1], truth):.3g}"
    return [work, peer, ours[0], theirs[0], f"**{theirs[0] / ours[0]:.1f}×**", errors]


def bootstrap(model: Callable[[], Any], n: int) -> Timing:
    """The time of 200 refits with their predictions, and the predictions of a fit to all rows."""
    (X, y, _), T = friedman(n), friedman(workloads.QUERIES, seed=1)[0]
    whole = model().fit(X, y).predict(T)
    resamples = np.random.default_rng(0).integers(n, size=(REFITS, n))
    return timed(lambda: [model().fit(X[i], y[i]).predict(T) for i in resamples], 1)[0], whole


def boosting() -> Rows:
    from lightgbm import LGBMRegressor

    truth = friedman(workloads.QUERIES, seed=1)[2]
    theirs = bootstrap(lambda: LGBMRegressor(n_jobs=1, verbose=-1), 5000)
    cases: dict[str, dict[str, Any]] = {
        "": {},
        ", time 20 and 2,000 trees": {"time": 20.0, "n_trees": 2000},
    }
    for label, settings in cases.items():
        work = workloads.banded("InfinitesimalBoostingRegressor", 5000, **settings)
        name = f"Boosting with band, n = 5,000{label}"
        yield row(name, "200 LightGBM refits", timed(work), theirs, truth)


def flow() -> Rows:
    (X, y, _), truth = friedman(2000), friedman(workloads.QUERIES, seed=1)[2]
    grid = {"gamma": [0.1, 0.3, 1.0], "alpha": [0.001, 0.01, 0.1]}
    tuned = GridSearchCV(KernelRidge(kernel="rbf"), grid, cv=3).fit(X, y).best_params_
    theirs = bootstrap(lambda: KernelRidge(kernel="rbf", **tuned), 2000)
    same = {"kernel": Gaussian((2 * tuned["gamma"]) ** -0.5), "standardize": False}
    for label, settings in (("", {}), (", kernel given", same)):
        work = workloads.banded("KernelFlowRegressor", 2000, **settings)
        name = f"Kernel flow with band, n = 2,000{label}"
        yield row(name, "200 `KernelRidge` refits", timed(work), theirs, truth)


def piks() -> Rows:
    (X, y, d), (T, truth, _) = waves(1500), waves(10_000, seed=1, noise=0)
    kernel, usual_ridge, weight = PIKS_SETTINGS.values()
    matrices = [np.asfortranarray(np.eye(4500) + 0.5) for _ in range(3)]
    in_place = {"lower": True, "overwrite_a": True, "check_finite": False}
    bare = timed(lambda: scipy.linalg.cho_factor(matrices.pop(), **in_place))[0]

    # A tiny ridge rules out the iterative solve, and is the slower case for the exact solver.
    for ridge, label in ((usual_ridge, "10⁻⁴"), (1e-7, "10⁻⁷")):
        name, numbers = f"PIKS, 4,500 unknowns, ridge {label}", (kernel.length_scale, ridge, weight)
        ours = timed(workloads.piks_exact(4500, ridge=ridge))
        jax = timed(partial(piks_peers.jax_fit_predict, X, y, X, d, T, *numbers))
        yield row(name, "JAX autodiff, compiled", ours, jax, truth)
        gpytorch = timed(partial(piks_peers.gpytorch_fit_predict, X, y, d, T, *numbers), 2)
        yield row(name, "GPyTorch `Matern52KernelGrad`", ours, gpytorch, truth)
        yield [name, "the bare Cholesky factorisation", ours[0], bare, f"{bare / ours[0]:.2f}×", ""]

    T, truth, ridges = T[:1000], truth[:1000], np.logspace(-7, -2, 10)
    gammas = ridges[:, None] / np.logspace(-7, -2, 10)
    options = {"derivatives": d, "ridges": ridges, "derivative_weights": gammas}
    grid = timed(lambda: validation_grid(kernel, X, y, validation=(T, truth), **options), 1)
    piks_peers.jax_fit_predict(X, y, X, d, T, *numbers)  # compiles for this shape
    refits = timed(lambda: piks_peers.jax_grid(X, y, X, d, T, truth, numbers[0], ridges, gammas), 1)
    best = [(seconds, errors.min()) for seconds, errors in (grid, refits)]
    name, least = "PIKS 10 × 10 tuning grid", 10 * bare
    yield row(name, "refitting in JAX", *best, np.zeros(1))
    yield [name, "ten bare factorisations", grid[0], least, f"{least / grid[0]:.2f}×", ""]


def tuned() -> Rows:
    """The defaults with their tuning, beside a Gaussian process with as many length scales."""
    (X, y, _), (T, _, truth) = friedman(2000), friedman(workloads.QUERIES, seed=1)
    kernel = kernels.ConstantKernel() * kernels.Matern(np.ones(10), nu=2.5) + kernels.WhiteKernel()
    peer = GaussianProcessRegressor(kernel, normalize_y=True)
    theirs = timed(lambda: peer.fit(X, y).predict(T), 1)
    for name, model in (("PIKS", PIKSRegressor()), ("Kernel flow", KernelFlowRegressor())):
        ours = timed(lambda model=model: model.fit(X, y).predict(T), 2)
        yield row(f"{name}, tuned, n = 2,000", "`GaussianProcessRegressor`", ours, theirs, truth)


def stream() -> Rows:
    from statsmodels.nonparametric.kernel_regression import KernelReg

    rng = np.random.default_rng(0)
    for n, frequency, length in (300_000, 2, 4), (10**6, 2 * np.pi, 1):
        X, T = (length * rng.random((size, 1)) for size in (n, workloads.QUERIES))
        y, truth = (
            np.sin(frequency * X[:, 0]) + 0.3 * rng.normal(size=n),
            np.sin(frequency * T[:, 0]),
        )
        # The peer's own bandwidth search is quadratic in n. It is given this one for free: the
        # minimiser of the asymptotic error, (R(K) σ² L / (n m″²))^(1/5), halved for the boundary.
        width = (0.09 * length / (2 * np.sqrt(np.pi)) / (n * frequency**4 / 2)) ** 0.2 / 2
        theirs = timed(partial(KernelReg(y, X, "c", reg_type="lc", bw=[width]).fit, T), 1)
        ours = timed(lambda X=X, y=y, T=T: EmbeddingStream(T).update(X, y).estimate)
        name = f"A stream of {n:,} points of sin {'2x' if frequency == 2 else '2πx'}"
        yield row(name, "statsmodels `KernelReg`", ours, (theirs[0], theirs[1][0]), truth)


def main() -> None:
    header = ["Work", "Peer", "Ours, s", "Peer, s", "Speed-up", "RMSE, ours / peer"]
    machine = describe_machine("scikit-learn", "lightgbm", "jax", "gpytorch", "statsmodels")
    rows = (row for family in (boosting, flow, piks, tuned, stream) for row in family())
    publish("peers", header, rows, f"one core of an {machine}")
