"""Samples and populations, as measures on finitely many inputs called atoms."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reprolib.backend import Array, to_device
from reprolib.validation import check_count


@dataclass(frozen=True)
class Measure:
    """All that boosting needs of a law P, since both losses' gradients are affine in y.

    ``mass`` is P(x = atom) and ``total`` is P[y · 1{x = atom}], both of shape (..., atoms).
    An atom with no mass is a query point: functions are followed there, and it moves nothing.
    """

    mass: Array
    total: Array

    @classmethod
    def sample(cls, y: Any, queries: int = 0) -> "Measure":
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
class Population:
    """A law with finitely many inputs: bins, or the nodes of a quadrature rule.

    ``mass`` and ``mean`` = E[Y | atom] are host arrays (atoms,). Y is normal with standard
    deviation ``noise``, or is 0 or 1 when ``noise`` is None.
    """

    mass: np.ndarray
    mean: np.ndarray
    noise: float | None = None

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
                sums[row, live] = rng.normal(count * mean, self.noise * np.sqrt(count))
        return Measure(counts / n, sums / n)
