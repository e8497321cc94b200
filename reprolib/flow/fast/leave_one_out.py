"""What leaving out a row would change, for choosing the time and for correcting the bands.

The flow has no leave-one-out formula, but ridge regression has. Along an eigenvalue λ, the flow
fits a share 1 − exp(−tλ) of the data and ridge a share λ / (λ + ρ). So ridge stands in for the
flow, with the penalty ρ = log 2 / t at which both fit one half along the same eigenvalue.
"""

import math

import numpy as np

from reprolib.backend import Array, chunks, like, namespace
from reprolib.flow.fast.ode import risk_gradient, risk_hessian
from reprolib.linalg import cholesky, solve_lower
from reprolib.losses import Logistic

LOG_2 = math.log(2)
ROUNDING = 1e-12  # the least that 1 − leverage, or a penalty relative to the Hessian, may be


def ridge_residuals(
    features: Array, spectrum: Array, y: Array, times: np.ndarray
) -> tuple[Array, Array]:
    """Ridge's leave-one-out residuals r / (1 − h) and its leverages h, both (n, times)."""
    xp, n = namespace(y), len(y)
    penalties = xp.maximum(like(LOG_2 / times, y), ROUNDING * spectrum[-1])
    inverse = 1 / (n * (spectrum[:, None] + penalties))
    leverage = xp.concatenate([features[rows] ** 2 @ inverse for rows in chunks(*features.shape)])
    residuals = y[:, None] - features @ ((y @ features)[:, None] * inverse)
    return residuals / xp.maximum(1 - leverage, ROUNDING), leverage


def squared_shift(features: Array, spectrum: Array, y: Array, time: float) -> Array:
    """How much each residual would grow if its row were left out."""
    residuals, leverage = ridge_residuals(features, spectrum, y, np.array([time]))
    return (residuals * leverage)[:, 0]


def ridge_newton_step(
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
    variance = xp.concatenate(
        [((features[rows] @ whiten.T) ** 2).sum(axis=1) / n for rows in chunks(n, rank)]
    )
    curvature = loss.curvature(scores)
    residuals = -loss.gradient(scores, y) - curvature * (features @ move)
    return weights + move, variance * residuals / xp.maximum(1 - curvature * variance, ROUNDING)


def logistic_shift(features: Array, y: Array, offset: float, weights: Array, time: float) -> Array:
    """How much each residual y − p would grow if its row were left out."""
    loss, scores = Logistic(), offset + features @ weights
    _, pull = ridge_newton_step(features, y, offset, weights, time)
    return loss.mean(scores) - loss.mean(scores - pull)
