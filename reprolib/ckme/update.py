"""The update rule (43) with all its choices made, applied to blocks of queries and observations."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reprolib._core.backend import (
    Array,
    active_backend,
    backend_for,
    chunks,
    on_gpu,
    to_device,
    to_host,
)
from reprolib._core.inputs import InputMap, far_from, report_far
from reprolib._core.stored import record
from reprolib.ckme.loops import fold, sweep, window_sums
from reprolib.ckme.metrics import FunctionMetric, Metric
from reprolib.ckme.recursion import advance, averaging_weights
from reprolib.ckme.schedules import Schedule, evaluate
from reprolib.ckme.smoothers import Smoother

_FEW_COLUMNS = 8  # with more, the weights (49) and a matrix product beat the loop over (44)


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
    reach: float  # a query with no observation this near, in z-scores, is extrapolating

    def coordinates(self, X: np.ndarray) -> np.ndarray:
        """The points between which the smoother measures distances."""
        return self.metric.coordinates(self.inputs(X))

    def _gain_and_bandwidth(self, start: int, count: int) -> tuple[np.ndarray, np.ndarray]:
        """aₙ / rₙ and hₙ² for ``count`` observations after the first ``start``."""
        a, r, h = evaluate(self.schedule, np.arange(start + 1.0, start + count + 1))
        return a / r, (self.unit * h) ** 2

    @property
    def _sparse(self) -> bool:
        """Whether a compiled loop can skip the pairs that are further apart than h."""
        flat = self.metric.flat and self.smoother.name == "epanechnikov"
        return flat and active_backend() == "numpy"

    def _place(self, *arrays: np.ndarray) -> list[Array]:
        """On the active backend, unless a user's function would pull them back for every block."""
        on_host = self.smoother.name is None or isinstance(self.metric, FunctionMetric)
        return [A if on_host else to_device(A) for A in map(np.ascontiguousarray, arrays)]

    def weights(self, queries: np.ndarray, X: np.ndarray, blocks: list[slice]) -> Iterator[Array]:
        """The weights (rows, n) for each block of queries in turn, left on the backend."""
        terms = *map(self.coordinates, (queries, X)), *self._gain_and_bandwidth(0, len(X))
        queries, points, gain, h2 = self._place(*terms)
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
        terms = *map(self.coordinates, (queries, X)), *self._gain_and_bandwidth(start, len(X))
        with backend_for(len(queries) * len(X)):
            queries, points, gain, h2, means, values = self._place(*terms, means.copy(), values)
            is_sparse = self._sparse
        if is_sparse:
            order, _, both = along_widest(queries, points)
            sweep(*both, means := means.take(order, axis=1), values, 0.75 * gain, h2)
            return means[:, order.argsort()]
        for rows in chunks(len(X), len(queries)):
            d2 = self.metric.squared(points[rows], queries)
            w = self.smoother.weigh(d2, h2[rows, None], gain[rows, None])
            if on_gpu(w) or len(means) > _FEW_COLUMNS:
                means = advance(means.T, w.T, values[rows]).T
            else:
                fold(means, w, values[rows])
        return to_host(means)

    def sums(
        self, queries: np.ndarray, X: np.ndarray, values: np.ndarray, h2: np.ndarray
    ) -> np.ndarray:
        """Σ K(d / h) · (values, 1) over the rows, with each query's own h². It is (k + 1, q)."""
        queries, points = self.coordinates(queries), self.coordinates(X)
        sums = np.zeros((values.shape[1] + 1, len(queries)))
        with backend_for(len(queries) * len(X)):
            if self._sparse:
                for rows in chunks(len(X), 2 * (len(sums) + X.shape[1])):
                    order, _, both = along_widest(points[rows], queries)
                    sums += 0.75 * window_sums(*both, h2, values[rows].T.take(order, axis=1))
                return sums
            terms = np.vstack([values.T, np.ones(len(X))])
            queries, points, terms, h2, sums = self._place(queries, points, terms, h2, sums)
        for rows in chunks(len(X), len(queries)):
            d2 = self.metric.squared(points[rows], queries)
            sums += terms[:, rows] @ self.smoother.weigh(d2, h2, 1.0)
        return to_host(sums)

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
            "rest on few observations",
        )


def along_widest(points: Array, queries: Array) -> tuple[Array, Array, tuple[Array, Array]]:
    """An order for the rows and one for the columns, then both arrays as the loops take them."""
    columns = np.argsort(-np.ptp(points[:: 1 + len(points) // 64], axis=0))
    order = np.argsort(points[:, columns[0]])
    return order, columns, (points.T[columns].take(order, axis=1), queries.take(columns, axis=1))
