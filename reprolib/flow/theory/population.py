"""The flow on unlimited data, and the Gaussian limit of its fluctuations, by quadrature.

Quadrature replaces X by a variable on N nodes xⱼ with masses mⱼ, so that every function is a
constant plus Σⱼ cⱼ k(xⱼ, ·). The empirical process then has 2N independent parts: the noise in Y
at each node, and the count there. The limit is linear in these, and its coefficients are its
*loadings*: the covariance of two values is the inner product of their loadings.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.special import expit, logit

from reprolib._core.integrate import gauss_legendre
from reprolib._core.validation import check_choice
from reprolib.flow.theory.perturbation import Numbers, linearised_path


@dataclass(frozen=True)
class Population:
    """X uniform on [0, 1] and E[Y | X] = regression(X), with a Gaussian kernel.

    Under the ``"squared"`` loss, Y has standard deviation ``noise`` given X. Under the
    ``"logistic"`` loss it is 0 or 1. The kernel's diagonal is ``kappa_squared``.
    """

    regression: Callable[[np.ndarray], np.ndarray]
    loss: str = "squared"
    noise: float = 0.5
    length_scale: float = 0.2
    kappa_squared: float = 1.0
    n_nodes: int = 64

    def __post_init__(self) -> None:
        check_choice("loss", self.loss, ("squared", "logistic"))

    def kernel(self, x: Numbers, z: Numbers) -> np.ndarray:
        """The matrix of k(x, z), for two lists of numbers."""
        gaps = np.subtract.outer(x, z)
        return self.kappa_squared * np.exp(-(gaps**2) / 2 / self.length_scale**2)

    def quadrature(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Nodes and their masses, with the mean and the variance of Y at each."""
        nodes, masses = gauss_legendre(self.n_nodes)
        mean = self.regression(nodes)
        variance = (
            mean * (1 - mean) if self.loss == "logistic" else np.full_like(mean, self.noise**2)
        )
        return nodes, masses, mean, variance

    def parts(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The 2N parts of a sample's empirical process: its linearisation is loadings @ parts.

        Each row is shared among the nodes by Lagrange's polynomials, so that the parts have the
        limit's covariance at every n.
        """
        nodes, masses, _, variance = self.quadrature()
        degrees = np.arange(self.n_nodes)
        rows, at_nodes = (legvander(2 * z - 1, degrees[-1]) for z in (x, nodes))
        sums = np.stack([y - self.regression(x), np.ones_like(x)]) @ rows
        noise, counts = (sums * (2 * degrees + 1)) @ at_nodes.T * np.sqrt(masses / len(x))
        return np.append(noise / np.sqrt(variance), counts - np.sqrt(len(x) * masses))

    def kurtosis(self, loadings: np.ndarray) -> np.ndarray:
        """E ψ⁴ / (E ψ²)², for one row's influence ψ on quantities with these loadings (..., 2N).

        At each node ψ = a ε + b, where ε is the standardised noise in Y.
        """
        _, masses, mean, variance = self.quadrature()
        a, b = np.split(loadings, 2, axis=-1) / np.sqrt(masses)
        third, fourth = np.zeros_like(mean), np.full_like(mean, 3.0)
        if self.loss == "logistic":
            third, fourth = (1 - 2 * mean) / np.sqrt(variance), 1 / variance - 3
        moment = fourth * a**4 + 4 * third * a**3 * b + 6 * (a * b) ** 2 + b**4
        return moment @ masses / (loadings**2).sum(axis=-1) ** 2


@dataclass(frozen=True)
class GaussianLimit:
    """A path of functions Fₜ, and the limit of √n (Fⁿₜ − Fₜ).

    ``coefficients`` (times, 1 + N) are those of the constant and of the nodes' kernel sections.
    ``coefficient_loadings`` (times, 1 + N, 2N) are their loadings.
    """

    population: Population
    nodes: np.ndarray
    coefficients: np.ndarray
    coefficient_loadings: np.ndarray

    def _basis(self, z: Numbers) -> np.ndarray:
        return np.column_stack([np.ones(len(z)), self.population.kernel(z, self.nodes)])

    def values(self, z: Numbers) -> np.ndarray:
        """Fₜ(z), of shape (times, points)."""
        return self.coefficients @ self._basis(z).T

    def loadings(self, z: Numbers) -> np.ndarray:
        """The loadings (times, points, 2N) of the limit at ``z``."""
        return self._basis(z) @ self.coefficient_loadings

    def sd(self, z: Numbers) -> np.ndarray:
        """The limit's standard deviation (times, points) at ``z``."""
        return np.linalg.norm(self.loadings(z), axis=-1)

    def mean_square_norm(self) -> np.ndarray:
        """The limit's mean square norm (times,) in the kernel's space, less any constant."""
        loadings = self.coefficient_loadings[:, 1:]
        gram = self.population.kernel(self.nodes, self.nodes)
        return (loadings * (gram @ loadings)).sum(axis=(1, 2))


def covariance(loadings: np.ndarray) -> np.ndarray:
    """The covariance matrix of quantities with these loadings (..., parts), flattened."""
    flat = loadings.reshape(-1, loadings.shape[-1])
    return flat @ flat.T


def population_flow(
    population: Population,
    times: Numbers,
    *,
    centred: bool = False,
    hessian_sign: float = -1.0,
    operator_noise: bool = True,
) -> tuple[GaussianLimit, GaussianLimit]:
    """The flow and its time derivative, each with the limit law of Theorems 3.2 and 3.3.

    ``centred`` starts from the sample's best constant, as ``standardize=True`` does, and not from
    zero. The other options give wrong laws, for controls. ``hessian_sign`` is the factor on the
    Hessian in equation (17). Without ``operator_noise`` the noise keeps its value at F = 0, which
    under squared loss drops the fluctuation of B.
    """
    nodes, masses, mean, variance = population.quadrature()
    logistic = population.loss == "logistic"
    basis = np.column_stack([np.ones_like(nodes), population.kernel(nodes, nodes)])

    def fitted(c: np.ndarray) -> np.ndarray:
        return expit(basis @ c) if logistic else basis @ c

    def curvature(c: np.ndarray) -> np.ndarray:
        return fitted(c) * (1 - fitted(c)) if logistic else np.ones_like(nodes)

    def residual_loadings(residual: np.ndarray) -> np.ndarray:
        """Of √n (Pₙ − P)[(y − fitted) 1{x = xⱼ}], for each node j."""
        counts = np.diag(np.sqrt(masses)) - np.outer(masses, np.sqrt(masses))
        return np.hstack([np.diag(np.sqrt(masses * variance)), residual[:, None] * counts])

    def keep_constant(velocity: np.ndarray) -> np.ndarray:
        return np.insert(velocity, 0, 0.0, axis=0)

    start, start_loadings = np.zeros(1 + len(nodes)), np.zeros((1 + len(nodes), 2 * len(nodes)))
    if centred:
        start[0] = logit(masses @ mean) if logistic else masses @ mean
        start_loadings[0] = residual_loadings(mean).sum(axis=0) / curvature(start)[0]
    path = linearised_path(
        lambda c: keep_constant(masses * (mean - fitted(c))),
        lambda c: keep_constant(hessian_sign * (masses * curvature(c))[:, None] * basis),
        lambda c: keep_constant(residual_loadings(mean - fitted(c * operator_noise))),
        start,
        start_loadings,
        times,
    )
    return (
        GaussianLimit(population, nodes, path.x, path.y),
        GaussianLimit(population, nodes, path.x_velocity, path.y_velocity),
    )


def moment_constants(population: Population) -> tuple[float, float, float]:
    """The constants of the bound after Theorem 3.3: the variances of B and of C, and ‖C‖².

    The variances are P[k(x, x)²] − ‖B‖² and P[y² k(x, x)] − ‖C‖², with the Hilbert-Schmidt norm
    ‖B‖² = E k(X, X′)², and ‖C‖² = E Y Y′ k(X, X′) for an independent copy (X′, Y′).
    """
    nodes, masses, mean, variance = population.quadrature()
    gram = population.kernel(nodes, nodes)
    b_norm, c_norm = masses @ gram**2 @ masses, (masses * mean) @ gram @ (masses * mean)
    b_variance = masses @ gram.diagonal() ** 2 - b_norm
    c_variance = masses @ ((mean**2 + variance) * gram.diagonal()) - c_norm
    return float(b_variance), float(c_variance), float(c_norm)
