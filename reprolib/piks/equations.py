"""Tuning under an equation, by its residual between the points at which it is imposed.

The likelihood takes each Du(zⱼ) = 0 for a datum, and finds them likeliest if u is constant and the
measurements are all noise. An equation also holds between its points, which tells a solution from
a function that merely passes through them.
"""

import math
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.spatial import KDTree

from reprolib._core.backend import Array
from reprolib._core.callers import warn_at_caller
from reprolib._core.linalg import solve_lower
from reprolib.kernels import AnyKernel, Gaussian
from reprolib.operators import order
from reprolib.piks.criteria import PRIOR_WIDTH, Evidence
from reprolib.piks.gram import gram, prior_variance
from reprolib.piks.posterior import Posterior, Solution, factorise
from reprolib.piks.problem import Group, Problem, values_at

PROBES = 200  # points between those of an equation
UNSETTLED = 0.05  # of the fit's range
FEW = 20  # measurements; if no more than these show no signal, they are too few to show noise


class ResidualWarning(UserWarning):
    """The fit does not satisfy a known equation between the points at which it was imposed."""


def equations(problem: Problem) -> list[int]:
    """The groups that may be differential equations: of the highest order, with no set weight."""
    orders = [order(group.functionals.components) for group in problem.groups]
    candidates = np.flatnonzero(~np.isfinite(problem.weights)).tolist()
    return [i for i in candidates if 0 < orders[i] == max(orders) and problem.counts[i] >= 3]


def probe_equations(problem: Problem, scale: np.ndarray) -> dict[int, Group]:
    """Each known equation between its points, by its number, if it can be evaluated there."""
    probes = {}
    for number in equations(problem):
        group = problem.groups[number]
        # A function that returns a stored array fails at other points.
        with suppress(ValueError, LookupError), np.errstate(all="ignore"):
            if group.elsewhere:
                between = _points_between(group.points, problem.points(), scale)
                probes[number] = group.elsewhere(between)
    return probes


def _points_between(points: np.ndarray, others: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Places between an equation's points, and between them and any ``others`` just beside them.

    The second kind lie along a boundary. Neither depends on the order of the rows.
    """
    rng, points = np.random.default_rng(0), np.unique(points, axis=0)

    def few(P: np.ndarray, most: int) -> np.ndarray:
        return P[rng.choice(len(P), most)] if len(P) > most else P

    def unit(P: np.ndarray) -> np.ndarray:  # rounded, so that units break no tie
        return ((P - points[len(points) // 2]) / scale).round(9).clip(-1e100, 1e100)

    tree, starts = KDTree(unit(points)), few(points, PROBES)
    count = min(len(points), 2 * points.shape[1] + 1)
    spacing, near = tree.query(unit(starts), count)
    neighbours = points[near[np.arange(len(starts)), rng.integers(1, count, (2, len(starts)))]]
    steps = rng.uniform(0.1, 0.5, (2, len(starts), 1)) * (neighbours - starts)
    inner = starts + steps.sum(axis=0)

    others = few(np.unique(others, axis=0), 10 * PROBES)
    gaps, nearest = tree.query(unit(others))
    beside = (gaps > 0) & (gaps <= 1.5 * spacing[:, 1].max())
    return np.vstack([inner, few((others + (points[nearest] - others) / 3)[beside], PROBES // 4)])


class Errors(NamedTuple):
    """Mean squares, each in its group's :attr:`Evidence.units`."""

    training: float  # the residuals at the points, summed over the groups
    between: float  # the equations' residuals at other points
    predictive: float  # exp(−2/n · log likelihood) of the n measurements, given the equations
    baseline: float  # the measurements themselves
    n: int
    size: float  # all the targets

    def too_few(self) -> bool:
        """Whether n is a handful, or is few and less than e³ times likelier than as pure noise."""
        no_signal = self.baseline <= math.exp(6 / max(self.n, 1)) * (self.predictive + self.between)
        return self.n <= (FEW if no_signal else 3)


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
        unit = prior_variance(Gaussian(search.spread), group.functionals)
        between += float(((fitted - group.values.T.ravel()) ** 2).mean()) / unit
    if known.all():
        return Errors(training, between, 0.0, 0.0, 0, squares.mean())
    log_variances = np.log(factor.diagonal()[m:] ** 2 / units[~known])
    predictive = np.mean(z[m:] ** 2) * math.exp(log_variances.mean())
    return Errors(training, between, predictive, squares[~known].mean(), len(t) - m, squares.mean())


def warn_if_unsolved(name: str, tuned: Posterior, fit: Solution, number: int, probe: Group) -> None:
    """Warn if imposing equation ``number`` at its probe as well would move the fit."""
    equation = tuned.problem.groups[number]
    as_tightly = equation.weight * len(probe.points) / len(equation.points)
    finer = tuned.problem.over([*tuned.problem.groups, probe._replace(weight=as_tightly)])
    points = finer.points()
    query = values_at(points[:: 1 + len(points) // 1000]).on_device()
    before, after = fit.evaluate(query), tuned._replace(problem=finer).mean().evaluate(query)
    size = float(before.max() - before.min() + 1e-3 * abs(before).max()) + 1e-9
    if (move := float(abs(after - before).max()) / size) > UNSETTLED:
        warn_at_caller(
            f"{name}: imposing this equation between its points too would move the fit by "
            f"{move:.0%} of its range. Add points, above all near the boundary, and check the "
            "equation against the other data. If it holds only at the points, pass an array",
            ResidualWarning,
        )


def shortest_length(probes: list[Group]) -> float:
    """The log of the probes' spacing, in spreads. A shorter length scale can hide between them."""
    count = sum(len(group.points) for group in probes)
    return math.log(2) - math.log(count) / probes[0].points.shape[1]


class Residual(Evidence):
    """log(the measurements' predictive error + the equations' residual at the ``probes``).

    It has no gradient, and a simplex search sets out from a grid and from the ``lengths`` given.
    """

    def __init__(
        self,
        kernel: AnyKernel,
        problem: Problem,
        spread: Array,
        probes: list[Group],
        lengths: Array,
    ) -> None:
        super().__init__(kernel, problem, spread)
        self.probes, self.given = probes, lengths
        for i in range(self.lengths):
            self.bounds[i] = shortest_length(probes), self.bounds[i][1]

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

    def descend(self, theta: np.ndarray, sample: Problem, steps: int = 80) -> tuple[float, Array]:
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
