"""A uniform sample of the rows so far, and the counts of rows at which a rule may change."""

from collections.abc import Iterator

import numpy as np

PILOT = 2048
_SEED = 0x5EED_0F_57BEA4  # not one that a user would draw the data from


def milestone(n: int, digits: int = 6) -> int:
    """n cut to its leading binary digits. Acting only at these makes batches irrelevant."""
    dropped = max(0, n.bit_length() - digits)
    return n >> dropped << dropped


def pilot_size(n: int) -> int:
    """How many of n observations fix a first rule. It changes under a hundred times."""
    return min(PILOT, milestone(n, digits=4))


def refilled(
    samples: tuple[np.ndarray, ...], tables: tuple[np.ndarray, ...], start: int
) -> Iterator[np.ndarray]:
    """Samples of at most ``PILOT`` of ``start`` rows, after the further rows in the ``tables``.

    This is Vitter's algorithm R. Row n draws a place from 1 to n, and takes it if the sample has
    such a place. The draw depends on n alone.
    """
    n = np.arange(start + 1.0, start + len(tables[0]) + 1)
    places = n * np.random.Generator(np.random.PCG64(_SEED).advance(start)).random(len(n))
    taken = np.flatnonzero((places < PILOT) & (n > PILOT))
    for old, rows in zip(samples, tables, strict=True):
        sample = np.concatenate([old, rows[: PILOT - len(old)]])
        sample[places[taken].astype(int)] = rows[taken]
        yield sample


def sampled(n: int) -> np.ndarray:
    """The positions of the rows that the sample holds after n."""
    return next(refilled((np.arange(0),), (np.arange(n),), 0))
