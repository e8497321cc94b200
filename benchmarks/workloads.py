"""One piece of work for each estimator: ``workload(size)`` makes the data, and returns the call."""

from collections.abc import Callable

import numpy as np

import reprolib
from benchmarks.common import PIKS_SETTINGS, friedman, sine, waves

Work = Callable[[], np.ndarray]
QUERIES = 1000


def banded(estimator: str, n: int, **settings: object) -> Work:
    """Fit to Friedman's problem, and give the band at 1,000 new rows."""
    (X, y, _), T = friedman(n), friedman(QUERIES, seed=1)[0]
    model = getattr(reprolib, estimator)(random_state=0, **settings)
    y = y > np.median(y) if estimator.endswith("Classifier") else y
    return lambda: model.fit(X, y).confidence_band(T, target="limit").estimate


def piks_exact(unknowns: int, **changes: float) -> Work:
    """Values and gradients at the same points, and 10,000 predictions."""
    (X, y, d), T = waves(unknowns // 3), waves(10_000, seed=1)[0]
    model = reprolib.PIKSRegressor(**PIKS_SETTINGS | changes, solver="exact", standardize=False)
    return lambda: model.fit(X, y, derivatives=d).predict(T)


def piks_nystrom(m: int, centers: object = "auto") -> Work:
    """500 values and m gradients, and 10,000 predictions."""
    (X, y, _), (Z, _, d), T = waves(500), waves(m, seed=2), waves(10_000, seed=1)[0]
    model = reprolib.PIKSRegressor(
        **PIKS_SETTINGS, solver="nystrom", n_centers=centers, standardize=False
    )
    return lambda: model.fit(X, y, derivatives=d, derivative_points=Z).predict(T)


def embedding(n: int, queries: int = QUERIES) -> Work:
    """Fit to ten inputs with the default schedule, and predict."""
    (X, y, _), T = friedman(n), friedman(queries, seed=1)[0]
    return lambda: reprolib.RecursiveEmbedding(random_state=0).fit(X, y).predict(T)


def stream(n: int, **settings: str) -> Work:
    """Pass n points by 1,000 queries, in batches of 100,000."""
    (X, y, _), T = sine(n), sine(QUERIES, seed=1)[0]

    def work() -> np.ndarray:
        running = reprolib.EmbeddingStream(T, **settings)
        for start in range(0, n, 100_000):
            running.update(X[start : start + 100_000], y[start : start + 100_000])
        return running.estimate

    return work
