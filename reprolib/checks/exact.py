"""Checks without sampling error. Their tolerances come from rounding or discretisation."""

from dataclasses import replace
from typing import Any

import numpy as np

from reprolib.checks.comparison import compare, numbers, rows
from reprolib.checks.records import EXACT, Check


def identity(
    name: str, measured: Any, expected: Any, *, tolerance: float, relative: bool = False
) -> Check:
    """Two computations agree. For arrays, the record holds the largest difference.

    With ``relative``, differences are in units of the largest ``|expected|``.
    """
    measured, expected = numbers(measured), numbers(expected)
    if expected.ndim and measured.shape != expected.shape:
        raise ValueError(
            f"check {name!r}: measured has shape {measured.shape}, expected {expected.shape}"
        )
    unit = np.abs(expected).max() if relative else 1.0
    if measured.size <= 1:
        return compare(name, "identity", measured, expected, tolerance * unit, tolerance * unit)
    note = "largest relative difference" if relative else "largest difference"
    difference = np.abs(measured - expected).max() / unit
    check = compare(name, "identity", difference, 0, tolerance, tolerance, note=note)
    compared = rows(measured, expected, tolerance * unit)
    return replace(check, comparisons=measured.size, compared=compared)


def exactly(name: str, statement: Any) -> Check:
    """A statement that was decided in exact arithmetic, as by SymPy, is true."""
    return compare(name, "identity", float(bool(statement)), 1, 0, 0, note=EXACT)


def at_most(name: str, values: Any, limit: Any, *, tolerance: float = 0.0) -> Check:
    """An inequality that must hold in every case: values ≤ limit, up to rounding.

    The record holds the tightest case: as a ratio where the limits are positive, so that the
    slack can be read off, and as a difference otherwise. ``tolerance`` is on the same scale.
    """
    values, limit = np.broadcast_arrays(numbers(values), numbers(limit))
    if values.size == 0:
        raise ValueError(f"check {name!r} has nothing to compare")
    unit: Any = 1.0
    if np.ptp(limit) == 0:
        worst, bound, note = values.max(), limit.flat[0], "largest value" * (values.size > 1)
    elif (limit > 0).all():
        worst, bound, note = (values / limit).max(), 1.0, "largest value over its bound"
        unit = limit
    else:
        worst, bound, note = (values - limit).max(), 0.0, "largest value minus its bound"
    check = compare(name, "bound", worst, bound, tolerance, tolerance, side="at_most", note=note)
    return replace(check, comparisons=values.size, compared=rows(values, limit, tolerance * unit))


def slope_weights(sizes: Any) -> np.ndarray:
    """The weights w for which w · log y is the least-squares slope of log y on log sizes."""
    centred = np.log(numbers(sizes))
    if centred.ndim != 1 or not np.ptp(centred) > 0:
        raise ValueError("sizes must be a list of at least two different positive numbers")
    centred -= centred.mean()
    return centred / (centred @ centred)


def exponent(
    name: str, sizes: Any, curve: Any, expected: Any, *, tolerance: float, side: str = "both"
) -> Check:
    """An exact curve (..., sizes) follows a power law: its log-log slope is ``expected``."""
    with np.errstate(divide="ignore", invalid="ignore"):
        slope = np.log(numbers(curve)) @ slope_weights(sizes)
    return compare(name, "rate", slope, expected, tolerance, tolerance, side=side, note="slope")
