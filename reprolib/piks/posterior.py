"""The minimiser of the risk, and the Gaussian process whose posterior mean it is.

The process has covariance σ²k, and the targets t have covariance σ²A, where A = K + diag(noise).
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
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
from reprolib._core.linalg import cholesky, cholesky_solve, solve_lower
from reprolib._core.memory import require_memory
from reprolib._core.sample import Sample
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

FINAL_SIZE = 1000  # the most unknowns that the tuning sees
FAINT = 22  # N rows can hide a signal with this many times the noise's variance, over N
EXACT = 1e-8  # a tuned noise below this share of its group's variance is none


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


class Primal:
    """Lemma A.1's w = C⁻¹ Σ γ_g V̂_g, for C = Σ γ_g Σ̂_g + λ. Woodbury's identity turns A into C."""

    def __init__(self, space: FeatureSpace, problem: Problem) -> None:
        xp, self.space, self.problem = namespace(), space, problem
        covariance, moment = xp.zeros((space.rank, space.rank)), xp.zeros(space.rank)
        for share, block, targets in space.data(problem):
            covariance += share * (block @ block.T)
            moment += share * (block @ targets)
        self.factor = factorise(covariance, problem.ridge)
        self.coefficients = cholesky_solve(self.factor, moment)

    def evidence(self) -> tuple[float, float]:
        w, ridge = self.coefficients, self.problem.ridge
        fit = w @ w
        for share, block, targets in self.space.data(self.problem):
            fit = fit + share / ridge * ((w @ block - targets) ** 2).sum()
        log_det = float(namespace().log(self.factor.diagonal() ** 2 / ridge).sum())
        return float(fit), np.log(self.problem.noise()).sum() + log_det

    def halves(self, query: Functionals) -> tuple[Array, Array]:
        (phi,) = self.space.blocks(query)
        return phi, math.sqrt(self.problem.ridge) * solve_lower(self.factor, phi)


class Dual:
    """Lemma A.2's A⁻¹t. A is factorised once, and only if the iteration will not do."""

    def __init__(self, kernel: AnyKernel, problem: Problem) -> None:
        self.kernel, self.problem = kernel, problem
        self.groups = [group.on_device() for group in problem.functionals()]
        K, noise, targets = self._gram(), problem.noise(), to_device(problem.targets())
        found = iterative.conjugate_gradients(kernel, self.groups, K, noise, targets)
        if found is None:
            self.factor = factorise(K, to_device(noise))
        self.coefficients = cholesky_solve(self.factor, targets) if found is None else found

    def _gram(self) -> Array:
        require_exact_memory(self.problem.unknowns)
        return gram(self.kernel, self.groups, self.groups)

    @cached_property
    def factor(self) -> Array:
        return factorise(self._gram(), to_device(self.problem.noise()))

    def evidence(self) -> tuple[float, float]:
        """tᵀA⁻¹t and log det A."""
        fit = (solve_lower(self.factor, to_device(self.problem.targets())) ** 2).sum()
        return float(fit), 2 * float(namespace().log(self.factor.diagonal()).sum())

    def halves(self, query: Functionals) -> tuple[Array, Array]:
        """E and F, for which k_qᵀA⁻¹k_q = EᵀE − FᵀF."""
        explained = solve_lower(self.factor, gram(self.kernel, [query], self.groups).T)
        return explained, explained[:0]


@record
@dataclass(frozen=True, eq=False)
class Posterior:
    """A problem with its kernel, and with any Nyström centres, to whose span u is then confined.

    ``repeats`` is the number of rows for each distinct one, or None if nothing was tuned. The
    factorised system stays in memory, but not in a pickle.
    """

    kernel: AnyKernel
    problem: Problem
    centers: np.ndarray | None = None
    repeats: float | None = None

    def _system(self) -> Primal | Dual:
        """In features if there are centres, or a periodic kernel with fewer than the unknowns."""
        kernel, problem, kept = self.kernel, self.problem, vars(self)
        if (backend := active_backend()) not in kept:
            rank = math.inf if self.centers is None else len(self.centers)
            if isinstance(kernel, PeriodicMatern):
                rank = kernel.rank(problem.groups[0].points.shape[1])
            few = rank <= problem.unknowns or self.centers is not None
            kept[backend] = (
                Primal(FeatureSpace(kernel, int(rank), self.centers), problem)
                if few
                else Dual(kernel, problem)
            )
        return kept[backend]

    def mean(self) -> Solution:
        """The fit itself."""
        kernel, system = self.kernel, self._system()
        found, basis = system.coefficients, []
        if isinstance(system, Primal):
            if self.centers is not None:
                found = solve_lower(system.space.factor, found, transpose=True)
                basis = [values_at(self.centers)]
        elif isinstance(kernel, PeriodicMatern):
            found = found @ fourier_features(kernel, system.groups)
        else:
            basis = self.problem.functionals()
        return Solution(kernel, basis, to_host(found))

    def covariance(self, rows: Functionals, columns: Functionals) -> Array:
        """k_rc − k_rᵀA⁻¹k_c, between two queries on the device."""
        (E, F), (G, H) = map(self._system().halves, (rows, columns))
        return gram(self.kernel, [rows], [columns]) - E.T @ G + F.T @ H

    @property
    def amplitude(self) -> float:
        """The likeliest σ² for all targets or, if exact zeros shrink that, for the measurements."""
        return max(self._evidence[0] / self.problem.unknowns, self._measurements[0])

    def widened(self, covariance: Array, prior: Numbers) -> Array:
        """The covariance of the error, from the posterior's and the prior's at σ = 1.

        After tuning, the posterior is doubled, as the kernel was chosen to suit the data. A signal
        too faint to have been seen is added to it. That is larger if the fit explains little, and
        shrinks more slowly once the data outnumber the tuning's sample. So is any signal that is
        plain in the residuals.
        """
        amplitude = self.amplitude
        if not self.repeats:
            return amplitude * covariance
        noise = min(self._noise_shares, key=lambda share: share or math.inf)
        count = self.problem.unknowns / self.repeats
        first = self.problem.groups[0]
        lost = amplitude * len(first.points) * self.problem.ridge / first.weight
        lost = min(lost / (first.values.var() + 1e-300), 1)  # the share that is taken for noise
        faint = FAINT * (1 + 2 * lost**6) * noise / self.repeats
        faint /= min(count, math.sqrt(count * FINAL_SIZE))
        return self.repeats * amplitude * (2 * covariance + faint * prior) + self._missed * prior

    @cached_property
    def _missed(self) -> float:
        """What the first group's residuals share with their neighbours, over its prior variance."""
        if (group := self.problem.groups[0]).known:
            return 0.0
        group = group.select(slice(None, None, 1 + len(group.points) // 5000))
        group = group.select(group.distinct())
        fitted = to_host(self.mean().evaluate(group.functionals.on_device()))[0]
        residuals = group.values[:, 0] - fitted
        shared = Sample.of(group.points, residuals).shared_by_neighbours(residuals)
        return shared / prior_variance(self.kernel, group.functionals)

    def std(self, query: Functionals) -> Array:
        """The standard deviation of the functionals of a query on the device, as (width, q)."""
        xp, parts = namespace(), []
        for rows in chunks(len(query.points), query.width * min(self.problem.unknowns, 256)):
            part = query.select(rows)
            prior, (E, F) = variances(self.kernel, part), self._system().halves(part)
            variance = xp.maximum(prior - (E**2).sum(axis=0) + (F**2).sum(axis=0), 0.0)
            parts.append(self.widened(variance, prior).reshape(query.width, -1))
        std = xp.sqrt(xp.concatenate(parts, axis=1))
        if not self.repeats or isinstance(self.kernel, PeriodicMatern):
            return std
        # A trend may go on where the process fades, so each length scale beyond the data adds one.
        X, points = to_host(query.points), self.problem.points()
        beyond = np.abs(X - X.clip(points.min(axis=0), points.max(axis=0)))
        return std * to_device(1 + (beyond / self.kernel.scales(X.shape[1])).max(axis=1))

    @cached_property
    def _noise_shares(self) -> np.ndarray:
        """Each group's noise over its prior variance, and zero for a known one."""
        groups, problem = self.problem.groups, self.problem
        noises = problem.counts * problem.ridge / problem.weights * [not g.known for g in groups]
        return noises / [prior_variance(self.kernel, group.functionals) for group in groups]

    def with_exact_groups_known(self) -> "Posterior":
        """Measurements without noise, such as boundary values, would swamp the noisiest group's."""
        shares = self._noise_shares if self.repeats else np.zeros(1)
        exact = (shares > 0) & (shares < min(EXACT, shares.max() / 100))
        groups = (g._replace(known=g.known or exact[i]) for i, g in enumerate(self.problem.groups))
        return replace(self, problem=self.problem.over(groups)) if exact.any() else self

    def log_likelihood(self) -> float:
        """The log density of the measurements given the known equations, at the likeliest σ²."""
        variance, log_det, count = self._measurements
        if not count:
            raise ValueError("a likelihood needs measurements, and every group is a known equation")
        return -0.5 * (count * (1 + math.log(2 * math.pi * max(variance, 1e-300))) + log_det)

    @cached_property
    def _evidence(self) -> tuple[float, float]:
        return self._system().evidence()

    @cached_property
    def _measurements(self) -> tuple[float, float, int]:
        """Their likeliest σ², their share of log det A, and their number."""
        known = self.problem.over(group for group in self.problem.groups if group.known)
        count, (fit, log_det) = self.problem.unknowns - known.unknowns, self._evidence
        if known.groups and count:
            known_fit, known_log_det = replace(self, problem=known)._evidence
            fit, log_det = fit - known_fit, log_det - known_log_det
        return fit / count if count else 0.0, log_det, count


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
