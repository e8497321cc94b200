"""A stand-in for CuPy that computes with NumPy and is as strict as a GPU.

It refuses to mix host and device arrays, refuses implicit copies to the host, and counts
transfers, calls and their time. Put this folder's parent on ``PYTHONPATH`` to run anything on it.
"""

import collections
import contextlib
import operator
import time
import types

import numpy

__version__ = "stand-in"

# Copies to the device, and copies or synchronising reads from it.
transfers = collections.Counter()
work = collections.Counter()  # the "calls" that compute, and the processor's "seconds" in them
_VIEWS = {"reshape", "swapaxes", "ravel", "transpose", "squeeze", "moveaxis", "broadcast_to"}
_allocators = [lambda size: None]


def _unwrap(value, strict=True):
    if isinstance(value, ndarray):
        return value._data
    if strict and isinstance(value, numpy.ndarray):
        raise TypeError("a host array was mixed with device arrays")
    if type(value) in (list, tuple):
        return type(value)(_unwrap(item, strict) for item in value)
    return value


def _wrap(value):
    if isinstance(value, numpy.ndarray | numpy.generic):  # CuPy has no scalars, only 0-d arrays
        return ndarray(numpy.asarray(value))
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(_wrap, value))
    return value


def on_device(function):
    def call(*args, **kwargs):
        if isinstance(function, numpy.ufunc):
            if "where" in kwargs:
                raise TypeError("CuPy's ufuncs take no 'where'")
            if any(isinstance(arg, list | tuple) for arg in args):
                raise TypeError("CuPy's ufuncs take no lists")
        options = {name: _unwrap(value) for name, value in kwargs.items()}
        args, began = _unwrap(args), time.process_time()
        with numpy.errstate(all="ignore"):
            result = function(*args, **options)
        work["calls"] += getattr(function, "__name__", "") not in _VIEWS
        work["seconds"] += time.process_time() - began
        return _wrap(result)

    if isinstance(function, numpy.ufunc):
        for method in ("at", "outer", "reduceat"):
            setattr(call, method, on_device(getattr(function, method)))
    return call


def _at(index, function):
    """An index that holds an array gathers. Any other only makes a view."""
    if any(isinstance(i, ndarray | list) for i in (index if type(index) is tuple else [index])):
        return on_device(function)
    return lambda *args: _wrap(function(*_unwrap(args)))


class ndarray:
    __hash__ = None
    __array_ufunc__ = None  # NumPy's ufuncs refuse it, and NumPy's operators defer to it

    def __init__(self, data):
        self._data = data
        _allocators[-1](data.nbytes)

    def get(self):
        transfers["to_host"] += 1
        return self._data.copy()

    def __array__(self, *args, **kwargs):
        raise TypeError("implicit conversion to a NumPy array is not allowed; use .get()")

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        value = getattr(self._data, name)
        if name in ("item", "tolist"):
            transfers["to_host"] += 1
            return value
        if name in ("shape", "strides"):
            return value
        return on_device(value) if callable(value) else _wrap(value)

    def __getitem__(self, index):
        return _at(index, operator.getitem)(self, index)

    def __setitem__(self, index, value):
        on_device(operator.setitem)(self, index, value)

    def __len__(self):
        return len(self._data)

    def __iter__(self):
        return map(_wrap, self._data)

    def __repr__(self):
        return f"device {self._data!r}"

    def __format__(self, spec):
        return format(self.get(), spec)


def _add_operators():
    def reading(convert):
        return lambda self: convert(self.get())

    def reflected(function):
        return lambda self, other: on_device(function)(other, self)

    for convert in (bool, int, float, complex):
        setattr(ndarray, f"__{convert.__name__}__", reading(convert))
    for name in ("neg", "pos", "abs", "invert", "lt", "le", "gt", "ge", "eq", "ne"):
        setattr(ndarray, f"__{name}__", on_device(getattr(operator, name)))
    arithmetic = "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift"
    for name in arithmetic.split():
        function = getattr(operator, f"__{name}__")
        setattr(ndarray, f"__{name}__", on_device(function))
        setattr(ndarray, f"__r{name}__", reflected(function))
        setattr(ndarray, f"__i{name}__", on_device(getattr(operator, f"__i{name}__")))


_add_operators()


def asarray(values, dtype=None, order=None):
    if isinstance(values, ndarray):
        return ndarray(numpy.asarray(values._data, dtype=dtype, order=order))
    transfers["to_device"] += 1
    return ndarray(numpy.array(_unwrap(values, strict=False), dtype=dtype, order=order))


def array(values, dtype=None):
    return asarray(values, dtype).copy()


def asnumpy(values):
    return values.get() if isinstance(values, ndarray) else numpy.asarray(values)


def fuse(kernel_name=None):
    return lambda function: function


raise_linalg_errors = False


def _cholesky(matrix):
    """Like CuPy's: silent on an indefinite matrix, and the result need not be NaN."""
    try:
        return numpy.linalg.cholesky(matrix)
    except numpy.linalg.LinAlgError:
        if raise_linalg_errors:
            raise
        return numpy.tril(matrix)


def _solve(a, b):
    """Like CuPy's: only a flat b broadcasts, and a singular matrix silently divides by zero."""
    if a.shape[-1:] != b.shape if b.ndim == 1 else a.shape[:-1] != b.shape[:-1]:
        raise ValueError("CuPy's solve needs a of shape (..., M, M), and b (M,) or (..., M, K)")
    try:
        return numpy.linalg.solve(a, b)
    except numpy.linalg.LinAlgError:
        if raise_linalg_errors or a.ndim < 2 or a.shape[-1] != a.shape[-2]:
            raise
    if a.ndim == 2:
        return numpy.full(b.shape, numpy.nan)
    return numpy.stack([_solve(one, b if b.ndim == 1 else b[i]) for i, one in enumerate(a)])


def _inv(a):
    return _solve(a, numpy.broadcast_to(numpy.eye(a.shape[-1], dtype=a.dtype), a.shape))


linalg = types.SimpleNamespace(
    solve=on_device(_solve),
    inv=on_device(_inv),
    cholesky=on_device(_cholesky),
    **{
        name: on_device(getattr(numpy.linalg, name))
        for name in ("det", "eigh", "eigvalsh", "norm", "qr", "slogdet", "svd")
    },
)
fft = types.SimpleNamespace(fftn=on_device(numpy.fft.fftn))


@contextlib.contextmanager
def _using_allocator(allocator):
    _allocators.append(allocator)
    try:
        yield
    finally:
        _allocators.pop()


cuda = types.SimpleNamespace(
    runtime=types.SimpleNamespace(memGetInfo=lambda: (2**33, 2**33)),
    get_allocator=lambda: _allocators[-1],
    using_allocator=_using_allocator,
)


def get_default_memory_pool():
    return types.SimpleNamespace(free_bytes=lambda: 0, used_bytes=lambda: 0, get_limit=lambda: 0)


def __getattr__(name):
    if name.startswith("_") or name in ("errstate", "random"):  # draws are made on the host
        raise AttributeError(name)
    value = getattr(numpy, name)
    return on_device(value) if callable(value) and not isinstance(value, type) else value
