"""Schedules. Each is a function from an array of counts n to the arrays (aₙ, rₙ, hₙ).

Observation n moves the estimate at x by the fraction (aₙ / rₙ) K(d(x, Xₙ) / hₙ): a is the step
size, h the bandwidth, and r stands for the probability of a ball of radius h.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from reprolib._core.validation import check_number

Sequences: TypeAlias = tuple[np.ndarray, np.ndarray, np.ndarray]
Schedule: TypeAlias = Callable[[np.ndarray], Iterable[ArrayLike]]
ScheduleLike: TypeAlias = Schedule | Literal["auto"]


@dataclass(eq=False, repr=False)
class PaperSchedule(BaseEstimator):
    """Corollary 12's schedule: aₙ = 1/n, rₙ = n^(−(1 − ε)/2) and hₙ = rₙ^(1/dim).

    ``dim`` is the dimension of the input space. ``epsilon`` lies between 0 and 1, and a larger
    value shrinks the bandwidth more slowly.
    """

    epsilon: float = 0.5
    dim: float = 1

    def __call__(self, n: ArrayLike) -> Sequences:
        epsilon = check_number("epsilon", self.epsilon, above=0, below=1)
        n = np.asarray(n, dtype=float)
        r = n ** (-(1 - epsilon) / 2)
        return 1 / n, r, r ** (1 / check_number("dim", self.dim, above=0))


@dataclass(eq=False, repr=False)
class PowerSchedule(BaseEstimator):
    """aₙ = a0 · n^(−a), rₙ = r0 · n^(−r) and hₙ = h0 · n^(−h).

    Theorem 11 needs ½ + r < a ≤ 1 and, in dimension p, 0 < p h ≤ r.
    """

    a: float
    r: float
    h: float
    a0: float = 1.0
    r0: float = 1.0
    h0: float = 1.0

    def __call__(self, n: ArrayLike) -> Sequences:
        n = np.asarray(n, dtype=float)
        return (
            check_number("a0", self.a0, above=0) * n ** -check_number("a", self.a),
            check_number("r0", self.r0, above=0) * n ** -check_number("r", self.r),
            check_number("h0", self.h0, above=0) * n ** -check_number("h", self.h),
        )


@dataclass(frozen=True, eq=False)
class TunedSchedule:
    """What ``schedule="auto"`` settles on.

    At a typical query the smoother covers the share rₙ = start_up / n + share · n^(−γ) of the
    inputs, where γ = min(dim / (dim + 3.5), 0.45), and hₙ is the bandwidth at which it does. The
    step size is aₙ = memory · rₙ / (memory + n rₙ) / sup K. ``dim`` is the dimension that the data
    seem to have, and ``peak`` is sup K. The arrays ``log_shares`` and ``log_bandwidths`` relate r
    to h.

    Theorem 11's conditions hold: aₙ is of order 1/n, γ < ½, sup K · aₙ / rₙ < 1, and in the end
    rₙ is proportional to hₙ to the power of the space's full dimension.
    """

    share: float
    memory: float
    start_up: float
    dim: float
    peak: float = field(repr=False)
    log_shares: np.ndarray = field(repr=False)
    log_bandwidths: np.ndarray = field(repr=False)

    @property
    def exponent(self) -> float:
        """γ, between the best inside the data, p/(p + 4), and the best at an edge, p/(p + 3)."""
        return min(self.dim / (self.dim + 3.5), 0.45)

    def __call__(self, n: ArrayLike) -> Sequences:
        n = np.asarray(n, dtype=float)
        r = np.minimum(self.start_up / n + self.share * n**-self.exponent, 1.0)
        h = np.exp(np.interp(np.log(r), self.log_shares, self.log_bandwidths))
        return self.memory / self.peak * r / (self.memory + n * r), r, h


def evaluate(schedule: Schedule, n: np.ndarray) -> Sequences:
    """Call a schedule, and refuse anything but finite a ≥ 0, r > 0 and h > 0."""
    if not callable(schedule):
        raise TypeError(f"schedule must be 'auto' or a function of n; got {schedule!r}")
    terms = schedule(n)
    try:
        a, r, h = (np.broadcast_to(np.asarray(term, dtype=float), n.shape) for term in terms)
    except (TypeError, ValueError) as error:
        raise TypeError(f"schedule must return three arrays (a, r, h) like n: {error}") from None
    valid = (a >= 0) & (r > 0) & (h > 0) & np.isfinite(a + r + h)
    if not valid.all():
        raise ValueError(
            f"schedule must give finite a >= 0, r > 0 and h > 0, but fails at n = {n[~valid][0]:g}"
        )
    return a, r, h
