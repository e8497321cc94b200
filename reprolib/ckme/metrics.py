"""Input spaces. Calling a metric on rows (..., n, p) and (..., m, p) gives (..., n, m)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator

from reprolib._core.backend import Array, fused, like, namespace, to_host
from reprolib._core.validation import check_choice, finite_array
from reprolib.kernels import squared_distances


class Metric(BaseEstimator):
    """A distance, computed in two stages so that the work for each point is done once."""

    flat = True  # whether it is the Euclidean distance between the coordinates

    def check(self, X: np.ndarray, name: str) -> None:
        """Refuse rows that are not points of the space."""

    def dimension(self, columns: int) -> int:
        """An upper bound on the dimension of data with this many columns."""
        return columns

    def coordinates(self, X: Array) -> Array:
        """The form of the rows that :meth:`squared` takes."""
        return X

    def squared(self, A: Array, B: Array) -> Array:
        """Squared distances between two sets of coordinates."""
        return squared_distances(A, B)

    def __call__(self, X: Array, Z: Array) -> Array:
        return namespace(X).sqrt(self.squared(self.coordinates(X), self.coordinates(Z)))


class Euclidean(Metric):
    """d = ‖x − z‖."""


class GreatCircle(Metric):
    """The angle in radians between points given as (latitude, longitude) in degrees."""

    flat = False

    def check(self, X: np.ndarray, name: str) -> None:
        if X.shape[1] != 2 or (np.abs(X[:, 0]) > 90).any():
            raise ValueError(
                f"for the great-circle metric, {name} must have two columns: "
                "latitude from -90 to 90, then longitude, in degrees"
            )

    def coordinates(self, X: Array) -> Array:
        xp = namespace(X)
        latitude, longitude = xp.radians(X[..., 0]), xp.radians(X[..., 1])
        ring = xp.cos(latitude)
        return xp.stack([ring * xp.cos(longitude), ring * xp.sin(longitude), xp.sin(latitude)], -1)

    def squared(self, A: Array, B: Array) -> Array:
        return _squared_arc(super().squared(A, B))


@fused
def _squared_arc(xp: ModuleType, squared_chord: Array) -> Array:
    return 4.0 * xp.square(xp.arcsin(xp.sqrt(xp.minimum(0.25 * squared_chord, 1.0))))


class Hyperbolic(Metric):
    """The upper half-plane, or half-space: d = 2 asinh(‖x − z‖ / 2√(s(x) s(z))).

    The local scale s is the last column, which must be positive.
    """

    flat = False
    _domain = "a positive last column"

    def _scale(self, X: Array) -> Array:
        return X[..., -1:]

    def check(self, X: np.ndarray, name: str) -> None:
        if (self._scale(X) <= 0).any():
            raise ValueError(f"for the {type(self).__name__} metric, {name} needs {self._domain}")

    def coordinates(self, X: Array) -> Array:
        return namespace(X).concatenate([X, self._scale(X)], axis=-1)

    def squared(self, A: Array, B: Array) -> Array:
        flat = super().squared(A[..., :-1], B[..., :-1])
        return _squared_geodesic(flat, A[..., -1, None], B[..., None, :, -1])


@fused
def _squared_geodesic(xp: ModuleType, flat: Array, s: Array, t: Array) -> Array:
    return 4.0 * xp.square(xp.arcsinh(xp.sqrt(0.25 * flat / s / t)))


class Poincare(Hyperbolic):
    """The same space drawn in the unit disc, or ball, where s(x) = (1 − ‖x‖²) / 2."""

    _domain = "rows of length below 1"

    def _scale(self, X: Array) -> Array:
        return (1 - (X * X).sum(axis=-1, keepdims=True)) / 2


class LogEuclidean(Metric):
    """d = ‖log A − log B‖ between positive definite matrices, each flattened to a row."""

    def _matrices(self, X: Array) -> Array:
        side = math.isqrt(X.shape[-1])
        return X.reshape(*X.shape[:-1], side, side)

    def check(self, X: np.ndarray, name: str) -> None:
        if math.isqrt(X.shape[1]) ** 2 == X.shape[1]:
            A = self._matrices(X)
            symmetric = np.abs(A - A.mT).max(axis=(1, 2)) <= 1e-6 * np.abs(X).max(axis=1)
            if symmetric.all() and (np.linalg.eigh(A)[0] > 0).all():
                return
        raise ValueError(f"each row of {name} must be a flattened positive definite matrix")

    def dimension(self, columns: int) -> int:
        return (columns + math.isqrt(columns)) // 2

    def coordinates(self, X: Array) -> Array:
        xp = namespace(X)
        values, vectors = xp.linalg.eigh(self._matrices(X))
        logarithm = (vectors * xp.log(values)[..., None, :]) @ xp.swapaxes(vectors, -1, -2)
        return logarithm.reshape(X.shape)


@dataclass(eq=False, repr=False)
class CurveL2(Metric):
    """d² = ∫ (f − g)² by the trapezoidal rule, for curves sampled one to a row.

    ``grid`` holds the increasing sample points. By default they are evenly spaced on [0, 1].
    """

    grid: ArrayLike | None = None

    def coordinates(self, X: Array) -> Array:
        grid = np.linspace(0, 1, X.shape[-1]) if self.grid is None else self.grid
        gaps = np.diff(finite_array("grid", grid, ensure_2d=False))
        if X.shape[-1] < 2 or gaps.shape != (X.shape[-1] - 1,) or (gaps <= 0).any():
            raise ValueError(
                "the L2 metric needs at least two columns, and a grid that increases with one "
                f"point for each; the curves have {X.shape[-1]}"
            )
        return X * like(np.sqrt((np.r_[0, gaps] + np.r_[gaps, 0]) / 2), X)


@dataclass(eq=False, repr=False)
class FunctionMetric(Metric):
    """A user's distance, evaluated on the host.

    ``function`` takes two rows and gives a number or, if ``pairwise``, takes arrays (n, p) and
    (m, p) and gives (n, m), which is far faster.
    """

    flat = False

    function: Callable[[np.ndarray, np.ndarray], ArrayLike]
    pairwise: bool = False

    def squared(self, A: Array, B: Array) -> Array:
        X, Z = to_host(A), to_host(B)
        if self.pairwise:
            d = np.asarray(self.function(X, Z), dtype=float)
        else:
            d = cdist(X, Z, lambda x, z: np.asarray(self.function(x, z)).item())
        if d.shape != (len(X), len(Z)) or not (np.isfinite(d) & (d >= 0)).all():
            raise ValueError("metric must return a finite, non-negative distance for each pair")
        return like(d * d, A)


MetricLike: TypeAlias = str | Callable[[np.ndarray, np.ndarray], ArrayLike]
METRICS = {
    "euclidean": Euclidean,
    "great_circle": GreatCircle,
    "hyperbolic": Hyperbolic,
    "poincare": Poincare,
    "spd": LogEuclidean,
    "l2": CurveL2,
}


def make_metric(metric: MetricLike, point: np.ndarray) -> Metric:
    """A metric from a name or a function. A function is tried on copies of ``point``."""
    if isinstance(metric, Metric):
        return metric
    if not callable(metric):
        return METRICS[check_choice("metric", metric, METRICS)]()
    try:
        pairwise = np.shape(metric(np.tile(point, (5, 1)), np.tile(point, (7, 1)))) == (5, 7)
    except Exception:  # it takes single rows; a real fault shows when it is called on those
        pairwise = False
    return FunctionMetric(metric, pairwise)
