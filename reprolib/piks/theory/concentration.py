"""The random terms of the error decomposition (Lemma A.4), and the bounds on them."""

from typing import NamedTuple

import numpy as np

from reprolib._core import linalg
from reprolib._core.backend import Array, namespace, to_device
from reprolib.piks.theory.features import Moments
from reprolib.piks.theory.spectrum import Numbers
from reprolib.piks.theory.torus import TorusModel


class Deviations(NamedTuple):
    """One entry for each replicate. Below, A = Σ_γ + λ and Â is its empirical version."""

    inverse: Array  #: Δ_Σ,1 = ‖A^(1/2) Â^(−1/2)‖
    one_sided: Array  #: Δ_Σ,2 = ‖A^(−1/2) (A − Â)‖
    two_sided: Array  #: Δ_Σ,3 = ‖A^(−1/2) (A − Â) A^(−1/2)‖
    response: Array  #: Δ_V, the norm of A^(−1/2) times the deviation of V_γ


def deviations(
    model: TorusModel, values: Moments, derivatives: Moments, ridge: float, weight: float
) -> Deviations:
    """The four deviation terms, for batches of empirical moments."""
    xp = namespace(values.covariance)
    eigenvalues = to_device(model.spectrum.mu + weight * model.spectrum.tau)
    root = xp.sqrt(eigenvalues + ridge)
    empirical = values.covariance + weight * derivatives.covariance
    one_sided = (xp.diag(eigenvalues) - empirical) / root[:, None]
    inverse = root[:, None] * linalg.inverse(empirical + ridge * xp.eye(len(root))) * root
    response = values.response + weight * derivatives.response
    response = (response - eigenvalues * to_device(model.target)) / root

    def norm(symmetric: Array) -> Array:
        return xp.abs(xp.linalg.eigvalsh(symmetric)).max(axis=-1)

    return Deviations(
        xp.sqrt(norm(inverse)),
        xp.sqrt(norm(one_sided @ one_sided.swapaxes(-1, -2))),
        norm(one_sided / root),
        xp.sqrt((response**2).sum(axis=-1)),
    )


def least_ridge(size: Numbers, kappa: float, delta: float) -> Numbers:
    """36 κ² log(size/δ) / size: the least λ, or λ/γ, for Lemma A.5. The paper has no κ²."""
    return 36 * kappa**2 * np.log(size / delta) / size


def capacities(model: TorusModel, ridge: Numbers, weight: Numbers) -> tuple[np.ndarray, ...]:
    """N_V, N_D and B from the model's matrices, which need not commute."""
    ridge, weight = (np.asarray(x, float)[..., None, None] for x in (ridge, weight))
    Sigma, Sigma_D, w = model.values.covariance, model.derivatives.covariance, model.target
    inverse = np.linalg.inv(Sigma + weight * Sigma_D + ridge * np.eye(len(w)))
    return tuple(
        np.sqrt((inverse * other).sum(axis=(-2, -1))) for other in (Sigma, Sigma_D, np.outer(w, w))
    )


def bernstein(size: Numbers, largest: Numbers, spread: Numbers, delta: float) -> Numbers:
    """With probability 1 − δ, a mean of centred vectors has at most this norm.

    ``largest`` bounds each vector's norm (β), and ``spread`` its root mean square (σ).
    """
    share = np.log(2 / delta) / size
    return 2 * largest * share + spread * np.sqrt(2 * share)


def response_bound(
    model: TorusModel,
    n: Numbers,
    m: Numbers,
    ridge: Numbers,
    weight: Numbers,
    delta: float,
    printed: bool = False,
) -> Numbers:
    """Lemma A.7's bound on Δ_V, with β = 2Lκ/√λ and σ = LN. As ``printed``, σ = LκN."""
    channels, parts = (model.values, model.derivatives), []
    for channel, size, N in zip(channels, (n, m), capacities(model, ridge, weight), strict=False):
        spread = channel.limit * N * (channel.kappa if printed else 1)
        largest = 2 * channel.limit * channel.kappa / np.sqrt(ridge)
        parts.append(bernstein(size, largest, spread, delta))
    return parts[0] + weight * parts[1]


def covariance_bound(
    model: TorusModel, n: Numbers, m: Numbers, ridge: Numbers, weight: Numbers, delta: float
) -> Numbers:
    """Lemma A.8's bound on Δ_Σ,2, with β = 2κ²/√λ and σ = 2κN."""
    kappas = model.values.kappa, model.derivatives.kappa
    parts = [
        bernstein(size, 2 * kappa**2 / np.sqrt(ridge), 2 * kappa * N, delta)
        for kappa, size, N in zip(kappas, (n, m), capacities(model, ridge, weight), strict=False)
    ]
    return parts[0] + weight * parts[1]
