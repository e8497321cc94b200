"""The recursive mean embeddings as Tamás and Csáji define them, in plain NumPy.

ℓ is the kernel on outputs. A function of the output is held as its values at some points, so the
``features`` ℓ(·, Yᵢ) are the rows of an array. ``distances`` run from one query x to X₁, …, Xₙ.
"""

from collections.abc import Callable

import numpy as np

Array = np.ndarray


def mean_embedding(features: Array, steps: Array) -> Array:
    """Equation (8): μ₁ = ℓ(·, Y₁), and μₙ = μₙ₋₁ − aₙ (μₙ₋₁ − ℓ(·, Yₙ))."""
    mu = features[0]
    for a, feature in zip(steps[1:], features[1:], strict=True):
        mu = mu - a * (mu - feature)
    return mu


def local_average(weights: Array, features: Array) -> Array:
    """Equation (19): μₙ(x) = Σ Wₙ,ᵢ(x) ℓ(·, Yᵢ)."""
    return weights @ features


def conditional_embedding(features: Array, a: Array, k: Array) -> Array:
    """Equation (43): μ₁(x) = ℓ(·, Y₁), and μₙ(x) = (1 − aₙkₙ) μₙ₋₁(x) + aₙkₙ ℓ(·, Yₙ).

    Here kₙ = kₙ(x, Xₙ). With g(Yₙ) in place of the features this is equation (44), which
    estimates E[g(Y) | X = x].
    """
    mu = features[0]
    for n in range(1, len(features)):
        mu = (1 - a[n] * k[n]) * mu + a[n] * k[n] * features[n]
    return mu


def weights(a: Array, k: Array) -> Array:
    """Equation (49): Wₙ,ᵢ = aᵢkᵢ Π (1 − aₗkₗ) over l > i, with 1 for a₁k₁ by our erratum."""
    w = np.append(1.0, (a * k)[1:])
    return np.array([w[i] * np.prod(1 - w[i + 1 :]) for i in range(len(w))])


def smoother(distances: Array, K: Callable[[Array], Array], r: Array, h: Array) -> Array:
    """Equation (57), in Theorem 11: kₙ(x, Xₙ) = K(d(x, Xₙ) / hₙ) / rₙ."""
    return K(distances / h) / r


def schedule(count: int, epsilon: float, dim: float) -> tuple[Array, Array, Array]:
    """Corollary 12: aₙ = 1/n, rₙ = n^(−(1 − ε)/2) and hₙ = rₙ^(1/p), for n up to ``count``."""
    n = np.arange(1.0, count + 1)
    r = n ** (-(1 - epsilon) / 2)
    return 1 / n, r, r ** (1 / dim)


# Remark 13: four mother kernels K(t), for t ≥ 0 and σ = B = 1.
MOTHER_KERNELS: dict[str, Callable[[Array], Array]] = {
    "gaussian": lambda t: np.exp(-(t**2)),
    "laplace": lambda t: np.exp(-t),
    "box": lambda t: 1.0 * (t < 1),
    "epanechnikov": lambda t: 0.75 * (1 - t**2) * (t < 1),
}
