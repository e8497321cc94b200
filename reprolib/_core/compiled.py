"""Compilation of the hot CPU loops."""

import hashlib
import inspect
import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.extending import is_jitted

_Function = TypeVar("_Function", bound=Callable[..., object])


def compiled(**options: object) -> Callable[[_Function], _Function]:
    """``numba.njit`` with a disk cache, unless no folder is writable (a read-only install)."""

    def decorate(function: _Function) -> _Function:
        dispatcher = numba.njit(nogil=True, **options)(function)
        if dispatcher is not function:  # as it is under NUMBA_DISABLE_JIT
            with suppress(RuntimeError):
                dispatcher._cache = _Cache(function)
        return dispatcher

    return decorate


class _Cache(FunctionCache):
    """numba stamps its cache with the function's own file, yet builds in callees and constants."""

    def load_overload(self, *arguments: object) -> object:
        parts = _built_in(self._py_func.__globals__, set())
        self._cache_file._source_stamp = hashlib.sha256(b"\0".join(parts)).hexdigest()
        try:
            return super().load_overload(*arguments)
        except (ImportError, AttributeError):  # the index names a type that has since moved
            return self.flush()


def _built_in(module: dict[str, object], seen: set[Path]) -> Iterator[bytes]:
    """A module's source and constants, then those of its callees and the neighbours it uses.

    Constants count by their values, since some depend on the machine, as the vector width does.
    """
    if (file := Path(str(module.get("__file__")))) not in seen and file.is_file():
        seen.add(file)
        yield file.read_bytes()
        for value in list(module.values()):
            home = getattr(inspect.getmodule(value), "__dict__", {})
            if isinstance(value, int | float | tuple | np.generic | np.ndarray):
                yield pickle.dumps(value)
            elif is_jitted(value) or Path(str(home.get("__file__"))).parent == file.parent:
                yield from _built_in(home, seen)
