"""Blocks of a Gram matrix on the CPU, computed in the first-level cache.

Each inner loop runs over a tile of columns without a call or a branch, so that it vectorises.
"""

import math

import numpy as np

from reprolib._core.compiled import compiled
from reprolib.piks.derivatives import FARTHEST, NEAREST, Radials, Terms

_TILE = 256
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # k · high is exact
_TAYLOR = tuple(1 / math.factorial(i) for i in range(13, -1, -1))
_OPTIONS = {"fastmath": {"contract"}, "error_model": "numpy", "no_cfunc_wrapper": True}
_compiled, _inner = compiled(**_OPTIONS), compiled(**_OPTIONS, no_cpython_wrapper=True)


@_inner
def _filled(rows: int, columns: int, value: float) -> np.ndarray:
    """``np.full``. numba takes far longer to compile NumPy's own, and a first fit waits for it."""
    out = np.empty((rows, columns))
    for i in range(rows):
        for j in range(columns):
            out[i, j] = value
    return out


@_compiled
def _decay(t: float) -> float:
    """e⁻ᵗ = 2⁻ᵏ exp(k ln 2 − t) to the last digit. The C library's exp would not vectorise."""
    k = np.floor(min(t, 700.0) * (1 / math.log(2.0)) + 0.5)
    rest = (k * _LN2_HIGH - min(t, 700.0)) + k * _LN2_LOW
    series = 0.0
    for i in range(len(_TAYLOR)):
        series = series * rest + _TAYLOR[i]
    power = np.int64((1023 - np.int64(k)) << 52).view(np.float64)
    return series * power if t < 700.0 else 0.0


@_inner
def _fill_radials(F: np.ndarray, t: np.ndarray, size: int, radials: Radials) -> None:
    """Turn r², which ``t`` holds on entry, into F[j] for every j. F[-1] is working space."""
    two_nu, decay = radials.two_nu, F[-1]
    if two_nu:
        for i in range(size):
            t[i] = math.sqrt(two_nu * min(max(t[i], NEAREST), FARTHEST))
    else:
        for i in range(size):
            t[i] = 0.5 * min(t[i], FARTHEST)
    for i in range(size):
        decay[i] = _decay(t[i])
    for j in range(len(radials.polynomials)):
        if j == radials.first_pole:
            for i in range(size):
                t[i] = 1.0 / t[i]
        c = radials.polynomials[j]
        c0, c1, c2, c3, c4 = c[0], c[1], c[2], c[3], c[4]
        if j < radials.first_pole:  # of degree at most 4
            for i in range(size):
                F[j, i] = ((((c4 * t[i] + c3) * t[i] + c2) * t[i] + c1) * t[i] + c0) * decay[i]
        else:
            for i in range(size):
                F[j, i] = 0.0
            for power in range(len(c) - 1, -1, -1):
                coefficient = c[power]
                for i in range(size):
                    F[j, i] = F[j, i] * t[i] + coefficient * decay[i]


@_inner
def _fill_differences(
    h: np.ndarray, t: np.ndarray, x: np.ndarray, Zt: np.ndarray, start: int
) -> int:
    """Put x − z in ``h`` and r² in ``t`` for the tile from column ``start``. Return its size."""
    size = min(len(t), Zt.shape[1] - start)
    for i in range(size):
        t[i] = 0.0
    for axis in range(len(x)):
        centre, z = x[axis], Zt[axis, start:]
        for i in range(size):
            h[axis, i] = centre - z[i]
            t[i] += (centre - z[i]) * (centre - z[i])
    return size


@_compiled
def add_block(
    out: np.ndarray,
    top: int,
    left: int,
    X: np.ndarray,
    Zt: np.ndarray,
    terms: Terms,
    radials: Radials,
    weights: np.ndarray,
) -> None:
    """Add the block between scaled points X (n, p) and Zt (p, m) to ``out``, from (top, left).

    Given ``weights`` of shape (right components, m), store the block's product with them
    instead, in an ``out`` of shape (left components, n).
    """
    n, (p, m) = len(X), Zt.shape
    tile = min(_TILE, m)
    h = _filled(p + 1, tile, 1.0)  # the last row stays 1, for the factors' padding
    F, t = _filled(len(radials.polynomials) + 1, tile, 0.0), np.empty(tile)
    sums = _filled(len(out) if weights.size else 0, tile, 0.0)
    for row in range(n):
        for start in range(0, m, tile):
            size = _fill_differences(h, t, X[row], Zt, start)
            _fill_radials(F, t, size, radials)
            for term in range(len(terms.left)):
                a, b, c = terms.left[term], terms.right[term], terms.coefficient[term]
                j = terms.radial[term]
                first, second = terms.factors[term, 0], terms.factors[term, 1]
                for position in range(2, terms.factors.shape[1]):
                    axis = terms.factors[term, position]
                    if axis >= 0:
                        for i in range(size):
                            F[-1, i] = F[j, i] * h[axis, i]
                        j = -1
                if weights.size:
                    w = weights[b, start:]
                    for i in range(size):
                        sums[a, i] += c * F[j, i] * h[first, i] * h[second, i] * w[i]
                else:
                    target = out[top + a * n + row, left + b * m + start :]
                    for i in range(size):
                        target[i] += c * F[j, i] * h[first, i] * h[second, i]
        for a in range(len(sums)):
            total = 0.0
            for i in range(tile):
                total += sums[a, i]
                sums[a, i] = 0.0
            out[a, row] = total


@compiled(fastmath={"contract", "reassoc"}, error_model="numpy", no_cfunc_wrapper=True)
def weighted_terms(
    weights: np.ndarray, X: np.ndarray, Zt: np.ndarray, terms: Terms, radials: Radials
) -> tuple[np.ndarray, np.ndarray]:
    """Two sums of the block's terms, each entry times its own of the ``weights``.

    The first (T, 1) is over the points. The second (n, m) is over the terms, with Fⱼ₊₁ for each Fⱼ.
    """
    n, (p, m) = len(X), Zt.shape
    tile = min(_TILE, m)
    h, F = _filled(p + 1, tile, 1.0), _filled(len(radials.polynomials) + 1, tile, 0.0)
    t, by_pair = np.empty(tile), _filled(n, m, 0.0)
    by_term = _filled(len(terms.left), 1, 0.0)
    for row in range(n):
        for start in range(0, m, tile):
            size = _fill_differences(h, t, X[row], Zt, start)
            _fill_radials(F, t, size, radials)
            pairs = by_pair[row, start:]
            for term in range(len(terms.left)):
                w = weights[terms.left[term] * n + row, terms.right[term] * m + start :]
                c, j, total = terms.coefficient[term], terms.radial[term], 0.0
                for i in range(size):
                    t[i] = c * w[i]
                for position in range(terms.factors.shape[1]):
                    axis = terms.factors[term, position]
                    for i in range(size if axis >= 0 else 0):
                        t[i] *= h[axis, i]
                for i in range(size):
                    total += t[i] * F[j, i]
                    pairs[i] += t[i] * F[j + 1, i]
                by_term[term, 0] += total
    return by_term, by_pair


@_compiled
def weighted_squares(weights: np.ndarray, X: np.ndarray, Z: np.ndarray) -> np.ndarray:
    """Σⱼ weights[i, j] (X[i] − Z[j])², as (n, p), from differences so that nothing cancels."""
    sums = _filled(len(X), X.shape[1], 0.0)
    for i in range(len(X)):
        for j in range(len(Z)):
            for axis in range(X.shape[1]):
                h = X[i, axis] - Z[j, axis]
                sums[i, axis] += weights[i, j] * h * h
    return sums
