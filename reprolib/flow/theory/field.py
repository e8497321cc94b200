"""The flow's vector field for any law with finitely many inputs, in any dimension."""

from typing import Protocol, Self

import numpy as np
from scipy.linalg import eigh
from scipy.spatial.distance import cdist

from reprolib._core.backend import Array, like, resident, to_device
from reprolib.losses import Loss


class Measure(Protocol):
    """P(x = atom) and P[y · 1{x = atom}], as a boosting forest takes them."""

    mass: Array
    total: Array


class KernelField:
    """−∇L(F) = Σⱼ k(xⱼ, ·) P[(y − mean(F(xⱼ))) 1{x = xⱼ}], for functions on atoms ``x``.

    The kernel is Matérn of half-integer order ``nu``, or Gaussian for ``nu`` = ∞. This has the
    interface of a boosting forest, so the same solvers give its flow and its influence function.
    """

    from_zero = True

    def __init__(
        self, x: np.ndarray, nu: float, length_scale: float | np.ndarray, loss: Loss
    ) -> None:
        self.loss, self.atoms, self.width = loss, len(x), len(x)
        r = cdist(x / length_scale, x / length_scale).clip(0, 1e3)
        if np.isinf(nu):
            gram = np.exp(-(r**2) / 2)
        else:  # the recurrence of Bessel's K, upwards from ν = ½ and 3/2
            t = np.sqrt(2 * nu) * r
            gram, following = np.exp(-t), np.exp(-t) * (1 + t)
            for s in range(1, int(nu) + 1):
                gram, following = following, following + t * t * gram / (4 * s * s - 1)
        self.gram = np.where(gram > 1e-100, gram, 0)  # no slow subnormal numbers

    def slowed(self, mass: np.ndarray, fastest: float) -> Self:
        """Lower to ``fastest`` each larger eigenvalue of the kernel's operator under ``mass``.

        A long flow then takes few steps. Those modes settle early on, so it ends much as before.
        """
        gram, root = self.gram, np.sqrt(mass)
        if (gram @ mass).max() > fastest:
            rates, axes = eigh(root * gram * root[:, None], subset_by_value=(fastest, np.inf))
            modes = (gram * root) @ axes / rates
            self.gram = gram - modes * (rates - fastest) @ modes.T
        return self

    def __call__(self, F: Array, data: Measure) -> Array:
        residual = to_device(data.total) - to_device(data.mass) * self.loss.mean(to_device(F))
        return like(residual @ resident(self.gram, residual), F)

    def adjoint(self, F: Array, data: Measure, v: Array) -> tuple[Array, float]:
        """The gradient of ⟨v, field⟩ in each atom's residual sum, and in its mass."""
        return v @ resident(self.gram, v), 0.0
