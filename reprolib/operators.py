"""Linear differential operators D = Σₐ cₐ ∂ᵃ, where cₐ is a number or a function of the points."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from reprolib._core.stored import record
from reprolib._core.validation import check_count, check_number, finite_array

Index: TypeAlias = tuple[int, ...]  # how often each input is differentiated
Coefficient: TypeAlias = float | Callable[[np.ndarray], ArrayLike]
Terms: TypeAlias = Mapping[Index, Coefficient] | Sequence[Mapping[Index, Coefficient]]
Components: TypeAlias = tuple[tuple[tuple[Index, Coefficient], ...], ...]  # each one's (a, cₐ)
ConstantComponents: TypeAlias = tuple[tuple[tuple[Index, float], ...], ...]

WIDEST = 2000**2  # entries in all the multi-indices of a gradient or a Laplacian


class Operator(BaseEstimator):
    """An operator given by its ``terms``, a dictionary from multi-index to coefficient.

    A multi-index counts the derivatives in each input, so ``{(1, 0): 1.0, (0, 2): -0.3}`` is ∂u/∂t
    − 0.3 ∂²u/∂x² on inputs (t, x). A list of dictionaries gives a vector-valued operator.

    A coefficient is a number, or a function from points (m, p) to (m,). Operators add, subtract
    and scale, as in ``a * Laplacian() - 2 * Identity()``. A function ``a`` goes on the left, and
    multiplies the result of the differentiation.
    """

    __array_ufunc__ = None  # so that a NumPy number on the left reaches __rmul__

    def __init__(self, terms: Terms) -> None:
        self.terms = terms

    def __add__(self, other: object) -> "Operator":
        return _Sum([(1.0, self), (1.0, other)]) if isinstance(other, Operator) else NotImplemented

    def __sub__(self, other: object) -> "Operator":
        return self + -other if isinstance(other, Operator) else NotImplemented

    def __neg__(self) -> "Operator":
        return self.__rmul__(-1.0)

    def __rmul__(self, factor: Coefficient) -> "Operator":
        return _Sum([(_coefficient(factor), self)])

    def __mul__(self, factor: float) -> "Operator":
        return self.__rmul__(check_number("a factor on the right of an operator", factor))

    def __truediv__(self, divisor: float) -> "Operator":
        return self.__rmul__(1 / check_number("an operator's divisor", divisor))

    def _terms(self, dimension: int) -> Terms:
        return self.terms

    def components(self, dimension: int) -> Components:
        """The (multi-index, coefficient) pairs of each component, on ``dimension`` inputs."""
        terms = self._terms(dimension)
        parts = [terms] if isinstance(terms, Mapping) else terms
        if not (isinstance(parts, Sequence) and all(isinstance(part, Mapping) for part in parts)):
            raise TypeError(
                "terms must be a dictionary from multi-index to coefficient, or a list of them; "
                f"got {terms!r}"
            )
        components = tuple(_component(part, dimension) for part in parts)
        if not components or not all(components):
            raise ValueError(f"each component of the operator needs a non-zero term; got {self!r}")
        return components


@record
@dataclass(eq=False, repr=False)
class _Sum(Operator):
    """Σ factor · operator over the pairs in ``parts``, component by component."""

    parts: list[tuple[Coefficient, Operator]]

    def _terms(self, dimension: int) -> Terms:
        operands = [operator.components(dimension) for _, operator in self.parts]
        if len(widths := {len(components) for components in operands}) > 1:
            raise ValueError(f"operators with {sorted(widths)} components cannot be added")
        sums: list[dict[Index, list[tuple[Coefficient, Coefficient]]]] = [{} for _ in operands[0]]
        for (factor, _), components in zip(self.parts, operands, strict=True):
            for total, component in zip(sums, components, strict=True):
                for index, coefficient in component:
                    total.setdefault(index, []).append((factor, coefficient))
        return [{index: _summed(pairs) for index, pairs in total.items()} for total in sums]


@record
@dataclass(eq=False)
class _Products:
    """The coefficient Σ f · g over ``pairs`` of coefficients. Unlike a closure, it pickles."""

    pairs: list[tuple[Coefficient, Coefficient]]

    def __call__(self, points: np.ndarray) -> ArrayLike:
        return sum(coefficient_at(f, points) * coefficient_at(g, points) for f, g in self.pairs)


def _summed(pairs: list[tuple[Coefficient, Coefficient]]) -> Coefficient:
    products = [f * g for f, g in pairs if not callable(f) and not callable(g)]
    return math.fsum(products) if len(products) == len(pairs) else _Products(pairs)


class Identity(Operator):
    """Du = u, which observes values."""

    def __init__(self) -> None:
        pass

    def _terms(self, dimension: int) -> Terms:
        return {(0,) * dimension: 1.0}


@dataclass(eq=False, repr=False)
class Gradient(Operator):
    """Du = (∂ᵢu), with one component for each input in ``axes`` (all of them by default)."""

    axes: Sequence[int] | None = None

    def _terms(self, dimension: int) -> Terms:
        return [{_along(axis, 1, dimension): 1.0} for axis in _axes(self.axes, dimension)]


@dataclass(eq=False, repr=False)
class Laplacian(Operator):
    """Du = Σᵢ ∂ᵢ²u, summed over the inputs in ``axes`` (all of them by default)."""

    axes: Sequence[int] | None = None

    def _terms(self, dimension: int) -> Terms:
        return {_along(axis, 2, dimension): 1.0 for axis in _axes(self.axes, dimension)}


@dataclass(eq=False, repr=False)
class Heat(Operator):
    """Du = ∂u/∂t − diffusivity · Δu. Input ``time_axis`` is t, and Δ acts on the others."""

    diffusivity: float = 1.0
    time_axis: int = 0

    def _terms(self, dimension: int) -> Terms:
        diffusivity = check_number("diffusivity", self.diffusivity, at_least=0)
        time = _axis("time_axis", self.time_axis, dimension)
        space = {_along(i, 2, dimension): -diffusivity for i in range(dimension) if i != time}
        return {_along(time, 1, dimension): 1.0, **space}


@dataclass(eq=False, repr=False)
class Helmholtz(Operator):
    """Du = Δu + wavenumber² · u, with Δ over the inputs in ``axes`` (all of them by default)."""

    wavenumber: float = 1.0
    axes: Sequence[int] | None = None

    def _terms(self, dimension: int) -> Terms:
        wavenumber = check_number("wavenumber", self.wavenumber)
        laplacian = {_along(axis, 2, dimension): 1.0 for axis in _axes(self.axes, dimension)}
        return {**laplacian, (0,) * dimension: wavenumber**2}


def identity(dimension: int) -> ConstantComponents:
    """The components of Du = u."""
    return ((((0,) * dimension, 1.0),),)


def order(components: Components) -> int:
    """The highest number of derivatives in any term."""
    return max(sum(index) for component in components for index, _ in component)


def coefficient_at(coefficient: Coefficient, points: np.ndarray) -> np.ndarray:
    """A coefficient's finite values (m,) at host points (m, p)."""
    values = coefficient(points.copy()) if callable(coefficient) else coefficient
    if np.shape(values) not in ((), (len(points),), (len(points), 1)):
        raise ValueError(
            f"a coefficient must give a number for each of the {len(points)} points; "
            f"got shape {np.shape(values)}"
        )
    values = finite_array(
        "a coefficient", np.ravel(values), ensure_2d=False, ensure_all_finite=False
    )
    if not np.isfinite(values).all():
        raise ValueError(f"a coefficient is not finite at {points[np.isfinite(values).argmin()]}")
    return np.broadcast_to(values, len(points))


def _coefficient(value: object) -> Coefficient:
    return value if callable(value) else check_number("a coefficient of the operator", value)


def _component(terms: Mapping, dimension: int) -> tuple[tuple[Index, Coefficient], ...]:
    pairs = []
    for index, coefficient in terms.items():
        if not isinstance(index, tuple) or len(index) != dimension:
            raise ValueError(
                "each multi-index of the operator must be a tuple with one count for each of the "
                f"{dimension} inputs; got {index!r}"
            )
        whole = {n: check_count("a multi-index entry", n, at_least=0) for n in set(index)}
        counts = tuple(map(whole.__getitem__, index))
        if coefficient := _coefficient(coefficient):
            pairs.append((counts, coefficient))
    return tuple(sorted(pairs))


def _along(axis: int, count: int, dimension: int) -> Index:
    return (0,) * axis + (count,) + (0,) * (dimension - axis - 1)


def _axis(name: str, axis: object, dimension: int) -> int:
    return check_count(name, axis, at_least=-dimension, at_most=dimension - 1) % dimension


def _axes(axes: Sequence[int] | None, dimension: int) -> list[int]:
    listed = range(dimension) if axes is None else np.ravel(axes).tolist()
    if len(listed) * dimension > WIDEST:
        raise ValueError(
            f"an operator on {len(listed):,} of {dimension:,} inputs is too wide: list at most "
            f"{WIDEST // dimension:,} in axes"
        )
    chosen = [_axis("axes", axis, dimension) for axis in listed]
    if not chosen or len(set(chosen)) < len(chosen):
        raise ValueError(f"axes must name at least one input, and none twice; got {axes!r}")
    return chosen
