"""The descent by which kernel flow and PIKS choose their length scales."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.optimize import minimize


def descend(
    objective: Callable[[np.ndarray], tuple[float, np.ndarray]],
    start: np.ndarray,
    bounds: Sequence[tuple[float, float]],
    **limits: float,
) -> tuple[float, np.ndarray]:
    """The local minimum of an objective that gives its value and gradient, and where it lies."""
    result = minimize(objective, start, method="L-BFGS-B", jac=True, bounds=bounds, options=limits)
    return float(result.fun), result.x
