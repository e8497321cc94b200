"""The units of a table's input columns, which outliers, skew and rare values must not set."""

from typing import NamedTuple, Self

import numpy as np

from reprolib._core.callers import warn_of_extrapolation
from reprolib._core.validation import location_and_scale

CORE = 0.8  # the share of a column's distinct values that its core holds
FENCE = 4  # a value is wild if it lies this many of the core's widths outside the core
CLUSTERED = 8  # a cluster holds a third of a column's distinct values, within its scale over this
ROUNDING = 16 * np.finfo(float).eps  # values this close, relative to their size, are one value


def ordinary_values(column: np.ndarray) -> np.ndarray:
    """A column's distinct values in rising order, less those far outside their densest stretch."""
    values = np.unique(column)
    with np.errstate(over="ignore"):
        values = values[np.append(True, np.diff(values) > ROUNDING * np.abs(values[1:]))]
        if len(values) < 3:
            return values
        span = int(CORE * len(values)) - 1
        first = (values[span:] - values[:-span]).argmin()
        low, high = values[first], values[first + span]
        margin = FENCE * (high - low)
        return values[(low - margin <= values) & (values <= high + margin)]


def finer_scales(X: np.ndarray) -> dict[int, float]:
    """The width of the densest cluster, for each standardised column where that is small.

    Codes beside a rating, or mixed units, leave a column with two scales. Only the target can say
    which of them matters, so a search for length scales tries both.
    """
    widths = {}
    for j, values in enumerate(map(ordinary_values, X.T)):
        if span := len(values) // 3:
            widths[j] = float((values[span:] - values[:-span]).min())
    return {j: width for j, width in widths.items() if width < 1 / CLUSTERED}


class ColumnScales(NamedTuple):
    """The mean and the standard deviation of each column's :func:`ordinary_values`.

    Each value counts once, so a rare flag has the scale of a common one, and a code such as −9999
    is one wild value however many rows hold it. A constant column has a scale of 1.
    """

    centre: np.ndarray
    scale: np.ndarray
    varies: np.ndarray

    @classmethod
    def of(cls, X: np.ndarray) -> Self:
        """The scales of the training rows ``X`` (n, p)."""
        columns = [ordinary_values(column) for column in X.T]
        centre, scale = np.array([location_and_scale(values) for values in columns]).T
        return cls(centre, scale, np.array([len(values) > 1 for values in columns]))

    def hold_constants(self, X: np.ndarray) -> np.ndarray:
        """Queries with each constant column put back to its value, and a warning if one moved."""
        moved = ~self.varies & ~np.isclose(X, self.centre, rtol=1e-9, atol=0).all(axis=0)
        if moved.any():
            warn_of_extrapolation(
                f"columns {np.flatnonzero(moved).tolist()} of X were constant in training and "
                "differ here; their effect is unknown, so they are ignored"
            )
        return np.where(self.varies, X, self.centre)
