"""The minimiser of (1/n) Σ (u(xᵢ) − yᵢ)² + (γ/m) Σ ‖Du(zⱼ) − dⱼ‖² + λ‖u‖²."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from reprolib._core.backend import Array, active_backend, chunks, namespace, to_device, to_host
from reprolib._core.linalg import cholesky, cholesky_solve, solve_lower
from reprolib._core.memory import require_memory
from reprolib.kernels import PeriodicMatern
from reprolib.operators import Components, identity
from reprolib.piks.gram import (
    Functionals,
    fourier_features,
    gram,
    gram_product,
    prior_variance,
)
from reprolib.piks.iterative import SMALLEST, conjugate_gradients
from reprolib.piks.problem import Problem


class FeatureSpace(NamedTuple):
    """Orthonormal features. ``features(group)(part)`` is (rank, functionals at those points)."""

    features: Callable[[Functionals], Callable[[slice], Array]]
    rank: int
    factor: Array = None  # the Cholesky factor of the Nyström centres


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


def solve_exact(kernel: Any, problem: Problem, ridge: float, weight: Any) -> Solution:
    """Solve (K + diag(m_g λ/γ_g)) c = targets, with K the joint Gram matrix (Lemma A.2).

    A periodic kernel with fewer features than observations is solved in its feature space,
    which gives the same function.
    """
    size, rank = problem.unknowns, _periodic_rank(kernel, problem)
    require_exact_memory(size, rank)
    if space := feature_space(kernel, problem, None):
        coordinates = cholesky_solve(*feature_system(space, problem, ridge, weight))
        return Solution(kernel, [], to_host(coordinates))

    groups, noise = on_device(problem.functionals()), problem.noise(ridge, weight)
    features = fourier_features(kernel, groups) if rank else None
    system = gram(kernel, groups, groups) if features is None else features @ features.T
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
    kernel: Any, problem: Problem, ridge: float, weight: Any, centers: np.ndarray
) -> Solution:
    """Minimise the same risk over the span of k(·, c) for M centres c, in one pass of the data.

    Each block is whitened by the centres' Cholesky factor before it is accumulated. Whitening
    the sums afterwards would square the condition number, and fail at a small ridge.
    """
    space = _centres_space(kernel, centers)
    coordinates = cholesky_solve(*feature_system(space, problem, ridge, weight))
    basis = [Functionals(centers, identity(centers.shape[1]))]
    return Solution(kernel, basis, to_host(solve_lower(space.factor, coordinates, transpose=True)))


def missed_variances(kernel: Any, sample: Problem, centers: np.ndarray) -> list[float]:
    """The prior variance of an observation in each group that lies outside the centres' span."""
    space, missed = _centres_space(kernel, centers), []
    for group in on_device([group.functionals for group in sample.groups]):
        kept = float((space.features(group)(slice(None)) ** 2).sum()) / group.size
        missed.append(max(0.0, prior_variance(kernel, group) - kept))
    return missed


def feature_space(kernel: Any, problem: Problem, centers: Any) -> FeatureSpace | None:
    """The span of the centres, or a periodic kernel's features if the unknowns outnumber them."""
    if centers is not None:
        return _centres_space(kernel, centers)
    rank = _periodic_rank(kernel, problem)

    def fourier(group: Functionals) -> Callable[[slice], Array]:
        at = kernel.feature_map(group.points, group.components)
        return lambda part: group.select(part).mix(at(group.points[part]).reshape(-1, rank)).T

    return FeatureSpace(fourier, rank) if 0 < rank <= problem.unknowns else None


def _periodic_rank(kernel: Any, problem: Problem) -> int:
    dimension = problem.groups[0].points.shape[1]
    return kernel.rank(dimension) if isinstance(kernel, PeriodicMatern) else 0


def _centres_space(kernel: Any, centers: np.ndarray) -> FeatureSpace:
    basis = [Functionals(to_device(centers), identity(centers.shape[1]))]
    inner = gram(kernel, basis, basis)
    factor = factorise(inner, 1e-14 * len(centers) * inner[0, 0])

    def whitened(group: Functionals) -> Callable[[slice], Array]:
        return lambda part: solve_lower(factor, gram(kernel, [group.select(part)], basis).T)

    return FeatureSpace(whitened, len(centers), factor)


def feature_blocks(
    space: FeatureSpace, problem: Problem, weight: Any
) -> Iterator[tuple[float, Array, Array]]:
    """The data in blocks: γ_g / m_g, the features (rank, functionals), and their targets."""
    # On the CPU, blocks of at least a thousand rows keep the matrix products efficient.
    row_size = min(space.rank, 256) if active_backend() == "numpy" else space.rank
    for group, gamma in zip(problem.groups, problem.weights(weight), strict=True):
        block_of, observed = space.features(group.functionals.on_device()), to_device(group.values)
        for part in chunks(len(observed), observed.shape[1] * row_size):
            yield gamma / len(observed), block_of(part), observed[part].T.ravel()


def feature_system(
    space: FeatureSpace, problem: Problem, ridge: float, weight: Any
) -> tuple[Array, Array]:
    """Lemma A.1's (Σ γ_g Σ̂_g + λ) w = Σ γ_g V̂_g, as a Cholesky factor and the right side."""
    xp = namespace()
    covariance, moment = xp.zeros((space.rank, space.rank)), xp.zeros(space.rank)
    for share, block, targets in feature_blocks(space, problem, weight):
        covariance += share * (block @ block.T)
        moment += share * (block @ targets)
    return factorise(covariance, ridge), moment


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
    return [group.on_device() for group in groups]


def _pivots(kernel: Any, groups: list[Functionals]) -> np.ndarray:
    """Rows of the Gram matrix at a seventh of each group's points, the most widely spread first."""
    rows, ranks, start = [], [], 0
    for group in groups:
        points = group.points
        chosen = farthest_points(points / kernel.scales(points.shape[1]), len(points) // 7 + 1)
        rows.append((start + chosen[:, None] + len(points) * np.arange(group.width)).ravel())
        ranks.append(np.arange(len(rows[-1])) / len(rows[-1]))
        start += group.size
    return np.concatenate(rows)[np.argsort(np.concatenate(ranks), kind="stable")]
