"""Checks without sampling error. Their tolerances come from rounding or discretisation."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from reprolib._core.backend import to_host
from reprolib.checks.comparison import (
    Scale,
    Unit,
    compare,
    matched,
    numbers,
    on_host,
    rows,
    scale_of,
)
from reprolib.checks.records import EXACT, Check


def identity(
    name: str,
    measured: ArrayLike,
    expected: ArrayLike,
    *,
    tolerance: float,
    relative: bool = False,
    unit: Unit = None,
) -> Check:
    """Two computations, real or complex, agree. For arrays, the record holds the largest gap.

    With ``relative``, the tolerance is in units of the largest ``|expected|``. The resolution is
    in those units too, unless ``unit`` names others, as in :func:`mean`. Against an oracle of
    zero it is absolute.
    """
    a, b = on_host(measured), on_host(expected)
    if b.ndim and a.shape != b.shape:
        raise ValueError(f"check {name!r}: measured has shape {a.shape}, expected {b.shape}")
    if np.iscomplexobj(a) or np.iscomplexobj(b):
        a, b = (np.stack([x.real, x.imag]) for x in np.broadcast_arrays(a, b))
    a, b = numbers(a), numbers(b)
    size = np.abs(b).max(initial=0)
    per = (size or 1.0) if relative else 1.0
    allowed = tolerance * (size if relative else 1.0)
    check = compare(name, "identity", a, b, (0, 0), allowed, scale_of(unit, size))
    if a.size == 1:
        return check
    gap, note = float(np.abs(a - b).max() / per), f"largest {'relative ' * relative}difference"
    return replace(check, measured=gap, expected=0.0, tolerance=float(allowed / per), note=note)


def exactly(name: str, statement: object) -> Check:
    """A statement that was decided in exact arithmetic is true, or each in a list is.

    It must be True or False, from Python, NumPy or SymPy: write ``simplify(a - b) == 0``.
    """
    truths = np.asarray(to_host(statement), dtype=object).ravel()
    for truth in truths:
        from_sympy = getattr(truth, "is_Boolean", False) and truth.is_Atom
        if not (isinstance(truth, bool | np.bool_) or from_sympy):
            raise TypeError(f"check {name!r}: a statement must be true or false; got {truth!r}")
    values = [bool(truth) for truth in truths]
    return compare(name, "identity", values, 1, (0, 0), 0, Scale("absolute"), note=EXACT)


def at_most(
    name: str, values: ArrayLike, limit: ArrayLike, *, tolerance: float = 0.0, unit: Unit = None
) -> Check:
    """An inequality that must hold in every case: values ≤ limit, up to rounding.

    The record holds the tightest case: as a ratio where the limits are positive and differ, and
    as a difference where they only differ. ``tolerance`` is on the same scale. The resolution is
    relative to the limit, or as ``unit`` says.
    """
    values, limit = matched(name, values, limit)
    per, size = np.ones(()), np.abs(limit).max(initial=0, where=np.isfinite(limit))
    if (limit == limit.flat[0]).all():
        worst, bound, note = values.max(), limit.flat[0], "largest value" * (values.size > 1)
    elif (limit > 0).all():
        worst, bound, note = (values / limit).max(), 1.0, "largest value over its bound"
        per = size = limit
    else:
        worst, bound, note = (values - limit).max(), 0.0, "largest value minus its bound"
    terms, size = scale_of(unit, size)
    scale = Scale(np.ravel(terms)[0], np.fmin.reduce(numbers(size) / per, axis=None))
    check = compare(
        name, "bound", worst, bound, (0, 0), tolerance, scale, side="at_most", note=note
    )
    return replace(check, comparisons=values.size, compared=rows(values, limit, tolerance * per))
