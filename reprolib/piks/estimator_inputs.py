"""Validation of derivative data, also inside scikit-learn's searches and pipelines."""

import inspect
import numbers
import traceback
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline

from reprolib.backend import to_host
from reprolib.callers import warn_at_caller
from reprolib.operators import Components
from reprolib.piks.fast.solvers import Problem
from reprolib.validation import finite_array


class DerivativeUnitsWarning(UserWarning):
    """A wrapper changed X or y on the way to the estimator, and left the derivatives alone."""


@dataclass(frozen=True, eq=False)
class DerivativeData:
    """Derivatives with their own points, which cross-validation passes whole to every fold.

    scikit-learn cuts any fit parameter that has as many rows as X along with X. Pass this as
    ``derivatives`` when the ``points`` (m, p) are separate ones and m may equal n. ``values`` is
    what :meth:`PIKSRegressor.fit` takes as ``derivatives``.
    """

    points: Any
    values: Any


def is_constraint(derivatives: Any) -> bool:
    """Whether Du is known, as a function or a constant, and not observed with noise."""
    values = derivatives.values if isinstance(derivatives, DerivativeData) else derivatives
    return callable(values) or isinstance(values, numbers.Real)


def make_problem(
    X: np.ndarray,
    y: np.ndarray,
    components: Components,
    derivatives: Any,
    points: Any,
    names: Any = None,
) -> Problem:
    """Validate the derivative data against valid X and y, whose column names are ``names``."""
    width = len(components)
    if isinstance(derivatives, DerivativeData):
        if points is not None:
            raise ValueError("derivative_points must be left out when derivatives has its own")
        points, derivatives = derivatives.points, derivatives.values
    if derivatives is None:
        if points is not None:
            raise ValueError("derivative_points was given without derivatives")
        return Problem(X, y, X[:0], np.empty((0, width)), components)

    Z = X if points is None else finite_array("derivative_points", points, ensure_min_samples=0)
    if Z.shape[1] != X.shape[1]:
        raise ValueError(f"derivative_points has {Z.shape[1]} columns, and X has {X.shape[1]}")
    if names is not None:
        columns, labels = (list(getattr(t, "columns", names)) for t in (points, derivatives))
        if columns != list(names):
            raise ValueError(f"derivative_points has columns {columns}, and X has {list(names)}")
        if set(labels) == set(names) and labels != list(names):
            raise ValueError(f"derivatives has the columns of X in another order: {labels}")

    if callable(derivatives):
        derivatives = derivatives(Z.copy())
    if np.ndim(to_host(derivatives)) == 0:
        derivatives = np.full((len(Z), width), to_host(derivatives))
    d = finite_array("derivatives", derivatives, ensure_2d=False, ensure_min_samples=0)
    d = d[:, None] if d.ndim == 1 else d
    if d.shape != (len(Z), width):
        where = "X (pass derivative_points for others)" if points is None else "derivative_points"
        raise ValueError(
            f"derivatives must have shape {(len(Z), width)}, a row for each row of {where} and a "
            f"column for each component of the operator; got {d.shape}"
        )
    return Problem(X, y, Z, d, components)


def warn_if_transformed(X: np.ndarray, y: np.ndarray) -> None:
    """Warn if a pipeline or a target transformer above this call has changed X or y.

    Both pass derivatives on unchanged, in the old units. Metadata routing delivers fit parameters
    but reports no transformation, so the wrapper's own arguments are the only evidence. Steps that
    select columns or fill a few gaps keep the numbers, and pass.
    """
    for frame, _ in traceback.walk_stack(inspect.currentframe()):
        wrapper = frame.f_locals.get("self") if frame.f_code.co_name == "fit" else None
        name, received = ("X", X) if isinstance(wrapper, Pipeline) else ("y", y[:, None])
        if isinstance(wrapper, Pipeline | TransformedTargetRegressor) and not _found_in(
            np.asarray(to_host(frame.f_locals.get(name, received))), received
        ):
            message = (
                f"{type(wrapper).__name__} transformed {name} but not the derivative data, so the "
                "fit is wrong unless they were already in the new units. Drop the scaler: "
                "standardize=True rescales both together"
            )
            return warn_at_caller(message, DerivativeUnitsWarning)


def _found_in(original: np.ndarray, received: np.ndarray) -> bool:
    """Whether most of a sample of each column's distinct values occur in the original."""
    cells = original.ravel()
    if cells.dtype.kind not in "biuf":
        cells = np.array([cell for cell in cells if isinstance(cell, numbers.Real)], dtype=float)
    for column in received.T:
        distinct = np.unique(column)
        sample = distinct[:: max(1, len(distinct) // 16)]
        if np.mean([np.any(cells == value) for value in sample]) <= 0.75:
            return False
    return True
