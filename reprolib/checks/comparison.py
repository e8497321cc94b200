"""The step that every check shares: compare many quantities, and record the worst."""

import numpy as np
from numpy.typing import ArrayLike

from reprolib._core.backend import to_host
from reprolib.checks.records import TERMS, Check

# The chance that a check rejects a true statement: about five standard errors.
LEVEL = 1e-6

SIDES = ("both", "at_most", "at_least")
UNSUITED = "too few replicates decide the result, so draw more, or test a bounded quantity"

Unit = ArrayLike | None  # a positive number, or the name of the terms
Scale = tuple[ArrayLike, ArrayLike]  # the terms of each resolution, and the size of one unit


def on_host(values: object) -> np.ndarray:
    """A host array, from either backend or from a list of either's arrays."""
    if isinstance(values, list | tuple):
        return np.asarray([on_host(value) for value in values])
    return np.asarray(to_host(values))


def numbers(values: object) -> np.ndarray:
    """A float host array."""
    array = np.real_if_close(on_host(values))
    if np.iscomplexobj(array):
        raise TypeError("only identity() takes complex numbers: pass real and imaginary parts")
    return array.astype(float, copy=False)


def rows(*columns: ArrayLike) -> np.ndarray:
    """A table with these columns, broadcast together."""
    return np.stack(np.broadcast_arrays(*columns), axis=-1).reshape(-1, len(columns))


def replicates(samples: ArrayLike, at_least: int = 2) -> np.ndarray:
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


def scale_of(unit: Unit, expected: ArrayLike, spread: ArrayLike | None = None) -> Scale:
    """What an author's ``unit`` means. By default it is the oracle or, where that is 0, the
    spread of one replicate. A check without samples has no spread, and is then absolute."""
    size = np.abs(numbers(expected))
    at_zero = ("absolute", 1.0) if spread is None else ("spread", spread)
    if unit is None:
        return np.where(size > 0, "relative", at_zero[0]), np.where(size > 0, size, at_zero[1])
    if isinstance(unit, str):
        if unit in ("exponent", "correlation", "probability", at_zero[0]):
            return at_zero if unit == at_zero[0] else (unit, 1.0)
    elif ((numbers(unit) > 0) & np.isfinite(numbers(unit))).all():
        return "relative", numbers(unit)
    words = f"exponent, correlation, probability or {at_zero[0]}"
    raise ValueError(f"unit must be a positive number, or one of {words}; got {unit!r}")


def compare(
    name: str,
    kind: str,
    measured: ArrayLike,
    expected: ArrayLike,
    errors: tuple[ArrayLike, ArrayLike],
    allowance: ArrayLike,
    scale: Scale,
    *,
    side: str = "both",
    z: ArrayLike = np.nan,
    note: str = "",
    count: int | None = None,
) -> Check:
    """Accept when each ``measured`` lies within its tolerance of ``expected``.

    The tolerance is the ``allowance`` plus the sampling error, which ``errors`` gives below and
    above. An infinite error says that the ``count`` replicates cannot judge that entry.
    """
    if side not in SIDES:
        raise ValueError(f"side must be one of {', '.join(SIDES)}; got {side!r}")
    columns = map(numbers, (measured, expected, *errors, allowance, scale[1], z))
    names, *table = (array.ravel() for array in np.broadcast_arrays(scale[0], *columns))
    if names.size == 0:
        raise ValueError(f"check {name!r} has nothing to compare")
    measured, expected, below, above, allowance, unit, scores = table
    with np.errstate(all="ignore"):
        gap = measured - expected
        upwards = gap >= 0 if side == "both" else np.full(gap.shape, side == "at_most")
        excess, error = np.where(upwards, gap, -gap), np.where(upwards, above, below)
        tolerance, widest = error + allowance, np.maximum(below, above) if side == "both" else error
        unsuited = np.isinf(widest) & np.isfinite(gap)
        failing = ~(unsuited | (excess <= tolerance) & np.isfinite(tolerance))
        severity = np.nan_to_num(excess / np.maximum(tolerance, 1e-300), nan=-np.inf)
        widths = rows(widest, allowance.clip(0))
        widths = np.where(widths == 0, 0, widths / unit[:, None])
        used = (measured / expected if side == "at_most" else expected / measured).max()
    widths[np.isnan(widths)] = np.inf
    worst = np.lexsort((severity, unsuited, failing))[-1]
    is_bound = side != "both" and (expected > 0).all() and (names == "relative").all()
    return Check(
        name,
        kind,
        float(measured[worst]),
        float(expected[worst]),
        float(tolerance[worst]),
        passed=not (failing | unsuited).any(),
        side=side,
        comparisons=measured.size,
        z=float(scores[worst]) if np.isfinite(scores[worst]) else None,
        note=note,
        compared=rows(measured, expected, tolerance),
        unsuited=UNSUITED if unsuited[worst] else "",
        slack=float(1 / used) if is_bound and 0 < used < np.inf else None,
        replicates=count,
        widths={each: widths[names == each] for each in TERMS if each in names},
    )
