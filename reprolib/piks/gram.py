"""Gram matrices between linear functionals: values and derivatives at points."""

from collections.abc import Callable, Sequence
from itertools import accumulate, combinations_with_replacement, product
from typing import Any, NamedTuple

import numpy as np

from reprolib._core.backend import Array, chunks, fused, like, namespace, on_gpu, to_device, to_host
from reprolib.kernels import Kernel, PeriodicMatern, squared_distances
from reprolib.operators import Components, Identity, Operator, coefficient_at
from reprolib.piks.loops import add_block, weighted_squares, weighted_terms
from reprolib.piks.terms import FARTHEST, NEAREST, Radials, Terms, kernel_terms, radials


class Functionals(NamedTuple):
    """Each component of an operator at each point, ordered by component and then by point.

    ``components`` have constant coefficients. An operator whose coefficients vary is a mixture of
    them: at point j, its component i is Σₖ mixing[i, k, j] · components[k].
    """

    points: Array
    components: Components
    mixing: Array = None

    @classmethod
    def of(cls, points: np.ndarray, components: Components) -> "Functionals":
        """Any operator at host points. Terms with equal functions as coefficients stay together."""
        if not any(callable(c) for component in components for _, c in component):
            return cls(points, components)
        parts: dict[tuple[int, bytes], list[Any]] = {}
        for i, component in enumerate(components):
            for index, c in component:
                function, number = (c, 1.0) if callable(c) else (1.0, c)
                key = i, coefficient_at(function, points).tobytes()
                parts.setdefault(key, []).append((index, number))
        mixing = np.zeros((len(components), len(parts), len(points)))
        for k, (i, values) in enumerate(parts):
            mixing[i, k] = np.frombuffer(values)
        return cls(points, tuple(map(tuple, parts.values())), mixing)

    @property
    def width(self) -> int:
        """The number of functionals at each point."""
        return len(self.components if self.mixing is None else self.mixing)

    @property
    def size(self) -> int:
        return self.width * len(self.points)

    def select(self, rows: Any) -> "Functionals":
        mixing = None if self.mixing is None else self.mixing[:, :, rows]
        return Functionals(self.points[rows], self.components, mixing)

    def on_device(self) -> "Functionals":
        mixing = None if self.mixing is None else to_device(self.mixing)
        return Functionals(to_device(self.points), self.components, mixing)

    def mix(self, array: Array, transpose: bool = False) -> Array:
        """From a row for each of ``components`` and point to one for each functional, or back."""
        if self.mixing is None:
            return array
        mixing = self.mixing.swapaxes(0, 1) if transpose else self.mixing
        stacked = array.reshape(*mixing.shape[1:], -1)
        mixed = namespace(array).einsum("ikj,kjr->ijr", mixing, stacked)
        return mixed.reshape(-1, *array.shape[1:])


def derivative_block(
    kernel: Any, X: Any, Z: Any, left: Operator | None = None, right: Operator | None = None
) -> Array:
    """The kernel with ``left`` applied to its first argument and ``right`` to its second.

    X is (n, p), Z is (m, p), and an operator that is left out is the identity. Row a · n + i of the
    result belongs to component a at ``X[i]``, and likewise for the columns.
    """
    rows, columns = (np.asarray(to_host(points), dtype=float) for points in (X, Z))
    if rows.ndim != 2 or columns.ndim != 2 or rows.shape[1] != columns.shape[1]:
        raise ValueError(f"X and Z must be (n, p) and (m, p); got {rows.shape}, {columns.shape}")
    first, second = (
        Functionals.of(points, (operator or Identity()).components(rows.shape[1])).on_device()
        for points, operator in ((rows, left), (columns, right))
    )
    return like(gram(kernel, [first], [second]), X)


def gram(kernel: Any, rows: Sequence[Functionals], columns: Sequence[Functionals]) -> Array:
    """The Gram matrix between two lists of functionals, on the backend of their points."""
    xp = namespace(rows[0].points)
    if isinstance(kernel, PeriodicMatern):
        return fourier_features(kernel, rows) @ fourier_features(kernel, columns).T
    tops, lefts = edges(rows), edges(columns)
    out = xp.zeros((tops[-1], lefts[-1]))
    for (top, first), (left, second) in product(zip(tops, rows), zip(lefts, columns)):  # noqa: B905
        terms = kernel_terms(kernel, first.components, second.components)
        if first.mixing is None and second.mixing is None:
            add_terms(out, top, left, kernel, terms, first.points, second.points)
            continue
        target = out[top : top + first.size].reshape(first.width, len(first.points), -1)
        length = len(second.components) * len(second.points)
        for part in chunks(len(first.points), len(first.components) * length):
            few = first.select(part)
            block = xp.zeros((len(few.components) * len(few.points), length))
            add_terms(block, 0, 0, kernel, terms, few.points, second.points)
            block = second.mix(few.mix(block).T).T
            target[:, part, left : left + second.size] = block.reshape(few.width, -1, second.size)
    return out


def edges(groups: Sequence[Functionals]) -> list[int]:
    """Where each group's rows start in a Gram matrix, and where the last one's end."""
    return list(accumulate((group.size for group in groups), initial=0))


def length_slopes(kernel: Kernel, groups: Sequence[Functionals], W: np.ndarray) -> np.ndarray:
    """Σ W ∘ ∂K/∂log ℓᵢ for each input i, given a symmetric W and groups on the host.

    A term c ℓ⁻ᵃ Fⱼ hᵉ of K has the derivative −(aᵢ + eᵢ) c ℓ⁻ᵃ Fⱼ hᵉ − c ℓ⁻ᵃ Fⱼ₊₁ hᵉ hᵢ².
    """
    starts, slopes = edges(groups), np.zeros(groups[0].points.shape[1] + 1)  # one for the padding
    for (i, first), (j, second) in combinations_with_replacement(enumerate(groups), 2):
        weights = (1 if i == j else 2) * W[starts[i] : starts[i + 1], starts[j] : starts[j + 1]]
        weights = first.mix(second.mix(weights.T, transpose=True).T, transpose=True)
        terms = kernel_terms(kernel, first.components, second.components)
        raised = terms._replace(radial=terms.radial + 1)
        X, Z, table = _scaled(kernel, raised, first.points, second.points)
        by_term, by_pair = weighted_terms(
            np.ascontiguousarray(weights), X, Z.T.copy(), terms, table
        )
        slopes[:-1] -= weighted_squares(by_pair, X, np.ascontiguousarray(Z)).sum(axis=0)
        axes = np.hstack([terms.orders, terms.factors]) % len(slopes)
        slopes -= np.bincount(axes.ravel(), by_term.repeat(axes.shape[1]), len(slopes))
    return slopes[:-1]


def fourier_features(kernel: PeriodicMatern, groups: Sequence[Functionals]) -> Array:
    """The functionals applied to the kernel's features, with one row each."""
    stacks = [kernel.features(group.points, group.components) for group in groups]
    parts = [g.mix(s.reshape(-1, s.shape[-1])) for g, s in zip(groups, stacks, strict=True)]
    return namespace(*parts).concatenate(parts)


def add_terms(
    out: Array, top: int, left: int, kernel: Kernel, terms: Terms, X: Array, Z: Array
) -> None:
    """Add the block that the terms describe to ``out``, from the corner (top, left)."""
    X, Z, table = _scaled(kernel, terms, X, Z)
    if not on_gpu(X):
        add_block(out, top, left, X, Z.T.copy(), terms, table, np.empty((0, 0)))
        return
    n, m = len(X), len(Z)
    for rows in chunks(n, m * len(table.polynomials)):

        def store(a: int, b: int, entry: Array, rows: slice = rows) -> None:
            out[top + a * n :, left + b * m :][rows, :m] += entry

        array_block(X[rows], Z, terms, table, store)


def gram_product(kernel: Kernel, rows: Functionals, columns: Functionals, weights: Array) -> Array:
    """``gram(kernel, [rows], [columns]) @ weights`` as (components, n), without the matrix."""
    terms = kernel_terms(kernel, rows.components, columns.components)
    X, Z, table = _scaled(kernel, terms, rows.points, columns.points)
    out = namespace(X).zeros((len(rows.components), len(X)))
    weights = columns.mix(weights, transpose=True).reshape(len(columns.components), len(Z))
    if on_gpu(X):
        for part in chunks(len(X), len(Z) * len(table.polynomials)):

            def store(a: int, b: int, entry: Array, part: slice = part) -> None:
                out[a, part] += entry @ weights[b]

            array_block(X[part], Z, terms, table, store)
    else:
        add_block(out, 0, 0, X, Z.T.copy(), terms, table, weights.copy())
    return rows.mix(out.ravel()).reshape(rows.width, -1)


def variances(kernel: Any, group: Functionals) -> Array:
    """The diagonal of the group's Gram matrix."""
    xp = namespace(group.points)
    if isinstance(kernel, PeriodicMatern):
        return (fourier_features(kernel, [group]) ** 2).sum(axis=1)
    anywhere = [Functionals(group.points[:1], group.components)]
    covariance = gram(kernel, anywhere, anywhere)
    if group.mixing is None:
        return xp.repeat(covariance.diagonal(), len(group.points))
    return xp.einsum("ikj,kl,ilj->ij", group.mixing, covariance, group.mixing).ravel()


def prior_variance(kernel: Any, group: Functionals) -> float:
    """The mean of :func:`variances`; for a periodic kernel, over at most a thousand points."""
    few = group.select(slice(1000 if isinstance(kernel, PeriodicMatern) else None))
    return float(variances(kernel, few).mean())


def array_block(
    X: Array, Z: Array, terms: Terms, table: Radials, store: Callable[[int, int, Array], None]
) -> None:
    """Call ``store(a, b, entry)`` with the (n, m) entry of each pair of components."""
    squared = squared_distances(X, Z)
    F = {j: _radial(squared, table, j) for j in set(terms.radial.tolist())}
    pairs = list(zip(terms.left.tolist(), terms.right.tolist(), strict=True))
    entry = 0.0
    for term, pair in enumerate(pairs):
        axes = [axis for axis in terms.factors[term].tolist() if axis >= 0]
        coordinates = [side for axis in axes for side in (X[:, None, axis], Z[None, :, axis])]
        coefficient = float(terms.coefficient[term])
        entry = _add_term(entry, coefficient, F[terms.radial[term]], *coordinates)
        if pairs[term + 1 : term + 2] != [pair]:
            store(*pair, entry)
            entry = 0.0


def _scaled(kernel: Kernel, terms: Terms, X: Array, Z: Array) -> tuple[Array, Array, Radials]:
    """The points in length scales, from an origin among Z that keeps their digits."""
    table = radials(kernel, int(terms.radial.max()) + 1)
    scales = kernel.scales(X.shape[1])
    origin = Z[abs(Z).sum(axis=1).argmin()]  # the nearest to zero, so never a wild row
    if not on_gpu(X):
        return np.ascontiguousarray((X - origin) / scales), (Z - origin) / scales, table
    X, Z = X - origin, Z - origin
    for axis, scale in enumerate(scales.tolist()):  # as numbers, which need no transfer
        X[:, axis] /= scale
        Z[:, axis] /= scale
    return X, Z, table


def _radial(squared: Array, table: Radials, j: int) -> Array:
    highest_first = np.trim_zeros(table.polynomials[j], "b")[::-1].tolist()
    if not table.two_nu:
        return _gaussian(squared, *highest_first)
    formula = _matern if j < table.first_pole else _matern_pole
    return formula(squared, table.two_nu, *highest_first)


@fused
def _gaussian(xp: Any, squared: Array, sign: float) -> Array:
    return sign * xp.exp(-0.5 * squared)


@fused
def _matern(xp: Any, squared: Array, two_nu: float, *coefficients: float) -> Array:
    t = xp.sqrt(two_nu * xp.minimum(squared, FARTHEST))
    return _horner(t, coefficients) * xp.exp(-t)


@fused
def _matern_pole(xp: Any, squared: Array, two_nu: float, *coefficients: float) -> Array:
    t = xp.sqrt(two_nu * xp.maximum(squared, NEAREST))
    return _horner(1.0 / t, coefficients) * xp.exp(-t)


def _horner(t: Array, coefficients: Sequence[float]) -> Array:
    polynomial = coefficients[0]
    for coefficient in coefficients[1:]:
        polynomial = polynomial * t + coefficient
    return polynomial


@fused
def _add_term(xp: Any, total: Array, coefficient: float, radial: Array, *sides: Array) -> Array:
    term = coefficient * radial
    for x, z in zip(sides[::2], sides[1::2], strict=True):
        term = term * (x - z)
    return total + term
