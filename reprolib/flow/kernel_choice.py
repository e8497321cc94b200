"""The default kernel: Matérn 5/2, with a length scale for each input chosen from the data.

The scales maximise the posterior density of a Gaussian process model of a subsample. The search
is small, and runs on the host.
"""

import numpy as np
from scipy.linalg.lapack import dpotri
from scipy.optimize import minimize

from reprolib.kernels import Matern, squared_distances
from reprolib.linalg import cholesky
from reprolib.validation import location_and_scale

COMMON_SD = 2.0  # of the prior on the mean log length scale, which is centred on log 2√p
ITERATIONS = 15


def spread_order(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """An order of the rows, whatever order they came in, whose every beginning is a fair sample.

    The sorted rows are visited in golden-ratio strides, which fall in step with no grid.
    """
    strides = np.argsort(np.arange(len(y)) * (np.sqrt(5) - 1) / 2 % 1)
    return np.lexsort((y, *X.T))[np.argsort(strides)]


def negative_log_posterior(
    parameters: np.ndarray, X: np.ndarray, y: np.ndarray, spread: float
) -> tuple[float, np.ndarray]:
    """The objective and its gradient in (log length scales, log noise ratio).

    With A = K + noise · I and the signal's variance maximised out, the likelihood's part is
    (n/2) log yᵀA⁻¹y + ½ log det A, whose differential is ½ ⟨A⁻¹ − n aaᵀ / yᵀa, dA⟩ for a = A⁻¹y.
    ``spread`` is the prior standard deviation of the log length scales about their mean.
    """
    (n, p), log_scales, noise = X.shape, parameters[:-1], np.exp(parameters[-1])
    scaled = X / np.exp(log_scales)
    t = np.sqrt(5 * squared_distances(scaled, scaled))
    decay = np.exp(-t)
    slope = (1 + t) * decay  # dK / d log ℓⱼ = (5/3) slope · (scaled difference along j)²
    matrix = slope + t * t * decay / 3
    matrix.flat[:: n + 1] += noise
    factor = cholesky(matrix, overwrite=True)
    half_log_det = np.log(factor.diagonal()).sum()
    lower = dpotri(factor, lower=True, overwrite_c=True)[0]
    inverse = lower + lower.T
    inverse.flat[:: n + 1] /= 2
    a = inverse @ y
    pairing = inverse - np.outer(a, n / (y @ a) * a)
    slope *= pairing
    on_scales = 5 / 3 * (slope.sum(axis=1) @ scaled**2 - (scaled * (slope @ scaled)).sum(axis=0))

    common = log_scales.mean() - np.log(2 * np.sqrt(p))
    apart = log_scales - log_scales.mean()
    prior = (apart @ apart / spread**2 + common**2 / COMMON_SD**2) / 2
    on_scales += apart / spread**2 + common / (p * COMMON_SD**2)
    value = n / 2 * np.log(y @ a) + half_log_det + prior
    return value / n, np.append(on_scales, noise * np.trace(pairing) / 2) / n


def choose_kernel(X: np.ndarray, y: np.ndarray, spread: float) -> Matern:
    """The kernel for rows in :func:`spread_order`, with length scales in the units of ``X``."""
    location, scale = location_and_scale(X)
    rows = int(np.clip(len(y) // 10, 400, 1000))
    X, y = (X[:rows] - location) / scale, y[:rows] - y[:rows].mean()
    p = X.shape[1]
    log_scales = np.full(p, np.log(2 * np.sqrt(p)))
    if np.ptp(y) > 0:
        y = y / np.abs(y).max()
        # No start is shorter than the gaps between rows, where K = I and the gradient vanishes.
        shortenings = np.linspace(0, min(3, 0.5 + np.log(len(y)) / p), 3)
        starts = [np.append(log_scales - shorter, np.log(0.3)) for shorter in shortenings]
        log_scales = minimize(
            negative_log_posterior,
            min(starts, key=lambda start: negative_log_posterior(start, X, y, spread)[0]),
            args=(X, y, spread),
            jac=True,
            method="L-BFGS-B",
            bounds=[(-5, 7)] * p + [(np.log(1e-6), np.log(100))],
            options={"maxiter": ITERATIONS, "ftol": 1e-6},
        ).x[:-1]
    # Quarter octaves are fine enough, and hide the search's rounding errors from the result.
    return Matern(2.5, scale * 2 ** (np.round(4 * log_scales / np.log(2)) / 4))
