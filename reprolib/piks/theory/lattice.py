"""Assumption (A6) for any operator with constant coefficients, by sums over the torus's lattice.

Since 1/(τ + λ) ≤ τ^(r−1) λ^(−r), the second trace is of order λ^(−r) when Σ μ τ^(r−1) converges
over Σ₂, and likewise the first when Σ μ^α converges over Σ₁. So each exponent is the one at which
the sum over a shell of frequencies stops growing with the shell's radius.
"""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
from scipy.optimize import brentq

from reprolib.piks.theory.spectrum import Spectrum

Terms: TypeAlias = Sequence[Mapping[tuple[int, ...], float]]  # a polynomial for each component
OCTAVES = {1: 16, 2: 11, 3: 7, 4: 5}  # the radius reached in each dimension is 2 to this power


def symbols(operator: Terms, k: Sequence[np.ndarray]) -> np.ndarray:
    """Σₐ cₐ (2πik)ᵃ for each component, at frequencies given by axis. Mere rounding becomes 0."""
    rows = []
    for component in operator:
        parts, size = [0 * sum(k, 0.0), 0 * sum(k, 0.0)], 0.0
        for index, c in component.items():
            term = c * (-1) ** (sum(index) // 2)
            for axis, count in zip(k, index, strict=True):
                term = term * (2 * np.pi * axis) ** count if count else term
            parts[sum(index) % 2] += term
            size = size + np.abs(term)
        real, imaginary = (part * (np.abs(part) > 1e-14 * size) for part in parts)
        rows.append(real + 1j * imaginary)
    return np.array(rows)


def _balance(operator: Terms) -> float:
    """About the frequency beyond which no term is dwarfed by one of its own or of lower order."""
    terms = [(sum(a), abs(c) * (2 * np.pi) ** sum(a)) for part in operator for a, c in part.items()]
    pairs = ((q, p, b / c) for q, c in terms for p, b in terms if p <= q and q)
    return max((x ** (1 / (q - p)) if p < q else x ** (1 / q) / 4 for q, p, x in pairs), default=0)


class Lattice:
    """Every frequency out to a large ``radius``, grouped by its length and by D's gain there.

    For each group, ``count`` is its number of frequencies, ``size`` is 1 + ‖k‖², and ``gain`` is
    τ / μ. The kernel is the periodic Matérn one, with μ = size^(−``smoothness``).
    A ``coarse`` lattice has half the radius and groups twice as wide, which shows a result's error.
    ``is_balanced`` says that no small coefficient first matters in the outer shells.
    """

    def __init__(
        self, operator: Terms, dimension: int, smoothness: float, coarse: bool = False
    ) -> None:
        self.dimension, self.smoothness = dimension, smoothness
        self.radius = radius = 2 ** (OCTAVES[dimension] - coarse)
        fineness = 2 - coarse
        line, totals = np.arange(-radius, radius + 1.0), np.zeros((3, 140 * 1024))
        for first in np.array_split(line[radius:], 16):  # k and −k are alike
            k = np.ix_(first, *[line] * (dimension - 1))
            size = sum((axis**2 for axis in k), np.ones(1))
            inside = size <= radius**2
            gain = (np.abs(symbols(operator, k)) ** 2).sum(axis=0)[inside]
            count = np.broadcast_to(1 + (k[0] > 0), inside.shape)[inside]
            log_size, log_gain = np.log2(size[inside]), np.log2(np.where(gain > 0, gain, 1))
            level = np.where(gain > 0, (0.75 * fineness * log_gain + 300).clip(1, 1023), 0)
            group = 1024 * (2 * fineness * log_size).astype(int) + level.astype(int)
            for total, value in zip(totals, (1, log_size, log_gain), strict=True):
                total += np.bincount(group, count * value, len(total))
        groups = np.flatnonzero(totals[0])
        self.count = totals[0, groups]
        self.size, gain = 2 ** (totals[1:, groups] / self.count)
        self.gain = gain * (groups % 1024 > 0)
        self.is_balanced = _balance(operator) <= 2 ** ((OCTAVES[dimension] - 3) // 2)

    def exponents(self) -> tuple[float, float]:
        """(α, r) as the outer shells show them, which may be far from their limits."""
        last, width = int(np.log2(self.radius)), OCTAVES[self.dimension] // 2 + 1
        shell, hidden = (np.log2(self.size) / 2).astype(int), self.gain == 0
        mu, gain = self.size**-self.smoothness, np.where(hidden, 1, self.gain)

        def slope(sums: np.ndarray) -> float:
            return np.polyfit(range(width), np.log2(sums[last - width : last] + 1e-300), 1)[0]

        def growth(r: float) -> float:
            return slope(np.bincount(shell, self.count * ~hidden * mu**r * gain ** (r - 1)))

        r = 0.0 if growth(0) <= 0 else 1.0 if growth(1) >= 0 else brentq(growth, 0, 1)
        null = slope(np.bincount(shell, self.count * hidden).cumsum().clip(1))
        return float(null / (2 * self.smoothness)), float(r)

    def spectrum(self, hidden: int | None = None) -> Spectrum:
        """With the target of :func:`torus_spectrum`, for a null space of ``hidden`` dimensions.

        The default is the most that there can be.
        """
        mu, hidden = self.size**-self.smoothness, self.dimension - 1 if hidden is None else hidden
        decay = np.where(self.gain == 0, hidden, self.dimension + 1)
        return Spectrum(self.count, mu, self.gain * mu, self.size ** (-decay / 2))
