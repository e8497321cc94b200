"""The automatic rule's parts, against root finding, finite differences and plain.py."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import brentq
from scipy.spatial.distance import cdist
from scipy.stats import kstest

from reprolib import RecursiveEmbedding
from reprolib.ckme import SMOOTHERS, plain
from reprolib.ckme.loops import survey
from reprolib.ckme.reservoir import PILOT, alike, refilled, sampled

pytestmark = pytest.mark.filterwarnings("ignore::reprolib.ExtrapolationWarning")


def level(d2, total=1.0):
    """The h² at which Σ (h² − d²)₊ reaches the total."""
    return brentq(lambda h2: (h2 - d2).clip(0).sum() - total, 0, d2.min() + 2 * total, xtol=1e-14)


@pytest.mark.parametrize("metric", ["euclidean", "l2", "hyperbolic"])
def test_the_default_is_recursion_43_with_a_step_for_each_query(metric):
    rng = np.random.default_rng(0)
    X, queries = np.split(rng.uniform(1, 2, (305, 3)), [300])
    y = np.sin(4 * X[:, 0]) + 0.2 * rng.normal(size=300)
    model = RecursiveEmbedding(metric).fit(X, y)
    rule, expected = model.rule_, []
    for d2 in rule.metric.squared(rule.coordinates(queries), rule.coordinates(X)):
        k = plain.MOTHER_KERNELS["epanechnikov"](np.sqrt(d2 / level(d2, rule.unit**2)))
        met = k > 0
        expected.append(plain.conditional_embedding(y[met], 1 / k[met].cumsum(), k[met]))
    assert_allclose([model.predict(queries), model.weights(queries) @ y], [expected] * 2)


@pytest.mark.parametrize("known", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_the_held_out_error_and_its_gradient(seed, known):
    rng = np.random.default_rng(seed)
    X, Y, groups = rng.normal(size=(150, 3)), rng.normal(size=(150, 2)), rng.integers(90, size=150)
    X = X[X[:, 0].argsort()] * 10 ** rng.uniform(-1.5, 0.5, 3)

    def error(theta):
        d2 = cdist(X[:40], X, "sqeuclidean", w=np.exp(theta)) + 1e9 * (groups[:40, None] == groups)
        W = np.array([(level(row) - row).clip(0) for row in d2])
        return ((W @ Y - Y[:40]) ** 2).sum()

    where = X.T.copy(), X[:40], np.empty((0, 0))
    if known:
        where = np.zeros((1, 150)), np.zeros((40, 1)), cdist(X[:40], X, "sqeuclidean")
    _, _, found, gradient = survey(*where, groups, groups[:40], Y.T.copy(), Y[:40])
    steps = 1e-6 * (np.ones((1, 3)) if known else np.eye(3))
    assert_allclose(found, error(np.zeros(3)))
    assert_allclose(gradient, [(error(s) - error(-s)) / 2e-6 for s in steps], rtol=1e-4, atol=1e-6)


def test_the_sample_is_uniform_and_ignores_batches():
    n, sample = 50_000, np.arange(0)
    for rows in np.split(np.arange(n), [5, PILOT - 1, PILOT + 1, 9000]):
        sample = refilled(sample, rows, int(rows[0]))
    assert_array_equal(sample, sampled(n))
    assert len(set(sample)) == PILOT and kstest(sample / n, "uniform").pvalue > 0.001


@pytest.mark.parametrize("seed", range(5))
def test_samples_are_alike_unless_their_law_has_changed(seed):
    rng = np.random.default_rng(seed)
    old, new = (np.c_[rng.lognormal(size=(PILOT, 3)), np.zeros(PILOT)] for _ in range(2))
    assert alike(old, new) and alike(old[:300], new[:340])
    tail, flag, tied = new.copy(), new.copy(), new.copy()
    tail[:20, 0], flag[0, 3], tied[:, 1] = 1e3, 1, new[:, 0]
    assert not any(alike(old, changed) for changed in (tail, flag, tied, new * [1, 1.5, 1, 1]))


@pytest.mark.parametrize("smoother", SMOOTHERS)
def test_past_the_sample_the_weights_are_a_law_that_gives_the_means(smoother):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 2))
    y, queries = np.sin(2 * X).sum(axis=1), np.linspace([0, 0], [8, 8], 9)
    model = RecursiveEmbedding(smoother=smoother).fit(X, y)
    W = model.weights(queries)
    assert W.min() >= 0
    assert_allclose([W.sum(axis=1), W @ y], [np.ones(9), model.predict(queries)], atol=1e-9)
    if smoother in ("box", "epanechnikov"):  # a far query rests on the nearest rows
        assert W[-1] @ X.sum(axis=1) > 3
