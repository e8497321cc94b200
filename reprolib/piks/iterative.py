"""A short cut to the exact solution on the CPU: conjugate gradients, run down to rounding.

A smooth kernel's Gram matrix K is close to a matrix FᵀF of low rank, built from its rows at a few
well-spread points. With FᵀF + noise as the preconditioner, the iteration ends in a few dozen
products with K, when a Cholesky factorisation would cost hundreds. That fails if K − FᵀF is large
beside the noise, which a sample of its diagonal shows beforehand.
"""

import numpy as np
from scipy.linalg.blas import dsymv, dtrsm
from scipy.sparse.linalg import LinearOperator, cg

from reprolib._core.backend import Array, on_gpu
from reprolib._core.linalg import cholesky, cholesky_solve, solve_lower
from reprolib.kernels import AnyKernel, Kernel
from reprolib.piks.problem import Functionals

SMALLEST = 2000  # unknowns; below it, the factorisation is the quicker
_PRODUCT_COST = 18  # a product waits for memory, and takes as long as this many N² operations


def conjugate_gradients(
    kernel: AnyKernel, groups: list[Functionals], K: Array, noise: np.ndarray, targets: Array
) -> np.ndarray | None:
    """Solve (K + diag(noise)) c = targets, or return None where factorising is the better way.

    K is the groups' Gram matrix. A result has the backward error of a direct solve.
    """
    if len(K) < SMALLEST or on_gpu(K) or not isinstance(kernel, Kernel):
        return None
    size, diagonal, pivots = len(K), K.diagonal(), _pivots(kernel, groups)
    try:
        factor = cholesky(K[np.ix_(pivots, pivots)] + np.diag(1e-10 * diagonal[pivots]))
    except np.linalg.LinAlgError:
        return None
    probes = np.linspace(0, size - 1, 128).astype(int)
    explained = np.cumsum(solve_lower(factor, K[np.ix_(probes, pivots)].T) ** 2, axis=0)
    excess = (np.abs(diagonal[probes] - explained) / noise[probes]).mean(axis=1)  # for each rank
    steps = 7 + 55 * np.sqrt(excess)  # a rule of thumb; it affects the time and not the result
    costs = 2 * size * np.arange(1.0, len(pivots) + 1) ** 2 + steps * _PRODUCT_COST * size**2
    rank = int(np.argmin(costs)) + 1
    if not costs[rank - 1] < size**3 / 4:
        return None

    # Scaled by the noise, the system is I + K̃, and Woodbury's identity inverts I + F̃ᵀF̃.
    root = np.sqrt(noise)
    F = dtrsm(1.0, factor[:rank, :rank], K[pivots[:rank]].T, side=1, lower=1, trans_a=1).T / root
    try:
        inner = cholesky(np.eye(rank) + F @ F.T)
    except np.linalg.LinAlgError:
        return None
    system = LinearOperator(K.shape, lambda v: v + dsymv(1.0, K.T, v / root) / root, dtype=float)
    inverse = LinearOperator(K.shape, lambda v: v - cholesky_solve(inner, F @ v) @ F, dtype=float)
    unit = np.abs(targets / root).max() or 1.0
    right = targets / root / unit
    solution, _ = cg(system, right, rtol=1e-14, M=inverse, maxiter=size // 40)
    norm = 1 + (diagonal / noise).sum()  # at least that of I + K̃
    if np.linalg.norm(right - system @ solution) <= 1e-15 * (
        norm * np.linalg.norm(solution) + np.linalg.norm(right)
    ):
        return unit * solution / root
    return None


def _pivots(kernel: Kernel, groups: list[Functionals]) -> np.ndarray:
    """Rows of the Gram matrix at a seventh of each group's points, the most widely spread first."""
    rows, ranks, start = [], [], 0
    for group in groups:
        points = group.points
        chosen = farthest_points(points / kernel.scales(points.shape[1]), len(points) // 7 + 1)
        rows.append((start + chosen[:, None] + len(points) * np.arange(group.width)).ravel())
        ranks.append(np.arange(len(rows[-1])) / len(rows[-1]))
        start += group.size
    return np.concatenate(rows)[np.argsort(np.concatenate(ranks), kind="stable")]


def farthest_points(points: np.ndarray, count: int) -> np.ndarray:
    """Indices of up to ``count`` distinct points, each the farthest from those before it."""
    columns = points.T.copy()
    distance = ((points - points.mean(axis=0)) ** 2).sum(axis=1)
    chosen: list[int] = []
    while len(chosen) < count and (not chosen or distance.max() > 1e-14):
        # The first of the points that tie up to rounding, so that units cannot change the choice.
        chosen.append(int(np.argmax(distance >= (1 - 1e-9) * distance.max())))
        to_newest = ((columns - points[chosen[-1], :, None]) ** 2).sum(axis=0)
        distance = np.minimum(distance, to_newest) if len(chosen) > 1 else to_newest
    return np.array(chosen)
