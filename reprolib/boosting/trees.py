"""Softmax gradient trees (Section 4.1 of the paper), grown one after another.

Nodes are numbered as in a heap: node v has children 2v + 1 and 2v + 2, and a tree of depth d has
2ᵈ − 1 splits and 2ᵈ leaves. Inputs are float32, in [0, 1].
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy import float32, uint32, uint64

from reprolib.boosting.lanes import LANES, add_up, fill, load, store, vectorised


class Trees(NamedTuple):
    """A run of trees: their splits, and the mean residual of every node (0 if it is empty)."""

    feature: np.ndarray  # (trees, splits)
    threshold: np.ndarray  # (trees, splits)
    mean: np.ndarray  # (trees, splits + leaves)

    @classmethod
    def empty(cls, count: int, depth: int) -> "Trees":
        splits = 2**depth - 1
        return cls(
            np.zeros((count, splits), uint32),
            np.zeros((count, splits), float32),
            np.zeros((count, 2 * splits + 1)),
        )

    def part(self, span: slice) -> "Trees":
        return Trees(*(array[span] for array in self))


class Trace(NamedTuple):
    """What a run of trees knew as it grew, from which its derivative can be taken.

    At a node, let cₖ = 1{k was chosen} − pₖ over its candidates, with scores Δₖ, and let mₖᵢ be
    the mean residual on the side of candidate k that holds row i.
    """

    order: np.ndarray  # (trees, n): the rows, leaf by leaf
    edges: np.ndarray  # (trees, leaves + 1): where each leaf starts in that order
    fitted: np.ndarray  # (trees, n): the fitted mean of y before the tree
    slopes: np.ndarray  # (trees, depth, n, 2): aᵢ = Σₖ 2 cₖ mₖᵢ and bᵢ = Σₖ cₖ mₖᵢ², by level
    surprise: np.ndarray  # (trees, splits): Σₖ cₖ Δₖ

    @classmethod
    def empty(cls, count: int, depth: int, n: int) -> "Trace":
        return cls(
            np.zeros((count, n), uint32),
            np.zeros((count, 2**depth + 1), np.int64),
            np.zeros((count, n), float32),
            np.zeros((count, depth, n, 2), float32),
            np.zeros((count, 2**depth - 1)),
        )


@vectorised
def _position(rng: np.random.Generator, alpha: float) -> float:
    """A Beta(α, α) draw. For α = 2 that is the median of three uniforms, which is quicker."""
    if alpha != 2:
        return rng.beta(alpha, alpha)
    a, b, c = rng.random(), rng.random(), rng.random()
    return max(min(a, b), min(max(a, b), c))


@vectorised
def grow(
    columns: np.ndarray,
    y: np.ndarray,
    fitted: np.ndarray,
    logistic: bool,
    steps: np.ndarray,
    n_candidates: int,
    alpha: float,
    beta: float,
    rng: np.random.Generator,
    trees: Any,
    trace: Any,
) -> None:
    """Fill ``trees``, one for each step λ, and move ``fitted`` along the chain F ← F + λT.

    ``columns`` is (p, n). ``fitted`` is the mean of y that F implies, so the residual is
    y − fitted for both losses. ``trace`` is filled too, unless it has no room.
    """
    p, n = columns.shape
    splits = trees.feature.shape[1]
    tracing = len(trace.order) > 0
    order, spare = np.empty(n, uint32), np.empty(n, uint32)
    first, last = np.zeros(2 * splits + 1, np.int64), np.full(2 * splits + 1, n)
    lower, upper = np.zeros((2 * splits + 1, p)), np.ones((2 * splits + 1, p))
    residual = np.empty(n, float32)
    # One node's rows side by side, padded to whole vectors: the columns that its candidates use
    # (column j is x[slot[j]]), the residuals, and the trace's slopes.
    room = (n // LANES + 1) * LANES
    x, slot = np.empty((min(p, n_candidates), room), float32), np.full(p, -1)
    r, a, b = np.empty(room, float32), np.empty(room, float32), np.empty(room, float32)
    feature, threshold = np.empty(n_candidates, np.int64), np.empty(n_candidates, float32)
    left, right = np.empty(n_candidates), np.empty(n_candidates)
    score, weight = np.empty(n_candidates), np.empty(n_candidates)
    jump_a, jump_b = np.empty(n_candidates, float32), np.empty(n_candidates, float32)

    for tree in range(len(steps)):
        for i in range(n):
            order[i] = i
            residual[i] = y[i] - fitted[i]
        if tracing:
            for i in range(n):
                trace.fitted[tree, i] = fitted[i]

        level = -1
        for v in range(splits):
            level += (v & (v + 1)) == 0
            rows = order[first[v] : last[v]]
            size = len(rows)
            for i in range(size):
                r[i] = residual[rows[i]]
            for i in range(size, size + -size % LANES):
                r[i] = 0
            totals = fill(0)
            for i in range(0, size, LANES):
                totals += load(r, (i,))
            total = add_up(totals)
            trees.mean[tree, v] = total / max(size, 1)

            # Candidates from (23), and their scores Δ = (n₀m₀² + n₁m₁²) / n from (22).
            used, best = 0, 0.0
            for k in range(n_candidates):
                j = feature[k] = int(rng.random() * p)
                threshold[k] = lower[v, j] + _position(rng, alpha) * (upper[v, j] - lower[v, j])
                if slot[j] < 0:
                    slot[j] = used
                    store(x, (used, size // LANES * LANES), fill(2))  # padding falls to the right
                    if size == n:
                        for i in range(size):
                            x[used, i] = columns[j, i]
                    else:
                        for i in range(size):
                            x[used, i] = columns[j, rows[i]]
                    used += 1
            for k in range(n_candidates):
                s, cut, counts, sums = slot[feature[k]], threshold[k], fill(0), fill(0)
                for i in range(0, size, LANES):
                    inside = load(x, (s, i)) < cut
                    counts += inside
                    sums += inside * load(r, (i,))
                count, below = add_up(counts), add_up(sums)
                left[k] = below / count if count > 0 else 0.0
                right[k] = (total - below) / (size - count) if count < size else 0.0
                score[k] = (count * left[k] ** 2 + (size - count) * right[k] ** 2) / n
                best = max(best, score[k])

            # Choose candidate k with probability proportional to exp(βΔₖ).
            mass = 0.0
            for k in range(n_candidates):
                weight[k] = math.exp(max(beta * (score[k] - best), -40.0))  # no slow subnormals
                mass += weight[k]
            chosen, remaining = 0, rng.random() * mass - weight[0]
            while remaining > 0 and chosen < n_candidates - 1:
                chosen += 1
                remaining -= weight[chosen]
            j, cut = feature[chosen], threshold[chosen]
            trees.feature[tree, v], trees.threshold[tree, v] = j, cut

            if tracing:  # the slopes right of every threshold, and their jumps across each
                far_a = far_b = surprise = 0.0
                for k in range(n_candidates):
                    c = (k == chosen) - weight[k] / mass
                    surprise += c * score[k]
                    far_a += 2 * c * right[k]
                    far_b += c * right[k] ** 2
                    jump_a[k] = 2 * c * (left[k] - right[k])
                    jump_b[k] = c * (left[k] ** 2 - right[k] ** 2)
                    feature[k] = slot[feature[k]]
                trace.surprise[tree, v] = surprise
                for i in range(0, size, LANES):
                    slope_a, slope_b = fill(far_a), fill(far_b)
                    for k in range(n_candidates):
                        inside = load(x, (feature[k], i)) < threshold[k]
                        slope_a += inside * jump_a[k]
                        slope_b += inside * jump_b[k]
                    store(a, (i,), slope_a)
                    store(b, (i,), slope_b)
                slopes = trace.slopes[tree, level]
                for i in range(size):
                    row = rows[i]
                    slopes[row, 0], slopes[row, 1] = a[i], b[i]

            # Part the rows, keeping their order, with no branch to mispredict.
            s, n_left, n_right = slot[j], uint64(0), uint64(0)
            for i in range(size):
                row, is_left = rows[i], x[s, i] < cut
                rows[n_left] = spare[n_right] = row
                n_left += uint64(is_left)
                n_right += uint64(not is_left)
            for i in range(n_right):
                rows[n_left + uint64(i)] = spare[i]
            middle = first[v] + np.int64(n_left)
            first[2 * v + 1], last[2 * v + 1] = first[v], middle
            first[2 * v + 2], last[2 * v + 2] = middle, last[v]
            trees.mean[tree, 2 * v + 1], trees.mean[tree, 2 * v + 2] = left[chosen], right[chosen]
            for other in range(p):
                lower[2 * v + 1, other] = lower[2 * v + 2, other] = lower[v, other]
                upper[2 * v + 1, other] = upper[2 * v + 2, other] = upper[v, other]
                slot[other] = -1
            upper[2 * v + 1, j] = lower[2 * v + 2, j] = cut

        for v in range(splits, 2 * splits + 1):
            shift = steps[tree] * trees.mean[tree, v]
            rows = order[first[v] : last[v]]
            if logistic:  # a shift of the log-odds multiplies the odds
                factor = math.exp(shift)
                for i in range(len(rows)):
                    odds = fitted[rows[i]] * factor
                    fitted[rows[i]] = odds / (odds + (1 - fitted[rows[i]]))
            else:
                for i in range(len(rows)):
                    fitted[rows[i]] += shift
        if tracing:
            for i in range(n):
                trace.order[tree, i] = order[i]
            for leaf in range(splits + 1):
                trace.edges[tree, leaf + 1] = last[splits + leaf]


@vectorised
def add_leaves(
    X: np.ndarray, feature: np.ndarray, threshold: np.ndarray, table: np.ndarray, out: np.ndarray
) -> None:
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
