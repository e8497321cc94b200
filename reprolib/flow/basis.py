"""Coordinates for the kernel's Hilbert space, in which a function is a vector of weights.

With F(x) = φ(x) · w, the norm of F is that of w, and the gradient flow of F is that of w.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg.lapack import dpstrf, dtrtri

from reprolib._core.backend import Array, chunks, like, namespace, to_device, to_host
from reprolib._core.rows import Rows
from reprolib.kernels import Kernel

# A centre is dropped when its squared distance from the span of the others, relative to
# k(x, x), is below this: near the rounding error of computing it.
REDUNDANT = 1e-13


class Sample(NamedTuple):
    """Rows in their principal features, on the device, and the constant that the flow starts at."""

    features: Array
    spectrum: Array
    y: Array
    offset: float
    rows: Rows | None = None

    def least_squares(self) -> tuple[Array, Array, Array]:
        """Features, spectrum and y − offset, with each row times the root of its mass.

        That turns the weighted squared loss into a plain one.
        """
        if self.rows is None or not self.rows.weighted:
            return self.features, self.spectrum, self.y - self.offset
        root = masses(self.rows, self.y) ** 0.5
        return root[:, None] * self.features, self.spectrum, root * (self.y - self.offset)


def masses(rows: Rows | None, template: Array) -> Array:
    """The masses of the rows, beside ``template`` (n,). None stands for rows that are all alike."""
    return like(np.ones(len(template)) if rows is None else rows.mass, template)


@dataclass(frozen=True)
class FeatureMap:
    """φ(x) = k(x, centers) · projection, in an orthonormal basis of the centres' span."""

    kernel: Kernel
    centers: np.ndarray
    projection: np.ndarray

    @classmethod
    def spanning(cls, kernel: Kernel, points: np.ndarray) -> "FeatureMap":
        """The span of k(x, ·) over host ``points`` (m, p), by pivoted Cholesky factorisation."""
        gram = _gram(kernel, points)
        factor, pivots, rank, _ = dpstrf(gram.T, tol=REDUNDANT * gram[0, 0], overwrite_a=True)
        return cls(kernel, points[pivots[:rank] - 1], dtrtri(np.triu(factor[:rank, :rank]))[0])

    def __call__(self, X: Array) -> Array:
        """The features (..., n, rank) of points (..., n, p), on the points' backend."""
        centers, projection = like(self.centers, X), like(self.projection, X)
        points = X.reshape(-1, X.shape[-1])
        features = namespace(X).empty((len(points), projection.shape[1]))
        for rows in chunks(len(points), len(centers)):
            features[rows] = self.kernel(points[rows], centers) @ projection
        return features.reshape(*X.shape[:-1], -1)


def principal_features(
    kernel: Kernel, X: np.ndarray, count: int, mass: Any = None
) -> tuple[FeatureMap, Array, Array]:
    """A basis for the span of the first ``count`` host rows, in which Bₙ = Pₙ[φ φᵀ] is diagonal.

    Returns the map, and on the device the features (n, rank) of ``X`` and the eigenvalues of Bₙ.
    """
    xp, n, points = namespace(), len(X), to_device(X)
    basis = FeatureMap.spanning(kernel, X[:count])
    # Without masses, Bₙ has the eigenvalues of K / n, and K's eigenvectors give φ.
    if mass is None and len(basis.centers) == n:
        spectrum, axes = _eigen(_gram(kernel, points) / n)
        lengths = xp.sqrt(n * spectrum)
        return FeatureMap(kernel, X, to_host(axes / lengths)), axes * lengths, spectrum
    features = basis(points)
    rooted = features if mass is None else to_device(mass)[:, None] ** 0.5 * features
    spectrum, axes = _eigen(rooted.T @ rooted / n)
    for rows in chunks(*features.shape):
        features[rows] = features[rows] @ axes
    projection = to_host(to_device(basis.projection) @ axes)
    return FeatureMap(kernel, basis.centers, projection), features, spectrum


def _gram(kernel: Kernel, points: Array) -> Array:
    gram = namespace(points).empty((len(points), len(points)))
    for rows in chunks(*gram.shape):
        gram[rows] = kernel(points[rows], points)
    return gram


def _eigen(matrix: Array) -> tuple[Array, Array]:
    """Eigenvalues, kept positive against rounding, and eigenvectors."""
    xp = namespace(matrix)
    values, vectors = xp.linalg.eigh(matrix)
    return xp.maximum(values, 1e-16 * values[-1]), vectors
