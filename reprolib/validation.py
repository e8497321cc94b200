"""Checks of arguments and data that every estimator shares."""

import math
import numbers
from collections.abc import Collection
from typing import Any

import numpy as np
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from reprolib.backend import to_host


class ExtrapolationWarning(UserWarning):
    """A query lies far from all the training data, so its value says little."""


def is_auto(value: Any) -> bool:
    """Whether a tuning argument is left to the data. Safe for arrays, unlike ``==``."""
    return isinstance(value, str) and value == "auto"


def check_number(
    name: str,
    value: Any,
    *,
    above: float = -math.inf,
    at_least: float = -math.inf,
    below: float = math.inf,
    at_most: float = math.inf,
) -> float:
    """Return a finite real number in range, or refuse it by name."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number; got {value!r}")
    number = float(value)
    if not (above < number < below and at_least <= number <= at_most):
        limits = {"above": above, "at least": at_least, "below": below, "at most": at_most}
        wanted = [f"{word} {limit:g}" for word, limit in limits.items() if math.isfinite(limit)]
        raise ValueError(f"{name} must be {' and '.join(['finite', *wanted])}; got {value!r}")
    return number


def check_count(name: str, value: Any, *, at_least: int = 1, at_most: float = math.inf) -> int:
    """Return a whole number in range, or refuse it by name. ``1e3`` is a whole number."""
    number = check_number(name, value, at_least=at_least, at_most=at_most)
    if not number.is_integer():
        raise ValueError(f"{name} must be a whole number; got {value!r}")
    return int(value)


def check_flag(name: str, value: Any) -> bool:
    """Return True or False, or refuse by name: the string ``"false"`` would count as true."""
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False; got {value!r}")
    return bool(value)


def check_choice(name: str, value: Any, choices: Collection[str]) -> str:
    """Return one of the choices, or refuse by name."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}")
    return value


def make_rng(random_state: Any) -> np.random.Generator:
    """A host generator from None, an integer, a ``Generator`` or a ``RandomState``."""
    try:
        return np.random.default_rng(random_state)
    except (TypeError, ValueError) as error:
        raise type(error)(f"random_state is not a valid seed: {error}") from None


def finite_array(name: str, values: Any, **options: Any) -> np.ndarray:
    """Return a finite float64 host array; ``options`` go to scikit-learn's ``check_array``."""
    return check_array(to_host(values), dtype=np.float64, input_name=name, **options)


def regression_data(estimator: Any, X: Any, y: Any, **options: Any) -> tuple[np.ndarray, ...]:
    """Validate training data, note its columns on the estimator, and return it on the host."""
    X, y = validate_data(
        estimator, to_host(X), to_host(y), dtype=np.float64, y_numeric=True, **options
    )
    return X, finite_array("y", y, ensure_2d=False)


def binary_data(estimator: Any, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Validate two-class training data. Return X, y coded as 0 and 1, and the two classes."""
    X, y = validate_data(estimator, to_host(X), to_host(y), dtype=np.float64)
    check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) == 1:
        raise ValueError(f"y holds only one class, {classes.tolist()[0]!r}; two are needed")
    if len(classes) > 2:
        raise ValueError(
            f"Only binary classification is supported. y holds {len(classes)} classes: "
            "wrap the estimator in sklearn.multiclass.OneVsRestClassifier"
        )
    return X, codes.astype(np.float64), classes


def query_data(estimator: Any, X: Any) -> np.ndarray:
    """Validate query rows against the columns seen in ``fit``, and return them on the host."""
    check_is_fitted(estimator)
    return validate_data(estimator, to_host(X), dtype=np.float64, reset=False)


def location_and_scale(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and standard deviation, with a scale of 1 where it is constant."""
    size = np.abs(values).max(axis=0)
    size = np.where(size > 0, size, 1.0)
    unit = values / size  # keeps the squares of huge and of tiny numbers in range
    spread = unit.std(axis=0)
    varies = np.ptp(unit, axis=0) > 4 * np.finfo(float).eps
    return np.where(varies, unit.mean(axis=0) * size, values[0]), np.where(varies, spread * size, 1)
