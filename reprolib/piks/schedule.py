"""The regularisation under which the paper proves its rates."""

import math
from dataclasses import dataclass

from sklearn.base import BaseEstimator

from reprolib._core.validation import check_flag, check_number


@dataclass(eq=False, repr=False)
class PaperSchedule(BaseEstimator):
    """λ and γ from the proof of Corollary 3.1, with every constant set to 1.

    With γ(λ) = (λ^(1−r) m/n)^(1/(3−r)) and λ₀ = max(n^(−1/(1+α)), m^(−(1−r)/4) n^(−1/2)),
    it takes λ = max(λ₀, log n / n, γ(λ₀) log m / m) and γ = γ(λ).

    ``alpha`` and ``r``, from 0 to 1, are the capacity exponents of assumption (A6). ``consistent``
    keeps γ ≥ 1 and λ₀ ≥ m^(−1/2), as Corollary 3.2 does to control the error of Du too.
    """

    alpha: float
    r: float
    consistent: bool = False

    def __call__(self, n: float, m: float) -> tuple[float, float]:
        alpha = check_number("alpha", self.alpha, at_least=0, at_most=1)
        r = check_number("r", self.r, at_least=0, at_most=1)
        least_weight = float(check_flag("consistent", self.consistent))
        m = max(m, 1)

        def weight(ridge: float) -> float:
            return max(least_weight, (ridge ** (1 - r) * m / n) ** (1 / (3 - r)))

        ridge = max(n ** (-1 / (1 + alpha)), m ** (-(1 - r) / 4) / math.sqrt(n))
        ridge = max(ridge, least_weight / math.sqrt(m))
        ridge = max(ridge, math.log(n) / n, weight(ridge) * math.log(m) / m)
        return ridge, weight(ridge)
