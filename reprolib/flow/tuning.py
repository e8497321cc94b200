"""The rules behind ``"auto"``: the kernel and the time.

The kernel is Matérn 5/2. Its length scales maximise the posterior density of a Gaussian process
on a subsample, on the host. The time has the least leave-one-out error of a matching ridge fit.
Rows that belong together share a random effect in the first, and leave together in the second.
"""

import math
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np

from reprolib._core.backend import Array, namespace, to_device
from reprolib._core.evidence import descend, negative_log_evidence
from reprolib._core.linalg import cholesky
from reprolib._core.rows import Rows
from reprolib._core.scales import ColumnScales, finer_scales
from reprolib._core.validation import is_auto
from reprolib.flow.basis import FeatureMap, Sample, masses, principal_features
from reprolib.flow.leave_one_out import ridge_newton_step, ridge_residuals
from reprolib.kernels import Kernel, Matern, squared_distances
from reprolib.losses import Logistic, Loss, WeightedLogistic

COMMON_SD = 2.0  # of the prior on the mean log length scale, which is centred on log 2√p
ITERATIONS = 15
WILDEST = 1e4  # in a column's scales; the squares of wilder cells would swamp the gradient
# A logistic flow reaches ridge's fit this many times sooner: a rule of thumb, from held-out losses.
LOGISTIC_LEAD = 4
PATIENCE = 3  # doublings of the time without a better score


def spread_order(X: np.ndarray, y: np.ndarray, mass: Any = 1.0) -> np.ndarray:
    """A row order, independent of the given one, in which every prefix is representative.

    The sorted rows are visited in golden-ratio strides, which avoid aliasing with a grid. A heavy
    row comes sooner, in proportion to its ``mass``.
    """
    strides = np.argsort(np.arange(len(y)) * (np.sqrt(5) - 1) / 2 % 1)
    order = np.lexsort((y, *X.T))[np.argsort(strides)]
    return order[np.argsort((np.arange(len(y)) + 0.5) / np.broadcast_to(mass, len(y))[order])]


def negative_log_posterior(
    parameters: np.ndarray, X: np.ndarray, y: np.ndarray, spread: float, rows: Rows | None = None
) -> tuple[float, np.ndarray]:
    """The objective and its gradient in (log length scales, log noise ratio).

    ``spread`` is the prior standard deviation of the log length scales about their mean.
    With ``rows``, two parameters follow. The noise is proportional to mass^(−γ), where γ is 1 for
    weights that are precisions and 0 for shares. The last is the log variance of a unit's effect.
    """
    n, p = X.shape
    log_scales, noise = parameters[:p], np.full(n, np.exp(parameters[p]))
    scaled = X / np.exp(log_scales)
    t = np.sqrt(5 * squared_distances(scaled, scaled))
    decay = np.exp(-t)
    slope = (1 + t) * decay  # dK / d log ℓⱼ = (5/3) slope · (scaled difference along j)²
    matrix = slope + t * t * decay / 3
    if rows is not None:
        noise *= rows.mass ** -parameters[p + 1]
        shared = rows.grouped * np.exp(parameters[p + 2]) * (rows.unit[:, None] == rows.unit)
        matrix += shared
    matrix.flat[:: n + 1] += noise
    value, W = negative_log_evidence(cholesky(matrix, overwrite=True), y, slope=True)
    slope *= W
    on_scales = 5 / 3 * (slope.sum(axis=1) @ scaled**2 - (scaled * (slope @ scaled)).sum(axis=0))

    common = log_scales.mean() - np.log(2 * np.sqrt(p))
    apart = log_scales - log_scales.mean()
    prior = (apart @ apart / spread**2 + common**2 / COMMON_SD**2) / 2
    on_scales += apart / spread**2 + common / (p * COMMON_SD**2)
    on_noise = [noise @ W.diagonal()]
    if rows is not None:
        on_noise += [-(noise * np.log(rows.mass)) @ W.diagonal(), (shared * W).sum()]
    return (value + prior) / n, np.append(on_scales, np.divide(on_noise, 2)) / n


def choose_kernel(X: np.ndarray, y: np.ndarray, spread: float, rows: Rows | None = None) -> Matern:
    """The kernel for rows in :func:`spread_order`, with length scales in the units of ``X``."""
    location, scale, _ = ColumnScales.of(X)
    count = int(np.clip(len(y) // 10, 400, 1000))
    rows = (Rows.of(X, y) if rows is None else rows)[:count]
    X, y = (rows.X - location) / scale, rows.y - rows.mean
    noise, noise_bounds = [np.log(0.3)], [(np.log(1e-6), np.log(100))]
    if unlike := rows.weighted or rows.grouped:
        noise, noise_bounds = [*noise, 0.5, *noise], [*noise_bounds, (0, 1), *noise_bounds]
    X, p = X.clip(-WILDEST, WILDEST), X.shape[1]
    log_scales = np.full(p, np.log(2 * np.sqrt(p)))
    if np.ptp(y) > 0:
        y = y / np.abs(y).max()

        def objective(theta: np.ndarray, zoom: np.ndarray) -> tuple[float, np.ndarray]:
            zoomed = (X / zoom).clip(-WILDEST, WILDEST)
            return negative_log_posterior(theta, zoomed, y, spread, rows if unlike else None)

        def best_start(zoom: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
            return min(
                ((objective(each, zoom)[0], each, zoom) for each in starts), key=itemgetter(0)
            )

        # No start is shorter than the gaps between rows, where K = I and the gradient vanishes.
        shortenings = np.linspace(0, min(3, 0.5 + np.log(len(y)) / p), 3)
        starts = [np.append(log_scales - shorter, noise) for shorter in shortenings]
        best = best_start(np.ones(p))
        for j, width in finer_scales(X).items():
            best = min(
                best, best_start(np.where(np.arange(p) == j, width, best[2])), key=itemgetter(0)
            )
        (_, start, zoom), bounds = best, [(-5, 7)] * p + noise_bounds
        found = descend(partial(objective, zoom=zoom), start, bounds, maxiter=ITERATIONS, ftol=1e-6)
        log_scales, scale = found[1][:p], scale * zoom
    # Quarter octaves are fine enough, and hide the search's rounding errors from the result.
    return Matern(2.5, scale * 2 ** (np.round(4 * log_scales / np.log(2)) / 4))


def _candidate_times(longest: float, per_doubling: int, rate: float) -> np.ndarray:
    """Geometric times, from 1/8 to ``longest`` in units of 1 / rate."""
    return 2.0 ** np.arange(-3, math.log2(longest), 1 / per_doubling) / rate


def squared_time(
    features: Array, spectrum: Array, y: Array, rate: float, rows: Rows | None = None
) -> float:
    """The time with the least leave-one-out squared error. ``rate`` bounds the Hessian."""
    times = _candidate_times(
        min(2**24 * len(y), 2**36), 1 if rows is not None and rows.grouped else 2, rate
    )
    residuals, _ = ridge_residuals(features, spectrum, y, times, rows)
    return float(times[int((residuals**2).sum(axis=0).argmin())])


def logistic_time(
    features: Array, y: Array, offset: float, rate: float, rows: Rows | None = None
) -> float:
    """The time with the least approximate leave-one-out log loss."""
    weights, logistic = namespace(y).zeros(features.shape[1]), WeightedLogistic(masses(rows, y))
    best_loss, best_time = math.inf, 0.0
    for time in _candidate_times(2**9 * len(y), 1, rate).tolist():
        weights, pull = ridge_newton_step(features, y, offset, weights, time, rows)
        loss = float(logistic.value(offset + features @ weights - pull, y).mean())
        if loss < best_loss:
            best_loss, best_time = loss, time
        # Before rate · t reaches n, a signal along small eigenvalues may not be fitted yet.
        if time >= 2**PATIENCE * best_time and rate * time >= len(y):
            break
    return best_time / LOGISTIC_LEAD


def choose(
    kernel: Any, time: Any, rows: Rows, loss: Loss, centers: int, centred: bool
) -> tuple[Kernel, float, FeatureMap, Sample]:
    """The kernel and the time, each as given or chosen, and the rows in that kernel's features."""
    logistic = isinstance(loss, Logistic)
    if is_auto(kernel):  # labels say less about each input than measurements do
        kernel = choose_kernel(rows.X, rows.y, 0.5 if logistic else 1.0, rows)
    mass = rows.mass if rows.weighted else None
    feature_map, features, spectrum = principal_features(kernel, rows.X, centers, mass)
    offset = float(loss.link(np.array(rows.mean))) if centred else 0.0
    sample = Sample(features, spectrum, to_device(rows.y), offset, rows)
    rate = loss.max_curvature * kernel.variance
    if is_auto(time) and logistic:
        time = logistic_time(features, sample.y, offset, rate, rows)
    elif is_auto(time):
        time = squared_time(*sample.least_squares(), rate, rows)
    return kernel, float(time), feature_map, sample
