"""The automatic rule, in which each query has its own bandwidth and its own step:

    wₙ = kₙ(x) / Σᵢ₌₁ⁿ kᵢ(x),    kᵢ(x) = K(d(x, Xᵢ) / h(x))

Recursion (43) then gives Σ kᵢ(x) ℓ(·, Yᵢ) / Σ kᵢ(x), whatever the order of the rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reprolib._core.backend import Array, chunks, to_device
from reprolib._core.stored import record
from reprolib.ckme.loops import survey
from reprolib.ckme.reservoir import PILOT, sampled
from reprolib.ckme.schedules import Schedule, evaluate
from reprolib.ckme.update import Rule, along_widest

_UNIFORM = 1e-30  # the sample's weight at a query where rounding leaves no other


@record
@dataclass(frozen=True, eq=False)
class AdaptiveRule(Rule):
    """On the sample, h(x) solves Σ (h² − d(x, Xᵢ)²)₊ = unit². For more rows it narrows as hₙ does.

    So a window always holds the nearest row, and is wider where the rows are sparse.
    """

    scales: np.ndarray | None  # of the columns, if each has its own
    core: float  # of a column's z-scores, which is not pulled in
    stretch: float  # h² for this smoother, over h² for Epanechnikov's
    widest: float  # h² that most of the sample's own rows stay under

    def coordinates(self, X: np.ndarray) -> np.ndarray:
        points = super().coordinates(X)
        return points if self.scales is None else self.scales * pulled_in(points, self.core)

    def widths(self, queries: np.ndarray, sample: np.ndarray) -> np.ndarray:
        """h(x)² on the sample."""
        queries, points, found = self.coordinates(queries), self.coordinates(sample), []
        for rows in chunks(len(queries), 64 if self.metric.flat else len(points)):
            if self.metric.flat:
                both = along_widest(points / self.unit, queries[rows] / self.unit)[2]
                known = np.empty((0, 0))
            else:
                known = self.metric.squared(queries[rows], points) / self.unit**2
                both = np.zeros((1, len(points))), np.zeros((len(known), 1))
            apart = np.zeros(len(points), int), np.ones(len(both[1]), int)
            found.append(survey(*both, known, *apart, np.empty((0, 0)), np.empty((0, 0)))[0])
        return self.stretch * self.unit**2 * np.concatenate(found)

    def weights(self, queries: np.ndarray, X: np.ndarray, blocks: list[slice]) -> Iterator[Array]:
        sample, (_, narrow) = sampled(len(X)), narrowing(self.schedule, len(X))
        terms = *map(self.coordinates, (queries, X)), self.widths(queries, X[sample])[:, None]
        queries, points, h2, sample = *self._place(*terms), self._place(sample)[0].astype(int)
        for rows in blocks:
            d2 = self.metric.squared(queries[rows], points)
            k = self.smoother.weigh(d2, narrow * h2[rows], 1.0)
            base = self.smoother.weigh(d2[:, sample], h2[rows], 1.0) + _UNIFORM / len(sample)
            k[:, sample] += base * _shortfall(k.sum(axis=1), base.sum(axis=1))[:, None]
            yield to_device(k / k.sum(axis=1, keepdims=True))

    def means(self, queries: np.ndarray, X: np.ndarray, values: np.ndarray) -> np.ndarray:
        sample = sampled(len(X))
        h2, sums = self.base(queries, X[sample], values[sample])
        if len(X) > PILOT:
            _, narrow = narrowing(self.schedule, len(X))
            sums = topped_up(self.sums(queries, X, values, narrow * h2), sums)
        return (sums[:-1] / sums[-1]).T.clip(values.min(axis=0), values.max(axis=0)).T  # rounding

    def base(
        self, queries: np.ndarray, X: np.ndarray, values: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """h(x)² on the sample, and the sums over it."""
        h2, uniform = self.widths(queries, X), _UNIFORM * np.r_[values.mean(axis=0), 1][:, None]
        return h2, self.sums(queries, X, values, h2) + uniform


def pulled_in(z: np.ndarray, core: float) -> np.ndarray:
    """z-scores as they are up to ±``core``, and like their logarithm far beyond."""
    if -core <= z.min(initial=0) and z.max(initial=0) <= core:
        return z
    inside = z.clip(-core, core)
    return inside + np.arcsinh(z - inside)


def narrowing(schedule: Schedule, n: float) -> tuple[float, float]:
    """r and h² for n rows, over those for their sample."""
    _, r, h = evaluate(schedule, np.array([n, min(n, PILOT)], dtype=float))
    return float(r[0] / r[1]), float(h[0] / h[1]) ** 2


def topped_up(sums: np.ndarray, base: np.ndarray) -> np.ndarray:
    """Where a narrowed window holds less weight than the sample's ``base``, that makes it up."""
    return sums + base * _shortfall(sums[-1], base[-1])


def _shortfall(weight: Array, base_weight: Array) -> Array:
    return (1 - weight / base_weight).clip(0, None)
