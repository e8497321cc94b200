"""The law of a fit's error at each n, from very many linear terms and a few fits.

In units of the limit's standard deviation, √n times the error is L + remainder. The linear term L
is a sum of n influences over √n, so it is cheap to draw. A band's half-width is close to z · s,
where s is the standard deviation of those influences. Fits are needed only for what is left.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import ndtr

GRID = np.linspace(-3.2, 3.2, 129)  # where distribution functions are compared


class Terms(NamedTuple):
    """L and s for each of many samples of one size."""

    linear: np.ndarray
    spread: np.ndarray

    @classmethod
    def of(cls, influences: np.ndarray) -> "Terms":
        """From the influences (..., n) of the rows of each sample."""
        size = influences.shape[-1]
        return cls(influences.sum(axis=-1) / size**0.5, influences.std(axis=-1, ddof=1))

    def _features(self) -> np.ndarray:
        L, log_s = self.linear.clip(-3, 3), np.log(self.spread.clip(0.1, 3))
        return np.array([np.ones_like(L), L, L * L, log_s])

    def like(self, rng: Generator, fitted: "Terms", values: np.ndarray) -> np.ndarray:
        """For each of these samples, values (k, samples) such as those that were ``fitted`` had.

        They are a regression on 1, L, L² and log s, plus the residuals of a fit chosen at random.
        """
        slopes = np.linalg.lstsq(fitted._features().T, values.T, rcond=1e-3)[0].T
        residuals, count = values - slopes @ fitted._features(), len(fitted.linear)
        residuals *= np.sqrt(count / (count - slopes.shape[1]))
        drawn = rng.integers(count, size=len(self.linear))
        return slopes @ self._features() + residuals.take(drawn, axis=1)


def linear_terms(rng: Generator, influences: np.ndarray, sizes: np.ndarray) -> dict[int, Terms]:
    """Terms at these powers of two, for as many samples as there are ``influences``.

    Two samples of one size make one of the next, so the cost does not grow with n.
    """
    sums, squares, found = influences - influences.mean(), influences**2, {}
    for size in (2 ** np.arange(1, int(max(sizes)).bit_length())).tolist():
        other = rng.permutation(len(sums))
        sums, squares = sums + sums[other], squares + squares[other]
        sums -= sums.mean()  # any offset would double at each step
        if size in sizes:
            variance = (squares - sums**2 / size).clip(0) / (size - 1)
            found[size] = Terms(sums / size**0.5, np.sqrt(variance))
    return found


def normal_gaps(errors: np.ndarray) -> np.ndarray:
    """The errors' distribution function less the normal one, on a grid.

    The largest gap in size is Kolmogorov's distance.
    """
    cell = np.ceil((errors - GRID[0]) / (GRID[1] - GRID[0])).clip(0, len(GRID)).astype(int)
    return np.bincount(cell, minlength=len(GRID) + 1).cumsum()[:-1] / len(errors) - ndtr(GRID)


def first_size(sizes: np.ndarray, excess: np.ndarray) -> float:
    """The whole number from which ``excess`` stays at or under 0, with lines between log sizes."""
    if not excess[-1] <= 0:
        return np.inf
    k = np.flatnonzero(np.r_[True, ~(excess <= 0)])[-1]
    pair = [k, max(k - 1, 0)]
    return float(np.ceil(np.exp(np.interp(0, excess[pair], np.log(sizes[pair]))) - 1e-9))
