"""How far a mean of independent replicates can stray, when their law is not known.

Student's limits hold for normal samples. A skewed sample that happens to lack its large values
has a low mean and a low spread at once, so the limit on the side of its long tail must be wider.
With x = z · skewness / √R, the first correction is a factor of 1 + x/3 (Johnson 1978; Hall
1992). Such a sample also understates its skewness, and a small one may show none. The terms of
order 1/R allow for that. Their sizes come from simulation: see tests/checks/false_alarms.py.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtr, stdtrit

from reprolib.checks.comparison import numbers

LEVEL = 1e-6  # the chance that a check rejects a true statement: about five standard errors
ROUNDING = 1e-12
BLUNT = 0.15  # a standard error, over the mean, beyond which a long upper tail may be missing


def replicates(samples: ArrayLike, at_least: int = 2) -> np.ndarray:
    """Samples with one replicate in each row."""
    samples = numbers(samples)
    if samples.ndim == 0 or len(samples) < at_least:
        raise ValueError(f"samples must hold at least {at_least} replicates along the first axis")
    return samples


def tail_probability(level: float, comparisons: int, side: str = "both") -> float:
    """What each tail of each comparison may spend, for an overall ``level`` (Šidák)."""
    if not 0 < level < 0.5:
        raise ValueError(f"level must lie between 0 and 0.5; got {level!r}")
    each = -np.expm1(np.log1p(-level) / max(comparisons, 1))
    return float(each / 2 if side == "both" else each)


def normal_score(t: np.ndarray, dof: float) -> np.ndarray:
    """The normal score with the tail probability of Student's t."""
    return -np.sign(t) * ndtri(np.maximum(stdtr(dof, -np.abs(t)), 1e-300))


@np.errstate(all="ignore")
def lowest_mean(samples: np.ndarray, tail: float, shifts: Iterable[np.ndarray]) -> np.ndarray:
    """A lower limit on the mean that holds for every law of non-negative samples.

    For a shift ν ≥ 0, the product of (ν + sample) / (ν + mean) has expectation 1, so by Markov's
    inequality it seldom exceeds 1 / tail. We take the best shift (Honda and Takemura 2010).
    """
    penalty = np.log(tail) / len(samples)
    return np.max([np.exp(np.log(samples + nu).mean(0) + penalty) - nu for nu in shifts], axis=0)


@dataclass(frozen=True)
class Moments:
    """The shape of each column of samples (replicates, ...)."""

    count: int
    mean: np.ndarray
    spread: np.ndarray
    skewness: np.ndarray
    kurtosis: np.ndarray
    non_negative: np.ndarray

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, samples: np.ndarray) -> "Moments":
        mean = samples[0] + (samples - samples[0]).mean(axis=0)  # exact for a constant sample
        spread = samples.std(axis=0, ddof=1)
        spread = np.where(spread <= ROUNDING * abs(mean), 0, spread)
        scores = (samples - mean) / np.where(spread > 0, spread, np.inf)
        squares = scores * scores
        skewness, kurtosis = (squares * scores).mean(axis=0), (squares**2).mean(axis=0)
        return cls(len(samples), mean, spread, skewness, kurtosis, samples.min(axis=0) >= 0)

    @property
    def std_error(self) -> np.ndarray:
        return self.spread / np.sqrt(self.count)

    @np.errstate(all="ignore")
    def score(self, gap: np.ndarray) -> np.ndarray:
        return normal_score(gap / self.std_error, self.count - 1)

    def errors(self, tail: float, least_skewness: ArrayLike = 0.0) -> tuple[np.ndarray, np.ndarray]:
        """How far the sample's mean may fall below the true one, and how far above it.

        No test of a mean keeps its level for every law (Bahadur and Savage 1956), so this one
        gives up, with an infinite error: on both sides where a few replicates carry most of the
        variance, and below where non-negative samples know their own mean only roughly.
        """
        z = -ndtri(tail) / np.sqrt(self.count)
        student = -stdtrit(self.count - 1, tail) * self.std_error * (1 + 0.4 * z**2)
        skews = np.maximum(self.skewness, least_skewness), np.maximum(-self.skewness, 0)
        below, above = (student * (1 + z * skew / 3 + (z * skew) ** 2) for skew in skews)
        spiky = self.kurtosis > 10 * np.sqrt(self.count)
        blunt = self.non_negative & (self.std_error > BLUNT * self.mean)
        return np.where(spiky | blunt, np.inf, below), np.where(spiky, np.inf, above)

    def unseen(self, tail: float, expected: np.ndarray, *, events: bool = False) -> np.ndarray:
        """What a constant sample can miss: rounding and, among counts, an event too rare to show.

        An event of probability log(1 / tail) / R fails to occur in R replicates with probability
        ``tail``. That matters for ``events``, which are true or false, and for whole numbers whose
        expected mean is not one.
        """
        rounding = ROUNDING * abs(expected)
        may_vary = events | (abs(expected - expected.round()) > rounding)
        counts = (self.spread == 0) & (self.mean % 1 == 0) & may_vary
        return rounding - counts * np.log(tail) / self.count
