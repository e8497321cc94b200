"""The minimiser of (1/n) Σ (u(xᵢ) − yᵢ)² + (γ/m) Σ ‖Du(zⱼ) − dⱼ‖² + λ‖u‖²."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from reprolib.backend import Array, active_backend, chunks, namespace, to_device, to_host
from reprolib.kernels import PeriodicMatern
from reprolib.linalg import cholesky, cholesky_solve, solve_lower
from reprolib.memory import require_memory
from reprolib.operators import Components, identity
from reprolib.piks.fast.blocks import (
    Functionals,
    fourier_features,
    gram,
    gram_product,
    prior_variance,
)
from reprolib.piks.fast.iterative import SMALLEST, conjugate_gradients


class Problem(NamedTuple):
    """Values y (n,) at X (n, p), and observations d (m, components) of an operator at Z (m, p).

    The arrays are on the host. Without derivative data, m is 0.
    """

    X: np.ndarray
    y: np.ndarray
    Z: np.ndarray
    d: np.ndarray
    components: Components

    @property
    def unknowns(self) -> int:
        return self.y.size + self.d.size

    def targets(self) -> np.ndarray:
        return np.concatenate([self.y, self.d.T.ravel()])

    def functionals(self) -> list[Functionals]:
        """What was observed, in the order of the targets. Shared points share their distances."""
        values = identity(self.X.shape[1])
        if np.array_equal(self.X, self.Z):
            return [Functionals(self.X, values + self.components)]
        groups = [Functionals(self.X, values), Functionals(self.Z, self.components)]
        return groups if len(self.Z) else groups[:1]


@dataclass(frozen=True)
class Solution:
    """u = Σ coefficients · basis, held on the host.

    The basis is the kernel under each of the functionals, or the features of a periodic kernel.
    """

    kernel: Any
    functionals: list[Functionals]
    coefficients: np.ndarray

    def evaluate(self, X: Array, components: Components) -> Array:
        """Each component of an operator applied to u at device points X, as (components, q)."""
        query, coefficients = Functionals(X, components), to_device(self.coefficients)
        if isinstance(self.kernel, PeriodicMatern):
            parts = chunks(len(X), len(components) * len(coefficients))
            features = self.kernel.feature_map(X, components)
            return namespace(X).concatenate([features(X[i]) @ coefficients for i in parts], axis=1)
        total, start = 0.0, 0
        for group in on_device(self.functionals):
            weights = coefficients[start : start + group.size]
            total = total + gram_product(self.kernel, query, group, weights)
            start += group.size
        return total


def solve_exact(kernel: Any, problem: Problem, ridge: float, weight: float) -> Solution:
    """Solve (K + diag(nλ, mλ/γ)) c = (y, d), with K the joint Gram matrix (Lemma A.2).

    A periodic kernel with fewer features than observations is solved in its feature space,
    which gives the same function.
    """
    size = problem.unknowns
    rank = kernel.rank(problem.X.shape[1]) if isinstance(kernel, PeriodicMatern) else 0
    require_exact_memory(size, rank)
    if 0 < rank <= size:

        def fourier(group: Functionals) -> Callable[[slice], Array]:
            features = kernel.feature_map(*group)
            return lambda part: features(group.points[part]).reshape(-1, rank).T

        coefficients = _solve_features(fourier, rank, problem, ridge, weight)
        return Solution(kernel, [], to_host(coefficients))

    groups = on_device(problem.functionals())
    features = fourier_features(kernel, groups) if rank else None
    system = gram(kernel, groups, groups) if features is None else features @ features.T
    n, m = len(problem.X), len(problem.Z)
    noise = np.repeat([n * ridge, m * ridge / weight if m else 0.0], [n, size - n])
    targets, coefficients = to_device(problem.targets()), None
    if size >= SMALLEST and not rank and active_backend() == "numpy":
        coefficients = conjugate_gradients(system, noise, targets, _pivots(kernel, groups))
    if coefficients is None:
        coefficients = cholesky_solve(factorise(system, to_device(noise)), targets)
    if features is not None:
        return Solution(kernel, [], to_host(coefficients @ features))
    return Solution(kernel, problem.functionals(), to_host(coefficients))


def require_exact_memory(size: int, rank: int = 0) -> None:
    """Refuse an exact solve that does not fit. ``rank`` counts a periodic kernel's features."""
    what = f"the exact solver with {size:,} unknowns"
    if rank:
        numbers = 8 * rank * min(size, rank)
        require_memory(numbers, f"{what} and {rank:,} features", "lower the kernel's cutoff")
    else:
        copies = 1.4 if active_backend() == "numpy" else 3  # CuPy cannot factorise in place
        require_memory(copies * size**2, what, "use solver='nystrom'")


def solve_nystrom(
    kernel: Any, problem: Problem, ridge: float, weight: float, centers: np.ndarray
) -> Solution:
    """Minimise the same risk over the span of k(·, c) for M centres c, in one pass of the data.

    Each block is whitened by the centres' Cholesky factor before it is accumulated. Whitening
    the sums afterwards would square the condition number, and fail at a small ridge.
    """
    factor, whitened = _whitening(kernel, centers)
    coordinates = _solve_features(
        lambda group: lambda part: whitened(group.select(part)),
        len(centers),
        problem,
        ridge,
        weight,
    )
    basis = [Functionals(centers, identity(centers.shape[1]))]
    return Solution(kernel, basis, to_host(solve_lower(factor, coordinates, transpose=True)))


def missed_variances(kernel: Any, sample: Problem, centers: np.ndarray) -> list[float]:
    """The prior variance of a value, and of a derivative, that lies outside the centres' span."""
    _, whitened = _whitening(kernel, centers)
    values = Functionals(sample.X, identity(centers.shape[1]))
    missed = [0.0, 0.0]
    for i, group in enumerate(on_device([values, Functionals(sample.Z, sample.components)])):
        if group.size:
            kept = float((whitened(group) ** 2).sum()) / group.size
            missed[i] = max(0.0, prior_variance(kernel, group) - kept)
    return missed


def _whitening(kernel: Any, centers: np.ndarray) -> tuple[Array, Callable[[Functionals], Array]]:
    """The centres' Cholesky factor, and the map from functionals to orthonormal features."""
    basis = [Functionals(to_device(centers), identity(centers.shape[1]))]
    inner = gram(kernel, basis, basis)
    factor = factorise(inner, 1e-14 * len(centers) * inner[0, 0])
    return factor, lambda group: solve_lower(factor, gram(kernel, [group], basis).T)


def farthest_points(points: np.ndarray, count: int) -> np.ndarray:
    """Indices of up to ``count`` distinct points, each the farthest from those before it."""
    columns = points.T.copy()
    distance = ((points - points.mean(axis=0)) ** 2).sum(axis=1)
    chosen: list[int] = []
    while len(chosen) < count and (not chosen or distance.max() > 0):
        # The first of the points that tie up to rounding, so that units cannot change the choice.
        chosen.append(int(np.argmax(distance >= (1 - 1e-9) * distance.max())))
        to_newest = ((columns - points[chosen[-1], :, None]) ** 2).sum(axis=0)
        distance = np.minimum(distance, to_newest) if len(chosen) > 1 else to_newest
    return np.array(chosen)


def factorise(matrix: Array, diagonal: Array) -> Array:
    """The Cholesky factor of matrix + diag(diagonal). The matrix is overwritten."""
    index = namespace(matrix).arange(len(matrix))
    matrix[index, index] += diagonal
    try:
        return cholesky(matrix, overwrite=True)
    except np.linalg.LinAlgError:
        raise ValueError(
            "the system is singular to rounding, as it is when points nearly coincide and the "
            "ridge is tiny: raise ridge, or lower derivative_weight"
        ) from None


def on_device(groups: list[Functionals]) -> list[Functionals]:
    return [group._replace(points=to_device(group.points)) for group in groups]


def _pivots(kernel: Any, groups: list[Functionals]) -> np.ndarray:
    """Rows of the Gram matrix at a seventh of each group's points, the most widely spread first."""
    rows, ranks, start = [], [], 0
    for points, components in groups:
        chosen = farthest_points(points / kernel.scales(points.shape[1]), len(points) // 7 + 1)
        rows.append((start + chosen[:, None] + len(points) * np.arange(len(components))).ravel())
        ranks.append(np.arange(len(rows[-1])) / len(rows[-1]))
        start += len(points) * len(components)
    return np.concatenate(rows)[np.argsort(np.concatenate(ranks), kind="stable")]


def _solve_features(
    features: Callable[[Functionals], Callable[[slice], Array]],
    rank: int,
    problem: Problem,
    ridge: float,
    weight: float,
) -> Array:
    """Solve (Σ̂ + γ Σ̂_D + λ) w = V̂ + γ V̂_D (Lemma A.1).

    ``features(group)(part)`` has a row for each feature and a column for each functional.
    """
    xp = namespace()
    covariance, moment = xp.zeros((rank, rank)), xp.zeros(rank)
    sources = [(problem.X, problem.y[:, None], identity(problem.X.shape[1]), 1.0)]
    if len(problem.Z):
        sources.append((problem.Z, problem.d, problem.components, weight))
    for points, data, components, share in sources:
        group, observed = Functionals(to_device(points), components), to_device(data)
        # On the CPU, blocks of at least a thousand rows keep the matrix products efficient.
        row_size = len(components) * (min(rank, 256) if xp is np else rank)
        block_of = features(group)
        for part in chunks(len(points), row_size):
            block = block_of(part)
            covariance += share / len(points) * (block @ block.T)
            moment += share / len(points) * (block @ observed[part].T.ravel())
    return cholesky_solve(factorise(covariance, ridge), moment)
