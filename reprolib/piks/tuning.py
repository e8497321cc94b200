"""The rules behind ``"auto"``: the kernel, the solver, λ, γ and the Nyström centres.

The search runs on the host, on a sample of large data. It finds the noise ratios nλ and mλ/γ,
which describe one observation and so carry over from the sample to all the data.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import clone

from reprolib.backend import use_backend
from reprolib.copies import without_copies
from reprolib.kernels import Gaussian, Matern, PeriodicMatern
from reprolib.memory import require_memory
from reprolib.operators import order
from reprolib.piks.fast.solvers import (
    Problem,
    farthest_points,
    missed_variances,
    require_exact_memory,
)
from reprolib.piks.fast.terms import require_smoothness
from reprolib.piks.tuning_criteria import Evidence, LeaveOneOut
from reprolib.validation import check_choice, check_count, is_auto

EXACT_LIMIT = 8000  # unknowns; beyond it, solver="auto" is Nyström's
SEARCH_SIZE, FINAL_SIZE = 300, 1000  # unknowns in the first stage of the search, and in its last


def candidate_kernels(kernel: Any, problem: Problem) -> list[Any]:
    """The kernels to choose from."""
    if is_auto(kernel):
        smooth_enough = [Matern(nu, "auto") for nu in (2.5, 4.5) if nu > order(problem.components)]
        return smooth_enough or [Gaussian("auto")]
    if not isinstance(kernel, Gaussian | Matern | PeriodicMatern):
        raise TypeError(
            f"kernel must be 'auto', a Gaussian, Matern or PeriodicMatern; got {kernel!r}"
        )
    if len(problem.Z):
        require_smoothness(kernel, problem.components)
    return [clone(kernel)]


def choose_solver(solver: Any, n_centers: Any, kernel: Any, problem: Problem) -> tuple[str, int]:
    """The solver, and its number of centres or 0. Refuses what is too large before any tuning."""
    check_choice("solver", solver, ("auto", "exact", "nystrom"))
    size, (n, p) = problem.unknowns, problem.X.shape
    affordable = min(2000, max(200 * p, int(math.sqrt(6e10 / size))))  # in about 10¹¹ operations
    count = affordable if is_auto(n_centers) else check_count("n_centers", n_centers)
    if isinstance(kernel, PeriodicMatern):
        if solver == "nystrom":
            raise ValueError(
                "solver='nystrom' is not for a periodic kernel, whose exact solver already "
                "streams through the data: use solver='exact', and the kernel's cutoff"
            )
        require_exact_memory(size, kernel.rank(p))
        return "exact", 0
    if solver == "exact" or (solver == "auto" and size <= EXACT_LIMIT):
        try:
            require_exact_memory(size)
            return "exact", 0
        except ValueError:
            if solver == "exact":
                raise
    count = min(count, n + len(problem.Z))
    require_memory(5 * count**2, f"Nyström's solver with {count:,} centres", "lower n_centers")
    return "nystrom", count


def choose(
    kernels: list[Any], problem: Problem, ridge: Any, weight: Any, count: int, rng: Any
) -> tuple[Any, float, float, np.ndarray | None]:
    """The kernel, λ and γ, each as given or by :func:`tune`, and ``count`` centres if any."""
    kernel, free = kernels[0], (ridge is None, weight in (None, math.inf))
    if any(free) or is_auto(getattr(kernel, "length_scale", None)):
        kernel, ridge, weight = tune(kernels, problem, ridge, weight, rng)
    centers = choose_centers(kernel, problem, count, rng) if count else None
    if centers is not None and any(free):
        ridge, weight = allow_for_centers(kernel, problem, ridge, weight, centers, free, rng)
    return kernel, ridge, weight, centers


def tune(
    kernels: list[Any],
    problem: Problem,
    ridge: float | None,
    weight: float | None,
    rng: np.random.Generator,
) -> tuple[Any, float, float]:
    """Return the likeliest of the kernels, λ and γ, choosing each that is None or ``"auto"``.

    An infinite ``weight`` becomes the largest γ that rounding allows.

    The likelihood can be misled: many observations of Du = 0 are likeliest if u is constant and
    the values are all noise. If a coarse grid halves the leave-one-out error of its choice, that
    error becomes the criterion.

    Copied rows count once. The objective is a mean over rows, so λ and γ carry over unchanged.
    """
    X, y, Z, d, components = problem
    problem = Problem(*without_copies(X, y), *without_copies(Z, d), components)
    searches = [Evidence(kernel, problem, ridge, weight) for kernel in kernels]
    if not searches[0].bounds:
        return searches[0].settings(np.empty(0))
    samples = [subsample(problem, SEARCH_SIZE, rng)]
    if problem.unknowns > samples[0].unknowns:
        samples.append(subsample(problem, FINAL_SIZE, rng))
    search, theta = _minimise(searches, samples)
    if len(problem.Z):
        check, sample = LeaveOneOut(search.kernel, problem, ridge, weight), samples[0]
        if check.value(check.best_start(sample), sample) < check.value(theta, sample) - math.log(2):
            rivals = [LeaveOneOut(kernel, problem, ridge, weight) for kernel in kernels]
            search, theta = _minimise(rivals, samples)
    return search.settings(theta)


def _minimise(searches: Sequence[Evidence], samples: list[Problem]) -> tuple[Evidence, np.ndarray]:
    """The best search on the first sample, with its minimum refined on any other."""
    results = [(*each.descend(each.best_start(samples[0]), samples[0]), each) for each in searches]
    _, theta, search = min(results, key=lambda result: result[0])
    for sample in samples[1:]:
        _, theta = search.descend(theta, sample)
    return search, theta


def choose_centers(
    kernel: Any, problem: Problem, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Nyström centres: the most widely spread of a sample of the points, in length scales."""
    points = np.vstack([problem.X, problem.Z])
    points = points[sample_rows(points, 20 * count, rng)]
    return points[farthest_points(points / kernel.scales(points.shape[1]), count)]


def allow_for_centers(
    kernel: Any,
    problem: Problem,
    ridge: float,
    weight: float,
    centers: np.ndarray,
    free: tuple[bool, bool],
    rng: np.random.Generator,
) -> tuple[float, float]:
    """Raise the ``free`` ones of the two noises by the variance that the centres cannot represent.

    Otherwise many derivatives, which the centres fit only roughly, outweigh the values. That error
    is systematic, so it averages out over the centres and not over all m points.
    """
    n, m = len(problem.X), len(problem.Z)
    with use_backend("numpy"):
        missed = missed_variances(kernel, subsample(problem, SEARCH_SIZE, rng), centers)
    raised = ridge + missed[0] / n if free[0] else ridge
    if free[1]:
        weight = raised / (ridge / weight + missed[1] / min(m, len(centers)))
    return raised, weight


def subsample(problem: Problem, unknowns: int, rng: np.random.Generator) -> Problem:
    """About that many observations, drawn so that the order of the rows does not matter."""
    X, y, Z, d, components = problem
    n, m, width = len(X), len(Z), len(components)
    if np.array_equal(X, Z):
        rows = sample_rows(np.column_stack([X, y, d]), max(8, unknowns // (1 + width)), rng)
        return Problem(X[rows], y[rows], X[rows], d[rows], components)
    n = min(n, max(unknowns // 2, unknowns - m * width))
    rows = sample_rows(np.column_stack([X, y]), n, rng)
    others = sample_rows(np.column_stack([Z, d]), max(4, (unknowns - n) // width), rng)
    return Problem(X[rows], y[rows], Z[others], d[others], components)


def sample_rows(table: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Indices of at most ``count`` random rows, drawn from the table in sorted order."""
    ranked = np.lexsort(table.T[::-1])
    return ranked if len(table) <= count else ranked[rng.choice(len(table), count, replace=False)]
