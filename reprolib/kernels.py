"""Stationary kernels. Calling one on points (..., n, p) and (..., m, p) gives (..., n, m)."""

import math
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from reprolib.backend import Array, fused, like, namespace
from reprolib.validation import check_number


class Kernel(BaseEstimator):
    """k(x, x′) = variance · profile(r²), with r = ‖(x − x′) / length_scale‖."""

    length_scale: Any
    variance: float

    def profile(self, squared_distance: Array) -> Array:
        raise NotImplementedError

    def scales(self, dimension: int) -> np.ndarray:
        """The length scale of each of ``dimension`` inputs."""
        scales = np.asarray(self.length_scale)
        if scales.shape not in ((), (dimension,)):
            raise ValueError(
                f"length_scale must be one number, or one for each of the {dimension} inputs; "
                f"got shape {scales.shape}"
            )
        for scale in scales.ravel().tolist():
            check_number("length_scale", scale, above=0)
        return np.full(dimension, scales, dtype=float)

    def __call__(self, X: Array, Z: Array | None = None) -> Array:
        variance = check_number("variance", self.variance, above=0)
        Z = X if Z is None else Z
        scales = like(self.scales(X.shape[-1]), X)
        return variance * self.profile(squared_distances(X / scales, Z / scales))


def squared_distances(X: Array, Z: Array) -> Array:
    """‖x − z‖² from differences, which unlike x² + z² − 2xz is exact at coincident points."""
    if namespace(X) is np and X.ndim == Z.ndim == 2:
        from scipy.spatial.distance import cdist

        return cdist(X, Z, "sqeuclidean")
    total = 0.0
    for axis in range(X.shape[-1]):
        total = _add_square(total, X[..., :, None, axis], Z[..., None, :, axis])
    return total


@fused
def _add_square(xp: Any, total: Array, x: Array, z: Array) -> Array:
    return total + (x - z) * (x - z)


class Gaussian(Kernel):
    """k = variance · exp(−r² / 2)."""

    def __init__(self, length_scale: Any = 1.0, variance: float = 1.0) -> None:
        self.length_scale = length_scale
        self.variance = variance

    def profile(self, squared_distance: Array) -> Array:
        return namespace(squared_distance).exp(-0.5 * squared_distance)


class Matern(Kernel):
    """The Matérn kernel of half-integer order ν = s + ½, from ½ to 9/2.

    With t = √(2ν) r, k = variance · e⁻ᵗ Σᵢ (2t)ⁱ s! (2s − i)! / ((2s)! i! (s − i)!).
    """

    def __init__(self, nu: float = 2.5, length_scale: Any = 1.0, variance: float = 1.0) -> None:
        self.nu = nu
        self.length_scale = length_scale
        self.variance = variance

    def profile(self, squared_distance: Array) -> Array:
        if self.nu not in (0.5, 1.5, 2.5, 3.5, 4.5):
            raise ValueError(f"nu must be 0.5, 1.5, 2.5, 3.5 or 4.5; got {self.nu!r}")
        xp, s = namespace(squared_distance), int(self.nu)
        t = xp.sqrt(2 * self.nu * squared_distance)
        polynomial = 0.0
        for i in range(s, -1, -1):
            polynomial = polynomial * t + 2**i * math.comb(s, i) / math.perm(2 * s, i)
        return polynomial * xp.exp(-t)
