"""Bound (10), minimised numerically: an oracle for the exponents of Corollary 3.1."""

from collections.abc import Callable

import numpy as np

from reprolib.piks.theory.spectrum import Numbers

_GOLDEN = (np.sqrt(5) - 1) / 2


def _least_value(convex: Callable[[np.ndarray], np.ndarray], reach: np.ndarray) -> np.ndarray:
    """The minima of an array of convex functions on [−reach, reach], by golden section."""
    near, far = -reach, reach  # the best point so far lies nearer to ``near``
    point = far + _GOLDEN * (near - far)
    least = convex(point)
    for _ in range(32):
        trial = near + _GOLDEN * (far - near)
        value = convex(trial)
        better = value < least
        near, far = np.where(better, point, trial), np.where(better, far, near)
        point, least = np.where(better, trial, point), np.minimum(value, least)
    return least


def least_log_bound(log_n: Numbers, log_m: Numbers, alpha: Numbers, r: Numbers) -> np.ndarray:
    """The logarithm of bound (10) at its best λ and γ. The arguments broadcast together.

    The bound is √(λ^(−α)/n) + √(γ^(r−1) λ^(−r)/n) + γ/√(λm) + √λ. Its logarithm is convex in
    (log λ, log γ), and working in logarithms allows any sample size.
    """
    log_n, log_m, alpha, r = np.broadcast_arrays(log_n, log_m, alpha, r)
    reach = 10.0 + log_n + log_m

    def at_best_weight(log_ridge: np.ndarray) -> np.ndarray:
        def weighted_terms(log_weight: np.ndarray) -> np.ndarray:
            visible = ((r - 1) * log_weight - r * log_ridge - log_n) / 2
            return np.logaddexp(visible, log_weight - (log_ridge + log_m) / 2)

        invisible_and_bias = np.logaddexp(-(alpha * log_ridge + log_n) / 2, log_ridge / 2)
        return np.logaddexp(invisible_and_bias, _least_value(weighted_terms, reach))

    return _least_value(at_best_weight, reach)
