"""Laws of the input, as quadrature rules around a query.

Each law has a ``regression``, the conditional mean of the output. Its ``around(query, h)`` takes
bandwidths (blocks, 1), and gives each node's distance from the query, probability and conditional
mean, as arrays that broadcast to (blocks, nodes).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import roots_gegenbauer

from reprolib._core.backend import Array, Numbers
from reprolib._core.integrate import gauss_legendre
from reprolib.models import Points, Population

Function: TypeAlias = Callable[[Array], Array]
Quadrature: TypeAlias = tuple[np.ndarray, ...]  # distances, probabilities and conditional means


def _rays(
    h: np.ndarray, reach: np.ndarray, nodes: int, cuts: ArrayLike = ()
) -> tuple[np.ndarray, ...]:
    """Nodes and weights (blocks, rays, nodes) on [0, reach] for each ray.

    Panels end at h, 2h, …, 16h, where a smoother bends or jumps; then grow geometrically, for a
    heavy tail; and never span over a quarter of the ray, for the regression function. They
    also end at the distances ``cuts``.
    """
    h, reach = np.broadcast_arrays(h[..., None], reach[:, None])
    near = np.minimum(h * [1, 2, 4, 8, 16], reach)
    last = np.maximum(near[..., -1:], np.finfo(float).tiny)
    far = last * (reach / last) ** [0.25, 0.5, 0.75]
    fixed = reach * np.linspace(0, 1, 5), np.minimum(cuts, reach)
    edges = np.sort(np.concatenate([near, far, *fixed], axis=-1))
    radii, weights = gauss_legendre(nodes, edges[..., :-1], edges[..., 1:])
    return radii.reshape(*h.shape[:2], -1), weights.reshape(*h.shape[:2], -1)


def _flat(*arrays: np.ndarray) -> Quadrature:
    return tuple(array.reshape(len(array), -1) for array in arrays)


@dataclass(frozen=True)
class Interval:
    """X uniform on [0, ``length``]. A query is a number in that interval.

    The rule follows the bandwidth, however small, with ``nodes`` Gauss nodes in each panel. No
    panel straddles one of the ``jumps``, the points where the regression is discontinuous.
    """

    regression: Function
    length: float = 1.0
    nodes: int = 6
    jumps: tuple[float, ...] = ()

    def around(self, query: Numbers, h: np.ndarray) -> Quadrature:
        if not 0 <= query <= self.length:
            raise ValueError(f"query must lie between 0 and {self.length:g}; got {query:g}")
        reach, cuts = np.array([query, self.length - query]), np.abs(np.subtract(self.jumps, query))
        radii, weights = _rays(h, reach, self.nodes, cuts)
        points = query + np.array([[-1], [1]]) * radii
        return _flat(radii, weights / self.length, self.regression(points))


@dataclass(frozen=True)
class Isotropic:
    """A law that is symmetric about a pole, in a space of constant curvature.

    ``density`` (with respect to volume), ``regression`` and a query all refer to the geodesic
    distance from the pole. The rule follows the bandwidth, however small.

    The density must be smooth out to ``radius``, so query a uniform ball at its centre.
    """

    regression: Function
    density: Function
    dim: int
    radius: float  #: the largest distance from the query at which there is mass
    curvature: int = 0  #: 0 for Euclidean space, 1 for the sphere, −1 for hyperbolic space
    nodes: int = 6  #: Gauss nodes in each radial panel
    directions: int = 12  #: Gauss nodes in the angle to the pole

    def around(self, query: Numbers, h: np.ndarray) -> Quadrature:
        if self.dim == 1 or query == 0:
            cosines, shares = np.array([-1.0, 1.0]), np.ones(2)
        else:
            cosines, shares = roots_gegenbauer(self.directions, self.dim / 2 - 1)
        r, weights = _rays(h, np.full(len(cosines), self.radius), self.nodes)
        sine, arcsine = _TRIGONOMETRY[self.curvature]
        # The law of cosines in its haversine form, which keeps small distances accurate.
        half = (
            sine((r - query) / 2) ** 2
            + sine(r) * sine(np.array(query)) * (1 - cosines[:, None]) / 2
        )
        from_pole = 2 * arcsine(np.sqrt(half))
        area = 2 * math.pi ** (self.dim / 2) / math.gamma(self.dim / 2) * sine(r) ** (self.dim - 1)
        masses = weights * area * shares[:, None] / shares.sum() * self.density(from_pole)
        return _flat(r, masses, self.regression(from_pole))


_TRIGONOMETRY: dict[int, tuple[Function, Function]] = {
    0: (np.positive, np.positive),
    1: (np.sin, lambda s: np.arcsin(np.minimum(s, 1))),
    -1: (np.sinh, np.arcsinh),
}


@dataclass(frozen=True)
class Bump:
    """X is the curve λ exp(−(t − s)² / 2) under the L² distance, with (λ, s) uniform on [−1, 1]².

    ``regression`` takes arrays (..., 2) of (λ, s), and a query is one such pair. The rule has
    ``nodes**2`` nodes and covers only the ball of radius 4h. So the smoother must be negligible
    beyond that, and the first bandwidth, for which every curve counts, must be at least 2/3.
    """

    regression: Function
    nodes: int = 20

    def around(self, query: np.ndarray, h: np.ndarray) -> Quadrature:
        # With ρ = exp(−(s − s′)² / 4), d² / √π = (λ′ − λρ)² + λ² (1 − ρ²).
        (height, shift), reach = query, 4 * h / np.pi**0.25
        with np.errstate(divide="ignore"):
            width = np.sqrt(-2 * np.log1p(-(np.minimum(reach[:, 0] / abs(height), 1) ** 2)))
        shifts, across = gauss_legendre(self.nodes, *np.clip([shift - width, shift + width], -1, 1))
        rho = np.exp(-((shifts - shift) ** 2) / 4)
        centre, off_line = (height * rho)[..., None], (height**2 * (1 - rho**2))[..., None]
        limits = np.clip([height * rho - reach, height * rho + reach], -1, 1)
        heights, along = gauss_legendre(self.nodes, *limits)
        distances = np.sqrt(np.sqrt(np.pi) * ((heights - centre) ** 2 + off_line))
        points = np.stack(np.broadcast_arrays(heights, shifts[..., None]), axis=-1)
        return _flat(distances, across[..., None] * along / 4, self.regression(points))


@dataclass(frozen=True)
class Atoms:
    """X takes finitely many ``points`` (nodes, ...), with probabilities ``masses`` (nodes,).

    This is exact for a discrete law. A fixed quadrature rule for any other law also fits here,
    for as long as the bandwidth spans several nodes. ``distance(query, points)`` gives (nodes,).
    """

    regression: Function
    points: np.ndarray
    masses: np.ndarray
    distance: Callable[[Array, Array], np.ndarray] = lambda query, points: np.abs(points - query)

    def around(self, query: Array, h: np.ndarray) -> Quadrature:
        return self.distance(query, self.points), self.masses, self.regression(self.points)


@dataclass(frozen=True)
class Nearby:
    """The inputs of any ``population``, on a fresh rule around each query (dim,).

    A rule has about ``nodes`` points in each octave of distance, down to ``finest``. Its
    conditional means are the population's points, which :class:`Outputs` embeds.
    """

    population: Population
    rng: np.random.Generator
    finest: float
    nodes: int

    def regression(self, query: np.ndarray) -> Points:
        return self.population.given(query[None])[1]

    def around(self, query: np.ndarray, h: np.ndarray) -> tuple[np.ndarray, np.ndarray, Points]:
        points = self.population.around(self.rng, query, self.finest, self.nodes)
        return np.linalg.norm(points.X - query, axis=1), points.mass, points
