"""The data of a fit: groups of linear observations of u."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from reprolib.operators import Components, identity
from reprolib.piks.gram import Functionals


class Group(NamedTuple):
    """The ``values`` (m, components) of some functionals, which share one weight.

    ``known`` values are an equation that u satisfies, and the others are measurements.
    """

    functionals: Functionals
    values: np.ndarray
    known: bool = False
    elsewhere: Callable[[np.ndarray], "Group"] | None = None  # the equation at other points

    @property
    def points(self) -> np.ndarray:
        return self.functionals.points

    def select(self, rows: Any) -> "Group":
        return Group(self.functionals.select(rows), self.values[rows], self.known)

    def table(self) -> np.ndarray:
        """All that tells one point's observations from another's, with a row for each point."""
        mixing = self.functionals.mixing
        coefficients = [] if mixing is None else [mixing.reshape(-1, len(self.values)).T]
        return np.column_stack([self.points, self.values, *coefficients])


class Problem:
    """Groups on the host, none of them empty. Group g adds (γ_g / m_g) Σ residual² to the risk.

    The paper's problem has two: values y (n,) at X (n, p), whose weight is 1, and observations
    d (m, components) of an operator at Z (m, p). :meth:`of` makes any other. Wherever a problem
    goes with a ``weight``, that is the paper's γ, or a list with the weight of every group.
    """

    def __init__(
        self, X: np.ndarray, y: np.ndarray, Z: np.ndarray, d: np.ndarray, components: Components
    ) -> None:
        values = Group(Functionals(X, identity(X.shape[1])), y[:, None])
        self.groups = [values, Group(Functionals(Z, components), d)] if len(Z) else [values]

    @classmethod
    def of(cls, groups: Iterable[Group]) -> "Problem":
        problem = cls.__new__(cls)
        problem.groups = list(groups)
        return problem

    @property
    def sizes(self) -> list[int]:
        return [group.values.size for group in self.groups]

    @property
    def unknowns(self) -> int:
        return sum(self.sizes)

    @property
    def counts(self) -> np.ndarray:
        """The number of points in each group."""
        return np.array([len(group.points) for group in self.groups])

    def points(self) -> np.ndarray:
        return np.vstack([group.points for group in self.groups])

    def targets(self) -> np.ndarray:
        return np.concatenate([group.values.T.ravel() for group in self.groups])

    def weights(self, weight: Any) -> list[Any]:
        return weight if isinstance(weight, list) else [1.0, weight][: len(self.groups)]

    def noise(self, ridge: float, weight: Any) -> np.ndarray:
        """m_g λ / γ_g for each target: its noise variance, over the kernel's."""
        return np.repeat(self.counts * ridge / self.weights(weight), self.sizes)

    def shares_points(self) -> bool:
        return all(np.array_equal(group.points, self.groups[0].points) for group in self.groups[1:])

    def functionals(self) -> list[Functionals]:
        """What was observed, in the order of the targets. Shared points share their distances."""
        parts = [group.functionals for group in self.groups]
        if self.shares_points() and all(part.mixing is None for part in parts):
            return [Functionals(parts[0].points, sum((part.components for part in parts), ()))]
        return parts


def as_given(weights: np.ndarray, weight: Any) -> Any:
    """The groups' weights in the form of ``weight``: a list, or the paper's γ."""
    return weights.tolist() if isinstance(weight, list) else [*weights.tolist(), 0.0][1]
