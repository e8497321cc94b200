"""Softmax gradient trees (Section 4.1 of the paper), grown one after another.

Nodes are numbered as in a heap: node v has children 2v + 1 and 2v + 2, and a tree of depth d has
2ᵈ − 1 splits and 2ᵈ leaves. Inputs are float32, in [0, 1].
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import float32, uint32, uint64
from numpy.random import Generator

from reprolib._core.stored import record
from reprolib.boosting.lanes import LANES, Array, add_up, fill, load, store, vectorised

ROUNDING = 1e-6  # a share of a node's mass that a difference of float32 sums cannot resolve
LEVELS = 4  # of a tree, that the tangents serve in one pass over the rows


@record
class TreeTable(NamedTuple):
    """A run of trees: their splits, and the mean residual of every node (0 if it is empty)."""

    feature: Array  # (trees, splits)
    threshold: Array  # (trees, splits)
    mean: Array  # (trees, splits + leaves)

    @classmethod
    def empty(cls, count: int, depth: int) -> "TreeTable":
        splits = 2**depth - 1
        return cls(
            np.zeros((count, splits), uint32),
            np.zeros((count, splits), float32),
            np.zeros((count, 2 * splits + 1)),
        )

    def part(self, span: slice) -> "TreeTable":
        return TreeTable(*(array[span] for array in self))


class Trace(NamedTuple):
    """What the tangents need to know of a run of trees.

    At a node, let cₖ = 1{k was chosen} − pₖ over its candidates, with scores Δₖ, and let mₖᵢ be
    the mean residual on the side of candidate k that holds row i.

    The softmax pushes a tangent back at about β times what the split gains. A node's load is that
    times λ. Past the largest load the tangent would overshoot and explode, so cₖ shrinks to suit.
    """

    leaf: Array  # (trees, n): each row's
    sizes: Array  # (trees, leaves): their masses
    pulls: Array  # (trees, n, 2): each row's mass times its residual, and times its curvature
    slopes: Array  # (trees, n, 2 depth and padding): aᵢ = Σₖ 2 cₖ mₖᵢ, bᵢ = Σₖ cₖ mₖᵢ², by level
    surprise: Array  # (trees, splits): Σₖ cₖ Δₖ

    @classmethod
    def empty(cls, count: int, depth: int, n: int) -> "Trace":
        return cls(
            np.zeros((count, n), np.uint16),
            np.zeros((count, 2**depth)),
            np.zeros((count, n, 2), float32),
            np.zeros((count, n, 2 * (depth + -depth % LEVELS)), float32),
            np.zeros((count, 2**depth - 1)),
        )


class Chain(NamedTuple):
    """A chain under way. Every count and mean of rows is weighted by their mass."""

    columns: Array  # (p, n)
    y: Array
    mass: Array
    fitted: Array  # the mean of y that F implies, so the residual is y − fitted for both losses
    logistic: bool
    axes: Array  # a candidate cuts one of these, and an input may be listed many times
    n_candidates: int
    alpha: float
    beta: float
    largest_load: float  # see ``Trace``


@vectorised
def grow(chain: Chain, steps: Array, rng: Generator, trees: TreeTable, trace: Trace) -> None:
    """Fill ``trees``, one for each step λ, and move the chain by F ← F + λT.

    ``trace`` is filled too, unless it has no room.
    """
    columns, y, mass, fitted, logistic, axes, K, alpha, beta, largest_load = chain
    (p, n), splits = columns.shape, trees.feature.shape[1]
    # Node v is a box, and holds the rows order[first[v]:last[v]].
    order, spare = np.empty(n, uint32), np.empty(n, uint32)
    pairs = np.empty((n, 2), float32)  # each row's mass, and that times its residual
    first, last = np.zeros(2 * splits + 1, np.int64), np.full(2 * splits + 1, n)
    box = np.zeros((2 * splits + 1, p, 2))
    box[0, :, 1] = 1
    # The rows of the node at hand, side by side. Input j is x[slot[j]], if a candidate uses it.
    room = (n // LANES + 1) * LANES
    x, r = np.empty((min(p, K), room), float32), np.empty((2, room), float32)
    slot = np.empty(p, np.int64)
    # Its candidates. Candidate k cuts input feature[k], which is x[column[k]].
    feature, column, cut = np.empty(K, np.int64), np.empty(K, np.int64), np.empty(K, float32)
    sums, means = np.empty((K + 1, 2), float32), np.empty((K, 2))
    score, chance, c = np.empty(K), np.empty(K), np.empty(K)
    jumps, slopes = np.empty((K + 1, 2), float32), np.empty((2, room), float32)

    for tree in range(len(steps)):
        for i in range(n):
            order[i], pairs[i, 0], pairs[i, 1] = i, mass[i], mass[i] * (y[i] - fitted[i])
        level = -1
        for v in range(splits):
            level += (v & (v + 1)) == 0
            rows, left, right = order[first[v] : last[v]], 2 * v + 1, 2 * v + 2
            _propose(rng, alpha, axes, box[v], feature, cut)
            _gather(columns, pairs, rows, feature, (x, r, slot, column))
            _left_sums(x, r, len(rows), column, cut, sums)
            _score(sums, n, means, score)
            k = _choose(rng, beta, score, chance)
            trees.feature[tree, v], trees.threshold[tree, v] = feature[k], cut[k]
            trees.mean[tree, v] = np.float64(sums[K, 1]) / sums[K, 0] if len(rows) else 0.0
            if len(trace.leaf):
                gain = score[k] - trees.mean[tree, v] * sums[K, 1] / n
                damping = max(steps[tree] * beta * gain / largest_load, 1)
                for other in range(K):
                    c[other] = ((other == k) - chance[other]) / damping
                trace.surprise[tree, v] = _differentiate(c, score, means, jumps)
                _sum_jumps(x, len(rows), column, cut, jumps, slopes)
                a, b, out = uint64(2 * level), uint64(2 * level + 1), trace.slopes[tree]
                for i, row in enumerate(rows):
                    out[row, a], out[row, b] = slopes[0, i], slopes[1, i]

            middle = first[v] + _partition(rows, x, column[k], cut[k], spare)
            first[left], last[left], first[right], last[right] = first[v], middle, middle, last[v]
            for j in range(p):
                box[left, j, 0] = box[right, j, 0] = box[v, j, 0]
                box[left, j, 1] = box[right, j, 1] = box[v, j, 1]
            box[left, feature[k], 1] = box[right, feature[k], 0] = cut[k]

        for leaf, v in enumerate(range(splits, 2 * splits + 1)):
            rows, size, total = order[first[v] : last[v]], 0.0, 0.0
            for row in rows:  # afresh, since a light leaf's mean is lost in its parent's sums
                size, total = size + pairs[row, 0], total + pairs[row, 1]
            trees.mean[tree, v] = total / size if len(rows) else 0.0
            if len(trace.leaf):
                trace.sizes[tree, leaf] = size
                for i in rows:
                    h = fitted[i] * (1 - fitted[i]) if logistic else 1.0
                    trace.leaf[tree, i] = leaf
                    trace.pulls[tree, i, 0], trace.pulls[tree, i, 1] = pairs[i, 1], mass[i] * h
            _shift(fitted, rows, steps[tree] * trees.mean[tree, v], logistic)


@vectorised
def _propose(
    rng: Generator, alpha: float, axes: Array, box: Array, feature: Array, cut: Array
) -> None:
    """Equation (23). A Beta(2, 2) draw is the median of three uniforms, which is quicker."""
    for k in range(len(cut)):
        j = feature[k] = axes[int(rng.random() * len(axes))]
        if alpha == 2:
            a, b, c = rng.random(), rng.random(), rng.random()
            u = max(min(a, b), min(max(a, b), c))
        else:
            u = rng.beta(alpha, alpha)
        cut[k] = box[j, 0] + u * (box[j, 1] - box[j, 0])


@vectorised
def _gather(
    columns: Array, pairs: Array, rows: Array, feature: Array, out: tuple[Array, ...]
) -> None:
    """Copy the rows into x and r. They are padded with rows of no mass, right of every cut."""
    (x, r, slot, column), size, used = out, len(rows), 0
    padding, slot[:] = size // LANES * LANES, -1
    store(0, r, 0, padding)
    store(0, r, 1, padding)
    for i, row in enumerate(rows):
        r[0, i], r[1, i] = pairs[row, 0], pairs[row, 1]
    for k, j in enumerate(feature):
        if slot[j] < 0:
            store(2, x, used, padding)
            for i in range(size):
                x[used, i] = columns[j, i] if size == len(pairs) else columns[j, rows[i]]
            slot[j], used = used, used + 1
        column[k] = slot[j]


@vectorised
def _left_sums(x: Array, r: Array, size: int, column: Array, cut: Array, out: Array) -> None:
    """out[k] = the sum of the pairs r[:, i] with x[column[k], i] < cut[k]; out[-1], of them all."""
    for k in range(len(out)):
        j, at = (column[k], cut[k]) if k < len(cut) else (0, float32(2))
        counts = totals = fill(0)
        for i in range(0, size, LANES):
            inside = load(x, j, i) < at
            counts, totals = counts + inside * load(r, 0, i), totals + inside * load(r, 1, i)
        out[k, 0], out[k, 1] = add_up(counts), add_up(totals)


@vectorised
def _score(sums: Array, n: int, means: Array, score: Array) -> None:
    """Equation (22): Δ = (n₀m₀² + n₁m₁²) / n, from the count and the sum left of each cut."""
    size, total = np.float64(sums[-1, 0]), sums[-1, 1]
    for k in range(len(score)):
        count, below = sums[k, 0], sums[k, 1]
        means[k, 0] = below / count if count > 0 else 0.0
        means[k, 1] = (total - below) / (size - count) if count < (1 - ROUNDING) * size else 0.0
        score[k] = (count * means[k, 0] ** 2 + (size - count) * means[k, 1] ** 2) / n


@vectorised
def _choose(rng: Generator, beta: float, score: Array, chance: Array) -> int:
    """Draw a candidate with a ``chance`` proportional to exp(βΔ)."""
    best = mass = 0.0
    for k in range(len(score)):
        best = max(best, score[k])
    for k in range(len(score)):
        chance[k] = math.exp(max(beta * (score[k] - best), -40.0))  # no slow subnormals
        mass += chance[k]
    chosen, remaining = 0, rng.random() * mass - chance[0]
    while remaining > 0 and chosen < len(score) - 1:
        chosen += 1
        remaining -= chance[chosen]
    for k in range(len(score)):
        chance[k] /= mass
    return chosen


@vectorised
def _differentiate(c: Array, score: Array, means: Array, jumps: Array) -> float:
    """Return the trace's surprise. Its slopes (a, b) go in as a jump at each cut, and a base."""
    a = b = surprise = 0.0
    for k in range(len(score)):
        left, right = means[k, 0], means[k, 1]
        a, b, surprise = a + 2 * c[k] * right, b + c[k] * right**2, surprise + c[k] * score[k]
        jumps[k, 0], jumps[k, 1] = 2 * c[k] * (left - right), c[k] * (left**2 - right**2)
    jumps[-1, 0], jumps[-1, 1] = a, b
    return surprise


@vectorised
def _sum_jumps(x: Array, size: int, column: Array, cut: Array, jumps: Array, out: Array) -> None:
    """out[:, i] = jumps[-1], plus the pair jumps[k] for each cut that row i lies left of."""
    for i in range(0, size, LANES):
        first, second = fill(jumps[-1, 0]), fill(jumps[-1, 1])
        for k in range(len(cut)):
            inside = load(x, column[k], i) < cut[k]
            first, second = first + inside * jumps[k, 0], second + inside * jumps[k, 1]
        store(first, out, 0, i)
        store(second, out, 1, i)


@vectorised
def _partition(rows: Array, x: Array, j: int, cut: float, spare: Array) -> np.int64:
    """Put the rows left of the cut first, in order, and count them. No branch depends on a row."""
    n_left, n_right = uint64(0), uint64(0)
    for i in range(len(rows)):
        row, is_left = rows[i], x[j, i] < cut
        rows[n_left] = spare[n_right] = row
        n_left, n_right = n_left + uint64(is_left), n_right + uint64(not is_left)
    for i in range(n_right):
        rows[n_left + uint64(i)] = spare[i]
    return np.int64(n_left)


@vectorised
def _shift(fitted: Array, rows: Array, shift: float, logistic: bool) -> None:
    """Add to F on these rows. A shift of the log-odds multiplies the odds."""
    factor = math.exp(shift) if logistic else 1.0
    for row in rows:
        p = fitted[row]
        fitted[row] = p * factor / (p * factor + (1 - p)) if logistic else p + shift


@vectorised
def add_leaves(X: Array, feature: Array, threshold: Array, table: Array, out: Array) -> None:
    """out[i] += Σ over trees of table[tree, leaf of X[i]], for a table (trees, leaves, m)."""
    count, splits = feature.shape
    depth = int(math.log2(splits + 1) + 0.5)
    block = 32  # trees whose part of the table stays in cache
    node = np.empty(block, uint64)
    for start in range(0, count, block):
        size = min(block, count - start)
        features, thresholds, values = feature[start:], threshold[start:], table[start:]
        for i in range(len(X)):
            for t in range(size):
                node[t] = 0
            for _ in range(depth):
                for t in range(size):
                    v = node[t]
                    node[t] = v + v + uint64(1) + uint64(X[i, features[t, v]] >= thresholds[t, v])
            if out.shape[1] == 1:
                total = 0.0
                for t in range(size):
                    total += values[t, node[t] - uint64(splits), 0]
                out[i, 0] += total
            else:
                for t in range(size):
                    leaf = node[t] - uint64(splits)
                    for column in range(out.shape[1]):
                        out[i, column] += values[t, leaf, column]
