"""The update rule (43) with all its choices made, applied to blocks of queries and observations."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reprolib._core.backend import Array, active_backend, chunks, to_device, to_host
from reprolib._core.inputs import InputMap, far_from, report_far
from reprolib._core.stored import record
from reprolib.ckme.loops import dense_blocks, fold, sweep
from reprolib.ckme.metrics import FunctionMetric, Metric
from reprolib.ckme.recursion import averaging_weights
from reprolib.ckme.schedules import Schedule, evaluate
from reprolib.ckme.smoothers import Smoother


@record
@dataclass(frozen=True, eq=False)
class Rule:
    """w = (aₙ / rₙ) K(d(x, Xₙ) / (unit · hₙ)), with d measured after the map ``inputs``.

    Its methods take rows as the user gave them.
    """

    metric: Metric
    smoother: Smoother
    schedule: Schedule
    inputs: InputMap
    unit: float  # of distance
    reach: float  # a query with no observation this near, before any bend, is extrapolating

    def coordinates(self, X: np.ndarray) -> np.ndarray:
        """The points between which the smoother measures distances."""
        return self.metric.coordinates(self.inputs(X))

    def _gain_and_bandwidth(self, start: int, count: int) -> tuple[np.ndarray, np.ndarray]:
        """aₙ / rₙ and hₙ for ``count`` observations after the first ``start``."""
        a, r, h = evaluate(self.schedule, np.arange(start + 1.0, start + count + 1))
        return a / r, self.unit * h

    def _place(self, *arrays: np.ndarray) -> list[Array]:
        """On the active backend, unless a user's function would pull them back for every block."""
        on_host = self.smoother.name is None or isinstance(self.metric, FunctionMetric)
        return [A if on_host else to_device(A) for A in map(np.ascontiguousarray, arrays)]

    def weights(self, queries: np.ndarray, X: np.ndarray, blocks: list[slice]) -> Iterator[Array]:
        """The weights (rows, n) for each block of queries in turn, left on the backend."""
        gain, h = self._gain_and_bandwidth(0, len(X))
        queries, points, h2, gain = self._place(*map(self.coordinates, (queries, X)), h * h, gain)
        for rows in blocks:
            w = self.smoother.weigh(self.metric.squared(queries[rows], points), h2, gain)
            w[:, 0] = 1.0
            yield to_device(averaging_weights(w))

    def means(self, queries: np.ndarray, X: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The estimates (k, q) of (44), which starts from the first of the ``values`` (n, k)."""
        first = np.repeat(values[0][:, None], len(queries), axis=1)
        return self.advance(first, queries, X[1:], values[1:], start=1)

    def advance(
        self, means: np.ndarray, queries: np.ndarray, X: np.ndarray, values: np.ndarray, start: int
    ) -> np.ndarray:
        """The estimates after more rows, from the ``means`` of the first ``start``."""
        if len(X) == 0:
            return means
        return self._fold(means, queries, X, values, *self._gain_and_bandwidth(start, len(X)), 1.0)

    def sums(
        self, queries: np.ndarray, X: np.ndarray, values: np.ndarray, gain: Array, h: Array
    ) -> np.ndarray:
        """Σ gain · K(d / h) · (values, 1) over the rows, of shape (k + 1, q)."""
        terms = np.column_stack([values, np.ones(len(X))])
        zeros = np.zeros((terms.shape[1], len(queries)))
        return self._fold(zeros, queries, X, terms, np.full(len(X), gain), np.full(len(X), h), 0.0)

    def _fold(
        self,
        state: np.ndarray,
        queries: np.ndarray,
        X: np.ndarray,
        values: np.ndarray,
        gain: np.ndarray,
        h: np.ndarray,
        forget: float,
    ) -> np.ndarray:
        """m ← m + gain · K(d / h) · (g − forget · m) for each row in turn, from m = ``state``."""
        sparse = self.metric.flat and self.smoother.name == "epanechnikov"
        state, queries = self._place(state.copy(), self.coordinates(queries))
        for part in chunks(len(X), 4 + X.shape[1]):
            points, g, height, width = self._place(
                self.coordinates(X[part]), values[part], gain[part], h[part]
            )
            if sparse and active_backend() == "numpy":
                sweep(state, queries, points, g, 0.75 * height, width, forget)
                continue
            for some, rows in dense_blocks(len(queries), len(points)):
                d2 = self.metric.squared(points[rows], queries[some])
                w = self.smoother.weigh(d2, width[rows, None] ** 2, height[rows, None])
                state[:, some] = fold(state[:, some].copy(), w, g[rows], forget)
        return to_host(state)

    def unreached(self, queries: np.ndarray, X: np.ndarray) -> np.ndarray:
        """Whether each query is far from all the rows of X."""

        def reaches(points: np.ndarray, queries: np.ndarray) -> np.ndarray:
            unbent = (self.metric.coordinates(self.inputs.z_scores(A)) for A in (points, queries))
            return self.metric.squared(*unbent) <= self.reach**2

        return far_from(X, queries, reaches)

    def warn(self, queries: np.ndarray, far: np.ndarray) -> None:
        """Warn of queries that move a constant column, and of those that are ``far``."""
        self.inputs.warn_if_moved(queries)
        report_far(
            far,
            f"queries lie far from all the data (the first is row {far.argmax()}); their estimates "
            "rest on the earliest observations",
        )
