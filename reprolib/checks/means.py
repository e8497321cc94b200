"""Checks on Monte Carlo averages. Samples hold independent replicates along their first axis.

Each tolerance is a quantile at ``level``, shared among the quantities compared, plus an
``allowance`` for finite-n bias that the caller states. ``side`` is ``"both"``, ``"at_most"``
or ``"at_least"``.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from reprolib.checks.comparison import LEVEL, compare, numbers, replicates, tail_probability
from reprolib.checks.exact import slope_weights
from reprolib.checks.records import Check


def _normal_score(t: np.ndarray, dof: float) -> np.ndarray:
    """The normal score with the tail probability of Student's t."""
    return -np.sign(t) * ndtri(np.maximum(stdtr(dof, -np.abs(t)), 1e-300))


def estimate(
    name: str,
    measured: Any,
    std_error: Any,
    expected: Any,
    *,
    kind: str = "distribution",
    dof: float = np.inf,
    allowance: Any = 0.0,
    side: str = "both",
    level: float = LEVEL,
) -> Check:
    """Estimates with known standard errors, on ``dof`` degrees of freedom, match their oracle."""
    gap, std_error = np.broadcast_arrays(numbers(measured) - numbers(expected), numbers(std_error))
    tolerance = -stdtrit(dof, tail_probability(level, gap.size, side)) * std_error
    tolerance = tolerance + numbers(allowance)
    with np.errstate(all="ignore"):
        z = _normal_score(gap / std_error, dof)
    return compare(name, kind, measured, expected, tolerance, tolerance, side=side, z=z)


def mean(
    name: str,
    samples: Any,
    expected: Any,
    *,
    kind: str = "distribution",
    allowance: Any = 0.0,
    side: str = "both",
    level: float = LEVEL,
) -> Check:
    """The mean of roughly symmetric samples matches ``expected``, by Student's t."""
    samples = replicates(samples)
    std_error = samples.std(axis=0, ddof=1) / np.sqrt(len(samples))
    options = dict(kind=kind, dof=len(samples) - 1, allowance=allowance, side=side, level=level)
    return estimate(name, samples.mean(axis=0), std_error, expected, **options)  # type: ignore


def rate(
    name: str,
    samples: Any,
    exact: Any,
    *,
    kind: str = "rate",
    allowance: Any = 0.0,
    side: str = "both",
    level: float = LEVEL,
) -> Check:
    """Non-negative samples (replicates, sizes), such as squared errors, have mean ``exact``.

    ``allowance`` is relative. Such means are skewed, so Student's test is applied to the cube
    root of mean / exact, which is close to normal (Wilson and Hilferty).
    """
    samples = replicates(samples)
    if (samples < 0).any():
        raise ValueError(f"check {name!r}: samples must not be negative; use mean() instead")
    average, exact = np.broadcast_arrays(samples.mean(axis=0), numbers(exact))
    dof, allowance = len(samples) - 1, numbers(allowance)
    with np.errstate(all="ignore"):
        relative = samples / np.where(average > 0, average, 1)
        root_error = relative.std(axis=0, ddof=1) / np.sqrt(len(samples)) / 3
        z = _normal_score((np.cbrt(average / exact) - 1) / root_error, dof)
    reach = -stdtrit(dof, tail_probability(level, average.size, side)) * root_error
    below = exact * (1 - (1 - reach) ** 3 / (1 + allowance))
    above = exact * ((1 + reach) ** 3 * (1 + allowance) - 1)
    return compare(name, kind, average, exact, below, above, side=side, z=z)


def fit_slope(sizes: Any, samples: Any) -> tuple[float, float]:
    """The log-log slope of the mean of samples (replicates, sizes), and its standard error.

    The error is by the delta method, and allows a replicate to share data between sizes.
    """
    samples, weights = replicates(samples), slope_weights(sizes)
    average = samples.mean(axis=0)
    influence = (samples / average) @ weights
    return float(np.log(average) @ weights), float(influence.std(ddof=1) / np.sqrt(len(samples)))


def slope(
    name: str,
    sizes: Any,
    samples: Any,
    expected: float,
    *,
    allowance: float = 0.0,
    side: str = "both",
    level: float = LEVEL,
) -> Check:
    """The mean of samples (replicates, sizes) has log-log slope ``expected``."""
    measured, std_error = fit_slope(sizes, samples)
    options = dict(kind="rate", dof=len(samples) - 1, allowance=allowance, side=side, level=level)
    check = estimate(name, measured, std_error, expected, **options)  # type: ignore
    return replace(check, note="slope")
