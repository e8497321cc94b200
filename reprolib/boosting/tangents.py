"""Solutions of the linear equation (34), carried beside the chain of trees.

The rows are dealt at random into groups, and tangent D of a group is its effect on the flow: the
fit minus the fit without the group. Given the trees' choices, this is a grouped jackknife. With r
the residual and h the loss's curvature, let Uᵢ = rᵢ for a row in the group and −hᵢDᵢ for the
others. A tree with step λ adds to D, on a leaf with mean residual m,

    λ [ (Σ over the leaf of U − m · rows in the group) / other rows
        + Σ over the leaf's ancestors v of s_v (m − m_v)  +  m ζ ].

The first term is the change in the leaf's mean, which is m if no other row is left. In the second,

    s_v = (β / n) Σ over the rows in v of (aᵢUᵢ − bᵢ 1{i in the group}) + dβ Σₖ cₖΔₖ

is the derivative of the log-probability of the split chosen at v (see ``Trace``), where dβ is
the group's effect on β. The baseline m_v leaves the average over trees alone. The third term is a
heuristic, not in (34), for the noise of finitely many trees: with ζₖ = (ηₖ − ηₖ₊₁)/√2 and η white
noise, it sums the differences of successive trees, which spread as one tree does about its mean.

Where rows have masses, every sum and count of rows above is weighted by them.
"""

import math

import numpy as np
from numpy import float32, uint32, uint64

from reprolib._core.sample import Sample
from reprolib.boosting.growth import ROUNDING, Trace, TreeTable
from reprolib.boosting.loops import LANES, LEVELS, Array, aligned_zeros, vectorised

try:
    from reprolib.boosting.lanes import sum_leaves
except Exception:  # it did not compile
    from reprolib.boosting.loops import sum_leaves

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
        sample: Sample,
        logistic: bool,
        depth: int,
        group: Array,
        start: Array,
        log_beta: Array,
        rng: np.random.Generator,
    ) -> None:
        n, self.draws = len(sample.y), len(start)
        self.y, self.mass = sample.y.astype(float32), sample.mass.astype(float32)
        self.logistic, self.group, self.rng = logistic, group, rng
        # Scores are divided by n, so a group's share of the rows acts on them as 1/β does.
        self.log_beta = self._pad(log_beta - np.bincount(group, self.mass) / n).reshape(-1, LANES)
        self.state = aligned_zeros(padded(self.draws) // LANES, n, LANES)
        self.state[:] = self._pad(start).reshape(-1, 1, LANES)
        self.eta = self._white_noise(1)
        passes = math.ceil(depth / LEVELS)
        self.factors = np.zeros((BATCH, passes, n, 1 + LEVELS), float32)
        self.before = np.full((BATCH, passes, n), 2**depth, uint32)
        self.leaf_of = np.zeros((BATCH, n), uint32)
        self.sizes = np.zeros((BATCH, 2**depth), float32)
        self.members = np.argsort(group // LANES, kind="stable").astype(uint32)
        self.member_edges = np.append(0, np.bincount(group // LANES).cumsum())

    def _pad(self, values: Array) -> Array:
        out = np.zeros((*values.shape[:-1], padded(self.draws)), float32)
        out[..., : self.draws] = values
        return out

    def _white_noise(self, count: int) -> Array:
        eta = self.rng.standard_normal((count, self.draws), float32) / math.sqrt(self.draws)
        return self._pad(eta - eta.mean(axis=1, keepdims=True))

    def advance(
        self, steps: Array, beta: float, trees: TreeTable, trace: Trace, table: Array
    ) -> None:
        """Follow up to ``BATCH`` trees, and put the moves in ``table`` (trees, leaves, padded)."""
        self.eta = np.vstack([self.eta[-1:], self._white_noise(len(steps))])
        noise = (self.eta[:-1] - self.eta[1:]).reshape(len(steps), -1, LANES) / math.sqrt(2)
        rows = self.mass, self.factors, self.before, self.leaf_of, self.sizes
        groups = self.group, self.members, self.member_edges, self.log_beta, noise
        _sort_by_leaf(self.logistic, len(steps), trace, rows)
        _advance(
            self.y, self.logistic, steps, beta, trees.mean, trace, rows, groups, self.state, table
        )


@vectorised
def _curvature(fitted: float32, logistic: bool) -> float32:
    return fitted * (float32(1) - fitted) if logistic else float32(1)


@vectorised
def _sort_by_leaf(logistic: bool, count: int, trace: Trace, rows: tuple[Array, ...]) -> None:
    """List each row's −h and −ha, and its leaf in the tree before, in each tree's own order."""
    mass, factors, before, leaf_of, sizes = rows
    depth, n = trace.slopes.shape[1:3]
    for tree in range(count):
        order, edges, fitted = trace.order[tree], trace.edges[tree], trace.fitted[tree]
        for part in range(factors.shape[1]):
            out, slopes = factors[tree, part], trace.slopes[tree, part * LEVELS :]
            for at in range(n):
                i = order[at]
                out[at, 0] = minus_h = -_curvature(fitted[i], logistic) * mass[i]
                for level in range(LEVELS):
                    if level < len(slopes):
                        out[at, 1 + level] = minus_h * slopes[level, i, 0]
        for leaf in range(2**depth):
            size = 0.0
            for at in range(uint64(edges[leaf]), uint64(edges[leaf + 1])):
                leaf_of[tree, order[at]] = leaf
                size += mass[order[at]]
            sizes[tree, leaf] = size
        if tree > 0:
            for at in range(n):
                before[tree, 0, at] = leaf_of[tree - 1, order[at]]


@vectorised
def _advance(
    y: Array,
    logistic: bool,
    steps: Array,
    beta: float,
    mean: Array,
    trace: Trace,
    rows: tuple[Array, ...],
    groups: tuple[Array, ...],
    states: Array,
    table: Array,
) -> None:
    """The update in the module's docstring, for one block of tangents after another.

    A tree's move is added to D as the next tree reads it, so that D is visited once a tree.
    """
    mass, factors, before, leaf_of, sizes = rows
    group, members, member_edges, log_beta, noise = groups
    depth, n = trace.slopes.shape[1:3]
    leaves, splits = 2**depth, 2**depth - 1
    by_leaf = np.empty((leaves, 1 + LEVELS, LANES), float32)
    sums, inside = np.empty((splits + leaves, LANES), float32), np.empty((leaves, LANES), float32)
    moves = np.zeros((leaves + 1, LANES), float32)  # the extra row stays 0: no move is due
    for block in range(len(states)):
        D, first = states[block], block * LANES
        for tree in range(len(steps)):
            order, edges, slopes = trace.order[tree], trace.edges[tree], trace.slopes[tree]
            sums[:], inside[:] = 0, 0

            # Σ U at each leaf and Σ aU at each split, as if every row were outside the group.
            for part in range(factors.shape[1]):
                sum_leaves(D, moves, before[tree, part], order, edges, factors[tree, part], by_leaf)
                _sum_ancestors(by_leaf, part * LEVELS, depth, sums)

            # In each row's own group, r takes the place of −hD.
            for i in members[member_edges[block] : member_edges[block + 1]]:
                own, leaf = uint64(group[i] - first), leaf_of[tree, i]
                fitted = trace.fitted[tree, i]
                change = mass[i] * (y[i] - fitted + _curvature(fitted, logistic) * D[i, own])
                sums[uint64(splits + leaf), own] += change
                inside[leaf, own] += mass[i]
                for level in range(depth):
                    v = _ancestor(leaf, level, depth)
                    sums[v, own] += slopes[level, i, 0] * change - slopes[level, i, 1] * mass[i]

            for v in range(splits):  # from Σ aU to s_v
                scale, by_beta = float32(beta / n), float32(beta * trace.surprise[tree, v])
                for lane in range(sums.shape[1]):
                    sums[v, lane] = sums[v, lane] * scale + log_beta[block, lane] * by_beta
            _move_leaves(
                sums, inside, sizes[tree], mean[tree], noise[tree, block], steps[tree], moves
            )
            for leaf in range(leaves):
                for lane in range(sums.shape[1]):
                    table[tree, leaf, uint64(first + lane)] = moves[leaf, lane]
        for row, leaf in enumerate(leaf_of[len(steps) - 1]):
            for lane in range(D.shape[1]):
                D[row, lane] += moves[leaf, lane]


@vectorised
def _ancestor(leaf: int, level: int, depth: int) -> int:
    return uint64((((1 << depth) + leaf) >> (depth - level)) - 1)  # type: ignore[return-value]


@vectorised
def _sum_ancestors(by_leaf: Array, top: int, depth: int, sums: Array) -> None:
    """Hand each leaf's sums to the leaf itself, and to its ancestors from level ``top`` on."""
    for leaf in range(len(by_leaf)):
        for lane in range(sums.shape[1]):
            sums[_ancestor(leaf, depth, depth), lane] = by_leaf[leaf, 0, lane]
        for level in range(top, min(top + LEVELS, depth)):
            v, c = _ancestor(leaf, level, depth), uint64(1 + level - top)
            for lane in range(sums.shape[1]):
                sums[v, lane] += by_leaf[leaf, c, lane]


@vectorised
def _move_leaves(
    sums: Array, inside: Array, sizes: Array, mean: Array, noise: Array, step: float, moves: Array
) -> None:
    """The three terms of the update. ``inside`` counts each group's rows in each leaf."""
    depth = int(math.log2(len(inside)) + 0.5)
    for leaf in range(len(inside)):
        node, size = _ancestor(leaf, depth, depth), sizes[leaf]
        m = float32(mean[node])
        for lane in range(len(noise)):
            own = inside[leaf, lane]
            others = size - own > float32(100 * ROUNDING) * size
            change = (sums[node, lane] - own * m) / (size - own) if others else m
            moves[leaf, lane] = float32(step) * (change + m * noise[lane])
        for level in range(depth):
            v = _ancestor(leaf, level, depth)
            gap = float32(step * (mean[node] - mean[v]))
            for lane in range(len(noise)):
                moves[leaf, lane] += sums[v, lane] * gap
