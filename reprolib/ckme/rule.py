"""A metric, a scaling, a smoother and a schedule, fixed from the first observations."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reprolib.backend import Array, active_backend, chunks, namespace, to_device, to_host
from reprolib.callers import warn_of_extrapolation
from reprolib.ckme.conditions import require_conditions
from reprolib.ckme.loops import RADIX, fold, sweep
from reprolib.ckme.metrics import Euclidean, FunctionMetric, Metric, make_metric
from reprolib.ckme.recursion import averaging_weights
from reprolib.ckme.schedules import Schedule, evaluate
from reprolib.ckme.smoothers import Smoother
from reprolib.ckme.tuning import Warp, tune
from reprolib.validation import check_flag, is_auto, location_and_scale

PILOT = 2048
_CENTRES = 128  # of the pilot's points, from which distances are surveyed
_FARTHEST = 1e100  # of a z-score, so that squared distances stay finite


def pilot_size(n: int) -> int:
    """How many of n observations fix the rule: n cut to four binary digits, at most ``PILOT``.

    It depends on n alone, so batches do not matter, and it changes under a hundred times.
    """
    dropped = max(0, n.bit_length() - 4)
    return min(PILOT, n >> dropped << dropped)


@dataclass(frozen=True, eq=False)
class Rule:
    """All that the recursion needs besides data. Its methods take rows as the user gave them."""

    metric: Metric
    smoother: Smoother
    schedule: Schedule
    pilot: int  # the number of observations it was fixed from
    scaling: tuple[np.ndarray, np.ndarray] | None = None  # each column's centre and scale
    warp: Warp | None = None
    unit: float = 1.0  # of distance
    reach: float = np.inf  # a query with no observation this near is extrapolating

    def _unwarped(self, X: np.ndarray) -> np.ndarray:
        if self.scaling is None:
            return self.metric.coordinates(X)
        with np.errstate(over="ignore"):
            return np.clip((X - self.scaling[0]) / self.scaling[1], -_FARTHEST, _FARTHEST)

    def coordinates(self, X: np.ndarray) -> np.ndarray:
        """The points between which the smoother measures distances."""
        return self._unwarped(X) if self.warp is None else self.warp(self._unwarped(X))

    def _steps(self, start: int, count: int) -> tuple[np.ndarray, np.ndarray]:
        """aₙ / rₙ and hₙ for ``count`` observations after the first ``start``."""
        a, r, h = evaluate(self.schedule, np.arange(start + 1.0, start + count + 1))
        return a / r, self.unit * h

    def _place(self, array: np.ndarray) -> Array:
        """On the active backend, unless a user's function would pull it back for every block."""
        on_host = self.smoother.name is None or isinstance(self.metric, FunctionMetric)
        return array if on_host else to_device(array)

    def weights(self, queries: np.ndarray, X: np.ndarray, blocks: list[slice]) -> Iterator[Array]:
        """The weights (rows, n) for each block of queries in turn, left on the backend."""
        gain, h = self._steps(0, len(X))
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
        sparse = self.metric.flat and self.smoother.name == "epanechnikov"
        for rows in chunks(len(X), 4 + X.shape[1]):
            points = self.coordinates(X[rows])
            gain, h = self._steps(start + rows.start, rows.stop - rows.start)
            if sparse and active_backend() == "numpy":
                sweep(state, queries, points, values[rows], 0.75 * gain, h)
            else:
                batch = points, np.ascontiguousarray(values[rows]), h * h, gain
                self._advance_densely(state, queries, *map(self._place, batch))
        return to_host(state)

    def _advance_densely(
        self, state: Array, queries: Array, points: Array, values: Array, h2: Array, gain: Array
    ) -> None:
        xp = namespace(state)
        for some in chunks(len(queries), RADIX**3):
            part = xp.ascontiguousarray(state[:, some])
            for rows in _runs_of_eight(len(points), part.shape[1]):
                d2 = self.metric.squared(points[rows], queries[some])
                fold(part, self.smoother.weigh(d2, h2[rows, None], gain[rows, None]), values[rows])
            state[:, some] = part

    def unreached(self, queries: np.ndarray, X: np.ndarray) -> np.ndarray:
        """Whether each query is far from all the rows of X. Most are settled by the first few."""
        far = np.ones(len(queries), dtype=bool)
        for stage in X[:32], X[32:PILOT], X[PILOT:]:
            if far.any() and len(stage):
                A, B = (self._place(self._unwarped(side)) for side in (queries[far], stage))
                xp = namespace(A)
                nearest = xp.full(len(A), np.inf)
                for rows in chunks(len(B), len(A)):
                    nearest = xp.minimum(nearest, self.metric.squared(B[rows], A).min(axis=0))
                far[far] = to_host(nearest) > self.reach**2
        return far


def _runs_of_eight(rows: int, row_size: int) -> list[slice]:
    """Blocks whose lengths are multiples of 512, then of eight, and then what is left."""
    long = rows - rows % RADIX**3
    cuts = [RADIX**3 * part.start for part in chunks(long // RADIX**3, RADIX**3 * row_size)]
    cuts = sorted({*cuts, long, rows - rows % RADIX, rows})
    return [slice(*pair) for pair in zip(cuts, cuts[1:], strict=False)]


def warn_if_far(far: np.ndarray) -> None:
    if far.any():
        warn_of_extrapolation(
            f"{far.sum()} of {len(far)} queries lie far from all the data (the first is row "
            f"{far.argmax()}); their estimates rest on the earliest observations"
        )


def check_options(owner: Any, point: np.ndarray) -> tuple[Metric, Smoother]:
    """Check the arguments that the estimator and the stream share."""
    check_flag("standardize", owner.standardize)
    tuned = is_auto(owner.schedule)
    usual = "epanechnikov" if tuned else "gaussian"
    smoother = Smoother(usual if is_auto(owner.smoother) else owner.smoother)
    if not tuned:
        evaluate(owner.schedule, np.ones(1))
    if check_flag("check_conditions", owner.check_conditions) and not tuned:
        require_conditions(smoother, owner.schedule)
    return make_metric(owner.metric, point), smoother


def fix_rule(
    owner: Any, metric: Metric, smoother: Smoother, X: np.ndarray, values: np.ndarray
) -> Rule:
    """Fix the rule from the pilot: the first ``pilot_size`` rows of X and of ``values`` (n, k)."""
    m = pilot_size(len(X))
    X, values = X[:m], values[:m]
    by_column = owner.standardize and type(metric) is Euclidean
    rule = Rule(metric, smoother, owner.schedule, m, location_and_scale(X) if by_column else None)
    points = rule.coordinates(X)

    # A repeated point counts as one centre, so that an atom does not set everyone's bandwidth.
    firsts = {row.tobytes(): i for i, row in reversed(list(enumerate(X)))}
    centres = sorted(firsts.values())[:_CENTRES]
    d2 = metric.squared(points[centres], points)
    spread = float(np.sqrt(d2.mean()))
    if not np.isfinite(spread):
        raise ValueError("the distances between rows of X overflow; rescale X")
    widest_gap = float(np.sqrt(np.where(d2 > 0, d2, d2.max()).min(axis=1).max()))
    rule = replace(rule, reach=max(spread, 2 * widest_gap))
    if not is_auto(owner.schedule):
        rescale = owner.standardize and not by_column and spread > 0
        return replace(rule, unit=spread / np.sqrt(2)) if rescale else rule

    if by_column:
        warp = Warp.evening(points)
        rule, points = replace(rule, warp=warp), warp(points)
        d2 = metric.squared(points[centres], points)
    profile = np.sqrt(np.median(np.sort(d2, axis=1)[:, 1:], axis=0))
    schedule = tune(metric, points, values, profile, smoother, metric.dimension(X.shape[1]))
    if owner.check_conditions and smoother.name is None:
        require_conditions(smoother, schedule)
    return replace(rule, schedule=schedule)
