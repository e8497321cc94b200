"""The statements. Each simulates its experiment, and returns the test of a claim about it.

That test takes the claim's error, which is zero for the truth. It is relative for a constant or a
law's scale, and absolute for an exponent or a probability. A looser bound is still true, so each
bound here is claimed to be sharp as well.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special, stats
from scipy.linalg import eigvalsh_tridiagonal

from reprolib import checks

Test = Callable[[float], list[checks.Check]]
Simulation = Callable[[np.random.Generator], Test]
RELATIVE, EXPONENT, PROBABILITY = 0.05, 0.025, 0.01  # the default precisions


class Statement(NamedTuple):
    kind: str
    title: str
    precision: float
    simulate: Simulation


STATEMENTS: list[Statement] = []


def statement(kind: str, precision: float) -> Callable[[Simulation], Simulation]:
    def register(simulate: Simulation) -> Simulation:
        title = (simulate.__doc__ or "").splitlines()[0].rstrip(".")
        STATEMENTS.append(Statement(kind, title, precision, simulate))
        return simulate

    return register


@statement("constant", RELATIVE)
def james_stein(rng):
    """At the origin, James and Stein's estimator lowers the risk by p − 2."""
    p = 12
    squares = (rng.normal(size=(15_000, p)) ** 2).sum(axis=1)
    gain = squares - (1 - (p - 2) / squares) ** 2 * squares
    return lambda error: [checks.mean("gain", gain, (p - 2) * (1 + error))]


@statement("constant", RELATIVE)
def marchenko_pastur(rng):
    """A sample covariance's top eigenvalue tends to (1 + √γ)², at the rate p^(−2/3).

    It has the spectrum of B Bᵀ / n, for a bidiagonal B of χ variables.
    """
    sizes, ratio = [60, 240, 960], 1 / 4

    def top(p):
        n, places = p / ratio, np.arange(p)
        a, b = rng.chisquare(n - places), rng.chisquare(p - 1 - places[:-1])
        matrix = a + np.r_[0, b], np.sqrt(a[:-1] * b)
        return eigvalsh_tridiagonal(*matrix, "i", (p - 1, p - 1), tol=1e-3)[0] / n

    tops, edge = [[top(p) for p in sizes] for _ in range(100)], (1 + np.sqrt(ratio)) ** 2
    return lambda error: [checks.limit("edge", sizes, tops, edge * (1 + error), order=2 / 3)]


@statement("constant", RELATIVE)
def buffon(rng):
    """A needle as long as the lines' spacing crosses one with probability 2/π."""
    crosses = rng.random(15_000) < np.sin(np.pi * rng.random(15_000))
    return lambda error: [checks.mean("crossings", crosses, 2 / np.pi * (1 + error))]


@statement("constant", RELATIVE)
def coupons(rng):
    """Collecting n coupons takes n Hₙ draws on average."""
    new = np.arange(1, 21) / 20  # the chance of a new coupon, at each stage
    draws = rng.geometric(new, (3000, 20)).sum(axis=1)
    return lambda error: [checks.rate("draws", draws, (1 / new).sum() * (1 + error))]


@statement("constant", RELATIVE)
def median(rng):
    """The median of n normal draws has the variance π / 2n."""
    n = 1001
    errors = np.sqrt(n) * special.ndtri(rng.beta((n + 1) / 2, (n + 1) / 2, 30_000))
    return lambda error: [
        checks.variance("n var", errors, np.pi / 2 * (1 + error), allowance=1 / n)
    ]


@statement("constant", RELATIVE)
def fixed_points(rng):
    """The number of fixed points of a random permutation has the variance 1."""
    places = np.tile(np.arange(6), (45_000, 1))
    counts = (rng.permuted(places, axis=1) == places).sum(axis=1)
    return lambda error: [checks.variance("variance", counts, 1 + error)]


@statement("constant", RELATIVE)
def delta_method(rng):
    """The log of the mean of n exponentials has the variance 1/n, tested by pairing."""
    n = 2000
    mean = rng.gamma(n, 1 / n, 4000)
    squares, linear = n * np.log(mean) ** 2, n * (mean - 1) ** 2
    paired = dict(companion=linear, known=1, allowance=1 / n)
    return lambda error: [checks.paired("variance", squares, 1 + error, **paired)]


@statement("law", RELATIVE)
def wilks(rng):
    """Twice the log likelihood ratio for an exponential's mean is χ² on one degree of freedom."""
    n = 1000
    mean = rng.gamma(n, 1 / n, 65_000)
    ratio = 2 * n * (mean - 1 - np.log(mean))

    def cdf(scale):
        return lambda x: special.erf(np.sqrt(np.maximum(x, 0) / (2 * scale)))

    return lambda error: [checks.distribution("χ²", ratio, cdf(1 + error), allowance=0.1 / n)]


@statement("law", RELATIVE)
def largest_uniform(rng):
    """n times the gap above the largest of n uniform draws is exponential."""
    n = 10_000
    gaps = n * rng.beta(1, n, 40_000)
    return lambda error: [
        checks.distribution("law", gaps, stats.expon(scale=1 + error).cdf, allowance=1 / n)
    ]


@statement("law", RELATIVE)
def student(rng):
    """The studentised mean of three normal draws is t on two degrees of freedom."""
    draws = rng.normal(size=(3, 100_000))
    t = np.sqrt(3) * draws.mean(axis=0) / draws.std(axis=0, ddof=1)
    return lambda error: [
        checks.distribution("t", t, lambda x: 0.5 + x / np.sqrt(8 * (1 + error) ** 2 + 4 * x * x))
    ]


@statement("law", RELATIVE)
def gumbel(rng):
    """The largest of n exponentials, less log n, has Gumbel's upper quantiles."""
    n, levels = 10_000, np.array([0.9, 0.95])
    tops = -np.log(n * rng.beta(1, n, 40_000))
    limit = -np.log(-np.log(levels))
    return lambda error: [
        checks.quantile("upper", tops, levels, limit * (1 + error), allowance=1 / n)
    ]


@statement("law", RELATIVE)
def renyi(rng):
    """The largest of three exponentials has the law of E₁ + E₂/2 + E₃/3."""
    tops = rng.exponential(size=(3, 65_000)).max(axis=0)
    sums = rng.exponential(size=(65_000, 3)) @ [1, 1 / 2, 1 / 3]
    return lambda error: [checks.two_sample("law", tops, sums * (1 + error))]


@statement("law", RELATIVE)
def brownian_bridge(rng):
    """The empirical process has the covariance min(s, t) − st."""
    n, t = 50, np.array([0.3, 0.6])
    process = (rng.multinomial(n, [0.3, 0.3, 0.4], 35_000).cumsum(axis=1)[:, :2] - n * t) / n**0.5
    bridge = np.minimum.outer(t, t) - np.outer(t, t)
    return lambda error: [checks.covariance("bridge", process, bridge * (1 + error))]


@statement("law", PROBABILITY)
def rare_events(rng):
    """A count of rare events is Poisson, a law with atoms. A twin moves mass from 1 to 0.

    Le Cam's inequality puts the count within n p² of that law.
    """
    n, atoms = 10**5, np.r_[0, stats.poisson(1).cdf(np.arange(30))]
    counts = rng.binomial(n, 1 / n, 80_000)

    def cdf(moved):
        shifted = atoms + moved * (np.arange(len(atoms)) == 1)
        return lambda x: shifted[np.floor(x + 1).clip(0, 30).astype(int)]

    return lambda error: [checks.distribution("Poisson", counts, cdf(error), allowance=1 / n)]


@statement("rate", EXPONENT)
def density_estimate(rng):
    """A kernel density estimate has the risk n^(−4/5), which small samples do not show."""
    sizes = np.geomspace(1e2, 1e10, 9)
    h = 1.5 * sizes**-0.2
    estimates = rng.binomial(sizes.astype(int), special.erf(h / 2**0.5), (30_000, 9)) / (
        2 * h * sizes
    )
    squares = (estimates - stats.norm.pdf(0)) ** 2
    return lambda error: [checks.limit("risk", sizes, squares, error - 0.8, order=0.2, of="slope")]


@statement("rate", EXPONENT)
def monte_carlo(rng):
    """The mean of n exponentials errs by n^(−1/2)."""
    sizes = np.array([1e2, 1e4, 1e6])
    errors = abs(rng.gamma(sizes, 1 / sizes, (1500, 3)) - 1)
    return lambda error: [checks.slope("error", sizes, errors, error - 0.5, allowance=1e-3)]


@statement("rate", EXPONENT)
def endpoint(rng):
    """The largest of n uniform draws estimates the endpoint with the risk n⁻²."""
    sizes = np.array([1e3, 1e5, 1e7])
    squares = rng.beta(1, sizes, (15_000, 3)) ** 2
    return lambda error: [checks.slope("risk", sizes, squares, error - 2, allowance=1e-3)]


@statement("rate", EXPONENT)
def nearest_neighbour(rng):
    """The nearest of n uniform points in a ball lies n^(−1/3) from its centre."""
    sizes = np.array([30, 100, 1000])
    nearest = np.minimum.accumulate(rng.random((1500, 1000)), axis=1)[:, sizes - 1] ** (1 / 3)
    allowed = 0.1 / sizes[0]  # the mean is proportional to about (n + 2/3)^(−1/3)
    return lambda error: [checks.slope("radius", sizes, nearest, error - 1 / 3, allowance=allowed)]


@statement("rate", EXPONENT)
def trapezoids(rng):
    """The trapezoidal rule errs by n⁻², for e^(ax) with a random a."""
    a, sizes = rng.uniform(1, 3), [20, 80, 320]
    grids = [np.linspace(0, 1, n + 1) for n in sizes]
    errors = [np.trapezoid(np.exp(a * x), x) - np.expm1(a) / a for x in grids]
    return lambda error: [checks.exponent("error", sizes, errors, error - 2, tolerance=1e-3)]


def sharp_bound(values, limit, probability, allowance=0.0):
    """Values pass the limit with at most this probability, and no smaller one would do."""
    exceeded = (values > limit).sum(), len(values), probability
    return [
        checks.bound("holds", values, limit, probability=probability),
        checks.frequencies("is sharp", *exceeded, side="at_least", allowance=allowance),
    ]


@statement("bound", PROBABILITY)
def chebyshev(rng):
    """Chebyshev's 1/k² is attained by a law on three points."""
    k = 4
    scores = rng.choice([-k, 0, k], 20_000, p=[0.5 / k**2, 1 - 1 / k**2, 0.5 / k**2])
    return lambda error: sharp_bound(abs(scores), k - 1e-9, 1 / k**2 + error)


@statement("bound", PROBABILITY)
def ville(rng):
    """A fair gambler ever has c times the stake with probability at most 1/c (Ville)."""
    fortunes = rng.choice([0, 2], (20_000, 8)).cumprod(axis=1).max(axis=1)
    return lambda error: sharp_bound(fortunes, 16 - 1e-9, 1 / 16 + error)


@statement("bound", PROBABILITY)
def massart(rng):
    """√n sup(Fₙ − F) exceeds λ with probability at most exp(−2λ²), and nearly that.

    Smirnov's expansion has the shortfall as the share 2λ / 3√n, and we allow λ / √n.
    """
    n, chance = 100, 0.025
    reach = np.sqrt(-np.log(chance) / 2)
    gaps = np.sqrt(n) * (np.arange(1, n + 1) / n - np.sort(rng.random((45_000, n)))).max(axis=1)
    return lambda error: sharp_bound(gaps, reach, chance + error, chance * reach / np.sqrt(n))


@statement("bound", RELATIVE)
def cramer_rao(rng):
    """The mean of n Poisson counts attains the bound of Cramér and Rao, λ/n."""
    n, rate = 10, 3.0
    squares = (rng.poisson(n * rate, 30_000) / n - rate) ** 2
    return lambda error: [
        checks.rate(side, squares, rate / n * (1 + error), kind="bound", side=side)
        for side in ("at_most", "at_least")
    ]


@statement("coverage", PROBABILITY)
def t_interval(rng):
    """Student's 90% interval covers a normal mean that often."""
    draws = rng.normal(size=(5, 28_000))
    hits = abs(draws.mean(axis=0)) <= stats.t(4).ppf(0.95) * stats.sem(draws)
    return lambda error: [checks.coverage("interval", hits, 0.9 + error)]


@statement("coverage", PROBABILITY)
def conformal(rng):
    """The 18th of 19 scores is above a new one 90% of the time, at 30 dependent points."""
    scores = rng.lognormal(size=(6000, 49))
    hits = scores[:, 19:] <= np.sort(scores[:, :19])[:, [17]]
    return lambda error: [checks.coverage("new scores", hits, 0.9 + error)]


@statement("coverage", PROBABILITY)
def sign_interval(rng):
    """Four Cauchy draws lie on both sides of their median with probability 7/8."""
    draws = rng.standard_cauchy((4, 32_000))
    hits = (draws.min(axis=0) < 0) & (draws.max(axis=0) > 0)
    return lambda error: [checks.coverage("range", hits, 7 / 8 + error)]


@statement("coverage", PROBABILITY)
def scheffe(rng):
    """Working and Hotelling's 90% band holds the whole of a regression line that often."""
    n = 8
    basis = np.linalg.qr(np.vander(np.arange(n), 2))[0]
    noise = rng.normal(size=(28_000, n))
    fitted = ((noise @ basis) ** 2).sum(axis=1)  # the largest squared error, in standard errors
    hits = fitted <= 2 * stats.f(2, n - 2).ppf(0.9) * ((noise**2).sum(axis=1) - fitted) / (n - 2)
    return lambda error: [checks.coverage("band", hits, 0.9 + error)]
