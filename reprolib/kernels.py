"""Kernels. Calling one on points (..., n, p) and (..., m, p) gives (..., n, m)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from reprolib._core.backend import Array, fused, like, namespace
from reprolib._core.memory import require_memory
from reprolib._core.validation import check_count, check_flag, check_number, finite_array
from reprolib.operators import ConstantComponents, identity


class Kernel(BaseEstimator):
    """k(x, x′) = variance · profile(r²), with r = ‖(x − x′) / length_scale‖."""

    length_scale: ArrayLike
    variance: float

    def profile(self, squared_distance: Array) -> Array:
        raise NotImplementedError

    def scales(self, dimension: int) -> np.ndarray:
        """The length scale of each of ``dimension`` inputs."""
        return _for_each_input("length_scale", self.length_scale, dimension)

    def __call__(self, X: Array, Z: Array | None = None) -> Array:
        variance = check_number("variance", self.variance, above=0)
        Z = X if Z is None else Z
        scales = like(self.scales(X.shape[-1]), X)
        return variance * self.profile(squared_distances(X / scales, Z / scales))


def _for_each_input(name: str, given: ArrayLike, dimension: int) -> np.ndarray:
    """A positive length for each input, from one number or from as many."""
    lengths = np.asarray(given)
    if lengths.shape not in ((), (dimension,)):
        raise ValueError(
            f"{name} must be one number, or one for each of the {dimension} inputs; "
            f"got shape {lengths.shape}"
        )
    extremes = [lengths.min(), lengths.max()] if lengths.dtype.kind == "f" else lengths.ravel()
    for length in np.asarray(extremes).tolist():
        check_number(name, length, above=0)
    return np.full(dimension, lengths, dtype=float)


def squared_distances(X: Array, Z: Array) -> Array:
    """‖x − z‖² from differences, which unlike x² + z² − 2xz is exact at coincident points."""
    if namespace(X) is np and X.ndim == Z.ndim == 2:
        from scipy.spatial.distance import cdist

        return cdist(X, Z, "sqeuclidean")
    pairs = [side for j in range(X.shape[-1]) for side in (X[..., j, None], Z[..., None, :, j])]
    total = namespace(X).zeros(())
    for first in range(0, len(pairs), 16):  # eight columns for each pass over the result
        total = _add_squares(total, *pairs[first : first + 16])
    return total


@fused
def _add_squares(xp: ModuleType, total: Array, *pairs: Array) -> Array:
    for x, z in zip(pairs[::2], pairs[1::2], strict=True):
        total = total + xp.square(x - z)
    return total


@dataclass(eq=False, repr=False)
class Gaussian(Kernel):
    """k = variance · exp(−r² / 2)."""

    length_scale: ArrayLike = 1.0
    variance: float = 1.0

    def profile(self, squared_distance: Array) -> Array:
        return namespace(squared_distance).exp(-0.5 * squared_distance)


@dataclass(eq=False, repr=False)
class Matern(Kernel):
    """The Matérn kernel of half-integer order ν = s + ½, from ½ to 9/2.

    With t = √(2ν) r, k = variance · e⁻ᵗ Σᵢ (2t)ⁱ s! (2s − i)! / ((2s)! i! (s − i)!).
    """

    nu: float = 2.5
    length_scale: ArrayLike = 1.0
    variance: float = 1.0

    def degree(self) -> int:
        """s = ν − ½, the number of derivatives that the kernel's functions have."""
        if self.nu not in (0.5, 1.5, 2.5, 3.5, 4.5):
            raise ValueError(f"nu must be 0.5, 1.5, 2.5, 3.5 or 4.5; got {self.nu!r}")
        return int(self.nu)

    def profile(self, squared_distance: Array) -> Array:
        xp, s = namespace(squared_distance), self.degree()
        t = xp.sqrt(2 * self.nu * squared_distance)
        polynomial = 0.0
        for i in range(s, -1, -1):
            polynomial = polynomial * t + 2**i * math.comb(s, i) / math.perm(2 * s, i)
        return polynomial * xp.exp(-t)


@dataclass(eq=False, repr=False)
class PeriodicMatern(BaseEstimator):
    """The Matérn kernel of a torus, on finitely many integer frequencies k.

    k(x, x′) = variance · Σₖ μₖ cos(2π k·(x − x′) / period), with μₖ = (1 + ‖k‖²)^(−smoothness).
    Its functions are those of the Sobolev space of that smoothness, cut to these frequencies.

    Parameters
    ----------
    smoothness : float
        The exponent s. Without the cut, an operator of order q on p inputs needs s > p/2 + q.
    cutoff : int
        The sum runs over every k whose entries are at most this in size.
    frequencies : array of shape (F, p), optional
        Replaces ``cutoff``: the sum runs over 0, and over k and −k for each row. A row that is
        repeated counts again.
    sines : bool
        If false, the sine features are left out, so that each row adds
        2μₖ cos(2π k·x) cos(2π k·x′). That kernel holds even functions only.
    period : float or array of shape (p,)
        The period of each input, in the data's own units.
    variance : float
        A factor on the whole kernel.
    """

    smoothness: float = 4.0
    cutoff: int = 7
    frequencies: ArrayLike | None = None
    sines: bool = True
    period: ArrayLike = 1.0
    variance: float = 1.0

    def spectrum(self, dimension: int) -> tuple[np.ndarray, np.ndarray]:
        """Frequencies (1 + F, p), zero and then one of each pair ±k, and their variance · μₖ."""
        smoothness = check_number("smoothness", self.smoothness, above=0)
        variance = check_number("variance", self.variance, above=0)
        if self.frequencies is None:
            cutoff = check_count("cutoff", self.cutoff)
            side = 2 * cutoff + 1
            require_memory(
                3 * dimension * min(side**dimension, 10**30),
                f"a lattice of {side}^{dimension} frequencies",
                "lower cutoff, or list the frequencies",
                host=True,
            )
            lattice = np.indices((side,) * dimension).reshape(dimension, -1).T - cutoff
            k = lattice[len(lattice) // 2 :]
        else:
            k = finite_array("frequencies", self.frequencies)
            if k.shape[1] != dimension or (k % 1).any() or not k.any(axis=1).all():
                raise ValueError(f"frequencies must be non-zero rows of {dimension} whole numbers")
            k = np.vstack([np.zeros(dimension), k])
        return k, variance * (1.0 + (k * k).sum(axis=1)) ** -smoothness

    def rank(self, dimension: int) -> int:
        """The number of features."""
        pairs = len(self.spectrum(dimension)[0]) - 1
        return 1 + (2 if check_flag("sines", self.sines) else 1) * pairs

    def features(self, X: Array, components: ConstantComponents | None = None) -> Array:
        """Dφ(X), of shape (components, ..., n, rank), where k(x, x′) = φ(x)·φ(x′).

        The features are the constant, the cosines and then the sines. ``components`` comes from
        :meth:`reprolib.operators.Operator.components`, and is the identity by default.
        """
        return self.feature_map(X, components)(X)

    def feature_map(
        self, X: Array, components: ConstantComponents | None
    ) -> Callable[[Array], Array]:
        """:meth:`features` as a function of points like X, with its constants placed once."""
        xp, dimension = namespace(X), X.shape[-1]
        k, mu = self.spectrum(dimension)
        sines = check_flag("sines", self.sines)
        omega = 2 * np.pi * k / _for_each_input("period", self.period, dimension)
        # D multiplies exp(iω·x) by its symbol Σₐ cₐ (iω)ᵃ.
        symbols = np.sqrt(np.where(k.any(axis=1), 2 * mu, mu)) * [
            sum(c * 1j ** sum(a) * np.prod(omega**a, axis=1) for a, c in component)
            for component in components or identity(dimension)
        ]
        omega, reals, imaginaries = (like(a, X) for a in (omega, symbols.real, symbols.imag))

        def features(points: Array) -> Array:
            phase = points @ omega.T
            cosine, sine = xp.cos(phase), xp.sin(phase)
            rows = []
            for real, imaginary in zip(reals, imaginaries, strict=True):
                parts = [real * cosine - imaginary * sine]
                if sines:
                    parts.append((real * sine + imaginary * cosine)[..., 1:])
                rows.append(xp.concatenate(parts, axis=-1))
            return xp.stack(rows)

        return features

    def __call__(self, X: Array, Z: Array | None = None) -> Array:
        left = self.features(X)[0]
        return left @ (left if Z is None else self.features(Z)[0]).swapaxes(-1, -2)


AnyKernel: TypeAlias = Kernel | PeriodicMatern
