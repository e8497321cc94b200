"""The one criterion for the length scales and the noises, with its exact gradient.

The estimator is the posterior mean of a Gaussian process with covariance σ²k, seen in group g
through noise of variance σ² · m_g λ/γ_g. So the targets t have covariance σ²A, where
A = K + diag(m_g λ/γ_g). The criterion is log(P + R), for two mean squared errors:

- P, of the measurements, is exp(−2/n · log likelihood) at the best σ², given the known groups;
- R, of the known groups, is their residual, which for an equation is taken between its points.

Without known groups that is the marginal likelihood. With them the joint likelihood would not do.
It takes each Du(zⱼ) = 0 for a datum, and finds those likeliest if u is flat and all else is noise.
"""

import math
from collections.abc import Sequence
from copy import copy
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dlauum, dtrtri
from scipy.special import expit

from reprolib._core.linalg import cholesky_solve, solve_lower
from reprolib._core.validation import is_auto
from reprolib.kernels import AnyKernel, Gaussian
from reprolib.operators import order
from reprolib.piks.gram import gram, length_slopes, prior_variance
from reprolib.piks.posterior import factorise
from reprolib.piks.problem import Group, Problem

LONGEST, LARGEST_NOISE = 1e3, 1e4  # in the inputs' spreads, and in a group's prior variances
MOST_LENGTHS = 300  # more inputs than this outnumber the search's sample, and share a length scale
IDLE = math.log(30)  # an input with a longer log length scale hardly matters
PROBES = 200  # points between those of an equation


class View(NamedTuple):
    """A problem in some coordinates."""

    problem: Problem
    probes: dict[int, Group]  # known equations between their points, by the numbers of their groups
    spread: np.ndarray  # of each input
    guess: np.ndarray | None = None  # of the length scales
    outliers: Sequence[int] = ()  # rows of the first group, which the tuning leaves out
    steps: int = 0  # that were placed to suit the values


class Criterion:
    """The criterion on some ``rows`` of each group, as a function of θ.

    θ holds the logarithms of what is left to choose: the length scales over the inputs' spread, and
    then noises over their groups' prior variances. A floor on those keeps A well conditioned. A
    group whose weight is tuned has a noise of its own, and one whose weight is infinite stays on
    the floor. Groups with finite weights are tied together by λ.
    """

    def __init__(self, kernel: AnyKernel, view: View, rows: Sequence[np.ndarray | slice]) -> None:
        self.kernel, (self.problem, between, self.spread, self.guess, *_) = kernel, view
        problem, groups = view.problem, view.problem.select(rows).groups
        self.lengths = len(self.spread) if is_auto(getattr(kernel, "length_scale", None)) else 0
        self.lengths = 1 if self.lengths > MOST_LENGTHS else self.lengths
        self.tied, self.free = np.isfinite(problem.weights), np.isnan(problem.weights)
        self.first = int(self.tied.argmax())  # the group whose noise sets λ
        self.tunes_ridge = math.isnan(problem.ridge)
        self.free[self.first] |= self.tunes_ridge and self.tied.any()
        self.floor = max(1e-10, 1e-13 * problem.unknowns)

        # A group's unit is its mean square, for a u that varies by about 1 over the spread.
        units = np.array([prior_variance(Gaussian(self.spread), g.functionals) for g in groups])
        self.size = np.abs(problem.targets()).max() or 1.0  # keeps the squares in range
        known, highest = _known(
            groups, [np.mean((g.values / self.size) ** 2) for g in groups] / units
        )
        self.probes = Problem([between.get(i, groups[i]) for i in np.flatnonzero(known).tolist()])
        for place, i in enumerate(np.flatnonzero(known).tolist()):
            if highest[i] and i not in between and len(groups[i].points) > 2:  # hold some out
                held = np.arange(len(groups[i].points)) % 5 == 2
                self.probes.groups[place], groups[i] = map(groups[i].select, (held, ~held))
        sizes, self.sample = np.array(self.probes.sizes, dtype=int), problem.over(groups)
        self.probe_weights = np.repeat(1 / units[known] / sizes, sizes)

        group = np.repeat(np.arange(len(groups)), self.sample.sizes)
        self.order = np.argsort(~known[group], kind="stable")  # the known targets come first
        self.group, self.targets = group[self.order], self.sample.targets()[self.order] / self.size
        self.units = units[self.group[~known[self.group]]]  # of each measurement

        # A length scale below the spacing of the probes could hide between them.
        spacing = 2 * PROBES ** (-1 / len(self.spread)) if (known & highest).any() else 1 / LONGEST
        self.bounds = [(math.log(min(1, spacing)), math.log(LONGEST))] * self.lengths
        self.bounds += [(math.log(self.floor), math.log(LARGEST_NOISE))] * self.free.sum()

    def settings(self, theta: np.ndarray) -> tuple[AnyKernel, float, np.ndarray]:
        """The kernel, λ and the weights at θ."""
        kernel, problem = self._kernel(theta), self.problem
        variances = np.array([prior_variance(kernel, g.functionals) for g in problem.groups])
        ridge, noises = self._noises(theta, variances)
        return kernel, ridge, np.where(self.tied, problem.weights, problem.counts * ridge / noises)

    def _kernel(self, theta: np.ndarray) -> AnyKernel:
        if not self.lengths:
            return self.kernel
        kernel = copy(self.kernel)
        kernel.length_scale = self.spread * np.exp(theta[: self.lengths])
        return kernel

    def _noises(self, theta: np.ndarray, variances: np.ndarray) -> tuple[float, np.ndarray]:
        """λ, and each group's m_g λ/γ_g. With no finite weight, the first group's becomes 1."""
        noises, counts = self.floor * variances, self.problem.counts
        noises[self.free] = np.exp(theta[self.lengths :]) * variances[self.free]
        weights, ridge = np.where(self.tied, self.problem.weights, 1.0), self.problem.ridge
        if self.tunes_ridge:
            ridge = float((noises * weights / counts)[self.first])
        return ridge, np.where(self.tied, counts * ridge / weights, noises)

    def value(self, theta: np.ndarray) -> float:
        return self(theta, slope=False)[0]

    def __call__(self, theta: np.ndarray, slope: bool = True) -> tuple[float, np.ndarray]:
        """The criterion plus a prior on the length scales, and its gradient."""
        kernel, observed, group = self._kernel(theta), self.sample.functionals(), self.group
        K, probes, back = gram(kernel, observed, observed), self.probes, self.order.argsort()
        K = K[np.ix_(self.order, self.order)] if probes.groups else K
        traces = np.bincount(group, K.diagonal())
        noise = self._noises(theta, traces / self.sample.sizes)[1][group]
        try:
            factor = factorise(K, noise)
        except ValueError:  # singular here, under a ridge or a weight that the user fixed
            return 1e4, np.zeros(len(theta))

        # With a = A⁻¹t and residuals r = Ba − v at the probes, dR = 2 (wr)ᵀ(dB − BA⁻¹ dA) a.
        R = 1e-300
        if probes.groups:
            a = cholesky_solve(factor, self.targets)
            B = gram(kernel, probes.functionals(), observed)[:, self.order]
            residuals = B @ a - probes.targets() / self.size
            pull = 2 * self.probe_weights * residuals
            R, returned = R + pull @ residuals / 2, cholesky_solve(factor, pull @ B)
        P, W = _predictive_error(factor, self.targets, self.units, slope)
        prior, by_prior = _prior(theta[: self.lengths])
        trust = 2 / (len(self.units) + 10 * len(probes.groups))  # a known group counts as ten rows
        if not slope:
            return math.log(P + R) + trust * prior, np.empty(0)

        if probes.groups:
            W -= np.outer(returned, a)
        by_group = np.bincount(group, W.diagonal() * noise)
        by_share = np.where(self.tied, 0.0, by_group)
        by_share[self.first] += by_group[self.tied].sum() if self.tunes_ridge else 0.0
        by_length = np.empty(0)
        if self.lengths:  # a noise is a share of K's diagonal, which moves with the length scales
            W[np.diag_indices(len(W))] += (by_share / traces)[group]
            W = W[np.ix_(back, back)] if probes.groups else W
            by_input = length_slopes(kernel, observed, observed, W)
            if probes.groups:
                by_B = np.outer(pull, a[back])
                by_input += length_slopes(kernel, probes.functionals(), observed, by_B)
            by_length = by_input.reshape(self.lengths, -1).sum(axis=1)
        gradient = by_length / (P + R) + trust * by_prior, by_share[self.free] / (P + R)
        return math.log(P + R) + trust * prior, np.concatenate(gradient)


def _known(groups: list[Group], squares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which groups count as known, from their mean ``squares``, and which have the highest order q.

    Beside the declared ones, these show nothing of their own noise: derivatives of order q that are
    near zero, lower groups that are all zero, and the q values that an equation leaves open.
    """
    orders = np.array([order(group.functionals.components) for group in groups])
    highest, sizes = orders == orders.max(), np.array([group.values.size for group in groups])
    quiet = squares < np.where(highest & (orders > 0), 1e-2, 1e-20) * squares.max()
    few = ~highest & (sizes[~highest].sum() <= orders.max())
    return quiet | few | [group.known for group in groups], highest


def _prior(logs: np.ndarray) -> tuple[float, np.ndarray]:
    """A charge for each input that matters, higher the more inputs there are, and its gradient.

    A wide normal law on the log length scales settles the flat directions.
    """
    charge, width = 0.3 * math.log(max(1, len(logs))), 5.0
    value = charge * np.logaddexp(0, 2 * (IDLE - logs)) + (logs / width) ** 2 / 2
    return float(value.sum()), logs / width**2 - 2 * charge * expit(2 * (IDLE - logs))


def _predictive_error(
    factor: np.ndarray, t: np.ndarray, units: np.ndarray, slope: bool
) -> tuple[float, np.ndarray]:
    """P from A = LLᵀ, and for a ``slope`` the W of its differential Σ W ∘ dA.

    With z = L⁻¹t, zᵢLᵢᵢ is the error in predicting target i from those before it, and Lᵢᵢ² is its
    variance. P is the mean of zᵢ² times the geometric mean of Lᵢᵢ², over the last n targets.
    """
    m, n, z = len(t) - len(units), max(1, len(units)), solve_lower(factor, t)
    fit = float(z[m:] @ z[m:]) + 1e-300
    P = fit / n * math.exp(np.log(factor.diagonal()[m:] ** 2 / units).sum() / n)
    if not slope:
        return P, np.empty(0)
    # With M = L⁻¹ and aₖ = Σᵢ≤ₖ zᵢMᵢ, d log Lᵢᵢ² = Mᵢ dA Mᵢᵀ and d Σᵢ≤ₖ zᵢ² = −aₖ dA aₖᵀ.
    M = dtrtri(factor, lower=True, overwrite_c=True)[0]
    a = np.array([z @ M, z[:m] @ M[:m]]) * math.sqrt(P / fit)
    M[:m] = 0
    # dA is symmetric, so twice a triangle of MᵀM does for the whole of it.
    W = 2 * P / n * dlauum(M, lower=True, overwrite_c=True)[0].T
    W[np.diag_indices(len(t))] /= 2
    W -= np.dot(a.T * [1, -1], a)
    return P, W
