"""Coordinates for the kernel's Hilbert space, in which a function is a vector of weights.

With F(x) = φ(x) · w, the norm of F is that of w, and the gradient flow of F is that of w.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg.lapack import dpstrf, dtrtri

from reprolib._core.backend import Array, chunks, like, namespace, to_device, to_host
from reprolib._core.linalg import solve_lower
from reprolib._core.sample import Sample
from reprolib._core.stored import record
from reprolib.kernels import Kernel

# A centre is dropped when its squared distance from the span of the others, relative to
# k(x, x), is below this: near the rounding error of computing it.
REDUNDANT = 1e-13


@record
@dataclass(frozen=True)
class FeatureMap:
    """φ(x) = k(x, centers) · projection, in an orthonormal basis of the centres' span."""

    kernel: Kernel
    centers: np.ndarray
    projection: np.ndarray

    @classmethod
    def spanning(cls, kernel: Kernel, points: np.ndarray) -> Self:
        """The span of k(x, ·) over host ``points`` (m, p)."""
        centers, factor = _independent(kernel, points)
        return cls(kernel, centers, dtrtri(factor.T)[0])

    def __call__(self, X: Array) -> Array:
        """The features (..., n, rank) of points (..., n, p), on the points' backend."""
        centers, projection = like(self.centers, X), like(self.projection, X)
        points = X.reshape(-1, X.shape[-1])
        features = namespace(X).empty((len(points), projection.shape[1]))
        for rows in chunks(len(points), len(centers)):
            features[rows] = self.kernel(points[rows], centers) @ projection
        return features.reshape(*X.shape[:-1], -1)


class Design(NamedTuple):
    """A sample in a basis where Bₙ = Pₙ[φ φᵀ] is diagonal, and the constant that F starts at.

    The arrays are on the device: the features (n, rank), Bₙ's eigenvalues, the targets and masses.
    """

    sample: Sample
    basis: FeatureMap
    features: Array
    spectrum: Array
    y: Array
    mass: Array
    offset: float

    @classmethod
    def of(cls, kernel: Kernel, sample: Sample, count: int, offset: float = 0.0) -> Self:
        """In the span of the sample's first ``count`` rows."""
        n, (points, y, mass) = len(sample.y), map(to_device, (sample.X, sample.y, sample.mass))
        centers, factor = _independent(kernel, sample.X[:count])
        # Without weights, Bₙ has the eigenvalues of K / n, and K's eigenvectors give φ.
        if not sample.weighted and len(centers) == n:
            spectrum, axes = _eigen(_gram(kernel, points) / n)
            lengths = namespace(y).sqrt(n * spectrum)
            basis, features = FeatureMap(kernel, sample.X, to_host(axes / lengths)), axes * lengths
        else:
            features, factor = namespace(y).empty((n, len(centers))), to_device(factor)
            blocks, placed = chunks(*features.shape), to_device(centers)
            for rows in blocks:
                features[rows] = solve_lower(factor, kernel(points[rows], placed).T).T
            rooted = mass[:, None] ** 0.5 * features if sample.weighted else features
            spectrum, axes = _eigen(rooted.T @ rooted / n)
            for rows in blocks:
                features[rows] = features[rows] @ axes
            basis = FeatureMap(kernel, centers, to_host(solve_lower(factor, axes, transpose=True)))
        return cls(sample, basis, features, spectrum, y, mass, offset)

    def least_squares(self) -> Self:
        """The features and y − offset times the root of each mass, whose squared loss is plain."""
        root = self.mass**0.5
        features = root[:, None] * self.features if self.sample.weighted else self.features
        return self._replace(features=features, y=root * (self.y - self.offset), offset=0.0)


def _independent(kernel: Kernel, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Those of the points that add to the span, and the lower Cholesky factor of their kernel."""
    gram = _gram(kernel, points)
    factor, pivots, rank, _ = dpstrf(gram.T, tol=REDUNDANT * gram[0, 0], overwrite_a=True)
    return points[pivots[:rank] - 1], np.triu(factor[:rank, :rank]).T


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
