"""A uniform sample of the rows so far, and the counts of rows at which a rule may change."""

import numpy as np

from reprolib._core.validation import location_and_scale

PILOT = 2048
_RARE = 32  # rows that tell what a flag does
_MIXTURES, _UNLIKE = 3, 4.5  # samples differ if they are this many standard errors apart
_SEED = 0x5EED_0F_57BEA4  # not one that a user would draw the data from


def milestone(n: int, digits: int = 6) -> int:
    """n cut to its leading binary digits. Acting only at these makes batches irrelevant."""
    dropped = max(0, n.bit_length() - digits)
    return n >> dropped << dropped


def pilot_size(n: int) -> int:
    """How many of n observations fix a first rule. It changes under a hundred times."""
    return min(PILOT, milestone(n, digits=4))


def refilled(sample: np.ndarray, rows: np.ndarray, start: int) -> np.ndarray:
    """A ``sample`` of at most ``PILOT`` of ``start`` rows, after these further ``rows``.

    This is Vitter's algorithm R. Row n draws a place from 1 to n, and takes it if the sample has
    such a place. The draw depends on n alone.
    """
    n = np.arange(start + 1.0, start + len(rows) + 1)
    places = n * np.random.Generator(np.random.PCG64(_SEED).advance(start)).random(len(n))
    taken = np.flatnonzero((places < PILOT) & (n > PILOT))
    sample = np.concatenate([sample, rows[: PILOT - len(sample)]])
    sample[places[taken].astype(int)] = rows[taken]
    return sample


def sampled(n: int) -> np.ndarray:
    """The positions of the rows that the sample holds after n."""
    return refilled(np.arange(0), np.arange(n), 0)


def with_rare_rows(X: np.ndarray) -> np.ndarray:
    """The :func:`sampled` positions, and a few more for each column that hardly varies in those."""
    rows = sampled(len(X))
    usual = np.median(X[rows], axis=0)
    dull = (X[rows] != usual).sum(axis=0) < _RARE
    rare = [np.flatnonzero(X[:, j] != usual[j])[:_RARE] for j in np.flatnonzero(dull)]
    return np.r_[rows, np.setdiff1d(np.concatenate([rows, *rare]), rows)[:PILOT]]


def alike(old: np.ndarray, new: np.ndarray) -> bool:
    """Whether two samples show one law, in each column and in a few mixtures of the columns.

    This is Kolmogorov's test on the arcsine scale, where a change in a tail counts as much as one
    in the middle. A column that is constant in only one of them is a change too.
    """
    tables = np.asfortranarray(old), np.asfortranarray(new)
    if not len(old) or np.ptp([(table == table[0]).all(axis=0) * 1 for table in tables], 0).any():
        return False
    centre, scale = location_and_scale(tables[0])
    mixtures = np.random.default_rng(_SEED).normal(size=(_MIXTURES, old.shape[1]))
    with np.errstate(over="ignore"):
        rows = [np.r_[t.T, mixtures @ ((t - centre) / scale).clip(-3, 3).T] for t in tables]
    marks = np.rint((len(old) - 1) * np.sin(np.linspace(0, np.pi / 2, 64)) ** 2).astype(int)
    shares = [
        [column.searchsorted(first[marks], "right") / len(column) for column in (first, second)]
        for first, second in zip(*map(np.sort, rows), strict=True)
    ]
    gap = np.ptp(2 * np.arcsin(np.sqrt(shares)), axis=1).max()
    return bool(gap < _UNLIKE * np.sqrt(1 / len(old) + 1 / len(new)))
