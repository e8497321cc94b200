"""Noticing that the rows which fixed a rule do not stand for the rest.

A table here holds the inputs and the values side by side, with each column sorted on its own.
"""

from typing import NamedTuple, Self

import numpy as np

from reprolib._core.stored import record

PILOT = 2048
_KEYS = 0x5EED_0F_57BEA4  # not a seed that a user would draw the data from
_STRAYS = 18  # of a sample: about 1%, where random order would leave a few at most


def milestone(n: int, digits: int = 4) -> int:
    """n cut to its leading binary digits. Acting only at such counts makes batches irrelevant."""
    dropped = max(0, n.bit_length() - digits)
    return n >> dropped << dropped


def next_milestone(n: int) -> int:
    return milestone(n) + (1 << max(0, n.bit_length() - 4))


def pilot_size(n: int) -> int:
    """How many of n observations fix the rule. It changes under a hundred times."""
    return min(PILOT, milestone(n))


def table(X: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.sort(np.vstack([X.T, values.T])).T


def unlike(first: np.ndarray, second: np.ndarray, margin: float = 3.0) -> bool:
    """Kolmogorov and Smirnov's test on each column of two tables.

    Two samples of one law fail it with a chance of at most 2 exp(−2 margin²) for each column.
    """
    gap = margin * np.sqrt(1 / len(first) + 1 / len(second))
    levels = np.arange(0, 1 - gap, 1 / 128)
    return any(
        (A[(levels * len(A)).astype(int)] > B[((levels + gap) * (len(B) - 1e-9)).astype(int)]).any()
        for A, B in [(first, second), (second, first)]
    )


def outgrown(pilot: np.ndarray, sample: np.ndarray) -> bool:
    """Whether too many rows of a sample lie well outside the pilot, less its few extremes."""
    if len(pilot) <= _STRAYS:
        return False
    low, high = pilot[3], pilot[-4]
    slack = high / 4 - low / 4
    return bool(((sample[_STRAYS] < low - slack) | (sample[-1 - _STRAYS] > high + slack)).any())


def out_of_order(X: np.ndarray, values: np.ndarray) -> bool:
    """Whether the first or the last half, quarter, eighth, … of the rows is unlike them all."""

    def stretch(start: int, stop: int) -> np.ndarray:
        rows = np.linspace(start, stop - 1, min(stop - start, PILOT)).round().astype(int)
        return table(X[rows], values[rows])

    n, whole = len(X), stretch(0, len(X))
    lengths = [n >> halvings for halvings in range(1, n.bit_length() - 3)]
    return any(unlike(whole, stretch(0, m)) or unlike(whole, stretch(n - m, n)) for m in lengths)


@record
class Reservoir(NamedTuple):
    """A uniform sample of at most ``PILOT`` of the rows so far, in random order.

    Each position in the stream has a fixed random key, and the rows with the least keys stay.
    """

    keys: np.ndarray
    X: np.ndarray
    values: np.ndarray

    def after(self, X: np.ndarray, values: np.ndarray, start: int) -> Self:
        """The sample after more rows, which follow ``start`` others."""
        keys = np.random.Generator(np.random.PCG64(_KEYS).advance(start)).random(len(X))
        new = np.flatnonzero(keys < (self.keys[-1] if len(self.keys) == PILOT else 1))
        kept = np.argsort(np.concatenate([self.keys, keys[new]]), kind="stable")[:PILOT]
        pairs = zip(self, (keys, X, values), strict=True)
        return type(self)(*(np.concatenate([old, more[new]]).take(kept, 0) for old, more in pairs))
