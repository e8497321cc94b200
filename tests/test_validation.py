"""Arrays that carry more than numbers, columns of awkward scale, and fits that fail half way."""

import datetime
import pickle
import sys
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import is_classifier
from sklearn.exceptions import NotFittedError

import reprolib
from reprolib._core import paths
from reprolib._core.scales import ColumnScales
from reprolib._core.validation import ExtrapolationWarning, check_number, finite_array

pd = pytest.importorskip("pandas")
MODELS = {
    "flow": lambda: reprolib.KernelFlowRegressor(random_state=0),
    "flow-labels": lambda: reprolib.KernelFlowClassifier(random_state=0),
    "trees": lambda: reprolib.InfinitesimalBoostingRegressor(1, n_draws=0, random_state=0),
    "trees-labels": lambda: reprolib.InfinitesimalBoostingClassifier(1, n_draws=0, random_state=0),
}
each = pytest.mark.parametrize("make", MODELS.values(), ids=MODELS)
DAYS = np.arange(6).astype("m8[D]")


def signal(X):
    return np.sin(6 * X[:, 0]) + X[:, 1]


def sample(model, rng, n=30):
    X = rng.random((n, 2))
    y = signal(X) + 0.1 * rng.normal(size=n)
    return X, (y > np.median(y)).astype(int) if is_classifier(model) else y


def scores(model, X):
    return getattr(model, "decision_function", model.predict)(X)


@pytest.mark.parametrize("seed", range(20))
def test_wild_cells_hardly_move_a_scale_and_units_carry_over(seed):
    rng = np.random.default_rng(seed)
    clean = rng.choice([rng.random, rng.standard_normal, rng.standard_exponential])((200, 1))
    dirty = clean.copy()
    dirty[:10, 0] = rng.choice([-1, 1], 10) * 10 ** rng.uniform(3, 300, 10)
    dirty[10 : rng.integers(10, 120)] = -9999
    scales, unit = ColumnScales.of(dirty), 10 ** rng.uniform(-100, 5)
    assert 0.6 < scales.scale[0] / clean.std() < 1.4
    assert_allclose(ColumnScales.of(dirty * unit).scale, unit * scales.scale)


def test_a_rare_flag_has_the_scale_of_a_common_one_and_rounding_is_no_variation():
    rows = np.arange(1000)
    X = np.c_[rows < 1, rows < 500, np.where(rows % 2, 0.3, 0.1 + 0.2), 0 * rows]
    assert_allclose(ColumnScales.of(X).scale, [0.5, 0.5, 1, 1])
    assert_array_equal(ColumnScales.of(X).varies, [True, True, False, False])


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_wild_cells_and_a_rare_flag_leave_the_flow_accurate_on_the_other_rows(seed):
    rng, model = np.random.default_rng(seed), MODELS["flow"]()
    (X, y), queries = sample(model, rng, 120), rng.random((100, 2))
    clean = np.std(model.fit(X, y).predict(queries) - signal(queries))
    for row in range(1 + seed):
        X[row, rng.integers(2)] = rng.choice([-1, 1]) * 10.0 ** rng.choice([3, 6, 12, 300])
    model.fit(np.c_[X, np.arange(120) == 119], y)
    errors = [np.std(model.predict(np.c_[queries, [f] * 100]) - signal(queries)) for f in (0, 1)]
    assert errors[0] < 2 * clean
    assert errors[1] < signal(queries).std() / 3


@pytest.mark.parametrize("make", [MODELS["flow"], reprolib.PIKSRegressor], ids=["flow", "piks"])
@pytest.mark.parametrize("seed", range(4))
def test_a_column_in_clusters_is_not_ignored(make, seed):
    rng = np.random.default_rng(seed)
    (X, y), queries = sample(make(), rng, 150), rng.random((100, 2))
    moved = rng.random(150) < rng.uniform(0.25, 0.5)
    X[moved, 0] = X[moved, 0] * 1000 if seed % 2 else X[moved, 0] + 10 ** rng.uniform(2, 3)
    assert np.std(make().fit(X, y).predict(queries) - signal(queries)) < 0.1  # the noise


@each
@pytest.mark.parametrize("value, moved", [(2020, 2021), (0, -3), (1e-9, 2e-9)])
def test_a_column_constant_in_training_is_ignored_with_a_warning(make, value, moved):
    X, y = sample(make(), np.random.default_rng(0))
    model = make().fit(np.c_[X, [value] * 30], y)
    with pytest.warns(ExtrapolationWarning):
        found = scores(model, np.c_[X, [moved] * 30])
    assert_array_equal(found, scores(model, np.c_[X, [value] * 30]))


@each
def test_masked_entries_are_refused_and_an_empty_mask_changes_nothing(make):
    X, y = sample(make(), np.random.default_rng(0))
    model, hidden_X, hidden_y = make().fit(X, y), np.ma.masked_less(X, 0.1), np.ma.array(y)
    assert_array_equal(scores(make().fit(np.ma.array(X), hidden_y), X), scores(model, X))
    hidden_y[3] = np.ma.masked
    for call in model.fit, model.score:
        for name, data in ("X", (hidden_X, y)), ("X", (list(hidden_X), y)), ("y", (X, hidden_y)):
            with pytest.raises(ValueError, match=f"{name} has .* masked"):
                call(*data)


@each
def test_dates_and_durations_give_one_fit_in_any_resolution_or_zone(make):
    X, y = sample(make(), np.random.default_rng(0))
    seconds = (3e7 * X).round()
    spans = seconds.astype("m8[s]")
    frame = pd.DataFrame({"on": np.datetime64("1970-01-01") + spans[:, 0], "for": spans[:, 1]})
    model, expected = make().fit(frame, y), scores(make().fit(seconds, y), seconds)
    other = frame.astype({"on": "M8[ns]", "for": "m8[ms]"})
    other["on"] = other["on"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    assert_allclose(scores(model, other), expected)
    assert_allclose(scores(make().fit(spans, y), spans.astype("m8[ns]")), expected)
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
    with pytest.raises(TypeError, match="values holds dates or durations"):
        finite_array("values", times, ensure_2d=False)


def test_a_duration_is_no_target_and_no_setting():
    for name in "flow", "trees":
        with pytest.raises(TypeError, match="y holds dates or durations"):
            MODELS[name]().fit(np.eye(6), DAYS)
    with pytest.raises(TypeError, match="time must be a number"):
        check_number("time", DAYS[1])


def run_until(call, last):
    """Interrupt ``call`` as it enters its ``last``-th library function. Returns their count."""
    count = 0

    def trace(frame, *_):
        nonlocal count
        code = frame.f_code  # a generator that is being closed would swallow the interrupt
        count += code.co_filename.startswith(str(paths.PACKAGE)) and code.co_name != "<genexpr>"
        if count == last:
            raise KeyboardInterrupt

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        call()
    finally:
        sys.settrace(before)
    return count


@each
def test_a_refused_or_interrupted_refit_leaves_the_old_model_whole(make):
    rng = np.random.default_rng(0)
    X, y = sample(make(), rng)
    old, new = pd.DataFrame(X, columns=["a", "b"]), pd.DataFrame(X[:, [1, 0, 0]], columns=[*"bac"])
    model = make()
    with pytest.raises(ValueError):
        model.fit(old, y[1:])
    with pytest.raises(NotFittedError):
        model.predict(old)
    stored, calls = pickle.dumps(model.fit(old, y)), run_until(lambda: make().fit(new, y + 1), -1)
    with pytest.raises(ValueError):
        model.fit(new, np.r_[np.nan, y[1:]])
    for last in rng.integers(1, calls, size=8):
        with pytest.raises(KeyboardInterrupt), warnings.catch_warnings(action="ignore"):
            run_until(lambda: model.fit(new, y + 1), last)
    assert pickle.dumps(model) == stored
    assert list(model.fit(new, y).feature_names_in_) == [*"bac"]
