"""Two criteria for the length scales and the noise, with their exact gradients.

The estimator is the posterior mean of a Gaussian process with covariance σ²k, seen through noise
of variance σ² · nλ in the values and σ² · mλ/γ in the derivatives. Both criteria are functions of
A = K + diag(nλ, mλ/γ) and the N targets t, and each has a gradient of the form ½ Σ W ∘ ∂A.
"""

import itertools
import math
from typing import Any

import numpy as np
from sklearn.base import clone

from reprolib._evidence import descend, inverse, negative_log_evidence
from reprolib.kernels import Gaussian
from reprolib.operators import identity
from reprolib.piks.fast.blocks import Functionals, add_terms, gram, prior_variance
from reprolib.piks.fast.loops import weighted_squares
from reprolib.piks.fast.solvers import Problem, factorise
from reprolib.piks.fast.terms import kernel_terms
from reprolib.validation import is_auto, location_and_scale

_PRIOR_WIDTH = 3.0  # of each log length scale about the input's spread; settles flat directions
_LENGTH_RANGE, _LARGEST_NOISE = math.log(1e3), 1e4


class Evidence:
    """The negative log likelihood at the best σ², over N.

    Its argument θ holds the logarithms of what is left to choose: the length scales over the
    inputs' spreads, and then the noise of the values and of the derivatives over their prior
    variances. A floor on those two keeps A well conditioned.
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
        return min(starts, key=lambda theta: self.value(theta, sample))

    def descend(self, theta: np.ndarray, sample: Problem) -> tuple[float, np.ndarray]:
        """The local minimum near θ, and where it lies."""
        limits = {"maxfun": 80, "gtol": 1e-5, "ftol": 1e-7}
        return descend(lambda theta: self(theta, sample), theta, self.bounds, **limits)

    def value(self, theta: np.ndarray, sample: Problem) -> float:
        return self(theta, sample, slope=False)[0]

    def _criterion(
        self, factor: np.ndarray, targets: np.ndarray, n: int, slope: bool
    ) -> tuple[float, Any]:
        """N times the criterion and, for a slope, its W. The first n targets are values."""
        return negative_log_evidence(factor, targets, slope)

    def __call__(
        self, theta: np.ndarray, sample: Problem, slope: bool = True
    ) -> tuple[float, np.ndarray]:
        """The criterion with a weak prior on the length scales, and its gradient."""
        kernel, noises = self._model(theta)
        groups, targets, n = sample.functionals(), sample.targets(), len(sample.X)
        size, gradient = len(targets), np.zeros(len(theta))
        noise = np.repeat(noises, [n, size - n][: len(noises)])
        matrix = gram(kernel, groups, groups)
        try:
            factor = factorise(matrix, noise)
        except ValueError:  # singular here, under a ridge or a weight that the user fixed
            return 1e4, gradient
        value, W = self._criterion(factor, targets / (np.abs(targets).max() or 1.0), n, slope)
        log_lengths = theta[: self.lengths]
        value += 0.5 * (log_lengths @ log_lengths) / _PRIOR_WIDTH**2
        if not slope:
            return value / size, gradient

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


class LeaveOneOut(Evidence):
    """The logarithm of the mean squared leave-one-out residual of the values plus that of Du.

    With Q = A⁻¹, residual i is (Qt)ᵢ / Qᵢᵢ. Those of Du count in units of its size for a function
    that varies by about 1 over the inputs' spread.
    """

    def _criterion(
        self, factor: np.ndarray, targets: np.ndarray, n: int, slope: bool
    ) -> tuple[float, Any]:
        size, Q = len(targets), inverse(factor)
        unit = prior_variance(Gaussian(self.spread), self.probes[1])
        shares = np.repeat([1 / n, 1 / (unit * (size - n))], [n, size - n])
        coefficients = Q @ targets
        residuals = coefficients / Q.diagonal()
        error = max(float(shares @ residuals**2), 1e-300)
        if not slope:
            return size * math.log(error), None
        pull = shares * residuals / Q.diagonal()
        cross = np.outer(Q @ pull, coefficients)
        W = 2 * (Q * (pull * residuals)) @ Q - cross - cross.T
        return size * math.log(error), 2 * size / error * W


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
        slopes -= weighted_squares(by_pair, X, Z) / scales**2
        for axis in range(len(scales)):
            counts = terms.orders[:, axis] + (terms.factors == axis).sum(axis=1)
            if counts.any():
                counted = terms._replace(coefficient=counts * terms.coefficient)
                block[:] = 0.0
                add_terms(block, 0, 0, kernel, type(terms)(*(c[counts > 0] for c in counted)), X, Z)
                slopes[axis] -= np.vdot(block, weights)
    return slopes
