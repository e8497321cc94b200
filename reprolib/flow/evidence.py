"""The posterior density of a Matérn 5/2 kernel's weights, under a Gaussian process."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotri, dpotrs
from scipy.spatial.distance import cdist

from reprolib._core.linalg import cholesky
from reprolib._core.sample import Sample

BLOCK = 160  # about this many rows make one of the likelihood's independent blocks
NOISE, NOISE_SD = math.log(0.3), 2.5  # the normal prior on the log of the noise's variance
WEAK = 0.2  # the prior hardly tells weights below this from 0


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

    def __call__(self, theta: np.ndarray, slope: bool = True) -> tuple[float, np.ndarray]:
        """The negative log density for each row and, with ``slope``, its gradient.

        With A a block's covariance and a = A⁻¹y, the likelihood's part at the best signal
        variance is (n/2) log Σ yᵀa + ½ Σ log det A. Its differential is ½ Σ ⟨W, dA⟩, where
        W = A⁻¹ − n aaᵀ / Σ yᵀa.
        """
        sample, weights, (n, p) = self.sample, np.exp(theta[3:]), self.sample.X.shape
        np.add.at((U := np.zeros((n, p))).T, self.owners, (weights * self.terms).T)
        noise, effect = np.exp(theta[0]) * sample.mass ** -theta[1], np.exp(theta[2])
        blocks, fit, log_det = [], 0.0, 0.0
        for rows in np.array_split(self.order, max(1, round(n / BLOCK))):
            t = math.sqrt(5) * cdist(U[rows], U[rows])
            decay = np.exp(-t)
            fall = (1 + t) * decay  # dk(u, v) / du = −(5/3) fall · (u − v)
            together = sample.grouped and sample.unit[rows, None] == sample.unit[rows]
            A = fall + t * t / 3 * decay
            A[together] += effect
            A.flat[:: len(rows) + 1] += noise[rows]
            a = dpotrs(factor := cholesky(A, overwrite=True), sample.y[rows], lower=True)[0]
            fit, log_det = fit + sample.y[rows] @ a, log_det + 2 * np.log(factor.diagonal()).sum()
            blocks.append((rows, fall, together, a, factor))
        deviation = (theta[0] - NOISE) / NOISE_SD
        prior = deviation**2 / 2 + self.sparsity * np.log1p(weights / WEAK).sum()
        value = (n * math.log(fit) + log_det) / 2 + prior

        on_U, on_noise, on_effect = np.zeros((n, p)), np.zeros(n), 0.0
        for rows, fall, together, a, factor in blocks if slope else ():
            lower = dpotri(factor, lower=True, overwrite_c=True)[0]  # a triangle of A⁻¹
            lower.flat[:: len(rows) + 1] /= 2
            W = lower + lower.T - np.outer(n / fit * a, a)
            fall *= W
            on_U[rows] = 5 / 3 * (fall @ U[rows] - fall.sum(axis=1)[:, None] * U[rows])
            on_noise[rows] = noise[rows] * W.diagonal() / 2
            on_effect += effect * W[together].sum() / 2
        on_weights = (self.terms * on_U[:, self.owners]).sum(axis=0)
        on_weights = weights * (on_weights + self.sparsity / (weights + WEAK))
        on_level, on_power = on_noise.sum() + deviation / NOISE_SD, -on_noise @ np.log(sample.mass)
        return value / n, np.r_[on_level, on_power, on_effect, on_weights] / n
