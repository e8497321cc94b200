"""The Gaussian-process evidence, by which kernel flow and PIKS choose their length scales."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from scipy.linalg.lapack import dpotri
from scipy.optimize import minimize

from reprolib._core.linalg import cholesky_solve


def negative_log_evidence(
    factor: np.ndarray, t: np.ndarray, slope: bool
) -> tuple[float, np.ndarray]:
    """(N/2) log tᵀA⁻¹t + ½ log det A, from A's Cholesky factor, at the best signal variance.

    With ``slope``, the second result is W = A⁻¹ − N aaᵀ / tᵀa for a = A⁻¹t. The differential
    is ½ ⟨W, dA⟩.
    """
    a = cholesky_solve(factor, t)
    fit = max(float(t @ a), 1e-300)
    value = 0.5 * len(t) * math.log(fit) + np.log(factor.diagonal()).sum()
    return value, inverse(factor) - np.outer(len(t) / fit * a, a) if slope else np.empty(0)


def inverse(factor: np.ndarray) -> np.ndarray:
    """A⁻¹ from A's Cholesky factor, which is overwritten."""
    lower = dpotri(factor, lower=True, overwrite_c=True)[0]
    both = lower + lower.T
    both.flat[:: len(both) + 1] /= 2
    return both


def descend(
    objective: Callable[[np.ndarray], tuple[float, np.ndarray]],
    start: np.ndarray,
    bounds: Sequence[tuple[float, float]],
    **limits: float,
) -> tuple[float, np.ndarray]:
    """The local minimum of an objective that gives its value and gradient, and where it lies."""
    result = minimize(objective, start, method="L-BFGS-B", jac=True, bounds=bounds, options=limits)
    return float(result.fun), result.x
