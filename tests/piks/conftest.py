import types

import numpy as np
import pytest


def _target(X):
    return np.sin(3 * X[:, 0]) * np.cos(2 * X[:, 1])


def _gradient(X):
    a, b = 3 * X[:, 0], 2 * X[:, 1]
    return np.column_stack([3 * np.cos(a) * np.cos(b), -2 * np.sin(a) * np.sin(b)])


@pytest.fixture(scope="session")
def wave():
    """``wave(n, m)`` samples a smooth function and its gradient, with held-out points T."""

    def sample(n, m, noise=0.1, derivative_noise=0.1, seed=0):
        rng = np.random.default_rng(seed)
        X, Z, T = (rng.uniform(-1, 1, (size, 2)) for size in (n, m, 200))
        y = _target(X) + noise * rng.normal(size=n)
        d, at_X = (_gradient(P) + derivative_noise * rng.normal(size=P.shape) for P in (Z, X))
        data = types.SimpleNamespace(X=X, y=y, Z=Z, d=d, at_X=at_X, T=T, truth=_target(T))
        data.fit = lambda model: model.fit(X, y, derivatives=d, derivative_points=Z)
        data.error = lambda model: np.sqrt(np.mean((model.predict(T) - data.truth) ** 2))
        return data

    return sample
