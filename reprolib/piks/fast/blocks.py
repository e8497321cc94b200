"""Gram matrices between linear functionals: values and derivatives at points."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from reprolib.backend import Array, chunks, fused, like, namespace, on_gpu, to_device
from reprolib.kernels import Kernel, PeriodicMatern, squared_distances
from reprolib.operators import Components, Identity, Operator
from reprolib.piks.fast.loops import add_block
from reprolib.piks.fast.terms import FARTHEST, NEAREST, Radials, Terms, kernel_terms, radials


class Functionals(NamedTuple):
    """Each component of an operator at each point, ordered by component and then by point."""

    points: Array
    components: Components

    @property
    def size(self) -> int:
        return len(self.components) * len(self.points)

    def select(self, rows: Any) -> "Functionals":
        return self._replace(points=self.points[rows])


def derivative_block(
    kernel: Any, X: Any, Z: Any, left: Operator | None = None, right: Operator | None = None
) -> Array:
    """The kernel with ``left`` applied to its first argument and ``right`` to its second.

    X is (n, p), Z is (m, p), and an operator that is left out is the identity. Row a · n + i of the
    result belongs to component a at ``X[i]``, and likewise for the columns.
    """
    rows, columns = to_device(X), to_device(Z)
    if rows.ndim != 2 or columns.ndim != 2 or rows.shape[1] != columns.shape[1]:
        raise ValueError(f"X and Z must be (n, p) and (m, p); got {rows.shape}, {columns.shape}")
    first, second = ((side or Identity()).components(rows.shape[1]) for side in (left, right))
    return like(gram(kernel, [Functionals(rows, first)], [Functionals(columns, second)]), X)


def gram(kernel: Any, rows: Sequence[Functionals], columns: Sequence[Functionals]) -> Array:
    """The Gram matrix between two lists of functionals, on the backend of their points."""
    xp = namespace(rows[0].points)
    if isinstance(kernel, PeriodicMatern):
        return fourier_features(kernel, rows) @ fourier_features(kernel, columns).T
    out = xp.zeros((sum(group.size for group in rows), sum(group.size for group in columns)))
    top = 0
    for first in rows:
        left = 0
        for second in columns:
            terms = kernel_terms(kernel, first.components, second.components)
            add_terms(out, top, left, kernel, terms, first.points, second.points)
            left += second.size
        top += first.size
    return out


def fourier_features(kernel: PeriodicMatern, groups: Sequence[Functionals]) -> Array:
    """The functionals applied to the kernel's features, with one row each."""
    parts = [kernel.features(*group).reshape(group.size, -1) for group in groups]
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
    weights = weights.reshape(len(columns.components), len(Z))
    if not on_gpu(X):
        add_block(out, 0, 0, X, Z.T.copy(), terms, table, weights.copy())
        return out
    for part in chunks(len(X), len(Z) * len(table.polynomials)):

        def store(a: int, b: int, entry: Array, part: slice = part) -> None:
            out[a, part] += entry @ weights[b]

        array_block(X[part], Z, terms, table, store)
    return out


def prior_variance(kernel: Any, group: Functionals) -> float:
    """The Gram matrix's diagonal, averaged over the components at the first few points."""
    few = group.select(slice(8 if isinstance(kernel, PeriodicMatern) else 1))
    return float(gram(kernel, [few], [few]).diagonal().mean())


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
    """The points in length scales from Z[0], which keeps their digits under a large offset."""
    table = radials(kernel, int(terms.radial.max()) + 1)
    scales = kernel.scales(X.shape[1])
    if not on_gpu(X):
        return np.ascontiguousarray((X - Z[0]) / scales), (Z - Z[0]) / scales, table
    X, Z = X - Z[0], Z - Z[0]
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
