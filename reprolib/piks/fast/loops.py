"""The CPU twin of :func:`.blocks.array_block`, which works in the first-level cache.

Each inner loop runs over a tile of columns without a call or a branch, so that it vectorises.
"""

import math

import numpy as np

from reprolib.compiled import compiled
from reprolib.piks.fast.terms import FARTHEST, NEAREST, Radials, Terms

_TILE = 256
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # k · high is exact
_TAYLOR = tuple(1 / math.factorial(i) for i in range(13, -1, -1))
_compiled = compiled(fastmath={"contract"}, error_model="numpy")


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


@_compiled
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
            F[j] = 0.0
            for coefficient in c[::-1]:
                for i in range(size):
                    F[j, i] = F[j, i] * t[i] + coefficient * decay[i]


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
    h = np.ones((p + 1, _TILE))  # the last row stays 1, for the factors' padding
    F = np.empty((len(radials.polynomials) + 1, _TILE))
    t = np.empty(_TILE)
    sums = np.zeros((len(out) if weights.size else 0, _TILE))
    for row in range(n):
        for start in range(0, m, _TILE):
            size = min(_TILE, m - start)
            t[:] = 0.0
            for axis in range(p):
                x, z = X[row, axis], Zt[axis, start:]
                for i in range(size):
                    h[axis, i] = x - z[i]
                    t[i] += (x - z[i]) * (x - z[i])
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
            for i in range(min(_TILE, m)):
                total += sums[a, i]
                sums[a, i] = 0.0
            out[a, row] = total


@_compiled
def weighted_squares(weights: np.ndarray, X: np.ndarray, Z: np.ndarray) -> np.ndarray:
    """Σᵢⱼ weights[i, j] (X[i] − Z[j])² for each input, from differences so that nothing cancels."""
    sums = np.zeros(X.shape[1])
    for i in range(len(X)):
        for j in range(len(Z)):
            for axis in range(len(sums)):
                h = X[i, axis] - Z[j, axis]
                sums[axis] += weights[i, j] * h * h
    return sums
