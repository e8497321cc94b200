"""The step that every check shares: compare many quantities, and record the worst."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from reprolib._core.backend import to_host
from reprolib.checks.records import HALF_JUDGED, TERMS, Check

SIDES = ("both", "at_most", "at_least")
UNSUITED = "too few replicates decide the result, so draw more, or test a bounded quantity"


class Scale(NamedTuple):
    """The terms that each resolution is in, and the size of one unit."""

    terms: ArrayLike
    size: ArrayLike = 1.0


Unit = Scale | ArrayLike | None  # an author gives a positive number, or the name of the terms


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


def matched(name: str, measured: ArrayLike, expected: ArrayLike) -> tuple[np.ndarray, ...]:
    """The two, broadcast together. A row against a column would compare every pair: refuse it."""
    a, b = numbers(measured), numbers(expected)
    if a.size == b.size < np.broadcast(a, b).size:
        raise ValueError(f"check {name!r}: the shapes {a.shape} and {b.shape} do not match")
    if a.size == 0 or b.size == 0:
        raise ValueError(f"check {name!r} has nothing to compare")
    return np.broadcast_arrays(a, b)


def rows(*columns: ArrayLike) -> np.ndarray:
    """A table with these columns, broadcast together."""
    return np.stack(np.broadcast_arrays(*columns), axis=-1).reshape(-1, len(columns))


def scale_of(unit: Unit, expected: ArrayLike, spread: ArrayLike | None = None) -> Scale:
    """What an author's ``unit`` means.

    By default it is the oracle or, where that is zero, the spread of one replicate. A check
    without samples has no spread, and is then absolute.
    """
    plain = Scale("absolute") if spread is None else Scale("spread", spread)
    named = {each: Scale(each) for each in ("exponent", "correlation", "probability")}
    named[str(plain.terms)] = plain
    if unit is None:
        size = np.abs(numbers(expected))
        return Scale(np.where(size, "relative", plain.terms), np.where(size, size, plain.size))
    if isinstance(unit, Scale):
        return unit
    if isinstance(unit, str) and unit in named:
        return named[unit]
    if isinstance(unit, str) or not np.all((numbers(unit) > 0) & np.isfinite(numbers(unit))):
        raise ValueError(f"unit must be positive, or one of {', '.join(named)}; got {unit!r}")
    return Scale("relative", unit)


def compare(
    name: str,
    kind: str,
    measured: ArrayLike,
    expected: ArrayLike,
    errors: Sequence[ArrayLike],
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
    above. An infinite error says that the ``count`` replicates cannot judge that side. The entry
    is then unsuited, unless it fails on the other side.
    """
    if side not in SIDES:
        raise ValueError(f"side must be one of {', '.join(SIDES)}; got {side!r}")
    columns = *matched(name, measured, expected), *map(numbers, (*errors, allowance, scale.size, z))
    terms, *table = (array.ravel() for array in np.broadcast_arrays(scale.terms, *columns))
    measured, expected, below, above, allowance, unit, scores = table
    if side == "both":  # a negative allowance means something only on one side: a margin to keep
        allowance = allowance.clip(0)
    with np.errstate(all="ignore"):
        gap = measured - expected
        upwards = gap >= 0 if side == "both" else np.full(gap.shape, side == "at_most")
        excess, error = np.where(upwards, gap, -gap), np.where(upwards, above, below)
        tolerance = error + allowance
        failing = ~(excess <= tolerance) | (excess == np.inf)  # so NaN fails too
        severity = np.nan_to_num(excess / np.maximum(tolerance, 1e-300), nan=-np.inf)

        widest = np.maximum(below, above) if side == "both" else error
        unsuited = np.isinf(widest) & ~failing
        tolerance[unsuited] = np.inf
        widths = rows(widest, allowance.clip(0))
        widths = np.where(widths == 0, 0, widths / unit[:, None])
        widths[np.isnan(widths)] = np.inf
        used = (measured / expected if side == "at_most" else expected / measured).max()
    worst = np.lexsort((severity, unsuited, failing))[-1]
    half_judged = side == "both" and np.isfinite(np.minimum(below, above)).all()
    reason = HALF_JUDGED if half_judged else UNSUITED
    is_bound = side != "both" and (expected > 0).all() and (terms == "relative").all()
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
        unsuited=reason if unsuited[worst] else "",
        slack=float(1 / used) if is_bound and 0 < used < np.inf else None,
        replicates=count,
        widths={each: widths[terms == each] for each in TERMS if each in terms},
    )
