"""The rules behind ``"auto"``: the kernel, the solver, λ, γ and the Nyström centres.

The search runs on the host, on a sample of large data. It finds the noise ratios m_g λ/γ_g,
which describe one observation and so carry over from the sample to all the data.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from operator import itemgetter

import numpy as np
from sklearn.base import clone

from reprolib._core.backend import use_backend
from reprolib._core.evidence import descend
from reprolib._core.inputs import InputMap
from reprolib._core.linalg import one_thread
from reprolib._core.memory import require_memory
from reprolib._core.metric import choose_ramps, spread_order
from reprolib._core.sample import Sample
from reprolib._core.validation import check_choice, check_count, is_auto, location_and_scale
from reprolib.kernels import AnyKernel, Gaussian, Matern, PeriodicMatern
from reprolib.operators import order
from reprolib.piks.criterion import Criterion, View
from reprolib.piks.gram import prior_variance
from reprolib.piks.iterative import farthest_points
from reprolib.piks.posterior import FINAL_SIZE, FeatureSpace, Posterior, require_exact_memory
from reprolib.piks.problem import Group, Problem
from reprolib.piks.units import Scaling

EXACT_LIMIT = 8000  # unknowns; beyond it, solver="auto" is Nyström's
SEARCH_SIZE = 300  # unknowns in the first stage of the search
Units = tuple[Scaling, np.ndarray, np.ndarray | None, list[int]]  # and then as in a View
Option = tuple[float, int, Criterion, np.ndarray]  # a value, a view, its criterion and θ
LEAST_SLOPE = 0.03  # of an input beside its steps, so that a derivative along it stays in doubt
NOISES = 1e-8, 1e-4, 1e-2, 2.0  # at the starts, over a group's prior variance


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


def bent_units(scaling: Scaling, values: Group, with_steps: bool) -> Iterator[Units]:
    """For values alone: the units with and without logarithms, and with and without any steps.

    Kernel flow's search guesses their length scales, their outliers and, ``with_steps``, jumps.
    """
    values = values.select(rows := values.distinct())
    sample = Sample.of(values.points, scaling.group(values).values[:, 0])
    columns, logged = InputMap.standardising(sample.X), scaling.with_logs(sample.X)
    ramps, weights, wild = choose_ramps(sample[mixed := spread_order(sample)], columns, 2, True)
    outliers = rows[mixed[wild]].tolist()
    owners, jumps = np.array([r.column for r in ramps]), weights * [r.is_step for r in ramps]
    totals, (steps,) = np.bincount(owners, weights), jumps.nonzero()
    slopes = np.maximum(totals - np.bincount(owners, jumps), LEAST_SLOPE * totals)
    places = [(columns.centre + columns.scale * ramps[k].knots[0])[owners[k]] for k in steps]
    for each in [scaling, logged][: 1 + bool(np.any(logged.logs))]:
        spread = np.where(each.logs, each.group(values).points.std(axis=0), 1)
        yield each, spread, spread / totals, outliers
        if with_steps and len(steps):
            gaps = jumps * (spread / slopes)[owners]
            each = each._replace(steps=tuple(zip(owners[steps], places, gaps[steps], strict=True)))
            yield each, spread + np.bincount(owners, gaps) / 2, spread / slopes, outliers


def search(
    kernels: list[AnyKernel], views: list[View], rng: np.random.Generator
) -> tuple[int, Posterior]:
    """The view, the kernel, λ and the weights that minimise the criterion.

    Each start descends on a small sample, and the best on a larger one is refined there. Copied
    rows count once. The risk is a mean over rows, so λ and γ carry over unchanged.
    """
    given, view, theta = views[0].problem, 0, np.empty(0)
    final = Criterion(kernels[0], views[0], [slice(None)] * len(given.groups))
    if final.bounds:
        kept = [group.distinct() for group in given.groups]
        kept[0] = kept[0][~np.isin(kept[0], views[0].outliers)]
        distinct = [each._replace(problem=each.problem.select(kept)) for each in views]
        few, many = (subsample(distinct[0].problem, n, rng) for n in (SEARCH_SIZE, FINAL_SIZE))
        size = sum(map(len, many))

        def descents(view: int, kernel: AnyKernel, *found: np.ndarray) -> Iterator[Option]:
            small, large = (Criterion(kernel, distinct[view], rows) for rows in (few, many))
            families = _starts(large)
            for family in [[*found, *families[0]]] if found else families:
                theta = _descend(small, min(family, key=small.value), 60)
                # A step pays log n for its place. On exact values it would gain far more than that
                # just by parting a steep region from a flat one, so those get none.
                is_noisy = theta[large.lengths :].min(initial=0) > math.log(1e-6)
                price = 2 * math.log(size) / size if is_noisy else 1e6
                yield large.value(theta) + views[view].steps * price, view, large, theta

        with one_thread():  # on matrices this small, threads only wait for each other
            options = [each for i in range(len(views)) for each in descents(i, kernels[0])]
            for steps in {each.steps for each in views}:  # a step may only mimic a steep slope
                alike = (each for each in options if views[each[1]].steps == steps)
                _, view, _, theta = min(alike, key=itemgetter(0))
                options += [each for other in kernels[1:] for each in descents(view, other, theta)]
            _, view, final, theta = min(options, key=itemgetter(0))
            if final.problem.unknowns > SEARCH_SIZE:
                # A faint signal shows only in the larger sample, so the noisy starts try again.
                starts = [x for x in itertools.chain(*_starts(final)) if x[-1] > 0 < theta[-1]]
                theta = min([theta, *starts], key=final.value)
                theta = _descend(final, theta, 25 if final.lengths <= 36 else 8)
    kernel, ridge, weights = final.settings(theta)
    if views[0].outliers and final.tunes_ridge:
        ridge += _their_noise(views[view], final, kernel, ridge)
    repeats = given.unknowns / final.problem.unknowns if final.bounds else None
    return view, Posterior(kernel, views[view].problem.regularised(ridge, weights), None, repeats)


def _their_noise(view: View, tuned: Criterion, kernel: AnyKernel, ridge: float) -> float:
    """What the outliers add to λ. The fit includes them, and must not interpolate them.

    A residual is noise only beyond twice the fit's own error, which is large at a remote row.
    """
    n, left_out = tuned.problem.unknowns, view.problem.groups[0].select(np.array(view.outliers))
    weights = tuned.sample.weights * tuned.sample.unknowns / n  # for the same noise in each row
    with use_backend("numpy"):
        fit = Posterior(kernel, tuned.sample.regularised(ridge, weights))
        residuals = left_out.values[:, 0] - fit.mean().evaluate(left_out.functionals)[0]
        excess = residuals**2 - (2 * fit.std(left_out.functionals)[0]) ** 2
        return float(excess.clip(0).sum() / n**2 / fit.amplitude)


def _descend(criterion: Criterion, theta: np.ndarray, steps: int) -> np.ndarray:
    return descend(criterion, theta, criterion.bounds, maxfun=steps, gtol=1e-4, ftol=2e-5)[1]


def _starts(criterion: Criterion) -> list[np.ndarray]:
    """Families of θ: with equal length scales, and with the guessed ones or one that is short."""
    p, free = criterion.lengths, int(criterion.free.sum())
    reach, repeats = math.sqrt(len(criterion.spread)), [p, 1, free - 1][: 1 + min(free, 2)]
    lengths = reach * np.array([0.1, 0.3, 1, 3] if p else [1])
    grid = itertools.product(lengths, *[NOISES] * min(free, 2))  # the later noises move together
    equal = [np.repeat(point, repeats) for point in grid]
    if criterion.guess is not None and p == len(criterion.guess):
        others = [np.r_[criterion.guess / criterion.spread, [noise] * free] for noise in NOISES]
    else:
        others = [np.r_[scales, [NOISES[-1]] * free] for scales in _one_short(criterion, 3 * reach)]
    return [np.log(each).clip(*np.transpose(criterion.bounds)) for each in (equal, others) if each]


def _one_short(criterion: Criterion, long: float) -> Iterator[np.ndarray]:
    """Length scales that find a season, or detail within a cluster.

    They try the inputs along which the first group's values change least from one row to the next,
    down to the gaps between those rows.
    """
    p, first = criterion.lengths, criterion.sample.groups[0]
    jumps = (np.diff(first.values[first.points.argsort(0, "stable"), 0], axis=0) ** 2).sum(axis=0)
    for j in jumps.argsort(kind="stable")[: 4 * (p > 1)]:
        gaps = np.diff(np.unique(first.points[:, j])) / criterion.spread[j]
        gap = np.quantile(gaps, 0.25) if len(gaps) else 1
        for length in [1, *(x for x in 3.0 ** -np.arange(1, 7) if x > 5 * gap)]:
            yield np.where(np.arange(p) == j, length, long)


def choose_centers(tuned: Posterior, count: int, rng: np.random.Generator) -> np.ndarray:
    """The rows of Nyström's centres: the most widely spread of a sample, in length scales."""
    points = tuned.problem.points()
    rows = np.lexsort(points.T[::-1])  # so that the order of the rows does not matter
    if len(rows) > 20 * count:
        rows = rows[rng.choice(len(rows), 20 * count, replace=False)]
    return rows[farthest_points(points[rows] / tuned.kernel.scales(points.shape[1]), count)]


def with_centers(
    tuned: Posterior, given: Problem, centers: np.ndarray, rng: np.random.Generator
) -> Posterior:
    """Confine the fit to the span of Nyström's centres.

    Each noise that was not ``given`` rises by the variance that they cannot represent. Otherwise
    many derivatives, which the centres fit only roughly, outweigh the values. That error is
    systematic, so it averages out over the centres and not over all m points.
    """
    kernel, problem = tuned.kernel, tuned.problem
    free, ridge, weights = ~np.isfinite(given.weights), problem.ridge, problem.weights
    if not (math.isnan(given.ridge) or free.any()):
        return replace(tuned, centers=centers)

    with use_backend("numpy"):
        space, missed = FeatureSpace(kernel, len(centers), centers), np.zeros(len(free))
        for number, group in enumerate(problem.select(subsample(problem, SEARCH_SIZE, rng)).groups):
            (features,) = space.blocks(group.functionals)
            kept = float((features**2).sum()) / group.values.size
            missed[number] = max(0.0, prior_variance(kernel, group.functionals) - kept)
    raised = ridge
    if math.isnan(given.ridge) and not free.all():  # the first group with a fixed weight sets λ
        raised += float((missed * weights / problem.counts)[free.argmin()])
    lowered = raised / (ridge / weights + missed / np.minimum(problem.counts, len(centers)))
    problem = problem.regularised(raised, np.where(free, lowered, weights))
    return replace(tuned, problem=problem, centers=centers)


def subsample(problem: Problem, unknowns: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Rows of each group, for about that many observations in all.

    The groups have equal shares, and a small group leaves the rest of its share to the others.
    """
    groups, width = problem.groups, sum(group.functionals.width for group in problem.groups)
    if problem.shares_points() and 8 * width <= SEARCH_SIZE:
        return [_sample_rows(groups[0], unknowns // width, rng)] * len(groups)
    shares = np.array(problem.sizes)
    for place, number in enumerate(np.argsort(shares)):
        shares[number] = min(shares[number], unknowns // (len(groups) - place))
        unknowns -= shares[number]
    pairs = zip(groups, shares, strict=True)
    return [_sample_rows(g, max(2, share // g.functionals.width), rng) for g, share in pairs]


def _sample_rows(group: Group, count: int, rng: np.random.Generator) -> np.ndarray:
    """At most ``count`` random rows, whatever their order. A rare input is likelier."""
    ranked = np.lexsort(group.table().T[::-1])
    if len(ranked) <= count:
        return ranked
    centre, scale = location_and_scale(group.points)
    rarity = np.maximum(4, ((group.points[ranked] - centre) / scale) ** 2).max(axis=1)
    return ranked[np.argsort(rng.exponential(size=len(ranked)) / rarity)[:count]]
