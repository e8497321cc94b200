"""Splitting schemes and the boxes that they cut out of the unit cube, on the host."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from reprolib._core.backend import chunks


def as_points(x: Any) -> np.ndarray:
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

    def __getitem__(self, index: Any) -> "Boxes":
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

    def contains(self, x: Any) -> np.ndarray:
        """Whether each box holds each point, of shape (..., points)."""
        x, dim = np.minimum(as_points(x), np.nextafter(1, 0)), self.lower.shape[-1]
        if x.shape[1] != dim:
            raise ValueError(f"x must have {dim} columns, as the boxes do; got {x.shape[1]}")
        inside = np.ones((*self.lower.shape[:-1], len(x)), dtype=bool)
        for j in range(dim):
            inside &= (self.lower[..., j, None] <= x[:, j]) & (x[:, j] < self.upper[..., j, None])
        return inside

    def sums(self, x: Any, values: np.ndarray) -> np.ndarray:
        """Each box's sum of ``values`` over the points that it holds.

        For boxes (size, ...), ``values`` is (points,), or (size, points) with a row a tree.
        """
        shape = self.lower.shape[:-1]
        values = np.broadcast_to(values, (shape[0], len(x)))
        result = np.empty(shape)
        for rows in chunks(shape[0], result[0].size * len(x)):
            result[rows] = np.einsum("b...n,bn->b...", self[rows].contains(x), values[rows])
        return result

    def step_function(self, values: np.ndarray, z: Any) -> np.ndarray:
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
