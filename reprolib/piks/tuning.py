"""The rules behind ``"auto"``: the kernel, the solver, λ, γ and the Nyström centres.

The search runs on the host, on a sample of large data. It finds the noise ratios m_g λ/γ_g,
which describe one observation and so carry over from the sample to all the data.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from reprolib._core.backend import use_backend
from reprolib._core.copies import originals
from reprolib._core.memory import require_memory
from reprolib._core.validation import check_choice, check_count, is_auto
from reprolib.kernels import Gaussian, Matern, PeriodicMatern
from reprolib.operators import order
from reprolib.piks.criteria import Evidence, LeaveOneOut
from reprolib.piks.equations import (
    Interpolation,
    Residual,
    equations,
    errors,
    shortest_length,
    too_few,
)
from reprolib.piks.posterior import Posterior
from reprolib.piks.problem import Group, Problem, as_given
from reprolib.piks.solve import farthest_points, missed_variances, require_exact_memory

EXACT_LIMIT = 8000  # unknowns; beyond it, solver="auto" is Nyström's
SEARCH_SIZE, FINAL_SIZE = 300, 1000  # unknowns in the first stage of the search, and in its last
Choice = tuple[Evidence, np.ndarray]  # a criterion, and its θ


class Settings(NamedTuple):
    """What tuning is given. λ and each weight are None if they are left to the data."""

    kernels: list[Any]
    ridge: float | None
    weights: list[float | None]
    spread: Any  # of each input
    probes: dict[int, Group]  # known equations between their points, by the number of their group


def candidate_kernels(kernel: Any, problem: Problem) -> list[Any]:
    """The kernels to choose from."""
    if is_auto(kernel):
        needed = max(order(group.functionals.components) for group in problem.groups)
        smooth_enough = [Matern(nu, "auto") for nu in (2.5, 4.5) if nu > needed]
        return smooth_enough or [Gaussian("auto")]
    if not isinstance(kernel, Gaussian | Matern | PeriodicMatern):
        raise TypeError(
            f"kernel must be 'auto', a Gaussian, Matern or PeriodicMatern; got {kernel!r}"
        )
    return [clone(kernel)]


def choose_solver(solver: Any, n_centers: Any, kernel: Any, problem: Problem) -> tuple[str, int]:
    """The solver, and its number of centres or 0. Refuses what is too large before any tuning."""
    check_choice("solver", solver, ("auto", "exact", "nystrom"))
    size, p = problem.unknowns, problem.groups[0].points.shape[1]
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
    count = min(count, int(problem.counts.sum()))
    require_memory(5 * count**2, f"Nyström's solver with {count:,} centres", "lower n_centers")
    return "nystrom", count


def choose(
    problem: Problem, given: Settings, count: int, rng: np.random.Generator
) -> list[Posterior]:
    """The kernel, λ and the weights, each as given or tuned, and ``count`` centres if any.

    The first result is for the fit. The last is for the likelihood: see :func:`_respect_equations`.
    """
    found, free = [], (given.ridge is None, [w in (None, math.inf) for w in given.weights])
    with threadpool_limits(1):  # on matrices this small, threads only wait for each other
        choices = _search(problem, given, rng)
    for search, theta in choices:
        kernel, ridge, weights = search.settings(theta)
        centers = choose_centers(kernel, problem, count, rng) if count else None
        if centers is not None and (free[0] or any(free[1])):
            ridge, weights = allow_for_centers(kernel, problem, ridge, weights, centers, free, rng)
        found.append(Posterior(kernel, problem, ridge, weights, centers))
    return found


def tune(
    kernels: list[Any], problem: Problem, ridge: float | None, weight: Any, rng: np.random.Generator
) -> tuple[Any, float, Any]:
    """Return the likeliest of the kernels, λ and γ, choosing each that is None or ``"auto"``.

    An infinite ``weight`` becomes the largest γ that rounding allows.
    """
    search, theta = _search(
        problem, Settings(kernels, ridge, problem.weights(weight), None, {}), rng
    )[0]
    kernel, ridge, weights = search.settings(theta)
    return kernel, ridge, as_given(np.array(weights), weight)


def _search(problem: Problem, given: Settings, rng: np.random.Generator) -> list[Choice]:
    """Maximise the likelihood, unless it is misled.

    If a coarse grid halves the leave-one-out error of its choice, that error becomes the criterion.
    Copied rows count once. The objective is a mean over rows, so λ and γ carry over unchanged.
    """
    problem = Problem.of(map(_without_copies, problem.groups))
    arguments = problem, given.ridge, given.weights, given.spread
    searches = [Evidence(kernel, *arguments) for kernel in given.kernels]
    if not searches[0].bounds:
        return [(searches[0], np.empty(0))]
    samples = [subsample(problem, SEARCH_SIZE, rng)]
    if problem.unknowns > samples[0].unknowns:
        samples.append(subsample(problem, FINAL_SIZE, rng))
    search, theta = _minimise(searches, samples)
    if len(problem.groups) == 1 and not given.probes:
        return [(search, theta)]
    check, sample = LeaveOneOut(search.kernel, *arguments), samples[0]
    if check.value(check.best_start(sample), sample) < check.value(theta, sample) - math.log(2):
        search, theta = _minimise([LeaveOneOut(k, *arguments) for k in given.kernels], samples)
    return _respect_equations((search, theta), samples, given)


def _respect_equations(first: Choice, samples: list[Problem], given: Settings) -> list[Choice]:
    """Keep the first choice if it solves the equations, and otherwise minimise their residual.

    An array can be an equation too: if it is constant, or if the first choice finds it free of
    noise and ignores the other data. A fifth of its points then serve as probes.

    The residual's own choice comes last, even if it is not kept. A fit that escapes a wrong
    equation between its points would give that equation too high a likelihood.
    """
    (search, theta), probes = first, dict(given.probes)
    weights, last = given.weights, samples[-1]
    noiseless = search.shares(theta) < 1e-6
    for number in set(equations(last, weights)) - set(probes):
        if last.groups[number].known or (noiseless[number] and search.shares(theta).max() > 1):
            probes[number] = last.groups[number].select(slice(2, None, 5))
            samples = [_without(sample, number, probes[number]) for sample in samples]
    if not probes:
        return [first]
    last, others = samples[-1], list(probes.values())
    before = errors(search, theta, last, others)
    if (theta[: search.lengths] < shortest_length(others)).any():  # a spike, unseen by the probes
        before = before._replace(between=before.between + before.size)
    if before.training + before.between <= 1e-5 * before.size:
        return [first]

    weights = [
        math.inf if g.known and w is None else w for g, w in zip(last.groups, weights, strict=True)
    ]
    arguments = given.kernels[-1], search.problem, given.ridge, weights, search.spread
    rivals = []
    for kind in (Residual, Interpolation):
        rival = kind(*arguments, probes=others, lengths=theta[: search.lengths])
        if not rival.bounds:
            return [first]
        rivals.append(_minimise([rival], samples))
        after = errors(*rivals[-1], last, others)
        if not too_few(after):
            break
    contradicted = before.predictive + 1e-4 * before.size < min(before.baseline, after.training) / 4
    margin = 1 if isinstance(search, LeaveOneOut) else 2
    better = margin * rival.total(after) < rival.total(before) and not contradicted
    return [rivals[-1] if better else first, rivals[0]]


def _without(sample: Problem, number: int, probe: Group) -> Problem:
    """The sample with that group as a known equation, less the probe's points."""
    groups = list(sample.groups)
    held_out = cdist(groups[number].points, probe.points).min(axis=1) == 0
    groups[number] = groups[number].select(~held_out | held_out.all())._replace(known=True)
    return Problem.of(groups)


def _without_copies(group: Group) -> Group:
    first = originals(group.points, group.table()[:, group.points.shape[1] :])
    kept = first == np.arange(len(first))
    return group if kept.all() else group.select(kept)


def _minimise(searches: Sequence[Evidence], samples: list[Problem]) -> Choice:
    """The best search on the first sample, with its minimum refined on any other.

    Dozens of length scales never converge, so their refinement gets few of its costly steps.
    """
    results = [(*each.descend(each.best_start(samples[0]), samples[0]), each) for each in searches]
    _, theta, search = min(results, key=lambda result: result[0])
    for sample in samples[1:]:
        _, theta = search.descend(theta, sample, 80 if search.lengths <= 36 else 8)
    return search, theta


def choose_centers(
    kernel: Any, problem: Problem, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Nyström centres: the most widely spread of a sample of the points, in length scales."""
    points = problem.points()
    points = points[sample_rows(points, 20 * count, rng)]
    return points[farthest_points(points / kernel.scales(points.shape[1]), count)]


def allow_for_centers(
    kernel: Any,
    problem: Problem,
    ridge: float,
    weight: Any,
    centers: np.ndarray,
    free: tuple[bool, Any],
    rng: np.random.Generator,
) -> tuple[float, Any]:
    """Raise the noises by the variance that the centres cannot represent, where λ or γ is ``free``.

    Otherwise many derivatives, which the centres fit only roughly, outweigh the values. That error
    is systematic, so it averages out over the centres and not over all m points.
    """
    weights, counts = np.array(problem.weights(weight)), problem.counts
    tuned = np.array(free[1] if isinstance(free[1], list) else [False, free[1]][: len(counts)])
    with use_backend("numpy"):
        missed = np.array(missed_variances(kernel, subsample(problem, SEARCH_SIZE, rng), centers))
    first, raised = tuned.argmin(), ridge  # the first group with a fixed weight sets λ
    if free[0] and not tuned.all():
        raised += float(missed[first] * weights[first] / counts[first])
    lowered = raised / (ridge / weights + missed / np.minimum(counts, len(centers)))
    return raised, as_given(np.where(tuned, lowered, weights), weight)


def subsample(problem: Problem, unknowns: int, rng: np.random.Generator) -> Problem:
    """About that many observations, drawn so that the order of the rows does not matter.

    The groups have equal shares, and a small group leaves the rest of its share to the others.
    """
    groups, width = problem.groups, sum(group.functionals.width for group in problem.groups)
    if len(groups) > 1 and problem.shares_points() and 8 * width <= SEARCH_SIZE:
        table = np.column_stack([group.table() for group in groups])
        rows = sample_rows(table, max(8, unknowns // width), rng)
        return Problem.of(group.select(rows) for group in groups)
    shares = np.array(problem.sizes)
    for place, number in enumerate(np.argsort(shares)):
        shares[number] = min(shares[number], unknowns // (len(groups) - place))
        unknowns -= shares[number]
    return Problem.of(
        group.select(sample_rows(group.table(), max(2, share // group.functionals.width), rng))
        for group, share in zip(groups, shares, strict=True)
    )


def sample_rows(table: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Indices of at most ``count`` random rows, drawn from the table in sorted order."""
    ranked = np.lexsort(table.T[::-1])
    return ranked if len(table) <= count else ranked[rng.choice(len(table), count, replace=False)]
