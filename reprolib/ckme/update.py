"""The update rule (43) with all its choices made, applied to blocks of queries and observations."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from reprolib._core.backend import Array, active_backend, chunks, namespace, to_device, to_host
from reprolib._core.callers import warn_of_extrapolation
from reprolib._core.extrapolation import far_from, report_far
from reprolib.ckme.loops import RADIX, fold, sweep
from reprolib.ckme.metrics import FunctionMetric, Metric
from reprolib.ckme.recursion import averaging_weights
from reprolib.ckme.schedules import Schedule, evaluate
from reprolib.ckme.smoothers import Smoother

_FARTHEST = 1e100  # of a z-score, so that squared distances stay finite


@dataclass(frozen=True, eq=False)
class Rule:
    """w = (aₙ / rₙ) K(d(x, Xₙ) / (unit · hₙ)), with d measured after ``scaling`` and ``warp``.

    Its methods take rows as the user gave them.
    """

    metric: Metric
    smoother: Smoother
    schedule: Schedule
    pilot: int  # the number of observations it was fixed from
    scaling: tuple[np.ndarray, np.ndarray] | None = None  # each column's centre and scale
    warp: Callable[[np.ndarray], np.ndarray] | None = None
    unit: float = 1.0  # of distance
    reach: float = np.inf  # a query with no observation this near is extrapolating
    constant: tuple[int, ...] = ()  # the columns that the pilot gave no scale

    def _scaled(self, X: np.ndarray) -> np.ndarray:
        if self.scaling is None:
            return self.metric.coordinates(X)
        with np.errstate(over="ignore"):
            return np.clip((X - self.scaling[0]) / self.scaling[1], -_FARTHEST, _FARTHEST)

    def coordinates(self, X: np.ndarray) -> np.ndarray:
        """The points between which the smoother measures distances."""
        return self._scaled(X) if self.warp is None else self.warp(self._scaled(X))

    def _gain_and_bandwidth(self, start: int, count: int) -> tuple[np.ndarray, np.ndarray]:
        """aₙ / rₙ and hₙ for ``count`` observations after the first ``start``."""
        a, r, h = evaluate(self.schedule, np.arange(start + 1.0, start + count + 1))
        return a / r, self.unit * h

    def _place(self, array: np.ndarray) -> Array:
        """On the active backend, unless a user's function would pull it back for every block."""
        on_host = self.smoother.name is None or isinstance(self.metric, FunctionMetric)
        return array if on_host else to_device(array)

    def weights(self, queries: np.ndarray, X: np.ndarray, blocks: list[slice]) -> Iterator[Array]:
        """The weights (rows, n) for each block of queries in turn, left on the backend."""
        gain, h = self._gain_and_bandwidth(0, len(X))
        arrays = self.coordinates(queries), self.coordinates(X), h * h, gain
        queries, points, h2, gain = map(self._place, arrays)
        for rows in blocks:
            w = self.smoother.weigh(self.metric.squared(queries[rows], points), h2, gain)
            w[:, 0] = 1.0
            yield to_device(averaging_weights(w))

    def advance(
        self,
        state: np.ndarray | None,
        queries: np.ndarray,
        X: np.ndarray,
        values: np.ndarray,
        start: int = 0,
    ) -> np.ndarray:
        """The estimates (k, q) after ``values`` (n, k), which follow ``start`` observations."""
        if state is None:
            state = np.repeat(values[0][:, None], len(queries), axis=1)
            X, values, start = X[1:], values[1:], 1
        state, queries = self._place(state.copy()), self._place(self.coordinates(queries))
        for rows in chunks(len(X), 4 + X.shape[1]):
            points = self.coordinates(X[rows])
            gain, h = self._gain_and_bandwidth(start + rows.start, rows.stop - rows.start)
            if self._sweeps():
                sweep(state, queries, points, values[rows], 0.75 * gain, h)
            else:
                batch = points, np.ascontiguousarray(values[rows]), h * h, gain
                self._advance_densely(state, queries, *map(self._place, batch))
        return to_host(state)

    def sums(
        self, queries: np.ndarray, X: np.ndarray, values: np.ndarray, gain: Array, h: Array
    ) -> np.ndarray:
        """Σ gain · K(d / h) · (values, 1) over the rows, of shape (k + 1, q)."""
        terms = np.column_stack([values, np.ones(len(X))])
        gain, h = np.full(len(X), gain), np.full(len(X), h)
        total = np.zeros((terms.shape[1], len(queries)))
        queries, points = self.coordinates(queries), self.coordinates(X)
        if self._sweeps():
            sweep(total, queries, points, terms, 0.75 * gain, h, forget=0.0)
            return total
        arrays = total, queries, points, terms, h * h, gain
        total, queries, points, terms, h2, gain = map(self._place, arrays)
        for rows in chunks(len(points), len(queries)):
            d2 = self.metric.squared(points[rows], queries)
            total += terms[rows].T @ self.smoother.weigh(d2, h2[rows, None], gain[rows, None])
        return to_host(total)

    def _sweeps(self) -> bool:
        """Whether an observation need only visit the queries near it."""
        sparse = self.metric.flat and self.smoother.name == "epanechnikov"
        return sparse and active_backend() == "numpy"

    def _advance_densely(
        self, state: Array, queries: Array, points: Array, values: Array, h2: Array, gain: Array
    ) -> None:
        xp = namespace(state)
        for some in chunks(len(queries), RADIX**3):
            part = xp.ascontiguousarray(state[:, some])
            for rows in _mergeable_blocks(len(points), part.shape[1]):
                d2 = self.metric.squared(points[rows], queries[some])
                fold(part, self.smoother.weigh(d2, h2[rows, None], gain[rows, None]), values[rows])
            state[:, some] = part

    def unreached(self, queries: np.ndarray, X: np.ndarray) -> np.ndarray:
        """Whether each query is far from all the rows of X."""

        def reach(points: np.ndarray, queries: np.ndarray) -> np.ndarray:
            return self.metric.squared(self._scaled(points), self._scaled(queries)) <= self.reach**2

        return far_from(X, queries, reach)

    def stalled(self, queries: np.ndarray, X: np.ndarray) -> np.ndarray:
        """Whether each query has a rare value, and owes much of its estimate to the first rows.

        All queries share one step size, so one with few neighbours takes few steps.
        """
        if self.warp is None:
            return np.zeros(len(queries), dtype=bool)
        low, high = np.quantile(X[: self.pilot], [0.1, 0.9], axis=0, method="nearest")
        usual = np.setdiff1d(np.flatnonzero(low == high), self.constant)
        rare = (queries[:, usual] != low[usual]).any(axis=1)
        if rare.any():
            earliest = 1.0 * (np.arange(len(X)) < np.sqrt(len(X)))[:, None]
            rare[rare] = self.advance(None, queries[rare], X, earliest)[0] > 0.25 + earliest.mean()
        return rare

    def warn_if_moved(self, queries: np.ndarray) -> None:
        """Warn of queries that leave the one value which a column had in the pilot."""
        if self.scaling is None:
            return
        centre, scale = self.scaling
        moved = [j for j in self.constant if not np.allclose(queries[:, j], centre[j], 1e-9, 0)]
        if moved:
            fate = "ignored" if np.isinf(scale[moved[0]]) else "taken in their own units"
            warn_of_extrapolation(
                f"columns {moved} were constant in the rows that set the scales, and differ in "
                f"the queries; they are {fate}"
            )


def _mergeable_blocks(rows: int, row_size: int) -> list[slice]:
    """Blocks of a multiple of 512 rows, then of eight, which a GPU merges fast; then the rest."""
    long = rows - rows % RADIX**3
    cuts = [RADIX**3 * part.start for part in chunks(long // RADIX**3, RADIX**3 * row_size)]
    cuts = sorted({*cuts, long, rows - rows % RADIX, rows})
    return [slice(*pair) for pair in zip(cuts, cuts[1:], strict=False)]


def warn_if_far(far: np.ndarray) -> None:
    report_far(
        far,
        f"queries lie far from all the data (the first is row {far.argmax()}); their estimates "
        "rest on the earliest observations",
    )
