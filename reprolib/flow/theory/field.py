"""The flow's vector field for any law with finitely many inputs, in any dimension."""

from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from reprolib._core.backend import Array, like, to_device
from reprolib.losses import Loss


class KernelField:
    """−∇L(F) = Σⱼ k(xⱼ, ·) P[(y − mean(F(xⱼ))) 1{x = xⱼ}], for functions on atoms ``x``.

    The kernel is Matérn of half-integer order ``nu``, or Gaussian for ``nu`` = ∞. This has the
    interface of a boosting forest, so the same solvers give its flow and its influence function.
    """

    from_zero = True

    def __init__(self, x: np.ndarray, nu: float, length_scale: Any, loss: Loss) -> None:
        self.loss, self.atoms, self.width = loss, len(x), len(x)
        r = cdist(x / length_scale, x / length_scale).clip(0, 1e3)
        if np.isinf(nu):
            gram = np.exp(-(r**2) / 2)
        else:  # the recurrence of Bessel's K, upwards from ν = ½ and 3/2
            t = np.sqrt(2 * nu) * r
            gram, following = np.exp(-t), np.exp(-t) * (1 + t)
            for s in range(1, int(nu) + 1):
                gram, following = following, following + t * t * gram / (4 * s * s - 1)
        self.gram = to_device(np.where(gram > 1e-100, gram, 0))  # no slow subnormal numbers

    def __call__(self, F: Any, data: Any) -> Array:
        data = data.on_device()
        return like((data.total - data.mass * self.loss.mean(to_device(F))) @ self.gram, F)

    def adjoint(self, F: Array, data: Any, v: Array) -> tuple[Array, Any]:
        """The gradient of ⟨v, field⟩ in each atom's residual sum, and in its mass."""
        return v @ self.gram, 0.0
