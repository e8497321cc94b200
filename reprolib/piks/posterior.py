"""The Gaussian process whose posterior mean is the fit: its standard deviation and likelihood.

The process has covariance σ²k, and the targets t have covariance σ²A, where A = K + diag(noise).
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reprolib._core.backend import Array, chunks, namespace, to_device
from reprolib._core.callers import warn_at_caller
from reprolib._core.linalg import cholesky_solve, solve_lower
from reprolib.piks.gram import Functionals, gram, prior_variance, variances
from reprolib.piks.problem import Problem
from reprolib.piks.solve import (
    Solution,
    factorise,
    feature_blocks,
    feature_space,
    feature_system,
    on_device,
    require_exact_memory,
    solve_exact,
    solve_nystrom,
)


@dataclass(frozen=True)
class Posterior:
    """A solved problem. Each method factorises it again, so that a model holds no large matrix.

    σ² is the larger of its likeliest values for all the targets, and for the measurements given the
    known equations. Many exact zeros would otherwise shrink it.
    """

    kernel: Any
    problem: Problem
    ridge: float
    weights: list[float]
    centers: np.ndarray | None

    def mean(self) -> Solution:
        """The fit itself."""
        given = self.kernel, self.problem, self.ridge, self.weights
        return solve_exact(*given) if self.centers is None else solve_nystrom(*given, self.centers)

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
        self._warn_if_exact()
        return -0.5 * (count * (1 + math.log(2 * math.pi * max(variance, 1e-300))) + log_det)

    def _warn_if_exact(self) -> None:
        """Exact values, taken for measurements, have a density that swamps that of real ones."""
        noises = self.problem.counts * self.ridge / self.weights
        shares = [
            noise / prior_variance(self.kernel, group.functionals.on_device())
            for group, noise in zip(self.problem.groups, noises, strict=True)
            if not group.known
        ]
        if min(shares[1:], default=1) < 1e-8:
            warn_at_caller(
                "a group of observations looks free of noise, and would dominate the likelihood. "
                "If its values are exact, as boundary values are, give it weight=numpy.inf",
                UserWarning,
            )

    def _measurements(self, fit: float, log_det: float) -> tuple[float, float, int]:
        """Their likeliest σ², their share of log det A, and their number."""
        pairs = zip(self.problem.groups, self.weights, strict=True)
        known = [(group, weight) for group, weight in pairs if group.known]
        count = self.problem.unknowns - sum(group.values.size for group, _ in known)
        if known and count:
            problem, weights = Problem.of(g for g, _ in known), [weight for _, weight in known]
            known_fit, known_log_det, _ = replace(
                self, problem=problem, weights=weights
            )._factorised()
            fit, log_det = fit - known_fit, log_det - known_log_det
        return fit / count if count else 0.0, log_det, count

    def _factorised(self) -> tuple[float, float, Any]:
        """tᵀA⁻¹t, log det A, and the function that gives k_qᵀA⁻¹k_q for a query."""
        xp, kernel, problem, ridge = namespace(), self.kernel, self.problem, self.ridge
        noise = problem.noise(ridge, self.weights)
        space = feature_space(kernel, problem, self.centers)
        if space is None:
            require_exact_memory(problem.unknowns)
            groups = on_device(problem.functionals())
            factor = factorise(gram(kernel, groups, groups), to_device(noise))

            def explained(query: Functionals) -> Array:
                return (solve_lower(factor, gram(kernel, [query], groups).T) ** 2).sum(axis=0)

            fit = (solve_lower(factor, to_device(problem.targets())) ** 2).sum()
            return float(fit), 2 * float(xp.log(factor.diagonal()).sum()), explained

        # With K = ΦᵀΦ, Woodbury's identity turns A into the C = Σ γ Σ̂ + λ of Lemma A.1.
        factor, moment = feature_system(space, problem, ridge, self.weights)
        w = cholesky_solve(factor, moment)
        fit = w @ w
        for share, block, targets in feature_blocks(space, problem, self.weights):
            fit = fit + share / ridge * ((w @ block - targets) ** 2).sum()

        def explained_by_features(query: Functionals) -> Array:
            phi = space.features(query)(slice(None))
            return (phi**2).sum(axis=0) - ridge * (solve_lower(factor, phi) ** 2).sum(axis=0)

        log_det = np.log(noise).sum() + float(xp.log(factor.diagonal() ** 2 / ridge).sum())
        return float(fit), log_det, explained_by_features
