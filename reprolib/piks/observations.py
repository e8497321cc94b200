"""The groups of observations that ``fit`` takes, and their validation."""

import math
import numbers
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from reprolib._core.validation import check_number, finite_array, is_auto, only_numbers
from reprolib.operators import Components, Operator
from reprolib.piks.problem import TUNED, Functionals, Group, values_at

Values: TypeAlias = ArrayLike | Callable[[np.ndarray], ArrayLike]
Names: TypeAlias = Sequence[str] | None


@dataclass(frozen=True, eq=False)
class DerivativeData:
    """Derivatives with their own points, which cross-validation passes whole to every fold.

    scikit-learn cuts any fit parameter that has as many rows as X along with X. Pass this as
    ``derivatives`` when the ``points`` (m, p) are separate ones and m may equal n. ``values`` is
    what :meth:`PIKSRegressor.fit` takes as ``derivatives``.
    """

    points: ArrayLike
    values: Values


@dataclass(frozen=True, eq=False)
class Observations:
    """A group of linear observations of u: an equation, a boundary condition, or a set of sensors.

    Parameters
    ----------
    operator : Operator
        What is observed, in the data's own units.
    points : array of shape (m, p)
        Where it is observed.
    values : array of shape (m,) or (m, components), number, or function of the points
        A number or a function is a known equation. An array holds measurements, unless its
        entries are all equal.
    weight : "auto" or float
        The group's γ ≥ 0, as :class:`PIKSRegressor`'s ``derivative_weight``. ``"auto"`` tunes it
        for an array, and holds a number or a function as tightly as rounding allows.
        ``numpy.inf`` makes an array a known equation too.
    """

    operator: Operator
    points: ArrayLike
    values: Values
    weight: float | str = "auto"


@contextmanager
def naming(group: str) -> Iterator[None]:
    """Put the group's name before the message of any refusal."""
    try:
        yield
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{group}: {error}") from error


def check_weight(name: str, weight: object, default: float) -> float:
    """A weight from 0 to infinity, or the ``default`` for ``"auto"``."""
    if is_auto(weight):
        return default
    infinite = isinstance(weight, float) and weight == math.inf
    return math.inf if infinite else check_number(name, weight, at_least=0)


def operator_components(operator: object, dimension: int) -> Components:
    if not isinstance(operator, Operator):
        raise TypeError(f"operator must be an Operator, such as Gradient(); got {operator!r}")
    return operator.components(dimension)


def listed(observations: object) -> dict[str, Observations]:
    """The groups, by the names that messages give them."""
    alone = [] if observations is None else [observations]
    groups: Sequence = observations if isinstance(observations, list | tuple) else alone
    named = {f"observations[{i}]": each for i, each in enumerate(groups)}
    for name, each in named.items():
        if not isinstance(each, Observations):
            raise TypeError(f"{name} must be an Observations; got a {type(each).__name__}")
    return named


def derivative_group(
    X: np.ndarray, components: Components, values: object, points: object, names: Names = None
) -> Group | None:
    """The paper's derivative data, if there are any. Their points are those of X by default."""
    if isinstance(values, DerivativeData):
        if points is not None:
            raise ValueError("derivative_points must be left out when derivatives has its own")
        points, values = values.points, values.values
    if values is None:
        if points is not None:
            raise ValueError("derivative_points was given without derivatives")
        return None
    return make_group(X, components, points, values, names, paper=True)


def make_group(
    X: np.ndarray,
    components: Components,
    points: object,
    values: object,
    names: Names = None,
    paper: bool = False,
) -> Group:
    """Validate one group against X and its column names, and give it its default weight.

    The ``paper``'s group has other argument names, and may be empty.
    """
    where, what = ("derivative_points", "derivatives") if paper else ("points", "values")
    at_X = paper and points is None
    Z = X if at_X else finite_array(where, points, ensure_min_samples=0 if paper else 1)
    if Z.shape[1] != X.shape[1]:
        raise ValueError(f"{where} has {Z.shape[1]} columns, and X has {X.shape[1]}")
    if names is not None:
        columns, labels = (list(getattr(t, "columns", names)) for t in (points, values))
        if columns != list(names):
            raise ValueError(f"{where} has columns {columns}, and X has {list(names)}")
        if set(labels) == set(names) and labels != list(names):
            raise ValueError(f"{what} has the columns of X in another order: {labels}")

    rule: object = values if callable(values) or isinstance(values, numbers.Real) else None
    weight, shape = TUNED if rule is None else math.inf, (len(Z), len(components))
    values = only_numbers(what, values(Z.copy()) if callable(values) else values)
    if np.ndim(values) == 0:
        values = np.full(shape, values)
    d = finite_array(what, values, ensure_2d=False, ensure_min_samples=0)
    d = d[:, None] if d.ndim == 1 else d
    if d.shape != shape:
        where = "X (pass derivative_points for others)" if at_X else where
        raise ValueError(
            f"{what} must have shape {shape}, a row for each row of {where} and a "
            f"column for each component of the operator; got {d.shape}"
        )
    functionals = Functionals.of(Z, components) if len(Z) else values_at(Z)
    if functionals.mixing is not None and not functionals.mixing.any(axis=(1, 2)).all():
        raise ValueError("a component of the operator is zero at every point")
    if rule is None and len(d) > 2 and (d == d[0, 0]).all():  # no noise does that
        rule = float(d[0, 0])
    if rule is None:
        return Group(functionals, d, weight)
    return Group(functionals, d, weight, True, partial(make_group, X, components, values=rule))
