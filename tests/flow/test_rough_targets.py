"""Jumps, peaks and outliers, under the search for a kernel that the flow and PIKS share."""

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor

from benchmarks.problems import Problem, draw
from reprolib import KernelFlowRegressor, PIKSRegressor
from reprolib._core.metric import outliers
from reprolib._core.sample import Sample

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
both = pytest.mark.parametrize("estimator", [KernelFlowRegressor, PIKSRegressor])


def test_no_query_falls_into_the_gap_of_a_step():
    X, y, queries, truth = draw(Problem("steps", "wild rows", "normal", 200, (2, 146)))
    assert abs(KernelFlowRegressor(n_draws=0).fit(X, y).predict(queries) - truth).max() < np.ptp(y)


def test_a_jump_whose_sign_depends_on_another_input_is_found():
    errors, held = [], []
    for rng in map(np.random.default_rng, range(5)):
        X, place = rng.random((1600, 3)), rng.uniform(0.3, 0.7)
        truth = (X[:, 0] - 0.5) * (10 * (X[:, 1] - 0.5) + 2 * (X[:, 2] > place))
        model = KernelFlowRegressor().fit(X[:600], truth[:600] + 0.15 * rng.normal(size=600))
        band, truth = model.confidence_band(X[600:]), truth[600:]
        errors.append(np.median(abs(band.estimate - truth)))
        held.append(np.mean((band.lower <= truth) & (truth <= band.upper)))
    assert np.mean(errors) < 0.03  # smoothing over the jump leaves 0.044
    assert np.mean(held) > 0.93


def test_a_few_very_noisy_rows_are_averaged_and_not_interpolated():
    errors = []
    for rng in map(np.random.default_rng, range(12)):
        X = np.c_[rng.random((400, 2)), np.arange(400) < 8]
        y = X[:, 0] + 5 * X[:, 2] + (0.5 + 10 * X[:, 2]) * rng.normal(size=400)
        model, T = KernelFlowRegressor().fit(X, y), np.c_[rng.random((200, 2)), np.ones(200)]
        errors.append(np.sqrt(np.mean((model.predict(T) - T[:, 0] - 5) ** 2)))
    assert np.mean(errors) < 10  # the noise of one such row


JUMPY = {
    "a staircase": lambda X: np.floor(12 * X[:, 0]),
    "many steps": lambda X: (X[:, :, None] > [0.2, 0.5, 0.8]).sum(axis=(1, 2)),
    "one odd level": lambda X: (X[:, 0] > 0.5) + (X[:, 1] // 0.1 == 3) + X[:, 2] // 0.1 % 2,
}


@pytest.mark.slow
@pytest.mark.parametrize("name", JUMPY)
def test_jumpy_targets_are_fitted_nearly_as_trees_fit_them_and_the_band_holds(name):
    rng = np.random.default_rng(0)
    X = rng.integers(10, size=(2500, 3)) / 10 + 0.05 if "level" in name else rng.random((2500, 3))
    y, truth = JUMPY[name](X[:1500]) + 0.1 * rng.normal(size=1500), JUMPY[name](X[1500:])
    band = KernelFlowRegressor().fit(X[:1500], y).confidence_band(X[1500:])
    trees = HistGradientBoostingRegressor().fit(X[:1500], y).predict(X[1500:])
    assert np.std(band.estimate - truth) < 2 * np.std(trees - truth)
    assert np.mean((band.lower <= truth) & (truth <= band.upper)) > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_a_steep_function_without_noise_is_neither_clipped_nor_cut_by_steps(seed):
    X, T = np.split(np.random.default_rng(seed).random((800, 2)), [300])
    model = KernelFlowRegressor().fit(X, np.exp(X @ [5, 3]))
    assert model.score(T, np.exp(T @ [5, 3])) > 1 - 0.01**2


@both
def test_an_outlier_at_the_edge_of_an_input_seldom_gets_a_step_of_its_own(estimator):
    ratios = []
    for rng in map(np.random.default_rng, range(12)):
        X = rng.random((2200, 3))
        truth = np.sin(6 * X[:, 0]) + (X[:, 1] > 0.7)
        y = (truth + 0.15 * rng.normal(size=len(X)))[:200]
        y[X[:200, rng.integers(3)].argmax()] += rng.uniform(3, 8)
        fits = (model.fit(X[:200], y) for model in (estimator(), HistGradientBoostingRegressor()))
        ratios.append(np.divide(*(np.std(fit.predict(X[200:]) - truth[200:]) for fit in fits)))
    assert np.mean(ratios) < 1  # one beside the jump can still pass for signal


def test_a_rare_code_in_the_middle_of_its_range_is_no_outlier():
    for rng in map(np.random.default_rng, range(100, 105)):
        X = rng.random((1200, 8))
        X[:, 2] = np.where(np.arange(1200) % 60, rng.choice([0, 1, 2, 3, 5, 6, 7, 8, 9], 1200), 4)
        truth = np.sin(3 * X[:, 0]) + X[:, 1] + 5 * (X[:, 2] == 4)
        model = KernelFlowRegressor(n_draws=0).fit(X[:600], truth[:600] + rng.normal(0, 0.2, 600))
        assert model.predict(X[600::60]) == pytest.approx(truth[600::60], abs=1)


def test_outliers_are_found_in_numbers_and_among_idle_inputs():
    found = []
    for rng in map(np.random.default_rng, range(10)):
        X = rng.random((1000, 12))
        y = np.sin(6 * X[:, 0]) + 0.2 * rng.normal(size=1000)
        y[:10] += rng.choice([-1, 1], 10) * rng.uniform(20, 40, 10)
        found.append(outliers(Sample.of((X - 0.5) * 12**0.5, (y - y.mean()) / y.std())))
    assert np.mean(found, axis=0)[:10].mean() > 0.9  # two side by side may be a peak
    assert not np.any(found, axis=0)[10:].any()


@both
@pytest.mark.parametrize("n, flagged", [(200, 2), (400, 8), (1500, 10)])
def test_a_rare_flag_is_no_outlier_even_if_nothing_else_matters(estimator, n, flagged):
    rng = np.random.default_rng(n)
    X = np.c_[np.arange(n) < flagged, rng.random((n, 2))]
    y = 5 * X[:, 0] + 0.3 * rng.normal(size=n)
    found = estimator().fit(X, y).predict(np.c_[np.ones(20), rng.random((20, 2))])
    assert found == pytest.approx(y[:flagged].mean(), abs=0.6)


@both
def test_a_rare_flag_with_mostly_zero_targets_is_not_extrapolated(estimator):
    for entropy in (104, 185), (101, 155), (100, 9):
        X, y, queries, _ = draw(Problem("rare flag", "near copies", "zero-inflated", 400, entropy))
        assert abs(estimator().fit(X, y).predict(queries)).max() < y.max()


@pytest.mark.filterwarnings("ignore:.*far from all the training data")
def test_outliers_that_tuning_left_out_are_not_interpolated():
    X, y, queries, truth = draw(Problem("season", "skewed", "zero-inflated", 100, (107, 124)))
    fits = (model.fit(X, y) for model in (PIKSRegressor(), HistGradientBoostingRegressor()))
    ours, trees = (np.linalg.norm(fit.predict(queries) - truth) for fit in fits)
    assert ours < 1.25 * trees


@pytest.mark.parametrize("amounts", [False, True])
def test_rare_events_are_no_outliers(amounts):
    rng = np.random.default_rng(0)
    X = rng.random((2000, 3))
    y = (rng.random(2000) < 0.1 * X[:, 0] ** 3) * (rng.lognormal(0, 0.3, 2000) if amounts else 1)
    low, high = KernelFlowRegressor().fit(X, y).predict([[0.2, 0.5, 0.5], [0.95, 0.5, 0.5]])
    assert abs(low) < 0.015 and 0.05 < high < 0.13


@both
def test_peaks_that_span_two_rows_are_no_outliers(estimator):
    rng, x = np.random.default_rng(0), np.linspace(0, 1, 300)[:, None]
    places = np.arange(1, 6)[:, None] / 6 + rng.uniform(-0.03, 0.03, (5, 1))
    y = 3 * np.exp(-(((x - places.T) / 0.002) ** 2) / 2).sum(axis=1) + 0.05 * rng.normal(size=300)
    assert estimator().fit(x, y).predict(places).mean() > 1.5
