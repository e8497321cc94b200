"""Checks on Monte Carlo averages. Samples hold independent replicates along their first axis.

Each tolerance is a quantile at ``level``, shared among the quantities compared, plus an
``allowance`` for finite-n bias that the caller states. ``side`` is ``"both"``, ``"at_most"``
or ``"at_least"``.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from reprolib.checks.comparison import Unit, compare, numbers, on_host, scale_of
from reprolib.checks.records import Check
from reprolib.checks.sampling import (
    LEVEL,
    ROUNDING,
    Moments,
    lowest_mean,
    normal_score,
    replicates,
    tail_probability,
)


def estimate(
    name: str,
    measured: ArrayLike,
    std_error: ArrayLike,
    expected: ArrayLike,
    *,
    kind: str = "distribution",
    dof: float = np.inf,
    allowance: ArrayLike = 0.0,
    side: str = "both",
    level: float = LEVEL,
    unit: Unit = None,
) -> Check:
    """Estimates with known standard errors, on ``dof`` degrees of freedom, match their oracle.

    ``unit`` is as in :func:`mean`. An oracle of zero needs one, or else a finite ``dof``.
    """
    gap, std_error = np.broadcast_arrays(numbers(measured) - numbers(expected), numbers(std_error))
    if (std_error < 0).any():
        raise ValueError(f"check {name!r}: std_error must not be negative")
    error = -stdtrit(dof, tail_probability(level, gap.size, side)) * std_error
    with np.errstate(all="ignore"):
        z = normal_score(gap / std_error, dof)
    scale = scale_of(unit, expected, std_error * (np.sqrt(dof + 1) if dof < np.inf else 0))
    return compare(name, kind, measured, expected, (error, error), allowance, scale, side=side, z=z)


def mean(
    name: str,
    samples: ArrayLike,
    expected: ArrayLike,
    *,
    kind: str = "distribution",
    allowance: ArrayLike = 0.0,
    side: str = "both",
    level: float = LEVEL,
    unit: Unit = None,
) -> Check:
    """The samples have the ``expected`` mean, up to an absolute ``allowance``.

    The resolution is relative to ``expected`` or, where that is zero, to the samples' spread.
    ``unit`` names another measure: ``"spread"``, for an oracle that is small against the spread;
    a number, such as the size of two things whose difference is tested; or ``"exponent"``,
    ``"correlation"`` or ``"probability"``, which are absolute.
    """
    found, expected = Moments.of(replicates(samples)), numbers(expected)
    gap = found.mean - expected
    tail = tail_probability(level, gap.size, side)
    unseen = found.unseen(tail, expected, events=on_host(samples).dtype == bool)
    below, above = (error + unseen for error in found.errors(tail))
    scale = scale_of(unit, expected, found.spread)
    compared = name, kind, found.mean, expected, (below, above), allowance, scale
    return compare(*compared, side=side, z=found.score(gap), count=found.count)


def paired(
    name: str,
    samples: ArrayLike,
    expected: ArrayLike,
    *,
    companion: ArrayLike,
    known: ArrayLike,
    kind: str = "distribution",
    allowance: ArrayLike = 0.0,
    side: str = "both",
    level: float = LEVEL,
    unit: Unit = None,
) -> Check:
    """:func:`mean`, sharpened by a ``companion`` of each sample whose mean is exactly ``known``.

    It tests samples − β (companion − known), which has the same mean and less spread: a control
    variate. Each half of the replicates takes the slope β from the other, so that it adds no
    bias. For a second moment, pair the squared error with the square of its linear term.
    """
    samples, companion = replicates(samples, 4), replicates(companion, 4)
    if samples.shape != companion.shape:
        raise ValueError(f"check {name!r}: companion must have the samples' shape {samples.shape}")
    centred, adjusted = companion - numbers(known), samples.copy()
    for half in (0, 1):
        x, y = (a[1 - half :: 2] - a[1 - half :: 2].mean(axis=0) for a in (centred, samples))
        slope = (x * y).sum(axis=0) / np.maximum((x * x).sum(axis=0), 1e-300)
        adjusted[half::2] -= slope * centred[half::2]
    rounding = ROUNDING * abs(samples).max(axis=0)
    # Counts that match their companion in every replicate may yet part from it in rarer ones.
    unpaired = (np.ptp(adjusted, axis=0) <= rounding) & (samples % 1 == 0).all(axis=0)
    adjusted, allowance = np.where(unpaired, samples, adjusted), numbers(allowance) + rounding
    unit = scale_of(unit, expected, samples.std(axis=0, ddof=1))  # the spread before pairing
    check = mean(
        name, adjusted, expected, kind=kind, allowance=allowance, side=side, level=level, unit=unit
    )
    return replace(check, note="paired")


def rate(
    name: str,
    samples: ArrayLike,
    exact: ArrayLike,
    *,
    kind: str = "rate",
    allowance: ArrayLike = 0.0,
    side: str = "both",
    level: float = LEVEL,
) -> Check:
    """Non-negative samples (replicates, sizes), such as squared errors, have mean ``exact``.

    ``allowance`` and the resolution are relative.
    """
    samples, exact, allowance = replicates(samples), numbers(exact), numbers(allowance)
    if (samples < 0).any():
        raise ValueError(f"check {name!r}: samples must not be negative; use mean() instead")
    found = Moments.of(samples)
    tail = tail_probability(level, (found.mean - exact).size, side)
    average = np.where(found.mean > 0, found.mean, 1)
    # With cv = spread / mean, we take the skewness to be at least cv², and a gamma law's 2 cv.
    cv = found.spread / average
    up, down = (error / average for error in found.errors(tail, cv * np.maximum(2, cv)))
    low, size = 1 - down, exact.clip(0)
    if (low < 0.7).any():  # with few replicates, the limit that holds for every law is the tighter
        low = np.fmax(low, lowest_mean(samples / average, tail, np.array([0.3, 1])))
    # The true mean lies within low and 1 + up times the samples', and the allowance widens that.
    with np.errstate(all="ignore"):
        below = np.where(np.isinf(up), np.inf, 1 - 1 / (1 + up) / (1 + allowance))
        above = np.where(np.isinf(down), np.inf, (1 + allowance) / np.maximum(low, ROUNDING) - 1)
        errors = [size * (each - allowance) + found.unseen(tail, exact) for each in (below, above)]
        z = found.score(3 * found.mean * (1 - np.cbrt(exact / found.mean)))
    compared = name, kind, found.mean, exact, errors, allowance * size, scale_of(None, exact)
    return compare(*compared, side=side, z=z, count=found.count)
