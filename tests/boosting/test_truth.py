"""The default band against the true function, among the data and away from them."""

import numpy as np
import pytest
from scipy.special import expit

from reprolib import InfinitesimalBoostingClassifier as Classifier
from reprolib import InfinitesimalBoostingRegressor as Regressor

pytestmark = pytest.mark.filterwarnings("ignore::reprolib.ExtrapolationWarning")
NOISES = {  # the estimator, and a target whose mean or log-odds is f
    "zero-inflated": (Regressor, lambda f, rng: 5 * f * (rng.random(len(f)) < 0.2)),
    "heteroscedastic": (Regressor, lambda f, rng: f + 0.3 * f**2 * rng.normal(size=len(f))),
    "two classes": (Classifier, lambda f, rng: rng.random(len(f)) < expit(f)),
}


def signal(X):
    return 1 + np.sin(6 * X[:, 0]) + (X[:, 1] > 0.6)


def holds(band, truth):
    return (band.lower <= truth) & (truth <= band.upper)


@pytest.mark.parametrize("noise", NOISES)
def test_the_band_holds_the_truth_and_a_quarter_of_it_does_not(noise):
    (kind, draw), rng, misses = NOISES[noise], np.random.default_rng(0), []
    for _ in range(4):
        X, queries = rng.random((2, 400, 3))
        band = kind(n_draws=64).fit(X, draw(signal(X), rng)).confidence_band(queries)
        misses.append(abs(band.estimate - signal(queries)) / (band.upper - band.estimate))
    assert np.mean(np.less(misses, 1)) > 0.93 > np.mean(np.less(misses, 1 / 4))


def test_a_flow_stopped_early_holds_the_truth_where_the_limit_s_band_does_not():
    rng = np.random.default_rng(0)
    X, queries = rng.random((2, 2000, 2))
    model = Regressor(time=0.5).fit(X, signal(X) + 0.2 * rng.normal(size=2000))
    assert holds(model.confidence_band(queries), signal(queries)).mean() > 0.93
    assert holds(model.confidence_band(queries, target="limit"), signal(queries)).mean() < 0.3


@pytest.mark.parametrize("where", ["just outside", "far outside", "in a gap", "off the diagonal"])
def test_away_from_the_data_the_band_widens_enough_for_a_plane(where):
    rng = np.random.default_rng(0)
    X, query = rng.random((400, 6)), np.full((1, 6), 0.5)
    if where == "in a gap":
        X[:, 0], query[0, 0] = X[:, 0] + 4 * (X[:, 0] > 0.5), 2
    elif where == "off the diagonal":
        X[:, 1], query[0, :2] = X[:, 0] + 0.02 * X[:, 1], (0.9, 0.1)
    else:
        query[0, 0] = 1.3 if where == "just outside" else -50
    model = Regressor().fit(X, 3 * X[:, 0] + 0.1 * rng.normal(size=400))
    band, among = model.confidence_band(query), model.confidence_band(X)
    assert holds(band, 3 * query[:, 0]) and band.std_error > 2 * np.median(among.std_error)


def test_a_column_that_never_varied_gives_a_useless_band_once_it_does():
    x = np.linspace(0, 1, 100)
    model = Regressor(time=3).fit(np.c_[x, [2020] * 100], x)
    same, moved = model.confidence_band([[0.5, 2020], [0.5, 2021]]).std_error
    assert 4 * same < x.std() < moved


@pytest.mark.parametrize("seed", range(2))
def test_the_band_holds_a_season_that_the_trees_miss_among_idle_columns(seed):
    rng = np.random.default_rng(seed)
    X = rng.random((1500, 20))
    truth = np.sin(60 * X[:, 0]) + X[:, 1]
    y = truth[:1000] + 0.5 * rng.normal(size=1000)
    band = Regressor(time=2.0).fit(X[:1000], y).confidence_band(X[1000:])
    assert np.mean((band.lower <= truth[1000:]) & (truth[1000:] <= band.upper)) > 0.93
