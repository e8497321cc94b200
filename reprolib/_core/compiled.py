"""Compilation of the hot CPU loops."""

import ast
import functools
import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import numba
from numba.core.caching import FunctionCache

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
    """numba stamps its cache with the function's own file, yet builds in callees and constants.

    This stamp covers every file of the project that the function's file imports, however remotely.
    """

    def load_overload(self, *arguments: object) -> object:
        file, module = Path(inspect.getfile(self._py_func)), self._py_func.__module__
        sources = _sources(file, file.parents[module.count(".")], module.partition(".")[0], {})
        self._cache_file._source_stamp = hashlib.sha256(b"\0".join(sources.values())).hexdigest()
        try:
            return super().load_overload(*arguments)
        except (ImportError, AttributeError):  # the index names a type that has since moved
            return self.flush()


def _sources(file: Path, root: Path, package: str, found: dict[Path, bytes]) -> dict[Path, bytes]:
    """Add the file to ``found``, with what it imports from ``package`` or from beside it."""
    if file not in found and file.is_file():
        found[file] = file.read_bytes()
        for name in _imported(found[file]):
            if name.partition(".")[0] in (package, name):
                _sources(root / f"{name.replace('.', '/')}.py", root, package, found)
    return found


@functools.cache
def _imported(source: bytes) -> list[str]:
    """Every dotted name in an import statement that may be a module's."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    return names
