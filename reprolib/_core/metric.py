"""How to stretch and bend each input for a Matérn 5/2 kernel, from the targets alone.

An input's coordinate is a weighted sum of *ramps*, which are rising functions of that input: the
input itself, its smoothed ranks if it is skewed, and a step wherever the target jumps. The
weights maximise the posterior density of a Gaussian process. The search runs on the host.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from scipy.fft import dct, idct
from scipy.spatial import KDTree
from scipy.special import betainc
from scipy.stats import rankdata

from reprolib._core.backend import Numbers
from reprolib._core.evidence import NOISE, Posterior, descend
from reprolib._core.inputs import InputMap
from reprolib._core.linalg import one_thread
from reprolib._core.sample import Sample

SCREENED_ROWS = 5000  # in which seasons and steps are looked for
LIKELIHOOD_ROWS = 640  # or a third of the screened rows, if that is more
WILDEST_INPUT = 1e4  # in a column's scales; the squares of wilder cells would swamp the gradient
WILDEST_TARGET = 3  # in standard deviations, so that the kernel is not shaped to a few outliers
PAIRED_COSINES = 1200  # the most, of all columns together, whose products are screened
SHORT = 5  # length scales; thinner slabs would absorb their column's effect in their own means
FAINT = 0.03  # the starting weight of a ramp that seems to have no effect
TRIAL_STEPS = (0, 0.1), (0, 1.5), (1.5, 0.4)  # how far a column's log weights fall; a step's weight
SHARP = 0.5001, 0.5002  # where a step rises between two values; just past half, which grids hit
MOST_STEPS, TRIED = 30, 3  # rounds of the search for steps, and the columns tried in each
EXACT = math.log(1e-5)  # targets with a smaller log noise have none, and so no outliers
NEIGHBOURS = 8  # of a row, against which its target may be an outlier
MOST_OUTLIERS = 4  # beyond these, one that is not wild is the tail of the noise, and moves the mean
CROWDED = 0.02  # the chance that scattered outliers pass for the signal of a rare level or region
REMOTE = 1.9  # standard deviations, just less than between the two values of any flag
SKEWED = 0.95  # a column is skewed if its correlation with its smoothed ranks is below this


class Ramp(NamedTuple):
    """A function of one column, through the points (knots, images). Without any, the column."""

    column: int
    knots: np.ndarray = np.empty(0)
    images: np.ndarray = np.empty(0)

    @property
    def is_step(self) -> bool:
        return len(self.knots) == 2

    def __call__(self, X: np.ndarray) -> np.ndarray:
        x = X[:, self.column]
        return np.interp(x, self.knots, self.images) if len(self.knots) else x


def spread_order(sample: Sample) -> np.ndarray:
    """A row order, independent of the given one, in which every prefix is representative.

    The sorted rows are visited in golden-ratio strides, which avoid aliasing with a grid. A heavy
    row comes sooner, in proportion to its mass, and so does one with a rare level of some input.
    """
    places = np.arange(len(sample.y))
    strides = np.argsort(places * (np.sqrt(5) - 1) / 2 % 1)
    order = np.lexsort((sample.y, *sample.X.T))[np.argsort(strides)]
    rarity = np.ones(len(places))
    for column in sample.X.T:
        _, level, counts = np.unique(column, return_inverse=True, return_counts=True)
        rarity = np.maximum(rarity, counts.mean() / counts[level])
    return order[np.argsort((places + 0.5) / (sample.mass * np.sqrt(rarity))[order])]


def smoothed_ranks(X: np.ndarray) -> list[Ramp]:
    """For each skewed column, a sum of sigmoids at 16 quantiles, each as wide as two gaps."""
    ramps = []
    for j, values in enumerate(map(np.unique, X.T)):
        if len(values) > 16:
            marks = np.quantile(values, np.arange(1, 17) / 17)
            knots = np.quantile(values, np.sin(np.linspace(0, np.pi / 2, 128)) ** 2)
            offsets = knots[:, None] - marks
            images = (offsets / np.hypot(offsets, 2 * np.gradient(marks) + 1e-300)).sum(axis=1)
            ramps.append(Ramp(j, knots, images / np.interp(values, knots, images).std()))
    return [ramp for ramp in ramps if np.corrcoef(X[:, ramp.column], ramp(X))[0, 1] < SKEWED]


def cosines_needed(sample: Sample) -> np.ndarray:
    """For each column, how many cosines of its ranks describe its effect, alone or in a pair.

    An additive model is fitted by three rounds of backfitting, and the strongest product of two
    columns is sought in its residuals. Mallows' Cₚ counts the terms. An effect must also beat the
    luckiest of all the idle columns, or pairs.
    """
    (n, p), orders = sample.X.shape, sample.X.argsort(axis=0, kind="stable").T
    residuals, fits, counts = sample.mass * sample.y, np.zeros((p, n)), np.zeros(p, int)
    for j in [*range(p)] * 3:
        waves = dct(residuals[orders[j]] + fits[j], norm="ortho")
        noise = np.mean(waves[n // 2 :] ** 2)
        gains = np.cumsum(waves[1 : n // 2 + 1] ** 2 - 2 * noise)
        counts[j] = np.argmax(np.append(2 * math.log(2 * p) * noise, gains))
        residuals[orders[j]] += fits[j]
        fits[j] = idct(waves[: counts[j] + 1], n=n, norm="ortho")
        residuals[orders[j]] -= fits[j]
    if most := min(6, PAIRED_COSINES // p):
        angles = np.pi * (rankdata(sample.X, axis=0)[..., None] - 0.5) / n
        waves = residuals[:, None] * (plain := np.cos(angles * range(1, most + 1)).reshape(n, -1))
        scores = (waves.T @ plain) ** 2 / ((waves**2).T @ plain**2 + 1e-9)
        gains = (scores.reshape(p, most, p, most) - 2).cumsum(axis=1).cumsum(axis=3)
        gains = gains.diagonal(axis1=1, axis2=3) * (1 - np.eye(p))[..., None]
        *pair, last = np.unravel_index(gains.argmax(), gains.shape)
        counts[pair] = np.maximum(counts[pair], (last + 2) * (gains.max() > 4 * math.log(2 * p)))
    return counts


def resolving_weights(sample: Sample, ramps: list[Ramp]) -> np.ndarray:
    """Weights at which each ramp resolves the cosines that its column needs."""
    counts, weights = cosines_needed(sample), np.full(len(ramps), FAINT)
    for k, ramp in enumerate(ramps):
        values = np.unique(ramp(sample.X))
        if count := min(counts[ramp.column], len(values) - 1):
            half_waves = np.diff(np.quantile(values, np.linspace(0, 1, count + 1)))
            weights[k] = 1 / (1.5 * np.median(half_waves) + 1 / WILDEST_INPUT)
    return weights


def _search(
    sample: Sample, sparsity: float, bend: bool, rounds: int
) -> tuple[list[Ramp], np.ndarray]:
    """The likeliest ramps and parameters, for standardised inputs and a centred target."""
    few = sample[: max(LIKELIHOOD_ROWS, len(sample.y) // 3)]
    n, p = few.X.shape
    ramps = [*map(Ramp, range(p)), *(smoothed_ranks(sample.X) if bend else [])]

    def posterior(ramps: list[Ramp], theta: np.ndarray, few: Sample = few) -> Posterior:
        """Its blocks are slabs across a column, if the kernel of ``theta`` is short along one."""
        terms, owners = np.column_stack([r(few.X) for r in ramps]), [r.column for r in ramps]
        spans = np.ptp(np.quantile(terms[:, : len(theta) - 3], [0.1, 0.9], axis=0), axis=0)
        spans *= np.exp(theta[3:])
        keys = few.X[:, owners[spans.argmax()]] if spans.max() > SHORT else np.arange(len(few.y))
        return Posterior(few, terms, np.array(owners), keys.argsort(kind="stable"), sparsity)

    def descended(theta: np.ndarray, iterations: int) -> tuple[float, np.ndarray]:
        bounds = [(math.log(1e-6), 5), (0, 1), (-14, 5)] + [(-7, 9)] * len(ramps)
        return descend(posterior(ramps, theta), theta, bounds, maxiter=iterations, ftol=1e-5)

    def from_best(weights: Sequence[Numbers]) -> tuple[float, np.ndarray]:
        """Each start gives its weights to the columns themselves, or else to their ranks."""
        places, skewed = np.arange(len(ramps)), [ramp.column for ramp in ramps[p:]]
        idle = [places >= p, np.isin(places, skewed)][: 1 + bool(skewed)]
        logs = [np.log(np.where(unused, FAINT / 3, w)) for w in weights for unused in idle]
        starts = [np.r_[NOISE, 0.5, NOISE, each] for each in logs]
        return descended(min(starts, key=lambda s: posterior(ramps, s)(s, False)[0]), 10)

    # Equal weights suit a target that depends on every column, and the screen's a sparse one.
    # Only a descent from each can tell which.
    even, screened = [0.5 / math.sqrt(p), 1.7 / math.sqrt(p)], [resolving_weights(sample, ramps)]
    theta = min(from_best(even), from_best(screened), key=itemgetter(0))[1]

    def moves(ramps: list[Ramp], theta: np.ndarray) -> Iterator[tuple[list[Ramp], np.ndarray]]:
        """A step at each of the best gaps: in place of one in its column, or as a new one.

        It is sharp, since a query part of the way up would lie where no row holds the fit.
        """
        taken = [(ramp.column, ramp.knots[0]) for ramp in ramps if ramp.is_step]
        for j, pair in posterior(ramps, theta, sample).best_gaps(theta, taken)[:TRIED]:
            step = Ramp(j, np.quantile(pair, SHARP), np.arange(2.0))
            own = np.r_[0, 0, 0, [ramp.column == j for ramp in ramps]]
            for k in (k for k, ramp in enumerate(ramps) if ramp.is_step and ramp.column == j):
                yield [*ramps[:k], step, *ramps[k + 1 :]], theta
            for flatter, weight in TRIAL_STEPS:
                yield [*ramps, step], np.append(theta - flatter * own, math.log(weight))

    def cost(ramps: list[Ramp], theta: np.ndarray) -> float:
        """Each step must gain log n, for the choice of its place."""
        return posterior(ramps, theta)(theta, False)[0] + len(ramps) * math.log(n) / n

    settled = 0  # how many ramps the last descent saw
    for _ in range(rounds):
        options = [*moves(ramps, theta), (ramps, theta)]
        costs = [cost(*option) for option in options]
        ramps, theta = options[np.argmin(costs)]  # in a tie a step moves, as more rows placed it
        if min(costs) == costs[-1]:  # stale weights may hide the next step
            if settled == len(ramps):
                return ramps, theta
            theta, settled = descended(theta, 25)[1], len(ramps)
    return ramps, descended(theta, 15)[1]


def outliers(sample: Sample) -> np.ndarray:
    """Which standardised targets a kernel would bend itself to, for the sake of one row.

    Such a target lies outside its neighbours' range by more than that range's width. Or it is wild,
    and its nearest neighbour's is not half as wild. It is taken for signal in four cases.

    - Its value recurs, as a class does.
    - A ``REMOTE`` gap in some input parts its row from the nearest.
    - Its neighbours rise toward it by far more than they usually vary, as beside a narrow peak. The
      most extreme of them may be an outlier too, so it counts only among the nearest two.
    - It is one of several wild targets that crowd along an input.
    """
    X, y = sample.X, sample.y
    if len(y) <= 4 * NEIGHBOURS:
        return np.zeros(len(y), bool)
    clipped, spread = replace(sample, y=y.clip(-2, 2)), X.std(axis=0) + 0.01
    U = X * np.maximum(resolving_weights(clipped, [*map(Ramp, range(X.shape[1]))]), 0.3 / spread)
    rows = KDTree(U).query(U, range(2, 2 + NEIGHBOURS))[1]
    _, level, counts = np.unique(y, return_inverse=True, return_counts=True)
    judged, nearest, near = counts[level] == 1, rows[:, 0], y[rows]
    for x, values, gap in zip(X.T, np.sort(X.T), REMOTE * spread, strict=True):
        side = values[:-1][np.diff(values) > gap].searchsorted(x)
        judged &= side == side[nearest]
    low, high, toward = near.min(axis=1), near.max(axis=1), np.sign(y)[:, None] * near
    ranked = np.sort(toward, axis=1)
    rise = np.maximum(ranked[:, -2], toward[:, :2].max(axis=1)) - ranked[:, 1]
    judged &= rise < 3 * np.median(high - low)
    apart = np.maximum(y - high, low - y) > np.maximum(high - low, (high - low).mean())
    wild = abs(y) > WILDEST_TARGET
    judged &= apart | wild & (y * y[nearest] < y**2 / 2)
    judged &= ~_crowded(X, y > WILDEST_TARGET) & ~_crowded(X, y < -WILDEST_TARGET)
    return judged & (wild | (rankdata(-abs(y) * judged, "ordinal") <= MOST_OUTLIERS))


def _crowded(X: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Those of the ``chosen`` rows that lie closer together along some input than chance puts them.

    Among k uniform ranks, the width of a run of h + 1 has the law Beta(h, k − h + 1).
    """
    (n, p), k, crowded = X.shape, chosen.sum(), np.zeros(len(X), bool)
    if k < 3:
        return crowded
    h = max(k // 2, 2)
    for order in X.argsort(axis=0, kind="stable").T:
        places = np.flatnonzero(chosen[order])
        chances = betainc(h, k - h + 1, (places[h:] - places[:-h]) / n)
        for start in np.flatnonzero(chances * (k - h) * p < CROWDED):
            crowded[order[places[start : start + h + 1]]] = True
    return crowded


def choose_ramps(
    sample: Sample, columns: InputMap, sparsity: float, bend: bool
) -> tuple[list[Ramp], np.ndarray, np.ndarray]:
    """Ramps of the inputs as ``columns`` standardises them, their weights, and the outlying rows.

    The rows are in a spread order. The first ramps are the columns, and only ``bend`` adds others.
    """
    sample, p = sample[:SCREENED_ROWS], sample.X.shape[1]
    ramps, logs = [*map(Ramp, range(p))], np.full(p, math.log(0.5))
    wild = np.zeros(len(sample.y), bool)
    if np.ptp(sample.y) > 0:
        X, y = columns(sample.X), (sample.y - sample.mean) / math.sqrt(sample.variance)
        sample = replace(sample, X=X.clip(-WILDEST_INPUT, WILDEST_INPUT), y=y)
        with one_thread():  # on matrices this small, threads only wait for each other
            wild, clipped = outliers(sample), y.clip(-WILDEST_TARGET, WILDEST_TARGET)
            # A tall peak that a smooth kernel fits exactly has no outliers, and needs no steps.
            smooth = _search(sample, sparsity, bend, 0) if (wild | (clipped != y)).any() else None
            if smooth and smooth[1][0] < EXACT:
                (ramps, theta), wild[:] = smooth, False
            else:
                tamed = replace(sample, y=clipped)[~wild]
                ramps, theta = _search(tamed, sparsity, bend, MOST_STEPS * bend)
        logs = theta[3:]
    # Quarter octaves are fine enough, and hide the search's rounding errors from the result.
    return ramps, 2 ** (np.round(4 * logs / math.log(2)) / 4), np.flatnonzero(wild)
