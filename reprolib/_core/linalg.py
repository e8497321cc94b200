"""Factorisations that behave the same way on both backends."""

import functools
import sys
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module

import numpy as np
import scipy.linalg
from threadpoolctl import ThreadpoolController

from reprolib._core.backend import Array, namespace, on_gpu


def one_thread() -> AbstractContextManager:
    """Hold BLAS and OpenMP to one thread: in a ``with`` block, or else from now on."""
    return _thread_pools(len(sys.modules)).limit(limits=1)


@functools.lru_cache(1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """Finding them takes milliseconds, so it is done again only after an import."""
    return ThreadpoolController()


def _raising(matrix: Array) -> AbstractContextManager[None]:
    """A block in which a failed factorisation raises. CuPy is silent by default."""
    return import_module("cupyx").errstate(linalg="raise") if on_gpu(matrix) else nullcontext()


def cholesky(matrix: Array, *, overwrite: bool = False) -> Array:
    """The lower factor L of a symmetric matrix, with L Lᵀ = matrix.

    Raises ``numpy.linalg.LinAlgError`` unless the matrix is positive definite. With
    ``overwrite``, the CPU factorises in place.
    """
    xp = namespace(matrix)
    try:
        if on_gpu(matrix):
            with _raising(matrix):
                factor = xp.linalg.cholesky(matrix)
        else:  # the transpose is the same matrix in Fortran order, which LAPACK need not copy
            factor = scipy.linalg.cholesky(
                matrix.T, lower=True, overwrite_a=overwrite, check_finite=False
            )
        if bool(xp.isfinite(factor.diagonal()).all()):
            return factor
    except np.linalg.LinAlgError:
        pass
    raise np.linalg.LinAlgError("the matrix is not positive definite")


def solve(matrix: Array, right: Array) -> Array:
    """Solve matrix · x = right for (..., m, m) and (..., m, k), whose leading axes broadcast.

    Raises ``numpy.linalg.LinAlgError`` if a matrix is singular. CuPy's own ``solve`` does neither.
    """
    xp = namespace(matrix)
    batch = np.broadcast_shapes(matrix.shape[:-2], right.shape[:-2])
    with _raising(matrix):
        return xp.linalg.solve(*(xp.broadcast_to(A, batch + A.shape[-2:]) for A in (matrix, right)))


def inverse(matrix: Array) -> Array:
    """The inverses of (..., m, m), refused as in :func:`solve`."""
    return solve(matrix, namespace(matrix).eye(matrix.shape[-1]))


def solve_lower(factor: Array, right: Array, *, transpose: bool = False) -> Array:
    """Solve L x = right, or Lᵀ x = right, for a lower triangular L."""
    linalg = import_module("cupyx.scipy.linalg") if on_gpu(factor) else scipy.linalg
    return linalg.solve_triangular(
        factor, right, lower=True, trans=int(transpose), check_finite=False
    )


def cholesky_solve(factor: Array, right: Array) -> Array:
    """Solve L Lᵀ x = right."""
    return solve_lower(factor, solve_lower(factor, right), transpose=True)
