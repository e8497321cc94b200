"""Theorem 11's conditions, so far as they can be read from a smoother and a schedule."""

import numpy as np

from reprolib.ckme.schedules import Schedule, evaluate
from reprolib.ckme.smoothers import Smoother, SmootherLike

_FAR = np.array([1e20, 1e30, 1e40])
_COUNTS = np.r_[2:1000, np.geomspace(1e3, 1e20, 200).round()]  # the first step is never used
_ROUNDING = 1e-9
_LOGARITHMS = 0.03  # more than two factors of log n add to an exponent at _FAR


def broken_conditions(smoother: SmootherLike, schedule: Schedule) -> dict[str, str]:
    """The conditions of Theorem 11 that fail, each with its reason.

    Limits are judged from the exponents of the sequences between n = 10³⁰ and 10⁴⁰. That is exact
    for power laws; any other sequence close to a border is let through. Condition (v) concerns
    the law of the inputs and is not examined.

    The keys are among ``"i"`` to ``"iv"``, and ``"limits"`` (that hₙ and rₙ tend to zero).
    """
    K = Smoother(smoother)
    a, r, _ = evaluate(schedule, _COUNTS)
    largest = K.peak() * (a / r).max()
    with np.errstate(all="ignore"):
        early, late = -np.diff(np.log(evaluate(schedule, _FAR))).T / np.log(1e10)
        heights = K(np.r_[0.0, np.geomspace(1e-12, 1e6, 1801)])
        near, far = K(np.geomspace([1e6, 1e8], [1e7, 1e9], 100)).max(axis=0)
        tail = np.log(near / far) / np.log(100) if far > 0 else np.inf  # K(t) ≈ t^(−tail)
    slack = 0.0 if np.allclose(early, late, rtol=0, atol=1e-6) else _LOGARITHMS
    step, mass, width = np.nan_to_num(late, nan=np.inf, posinf=np.inf)

    broken = {}
    if min(mass, width) < _ROUNDING:
        broken["limits"] = "h and r must tend to zero"
    if heights.min() < 0 or heights[:2].min() <= 0:
        broken["i"] = "K must be non-negative, and positive around zero"
    if "limits" not in broken and tail * width + slack < mass + 1e-6:
        broken["ii"] = f"K falls like t^-{tail:.3g}, too slowly for K(s / h) / r to vanish"
    if step > 1 + _ROUNDING + slack:
        broken["iii"] = "the sum of a must be infinite"
    elif step - mass + slack < 0.5 + _ROUNDING:
        broken["iii"] = "the sum of (a / r)^2 must be finite"
    if largest > 1 + _ROUNDING:
        broken["iv"] = f"sup K * sup a / r must be at most 1, and is {largest:.3g}"
    return broken


def require_conditions(smoother: SmootherLike, schedule: Schedule) -> None:
    """Raise ``ValueError`` if the smoother and the schedule break a condition of Theorem 11."""
    if broken := broken_conditions(smoother, schedule):
        reasons = "; ".join(f"({name}) {reason}" for name, reason in broken.items())
        raise ValueError(
            f"this smoother and schedule break Theorem 11's conditions: {reasons}. "
            "Pass check_conditions=False to run them anyway"
        )
