"""Laws embedded by the output kernel ℓ(y, y′) = exp(−(y − y′)² / 2); normal ones in closed form."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from reprolib._core.backend import Array, Numbers, to_host
from reprolib._core.integrate import gauss_legendre
from reprolib.ckme.theory.inputs import Function
from reprolib.models import Law, Points


def inner_product(mean: Numbers, sd: Numbers, other_mean: Numbers, other_sd: Numbers) -> Array:
    """The RKHS inner product of the embeddings of two normal laws. Arguments broadcast.

    It is exp(−(m − m′)² / 2v) / √v, with v = 1 + s² + s′². A law with ``sd`` 0 is a point, whose
    embedding is the feature ℓ(·, m).
    """
    v = 1 + np.square(sd) + np.square(other_sd)
    return np.exp(-np.square(np.subtract(mean, other_mean)) / (2 * v)) / np.sqrt(v)


def noise_variance(sd: Numbers) -> np.ndarray:
    """E‖ℓ(·, Y) − μ‖² = 1 − ‖μ‖², for a normal Y with embedding μ. The mean does not matter."""
    return 1 - inner_product(0, sd, 0, sd)


def embedding(mean: Array, sd: Numbers = 0.0, terms: int = 16) -> np.ndarray:
    """The embedding of a normal law, as coordinates in an orthonormal basis of the RKHS.

    The basis is eₖ(y) = exp(−y² / 2) yᵏ / √k!, and coordinate k is E eₖ(Y). With ``sd`` 0 these
    are the coordinates of the feature ℓ(·, y), so RKHS norms become Euclidean ones.

    The first ``terms`` coordinates lie along a new last axis. The squared norm that a feature
    loses is the chance that a Poisson variable of mean y² reaches ``terms``: under 10⁻⁵ for 16
    terms and y within ±2.
    """
    # exp(−y²/2) tilts N(m, s²) into N(m/v, s²/v), whose moments obey a three-term recurrence.
    v = 1 + np.square(sd)
    centre, spread = mean / v, 1 - 1 / v
    coordinates = np.empty((terms, *np.shape(centre)))
    coordinates[0] = np.exp(-centre * mean / 2) / np.sqrt(v)
    is_spread = spread.any()
    for k in range(1, terms):
        row = np.multiply(centre, coordinates[k - 1], out=coordinates[k, ...])
        row *= k**-0.5
        if k > 1 and is_spread:
            row += (1 - 1 / k) ** 0.5 * spread * coordinates[k - 2]
    return np.moveaxis(coordinates, 0, -1)


class Outputs:
    """Y = mean + scale · noise, for ``noise`` of any law, in Fourier coordinates.

    ℓ(y, y′) = E cos ω(y − y′) for a standard normal ω. A Gauss rule for that integral gives
    coordinates that reproduce ℓ for outputs up to ``reach`` apart. Noise multiplies each by its
    characteristic function, which is interpolated between the rising ``scales``.

    From a ``reach`` of 60 the rule is the midpoint one. It has half as many nodes, and reproduces
    ℓ at greater distances too, except near the multiples of ``reach`` + 7.
    """

    def __init__(self, noise: Law, reach: float, scales: ArrayLike = (1.0,)) -> None:
        self._omega, weights = gauss_legendre(int(1.7 * reach) + 14, 0, 6)
        if reach >= 60:
            step = 2 * np.pi / (reach + 7)
            self._omega = np.arange(step / 2, 6, step)
            weights = np.full(len(self._omega), step)
        self._root = np.sqrt(weights * np.exp(-(self._omega**2) / 2) * np.sqrt(2 / np.pi))
        (x, width, mass), self._scales = noise.cells(), np.asarray(scales)
        damping = [
            (np.exp(1j * t * (x - noise.centre)) * np.sinc(t * width / (2 * np.pi))) @ mass
            for t in np.multiply.outer(self._scales, self._omega)[..., None]
        ]
        self._damping = np.array([*damping, damping[-1]])

    def feature(self, y: Array) -> np.ndarray:
        """The coordinates (..., terms) of ℓ(·, y)."""
        return (self._root * np.exp(1j * np.multiply.outer(y, self._omega))).view(float)

    def embedding(self, points: Points) -> np.ndarray:
        """The coordinates (points, terms) of E ℓ(·, Y) at each point."""
        share, k = np.modf(np.interp(points.scale, self._scales, range(len(self._scales))))
        below, above = self._damping[k.astype(int)], self._damping[k.astype(int) + 1]
        damping = below + share[:, None] * (above - below)
        return (self.feature(points.mean).view(complex) * damping).view(float)

    def scatter(self, embedding: np.ndarray) -> np.ndarray:
        """E‖ℓ(·, Y) − μ‖² = ℓ(y, y) − ‖μ‖², for the embeddings μ (..., terms)."""
        return (self._root @ self._root - np.einsum("...k,...k", embedding, embedding)).clip(0)


def output_space(
    noise: float | Outputs, linear: bool, terms: int = 16
) -> tuple[Callable[..., Array], Function]:
    """The maps from conditional means to their embeddings, and on to E‖ℓ(·, Y) − μ*(X)‖²."""
    if isinstance(noise, Outputs):
        return noise.embedding, noise.scatter
    if linear:
        return partial(np.expand_dims, axis=-1), lambda _: np.square(noise)
    return partial(embedding, sd=noise, terms=terms), lambda _: noise_variance(noise)


class Stream(Protocol):
    @property
    def estimate(self) -> Array: ...
    def update(self, X: np.ndarray, values: np.ndarray) -> object: ...


def path_errors(
    stream: Stream,
    X: np.ndarray,
    Y: np.ndarray,
    target: np.ndarray,
    sizes: Iterable[int],
    masses: np.ndarray | None = None,
    *,
    linear: bool = False,
) -> np.ndarray:
    """Feed one sample to a fresh stream, and give its squared RKHS error at each of ``sizes``.

    ``target`` (queries, terms) is the true :func:`embedding` at the stream's queries, whose errors
    are averaged with weights ``masses``. With ``linear`` the output kernel is yy′, and ``target``
    is the regression, with one term.
    """
    errors, seen = [], 0
    for size in sizes:
        if not seen < size <= len(X):
            raise ValueError(f"sizes must increase from 1 to at most {len(X)}; got {size}")
        y = Y[seen:size]
        stream.update(X[seen:size], y[:, None] if linear else embedding(y, terms=target.shape[-1]))
        squares = np.square(to_host(stream.estimate) - target).sum(axis=-1)
        errors.append(np.average(squares, weights=masses))
        seen = size
    return np.array(errors)
