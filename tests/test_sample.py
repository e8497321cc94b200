"""Weights and groups in kernel flow and boosting, against repeated rows and plain refits."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import approx_fprime
from scipy.special import expit, logit
from sklearn.base import is_classifier
from sklearn.linear_model import LogisticRegression, Ridge

from reprolib import (
    InfinitesimalBoostingClassifier,
    InfinitesimalBoostingRegressor,
    KernelFlowClassifier,
    KernelFlowRegressor,
    use_backend,
)
from reprolib._core.evidence import Posterior
from reprolib._core.integrate import rk4
from reprolib._core.sample import Sample
from reprolib.flow import SmallSampleWarning, leave_one_out
from reprolib.flow.basis import Design
from reprolib.kernels import Matern

FLOWS = [KernelFlowRegressor, KernelFlowClassifier]
BOOSTERS = [InfinitesimalBoostingRegressor, InfinitesimalBoostingClassifier]
each = pytest.mark.parametrize("kind", FLOWS + BOOSTERS)
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::UserWarning")
QUERIES = np.linspace(0.15, 0.85, 8)[:, None]


def sample(kind, n=60):
    rng = np.random.default_rng(0)
    X = rng.random((n, 1))
    y = np.sin(6 * X[:, 0]) + 0.7 * rng.normal(size=n)
    return X, 1.0 * (y > 0) if is_classifier(kind()) else y, rng


def limits(model, simultaneous=True):
    band = model.confidence_band(QUERIES, simultaneous=simultaneous, target="limit")
    return np.array([band.lower, band.estimate, band.upper])


@each
def test_only_the_ratios_of_weights_matter_and_whole_weights_are_copies(kind):
    X, y, rng = sample(kind, 90)
    weights = rng.integers(4, size=90)
    expected = limits(kind(random_state=0).fit(X.repeat(weights, 0), y.repeat(weights)))
    X[weights == 0] = 1e9
    for unit in 1, 2.0**-900, 2.0**900:
        assert_allclose(limits(kind(random_state=0).fit(X, y, unit * weights)), expected, atol=1e-9)


@each
def test_equal_weights_and_groups_of_one_change_nothing(kind):
    X, y, _ = sample(kind)
    model = kind(random_state=0).fit(X, y, np.full(60, 0.3), [f"row {-i}" for i in range(60)])
    assert_array_equal(limits(model), limits(kind(random_state=0).fit(X, y)))


@each
def test_rows_of_little_weight_count_for_little_in_the_tuning_and_the_fit(kind):
    X, y, _ = sample(kind, 120)
    y[60:] = y.max()
    clean, light, heavy, negligible = (
        getattr(model, "predict_proba", model.predict)(QUERIES)
        for weight in (0, 1e-3, 1, 1e-9)
        for model in [kind(n_draws=0, random_state=0).fit(X, y, np.repeat([1, weight], 60))]
    )
    assert abs(light - clean).mean() < abs(heavy - clean).mean() / 3
    assert_array_equal(negligible, clean)


@each
def test_a_row_repeated_within_its_group_is_no_new_evidence(kind):
    X, y, rng = sample(kind)
    settings = {"kernel": Matern(), "time": 20} if kind in FLOWS else {"time": 2, "beta": 10}
    settings |= {"n_trees": 1000, "max_depth": 2} if kind in BOOSTERS else {}
    rows, model = rng.permutation(240) % 60, kind(random_state=0, **settings)
    once = model.fit(X, y).confidence_band(QUERIES, target="limit").std_error
    grouped = (
        model.fit(X[rows], y[rows], groups=rows).confidence_band(QUERIES, target="limit").std_error
    )
    assert_allclose(grouped, once, rtol=1e-6 if kind in FLOWS else 0.1)
    assert (
        model.fit(X[rows], y[rows]).confidence_band(QUERIES, target="limit").std_error < 0.6 * once
    ).all()


@pytest.mark.parametrize("kind", [KernelFlowRegressor, InfinitesimalBoostingRegressor])
def test_groups_keep_the_tuning_from_learning_each_subject(kind):
    rng, subject = np.random.default_rng(0), np.arange(240) // 4
    X = rng.random((60, 2))[subject] + 1e-3 * rng.normal(size=(240, 2))
    y = X[:, 0] + 0.5 * rng.normal(size=60)[subject] + 0.05 * rng.normal(size=240)
    queries, model = rng.uniform(0.1, 0.9, (200, 2)), kind(n_draws=0, random_state=0)
    blind, told = (
        np.mean((model.fit(X, y, groups=groups).predict(queries) - queries[:, 0]) ** 2)
        for groups in (None, subject)
    )
    assert told < blind / 2


@pytest.mark.parametrize("kind", FLOWS)
def test_the_flows_error_is_the_spread_of_its_derivatives_in_each_groups_mass(kind, monkeypatch):
    for name in ("squared_shift", "logistic_shift"):
        monkeypatch.setattr(leave_one_out, name, lambda design, *_: 0 * design.y)
    X, y, rng = sample(kind, 30)
    weights, groups, kernel = rng.random(30), rng.integers(9, size=30), Matern(2.5, 0.3)
    mean, link = (expit, logit) if is_classifier(kind()) else (np.asarray, np.asarray)

    def refit(weights):
        mass, gram = weights / weights.sum(), kernel(X)
        start = link(mass @ y)
        path = rk4(lambda c: mass * (y - mean(start + gram @ c)), 0 * y, [4.0], step=0.1)
        return start + kernel(QUERIES, X) @ path[0]

    nudges = [1e-5 * weights * (groups == group) for group in range(9)]
    slopes = np.array([refit(weights + e) - refit(weights - e) for e in nudges]) / 2e-5
    band = (
        kind(Matern(2.5, 0.3 / X.std()), 4)
        .fit(X, y, weights, groups)
        .confidence_band(QUERIES, target="limit")
    )
    assert_allclose(band.estimate, refit(weights), atol=1e-5)
    assert_allclose(band.std_error, np.linalg.norm(slopes, axis=0), rtol=2e-3)


@pytest.mark.parametrize("groups", [np.arange(60), np.arange(60) ** 2 // 400])
def test_held_out_shifts_match_weighted_ridge_refits(groups):
    """The groups run from 3 rows to 20, on either side of the rank."""
    X, y, rng = sample(KernelFlowClassifier)
    rows = Sample.of(X, y, 0.2 + rng.random(60), groups)
    design = Design.of(Matern(2.5, 0.3), rows, 6)
    features = design.features

    def pull(ridge, predict):
        held = np.zeros(60)
        for out in groups == np.unique(groups)[:, None]:
            held[out] = predict(ridge.fit(features[~out], y[~out], rows.mass[~out]))[out]
        return predict(ridge.fit(features, y, rows.mass)) - held

    ridge = Ridge(60 * np.log(2) / 10, fit_intercept=False)
    shift = leave_one_out.squared_shift(design.least_squares(), 10) / rows.mass**0.5
    assert_allclose(shift, pull(ridge, lambda fit: fit.predict(features)), atol=1e-9)
    ridge = LogisticRegression(C=1 / ridge.alpha, fit_intercept=False, tol=1e-8)
    expected = pull(ridge, lambda fit: fit.predict_proba(features)[:, 1])
    shift = leave_one_out.logistic_shift(design, ridge.coef_[0], 10) / rows.mass
    assert_allclose(shift, expected, atol=0.03 * abs(expected).max())  # one Newton step


def test_the_kernel_searchs_gradient_holds_with_weights_and_groups():
    X, y, rng = sample(KernelFlowRegressor, 260)  # two blocks
    X = np.c_[X, rng.random(260)]
    rows = Sample.of(X, y, rng.random(260), rng.integers(40, size=260))
    posterior = Posterior(
        rows, np.c_[X, X[:, 0] > 0.5], np.array([0, 1, 0]), rng.permutation(260), 2.0
    )
    point = np.array([-1.0, 0.3, -1.5, 1.0, -0.5, -1.0])
    expected = approx_fprime(point, lambda theta: posterior(theta, False)[0], 1e-7)
    assert_allclose(posterior(point)[1], expected, atol=1e-6)


@pytest.mark.parametrize("kind", BOOSTERS)
def test_boosting_with_weights_follows_the_flow_of_repeated_rows(kind):
    X, y, rng = sample(kind, 80)
    weights, model = rng.integers(1, 6, size=80), kind(2, 2, 5, 20, 2, 3000, random_state=0)
    rows = np.arange(80).repeat(weights)
    weighted = model.fit(X, y, weights).confidence_band(QUERIES, target="limit")
    repeated = model.fit(X[rows], y[rows], groups=rows).confidence_band(QUERIES, target="limit")
    assert_allclose(weighted.estimate, repeated.estimate, atol=0.02)
    assert_allclose(weighted.std_error, repeated.std_error, rtol=0.05)
    assert (
        abs(
            model.fit(X, y).confidence_band(QUERIES, target="limit").estimate - repeated.estimate
        ).max()
        > 0.06
    )


@pytest.mark.parametrize("kind", FLOWS)
def test_the_device_agrees_with_numpy(kind, cupy):
    X, y, rng = sample(kind)
    data = X, y, rng.random(60), np.arange(60) ** 2 // 100
    expected = limits(kind(random_state=0, n_centers=8).fit(*data), simultaneous=True)
    with use_backend("cupy"):
        found = limits(kind(random_state=0, n_centers=8).fit(*map(cupy.asarray, data)))
    assert_allclose(found, expected, atol=1e-8)


@each
@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("sample_weight", [1, 1, 1, -1], "negative"),
        ("sample_weight", [1, 1, 1, np.nan], "NaN"),
        ("sample_weight", [0, 0, 0, 0], "zero"),
        ("sample_weight", [1, 1, 1], "shape"),
        ("sample_weight", np.ma.masked_equal([1, 1, 1, 9], 9), "masked"),
        ("sample_weight", np.arange(4).astype("m8[s]"), "durations"),
        ("groups", [[0, 0, 1, 1]], "shape"),
        ("groups", ["a", "a", "b", None], "missing"),
        ("groups", [0, 0, 1, np.nan], "missing"),
        ("groups", np.array(["2024", "2024", "2025", "NaT"], "M8[ns]"), "missing"),
        ("groups", [7, 7, 7, 7], "two groups"),
    ],
)
def test_bad_weights_and_groups_are_refused_by_name(kind, name, value, cause):
    with pytest.raises((TypeError, ValueError), match=f"{name}.*{cause}"):
        kind().fit(np.eye(4), [0, 1, 0, 1], **{name: value})


@each
def test_a_simultaneous_band_from_a_few_groups_warns(kind):
    X, y, _ = sample(kind)
    with pytest.warns(SmallSampleWarning, match="about 6 "):
        limits(kind().fit(X, y, groups=np.arange(60) % 6))


@each
def test_weight_on_one_row_gives_no_band_and_on_one_class_no_classifier(kind):
    X, y, _ = sample(kind)
    with pytest.raises(ValueError, match="one class" if is_classifier(kind()) else "two training"):
        limits(kind().fit(X, y, np.arange(60) == 0))
