"""Square roots R of K + s, with R Rᵀ = K + s, for one symmetric K and many shifts s.

Each can be a Cholesky factor. But once K = Q T Qᵀ with a tridiagonal T, the factor L of T + s
costs next to nothing, and R = Q L. Finding Q costs about five factorisations.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

import numpy as np
from scipy.linalg import cholesky_banded
from scipy.linalg.lapack import dormqr, dsytrd, dtbtrs

from reprolib._core.backend import Array, on_gpu
from reprolib._core.linalg import solve_lower
from reprolib.piks.posterior import factorise

FEWEST = 6  # shifts that are worth finding Q for
# Q spreads the rounding errors of K's large entries over its small ones, which Cholesky's method
# does not. So it serves only shifts above this share of the trace, which dwarf those errors.
LEAST = 1e-9
Root = tuple[int, Array, Callable[[Array], Array]]


def roots(K: Array, shifts: np.ndarray, right: Array) -> Iterator[Root]:
    """For each shift, in any order: its place, R⁻¹ ``right``, and the map v ↦ R⁻ᵀ v.

    A shift is left out if K + s is singular to rounding.
    """
    shared = shifts > LEAST * abs(float(K.trace()))
    shared &= shared.sum() >= FEWEST and len(K) > 1 and not on_gpu(K)
    for place in np.flatnonzero(~shared).tolist():
        with suppress(ValueError):
            factor = factorise(K.copy(), float(shifts[place]))
            yield place, solve_lower(factor, right), partial(solve_lower, factor, transpose=True)
    if not shared.any():
        return
    packed, diagonal, beside, tau, _ = dsytrd(K.T, lower=True, lwork=64 * len(K))
    reflectors = np.asfortranarray(packed[1:, :-1])

    def rotated(v: np.ndarray, transpose: str) -> np.ndarray:
        moved = dormqr("L", transpose, reflectors, tau, v[1:], lwork=64 * v.shape[1])[0]
        return np.asfortranarray(np.vstack([v[:1], moved]))

    def back(band: np.ndarray, v: np.ndarray) -> np.ndarray:
        return rotated(dtbtrs(band, v, "L", "T")[0], "N")

    right = rotated(right, "T")
    for place in np.flatnonzero(shared).tolist():
        with suppress(ValueError):
            band = cholesky_banded([diagonal + shifts[place], np.append(beside, 0)], lower=True)
            yield place, dtbtrs(band, right, "L")[0], partial(back, band)
