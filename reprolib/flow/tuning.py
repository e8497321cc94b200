"""The rules behind ``kernel="auto"`` and ``time="auto"``.

The time has the least leave-one-out deviance of a matching ridge fit, plus that fit's degrees of
freedom: the kernel was chosen on the same rows, so the deviance alone favours long times.
"""

import math
from dataclasses import replace

import numpy as np

from reprolib._core.backend import namespace, to_host
from reprolib._core.inputs import InputMap
from reprolib._core.metric import choose_ramps
from reprolib._core.sample import Sample
from reprolib.flow.basis import Design
from reprolib.flow.leave_one_out import LOG_2, ridge_newton_step, ridge_residuals
from reprolib.kernels import Matern
from reprolib.losses import WeightedLogistic

LONG = 100  # times the rows: a time by which a row on its own is all but interpolated
PATIENCE = 3  # doublings of the time without a better score


def choose_kernel(
    sample: Sample, columns: InputMap, sparsity: float, bend: bool
) -> tuple[Matern, InputMap]:
    """The kernel for rows in a spread order, which the map ``columns`` standardises.

    With ``bend``, the kernel acts on the map that is returned, and otherwise on the raw inputs.
    """
    (ramps, weights, _), p = choose_ramps(sample, columns, sparsity, bend), sample.X.shape[1]
    totals = np.bincount([ramp.column for ramp in ramps], weights)
    if not bend:
        return Matern(2.5, columns.scale / totals), columns.in_own_units()
    bends = []
    for j, total in enumerate(totals):
        own = [k for k in range(p, len(ramps)) if ramps[k].column == j]
        knots = np.unique(np.concatenate([[0.0], *(ramps[k].knots for k in own)]))
        images = sum((weights[k] * np.interp(knots, *ramps[k][1:]) for k in own), 0 * knots)
        bends.append((knots, images / total))
    return Matern(2.5, 1 / totals), replace(columns, bends=bends, slope=weights[:p] / totals)


def _degrees_of_freedom(design: Design, times: np.ndarray, curvature: float) -> np.ndarray:
    rates = curvature * to_host(design.spectrum)[:, None]
    return (rates / (rates + LOG_2 / times)).sum(axis=0)


def squared_time(design: Design) -> float:
    """The time for squared loss. A row counts by (1 − h)², for its leverage h at one long time.

    So a wild row, whose leverage is near 1, says little. A leverage that moved with the time would
    let the flow hide its noisiest rows by interpolating them.
    """
    xp, n = namespace(design.y), len(design.y)
    doublings = np.arange(-3, min(24 + math.log2(n), 36), 1 if design.sample.grouped else 0.5)
    times = 2.0**doublings / design.basis.kernel.variance
    residuals, _, precisions = ridge_residuals(design.least_squares(), times)
    counted = precisions[:, int(abs(doublings - math.log2(LONG * n)).argmin())] ** 2
    deviances = to_host(n * xp.log(xp.maximum(counted @ residuals**2, 1e-300)))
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
