import pickle
import re
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from reprolib import InfinitesimalBoostingClassifier as Classifier
from reprolib import InfinitesimalBoostingRegressor as Regressor
from reprolib import use_backend
from reprolib._core.validation import ExtrapolationWarning
from reprolib.boosting import UnstableTangentsWarning

pytestmark = pytest.mark.filterwarnings(
    "error::reprolib.boosting.UnstableTangentsWarning", "error::RuntimeWarning"
)

rng = np.random.default_rng(0)
X, QUERIES = rng.random((200, 3)), rng.random((30, 3))
TRUTH = np.sin(4 * X[:, 0]) + X[:, 1]
Y = TRUTH + 0.3 * rng.normal(size=200)
LABELS = np.where(np.median(Y) < Y, "high", "low")
both = pytest.mark.parametrize(
    ("kind", "y"), [(Regressor, Y), (Classifier, LABELS)], ids=["r", "c"]
)


def limits(model, queries=QUERIES, **options):
    band = model.confidence_band(queries, **options)
    return np.array([band.lower, band.estimate, band.upper])


@pytest.mark.parametrize("kind", [Regressor, Classifier])
@pytest.mark.filterwarnings("ignore::reprolib._core.validation.ExtrapolationWarning")
def test_scikit_learn_conventions(kind):
    results = check_estimator(kind(), on_skip=None)
    assert {result["status"] for result in results} <= {"passed", "skipped"}


@both
def test_predictions_do_not_depend_on_the_draws(kind, y):
    model, bare = (kind(n_draws=draws, random_state=0).fit(X, y) for draws in (200, 0))
    method = "predict" if kind is Regressor else "decision_function"
    np.testing.assert_array_equal(limits(model)[1], getattr(bare, method)(QUERIES))
    with pytest.raises(ValueError, match="n_draws=0"):
        bare.confidence_band(QUERIES)
    with pytest.raises(ValueError, match="n_draws of at least 2"):
        kind(n_draws=1).fit(X, y).confidence_band(QUERIES)


@both
def test_fitted_settings_reproduce_the_fit(kind, y):
    model = kind(random_state=0).fit(X, y)
    names = ["time", "max_depth", "n_candidates", "beta", "alpha", "n_trees"]
    again = kind(**{name: getattr(model, f"{name}_") for name in names}, random_state=0).fit(X, y)
    np.testing.assert_array_equal(limits(again), limits(model))


@both
def test_bands_are_nested_and_survive_pickling(kind, y):
    model = kind(random_state=0).fit(X, y)
    narrow, pointwise, wide = (
        limits(model, level=0.5),
        limits(model),
        limits(model, simultaneous=True),
    )
    ordered = [wide[0], pointwise[0], narrow[0], narrow[1], narrow[2], pointwise[2], wide[2]]
    assert (np.diff(ordered, axis=0) > 0).all()
    np.testing.assert_array_equal(
        limits(pickle.loads(pickle.dumps(model)), simultaneous=True), wide
    )
    np.testing.assert_allclose(limits(model, np.tile(QUERIES, (40, 1)))[:, -30:], pointwise)


def test_stages_are_the_shorter_chains():
    options = dict(beta=10, standardize=False, n_draws=0, random_state=0)
    model = Regressor(time=4, n_trees=40, **options).fit(X, Y)
    shorter = Regressor(time=1, n_trees=10, **options).fit(X, Y).predict(QUERIES)
    stages = list(model.staged_predict(QUERIES))
    start, between, at_one, end = model.staged_predict(QUERIES, [0, 0.25, 1, 4])
    assert len(stages) == 40
    np.testing.assert_allclose(start, Y.mean())
    np.testing.assert_allclose(between, (stages[1] + stages[2]) / 2)
    np.testing.assert_allclose([stages[9], at_one], [shorter] * 2, atol=1e-6)
    np.testing.assert_allclose([stages[-1], end], [model.predict(QUERIES)] * 2)
    for times in ([2, 1], [-1], [5], [np.nan], [[1]]):
        with pytest.raises(ValueError, match="times"):
            model.staged_predict(QUERIES, times)


def test_the_classifier_s_last_stages_are_its_predictions():
    model = Classifier(time=4, n_draws=0, random_state=0).fit(X, LABELS)
    *_, log_odds = model.staged_decision_function(QUERIES)
    *_, probabilities = model.staged_predict_proba(QUERIES)
    *_, labels = model.staged_predict(QUERIES)
    np.testing.assert_allclose(log_odds, model.decision_function(QUERIES))
    np.testing.assert_allclose(probabilities, model.predict_proba(QUERIES))
    np.testing.assert_array_equal(labels, model.predict(QUERIES))


@settings(max_examples=10)
@given(st.integers(-150, 150), st.integers(-150, 150), st.floats(-100, 100))
def test_units_and_shifts_do_not_matter(x_power, y_power, shift):
    a, b = 10.0**x_power * np.array([1, 3, 0.1]), 10.0**y_power
    base = Regressor(random_state=0).fit(X, Y)
    moved = clone(base).fit(a * (X + shift), b * (Y + shift))
    np.testing.assert_allclose(
        limits(moved, a * (QUERIES + shift)) / b - shift, limits(base), atol=1e-4
    )


@settings(max_examples=5)
@given(st.sampled_from([np.argsort(Y), np.argsort(X[:, 0])]) | st.permutations(range(200)))
def test_row_order_does_not_change_the_accuracy(order):
    models = [Regressor(n_draws=0, random_state=0).fit(X[i], Y[i]) for i in (slice(None), order)]
    errors = [np.mean((model.predict(X) - TRUTH) ** 2) + 0.3**2 for model in models]
    assert errors[1] == pytest.approx(errors[0], rel=0.1)


def test_copied_rows_do_not_lengthen_the_time():
    model = Regressor(beta=10, n_draws=0, random_state=0)
    assert clone(model).fit(np.tile(X, (2, 1)), np.tile(Y, 2)).time_ <= 1.3 * model.fit(X, Y).time_


def test_time_follows_the_signal():
    noise = np.random.default_rng(1).normal(size=200)
    times = [Regressor(n_draws=0, random_state=0).fit(X, y).time_ for y in (noise, Y, TRUTH)]
    assert times[0] < 1 < times[1] < times[2]


@pytest.mark.parametrize("steps", ["equal", "growing"])
@pytest.mark.parametrize(
    ("options", "cause"),
    [(dict(time=10, beta=200), "unstable"), (dict(time=30, beta=0), "overshoot")],
)
def test_long_steps_get_a_warning_whose_advice_works(options, cause, steps):
    model = Regressor(n_trees=25, steps=steps, random_state=0, **options)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.fit(X, Y)
    assert cause in str(caught[0].message) and caught[0].filename == __file__
    advice = re.search(r"n_trees to at least ([\d,]+)", str(caught[0].message))[1]
    model.set_params(n_trees=int(advice.replace(",", ""))).fit(X, Y)


def test_a_softmax_that_follows_noise_gets_a_warning():
    with pytest.warns(UnstableTangentsWarning, match="divide beta"):
        Classifier(time=1, beta=1000).fit(X, LABELS)


def test_a_diverging_chain_is_refused_and_leaves_the_last_fit():
    model = Regressor(time=1).fit(X, Y).set_params(time=1e6, n_trees=100)
    before = model.predict(X)
    with pytest.warns(UnstableTangentsWarning), pytest.raises(ValueError, match="n_trees"):
        model.fit(X, Y)
    assert (model.predict(X) == before).all()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("time", -1), ("time", "long"), ("time", np.inf), ("max_depth", 40), ("max_depth", 0)],
        *[("n_candidates", 0), ("beta", -1), ("alpha", 0), ("n_trees", 2.5), ("n_draws", -1)],
        *[("standardize", "false"), ("steps", "geometric"), ("random_state", "a")],
    ],
)
def test_bad_arguments_are_refused_by_name(name, value):
    with pytest.raises((ValueError, TypeError), match=name):
        Regressor(**{name: value}).fit(X, Y)


def test_bad_data_is_refused_by_name():
    with pytest.raises(ValueError, match="X contains NaN"):
        Regressor().fit(np.where(X > 0.99, np.nan, X), Y)
    with pytest.raises(ValueError, match="y contains inf"):
        Regressor().fit(X, np.append(Y[1:], np.inf))
    with pytest.raises(ValueError, match="one class, 'a'"):
        Classifier().fit(X, ["a"] * 200)
    with pytest.raises(ValueError, match=r"X must lie in \[0, 1\]"):
        Regressor(standardize=False).fit(2 * X, Y)
    with pytest.raises(ValueError, match="two training rows"):
        Regressor().fit(X[:1], Y[:1]).confidence_band(X[:1])


def test_oversized_work_is_refused_with_the_alternative():
    with pytest.raises(ValueError, match="GB.*lower n_draws"):
        Regressor(n_trees=10**9).fit(X, Y)


def test_constant_columns_and_targets_fit():
    with_constant = np.c_[X, np.full(200, 7.0), np.zeros(200)]
    assert Regressor(random_state=0).fit(with_constant, Y).score(with_constant, TRUTH) > 0.9
    flat = Regressor().fit(X, np.full(200, 0.1))
    np.testing.assert_allclose(limits(flat, simultaneous=True), 0.1)


@pytest.mark.parametrize("kind", [Regressor, Classifier])
@pytest.mark.parametrize("spread", [0, 1e-8, 0.1])
@pytest.mark.parametrize("sizes", [(10, 10), (19, 1), (1, 1)])
def test_two_small_clusters_give_finite_ordered_limits(kind, spread, sizes):
    y = np.repeat([0, 1], sizes)
    clusters = y[:, None] + spread * X[: len(y)]
    model = kind(random_state=0).fit(clusters, y)
    for simultaneous in (False, True):
        band = limits(model, clusters[:1], simultaneous=simultaneous)
        assert np.isfinite(band).all() and band[0] <= band[1] <= band[2]


def test_a_far_query_gets_the_edge_s_value_and_a_warning():
    model = Regressor(time=2, random_state=0).fit(X, Y)
    with pytest.warns(ExtrapolationWarning, match="1 of 2 rows") as caught:
        far, edge = model.predict([[1e308, 0.5, 0.5], [X[:, 0].max(), 0.5, 0.5]])
        model.confidence_band([[9, 9, 9], [0.5, 0.5, 0.5]])
    assert far == edge and {warning.filename for warning in caught} == {__file__}


def test_frames_lists_number_types_and_searches():
    pd = pytest.importorskip("pandas")
    whole = (100 * X).astype(np.int8)
    frame, model = pd.DataFrame(whole, columns=list("abc")), Regressor(time=2, random_state=0)
    expected = model.fit(whole, Y).predict(whole)
    for table in (whole.tolist(), whole.astype(np.float16), np.asfortranarray(whole), frame):
        np.testing.assert_array_equal(model.fit(table, list(Y)).predict(table), expected)
    with pytest.raises(ValueError, match="order"):
        model.confidence_band(frame[["c", "b", "a"]])
    grid = {"infinitesimalboostingregressor__time": [0.1, 5]}
    search = GridSearchCV(make_pipeline(StandardScaler(), model), grid, cv=2).fit(X, Y)
    assert search.best_estimator_[-1].time_ == 5


@pytest.mark.parametrize(("kind", "y"), [(Regressor, Y), (Classifier, Y > 0.5)], ids=["r", "c"])
def test_cupy_inputs_give_cupy_results_equal_to_numpy_s(kind, y, cupy):
    expected = kind(time=2, random_state=0).fit(X, y)
    with use_backend("cupy"):
        model = clone(expected).fit(cupy.asarray(X), y)
        band = model.confidence_band(cupy.asarray(QUERIES), simultaneous=True)
        prediction = model.predict(cupy.asarray(QUERIES))
        assert isinstance(model.predict(QUERIES), np.ndarray)
        assert model.score(cupy.asarray(X), cupy.asarray(y)) == expected.score(X, y)
    np.testing.assert_allclose(band.upper.get(), limits(expected, simultaneous=True)[2], atol=1e-9)
    np.testing.assert_array_equal(prediction.get(), expected.predict(QUERIES))
