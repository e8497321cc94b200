"""The Matérn-5/2 kernel with gradients on the unit disk, in a finite feature space."""

import numpy as np
from scipy.linalg import solve_triangular

from reprolib._core.integrate import gauss_legendre
from reprolib.piks.theory.features import Channel


def uniform_on_disk(rng: np.random.Generator, size: int) -> np.ndarray:
    """Independent uniform points of the unit disk, with shape (size, 2)."""
    return _polar(np.sqrt(rng.random(size)), 2 * np.pi * rng.random(size))


def disk_quadrature(rings: int) -> tuple[np.ndarray, np.ndarray]:
    """Nodes and weights for the uniform law: Gauss in the squared radius, equal in angle."""
    squared_radii, weights = gauss_legendre(rings)
    spokes = 4 * rings
    nodes = _polar(np.sqrt(squared_radii[:, None]), 2 * np.pi * np.arange(spokes) / spokes)
    return nodes.reshape(-1, 2), np.repeat(weights / spokes, spokes)


def sunflower(size: int) -> np.ndarray:
    """Evenly spread points of the unit disk, on a golden-angle spiral."""
    index = np.arange(size)
    return _polar(np.sqrt((index + 0.5) / size), np.pi * (3 - np.sqrt(5)) * index)


def _polar(radius: np.ndarray, angle: np.ndarray) -> np.ndarray:
    return np.stack([radius * np.cos(angle), radius * np.sin(angle)], axis=-1)


def matern_sections(X: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """k(x, c) = (1 + t + t²/3)e⁻ᵗ with t = √5‖x − c‖, and its gradient in x.

    The shapes are (n, 1, centres) and (n, 2, centres).
    """
    offset = X[:, :, None] - centres.T
    t = np.sqrt(5 * (offset**2).sum(axis=1, keepdims=True))
    decay = np.exp(-t)
    return (1 + t + t**2 / 3) * decay, -5 / 3 * (1 + t) * decay * offset


def disk_target(X: np.ndarray, support: tuple[float, float]) -> tuple[np.ndarray, np.ndarray]:
    """The target of Figure 2, (1 − ‖x‖²) k(x, support), and its gradient: (n, 1) and (n, 2)."""
    bump, slope = (part[..., 0] for part in matern_sections(X, np.array([support])))
    window = 1 - (X**2).sum(axis=1, keepdims=True)
    return window * bump, window * slope - 2 * X * bump


class MaternBasis:
    """An orthonormal basis, in the RKHS, of the span of k(·, c) over the given centres."""

    def __init__(self, centres: np.ndarray) -> None:
        self.centres = centres
        factor = np.linalg.cholesky(matern_sections(centres, centres)[0][:, 0])
        self._whiten = solve_triangular(factor, np.eye(len(centres)), lower=True).T

    def __call__(self, X: np.ndarray) -> tuple[np.ndarray, ...]:
        """φ and ∇φ at points (n, 2), with shapes (n, 1, p) and (n, 2, p)."""
        return tuple(
            (part.reshape(-1, len(self.centres)) @ self._whiten).reshape(part.shape)
            for part in matern_sections(X, self.centres)
        )

    def interpolate(self, heights: np.ndarray) -> np.ndarray:
        """The coordinates of the function that takes these values at the centres."""
        return heights @ self._whiten

    def channels(
        self, nodes: np.ndarray, weights: np.ndarray, target: np.ndarray, noise: tuple[float, float]
    ) -> tuple[Channel, ...]:
        """Values and gradients of ``target``, observed at nodes drawn with these weights."""
        return tuple(
            Channel(nodes, weights, features, target, level)
            for features, level in zip(self(nodes), noise, strict=True)
        )
