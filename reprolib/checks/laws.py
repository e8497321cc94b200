"""Checks on a whole law, or on its quantiles. They hold for every law, with atoms or without."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from scipy.special import ndtri

from reprolib.checks.comparison import Scale, Unit, compare, numbers, scale_of
from reprolib.checks.records import Check
from reprolib.checks.sampling import LEVEL, ROUNDING, replicates, tail_probability

Function = Callable[[np.ndarray], ArrayLike]
_critical_distance = cache(stats.kstwo.isf)


def _ordered(name: str, samples: ArrayLike) -> np.ndarray:
    samples = replicates(samples)
    if samples.ndim != 1:
        raise ValueError(f"check {name!r}: samples must be one number for each replicate")
    return np.sort(samples)


def _invert(cdf: Function, low: float, high: float, p: np.ndarray) -> np.ndarray:
    """The law's quantiles, by bisection from a guess at their range."""
    for step in (high - low or 1.0) * 2.0 ** np.arange(60):
        wider = numbers(cdf(np.array([low, high]))) * [1, -1] > [p.min(), -p.max()]
        if not wider.any():
            break
        low, high = low - step * wider[0], high + step * wider[1]
    x = np.full(p.shape, float(low))
    for step in (high - low) / 2.0 ** np.arange(1, 45):
        x += step * (numbers(cdf(x + step)) < p)
    return x


def _kolmogorov(
    name: str, distance: float, size: int, quantiles: Function, allowance: float, level: float
) -> Check:
    """Test a Kolmogorov distance, and find the change of scale that would use up its tolerance.

    Stretching a law about c moves its cdf by d once (Q(p + d) − c) / (Q(p) − c) is reached for
    some p. The resolution is the coarser of the stretches about zero and about the median. The
    least stretch moves an atom, so a law with atoms has its resolution in a probability.
    """
    error = _critical_distance(tail_probability(level, 1, "at_most"), size)
    z = -ndtri(np.clip(stats.kstwo.sf(distance, size), 1e-300, 1))
    compared = name, "distribution", distance, 0, (0, error), allowance, Scale("probability")
    check = compare(*compared, side="at_most", z=z, note="Kolmogorov distance", count=size)
    if not check.tolerance < 0.3:
        return check
    p = np.linspace(0.01, 0.99 - check.tolerance, 40)
    q = numbers(quantiles(np.r_[0.5, p, p + allowance, p + check.tolerance]))
    median, q = q[0], q[1:].reshape(3, -1)
    if not ((np.diff(q[0]) > 0).all() and (q[2] > q[0]).all()):
        return check
    with np.errstate(all="ignore"):
        logs = np.array([np.log((q[1:] - c) / (q[0] - c)) for c in (0, median)])
    fixed, total = np.expm1(np.fmin.reduce(abs(logs), axis=2).max(axis=0))
    return replace(check, widths={"relative": np.array([[total - fixed, fixed]])})


def distribution(
    name: str, samples: ArrayLike, cdf: Function, *, allowance: float = 0.0, level: float = LEVEL
) -> Check:
    """Scalar samples follow ``cdf``, up to an ``allowance`` in Kolmogorov's distance.

    The resolution is the relative change of the law's scale that the test rejects. For a law
    with atoms, it is the tolerance itself, in a probability.
    """
    x = _ordered(name, samples)
    steps, finite = np.arange(len(x) + 1) / len(x), np.nan_to_num(x, posinf=0, neginf=0)
    # Step to either side of an atom: past rounding, but never across a real part of the law.
    rounding = ROUNDING * (abs(finite) + np.median(abs(finite)))
    nudge = np.minimum(rounding, 1e-6 * np.ptp(finite) or np.inf) + np.spacing(abs(finite) + 1e-280)
    gaps = steps[1:] - numbers(cdf(x + nudge)), numbers(cdf(x - nudge)) - steps[:-1]
    quantiles = partial(_invert, cdf, finite.min(), finite.max())
    return _kolmogorov(name, np.max(gaps), len(x), quantiles, allowance, level)


def two_sample(
    name: str,
    samples: ArrayLike,
    reference: ArrayLike,
    *,
    allowance: float = 0.0,
    level: float = LEVEL,
) -> Check:
    """Two independent sets of scalar samples follow one law: :func:`distribution` without a cdf."""
    x, y = _ordered(name, samples), _ordered(name, reference)
    distance = stats.ks_2samp(x, y, method="asymp").statistic
    size = len(x) * len(y) // (len(x) + len(y))
    check = _kolmogorov(name, distance, size, partial(np.quantile, y), allowance, level)
    return replace(check, replicates=len(x))


def quantile(
    name: str,
    samples: ArrayLike,
    probability: ArrayLike,
    expected: ArrayLike,
    *,
    allowance: ArrayLike = 0.0,
    side: str = "both",
    level: float = LEVEL,
    unit: Unit = None,
) -> Check:
    """Scalar samples have the ``expected`` quantile at each ``probability``.

    The limits are order statistics, at binomial ranks. ``allowance`` is absolute, and ``unit``
    is as in :func:`mean`, with the interquartile range / 1.349 as the spread.
    """
    x, p = _ordered(name, samples), numbers(probability)
    if not ((p > 0) & (p < 1)).all():
        raise ValueError(f"check {name!r}: probability must lie between 0 and 1")
    ranks, tail = stats.binom(len(x), p), tail_probability(level, p.size, side)
    ends, measured = np.r_[-np.inf, x, np.inf], np.quantile(x, p, method="inverted_cdf")
    low, high = ends[ranks.ppf(tail).astype(int)], ends[ranks.isf(tail).astype(int) + 1]
    errors = high - measured + ROUNDING * abs(high), measured - low + ROUNDING * abs(low)
    scale = scale_of(unit, expected, stats.iqr(x, scale="normal"))
    compared = name, "distribution", measured, expected, errors, allowance, scale
    return compare(*compared, side=side, note="quantile", count=len(x))
