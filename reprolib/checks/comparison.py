"""The step that every check shares: compare many quantities, and record the worst."""

from typing import Any

import numpy as np

from reprolib._core.backend import to_host
from reprolib.checks.records import Check

# The chance that a check rejects a true statement: about five standard errors.
LEVEL = 1e-6

SIDES = ("both", "at_most", "at_least")


def numbers(values: Any) -> np.ndarray:
    """A float host array, from either backend or from a list of either's arrays."""
    if isinstance(values, list | tuple):
        values = [numbers(value) for value in values]
    return np.asarray(to_host(values), dtype=float)


def rows(*columns: Any) -> np.ndarray:
    """A table with these columns, broadcast together."""
    return np.stack(np.broadcast_arrays(*columns), axis=-1).reshape(-1, len(columns))


def replicates(samples: Any, at_least: int = 2) -> np.ndarray:
    """Samples with one replicate in each row."""
    samples = numbers(samples)
    if samples.ndim == 0 or len(samples) < at_least:
        raise ValueError(f"samples must hold at least {at_least} replicates along the first axis")
    return samples


def tail_probability(level: float, comparisons: int, side: str = "both") -> float:
    """What each tail of each comparison may spend, for an overall ``level`` (Šidák)."""
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1; got {level!r}")
    each = -np.expm1(np.log1p(-level) / max(comparisons, 1))
    return float(each / 2 if side == "both" else each)


def compare(
    name: str,
    kind: str,
    measured: Any,
    expected: Any,
    below: Any,
    above: Any,
    *,
    side: str = "both",
    z: Any = None,
    note: str = "",
) -> Check:
    """Accept when expected − below ≤ measured ≤ expected + above, for every entry."""
    if side not in SIDES:
        raise ValueError(f"side must be one of {', '.join(SIDES)}; got {side!r}")
    arrays = measured, expected, below, above, np.nan if z is None else z
    measured, expected, below, above, scores = (
        array.ravel() for array in np.broadcast_arrays(*map(numbers, arrays))
    )
    if measured.size == 0:
        raise ValueError(f"check {name!r} has nothing to compare")
    with np.errstate(all="ignore"):
        gap = measured - expected
        upwards = gap >= 0 if side == "both" else np.full(gap.shape, side == "at_most")
        excess, tolerance = np.where(upwards, gap, -gap), np.where(upwards, above, below)
        accepted = (excess <= tolerance) & np.isfinite(tolerance)
        severity = np.nan_to_num(excess / np.maximum(tolerance, 1e-300), nan=-np.inf)
    worst = np.lexsort((severity, ~accepted))[-1]
    return Check(
        name,
        kind,
        float(measured[worst]),
        float(expected[worst]),
        float(tolerance[worst]),
        passed=bool(accepted.all()),
        side=side,
        comparisons=measured.size,
        z=float(scores[worst]) if np.isfinite(scores[worst]) else None,
        note=note,
        compared=rows(measured, expected, tolerance),
    )
