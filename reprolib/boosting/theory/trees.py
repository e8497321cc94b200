"""Softmax trees as Section 4.1 describes them: their boxes, their schemes and their chain."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from reprolib._core.backend import Array, chunks, namespace
from reprolib._core.compiled import compiled
from reprolib._core.memory import require_memory
from reprolib._core.validation import check_count, check_number
from reprolib.losses import Loss

Points = np.ndarray | Sequence[float] | Sequence[Sequence[float]]  # (points,) or (points, dim)


def as_points(x: ArrayLike) -> np.ndarray:
    """Points as rows (points, dim). A flat array holds points of dimension 1."""
    x = np.asarray(x, dtype=float)
    return check_unit_cube(x[:, None] if x.ndim == 1 else x)


def check_unit_cube(x: np.ndarray) -> np.ndarray:
    """Return x, or refuse it if a coordinate is outside [0, 1]."""
    if not ((x >= 0) & (x <= 1)).all():
        raise ValueError("x must lie in the unit cube: every coordinate from 0 to 1")
    return x


@dataclass(frozen=True)
class Boxes:
    """Right-open boxes, with corners of shape (..., dim). The cube's own faces are closed."""

    lower: np.ndarray
    upper: np.ndarray

    @classmethod
    def cubes(cls, size: int, dim: int) -> "Boxes":
        """The roots of ``size`` trees, of shape (size, 1)."""
        return cls(np.zeros((size, 1, dim)), np.ones((size, 1, dim)))

    def __getitem__(self, index: slice | tuple[slice | int, ...]) -> "Boxes":
        return Boxes(self.lower[index], self.upper[index])

    def reshape(self, *shape: int) -> "Boxes":
        """The same boxes in another arrangement."""
        dim = self.lower.shape[-1]
        return Boxes(self.lower.reshape(*shape, dim), self.upper.reshape(*shape, dim))

    def split(self, axis: np.ndarray, position: np.ndarray) -> "Boxes":
        """Equation (39): cut boxes (...) in K ways (..., K), to get boxes (..., K, 2)."""
        lower, upper = self.lower[..., None, :], self.upper[..., None, :]
        cut = lower + position[..., None] * (upper - lower)
        along = axis[..., None] == np.arange(lower.shape[-1])
        lower, upper = np.broadcast_to(lower, cut.shape), np.broadcast_to(upper, cut.shape)
        return Boxes(
            np.stack([lower, np.where(along, cut, lower)], axis=-2),
            np.stack([np.where(along, cut, upper), upper], axis=-2),
        )

    def contains(self, x: ArrayLike) -> np.ndarray:
        """Whether each box holds each point, of shape (..., points)."""
        x, dim = np.minimum(as_points(x), np.nextafter(1, 0)), self.lower.shape[-1]
        if x.shape[1] != dim:
            raise ValueError(f"x must have {dim} columns, as the boxes do; got {x.shape[1]}")
        inside = np.ones((*self.lower.shape[:-1], len(x)), dtype=bool)
        for j in range(dim):
            inside &= (self.lower[..., j, None] <= x[:, j]) & (x[:, j] < self.upper[..., j, None])
        return inside

    def sums(self, x: Points, values: np.ndarray) -> np.ndarray:
        """Each box's sum of ``values`` over the points that it holds.

        For boxes (size, ...), ``values`` is (points,), or (size, points) with a row a tree.
        """
        shape = self.lower.shape[:-1]
        values = np.broadcast_to(values, (shape[0], len(x)))
        result = np.empty(shape)
        for rows in chunks(shape[0], result[0].size * len(x)):
            result[rows] = np.einsum("b...n,bn->b...", self[rows].contains(x), values[rows])
        return result

    def step_function(self, values: np.ndarray, z: Points) -> np.ndarray:
        """Σᵥ valuesᵥ 1{z in box v}, for boxes (size, leaves): of shape (size, points)."""
        result = np.empty((len(values), len(z)))
        for rows in chunks(len(values), values.shape[1] * len(z)):
            result[rows] = np.einsum("bv,bvn->bn", values[rows], self[rows].contains(z))
        return result


def level_nodes(level: int) -> slice:
    """The nodes of one level. Node w has children 2w + 1 and 2w + 2."""
    return slice(2**level - 1, 2 ** (level + 1) - 1)


@dataclass(frozen=True)
class Schemes:
    """K-tuples of splitting schemes: ``axis`` and ``position`` are (size, nodes, K).

    The tree follows the first candidate of each node, the paper's ξ¹. The others are its rivals.
    """

    axis: np.ndarray
    position: np.ndarray
    dim: int

    def __len__(self) -> int:
        return len(self.axis)

    @property
    def depth(self) -> int:
        """The number of splits from the root to a leaf."""
        return int(self.axis.shape[1]).bit_length()

    def cells(self) -> Boxes:
        """The index set (59): both sides of every candidate, of shape (size, nodes, K, 2)."""
        parents, levels = Boxes.cubes(len(self), self.dim), []
        for level in range(self.depth):
            nodes = level_nodes(level)
            levels.append(parents.split(self.axis[:, nodes], self.position[:, nodes]))
            parents = levels[-1][:, :, 0].reshape(len(self), -1)
        return Boxes(
            np.concatenate([boxes.lower for boxes in levels], axis=1),
            np.concatenate([boxes.upper for boxes in levels], axis=1),
        )

    def leaves(self) -> Boxes:
        """The partition that ξ¹ makes, of shape (size, leaves)."""
        return self.cells()[:, level_nodes(self.depth - 1), 0].reshape(len(self), -1)


def cell_mean(total: Array, mass: Array) -> Array:
    """total / mass, with the paper's 0/0 = 0 for an empty cell."""
    return total * namespace(mass).where(mass > 0, 1 / namespace(mass).maximum(mass, 1e-300), 0.0)


@compiled(fastmath=True)
def _one_tree(
    columns: Array, residual: Array, axis: Array, position: Array, noise: Array, beta: float
) -> Array:
    """:meth:`Trees.fit` for one tree, at all the points (dim, points). The sample's come first."""
    (dim, count), n = columns.shape, len(residual)
    x, r, tree = np.empty((dim, n), np.float32), np.empty(n, np.float32), np.empty(count)
    cells: list[tuple] = [(np.arange(count).astype(np.uint32), np.zeros(dim), np.ones(dim))]
    for v in range(len(axis)):
        points, lower, upper = cells[v]
        size = np.searchsorted(points, n)
        for j in range(dim):
            for i in range(size):
                x[j, i] = columns[j, points[i]]
        total, best, winner, at = 0.0, -1e300, 0, np.float32(0)
        for i in range(size):
            r[i] = residual[points[i]]
            total += r[i]
        for k, j in enumerate(axis[v]):
            cut = np.float32(lower[j] + position[v, k] * (upper[j] - lower[j]))
            left = below = np.float32(0)
            for i in range(size):
                left += np.float32(x[j, i] < cut)
                below += np.float32(x[j, i] < cut) * r[i]
            score = below**2 / (left or 1) + (total - below) ** 2 / (size - left or 1)
            if beta * score / n + noise[v, k] > best:
                best, winner, at = beta * score / n + noise[v, k], j, cut
        first, second, a, b = np.empty_like(points), np.empty_like(points), 0, 0
        for i in points:
            first[a] = second[b] = i
            a, b = a + (columns[winner, i] < at), b + (columns[winner, i] >= at)
        along = np.arange(dim) == winner
        cells.append((first[:a], lower, np.where(along, at, upper)))
        cells.append((second[:b], np.where(along, at, lower), upper))
    for points, _, _ in cells[len(axis) :]:
        size, total = np.searchsorted(points, n), 0.0
        for i in points[:size]:
            total += residual[i]
        for i in points:
            tree[i] = total / (size or 1)
    return tree


@dataclass(frozen=True)
class Trees:
    """Definition 4.1: trees of ``depth`` d, with ``n_candidates`` K splits proposed at each node.

    A candidate cuts a random axis at a Beta(α, α) position. With score Δ, it is chosen with
    probability proportional to exp(βΔ). The axes' whole ``chances`` are equal in the paper.
    """

    depth: int = 1
    n_candidates: int = 2
    beta: float = 10.0
    alpha: float = 2.0
    chances: tuple[int, ...] = (1,)

    def __post_init__(self) -> None:
        for name in ("depth", "n_candidates"):
            object.__setattr__(self, name, check_count(name, getattr(self, name)))
        check_number("beta", self.beta, at_least=0)
        check_number("alpha", self.alpha, above=0)

    def propose(self, rng: np.random.Generator, size: int, dim: int = 1) -> Schemes:
        """Draw ``size`` K-tuples of schemes from the reference law Q₀."""
        shape = size, 2**self.depth - 1, self.n_candidates
        numbers = 10 * dim * shape[0] * shape[1] * shape[2]  # with their cells
        require_memory(numbers, "drawing these trees", "draw fewer at a time", host=True)
        axes = np.arange(dim).repeat(self.chances)
        axis = axes[rng.integers(len(axes), size=shape)]
        return Schemes(axis, rng.beta(self.alpha, self.alpha, shape), dim)

    def grow(self, rng: np.random.Generator, size: int, x: Points, residual: np.ndarray) -> Schemes:
        """Draw schemes from the softmax law, with each node's chosen candidate first.

        ``x`` is (n, dim), and ``residual`` is (n,), or (size, n) with a row for each tree.
        """
        x = as_points(x)
        schemes = self.propose(rng, size, x.shape[1])
        parents = Boxes.cubes(size, schemes.dim)
        for level in range(self.depth):
            axis, position = (a[:, level_nodes(level)] for a in (schemes.axis, schemes.position))
            sides = parents.split(axis, position)
            count = sides.sums(x, np.ones(len(x)))
            score = (sides.sums(x, residual) ** 2 / np.maximum(count, 1)).sum(axis=-1) / len(x)
            # The largest of βΔ plus Gumbel noise is a draw from the softmax.
            order = np.argsort(-(self.beta * score + rng.gumbel(size=score.shape)), axis=-1)
            for view in (axis, position):
                view[:] = np.take_along_axis(view, order, axis=-1)
            parents = parents.split(axis[..., :1], position[..., :1]).reshape(size, -1)
        return schemes

    def fit(
        self, rng: np.random.Generator, size: int, x: Points, residual: np.ndarray, z: Points
    ) -> np.ndarray:
        """Equation (24): ``size`` independent gradient trees at ``z``, of shape (size, points)."""
        leaves = self.grow(rng, size, x, residual).leaves()
        means = cell_mean(leaves.sums(x, residual), leaves.sums(x, np.ones(len(x))))
        return leaves.step_function(means, z)

    def boost(
        self,
        rng: np.random.Generator,
        size: int,
        x: Points,
        y: np.ndarray,
        loss: Loss,
        *,
        step: float,
        n_trees: int,
    ) -> np.ndarray:
        """Run ``size`` independent chains F ← F + step · tree. Return F(x), of shape (size, n)."""
        F = np.full((size, len(y)), loss.link(y.mean()))
        for _ in range(n_trees):
            F += step * self.fit(rng, size, x, -loss.gradient(F, y), x)
        return F

    def follow(
        self, rng: np.random.Generator, x: Points, y: np.ndarray, loss: Loss, times: np.ndarray
    ) -> Iterator[np.ndarray]:
        """One chain of :meth:`boost`, compiled for many rows. Yield F(x) at each of ``times[1:]``.

        Each step takes one tree. Rows of ``x`` past ``len(y)`` are queries.
        """
        columns = np.array(as_points(x).T, np.float32, order="C")
        F = np.full(len(x), loss.link(y.mean()))
        for step in np.diff(times):
            schemes = self.propose(rng, 1, len(columns))
            proposals = schemes.axis[0], schemes.position[0], rng.gumbel(size=schemes.axis[0].shape)
            residual = -loss.gradient(F[: len(y)], y)
            F = F + step * _one_tree(columns, residual, *proposals, float(self.beta))
            yield F

    def factors(self, residual: np.ndarray, mass: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Ψ₁ (..., leaves) and Ψ₂ (...) of equations (43) and (44), with the sign of equation (24).

        ``residual`` and ``mass`` (..., nodes, K, 2) are −P[∂ℓ · 1{x in A}] and P(A), for the boxes
        A of :meth:`Schemes.cells`.
        """
        mean = cell_mean(residual, mass)
        chosen = softmax(self.beta * (residual * mean).sum(axis=-1), axis=-1)[..., 0]
        leaf_mean = mean[..., level_nodes(self.depth - 1), 0, :].reshape(*mean.shape[:-3], -1)
        return leaf_mean, (self.n_candidates * chosen).prod(axis=-1)
