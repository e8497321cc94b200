"""How far a mean of independent replicates can stray, when their law is not known.

Student's limits hold for normal samples. A skewed sample that happens to lack its large values
has a low mean and a low spread at once, so the limit on the side of its long tail must be wider.
With x = z · skewness / √R, the first correction is a factor of 1 + x/3 (Johnson 1978; Hall
1992). Such a sample also understates its skewness, and a small one may show none. The terms
beyond x/3 allow for that. Their constants were set by simulation: tests/checks/test_levels.py.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtr, stdtrit

ROUNDING = 1e-12


def normal_score(t: np.ndarray, dof: float) -> np.ndarray:
    """The normal score with the tail probability of Student's t."""
    return -np.sign(t) * ndtri(np.maximum(stdtr(dof, -np.abs(t)), 1e-300))


@dataclass(frozen=True)
class Moments:
    """The shape of each column of samples (replicates, ...)."""

    count: int
    mean: np.ndarray
    spread: np.ndarray
    skewness: np.ndarray
    kurtosis: np.ndarray

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, samples: np.ndarray) -> "Moments":
        mean = samples[0] + (samples - samples[0]).mean(axis=0)  # exact for a constant sample
        spread = samples.std(axis=0, ddof=1)
        spread = np.where(spread <= ROUNDING * abs(mean), 0, spread)
        scores = (samples - mean) / np.where(spread > 0, spread, np.inf)
        squares = scores * scores
        return cls(len(samples), mean, spread, (squares * scores).mean(0), (squares**2).mean(0))

    @property
    def std_error(self) -> np.ndarray:
        return self.spread / np.sqrt(self.count)

    @np.errstate(all="ignore")
    def score(self, gap: np.ndarray) -> np.ndarray:
        return normal_score(gap / self.std_error, self.count - 1)

    def reach(self, tail: float, skewness: ArrayLike) -> np.ndarray:
        """How far the true mean may lie above the sample's; below, with the skewness negated.

        It is infinite where a few replicates carry most of the variance. No test of a mean keeps
        its level for every law (Bahadur and Savage 1956), and this one then gives up.
        """
        z = -ndtri(tail) / np.sqrt(self.count)
        x = z * np.maximum(skewness, 0)
        widening = np.exp(x / 3 + 0.15 * x**2) * (1 + 0.4 * z**2)
        reach = -stdtrit(self.count - 1, tail) * self.std_error * widening
        return np.where(self.kurtosis > 10 * np.sqrt(self.count), np.inf, reach)

    def errors(self, tail: float) -> tuple[np.ndarray, np.ndarray]:
        """How far the sample's mean may fall below the true one, and how far above it."""
        return self.reach(tail, self.skewness), self.reach(tail, -self.skewness)

    @np.errstate(all="ignore")
    def relative_errors(self, tail: float) -> tuple[np.ndarray, np.ndarray]:
        """The same, as shares of the true mean, for samples that cannot be negative.

        They are taken to be at least as skewed as a gamma law. The lower limit of the true mean
        is on a log scale, so that it stays above zero: log(1 − u) ≈ −u (1 + u/2).
        """
        mean = np.where(self.mean > 0, self.mean, 1)
        up = self.reach(tail, np.maximum(self.skewness, 2 * self.spread / mean)) / mean
        u = self.reach(tail, -self.skewness) / mean
        x = -ndtri(tail) * self.skewness.clip(0) / np.sqrt(self.count)
        below = np.where(np.isinf(up), np.inf, up / (1 + up))
        return below, np.expm1(u * (1 + np.maximum(u / 2 - x / 3, 0)))

    def unseen(self, tail: float, expected: np.ndarray) -> np.ndarray:
        """What a constant sample can miss: rounding and, among counts, an event too rare to show.

        Counts whose mean is not a whole number must vary. Yet an event of probability
        log(1 / tail) / R fails to occur in R replicates with probability ``tail``.
        """
        counts = (self.spread == 0) & (self.mean % 1 == 0) & (expected % 1 != 0)
        return ROUNDING * abs(expected) - counts * np.log(tail) / self.count
