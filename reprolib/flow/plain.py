"""Kernel gradient flow as Section 3 of Dombry and Duchamps defines it, in plain NumPy.

A function F = Σᵢ cᵢ k(xᵢ, ·) is held as its coefficients c, so its values on the sample are K c.
``K`` is the sample's Gram matrix, and ``loss`` is one of :mod:`reprolib.losses`. In the paper,
k(x, ·) is Φ(x) and ∂ℓ is ∂₁ℓ.
"""

from collections.abc import Callable

import numpy as np
from scipy.integrate import solve_ivp
from scipy.special import exprel

from reprolib.losses import Loss

Array = np.ndarray


def risk(c: Array, K: Array, y: Array, loss: Loss) -> float:
    """Equation (3): Lₙ(F) = Pₙ[ℓ(F(x), y)]."""
    return loss.value(K @ c, y).mean()


def evaluate(c: Array, kernel: Callable[[Array, Array], Array], X: Array, Z: Array) -> Array:
    """Equation (10): F(z) = ⟨k(z, ·), F⟩, at the rows of Z, for the sample's inputs X."""
    return kernel(Z, X) @ c


def gradient(c: Array, K: Array, y: Array, loss: Loss) -> Array:
    """Equation (11): ∇Lₙ(F) = Pₙ[∂ℓ(F(x), y) k(x, ·)]."""
    return loss.gradient(K @ c, y) / len(y)


def flow(K: Array, y: Array, loss: Loss, time: float) -> Array:
    """Equation (12): dF/dt = −∇Lₙ(F), from F = 0."""
    return _solve(lambda c: -gradient(c, K, y, loss), np.zeros(len(y)), time)


def influences(K: Array, y: Array, loss: Loss, time: float) -> Array:
    """Equations (17) and (18) on the sample, with the sign of our erratum: dU/dt = −A U + G.

    Here A = Pₙ[∂²ℓ k(x, ·) ⊗ k(x, ·)]. The paper's noise is Gaussian. Column i of U has row i's own
    noise instead, G = ∇Lₙ − ∂ℓ(F(xᵢ), yᵢ) k(xᵢ, ·), and ‖U(z)‖ / n estimates the standard error of
    F(z). The estimator's band also corrects each residual as if its row were left out.
    """
    n = len(y)

    def velocity(state: Array) -> Array:
        c, U = state[:, 0], state[:, 1:]
        grad = gradient(c, K, y, loss)
        A = loss.curvature(K @ c)[:, None] * K / n
        G = grad[:, None] - n * np.diag(grad)
        return np.column_stack([-grad, -A @ U + G])

    return _solve(velocity, np.zeros((n, 1 + n)), time)[:, 1:]


def least_squares_flow(K: Array, y: Array, time: float) -> Array:
    """Equations (19) and (20): under squared loss, F = t · exprel(−t Bₙ) Cₙ.

    On coefficients Bₙ is K / n and Cₙ is y / n, and exprel(z) = (eᶻ − 1) / z.
    """
    eigenvalues, V = np.linalg.eigh(K / len(y))
    return V @ (time * exprel(-time * eigenvalues) * (V.T @ y / len(y)))


def _solve(velocity: Callable[[Array], Array], start: Array, time: float) -> Array:
    def flat(_: float, state: Array) -> Array:
        return velocity(state.reshape(start.shape)).ravel()

    path = solve_ivp(flat, (0, time), start.ravel(), "DOP853", rtol=1e-11, atol=1e-12)
    return path.y[:, -1].reshape(start.shape)
