"""Checks of arguments and data that every estimator shares, and a fit that is all or nothing."""

import datetime
import functools
import inspect
import math
import numbers
import traceback
import warnings
from collections.abc import Callable, Collection
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from reprolib._core.backend import to_host

Seed: TypeAlias = int | np.random.Generator | np.random.RandomState | None
Fit = TypeVar("Fit", bound=Callable[..., Any])
_TIMES = np.datetime64, np.timedelta64, datetime.date, datetime.timedelta
_ZEROS = {"M": np.datetime64(0, "s"), "m": np.timedelta64(0, "s")}  # by the dtype's kind


class ExtrapolationWarning(UserWarning):
    """A query lies far from all the training data, so its value says little."""


def warn_at_caller(message: str, category: type[Warning]) -> None:
    """Warn at the nearest line outside this library and scikit-learn."""
    for level, (frame, _) in enumerate(traceback.walk_stack(inspect.currentframe()), start=1):
        if frame.f_globals.get("__name__", "").split(".")[0] not in ("reprolib", "sklearn"):
            return warnings.warn(message, category, stacklevel=level)


def is_auto(value: object) -> bool:
    """Whether a tuning argument is left to the data. Safe for arrays, unlike ``==``."""
    return isinstance(value, str) and value == "auto"


def check_number(
    name: str,
    value: object,
    *,
    above: float = -math.inf,
    at_least: float = -math.inf,
    below: float = math.inf,
    at_most: float = math.inf,
) -> float:
    """Return a finite real number in range, or refuse it by name."""
    if isinstance(value, bool | np.timedelta64) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number; got {value!r}")
    number = float(value)
    if not (above < number < below and at_least <= number <= at_most):
        limits = {"above": above, "at least": at_least, "below": below, "at most": at_most}
        wanted = [f"{word} {limit:g}" for word, limit in limits.items() if math.isfinite(limit)]
        raise ValueError(f"{name} must be {' and '.join(['finite', *wanted])}; got {value!r}")
    return number


def check_count(name: str, value: object, *, at_least: int = 1, at_most: float = math.inf) -> int:
    """Return a whole number in range, or refuse it by name. ``1e3`` is a whole number."""
    number = check_number(name, value, at_least=at_least, at_most=at_most)
    if not number.is_integer():
        raise ValueError(f"{name} must be a whole number; got {value!r}")
    return int(cast(float, value))  # not from the float, which rounds a large integer


def check_flag(name: str, value: object) -> bool:
    """Return True or False, or refuse by name: the string ``"false"`` would count as true."""
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False; got {value!r}")
    return bool(value)


def check_choice(name: str, value: object, choices: Collection[str]) -> str:
    """Return one of the choices, or refuse by name."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}")
    return value


def make_rng(random_state: Seed) -> np.random.Generator:
    """A host generator from None, an integer, a ``Generator`` or a ``RandomState``."""
    try:
        return np.random.default_rng(random_state)
    except (TypeError, ValueError) as error:
        raise type(error)(f"random_state is not a valid seed: {error}") from None


def all_or_nothing(fit: Fit) -> Fit:
    """Decorate a method that returns ``self``: if it raises or is interrupted, nothing changes.

    It runs on a shallow copy, so it must assign new attributes, and not alter old ones in place.
    """

    @functools.wraps(fit)
    def whole(self: Any, *args: Any, **kwargs: Any) -> Any:
        draft = object.__new__(type(self))
        vars(draft).update(vars(self))
        fit(draft, *args, **kwargs)
        self.__dict__ = vars(draft)  # one step, which no interrupt can split
        return self

    return cast(Fit, whole)


def unmasked(name: str, values: Any) -> Any:
    """The values on the host. Masked entries are refused, since a cast would use what they hide."""
    values = to_host(values)
    parts = values if isinstance(values, list | tuple) else [values]
    if count := sum(np.ma.count_masked(part) for part in parts if np.ma.isMaskedArray(part)):
        raise ValueError(f"{name} has {count:,} masked entries; drop their rows, or fill them in")
    return values


def _holds_times(values: Any) -> bool:
    if hasattr(values, "iloc") and values.ndim == 2:
        unclear = [j for j, dtype in enumerate(values.dtypes) if dtype.kind not in "biuf"]
        return any(_holds_times(values.iloc[:, j]) for j in unclear)
    if type(values).__module__.startswith("polars.dataframe"):  # its cast hides them
        return any(dtype.is_temporal() for dtype in values.dtypes)
    array = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
    if array.dtype == object:
        rows = values if isinstance(values, list | tuple) else ()  # the cast hides their dtypes
        if any(row.dtype.kind in _ZEROS for row in rows if isinstance(row, np.ndarray)):
            return True
        return any(issubclass(kind, _TIMES) for kind in set(map(type, array.flat)))
    return array.dtype.kind in _ZEROS


def only_numbers(name: str, values: Any) -> Any:
    """The values on the host, in their own container. Masks, dates and durations are refused."""
    values = unmasked(name, values)
    if _holds_times(values):
        raise TypeError(
            f"{name} holds dates or durations, whose numbers would depend on their resolution; "
            "convert them to a unit of your choice, as in (t - start) / np.timedelta64(1, 'D')"
        )
    return values


def input_columns(estimator: Any, X: Any, *, reset: bool) -> Any:
    """``X`` for ``validate_data``, with its columns of dates and durations in seconds.

    ``reset`` notes those columns on the estimator. Otherwise they must be the ones noted.
    """

    def seconds(times: np.ndarray) -> np.ndarray:
        return (times - _ZEROS[times.dtype.kind]) / np.timedelta64(1, "s")

    X, kinds = unmasked("X", X), {}
    if hasattr(X, "iloc") and X.ndim == 2:
        kinds = {j: dtype.kind for j, dtype in enumerate(X.dtypes) if dtype.kind in _ZEROS}
        X = X.copy() if kinds else X
        for j in kinds:
            X.isetitem(j, seconds(X.iloc[:, j].to_numpy(dtype=f"{kinds[j]}8[us]")))
    elif isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind in _ZEROS:
        kinds, X = dict.fromkeys(range(X.shape[1]), X.dtype.kind), seconds(X)
    X = only_numbers("X", X)
    if reset:
        estimator._time_columns = kinds
    elif changed := kinds.items() ^ getattr(estimator, "_time_columns", {}).items():
        raise TypeError(
            f"columns {sorted(dict(changed))} of X do not hold what they held in fit: "
            "dates, durations and plain numbers cannot stand for each other"
        )
    return X


def finite_array(name: str, values: object, **options: object) -> np.ndarray:
    """Return a finite float64 host array; ``options`` go to scikit-learn's ``check_array``."""
    return check_array(only_numbers(name, values), dtype=np.float64, input_name=name, **options)


def query_data(estimator: BaseEstimator, X: ArrayLike) -> np.ndarray:
    """Validate query rows against the columns seen in ``fit``, and return them on the host."""
    check_is_fitted(estimator)
    X = input_columns(estimator, X, reset=False)
    return validate_data(estimator, X, dtype=np.float64, reset=False)


def location_and_scale(
    values: np.ndarray, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and standard deviation, with a scale of 1 where it is constant."""
    size = np.abs(values).max(axis=0)
    size = np.where(size > 0, size, 1.0)
    unit = values / size  # keeps the squares of huge and of tiny numbers in range
    mean = np.average(unit, axis=0, weights=weights)
    spread = np.sqrt(np.average((unit - mean) ** 2, axis=0, weights=weights))
    varies = np.ptp(unit, axis=0) > 4 * np.finfo(float).eps
    return np.where(varies, mean * size, values[0]), np.where(varies, spread * size, 1)
