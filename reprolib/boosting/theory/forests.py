"""The gradient forest of equation (25) and its derivative, for a sample or a population.

A level of cells has shape (..., 2, candidates, nodes), with the side of the split first. Its
cells, flattened, are the nodes of the next level.
"""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from reprolib._core.backend import (
    Array,
    Numbers,
    chunks,
    like,
    namespace,
    resident,
    to_device,
    to_host,
)
from reprolib._core.memory import require_memory
from reprolib._core.validation import check_choice, check_count
from reprolib.boosting.theory.measures import Measure
from reprolib.boosting.theory.trees import (
    Boxes,
    Schemes,
    Trees,
    as_points,
    cell_mean,
    check_unit_cube,
)
from reprolib.losses import Loss, Squared

SQUARED = Squared()
TERMS = ("softmax", "mass", "initial")  # what an incomplete linearisation can leave out


def _both_sides(cells: Array) -> Array:
    return cells[..., 0, :, :] + cells[..., 1, :, :]


def _children(splits: Array) -> Array:
    """Hand each split's value (..., candidates, nodes) to its two children, as (..., 1, nodes)."""
    flat = splits.reshape(*splits.shape[:-2], 1, -1)
    return namespace(flat).concatenate([flat, flat], axis=-1)


class _Level(NamedTuple):
    mass: Array  # of each cell
    mean: Array  # each cell's mean residual
    score: Array  # βΔ of each split
    choice: Array  # each split's chance, given its node
    parent: Numbers  # the chance of that node
    reach: Array  # the chance of both


class Forest(ABC):
    """An average of softmax gradient trees, as a map between functions on a set of atoms.

    Functions are arrays (..., atoms), whose leading axes broadcast with those of the
    :class:`Measure`. Results are host arrays unless ``F`` is a CuPy array.
    """

    trees: Trees
    loss: Loss
    atoms: int
    width: int  # numbers held for one replicate, up to a small factor
    from_zero = False  # its flow starts from the best constant

    @abstractmethod
    def _sums(self, values: Array) -> list[Array]:
        """For each level, each cell's sum of ``values`` over its atoms."""

    @abstractmethod
    def _spread(self, leaves: Array, level: int = -1) -> Array:
        """For each atom, the sum over a level's cells that hold it, averaged over roots."""

    @abstractmethod
    def choice(self, score: Array) -> Array:
        """The probability of each split, from the scores βΔ (..., candidates, nodes)."""

    @abstractmethod
    def _choice_derivative(self, score: Array, choice: Array, change: Array) -> Array:
        """The derivative of :meth:`choice`, for a ``change`` in the scores."""

    def _levels(self, F: Array, data: Measure) -> list[_Level]:
        """The pass from the root down, which the operator and its derivatives share."""
        F, data = to_device(F), data.on_device()
        if F.shape[-1:] != (self.atoms,) or data.mass.shape[-1] != self.atoms:
            raise ValueError(f"F and the measure must end in an axis of {self.atoms} atoms")
        residual, levels = data.total - data.mass * self.loss.mean(F), list[_Level]()
        for S, M in zip(self._sums(residual), self._sums(data.mass), strict=True):
            mean = cell_mean(S, M)
            score = self.trees.beta * _both_sides(S * mean)
            choice, parent = self.choice(score), _children(levels[-1].reach) if levels else 1.0
            levels.append(_Level(M, mean, score, choice, parent, parent * choice))
        return levels

    def __call__(self, F: Array, data: Measure) -> Array:
        """T(F) = Σ over leaves of (chance of the leaf) · (its mean residual) · 1{z in leaf}."""
        leaves = self._levels(F, data)[-1]
        return like(self._spread(leaves.reach[..., None, :, :] * leaves.mean), F)

    def derivative(
        self,
        F: Array,
        data: Measure,
        G: Numbers,
        change: Measure | None = None,
        drop: str | None = None,
    ) -> Array:
        """The derivative of T, as F moves by ``G`` and the measure by ``change``.

        A cell with residual sum S, mass M and mean m = S/M has dm = (dS − m dM)/M, and adds
        2m dS − m² dM to its split's score. ``drop`` leaves a term out, for use as a control:
        ``"softmax"`` freezes the choice of splits, and ``"mass"`` sets dM = 0.
        """
        if drop is not None:
            check_choice("drop", drop, TERMS)
        levels, at = self._levels(F, data), to_device(F)
        xp, mass = namespace(at), to_device(data.mass)
        d_residual, d_mass = -mass * self.loss.curvature(at) * to_device(G), xp.zeros(self.atoms)
        if change is not None:
            change = change.on_device()
            d_residual = d_residual + change.total - change.mass * self.loss.mean(at)
            d_mass = d_mass if drop == "mass" else change.mass
        d_reach = xp.empty(0)
        changes = zip(levels, self._sums(d_residual), self._sums(d_mass), strict=True)
        for (_, mean, score, choice, parent, _), dS, dM in changes:
            if drop == "softmax":
                d_choice = xp.zeros_like(choice)
            else:
                d_score = self.trees.beta * _both_sides(mean * (2 * dS - mean * dM))
                d_choice = self._choice_derivative(score, choice, d_score)
            first = not d_reach.size
            d_reach = d_choice if first else _children(d_reach) * choice + parent * d_choice
        d_mean = cell_mean(dS - mean * dM, levels[-1].mass)
        leaves = levels[-1].reach[..., None, :, :] * d_mean + d_reach[..., None, :, :] * mean
        return like(self._spread(leaves), F)

    def adjoint(self, F: Array, data: Measure, v: Array) -> tuple[Array, Array]:
        """The gradient of ⟨v, T(F)⟩ in each atom's residual sum, and in its mass.

        This is :meth:`derivative` transposed. A choice is the gradient of a function of the
        scores, so its own derivative is symmetric.
        """
        levels = self._levels(F, data)
        (M, mean, *_, reach), V = levels[-1], self._sums(v)[-1]
        on_reach, on_S = _both_sides(V * mean), cell_mean(V * reach[..., None, :, :], M)
        on_residual, on_mass = self._spread(on_S), -self._spread(on_S * mean)
        for level, (_, mean, score, choice, parent, _) in reversed(list(enumerate(levels))):
            on_score = self.trees.beta * self._choice_derivative(score, choice, parent * on_reach)
            pull = on_score[..., None, :, :] * mean
            on_residual += 2 * self._spread(pull, level)
            on_mass -= self._spread(pull * mean, level)
            if level:
                by_child = (choice * on_reach).sum(axis=-2)
                on_reach = _both_sides(by_child.reshape(len(v), 2, *levels[level - 1].choice.shape))
        return on_residual, on_mass


class Bank(Forest):
    """The forest of fixed ``schemes`` from :meth:`Trees.propose`, on atoms ``x`` (atoms, dim).

    Every softmax choice is averaged exactly, which gives (2K)ᵈ leaves for each member. Only the
    proposals are frozen. So a bank is an unbiased estimate of the paper's operator, and is smooth
    in F, but it jumps when an observation crosses one of its cuts.
    """

    def __init__(self, trees: Trees, schemes: Schemes, x: Array, loss: Loss = SQUARED) -> None:
        x, K = as_points(to_host(x)), trees.n_candidates
        if (schemes.depth, schemes.axis.shape[2]) != (trees.depth, K):
            raise ValueError("schemes must have the depth and the n_candidates of trees")
        self.trees, self.loss, self.atoms, self.members = trees, loss, len(x), len(schemes)
        self.width = self.members * (2 * K) ** trees.depth + self.atoms
        advice = "use fewer members, levels or atoms"
        for host in (True, False):
            require_memory(3 * self.width * len(x), "this bank", advice, host=host)
        boxes = Boxes.cubes(self.members, schemes.dim).reshape(-1)
        member, node = np.arange(self.members), np.zeros(self.members, dtype=int)
        self._inside = []
        for _ in range(trees.depth):
            sides = boxes.split(schemes.axis[member, node], schemes.position[member, node])
            boxes = Boxes(sides.lower.swapaxes(0, 2), sides.upper.swapaxes(0, 2)).reshape(-1)
            self._inside.append(boxes.contains(x).astype(float))
            member = np.tile(member, 2 * K)
            node = np.concatenate([np.tile(2 * node + child, K) for child in (1, 2)])

    def _sums(self, values: Array) -> list[Array]:
        shape = *values.shape[:-1], 2, self.trees.n_candidates, -1
        return [(values @ resident(inside, values).T).reshape(shape) for inside in self._inside]

    def _spread(self, leaves: Array, level: int = -1) -> Array:
        inside = resident(self._inside[level], leaves)
        return leaves.reshape(*leaves.shape[:-3], -1) @ inside / self.members

    def choice(self, score: Array) -> Array:
        """The softmax over each node's K candidates."""
        weight = namespace(score).exp(score - score.max(axis=-2, keepdims=True))
        return weight / weight.sum(axis=-2, keepdims=True)

    def _choice_derivative(self, score: Array, choice: Array, change: Array) -> Array:
        return choice * (change - (choice * change).sum(axis=-2, keepdims=True))


class Stumps(Forest):
    """The paper's operator at depth 1 in dimension 1, averaged over all split positions.

    A cut matters only through the gap between atoms in which it falls, and gap j is proposed with a
    Beta probability qⱼ. With eⱼ = exp(βΔⱼ) and 1/a = ∫ exp(−sa) ds, the average over the K − 1
    rivals in equation (41) is one integral:

    Pr(gap j) = K qⱼ ∫ eⱼ exp(−s eⱼ) φ(s)ᴷ⁻¹ ds, where φ(s) = Σₗ qₗ exp(−s eₗ).

    ``x`` (..., atoms) is in any order, and its leading axes give each replicate its own inputs. The
    integral's error is below 1e-6 while the scores βΔ span less than ``nodes / 2 − 6 − log K``.
    Past ``3 nodes / 4 − 6 − log K``, the result is NaN.
    """

    def __init__(self, trees: Trees, x: Array, loss: Loss = SQUARED, nodes: int = 32) -> None:
        if trees.depth != 1:
            raise ValueError(f"Stumps needs trees of depth 1; got {trees.depth}. Use a Bank")
        x = check_unit_cube(np.asarray(to_host(x), dtype=float))
        self.trees, self.loss, self.atoms = trees, loss, x.shape[-1]
        self.nodes, self.width = check_count("nodes", nodes, at_least=12), 4 * self.atoms
        order = np.argsort(x, axis=-1, kind="stable")
        cdf = betainc(trees.alpha, trees.alpha, np.take_along_axis(x, order, axis=-1))
        self._proposal = np.diff(cdf, prepend=0, append=1)[..., None]
        self._order, self._rank = order, np.argsort(order, axis=-1)

    @staticmethod
    def _permute(values: Array, order: np.ndarray) -> Array:
        order = resident(order, values)
        if order.ndim == 1:
            return values[..., order]
        xp = namespace(values)
        return xp.take_along_axis(*xp.broadcast_arrays(values, order), axis=-1)

    def _sums(self, values: Array) -> list[Array]:
        values, xp = self._permute(values, self._order), namespace(values)
        cells = xp.zeros((*values.shape[:-1], 2, self.atoms + 1))
        cells[..., 0, 1:] = values.cumsum(axis=-1)
        cells[..., 1, :-1] = values[..., ::-1].cumsum(axis=-1)[..., ::-1]
        return [cells[..., None]]

    def _spread(self, leaves: Array, level: int = -1) -> Array:
        cut_above = leaves[..., 0, :0:-1, 0].cumsum(axis=-1)[..., ::-1]
        return self._permute(cut_above + leaves[..., 1, :-1, 0].cumsum(axis=-1), self._rank)

    def _rule(self, score: Array) -> tuple[Array, Array]:
        """s·eⱼ (..., gaps, nodes) and weights in log s, by the trapezoid rule in u.

        With log s = u − exp(−u) + constant, the integrand dies doubly exponentially at each end.
        """
        xp, shift = namespace(score), math.log(self.trees.n_candidates)
        score = score - score.max(axis=-2, keepdims=True) - shift
        step = (6 - score.min(axis=-2, keepdims=True)) / self.nodes
        u = step * (xp.arange(self.nodes) + 0.5) - 3
        weight = xp.where(step < 0.75, step, math.nan) * (1 + xp.exp(-u))
        return xp.exp(xp.minimum(score + (u - xp.exp(-u)), 6.0)), weight

    def _is_uniform(self) -> bool:
        return self.trees.n_candidates == 1 or self.trees.beta == 0

    def choice(self, score: Array) -> Array:
        """The probability that the chosen cut falls in each gap."""
        xp, K, shape = namespace(score), self.trees.n_candidates, score.shape
        proposal = xp.broadcast_to(resident(self._proposal, score), shape)
        if self._is_uniform():
            return proposal
        score, proposal = score.reshape(-1, *shape[-2:]), proposal.reshape(-1, *shape[-2:])
        density = xp.empty(score.shape)
        for rows in chunks(len(score), 4 * shape[-2] * self.nodes):
            rate, weight = self._rule(score[rows])
            survival = xp.exp(-rate)
            phi = proposal[rows].swapaxes(-1, -2) @ survival
            density[rows] = (rate * survival) @ (K * weight * phi ** (K - 1)).swapaxes(-1, -2)
        return (proposal * density).reshape(shape)

    def _choice_derivative(self, score: Array, choice: Array, change: Array) -> Array:
        xp, K, q = namespace(score), self.trees.n_candidates, resident(self._proposal, score)
        if self._is_uniform():
            return xp.zeros_like(choice)
        rate, weight = self._rule(score)
        survival = xp.exp(-rate)
        win, phi = rate * survival, q.swapaxes(-1, -2) @ survival
        own = (win * (1 - rate)) @ (weight * phi ** (K - 1)).swapaxes(-1, -2)
        d_phi = -(q * change).swapaxes(-1, -2) @ win
        rivals = win @ ((K - 1) * weight * phi ** (K - 2) * d_phi).swapaxes(-1, -2)
        return K * q * (own * change + rivals)

    def split_law(self, F: Array, data: Measure) -> Array:
        """Proposition 5.2: the chance of a cut in each gap, left to right (..., atoms + 1)."""
        return like(self._levels(F, data)[0].choice[..., 0], F)
