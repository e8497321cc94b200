"""Reported errors and limits, against the rows that come next."""

import numpy as np
import pytest
from scipy import stats
from sklearn.kernel_ridge import KernelRidge
from sklearn.preprocessing import StandardScaler

pytest.importorskip("python_calamine")

import pandas as pd

from benchmarks import tables
from reprolib import reports
from reprolib.checks import Run
from reprolib.reports.limits import conformal_quantile


def smoother(X, y, queries, groups=None):
    scale = StandardScaler().fit(X).transform
    model = KernelRidge(0.3, kernel="rbf", gamma=0.08).fit(scale(X), y - y.mean())
    return [y.mean() + model.predict(scale(queries))]


def outcomes(kind, count):
    generators = map(np.random.default_rng, range(count))
    return [tables.report(tables.KINDS[kind](rng), smoother, rng) for rng in generators]


@pytest.mark.slow
@pytest.mark.parametrize("kind", tables.KINDS)
def test_with_no_options_the_error_and_the_limits_hold_on_the_next_rows(kind):
    found = outcomes(kind, 10 if "serial" in kind else 3)  # a series' next rows are few and alike
    assert 0.75 < sum(o.reported for o in found) / sum(o.error for o in found) < 1.25
    assert 0.9 <= np.mean([o.held.mean() for o in found]) < 0.99
    assert np.mean([np.isfinite(o.limits).mean() for o in found]) > 0.98
    held = np.hstack([o.held for o in found])
    if kind == "one noisy category":
        assert held[np.hstack([o.new.cells["site"] == "field" for o in found])].mean() >= 0.85
    if kind in ("skewed", "zero-inflated"):
        top = np.hstack([o.prediction > np.quantile(o.prediction, 0.9) for o in found])
        assert held[top].mean() >= 0.85 and min(o.limits.min() for o in found) >= 0


def test_the_quantile_is_an_order_statistic_or_infinite():
    assert [conformal_quantile(np.arange(1.0, 20), p) for p in (0.9, 0.95, 0.96)] == [
        18,
        19,
        np.inf,
    ]


def test_limits_follow_a_known_noise_and_the_page_shows_each_part(load, shown):
    rng = np.random.default_rng(0)
    x, noisy = rng.random(1500), rng.random(1500) < 0.3
    y = x + np.where(noisy, 1, 0.2) * rng.normal(size=1500)
    table = load(pd.DataFrame({"x": x, "site": np.where(noisy, "field", "lab"), "y": y}))
    limits = reports.Limits(table, x, 0.9)
    lower, upper = limits.around(x)
    for rows, sd in ((noisy, 1), (~noisy, 0.2)):  # 450 rows give a quantile to 4%
        assert np.mean((upper - lower)[rows]) == pytest.approx(2 * stats.norm.ppf(0.95) * sd, 0.15)
    limits.show(Run())
    share = np.mean(((lower <= y) & (y <= upper))[noisy])
    assert f"field | {noisy.sum()} | {share:.1%} |" in shown[0]["text/markdown"]
    assert shown[0]["text/markdown"].count("tenth") == 10


def test_limits_widen_outside_the_table_end_far_from_it_and_contain_the_band(load):
    rng = np.random.default_rng(0)
    area = rng.uniform(50, 250, 200)
    frame = pd.DataFrame({"area": area, "rooms": area / 30 + 0.2 * rng.normal(size=200)})
    table = load(frame.assign(y=2 * area + 10 * rng.normal(size=200)))
    new = table.encode({"area": [150, 280, 900, 245], "rooms": [5, 8.5, 30, 2]})
    limits, guess = reports.Limits(table, 2 * area, 0.95), np.array([300.0, 500, 500, 490])
    lower, upper = limits.around(guess, new)
    assert upper[0] - lower[0] < 60 and lower[1] < 560 < upper[1] < 700
    assert lower[2:].tolist() == [0, 0] and np.isinf(upper[2:]).all()
    wide = limits.around(guess, new, band=[guess - 100, guess + np.inf])
    assert wide[:, 0].tolist() == [200, np.inf]


def test_a_date_far_from_the_series_gets_no_limits(load):
    frame = tables.serial(np.random.default_rng(0))[0]
    table = load(frame, time="date")
    new = table.encode(frame[:3].assign(date=["2023-12-01", "2032-12-01", "2013-12-01"]))
    upper = reports.Limits(table, frame.b.to_numpy(), 0.95).around(np.ones(3), new)[1]
    assert np.isinf(upper).tolist() == [False, True, True]
