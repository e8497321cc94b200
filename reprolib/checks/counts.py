"""Checks on counts of independent events. Their resolution is absolute, in a probability."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import binom

from reprolib.checks.comparison import Scale, compare, matched
from reprolib.checks.records import Check
from reprolib.checks.sampling import LEVEL, Moments, lowest_mean, replicates, tail_probability

PROBABILITY = Scale("probability")


def frequencies(
    name: str,
    counts: ArrayLike,
    trials: int,
    probabilities: ArrayLike,
    *,
    kind: str = "distribution",
    allowance: float = 0.0,
    side: str = "both",
    level: float = LEVEL,
) -> Check:
    """Each of ``counts``, out of ``trials``, is binomial with its probability ± ``allowance``."""
    counts, p = matched(name, counts, probabilities)
    if (abs(counts - counts.round()) > 1e-6).any():
        raise ValueError(f"check {name!r}: counts must be whole numbers, not shares")
    tail = tail_probability(level, counts.size, side)
    # Half a count keeps the limits off the lattice, where rounding would decide.
    fewest = binom.ppf(tail, trials, np.clip(p - allowance, 0, 1)).clip(0) - 0.5
    most = binom.isf(tail, trials, np.clip(p + allowance, 0, 1)) + 0.5
    with np.errstate(all="ignore"):
        z = (counts - trials * p) / np.sqrt(trials * p * (1 - p))
    errors = p - allowance - fewest / trials, most / trials - p - allowance
    compared = name, kind, counts / trials, p, errors, allowance, PROBABILITY
    return compare(*compared, side=side, z=z, count=int(np.min(trials)))


def bound(
    name: str, values: ArrayLike, limit: ArrayLike, *, probability: float, level: float = LEVEL
) -> Check:
    """``values`` (replicates, ...) exceed ``limit`` no more often than ``probability`` allows.

    The slack is the limit over the value, at the quantile that the bound is about.
    """
    values, limit = matched(name, replicates(values), limit)
    violations = (~(values <= limit)).sum(axis=0)
    check = frequencies(
        name, violations, len(values), probability, kind="bound", side="at_most", level=level
    )
    if np.isnan(values).any() or np.isnan(limit).any():
        return replace(check, measured=np.nan, passed=False)
    with np.errstate(all="ignore"):
        used = np.quantile(values / limit, 1 - probability, axis=0, method="higher").max()
    slack = float(1 / used) if (limit > 0).all() and 0 < used < np.inf else None
    return replace(check, note="violation rate", slack=slack)


def coverage(
    name: str,
    hits: ArrayLike,
    nominal: float,
    *,
    allowance: float = 0.0,
    side: str = "both",
    level: float = LEVEL,
) -> Check:
    """Intervals cover their target as often as ``nominal`` says.

    ``hits`` is boolean: (replicates,) for an exact binomial test, or (replicates, points) for
    the share of points covered. The points of one replicate may depend on each other in any way.
    """
    hits = replicates(hits)
    if not (np.isin(hits, (0, 1)).all() and np.all(np.less_equal(nominal, 1))):
        raise ValueError(f"check {name!r}: hits must be true or false, and nominal at most 1")
    if hits.size == len(hits):
        counted = name, hits.sum(), len(hits), nominal
        return frequencies(*counted, kind="coverage", allowance=allowance, side=side, level=level)
    shares, tail = hits.reshape(len(hits), -1).mean(axis=1), tail_probability(level, 1, side)
    found, shifts = Moments.of(shares), np.r_[0, np.geomspace(1e-4, 1e3, 60)]
    lowest, highest = lowest_mean(shares, tail, shifts), 1 - lowest_mean(1 - shares, tail, shifts)
    errors = highest - found.mean, found.mean - lowest
    compared = name, "coverage", found.mean, nominal, errors, allowance, PROBABILITY
    return compare(*compared, side=side, z=found.score(found.mean - nominal), count=found.count)
