"""Whether the groups agree: derivatives with the values, and a fit with its known equations."""

import math
from contextlib import suppress

import numpy as np
from scipy.spatial import KDTree

from reprolib._core.backend import to_device, use_backend
from reprolib._core.linalg import solve
from reprolib._core.validation import warn_at_caller
from reprolib.kernels import Matern
from reprolib.operators import order
from reprolib.piks import tuning
from reprolib.piks.criterion import PROBES, View
from reprolib.piks.posterior import Posterior, Solution
from reprolib.piks.problem import Group, Problem, values_at

UNSETTLED = 0.05  # of the fit's range
MISMATCH, CERTAIN = 0.2, 5  # derivatives are wrong if this share off, and this many standard errors


class ResidualWarning(UserWarning):
    """The fit does not satisfy a known equation between the points at which it was imposed."""


def require_agreement(
    values: Group, slopes: Group, spread: np.ndarray, rng: np.random.Generator
) -> None:
    """Refuse measured derivatives that are plainly another multiple of those that the values imply.

    Values on a boundary imply nothing of an equation's source. So an operator other than a gradient
    is checked only at the values' own points.
    """
    components, both = slopes.functionals.components, Problem([values, slopes])
    gradient = order(components) == 1 and all(len(terms) == 1 for terms in components)
    if slopes.known or order(components) > 4 or not (gradient or both.shares_points()):
        return
    rows = tuning.subsample(both, 2 * tuning.SEARCH_SIZE, rng)[1]
    alone, slopes = Problem([values]), slopes.select(rows)
    alone = alone.select(tuning.subsample(alone, tuning.SEARCH_SIZE, rng))
    with use_backend("numpy"):
        _, fit = tuning.search([Matern(4.5, "auto")], [View(alone, {}, spread)], rng)
        implied, m = fit.mean().evaluate(slopes.functionals), len(rows)
        doubt = fit.widened(fit.covariance(*[slopes.functionals] * 2), 0.0)
    for j, (mu, d) in enumerate(zip(implied, slopes.values.T, strict=True)):
        # Regress d on μ. The values leave μ in doubt, and d has a noise of its own.
        size, own = mu @ mu + 1e-150, slice(j * m, (j + 1) * m)
        factor = mu @ d / size
        unit = max(1, abs(factor))
        variance = mu @ doubt[own, own] @ mu / size + np.mean((d - factor * mu) ** 2) / unit**2
        if abs(factor - 1) / unit > max(
            MISMATCH, CERTAIN * math.sqrt(abs(variance + 1e-12) / size)
        ):
            raise ValueError(
                f"derivatives contradict y: column {j} is {factor:.2g} times what the values "
                "imply. Give them in the units of the X and y that this fit receives, with no "
                "scaler before it: standardize=True rescales all three together"
            )


def probe_equations(problem: Problem, scale: np.ndarray) -> dict[int, Group]:
    """Each known equation of the highest order between its points, by the number of its group."""
    orders, probes = [order(group.functionals.components) for group in problem.groups], {}
    for number, group in enumerate(problem.groups):
        untied = not math.isfinite(group.weight) and len(group.points) > 2
        if untied and group.elsewhere and orders[number] == max(orders):
            # A function that returns a stored array fails at other points.
            with suppress(ValueError, LookupError), np.errstate(all="ignore"):
                between = _points_between(group.points, problem.points(), scale)
                probes[number] = group.elsewhere(between)
    return probes


def _points_between(points: np.ndarray, others: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Places a third of the way from an equation's points to any points just beside them."""
    points, others = np.unique(points, axis=0), np.unique(others, axis=0)
    tree = KDTree((others / scale).clip(-1e100, 1e100))
    gaps, near = tree.query(
        (points / scale).clip(-1e100, 1e100), min(len(others), 2 * len(scale) + 1)
    )
    starts, places = np.nonzero((gaps > 0) & (gaps <= 2 * np.median(gaps[:, -1])))
    between = points[starts] + (others[near[starts, places]] - points[starts]) / 3
    return np.random.default_rng(0).permutation(between)[:PROBES]


def warn_if_unsolved(name: str, tuned: Posterior, fit: Solution, number: int, probe: Group) -> None:
    """Warn if imposing equation ``number`` at its probe as well would move the fit."""
    points, there = tuned.problem.points(), probe.functionals.on_device()
    query = values_at(points[:: 1 + len(points) // 300]).on_device()
    noise = tuned.problem.counts[number] * tuned.problem.ridge / tuned.problem.weights[number]
    system = tuned.covariance(there, there) + to_device(noise * np.eye(there.size))
    residuals = (to_device(probe.values).T - fit.evaluate(there)).reshape(-1, 1)
    before, step = fit.evaluate(query), tuned.covariance(query, there) @ solve(system, residuals)
    size = float(before.max() - before.min() + 1e-3 * abs(before).max()) + 1e-9
    if (move := float(abs(step).max()) / size) > UNSETTLED:
        warn_at_caller(
            f"{name}: imposing this equation between its points too would move the fit by "
            f"{move:.0%} of its range. Add points, above all near the boundary, and check the "
            "equation against the other data. If it holds only at the points, pass an array",
            ResidualWarning,
        )
