"""Gradient boosting as Section 4.1 of Dombry and Duchamps defines it, in plain NumPy.

A function is held as its values at the rows of ``x``, in the unit cube: the sample, and then any
queries. ``mass`` is Pₙ at each row, so it is zero at a query. A cell is a mask over the rows, and
its ``box`` (p, 2) holds the ends of each axis. The residuals are r = −∂ℓ(F(x), y).
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import logsumexp, softmax

from reprolib.losses import Loss

Array = np.ndarray
NUDGE = 1e-30j  # a complex step: Im f(x + NUDGE · v) / Im NUDGE is the derivative along v


class Hyperparameters(NamedTuple):
    """Definition 4.1: d, K, β and α."""

    depth: int
    n_candidates: int
    beta: float
    alpha: float


def initial_value(y: Array, loss: Loss) -> float:
    """Equation (21): the constant with the least risk."""
    return float(loss.link(y.mean()))


def cell_mean(cell: Array, r: Array, mass: Array) -> Array:
    """r̄(A) = Pₙ[r 1_A] / Pₙ(A), with 0/0 = 0."""
    return cell @ (mass * r) / np.where(cell @ mass == 0, 1, cell @ mass)


def score(sides: Array, r: Array, mass: Array) -> Array:
    """Equation (22): Δ = Pₙ(A₀) r̄(A₀)² + Pₙ(A₁) r̄(A₁)², for ``sides`` (candidates, 2, rows)."""
    return (sides @ mass * cell_mean(sides, r, mass) ** 2).sum(axis=1)


def choose(rng: Generator, scores: Array, beta: float) -> int:
    """Candidate k wins with probability exp(βΔₖ) / Σ exp(βΔₗ)."""
    return int(np.searchsorted(softmax(beta * scores).cumsum()[:-1], rng.random()))


def propose(rng: Generator, box: Array, alpha: float) -> tuple[int, np.float32]:
    """Equation (23): a uniform axis j, and a cut at a Beta(α, α) position u along the box."""
    j = int(rng.random() * len(box))
    # The median of three uniforms is Beta(2, 2).
    u = np.median(rng.random(3)) if alpha == 2 else rng.beta(alpha, alpha)
    return j, np.float32(box[j, 0] + u * (box[j, 1] - box[j, 0]))


def partition(rng: Generator, x: Array, r: Array, mass: Array, tree: Hyperparameters) -> list:
    """A draw from Qₙ,F: each leaf, with the (cell, candidates' sides, winner) of its ancestors."""
    nodes: list = [(np.ones(len(x), bool), np.tile([0.0, 1.0], (x.shape[1], 1)), [])]
    for _ in range(2**tree.depth - 1):
        cell, box, ancestors = nodes.pop(0)
        splits = [propose(rng, box, tree.alpha) for _ in range(tree.n_candidates)]
        sides = cell & np.array([(x[:, j] < cut, x[:, j] >= cut) for j, cut in splits])
        k = choose(rng, score(sides, r, mass), tree.beta)
        (j, cut), left, right = splits[k], box.copy(), box.copy()
        left[j, 1] = right[j, 0] = cut
        lineage = [*ancestors, (cell, sides, k)]
        nodes += [(sides[k, 0], left, lineage), (sides[k, 1], right, lineage)]
    return [(leaf, ancestors) for leaf, _, ancestors in nodes]


def gradient_tree(leaves: list, r: Array, mass: Array) -> Array:
    """Equation (24): T = Σ r̄(A) 1_A over the leaves A."""
    return np.sum([cell_mean(leaf, r, mass) * leaf for leaf, _ in leaves], axis=0)


def chain(
    rng: Generator, x: Array, y: Array, loss: Loss, tree: Hyperparameters, times: Array
) -> Iterator[tuple[Array, list]]:
    """F ← F + λT, for each gap λ between ``times``. Yields F after each tree, with its leaves.

    As λ → 0 this solves equation (27), dF/dt = 𝒯ₙ(F), where 𝒯ₙ is the mean tree (25). Inputs and
    cuts are float32, as in the estimator.
    """
    x, F = x.astype(np.float32), np.full(len(x), initial_value(y, loss))
    mass, y = _at_all_rows(x, np.full(len(y), 1 / len(y))), _at_all_rows(x, y)
    for step in np.diff(times):
        r = -loss.gradient(F, y)
        leaves = partition(rng, x, r, mass, tree)
        F = F + step * gradient_tree(leaves, r, mass)
        yield F, leaves


def replay(
    seed: int,
    x: Array,
    y: Array,
    loss: Loss,
    tree: Hyperparameters,
    times: Array,
    n_groups: int = 2,
    scaled_beta: bool = False,
) -> tuple[Array, Array]:
    """Not in the paper: an unstandardised estimator's fit F, and the tangents D behind its band.

    This is a jackknife form of equation (34). Column g of D approximates F minus the fit without a
    random group g of rows. A tree moves it by the change in each leaf's mean, by the change in the
    chance of the leaf's splits, and by a term ζ that stands for the trees' own noise. ``seed`` is
    the ``random_state``, and ``scaled_beta`` says that β is a constant over the sample's variance.
    """
    seeds = np.random.default_rng(seed).integers(2**63, size=4)  # two go to the folds and the band
    tree_rng, group_rng = map(np.random.default_rng, seeds[2:])
    member = np.eye(n_groups)[group_rng.permutation(len(y)) % n_groups]
    eta = group_rng.standard_normal((len(times), n_groups), np.float32)
    zeta = -np.diff(eta - eta.mean(axis=1, keepdims=True), axis=0) / np.sqrt(2 * n_groups)

    in_group, out_of_group = _at_all_rows(x, member), _at_all_rows(x, 1 - member)
    mass, mass_without = (in_group + out_of_group) / len(y), (1 - member) / out_of_group.sum(axis=0)
    F = np.full(len(x), initial_value(y, loss))
    D = (y.mean() - y @ mass_without) / loss.curvature(F)[:, None]
    beta = tree.beta * (
        1 + NUDGE * scaled_beta * ((y - y.mean()) ** 2 @ mass_without / y.var() - 1)
    )
    nudged_mass = (in_group + out_of_group + NUDGE * in_group) / (
        len(y) + NUDGE * in_group.sum(axis=0)
    )
    path = chain(tree_rng, x, y, loss, tree, times)
    for step, noise, (following, leaves) in zip(np.diff(times), zeta, path, strict=True):
        r = -loss.gradient(F, _at_all_rows(x, y))[:, None]
        shift = out_of_group * loss.curvature(F)[:, None] * D  # of the residuals, without the group
        for leaf, ancestors in leaves:
            m = cell_mean(leaf, r, mass)
            move = m - cell_mean(leaf, r + shift, out_of_group) + m * noise
            for cell, sides, k in ancestors:
                scores = beta * score(sides, r - NUDGE * shift, nudged_mass)
                log_chance, m_cell = scores[k] - logsumexp(scores, axis=0), cell_mean(cell, r, mass)
                gain = scores[k].real - tree.beta * (cell @ mass) * m_cell**2
                damping = np.maximum(step * loss.max_curvature * gain / 0.4, 1)  # of a long step
                move += log_chance.imag / NUDGE.imag * (m - m_cell) / damping
            D[leaf] += step * move
        F = following
    return F, D


def _at_all_rows(x: Array, values: Any) -> Array:
    """Values on the sample, followed by zeros at the queries."""
    return np.concatenate([values, np.zeros((len(x) - len(values), *values.shape[1:]))])
