"""The tree kernel (26), its weighted family, and norms in their spaces, on the host."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline, PPoly
from scipy.special import betainc, betaln

from reprolib._core.backend import chunks
from reprolib._core.linalg import cholesky, solve_lower
from reprolib._core.validation import check_count, check_number
from reprolib.boosting.theory.trees import Points, Schemes, check_unit_cube


def tree_kernel(schemes: Schemes, z: Points, weights: ArrayLike = 1.0) -> np.ndarray:
    """The share of schemes in which two points meet in a leaf, of shape (points, points).

    For draws from Q₀ this estimates kernel (26), at any depth and dimension. ``weights`` of
    shape (size, 1) give the kernel of Lemma 5.6, and (size, leaves) that of Remark 4.12.
    """
    leaves = schemes.leaves()
    weights = np.broadcast_to(weights, leaves.lower.shape[:-1])
    gram = np.zeros((len(z), len(z)))
    for rows in chunks(len(schemes), weights.shape[1] * len(z)):
        inside = leaves[rows].contains(z).reshape(-1, len(z)).astype(float)
        gram += (weights[rows].ravel() * inside.T) @ inside
    return gram / len(schemes)


def rkhs_norm(values: ArrayLike, gram: np.ndarray) -> np.ndarray:
    """√(fᵀK⁻¹f): the least norm of a function with these ``values`` (..., points).

    As the points fill the domain, it rises to the function's norm, or to infinity if the
    function is not in the space.
    """
    values = np.asarray(values, dtype=float)
    whitened = solve_lower(cholesky(gram), values.reshape(-1, len(gram)).T)
    return np.linalg.norm(whitened, axis=0).reshape(values.shape[:-1])


def _cumulative(log_u: np.ndarray, integrand: np.ndarray) -> PPoly:
    """log u ↦ ∫ integrand du, from the start of a grid of log u."""
    return CubicSpline(log_u, integrand * np.exp(log_u)).antiderivative()


def _split_density(alpha: float, u: np.ndarray, power: float = 0.0) -> np.ndarray:
    """u^power times the Beta(α, α) density, without overflow in between."""
    log_density = (alpha - 1) * (np.log(u) + np.log1p(-u)) - betaln(alpha, alpha)
    return np.exp(power * np.log(u) + log_density)


class StumpKernel:
    """The weighted kernel of Lemma 5.6 at depth 1, for uniform inputs on [0, 1], by quadrature.

    The weight is m^(−γ), where m is the smallest cell of all K candidates. Let μ be the law of
    the first cut times the mean weight given that cut. Two points share a leaf unless the cut
    falls between them, so the kernel is μ[0, 1] − μ[z, z′]. At γ = 0 it is kernel (26).

    ``total`` is μ[0, 1]: the mean weight, and the kernel's largest value. Schemes with a cell
    smaller than ``cutoff`` are left out. The kernel settles as the cutoff shrinks if γ < α, and
    otherwise grows without bound. A cutoff of 0 needs γ < α.
    """

    def __init__(
        self, alpha: float, gamma: float = 0.0, n_candidates: int = 1, cutoff: float = 1e-40
    ) -> None:
        self.alpha = check_number("alpha", alpha, above=0)
        self.gamma = check_number("gamma", gamma, at_least=0)
        self.cutoff = check_number("cutoff", cutoff, at_least=0, below=0.5)
        if cutoff == 0 and gamma >= alpha:
            raise ValueError("with cutoff=0, gamma must be below alpha: the kernel is infinite")
        rivals = check_count("n_candidates", n_candidates) - 1
        self._least = cutoff or 1e-40
        log_m = math.log(0.5) - math.log(0.5 / self._least) * np.linspace(1, 0, 8000) ** 2
        m = np.exp(log_m)
        larger = 1 - 2 * betainc(alpha, alpha, m)  # a candidate's smaller cell exceeds m
        weighted = _split_density(alpha, m, -gamma)
        # Below the grid the weighted density is a pure power, with this integral.
        self._head = 0.0 if cutoff else float(m[0] * weighted[0]) / (alpha - gamma)
        # Either the first cut makes the smallest cell, or one of its rivals does.
        by_rival = _cumulative(log_m, 2 * rivals * weighted * larger ** max(rivals - 1, 0))(log_m)
        by_rival += 2 * rivals * self._head
        density = weighted * larger**rivals + _split_density(alpha, m) * by_rival
        self._below = _cumulative(log_m, density)
        self.total = 2 * (self._head + float(self._below(log_m[-1])))

    def cumulative(self, z: ArrayLike) -> np.ndarray:
        """μ[0, z]."""
        z = check_unit_cube(np.asarray(z, dtype=float))
        near = np.minimum(z, 1 - z)
        tail = self._below(np.log(np.maximum(near, self._least)))
        if self._head:
            tail += self._head * np.minimum(near / self._least, 1) ** (self.alpha - self.gamma)
        return np.where(z <= 0.5, tail, self.total - tail)

    def __call__(self, z: ArrayLike) -> np.ndarray:
        """The Gram matrix of the points z, of shape (points, points)."""
        mu = self.cumulative(z)
        return self.total - np.abs(mu[:, None] - mu)


def leaf_kernel_diagonal(z: ArrayLike, alpha: float, gamma: float) -> np.ndarray:
    """The kernel of Remark 4.12 at (z, z), for depth 1 and uniform inputs, with 0 < z < 1.

    It weights a leaf by its own width: H(z) + H(1 − z), where H(z) is the mean of u^(−γ) 1{u > z}
    over the Beta(α, α) cut u.
    """
    z = np.asarray(z, dtype=float)
    if not ((z > 0) & (z < 1)).all():
        raise ValueError("z must lie strictly between 0 and 1")
    near = np.minimum(z, 1 - z)
    # Cuts are indexed by their distance m to the nearer end, and summed from the centre outwards.
    far = -np.linspace(math.log(0.5), math.log(min(near.min(), 0.25)), 8000)
    m = np.exp(-far)
    small = CubicSpline(far, _split_density(alpha, m, 1 - gamma)).antiderivative()(-np.log(near))
    # A leaf of width 1 − m holds z if it lies on z's side, or else if m < z.
    log_m = np.linspace(math.log(1e-60), math.log(0.5), 16000)
    m = np.exp(log_m)
    large = _cumulative(log_m, _split_density(alpha, m) * (1 - m) ** -gamma)
    return small + large(log_m[-1]) + large(np.maximum(np.log(near), log_m[0]))
