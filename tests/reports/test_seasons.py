"""Periods against those that made the data, and what a report predicts with them."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from benchmarks import tables
from reprolib import KernelFlowRegressor
from reprolib.reports import seasons


def find_periods(times, y, others=None, days=False):
    return seasons.find_periods(times, y, (0 * y if others is None else others)[:, None], days)


@pytest.mark.parametrize("seed", range(8))
def test_a_period_is_found_at_uneven_times_beside_a_trend_and_wild_values(seed):
    rng = np.random.default_rng(seed)
    times, period = 1e9 + rng.uniform(0, 1e4, 400), 1e4 / rng.uniform(5, 60)
    y = np.sin(2 * np.pi * times / period) + times / 1e4 + 0.3 * rng.standard_t(2, 400)
    assert find_periods(times, y)[0] == pytest.approx(period, rel=0.02)


def test_two_seasons_are_both_found():
    days, rng = np.arange(1500.0), np.random.default_rng(0)
    y = np.sin(2 * np.pi * days / 365.25) + (days % 7 > 4) + 0.3 * rng.normal(size=1500)
    assert find_periods(days, y, days=True)[:2] == pytest.approx((7, 365.25))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["gap", "mistyped year", "slow wave", "strong input"])
def test_a_week_is_found_despite(kind, seed):
    rng, days = np.random.default_rng(seed), np.arange(400.0)
    days += {"gap": 950 * (days > 200), "mistyped year": 3653 * (days == 9)}.get(kind, 0)
    x = rng.random(400)
    more = {"slow wave": 5 * np.sin(days / 49), "strong input": 30 * x}.get(kind, 0)
    y = 1.5 * (days % 7 > 4) + more + 0.3 * rng.normal(size=400)
    assert pytest.approx(7) in find_periods(days, y, x, days=True)


@pytest.mark.parametrize("seed", range(5))
def test_two_or_three_bumps_are_no_season(seed):
    rng, days = np.random.default_rng(seed), np.arange(200.0)
    places = np.linspace(0, 200, 2 * (2 + seed % 2) + 1)[1::2, None]
    y = 5 * np.exp(-(((days - places) / 15) ** 2)).sum(axis=0) + 0.3 * rng.normal(size=200)
    assert find_periods(days, y, days=True) == ()


@pytest.mark.parametrize("memory", [0, 0.7, 0.95, 1])
def test_correlated_noise_is_seldom_taken_for_a_season(memory):
    noises = lfilter([1], [1, -memory], np.random.default_rng(0).normal(size=(40, 200)))
    assert sum(bool(find_periods(np.arange(200.0), y, days=True)) for y in noises) <= 2


def test_a_numbered_week_has_seasons_too_and_the_summary_gives_them(load):
    week, rng = np.arange(260), np.random.default_rng(0)
    frame = pd.DataFrame({"week": week, "y": np.cos(2 * np.pi * week / 52) + rng.random(260) / 9})
    table = load(frame)
    assert "repeats every 52" in table.summary
    np.testing.assert_allclose(*table.encode({"week": [260, 312]}).X[:, 1:3], atol=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_a_season_carries_on_into_the_next_rows(seed):
    def flow(X, y, queries, groups):
        return [KernelFlowRegressor(n_draws=0).fit(X, y, groups=groups).predict(queries)]

    rng = np.random.default_rng(seed)
    outcome = tables.report(tables.seasonal(rng), flow, rng)
    assert max(outcome.error, outcome.reported) < 1.5 * 0.3  # the noise's standard deviation
