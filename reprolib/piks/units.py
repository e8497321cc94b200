"""Standardising the inputs and the target, and what that does to an operator and its data.

With u(x) = offset + size · ũ((x − centre) / scale), the chain rule gives

    Du = c₀ · offset + size · Σₐ cₐ scale⁻ᵃ ∂ᵃũ.

Each component is then divided by its largest coefficient, which removes its own units.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reprolib._core.scales import ColumnScales
from reprolib._core.validation import location_and_scale
from reprolib.operators import Components, order
from reprolib.piks.gram import Functionals
from reprolib.piks.problem import Group, Problem

FARTHEST = 1e150  # of a standardised coordinate, whose square must stay finite
MISLEADING = 2  # a standard deviation is replaced if it is this many times off the robust one


def column_scales(problem: Problem) -> ColumnScales:
    """Each input's mean and standard deviation, unless wild or rare values have set them.

    That is suspected where half of the rows lie within half a deviation. An input that an operator
    differentiates counts as one that varies.
    """
    points = problem.points()
    (centre, scale), ranked, half = (
        location_and_scale(points),
        np.sort(points, axis=0),
        len(points) // 2,
    )
    suspects = np.flatnonzero(
        (ranked[half:] / 2 - ranked[: len(points) - half] / 2).min(axis=0) < scale / 4
    )
    varies = np.ones(len(scale), dtype=bool)
    if len(suspects):
        robust = ColumnScales.of(points[:, suspects])
        misled = np.abs(np.log(robust.scale) - np.log(scale[suspects])) > np.log(MISLEADING)
        centre[suspects[misled]], scale[suspects[misled]] = (
            robust.centre[misled],
            robust.scale[misled],
        )
        varies[suspects] = robust.varies
    indices = [a for g in problem.groups for terms in g.functionals.components for a, _ in terms]
    return ColumnScales(centre, scale, varies | np.any(indices, axis=0))


@dataclass(frozen=True)
class Scaling:
    """A change of units. The default changes nothing."""

    centre: np.ndarray | float = 0.0
    scale: np.ndarray | float = 1.0
    offset: float = 0.0
    size: float = 1.0
    normalise: bool = False

    @classmethod
    def standardising(cls, problem: Problem, *, inputs: ColumnScales | None) -> "Scaling":
        """Centre u, and give the columns of the points the mean 0 and the scale 1 of ``inputs``."""
        scaling = cls(offset=_level(problem), normalise=True)
        if inputs:
            scaling = replace(scaling, centre=inputs.centre, scale=inputs.scale)
        # The fit is linear in its data, so ``size`` only keeps their squares in range.
        return replace(scaling, size=float(np.abs(scaling.problem(problem).targets()).max()) or 1.0)

    def points(self, X: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):  # the kernel is zero long before the clip
            return np.clip((X - self.centre) / self.scale, -FARTHEST, FARTHEST)

    def operator(self, components: Components) -> tuple[Components, np.ndarray, np.ndarray]:
        """The operator D̃, and the shift and factor of each component: Du = shift + factor · D̃ũ."""
        scaled, shifts, factors = [], [], []
        for component in components:
            terms = [(a, c / float(np.prod(self.scale ** np.array(a)))) for a, c in component]
            largest = max(abs(c) for _, c in terms) if self.normalise else 1.0
            scaled.append(tuple((a, c / largest) for a, c in terms))
            shifts.append(self.offset * sum(c for a, c in component if not any(a)))
            factors.append(self.size * largest)
        return tuple(scaled), np.array(shifts), np.array(factors)

    def functionals(self, given: Functionals, each: bool = False) -> tuple[Functionals, Any, Any]:
        """:meth:`operator` at points, with a shift and a factor that broadcast to (m, components).

        With ``each``, a coefficient that varies is normalised at each point apart.
        """
        components, shift, factor = self.operator(given.components)
        if given.mixing is None:
            return Functionals(self.points(given.points), components), shift, factor
        mixing, largest = given.mixing * factor[:, None], np.ones((given.width, 1))
        if self.normalise:
            largest = np.abs(mixing).max(axis=1)
            largest = largest if each else largest.max(axis=1, keepdims=True)
            largest[largest == 0] = self.size
        scaled = Functionals(self.points(given.points), components, mixing / largest[:, None])
        return scaled, (shift @ given.mixing).T, largest.T

    def problem(self, problem: Problem, exact: Any = ()) -> Problem:
        """The problem in the new units. The groups numbered in ``exact`` have no noise."""
        groups = []
        for number, group in enumerate(problem.groups):
            functionals, shift, factor = self.functionals(group.functionals, number in exact)
            groups.append(Group(functionals, (group.values - shift) / factor, group.known))
        return Problem.of(groups)

    def log_unit(self, problem: Problem, exact: Any) -> float:
        """What :meth:`problem` adds to the log density of the measurements."""
        total = 0.0
        for number, group in enumerate(problem.groups):
            if not group.known:
                factor = self.functionals(group.functionals, number in exact)[2]
                total += group.values.size * float(np.log(factor).mean())
        return total


def _level(problem: Problem) -> float:
    """The mean of the values; without any, the constant that the lowest operator's data suggest."""
    for group in sorted(problem.groups, key=lambda group: order(group.functionals.components)):
        ones = Scaling(offset=1.0).functionals(group.functionals)[1]  # D applied to u = 1
        ones = np.broadcast_to(ones, group.values.shape)
        if ones.any():
            seen = np.abs(ones) > np.abs(ones).max() / 2
            return float(location_and_scale(group.values[seen] / ones[seen])[0])
    return 0.0
