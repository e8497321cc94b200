"""Mother kernels K, which turn a distance d and a bandwidth h into K(d / h)."""

from collections.abc import Callable
from types import ModuleType
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from reprolib._core.backend import Array, Numbers, fused, like, to_host
from reprolib._core.validation import check_choice

SmootherLike: TypeAlias = str | Callable[[np.ndarray], ArrayLike]

# The four of Remark 13. Each gives gain · K(d / h) from d² and h², in one pass over memory.


@fused
def _gaussian(xp: ModuleType, d2: Array, h2: Array, gain: Array) -> Array:
    return gain * xp.exp(d2 / -h2)


@fused
def _laplace(xp: ModuleType, d2: Array, h2: Array, gain: Array) -> Array:
    return gain * xp.exp(-xp.sqrt(d2 / h2))


@fused
def _box(xp: ModuleType, d2: Array, h2: Array, gain: Array) -> Array:
    return gain * (d2 < h2)


@fused
def _epanechnikov(xp: ModuleType, d2: Array, h2: Array, gain: Array) -> Array:
    return 0.75 * gain * xp.maximum(1.0 - d2 / h2, 0.0)


_FORMULAS = {"gaussian": _gaussian, "laplace": _laplace, "box": _box, "epanechnikov": _epanechnikov}
SMOOTHERS = tuple(_FORMULAS)


class Smoother:
    """A mother kernel, by name or as a function of NumPy arrays of t ≥ 0. Calling it gives K(t).

    ``"gaussian"`` is exp(−t²), ``"laplace"`` is exp(−t), ``"box"`` is 1 for t < 1, and
    ``"epanechnikov"`` is ¾(1 − t²) for t < 1.
    """

    def __init__(self, kernel: SmootherLike) -> None:
        kernel = kernel.kernel if isinstance(kernel, Smoother) else kernel
        self.kernel: SmootherLike = kernel
        self.name = None if callable(kernel) else check_choice("smoother", kernel, SMOOTHERS)

    def __repr__(self) -> str:
        return f"Smoother({self.kernel!r})"

    def __call__(self, t: Array) -> Array:
        return self.weigh(t * t, 1.0, 1.0)

    def weigh(self, d2: Array, h2: Numbers, gain: Numbers) -> Array:
        """gain · K(d / h), from the squares of d and h."""
        if isinstance(self.kernel, str):
            return _FORMULAS[self.kernel](d2, h2, gain)
        t = np.sqrt(to_host(d2 / h2))
        try:
            values = np.asarray(self.kernel(t), dtype=float)
        except (TypeError, ValueError) as error:
            raise TypeError(f"smoother must accept an array of distances: {error}") from error
        if values.shape != t.shape or not np.isfinite(values).all():
            raise ValueError("smoother must return one finite number for each distance")
        return gain * like(values, d2)

    def peak(self) -> float:
        """The supremum of K, searched for on a grid."""
        return float(self(np.r_[0.0, np.geomspace(1e-6, 1e6, 1201)]).max())
