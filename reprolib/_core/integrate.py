"""Quadrature rules and a fixed-step ODE solver, for either backend."""

import math
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import roots_legendre

from reprolib._core.backend import Array, namespace

State = TypeVar("State", bound=Array | tuple[Array, ...])


def gauss_legendre(
    count: int, low: ArrayLike = 0.0, high: ArrayLike = 1.0
) -> tuple[np.ndarray, np.ndarray]:
    """Host nodes and weights on [low, high], exact for polynomials of degree below 2·count.

    Arrays of limits (...) give one rule for each interval, of shape (..., count).
    """
    nodes, weights = roots_legendre(count)
    low = np.asarray(low, dtype=float)[..., None]
    half = (np.asarray(high, dtype=float)[..., None] - low) / 2
    return low + half * (nodes + 1), half * weights


def _each(function: Callable[..., Any], *states: Any) -> Any:
    """Apply ``function`` to arrays, or entry by entry to tuples of arrays."""
    if isinstance(states[0], tuple):
        return tuple(function(*parts) for parts in zip(*states, strict=True))
    return function(*states)


def rk4_step(field: Callable[[State], State], state: State, step: float) -> State:
    """One classical Runge-Kutta step of x′ = field(x), for an array or a tuple of arrays."""
    k1 = field(state)
    k2 = field(_each(lambda x, k: x + step / 2 * k, state, k1))
    k3 = field(_each(lambda x, k: x + step / 2 * k, state, k2))
    k4 = field(_each(lambda x, k: x + step * k, state, k3))
    return _each(lambda x, a, b, c, d: x + step / 6 * (a + 2 * (b + c) + d), state, k1, k2, k3, k4)


def rk4(
    field: Callable[[State], State], start: State, times: Iterable[float], *, step: float
) -> State:
    """The states at increasing ``times`` of x′ = field(x), x(0) = start, along a new first axis.

    A state is an array or a tuple of arrays, whose leading axes may hold independent problems. Each
    gap between times is cut into equal steps, of at most ``step``.
    """
    state, now, path = start, 0.0, []
    for time in map(float, times):
        if time < now:
            raise ValueError(f"times must increase from zero; got {time:g} after {now:g}")
        steps = math.ceil((time - now) / step - 1e-9)
        for _ in range(steps):
            state = rk4_step(field, state, (time - now) / steps)
        now = time
        path.append(state)
    return _each(lambda *states: namespace(*states).stack(states), *path)
