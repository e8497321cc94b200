"""Checks on how a curve goes with n: its log-log slope, and where it is heading.

A curve is exact, or the mean of samples (replicates, sizes). A replicate may share its data
between sizes, and doing so sharpens every check here.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from reprolib.checks.comparison import Scale, Unit, compare, numbers, scale_of
from reprolib.checks.records import Check
from reprolib.checks.sampling import LEVEL, ROUNDING, Moments, replicates, tail_probability

EXPONENT = Scale("exponent")


def _weights(sizes: ArrayLike, of_slope: bool, powers: tuple[float, ...] = ()) -> np.ndarray:
    """The w for which w · y is the least-squares a in y = a + Σ c n^(−power), or the slope s in
    y = s log n + a + Σ c n^(−power)."""
    n, needed = numbers(sizes), 1 + of_slope + len(powers)
    if n.ndim != 1 or not (n > 0).all() or len(set(n)) < needed:
        raise ValueError(f"sizes must be a list of at least {needed} different positive numbers")
    columns = [np.log(n / n.min())] * of_slope + [(n / n.min()) ** -p for p in (0, *powers)]
    return np.linalg.pinv(np.column_stack(columns))[0]


@np.errstate(all="ignore")
def _linear_logs(samples: np.ndarray) -> np.ndarray:
    """Replicates with the mean and the error of log(mean of samples): the delta method."""
    average = samples.mean(axis=0)
    return np.log(average) + samples / average - 1


def exponent(
    name: str,
    sizes: ArrayLike,
    curve: ArrayLike,
    expected: ArrayLike,
    *,
    tolerance: float,
    side: str = "both",
) -> Check:
    """An exact curve (..., sizes) follows a power law: its log-log slope is ``expected``."""
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.log(numbers(curve))
        found = (logs - logs[..., :1]) @ _weights(sizes, True)
    compared = name, "rate", found, expected, (0, 0), tolerance, EXPONENT
    return compare(*compared, side=side, note="slope")


def fit_slope(sizes: ArrayLike, samples: ArrayLike) -> tuple[float, float]:
    """The log-log slope of the mean of samples (replicates, sizes), and its standard error."""
    found = Moments.of(_linear_logs(replicates(samples)) @ _weights(sizes, True))
    return float(found.mean), float(found.std_error)


def slope(
    name: str,
    sizes: ArrayLike,
    samples: ArrayLike,
    expected: float,
    *,
    allowance: float = 0.0,
    side: str = "both",
    level: float = LEVEL,
) -> Check:
    """The mean of samples (replicates, sizes) has log-log slope ``expected``."""
    found = Moments.of(_linear_logs(replicates(samples)) @ _weights(sizes, True))
    errors = found.errors(tail_probability(level, 1, side))
    compared = name, "rate", found.mean, expected, errors, allowance + ROUNDING, EXPONENT
    z = found.score(found.mean - expected)
    return compare(*compared, side=side, z=z, note="slope", count=found.count)


def limit(
    name: str,
    sizes: ArrayLike,
    samples: ArrayLike,
    expected: float,
    *,
    order: float,
    of: str = "mean",
    allowance: float = 0.0,
    side: str = "both",
    level: float = LEVEL,
    unit: Unit = None,
) -> Check:
    """As n grows, the mean of samples (replicates, sizes) tends to ``expected``.

    With ``of="slope"``, its log-log slope does. ``samples`` may be one exact curve (sizes,).
    The gap to the limit must fall as n^(−``order``): too high an order gives a wrong verdict.
    The fit is limit + c n^(−order) + d n^(−2 order), which needs three sizes, or four for a
    slope. Its own error is taken to be the change that the last term makes, and is added to the
    tolerance. ``unit`` is as in :func:`mean`.
    """
    if of not in ("mean", "slope") or not order > 0:
        raise ValueError(f"of must be mean or slope, and order positive; got {of!r} and {order!r}")
    curve, of_slope = numbers(samples), of == "slope"
    values = replicates([curve, curve] if curve.ndim == 1 else curve)
    values = _linear_logs(values) if of_slope else values
    fits = [values @ _weights(sizes, of_slope, powers) for powers in ((order, 2 * order), (order,))]
    found, change = Moments.of(fits[0]), Moments.of(fits[0] - fits[1])
    noise = np.minimum(abs(change.mean), 2 * change.std_error)  # more replicates remove this part
    below, above = (error + noise for error in found.errors(tail_probability(level, 1, side)))
    fixed = allowance + abs(change.mean) - noise + ROUNDING * abs(values).max()
    spread = values[:, -1].std(ddof=1) if curve.ndim > 1 else None
    scale = EXPONENT if of_slope else scale_of(unit, expected, spread)
    compared = name, "rate", found.mean, expected, (below, above), fixed, scale
    check = compare(
        *compared, side=side, z=found.score(found.mean - expected), note=f"{of} as n → ∞"
    )
    return replace(check, replicates=found.count if curve.ndim > 1 else None)
