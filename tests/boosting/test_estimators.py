"""What only boosting does. tests/test_contract.py has what all estimators share."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone

from reprolib import ExtrapolationWarning
from reprolib import InfinitesimalBoostingClassifier as Classifier
from reprolib import InfinitesimalBoostingRegressor as Regressor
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


@both
def test_fitted_settings_reproduce_the_fit(kind, y):
    model = kind(random_state=0).fit(X, y)
    names = ["time", "max_depth", "beta"]
    again = kind(**{name: getattr(model, f"{name}_") for name in names}, random_state=0).fit(X, y)
    np.testing.assert_allclose(limits(again), limits(model), atol=1e-6)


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


@settings(max_examples=5)
@given(st.sampled_from([np.argsort(Y), np.argsort(X[:, 0])]) | st.permutations(range(200)))
def test_row_order_does_not_change_the_accuracy(order):
    models = [Regressor(n_draws=0, random_state=0).fit(X[i], Y[i]) for i in (slice(None), order)]
    errors = [np.mean((model.predict(X) - TRUTH) ** 2) + 0.3**2 for model in models]
    assert errors[1] == pytest.approx(errors[0], rel=0.1)


@pytest.mark.parametrize("jitter", [0, 1e-6])
def test_copied_rows_do_not_lengthen_the_time(jitter):
    model = Regressor(beta=10, n_draws=0, random_state=0)
    twice = np.vstack([X, X + jitter * np.random.default_rng(0).normal(size=X.shape)])
    assert clone(model).fit(twice, np.tile(Y, 2)).time_ <= 1.3 * model.fit(X, Y).time_


def test_time_follows_the_signal():
    noise = np.random.default_rng(1).normal(size=200)
    times = [Regressor(n_draws=0, random_state=0).fit(X, y).time_ for y in (noise, Y, TRUTH)]
    assert times[0] < 1 < times[1] < times[2]


@pytest.mark.parametrize("steps", ["equal", "growing"])
def test_long_steps_get_a_warning_whose_advice_works(steps):
    model = Regressor(time=30, beta=0, n_trees=25, steps=steps)
    with pytest.warns(UnstableTangentsWarning, match="overshoot") as caught:
        model.fit(X, Y)
    assert caught[0].filename == __file__
    advice = re.search(r"n_trees to at least ([\d,]+)", str(caught[0].message))[1]
    model.set_params(n_trees=int(advice.replace(",", ""))).fit(X, Y)


def test_a_diverging_chain_is_refused_and_leaves_the_last_fit():
    model = Regressor(time=1).fit(X, Y).set_params(time=1e6, n_trees=100)
    before = model.predict(X)
    with pytest.raises(ValueError, match="n_trees"):
        model.fit(X, Y)
    assert (model.predict(X) == before).all()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("max_depth", 40), ("max_depth", 0), ("n_candidates", 0), ("beta", -1), ("alpha", 0)],
        *[("n_trees", 2.5), ("steps", "geometric")],
    ],
)
def test_bad_settings_of_the_trees_are_refused_by_name(name, value):
    with pytest.raises(ValueError, match=f"{name} must be"):
        Regressor(**{name: value}).fit(X, Y)


def test_raw_inputs_outside_the_cube_and_a_band_from_one_row_are_refused():
    with pytest.raises(ValueError, match=r"X must lie in \[0, 1\]"):
        Regressor(standardize=False).fit(2 * X, Y)
    with pytest.raises(ValueError, match="two training rows"):
        Regressor().fit(X[:1], Y[:1]).confidence_band(X[:1])


def test_oversized_work_is_refused_with_the_alternative():
    with pytest.raises(ValueError, match="GB.*lower n_draws"):
        Regressor(n_trees=10**9).fit(X, Y)


def test_constant_columns_leave_the_fit_accurate():
    with_constant = np.c_[X, np.full(200, 7.0), np.zeros(200)]
    assert Regressor(random_state=0).fit(with_constant, Y).score(with_constant, TRUTH) > 0.9


@pytest.mark.parametrize("kind", [Regressor, Classifier])
@pytest.mark.parametrize("spread", [0, 1e-8, 0.1])
@pytest.mark.filterwarnings("ignore::reprolib.flow.SmallSampleWarning")
@pytest.mark.parametrize("sizes", [(10, 10), (19, 1), (1, 1)])
def test_two_small_clusters_keep_their_order_and_have_finite_bands(kind, spread, sizes):
    y = np.repeat([0, 1], sizes)
    clusters = y[:, None] + spread * X[: len(y)]
    model = kind(random_state=0).fit(clusters, y)
    first, last = model.confidence_band(clusters[[0, -1]]).estimate
    assert first < last
    pointwise, whole = (limits(model, clusters[:1], simultaneous=each) for each in (False, True))
    ordered = np.array([whole[0], *pointwise, whole[2]])
    assert np.isfinite(ordered).all() and (np.diff(ordered, axis=0) >= 0).all()


def test_a_far_query_gets_the_edge_s_value_and_a_warning():
    model = Regressor(time=2, random_state=0).fit(X, Y)
    with pytest.warns(ExtrapolationWarning, match="1 of 2 rows") as caught:
        far, edge = model.predict([[1e308, 0.5, 0.5], [X[:, 0].max(), 0.5, 0.5]])
        model.confidence_band([[9, 9, 9], [0.5, 0.5, 0.5]])
    assert far == edge and {warning.filename for warning in caught} == {__file__}
