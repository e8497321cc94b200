"""Coordinates for the kernel's Hilbert space, in which a function is a vector of weights.

With F(x) = φ(x) · w, the norm of F is that of w, and the gradient flow of F is that of w.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg.lapack import dpstrf, dtrtri

from reprolib.backend import Array, chunks, like, namespace, to_host
from reprolib.kernels import Kernel

# A centre is dropped when its squared distance from the span of the others, relative to
# k(x, x), is below this: near the rounding error of computing it.
REDUNDANT = 1e-13


@dataclass(frozen=True)
class FeatureMap:
    """φ(x) = k(x, centers) · projection, in an orthonormal basis of the centres' span."""

    kernel: Kernel
    centers: np.ndarray
    projection: np.ndarray

    @classmethod
    def spanning(cls, kernel: Kernel, points: np.ndarray) -> "FeatureMap":
        """The span of k(x, ·) over host ``points`` (m, p), by pivoted Cholesky factorisation."""
        gram = np.empty((len(points), len(points)))
        for rows in chunks(*gram.shape):
            gram[rows] = kernel(points[rows], points)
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

    def principal(self, X: Array) -> tuple["FeatureMap", Array, Array]:
        """Turn the basis so that Bₙ = Pₙ[φ φᵀ] is diagonal on the sample ``X`` (n, p).

        Returns the new map, the sample's features in it, and the eigenvalues of Bₙ.
        """
        xp, features = namespace(X), self(X)
        spectrum, axes = xp.linalg.eigh(features.T @ features / len(X))
        for rows in chunks(*features.shape):
            features[rows] = features[rows] @ axes
        turned = replace(self, projection=to_host(like(self.projection, X) @ axes))
        return turned, features, xp.maximum(spectrum, 1e-16 * spectrum[-1])
