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
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from reprolib._core.memory import require_memory
from reprolib._core.validation import check_number
from reprolib.kernels import Gaussian, Kernel, Matern
from reprolib.operators import Components, ConstantComponents, order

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
    orders: np.ndarray  # (T, ≥ 2) the inputs that a differentiates, in the same form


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


def kernel_terms(kernel: Kernel, left: ConstantComponents, right: ConstantComponents) -> Terms:
    """The terms of (left ⊗ right) k, with the kernel's variance and length scales."""
    require_smoothness(kernel, left + right)
    terms = _unit_terms(left, right)
    variance = check_number("variance", kernel.variance, above=0)
    inverse_scales = np.append(1 / kernel.scales(len(left[0][0][0])), 1.0)  # 1 for the padding
    chain_rule = math.prod(inverse_scales[axes] for axes in terms.orders.T)
    return terms._replace(coefficient=variance * chain_rule * terms.coefficient)


@functools.lru_cache(maxsize=64)
def _unit_terms(left: ConstantComponents, right: ConstantComponents) -> Terms:
    what = f"a table of {len(left):,} by {len(right):,} components"
    require_memory(60 * len(left) * len(right), what, "use an operator with fewer", host=True)
    rows, width = [], max(2, order(left) + order(right))
    for (i, first), (j, second) in itertools.product(*map(enumerate, map(_listed, (left, right)))):
        product: dict[tuple[int, ...], float] = defaultdict(float)
        for (a, c), (b, d) in itertools.product(first, second):
            product[tuple(sorted(a + b))] += (-1) ** len(b) * c * d
        for axes, coefficient in product.items():
            for weight, radial, factors in _expansion(axes):
                padded = ((*each, *[-1] * (width - len(each))) for each in (factors, axes))
                rows.append((i, j, coefficient * weight, radial, *padded))
    return Terms(*map(np.array, zip(*rows, strict=True)))


def _listed(components: ConstantComponents) -> list[list[tuple[list[int], float]]]:
    """Each multi-index as a list of inputs with repeats, which is short however many there are."""
    inputs = np.arange(len(components[0][0][0]))
    return [[(inputs.repeat(a).tolist(), c) for a, c in component] for component in components]


def _expansion(axes: tuple[int, ...]) -> Iterator[tuple[float, int, list[int]]]:
    """The sum over b: each weight, the j of its Fⱼ, and the inputs in its monomial."""
    active = [(axis, axes.count(axis)) for axis in dict.fromkeys(axes)]
    for halves in itertools.product(*(range(count // 2 + 1) for _, count in active)):
        weight, factors = 1.0, []
        for (axis, count), half in zip(active, halves, strict=True):
            weight *= math.perm(count, 2 * half) / (math.factorial(half) * 2**half)
            factors += [axis] * (count - 2 * half)
        yield weight, len(axes) - sum(halves), factors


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
