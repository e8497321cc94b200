"""What leaving out a unit would change, for choosing the time and for correcting the bands.

The flow has no leave-one-out formula, but ridge regression has. Along an eigenvalue λ, the flow
fits a share 1 − exp(−tλ) of the data and ridge a share λ / (λ + ρ). So ridge stands in for the
flow, with the penalty ρ = log 2 / t at which both fit one half along the same eigenvalue.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from reprolib._core.backend import Array, chunks, like, namespace
from reprolib._core.linalg import cholesky, solve, solve_lower
from reprolib.flow.basis import Design
from reprolib.flow.ode import risk_gradient, risk_hessian
from reprolib.losses import Logistic, WeightedLogistic

LOG_2 = math.log(2)
ROUNDING = 1e-12  # the least that 1 − leverage, or a penalty relative to the Hessian, may be


def unit_pulls(
    design: Design, whiten: Callable[[Array], Array], curvature: Array, residuals: Array
) -> Array:
    """How far each unit pulls its own scores: (I − Z Zᵀ C)⁻¹ Z Zᵀ r, or Z (I − Zᵀ C Z)⁻¹ Zᵀ r.

    Z = ``whiten``(its features), so that Z Zᵀ is its block of Φ (n · Hessian)⁻¹ Φᵀ. C holds its
    curvatures. The form with the smaller system is taken.
    """
    features = design.features
    xp, rank = namespace(features), features.shape[1]

    def held_out(leverage: Array, right: Array) -> Array:
        return solve((1 + ROUNDING) * xp.eye(leverage.shape[-1]) - leverage, right)

    pulls = xp.zeros(len(features))
    for members in (like(members, features) for members in design.sample.batches(rank)):
        Z, r, c = whiten(features[members]), residuals[members][..., None], curvature[members]
        Zt = Z.swapaxes(1, 2)
        if members.shape[1] <= rank:
            V = Z @ Zt
            pulls[members] = held_out(V * c[:, None], V @ r)[..., 0]
        else:
            pulls[members] = (Z @ held_out((Zt * c[:, None]) @ Z, Zt @ r))[..., 0]
    return pulls


def ridge_residuals(design: Design, times: np.ndarray) -> tuple[Array, Array, Array]:
    """Ridge's held-out residuals, how far they exceed its own, and 1 − h, all (n, times).

    ``design`` is in its form for least squares. For a row on its own with leverage h, the first
    two are r / (1 − h) and h times that.
    """
    features, spectrum, y = design.features, design.spectrum, design.y
    xp, n = namespace(y), len(y)
    penalties = xp.maximum(like(LOG_2 / times, y), ROUNDING * spectrum[-1])
    inverse = 1 / (n * (spectrum[:, None] + penalties))
    residuals = y[:, None] - features @ ((y @ features)[:, None] * inverse)
    leverage = xp.concatenate([features[part] ** 2 @ inverse for part in chunks(*features.shape)])
    precisions = xp.maximum(1 - leverage, ROUNDING)
    pulls = residuals * leverage / precisions
    for k in range(len(times)) if design.sample.grouped else ():
        whiten = partial(xp.multiply, inverse[:, k] ** 0.5)
        pulls[:, k] = unit_pulls(design, whiten, xp.ones(n), residuals[:, k])
    return residuals + pulls, pulls, precisions


def squared_shift(design: Design, time: float) -> Array:
    """How much each residual of a least-squares design would grow if its unit were left out."""
    return ridge_residuals(design, np.array([time]))[1][:, 0]


def ridge_newton_step(design: Design, weights: Array, time: float) -> tuple[Array, Array]:
    """One Newton step of logistic ridge regression from ``weights``.

    Returns the new weights, and how far each unit pulls its own scores in that step.
    """
    features, y, loss = design.features, design.y, WeightedLogistic(design.mass)
    xp, (n, rank) = namespace(y), features.shape
    scores = design.offset + features @ weights
    hessian = risk_hessian(features, loss, scores)
    penalty = xp.maximum(ROUNDING * xp.trace(hessian), LOG_2 / time)
    whiten = solve_lower(cholesky(hessian + penalty * xp.eye(rank)), xp.eye(rank))
    gradient = risk_gradient(features, y, loss, scores) + penalty * weights
    move = -(whiten @ gradient) @ whiten
    curvature = loss.curvature(scores)
    residuals = -loss.gradient(scores, y) - curvature * (features @ move)
    whiten = whiten.T / math.sqrt(n)

    def whitened(block: Array) -> Array:
        return (block.reshape(-1, rank) @ whiten).reshape(block.shape)

    if design.sample.grouped:
        return weights + move, unit_pulls(design, whitened, curvature, residuals)
    variance = xp.concatenate(
        [(whitened(features[part]) ** 2).sum(axis=1) for part in chunks(n, rank)]
    )
    return weights + move, variance * residuals / xp.maximum(1 - curvature * variance, ROUNDING)


def logistic_shift(design: Design, weights: Array, time: float) -> Array:
    """How much each residual y − p, times its mass, would grow if its unit were left out."""
    scores, probability = design.offset + design.features @ weights, Logistic().mean
    _, pull = ridge_newton_step(design, weights, time)
    return design.mass * (probability(scores) - probability(scores - pull))
