"""What only the kernel flow does. tests/test_contract.py has what all estimators share."""

import pickle
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from scipy.stats import norm
from sklearn import config_context
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, GroupKFold

from benchmarks.problems import INPUTS, Problem, draw
from reprolib import ExtrapolationWarning, use_backend
from reprolib._core import memory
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


def problem(signal, inputs, noise, rows):
    return draw(Problem(signal, inputs, noise, rows, (0, 0)))


@pytest.mark.parametrize("inputs", INPUTS)
@pytest.mark.parametrize("signal", ["season", "steps", "rare flag"])
def test_defaults_find_the_signal_and_their_band_holds_it(signal, inputs):
    X, y, queries, truth = problem(signal, inputs, "normal", 300)
    band = KernelFlowRegressor(n_draws=2).fit(X, y).confidence_band(queries)
    assert np.mean((band.estimate - truth) ** 2) < truth.var() / 5
    assert np.mean((band.lower <= truth) & (truth <= band.upper)) > 0.85
    assert np.median(band.upper - band.estimate) < y.std()


def test_a_flag_in_a_few_of_many_rows_reaches_the_centres():
    rng = np.random.default_rng(0)
    X = np.c_[rng.random(3000), np.arange(3000) < 6]
    y = X[:, 0] + 5 * X[:, 1] + 0.1 * rng.normal(size=3000)
    model = KernelFlowRegressor(n_draws=0, n_centers=60).fit(X, y)
    assert_allclose(model.predict([[0.5, 0], [0.5, 1]]), [0.5, 5.5], atol=0.15)


def test_the_fit_is_the_papers_flow_on_its_coordinates():
    X, y, queries, _ = problem("steps", "skewed", "normal", 100)
    model = KernelFlowRegressor().fit(X, y)
    paper = KernelFlowRegressor(model.kernel_, model.time_, standardize=False)
    paper.fit(model.coordinates(X), y - y.mean())
    expected = y.mean() + paper.predict(model.coordinates(queries))
    assert_allclose(model.predict(queries), expected, atol=1e-6)


@pytest.mark.filterwarnings("ignore::reprolib.ExtrapolationWarning")
@pytest.mark.parametrize("time", ["auto", 0.1])
def test_the_band_holds_a_trend_outside_the_data_and_after_too_short_a_time(time):
    rng, queries = np.random.default_rng(0), np.array([[-2], [0.05], [0.95], [1.5], [1e3]])
    X = rng.random((200, 1))
    model = KernelFlowRegressor(time=time).fit(X, 3 * X[:, 0] + 0.2 * rng.normal(size=200))
    truth, limit = (model.confidence_band(queries, target=name) for name in ("truth", "limit"))
    if time == "auto":
        assert (abs(truth.estimate - 3 * queries[:, 0]) < truth.upper - truth.estimate).all()
    assert (abs(truth.estimate - 3 * queries[:, 0]) < truth.upper - truth.estimate)[1:3].all()
    assert (truth.lower < limit.lower).all() and limit.upper[-1] < 3e3


def test_a_few_separable_rows_leave_the_classifier_in_doubt():
    X = np.array([[-3.0], [-2], [-1], [1], [2], [3]])
    model = KernelFlowClassifier().fit(X, X[:, 0] > 0)
    assert 0.6 < model.predict_proba([[2]])[0, 1] < 0.97
    assert model.confidence_band([[0.2]]).lower[0] < -1


@both
def test_a_search_passes_groups_to_the_fit(estimator):
    (X, y), groups = sample(estimator), np.arange(60) // 2
    with config_context(enable_metadata_routing=True):
        search = GridSearchCV(estimator(Matern()), {"time": [10]}, cv=GroupKFold(2))
        found = limits(search.fit(X, y, groups=groups).best_estimator_, X)
    assert_allclose(found, limits(estimator(Matern(), 10).fit(X, y, groups=groups), X))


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
@pytest.mark.parametrize("jitter", [0, 1e-8])
def test_a_long_flow_ends_at_the_mean_of_each_pair_of_repeated_rows(estimator, jitter):
    X, y = sample(estimator, 20)
    X = np.column_stack([np.vstack([X, X * (1 + jitter)]), np.full(40, 0.1)])
    model = estimator(Matern(), 1e12).fit(X, np.append(y, y[::-1]))
    lower, estimate, upper = limits(model, X[:20])
    mean = estimate if estimator is KernelFlowRegressor else expit(estimate)
    assert_allclose(mean, (y + y[::-1]) / 2, atol=1e-3)
    assert np.isfinite([lower, upper]).all() and (lower <= upper).all()
    if estimator is KernelFlowRegressor:  # the band of a pair's mean holds both of its rows
        assert ((lower < y) & (y < upper)).all()


@both
@pytest.mark.parametrize("time", ["auto", 1e15])
def test_two_small_clusters_and_one_query(estimator, time):
    y = np.repeat([0, 1], 10)
    X = 10.0 * y[:, None] + np.random.default_rng(0).normal(size=(20, 2))
    model = estimator(time=time).fit(X, y)
    one, many = model.confidence_band(X[:1], simultaneous=True), model.confidence_band(X)
    assert np.isfinite([one.lower, one.upper]).all() and one.lower <= one.estimate <= one.upper
    assert_allclose([one.lower, one.upper], [many.lower[:1], many.upper[:1]], atol=1e-6)
    assert_allclose(model.predict(X), y, atol=0.01)


def test_a_band_keeps_the_noise_level_when_the_fit_interpolates():
    y = np.random.default_rng(0).normal(size=200)
    X = np.arange(200.0)[:, None]
    band = (
        KernelFlowRegressor(Matern(0.5, 0.2), 1e9, False)
        .fit(X, y)
        .confidence_band(X, target="limit")
    )
    assert_allclose(band.estimate, y, atol=1e-9)
    assert np.mean(band.std_error**2) == pytest.approx(y.var(), rel=0.1)


@pytest.mark.parametrize("n_draws", [0, 50])
def test_a_flow_lost_to_rounding_is_refused(n_draws):
    """Which tables are lost depends on the processor. Unchecked, their scores can reach 1e13."""
    refusals = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(60, 2))
        y = X[:, 0] + 0.3 * rng.normal(size=60) > 0
        model = KernelFlowClassifier(Matern(2.5, 3), time=1e15, n_draws=n_draws)
        try:
            model.fit(np.vstack([X, X + 1e-8]), np.append(y, y[::-1]))
        except ValueError as error:
            refusals.append(str(error))
        else:
            assert abs(model.decision_function(X)[y != y[::-1]]).mean() < 10
    assert refusals and all("lower time" in message for message in refusals)


@both
@pytest.mark.parametrize("distance", [1e3, 1e308])
@pytest.mark.parametrize("kernel", ["auto", Gaussian(1.0)], ids=str)
def test_a_far_query_gets_a_warning_and_a_bounded_value(estimator, distance, kernel):
    X, y = sample(estimator)
    model, width = estimator(kernel).fit(X / 10, y), np.ptp(X / 10, axis=0)
    with pytest.warns(ExtrapolationWarning, match="1 of 2 query rows"):
        values = limits(model, [[0, 0, 0], [distance, 0, -distance]])
    start = y.mean() if estimator is KernelFlowRegressor else np.log(y.mean() / (1 - y.mean()))
    edge = [[X[:, 0].max() / 10 + width[0], 0, X[:, 2].min() / 10 - width[2]]]
    with warnings.catch_warnings(action="ignore"):
        expected = limits(model, edge)[1, 0] if kernel == "auto" else start
    assert values[0, 1] < start < values[2, 1] and values[1, 1] == pytest.approx(expected)


@both
def test_a_time_of_zero_is_refused(estimator):
    with pytest.raises(ValueError, match="time must be finite and above 0"):
        estimator(time=0).fit(*sample(estimator))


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


def test_the_band_holds_detail_that_a_given_kernel_is_too_smooth_for():
    rng = np.random.default_rng(0)
    X = rng.random((3000, 2))
    truth = X[:, 0] + np.sin(300 * X[:, 1])
    model = KernelFlowRegressor(Gaussian(2.0)).fit(X, truth + 0.1 * rng.normal(size=3000))
    band = model.confidence_band(X)
    assert np.mean((band.lower <= truth) & (truth <= band.upper)) > 0.93


def test_the_band_grows_faster_beyond_an_input_that_matters_than_beyond_an_idle_one():
    rng = np.random.default_rng(0)
    X = rng.random((400, 2))
    model = KernelFlowRegressor().fit(X, 10 * X[:, 0] + 0.1 * rng.normal(size=400))
    along, across = model.confidence_band([[1.5, 0.5], [0.5, 1.5]]).std_error
    assert along > 4 * across > 20 * model.confidence_band([[0.5, 0.5]]).std_error[0]


@pytest.mark.filterwarnings("ignore::reprolib.ExtrapolationWarning")
def test_a_trend_goes_on_for_one_width_and_the_band_holds_it_further():
    X = np.linspace(0, 1, 200)[:, None]
    y = X[:, 0] ** 2 + 0.001 * np.random.default_rng(0).normal(size=200)
    band = KernelFlowRegressor().fit(X, y).confidence_band([[1.3], [2], [3]])
    assert band.lower[0] < 1.69 < band.upper[0] and 1.5 < band.estimate[0] < band.estimate[1]
    assert band.estimate[2] == pytest.approx(band.estimate[1]) and band.upper[2] > 9
