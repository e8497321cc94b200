"""The map from a table's columns to the coordinates that a method works in, and far queries."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np

from reprolib._core.stored import record
from reprolib._core.validation import ExtrapolationWarning, location_and_scale, warn_at_caller

CORE = 0.8  # the share of a column's distinct values that its core holds
FENCE = 4  # a value is wild if it lies this many of the core's widths outside the core
ROUNDING = 16 * np.finfo(float).eps  # values this close, relative to their size, are one value
Reach: TypeAlias = Callable[[np.ndarray, np.ndarray], np.ndarray]  # (points, queries) to booleans


@record
@dataclass(frozen=True, eq=False)
class InputMap:
    """x ↦ bend(z) + slope · z + tilt · asinh z in each column, where z = (x − centre) / scale.

    The default changes nothing. A bend joins the points (knots, images) by straight lines, and is
    flat beyond them. ``constants`` has the one value of each column that did not vary in training,
    and NaN for the others. If the map ``holds`` them, a query's own value there is ignored.
    """

    centre: np.ndarray | float = 0.0
    scale: np.ndarray | float = 1.0
    constants: np.ndarray | float = np.nan
    holds: bool = True
    bends: Sequence[tuple[np.ndarray, np.ndarray]] = ()
    slope: np.ndarray | float = 0.0
    tilt: float = 0.0
    farthest: float = 1e100  # z is clipped to this, so that squared distances stay finite

    @classmethod
    def standardising(cls, X: np.ndarray, jitter: np.ndarray | float = 0.0) -> Self:
        """By the mean and the standard deviation of each column's :func:`ordinary_values`.

        Each value counts once, so a rare flag has the scale of a common one, and a code such as
        −9999 is one wild value however many rows hold it. A constant column has a scale of 1.
        """
        columns = list(map(ordinary_values, X.T, np.broadcast_to(jitter, X.shape[1])))
        centre, scale = np.array([location_and_scale(values) for values in columns]).T
        return cls(centre, scale, np.where([len(v) > 1 for v in columns], np.nan, centre))

    @classmethod
    def ranking(cls, X: np.ndarray, mass: np.ndarray) -> Self:
        """To each column's mid-ranks, from 0 to 1, for rows of these masses."""
        size = np.where(X.any(axis=0), np.abs(X).max(axis=0), 1)  # keeps the slopes in range
        bends = []
        for column in (X / size).T:
            values, places = np.unique(column, return_inverse=True)
            counts = np.bincount(places, mass)
            bends.append((values, (counts.cumsum() - counts / 2) / len(X)))
        return cls(scale=size, bends=bends)

    def in_own_units(self, hold: bool = True) -> Self:
        """The map that changes nothing, except that it may still ``hold`` the constant columns."""
        return type(self)(constants=self.constants if hold else np.nan, farthest=np.inf)

    @property
    def varies(self) -> np.ndarray:
        return np.isnan(self.constants)

    def z_scores(self, X: np.ndarray) -> np.ndarray:
        if self.holds and not self.varies.all():
            X = np.where(self.varies, X, self.constants)
        with np.errstate(over="ignore"):
            return np.clip((X - self.centre) / self.scale, -self.farthest, self.farthest)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        z = self.z_scores(X)
        if not self.bends:
            return z
        columns = zip(z.T, self.bends, strict=True)
        image = np.column_stack([np.interp(column, *bend) for column, bend in columns])
        image += self.slope * z if np.any(self.slope) else 0
        return image + self.tilt * np.arcsinh(z) if self.tilt else image

    def warn_if_moved(self, X: np.ndarray) -> None:
        """Warn of queries that leave the one value which a column had in training."""
        moved = ~self.varies & ~np.isclose(X, self.constants, rtol=1e-9, atol=0).all(axis=0)
        if moved.any():
            fate = "ignored" if self.holds else "taken in their own units"
            message = (
                f"columns {np.flatnonzero(moved).tolist()} of X were constant in training and "
                f"differ here; their effect is unknown, so they are {fate}"
            )
            warn_at_caller(message, ExtrapolationWarning)


def ordinary_values(column: np.ndarray, jitter: float = 0.0) -> np.ndarray:
    """A column's distinct values in rising order, less those far outside their densest stretch.

    Values that differ only by rounding, or by the ``jitter`` between copies, are one value.
    """
    values = np.unique(column)
    with np.errstate(over="ignore"):
        blur = ROUNDING * np.abs(values) + jitter
        is_new = np.append(True, np.diff(values) > blur[1:])
        # A long chain of tiny gaps, as among dense timestamps, is no rounding error.
        chained = values - values[is_new][is_new.cumsum() - 1]
        values = values[is_new | (chained > 4 * blur)]
        if len(values) < 3:
            return values
        span = int(CORE * len(values)) - 1
        first = (values[span:] - values[:-span]).argmin()
        low, high = values[first], values[first + span]
        margin = FENCE * (high - low)
        return values[(low - margin <= values) & (values <= high + margin)]


def far_from(points: np.ndarray, queries: np.ndarray, reach: Reach) -> np.ndarray:
    """Whether no point reaches each query. A few scattered points settle most, so they go first."""
    far, start = np.ones(len(queries), dtype=bool), 0
    stride = 1 + len(points) // 8
    order = np.arange(8 * stride).reshape(8, stride).T.ravel()
    order = order[order < len(points)]
    with np.errstate(over="ignore"):
        while start < len(points) and far.any():
            count = max(1, min(8 + 3 * start, 2**20 // int(far.sum())))
            far[far] = ~reach(points[order[start : start + count]], queries[far]).any(axis=0)
            start += count
    return far


def report_far(far: np.ndarray, sentence: str) -> None:
    """Warn of far queries, if there are any. The ``sentence`` follows their count."""
    if far.any():
        warn_at_caller(f"{far.sum():,} of {len(far):,} {sentence}", ExtrapolationWarning)
