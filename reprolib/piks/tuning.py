"""The rules behind ``"auto"``: the kernel, the solver, λ, γ and the Nyström centres.

The search runs on the host, on a sample of large data. It finds the noise ratios m_g λ/γ_g,
which describe one observation and so carry over from the sample to all the data.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from reprolib._core.backend import use_backend
from reprolib._core.memory import require_memory
from reprolib._core.sample import Sample
from reprolib._core.validation import check_choice, check_count, is_auto
from reprolib.kernels import AnyKernel, Gaussian, Matern, PeriodicMatern
from reprolib.operators import order
from reprolib.piks.criteria import Evidence, LeaveOneOut
from reprolib.piks.equations import Interpolation, Residual, equations, errors, shortest_length
from reprolib.piks.gram import prior_variance
from reprolib.piks.iterative import farthest_points
from reprolib.piks.posterior import FeatureSpace, Posterior, require_exact_memory
from reprolib.piks.problem import Group, Problem

EXACT_LIMIT = 8000  # unknowns; beyond it, solver="auto" is Nyström's
SEARCH_SIZE, FINAL_SIZE = 300, 1000  # unknowns in the first stage of the search, and in its last
Choice = tuple[Evidence, np.ndarray]  # a criterion, and its θ
Probes = dict[int, Group]  # known equations between their points, by the number of their group


def candidate_kernels(kernel: object, problem: Problem) -> list[AnyKernel]:
    """The kernels to choose from, the smoothest last."""
    if isinstance(kernel, Gaussian | Matern | PeriodicMatern):
        return [clone(kernel)]
    if not is_auto(kernel):
        raise TypeError(
            f"kernel must be 'auto', a Gaussian, Matern or PeriodicMatern; got {kernel!r}"
        )
    needed = max(order(group.functionals.components) for group in problem.groups)
    return [Matern(nu, "auto") for nu in (2.5, 4.5) if nu > needed] or [Gaussian("auto")]


def count_centers(solver: object, n_centers: object, kernel: object, problem: Problem) -> int:
    """The number of centres, or 0 for the exact solver. Refuses what is too large for memory."""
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
        rank = kernel.rank(p)
        what = f"the exact solver with {size:,} unknowns and {rank:,} features"
        require_memory(8 * rank * min(size, rank), what, "lower the kernel's cutoff")
        return 0
    if solver == "exact" or (solver == "auto" and size <= EXACT_LIMIT):
        try:
            require_exact_memory(size)
            return 0
        except ValueError:
            if solver == "exact":
                raise
    count = min(count, int(problem.counts.sum()))
    require_memory(5 * count**2, f"Nyström's solver with {count:,} centres", "lower n_centers")
    return count


def search(
    kernels: list[AnyKernel],
    problem: Problem,
    spread: np.ndarray,
    probes: Probes,
    rng: np.random.Generator,
) -> list[Posterior]:
    """The kernel, λ and the weights for the fit, and last those for the likelihood.

    They maximise the likelihood, unless a coarse grid halves the leave-one-out error of its choice.
    Copied rows count once. The risk is a mean over rows, so λ and γ carry over unchanged.
    """
    distinct = problem.over(map(_without_copies, problem.groups))
    likelihoods = [Evidence(kernel, distinct, spread) for kernel in kernels]
    if not likelihoods[0].bounds:
        return [likelihoods[0].posterior(np.empty(0), problem)]
    samples = [_subsample(distinct, SEARCH_SIZE, rng)]
    if distinct.unknowns > samples[0].unknowns:
        samples.append(_subsample(distinct, FINAL_SIZE, rng))
    with threadpool_limits(1):  # on matrices this small, threads only wait for each other
        choices = [_minimise(likelihoods, samples)]
        if (len(problem.groups) > 1 or probes) and _is_misled(*choices[0], samples[0]):
            choices = [_minimise([LeaveOneOut(k, distinct, spread) for k in kernels], samples)]
        samples, probes = _hold_out_equations(*choices[0], samples, probes)
        if probes:
            choices = _respect_equations(choices[0], kernels[-1], samples, list(probes.values()))
    return [criterion.posterior(theta, problem) for criterion, theta in choices]


def _minimise(criteria: Sequence[Evidence], samples: list[Problem]) -> Choice:
    """The best criterion on the first sample, with its minimum refined on any other.

    Dozens of length scales never converge, so their refinement gets few of its costly steps.
    """
    results = [(*each.descend(each.best_start(samples[0]), samples[0]), each) for each in criteria]
    _, theta, best = min(results, key=lambda result: result[0])
    for sample in samples[1:]:
        _, theta = best.descend(theta, sample, 80 if best.lengths <= 36 else 8)
    return best, theta


def _is_misled(likelihood: Evidence, theta: np.ndarray, sample: Problem) -> bool:
    check = LeaveOneOut(likelihood.kernel, likelihood.problem, likelihood.spread)
    return check.value(check.best_start(sample), sample) < check.value(theta, sample) - math.log(2)


def _hold_out_equations(
    criterion: Evidence, theta: np.ndarray, samples: list[Problem], probes: Probes
) -> tuple[list[Problem], Probes]:
    """For each equation that has no probes, move a fifth of its points from the samples to them.

    An array counts as an equation too if θ finds it free of noise and ignores other data.
    """
    shares, last, probes = criterion.shares(theta), samples[-1], dict(probes)
    for number in equations(last):
        group, ignores_others = last.groups[number], shares[number] < 1e-6 and shares.max() > 1
        if number not in probes and (group.known or ignores_others):
            probes[number] = group.select(slice(2, None, 5))
            samples = [_without(sample, number, probes[number]) for sample in samples]
    return samples, probes


def _without(sample: Problem, number: int, probe: Group) -> Problem:
    """The sample with that group as a known equation, less the probe's points."""
    groups = list(sample.groups)
    held_out = cdist(groups[number].points, probe.points).min(axis=1) == 0
    groups[number] = groups[number].select(~held_out | held_out.all())._replace(known=True)
    return sample.over(groups)


def _respect_equations(
    first: Choice, kernel: AnyKernel, samples: list[Problem], probes: list[Group]
) -> list[Choice]:
    """Keep the first choice unless minimising the equations' residual does clearly better.

    The residual's own choice comes last, even if it is not kept. A fit that escapes a wrong
    equation between its points would give that equation too high a likelihood.
    """
    (criterion, theta), sample = first, samples[-1]
    before, lengths = errors(*first, sample, probes), theta[: criterion.lengths]
    if (lengths < shortest_length(probes)).any():  # a spike, which the probes do not see
        before = before._replace(between=before.between + before.size)
    solved = before.training + before.between <= 1e-5 * before.size

    now_exact = np.isnan(sample.weights) & [group.known for group in sample.groups]
    weights = np.where(now_exact, math.inf, sample.weights)
    problem = criterion.problem.regularised(sample.ridge, weights)
    rival = Residual(kernel, problem, criterion.spread, probes, lengths)
    if solved or not rival.bounds:
        return [first]
    second = for_likelihood = _minimise([rival], samples)
    after = errors(*second, sample, probes)
    if after.too_few():
        rival = Interpolation(kernel, problem, criterion.spread, probes, lengths)
        second = _minimise([rival], samples)
        after = errors(*second, sample, probes)

    contradicted = before.predictive + 1e-4 * before.size < min(before.baseline, after.training) / 4
    margin = 1 if isinstance(criterion, LeaveOneOut) else 2
    better = margin * rival.total(after) < rival.total(before) and not contradicted
    return [second if better else first, for_likelihood]


def with_centers(
    tuned: Posterior, given: Problem, count: int, rng: np.random.Generator
) -> Posterior:
    """Add Nyström centres: the most widely spread of a sample of the points, in length scales.

    Each noise that was not ``given`` rises by the variance that they cannot represent. Otherwise
    many derivatives, which the centres fit only roughly, outweigh the values. That error is
    systematic, so it averages out over the centres and not over all m points.
    """
    kernel, problem, points = tuned.kernel, tuned.problem, given.points()
    points = points[_sample_rows(points, 20 * count, rng)]
    centers = points[farthest_points(points / kernel.scales(points.shape[1]), count)]
    free, ridge, weights = ~np.isfinite(given.weights), problem.ridge, problem.weights
    if not (math.isnan(given.ridge) or free.any()):
        return Posterior(kernel, problem, centers)

    with use_backend("numpy"):
        space, missed = FeatureSpace(kernel, len(centers), centers), np.zeros(len(free))
        for number, group in enumerate(_subsample(problem, SEARCH_SIZE, rng).groups):
            (features,) = space.blocks(group.functionals)
            kept = float((features**2).sum()) / group.values.size
            missed[number] = max(0.0, prior_variance(kernel, group.functionals) - kept)
    raised = ridge
    if math.isnan(given.ridge) and not free.all():  # the first group with a fixed weight sets λ
        raised += float((missed * weights / problem.counts)[free.argmin()])
    lowered = raised / (ridge / weights + missed / np.minimum(problem.counts, len(centers)))
    return Posterior(kernel, problem.regularised(raised, np.where(free, lowered, weights)), centers)


def _without_copies(group: Group) -> Group:
    first = Sample.of(group.points, group.table()[:, group.points.shape[1] :]).originals
    kept = first == np.arange(len(first))
    return group if kept.all() else group.select(kept)


def _subsample(problem: Problem, unknowns: int, rng: np.random.Generator) -> Problem:
    """About that many observations, drawn so that the order of the rows does not matter.

    The groups have equal shares, and a small group leaves the rest of its share to the others.
    """
    groups, width = problem.groups, sum(group.functionals.width for group in problem.groups)
    if len(groups) > 1 and problem.shares_points() and 8 * width <= SEARCH_SIZE:
        table = np.column_stack([group.table() for group in groups])
        rows = _sample_rows(table, max(8, unknowns // width), rng)
        return problem.over(group.select(rows) for group in groups)
    shares = np.array(problem.sizes)
    for place, number in enumerate(np.argsort(shares)):
        shares[number] = min(shares[number], unknowns // (len(groups) - place))
        unknowns -= shares[number]
    return problem.over(
        group.select(_sample_rows(group.table(), max(2, share // group.functionals.width), rng))
        for group, share in zip(groups, shares, strict=True)
    )


def _sample_rows(table: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Indices of at most ``count`` random rows, drawn from the table in sorted order."""
    ranked = np.lexsort(table.T[::-1])
    return ranked if len(table) <= count else ranked[rng.choice(len(table), count, replace=False)]
