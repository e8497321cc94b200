"""What leaving out a row would change, for choosing the time and for correcting the bands.

The flow has no leave-one-out formula, but ridge regression has. Along an eigenvalue λ, the flow
fits a share 1 − exp(−tλ) of the data and ridge a share λ / (λ + ρ). So ridge stands in for the
flow, with the penalty ρ = log 2 / t at which both fit one half along the same eigenvalue.
"""

import math

import numpy as np

from reprolib.backend import Array, chunks, like, namespace
from reprolib.flow.ode import risk_gradient, risk_hessian
from reprolib.linalg import cholesky, solve_lower
from reprolib.losses import Logistic

LOG_2 = math.log(2)
ROUNDING = 1e-12  # the least that 1 − leverage, or a penalty relative to the Hessian, may be
# A logistic flow keeps what it gained from its large early residuals, and so runs ahead of ridge,
# which feels only the last ones. The factor is a rule of thumb, from held-out log losses.
LOGISTIC_LEAD = 4
PATIENCE = 3  # doublings of the time without a better score


def _candidate_times(longest: float, per_doubling: int, rate: float) -> np.ndarray:
    """Geometric times, from 1/8 to ``longest`` in units of 1 / rate."""
    return 2.0 ** np.arange(-3, math.log2(longest), 1 / per_doubling) / rate


def _squared_residuals(
    features: Array, spectrum: Array, y: Array, times: np.ndarray
) -> tuple[Array, Array]:
    """Ridge's leave-one-out residuals r / (1 − h) and its leverages h, both (n, times)."""
    xp, n = namespace(y), len(y)
    penalties = xp.maximum(like(LOG_2 / times, y), ROUNDING * spectrum[-1])
    inverse = 1 / (n * (spectrum[:, None] + penalties))
    leverage = xp.concatenate([features[rows] ** 2 @ inverse for rows in chunks(*features.shape)])
    residuals = y[:, None] - features @ ((y @ features)[:, None] * inverse)
    return residuals / xp.maximum(1 - leverage, ROUNDING), leverage


def squared_time(features: Array, spectrum: Array, y: Array, rate: float) -> float:
    """The time with the least leave-one-out squared error. ``rate`` bounds the Hessian."""
    times = _candidate_times(min(2**24 * len(y), 2**36), 2, rate)
    residuals, _ = _squared_residuals(features, spectrum, y, times)
    return float(times[int((residuals**2).sum(axis=0).argmin())])


def squared_shift(features: Array, spectrum: Array, y: Array, time: float) -> Array:
    """How much each residual would grow if its row were left out."""
    residuals, leverage = _squared_residuals(features, spectrum, y, np.array([time]))
    return (residuals * leverage)[:, 0]


def _newton_step(
    features: Array, y: Array, offset: float, weights: Array, time: float
) -> tuple[Array, Array]:
    """One Newton step of logistic ridge regression from ``weights``.

    Returns the new weights, and how far each row pulls its own score in that step.
    """
    xp, loss, (n, rank) = namespace(y), Logistic(), features.shape
    scores = offset + features @ weights
    hessian = risk_hessian(features, loss, scores)
    penalty = xp.maximum(ROUNDING * xp.trace(hessian), LOG_2 / time)
    whiten = solve_lower(cholesky(hessian + penalty * xp.eye(rank)), xp.eye(rank))
    gradient = risk_gradient(features, y, loss, scores) + penalty * weights
    move = -(whiten @ gradient) @ whiten
    reach = xp.concatenate(
        [((features[rows] @ whiten.T) ** 2).sum(axis=1) / n for rows in chunks(n, rank)]
    )
    curvature = loss.curvature(scores)
    residuals = -loss.gradient(scores, y) - curvature * (features @ move)
    return weights + move, reach * residuals / xp.maximum(1 - curvature * reach, ROUNDING)


def logistic_time(features: Array, y: Array, offset: float, rate: float) -> float:
    """The time with the least approximate leave-one-out log loss."""
    weights = namespace(y).zeros(features.shape[1])
    best_loss, best_time = math.inf, 0.0
    for time in _candidate_times(2**9 * len(y), 1, rate).tolist():
        weights, pull = _newton_step(features, y, offset, weights, time)
        loss = float(Logistic().value(offset + features @ weights - pull, y).mean())
        if loss < best_loss:
            best_loss, best_time = loss, time
        # Before rate · t reaches n, a signal along small eigenvalues may be yet to show.
        if time >= 2**PATIENCE * best_time and rate * time >= len(y):
            break
    return best_time / LOGISTIC_LEAD


def logistic_shift(features: Array, y: Array, offset: float, weights: Array, time: float) -> Array:
    """How much each residual y − p would grow if its row were left out."""
    loss, scores = Logistic(), offset + features @ weights
    _, pull = _newton_step(features, y, offset, weights, time)
    return loss.mean(scores) - loss.mean(scores - pull)
