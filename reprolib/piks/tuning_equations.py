"""Tuning under an equation, by its residual between the points at which it is imposed.

The likelihood takes each Du(zⱼ) = 0 for a datum, and finds them likeliest if u is constant and the
measurements are all noise. An equation also holds between its points, which tells a solution from
a function that merely passes through them.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.spatial import KDTree

from reprolib.backend import use_backend
from reprolib.callers import warn_at_caller
from reprolib.linalg import solve_lower
from reprolib.operators import identity, order
from reprolib.piks.fast.blocks import gram
from reprolib.piks.fast.problem import Group, Problem
from reprolib.piks.fast.solvers import Solution, factorise
from reprolib.piks.tuning_criteria import PRIOR_WIDTH, Evidence, unit_variance

PROBES = 200  # points between those of an equation
FEW = 20  # measurements; if no more than these show no signal, they are too few to show noise


class ResidualWarning(UserWarning):
    """The fit does not satisfy a known equation between the points at which it was imposed."""


def equations(problem: Problem, weights: list[Any]) -> list[int]:
    """The groups that may be differential equations: of the highest order, with no set weight."""
    orders = [order(group.functionals.components) for group in problem.groups]
    candidates = [i for i, weight in enumerate(weights) if weight in (None, math.inf)]
    return [i for i in candidates if 0 < orders[i] == max(orders) and problem.counts[i] >= 3]


def probe(group: Group, scale: np.ndarray) -> Group | None:
    """A known equation between its points, unless its functions cannot be evaluated there."""
    if group.elsewhere is None:
        return None
    try:
        with np.errstate(all="ignore"):
            return group.elsewhere(_points_between(group.points, scale))
    except (ValueError, LookupError):  # such as a function that returns a stored array
        return None


def _points_between(points: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Points moved part of the way towards two of their neighbours, whatever the rows' order."""
    rng, points = np.random.default_rng(0), np.unique(points, axis=0)
    rows = rng.choice(len(points), PROBES) if len(points) > PROBES else np.arange(len(points))
    unit = ((points - points[len(points) // 2]) / scale).round(9)  # so that units break no tie
    count = min(len(points), 2 * points.shape[1] + 1)
    near = KDTree(unit.clip(-1e100, 1e100)).query(unit[rows].clip(-1e100, 1e100), count)[1]
    neighbours = points[near[np.arange(len(rows)), rng.integers(1, count, (2, len(rows)))]]
    steps = rng.uniform(0.1, 0.5, (2, len(rows), 1)) * (neighbours - points[rows])
    return points[rows] + steps.sum(axis=0)


class Errors(NamedTuple):
    """Mean squares, each in the units of u by :func:`unit_variance`."""

    training: float  # the residuals at the points, summed over the groups
    between: float  # the equations' residuals at other points
    predictive: float  # exp(−2/n · log likelihood) of the n measurements, given the equations
    baseline: float  # the measurements themselves
    n: int
    size: float  # all the targets


def errors(search: Evidence, theta: np.ndarray, sample: Problem, probes: list[Group]) -> Errors:
    """How well the fit at θ does. Raises ``ValueError`` if its system is singular.

    With the known targets first and A = LLᵀ, the last n entries of L⁻¹t are the measurements'
    errors of prediction, each over its standard deviation.
    """
    kernel, K, noise = search.system(theta, sample)
    t, sizes = sample.targets(), sample.sizes
    units = np.repeat(search.units, sizes)
    known = np.repeat([group.known for group in sample.groups], sizes)
    rows, m = np.argsort(~known, kind="stable"), int(known.sum())
    factor = factorise(K[np.ix_(rows, rows)], noise[rows])
    z = solve_lower(factor, t[rows])
    a = solve_lower(factor, z, transpose=True)[np.argsort(rows)]

    training = ((noise * a) ** 2 / units / np.repeat(sizes, sizes)).sum()
    between, squares = 0.0, t**2 / units
    for group in probes:
        fitted = gram(kernel, [group.functionals], sample.functionals()) @ a
        between += _relative_residual(fitted, group, search.spread)
    if known.all():
        return Errors(training, between, 0.0, 0.0, 0, squares.mean())
    log_variances = np.log(factor.diagonal()[m:] ** 2 / units[~known])
    predictive = np.mean(z[m:] ** 2) * math.exp(log_variances.mean())
    return Errors(training, between, predictive, squares[~known].mean(), len(t) - m, squares.mean())


def _relative_residual(fitted: np.ndarray, group: Group, spread: np.ndarray) -> float:
    squares = (fitted.ravel() - group.values.T.ravel()) ** 2
    return float(squares.mean()) / unit_variance(group.functionals, spread)


def warn_if_unsolved(name: str, solution: Solution, group: Group, spread: np.ndarray) -> None:
    """Warn if the residual at a :func:`probe`, in the units of u, is over a fifth of u's own."""
    where = group.functionals
    with use_backend("numpy"):
        fitted = where.mix(solution.evaluate(where.points, where.components).ravel())
        u = solution.evaluate(where.points, identity(len(spread)))
    residual = math.sqrt(_relative_residual(fitted, group, spread))
    if residual > 0.2 * u.std() + 1e-3 * np.abs(u).max():
        warn_at_caller(
            f"{name}: the fit is far from satisfying this equation between its points. Add points, "
            "and check it against the other data. If it holds only at the points, pass an array",
            ResidualWarning,
        )


class Residual(Evidence):
    """log(the measurements' predictive error + the equations' residual at the ``probes``).

    It has no gradient, and a simplex search sets out from a grid and from the ``lengths`` given.
    No length scale may fall below the probes' spacing, where a spike could hide between them.
    """

    def __init__(self, *arguments: Any, probes: list[Group], lengths: np.ndarray) -> None:
        super().__init__(*arguments)
        self.probes, self.given = probes, lengths
        spacing = 2 * sum(len(group.points) for group in probes) ** (-1 / len(self.spread))
        for i in range(self.lengths):
            self.bounds[i] = math.log(spacing), self.bounds[i][1]

    def total(self, found: Errors) -> float:
        return found.predictive + found.between

    def value(self, theta: np.ndarray, sample: Problem) -> float:
        try:
            found = errors(self, theta, sample, self.probes)
        except ValueError:
            return 1e4
        prior = (theta[: self.lengths] ** 2).sum() / PRIOR_WIDTH**2 / max(found.n, 10)
        return math.log(self.total(found) + 1e-300) + prior

    def best_start(self, sample: Problem) -> np.ndarray:
        lengths = [self.given, *(np.log([x] * self.lengths) for x in (0.3, 1, 3, 10, 30))]
        noises = [np.log([x] * self.free.sum()) for x in (1e-10, 1e-7, 1e-4, 1e-2)]
        starts = np.unique([np.append(a, b) for a in lengths for b in noises], axis=0)
        return min(starts.clip(*np.transpose(self.bounds)), key=lambda x: self.value(x, sample))

    def descend(self, theta: np.ndarray, sample: Problem, steps: int = 80) -> tuple[float, Any]:
        edges = np.diag(np.repeat([0.7, 2.0], [self.lengths, self.free.sum()]))
        simplex = np.vstack([theta, theta + edges])
        limits = {"maxfev": steps, "xatol": 0.1, "fatol": 0.005, "initial_simplex": simplex}
        found = minimize(
            self.value, theta, (sample,), "Nelder-Mead", bounds=self.bounds, options=limits
        )
        return float(found.fun), found.x


class Interpolation(Residual):
    """The same with the training error, for measurements that are too few to predict each other."""

    def total(self, found: Errors) -> float:
        return found.training + found.between


def too_few(found: Errors) -> bool:
    """Whether they are a handful, or few and less than e³ times likelier than as pure noise."""
    gain = math.exp(6 / max(found.n, 1))
    no_signal = found.baseline <= gain * (found.predictive + found.between)
    return found.n <= (FEW if no_signal else 3)
