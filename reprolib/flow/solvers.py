"""The weights at a given time and, for ``bands``, their linearisation, under either loss."""

from collections import deque

from reprolib._core.backend import Array
from reprolib._core.memory import require_memory
from reprolib.flow import closed_form, leave_one_out, ode
from reprolib.flow.basis import Design
from reprolib.flow.uncertainty import Linearisation
from reprolib.losses import WeightedLogistic

Solution = tuple[Array, Linearisation | None]


def solve_squared(design: Design, time: float, bands: bool) -> Solution:
    design = design.least_squares()
    weights = closed_form.least_squares_weights(design.features, design.spectrum, design.y, time)
    if not bands:
        return weights, None
    return weights, closed_form.linearise(design, time, leave_one_out.squared_shift(design, time))


def solve_logistic(design: Design, time: float, bands: bool) -> Solution:
    features, y, offset = design.features, design.y, design.offset
    (n, rank), loss = features.shape, WeightedLogistic(design.mass)
    times = ode.time_grid(time, loss.max_curvature * design.basis.kernel.variance)
    require_memory(
        bands * (len(times) + 3 * ode.RESIDUAL_SHAPES) * (rank**2 + 3 * n),
        f"a band over {len(times)} steps with {rank:,} centres",
        "use solver='nystrom' with a smaller n_centers, or n_draws=0",
    )
    states = list(deque(ode.flow_path(features, y, loss, times, offset), None if bands else 1))
    # The risk never rises along the flow. If it has, huge steps have amplified rounding.
    rise = loss.value(states[-1].scores, y) - loss.value(0 * y + offset, y)
    if not float(rise.mean()) <= 1e-9:
        raise ValueError(
            "the flow was lost to rounding error, which happens at very long times when "
            "near-equal rows have different labels; lower time"
        )
    if not bands:
        return states[-1].weights, None
    shift = leave_one_out.logistic_shift(design, states[-1].weights, time)
    return states[-1].weights, ode.linearise(design, times, states, shift)
