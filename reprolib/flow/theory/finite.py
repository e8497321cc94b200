"""The law of a fit's error at each n, from very many linear terms and a few fits.

In units of the limit's standard deviation, √n times the error is L + remainder. The linear term L
is a sum of n influences over √n, so it is cheap to draw. A band's half-width is close to z · s,
where s is the standard deviation of those influences. Fits are needed only for what is left.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy.special import expit, ndtr, stdtrit

GRID = np.linspace(-3.2, 3.2, 129)  # where distribution functions are compared
DECAY = np.r_[np.full(len(GRID), 0.5), 1]  # a remainder's effect on a profile falls like n^−this
REDRAWS = 12  # of each fit from the regression, for what that expects of it
BLUR = 0.2  # of an edge, in standard deviations or as a share of a band, to steady a mean of fits
WILD = 6  # standard deviations; errors are clipped there, so that no one fit steers a regression
FLOOR = 0.05  # keeps a ratio of half-widths finite when no row is near the query


class Curves(NamedTuple):
    """Kolmogorov's distance and the 95% band's coverage, or their standard errors, at each size."""

    distance: np.ndarray
    coverage: np.ndarray


class FiniteLaw:
    """As many samples of each size as there are ``influences``, which have a variance near 1.

    ``error`` is what the gap from that variance may do to a probability. Heavy tails make it large.
    """

    def __init__(self, rng: Generator, influences: np.ndarray) -> None:
        self.rng, self.error = rng, abs(influences.std() - 1) / 4
        self.scores = (influences - influences.mean()) / (influences.std() or 1)
        self._sums = {1: np.array([self.scores, self.scores**2])}

    def _summed(self, size: int) -> np.ndarray:
        """Sums and sums of squares. Two samples make one, so the cost hardly grows with n."""
        if size not in self._sums:
            others = self._summed(size - size // 2).take(self.rng.permutation(len(self.scores)), 1)
            self._sums[size] = self._summed(size // 2) + others
        return self._sums[size]

    def terms(self, size: int) -> tuple[np.ndarray, np.ndarray]:
        """L and s for each sample of this size."""
        sums, squares = self._summed(size)
        return sums / size**0.5, np.sqrt((squares - sums**2 / size).clip(0) / (size - 1))

    def predicted(self, sizes: ArrayLike, linear: np.ndarray, remainder: np.ndarray) -> Curves:
        """With Student's band, and an oracle's ``remainder`` √n at these ``linear`` terms."""
        profiles = []
        for size in np.ravel(sizes).tolist():
            L, s = self.terms(size)
            (rest,) = _like(self.rng, (L, s), (linear, 0 * linear + 1), remainder[None] / size**0.5)
            profiles.append(_profile(L + rest, stdtrit(size - 1, 0.975) * s, L))
        return Curves(abs(np.array(profiles)[:, :-1]).max(axis=1), np.array(profiles)[:, -1])

    def _correction(self, size: int, fits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What fits of one size change in the profile of that size, and its standard error.

        A regression on L and s gives every sample an error and a band like those of the fits. It is
        poor where few rows decide the fit, so what it misses in the fits themselves is added.
        """
        (L, s), (own_L, own_s, *found) = self.terms(size), fits.T
        widening = np.log((found[1] + FLOOR) / (1.96 * own_s + FLOOR))
        values = np.array([found[0] - own_L, widening, found[2] - own_L]).clip(-WILD, WILD)

        def like_fits(L: np.ndarray, s: np.ndarray) -> tuple[np.ndarray, ...]:
            rest, widening, band_rest = _like(self.rng, (L, s), (own_L, own_s), values)
            return L + rest, np.exp(widening) * (1.96 * s + FLOOR) - FLOOR, L + band_rest

        expected = sum(_blurred(*like_fits(own_L, own_s)) for _ in range(REDRAWS)) / REDRAWS
        missed = _blurred(*found) - expected
        # A few fits may hold none of the rare samples that decide the variance.
        one, other = (_blurred(*like_fits(L[:4096], s[:4096])) for _ in range(2))
        variance = np.maximum(missed.var(axis=0, ddof=1), (one - other).var(axis=0) / 2)
        change = _profile(*like_fits(L, s)) - _profile(L, 1.96 * s, L)
        return change + missed.mean(axis=0), np.sqrt(variance / len(fits))

    def simulated(self, sizes: ArrayLike, fits: Mapping[int, np.ndarray]) -> tuple[Curves, Curves]:
        """The curves and their standard errors, from ``fits`` of some sizes.

        Each fit is a row: L, s, its error, and its band's half-width and error. Between and beyond
        those sizes their correction is interpolated. It vanishes in the limit.
        """
        sizes, known, count = np.ravel(sizes), sorted(fits, reverse=True), len(self.scores)

        def spread(rows: tuple[np.ndarray, ...]) -> np.ndarray:
            at, columns = np.r_[np.inf, known], zip(DECAY, np.transpose(rows), strict=True)
            return np.transpose([np.interp(sizes**-p, at**-p, np.r_[0, v]) for p, v in columns])

        plain = [_profile(L, 1.96 * s, L) for L, s in map(self.terms, sizes.tolist())]
        shifts, doubts = zip(*(self._correction(size, fits[size]) for size in known), strict=True)
        found, errors = plain + spread(shifts), spread(doubts)
        widest = np.arange(len(sizes)), abs(found[:, :-1]).argmax(axis=1)
        return Curves(abs(found[widest]), found[:, -1].clip(0, 1)), Curves(
            np.sqrt(errors[widest] ** 2 + 0.25 / count),
            np.sqrt(errors[:, -1] ** 2 + 0.05 * 0.95 / count),
        )


def _like(rng: Generator, terms: tuple, fitted: tuple, values: np.ndarray) -> np.ndarray:
    """For samples with these ``terms``, values (k, samples) such as the ``fitted`` ones had.

    They are a regression on 1, L, L² and log s, plus the residuals of a fit chosen at random.
    """

    def features(L: np.ndarray, s: np.ndarray) -> np.ndarray:
        L = L.clip(-3, 3)
        return np.array([np.ones_like(L), L, L * L, np.log(s.clip(0.1, 3))])

    known, count = features(*fitted), values.shape[1]
    slopes = np.linalg.lstsq(known.T, values.T, rcond=1e-3)[0].T
    residuals = (values - slopes @ known) * np.sqrt(count / (count - len(known)))
    return slopes @ features(*terms) + residuals.take(rng.integers(count, size=len(terms[0])), 1)


def _profile(errors: np.ndarray, half_widths: np.ndarray, band_errors: np.ndarray) -> np.ndarray:
    """The errors' distribution function less the normal one on the grid, and then the coverage."""
    cell = np.ceil((errors - GRID[0]) / (GRID[1] - GRID[0])).clip(0, len(GRID)).astype(int)
    gaps = np.bincount(cell, minlength=len(GRID) + 1).cumsum()[:-1] / len(errors) - ndtr(GRID)
    return np.r_[gaps, np.mean(abs(band_errors) <= half_widths)]


def _blurred(errors: np.ndarray, half_widths: np.ndarray, band_errors: np.ndarray) -> np.ndarray:
    """Each sample's part in a profile, with soft edges."""
    room = np.log(half_widths.clip(1e-9) / abs(band_errors).clip(1e-9, 1e9))
    return expit(np.c_[GRID - errors[:, None], room] / (BLUR / 1.7))


def first_size(sizes: np.ndarray, excess: np.ndarray) -> float:
    """The whole number from which ``excess`` stays at or under 0, with lines between log sizes."""
    if not excess[-1] <= 0:
        return np.inf
    k = np.flatnonzero(np.r_[True, ~(excess <= 0)])[-1]
    pair = [k, max(k - 1, 0)]
    return float(np.ceil(np.exp(np.interp(0, excess[pair], np.log(sizes[pair]))) - 1e-9))
