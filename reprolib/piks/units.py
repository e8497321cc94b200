"""Standardising the inputs and the target, and what that does to an operator and its data.

With u(x) = offset + size · ũ((x − centre) / scale), the chain rule gives

    Du = c₀ · offset + size · Σₐ cₐ scale⁻ᵃ ∂ᵃũ.

Each component is then divided by its largest coefficient, which removes its own units.
"""

import math
from collections import defaultdict
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.polynomial import Polynomial

from reprolib._core.inputs import InputMap
from reprolib._core.stored import record
from reprolib._core.validation import location_and_scale
from reprolib.operators import Index, order
from reprolib.piks.problem import Functionals, Group, Problem

UNCHANGED = InputMap(farthest=1e150)  # the square of a coordinate must stay finite
MISLEADING = 2  # a standard deviation is replaced if it is this many times off the robust one
SKEWED = 2.2  # an input is skewed if one outer decile is this many times as far out as the other


def standard_inputs(problem: Problem) -> InputMap:
    """By each input's mean and standard deviation, unless wild or rare values have set them.

    That is suspected where half of the rows lie within half a deviation. An input that an operator
    differentiates counts as one that varies.
    """
    points = problem.points()
    centre, scale = location_and_scale(points)
    ranked, half = np.sort(points, axis=0) / 2, len(points) // 2
    suspects = np.flatnonzero((ranked[half:] - ranked[: len(points) - half]).min(0) < scale / 4)
    indices = [a for g in problem.groups for terms in g.functionals.components for a, _ in terms]
    varies = np.ones(len(scale), dtype=bool)
    for j in suspects:
        robust = InputMap.standardising(points[:, [j]])
        if abs(np.log(robust.scale) - np.log(scale[j])) > np.log(MISLEADING):
            centre[[j]], scale[[j]] = robust.centre, robust.scale
        varies[[j]] = robust.varies
    constants = np.where(varies | np.any(indices, axis=0), np.nan, centre)
    return InputMap(centre, scale, constants, farthest=UNCHANGED.farthest)


@record
class Scaling(NamedTuple):
    """A change of units. The default changes nothing."""

    inputs: InputMap = UNCHANGED
    offset: float = 0.0
    size: float = 1.0
    normalise: bool = False
    logs: np.ndarray | bool = False  # the inputs that then pass through asinh
    steps: tuple[tuple[int, float, float], ...] = ()  # an input, a value, and the gap opened there

    @classmethod
    def standardising(cls, problem: Problem, inputs: InputMap) -> "Scaling":
        """Centre u. The fit is linear in its data, so ``size`` only keeps the squares in range."""
        scaling = cls(inputs, _level(problem), normalise=True)
        groups = (scaling.group(group._replace(weight=1.0)) for group in problem.groups)
        return scaling._replace(size=float(np.abs(problem.over(groups).targets()).max()) or 1.0)

    def with_logs(self, points: np.ndarray) -> "Scaling":
        """The same, with each skewed input on a logarithmic scale.

        It is linear from the short end of the input's distinct values to their nearest quintile.
        """
        levels = [0.01, 0.1, 0.2, 0.5, 0.8, 0.9, 0.99]
        ladder = np.transpose([np.quantile(np.unique(column), levels) for column in points.T])
        ladder = np.where(ladder[1] / 2 + ladder[5] / 2 > ladder[3], ladder, ladder[::-1])
        end, near, quintile, median, _, far, _ = ladder
        logs = abs(far - median) > SKEWED * abs(median - near)
        centre = np.where(logs, end, self.inputs.centre)
        scale = np.where(logs, abs(quintile - end), self.inputs.scale)
        return self._replace(inputs=replace(self.inputs, centre=centre, scale=scale), logs=logs)

    def functionals(
        self, given: Functionals, each: bool = False
    ) -> tuple[Functionals, np.ndarray, np.ndarray]:
        """D̃, and a shift and a factor that broadcast to (m, components): Du = shift + factor · D̃ũ.

        With ``each``, a coefficient that varies is normalised at each point apart.
        """
        components, shift, factor = [], *np.zeros((2, len(given.components)))
        for i, component in enumerate(given.components):
            terms = [
                (a, c / float(np.prod(self.inputs.scale ** np.array(a)))) for a, c in component
            ]
            largest = max(abs(c) for _, c in terms) if self.normalise else 1.0
            components.append(tuple((a, c / largest) for a, c in terms))
            shift[i] = self.offset * sum(c for a, c in component if not any(a))
            factor[i] = self.size * largest
        scaled = Functionals(self.inputs(given.points), tuple(components))
        if given.mixing is not None:
            mixing, sizes = given.mixing * factor[:, None], np.ones((given.width, 1))
            if self.normalise:
                sizes = np.abs(mixing).max(axis=1)
                sizes = sizes if each else sizes.max(axis=1, keepdims=True)
                sizes[sizes == 0] = self.size
            scaled = scaled._replace(mixing=mixing / sizes[:, None])
            shift, factor = (shift @ given.mixing).T, sizes.T
        scaled = _through_asinh(scaled, self.logs) if np.any(self.logs) else scaled
        for j, place, gap in self.steps:  # a step has no slope, so the operator is as it was
            scaled.points[:, j] += gap * (given.points[:, j] > place)
        return scaled, shift, factor

    def group(self, group: Group) -> Group:
        """The group in the new units. Only one without noise may have a unit for each point."""
        functionals, shift, factor = self.functionals(group.functionals, group.weight == math.inf)
        return Group(functionals, (group.values - shift) / factor, group.weight, group.known)

    def log_unit(self, group: Group) -> float:
        """What :meth:`group` adds to the log density of the values."""
        factor = self.functionals(group.functionals, group.weight == math.inf)[2]
        return group.values.size * float(np.log(factor).mean())


def _through_asinh(given: Functionals, logs: np.ndarray | bool) -> Functionals:
    """The same functionals of u(z), as functionals of ũ(asinh z) in the inputs ``logs``.

    ∂ᵃu = (1 + z²)^(−a/2) Σₖ Pₐₖ(τ) ∂ᵏũ, for τ = z/√(1 + z²).
    """
    z, points = given.points, np.where(logs, np.arcsinh(given.points), given.points)
    if not order(given.components):
        return given._replace(points=points)
    parts: dict[Index, np.ndarray] = defaultdict(lambda: np.zeros((len(given.components), len(z))))
    slope = 1 / np.hypot(1, z)
    for i, component in enumerate(given.components):
        for a, c in component:
            bent = np.flatnonzero(logs & (np.array(a) > 0))
            for k in product(*(range(1 if j in bent else n, n + 1) for j, n in enumerate(a))):
                rules = (slope[:, j] ** a[j] * _chain(a[j], k[j])((z * slope)[:, j]) for j in bent)
                parts[k][i] += c * math.prod(rules)
    mixing = np.stack(list(parts.values()), axis=1)
    if given.mixing is not None:
        mixing = np.einsum("ikj,klj->ilj", given.mixing, mixing)
    return Functionals(points, tuple(((k, 1.0),) for k in parts), mixing)


def _chain(a: int, k: int) -> Polynomial:
    """Pₐₖ = (1 − τ²) P′ₐ₋₁,ₖ − (a − 1) τ Pₐ₋₁,ₖ + Pₐ₋₁,ₖ₋₁."""
    if not 0 < k < a:
        return Polynomial([float(k == a)])
    tau, before = Polynomial([0, 1]), _chain(a - 1, k)
    return (1 - tau**2) * before.deriv() - (a - 1) * tau * before + _chain(a - 1, k - 1)


def _level(problem: Problem) -> float:
    """The mean of the values; without any, the constant that the lowest operator's data suggest."""
    for group in sorted(problem.groups, key=lambda group: order(group.functionals.components)):
        ones = Scaling(offset=1.0).functionals(group.functionals)[1]  # D applied to u = 1
        ones = np.broadcast_to(ones, group.values.shape)
        if ones.any():
            seen = np.abs(ones) > np.abs(ones).max() / 2
            return float(location_and_scale(group.values[seen] / ones[seen])[0])
    return 0.0
