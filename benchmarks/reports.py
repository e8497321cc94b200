"""A report's error and limits on the rows that come next, beside MAPIE's limits."""

import logging
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from mapie.regression import ConformalizedQuantileRegressor
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.model_selection import train_test_split

from benchmarks import tables
from benchmarks.common import publish
from reprolib import KernelFlowRegressor
from reprolib._core.paths import DATA

LEVEL = 0.95
SHIPPED = {"concrete": "compressive_strength", "penguins": "body_mass_g", "engine": "thrust"}


def flow(X: np.ndarray, y: np.ndarray, queries: np.ndarray, groups: np.ndarray | None) -> tuple:
    model = KernelFlowRegressor(random_state=0).fit(X, y, groups=groups)
    band = model.confidence_band(queries, level=LEVEL)
    return band.estimate, band.lower, band.upper


def mapie(outcome: tables.Outcome) -> np.ndarray:
    """Conformalised quantile regression by boosted trees, calibrated on 30% of the rows."""
    X, y = outcome.table.X, outcome.table.y
    fit_X, other_X, fit_y, other_y = train_test_split(X, y, test_size=0.3, random_state=0)
    trees = GradientBoostingRegressor(loss="quantile", min_samples_leaf=10, random_state=0)
    model = ConformalizedQuantileRegressor(trees, LEVEL).fit(fit_X, fit_y)
    model.conformalize(other_X, other_y)
    limits = model.predict_interval(outcome.new.X, symmetric_correction=True)[1][:, :, 0].T
    return np.maximum(np.sort(limits, axis=0), outcome.table.floor)


def width_at_level(y: np.ndarray, limits: np.ndarray, floors: np.ndarray) -> float:
    """The mean width, once limits are scaled to hold 95%: about their middles, or from zero."""
    middle = np.where(limits[0] == floors, limits[0], limits.mean(axis=0))
    half = limits[1] - middle + 1e-300
    half = half * np.quantile(np.abs(y - middle) / half, LEVEL)
    return float(np.mean(middle + half - np.maximum(middle - half, floors)))


def worst_part(outcomes: list[tables.Outcome]) -> float:
    """The least coverage of a tenth of the predictions, or of a two-valued category."""
    shares: dict[object, list[np.ndarray]] = {}
    for o in outcomes:
        tenth = o.prediction.argsort().argsort() * 10 // len(o.prediction)
        parts = {k: tenth == k for k in range(10)}
        for column in (c for c in o.table.inputs if c.categories):
            cells = o.new.cells[column.name][o.new.usable].to_numpy()
            parts |= {name: cells == name for name in column.categories}
        for part, rows in parts.items():
            shares.setdefault(part, []).append(o.held[rows])
    return min(np.concatenate(held).mean() for held in shares.values())


def shipped(name: str) -> Callable[[np.random.Generator], tables.Pair]:
    """Up to 300 random rows of a shipped table, and then others. Concrete goes by whole mixes."""
    frame = pd.read_csv(DATA / f"{name}.csv").dropna().rename(columns={SHIPPED[name]: "y"})
    frame = frame.loc[:, ~frame.columns.str.startswith("d_")]
    unit = frame.groupby(list(frame)[:7]).ngroup() if name == "concrete" else frame.index

    def make(rng: np.random.Generator) -> tables.Pair:
        first = rng.random(unit.max() + 1)[unit] < min(0.7, tables.ROWS / len(frame))
        return frame[first].sample(frac=1, random_state=rng), frame[~first]

    return make


def measure(name: str, make: Callable, repeats: int, fit: Callable = flow) -> list[str]:
    generators = map(np.random.default_rng, range(1000, 1000 + repeats))
    outcomes = [tables.report(make(rng), fit, rng) for rng in generators]
    y, held = np.hstack([o.new.y for o in outcomes]), [o.held.mean() for o in outcomes]
    ours, theirs = np.hstack([o.limits for o in outcomes]), np.hstack([*map(mapie, outcomes)])
    floors = np.hstack([np.full(len(o.new.y), o.table.floor) for o in outcomes])
    given = np.isfinite(ours[1])
    widths = [width_at_level(y[given], each[:, given], floors[given]) for each in (ours, theirs)]
    return [
        name,
        str(repeats),
        f"{sum(o.reported for o in outcomes) / sum(o.error for o in outcomes):.2f}",
        f"{np.mean(held):.1%} ± {100 * np.std(held, ddof=1) / repeats**0.5:.1f}",
        f"{worst_part(outcomes):.0%}",
        f"{1 - given.mean():.1%}",
        f"{np.mean((theirs[0] <= y) & (y <= theirs[1])):.1%}",
        f"{widths[0] / widths[1]:.2f}",
    ]


def rows() -> Iterator[list[str]]:
    for name, make in tables.KINDS.items():
        yield measure(name, make, 20 if "serial" in name else 8)  # its next rows are few and alike
    for name in SHIPPED:
        yield measure(f"shipped: {name}", shipped(name), 3)


def main() -> None:
    logging.disable(logging.INFO)  # MAPIE remarks on every pair of quantiles that cross
    header = ["Kind", "Tables", "Reported / real RMSE", "Limits hold", "Worst part", "No limits"]
    publish("reports", [*header, "MAPIE holds", "Width / MAPIE's"], rows())
