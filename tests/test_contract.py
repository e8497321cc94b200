"""What every estimator promises, tested once for all six through the public API.

The stream is tested too, wherever a promise applies to it. What only one method does is tested
in that method's folder.
"""

import datetime
import doctest
import io
import pickle
import sys
import threading
import warnings
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import reprolib
from reprolib import (
    EmbeddingStream,
    ExtrapolationWarning,
    InfinitesimalBoostingClassifier,
    InfinitesimalBoostingRegressor,
    KernelFlowClassifier,
    KernelFlowRegressor,
    PIKSRegressor,
    RecursiveEmbedding,
    use_backend,
)
from reprolib.boosting import UnstableTangentsWarning
from reprolib.kernels import Gaussian

pytestmark = pytest.mark.filterwarnings("error", "ignore::reprolib.flow.SmallSampleWarning")

FLOWS = [KernelFlowRegressor, KernelFlowClassifier]
BOOSTERS = [InfinitesimalBoostingRegressor, InfinitesimalBoostingClassifier]
BANDED = FLOWS + BOOSTERS
ESTIMATORS = [*BANDED, PIKSRegressor, RecursiveEmbedding]
CLASSIFIERS = [KernelFlowClassifier, InfinitesimalBoostingClassifier]
REGRESSORS = [kind for kind in ESTIMATORS if kind not in CLASSIFIERS]

each = pytest.mark.parametrize("kind", ESTIMATORS)
each_banded = pytest.mark.parametrize("kind", BANDED)
QUERIES = np.random.default_rng(1).uniform(0.15, 0.85, (30, 2))
DAYS = np.arange(6).astype("m8[D]")


def tuned(kind, **options):
    """An estimator with its defaults, and a seed."""
    return kind(**{"random_state": 0, **options})


def quick(kind, **options):
    """The same, except that boosting skips its search for the time."""
    return tuned(kind, **({"time": 2} if kind in BOOSTERS else {}) | options)


def signal(X):
    return np.sin(5 * X[:, 0]) + X[:, 1]


def sample(kind=None, n=40):
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(n, 2))
    return X, targets(kind, X, rng)


def targets(kind, X, rng):
    y = signal(X) + 0.3 * rng.normal(size=len(X))
    return (y > 0.6).astype(int) if kind in CLASSIFIERS else y


def scores(model, X):
    return getattr(model, "decision_function", model.predict)(X)


def limits(model, X, **options):
    band = model.confidence_band(X, **options)
    return np.array([band.lower, band.estimate, band.upper])


def summary(model, X):
    """The scores, between the limits of a simultaneous band if the estimator has bands."""
    return limits(model, X, simultaneous=True) if type(model) in BANDED else scores(model, X)


def query_methods(model):
    """Each method that takes rows, by name, as a function from rows to one array."""
    names = "predict", "predict_proba", "decision_function", "predict_operator", "weights"
    methods = {name: getattr(model, name) for name in names if hasattr(model, name)}
    if hasattr(model, "confidence_band"):
        methods["lower"] = lambda X: model.confidence_band(X).lower
        methods["upper"] = lambda X: model.confidence_band(X, simultaneous=True).upper
    if hasattr(model, "predict_quantiles"):
        methods["quantiles"] = partial(model.predict_quantiles, quantiles=[0.1, 0.9])
    return methods


def answers(model, X):
    return {name: method(X) for name, method in query_methods(model).items()}


def assert_same_answers(found, expected, atol=0.0):
    assert found.keys() == expected.keys()
    for name in expected:
        assert_allclose(found[name], expected[name], rtol=0, atol=atol, err_msg=name)


def through_pickle(model):
    return pickle.loads(pickle.dumps(model))


def through_joblib(model):
    file = io.BytesIO()
    joblib.dump(model, file)
    file.seek(0)
    return joblib.load(file)


each_store = pytest.mark.parametrize("stored", [through_pickle, through_joblib])


# scikit-learn's conventions


@each
@pytest.mark.slow
def test_scikit_learns_checks_pass_with_the_defaults(kind):
    with warnings.catch_warnings(action="ignore"):
        warnings.simplefilter("error", UnstableTangentsWarning)
        warnings.simplefilter("error", RuntimeWarning)
        results = check_estimator(kind(), on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@pytest.mark.parametrize("kind", [*ESTIMATORS, EmbeddingStream])
def test_the_docstrings_example_runs(kind):
    names = {"np": np, kind.__name__: kind}
    examples = doctest.DocTestParser().get_doctest(kind.__doc__, names, kind.__name__, None, 0)
    result = doctest.DocTestRunner(verbose=False).run(examples)
    assert result.attempted > 0 and result.failed == 0


@each
def test_a_clone_is_unfitted_and_fits_to_the_same_model(kind):
    X, y = sample(kind)
    model = quick(kind).fit(X, y)
    twin = clone(model)
    assert twin.get_params() == quick(kind).get_params()
    for method in query_methods(twin).values():
        with pytest.raises(NotFittedError):
            method(QUERIES)
    assert_same_answers(answers(twin.fit(X, y), QUERIES), answers(model, QUERIES))


def no_distance(A, B):
    return np.ones((len(A), len(B)))


SEARCHES = [  # an estimator, one of its arguments, a poor value and a good one
    *((kind(Gaussian(), 100), "kernel__length_scale", 1e3, 1) for kind in FLOWS),
    *((tuned(kind), "time", 0.01, 5) for kind in BOOSTERS),
    (PIKSRegressor(Gaussian(), ridge=1e-3), "kernel__length_scale", 1e3, 1),
    (RecursiveEmbedding(), "metric", no_distance, "euclidean"),
]


@pytest.mark.parametrize("case", SEARCHES, ids=lambda case: type(case[0]).__name__)
def test_a_search_over_a_pipeline_finds_the_good_setting(case):
    model, name, poor, good = case
    X, y = sample(type(model), 200)
    frame = pd.DataFrame(X.astype(np.float32), columns=["a", "b"])
    pipeline = make_pipeline(StandardScaler(), model)
    grid = {f"{pipeline.steps[-1][0]}__{name}": [poor, good]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(frame, list(y))
    assert search.best_index_ == 1
    fitted = search.best_estimator_[-1]
    if name == "time":
        assert fitted.time_ == good
    if name == "kernel__length_scale":
        assert fitted.kernel_.length_scale == good


# Storage


@each
@each_store
def test_a_stored_model_gives_the_same_answers(kind, stored):
    X, y = sample(kind)
    frame, queries = (pd.DataFrame(rows, columns=["a", "b"]) for rows in (X, QUERIES))
    model = quick(kind).fit(frame, y)
    loaded = stored(model)
    assert type(loaded) is kind and loaded.get_params() == model.get_params()
    assert list(loaded.feature_names_in_) == ["a", "b"]
    assert_same_answers(answers(loaded, queries), answers(model, queries))
    assert stored(quick(kind)).get_params() == model.get_params()  # before a fit, too


class Guarded(RecursiveEmbedding):
    """A user's subclass, which edits its state as Python's manual shows."""

    def __getstate__(self):
        state = super().__getstate__() | {"saved": True}
        del state["lock"]
        return state


@each_store
def test_a_subclass_can_add_to_and_remove_from_what_is_stored(stored):
    model = Guarded(smoother="box").fit(*sample())
    model.lock = threading.Lock()
    loaded = stored(model)
    assert loaded.saved and vars(loaded).keys() ^ vars(model).keys() == {"saved", "lock"}
    assert_same_answers(answers(loaded, QUERIES), answers(model, QUERIES))


@each_store
def test_a_stored_stream_goes_on_where_it_stopped(stored):
    X, y = sample(n=300)
    stream = stored(EmbeddingStream(QUERIES))
    for rows in np.split(np.arange(300), 3):
        stream = stored(stream.update(X[rows], y[rows]))
    assert_allclose(stream.estimate, EmbeddingStream(QUERIES).update(X, y).estimate, atol=1e-12)


@each
@pytest.mark.parametrize("standardize", [True, False])
def test_a_model_neither_alters_nor_follows_the_callers_arrays(kind, standardize):
    (X, y), queries = sample(kind), QUERIES.copy()
    model = quick(kind, standardize=standardize).fit(X, y)
    before = answers(model, queries)
    for array, original in zip((X, y, queries), (*sample(kind), QUERIES), strict=True):
        assert_array_equal(array, original)
        array[:] = 0
    assert_same_answers(answers(model, QUERIES), before)


# Units and order

powers, shifts = st.floats(-150, 150), st.floats(-1e3, 1e3)


@each
@settings(max_examples=5)
@given(x_power=powers, y_power=powers, shift=shifts)
@example(x_power=150, y_power=-150, shift=1e3)
@example(x_power=-150, y_power=150, shift=-3)
def test_units_and_shifts_change_nothing(kind, x_power, y_power, shift):
    X, y = sample(kind)
    units = np.array([3 * 10.0**x_power, 0.1 / 10.0**x_power])
    unit, origin = (1, 0) if kind in CLASSIFIERS else (10.0**y_power, shift)
    moved = tuned(kind).fit((X + shift) * units, (y + origin) * unit)
    found = summary(moved, (QUERIES + shift) * units) / unit - origin
    rounding = 1e-4 if kind in BOOSTERS else 1e-6  # trees work in float32
    assert_allclose(found, summary(tuned(kind).fit(X, y), QUERIES), atol=rounding)


@pytest.mark.parametrize("kind", [*FLOWS, PIKSRegressor])  # the others draw at random by row
def test_the_order_of_the_rows_changes_nothing(kind):
    X, y = sample(kind)
    expected = summary(tuned(kind).fit(X, y), QUERIES)
    for rows in np.random.default_rng(0).permutation(40), np.argsort(y), np.argsort(X[:, 0]):
        assert_allclose(summary(tuned(kind).fit(X[rows], y[rows]), QUERIES), expected, atol=1e-6)


def test_units_and_shifts_change_nothing_in_a_stream():
    (X, y), units = sample(n=200), np.array([1e150, 1e-150])
    moved = EmbeddingStream((QUERIES + 7) * units).update((X + 7) * units, 1e100 * (y + 7))
    expected = EmbeddingStream(QUERIES).update(X, y).estimate
    assert_allclose(moved.estimate / 1e100 - 7, expected, atol=1e-7)


# Containers and types


def nullable_frame(X):
    types = {"a": "Int64", "b": bool, "c": "Float32"}
    return pd.DataFrame(X, columns=list(types)).astype(types)


CONTAINERS = {  # how to convert X, and how to convert y
    **{t.__name__: (t, t) for t in (np.bool_, np.uint8, np.int8, np.float16, np.float32)},
    "object": (lambda X: X.astype(object), np.int64),
    "fortran": (np.asfortranarray, np.asarray),
    "list": (np.ndarray.tolist, np.ndarray.tolist),
    "frame": (nullable_frame, pd.Series),
}


@each
@pytest.mark.parametrize("container", CONTAINERS)
def test_any_numeric_container_gives_the_float64_fit(kind, container):
    rng, (as_X, as_y) = np.random.default_rng(0), CONTAINERS[container]
    levels = [2, 2, 2] if container == "bool" else [100, 2, 100]  # squares overflow in 8 bits
    X = rng.integers(levels, size=(30, 3)).astype(float)
    y = ((X / X.max(axis=0)).sum(axis=1) + rng.normal(size=30) > 1.5).astype(float)
    model = through_pickle(quick(kind).fit(as_X(X), as_y(y)))
    rounding = 0 if kind in BOOSTERS else 1e-9
    assert_allclose(scores(model, as_X(X)), scores(quick(kind).fit(X, y), X), rtol=0, atol=rounding)


@each
def test_columns_in_another_order_are_refused(kind):
    X, y = sample(kind)
    frame = pd.DataFrame(X, columns=["a", "b"])
    for method in query_methods(quick(kind).fit(frame, y)).values():
        with pytest.raises(ValueError, match="same order"):
            method(frame[["b", "a"]])


def test_a_stream_refuses_columns_in_another_order():
    X, y = sample()
    frame = pd.DataFrame(X, columns=["a", "b"])
    stream = EmbeddingStream(frame[:3]).update(frame, pd.Series(y))
    with pytest.raises(ValueError, match="in that order"):
        stream.update(frame[["b", "a"]], y)


@each
def test_masked_entries_are_refused_and_an_empty_mask_changes_nothing(kind):
    X, y = sample(kind)
    model, hidden_X, hidden_y = quick(kind).fit(X, y), np.ma.masked_less(X, 0.1), np.ma.array(y)
    assert_array_equal(scores(quick(kind).fit(np.ma.array(X), hidden_y), X), scores(model, X))
    hidden_y[3] = np.ma.masked
    for call in model.fit, model.score:
        for name, data in ("X", (hidden_X, y)), ("X", (list(hidden_X), y)), ("y", (X, hidden_y)):
            with pytest.raises(ValueError, match=f"{name} has .* masked"):
                call(*data)


@each
def test_dates_and_durations_give_one_fit_in_any_resolution_or_zone(kind):
    X, y = sample(kind)
    seconds = (3e7 * X).round()
    spans = seconds.astype("m8[s]")
    frame = pd.DataFrame({"on": np.datetime64("1970-01-01") + spans[:, 0], "for": spans[:, 1]})
    model, expected = quick(kind).fit(frame, y), scores(quick(kind).fit(seconds, y), seconds)
    other = frame.astype({"on": "M8[ns]", "for": "m8[ms]"})
    other["on"] = other["on"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    assert_allclose(scores(model, other), expected)
    assert_allclose(scores(quick(kind).fit(spans, y), spans.astype("m8[ns]")), expected)
    with pytest.raises(TypeError, match=r"columns \[0, 1\] of X do not hold"):
        model.predict(frame.astype("int64"))
    frame.loc[0, "on"] = pd.NaT
    with pytest.raises(ValueError, match="NaN"):
        model.predict(frame)


@pytest.mark.parametrize(
    "times",
    [
        DAYS,
        list(DAYS),
        [DAYS.astype("m8[ns]")],
        [[1.0, DAYS[1]]],
        [datetime.date(2024, 1, 1)],
        pd.Series(DAYS, dtype="category"),
        pd.DataFrame({"a": 1.0, "b": pd.date_range("2024", periods=3, tz="UTC")}),
    ],
)
def test_times_are_refused_where_a_result_would_carry_their_unit(times):
    X = QUERIES[: len(times)]
    for kind in REGRESSORS:
        with pytest.raises(TypeError, match="y holds dates or durations"):
            kind().fit(X, times)
    with pytest.raises(TypeError, match="values holds dates or durations"):
        EmbeddingStream(X).update(X, times)


# Refusals


@each
@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")  # scikit-learn's
def test_values_that_are_not_finite_are_refused_by_name(kind, bad):
    X, y = sample(kind)
    spoilt, word = np.vstack([X[1:], [0, bad]]), "NaN" if np.isnan(bad) else "inf"
    with pytest.raises(ValueError, match=f"Input X contains {word}"):
        kind().fit(spoilt, y)
    with pytest.raises(ValueError, match=f"Input y contains {word}"):
        kind().fit(X, np.append(y[1:], bad))
    for method in query_methods(quick(kind).fit(X, y)).values():
        with pytest.raises(ValueError, match=f"Input X contains {word}"):
            method(spoilt)


BAD_ARGUMENTS = {  # each goes to every estimator that has the argument
    "kernel": ["rbf"],
    "time": [-1, "10", "long", np.inf, DAYS[1]],
    "standardize": ["false"],
    "random_state": ["a"],
    "n_draws": [-1],
    "solver": ["fast"],
    "n_centers": [2.5],
}


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        (kind, name, value)
        for kind in ESTIMATORS
        for name in kind().get_params()
        for value in BAD_ARGUMENTS.get(name, ())
    ],
)
def test_a_bad_argument_is_refused_by_name(kind, name, value):
    with pytest.raises((TypeError, ValueError), match=f"{name} (must be|is not a valid seed)"):
        kind(**{name: value}).fit(*sample(kind))


@each_banded
def test_a_duration_is_not_a_number(kind):
    with pytest.raises(TypeError, match="time must be a number"):
        kind(time=DAYS[1]).fit(*sample(kind))


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_a_classifier_takes_exactly_two_classes(kind):
    X, _ = sample(kind)
    with pytest.raises(ValueError, match="only one class, 'cat'"):
        kind().fit(X, ["cat"] * 40)
    with pytest.raises(ValueError, match="3 classes.*OneVsRestClassifier"):
        kind().fit(X, np.arange(40) % 3)


# A fit is all or nothing


def run_until(call, last):
    """Interrupt ``call`` as it enters its ``last``-th library function. Returns their count."""
    count, package = 0, str(Path(reprolib.__file__).parent)

    def trace(frame, *_):
        nonlocal count
        code = frame.f_code  # a generator that is being closed would swallow the interrupt
        count += code.co_filename.startswith(package) and code.co_name != "<genexpr>"
        if count == last:
            raise KeyboardInterrupt

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        call()
    finally:
        sys.settrace(before)
    return count


def interrupt_at_random(call, calls):
    for last in np.random.default_rng(0).integers(1, calls, size=8):
        with pytest.raises(KeyboardInterrupt), warnings.catch_warnings(action="ignore"):
            run_until(call, last)


@each
def test_a_refused_or_interrupted_refit_leaves_the_old_model_whole(kind):
    X, y = sample(kind)
    old, new = pd.DataFrame(X, columns=["a", "b"]), pd.DataFrame(X[:, [1, 0, 0]], columns=[*"bac"])
    model = quick(kind)
    with pytest.raises(ValueError):
        model.fit(old, y[1:])
    with pytest.raises(NotFittedError):
        model.predict(old)
    stored = pickle.dumps(model.fit(old, y))
    with pytest.raises(ValueError):
        model.fit(new, np.r_[np.nan, y[1:]])
    calls = run_until(lambda: quick(kind).fit(new, y + 1), -1)
    interrupt_at_random(lambda: model.fit(new, y + 1), calls)
    assert pickle.dumps(model) == stored
    assert list(model.fit(new, y).feature_names_in_) == [*"bac"]


@pytest.mark.parametrize(
    ("make", "method"),
    [(partial(EmbeddingStream, QUERIES), "update"), (RecursiveEmbedding, "partial_fit")],
)
def test_a_refused_or_interrupted_batch_changes_nothing(make, method):
    X, y = sample(n=200)
    model, twin = (getattr(make(), method)(X[:50], y[:50]) for _ in range(2))
    stored, add = pickle.dumps(model), getattr(model, method)
    with pytest.raises(ValueError, match="contains NaN"):
        add(X[50:], np.r_[y[51:], np.nan])
    calls = run_until(lambda: getattr(twin, method)(X[50:], y[50:]), -1)
    interrupt_at_random(lambda: add(X[50:], y[50:]), calls)
    assert pickle.dumps(model) == stored


# Degenerate tables


@pytest.mark.parametrize("kind", REGRESSORS)
def test_a_constant_target_is_predicted_with_no_error(kind):
    X, _ = sample(kind)
    rounding = 1e-8 if kind in BOOSTERS else 0
    found = summary(tuned(kind).fit(X, np.full(40, 0.1)), QUERIES)
    assert_allclose(found, 0.1, rtol=0, atol=rounding)


@each
@pytest.mark.parametrize("value, moved", [(2020, 2021), (0, -3), (1e-9, 2e-9)])
def test_a_column_constant_in_training_is_ignored_with_a_warning(kind, value, moved):
    X, y = sample(kind)
    model = quick(kind).fit(np.c_[X, [value] * 40], y)
    with pytest.warns(ExtrapolationWarning):
        found = scores(model, np.c_[X, [moved] * 40])
    assert_array_equal(found, scores(model, np.c_[X, [value] * 40]))


@each
@pytest.mark.parametrize("gap", [0, 1e-8])
def test_rows_measured_twice_beside_a_constant_column_show_the_signal(kind, gap):
    X, _ = sample(kind, 60)
    X = np.vstack([X, X * (1 + gap)])
    y = targets(kind, X, np.random.default_rng(1))
    model = tuned(kind).fit(np.c_[X, [0.1] * 120], y)
    queries, truth = np.c_[QUERIES, [0.1] * 30], signal(QUERIES)
    assert model.score(queries, truth > 0.6 if is_classifier(model) else truth) > 0.75
    if kind in BANDED:
        assert (np.diff(summary(model, queries), axis=0) > 0).all()


@each
@pytest.mark.parametrize("spread", [1e-9, 1e-3, 0.1])
def test_twenty_points_in_two_clusters_are_told_apart(kind, spread):
    y = np.arange(20) % 2
    X = y[:, None] + spread * np.random.default_rng(0).normal(size=(20, 2))
    # Trees see ranks, which close the gap, so they only promise the nearer of the two values.
    error = 0.5 if kind in BOOSTERS else 0.1 if kind is RecursiveEmbedding else 0.01
    assert_allclose(tuned(kind).fit(X, y).predict(X), y, atol=error)


# Far queries


@each
def test_a_far_query_is_counted_and_reported_at_the_callers_line(kind):
    X, y = sample(kind)
    pipeline, rows = make_pipeline(StandardScaler(), quick(kind)).fit(X, y), [[0, 0], [1e4, 1e4]]
    through_pipeline = pipeline.predict, lambda rows: pipeline.score(rows, y[:2])
    for method in *query_methods(pipeline[-1]).values(), *through_pipeline:
        with pytest.warns(ExtrapolationWarning, match="1 of 2 ") as caught:
            method(rows)
        assert [warning.filename for warning in caught] == [__file__]


def test_a_streams_far_query_is_counted_and_reported_at_the_callers_line():
    stream = EmbeddingStream([[0.5, 0.5], [1e4, 1e4]]).update(*sample())
    with pytest.warns(ExtrapolationWarning, match="1 of 2 ") as caught:
        assert np.isfinite(stream.estimate).all()
    assert [warning.filename for warning in caught] == [__file__]


@each
def test_a_query_at_the_largest_float_gets_finite_answers(kind):
    model = quick(kind).fit(*sample(kind))
    with pytest.warns(ExtrapolationWarning):
        found = answers(model, [[1e308, -1e307]])
    assert all(np.isfinite(values).all() for values in found.values())
    if kind is PIKSRegressor:
        assert_array_equal(found["predict_operator"], 0)


# Bands


@each_banded
def test_a_band_needs_draws_and_a_prediction_does_not(kind):
    X, y = sample(kind)
    model, bare = tuned(kind).fit(X, y), tuned(kind, n_draws=0).fit(X, y)
    assert_array_equal(limits(model, QUERIES)[1], scores(bare, QUERIES))
    with pytest.raises(ValueError, match="target must be one of 'truth', 'limit'"):
        model.confidence_band(QUERIES, target="mean")
    with pytest.raises(ValueError, match="n_draws=0"):
        bare.confidence_band(QUERIES)
    with pytest.raises(ValueError, match="n_draws of at least 2"):
        quick(kind, n_draws=1).fit(X, y).confidence_band(QUERIES)


@each_banded
def test_bands_are_nested_and_a_pointwise_one_ignores_the_other_queries(kind):
    model = tuned(kind).fit(*sample(kind, 100))
    narrow, pointwise, wide = (
        limits(model, QUERIES, **options)
        for options in ({"level": 0.5}, {}, {"simultaneous": True})
    )
    ordered = [wide[0], pointwise[0], *narrow, pointwise[2], wide[2]]
    assert (np.diff(ordered, axis=0) > 0).all()
    assert_allclose(limits(model, np.tile(QUERIES, (40, 1)))[:, -30:], pointwise)


# Device arrays


@each
def test_the_device_agrees_with_numpy_and_answers_where_the_queries_are(kind, cupy):
    X, y = sample(kind)
    on_host, weights = quick(kind).fit(X, y), X[:, 0].copy()
    expected, score = answers(on_host, QUERIES), pytest.approx(on_host.score(X, y, weights))
    with use_backend("cupy"):
        model = quick(kind).fit(cupy.asarray(X), y)
        for_host, for_device = answers(model, QUERIES), answers(model, cupy.asarray(QUERIES))
        assert model.score(cupy.asarray(X), y, weights) == score
        assert model.score(*map(cupy.asarray, (X, y, weights))) == score
    assert all(isinstance(values, np.ndarray) for values in for_host.values())
    assert all(isinstance(values, cupy.ndarray) for values in for_device.values())
    from_device = {name: values.get() for name, values in for_device.items()}
    for found in for_host, from_device, answers(through_pickle(model), QUERIES):
        assert_same_answers(found, expected, atol=0 if kind in BOOSTERS else 1e-9)
