"""The flow w′ = −∇Lₙ(w) under any loss, for predictions offset + φ(x) · w.

The equation is stiff: its rates span many orders of magnitude. So each step solves the
linearised equation exactly, and the steps grow geometrically. Features (..., n, rank) and targets
(..., n) may carry leading axes of independent samples, except in :func:`linearise`.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from reprolib._core.backend import Array, chunks, namespace
from reprolib.flow.basis import Design
from reprolib.flow.closed_form import decay_integral
from reprolib.flow.uncertainty import Linearisation
from reprolib.losses import Loss, WeightedLogistic

STEP_GROWTH = 0.25  # of log(1 + rate · t), in one step
FEWEST_STEPS = 12
RESIDUAL_SHAPES = 8  # a residual is smooth in time, so this many curves span them all


class State(NamedTuple):
    """The flow at one time. The Hessian there is axes · diag(rates) · axesᵀ."""

    weights: Array
    velocity: Array
    scores: Array
    rates: Array
    axes: Array


def _apply(matrix: Array, vector: Array) -> Array:
    return (matrix @ vector[..., None])[..., 0]


def risk_gradient(features: Array, y: Array, loss: Loss, scores: Array) -> Array:
    """∇Lₙ = Pₙ[∂ℓ(F(x), y) φ(x)], given the ``scores`` F(x): equation (11) of the paper."""
    return _apply(features.swapaxes(-1, -2), loss.gradient(scores, y)) / y.shape[-1]


def risk_hessian(features: Array, loss: Loss, scores: Array) -> Array:
    """∇²Lₙ = Pₙ[∂²ℓ(F(x)) φ(x) φ(x)ᵀ]."""
    n, rank = features.shape[-2:]
    roots = namespace(scores).sqrt(loss.curvature(scores) / n)
    total = namespace(scores).zeros((*scores.shape[:-1], rank, rank))
    for rows in chunks(n, rank):
        block = features[..., rows, :] * roots[..., rows, None]
        total += block.swapaxes(-1, -2) @ block
    return total


def time_grid(time: float, rate: float) -> np.ndarray:
    """Times from 0 to ``time``, for a flow whose Hessian has norm at most ``rate``."""
    span = math.log1p(rate * time)
    steps = max(FEWEST_STEPS, math.ceil(span / STEP_GROWTH))
    return np.append(np.expm1(span * np.arange(steps) / steps) / rate, time)


def _phi3(x: Array) -> Array:
    """(1 − x + x²/2 − e⁻ˣ) / x³, by its series where that formula cancels."""
    xp = namespace(x)
    large, small = xp.maximum(x, 0.02), xp.minimum(x, 0.02)
    series = 1 / 6 - small * (1 / 24 - small * (1 / 120 - small * (1 / 720 - small / 5040)))
    return xp.where(x < 0.02, series, (0.5 - (1 + xp.expm1(-large) / large) / large) / large)


def flow_path(
    features: Array, y: Array, loss: Loss, times: Sequence[float] | np.ndarray, offset: float = 0.0
) -> Iterator[State]:
    """The states at ``times``, from w = 0 at the first, with one step between each two.

    The step is the two-stage exponential Rosenbrock method of order four, exprb42. A state has
    the ``weights`` w, their ``velocity``, and the ``scores`` at the rows.
    """
    xp = namespace(features)

    def state_at(weights: Array) -> State:
        scores = offset + _apply(features, weights)
        rates, axes = xp.linalg.eigh(risk_hessian(features, loss, scores))
        velocity = -risk_gradient(features, y, loss, scores)
        return State(weights, velocity, scores, xp.maximum(rates, 0.0), axes)

    state = state_at(xp.zeros_like(features[..., 0, :]))
    yield state
    for step in np.diff(times).tolist():
        weights, velocity, scores, rates, axes = state
        inverse = axes.swapaxes(-1, -2)
        slope = _apply(inverse, velocity)
        trial = decay_integral(rates, 0.75 * step) * slope
        trial_scores = scores + _apply(features, _apply(axes, trial))
        trial_slope = -_apply(inverse, risk_gradient(features, y, loss, trial_scores))
        nonlinear = trial_slope - slope + rates * trial
        move = decay_integral(rates, step) * slope + 32 / 9 * step * _phi3(step * rates) * nonlinear
        state = state_at(weights + _apply(axes, move))
        yield state


def linearise(
    design: Design, times: np.ndarray, states: list[State], shift: Array
) -> Linearisation:
    """The influence ∫₀ᵗ R(t, s) φᵢ (rᵢ(s) + shiftᵢ) ds of each row, with r = −∂ℓ.

    R(t, s) carries a disturbance from time s to t under w′ = −∇²Lₙ w. It is built backwards,
    with each state's Hessian and residuals held from half a step before it to half a step after.
    The loss is the logistic one, and the shift already holds the rows' masses.
    """
    features, y, loss = design.features, design.y, WeightedLogistic(design.mass)
    xp, (n, rank) = namespace(features), features.shape
    durations = np.diff(np.concatenate([times[:1], (times[1:] + times[:-1]) / 2, times[-1:]]))
    residuals = xp.stack([shift - loss.gradient(state.scores, y) for state in states], axis=1)
    shapes = xp.linalg.eigh(residuals.T @ residuals)[1][:, -RESIDUAL_SHAPES:]
    amounts = residuals @ shapes

    propagator, offset_response = xp.eye(rank), xp.zeros(rank)
    responses, steady = xp.zeros((shapes.shape[1], rank, rank)), xp.zeros((rank, rank))
    for k in reversed(range(len(states))):
        state, duration = states[k], float(durations[k])
        carried = propagator @ state.axes
        response = (carried * decay_integral(state.rates, duration)) @ state.axes.T
        responses += shapes[k][:, None, None] * response
        steady += response
        offset_response -= response @ (loss.curvature(state.scores) @ features) / n
        propagator = (carried * xp.exp(-duration * state.rates)) @ state.axes.T

    def influence(rows: Array) -> Array:
        terms = (amounts[rows, j, None] * (features[rows] @ R.T) for j, R in enumerate(responses))
        return sum(terms, xp.zeros(rank))

    def sensitivity(rows: Array) -> Array:
        return design.mass[rows, None] * (features[rows] @ steady.T)

    return Linearisation(influence, offset_response, sensitivity, residuals[:, -1], propagator)
