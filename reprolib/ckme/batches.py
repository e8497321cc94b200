"""Taking data in batches: from several threads, and with the outputs' columns in any order."""

import functools
import threading
from collections.abc import Sequence
from typing import Any, cast
from weakref import WeakKeyDictionary

import numpy as np

from reprolib._core.validation import Fit

_locks: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()  # outside the objects, which must pickle


def in_turn(method: Fit) -> Fit:
    """Decorate a method that changes its object, so that threads take turns."""

    @functools.wraps(method)
    def locked(self: Any, *args: Any, **kwargs: Any) -> Any:
        with _locks.setdefault(self, threading.RLock()):
            return method(self, *args, **kwargs)

    return cast(Fit, locked)


def from_one_state(method: Fit) -> Fit:
    """Decorate a method that only reads, so that another thread's update cannot land within it."""

    @functools.wraps(method)
    def read(self: Any, *args: Any, **kwargs: Any) -> Any:
        snapshot = object.__new__(type(self))
        vars(snapshot).update(vars(self))
        return method(snapshot, *args, **kwargs)

    return cast(Fit, read)


def column_names(table: Any) -> list[Any]:
    return list(getattr(table, "columns", []))


def aligned(name: str, values: np.ndarray, names: list[Any], first: Sequence[Any]) -> np.ndarray:
    """The columns of ``values``, which had these ``names``, in the order of the ``first``."""
    if not names or not first or names == first:
        return values
    if set(names) != set(first) or len(set(first)) < len(first):
        raise ValueError(f"{name} has the columns {names}, but had {first} before")
    return values[:, [names.index(column) for column in first]]
