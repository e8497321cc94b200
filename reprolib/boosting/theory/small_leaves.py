"""The critical exponent γ_max of equation (32), measured by importance sampling.

A scheme's weight is that of its smallest leaf, so it lies between the weight of a uniformly
chosen leaf and 2ᵈ times that leaf's mean weight. Hence γ_max is the exponent with which
Pr(P(A) < ε) vanishes, for the leaf A at the end of one random path. The leaves that matter are
far too small for floating point, so everything here is a logarithm.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, betaln
from scipy.stats.distributions import rv_frozen

from reprolib._core.memory import require_memory
from reprolib._core.validation import check_count, check_number
from reprolib.models.laws import shift, support

# How often a path draws a split from its true law. Some tails come from many tiny splits and
# others from one, so each path takes one of these rates.
USUAL = np.array([[0.1], [0.5], [0.8]])


def inverse_volume_moment(alpha: float, gamma: float, depth: int) -> float:
    """E[V^(−γ)] = (B(α − γ, α) / B(α, α))ᵈ for a leaf's volume V, or infinity if γ ≥ α."""
    if gamma >= alpha:
        return math.inf
    return math.exp(depth * (betaln(alpha - gamma, alpha) - betaln(alpha, alpha)))


class Ends:
    """A continuous ``scipy.stats`` law on an interval, in logarithms of the distance to an end.

    The interval is the law's support, or a ``piece`` of it, and distances are shares of that.
    Within distance δ of an end the mass is of order δᵃ, and ``powers`` holds the two values of a.
    Each is read off the density, at the smallest distances where it is steady, and is continued
    beyond them. It is infinite where it keeps rising, and 0 where the density is too steep to read.
    ``by_mass`` holds a second reading of each, off the distribution function.
    """

    def __init__(self, distribution: rv_frozen, piece: tuple[float, float] | None = None) -> None:
        whole, exact = support(distribution), distribution.support()
        self.support = piece or whole
        low, high = map(float, np.where(np.equal(self.support, whole), exact, self.support))
        self.powers, self.by_mass, self._tables = np.empty(2), np.empty(2), []
        for upper, (end, inwards) in enumerate([(low, high - low), (high, low - high)]):
            # Floating point is finer near 0, where a density may change within a tiny distance.
            size = min(max(abs(end), shift(distribution)) / abs(inwards), 1) or 1
            probes = 2.0 ** -np.arange(6, min(42 - math.log2(size), 1040), 2)
            with np.errstate(all="ignore"):
                slopes = 1 - np.diff(distribution.logpdf(end + inwards * probes)) / math.log(4)
                steady = np.flatnonzero(np.abs(np.diff(slopes)) < 2e-4)
                least = probes[steady[-1] + 1 if len(steady) else -1]
                distance = np.union1d(np.geomspace(least, 0.5, 4000), np.linspace(0, 0.5, 4001)[1:])
                density = distribution.logpdf(end + inwards * distance) + math.log(high - low)
                density = np.nan_to_num(density, nan=-1e4).clip(-1e4)
                beyond = distribution.sf if upper else distribution.cdf
                again = -np.diff(np.log(beyond(end + inwards * probes) - beyond(end))) / math.log(4)
                drift = np.nan_to_num(np.abs(np.diff(np.log(again))), nan=np.inf)
            self.by_mass[upper] = again[drift.argmin() + 1]
            self.powers[upper] = max(round(slopes[steady[-1] + 1], 3), 0) if len(steady) else np.inf
            power, x = np.clip(self.powers[upper], 1e-3, 1e3), np.log(distance)
            height = density + x  # of the law of x, which the trapezoid rule then integrates
            steps = np.logaddexp(height[1:], height[:-1]) + np.log(np.diff(x) / 2 + 1e-300)
            mass = np.logaddexp.accumulate(np.r_[height[0] - math.log(power), steps])
            self._tables.append((power, x, density, mass))
        self._log_total = np.logaddexp(*(table[-1][-1] for table in self._tables))

    def _read(self, log_x: np.ndarray, upper: np.ndarray, cumulative: bool) -> np.ndarray:
        with np.errstate(all="ignore"):
            beyond = log_x > -math.log(2)  # past the middle, measure from the other end
            log_x = np.where(beyond, np.log(-np.expm1(np.minimum(log_x, -1e-300))), log_x)
            found = np.empty(log_x.shape)
            for end, (power, x, density, mass) in enumerate(self._tables):
                own = log_x[chosen := (upper ^ beyond) == end]
                slope, table = (power, mass) if cumulative else (power - 1, density)
                found[chosen] = np.interp(own, x, table) + slope * np.minimum(own - x[0], 0)
            found -= self._log_total
            rest = np.log(-np.expm1(np.minimum(found, -1e-12)))
        return np.where(beyond & cumulative, rest, found)

    def log_pdf(self, log_x: np.ndarray, upper: np.ndarray) -> np.ndarray:
        """The log density, at this log distance from the lower or the ``upper`` end."""
        return self._read(log_x, upper, False)

    def log_cdf(self, log_x: np.ndarray, upper: np.ndarray) -> np.ndarray:
        """The log of the mass within this log distance of that end."""
        return self._read(log_x, upper, True)

    def critical_exponent(self, alpha: float, depth: int) -> float:
        """γ_max, from the commonest kind of small leaf. The density must be positive in between.

        A cut falls within δ of an end with chance δ^α if that end is a face of the cube, and δ if
        not, and leaves a mass δᵃ. Two cuts make a slab of mass δ with chance δ^α.
        """
        chances = np.where(np.equal(self.support, (0, 1)), alpha, 1.0)
        return float(min(*(chances / self.powers.clip(1e-3)), alpha if depth > 1 else math.inf))


def _log_pdf(shape: float, log_x: np.ndarray, upper: np.ndarray) -> np.ndarray:
    return (shape - 1) * (log_x + np.log1p(-np.exp(log_x))) - betaln(shape, shape)


def beta_log_cdf(shape: float, log_x: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """The log of the Beta(shape, shape) distribution function, a pure power for tiny x."""
    result = shape * log_x - math.log(shape) - betaln(shape, shape)
    large = log_x > -30
    result[large] = np.log(betainc(shape, shape, np.exp(np.minimum(log_x[large], 0))))
    return result


@dataclass(frozen=True)
class Leaves:
    """Leaves of random trees, with tiny ones oversampled and ``log_weight`` (size,) to undo that.

    ``log_width`` and ``log_margin`` (size, dim) give each side's length within the inputs' support
    and its distance to the nearer end, which is the ``upper`` one or not. Both are shares of the
    support, and corners would lose them to rounding. ``scale`` is the median of −log(share) in an
    oversampled split. A leaf outside the support has no weight.
    """

    log_weight: np.ndarray
    log_width: np.ndarray
    log_margin: np.ndarray
    scale: float
    upper: np.ndarray | bool = False

    @classmethod
    def draw(
        cls,
        rng: np.random.Generator,
        size: int,
        *,
        alpha: float,
        depth: int,
        dim: int,
        support: tuple[float, float] = (0, 1),
        scale: float = 30,
        room: ArrayLike = (math.inf, math.inf),
    ) -> "Leaves":
        """Follow ``size`` random root-to-leaf paths of trees with Beta(α, α) splits.

        Other mass lies ``room`` beyond each end of the support. A leaf that holds any is dropped.
        """
        scale = scale / min(check_number("alpha", alpha, above=0), 1)
        size, dim = check_count("size", size), check_count("dim", dim)
        require_memory(10 * size * (dim + 4), "drawing these leaves", "draw fewer", host=True)
        rows, rate = np.arange(size), rng.choice(USUAL[:, 0], size)
        log_ratio, likelihoods = np.zeros(size), np.ones((len(USUAL), size))
        width, margins = np.zeros((size, dim)), np.full((2, size, dim), -np.inf)
        with np.errstate(all="ignore"):
            # The parts of a cell that lie beyond each end of the support.
            outside = np.log([support[0], 1 - support[1]]) - math.log(support[1] - support[0])
            gaps = np.tile(outside[:, None, None], (1, size, dim))
            for _ in range(check_count("depth", depth)):
                usual = np.log(rng.beta(alpha, alpha, size).clip(1e-300, np.nextafter(1, 0)))
                is_usual, small = rng.random(size) < rate, -scale * rng.pareto(1, size)
                axis, side = rng.integers(dim, size=size), rng.integers(2, size=size)
                at = side, rows, axis
                parts = np.array([gaps[1 - side, rows, axis], width[rows, axis], gaps[at]])
                near, inner, far = parts - (whole := np.logaddexp.reduce(parts))
                # The child's share of the support in its parent: from its true law, or else tiny.
                past_gap = usual + np.log1p(-np.exp(near - usual))
                kept = np.where(is_usual, past_gap - inner, small)
                cuts, lost = kept < 0, np.log(-np.expm1(kept))
                sides = np.logaddexp(near, inner + kept) + np.logaddexp(far, inner + lost)
                true = (alpha - 1) * sides + inner + kept - betaln(alpha, alpha)
                tiny = math.log(scale) - 2 * np.log(scale - kept)
                log_share = np.where(cuts, -np.logaddexp(0, tiny - true), 0)  # true, over both
                log_ratio += np.where(np.isnan(kept), -np.inf, log_share)
                likelihoods *= 1 - USUAL + (2 * USUAL - 1) * np.exp(log_share)
                gaps[at] = np.where(kept > 0, whole + past_gap + np.log(-np.expm1(-kept)), -np.inf)
                margins[at] = np.logaddexp(margins[at], np.where(cuts, lost + parts[1], -np.inf))
                width[rows, axis] += np.where(cuts, kept, 0)
            reach = np.log(room)[:, None, None] - math.log(support[1] - support[0]) - 1e-9
            log_ratio[(np.isinf(margins) & (gaps >= reach)).any(axis=(0, 2))] = -np.inf
        log_weight = (log_ratio - np.log(likelihoods.mean(axis=0))).clip(-1e300)
        return cls(log_weight, width, margins.min(axis=0), scale, margins[1] < margins[0])

    def log_mass(self, shape: float | Ends = 1.0) -> np.ndarray:
        """log P(A) for independent inputs with these :class:`Ends`, or Beta(shape, shape) ones."""
        if isinstance(shape, Ends):
            log_cdf, log_pdf = shape.log_cdf, shape.log_pdf
        elif check_number("shape", shape, above=0) == 1:
            return self.log_width.sum(axis=1)
        else:
            log_cdf, log_pdf = partial(beta_log_cdf, shape), partial(_log_pdf, shape)
        width, margin = self.log_width, self.log_margin
        upper = np.broadcast_to(self.upper, width.shape)
        sides = width + log_pdf(np.logaddexp(margin, width - math.log(2)), upper)
        wide = width >= margin - 10  # elsewhere a difference of two probabilities would cancel
        near = log_cdf(margin[wide], upper[wide])
        far = log_cdf(np.logaddexp(margin[wide], width[wide]), upper[wide])
        difference = far + np.log(-np.expm1(np.minimum(near - far, -1e-300)))
        sides[wide] = np.where(far - near > 1e-9, difference, sides[wide])
        return sides.sum(axis=1)

    def log_tail(self, log_mass: np.ndarray, log_eps: np.ndarray) -> np.ndarray:
        """log Pr(P(A) < ε), for a decreasing array of log ε."""
        passed = np.searchsorted(-log_eps, -log_mass)  # how many thresholds a leaf is under
        top = np.full(len(log_eps) + 1, -np.inf)
        np.maximum.at(top, passed, self.log_weight)
        totals = np.bincount(passed, np.exp(self.log_weight - top[passed]), minlength=len(top))
        bands = top + np.log(np.maximum(totals, 1) / len(log_mass))
        return np.logaddexp.accumulate(bands[:0:-1])[::-1]


def tail_exponent(leaves: Leaves, shape: float | Ends = 1.0) -> tuple[float, float]:
    """Estimate γ_max for the inputs of :meth:`Leaves.log_mass`, with its standard error.

    The fit is log Pr(P(A) < ε) = γ log ε + k log log(1/ε) + c, for log(1/ε) from 2 to 10
    times ``leaves.scale``: from ε = 1e-26 to 1e-130 when α ≥ 1. The second term counts the ways
    in which several splits can share the shrinking. The error is by the delta method.
    """
    log_mass, log_eps = leaves.log_mass(shape), -leaves.scale * np.linspace(2, 10, 33)
    log_tail = leaves.log_tail(log_mass, log_eps)
    if not np.isfinite(log_tail).all():
        raise ValueError("no leaf is small enough to measure the tail: draw more leaves")
    design = np.column_stack([log_eps, np.log(-log_eps), np.ones_like(log_eps)])
    contrast = np.linalg.pinv(design)[0]
    # A leaf moves each tail that it is in. Its effect is in units of the last of those tails.
    effect = np.tril(np.exp(np.minimum(log_tail[:, None] - log_tail, 0))) @ contrast
    last = np.searchsorted(-log_eps, -log_mass) - 1
    shares = effect[last] * np.exp(np.where(last < 0, -np.inf, leaves.log_weight - log_tail[last]))
    return float(contrast @ log_tail), float(shares.std() / math.sqrt(len(shares)))
