"""Validation errors on a grid of (λ, γ), sharing the work between its cells.

The system is [[K₁ + a, B], [Bᵀ, K₂ + b]] c = t, where a and b are nλ and mλ/γ in either order.
Cells with the same a share the factorisation of K₁ + a and the Schur complement
K₂ − Bᵀ(K₁ + a)⁻¹B, which leaves each of them only a small system.
"""

import numpy as np
from numpy.typing import ArrayLike

from reprolib._core.backend import Array, chunks, like, namespace, to_device
from reprolib._core.memory import require_memory
from reprolib._core.validation import finite_array
from reprolib.kernels import AnyKernel
from reprolib.operators import Gradient, Operator
from reprolib.piks.gram import gram
from reprolib.piks.observations import DerivativeData, Values, derivative_group
from reprolib.piks.problem import Group, Problem, values_at
from reprolib.piks.shifts import roots


def validation_grid(
    kernel: AnyKernel,
    X: ArrayLike,
    y: ArrayLike,
    *,
    derivatives: Values | DerivativeData,
    derivative_points: ArrayLike | None = None,
    operator: Operator | None = None,
    validation: tuple[ArrayLike, ArrayLike],
    ridges: ArrayLike,
    derivative_weights: ArrayLike,
) -> Array:
    """The root mean squared error (L, G) on held-out values, for each λ and γ.

    ``validation`` is a pair of points (q, p) and values (q,). ``ridges`` is (L,), and
    ``derivative_weights`` is (G,) or (L, G). Each cell is the exact
    ``PIKSRegressor(kernel, operator, λ, γ, standardize=False)``, or is infinite where that system
    is singular to rounding.

    The work grows with the number of distinct ratios λ/γ, so it is least on a grid of λ against
    that ratio: pass ``derivative_weights=ridges[:, None] / ratios``.
    """
    points, values = _pair("X", X, "y", y)
    held_out, truth = _pair("validation[0]", validation[0], "validation[1]", validation[1])
    dimension = points.shape[1]
    if held_out.shape[1] != dimension:
        raise ValueError(f"validation[0] has {held_out.shape[1]} columns, and X has {dimension}")
    components = (operator or Gradient()).components(dimension)
    slopes = derivative_group(points, components, derivatives, derivative_points)
    if slopes is None or not len(slopes.points):
        raise ValueError("derivatives must hold at least one observation")
    problem = Problem([Group(values_at(points), values[:, None]), slopes])
    (n, m), size = problem.counts, problem.unknowns
    ridge = finite_array("ridges", ridges, ensure_2d=False).reshape(-1, 1)
    weight = np.atleast_2d(finite_array("derivative_weights", derivative_weights, ensure_2d=False))
    if min(ridge.min(), weight.min()) <= 0 or len(weight) not in (1, len(ridge)):
        raise ValueError("ridges (L,) and derivative_weights (G,) or (L, G) must all be positive")
    ridge, weight = np.broadcast_arrays(ridge, weight)
    require_memory(
        5 * size**2 + 2 * size * ridge.size,
        f"a grid with {size:,} unknowns",
        "search over PIKSRegressor(solver='nystrom')",
    )

    groups = [group.on_device() for group in problem.functionals()]
    sides = [(slice(0, n), n * ridge.ravel()), (slice(n, size), m * (ridge / weight).ravel())]
    if n < size - n:  # eliminate the larger block
        sides.reverse()
    coefficients, solved = _solve_cells(
        gram(kernel, groups, groups), to_device(problem.targets()), *sides[0], *sides[1]
    )
    query, targets = values_at(to_device(held_out)), to_device(truth)
    squares = 0.0
    for part in chunks(len(truth), min(size, 1024)):
        residuals = gram(kernel, [query.select(part)], groups) @ coefficients - targets[part, None]
        squares = squares + (residuals * residuals).sum(axis=0)
    errors = namespace().sqrt(squares / len(truth)) + to_device(np.where(solved, 0, np.inf))
    return like(errors.reshape(ridge.shape), X)


def _solve_cells(
    K: Array, t: Array, first: slice, a: np.ndarray, second: slice, b: np.ndarray
) -> tuple[Array, np.ndarray]:
    """The coefficients (N, cells), and whether each cell could be solved."""
    xp = namespace(K)
    coefficients, solved = xp.zeros((len(t), len(a))), np.zeros(len(a), dtype=bool)
    _, examples, labels = np.unique(np.log(a).round(12), return_index=True, return_inverse=True)
    right = xp.concatenate([K[second, first], t[None, first]]).T  # (B, t₁)
    for label, half, back in roots(K[first, first], a[examples], right):
        products, cells = half.T @ half, np.flatnonzero(labels == label)
        schur, reduced = K[second, second] - products[:-1, :-1], t[second] - products[-1, :-1]
        for place, small_half, small_back in roots(schur, b[cells], reduced[:, None]):
            cell = int(cells[place])
            coefficients[second, cell], solved[cell] = small_back(small_half)[:, 0], True
        cells = to_device(cells, np.int64)
        coefficients[first, cells] = back(half[:, -1:] - half[:, :-1] @ coefficients[second, cells])
    return coefficients, solved


def _pair(name: str, points: object, other: str, values: object) -> tuple[np.ndarray, np.ndarray]:
    points, values = finite_array(name, points), finite_array(other, values, ensure_2d=False)
    if values.shape != (len(points),):
        raise ValueError(f"{other} must have shape {(len(points),)}; got {values.shape}")
    return points, values
