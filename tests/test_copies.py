"""Near copies are found at any small jitter, and nothing else is taken for them."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from reprolib._core.copies import originals


def table(n, p, target, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.random((n, p))
    exact, noise = np.sin(6 * X[:, 0]), rng.normal(size=n)
    targets = {"exact": exact, "noisy": exact + noise, "classes": 1.0 * (exact > noise)}
    return X, targets[target], rng


@pytest.mark.parametrize("target", ["noisy", "classes"])
@pytest.mark.parametrize(
    ("n", "p", "jitter"), [(150, 1, 0), (150, 1, 1e-6), (500, 3, 1e-4), (1000, 20, 1e-3)]
)
def test_near_copies_lead_back_to_their_rows(n, p, jitter, target):
    X, y, rng = table(n, p, target)
    X[:, 2:3] = X[:, 2:3] < 0.02
    source = np.r_[:n, rng.integers(n // 2, size=n), np.zeros(20, int)]
    found = originals(X[source] + jitter * rng.normal(size=(len(source), p)), y[source])
    assert_array_equal(found, found[source])
    assert len(set(found)) > 0.9 * n  # on a line, a few strangers are as close as copies


@pytest.mark.parametrize("target", ["exact", "noisy", "classes"])
@pytest.mark.parametrize("shape", [lambda x: x, lambda x: x**8, lambda x: 1 / x])
def test_independent_rows_have_no_copies(shape, target):
    for seed, (n, p) in enumerate([(1, 1), (2, 3), (30, 1), (300, 1), (300, 2), (3000, 1)]):
        X, y, _ = table(n, p, target, seed)
        assert_array_equal(originals(shape(X), y), np.arange(n))


@pytest.mark.parametrize("target", ["noisy", "classes"])
@pytest.mark.parametrize(("levels", "jitter"), [(5, 0), (50, 0), (50, 1e-6)])
def test_replicates_are_no_copies(levels, jitter, target):
    X, y, rng = table(600, 1, target)
    X = (levels * X).round() + jitter * rng.normal(size=X.shape)
    assert_array_equal(originals(X, y), np.arange(600))
