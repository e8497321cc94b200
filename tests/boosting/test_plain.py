"""The compiled chain and its tangents against plain.py, both fed the same random draws."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from reprolib import InfinitesimalBoostingClassifier, InfinitesimalBoostingRegressor
from reprolib.boosting import plain
from reprolib.losses import Logistic, Squared

KINDS = [(InfinitesimalBoostingRegressor, Squared()), (InfinitesimalBoostingClassifier, Logistic())]


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(("kind", "loss"), KINDS, ids=["squared", "logistic"])
def test_the_fit_and_each_tangent_are_the_plain_ones(kind, loss, seed):
    rng = np.random.default_rng(seed)
    n, p, count = rng.integers(40, 100), rng.integers(1, 5), rng.integers(3, 20)
    x = rng.random((n + 5, p))  # the last five are queries
    y = x[:n, 0] + 0.3 * rng.normal(size=n)
    y = 1.0 * (y > 0.5) if loss == Logistic() else y
    depth, alpha = 1 + seed % 5, rng.choice([0.7, 2.0, 3.0])
    tree = plain.Hyperparameters(depth, rng.integers(1, 6), rng.uniform(0, 10), alpha)
    groups, time = int(rng.integers(2, 41)), rng.uniform(0.1, 1.5)

    model = kind(time, *tree, count, groups, standardize=False, random_state=seed).fit(x[:n], y)
    F, D = plain.replay(seed, x, y, loss, tree, np.linspace(0, time, count + 1), groups)
    band = model.confidence_band(x, target="limit")
    assert_allclose(band.estimate, F, atol=1e-6)
    assert_allclose(model._scale * model._forest.effects(np.float32(x)), D, atol=1e-5)
    spread, bias = np.sqrt((groups - 1) * D.var(axis=1)), (groups - 1) * D.mean(axis=1)
    assert_allclose(band.std_error, np.hypot(spread, bias), rtol=1e-4)


@pytest.mark.parametrize(("kind", "loss"), KINDS, ids=["squared", "logistic"])
def test_the_tangents_of_long_steps_are_damped_as_the_plain_ones(kind, loss):
    rng = np.random.default_rng(0)
    x = rng.random((80, 2))
    y, time = 1.0 * (x[:, 0] + 0.2 * rng.normal(size=80) > 0.5), 2 / loss.max_curvature
    tree = plain.Hyperparameters(3, 8, 100, 2)
    model = kind(time, *tree, 5, 6, standardize=False).fit(x, y)
    D = plain.replay(0, x, y, loss, tree, np.linspace(0, time, 6), 6)[1]
    assert_allclose(model._scale * model._forest.effects(np.float32(x)), D, atol=1e-5)


def test_a_beta_that_follows_the_variance_moves_the_tangents_as_the_plain_ones():
    rng = np.random.default_rng(0)
    x, y = rng.random((60, 2)), rng.normal(size=60)
    model = InfinitesimalBoostingRegressor(1, 2, 3, "auto", 2, 30, 6, False, 0).fit(x, y)
    tree, times = plain.Hyperparameters(2, 3, model.beta_, 2), np.linspace(0, 1, 31)
    fixed, scaled = (plain.replay(0, x, y, Squared(), tree, times, 6, s)[1] for s in (False, True))
    assert_allclose(model._scale * model._forest.effects(np.float32(x)), scaled, atol=1e-5)
    assert abs(scaled - fixed).max() > 1e-3
