"""The three innermost loops, in ordinary numba. :mod:`.lanes` has a faster twin of each."""

import math

import numpy as np
from numba.core.codegen import get_host_cpu_features
from numpy import float32, uint64

from reprolib._core.compiled import compiled

# Rows, or tangents, that are handled together: five running sums of them must fit in registers.
LANES = 32 if "+avx512f" in get_host_cpu_features() else 16
LEVELS = 4  # levels of a tree that one pass over the rows serves
Array = np.ndarray

vectorised = compiled(fastmath={"reassoc", "contract", "nsz"}, error_model="numpy")


def aligned_zeros(*shape: int) -> Array:
    """A float32 array that starts on a cache line, so that no vector straddles two."""
    room = np.zeros(math.prod(shape) + LANES, np.float32)
    start = -room.ctypes.data % 64 // 4
    return room[start : start + math.prod(shape)].reshape(shape)


@vectorised
def left_sums(x: Array, r: Array, size: int, column: Array, cut: Array, out: Array) -> None:
    """out[k] = the sum of the pairs r[:, i] with x[column[k], i] < cut[k]; out[-1], of them all."""
    for k in range(len(cut)):
        j, count, total = column[k], float32(0), float32(0)
        for i in range(size):
            inside = float32(x[j, i] < cut[k])
            count, total = count + inside * r[0, i], total + inside * r[1, i]
        out[k, 0], out[k, 1] = count, total
    out[-1, 0], out[-1, 1] = r[0, :size].sum(), r[1, :size].sum()


@vectorised
def sum_jumps(x: Array, size: int, column: Array, cut: Array, jumps: Array, out: Array) -> None:
    """out[:, i] = jumps[-1], plus the pair jumps[k] for each cut that row i lies left of."""
    out[0, :size], out[1, :size] = jumps[-1, 0], jumps[-1, 1]
    for k in range(len(cut)):
        j, at, first, second = column[k], cut[k], jumps[k, 0], jumps[k, 1]
        for i in range(size):
            out[0, i] += float32(x[j, i] < at) * first
            out[1, i] += float32(x[j, i] < at) * second


@vectorised
def sum_leaves(
    D: Array, moves: Array, due: Array, order: Array, edges: Array, f: Array, out: Array
) -> None:
    """Add to each row of D the move that is ``due``; then out[leaf, c] = Σ f[row, c] D[row].

    Leaf v holds the rows ``order[edges[v]:edges[v + 1]]``. ``due`` and ``f`` are in that order.
    """
    for leaf in range(len(out)):
        sums = out[leaf]
        sums[:] = 0
        for at in range(uint64(edges[leaf]), uint64(edges[leaf + 1])):
            row, move = order[at], due[at]
            for lane in range(D.shape[1]):
                D[row, lane] += moves[move, lane]
            for c in range(1 + LEVELS):
                factor = f[at, c]
                for lane in range(D.shape[1]):
                    sums[c, lane] += factor * D[row, lane]
