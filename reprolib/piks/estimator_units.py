"""Standardising the inputs and the target, and what that does to an operator and its data.

With u(x) = offset + size · ũ((x − centre) / scale), the chain rule gives

    Du = c₀ · offset + size · Σₐ cₐ scale⁻ᵃ ∂ᵃũ.

Each component is then divided by its largest coefficient, which removes its own units.
"""

from dataclasses import dataclass, replace

import numpy as np

from reprolib.operators import Components
from reprolib.piks.fast.solvers import Problem
from reprolib.validation import location_and_scale


@dataclass(frozen=True)
class Scaling:
    """A change of units. The default changes nothing."""

    centre: np.ndarray | float = 0.0
    scale: np.ndarray | float = 1.0
    offset: float = 0.0
    size: float = 1.0
    normalise: bool = False

    @classmethod
    def standardising(cls, problem: Problem, *, inputs: bool) -> "Scaling":
        """Centre y, and with ``inputs`` give the columns of X and Z together mean 0 and sd 1."""
        scaling = cls(offset=float(location_and_scale(problem.y)[0]), normalise=True)
        if inputs:
            centre, scale = location_and_scale(np.vstack([problem.X, problem.Z]))
            scaling = replace(scaling, centre=centre, scale=scale)
        # The fit is linear in its data, so ``size`` only keeps their squares in range.
        return replace(scaling, size=float(np.abs(scaling.problem(problem).targets()).max()) or 1.0)

    def points(self, X: np.ndarray) -> np.ndarray:
        return (X - self.centre) / self.scale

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

    def problem(self, problem: Problem) -> Problem:
        components, shift, factor = self.operator(problem.components)
        y, d = (problem.y - self.offset) / self.size, (problem.d - shift) / factor
        return Problem(self.points(problem.X), y, self.points(problem.Z), d, components)
