"""How a density thins out towards the two ends of its support, which decides the small leaves."""

import math
from typing import Any

import numpy as np

from reprolib.models.laws import shift, support


class Ends:
    """A continuous ``scipy.stats`` law on an interval, in logarithms of the distance to an end.

    Distances are shares of the support. Within distance δ of an end the mass is of order δᵃ, and
    ``powers`` holds the two values of a. Each is read off the density, at the smallest distances
    where it is steady, and is continued beyond them. It is infinite where it keeps rising,
    and 0 where the density is too steep to read.
    """

    def __init__(self, distribution: Any) -> None:
        low, high = map(float, distribution.support())
        self.support = support(distribution)
        self.powers, self._tables = np.empty(2), []
        for upper, (end, inwards) in enumerate([(low, high - low), (high, low - high)]):

            def log_pdf(distance: np.ndarray, end: float = end, inwards: float = inwards) -> Any:
                return distribution.logpdf(end + inwards * distance) + math.log(abs(inwards))

            # Floating point is finer near 0, where a density may change within a tiny distance.
            size = min(max(abs(end), shift(distribution)) / abs(inwards), 1) or 1
            probes = 2.0 ** -np.arange(6, min(42 - math.log2(size), 1040), 2)
            with np.errstate(all="ignore"):
                slopes = 1 - np.diff(log_pdf(probes)) / math.log(4)
                steady = np.flatnonzero(np.abs(np.diff(slopes)) < 2e-4)
                least = probes[steady[-1] + 1 if len(steady) else -1]
                distance = np.union1d(np.geomspace(least, 0.5, 4000), np.linspace(0, 0.5, 4001)[1:])
                density = np.nan_to_num(log_pdf(distance), nan=-1e4).clip(-1e4)
            self.powers[upper] = max(round(slopes[steady[-1] + 1], 3), 0) if len(steady) else np.inf
            power, x = np.clip(self.powers[upper], 1e-3, 1e3), np.log(distance)
            steps = np.logaddexp((density + x)[1:], (density + x)[:-1]) + np.log(
                np.diff(x) / 2 + 1e-300
            )
            mass = np.logaddexp.accumulate(np.r_[density[0] + x[0] - math.log(power), steps])
            self._tables.append((power, x, density, mass))

    def _read(self, log_x: np.ndarray, upper: np.ndarray, cumulative: bool) -> np.ndarray:
        with np.errstate(all="ignore"):
            beyond = log_x > -math.log(2)  # past the middle, measure from the other end
            log_x = np.where(beyond, np.log(-np.expm1(np.minimum(log_x, -1e-300))), log_x)
            found = np.empty(log_x.shape)
            for end, (power, x, density, mass) in enumerate(self._tables):
                own = log_x[chosen := (upper ^ beyond) == end]
                slope, table = (power, mass) if cumulative else (power - 1, density)
                found[chosen] = np.interp(own, x, table) + slope * np.minimum(own - x[0], 0)
            rest = np.log(-np.expm1(np.minimum(found, -1e-12)))
        return np.where(beyond & cumulative, rest, found)

    def log_pdf(self, log_x: np.ndarray, upper: np.ndarray) -> np.ndarray:
        """The log density, at this log distance from the lower or the ``upper`` end."""
        return self._read(log_x, upper, False)

    def log_cdf(self, log_x: np.ndarray, upper: np.ndarray) -> np.ndarray:
        """The log of the mass within this log distance of that end."""
        return self._read(log_x, upper, True)

    def critical_exponent(self, alpha: float, depth: int) -> float:
        """γ_max, from the commonest kind of small leaf. The density must be positive in between.

        A cut falls within δ of an end with chance δ^α if that end is a face of the cube, and δ if
        not, and leaves a mass δᵃ. Two cuts make a slab of mass δ with chance δ^α.
        """
        chances = np.where(np.equal(self.support, (0, 1)), alpha, 1.0)
        return float(min(*(chances / self.powers.clip(1e-3)), alpha if depth > 1 else math.inf))
