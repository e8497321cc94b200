"""Tables as people bring them, each with the rows that come next, and a report's result on them."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from reprolib import reports

ROWS, NEXT = 300, 300
Pair = tuple[pd.DataFrame, pd.DataFrame]


def _inputs(rng: np.random.Generator, n: int = ROWS + NEXT) -> tuple[pd.DataFrame, pd.Series]:
    frame = pd.DataFrame(rng.random((n, 3)), columns=["a", "b", "c"])
    return frame, np.sin(3 * frame.a) + frame.b


def _cut(frame: pd.DataFrame, y: pd.Series) -> Pair:
    frame = frame.assign(y=y)
    return frame[:ROWS], frame[ROWS:]


def independent(rng: np.random.Generator) -> Pair:
    frame, signal = _inputs(rng)
    return _cut(frame, signal - 1 + 0.3 * rng.normal(size=len(frame)))


def grouped(rng: np.random.Generator) -> Pair:
    """Subjects of 3 to 10 rows, with a level and two inputs of their own. Then new subjects."""
    frame, _ = _inputs(rng)
    subject = np.arange(len(frame)) // rng.choice([3, 5, 10])
    frame[["a", "c"]] = frame[["a", "c"]].to_numpy()[subject]
    level = rng.uniform(0.4, 1) * rng.normal(size=len(frame))[subject]
    y = np.sin(3 * frame.a) + frame.b + level + 0.2 * rng.normal(size=len(frame))
    table, new = _cut(frame.assign(who=[f"s{k}" for k in subject]), y)
    return table.sample(frac=1, random_state=rng), new


def grouped_unlabelled(rng: np.random.Generator) -> Pair:
    table, new = grouped(rng)
    return table.drop(columns="who"), new.drop(columns="who")


def serial(rng: np.random.Generator) -> Pair:
    """Days whose noise has a correlation of 0.7 to 0.95 with the day before. Then 40 more."""
    (frame, signal), r = _inputs(rng, ROWS + 40), rng.uniform(0.7, 0.95)
    noise = lfilter([np.sqrt(1 - r * r)], [1, -r], rng.normal(size=len(frame) + 100))[100:]
    return _cut(frame.assign(date=pd.date_range("2023-01-01", periods=len(frame))), signal + noise)


def serial_undated(rng: np.random.Generator) -> Pair:
    table, new = serial(rng)
    return table.drop(columns="date"), new.drop(columns="date")


def seasonal(rng: np.random.Generator) -> Pair:
    """Weeks with a yearly season, or days with a quiet weekend, on a trend or not. Then 40 more."""
    (frame, signal), weekly = _inputs(rng, ROWS + 40), rng.random() < 0.5
    days = np.arange(len(frame)) * (7 if weekly else 1)
    season = np.sin(2 * np.pi * (days / 365.25 + rng.random())) if weekly else days % 7 < 5
    y = (
        signal
        + 2 * season
        + rng.choice([0, 1]) * days / days[-1]
        + 0.3 * rng.normal(size=len(days))
    )
    return _cut(frame.assign(date=pd.Timestamp("2015-01-05") + pd.to_timedelta(days, "D")), y)


def sorted_and_numbered(rng: np.random.Generator) -> Pair:
    table, new = independent(rng)
    table, count = table.sort_values("y"), np.arange(ROWS) + 1
    return table.assign(entry=count), new.assign(entry=count)


def noisy_category(rng: np.random.Generator) -> Pair:
    """A sixth of the rows have six times the noise."""
    frame, signal = _inputs(rng)
    field = rng.random(len(frame)) < 1 / 6
    y = signal + (0.2 + field) * rng.normal(size=len(frame))
    return _cut(frame.assign(site=np.where(field, "field", "lab")), y)


def skewed(rng: np.random.Generator) -> Pair:
    """Prices: the logarithm is a smooth function plus noise."""
    frame, signal = _inputs(rng)
    return _cut(frame, 1e4 * np.exp(2 * signal + 0.35 * rng.normal(size=len(frame))))


def zero_inflated(rng: np.random.Generator) -> Pair:
    frame, signal = _inputs(rng)
    paid = rng.random(len(frame)) < 0.1 + 0.6 * frame.c
    return _cut(frame, paid * np.exp(signal + 0.5 * rng.normal(size=len(frame))))


KINDS = {
    "independent": independent,
    "grouped": grouped,
    "grouped, without labels": grouped_unlabelled,
    "serial": serial,
    "serial, without dates": serial_undated,
    "seasonal": seasonal,
    "sorted, with a running number": sorted_and_numbered,
    "one noisy category": noisy_category,
    "skewed": skewed,
    "zero-inflated": zero_inflated,
}


class Outcome(NamedTuple):
    table: reports.Table
    new: reports.NewRows
    reported: float  # the held-out RMSE
    prediction: np.ndarray  # of the new rows
    limits: np.ndarray

    @property
    def error(self) -> float:
        return float(np.sqrt(np.mean((self.new.y - self.prediction) ** 2)))

    @property
    def held(self) -> np.ndarray:
        return (self.limits[0] <= self.new.y) & (self.new.y <= self.limits[1])


def report(pair: Pair, fit: Callable[..., np.ndarray], rng: np.random.Generator) -> Outcome:
    """The steps of a report with no options. ``fit`` gives predictions, and may add a band."""
    with tempfile.TemporaryDirectory() as folder:
        pair[0].to_csv(path := Path(folder, "table.csv"), index=False)
        table = reports.load_table(path, "y")
    new = table.encode(pair[1])
    with mock.patch("IPython.display.display"), reports.cautions():
        fold = reports.split(table, 5, rng)
        held_out = reports.out_of_fold(fit, table.X, table.y, fold, groups=table.groups)
        final = np.array(fit(table.X, table.y, new.X, groups=table.groups))
    held_out, final = np.maximum(held_out[0], table.floor), np.maximum(final, table.floor)
    limits = reports.Limits(table, held_out, 0.95).around(final[0], new, final)
    reported = np.sqrt(np.nanmean((table.y - held_out) ** 2))
    return Outcome(table, new, reported, final[0], limits)
