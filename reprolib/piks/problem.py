"""The data of a fit: groups of linear observations of u, each with its weight."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple, cast

import numpy as np

from reprolib._core.backend import Array, namespace, to_device
from reprolib._core.copies import originals
from reprolib._core.stored import record
from reprolib.operators import Components, ConstantComponents, coefficient_at, identity

TUNED = math.nan  # in place of a ridge or a weight that is left to the data


@record
class Functionals(NamedTuple):
    """Each component of an operator at each point, ordered by component and then by point.

    ``components`` have constant coefficients. An operator whose coefficients vary is a mixture of
    them: at point j, its component i is Σₖ mixing[i, k, j] · components[k].
    """

    points: Array
    components: ConstantComponents
    mixing: Array | None = None

    @classmethod
    def of(cls, points: np.ndarray, components: Components) -> "Functionals":
        """Any operator at host points. Terms with equal functions as coefficients stay together."""
        if not any(callable(c) for component in components for _, c in component):
            return cls(points, cast(ConstantComponents, components))
        parts: dict[tuple[int, bytes], list] = {}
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

    def select(self, rows: np.ndarray | slice) -> "Functionals":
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


def values_at(points: Array) -> Functionals:
    """The values of u at the points."""
    return Functionals(points, identity(points.shape[1]))


@record
class Group(NamedTuple):
    """The ``values`` (m, components) of some functionals, and their weight γ.

    ``known`` values are an equation that u satisfies, and the others are measurements. An infinite
    weight stands for the largest that rounding allows.
    """

    functionals: Functionals
    values: np.ndarray
    weight: float = 1.0
    known: bool = False
    elsewhere: Callable[[np.ndarray], "Group"] | None = None  # the equation at other points

    @property
    def points(self) -> np.ndarray:
        return self.functionals.points

    def select(self, rows: np.ndarray | slice) -> "Group":
        return self._replace(functionals=self.functionals.select(rows), values=self.values[rows])

    def table(self) -> np.ndarray:
        """All that tells one point's observations from another's, with a row for each point."""
        mixing = self.functionals.mixing
        coefficients = [] if mixing is None else [mixing.reshape(-1, len(self.values)).T]
        return np.column_stack([self.points, self.values, *coefficients])

    def distinct(self) -> np.ndarray:
        """The rows that are no near copy of an earlier one. A copy would share its noise."""
        first = originals(self.points, self.table()[:, self.points.shape[1] :])
        return np.flatnonzero(first == np.arange(len(first)))


@record
class Problem(NamedTuple):
    """The risk Σ_g (γ_g / m_g) Σ residual² + λ‖u‖², over groups on the host that are not empty."""

    groups: list[Group]
    ridge: float = TUNED

    def over(self, groups: Iterable[Group]) -> "Problem":
        """Other groups under the same λ."""
        return Problem(list(groups), self.ridge)

    def select(self, rows: Iterable[np.ndarray | slice]) -> "Problem":
        """Some rows of each group."""
        return self.over(map(Group.select, self.groups, rows))

    def regularised(self, ridge: float, weights: np.ndarray) -> "Problem":
        """The same data under another λ and other weights."""
        pairs = zip(self.groups, weights.tolist(), strict=True)
        return Problem([group._replace(weight=weight) for group, weight in pairs], ridge)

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

    @property
    def weights(self) -> np.ndarray:
        return np.array([group.weight for group in self.groups])

    def points(self) -> np.ndarray:
        return np.vstack([group.points for group in self.groups])

    def targets(self) -> np.ndarray:
        return np.concatenate([group.values.T.ravel() for group in self.groups])

    def noise(self) -> np.ndarray:
        """m_g λ / γ_g for each target: its noise variance, over the kernel's."""
        return np.repeat(self.counts * self.ridge / self.weights, self.sizes)

    def shares_points(self) -> bool:
        return all(np.array_equal(group.points, self.groups[0].points) for group in self.groups[1:])

    def functionals(self) -> list[Functionals]:
        """What was observed, in the order of the targets. Shared points share their distances."""
        parts = [group.functionals for group in self.groups]
        if self.shares_points() and all(part.mixing is None for part in parts):
            return [Functionals(parts[0].points, sum((part.components for part in parts), ()))]
        return parts
