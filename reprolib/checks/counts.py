"""Checks on counts of independent events, with exact binomial limits."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.stats import binom

from reprolib.checks.comparison import LEVEL, compare, numbers, replicates, tail_probability
from reprolib.checks.records import Check


def frequencies(
    name: str,
    counts: Any,
    trials: int,
    probabilities: Any,
    *,
    kind: str = "distribution",
    allowance: float = 0.0,
    side: str = "both",
    level: float = LEVEL,
) -> Check:
    """Each of ``counts``, out of ``trials``, is binomial with its probability ± ``allowance``."""
    counts, p = np.broadcast_arrays(numbers(counts), numbers(probabilities))
    tail = tail_probability(level, counts.size, side)
    # Half a count keeps the limits off the lattice, where rounding would decide.
    fewest = binom.ppf(tail, trials, np.clip(p - allowance, 0, 1)).clip(0) - 0.5
    most = binom.isf(tail, trials, np.clip(p + allowance, 0, 1)) + 0.5
    with np.errstate(all="ignore"):
        z = (counts - trials * p) / np.sqrt(trials * p * (1 - p))
    below, above = p - fewest / trials, most / trials - p
    return compare(name, kind, counts / trials, p, below, above, side=side, z=z)


def bound(name: str, values: Any, limit: Any, *, probability: float, level: float = LEVEL) -> Check:
    """``values`` (replicates, ...) exceed ``limit`` no more often than ``probability`` allows.

    The note gives the slack: the limit over the value, at the quantile that the bound is about.
    """
    values, limit = np.broadcast_arrays(replicates(values), numbers(limit))
    violations = (~(values <= limit)).sum(axis=0)
    check = frequencies(
        name, violations, len(values), probability, kind="bound", side="at_most", level=level
    )
    with np.errstate(all="ignore"):
        slack = 1 / np.quantile(values / limit, 1 - probability, axis=0, method="higher").max()
    if np.isnan(values).any() or np.isnan(limit).any():
        return replace(check, measured=np.nan, passed=False)
    return replace(check, note=f"violation rate; bound over quantile {slack:.3g}")


def coverage(
    name: str,
    hits: Any,
    nominal: float,
    *,
    allowance: float = 0.0,
    side: str = "both",
    level: float = LEVEL,
) -> Check:
    """Intervals cover their target as often as ``nominal`` says.

    ``hits`` is boolean: (replicates,) for an exact binomial test, or (replicates, points) for
    the share of points covered. Points of one replicate are dependent, so they count as a
    smaller number of independent ones, found from the share's spread over replicates (Kish).
    """
    hits = replicates(hits)
    if not np.isin(hits, (0, 1)).all():
        raise ValueError(f"check {name!r}: hits must be true or false")
    options: dict[str, Any] = dict(kind="coverage", side=side, level=level)
    if hits.ndim == 1:
        return frequencies(name, hits.sum(), len(hits), nominal, allowance=allowance, **options)
    shares = hits.reshape(len(hits), -1).mean(axis=1)
    average, spread = shares.mean(), shares.var(ddof=1)
    effective = len(hits) * average * (1 - average) / spread if spread > 0 else len(hits)
    trials = int(np.clip(effective, len(hits), hits.size))
    return frequencies(name, average * trials, trials, nominal, allowance=allowance, **options)
