"""The one place that chooses between NumPy and CuPy.

Data enter through :func:`to_device` and leave through :func:`to_host`. In between, array code
takes its functions from ``xp = namespace(array)``, and so runs wherever its arguments live.
"""

import functools
import sys
import weakref
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from importlib import import_module
from types import ModuleType
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

Array: TypeAlias = np.ndarray  # or a CuPy array, which has the same interface
Numbers: TypeAlias = Array | float  # one number, or an array that broadcasts
_Value = TypeVar("_Value")
BACKENDS = ("auto", "numpy", "cupy")
SMALL = 2**20  # pairs of points. A CPU needs milliseconds for fewer, as does launching GPU kernels

_requested: ContextVar[str | None] = ContextVar("backend", default=None)
_default = "auto"
_copies: dict[tuple[int, type], Array] = {}


@functools.cache
def gpu_problem() -> str | None:
    """Say why CuPy cannot compute here, or return None if it can."""
    try:
        cupy = import_module("cupy")
    except ImportError as error:
        return f"CuPy cannot be imported ({error}); install the cuda12 or the cuda13 extra"
    try:  # needs the driver, the kernel compiler, cuBLAS and cuSOLVER, as the library does
        identity = cupy.eye(2)
        float(cupy.linalg.cholesky(identity @ identity).sum())
    except Exception as error:
        return f"CuPy is installed but finds no working GPU ({error})"
    return None


def resolve(name: str) -> str:
    """Turn a requested backend into ``"numpy"`` or ``"cupy"``, or refuse it."""
    if name not in BACKENDS:
        raise ValueError(f"backend must be one of {', '.join(BACKENDS)}; got {name!r}")
    if name == "auto":
        return "numpy" if gpu_problem() else "cupy"
    if name == "cupy" and gpu_problem():
        raise ValueError(f"backend 'cupy' is not available: {gpu_problem()}")
    return name


def requested_backend() -> str:
    """The backend as it was asked for, which another machine may resolve differently."""
    return _requested.get() or _default


def active_backend() -> str:
    """The backend in force: ``"numpy"`` or ``"cupy"``."""
    return resolve(requested_backend())


def set_backend(name: str) -> None:
    """Choose the backend for the whole process, outside any :func:`use_backend` block."""
    global _default
    resolve(name)
    _default = name


@contextmanager
def use_backend(name: str) -> Iterator[None]:
    """Compute on ``"numpy"``, ``"cupy"`` or ``"auto"`` inside a block.

    ``"auto"`` takes a GPU when one works, except for an estimator's small fits and queries.
    """
    resolve(name)
    token = _requested.set(name)
    try:
        yield
    finally:
        _requested.reset(token)


def backend_for(pairs: float) -> AbstractContextManager[None]:
    """A block for work on this many pairs of points. "auto" keeps small work on the CPU."""
    return (
        use_backend("numpy") if requested_backend() == "auto" and pairs < SMALL else nullcontext()
    )


def on_gpu(array: object) -> bool:
    """Whether this is a CuPy array. Never imports CuPy."""
    # Another thread may be part of the way through importing it.
    return isinstance(array, getattr(sys.modules.get("cupy"), "ndarray", ()))


def namespace(*arrays: object) -> ModuleType:
    """The module that owns these arrays; with no argument, the active backend's."""
    if not arrays:
        return import_module(active_backend())
    return sys.modules["cupy"] if any(map(on_gpu, arrays)) else np


def to_host(array: _Value) -> _Value:
    """Copy a CuPy array to the host. Anything else is returned as it is."""
    return array.get() if on_gpu(array) else array  # type: ignore[attr-defined]


def to_device(array: ArrayLike, dtype: DTypeLike = np.float64) -> Array:
    """Put anything array-like on the active backend, in float64 unless told otherwise."""
    xp = namespace()
    return xp.asarray(to_host(array) if xp is np else array, dtype=dtype)


def like(array: Array, template: object) -> Array:
    """Put ``array`` where ``template`` lives: on the GPU for a CuPy array, else on the host."""
    return sys.modules["cupy"].asarray(array) if on_gpu(template) else to_host(array)


def resident(constant: np.ndarray, template: Array) -> Array:
    """:func:`like` for a host array that never changes. Its GPU copy lives as long as it does."""
    if not on_gpu(template):
        return constant
    if (key := (id(constant), type(template))) not in _copies:
        _copies[key] = like(constant, template)
        weakref.finalize(constant, _copies.pop, key, None)
    return _copies[key]


def chunks(rows: int, row_size: int) -> list[slice]:
    """Cut ``rows`` rows of ``row_size`` numbers into blocks of bounded memory.

    A block is 2 MB on the CPU, to stay in cache, and 256 MB on a GPU, to keep it busy.
    """
    numbers = 2**18 if active_backend() == "numpy" else 2**25
    step = max(1, numbers // max(1, row_size))
    return [slice(start, min(start + step, rows)) for start in range(0, rows, step)]


def fused(formula: Callable[..., Any]) -> Callable[..., Any]:
    """Decorate an elementwise ``formula(xp, *arguments)`` to run as one kernel on a GPU.

    The result is called without ``xp``. Arguments are arrays or Python numbers, and the formula
    may not branch on their values.
    """

    @functools.cache
    def kernel(cupy: ModuleType) -> Callable[..., object]:
        return cupy.fuse(kernel_name=formula.__name__)(lambda *args: formula(cupy, *args))

    @functools.wraps(formula)
    def evaluate(*arguments: Numbers) -> object:
        xp = namespace(*arguments)
        if xp is np:
            return formula(np, *arguments)
        # CuPy would do arithmetic among plain numbers in half precision.
        return kernel(xp)(*(a if on_gpu(a) else xp.full((), a, float) for a in arguments))

    return evaluate
