"""The rules behind ``"auto"``: the kernel and the time.

The kernel is Matérn 5/2. Its length scales maximise the posterior density of a Gaussian process
on a subsample, on the host. The time has the least leave-one-out error of a matching ridge fit.
Rows that belong together share a random effect in the first, and leave together in the second.
"""

import math
from dataclasses import replace
from functools import partial
from operator import itemgetter

import numpy as np

from reprolib._core.backend import namespace
from reprolib._core.evidence import descend, negative_log_evidence
from reprolib._core.inputs import InputMap, finer_scales
from reprolib._core.linalg import cholesky
from reprolib._core.sample import Sample
from reprolib.flow.basis import Design
from reprolib.flow.leave_one_out import ridge_newton_step, ridge_residuals
from reprolib.kernels import Matern, squared_distances
from reprolib.losses import WeightedLogistic

COMMON_SD = 2.0  # of the prior on the mean log length scale, which is centred on log 2√p
ITERATIONS = 15
WILDEST = 1e4  # in a column's scales; the squares of wilder cells would swamp the gradient
# A logistic flow reaches ridge's fit this many times sooner: a rule of thumb, from held-out losses.
LOGISTIC_LEAD = 4
PATIENCE = 3  # doublings of the time without a better score


def spread_order(sample: Sample) -> np.ndarray:
    """A row order, independent of the given one, in which every prefix is representative.

    The sorted rows are visited in golden-ratio strides, which avoid aliasing with a grid. A heavy
    row comes sooner, in proportion to its mass.
    """
    places = np.arange(len(sample.y))
    strides = np.argsort(places * (np.sqrt(5) - 1) / 2 % 1)
    order = np.lexsort((sample.y, *sample.X.T))[np.argsort(strides)]
    return order[np.argsort((places + 0.5) / sample.mass[order])]


def negative_log_posterior(
    parameters: np.ndarray, sample: Sample, spread: float
) -> tuple[float, np.ndarray]:
    """The objective and its gradient in (log length scales, log noise ratio).

    ``spread`` is the prior standard deviation of the log length scales about their mean.
    With weights or groups, two parameters follow. The noise is proportional to mass^(−γ), where γ
    is 1 for precisions and 0 for shares. The last is the log variance of a unit's effect.
    """
    (n, p), unlike = sample.X.shape, sample.weighted or sample.grouped
    log_scales, noise = parameters[:p], np.full(n, np.exp(parameters[p]))
    scaled = sample.X / np.exp(log_scales)
    t = np.sqrt(5 * squared_distances(scaled, scaled))
    decay = np.exp(-t)
    slope = (1 + t) * decay  # dK / d log ℓⱼ = (5/3) slope · (scaled difference along j)²
    matrix = slope + t * t * decay / 3
    if unlike:
        noise *= sample.mass ** -parameters[p + 1]
        shared = sample.grouped * np.exp(parameters[p + 2]) * (sample.unit[:, None] == sample.unit)
        matrix += shared
    matrix.flat[:: n + 1] += noise
    value, W = negative_log_evidence(cholesky(matrix, overwrite=True), sample.y, slope=True)
    slope *= W
    on_scales = 5 / 3 * (slope.sum(axis=1) @ scaled**2 - (scaled * (slope @ scaled)).sum(axis=0))

    common = log_scales.mean() - np.log(2 * np.sqrt(p))
    apart = log_scales - log_scales.mean()
    prior = (apart @ apart / spread**2 + common**2 / COMMON_SD**2) / 2
    on_scales += apart / spread**2 + common / (p * COMMON_SD**2)
    on_noise = [noise @ W.diagonal()]
    if unlike:
        on_noise += [-(noise * np.log(sample.mass)) @ W.diagonal(), (shared * W).sum()]
    return (value + prior) / n, np.append(on_scales, np.divide(on_noise, 2)) / n


def choose_kernel(sample: Sample, spread: float) -> Matern:
    """The kernel for rows in :func:`spread_order`, with length scales in their inputs' units."""
    columns, p = InputMap.standardising(sample.X), sample.X.shape[1]
    sample = sample[: int(np.clip(len(sample.y) // 10, 400, 1000))]
    X, y = columns(sample.X).clip(-WILDEST, WILDEST), sample.y - sample.mean
    log_scales, zoom = np.full(p, np.log(2 * np.sqrt(p))), np.ones(p)
    if np.ptp(y) > 0:
        log_scales, zoom = _search(replace(sample, X=X, y=y / np.abs(y).max()), log_scales, spread)
    # Quarter octaves are fine enough, and hide the search's rounding errors from the result.
    return Matern(2.5, columns.scale * zoom * 2 ** (np.round(4 * log_scales / np.log(2)) / 4))


def _search(sample: Sample, usual: np.ndarray, spread: float) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest log length scales, and the unit of each: 1, or its column's finer scale."""
    (n, p), noise, limits = sample.X.shape, [np.log(0.3)], [(np.log(1e-6), np.log(100))]
    if sample.weighted or sample.grouped:
        noise, limits = [*noise, 0.5, *noise], [*limits, (0, 1), *limits]
    # No start is shorter than the gaps between rows, where K = I and the gradient vanishes.
    shortenings = np.linspace(0, min(3, 0.5 + np.log(n) / p), 3)
    starts = [np.append(usual - shorter, noise) for shorter in shortenings]

    def objective(theta: np.ndarray, zoom: np.ndarray) -> tuple[float, np.ndarray]:
        zoomed = replace(sample, X=(sample.X / zoom).clip(-WILDEST, WILDEST))
        return negative_log_posterior(theta, zoomed, spread)

    def scored(zoom: np.ndarray) -> list[tuple[float, np.ndarray, np.ndarray]]:
        return [(objective(start, zoom)[0], start, zoom) for start in starts]

    best = min(scored(np.ones(p)), key=itemgetter(0))
    for j, width in finer_scales(sample.X).items():
        best = min(best, *scored(np.where(np.arange(p) == j, width, best[2])), key=itemgetter(0))
    (_, start, zoom), bounds = best, [(-5, 7)] * p + limits
    found = descend(partial(objective, zoom=zoom), start, bounds, maxiter=ITERATIONS, ftol=1e-6)
    return found[1][:p], zoom


def _candidate_times(longest: float, per_doubling: int, rate: float) -> np.ndarray:
    """Geometric times, from 1/8 to ``longest`` in units of 1 / rate, which bounds the Hessian."""
    return 2.0 ** np.arange(-3, math.log2(longest), 1 / per_doubling) / rate


def squared_time(design: Design) -> float:
    """The time with the least leave-one-out squared error."""
    longest, rate = min(2**24 * len(design.y), 2**36), design.basis.kernel.variance
    times = _candidate_times(longest, 1 if design.sample.grouped else 2, rate)
    residuals, _ = ridge_residuals(design.least_squares(), times)
    return float(times[int((residuals**2).sum(axis=0).argmin())])


def logistic_time(design: Design) -> float:
    """The time with the least approximate leave-one-out log loss."""
    (n, rank), logistic = design.features.shape, WeightedLogistic(design.mass)
    rate = logistic.max_curvature * design.basis.kernel.variance
    weights, best_loss, best_time = namespace(design.y).zeros(rank), math.inf, 0.0
    for time in _candidate_times(2**9 * n, 1, rate).tolist():
        weights, pull = ridge_newton_step(design, weights, time)
        held_out = design.offset + design.features @ weights - pull
        if (loss := float(logistic.value(held_out, design.y).mean())) < best_loss:
            best_loss, best_time = loss, time
        # Before rate · t reaches n, a signal along small eigenvalues may not be fitted yet.
        if time >= 2**PATIENCE * best_time and rate * time >= n:
            break
    return best_time / LOGISTIC_LEAD
