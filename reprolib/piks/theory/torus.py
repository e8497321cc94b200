"""A periodic Matérn model with finitely many frequencies, for simulation."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from reprolib._core.backend import Array, namespace, to_device
from reprolib._core.memory import require_memory
from reprolib._core.validation import check_count, check_number
from reprolib.piks.theory.features import Channel
from reprolib.piks.theory.lattice import Terms, symbols
from reprolib.piks.theory.spectrum import sobolev_spectrum


@dataclass
class _GridChannel(Channel):
    """A channel on a regular grid, whose features are multiples of cas(2πk·x): moments by FFT."""

    frequencies: np.ndarray  # (p, d)
    scales: np.ndarray  # (c, p)

    @cached_property
    def _shape(self) -> tuple[int, ...]:
        dimension = self.nodes.shape[1]
        return (round(len(self.nodes) ** (1 / dimension)),) * dimension

    @cached_property
    def _pairs(self) -> list[np.ndarray]:
        """Where the differences and the sums of two frequencies lie in the transform."""
        k = self.frequencies
        pairs = k[:, None] - k, k[:, None] + k
        return [np.ravel_multi_index(tuple(x.T), self._shape, mode="wrap") for x in pairs]

    def _covariances(self, shares: Array) -> Array:
        # cas(a) cas(b) = cos(a − b) + sin(a + b)
        xp, axes = namespace(shares), tuple(range(-len(self._shape), 0))
        F = xp.fft.fftn(shares.reshape(-1, *self._shape), axes=axes).reshape(len(shares), -1)
        difference, total = (to_device(index, np.int64) for index in self._pairs)
        products = xp.take(F.real, difference, axis=1) - xp.take(F.imag, total, axis=1)
        return products * to_device(self.scales.T @ self.scales)


class TorusModel:
    """The kernel Σ μ_k cos 2πk·(x − x′), with μ_k = variance · (1 + ‖k‖²)⁻ˢ, on the torus.

    The features are √μ_k cas(2πk·x), where cas = cos + sin. Inputs are uniform on a grid fine
    enough that Σ and Σ_D equal those of the uniform law. The target is that of
    :func:`torus_spectrum`, and does not depend on ``variance``.

    D is the Laplacian (``order`` 2) or the gradient (1) in the leading ``axes``, and ``noise`` is
    (σ, σ_D). Frequencies reach ``cutoff`` along each axis or, with ``ball``, in length. The grid
    has ``side`` nodes along an axis. The default, 4 · ``cutoff`` + 1, also gives the features the
    fourth moments of the uniform law. The model holds its ``spectrum``, the coordinates of its
    ``target``, and a :class:`Channel` for each of ``values`` and ``derivatives``.

    Any other ``operator`` may take D's place. Its null space then has ``axes`` dimensions fewer
    than the torus, which sets the target's roughness there.
    """

    def __init__(
        self,
        dimension: int,
        smoothness: float,
        axes: int,
        order: int = 2,
        *,
        cutoff: int = 5,
        ball: bool = False,
        noise: tuple[float, float] = (1.0, 1.0),
        variance: float = 1.0,
        side: int | None = None,
        operator: Terms | None = None,
    ) -> None:
        dimension, cutoff = check_count("dimension", dimension), check_count("cutoff", cutoff)
        axes = check_count("axes", axes, at_least=0, at_most=dimension)
        order = check_count("order", order, at_most=2)
        variance = check_number("variance", variance, above=0)
        side = check_count("side", side or 4 * cutoff + 1, at_least=2 * cutoff + 1)
        size = (dimension + 3) * float(side * (2 * cutoff + 1)) ** dimension
        require_memory(size, "the table of features", "lower cutoff or side", host=True)

        k = np.array(list(product(range(-cutoff, cutoff + 1), repeat=dimension)))
        k = k[(k**2).sum(axis=1) <= cutoff**2] if ball else k
        seen, unseen = (k[:, :axes] ** 2).sum(axis=1), (k[:, axes:] ** 2).sum(axis=1)
        unit = sobolev_spectrum(seen, unseen, dimension, smoothness, axes, order)
        symbol = 2j * np.pi * k[:, :axes].T if order == 1 else -4 * np.pi**2 * seen[None] + 0j
        if operator is not None:
            symbol = symbols(operator, list(k.T))
            decay = np.where(symbol.any(axis=0), dimension + 1, dimension - axes)
            tau, size = (np.abs(symbol) ** 2).sum(axis=0) * unit.mu, 1.0 + seen + unseen
            unit = replace(unit, tau=tau, energy=size ** (-decay / 2))
        self.spectrum = replace(
            unit, mu=variance * unit.mu, tau=variance * unit.tau, energy=unit.energy / variance
        )
        self.noise, self.frequencies, self.target = noise, k, np.sqrt(self.spectrum.energy)

        # ∂ᵢ cas(2πk·x) = 2πkᵢ cas(−2πk·x), so a derivative of odd order reverses each frequency.
        root = np.sqrt(self.spectrum.mu)[None]
        self._value_terms = k, root
        even, odd = self._derivative_terms = (k, symbol.real * root), (-k, symbol.imag * root)

        nodes = np.array(list(product(range(side), repeat=dimension))) / side
        law = nodes, np.full(len(nodes), 1 / len(nodes))
        self.values = _GridChannel(*law, self.features(nodes), self.target, noise[0], k, root)
        observed = *law, self.operator_features(nodes), self.target, noise[1]
        self.derivatives = Channel(*observed)
        if not (even[1].any() and odd[1].any()):
            self.derivatives = _GridChannel(*observed, *(odd if odd[1].any() else even))

    def features(self, X: np.ndarray) -> np.ndarray:
        """φ at points (..., d), with shape (..., 1, p)."""
        return _waves(X, *self._value_terms)

    def operator_features(self, Z: np.ndarray) -> np.ndarray:
        """Dφ at points (..., d), with shape (..., components, p)."""
        return _waves(Z, *self._derivative_terms[0]) + _waves(Z, *self._derivative_terms[1])


def _waves(X: np.ndarray, frequencies: np.ndarray, scales: np.ndarray) -> np.ndarray:
    cas = np.sqrt(2) * np.sin(2 * np.pi * (X @ frequencies.T) + np.pi / 4)
    return cas[..., None, :] * scales
