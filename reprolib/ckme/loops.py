"""Fast forms of the recursion (44), m ← m + w (g − m), each equal to :func:`advance`.

Queries lie along the last axis, so that neighbouring vector lanes or GPU threads take
neighbouring queries: ``state`` is (k, q), ``w`` is (n, q) and ``values`` is (n, k).
"""

from typing import Any

import numpy as np

from reprolib.backend import Array, fused, on_gpu
from reprolib.ckme.recursion import advance
from reprolib.compiled import compiled

RADIX = 8
_FEW_COLUMNS = 8  # with more, one scan and a matrix product beat a recursion for each


def fold(state: Array, w: Array, values: Array) -> None:
    """Take a block of observations into ``state``, on whichever backend it lives."""
    if len(state) > _FEW_COLUMNS or (on_gpu(state) and len(w) % RADIX):
        state[...] = advance(state.T, w.T, values).T
    elif on_gpu(state):
        for column in range(len(state)):
            state[column] = _fold_by_merging(state[column], w, values[:, column, None])
    else:
        _fold_in_order(state, w, values)


@compiled(fastmath={"contract"})
def _fold_in_order(state: np.ndarray, w: np.ndarray, values: np.ndarray) -> None:
    for i in range(len(w)):
        for column in range(len(state)):
            value = values[i, column]
            for j in range(w.shape[1]):
                state[column, j] += w[i, j] * (value - state[column, j])


def _fold_by_merging(state: Array, w: Array, values: Array) -> Array:
    """Each update is a map m ↦ kept · m + added, and so is a run of them.

    A cumulative product makes many passes over a GPU's memory. Merging eight maps in each thread
    makes one, and leaves an eighth of the work to the next round.
    """
    kept, added = _merge_updates(*_runs(w, values))
    while len(kept) > 1:
        if len(kept) % RADIX == 0 or len(kept) < RADIX:
            kept, added = _merge_maps(*_runs(kept, added))
        else:  # apply the oldest few, to leave a multiple of eight
            odd = len(kept) % RADIX
            first_kept, first_added = _merge_maps(*_runs(kept[:odd], added[:odd]))
            state, kept, added = first_kept[0] * state + first_added[0], kept[odd:], added[odd:]
    return kept[0] * state + added[0]


def _runs(first: Array, second: Array) -> list[Array]:
    length = min(RADIX, len(first))
    return [array[offset::length] for offset in range(length) for array in (first, second)]


@fused
def _merge_updates(xp: Any, *terms: Array) -> tuple[Array, Array]:
    kept, added = 1.0 - terms[0], terms[0] * terms[1]
    for w, value in zip(terms[2::2], terms[3::2], strict=True):
        kept, added = kept * (1.0 - w), added + w * (value - added)
    return kept, added


@fused
def _merge_maps(xp: Any, *terms: Array) -> tuple[Array, Array]:
    kept, added = 1.0 * terms[0], 1.0 * terms[1]
    for next_kept, next_added in zip(terms[2::2], terms[3::2], strict=True):
        kept, added = next_kept * kept, next_kept * added + next_added
    return kept, added


def sweep(
    state: np.ndarray,
    queries: np.ndarray,
    points: np.ndarray,
    values: np.ndarray,
    height: np.ndarray,
    h: np.ndarray,
) -> None:
    """Take in observations with w = height · (1 − ‖x − X‖² / h²)₊, on the CPU.

    Sorted along one axis, the queries within h of an observation are a short run. No other is
    visited.
    """
    axis = int(np.argmax(np.ptp(queries, axis=0)))
    order = np.argsort(queries[:, axis], kind="stable")
    points, values = np.ascontiguousarray(points), np.ascontiguousarray(values)
    for block in np.array_split(order, 1 + queries.size // 2**13):  # blocks that stay in cache
        if block.size == 0:
            continue
        along = queries[block, axis]
        edges = np.linspace(along[0], along[-1], 4 * len(block) + 1)
        before = np.r_[np.searchsorted(along, edges), len(block), len(block)].astype(np.uint64)
        width = max(edges[1] - edges[0], 1e-300)
        part, near = np.ascontiguousarray(state[:, block]), np.ascontiguousarray(queries[block].T)
        _sweep_sorted(part, near, points, values, height, h, axis, before, width)
        state[:, block] = part


@compiled(fastmath={"contract"}, error_model="numpy")
def _sweep_sorted(
    state: np.ndarray,
    queries: np.ndarray,
    points: np.ndarray,
    values: np.ndarray,
    height: np.ndarray,
    h: np.ndarray,
    axis: int,
    before: np.ndarray,  # how many queries lie before each cell of the given width
    width: float,
) -> None:
    w, last, density = np.empty(queries.shape[1]), len(before) - 1.0, 1 / width
    for i in range(len(points)):
        offset = points[i, axis] - queries[axis, 0]
        low = before[int(min(max((offset - h[i]) * density - 1, 0.0), last))]
        high = before[int(min(max((offset + h[i]) * density + 2, 0.0), last))]
        top, slope, x = height[i], height[i] / (h[i] * h[i]), points[i, 0]
        if len(queries) == 1 and len(state) == 1:
            value = values[i, 0]
            for j in range(low, high):
                weight = top - slope * (queries[0, j] - x) ** 2
                state[0, j] += (weight if weight > 0 else 0.0) * (value - state[0, j])
            continue
        for j in range(low, high):
            w[j] = top - slope * (queries[0, j] - x) ** 2
        for column in range(1, len(queries)):
            x = points[i, column]
            for j in range(low, high):
                w[j] -= slope * (queries[column, j] - x) ** 2
        for column in range(len(state)):
            value = values[i, column]
            for j in range(low, high):
                state[column, j] += (w[j] if w[j] > 0 else 0.0) * (value - state[column, j])


@compiled(fastmath={"contract"})
def fold_candidates(
    state: np.ndarray, d2: np.ndarray, values: np.ndarray, height: np.ndarray, slope: np.ndarray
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
                    w = top - fall * d2[i, j]
                    state[c, column, j] += (w if w > 0 else 0.0) * (value - state[c, column, j])
