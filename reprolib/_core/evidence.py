"""The posterior density of a Matérn 5/2 kernel's weights, under a Gaussian process."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotri, dpotrs
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from reprolib._core.linalg import cholesky
from reprolib._core.sample import Sample

BLOCK = 160  # about this many rows make one of the likelihood's independent blocks
NOISE, NOISE_SD = math.log(0.3), 2.5  # the normal prior on the log of the noise's variance
WEAK = 0.2  # the prior hardly tells weights below this from 0


def descend(
    objective: Callable[[np.ndarray], tuple[float, np.ndarray]],
    start: np.ndarray,
    bounds: Sequence[tuple[float, float]],
    **limits: float,
) -> tuple[float, np.ndarray]:
    """The local minimum of an objective that gives its value and gradient, and where it lies."""
    result = minimize(objective, start, method="L-BFGS-B", jac=True, bounds=bounds, options=limits)
    return float(result.fun), result.x


class Block(NamedTuple):
    """Some rows, the Cholesky factor of their covariance A, and a = A⁻¹y."""

    rows: np.ndarray
    fall: np.ndarray  # dk(u, v) / du = −(5/3) fall · (u − v)
    together: np.ndarray | bool  # which pairs share a unit
    noise: np.ndarray
    a: np.ndarray
    factor: np.ndarray

    def differential(self, precision: float) -> np.ndarray:
        """W = A⁻¹ − precision · aaᵀ. Minus the log likelihood changes by ½ ⟨W, dA⟩."""
        lower = dpotri(self.factor, lower=True)[0]  # a triangle of A⁻¹
        lower.flat[:: len(lower) + 1] /= 2
        return lower + lower.T - np.outer(precision * self.a, self.a)


@dataclass(frozen=True)
class Posterior:
    """For a kernel on the coordinates uⱼ = Σ wₖ termsₖ, summed over the k whose owner is j.

    The parameters are (log noise, γ, log variance of a unit's effect, log w). A row's noise is
    proportional to mass^(−γ), where γ is 1 for precisions and 0 for shares. The prior on each w
    goes as (1 + w / WEAK)^(−sparsity). The rows are put in ``order`` and cut into blocks,
    so that the work is linear in the rows.
    """

    sample: Sample
    terms: np.ndarray
    owners: np.ndarray
    order: np.ndarray
    sparsity: float

    def _blocks(self, theta: np.ndarray) -> tuple[np.ndarray, list[Block], float]:
        """The coordinates, the factorised blocks, and Σ yᵀa."""
        sample, (n, p) = self.sample, self.sample.X.shape
        np.add.at((U := np.zeros((n, p))).T, self.owners, (np.exp(theta[3:]) * self.terms).T)
        noise, blocks = np.exp(theta[0]) * sample.mass ** -theta[1], []
        for rows in np.array_split(self.order, max(1, round(n / BLOCK))):
            t = math.sqrt(5) * cdist(U[rows], U[rows])
            decay = np.exp(-t)
            fall = (1 + t) * decay
            together = sample.grouped and sample.unit[rows, None] == sample.unit[rows]
            A = fall + t * t / 3 * decay
            A[together] += np.exp(theta[2])
            A.flat[:: len(rows) + 1] += noise[rows]
            a = dpotrs(factor := cholesky(A, overwrite=True), sample.y[rows], lower=True)[0]
            blocks.append(Block(rows, fall, together, noise[rows], a, factor))
        return U, blocks, sum(sample.y[block.rows] @ block.a for block in blocks)

    def __call__(self, theta: np.ndarray, slope: bool = True) -> tuple[float, np.ndarray]:
        """The negative log density for each row and, with ``slope``, its gradient.

        The likelihood's part, at the best signal variance, is (n/2) log Σ yᵀa + ½ Σ log det A.
        """
        weights, (n, p) = np.exp(theta[3:]), self.sample.X.shape
        U, blocks, fit = self._blocks(theta)
        deviation = (theta[0] - NOISE) / NOISE_SD
        value = n * math.log(fit) / 2 + sum(np.log(b.factor.diagonal()).sum() for b in blocks)
        value += deviation**2 / 2 + self.sparsity * np.log1p(weights / WEAK).sum()

        on_U, on_noise, on_effect = np.zeros((n, p)), np.zeros(n), 0.0
        for block in blocks if slope else ():
            rows, W = block.rows, block.differential(n / fit)
            pulls = block.fall * W
            on_U[rows] = 5 / 3 * (pulls @ U[rows] - pulls.sum(axis=1)[:, None] * U[rows])
            on_noise[rows] = block.noise * W.diagonal() / 2
            on_effect += np.exp(theta[2]) * W[block.together].sum() / 2
        on_weights = (self.terms * on_U[:, self.owners]).sum(axis=0)
        on_weights = weights * (on_weights + self.sparsity / (weights + WEAK))
        on_level = on_noise.sum() + deviation / NOISE_SD
        on_power = -on_noise @ np.log(self.sample.mass)
        return value / n, np.r_[on_level, on_power, on_effect, on_weights] / n

    def best_gaps(
        self, theta: np.ndarray, open_at: Sequence[tuple[int, float]]
    ) -> list[tuple[int, np.ndarray]]:
        """In each column, the two neighbouring values that the density most wants drawn apart.

        A gap adds to the squared distance of every pair of rows that it parts. So the density
        rises with it as Σ W ∘ fall over those pairs, which is a running sum along the column.
        Gaps are ``open_at`` some places of some columns already.
        """
        X, (_, blocks, fit) = self.sample.X, self._blocks(theta)
        changes, found = np.zeros(X.shape), []
        for block in blocks:
            pulls = block.fall * block.differential(len(X) / fit)
            for j, x in enumerate(X[block.rows].T):
                changes[block.rows, j] = np.einsum("ik,ik->i", pulls, np.sign(x - x[:, None]))
        for j, x in enumerate(X.T):
            values, places = np.unique(x, return_inverse=True)
            if len(values) > 2:
                gains = np.bincount(places, changes[:, j]).cumsum()[:-1]
                gains[values.searchsorted([at for k, at in open_at if k == j]) - 1] = -np.inf
                found.append((-gains.max(), j, values[gains.argmax() :][:2]))
        return [(j, pair) for loss, j, pair in sorted(found) if loss < np.inf]
