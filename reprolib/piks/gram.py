"""Gram matrices between linear functionals: values and derivatives at points."""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, groupby, product
from types import ModuleType

import numpy as np
from numpy.typing import ArrayLike

from reprolib._core.backend import Array, Numbers, chunks, fused, like, namespace, on_gpu, to_host
from reprolib.kernels import AnyKernel, Kernel, PeriodicMatern, squared_distances
from reprolib.operators import Identity, Operator
from reprolib.piks import loops
from reprolib.piks.derivatives import FARTHEST, NEAREST, Radials, Terms, kernel_terms, radials
from reprolib.piks.problem import Functionals


def derivative_block(
    kernel: AnyKernel,
    X: ArrayLike,
    Z: ArrayLike,
    left: Operator | None = None,
    right: Operator | None = None,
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


def gram(kernel: AnyKernel, rows: Sequence[Functionals], columns: Sequence[Functionals]) -> Array:
    """The Gram matrix between two lists of functionals, on the backend of their points."""
    xp = namespace(rows[0].points)
    if isinstance(kernel, PeriodicMatern):
        features = fourier_features(kernel, rows)
        return features @ (features if columns is rows else fourier_features(kernel, columns)).T
    out = xp.zeros(tuple(sum(group.size for group in side) for side in (rows, columns)))
    for (top, first), (left, second) in _blocks(rows, columns):
        if first.mixing is None and second.mixing is None:
            _add_block(out, top, left, kernel, first, second)
            continue
        target = out[top : top + first.size].reshape(first.width, len(first.points), -1)
        length = len(second.components) * len(second.points)
        for part in chunks(len(first.points), len(first.components) * length):
            few = first.select(part)
            block = xp.zeros((len(few.components) * len(few.points), length))
            _add_block(block, 0, 0, kernel, few, second)
            block = second.mix(few.mix(block).T).T
            target[:, part, left : left + second.size] = block.reshape(few.width, -1, second.size)
    return out


def gram_product(kernel: Kernel, rows: Functionals, columns: Functionals, weights: Array) -> Array:
    """``gram(kernel, [rows], [columns]) @ weights`` as (components, n), without the matrix."""
    out = namespace(weights).zeros((len(rows.components), len(rows.points)))
    weights = columns.mix(weights, transpose=True).reshape(len(columns.components), -1)
    _add_block(out, 0, 0, kernel, rows, columns, weights)
    return rows.mix(out.ravel()).reshape(rows.width, -1)


def length_slopes(
    kernel: Kernel, rows: Sequence[Functionals], columns: Sequence[Functionals], W: np.ndarray
) -> np.ndarray:
    """Σ W ∘ ∂K/∂log ℓᵢ for each input i, where K is the :func:`gram` of groups on the host.

    A term c ℓ⁻ᵃ Fⱼ hᵉ of K has the derivative −(aᵢ + eᵢ) c ℓ⁻ᵃ Fⱼ hᵉ − c ℓ⁻ᵃ Fⱼ₊₁ hᵉ hᵢ².
    """
    slopes = np.zeros(rows[0].points.shape[1] + 1)  # one for the padding
    for (top, first), (left, second) in _blocks(rows, columns):
        weights = W[top : top + first.size, left : left + second.size]
        weights = first.mix(second.mix(weights.T, transpose=True).T, transpose=True)
        terms = kernel_terms(kernel, first.components, second.components)
        X, Z = _in_length_scales(kernel, first.points, second.points)
        table = radials(kernel, int(terms.radial.max()) + 2)
        by_term, by_pair = loops.weighted_terms(
            np.ascontiguousarray(weights), X, Z.T.copy(), terms, table
        )
        slopes[:-1] -= loops.weighted_squares(by_pair, X, np.ascontiguousarray(Z)).sum(axis=0)
        axes = np.hstack([terms.orders, terms.factors]) % len(slopes)
        slopes -= np.bincount(axes.ravel(), by_term.repeat(axes.shape[1]), len(slopes))
    return slopes[:-1]


def fourier_map(kernel: PeriodicMatern, group: Functionals) -> Callable[[slice], Array]:
    """The kernel's features under the functionals at a slice of the points, with one row each."""
    features = kernel.feature_map(group.points, group.components)

    def rows(part: slice) -> Array:
        stacked = features(group.points[part])
        return group.select(part).mix(stacked.reshape(-1, stacked.shape[-1]))

    return rows


def fourier_features(kernel: PeriodicMatern, groups: Sequence[Functionals]) -> Array:
    """All the rows of each group's :func:`fourier_map`."""
    parts = [fourier_map(kernel, group)(slice(None)) for group in groups]
    return namespace(*parts).concatenate(parts)


def variances(kernel: AnyKernel, group: Functionals) -> Array:
    """The diagonal of the group's Gram matrix."""
    xp = namespace(group.points)
    if isinstance(kernel, PeriodicMatern):
        return (fourier_features(kernel, [group]) ** 2).sum(axis=1)
    anywhere = [Functionals(group.points[:1], group.components)]
    covariance = gram(kernel, anywhere, anywhere)
    if group.mixing is None:
        return xp.repeat(covariance.diagonal(), len(group.points))
    return xp.einsum("ikj,kl,ilj->ij", group.mixing, covariance, group.mixing).ravel()


def prior_variance(kernel: AnyKernel, group: Functionals) -> float:
    """The mean of :func:`variances`; for a periodic kernel, over at most a thousand points."""
    few = group.select(slice(1000 if isinstance(kernel, PeriodicMatern) else None))
    return float(variances(kernel, few).mean())


def _blocks(*sides: Sequence[Functionals]) -> Iterator[tuple[tuple[int, Functionals], ...]]:
    """Each pair of groups, with the row and the column at which its block starts."""
    starts = (accumulate((group.size for group in side), initial=0) for side in sides)
    return product(*map(zip, starts, sides))


def _in_length_scales(kernel: Kernel, X: Array, Z: Array) -> tuple[Array, Array]:
    """The points in length scales, from an origin among Z that keeps their digits."""
    scales = kernel.scales(X.shape[1])
    origin = Z[abs(Z).sum(axis=1).argmin()]  # the nearest to zero, so never a wild row
    if not on_gpu(X):
        return np.ascontiguousarray((X - origin) / scales), (Z - origin) / scales
    X, Z = X - origin, Z - origin
    for axis, scale in enumerate(scales.tolist()):  # as numbers, which need no transfer
        X[:, axis] /= scale
        Z[:, axis] /= scale
    return X, Z


def _add_block(
    out: Array,
    top: int,
    left: int,
    kernel: Kernel,
    rows: Functionals,
    columns: Functionals,
    weights: Array | None = None,
) -> None:
    """:func:`.loops.add_block` for functionals before they are mixed, and its twin for a GPU."""
    terms = kernel_terms(kernel, rows.components, columns.components)
    table = radials(kernel, int(terms.radial.max()) + 1)
    X, Z = _in_length_scales(kernel, rows.points, columns.points)
    if not on_gpu(X):
        weights = np.empty((0, 0)) if weights is None else weights.copy()
        loops.add_block(out, top, left, X, Z.T.copy(), terms, table, weights)
        return
    n, m = len(X), len(Z)
    for part in chunks(n, m * len(table.polynomials)):
        for (a, b), entry in _entries(X[part], Z, terms, table):
            if weights is None:
                out[top + a * n :, left + b * m :][part, :m] += entry
            else:
                out[a, part] += entry @ weights[b]


def _entries(
    X: Array, Z: Array, terms: Terms, table: Radials
) -> Iterator[tuple[tuple[int, int], Numbers]]:
    """Each pair of components, with the (n, m) sum of its terms."""
    squared = squared_distances(X, Z).clip(NEAREST, FARTHEST)
    t, F = (table.two_nu * squared) ** 0.5 if table.two_nu else squared / 2, {}
    for j in set(terms.radial.tolist()):
        highest_first = np.trim_zeros(table.polynomials[j], "b")[::-1].tolist()
        F[j] = _radial(t, t if j < table.first_pole else 1 / t, *highest_first)
    rows = zip(*(column.tolist() for column in terms), strict=True)
    for pair, summands in groupby(rows, key=lambda row: row[:2]):
        entry = 0.0
        for _, _, coefficient, j, factors, _ in summands:
            sides = [side for i in factors if i >= 0 for side in (X[:, None, i], Z[None, :, i])]
            entry = _add_term(entry, coefficient, F[j], *sides)
        yield pair, entry


@fused
def _radial(xp: ModuleType, t: Array, x: Array, *coefficients: float) -> Array:
    """e⁻ᵗ times a polynomial in x."""
    polynomial = 0.0
    for coefficient in coefficients:
        polynomial = polynomial * x + coefficient
    return polynomial * xp.exp(-t)


@fused
def _add_term(xp: ModuleType, total: Array, coefficient: float, F: Array, *sides: Array) -> Array:
    term = coefficient * F
    for x, z in zip(sides[::2], sides[1::2], strict=True):
        term = term * (x - z)
    return total + term
