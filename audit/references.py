"""The explorers' measurements by closed forms and brute force, for the atlas to compare with.

Nothing here uses an oracle or the parser: laws are SciPy's own, and formulas are Python functions.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import stats
from scipy.stats.distributions import rv_frozen

from reprolib import KernelFlowRegressor
from reprolib.kernels import Gaussian

Function = Callable[[np.ndarray], np.ndarray]


def gamma_max(shapes: list[float], alpha: float, depth: int) -> float:
    """For beta inputs. An end of shape a gives α / a, and from depth 2 a slab gives α."""
    return alpha / max(*shapes, depth > 1)


@dataclass
class Line:
    """One input, and Y = target(X) + scale(X) · (noise − its mean)."""

    inputs: rv_frozen
    target: Function
    noise: rv_frozen
    scale: Function

    def nodes(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Gauss and Legendre's rule in the input's quantiles."""
        u, mass = np.polynomial.legendre.leggauss(count)
        return self.inputs.ppf((u + 1) / 2), mass / 2

    def draw(self, rng: np.random.Generator, *shape: int) -> tuple[np.ndarray, np.ndarray]:
        x = self.inputs.rvs(shape, random_state=rng)
        errors = self.noise.rvs(shape, random_state=rng) - self.noise.mean()
        return x, self.target(x) + self.scale(x) * errors


def embedding_errors(model: Line, query: float, epsilon: float, steps: int) -> np.ndarray:
    """The error at the query and the integrated one (2, steps), by (43) one step at a time.

    The noise is normal and the smoother Gaussian, so two embeddings have a closed inner product.
    """
    x, mass = model.nodes(120)
    z = np.r_[query, x]
    variance = 1 + np.add.outer(*[(model.scale(z) * model.noise.std()) ** 2] * 2)
    gram = np.exp(-(np.subtract.outer(*[model.target(z)] * 2) ** 2) / (2 * variance))
    values, axes = np.linalg.eigh(gram / np.sqrt(variance))
    mu = axes[:, values > 1e-10] * np.sqrt(values[values > 1e-10])
    mean, square, errors = np.zeros_like(mu), np.zeros(len(z)), []  # E μₙ(z) and E ‖μₙ(z)‖²
    for n in range(1, steps + 1):
        h = n ** ((epsilon - 1) / 2)
        w = np.exp(-((np.subtract.outer(z, x) / h) ** 2) * (n > 1)) / (n * h)
        cross = (mean * ((w * (1 - w) * mass) @ mu[1:])).sum(axis=1)
        square = (1 - w) ** 2 @ mass * square + 2 * cross + w**2 @ mass
        mean = (1 - w @ mass)[:, None] * mean + (w * mass) @ mu[1:]
        error = square - 2 * (mean * mu).sum(axis=1) + (mu**2).sum(axis=1)
        errors.append([error[0], error[1:] @ mass])
    return np.transpose(errors)


@dataclass
class Flow:
    """Least squares with a Gaussian kernel, in the eigenfunctions of its operator."""

    model: Line
    length_scale: float
    time: float
    query: float

    def _kernel(self, x: np.ndarray, z: np.ndarray) -> np.ndarray:
        return np.exp(-(np.subtract.outer(x, z) ** 2) / (2 * self.length_scale**2))

    def _features(self, x: np.ndarray) -> np.ndarray:
        z, mass = self.model.nodes(60)
        rates, axes = np.linalg.eigh(np.sqrt(np.outer(mass, mass)) * self._kernel(z, z))
        kept = rates > 1e-7
        return self._kernel(x, z) @ (np.sqrt(mass)[:, None] * axes[:, kept] / np.sqrt(rates[kept]))

    def _solve(self, B: np.ndarray, C: np.ndarray) -> np.ndarray:
        """The value at the query of (1 − exp(−tB)) B⁻¹ C, for many B and C."""
        rates, axes = np.linalg.eigh(B)
        gain = -np.expm1(-self.time * rates.clip(1e-30)) / rates.clip(1e-30)
        at_query = self._features(np.array(self.query)) @ axes
        return (at_query * gain * np.einsum("...i,...ij", C, axes)).sum(axis=-1)

    def limit(self) -> tuple[float, float]:
        """The mean, and the standard deviation from a little more mass at each point in turn."""
        x, mass = self.model.nodes(200)
        phi, y, little = self._features(x), self.model.target(x), 1e-6
        B, C = (mass * phi.T) @ phi, (mass * y) @ phi
        mean, variance = self._solve(B, C), 0.0
        for side in (-1, 1):
            own = (y + side * self.model.scale(x) * self.model.noise.std())[:, None] * phi
            moved = B + little * (phi[:, :, None] * phi[:, None] - B), C + little * (own - C)
            variance += mass @ ((self._solve(*moved) - mean) / little) ** 2 / 2
        return float(mean), float(np.sqrt(variance))

    def distance(self, rng: np.random.Generator, n: int, samples: int) -> float:
        """Kolmogorov's distance of the error at this n from its limit."""
        (mean, sd), fits = self.limit(), []
        grid = self.model.inputs.ppf(np.linspace(1e-9, 1 - 1e-9, 2001))
        table = self._features(grid)
        for _ in range(samples // 200):
            x, y = self.model.draw(rng, 200, n)
            phi = table[np.searchsorted((grid[1:] + grid[:-1]) / 2, x)]
            fits += [*self._solve(phi.swapaxes(1, 2) @ phi / n, (y[:, None] @ phi)[:, 0] / n)]
        return float(stats.kstest((np.array(fits) - mean) * n**0.5 / sd, "norm").statistic)

    def coverage(self, rng: np.random.Generator, n: int, samples: int) -> float:
        """How often the estimator's band covers the limit, by counting."""
        mean, hits = self.limit()[0], 0
        estimator = KernelFlowRegressor(Gaussian(self.length_scale), self.time, False, n_draws=2)
        for x, y in zip(*self.model.draw(rng, samples, n), strict=True):
            with warnings.catch_warnings(action="ignore"):
                band = estimator.fit(x[:, None], y).confidence_band([[self.query]], target="limit")
            hits += band.lower[0] <= mean <= band.upper[0]
        return hits / samples
