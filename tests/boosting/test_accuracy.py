"""Cross-validated accuracy with no tuning, against LightGBM with none."""

import numpy as np
import pytest
from sklearn import datasets
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.model_selection import GroupKFold, cross_val_predict

from reprolib import InfinitesimalBoostingClassifier, InfinitesimalBoostingRegressor
from reprolib.datasets import load_concrete, load_penguins


def shipped(load):
    data = load()
    return data.X, data.y, data.groups


TABLES = {
    "concrete": lambda: shipped(load_concrete),
    "penguins": lambda: shipped(load_penguins),
    "diabetes": lambda: (*datasets.load_diabetes(return_X_y=True), None),
    "friedman 1": lambda: (*datasets.make_friedman1(2000, noise=1, random_state=0), None),
    "friedman 3": lambda: (*datasets.make_friedman3(500, noise=0.1, random_state=0), None),
}


def held_out_errors(name):
    """RMSE, or log-loss for the penguins: ours, then LightGBM's."""
    lightgbm = pytest.importorskip("lightgbm")
    X, y, groups = TABLES[name]()
    ours, peer = InfinitesimalBoostingRegressor, lightgbm.LGBMRegressor
    method, error = "predict", root_mean_squared_error
    if name == "penguins":
        ours, peer = InfinitesimalBoostingClassifier, lightgbm.LGBMClassifier
        method, error = "predict_proba", log_loss
    groups = np.arange(len(y)) if groups is None else groups
    folds = list(GroupKFold(5, shuffle=True, random_state=0).split(X, y, groups))
    models = ours(n_draws=0, random_state=0), peer(verbose=-1, n_jobs=1)
    return [error(y, cross_val_predict(model, X, y, cv=folds, method=method)) for model in models]


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.slow
def test_within_five_percent_of_default_lightgbm(name):
    ours, peer = held_out_errors(name)
    assert ours <= 1.05 * peer


def test_beta_follows_the_share_of_the_target_that_is_noise():
    rng = np.random.default_rng(0)
    X = rng.random((300, 40))
    signal, noise = np.sin(6 * X[:, 0]) + X[:, 1], rng.normal(size=300)
    model = InfinitesimalBoostingRegressor(max_depth=2, n_draws=0)
    assert model.fit(X, signal + 0.1 * noise).beta_ > 8 * 300
    assert model.fit(X, signal + 2 * noise).beta_ == pytest.approx(256)  # the power nearest n


def test_the_depth_follows_the_order_of_the_interactions():
    rng = np.random.default_rng(0)
    X, noise = rng.uniform(-1, 1, (500, 3)), 0.1 * rng.normal(size=500)
    model = InfinitesimalBoostingRegressor(n_draws=0)
    assert model.fit(X, np.sign(X).sum(axis=1) + noise).max_depth_ == 1
    assert model.fit(X, np.sign(X[:, 0]) * (X[:, 1] > 0.3) + noise).max_depth_ == 2
    assert model.fit(X, 5 * X.prod(axis=1) + noise).max_depth_ == 4
    assert model.score(X, 5 * X.prod(axis=1)) > 0.9


def test_sharp_steps_on_few_rows_are_fitted_better_than_histograms_fit_them():
    ratios = []
    for rng in map(np.random.default_rng, range(20)):
        X = rng.random((1150, 3))
        truth = (X[:, :2] > rng.uniform(0.3, 0.7, 2)) @ [1.5, 1]
        y = truth[:150] + 0.15 * rng.normal(size=150)
        models = InfinitesimalBoostingRegressor(n_draws=0), HistGradientBoostingRegressor()
        errors = (model.fit(X[:150], y).predict(X[150:]) - truth[150:] for model in models)
        ratios.append(np.divide(*map(np.linalg.norm, errors)))
    assert np.mean(ratios) < 0.9


def test_two_wild_targets_that_meet_by_chance_do_not_prolong_the_flow():
    """The histograms' leaves hold 20 rows, so they cannot follow two."""
    for rng in map(np.random.default_rng, range(20)):
        X, queries = rng.random((200, 4)), rng.random((2000, 4))
        y = X[:, 0] + rng.normal(size=200)
        y[abs(X[:, 1:3] - X[0, 1:3]).max(axis=1).argsort()[:2]] += rng.uniform(15, 40, 2)
        models = InfinitesimalBoostingRegressor(n_draws=0), HistGradientBoostingRegressor()
        errors = (model.fit(X, y).predict(queries) - queries[:, 0] for model in models)
        assert np.divide(*map(np.linalg.norm, errors)) < 1.25


def test_the_largest_target_of_a_skewed_signal_still_counts():
    times = []
    for rng in map(np.random.default_rng, range(15)):
        X = rng.random((100, 2))
        y = np.exp(8 * X[:, 0]) + rng.normal(size=100)
        times.append(InfinitesimalBoostingRegressor(n_draws=0).fit(X, y).time_)
    assert np.median(times) > 15  # 10 if that row is always discounted


def test_the_search_outlasts_a_slow_start():
    """Neither input says much alone, so the held-out loss is flat at first."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(900, 2)) @ [[1, 0.99], [0, 0.14]]
    y = 7 * (X[:, 1] - X[:, 0]) + 0.2 * rng.normal(size=900)
    model = InfinitesimalBoostingRegressor(n_draws=0).fit(X[:400], y[:400])
    assert model.score(X[400:], y[400:]) > 0.5


@pytest.mark.parametrize("seed", range(3))
def test_irrelevant_inputs_cost_little_beside_a_season(seed):
    """The reference is told which inputs matter."""
    rng = np.random.default_rng(seed)
    X = rng.random((1100, 22))
    truth = np.sin(20 * np.pi * X[:, 0]) + X[:, 1]
    y = (truth + 0.3 * rng.normal(size=1100))[:600]
    everything, told = (InfinitesimalBoostingRegressor(n_draws=0) for _ in range(2))
    errors = [
        np.std(model.fit(X[:600, :p], y).predict(X[600:, :p]) - truth[600:])
        for model, p in ((everything, 22), (told, 2))
    ]
    season, trend, *idle = everything.chances_
    assert season > 10 * trend > 10 * np.median(idle) and (told.chances_ == 1).all()
    assert errors[0] < 1.25 * errors[1]


@pytest.mark.parametrize("seed", range(3))
def test_inputs_that_matter_only_three_at_a_time_are_not_starved_of_splits(seed):
    flags = np.random.default_rng(seed).integers(2, size=(1100, 10))
    truth = 2 * flags[:, 0] + flags[:, 1:4].sum(axis=1) % 2
    y = truth[:600] + 0.3 * np.random.default_rng(seed + 10).normal(size=600)
    model = InfinitesimalBoostingRegressor(n_draws=0).fit(flags[:600], y)
    assert np.std(model.predict(flags[600:]) - truth[600:]) < 0.3  # 0.5 without the interaction
