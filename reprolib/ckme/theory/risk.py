"""The recursion's error in L²(Q_X): its exact mean, and a ceiling on the rest of each path.

Write uₙ = μₙ − Eμₙ, and Δ for the next step. If 0 ≤ Ew ≤ 2, then E[‖uₙ₊₁‖² | past] is at most
‖uₙ‖² + E[‖Δ‖² | past]. By Ville's inequality, ‖uₖ‖² exceeds λ between n and a horizon with chance
at most Tₙ/λ, where Tₙ is E‖uₙ‖² plus the E‖Δ‖² on the way. So E supₖ ‖uₖ‖ ≤ 2√Tₙ.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from reprolib._core.backend import Array
from reprolib.ckme.theory.inputs import Function
from reprolib.ckme.theory.moments import Inputs, Schedule, error_moments


class Risk(NamedTuple):
    """Exact curves. Weak consistency is ``mean`` → 0, and ``ceiling`` → 0 gives the strong kind."""

    sizes: np.ndarray
    mean: np.ndarray  # E ∫ ‖μₙ − μ*‖² dQ
    ceiling: np.ndarray  # at least (E supₖ ‖μₖ − μ*‖)², over k from n to the last size

    def at(self, sizes: Array) -> Self:
        """The curves at these sizes, interpolated in log n."""
        logs = np.log(np.asarray(sizes, dtype=float))
        return type(self)(sizes, *(np.interp(logs, np.log(self.sizes), y) for y in self[1:]))


def integrated_risk(
    inputs: Inputs,
    queries: Array,
    masses: np.ndarray,
    smoother: Function,
    schedule: Schedule,
    sizes: Array,
    horizon: float,
    *,
    blocks_per_decade: float = 30,
    **model: Any,
) -> Risk:
    """:func:`error_moments`, integrated by the rule with these ``queries`` and ``masses``.

    The curves are accurate at ``sizes``. From there to ``horizon``, which may be as large as
    10²⁵⁰, they take 80 ever longer blocks. ``model`` holds ``noise``, ``terms`` and ``linear``.
    """
    last = np.log10(max(sizes))
    near = np.arange(0, last, 1 / blocks_per_decade)
    far = np.geomspace(last, max(last, np.log10(horizon)), 81)
    grid = np.union1d(sizes, np.round(10 ** np.r_[near, far]))
    exact = error_moments(inputs, queries, smoother, schedule, grid, blocks_per_decade=0.1, **model)
    bias = np.square(exact.bias).sum(axis=-1) @ masses
    worst_bias = np.maximum.accumulate(bias[::-1])[::-1]
    reach = (exact.variance.clip(0) + exact.motion) @ masses
    return Risk(grid, exact.squared @ masses, (np.sqrt(worst_bias) + 2 * np.sqrt(reach)) ** 2)
