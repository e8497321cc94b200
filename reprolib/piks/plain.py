"""Physics-informed kernel regression as Brogat-Motte and others define it, in plain NumPy.

There are values y (n,) at X, and observations d (m, components) of Du at Z. An operator is a list
of components, each a list of pairs (multi-index a, coefficient) that stands for Σ c ∂ᵃ.
``ridge`` is λ, and ``weight`` is γ.
"""

import math
from collections.abc import Callable, Sequence
from itertools import product

import numpy as np
from scipy.special import kv

Array = np.ndarray
Derivative = Callable[[Array, Array], Array]  # a kernel, as (a, h) ↦ ∂ᵃk at x − x′ = h


def risk(
    u: Array, y: Array, Du: Array, d: Array, norm: float, ridge: float, weight: float
) -> float:
    """Equations (1) and (15): (1/n) Σ (u(xᵢ) − yᵢ)² + (γ/m) Σ ‖Du(zⱼ) − dⱼ‖² + λ‖u‖²."""
    return ((u - y) ** 2).mean() + weight * ((Du - d) ** 2).sum(axis=1).mean() + ridge * norm**2


def operator_form(
    phi: Array, y: Array, Dphi: Array, d: Array, ridge: float, weight: float
) -> Array:
    """Lemma A.1: u = ⟨w, φ⟩ minimises the risk for w = (Σ̂ + γΣ̂_D + λ)⁻¹ (V̂ + γV̂_D).

    Σ̂ and V̂ are the means of φ ⊗ φ and yφ, for features ``phi`` (n, rank). Σ̂_D and V̂_D take d
    and ``Dphi`` (components, m, rank) in their place.
    """
    n, m, Dphi = len(y), len(d), np.vstack(list(Dphi))
    Sigma, Sigma_D = phi.T @ phi / n, Dphi.T @ Dphi / m
    V, V_D = phi.T @ y / n, Dphi.T @ d.T.ravel() / m
    return np.linalg.solve(Sigma + weight * Sigma_D + ridge * np.eye(len(V)), V + weight * V_D)


def identity(dimension: int) -> Sequence:
    """The operator Du = u."""
    return [[((0,) * dimension, 1.0)]]


def gram(k: Derivative, left: Sequence, X: Array, right: Sequence, Z: Array) -> Array:
    """D₁D₂k(x, z): one operator on each argument, with a block for each pair of components.

    Each derivative in z adds a factor −1.
    """

    def block(first: Sequence, second: Sequence) -> Array | float:
        terms = product(first, second)
        return sum(
            c * e * (-1) ** sum(b) * k(np.add(a, b), X[:, None] - Z) for (a, c), (b, e) in terms
        )

    return np.block([[block(first, second) for second in right] for first in left])


def kernel_form(
    k: Derivative, D: Sequence, X: Array, y: Array, Z: Array, d: Array, ridge: float, weight: float
) -> Callable[[Sequence, Array], Array]:
    """Lemma A.2: u = Σ αᵢ k(xᵢ, ·) / √n + √(γ/m) Σ βⱼ D₁k(zⱼ, ·), where θ = (α, β) solves

    (S K S + λ) θ = S (y, d),   with K = [[K_XX, K_XZ], [K_ZX, K_ZZ]] and S = diag(1/√n, √(γ/m)).

    Returns u, as a function of an operator and points (q, p) that gives (q, components).
    """
    values = identity(X.shape[1])

    def gram_rows(operator: Sequence, points: Array) -> Array:
        return np.hstack([gram(k, operator, points, values, X), gram(k, operator, points, D, Z)])

    K = np.vstack([gram_rows(values, X), gram_rows(D, Z)])
    S = np.repeat([1 / math.sqrt(len(X)), math.sqrt(weight / len(Z))], [y.size, d.size])
    theta = np.linalg.solve(S[:, None] * K * S + ridge * np.eye(len(K)), S * np.append(y, d.T))
    return lambda operator, points: (
        (gram_rows(operator, points) @ (S * theta)).reshape(-1, len(points)).T
    )


def radial_kernel(nu: float, length_scale: Array | float) -> Derivative:
    """Not in the paper: the Matérn kernel, or the Gaussian for ν = ∞, with all its derivatives.

    With h = (x − x′) / ℓ, r = ‖h‖ and Fⱼ = (r⁻¹ d/dr)ʲ k,
    ∂ᵃk = ℓ⁻ᵃ Σ over b ≤ a/2 of F_{Σa − Σb} Πᵢ aᵢ! hᵢ^(aᵢ − 2bᵢ) / (bᵢ! (aᵢ − 2bᵢ)! 2^bᵢ).
    """

    def F(j: int, r: Array) -> Array:
        if nu == math.inf:
            return (-1) ** j * np.exp(-(r**2) / 2)
        t = np.maximum(math.sqrt(2 * nu) * r, 1e-20)  # a pole at 0 only multiplies a zero
        return (-2 * nu) ** j * 2 ** (1 - nu) / math.gamma(nu) * t ** (nu - j) * kv(nu - j, t)

    def derivative(a: Array, h: Array) -> Array:
        h, total = h / length_scale, np.zeros(h.shape[:-1])
        for b in map(np.array, product(*(range(count // 2 + 1) for count in a))):
            ways = math.prod(map(math.perm, a, 2 * b)) / math.prod(map(math.factorial, b))
            monomial = ways / 2 ** b.sum() * np.prod(h ** (a - 2 * b), axis=-1)
            total += F(a.sum() - b.sum(), np.linalg.norm(h, axis=-1)) * monomial
        return total / np.prod(np.power(length_scale, a))

    return derivative
