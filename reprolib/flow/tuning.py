"""The order of the rows, and the rule behind ``time="auto"``.

The time has the least leave-one-out deviance of a matching ridge fit, plus that fit's degrees of
freedom: the kernel was chosen on the same rows, so the deviance alone favours long times.
"""

import math

import numpy as np

from reprolib._core.backend import namespace, to_host
from reprolib._core.sample import Sample
from reprolib.flow.basis import Design
from reprolib.flow.leave_one_out import LOG_2, ridge_newton_step, ridge_residuals
from reprolib.losses import WeightedLogistic

PATIENCE = 3  # doublings of the time without a better score


def spread_order(sample: Sample) -> np.ndarray:
    """A row order, independent of the given one, in which every prefix is representative.

    The sorted rows are visited in golden-ratio strides, which avoid aliasing with a grid. A heavy
    row comes sooner, in proportion to its mass, and so does one with a rare level of some input.
    """
    places = np.arange(len(sample.y))
    strides = np.argsort(places * (np.sqrt(5) - 1) / 2 % 1)
    order = np.lexsort((sample.y, *sample.X.T))[np.argsort(strides)]
    rarity = np.ones(len(places))
    for column in sample.X.T:
        _, level, counts = np.unique(column, return_inverse=True, return_counts=True)
        rarity = np.maximum(rarity, counts.mean() / counts[level])
    return order[np.argsort((places + 0.5) / (sample.mass * np.sqrt(rarity))[order])]


def _degrees_of_freedom(design: Design, times: np.ndarray, curvature: float) -> np.ndarray:
    rates = curvature * to_host(design.spectrum)[:, None]
    return (rates / (rates + LOG_2 / times)).sum(axis=0)


def squared_time(design: Design) -> float:
    """The time for squared loss, where a row of leverage h has a variance of σ² / (1 − h).

    A wild row has a leverage near 1, so its error says little.
    """
    xp, n = namespace(design.y), len(design.y)
    doublings = np.arange(-3, min(24 + math.log2(n), 36), 1 if design.sample.grouped else 0.5)
    times = 2.0**doublings / design.basis.kernel.variance
    residuals, _, precisions = ridge_residuals(design.least_squares(), times)
    noise = xp.maximum((precisions * residuals**2).mean(axis=0), 1e-300)
    deviances = to_host(n * xp.log(noise) - xp.log(precisions).sum(axis=0))
    return float(times[(deviances + _degrees_of_freedom(design, times, 1)).argmin()])


def logistic_time(design: Design) -> float:
    """The time for logistic loss.

    The labels are moved 1 / (n + 2) from 0 and 1, as in Laplace's rule of succession, so that a
    few separable rows do not make the flow certain.
    """
    (n, rank), logistic = design.features.shape, WeightedLogistic(design.mass)
    rate = logistic.max_curvature * design.basis.kernel.variance
    times, labels = 2.0 ** np.arange(-3, 12 + math.log2(n)) / rate, (n * design.y + 1) / (n + 2)
    weights, scores = namespace(design.y).zeros(rank), []
    for time, dof in zip(
        times, _degrees_of_freedom(design, times, design.sample.variance), strict=True
    ):
        weights, pull = ridge_newton_step(design, weights, float(time))
        held_out = design.offset + design.features @ weights - pull
        scores.append(2 * float(logistic.value(held_out, labels).sum()) + dof)
        # Before rate · t reaches n, a signal along small eigenvalues may not be fitted yet.
        if len(scores) > np.argmin(scores) + PATIENCE and rate * time >= n:
            break
    return float(times[np.argmin(scores)])
