"""The boosting flow (27), its linearisation (34), and the covariance of the Gaussian limit."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from reprolib._core.backend import Array, backend_for, chunks, like, namespace, to_device, to_host
from reprolib._core.integrate import rk4
from reprolib._core.memory import require_memory
from reprolib._core.validation import check_number
from reprolib.boosting.theory.forests import Forest
from reprolib.boosting.theory.measures import DiscreteLaw, Measure
from reprolib.losses import Loss

Index = int | slice | list[int] | np.ndarray
PASSES = 128  # about how many times one step of a flow goes over each number of its state


def initial_value(loss: Loss, data: Measure) -> Array:
    """Equation (21): the best constant, of shape (..., 1)."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return loss.link(data.total.sum(axis=-1, keepdims=True))


def _backend(forest: Forest, batch: Measure) -> AbstractContextManager[None]:
    return backend_for(PASSES * forest.width * (batch.total.size // forest.atoms))


def _start(forest: Forest, data: Measure, batch: Measure, times: Sequence[float]) -> Array:
    replicates = batch.total.size // forest.atoms
    numbers = replicates * (16 * forest.width + 2 * len(times) * forest.atoms)
    require_memory(numbers, "this batch of flows", "solve fewer replicates at a time")
    xp, constant = namespace(data.total), initial_value(forest.loss, data)
    constant = xp.zeros_like(constant) if forest.from_zero else constant
    if not bool(xp.isfinite(constant).all()):
        raise ValueError("no finite constant minimises the risk: y holds one class, or a NaN")
    return constant + xp.zeros(forest.atoms)


def _finish(path: Array, velocities: list[Array], template: Array) -> Array:
    xp = namespace(path)
    path = xp.concatenate([path, xp.stack(velocities)]) if velocities else path
    if not bool(xp.isfinite(path).all()):
        raise ValueError("the flow is not finite: lower beta or step, or give Stumps more nodes")
    return like(xp.moveaxis(path, 0, -2), template)


def flow(
    forest: Forest,
    data: Measure,
    times: Sequence[float],
    *,
    step: float = 0.25,
    velocity: bool = False,
) -> Array:
    """Solve dF/dt = T(F) from the best constant, by Runge-Kutta steps of at most ``step``.

    Returns F at the atoms, of shape (..., times, atoms) for a measure (..., atoms). With
    ``velocity``, the time axis is twice as long: F at each time, and then dF/dt at each.
    """
    with _backend(forest, data):
        step, P = check_number("step", step, above=0), data.on_device()
        path = rk4(lambda F: forest(F, P), _start(forest, P, P, times), times, step=step)
        return _finish(path, [forest(F, P) for F in path] if velocity else [], data.total)


def linearise(
    forest: Forest,
    data: Measure,
    change: Measure,
    times: Sequence[float],
    *,
    step: float = 0.25,
    drop: str | None = None,
    velocity: bool = False,
) -> Array:
    """Equation (34): the first-order change in :func:`flow` when the measure moves by ``change``.

    ``change`` (..., atoms) is a difference of two laws, such as Pₙ − P, and the result is
    (..., times, atoms). It is the exact derivative of the Runge-Kutta scheme. ``drop`` leaves
    out the ``"softmax"``, the ``"mass"`` or the ``"initial"`` term, for use as a control.
    ``velocity`` is as in :func:`flow`.
    """
    with _backend(forest, change):
        step, P, dP = check_number("step", step, above=0), data.on_device(), change.on_device()
        F = _start(forest, P, dP, times)
        # The link's derivative is one over the curvature.
        D = dP.total.sum(axis=-1, keepdims=True) / forest.loss.curvature(F) * (drop != "initial")

        def field(state: tuple[Array, Array]) -> tuple[Array, Array]:
            return forest(state[0], P), forest.derivative(state[0], P, state[1], dP, drop)

        path, tangents = rk4(field, (F, D), times, step=step)
        states = zip(path, tangents, strict=True)
        return _finish(tangents, [field(s)[1] for s in states] if velocity else [], change.total)


@dataclass(frozen=True)
class Influence:
    """One observation (x, y) moves an estimate by ``slope(x) · (y − E[Y | x]) + level(x)``, over n.

    Both are host arrays (atoms, ...), with the observation's atom first.
    """

    population: DiscreteLaw
    slope: np.ndarray
    level: np.ndarray

    def __getitem__(self, index: Index | tuple[Index, ...]) -> "Influence":
        """The influence on part of the estimate."""
        part: tuple = slice(None), *np.index_exp[index]
        return Influence(self.population, self.slope[part], self.level[part])

    def __call__(self, sample: Measure) -> np.ndarray:
        """The first-order error of the estimate from a ``sample`` (..., atoms) on the host."""
        residual = sample.total - sample.mass * self.population.mean
        return np.tensordot(residual, self.slope, 1) + np.tensordot(sample.mass, self.level, 1)

    def sd(self) -> np.ndarray:
        """The standard deviation of the Gaussian limit, in the estimate's shape."""
        P = self.population
        noise = np.tensordot(P.mass * P.variance, self.slope**2, 1)
        return np.sqrt(noise + np.tensordot(P.mass, self.level**2, 1))

    def covariance(self) -> np.ndarray:
        """The covariance matrix of the Gaussian limit, with the estimate flattened."""
        P = self.population
        slope, level = self.slope.reshape(len(P.mass), -1), self.level.reshape(len(P.mass), -1)
        return (P.mass * P.variance * slope.T) @ slope + (P.mass * level.T) @ level


def influence(
    forest: Forest,
    population: DiscreteLaw,
    times: Sequence[float] | None = None,
    *,
    at: Array | None = None,
    step: float = 0.25,
    drop: str | None = None,
    velocity: bool = False,
) -> Influence:
    """The influence function of the flow at ``times``, or of the operator ``at`` a function F.

    The estimate has shape (times, atoms) for the flow, and (atoms,) for the operator. ``step``,
    ``drop`` and ``velocity`` are as in :func:`linearise`.
    """
    if (times is None) == (at is None):
        raise ValueError("give either times, for the flow, or at, for the operator")
    P, atoms = population.measure, forest.atoms
    outputs = atoms * (1 if times is None else len(times) * (1 + velocity))
    require_memory(8 * atoms * outputs, "this influence function", "use fewer atoms", host=True)
    # One unit more of y at an atom; then mass moved from P to an atom, at that atom's mean.
    unit = np.eye(atoms)
    mass = np.concatenate([0 * unit, unit - P.mass])
    total = np.concatenate([unit, unit * population.mean - P.total])
    blocks, solve = [], partial(linearise, step=step, drop=drop, velocity=velocity)
    with backend_for(atoms * forest.width):
        for rows in chunks(2 * atoms, forest.width):
            change = Measure(mass[rows], total[rows])
            if at is not None:
                blocks.append(forest.derivative(to_device(at), P, 0.0, change, drop))
            elif times is not None:
                blocks.append(solve(forest, P, change, times))
    slope, level = np.split(np.concatenate([to_host(block) for block in blocks]), 2)
    return Influence(population, slope, level)


def influence_at(
    forest: Forest, population: DiscreteLaw, time: float, queries: ArrayLike, *, step: float = 0.25
) -> tuple[np.ndarray, Influence]:
    """The flow at ``time`` on all the atoms, and its :func:`influence` at those in ``queries``.

    The Runge-Kutta steps are differentiated backwards, so the cost is that of a flow for each
    query, and not for each atom.
    """
    with backend_for(forest.atoms * forest.width):
        end, slope, on_mass = _gradients(forest, population.measure, time, queries, step)
    level = on_mass + population.mean[:, None] * slope
    return end, Influence(population, slope, level - population.mass @ level)


def _gradients(
    forest: Forest, data: Measure, time: float, queries: ArrayLike, step: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The flow at ``time``, and its gradients (atoms, queries) in the totals and in the masses."""
    P, loss, stages = data.on_device(), forest.loss, []

    def field(F: Array) -> Array:
        stages.append(F)
        return forest(F, P)

    end = rk4(field, _start(forest, P, P, [time]), [time], step=step)[0]
    h, on_F = 4 * time / len(stages), to_device(np.equal.outer(queries, range(forest.atoms)))
    on_total, on_mass = 0 * on_F, 0 * on_F
    while stages:
        later, moved = 0.0, 0.0
        for weight, carry in ((1 / 6, 0), (1 / 3, 1), (1 / 3, 1 / 2), (1 / 6, 1 / 2)):
            F = stages.pop()
            on_residual, on_count = forest.adjoint(F, P, h * (weight * on_F + carry * later))
            on_total += on_residual
            on_mass += on_count - loss.mean(F) * on_residual
            later = -P.mass * loss.curvature(F) * on_residual
            moved = moved + later
        on_F = on_F + moved
    if not forest.from_zero:
        on_total += on_F.sum(axis=1, keepdims=True) / loss.curvature(F)
    return to_host(end), to_host(on_total).T, to_host(on_mass).T
