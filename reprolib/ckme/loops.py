"""The CPU's compiled loops: recursion (44), and sums over Epanechnikov windows.

The windows' ``points`` (p, m) are sorted by their first coordinate, so those within h of a query
lie in one run. No other is visited.
"""

import numpy as np

from reprolib._core.backend import Array
from reprolib._core.compiled import compiled

_compiled = compiled(fastmath={"contract", "reassoc", "nsz", "nnan"}, error_model="numpy")
_LEFT_OUT = 1e300  # a squared distance that no window reaches
_FIRST_RUN = 32  # points on either side of a query, which bound its bandwidth from above


@compiled(fastmath={"contract"})
def fold(means: Array, w: Array, values: Array) -> None:
    """m ← m + w (g − m) in place, for ``means`` (k, q), ``w`` (n, q) and ``values`` (n, k)."""
    for i in range(len(w)):
        for t in range(len(means)):
            g = values[i, t]
            for j in range(w.shape[1]):
                means[t, j] += w[i, j] * (g - means[t, j])


@_compiled
def _run(along: Array, x: float, h2: float) -> tuple[int, int]:
    return np.searchsorted(along, x - h2**0.5), np.searchsorted(along, x + h2**0.5, side="right")


@_compiled
def _add_squares(d2: Array, points: Array, low: int, x: Array) -> None:
    for c in range(len(points)):
        run, centre = points[c, low:], x[c]
        for i in range(len(d2)):
            d2[i] += (run[i] - centre) ** 2


@_compiled
def sweep(
    queries: Array, points: Array, means: Array, values: Array, gain: Array, h2: Array
) -> None:
    """:func:`fold` with w = gain · (1 − d² / h²)₊. Here the ``queries`` (p, q) are sorted."""
    room = np.empty(queries.shape[1])
    for i, x in enumerate(points):
        low, high = _run(queries[0], x[0], h2[i])
        d2, top, slope = room[: high - low], gain[i], gain[i] / h2[i]
        d2[:] = 0.0
        _add_squares(d2, queries, low, x)
        for t in range(len(means)):
            m, g = means[t, low:high], values[i, t]
            for j in range(len(d2)):
                m[j] += (top - slope * d2[j]) * (g - m[j]) if slope * d2[j] < top else 0.0


@_compiled
def window_sums(points: Array, queries: Array, h2: Array, values: Array) -> Array:
    """Σ (1 − d² / h²)₊ · (``values`` (k, m), 1), with each query's own h². It is (k + 1, q)."""
    sums, room = np.empty((len(values) + 1, len(queries))), np.zeros(points.shape[1])
    for j, x in enumerate(queries):
        low, high = _run(points[0], x[0], h2[j])
        d2, last, slope = room[: high - low], points[-1, low:high], 1 / h2[j]
        if len(points) > 1:
            d2[:] = 0.0
            _add_squares(d2, points[:-1], low, x)
        for t in range(len(values)):
            g, total, weight = values[t, low:high], 0.0, 0.0
            for i in range(len(d2)):
                k = max(1 - slope * (d2[i] + (last[i] - x[-1]) ** 2), 0.0)
                total, weight = total + k * g[i], weight + k
            sums[t, j], sums[-1, j] = total, weight
    return sums


@_compiled
def _level(d2: Array, h2: float) -> tuple[float, int]:
    """Solve Σ (h² − d²)₊ = 1 by Newton's method from above, and count the points inside."""
    before = len(d2) + 1
    while True:
        count, total = 0, 1.0
        for i in range(len(d2)):
            count += d2[i] < h2
            total += d2[i] if d2[i] < h2 else 0.0
        if not 0 < count < before:
            return h2, count
        h2, before = total / count * (1 + 1e-13), count  # rounding must not empty the window


@_compiled
def survey(
    points: Array,
    queries: Array,
    known: Array,
    groups: Array,
    own: Array,
    targets: Array,
    truth: Array,
) -> tuple[Array, Array, float, Array]:
    """Each query's h² and number of neighbours, then a squared error and its gradient.

    Query j leaves out the points whose entry in ``groups`` is ``own[j]``. Its weights (h² − d²)₊
    average the ``targets`` (k, m), which should give ``truth[j]``. The gradient is in the logarithm
    of each coordinate's squared scale. Any squared distances that are ``known`` (q, m) count as
    the first coordinate's.
    """
    (p, m), q = points.shape, len(queries)
    widths, counts, room = np.empty(q), np.empty(q), np.empty((2, m))
    error, gradient = 0.0, np.zeros(p)
    for j, x in enumerate(queries):
        middle, h2 = np.searchsorted(points[0], x[0]), _LEFT_OUT
        first = max(middle - _FIRST_RUN, 0), min(middle + _FIRST_RUN, m)
        for again in (False, True):
            low, high = _run(points[0], x[0], h2) if again else first
            d2, labels = room[0, : high - low], groups[low:high]
            for i in range(len(d2)):
                d2[i] = _LEFT_OUT if labels[i] == own[j] else known[j, low + i] if len(known) else 0
            _add_squares(d2, points, low, x)
            h2, count = _level(d2, h2)
        widths[j], counts[j] = h2, count
        pull = room[1, : len(d2) if len(targets) else 0]  # ∂ error / ∂ d²
        pull[:] = 0.0
        for t in range(len(targets)):
            g, miss, total = targets[t, low:high], 0.0, 0.0
            for i in range(len(d2)):
                miss += (h2 - d2[i]) * (g[i] - truth[j, t]) if d2[i] < h2 else 0.0
                total += g[i] if d2[i] < h2 else 0.0
            error += miss * miss
            for i in range(len(d2)):  # a point that recedes passes its weight evenly to all
                pull[i] += 2 * miss * (total / count - g[i]) if d2[i] < h2 else 0.0
        for c in range(p):
            run, part = points[c, low:high], 0.0
            for i in range(len(pull)):
                part += pull[i] * (d2[i] if len(known) else (run[i] - x[c]) ** 2)
            gradient[c] += part
    return widths, counts, error, gradient
