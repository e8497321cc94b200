"""Linear differential operators with constant coefficients, D = Σₐ cₐ ∂ᵃ."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator

from reprolib.validation import check_count, check_number

Index: TypeAlias = tuple[int, ...]  # how often each input is differentiated
Component: TypeAlias = tuple[tuple[Index, float], ...]  # the pairs (a, cₐ) of a scalar operator
Components: TypeAlias = tuple[Component, ...]


class Operator(BaseEstimator):
    """An operator given by its ``terms``, a dictionary from multi-index to coefficient.

    A multi-index counts the derivatives in each input, so ``{(1, 0): 1.0, (0, 2): -0.3}`` is ∂u/∂t
    − 0.3 ∂²u/∂x² on inputs (t, x). A list of dictionaries gives a vector-valued operator.
    """

    def __init__(self, terms: Any) -> None:
        self.terms = terms

    def _terms(self, dimension: int) -> Any:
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


class Identity(Operator):
    """Du = u, which observes values."""

    def __init__(self) -> None:
        pass

    def _terms(self, dimension: int) -> Any:
        return {(0,) * dimension: 1.0}


@dataclass(eq=False, repr=False)
class Gradient(Operator):
    """Du = (∂ᵢu), with one component for each input in ``axes`` (all of them by default)."""

    axes: Sequence[int] | None = None

    def _terms(self, dimension: int) -> Any:
        return [{_along(axis, 1, dimension): 1.0} for axis in _axes(self.axes, dimension)]


@dataclass(eq=False, repr=False)
class Laplacian(Operator):
    """Du = Σᵢ ∂ᵢ²u, summed over the inputs in ``axes`` (all of them by default)."""

    axes: Sequence[int] | None = None

    def _terms(self, dimension: int) -> Any:
        return {_along(axis, 2, dimension): 1.0 for axis in _axes(self.axes, dimension)}


@dataclass(eq=False, repr=False)
class Heat(Operator):
    """Du = ∂u/∂t − diffusivity · Δu. Input ``time_axis`` is t, and Δ acts on the others."""

    diffusivity: float = 1.0
    time_axis: int = 0

    def _terms(self, dimension: int) -> Any:
        diffusivity = check_number("diffusivity", self.diffusivity, at_least=0)
        time = _axis("time_axis", self.time_axis, dimension)
        space = {_along(i, 2, dimension): -diffusivity for i in range(dimension) if i != time}
        return {_along(time, 1, dimension): 1.0, **space}


@dataclass(eq=False, repr=False)
class Helmholtz(Operator):
    """Du = Δu + wavenumber² · u, with Δ over the inputs in ``axes`` (all of them by default)."""

    wavenumber: float = 1.0
    axes: Sequence[int] | None = None

    def _terms(self, dimension: int) -> Any:
        wavenumber = check_number("wavenumber", self.wavenumber)
        return {**Laplacian(self.axes)._terms(dimension), (0,) * dimension: wavenumber**2}


def identity(dimension: int) -> Components:
    """The components of Du = u."""
    return ((((0,) * dimension, 1.0),),)


def order(components: Components) -> int:
    """The highest number of derivatives in any term."""
    return max(sum(index) for component in components for index, _ in component)


def _component(terms: Mapping[Any, Any], dimension: int) -> Component:
    pairs = []
    for index, coefficient in terms.items():
        if not isinstance(index, tuple) or len(index) != dimension:
            raise ValueError(
                "each multi-index of the operator must be a tuple with one count for each of the "
                f"{dimension} inputs; got {index!r}"
            )
        counts = tuple(check_count("a multi-index entry", count, at_least=0) for count in index)
        if check_number("a coefficient of the operator", coefficient):
            pairs.append((counts, float(coefficient)))
    return tuple(sorted(pairs))


def _along(axis: int, count: int, dimension: int) -> Index:
    return (0,) * axis + (count,) + (0,) * (dimension - axis - 1)


def _axis(name: str, axis: Any, dimension: int) -> int:
    return check_count(name, axis, at_least=-dimension, at_most=dimension - 1) % dimension


def _axes(axes: Any, dimension: int) -> list[int]:
    if axes is None:
        return list(range(dimension))
    chosen = [_axis("axes", axis, dimension) for axis in np.ravel(axes).tolist()]
    if not chosen or len(set(chosen)) < len(chosen):
        raise ValueError(f"axes must name at least one input, and none twice; got {axes!r}")
    return chosen
