"""Taking data in batches: from several threads, and with the outputs' columns in any order."""

import functools
import math
from threading import RLock
from typing import NamedTuple, Self, cast
from weakref import WeakKeyDictionary

import numpy as np

from reprolib._core.stored import record
from reprolib._core.validation import Fit, all_or_nothing

_locks: WeakKeyDictionary[object, RLock] = WeakKeyDictionary()  # outside the models, which pickle


def in_turn(method: Fit) -> Fit:
    """:func:`all_or_nothing`, for one thread at a time. A reader sees the old state or the new."""

    @functools.wraps(method)
    def locked(self: object, *args: object, **kwargs: object) -> object:
        with _locks.setdefault(self, RLock()):
            return all_or_nothing(method)(self, *args, **kwargs)

    return cast(Fit, locked)


def column_names(table: object) -> list[object]:
    return list(getattr(table, "columns", []))


@record
class Layout(NamedTuple):
    """The shape of one output in the first batch, and the first column names that a batch had."""

    shape: tuple[int, ...]
    names: list[object]

    def match(self, name: str, values: np.ndarray, names: list[object]) -> tuple[Self, np.ndarray]:
        """The layout after a batch with these column ``names``, and its values (n, k) in order."""
        values, k, first = values.reshape(len(values), -1), math.prod(self.shape), self.names
        if values.shape[1] != k:
            raise ValueError(f"{name} has {values.shape[1]} columns, but had {k} before")
        if not names or not first or names == first:
            return self._replace(names=first or names), values
        if set(names) != set(first) or len(set(first)) < len(first):
            raise ValueError(f"{name} has the columns {names}, but had {first} before")
        return self, values[:, [names.index(column) for column in first]]
