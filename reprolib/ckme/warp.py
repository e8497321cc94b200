"""The map that the automatic rule puts each Euclidean column through."""

from dataclasses import replace

import numpy as np

from reprolib._core.inputs import InputMap
from reprolib._core.validation import location_and_scale

_LONGEST = 8.0  # z-scores that a stretch between knots can count for, so an outlier takes no room
_DENSEST = 5.0  # the density that it can count for, so a crowd of distinct values gets some room
_TIED = 1e-9
_CROWD = 16  # distinct values, among which no gap takes three quarters of their range by chance
_BEYOND = 1e4  # z-scores past the pilot, for which an open-ended map keeps its outermost slopes
_CRITICAL = 1.63  # Kolmogorov's statistic at the 1% level


def evened(inputs: InputMap, X: np.ndarray, open_ended: bool) -> InputMap:
    """The map with a bend in each column, which evens out the density f of the pilot X.

    A schedule gives every query the same bandwidth and step size, which do not suit the places
    where data are sparse. The bend's slope is proportional to f^α, with α = 0.35 + 0.5/p for p
    columns: close to ranks for one column, and milder for several, whose ranks would blur the
    corners.

    An ``open_ended`` map serves a stream of any length. It goes on beyond the pilot, where a
    sorted stream's next rows lie. It also bends only where the density plainly changes, since each
    bend biases the narrow windows of a long stream. Any other map is tilted, so it never flattens.
    """
    z, count = inputs.z_scores(X), int(np.clip(np.sqrt(len(X)) / 1.5, 1, 24))
    grid = (1 - np.cos(np.linspace(0, np.pi, count + 1))) / 2  # finer in the tails
    alpha, bends = 0.35 + 0.5 / z.shape[1], []
    for column, x in zip(z.T, np.maximum.accumulate(np.quantile(z, grid, 0)).T, strict=True):
        kept = [*_needed_knots(x, len(z) * grid, 0, count), count] if open_ended else slice(None)
        x, shares = _around_gaps(column, x[kept], np.diff(grid[kept]))
        lengths = np.diff(x).clip(shares / _DENSEST * (np.diff(x) > _TIED), _LONGEST)
        y = np.r_[0, np.cumsum(shares**alpha * lengths ** (1 - alpha))]
        y /= location_and_scale(np.interp(column, x, y))[1]
        if open_ended:
            rise, run = np.diff(y)[[0, -1]], np.diff(x)[[0, -1]]
            low, high = _BEYOND * np.divide(rise, run, out=np.ones(2), where=run > 0)
            x, y = np.r_[x[0] - _BEYOND, x, x[-1] + _BEYOND], np.r_[-low, y, y[-1] + high]
        bends.append((x, y))
    return replace(inputs, bends=bends, tilt=0.0 if open_ended else 0.05)


def _around_gaps(column: np.ndarray, x: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, ...]:
    """Add knots at the ends of any gap between clusters, which would squash their edges.

    The gap keeps the share of the stretch that it splits, so the clusters stay as far apart.
    """
    for i in reversed(range(len(shares))):
        inner = np.unique(np.r_[x[i], column[(x[i] < column) & (column < x[i + 1])], x[i + 1]])
        if len(inner) > _CROWD and (gaps := np.diff(inner)).max() > 0.75 * gaps.sum():
            k = gaps.argmax()
            parts = np.array([k, len(gaps), len(gaps) - 1 - k]) / len(gaps)
            x = np.insert(x, i + 1, inner[k : k + 2])
            shares = np.r_[shares[:i], shares[i] * parts, shares[i + 1 :]]
    return x, shares


def _needed_knots(x: np.ndarray, ranks: np.ndarray, low: int, high: int) -> list[int]:
    """The knots from ``low`` up to ``high`` between which the rows could be uniform."""
    span = slice(low, high + 1)
    misses = np.abs(np.interp(x[span], x[[low, high]], ranks[[low, high]]) - ranks[span])[1:-1]
    if x[low] == x[high] or not (misses > _CRITICAL * np.sqrt(ranks[high] - ranks[low])).any():
        return [low]
    worst = low + 1 + int(misses.argmax())
    return _needed_knots(x, ranks, low, worst) + _needed_knots(x, ranks, worst, high)
