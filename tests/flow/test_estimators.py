"""The estimators as a user meets them."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

from reprolib import use_backend
from reprolib._core import memory
from reprolib._core.validation import ExtrapolationWarning
from reprolib.datasets import load_concrete, load_penguins
from reprolib.flow import KernelFlowClassifier, KernelFlowRegressor, SmallSampleWarning
from reprolib.kernels import Gaussian, Matern

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
both = pytest.mark.parametrize("estimator", [KernelFlowRegressor, KernelFlowClassifier])


def sample(estimator, n=60):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, 3))
    y = np.sin(2 * X[:, 0]) + X[:, 1] + 0.3 * rng.normal(size=n)
    return X, y if estimator is KernelFlowRegressor else (y > 0.2).astype(int)


def limits(model, X):
    band = model.confidence_band(X, simultaneous=True)
    return np.array([band.lower, band.estimate, band.upper])


def assert_finite_and_ordered(model, X):
    values = limits(model, X)
    assert np.isfinite(values).all() and (np.diff(values, axis=0) >= 0).all()


@both
@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_estimator_checks(estimator):
    results = check_estimator(estimator(), on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


def test_defaults_halve_the_squared_error_of_a_linear_model_on_concrete():
    data = load_concrete()
    held = data.groups % 4 == 0
    flow, linear = (
        np.mean((model.fit(data.X[~held], data.y[~held]).predict(data.X[held]) - data.y[held]) ** 2)
        for model in (KernelFlowRegressor(n_draws=0), LinearRegression())
    )
    assert flow < linear / 2


def test_defaults_tell_the_sex_of_penguins():
    data = load_penguins()
    held = np.arange(len(data.y)) % 3 == 0
    model = KernelFlowClassifier(n_draws=0).fit(data.X[~held], data.y[~held])
    assert model.score(data.X[held], data.y[held]) > 0.85


def test_defaults_find_a_fast_wave_and_ignore_an_irrelevant_input():
    rng = np.random.default_rng(0)
    X, Z = rng.uniform(size=(2, 300, 2))
    model = KernelFlowRegressor().fit(X, np.sin(40 * X[:, 0]) + 0.1 * rng.normal(size=300))
    assert model.score(Z, np.sin(40 * Z[:, 0])) > 0.98
    assert model.kernel_.length_scale[1] > 20 * model.kernel_.length_scale[0]


def test_defaults_find_an_interaction_among_irrelevant_inputs():
    rng = np.random.default_rng(2)
    X, Z = rng.normal(size=(2, 400, 8))
    y = np.sin(3 * X[:, 0]) * X[:, 1] + 0.3 * rng.normal(size=400)
    assert KernelFlowRegressor(n_draws=0).fit(X, y).score(Z, np.sin(3 * Z[:, 0]) * Z[:, 1]) > 0.9


@both
@settings(max_examples=8)
@given(st.integers(0, 2**32), st.floats(-100, 100), st.floats(-1e3, 1e3))
def test_units_shifts_and_row_order_change_nothing(estimator, seed, exponent, shift):
    X, y = sample(estimator, 40)
    order, units = np.random.default_rng(seed).permutation(40), 10 ** (exponent * np.r_[1, 0, -1])
    unit, origin = (10**exponent, shift) if estimator is KernelFlowRegressor else (1, 0)
    moved = (X + shift) * units
    model = estimator(random_state=0).fit(moved[order], ((y + origin) * unit)[order])
    expected = limits(estimator(random_state=0).fit(X, y), X)
    assert_allclose(limits(model, moved) / unit - origin, expected, atol=1e-6)


@both
def test_a_file_sorted_by_its_target_gives_the_same_low_rank_fit(estimator):
    X, y = sample(estimator, 200)
    first, second = (
        limits(estimator(Matern(), random_state=0, n_centers=30).fit(X[rows], y[rows]), X)
        for rows in (slice(None), np.argsort(y))
    )
    assert_allclose(first, second, atol=1e-9)


@both
def test_a_simultaneous_band_over_unrelated_points_takes_sidaks_quantile(estimator):
    _, y = sample(estimator, 10_000)
    X = np.arange(10_000.0)[:, None] % 10
    model = estimator(Gaussian(0.01), 500, False, 0, n_draws=4000, n_centers=40).fit(X, y)
    band = model.confidence_band(X[:10], level=0.9, simultaneous=True)
    quantile = (band.upper - band.estimate) / band.std_error
    assert_allclose(quantile, norm.ppf((1 + 0.9**0.1) / 2), atol=0.07)  # five standard errors


@both
@pytest.mark.filterwarnings("error")
def test_a_simultaneous_band_warns_of_too_few_rows_groups_or_weights(estimator):
    X, y = sample(estimator)
    model, rows = estimator(Gaussian(3.0), 10), np.arange(60)
    limits(model.fit(X, y), X)
    for unlike in {"groups": rows % 12}, {"sample_weight": np.where(rows < 12, 1, 1e-4)}:
        with pytest.warns(SmallSampleWarning, match="the fit rests on about 12 "):
            limits(model.fit(X, y, **unlike), X)
    if estimator is KernelFlowClassifier:
        with pytest.warns(SmallSampleWarning, match="rarer class rests on about 6 "):
            limits(model.fit(X, rows < 6), X)


@both
def test_searches_frames_lists_and_pickles(estimator):
    pandas = pytest.importorskip("pandas")
    X, y = sample(estimator)
    frame = pandas.DataFrame(X.astype(np.float32), columns=list("abc"))
    pipeline = make_pipeline(FunctionTransformer(), estimator(Gaussian(), random_state=0))
    name = pipeline.steps[1][0]
    search = GridSearchCV(pipeline, {f"{name}__kernel__length_scale": [1e3, 2]}, cv=2)
    model = search.set_params(**{f"estimator__{name}__time": 100}).fit(frame, list(y))
    model = model.best_estimator_[-1]
    assert model.kernel_.length_scale == 2
    assert_array_equal(limits(pickle.loads(pickle.dumps(model)), frame), limits(model, frame))
    with pytest.raises(ValueError, match="same order"):
        model.confidence_band(frame[list("cba")])


@both
@pytest.mark.parametrize("jitter", [0, 1e-8])
@pytest.mark.parametrize("time", ["auto", 1e12])
def test_repeated_rows_and_a_constant_column(estimator, jitter, time):
    X, y = sample(estimator, 20)
    X = np.column_stack([np.vstack([X, X * (1 + jitter)]), np.full(40, 0.1)])
    assert_finite_and_ordered(estimator(time=time).fit(X, np.append(y, y[::-1])), X)


@both
@pytest.mark.parametrize("time", ["auto", 1e15])
def test_two_small_clusters_and_one_query(estimator, time):
    y = np.repeat([0, 1], 10)
    X = 10.0 * y[:, None] + np.random.default_rng(0).normal(size=(20, 2))
    model = estimator(time=time).fit(X, y)
    assert_finite_and_ordered(model, X[:1])
    assert_allclose(model.predict(X), y, atol=0.01)


def test_a_band_keeps_the_noise_level_when_the_fit_interpolates():
    y = np.random.default_rng(0).normal(size=200)
    X = np.arange(200.0)[:, None]
    band = KernelFlowRegressor(Matern(0.5, 0.2), 1e9, False).fit(X, y).confidence_band(X)
    assert_allclose(band.estimate, y, atol=1e-9)
    assert np.mean(band.std_error**2) == pytest.approx(y.var(), rel=0.1)


@pytest.mark.parametrize("n_draws", [0, 50])
def test_a_flow_lost_to_rounding_is_refused(n_draws):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 2))
    y = X[:, 0] + 0.3 * rng.normal(size=60) > 0
    model = KernelFlowClassifier(time=1e15, n_draws=n_draws)
    try:
        scores = model.fit(np.vstack([X, X + 1e-8]), np.append(y, y[::-1])).decision_function(X)
    except ValueError as error:
        assert "lower time" in str(error)
    else:  # rounding differs between processors; unchecked, the scores can reach 1e13
        assert abs(scores[y != y[::-1]]).mean() < 10


def test_a_constant_target_fits_and_one_class_is_refused():
    X, _ = sample(KernelFlowRegressor)
    assert_array_equal(limits(KernelFlowRegressor().fit(X, np.full(60, 0.1)), X), 0.1)
    with pytest.raises(ValueError, match="only one class, 'cat'"):
        KernelFlowClassifier().fit(X, ["cat"] * 60)


@both
@pytest.mark.parametrize("distance", [1e3, 1e308])
def test_a_far_query_gets_the_starting_value_and_a_warning(estimator, distance):
    X, y = sample(estimator)
    model = estimator().fit(X / 10, y)
    with pytest.warns(ExtrapolationWarning, match="1 of 2 query rows"):
        values = limits(model, [[0, 0, 0], [distance, 0, -distance]])
    start = y.mean() if estimator is KernelFlowRegressor else np.log(y.mean() / (1 - y.mean()))
    assert values[0, 1] < start < values[2, 1] and values[1, 1] == pytest.approx(start)


@both
@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_values_that_are_not_finite_are_refused_by_name(estimator, bad):
    X, y = sample(estimator)
    with pytest.raises(ValueError, match="Input X contains"):
        estimator().fit(np.vstack([X[1:], [0, bad, 0]]), y)
    with pytest.raises(ValueError, match="Input y contains"):
        estimator().fit(X, np.append(y[1:], bad))


@both
@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("kernel", "rbf"),
        ("time", 0),
        ("time", "10"),
        ("time", np.inf),
        ("standardize", "false"),
        ("random_state", "a"),
        ("n_draws", -1),
        ("solver", "fast"),
        ("n_centers", 2.5),
    ],
)
def test_bad_arguments_are_refused_by_name(estimator, name, value):
    with pytest.raises((TypeError, ValueError), match=name):
        estimator(**{name: value}).fit(*sample(estimator))


@both
def test_a_band_needs_draws(estimator):
    X, y = sample(estimator)
    with pytest.raises(ValueError, match="n_draws=0"):
        estimator(n_draws=0).fit(X, y).confidence_band(X)


@both
def test_oversized_work_is_refused_with_the_alternative(estimator, monkeypatch):
    X, y = sample(estimator, 30_000)
    monkeypatch.setattr(memory, "free_host_bytes", lambda: 1e9)
    with pytest.raises(ValueError, match="GB of memory.*solver='nystrom'"):
        estimator(solver="exact").fit(X, y)
    with pytest.raises(ValueError, match="lower n_draws"):
        estimator(n_draws=1e12).fit(X[:50], y[:50])
    monkeypatch.setattr(memory, "free_host_bytes", lambda: 1e15)
    with pytest.raises(ValueError, match="limit of 20,000 centres"):
        estimator(solver="exact").fit(X, y)


@both
@pytest.mark.parametrize("options", [{}, {"n_centers": 25}, {"kernel": Gaussian(3.0), "time": 50}])
def test_the_device_agrees_with_numpy(estimator, options, cupy):
    X, y = sample(estimator, 80)
    on_host = estimator(random_state=0, **options).fit(X, y)
    with use_backend("cupy"):
        model = estimator(random_state=0, **options).fit(cupy.asarray(X), y)
        assert isinstance(model.confidence_band(cupy.asarray(X)).lower, cupy.ndarray)
        assert_allclose(model.predict(cupy.asarray(X)).get(), on_host.predict(X), atol=1e-9)
        values = limits(model, X)
    assert_allclose(values, limits(on_host, X), rtol=1e-9, atol=1e-9)
    assert_allclose(limits(pickle.loads(pickle.dumps(model)), X), values, rtol=1e-9, atol=1e-9)


def test_transfers_do_not_grow_with_the_number_of_steps(standin):
    X, y = sample(KernelFlowClassifier)
    counts = []
    for time in (1, 1e5):
        with use_backend("cupy"):
            standin.transfers.clear()
            KernelFlowClassifier(Gaussian(), time).fit(X, y)
        counts.append(dict(standin.transfers))
    assert counts[0] == counts[1]
