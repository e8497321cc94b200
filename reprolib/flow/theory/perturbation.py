"""The solution of an ODE, and its first-order response to perturbations."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import solve_ivp

Field = Callable[[np.ndarray], ArrayLike]
Numbers = Sequence[float] | np.ndarray


class LinearisedPath(NamedTuple):
    """x and x′, of shape (times, d), with y and y′, of shape (times, d, perturbations)."""

    x: np.ndarray
    x_velocity: np.ndarray
    y: np.ndarray
    y_velocity: np.ndarray


def linearised_path(
    field: Field, jacobian: Field, forcing: Field, x0: Numbers, y0: ArrayLike, times: Numbers
) -> LinearisedPath:
    """Solve x′ = g(x) with y′ = dg(x) y + h(x), the equation of Proposition 2.2, from time 0.

    ``field``, ``jacobian`` and ``forcing`` are g, dg and h. They map x (d,) to shapes (d,), (d, d)
    and (d, perturbations), and the last is also the shape of ``y0``.
    """
    d = len(x0)

    def velocity(_: float, flat: np.ndarray) -> np.ndarray:
        x, y = flat[:d], flat[d:].reshape(d, -1)
        return np.append(field(x), np.asarray(jacobian(x)) @ y + forcing(x))

    start = np.append(x0, y0).astype(float)
    states = solve_ivp(velocity, (0, times[-1]), start, "DOP853", times, rtol=1e-11, atol=1e-12).y.T
    velocities = np.array([velocity(0, state) for state in states])
    y, y_velocity = (a[:, d:].reshape(len(times), d, -1) for a in (states, velocities))
    return LinearisedPath(states[:, :d], velocities[:, :d], y, y_velocity)
