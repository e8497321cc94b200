"""The compiled chain and its tangents, against plain NumPy and against the exact flow."""

import numpy as np
import pytest
from scipy import stats

from reprolib import InfinitesimalBoostingRegressor
from reprolib._core.sample import Sample
from reprolib.boosting import ensemble, jackknife, tangents
from reprolib.boosting.ensemble import Settings, boost
from reprolib.boosting.lanes import aligned_zeros
from reprolib.losses import Logistic, Squared


def sample(loss, n=150):
    rng = np.random.default_rng(0)
    X = rng.random((n, 3)).astype(np.float32)
    y = X[:, 0] * X[:, 1] + 0.3 * rng.normal(size=n)
    return X, y if loss == Squared() else 1.0 * (y > 0.3)


def nodes(X, trees, k):
    """Each row's node at each level of tree k."""
    path = [np.zeros(len(X), int)]
    while path[-1][0] < trees.feature.shape[1]:
        v = path[-1]
        path.append(
            2 * v + 1 + (X[np.arange(len(X)), trees.feature[k, v]] >= trees.threshold[k, v])
        )
    return path


def replay(X, y, loss, forest, kept):
    """The chain with the forest's splits, and leaf means over the kept rows alone."""
    F = np.full(len(y), loss.link(y[kept].mean()))
    for k, step in enumerate(np.diff(forest.times)):
        leaf, r = nodes(X, forest.trees, k)[-1], -loss.gradient(F, y)
        sums, counts = np.bincount(leaf, r * kept), np.bincount(leaf, kept)
        F += step * (sums / np.maximum(counts, 1))[leaf]
    return F


@pytest.fixture
def no_chain_noise(monkeypatch):
    def quiet(*arguments):
        found = tangents.at_start(*arguments)
        return found._replace(noise=0 * found.noise)

    monkeypatch.setattr(ensemble, "at_start", quiet)


@pytest.mark.parametrize("loss", [Squared(), Logistic()])
@pytest.mark.parametrize("depth", [1, 4, 6])
def test_chain_matches_a_numpy_replay(loss, depth):
    X, y = sample(loss)
    settings = Settings(loss, depth, 5, 1.5, 50.0)
    forest = boost(Sample.of(X, y), settings, np.linspace(0, 3, 41) ** 2, np.random.default_rng(0))
    np.testing.assert_allclose(forest(X), replay(X, y, loss, forest, np.ones(150, bool)), atol=1e-5)


@pytest.mark.parametrize("alpha", [0.5, 2.0, 3.0])
def test_totally_random_splits_follow_the_beta_law_in_their_cell(alpha):
    X, y = sample(Squared())
    times = np.linspace(0, 1, 5001)
    trees = boost(
        Sample.of(X, y), Settings(Squared(), 2, 3, alpha, 0.0), times, np.random.default_rng(0)
    ).trees
    again = trees.feature[:, 0] == trees.feature[:, 1]
    positions = [
        trees.threshold[:, 0],
        trees.threshold[:, 1] / np.where(again, trees.threshold[:, 0], 1),
    ]
    assert stats.kstest(np.concatenate(positions), stats.beta(alpha, alpha).cdf).pvalue > 1e-4
    assert stats.chisquare(np.bincount(trees.feature.ravel())).pvalue > 1e-4


@pytest.mark.parametrize("depth", [2, 6])
def test_tangents_of_random_trees_are_the_exact_jackknife(depth, no_chain_noise):
    X, y = sample(Squared(), n=40)
    settings = Settings(Squared(), depth, 1, 2.0, 0.0)
    forest = boost(
        Sample.of(X, y), settings, np.linspace(0, 4, 22), np.random.default_rng(0), n_groups=40
    )
    effects = np.array(
        [forest(X) - replay(X, y, Squared(), forest, np.arange(40) != i) for i in range(40)]
    )
    np.testing.assert_allclose(np.sort(forest.effects(X)), np.sort(effects.T), atol=1e-5)


def test_a_sharp_softmax_with_long_steps_keeps_the_standard_error_near_the_spread_of_refits():
    """Undamped, these tangents grow by orders of magnitude."""
    rng, settings = np.random.default_rng(0), dict(time=30, max_depth=2, beta=4000, n_trees=200)
    queries, bands = rng.random((100, 3)), []
    for seed in range(8):
        X = rng.random((1000, 3))
        y = np.sin(6 * X[:, 0]) + 4 * X[:, 1] * X[:, 2] + 0.2 * rng.normal(size=1000)
        model = InfinitesimalBoostingRegressor(n_draws=32, random_state=seed, **settings)
        bands.append(model.fit(X, y).confidence_band(queries, target="limit"))
    spread = np.var([band.estimate for band in bands], axis=0, ddof=1).mean()
    assert 2 / 3 < np.sqrt(np.mean([band.std_error**2 for band in bands]) / spread) < 3 / 2


@pytest.mark.parametrize("time", [1, 3])
def test_flow_and_standard_error_match_the_reference(time, reference):
    """A design with the population's first two moments, so that only the trees are random."""
    x = np.repeat((np.arange(200) + 0.5) / 200, 2)
    y = np.sin(2 * np.pi * x) + 0.5 * (-1) ** np.arange(400)
    model = InfinitesimalBoostingRegressor(time, 1, 2, 10, 2, 10_000, 400, False, random_state=0)
    band = model.fit(x[:, None], y).confidence_band(np.c_[reference("clt")["z"]], target="limit")
    exact = reference("clt")["igb"][f"t={time}"]
    np.testing.assert_allclose(band.estimate, exact["F"], atol=0.015)
    np.testing.assert_allclose(20 * band.std_error, exact["sd"], rtol=0.03)


def test_the_band_includes_the_spread_between_seeds():
    """With few trees on many rows, nearly all of the error is the chain's own."""
    x = np.linspace(0, 1, 4000)[:, None]
    models = [InfinitesimalBoostingRegressor(1, 1, 2, 1, 2, 30, 64, False, s) for s in range(150)]
    bands = [
        m.fit(x, np.sin(6 * x[:, 0])).confidence_band([[0.3], [0.6]], target="limit")
        for m in models
    ]
    spread = np.std([band.estimate for band in bands], axis=0)
    noisy = np.sqrt(np.mean([band.std_error**2 for band in bands], axis=0))
    quiet = models[0].set_params(n_trees=3000).fit(x, np.sin(6 * x[:, 0]))
    sampling = quiet.confidence_band([[0.3], [0.6]], target="limit").std_error
    np.testing.assert_allclose(np.sqrt(noisy**2 - sampling**2), spread, rtol=0.25)


def test_jackknife_gives_the_textbook_error_and_bias_of_a_variance():
    y = np.random.default_rng(0).normal(size=50)
    rest = np.array([np.delete(y, i) for i in range(50)])
    effects = np.array([y.mean() - rest.mean(axis=1), y.var() - rest.var(axis=1)])
    np.testing.assert_allclose(
        jackknife.root_mean_square(effects),
        [stats.sem(y), np.hypot(7 * rest.var(axis=1).std(), y.var() - y.var(ddof=1))],
    )


def test_simultaneous_quantile_is_sidaks_for_independent_normal_terms():
    effects = np.random.default_rng(0).normal(size=(50, 400))
    whole, in_blocks, heavy = (
        jackknife.largest_ratio(blocks, 400, 0.95, seed=0)
        for blocks in ([effects], np.split(effects, 5), [effects**4])
    )
    assert whole == pytest.approx(stats.t.ppf((1 + 0.95 ** (1 / 50)) / 2, 399), abs=0.15)
    assert in_blocks == pytest.approx(whole) and heavy > whole + 1


def test_arrays_start_on_a_cache_line():
    assert all(aligned_zeros(n, 3).ctypes.data % 64 == 0 for n in range(1, 20))
