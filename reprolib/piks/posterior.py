"""The minimiser of the risk, and the Gaussian process whose posterior mean it is.

The process has covariance σ²k, and the targets t have covariance σ²A, where A = K + diag(noise).
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from reprolib._core.backend import (
    Array,
    Numbers,
    active_backend,
    chunks,
    namespace,
    to_device,
    to_host,
)
from reprolib._core.callers import warn_at_caller
from reprolib._core.linalg import cholesky, cholesky_solve, solve_lower
from reprolib._core.memory import require_memory
from reprolib._core.stored import record
from reprolib.kernels import AnyKernel, PeriodicMatern
from reprolib.piks import iterative
from reprolib.piks.gram import (
    fourier_features,
    fourier_map,
    gram,
    gram_product,
    prior_variance,
    variances,
)
from reprolib.piks.problem import Functionals, Problem, values_at


@record
class Solution(NamedTuple):
    """u = Σ coefficients · basis, held on the host.

    The basis is the kernel under each of the functionals, or the features of a periodic kernel.
    """

    kernel: AnyKernel
    functionals: list[Functionals]
    coefficients: np.ndarray

    def evaluate(self, query: Functionals) -> Array:
        """The functionals of a query on the device, applied to u, as (width, q)."""
        coefficients, total = to_device(self.coefficients), namespace().zeros(())
        if isinstance(self.kernel, PeriodicMatern):
            parts = chunks(len(query.points), len(query.components) * len(coefficients))
            features = fourier_map(self.kernel, query)
            values = [(features(part) @ coefficients).reshape(query.width, -1) for part in parts]
            return namespace().concatenate(values, axis=1)
        for group in self.functionals:
            weights, coefficients = coefficients[: group.size], coefficients[group.size :]
            total = total + gram_product(self.kernel, query, group.on_device(), weights)
        return total


class FeatureSpace:
    """Orthonormal features: a periodic kernel's own, or those that span k(·, c) over ``centers``.

    The second are whitened by the centres' Cholesky factor before they are summed. Whitening the
    sums afterwards would square the condition number, and fail at a small ridge.
    """

    def __init__(self, kernel: AnyKernel, rank: int, centers: np.ndarray | None) -> None:
        self.kernel, self.rank = kernel, rank
        if centers is not None:
            self.basis = [values_at(to_device(centers))]
            inner = gram(kernel, self.basis, self.basis)
            self.factor = factorise(inner, 1e-14 * rank * inner[0, 0])

    def blocks(
        self, group: Functionals, parts: Sequence[slice] = (slice(None),)
    ) -> Iterator[Array]:
        """The features (rank, functionals) of each part of a group on the device."""
        if isinstance(self.kernel, PeriodicMatern):
            return (block.T for block in map(fourier_map(self.kernel, group), parts))
        sections = (gram(self.kernel, [group.select(part)], self.basis) for part in parts)
        return (solve_lower(self.factor, block.T) for block in sections)

    def data(self, problem: Problem) -> Iterator[tuple[float, Array, Array]]:
        """One pass over the data, in blocks: γ_g / m_g, the features, and their targets."""
        # On the CPU, blocks of at least a thousand rows keep the matrix products efficient.
        row_size = min(self.rank, 256) if active_backend() == "numpy" else self.rank
        for group in problem.groups:
            observed = to_device(group.values)
            parts = chunks(len(observed), observed.shape[1] * row_size)
            blocks = self.blocks(group.functionals.on_device(), parts)
            for part, block in zip(parts, blocks, strict=True):
                yield group.weight / len(observed), block, observed[part].T.ravel()

    def solve(self, problem: Problem) -> tuple[Array, Array]:
        """Lemma A.1's w = C⁻¹ Σ γ_g V̂_g, and the Cholesky factor of C = Σ γ_g Σ̂_g + λ."""
        xp = namespace()
        covariance, moment = xp.zeros((self.rank, self.rank)), xp.zeros(self.rank)
        for share, block, targets in self.data(problem):
            covariance += share * (block @ block.T)
            moment += share * (block @ targets)
        factor = factorise(covariance, problem.ridge)
        return cholesky_solve(factor, moment), factor


@record
class Posterior(NamedTuple):
    """A problem with its kernel, and with any Nyström centres, to whose span u is then confined.

    Each method factorises the system again, so that a model holds no large matrix. σ² is the larger
    of its likeliest values for all the targets, and for the measurements given the known equations.
    Many exact zeros would otherwise shrink it.
    """

    kernel: AnyKernel
    problem: Problem
    centers: np.ndarray | None = None

    def mean(self) -> Solution:
        """The fit itself: by Lemma A.1 in a feature space, or else as A⁻¹t by Lemma A.2."""
        kernel, problem = self.kernel, self.problem
        if space := self.feature_space():
            w, _ = space.solve(problem)
            if self.centers is None:
                return Solution(kernel, [], to_host(w))
            coefficients = solve_lower(space.factor, w, transpose=True)
            return Solution(kernel, [values_at(self.centers)], to_host(coefficients))

        (groups, K), noise, targets = self._gram(), problem.noise(), to_device(problem.targets())
        if (found := iterative.conjugate_gradients(kernel, groups, K, noise, targets)) is None:
            found = cholesky_solve(factorise(K, to_device(noise)), targets)
        if isinstance(kernel, PeriodicMatern):
            return Solution(kernel, [], to_host(found @ fourier_features(kernel, groups)))
        return Solution(kernel, problem.functionals(), to_host(found))

    def std(self, query: Functionals) -> Array:
        """σ √(k_qq − k_qᵀA⁻¹k_q) for the functionals of a query on the device, as (width, q)."""
        xp, (fit, _, explained) = namespace(), self._factorised()
        variance = max(fit / self.problem.unknowns, self._measurements(fit, 0.0)[0])
        parts = []
        for rows in chunks(len(query.points), query.width * min(self.problem.unknowns, 256)):
            part = query.select(rows)
            parts.append((variances(self.kernel, part) - explained(part)).reshape(query.width, -1))
        return xp.sqrt(variance * xp.maximum(xp.concatenate(parts, axis=1), 0.0))

    def log_likelihood(self) -> float:
        """The log density of the measurements given the known equations, at the likeliest σ²."""
        variance, log_det, count = self._measurements(*self._factorised()[:2])
        if not count:
            raise ValueError("a likelihood needs measurements, and every group is a known equation")
        for group in [group for group in self.problem.groups if not group.known][1:]:
            noise = len(group.points) * self.problem.ridge / group.weight
            if noise < 1e-8 * prior_variance(self.kernel, group.functionals.on_device()):
                warn_at_caller(
                    "a group of observations looks free of noise, and would dominate the "
                    "likelihood. If its values are exact, as boundary values are, give it "
                    "weight=numpy.inf",
                    UserWarning,
                )
                break
        return -0.5 * (count * (1 + math.log(2 * math.pi * max(variance, 1e-300))) + log_det)

    def feature_space(self) -> FeatureSpace | None:
        """The span of the centres, or a periodic kernel's features if the unknowns are as many."""
        if self.centers is not None:
            return FeatureSpace(self.kernel, len(self.centers), self.centers)
        if not isinstance(self.kernel, PeriodicMatern):
            return None
        rank = self.kernel.rank(self.problem.groups[0].points.shape[1])
        return FeatureSpace(self.kernel, rank, None) if rank <= self.problem.unknowns else None

    def _gram(self) -> tuple[list[Functionals], Array]:
        """What was observed, on the device, and its K."""
        require_exact_memory(self.problem.unknowns)
        groups = [group.on_device() for group in self.problem.functionals()]
        return groups, gram(self.kernel, groups, groups)

    def _measurements(self, fit: float, log_det: float) -> tuple[float, float, int]:
        """Their likeliest σ², their share of log det A, and their number."""
        known = self.problem.over(group for group in self.problem.groups if group.known)
        count = self.problem.unknowns - known.unknowns
        if known.groups and count:
            known_fit, known_log_det, _ = self._replace(problem=known)._factorised()
            fit, log_det = fit - known_fit, log_det - known_log_det
        return fit / count if count else 0.0, log_det, count

    def _factorised(self) -> tuple[float, float, Callable[[Functionals], Array]]:
        """tᵀA⁻¹t, log det A, and the function that gives k_qᵀA⁻¹k_q for a query."""
        xp, problem, ridge = namespace(), self.problem, self.problem.ridge
        space = self.feature_space()
        if space is None:
            groups, K = self._gram()
            factor = factorise(K, to_device(problem.noise()))

            def explained(query: Functionals) -> Array:
                return (solve_lower(factor, gram(self.kernel, [query], groups).T) ** 2).sum(axis=0)

            fit = (solve_lower(factor, to_device(problem.targets())) ** 2).sum()
            return float(fit), 2 * float(xp.log(factor.diagonal()).sum()), explained

        # With K = ΦᵀΦ, Woodbury's identity turns A into the C of Lemma A.1.
        w, factor = space.solve(problem)
        fit = w @ w
        for share, block, targets in space.data(problem):
            fit = fit + share / ridge * ((w @ block - targets) ** 2).sum()

        def explained_by_features(query: Functionals) -> Array:
            (phi,) = space.blocks(query)
            return (phi**2).sum(axis=0) - ridge * (solve_lower(factor, phi) ** 2).sum(axis=0)

        log_det = float(xp.log(factor.diagonal() ** 2 / ridge).sum())
        return float(fit), np.log(problem.noise()).sum() + log_det, explained_by_features


def require_exact_memory(size: int) -> None:
    """Refuse a Gram matrix and its factorisation, if they do not fit."""
    copies = 1.4 if active_backend() == "numpy" else 3  # CuPy cannot factorise in place
    what = f"the exact solver with {size:,} unknowns"
    require_memory(copies * size**2, what, "use solver='nystrom'")


def factorise(matrix: Array, diagonal: Numbers) -> Array:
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
