"""Awkward inputs that the kernel flow, PIKS and the embedding must all meet in the same way."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from reprolib import use_backend
from reprolib._core.copies import originals
from reprolib._core.validation import ExtrapolationWarning
from reprolib.ckme import EmbeddingStream, RecursiveEmbedding
from reprolib.flow import KernelFlowClassifier, KernelFlowRegressor
from reprolib.piks import PIKSRegressor

KERNEL_METHODS = [KernelFlowRegressor, KernelFlowClassifier, PIKSRegressor]
each = pytest.mark.parametrize("estimator", [*KERNEL_METHODS, RecursiveEmbedding])


def sample(estimator, n=30):
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(n, 2))
    y = np.sin(5 * X[:, 0]) + X[:, 1] + 0.4 * rng.normal(size=n)
    return X, (y > 0.6).astype(int) if estimator is KernelFlowClassifier else y


def scores(model, X):
    return getattr(model, "decision_function", model.predict)(X)


def test_copies_are_told_from_chance_ties():
    rng = np.random.default_rng(0)
    X, labels = rng.uniform(size=(40, 2)), rng.integers(2, size=80)
    twice, grid = np.vstack([X, X]), rng.integers(3, size=(80, 2))
    assert_array_equal(originals(twice, np.tile(labels[:40], 2)), np.arange(80) % 40)
    assert_array_equal(originals(twice, labels), np.arange(80))  # labelled twice, independently
    assert_array_equal(originals(grid, grid.sum(axis=1)), np.arange(80))


@pytest.mark.parametrize("estimator", KERNEL_METHODS)
def test_a_table_pasted_twice_gives_the_fit_of_the_table(estimator):
    X, y = sample(estimator, 60)
    once, twice = (estimator().fit(np.tile(X, (k, 1)), np.tile(y, k)) for k in (1, 2))
    assert_allclose(scores(twice, X), scores(once, X), atol=1e-4)


def test_copied_derivatives_give_the_fit_of_the_originals():
    X, y = sample(PIKSRegressor)
    d = np.random.default_rng(1).normal(size=X.shape) + np.c_[5 * np.cos(5 * X[:, 0]), np.ones(30)]
    once, twice = (
        PIKSRegressor().fit(X[rows], y[rows], derivatives=d[rows])
        for rows in (np.arange(30), np.arange(60) % 30)
    )
    assert_allclose(twice.predict(X), once.predict(X), atol=1e-4)


def test_the_embedding_does_not_learn_the_noise_of_copied_rows():
    rng = np.random.default_rng(0)
    X, noise = rng.uniform(size=(150, 2)), rng.normal(size=150)
    model = RecursiveEmbedding().fit(np.tile(X, (4, 1)), np.tile(noise, 4))
    assert model.score(X, noise) < 0.1


@each
def test_a_far_query_is_reported_at_the_callers_line(estimator):
    X, y = sample(estimator)
    model, far = make_pipeline(StandardScaler(), estimator()).fit(X, y), X[:2] + 1e4
    methods = ["predict", "predict_proba", "confidence_band", "predict_operator", "weights"]
    calls = [getattr(model[-1], name) for name in methods if hasattr(estimator, name)]
    for call in [*calls, model.predict, lambda far: model.score(far, y[:2])]:
        with pytest.warns(ExtrapolationWarning) as caught:
            call(far)
        assert [warning.filename for warning in caught] == [__file__]


@each
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_query_at_the_largest_float_gets_a_finite_value(estimator):
    model = estimator().fit(*sample(estimator))
    with pytest.warns(ExtrapolationWarning):
        assert np.isfinite(scores(model, [[1e308, -1e307]])).all()
        if estimator is PIKSRegressor:
            assert_array_equal(model.predict_operator([[1e308, -1e307]]), 0)


def test_a_streams_far_query_is_reported_at_the_callers_line():
    stream = EmbeddingStream([[1e4, 1e4]]).update(*sample(RecursiveEmbedding))
    with pytest.warns(ExtrapolationWarning) as caught:
        assert np.isfinite(stream.estimate).all()
    assert caught[0].filename == __file__


@each
def test_score_takes_device_arrays(estimator, cupy):
    X, y = sample(estimator)
    weights = X[:, 0].copy()
    expected = estimator().fit(X, y).score(X, y, weights)
    with use_backend("cupy"):
        model = estimator().fit(cupy.asarray(X), y)
        assert model.score(cupy.asarray(X), y, weights) == pytest.approx(expected)
        assert model.score(*map(cupy.asarray, (X, y, weights))) == pytest.approx(expected)


@each
@pytest.mark.parametrize("kind", [bool, np.uint8, np.float32, object, list, "frame"])
def test_any_numeric_type_gives_the_float64_fit_after_pickling(estimator, kind):
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(30, 3)).astype(float)
    y = (X.sum(axis=1) + rng.normal(size=30) > 1.5).astype(float)
    if kind == "frame":
        pandas = pytest.importorskip("pandas")
        types = {"a": "Int64", "b": bool, "c": "Float32"}
        given = pandas.DataFrame(X, columns=list(types)).astype(types), pandas.Series(y)
    elif kind is list:
        given = X.tolist(), y.tolist()
    else:
        given = X.astype(kind), y.astype(int if kind is object else kind)
    model = pickle.loads(pickle.dumps(estimator().fit(*given)))
    assert_allclose(scores(model, given[0]), scores(estimator().fit(X, y), X), atol=1e-9)


@pytest.mark.parametrize("gap", [0, 1e-8])
def test_the_embedding_of_equal_rows_with_different_targets_is_a_law(gap):
    X, y = sample(RecursiveEmbedding)
    model = RecursiveEmbedding().fit(np.vstack([X, X * (1 + gap)]), np.append(y, y[::-1]))
    assert (model.weights(X) >= 0).all()
    assert_allclose(model.weights(X).sum(axis=1), 1)


def test_the_embedding_is_searched_inside_a_pipeline():
    X, y = sample(RecursiveEmbedding, 200)
    grid = {"recursiveembedding__metric": [lambda A, B: np.ones((len(A), len(B))), "euclidean"]}
    search = GridSearchCV(make_pipeline(StandardScaler(), RecursiveEmbedding()), grid, cv=2)
    assert search.set_params(error_score="raise").fit(X, y).best_index_ == 1


def test_piks_fits_twenty_points_in_two_clusters():
    y = np.repeat([0.0, 1.0], 10)
    X = 10 * y[:, None] + 0.01 * np.random.default_rng(0).normal(size=(20, 2))
    model = PIKSRegressor().fit(X, y, derivatives=np.zeros((20, 2)))
    assert_allclose(model.predict(X), y, atol=0.01)
