"""Losses ℓ(z, y) of a prediction z, with their derivatives in z.

Both gradients have the form mean(z) − y. So the population's gradient at x is the gradient at
y = E[Y | x], and the curvature does not involve y.
"""

import math
from dataclasses import dataclass
from typing import ClassVar, TypeAlias

from reprolib._core.backend import Array, namespace


@dataclass(frozen=True)
class Squared:
    """ℓ(z, y) = (z − y)² / 2."""

    max_curvature: ClassVar[float] = 1.0

    def value(self, z: Array, y: Array) -> Array:
        return (z - y) ** 2 / 2

    def mean(self, z: Array) -> Array:
        """The mean of Y at which z is the best prediction."""
        return z

    def link(self, mean: Array) -> Array:
        """The best prediction for a target with this mean."""
        return mean

    def gradient(self, z: Array, y: Array) -> Array:
        return z - y

    def curvature(self, z: Array) -> Array:
        return namespace(z).ones_like(z)


@dataclass(frozen=True)
class Logistic:
    """ℓ(z, y) = log(1 + eᶻ) − yz, for y in {0, 1} and log-odds z."""

    max_curvature: ClassVar[float] = 0.25

    def value(self, z: Array, y: Array) -> Array:
        return namespace(z).logaddexp(0.0, z) - y * z

    def mean(self, z: Array) -> Array:
        """The probability 1 / (1 + e⁻ᶻ), with e⁻ᶻ capped short of overflow."""
        xp = namespace(z)
        return 1 / (1 + xp.exp(xp.minimum(-z, math.log(1e300))))

    def link(self, mean: Array) -> Array:
        """The log-odds of a probability."""
        return namespace(mean).log(mean / (1 - mean))

    def gradient(self, z: Array, y: Array) -> Array:
        return self.mean(z) - y

    def curvature(self, z: Array) -> Array:
        tail = self.mean(-abs(z))  # the smaller probability keeps its digits
        return tail * (1 - tail)


@dataclass(frozen=True, eq=False)
class WeightedLogistic(Logistic):
    """The logistic loss of each row times its ``mass``, so that a plain mean is a weighted one."""

    mass: Array

    def value(self, z: Array, y: Array) -> Array:
        return self.mass * super().value(z, y)

    def gradient(self, z: Array, y: Array) -> Array:
        return self.mass * super().gradient(z, y)

    def curvature(self, z: Array) -> Array:
        return self.mass * super().curvature(z)


Loss: TypeAlias = Squared | Logistic
