"""The estimator in a finite feature space, where the operators of Appendix A are matrices."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

from reprolib._core import linalg
from reprolib._core.backend import Array, Numbers, namespace, to_device, to_host

Streams = Sequence[np.random.Generator]


class Moments(NamedTuple):
    """(Σ, V) or (Σ_D, V_D), empirical or exact, with shapes (..., p, p) and (..., p)."""

    covariance: Array
    response: Array


def empirical_moments(features: Array, observed: Array) -> Moments:
    """Average over n points, and sum over c components.

    ``features`` has shape (..., n, c, p) and ``observed`` (..., n, c). For values, c is 1.
    """
    features, observed = to_device(features), to_device(observed)
    *batch, n, c, p = features.shape
    rows = features.reshape(*batch, n * c, p)
    response = observed.reshape(*batch, 1, n * c) @ rows
    return Moments(rows.swapaxes(-1, -2) @ rows / n, response[..., 0, :] / n)


def solve(values: Moments, derivatives: Moments, ridge: Numbers, weight: Numbers) -> Array:
    """w = (Σ + γΣ_D + λ)⁻¹(V + γV_D), of shape (..., p).

    Empirical moments give the estimator (Lemma A.1) and exact ones its population version
    (Lemma A.3). Empirical values with exact derivatives give the physical oracle (Section A.8).
    ``ridge`` and ``weight`` are numbers, or arrays that broadcast with the leading axes.
    """
    right = values.response + to_device(weight)[..., None] * derivatives.response
    return _divide(right[..., None], values, derivatives, ridge, weight)[..., 0]


def _divide(
    right: Array, values: Moments, derivatives: Moments, ridge: Numbers, weight: Numbers
) -> Array:
    """(Σ + γΣ_D + λ)⁻¹ times ``right``, of shape (..., p, columns)."""
    xp = namespace(values.covariance)
    matrix = values.covariance + to_device(weight)[..., None, None] * derivatives.covariance
    matrix = matrix + to_device(ridge)[..., None, None] * xp.eye(matrix.shape[-1])
    # A unit diagonal keeps a huge γ from swamping the directions that D does not see.
    scale = xp.diagonal(matrix, axis1=-2, axis2=-1)[..., None] ** -0.5
    matrix *= scale
    matrix *= scale.swapaxes(-1, -2)
    return scale * linalg.solve(matrix, scale * right)


@dataclass
class Channel:
    """One kind of observation, of values or of derivatives, at nodes drawn at random.

    The noise is ``±noise`` with equal chances, so the data are bounded, as (A3) requires. The
    moments of a sample depend only on how often each node and each sign was drawn. Drawing
    those counts is an exact simulation whose cost does not grow with the sample size.
    """

    nodes: np.ndarray  #: (g, d)
    probabilities: np.ndarray  #: (g,)
    features: np.ndarray  #: (g, c, p): φ or Dφ at the nodes, with c components
    target: np.ndarray  #: (p,): the coordinates of the true function
    noise: float

    def __post_init__(self) -> None:
        self.signal = self.features @ self.target
        rows = self.features * np.sqrt(self.probabilities)[:, None, None]
        rows = rows.reshape(-1, len(self.target))
        self.covariance = rows.T @ rows

    @property
    def kappa(self) -> float:
        """κ of (A3): the largest norm of a feature."""
        return float(np.sqrt((self.features**2).sum(axis=(1, 2)).max()))

    @property
    def limit(self) -> float:
        """L of (A3): the largest norm of an observation."""
        return float(np.linalg.norm(np.abs(self.signal) + self.noise, axis=1).max())

    def exact(self) -> Moments:
        """The population moments."""
        return Moments(to_device(self.covariance), to_device(self.covariance @ self.target))

    def scatter(self, coordinates: np.ndarray) -> np.ndarray:
        """The covariance of one observation's features times its residual from ``coordinates``."""
        residuals = self.signal - self.features @ coordinates
        pulls = np.einsum("gcp,gc->gp", self.features, residuals)
        pulls = pulls - self.probabilities @ pulls
        return pulls.T * self.probabilities @ pulls + self.noise**2 * self.covariance

    def _counts(self, rng: np.random.Generator, size: float) -> tuple[np.ndarray, np.ndarray]:
        """How often each node is drawn, and how often each component's noise is positive."""
        if not 1 <= size < 2**63:
            raise ValueError(f"size must be at least 1 and below 2**63; got {size!r}")
        counts = rng.multinomial(int(size), self.probabilities)
        return counts, rng.binomial(counts[:, None], 0.5, self.signal.shape)

    def _covariances(self, shares: Array) -> Array:
        _, c, p = self.features.shape
        rows = to_device(self.features).reshape(-1, p)
        return (rows.T * namespace(shares).repeat(shares, c, axis=1)[:, None, :]) @ rows

    def sample(self, rngs: Streams, size: float) -> Moments:
        """The moments of ``size`` observations, with one replicate for each generator."""
        drawn = [self._counts(rng, size) for rng in rngs]
        counts, positive = (np.array(part) for part in zip(*drawn, strict=True))
        signs = positive - (counts[..., None] - positive)
        sums = counts[..., None] * self.signal + self.noise * signs
        rows = to_device(self.features).reshape(-1, len(self.target))
        response = to_device(sums.reshape(len(rngs), -1) / int(size)) @ rows
        return Moments(self._covariances(to_device(counts / int(size))), response)

    def observations(self, rng: np.random.Generator, size: int) -> tuple[np.ndarray, np.ndarray]:
        """The points (size, d) and data (size, c) that ``sample`` sums, given the same stream."""
        counts, positive = self._counts(rng, size)
        node = np.repeat(np.arange(len(counts)), counts)
        visit = np.arange(size) - (np.cumsum(counts) - counts)[node]
        signs = np.where(visit[:, None] < positive[node], 1, -1)
        return self.nodes[node], self.signal[node] + self.noise * signs

    def squared_norm(self, coordinates: Array) -> Array:
        """The mean square of u, or of Du, for coordinates of shape (..., p)."""
        return ((coordinates @ to_device(self.covariance)) * coordinates).sum(axis=-1)

    def squared_error(self, coordinates: Array) -> Array:
        """The mean square of the difference from the target."""
        return self.squared_norm(coordinates - to_device(self.target))


def large_sample_law(
    values: Channel, derivatives: Channel, n: float, m: float, ridge: float, weight: float
) -> tuple[np.ndarray, np.ndarray]:
    """The population solution, and the estimator's covariance about it to first order.

    With A = Σ + γΣ_D + λ and S each channel's scatter, that is A⁻¹(S_V/n + γ²S_D/m)A⁻¹.
    """
    w = to_host(solve(values.exact(), derivatives.exact(), ridge, weight))
    A = values.covariance + weight * derivatives.covariance + ridge * np.eye(len(w))
    scatter = values.scatter(w) / n + weight**2 * derivatives.scatter(w) / m
    return w, np.linalg.solve(A, np.linalg.solve(A, scatter).T)


def errors_given_inputs(
    channels: tuple[Channel, Channel],
    moments: tuple[Moments, Moments],
    n: float,
    m: float,
    ridge: float,
    weight: float,
) -> np.ndarray:
    """The squared errors of û and of Dû, averaged exactly over the noise: (2, replicates).

    The pairs are for the values and the derivatives. With G = (Σ̂ + γΣ̂_D + λ)⁻¹ from the samples'
    ``moments``, the second moment of ŵ − w* is G (λ² w* ⊗ w* + σ²Σ̂/n + γ²σ_D²Σ̂_D/m) G.
    """
    (values, derivatives), w = channels, to_device(channels[0].target)
    middle = ridge**2 * w[:, None] * w + values.noise**2 / n * moments[0].covariance
    middle = middle + (weight * derivatives.noise) ** 2 / m * moments[1].covariance
    G = _divide(namespace(w).eye(len(w)), *moments, ridge, weight)
    second = G @ middle @ G
    return np.array([to_host((second * to_device(x.covariance)).sum((-2, -1))) for x in channels])


def fit_both_ways(
    estimator: BaseEstimator,
    values: Channel,
    derivatives: Channel,
    rng: np.random.Generator,
    n: int,
    m: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Predictions at the nodes from one sample: by ``estimator``, and by the fast simulation.

    ``estimator`` is a ``PIKSRegressor``, which is fitted here and supplies λ and γ.
    """
    twin = deepcopy(rng)
    (X, y), (Z, d) = values.observations(rng, n), derivatives.observations(rng, m)
    estimator.fit(X, y[:, 0], derivatives=d, derivative_points=Z)
    moments = values.sample([twin], n), derivatives.sample([twin], m)
    w = solve(*moments, estimator.ridge_, estimator.derivative_weight_)[0]
    return estimator.predict(values.nodes), values.features[:, 0] @ to_host(w)
