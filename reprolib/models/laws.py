"""The law of one number: a ``scipy.stats`` family, a mixture, or a column of a table."""

import warnings
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import stats
from scipy.optimize.elementwise import bracket_root, find_root
from scipy.special import ndtr
from scipy.stats.distributions import rv_frozen

MOST_ATOMS = 20_000
_SLOW = ("levy_stable", "studentized_range", "ksone", "kstwo", "genhyperbolic", "geninvgauss")
LARGEST_SHAPE = 1e6
# SciPy's time grows with the shapes of these families, and its quantiles are slower still.
_LARGEST_SHAPES = dict(
    dpareto_lognorm=100, invgauss=LARGEST_SHAPE, irwinhall=30, ncf=1e3, nct=100, ncx2=1e3, rice=100
)
Numbers = float | list[float] | np.ndarray


def support(distribution: rv_frozen) -> tuple[float, float]:
    """The ends of a law's support. One that only rounding keeps from 0 or 1 is put there."""
    low, high = (
        round(end, 14) + 0 if abs(end) > 1e-14 or abs(end) < 1e-14 * shift(distribution) else end
        for end in map(float, distribution.support())
    )
    return low, high


def shift(distribution: rv_frozen) -> float:
    """The size of a frozen law's ``loc``, which limits how finely SciPy resolves a point near 0."""
    return abs(distribution.dist._parse_args(*distribution.args, **distribution.kwds)[1])


class Law:
    """A frozen ``scipy.stats`` law. Its integrals come from a fine table of its cdf."""

    def __init__(self, distribution: rv_frozen) -> None:
        self.distribution, family = distribution, distribution.dist
        shapes, self._loc, _ = family._parse_args(*distribution.args, **distribution.kwds)
        largest = _LARGEST_SHAPES.get(family.name, LARGEST_SHAPE)
        if any(largest < abs(shape) < np.inf for shape in shapes):
            raise ValueError(f"the shapes of {family.name} may be at most {largest:,.0f}")
        self.discrete = isinstance(family, stats.rv_discrete)
        self.support = support(distribution)
        if type(family)._cdf is stats.rv_continuous._cdf or family.name in _SLOW:  # by quadrature
            raise ValueError("SciPy's distribution function for this law is too slow to use")
        if np.isnan(self.support).any() or not np.isfinite(self._knots[0]).all():
            raise ValueError("these arguments give no law that can be tabulated")
        if len(x := self._knots[0]) == 2:  # one atom: SciPy gives the support of its whole family
            self.support = float(x[0]), float(x[1])

    @property
    def parts(self) -> list[tuple[float, "Law"]]:
        """The weight and the law of each part. Only a mixture has several."""
        return [(1.0, self)]

    @cached_property
    def _knots(self) -> tuple[np.ndarray, np.ndarray]:
        """Points (x, u) of the distribution function, which is taken as linear between them."""
        law = self.distribution
        if self.discrete:  # from the masses alone: SciPy's quantiles may sum over the whole support
            middle = np.floor(np.nan_to_num(law.mean() - self._loc, posinf=0))
            first = max(np.round(self.support[0] - self._loc), middle - MOST_ATOMS // 2)
            shapes = law.dist._parse_args(*law.args, **law.kwds)[0]
            mass = law.dist.pmf(k := first + np.arange(MOST_ATOMS), *shapes)
            if not abs(mass.sum() - 1) < 1e-6:
                raise ValueError(f"this law spreads over more than {MOST_ATOMS:,} values")
            return _steps(self._loc + k[mass > 1e-14], mass[mass > 1e-14])
        tail = ndtr(np.linspace(-7, 0, 4001))
        u = np.r_[tail, 1 - tail[-2::-1]]
        with np.errstate(all="ignore"):
            if type(law.dist)._ppf is stats.rv_continuous._ppf or law.dist.name in _LARGEST_SHAPES:
                few = u[::40]  # solve for these all at once, and put the other knots between them
                ends = bracket_root(lambda x, u: law.cdf(x) - u, law.median(), args=(few,)).bracket
                x = find_root(lambda x, u: law.cdf(x) - u, ends, args=(few,)).x
                x = np.interp(np.arange(len(u)) / 40, np.arange(len(few)), x)
                u = np.fmax.accumulate(law.cdf(x))
            else:
                x = np.r_[law.ppf(tail), law.isf(tail[-2::-1])]
        kept = np.abs(x) < 1e150
        u = u[kept]
        if len(u) == 0 or u[-1] - u[0] < 1 - 1e-6:
            return np.full(1, np.nan), u
        return np.maximum.accumulate(x[kept]), (u - u[0]) / (u[-1] - u[0])

    def quantile(self, u: Numbers) -> np.ndarray:
        """The inverse of :meth:`cdf`."""
        return np.interp(u, *self._knots[::-1])

    def cdf(self, x: Numbers) -> np.ndarray:
        """The distribution function."""
        return np.interp(x, *self._knots)

    def draw(self, rng: np.random.Generator, size: int | tuple[int, ...]) -> np.ndarray:
        """Independent draws, in an array of this shape."""
        return self.quantile(rng.random(size))

    @cached_property
    def spread(self) -> float:
        """The range of the middle 80%, or 1 if that is a single value."""
        return float(np.ptp(self.quantile([0.1, 0.9]))) or 1.0

    @cached_property
    def _moments(self) -> tuple[float, float]:
        """The table's mean and variance, or SciPy's if the far tails weigh in them."""
        x, width, mass = self.cells()
        terms, below = mass * ((x - mass @ x) ** 2 + width**2 / 12), mass.cumsum()
        far = (below < 1e-9) | (below - mass > 1 - 1e-9)
        if np.isfinite(self.support).all() or terms[far].sum() <= 1e-4 * terms.sum():
            return mass @ x, terms.sum()
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            return self.distribution.stats("mv")

    @cached_property
    def centre(self) -> float:
        """The mean, or the median if there is none."""
        return float(mean if np.isfinite(mean := self._moments[0]) else self.quantile(0.5))

    @cached_property
    def sd(self) -> float:
        """The standard deviation, which may be infinite."""
        return float(variance**0.5) if (variance := self._moments[1]) >= 0 else np.inf

    def cells(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The centre, the width and the mass of each of the table's cells."""
        x, mass = self._knots[0], np.diff(self._knots[1])
        return ((x[1:] + x[:-1]) / 2)[mass > 0], np.diff(x)[mass > 0], mass[mass > 0]


class Mixture(Law):
    """A draw comes from one of the ``laws``, with chances in proportion to their ``weights``."""

    def __init__(self, weights: Sequence[float], laws: Sequence[Law]) -> None:
        self._weights, self._laws = np.divide(weights, sum(weights)), laws
        self.discrete = all(law.discrete for law in self._laws)
        lows, highs = zip(*(law.support for law in self._laws), strict=True)
        self.support = min(lows), max(highs)
        x = np.unique(np.concatenate([law._knots[0] for law in self._laws]))
        sides = np.c_[np.nextafter(x, -np.inf), x].ravel()  # an atom is a step between the two
        u = np.maximum.accumulate(sum(weight * law.cdf(sides) for weight, law in self.parts))
        self._knots = x.repeat(2), u / u[-1]

    @property
    def parts(self) -> list[tuple[float, Law]]:
        pairs = zip(self._weights, self._laws, strict=True)
        return [(outer * inner, part) for outer, law in pairs for inner, part in law.parts]

    @cached_property
    def centre(self) -> float:
        return float(sum(weight * law.centre for weight, law in self.parts))

    @cached_property
    def sd(self) -> float:
        spreads = [w**0.5 * np.hypot(law.sd, law.centre - self.centre) for w, law in self.parts]
        return float(np.hypot.reduce(spreads))


class Column(Law):
    """A draw is one of these ``values``."""

    def __init__(self, values: np.ndarray) -> None:
        self.discrete, self.support = True, (float(values.min()), float(values.max()))
        self.centre, self.sd = float(values.mean()), float(values.std())
        self._knots = _steps(*np.unique(values, return_counts=True))


def _steps(x: np.ndarray, mass: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The knots of a distribution function that rises by ``mass`` at each x."""
    return x.repeat(2), np.r_[0, mass.cumsum()].repeat(2)[1:-1] / mass.cumsum()[-1]
