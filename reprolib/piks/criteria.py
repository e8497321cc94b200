"""Two criteria for the length scales and the noises, with their exact gradients.

The estimator is the posterior mean of a Gaussian process with covariance σ²k, seen in group g
through noise of variance σ² · m_g λ/γ_g. Each criterion is a function of A = K + diag(m_g λ/γ_g)
and the N targets t, and has a gradient of the form ½ Σ W ∘ ∂A.
"""

import functools
import itertools
import math

import numpy as np
from sklearn.base import clone

from reprolib._core.backend import Array
from reprolib._core.evidence import descend, inverse, negative_log_evidence
from reprolib._core.inputs import finer_scales
from reprolib._core.validation import is_auto
from reprolib.kernels import AnyKernel, Gaussian
from reprolib.piks.gram import gram, length_slopes, prior_variance
from reprolib.piks.posterior import Posterior, factorise
from reprolib.piks.problem import Problem

PRIOR_WIDTH = 3.0  # of each log length scale about the input's spread; settles flat directions
_LENGTH_RANGE, _LARGEST_NOISE = math.log(1e3), 1e4
MOST_LENGTHS = 300  # more inputs than this outnumber the search's sample, and share a length scale
Sloped = tuple[float, Array]  # a value, and its derivative if that was asked for


class Evidence:
    """The negative log likelihood at the best σ², over N.

    Its argument θ holds the logarithms of what is left to choose: the length scales over the
    inputs' ``spread``, and then noises over their groups' prior variances. A floor on those keeps A
    well conditioned. A group whose weight is tuned has a noise of its own, and one whose weight
    is infinite stays on the floor. Groups with finite weights are tied together by λ.
    """

    def __init__(self, kernel: AnyKernel, problem: Problem, spread: np.ndarray) -> None:
        self.kernel, self.problem, self.spread = kernel, problem, spread
        self.lengths = len(spread) if is_auto(getattr(kernel, "length_scale", None)) else 0
        self.lengths = 1 if self.lengths > MOST_LENGTHS else self.lengths
        self.tied, self.free = np.isfinite(problem.weights), np.isnan(problem.weights)
        self.first = int(self.tied.argmax())  # the group whose noise sets λ
        self.tunes_ridge = math.isnan(problem.ridge)
        self.free[self.first] |= self.tunes_ridge and self.tied.any()
        self.floor = max(1e-10, 1e-13 * problem.unknowns)
        self.bounds = [(-_LENGTH_RANGE, _LENGTH_RANGE)] * self.lengths
        self.bounds += [(math.log(self.floor), math.log(_LARGEST_NOISE))] * self.free.sum()

    @functools.cached_property
    def units(self) -> list[float]:
        """Each group's mean square, for a u that varies by about 1 over the inputs' spread."""
        return [prior_variance(Gaussian(self.spread), g.functionals) for g in self.problem.groups]

    def posterior(self, theta: np.ndarray, data: Problem) -> Posterior:
        """The kernel, λ and the weights at θ, applied to all the ``data``."""
        kernel, problem = self._kernel(theta), self.problem
        variances = np.array([prior_variance(kernel, g.functionals) for g in problem.groups])
        ridge, noises = self._noises(theta, variances)
        weights = np.where(self.tied, problem.weights, problem.counts * ridge / noises)
        return Posterior(kernel, data.regularised(ridge, weights))

    def _kernel(self, theta: np.ndarray) -> AnyKernel:
        if not self.lengths:
            return self.kernel
        kernel = clone(self.kernel)
        kernel.length_scale = self.spread * np.exp(theta[: self.lengths])
        return kernel

    def shares(self, theta: np.ndarray) -> np.ndarray:
        """Each group's noise over its prior variance, where λ does not set it."""
        shares = np.full(len(self.free), self.floor)
        shares[self.free] = np.exp(theta[self.lengths :])
        return shares

    def _noises(self, theta: np.ndarray, variances: np.ndarray) -> tuple[float, np.ndarray]:
        """λ, and each group's m_g λ/γ_g. With no finite weight, the first group's becomes 1."""
        noises, counts = self.shares(theta) * variances, self.problem.counts
        weights, ridge = np.where(self.tied, self.problem.weights, 1.0), self.problem.ridge
        if self.tunes_ridge:
            ridge = float((noises * weights / counts)[self.first])
        return ridge, np.where(self.tied, counts * ridge / weights, noises)

    def best_start(self, sample: Problem) -> np.ndarray:
        """The best point of a coarse grid, on which all noises after the first move together."""
        reach, free = math.sqrt(len(self.spread)), int(self.free.sum())
        lengths = np.array([0.1, 0.3, 1.0, 3.0]) * reach if self.lengths else [1]
        grid = itertools.product(lengths, *[[1e-5, 1e-2, 0.5]] * min(free, 2))
        repeats = [self.lengths, 1, free - 1][: 1 + min(free, 2)]
        starts = [np.log(np.repeat(point, repeats)) for point in grid]
        best = min(starts, key=lambda theta: self.value(theta, sample))
        points = sample.points() / self.spread
        for j, width in finer_scales(points).items() if self.lengths == points.shape[1] else ():
            shift = math.log(width) * (np.arange(len(best)) == j)
            zoomed = [(theta + shift).clip(*np.transpose(self.bounds)) for theta in (best, *starts)]
            best = min([best, *zoomed], key=lambda theta: self.value(theta, sample))
        return best

    def descend(self, theta: np.ndarray, sample: Problem, steps: int = 80) -> tuple[float, Array]:
        """The local minimum near θ, and where it lies."""
        limits = {"maxfun": steps, "gtol": 1e-5, "ftol": 1e-7}
        return descend(lambda theta: self(theta, sample), theta, self.bounds, **limits)

    def value(self, theta: np.ndarray, sample: Problem) -> float:
        return self(theta, sample, slope=False)[0]

    def system(self, theta: np.ndarray, sample: Problem) -> tuple[AnyKernel, Array, Array]:
        """The kernel, K, and the noise of each target."""
        kernel, functionals, sizes = self._kernel(theta), sample.functionals(), sample.sizes
        K = gram(kernel, functionals, functionals)
        variances = np.add.reduceat(K.diagonal(), np.cumsum([0, *sizes[:-1]])) / sizes
        return kernel, K, np.repeat(self._noises(theta, variances)[1], sizes)

    def _criterion(self, factor: Array, t: Array, sizes: list[int], slope: bool) -> Sloped:
        """N times the criterion and, for a slope, its W."""
        return negative_log_evidence(factor, t, slope)

    def __call__(self, theta: np.ndarray, sample: Problem, slope: bool = True) -> Sloped:
        """The criterion with a weak prior on the length scales, and its gradient."""
        (kernel, K, noise), t = self.system(theta, sample), sample.targets()
        group = np.repeat(np.arange(len(sample.groups)), sample.sizes)
        traces = np.bincount(group, K.diagonal())
        try:
            factor = factorise(K, noise)
        except ValueError:  # singular here, under a ridge or a weight that the user fixed
            return 1e4, np.zeros(len(theta))
        value, W = self._criterion(factor, t / (np.abs(t).max() or 1.0), sample.sizes, slope)
        log_lengths = theta[: self.lengths]
        value += 0.5 * (log_lengths @ log_lengths) / PRIOR_WIDTH**2
        if not slope:
            return value / len(t), np.zeros(len(theta))

        by_group = np.bincount(group, W.diagonal() * noise)
        by_share = np.where(self.tied, 0.0, by_group)
        by_share[self.first] += by_group[self.tied].sum() if self.tunes_ridge else 0.0
        by_length = np.empty(0)
        if self.lengths:  # a noise is a share of K's diagonal, which moves with the length scales
            W[np.diag_indices(len(t))] += (by_share / traces)[group]
            by_input = length_slopes(kernel, sample.functionals(), W)
            by_length = by_input.reshape(self.lengths, -1).sum(axis=1)
        gradient = [0.5 * by_length + log_lengths / PRIOR_WIDTH**2, 0.5 * by_share[self.free]]
        return value / len(t), np.concatenate(gradient) / len(t)


class LeaveOneOut(Evidence):
    """The logarithm of the sum over the groups of the mean squared leave-one-out residual.

    With Q = A⁻¹, residual i is (Qt)ᵢ / Qᵢᵢ. It counts in its group's :attr:`units`.
    """

    def _criterion(self, factor: Array, t: Array, sizes: list[int], slope: bool) -> Sloped:
        size, Q = len(t), inverse(factor)
        shares = np.repeat(1 / np.multiply(sizes, self.units), sizes)
        coefficients = Q @ t
        residuals = coefficients / Q.diagonal()
        error = max(float(shares @ residuals**2), 1e-300)
        if not slope:
            return size * math.log(error), np.empty(0)
        pull = shares * residuals / Q.diagonal()
        cross = np.outer(Q @ pull, coefficients)
        W = 2 * (Q * (pull * residuals)) @ Q - cross - cross.T
        return size * math.log(error), 2 * size / error * W
