"""The law of one observation (X, Y), in the form that the oracles take.

A population has a sampler, and rules of weighted points that stand for it in an integral. The
rules are random, so an oracle that solves several of them sees its own error.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import stats
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.special import expit, ndtr, ndtri

from reprolib.models import text
from reprolib.models.laws import Column, Law

FINE = 2**16  # points, from which a rule is chosen
STANDARD_ERRORS = 4  # in an oracle's stated error


class Points(NamedTuple):
    """Inputs (count, dim) with their masses. At each, Y is ``mean`` + ``scale`` · noise."""

    X: np.ndarray
    mass: np.ndarray
    mean: np.ndarray
    scale: np.ndarray

    def take(self, index: np.ndarray) -> "Points":
        """The points at these places."""
        return Points(*(part[index] for part in self))

    def merged(self) -> "Points":
        """The same law with each point once, so that a discrete one is short."""
        columns = np.c_[self.X, self.mean]
        key = stats.rankdata(columns, "dense", axis=0) @ np.cos(np.arange(columns.shape[1]))
        _, first, copies = np.unique(key, return_index=True, return_inverse=True)
        return self.take(first)._replace(mass=np.bincount(copies, self.mass))

    def thinned(self, rng: Generator, count: int, *importances: np.ndarray) -> "Points":
        """About ``count`` points, at even steps through these, with masses that undo the choice.

        Each of the ``importances`` gets an equal share of them, spent in proportion to it.
        """
        if len(self.mass) <= count:
            return self._replace(mass=self.mass / self.mass.sum())
        chance = sum(each / each.sum() for each in importances if each.any())
        for _ in range(20):  # what a certain point does not need goes to the others
            chance = np.minimum(chance * count / np.sum(chance), 1)
        kept = np.diff(np.floor(np.r_[0, np.cumsum(chance)] + rng.random())) > 0
        mass = self.mass[kept] / np.asarray(chance)[kept]
        return self.take(kept)._replace(mass=mass / mass.sum())


class Estimate(NamedTuple):
    """An oracle's numbers, and a limit on the error of each."""

    value: np.ndarray
    error: np.ndarray
    rule: Points  #: one of the finest rules that were solved


@cache
def _sobol(dim: int, count: int) -> np.ndarray:
    return stats.qmc.Sobol(dim, scramble=False).random(count)


class Population(ABC):
    """``laws`` are those of the inputs, one by one. ``noise`` is None where Y is 0 or 1."""

    laws: Sequence[Law]
    noise: Law | None

    @property
    def dim(self) -> int:
        """The number of inputs."""
        return len(self.laws)

    @abstractmethod
    def sample(self, rng: Generator, count: int) -> Points:
        """Independent inputs."""

    @abstractmethod
    def points(self, rng: Generator, count: int) -> Points:
        """A power of two of points, whose weighted sum of a function is its mean on average."""

    @abstractmethod
    def around(self, rng: Generator, x: np.ndarray, finest: float, count: int) -> Points:
        """A rule with about ``count`` points in each octave of distance from x, to ``finest``."""

    @abstractmethod
    def given(self, X: np.ndarray) -> tuple[np.ndarray, Points]:
        """The law of Y at each of the inputs X, as shares (inputs, points) of some points."""

    def fine(self, rng: Generator) -> Points:
        """Very many points, in an order in which neighbours are near each other."""
        points = self.points(rng, FINE).merged()
        middle, spread = np.array([(law.quantile(0.5), law.spread) for law in self.laws]).T
        return points.take(KDTree(np.arctan((points.X - middle) / spread), 4).indices)

    def observe(self, rng: Generator, points: Points) -> np.ndarray:
        """A fresh Y at each point."""
        u = rng.random(points.mean.shape)
        if self.noise is None:
            return 1.0 * (u < points.mean)
        return points.mean + points.scale * (self.noise.quantile(u) - self.noise.centre)

    def draw(self, rng: Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Independent observations: X (count, dim) and Y (count,)."""
        points = self.sample(rng, count)
        return points.X, self.observe(rng, points)

    def estimate(
        self,
        oracle: Callable[[Generator, Points], np.ndarray],
        rng: Generator,
        *,
        counts: Sequence[int],
        importances: Callable[[Points], Sequence[np.ndarray]],
        enough: Callable[[np.ndarray, np.ndarray], bool],
        rules: int = 6,
    ) -> Estimate:
        """Average ``oracle(rng, rule)`` over rules of rising ``counts``, until that is ``enough``.

        ``enough`` takes the value and its error. That is four standard errors, plus the bias that
        the gap to the count before shows, if the bias falls like 1 / count. A population with no
        more points than the count is taken whole.
        """
        fine = [self.fine(rng) for _ in range(rules)]
        wanted, before = [importances(points) for points in fine], None
        for count in counts:
            chosen = [p.thinned(rng, count, *w) for p, w in zip(fine, wanted, strict=True)]
            values = np.array([oracle(rng, rule) for rule in chosen])
            value = values.mean(axis=0)
            error = STANDARD_ERRORS * values.std(axis=0) / np.sqrt(max(rules - 1, 1))
            if max(len(points.mass) for points in fine) <= count:
                break
            if before:
                error += abs(value - before[1]) / (count / before[0] - 1)
                if enough(value, error):
                    break
            before = count, value
        return Estimate(value, error, chosen[0])


class Model(Population):
    """A population from text, as the explorers' guide describes it.

    With ``noise`` None, Y is 0 or 1 and ``target`` is its log-odds.

    Examples
    --------
    >>> model = Model("norm(), poisson(3)", target="x1 * x2", noise=0.1, correlation=0.5)
    >>> X, y = model.draw(np.random.default_rng(0), 1000)
    >>> float(np.std(y - X.prod(axis=1)).round(2))
    0.1
    """

    def __init__(
        self,
        inputs: object,
        dim: int = 1,
        *,
        target: object = 0,
        noise: object = 0,
        noise_scale: object = 1,
        correlation: object = 0,
    ) -> None:
        self.laws = text.input_laws(inputs, dim)
        self.noise = None if noise is None else text.law(noise)
        self.correlation = text.correlation(correlation, self.dim)
        self.target, self.noise_scale = (text.Formula(f, self.dim) for f in (target, noise_scale))
        self._root = np.linalg.cholesky(self.correlation)

    def inputs(self, z: np.ndarray) -> np.ndarray:
        """Inputs from independent standard normal numbers (count, dim): the Gaussian copula."""
        u = ndtr(z @ self._root.T)
        return np.transpose([law.quantile(u[:, j]) for j, law in enumerate(self.laws)])

    def _at(self, X: np.ndarray, mass: np.ndarray) -> Points:
        mean, scale = self.target(X).clip(-1e30, 1e30), self.noise_scale(X).clip(-1e30, 1e30)
        for name, values in (("target", mean), ("noise_scale", scale)):
            if np.isnan(values).any():
                place = ", ".join(f"{x:.3g}" for x in X[np.isnan(values).argmax()])
                raise text.TextError(f"{name} is undefined at the input ({place})")
        return Points(X, mass, expit(mean) if self.noise is None else mean, scale)

    def sample(self, rng: Generator, count: int) -> Points:
        return self._at(self.inputs(rng.normal(size=(count, self.dim))), np.full(count, 1 / count))

    def points(self, rng: Generator, count: int) -> Points:
        stretch = 1 + 0.8 / self.dim  # puts more of the points in the tails, with less mass each
        z = stretch * ndtri((_sobol(self.dim, count) + rng.random(self.dim)) % 1)
        mass = stretch**self.dim * np.exp((z**2).sum(axis=1) * (stretch**-2 - 1) / 2) / count
        return self._at(self.inputs(z), mass)

    def given(self, X: np.ndarray) -> tuple[np.ndarray, Points]:
        return np.eye(len(X)), self._at(X, np.ones(len(X)))

    def around(self, rng: Generator, x: np.ndarray, finest: float, count: int) -> Points:
        # Cubes nest around x. Within each, a coordinate is drawn given those before it, and the
        # point's weight is the product of their chances of falling in the cube (Geweke 1991).
        radii = np.r_[np.inf, 2 ** np.arange(3, np.log2(finest) - 1, -1.0)][:, None]
        half = (_sobol(self.dim, count // 2) + rng.random((len(radii), 1, self.dim))) % 1
        even = np.concatenate([half, 1 - half], axis=1)
        z, X, weight = np.zeros(even.shape), np.zeros(even.shape), np.ones(even.shape[:2])
        in_next = np.ones(even.shape[:2], dtype=bool)
        for j, (law, root) in enumerate(zip(self.laws, self._root, strict=True)):
            edges, centre = law.cdf([x[j] - radii, x[j] + radii]), z @ root
            low, high = ndtr((ndtri(edges) - centre) / root[j])
            z[..., j] = ndtri(low + (high - low) * even[..., j]).clip(-9, 9)
            u = ndtr(centre + root[j] * z[..., j])
            X[..., j], weight = law.quantile(u), weight * (high - low)
            in_next[:-1] &= (edges[0, 1:] <= u[:-1]) & (u[:-1] <= edges[1, 1:])
        in_next[-1] = False
        volume, weight = np.minimum.accumulate(weight.mean(axis=1)), weight * ~in_next
        used = weight.any(axis=1)  # a shell too thin to get a point joins the one around it
        shells = -np.diff(np.r_[1, volume[used][1:], 0])
        mass = weight[used] * (shells / weight[used].sum(axis=1))[:, None]
        return self._at(X[used][mass > 0], mass[mass > 0])

    def upper_quantiles(self, function: text.Formula, rng: Generator) -> np.ndarray:
        """The levels that the function's size exceeds with chances 10⁻¹, …, 10⁻⁸.

        This is subset simulation: each round keeps the top tenth of its points, and lets their
        copies wander above that level.
        """
        z, step, levels = rng.normal(size=(4000, self.dim)), 0.5, []
        size = np.abs(function(self.inputs(z)))
        for _ in range(8):
            top = np.argsort(size)[-400:].repeat(10)
            z, size = z[top], size[top]
            levels.append(size[0])
            for _ in range(12):
                trial = np.sqrt(1 - step**2) * z + step * rng.normal(size=z.shape)
                found = np.abs(function(self.inputs(trial)))
                moved = found >= levels[-1]
                z[moved], size[moved] = trial[moved], found[moved]
                step = min(step * np.exp(2 * (moved.mean() - 0.4)), 0.9)
        return np.array(levels)


class Rows(Population):
    """A table as the whole population: an observation is one of its rows, drawn at random."""

    def __init__(self, X: np.ndarray, y: np.ndarray, *, binary: bool = False) -> None:
        self.laws, self.noise = [Column(values) for values in X.T], None if binary else text.law(0)
        self.rows = Points(X, np.full(len(y), 1 / len(y)), y, np.zeros(len(y)))

    def sample(self, rng: Generator, count: int) -> Points:
        rows = self.rows.take(rng.integers(len(self.rows.mass), size=count))
        return rows._replace(mass=np.full(count, 1 / count))

    def points(self, rng: Generator, count: int) -> Points:
        return self.rows if count >= len(self.rows.mass) else self.sample(rng, count)

    def given(self, X: np.ndarray) -> tuple[np.ndarray, Points]:
        same = cdist(X, self.rows.X) == 0
        same, rows = same[:, same.any(axis=0)], self.rows.take(same.any(axis=0))
        return same / same.sum(axis=1, keepdims=True), rows

    def around(self, rng: Generator, x: np.ndarray, finest: float, count: int) -> Points:
        rows = self.rows.take(np.linalg.norm(self.rows.X - x, axis=1).argsort())
        return rows.thinned(rng, 8 * count, 1 / np.arange(1, len(rows.mass) + 1))

    def serial_correlation(self) -> float:
        """The rank correlation of each row's residual with the next one's, if it is beyond chance.

        The residuals are those of a fit with one bump for every 25 rows or so, along each input
        and across all of them. That follows a trend, and is too stiff to follow the noise. It is
        0 for a table that is sorted by its target, or that has next to no noise: there,
        neighbours' residuals are alike even if the rows are independent.
        """
        (n, p), y = self.rows.X.shape, self.rows.mean
        ranks = stats.rankdata(self.rows.X, axis=0) / n
        count = np.clip(n // max(25, 8 * p), 3, 40)
        along = (ranks[..., None] - np.linspace(0, 1, count)).reshape(n, -1) * (count - 1)
        across = cdist(ranks, ranks[:: max(25, n // 100)]) / (0.3 * p**0.5)
        bumps = np.c_[np.ones(n), ranks, np.exp(-(np.c_[along, across] ** 2) / 2)]
        residuals, steps = y - bumps @ np.linalg.lstsq(bumps, y, rcond=1e-6)[0], np.diff(y)
        if (steps >= 0).all() or (steps <= 0).all() or residuals.std() <= 0.02 * y.std():
            return 0.0
        found = float(stats.spearmanr(residuals[1:], residuals[:-1]).statistic)
        return found if abs(found) > max(5 / np.sqrt(n), 0.15) else 0.0
