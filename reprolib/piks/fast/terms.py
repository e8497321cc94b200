"""Derivatives of a radial kernel in closed form, as a table of terms.

With h = (x − x′) / ℓ, r = ‖h‖ and Fⱼ = (r⁻¹ d/dr)ʲ k,

    ∂ᵃk = ℓ⁻ᵃ Σ_{b ≤ a/2} F_{Σa − Σb} Πᵢ aᵢ! hᵢ^(aᵢ − 2bᵢ) / (bᵢ! (aᵢ − 2bᵢ)! 2^bᵢ),

and each derivative in x′ adds a factor −1. For both kernels, Fⱼ is e⁻ᵗ times a polynomial in t
or in 1/t.
"""

import functools
import itertools
import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from reprolib.kernels import Gaussian, Kernel, Matern
from reprolib.operators import Components, Index, order
from reprolib.validation import check_number

# A Matérn Fⱼ with j > ν has a pole at r = 0, but always multiplies a monomial of higher degree.
# Holding r² in this range makes such a product exactly 0 there, as it is at any far distance.
NEAREST, FARTHEST = 1e-50, 1e7
COEFFICIENTS = 10  # the longest polynomial, F₉ of ν = 9/2, has degree 9


class Terms(NamedTuple):
    """Term i adds coefficient · F_radial · Π h[factors] to one entry of a block."""

    left: np.ndarray  # (T,) the component that acts on x
    right: np.ndarray  # (T,) the component that acts on x′
    coefficient: np.ndarray  # (T,)
    radial: np.ndarray  # (T,) the index j
    factors: np.ndarray  # (T, ≥ 2) inputs, with repeats, padded with −1
    orders: np.ndarray  # (T, p) the multi-index a


class Radials(NamedTuple):
    """Fⱼ = e⁻ᵗ Σᵢ polynomials[j, i] tⁱ, with 1/t in the sum from j = ``first_pole`` on."""

    two_nu: float  # t = √(2ν) r; or 0 for the Gaussian kernel, whose t is r²/2
    first_pole: int
    polynomials: np.ndarray


def require_smoothness(kernel: object, components: Components) -> None:
    """Refuse a Matérn kernel whose functions lack the derivatives that the operator takes."""
    needed = order(components)
    if isinstance(kernel, Matern) and kernel.degree() < needed:
        remedy = f"use nu={needed + 0.5} or more" if needed <= 4 else "use a Gaussian kernel"
        raise ValueError(
            f"kernel is too rough: an operator of order {needed} needs a Matérn kernel with "
            f"nu > {needed}, and nu is {kernel.nu}; {remedy}"
        )


def kernel_terms(kernel: Kernel, left: Components, right: Components) -> Terms:
    """The terms of (left ⊗ right) k, with the kernel's variance and length scales."""
    require_smoothness(kernel, left + right)
    terms = _unit_terms(left, right)
    variance = check_number("variance", kernel.variance, above=0)
    chain_rule = np.exp(-terms.orders @ np.log(kernel.scales(terms.orders.shape[1])))
    return terms._replace(coefficient=variance * chain_rule * terms.coefficient)


@functools.lru_cache(maxsize=64)
def _unit_terms(left: Components, right: Components) -> Terms:
    rows = []
    for (i, first), (j, second) in itertools.product(enumerate(left), enumerate(right)):
        product: dict[Index, float] = defaultdict(float)
        for (a, c), (b, d) in itertools.product(first, second):
            product[tuple(map(sum, zip(a, b, strict=True)))] += (-1) ** sum(b) * c * d
        for a, coefficient in product.items():
            active = [(axis, count) for axis, count in enumerate(a) if count]
            for halves in itertools.product(*(range(count // 2 + 1) for _, count in active)):
                weight, factors = coefficient, []
                for (axis, count), half in zip(active, halves, strict=True):
                    weight *= math.perm(count, 2 * half) / (math.factorial(half) * 2**half)
                    factors += [axis] * (count - 2 * half)
                rows.append((i, j, weight, sum(a) - sum(halves), factors, a))
    width = max(2, order(left) + order(right))
    padded = [(*row[:4], row[4] + [-1] * (width - len(row[4])), row[5]) for row in rows]
    return Terms(*map(np.array, zip(*padded, strict=True)))


def radials(kernel: Kernel, count: int) -> Radials:
    """F₀ to F_{count − 1} of the kernel at unit variance."""
    if isinstance(kernel, Matern):
        return _matern_radials(kernel.degree(), count)
    if not isinstance(kernel, Gaussian):
        raise TypeError(f"kernel must be a Gaussian, Matern or PeriodicMatern; got {kernel!r}")
    polynomials = np.zeros((count, COEFFICIENTS))
    polynomials[:, 0] = (-1.0) ** np.arange(count)
    return Radials(0.0, count, polynomials)


@functools.cache
def _matern_radials(s: int, count: int) -> Radials:
    """Start from the kernel's own polynomial p, and apply r⁻¹ d/dr: p ↦ 2ν (p′ − p) / t."""
    two_nu = 2 * s + 1
    powers = {i: 2**i * math.comb(s, i) * math.perm(2 * s - i) for i in range(s + 1)}
    polynomials = np.zeros((count, COEFFICIENTS))
    for j in range(count):
        following: dict[int, int] = defaultdict(int)  # whole numbers, so terms cancel exactly
        for power, c in powers.items():
            polynomials[j, abs(power)] = c / math.factorial(2 * s)
            following[power - 2] += two_nu * c * power
            following[power - 1] -= two_nu * c
        powers = {power: c for power, c in following.items() if c}
    return Radials(float(two_nu), s + 1, polynomials)
