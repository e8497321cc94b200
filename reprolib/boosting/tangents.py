"""Solutions of the linear equation (34), carried beside the chain of trees.

The rows are dealt at random into groups, and tangent D of a group is its effect on the flow: the
fit minus the fit without the group. Given the trees' choices, this is a grouped jackknife. With r
the residual and h the loss's curvature, let Uᵢ = rᵢ for a row in the group and −hᵢDᵢ for the
others. A tree with step λ adds to D, on a leaf with mean residual m,

    λ [ (Σ over the leaf of U − m · rows in the group) / other rows
        + Σ over the leaf's ancestors v of s_v (m − m_v)  +  m ζ ].

The first term is the change in the leaf's mean, which is m if no other row is left. In the second,

    s_v = (β / n) Σ over the rows in v of (aᵢUᵢ − bᵢ 1{i in the group}) + dβ Σₖ cₖΔₖ

is the derivative of the log-probability of the split chosen at v (see ``Trace``), and m_v is a
baseline that leaves the average over trees alone. The third term is not in (34). It stands for the
noise of finitely many random trees: with ζₖ = (ηₖ − ηₖ₊₁)/√2 and η white noise, it sums the
differences of successive trees, which spread as one tree does about its mean. This is a heuristic.
"""

import math
from typing import Any

import numpy as np
from numpy import float32, uint32, uint64

from reprolib.boosting.lanes import LANES, aligned_zeros, fill, load, prefetch, store, vectorised
from reprolib.boosting.trees import Trace, Trees

LEVELS = 4  # levels of a tree that one pass over the rows serves
AHEAD = 16  # rows by which the cache is warned, since a leaf's rows are scattered
BATCH = 8  # trees that a block of tangents follows while it is in cache


def padded(draws: int) -> int:
    """The number of tangents, rounded up to whole vectors."""
    return draws + -draws % LANES


class Tangents:
    """The tangents at the training rows. Row i is in ``group[i]``.

    ``start`` and ``log_beta`` hold each group's effect on F₀ and on log β.
    """

    def __init__(
        self,
        y: np.ndarray,
        logistic: bool,
        depth: int,
        group: np.ndarray,
        start: np.ndarray,
        log_beta: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        n, self.draws = len(y), len(start)
        self.y, self.logistic, self.group, self.rng = y.astype(float32), logistic, group, rng
        # Scores are divided by n, so a group's share of the rows acts on them as 1/β does.
        self.log_beta = self._pad(log_beta - np.bincount(group) / n)
        self.state = aligned_zeros(padded(self.draws) // LANES, n, LANES)
        self.state[:] = self._pad(start).reshape(-1, 1, LANES)
        self.eta = self._white_noise(1)
        passes = math.ceil(depth / LEVELS)
        self.factors = np.zeros((BATCH, passes, n, 1 + LEVELS), float32)
        self.before = np.full((BATCH, passes, n), 2**depth, uint32)
        self.leaf_of = np.zeros((BATCH, n), uint32)
        self.members = np.argsort(group // LANES, kind="stable").astype(uint32)
        self.member_edges = np.append(0, np.bincount(group // LANES).cumsum())

    def _pad(self, values: np.ndarray) -> np.ndarray:
        out = np.zeros((*values.shape[:-1], padded(self.draws)), float32)
        out[..., : self.draws] = values
        return out

    def _white_noise(self, count: int) -> np.ndarray:
        eta = self.rng.standard_normal((count, self.draws), float32) / math.sqrt(self.draws)
        return self._pad(eta - eta.mean(axis=1, keepdims=True))

    def advance(
        self, steps: np.ndarray, beta: float, trees: Trees, trace: Trace, table: np.ndarray
    ) -> None:
        """Follow up to ``BATCH`` trees, and put the moves in ``table`` (trees, leaves, padded)."""
        self.eta = np.vstack([self.eta[-1:], self._white_noise(len(steps))])
        noise = (self.eta[:-1] - self.eta[1:]) / math.sqrt(2)
        rows = self.factors, self.before, self.leaf_of
        groups = self.group, self.members, self.member_edges, self.log_beta, noise
        _line_up(self.logistic, len(steps), trace, *rows)
        _advance(
            self.y, self.logistic, steps, beta, trees.mean, trace, rows, groups, self.state, table
        )


@vectorised
def _curvature(fitted: float, logistic: bool) -> Any:
    return fitted * (float32(1) - fitted) if logistic else float32(1)


@vectorised
def _line_up(
    logistic: bool,
    count: int,
    trace: Any,
    factors: np.ndarray,
    before: np.ndarray,
    leaf_of: np.ndarray,
) -> None:
    """List each row's −h and −ha, and its leaf in the tree before, in each tree's own order."""
    depth, n = trace.slopes.shape[1:3]
    for tree in range(count):
        order, edges, fitted = trace.order[tree], trace.edges[tree], trace.fitted[tree]
        for part in range(factors.shape[1]):
            out, slopes = factors[tree, part], trace.slopes[tree, part * LEVELS :]
            for at in range(n):
                i = order[at]
                out[at, 0] = minus_h = -_curvature(fitted[i], logistic)
                for level in range(LEVELS):
                    if level < len(slopes):
                        out[at, 1 + level] = minus_h * slopes[level, i, 0]
        for leaf in range(2**depth):
            for at in range(uint64(edges[leaf]), uint64(edges[leaf + 1])):
                leaf_of[tree, order[at]] = leaf
        if tree > 0:
            for at in range(n):
                before[tree, 0, at] = leaf_of[tree - 1, order[at]]


@vectorised
def _advance(
    y: np.ndarray,
    logistic: bool,
    steps: np.ndarray,
    beta: float,
    mean: np.ndarray,
    trace: Any,
    rows: Any,
    groups: Any,
    states: np.ndarray,
    table: np.ndarray,
) -> None:
    """The update in the module's docstring, for one block of tangents after another.

    A tree's move is added to D as the next tree reads it, so that D is visited once a tree.
    """
    factors, before, leaf_of = rows
    group, members, member_edges, log_beta, noise = groups
    depth, n = trace.slopes.shape[1:3]
    leaves, splits = 2**depth, 2**depth - 1
    sums, inside = np.empty((splits + leaves, LANES), float32), np.empty((leaves, LANES), float32)
    moves = np.zeros((leaves + 1, LANES), float32)  # the extra row stays 0: no move is due
    for block in range(len(states)):
        D, column = states[block], block * LANES
        for tree in range(len(steps)):
            order, edges, slopes = trace.order[tree], trace.edges[tree], trace.slopes[tree]
            sums[:], inside[:] = 0, 0

            # Every row, as if it were outside the group.
            for part in range(factors.shape[1]):
                f, previous = factors[tree, part], before[tree, part]
                for leaf in range(leaves):
                    total = s0 = s1 = s2 = s3 = fill(0)
                    for at in range(uint64(edges[leaf]), uint64(edges[leaf + 1])):
                        prefetch(D, (order[min(at + uint64(AHEAD), uint64(n - 1))], 0))
                        d = load(D, (order[at], 0)) + load(moves, (previous[at], 0))
                        store(D, (order[at], 0), d)
                        total += d * f[at, 0]
                        s0, s1 = s0 + d * f[at, 1], s1 + d * f[at, 2]
                        s2, s3 = s2 + d * f[at, 3], s3 + d * f[at, 4]
                    store(sums, (splits + leaf, 0), total)
                    level = part * LEVELS
                    for s in (s0, s1, s2, s3):
                        if level < depth:
                            v = ((leaves + leaf) >> (depth - level)) - 1
                            store(sums, (v, 0), load(sums, (v, 0)) + s)
                        level += 1

            # Each row's own group, where r takes the place of −hD.
            for i in members[member_edges[block] : member_edges[block + 1]]:
                lane, leaf = uint64(group[i] - column), leaf_of[tree, i]
                fitted = trace.fitted[tree, i]
                change = y[i] - fitted + _curvature(fitted, logistic) * D[i, lane]
                sums[uint64(splits + leaf), lane] += change
                inside[leaf, lane] += 1
                for level in range(depth):
                    v = ((leaves + leaf) >> (depth - level)) - 1
                    sums[uint64(v), lane] += slopes[level, i, 0] * change - slopes[level, i, 1]

            for v in range(splits):
                tilt = load(log_beta, (column,)) * (beta * trace.surprise[tree, v])
                store(sums, (v, 0), load(sums, (v, 0)) * (beta / n) + tilt)
            for leaf in range(leaves):
                m, own = mean[tree, splits + leaf], load(inside, (leaf, 0))
                others = (edges[leaf + 1] - edges[leaf]) - own
                emptied = others < 0.5
                move = (load(sums, (splits + leaf, 0)) - own * m) / (others + emptied)
                move = move * (1 - emptied) + (emptied + load(noise, (tree, column))) * m
                for level in range(depth):
                    v = ((leaves + leaf) >> (depth - level)) - 1
                    move += load(sums, (v, 0)) * (m - mean[tree, v])
                store(moves, (leaf, 0), move * steps[tree])
                store(table, (tree, leaf, column), move * steps[tree])
        for row in range(n):
            store(D, (row, 0), load(D, (row, 0)) + load(moves, (leaf_of[len(steps) - 1, row], 0)))
