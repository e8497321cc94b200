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
from typing import NamedTuple

import numpy as np
from numpy import float32, uint32, uint64

from reprolib._core.sample import Sample
from reprolib.boosting.growth import LEVELS, ROUNDING, Trace
from reprolib.boosting.lanes import LANES, Array, aligned_zeros, fill, load, store, vectorised
from reprolib.losses import Loss

BATCH = 8  # trees that a block of tangents follows while it is in cache


class Tangents(NamedTuple):
    """The tangents at the training rows, in blocks of ``LANES`` groups."""

    mass: Array
    lane: Array  # (n,): the place of each row's group in its block
    members: Array  # (n,): the rows, block by block
    edges: Array  # (blocks + 1,): where each block starts in that order
    start: Array  # (groups,): the effects on F₀
    log_beta: Array  # (groups and padding,): the effects on log(β / n)
    noise: Array  # (trees, groups and padding): ζ
    D: Array  # (blocks, n, LANES)


def at_start(
    sample: Sample, loss: Loss, count: int, trees: int, scaled_beta: bool, rng: np.random.Generator
) -> Tangents:
    """The tangents of ``count`` groups of units, before the first of the ``trees``."""
    n, mass, centred = len(sample.y), sample.mass, sample.y - sample.mean
    group = rng.permutation(sample.n_units)[sample.unit] % count
    others = np.maximum(n - np.bincount(group, mass), 1e-9 * n)
    start = np.bincount(group, mass * centred) / others
    start /= loss.curvature(loss.link(np.array(sample.mean)))
    log_beta = -np.bincount(group, mass) / n
    if scaled_beta and sample.variance > 0:
        log_beta += np.bincount(group, mass * (1 - centred**2 / sample.variance)) / others
    eta = rng.standard_normal((trees + 1, count), float32)
    zeta = -np.diff(eta - eta.mean(axis=1, keepdims=True), axis=0) / math.sqrt(2 * count)

    padded = np.pad(
        np.vstack([start, log_beta, zeta], dtype=float32), [(0, 0), (0, -count % LANES)]
    )
    D, block = aligned_zeros(math.ceil(count / LANES), n, LANES), group // LANES
    D[:] = padded[0].reshape(-1, 1, LANES)
    rows = mass.astype(float32), (group % LANES).astype(uint32)
    members = block.argsort(kind="stable").astype(uint32), np.append(0, np.bincount(block).cumsum())
    return Tangents(*rows, *members, start, padded[1], padded[2:], D)


@vectorised
def advance(
    tangents: Tangents, since: int, steps: Array, beta: float, mean: Array, trace: Trace, out: Array
) -> None:
    """Follow the traced trees, which start at number ``since``, and write their moves to ``out``.

    A tree's move is added to D as the next tree reads it, so that D is visited once a tree.
    """
    n, leaves, depth = len(tangents.mass), out.shape[1], int(math.log2(out.shape[1]) + 0.5)
    sums = aligned_zeros(leaves, 2 + LEVELS, LANES)
    moves, s = aligned_zeros(leaves, LANES), aligned_zeros(leaves, LANES)
    for block in range(len(tangents.D)):
        D, first = tangents.D[block], block * LANES
        moves[:] = 0
        for tree in range(len(steps)):
            for v in range(leaves - 1):
                store(load(tangents.log_beta, first) * (beta * trace.surprise[tree, v]), s, v, 0)
            for top in range(0, depth, LEVELS):
                _sum_rows(D, moves, trace, tree, uint64(2 * top), sums)
                _sum_members(tangents, block, trace, tree, uint64(2 * top), sums)
                for leaf in range(leaves):
                    store(0, moves, leaf, 0)
                    for level in range(top, min(top + LEVELS, depth)):
                        v, aU = _ancestor(leaf, level, depth), load(sums, leaf, 2 + level - top, 0)
                        store(load(s, v, 0) + aU * (beta / n), s, v, 0)
            for leaf in range(leaves):
                m, size = mean[tree, leaves - 1 + leaf], trace.sizes[tree, leaf]
                own, U = load(sums, leaf, 0, 0), load(sums, leaf, 1, 0)
                others = 100 * ROUNDING * size < size - own
                change = others * (U - own * m) / (size - own + (1 - others)) + (1 - others) * m
                move = change + m * load(tangents.noise, since + tree, first)
                for level in range(depth):
                    v = _ancestor(leaf, level, depth)
                    move = move + load(s, v, 0) * (m - mean[tree, v])
                store(move * steps[tree], moves, leaf, 0)
                store(move * steps[tree], out, tree, leaf, first)
        for i, leaf in enumerate(trace.leaf[len(steps) - 1]):
            store(load(D, i, 0) + load(moves, leaf, 0), D, i, 0)


@vectorised
def _ancestor(leaf: int, level: int, depth: int) -> int:
    return (((1 << depth) + leaf) >> (depth - level)) - 1


@vectorised
def _sum_rows(D: Array, moves: Array, trace: Trace, tree: int, top: uint64, sums: Array) -> None:
    """Add the last tree's moves to D. Then sum over each leaf, as if no row were in the group.

    The sums are the group's mass, Σ U, and Σ aU for four levels, from column ``top`` of the slopes.
    """
    leaves, before, pulls = trace.leaf[tree], trace.leaf[tree - 1], trace.pulls[tree]
    a, stride = trace.slopes[tree].ravel()[top:], uint64(trace.slopes.shape[2])
    sums[:], root = 0, fill(0)  # all leaves share the root, so its sum can stay in a register
    for i in range(uint64(len(D))):  # in their order in memory, which large tables need
        d, leaf = load(D, i, 0) + load(moves, before[i], 0), leaves[i]
        store(d, D, i, 0)
        hD, j = d * pulls[i, 1], i * stride
        weights = float32(1), a[j], a[j + uint64(2)], a[j + uint64(4)], a[j + uint64(6)]
        for c in range(1 + LEVELS):
            if c == 1 and top == 0:
                root = root - hD * weights[c]
            elif c < 3 or len(sums) > 4:  # a tree of four leaves has no third level
                store(load(sums, leaf, 1 + c, 0) - hD * weights[c], sums, leaf, 1 + c, 0)
    store(load(sums, 0, 2, 0) + root, sums, 0, 2, 0)


@vectorised
def _sum_members(
    tangents: Tangents, block: int, trace: Trace, tree: int, top: uint64, sums: Array
) -> None:
    """In each row's own group, put r in the place of −hD, and count the row's mass."""
    D, pulls, slopes = tangents.D[block], trace.pulls[tree], trace.slopes[tree]
    for at in range(tangents.edges[block], tangents.edges[block + 1]):
        i = tangents.members[at]
        own, leaf, mass = tangents.lane[i], trace.leaf[tree, i], tangents.mass[i]
        change = pulls[i, 0] + pulls[i, 1] * D[i, own]
        sums[leaf, 0, own] += mass
        sums[leaf, 1, own] += change
        for level in range(LEVELS):
            a, b = slopes[i, top + uint64(2 * level)], slopes[i, top + uint64(2 * level + 1)]
            sums[leaf, 2 + level, own] += a * change - b * mass
