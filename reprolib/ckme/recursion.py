"""The recursions (8) and (43) as array code, batched over leading axes.

These functions run on the backend of their first argument and do not check Theorem 11.
"""

from collections.abc import Callable

import numpy as np

from reprolib._core.backend import Array, like, namespace
from reprolib.ckme.schedules import Schedule, evaluate
from reprolib.ckme.smoothers import Smoother, SmootherLike


def update_weights(
    distances: Array, smoother: SmootherLike, schedule: Schedule, start: int = 0
) -> Array:
    """wₙ = aₙ kₙ(x, Xₙ), the fraction by which each observation moves the estimate.

    ``distances`` (..., n) run from a query to the observations after the first ``start``. The
    very first observation has w = 1, because (43) starts from its feature.
    """
    a, r, h = evaluate(schedule, start + np.arange(1.0, distances.shape[-1] + 1))
    h2, gain = like(np.stack([h * h, a / r]), distances)
    w = Smoother(smoother).weigh(distances * distances, h2, gain)
    if start == 0:
        w[..., 0] = 1.0
    return w


def averaging_weights(w: Array) -> Array:
    """Wᵢ = wᵢ ∏(1 − wₗ) over l > i: what is left of each update, along the last axis."""
    xp = namespace(w)
    W = w.copy()
    if w.shape[-1] > 1:
        W[..., :-1] *= xp.cumprod(1.0 - w[..., :0:-1], axis=-1)[..., ::-1]
    return W


def recursive_weights(distances: Array, smoother: SmootherLike, schedule: Schedule) -> Array:
    """The weights of μₙ(x) = Σ Wᵢ ℓ(·, Yᵢ), from distances (..., n) to the observations.

    This is (49) with the first observation's factor a₁k₁ replaced by 1, so that they sum to one.
    """
    return averaging_weights(update_weights(distances, smoother, schedule))


def advance(estimate: Array, w: Array, values: Array) -> Array:
    """Apply (44), m ← m + wᵢ (gᵢ − m), for i = 1, …, n at once.

    ``estimate`` is (..., q, k), the update weights ``w`` are (..., q, n) and ``values`` is
    (..., n, k). A recursion starts from zeros, since its first w is 1.
    """
    kept = namespace(w).prod(1.0 - w, axis=-1)
    return kept[..., None] * estimate + averaging_weights(w) @ values


def unconditional_weights(steps: Array) -> Array:
    """The weights of (8), μₙ = μₙ₋₁ − aₙ(μₙ₋₁ − ℓ(·, Yₙ)), from step sizes (..., n).

    The first step size is not used.
    """
    w = namespace(steps).array(steps, dtype=float)
    w[..., 0] = 1.0
    return averaging_weights(w)


def unconditional_embedding(
    Y: Array, points: Array, kernel: Callable[..., Array], steps: Array
) -> Array:
    """The estimate (8) of the embedding of Y, as a function evaluated at ``points``.

    ``Y`` is (..., n, k), ``points`` is (m, k) and ``steps`` is (..., n). The result is (..., m).
    """
    W = like(unconditional_weights(steps), Y)
    return (W[..., None, :] @ kernel(Y, points))[..., 0, :]
