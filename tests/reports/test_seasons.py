"""Periods against those that made the data, and what a report predicts with them."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from benchmarks import tables
from reprolib import KernelFlowRegressor
from reprolib.reports.seasons import find_periods


@pytest.mark.parametrize("seed", range(8))
def test_a_period_is_found_at_uneven_times_beside_a_trend_and_wild_values(seed):
    rng = np.random.default_rng(seed)
    times, period = 1e9 + rng.uniform(0, 1e4, 400), 1e4 / rng.uniform(4, 60)
    y = np.sin(2 * np.pi * times / period) + times / 1e4 + 0.3 * rng.standard_t(2, 400)
    assert find_periods(times, y)[0] == pytest.approx(period, rel=0.02)


def test_two_seasons_are_both_found():
    days, rng = np.arange(1500.0), np.random.default_rng(0)
    y = np.sin(2 * np.pi * days / 365.25) + (days % 7 > 4) + 0.3 * rng.normal(size=1500)
    assert find_periods(days, y)[:2] == pytest.approx((365.25, 7), rel=0.01)


@pytest.mark.parametrize("memory", [0, 0.7, 0.95, 1])
def test_correlated_noise_is_seldom_taken_for_a_season(memory):
    noises = lfilter([1], [1, -memory], np.random.default_rng(0).normal(size=(40, 200)))
    assert sum(bool(find_periods(np.arange(200.0), y)) for y in noises) <= 6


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
