"""Samples and populations, as measures on finitely many inputs called atoms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from reprolib._core.backend import Array, to_device
from reprolib._core.validation import check_count
from reprolib.boosting.theory.trees import as_points


@dataclass(frozen=True)
class Measure:
    """All that boosting needs of a law P, since both losses' gradients are affine in y.

    ``mass`` is P(x = atom) and ``total`` is P[y · 1{x = atom}], both of shape (..., atoms).
    An atom with no mass is a query point: functions are followed there, and it moves nothing.
    """

    mass: Array
    total: Array

    @classmethod
    def sample(cls, y: ArrayLike, queries: int = 0) -> "Measure":
        """The empirical measure with targets (..., n), followed by ``queries`` massless atoms."""
        y = np.asarray(y, dtype=float)
        padding = [(0, 0)] * (y.ndim - 1) + [(0, queries)]
        return cls(np.pad(np.ones_like(y), padding) / y.shape[-1], np.pad(y, padding) / y.shape[-1])

    def __sub__(self, other: "Measure") -> "Measure":
        return Measure(self.mass - other.mass, self.total - other.total)

    def on_device(self) -> "Measure":
        """The same measure on the active backend."""
        return Measure(to_device(self.mass), to_device(self.total))


@dataclass(frozen=True)
class DiscreteLaw:
    """A law with finitely many inputs: bins, or the nodes of a quadrature rule.

    ``mass`` and ``mean`` = E[Y | atom] are host arrays (atoms,). Y is normal with standard
    deviation ``noise``, at all atoms or at each, or is 0 or 1 when ``noise`` is None.
    """

    mass: np.ndarray
    mean: np.ndarray
    noise: float | np.ndarray | None = None

    def __post_init__(self) -> None:
        if (self.mass < 0).any() or not abs(self.mass.sum() - 1) < 1e-9:
            raise ValueError("mass must be non-negative and sum to 1")
        if self.noise is None and not ((self.mean >= 0) & (self.mean <= 1)).all():
            raise ValueError("mean must lie from 0 to 1 for binary targets; else give noise")

    @property
    def measure(self) -> Measure:
        """The population as a forest takes it."""
        return Measure(self.mass, self.mass * self.mean)

    @property
    def variance(self) -> np.ndarray:
        """Var(Y | atom)."""
        if self.noise is None:
            return self.mean * (1 - self.mean)
        return np.full_like(self.mean, self.noise**2)

    def draw(self, rngs: Sequence[np.random.Generator], n: int) -> Measure:
        """One empirical measure of n observations for each generator, at a cost free of n."""
        n, live = check_count("n", n), self.mass > 0
        mass, mean = self.mass[live] / self.mass.sum(), self.mean[live]
        counts, sums = np.zeros((2, len(rngs), len(self.mass)))
        for row, rng in enumerate(rngs):
            counts[row, live] = count = rng.multinomial(n, mass)
            if self.noise is None:
                sums[row, live] = rng.binomial(count, mean)
            else:
                sums[row, live] = rng.normal(
                    count * mean, np.sqrt(self.variance[live]) * count**0.5
                )
        return Measure(counts / n, sums / n)


class Bins:
    """Uniform inputs on the unit cube, as atoms: the centres of a grid's cells, then ``queries``.

    Every axis is cut at ``edges``, which are in any order and include 0 and 1.
    """

    def __init__(self, edges: ArrayLike, queries: ArrayLike) -> None:
        edges, queries = np.unique(edges), as_points(queries)
        if (edges[0], edges[-1]) != (0, 1):
            raise ValueError("edges must run from 0 to 1")
        self._edges = [edges] * queries.shape[1]
        cells = np.array(list(np.ndindex(*[len(edges) - 1] * queries.shape[1])))
        self.atoms = np.r_[(edges[cells] + edges[cells + 1]) / 2, queries]
        self.queries = slice(len(cells), None)
        self._padding = 0, len(queries)
        self._mass = np.pad(np.diff(edges)[cells].prod(axis=1), self._padding)

    def population(
        self, mean: Callable[..., np.ndarray], noise: float | None = None
    ) -> DiscreteLaw:
        """The law in which E[Y | x] is ``mean(x₁, x₂, …)``."""
        return DiscreteLaw(self._mass, mean(*self.atoms.T), noise)

    def measure(self, x: ArrayLike, y: ArrayLike) -> Measure:
        """The empirical measure of one sample, with each input moved to its cell's centre."""
        sums = (np.histogramdd(as_points(x), self._edges, weights=w)[0] for w in (None, y))
        return Measure(*(np.pad(s.ravel(), self._padding) / np.size(y) for s in sums))
