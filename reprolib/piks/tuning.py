"""Length scales, λ and γ from the data, by the marginal likelihood.

The estimator is the posterior mean of a Gaussian process with covariance σ²k, seen through noise
of variance σ² · nλ in the values and σ² · mλ/γ in the derivatives. With A = K + diag(nλ, mλ/γ),
N targets t and σ² at its best value, the negative log likelihood is

    (N/2) log(tᵀA⁻¹t) + (1/2) log det A.

The search runs on the host, on a sample of large data. The two noise ratios describe one
observation, so they carry over from the sample to all the data.
"""

import itertools
import math
from typing import Any

import numpy as np
import scipy.linalg
import scipy.optimize
from sklearn.base import clone

from reprolib.linalg import cholesky_solve
from reprolib.operators import identity
from reprolib.piks.blocks import Functionals, add_terms, gram, prior_variance
from reprolib.piks.solvers import Problem, factorise
from reprolib.piks.terms import kernel_terms
from reprolib.validation import is_auto, location_and_scale

SEARCH_SIZE, FINAL_SIZE = 300, 1000  # unknowns in the search from afar, and in its last stage
_PRIOR_WIDTH = 3.0  # of each log length scale about the input's spread; settles flat directions
_LENGTH_RANGE, _LARGEST_NOISE = math.log(1e3), 1e4


def tune(
    kernels: list[Any],
    problem: Problem,
    ridge: float | None,
    weight: float | None,
    rng: np.random.Generator,
) -> tuple[Any, float, float]:
    """Return the likeliest of the kernels, λ and γ, choosing each that is None or ``"auto"``.

    An infinite ``weight`` becomes the largest γ that rounding allows.
    """
    sample = subsample(problem, SEARCH_SIZE, rng)
    searches = [Evidence(kernel, problem, ridge, weight) for kernel in kernels]
    if len(searches) == 1 and not searches[0].bounds:
        return searches[0].settings(np.empty(0))
    results = [(*search.descend(search.best_start(sample), sample), search) for search in searches]
    _, theta, search = min(results, key=lambda result: result[0])
    if problem.unknowns > sample.unknowns:
        _, theta = search.descend(theta, subsample(problem, FINAL_SIZE, rng))
    return search.settings(theta)


def subsample(problem: Problem, unknowns: int, rng: np.random.Generator) -> Problem:
    """About that many observations, drawn so that the order of the rows does not matter."""
    X, y, Z, d, components = problem
    n, m, width = len(X), len(Z), len(components)
    if np.array_equal(X, Z):
        rows = sample_rows(np.column_stack([X, y, d]), max(8, unknowns // (1 + width)), rng)
        return Problem(X[rows], y[rows], X[rows], d[rows], components)
    n = min(n, max(unknowns // 2, unknowns - m * width))
    rows = sample_rows(np.column_stack([X, y]), n, rng)
    others = sample_rows(np.column_stack([Z, d]), max(4, (unknowns - n) // width), rng)
    return Problem(X[rows], y[rows], Z[others], d[others], components)


def sample_rows(table: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Indices of at most ``count`` random rows, drawn from the table in sorted order."""
    ranked = np.lexsort(table.T[::-1])
    return ranked if len(table) <= count else ranked[rng.choice(len(table), count, replace=False)]


class Evidence:
    """The negative log likelihood as a function of θ, the logarithms of what is left to choose.

    θ holds the length scales over the inputs' spreads, and then the noise of the values and of
    the derivatives over their prior variances. A floor on those two keeps A well conditioned.
    """

    def __init__(
        self, kernel: Any, problem: Problem, ridge: float | None, weight: float | None
    ) -> None:
        self.kernel, self.ridge, self.weight = kernel, ridge, weight
        self.n, self.m = len(problem.X), len(problem.Z)
        self.spread = location_and_scale(np.vstack([problem.X, problem.Z]))[1]
        self.lengths = len(self.spread) if is_auto(getattr(kernel, "length_scale", None)) else 0
        self.probes = [Functionals(problem.X[:8], identity(len(self.spread)))]
        self.probes += [Functionals(problem.Z[:8], problem.components)] if self.m else []
        self.floor = max(1e-10, 1e-13 * problem.unknowns)
        self.free = [ridge is None, weight is None and self.m > 0]
        self.bounds = [(-_LENGTH_RANGE, _LENGTH_RANGE)] * self.lengths
        self.bounds += [(math.log(self.floor), math.log(_LARGEST_NOISE))] * sum(self.free)

    def settings(self, theta: np.ndarray) -> tuple[Any, float, float]:
        """The kernel, λ and γ at θ."""
        kernel, noises = self._model(theta)
        weight = self.m * noises[0] / (self.n * noises[1]) if self.m else 0.0
        return kernel, noises[0] / self.n, weight

    def _model(self, theta: np.ndarray) -> tuple[Any, list[float]]:
        """The kernel, and the noise ratios nλ and mλ/γ."""
        kernel = self.kernel
        if self.lengths:
            kernel = clone(kernel)
            kernel.length_scale = self.spread * np.exp(theta[: self.lengths])
        shares = iter(np.exp(theta[self.lengths :]).tolist())
        if self.ridge is None:
            noises = [next(shares) * prior_variance(kernel, self.probes[0])]
        else:
            noises = [self.n * self.ridge]
        if self.m and self.weight is not None and math.isfinite(self.weight):
            noises.append(self.m * noises[0] / (self.n * self.weight))
        elif self.m:
            noises.append(next(shares, self.floor) * prior_variance(kernel, self.probes[1]))
        return kernel, noises

    def best_start(self, sample: Problem) -> np.ndarray:
        """The best point of a coarse grid, from which a local search may set out."""
        lengths = np.array([0.1, 0.3, 1.0, 3.0]) * math.sqrt(self.lengths) if self.lengths else [1]
        noises = itertools.product(*[[1e-5, 1e-2, 0.5]] * sum(self.free))
        grid = itertools.product(lengths, noises)
        starts = [np.log([length] * self.lengths + list(noise)) for length, noise in grid]
        return min(starts, key=lambda theta: self(theta, sample, slope=False)[0])

    def descend(self, theta: np.ndarray, sample: Problem) -> tuple[float, np.ndarray]:
        """The local minimum near θ, and where it lies."""
        if not self.bounds:
            return self(theta, sample, slope=False)[0], theta
        options = {"maxfun": 80, "gtol": 1e-5, "ftol": 1e-7}
        result = scipy.optimize.minimize(
            self, theta, (sample,), "L-BFGS-B", jac=True, bounds=self.bounds, options=options
        )
        return float(result.fun), result.x

    def __call__(
        self, theta: np.ndarray, sample: Problem, slope: bool = True
    ) -> tuple[float, np.ndarray]:
        """The objective for each observation, and its gradient, which is ½ Σ W ∘ ∂A."""
        kernel, noises = self._model(theta)
        groups, targets, n = sample.functionals(), sample.targets(), len(sample.X)
        size, gradient = len(targets), np.zeros(len(theta))
        noise = np.repeat(noises, [n, size - n][: len(noises)])
        matrix = gram(kernel, groups, groups)
        try:
            factor = factorise(matrix, noise)
        except ValueError:  # singular here, under a ridge or a weight that the user fixed
            return 1e3, gradient
        targets = targets / (np.abs(targets).max() or 1.0)
        coefficients = cholesky_solve(factor, targets)
        fit = max(float(targets @ coefficients), 1e-300)
        log_lengths = theta[: self.lengths]
        value = 0.5 * size * math.log(fit) + np.log(factor.diagonal()).sum()
        value += 0.5 * (log_lengths @ log_lengths) / _PRIOR_WIDTH**2
        if not slope:
            return value / size, gradient

        inverse = scipy.linalg.lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
        W = inverse.T + np.tril(inverse, -1) - np.outer(size / fit * coefficients, coefficients)
        if self.lengths:
            gradient[: self.lengths] = 0.5 * _length_slopes(kernel, groups, W)
            gradient[: self.lengths] += log_lengths / _PRIOR_WIDTH**2
        by_noise = 0.5 * W.diagonal() * noise
        of_values, of_derivatives = by_noise[:n].sum(), by_noise[n:].sum()
        if self.weight is not None and math.isfinite(self.weight):
            of_values += of_derivatives  # a fixed γ ties the two noises together
        elif self.m and self.lengths:  # that noise is a share of a variance that moves with ℓ
            probe = self.probes[1].select(slice(1))
            moved = _length_slopes(kernel, [probe], np.eye(probe.size) / probe.size)
            gradient[: self.lengths] += of_derivatives * moved / prior_variance(kernel, probe)
        gradient[self.lengths :] = np.array([of_values, of_derivatives])[self.free]
        return value / size, gradient / size


def _length_slopes(kernel: Any, groups: list[Functionals], W: np.ndarray) -> np.ndarray:
    """Σ W ∘ ∂K/∂log ℓᵢ for each input i, given a symmetric W.

    A term c ℓ⁻ᵃ Fⱼ hᵉ of K has the derivative −(aᵢ + eᵢ) c ℓ⁻ᵃ Fⱼ hᵉ − c ℓ⁻ᵃ Fⱼ₊₁ hᵉ hᵢ².
    """
    scales = kernel.scales(groups[0].points.shape[1])
    edges = np.cumsum([0] + [group.size for group in groups])
    slopes = np.zeros(len(scales))
    for i, j in itertools.combinations_with_replacement(range(len(groups)), 2):
        (X, left), (Z, right) = groups[i], groups[j]
        weights = (1 if i == j else 2) * W[edges[i] : edges[i + 1], edges[j] : edges[j + 1]]
        terms = kernel_terms(kernel, left, right)
        block = np.zeros(weights.shape)
        add_terms(block, 0, 0, kernel, terms._replace(radial=terms.radial + 1), X, Z)
        by_pair = (block * weights).reshape(len(left), len(X), len(right), len(Z)).sum(axis=(0, 2))
        for axis, scale in enumerate(scales):
            h = np.subtract.outer(X[:, axis] / scale, Z[:, axis] / scale)
            slopes[axis] -= np.vdot(by_pair * h, h)
            counts = terms.orders[:, axis] + (terms.factors == axis).sum(axis=1)
            if counts.any():
                counted = terms._replace(coefficient=counts * terms.coefficient)
                block[:] = 0.0
                add_terms(block, 0, 0, kernel, type(terms)(*(c[counts > 0] for c in counted)), X, Z)
                slopes[axis] -= np.vdot(block, weights)
    return slopes
