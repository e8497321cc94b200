"""Limits for a new observation: conformal, and scaled by a model of the local noise."""

import numpy as np
from scipy import stats
from scipy.spatial import KDTree
from sklearn.ensemble import ExtraTreesRegressor, VotingRegressor
from sklearn.linear_model import GammaRegressor
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.preprocessing import MinMaxScaler

from reprolib.checks.display import literal, markdown_table
from reprolib.checks.run import Run
from reprolib.reports.output import amount
from reprolib.reports.table import NewRows, Table

FEWEST, SLACK = 30, 0.075  # a part of the table with so many rows may miss the level by so much
FARTHEST = 0.25  # of an input's range: a row that lies further from the table gets no limits


def conformal_quantile(scores: np.ndarray, level: float) -> float:
    """The ⌈level (m + 1)⌉-th smallest of m scores: one more is no larger, with that probability."""
    return np.append(np.sort(scores), np.inf)[int(np.ceil(level * (len(scores) + 1) - 1e-9)) - 1]


class Limits:
    """Limits that hold a new observation with probability ``level``, from ``held_out`` predictions.

    They are prediction + σ(x) (c ± q). σ is a model of the errors' size, c is the middle of a
    short range of scaled errors, which allows for skew, and q is a conformal quantile of their
    distance from c. It is raised for a category or tenth of the predictions that falls short.
    """

    def __init__(self, table: Table, held_out: np.ndarray, level: float) -> None:
        self._table, self._held_out, self._level = table, held_out, level
        self._tested = tested = np.flatnonzero(~np.isnan(held_out))
        self._known, errors = np.c_[held_out, table.X][tested], (table.y - held_out)[tested]
        self._unit, units = np.abs(errors).mean() or 1e-300, table.units[tested]
        units = units if np.ptp(units) else tested
        features, sizes = self._features(self._known), np.abs(errors) / self._unit + 0.02
        smooth = GammaRegressor(alpha=3 / len(errors), solver="newton-cholesky")
        local = ExtraTreesRegressor(20, min_samples_leaf=8, max_features=0.5, random_state=0)
        self._noise = VotingRegressor([("smooth", smooth), ("local", local)]).fit(features, sizes)
        self._folds = list(GroupKFold(min(5, len({*units}))).split(units, groups=units))
        self._sigma = self._unit * cross_val_predict(self._noise, features, sizes, cv=self._folds)
        self._scaled, self._parts = errors / self._sigma, self._membership(self._known)
        self._allowance, (group, time) = 1.0, table.dependence
        if key := time or group:  # errors of correlation r count as n (1 − r) / (1 + r) others
            series = self._scaled[key.values[tested].argsort(kind="stable")]
            r = max(0.0, stats.spearmanr(series[1:], series[:-1]).statistic)
            count = max(len(series) * (1 - r) / (1 + r), 5 if time else units.max())
            self._allowance = stats.t.ppf(0.5 + level / 2, count) / stats.norm.ppf(0.5 + level / 2)

    def _features(self, rows: np.ndarray) -> np.ndarray:
        """The ranks of the prediction and the inputs, and a curve in the first."""
        pairs = zip(rows.T, np.sort(self._known.T), strict=True)
        ranks = np.transpose([np.interp(x, known, stats.rankdata(known)) for x, known in pairs])
        ranks = ranks / (len(self._known) + 1)
        return np.c_[2 * ranks, (2 * ranks[:, 0] - 1) ** 2, stats.norm.ppf(ranks[:, 0])]

    def _membership(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        """Which rows lie in each tenth of the predictions, and in each category."""
        tenth = np.searchsorted(np.quantile(self._known[:, 0], np.arange(1, 10) / 10), rows[:, 0])
        parts, at = {f"tenth {k + 1} of the predictions": tenth == k for k in range(10)}, 1
        for column in self._table.inputs:
            coding = column.encode(np.arange(len(column.categories)))
            for name, code in zip(column.categories, coding, strict=True):
                parts[f"{column.name}: {name}"] = (rows[:, at : at + len(code)] == code).all(axis=1)
            at += coding.shape[1]
        return parts

    def _range(self, known: np.ndarray, parts: list[np.ndarray]) -> np.ndarray:
        """c − q and c + q for members of these ``parts``, from the ``known`` rows' errors."""
        scaled, level = self._scaled[known], self._level
        ends = np.quantile(scaled, (1 - level) * np.array([0.1, 0.5, 0.9]) + [[0], [level]])
        centre = ends[:, np.ptp(ends, axis=0).argmin()].mean()
        q = np.full(len(parts[0]), conformal_quantile(abs(scaled - centre), level))
        for part, members in zip(self._parts.values(), parts, strict=True):
            if len(scores := abs(scaled[part[known]] - centre)) >= FEWEST:
                q[members] = np.maximum(q[members], conformal_quantile(scores, level - SLACK))
        return centre + self._allowance * np.outer([-1, 1], q)

    def _beyond(self, X: np.ndarray) -> np.ndarray:
        """How far each row lies outside the table, as a share of its range; ∞ if too far."""
        table, time = self._table, self._table.dependence[1]
        columns = [c for c in table.inputs for _ in c.encode(c.values[:1])[0]]
        counts = np.array([c is not time and not c.periods for c in columns])
        scale = MinMaxScaler().fit(table.X).transform
        spans = abs(scale(X) - 0.5).max(axis=1) - 0.5  # a time may lie one whole range away
        known, X = np.unique(counts * scale(table.X), axis=0), counts * scale(X)
        tree, beyond = KDTree(known), np.maximum(-X, X - 1).max(axis=1).clip(0)
        apart = tree.query(X)[0] - tree.query(known[:: len(known) // 2000 + 1], [2])[0].max()
        return np.where((np.maximum(beyond, apart) > FARTHEST) | (spans > 1), np.inf, beyond)

    def around(
        self, prediction: np.ndarray, new: NewRows | None = None, band: np.ndarray | None = None
    ) -> np.ndarray:
        """Lower and upper limits (2, rows) that contain the prediction and any ``band`` (2, rows).

        They are for the ``new`` rows; or for the table's own, each set from other rows' errors.
        """
        offsets = np.full((2, len(prediction)), np.nan)
        if new:
            rows = np.c_[prediction, new.X]
            scaled = self._range(np.arange(len(self._scaled)), [*self._membership(rows).values()])
            offsets = self._unit * self._noise.predict(self._features(rows)) * scaled
            offsets += np.outer([-1, 1], self._beyond(new.X) * np.ptp(self._table.y))
        for others, own in [] if new else self._folds:
            scaled = self._range(others, [part[own] for part in self._parts.values()])
            offsets[:, self._tested[own]] = self._sigma[own] * scaled
        ends = np.vstack([prediction + offsets, prediction, prediction if band is None else band])
        return np.maximum([ends.min(axis=0), ends.max(axis=0)], self._table.floor)

    def show(self, run: Run, band: np.ndarray | None = None) -> None:
        """Record how often the limits hold the held-out rows: in all, and in each large part."""
        lower, upper = self.around(self._held_out, band=band)[:, self._tested]
        y, widths, rows = self._table.y[self._tested], upper - lower, []
        held = (lower <= y) & (y <= upper)
        for name, part in ({"all": np.ones_like(held)} | self._parts).items():
            if name == "all" or part.sum() >= FEWEST:
                share, width = f"{held[part].mean():.1%}", amount(np.median(widths[part]), 3)
                rows.append([literal(name), f"{part.sum():,}", share, width])
        text = markdown_table(["Held-out rows", "Count", "Within limits", "Median width"], rows)
        text += "\n\nThe rows are too few for limits at this `level`." * all(np.isinf(widths))
        run.record(text, observation_coverage=held.mean(), observation_width=np.median(widths))
