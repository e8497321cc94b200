"""Lattice sums: the capacity terms when Σ and Σ_D are diagonal, as they are on the torus."""

import math
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from reprolib._core.validation import check_count, check_number

Numbers: TypeAlias = float | np.ndarray
_SHELL_WIDTH = 0.15  # in log radius


@dataclass(frozen=True)
class Spectrum:
    """Eigenvalues of Σ and Σ_D in a common basis, with equal ones grouped.

    The methods take arrays of λ (``ridge``) and γ (``weight``), which broadcast together.
    """

    count: np.ndarray  #: (groups,): the number of eigenvectors in each group
    mu: np.ndarray  #: the eigenvalues of Σ
    tau: np.ndarray  #: the eigenvalues of Σ_D
    energy: np.ndarray  #: the square of the target's coordinate along each eigenvector

    def _resolvent(self, ridge: Numbers, weight: Numbers) -> np.ndarray:
        return 1 / (self.mu + np.multiply.outer(weight, self.tau) + np.expand_dims(ridge, -1))

    def capacities(self, ridge: Numbers, weight: Numbers) -> tuple[np.ndarray, ...]:
        """N_V, N_D and B of Theorem 3.1.

        With G = (Σ + γΣ_D + λ)⁻¹, their squares are Tr GΣ, Tr GΣ_D and ⟨w, Gw⟩.
        """
        G = self._resolvent(ridge, weight)
        return tuple(np.sqrt(G @ (self.count * x)) for x in (self.mu, self.tau, self.energy))

    def invisible_trace(self, ridge: Numbers) -> np.ndarray:
        """Tr Σ₁(Σ₁ + λ)⁻¹, where Σ₁ is the part of Σ in the null space of D."""
        return self._resolvent(ridge, 0.0) @ (self.count * self.mu * (self.tau == 0))

    def visible_trace(self, ridge: Numbers) -> np.ndarray:
        """Tr (Σ_D + λ)⁻¹Σ₂, where Σ₂ = Σ − Σ₁."""
        return (1 / np.add.outer(ridge, self.tau)) @ (self.count * self.mu * (self.tau > 0))


def shells(dimension: int, radius: float, exact_radius: int) -> tuple[np.ndarray, np.ndarray]:
    """Group the integer lattice by radius. Return the squared radii and the counts.

    Counts are exact up to ``exact_radius``. From there to ``radius`` they are the volumes of
    thin shells, the first starting where a ball's volume equals the exact count.
    """
    line = np.bincount(np.arange(-exact_radius, exact_radius + 1) ** 2)
    count = np.ones(1)
    for _ in range(dimension):
        count = np.convolve(count, line)[: len(line)]
    squared = np.flatnonzero(count)
    if dimension == 0 or radius <= exact_radius:
        return squared.astype(float), count[squared]
    ball = math.pi ** (dimension / 2) / math.gamma(dimension / 2 + 1)
    start = math.log(count.sum() / ball) / dimension
    radii = np.exp(np.arange(start + _SHELL_WIDTH / 2, math.log(radius), _SHELL_WIDTH))
    volumes = dimension * ball * radii**dimension * _SHELL_WIDTH
    return np.r_[squared, radii**2], np.r_[count[squared], volumes]


def sobolev_spectrum(
    seen: np.ndarray, unseen: np.ndarray, dimension: int, smoothness: float, axes: int, order: int
) -> Spectrum:
    """One group for each frequency, from its squared lengths inside S and outside S."""
    size = 1.0 + seen + unseen
    mu = size**-smoothness
    tau = (4 * np.pi**2 * seen) ** order * mu
    decay = np.where(seen == 0, dimension - axes, dimension + 1)
    return Spectrum(np.ones(size.shape), mu, tau, size ** (-decay / 2))


def torus_spectrum(
    dimension: int,
    smoothness: float,
    axes: int,
    order: int = 2,
    *,
    radius: float = 1e4,
    exact_radius: int = 6,
) -> Spectrum:
    """The periodic Matérn kernel on the torus, with derivatives along a set S of ``axes`` axes.

    The eigenvalues are μ = (1 + ‖k‖²)⁻ˢ and τ = (2π‖k_S‖)^(2q) μ, where the ``order`` q is 2 for
    the partial Laplacian and 1 for the partial gradient. Sums stop at ``radius``, and integrals
    take over from exact counts at ``exact_radius``.

    The target is as rough as the RKHS allows where D is blind: there its squared coordinates fall
    as ‖k‖ to the power ``axes - dimension``, so its squared norm grows as the logarithm of
    ``radius``. Elsewhere they fall with the power ``-(dimension + 1)``.
    """
    dimension = check_count("dimension", dimension)
    axes = check_count("axes", axes, at_least=0, at_most=dimension)
    smoothness = check_number("smoothness", smoothness, above=dimension / 2 + order)
    seen, seen_count = shells(axes, radius, exact_radius)
    unseen, unseen_count = shells(dimension - axes, radius, exact_radius)
    seen, unseen = (grid.ravel() for grid in np.meshgrid(seen, unseen, indexing="ij"))
    each = sobolev_spectrum(seen, unseen, dimension, smoothness, axes, order)
    return Spectrum(np.outer(seen_count, unseen_count).ravel(), each.mu, each.tau, each.energy)
