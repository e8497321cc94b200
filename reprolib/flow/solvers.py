"""The weights at a given time and, for ``bands``, their linearisation, under either loss.

``rate`` bounds the norm of the risk's Hessian.
"""

from collections import deque

from reprolib._core.backend import Array
from reprolib._core.memory import require_memory
from reprolib.flow import closed_form, leave_one_out, ode
from reprolib.flow.basis import Sample, masses
from reprolib.flow.uncertainty import Linearisation
from reprolib.losses import WeightedLogistic

Solution = tuple[Array, Linearisation | None]


def solve_squared(sample: Sample, time: float, rate: float, bands: bool) -> Solution:
    problem = *sample.least_squares(), time
    if not bands:
        return closed_form.solve(*problem), None
    shift, mass = leave_one_out.squared_shift(*problem, sample.rows), masses(sample.rows, sample.y)
    return closed_form.solve(*problem), closed_form.linearise(*problem, shift, mass**0.5)


def solve_logistic(sample: Sample, time: float, rate: float, bands: bool) -> Solution:
    (features, _, y, offset, rows), times = sample, ode.time_grid(time, rate)
    (n, rank), loss = features.shape, WeightedLogistic(masses(rows, y))
    require_memory(
        bands * (len(times) + 3 * ode.RESIDUAL_SHAPES) * (rank**2 + 3 * n),
        f"a band over {len(times)} steps with {rank:,} centres",
        "use solver='nystrom' with a smaller n_centers, or n_draws=0",
    )
    states = list(deque(ode.path(features, y, loss, times, offset), None if bands else 1))
    # The risk never rises along the flow. If it has, huge steps have amplified rounding.
    rise = loss.value(states[-1].scores, y) - loss.value(0 * y + offset, y)
    if not float(rise.mean()) <= 1e-9:
        raise ValueError(
            "the flow was lost to rounding error, which happens at very long times when "
            "near-equal rows have different labels; lower time"
        )
    if not bands:
        return states[-1].weights, None
    shift = leave_one_out.logistic_shift(features, y, offset, states[-1].weights, time, rows)
    return states[-1].weights, ode.linearise(features, y, loss, times, states, shift, loss.mass)
