"""The expected squared error at finite n and m, and the saturation threshold that it implies."""

import numpy as np
from scipy.optimize import brentq, minimize

from reprolib.piks.theory.spectrum import Numbers, Spectrum


def _solve(J: list[list[np.ndarray]], right: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Solve (I − J) x = right, for arrays of 2 × 2 systems."""
    determinant = (1 - J[0][0]) * (1 - J[1][1]) - J[0][1] * J[1][0]
    first = (1 - J[1][1]) * right[0] + J[0][1] * right[1]
    second = (1 - J[0][0]) * right[1] + J[1][0] * right[0]
    return first / determinant, second / determinant


def expected_errors(
    spectrum: Spectrum,
    n: Numbers,
    m: Numbers,
    ridge: Numbers,
    weight: Numbers,
    noise: tuple[float, float],
) -> tuple[np.ndarray, np.ndarray]:
    """The mean squared errors of û and of Dû, by a deterministic equivalent, for scalar D.

    The random resolvent is replaced by G = 1 / (aμ + bτ + λ), where 1/a = 1 + Tr ΣG / n and
    γ/b = 1 + γ Tr Σ_D G / m. The squared error of one coordinate is then

    e = G² [λ²w² + a²μ(σ² + R)/n + b²τ(σ_D² + R_D)/m],  with R = Σ μe and R_D = Σ τe.

    This is a random-matrix approximation, whose error shrinks as n and m grow. It is too low
    when low-noise data nearly interpolate a kernel of finite rank.

    The sizes, λ and γ broadcast together, and ``noise`` is (σ, σ_D). ``m=inf`` is the physical
    oracle, and ``weight=0`` is kernel ridge regression.
    """
    n, m, ridge, weight = (np.asarray(x, float)[..., None] for x in (n, m, ridge, weight))
    mu, tau = spectrum.mu, spectrum.tau

    def total(terms: np.ndarray) -> np.ndarray:
        return (terms @ spectrum.count)[..., None]

    # The equations for 1/a and γ/b are concave, so Newton's method descends from upper bounds.
    a = 1 / (1 + total(mu) / (n * ridge))
    b = 1 / (1 + weight * total(tau) / (m * ridge))  # in units of γ
    for _ in range(100):
        G = 1 / (a * mu + b * weight * tau + ridge)
        A, B, C = a * mu * G, b * weight * tau * G, ridge * G
        mixed = total(A * B)
        J = [[total(A * A) / n, mixed / n], [mixed / m, total(B * B) / m]]
        step_a, step_b = _solve(J, [a + total(A * C) / n, b + total(B * C) / m])
        if max(np.abs(step_a - 1).max(), np.abs(step_b - 1).max()) < 1e-9:
            break
        a, b = a / step_a, b / step_b

    from_values, from_derivatives = A * a * G / n, B * b * weight * G / m
    J = [[total(x * from_values), total(x * from_derivatives)] for x in (mu, tau)]
    direct = C**2 * spectrum.energy + noise[0] ** 2 * from_values + noise[1] ** 2 * from_derivatives
    R, R_D = _solve(J, [total(mu * direct), total(tau * direct)])
    return R[..., 0], R_D[..., 0]


def crowding(
    spectrum: Spectrum, n: Numbers, m: Numbers, ridge: Numbers, weight: Numbers
) -> np.ndarray:
    """The effective dimension for each observation, N_V²/n + γN_D²/m.

    :func:`expected_errors` is exact as this tends to zero, so it sets the allowance for its error.
    """
    N_V, N_D, _ = spectrum.capacities(ridge, weight)
    return N_V**2 / n + weight * N_D**2 / m


def tune(
    spectrum: Spectrum, n: float, m: float, noise: tuple[float, float]
) -> tuple[float, float, float]:
    """The least expected squared error of û, and the λ and γ that give it.

    With ``m=inf`` the error falls as γ grows, and a very large γ is returned.
    """
    # The search is over λ and λ/γ, as multiples of σ²/n and σ_D²/m: these are best for a target
    # drawn from the kernel's Gaussian process. Below e⁻³ times them the fit only interpolates.
    oracle = np.isinf(m)

    def parameters(logs: np.ndarray) -> tuple[float, float]:
        ridge = float(np.exp(logs[0]) * noise[0] ** 2 / n)
        return ridge, 1e10 if oracle else float(ridge * m / noise[1] ** 2 / np.exp(logs[1]))

    def log_error(logs: np.ndarray) -> float:
        if not -3 <= logs.min() <= logs.max() <= 60:
            return np.inf  # SciPy's own bounds clip, which can collapse the simplex to a point
        return float(np.log(expected_errors(spectrum, n, m, *parameters(logs), noise)[0]))

    simplex = np.array([[1], [3]] if oracle else [[1, 1], [3, 1], [1, 3]])
    options = {"initial_simplex": simplex, "xatol": 0.05, "fatol": 1e-6}
    best = minimize(log_error, simplex[0], method="Nelder-Mead", options=options)
    return float(np.exp(best.fun)), *parameters(best.x)


def saturation_threshold(
    spectrum: Spectrum, n: float, noise: tuple[float, float], excess: float = 0.1
) -> float:
    """The m at which the tuned root-mean-square error is ``1 + excess`` times the oracle's.

    It is 1 if a single derivative observation is enough. It is infinite if D hides nothing, since
    the oracle then has no error.
    """
    goal = (1 + excess) ** 2 * tune(spectrum, n, np.inf, noise)[0]

    def gap(log_m: float) -> float:
        return float(np.log(tune(spectrum, n, np.exp(log_m), noise)[0] / goal))

    if gap(0.0) <= 0:
        return 1.0
    for most in 2 * np.log(n) + np.array([] if spectrum.tau.all() else [20, 80]):
        if gap(most) < 0:
            return float(np.exp(brentq(gap, 0.0, most, xtol=1e-4)))
    return np.inf
