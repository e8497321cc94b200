"""Compilation of the hot CPU loops."""

import hashlib
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache

_FOREIGN = {"numpy", "scipy", "numba", "llvmlite", *sys.stdlib_module_names}


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """``numba.njit`` with a disk cache, unless no folder is writable (a read-only install)."""

    def decorate(function: Callable[..., Any]) -> Any:
        dispatcher = numba.njit(nogil=True, **options)(function)
        if dispatcher is not function:  # as it is under NUMBA_DISABLE_JIT
            with suppress(RuntimeError):
                dispatcher._cache = _Cache(function, options)
        return dispatcher

    return decorate


class _Cache(FunctionCache):
    """numba stamps its cache with the function's own file, yet builds in callees and constants.

    This stamp covers those too. It is taken at the first call, when all of them are defined.
    """

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        super().__init__(function)
        self._inputs = function, options

    def load_overload(self, *arguments: Any) -> Any:
        stamp = hashlib.sha256(b"\0".join(_ingredients(self._inputs, set())))
        self._cache_file._source_stamp = stamp.hexdigest()
        return super().load_overload(*arguments)


def _ingredients(value: Any, seen: set[ModuleType]) -> Iterator[bytes]:
    """A constant's value or, for code, its module's source and all that the module names."""
    if isinstance(value, np.ndarray):
        yield from (f"{value.dtype}{value.shape}".encode(), value.tobytes())
    elif isinstance(value, int | float | complex | str | bytes | np.generic | np.dtype | None):
        yield repr(value).encode()
    elif isinstance(value, tuple | set | dict):
        items = value.items() if isinstance(value, dict) else value
        for item in sorted(items, key=repr) if isinstance(value, set) else items:
            yield from _ingredients(item, seen)
    else:
        yield from _ingredients(getattr(value, "__qualname__", None), seen)
        if isinstance(value, numba.core.dispatcher.Dispatcher):
            yield from _ingredients(value.targetoptions, seen)
        module = inspect.getmodule(value)
        if module is None or module in seen or module.__name__.split(".")[0] in _FOREIGN:
            return
        seen.add(module)
        file = Path(getattr(module, "__file__", None) or "")
        source = file.read_bytes() if file.is_file() else b""
        yield source
        for name, member in list(vars(module).items()):
            # State that changes as a program runs would give each run its own stamp.
            is_state = isinstance(member, dict | set) or f"global {name}\n".encode() in source
            if not (is_state or name.startswith("__")):
                yield from _ingredients(member, seen)
