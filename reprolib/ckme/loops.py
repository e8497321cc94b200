"""Recursion (44), m ← m + w (g − m), on a block of observations.

On the CPU every loop takes the one compiled ``_step``. On a GPU, runs of steps are merged. With
many columns, the weights (49) and a matrix product beat both. With ``forget=0`` the step is
m ← m + w g, a plain weighted sum.

Queries lie along the last axis, so that neighbouring vector lanes or GPU threads take
neighbouring queries: ``state`` is (k, q), ``w`` is (n, q) and ``values`` is (n, k).
"""

from collections.abc import Iterator
from types import ModuleType

import numpy as np

from reprolib._core.backend import Array, chunks, fused, on_gpu
from reprolib._core.compiled import compiled
from reprolib.ckme.recursion import advance

RADIX = 8
_FEW_COLUMNS = 8
_compiled = compiled(fastmath={"contract"}, error_model="numpy")
_inlined = compiled(fastmath={"contract"}, inline="always")


@_inlined
def _step(m: float, w: float, g: float, forget: float) -> float:
    return m + w * (g - forget * m)


@_inlined
def _take(
    state: Array, w: Array, values: Array, i: int, low: int, high: int, forget: float
) -> None:
    """Take in observation i, with weights w (q,), at the queries from ``low`` to ``high``."""
    for column in range(len(state)):
        value = values[i, column]
        for j in range(low, high):
            state[column, j] = _step(state[column, j], w[j], value, forget)


def dense_blocks(queries: int, n: int) -> Iterator[tuple[slice, slice]]:
    """Blocks of queries and of rows. Each has m · 8ᵏ rows with m < 8, which merge evenly."""
    for some in chunks(queries, RADIX**3):
        start, longest = 0, chunks(n, some.stop - some.start)[0].stop
        while start < n:
            length = min(longest, n - start)
            length -= length % RADIX ** ((length.bit_length() - 1) // 3)
            yield some, slice(start, start + length)
            start += length


def fold(state: Array, w: Array, values: Array, forget: float) -> Array:
    """The state after one of the :func:`dense_blocks`, on either backend. It may be overwritten."""
    if not forget:
        return state + values.T @ w
    if len(state) > _FEW_COLUMNS:
        return advance(state.T, w.T, values).T
    if on_gpu(state):
        for column in range(len(state)):
            state[column] = _fold_by_merging(state[column], w, values[:, column, None])
    else:
        _fold_in_order(state, w, values)
    return state


@_compiled
def _fold_in_order(state: Array, w: Array, values: Array) -> None:
    for i in range(len(w)):
        _take(state, w[i], values, i, 0, w.shape[1], 1.0)


def _fold_by_merging(state: Array, w: Array, values: Array) -> Array:
    """Each update is a map m ↦ kept · m + added, and so is a run of them.

    A cumulative product makes many passes over a GPU's memory. Merging eight maps in each thread
    makes one, and leaves an eighth of the work to the next round.
    """
    kept, added = _merge_updates(*_runs(w, values))
    while len(kept) > 1:
        kept, added = _merge_maps(*_runs(kept, added))
    return kept[0] * state + added[0]


def _runs(first: Array, second: Array) -> list[Array]:
    length = min(RADIX, len(first))
    return [array[offset::length] for offset in range(length) for array in (first, second)]


@fused
def _merge_updates(xp: ModuleType, *terms: Array) -> tuple[Array, Array]:
    kept, added = 1.0 - terms[0], terms[0] * terms[1]
    for w, value in zip(terms[2::2], terms[3::2], strict=True):
        kept, added = kept * (1.0 - w), added + w * (value - added)
    return kept, added


@fused
def _merge_maps(xp: ModuleType, *terms: Array) -> tuple[Array, Array]:
    kept, added = 1.0 * terms[0], 1.0 * terms[1]
    for next_kept, next_added in zip(terms[2::2], terms[3::2], strict=True):
        kept, added = next_kept * kept, next_kept * added + next_added
    return kept, added


def sweep(
    state: Array,
    queries: Array,
    points: Array,
    values: Array,
    height: Array,
    h: Array,
    forget: float,
) -> None:
    """Take in observations with w = height · (1 − ‖x − X‖² / h²)₊, on the CPU.

    Sorted along one axis, the queries within h of an observation are a short run. No other is
    visited.
    """
    axis = int(np.argmax(np.ptp(queries, axis=0)))
    order = np.argsort(queries[:, axis], kind="stable")
    for block in np.array_split(order, min(len(order), 1 + queries.size // 2**13)):  # for the cache
        along = queries[block, axis]
        edges = np.linspace(along[0], along[-1], 4 * len(block) + 1)
        before = np.r_[np.searchsorted(along, edges), len(block), len(block)].astype(np.uint64)
        width = max(edges[1] - edges[0], 1e-300)
        part, near = np.ascontiguousarray(state[:, block]), np.ascontiguousarray(queries[block].T)
        _sweep_sorted(part, near, points, values, height, h, axis, before, width, forget)
        state[:, block] = part


@_compiled
def _sweep_sorted(
    state: Array,
    queries: Array,
    points: Array,
    values: Array,
    height: Array,
    h: Array,
    axis: int,
    before: Array,  # how many queries lie before each cell of the given width
    width: float,
    forget: float,
) -> None:
    w, last, density = np.empty(queries.shape[1]), len(before) - 1.0, 1 / width
    for i in range(len(points)):
        offset = points[i, axis] - queries[axis, 0]
        low = before[int(min(max((offset - h[i]) * density - 1, 0.0), last))]
        high = before[int(min(max((offset + h[i]) * density + 2, 0.0), last))]
        top, slope, x = height[i], height[i] / (h[i] * h[i]), points[i, 0]
        for j in range(low, high):
            w[j] = _positive(top - slope * (queries[0, j] - x) ** 2)
        for column in range(1, len(queries)):
            x = points[i, column]
            for j in range(low, high):
                w[j] = _positive(w[j] - slope * (queries[column, j] - x) ** 2)
        _take(state, w, values, i, low, high, forget)


@_compiled
def _positive(x: float) -> float:
    return x if x > 0 else 0.0  # unlike max, this vectorises


@_compiled
def fold_candidates(
    state: Array, d2: Array, values: Array, height: Array, slope: Array, forget: float = 1.0
) -> None:
    """Run the recursion with w = (height − slope · d²)₊ for several schedules at once.

    ``state`` is (schedules, k, q) and holds the first observation already. ``d2`` is (n, q), and
    ``height`` and ``slope`` are (schedules, n).
    """
    for c in range(len(height)):
        for i in range(1, len(d2)):
            top, fall = height[c, i], slope[c, i]
            for column in range(values.shape[1]):
                value = values[i, column]
                for j in range(d2.shape[1]):
                    w = _positive(top - fall * d2[i, j])
                    state[c, column, j] = _step(state[c, column, j], w, value, forget)
