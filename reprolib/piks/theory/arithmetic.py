"""The exponents of assumption (A6) on the torus, for the operators whose exponents are proved.

D hides the whole-number zeros of its symbol. If about K^ν of them lie within a radius K, then
α = ν/2s. If about K^c frequencies of length K have a symbol of size K^t, they add to Σ μτ^(r−1) a
term of order K^(c − 2sr + 2t(r − 1)), so r is the largest value of (c − 2t) / 2(s − t).
The notebook ``explore/saturation`` gives these counts for each kind of symbol.
"""

import math
from collections import defaultdict
from fractions import Fraction
from itertools import product
from typing import NamedTuple

import numpy as np
import sympy
from sympy import Poly

from reprolib.piks.theory.lattice import Terms

HIGHEST = 10**8  # of p·q, so that a number lies within rounding of p/q by a chance of about 1e-6


class Exponents(NamedTuple):
    """NaN stands for an exponent that is not proved.

    ``set_in_early`` says that a lattice can show them. It cannot if a ratio of coefficients has
    large terms, nor for a quadratic form of both signs, whose values recur exponentially far apart.
    """

    alpha: float
    r: float
    set_in_early: bool


def _exact(x: float) -> sympy.Expr:
    """x as p/q or its root, times a power of π, if it is within rounding of one. Else a Float."""
    for power, root in product(sorted(range(-8, 9), key=abs), (1, 2)):
        y = (abs(x) / math.pi**power) ** root
        near = Fraction(y).limit_denominator(math.isqrt(int(HIGHEST / y)) + 1)
        if near.numerator * near.denominator <= HIGHEST and abs(near / y - 1) < 4e-15 * root:
            return int(np.sign(x)) * sympy.root(sympy.Rational(near), root) * sympy.pi**power
    return sympy.Float(x)


def _parts(operator: Terms, k: tuple[sympy.Symbol, ...]) -> list[Poly]:
    """The real and imaginary parts of each component's symbol, each with a leading 1."""
    parts = []
    for component, parity in product(operator, (0, 1)):
        terms = {a: c for a, c in component.items() if sum(a) % 2 == parity}
        terms = {a: c * (-4 * math.pi**2) ** (sum(a) // 2) for a, c in terms.items()}
        if exact := {a: _exact(c / terms[max(terms, key=sum)]) for a, c in terms.items()}:
            parts.append(Poly.from_dict(exact, k, domain="EX"))
    return parts


def _split(parts: list[Poly]) -> list[Poly]:
    """Rational polynomials with the same whole-number zeros: one for each irrational factor."""
    pieces: dict[object, dict[tuple[int, ...], sympy.Expr]] = defaultdict(dict)
    for index, part in enumerate(parts):
        for a, c in part.terms():
            rational, irrational = c.as_coeff_Mul(rational=True)
            pieces[index, irrational][a] = rational
    return list({Poly.from_dict(each, parts[0].gens).monic(): 0 for each in pieces.values()})


def _reduced(parts: list[Poly]) -> tuple[list[Poly], list[int]]:
    """Drop the rational directions along which nothing changes. Gives the axes that are left."""
    k = parts[0].gens
    slopes = [[piece.diff(x).as_dict() for x in k] for piece in _split(parts)]
    rows = [[each.get(a, 0) for each in row] for row in slopes for a in set().union(*row)]
    axes = list(sympy.Matrix(rows).rref()[1])
    kept = ({a: c for a, c in p.terms() if sum(a) == sum(a[j] for j in axes)} for p in parts)
    return [Poly.from_dict(terms, k, domain="EX") for terms in kept], axes


def _elliptic_orders(parts: list[Poly]) -> list[int] | None:
    """The mⱼ, if the symbol is of the size of Σ |kⱼ|^mⱼ on the reduced axes, far from 0.

    That holds if the leading terms have no common zero on the surface of a cube. We show it on a
    grid, by a bound on their slopes.
    """
    parts, axes = _reduced(parts)
    terms = [[(np.array(a)[axes], float(c)) for a, c in part.terms() if c] for part in parts]
    every = [term for part in terms for term in part]
    pure = [
        max(((a[j], abs(c)) for a, c in every if a[j] == a.sum()), default=(0, 0))
        for j in range(len(axes))
    ]
    orders, sizes = np.reshape(pure, (-1, 2)).T
    if not orders.all() or any((a / orders).sum() > 1 + 1e-9 for a, _ in every):
        return None
    line = np.linspace(-1, 1, round(6e4 ** (1 / max(len(axes) - 1, 1))))
    for face in range(len(axes)):
        x = np.ix_(*[np.ones(1) if j == face else line for j in range(len(axes))])
        clear = np.zeros(1, bool)
        for part in terms:
            leading = [(a, c / np.prod(sizes ** (a / orders))) for a, c in part]
            leading = [(a, c) for a, c in leading if (a / orders).sum() > 1 - 1e-9]
            value = sum(c * math.prod(map(pow, x, a)) for a, c in leading)
            clear = clear | (abs(value) > sum(abs(c) * a.sum() for a, c in leading) / len(line[1:]))
        if not clear.all():
            return None
    return [int(order) for order in orders]


def _level_dimension(part: Poly) -> float:
    """The ν of a level set of an irreducible rational polynomial, if it is of a known kind."""
    k, ((reduced,), axes) = part.gens, _reduced([part])
    degrees = sorted(reduced.degree(k[j]) for j in axes)
    is_sum = all(np.count_nonzero(a) <= 1 for a in reduced.monoms())
    if is_sum and len(axes) == 2 and degrees[0] == 1:  # the curve k₁ = p(k₂)
        return len(k) - 2 + 1 / degrees[1]
    if {sum(a) for a in part.monoms()} <= {0, 2}:
        form = sympy.hessian(part.as_expr(), k)
        if not (form.is_positive_semidefinite or form.is_negative_semidefinite):
            return len(k) - 2
    return math.nan


def _null_dimension(parts: list[Poly]) -> float:
    """The ν of the common whole-number zeros."""
    k, pieces = parts[0].gens, _split(parts)
    is_exact = not any(part.as_expr().has(sympy.Float) for part in parts)
    if any(part.is_ground for part in (pieces if is_exact else parts)):
        return 0.0
    orders = _elliptic_orders(parts)
    if orders is None and is_exact:
        orders = _elliptic_orders(pieces)
    if orders is not None:
        power: float = len(k) - len(orders)
    elif len(pieces) > 1 or not is_exact:
        return math.nan
    elif pieces[0].is_irreducible:
        power = _level_dimension(pieces[0])
    else:
        return float(np.max([_null_dimension([each]) for each, _ in pieces[0].factor_list()[1]]))
    # The count needs one zero to start from, and on a cone one other than its tip.
    box = np.ix_(*[np.arange(-6, 7, dtype=object)] * len(k))
    whole = [piece.clear_denoms()[1].terms() for piece in pieces]
    values = (sum(int(c) * math.prod(map(pow, box, a)) for a, c in terms) for terms in whole)
    zeros = np.count_nonzero(sum(map(abs, values)) == 0)
    rank = len(_reduced(pieces)[1])
    on_cone = orders is None and rank > 2 and pieces[0].is_homogeneous
    starts = zeros > on_cone * 13 ** (len(k) - rank)
    return power if power == 0 or starts else math.nan


def _weakest_counts(parts: list[Poly]) -> list[tuple[float, float]]:
    """The pairs (c, t) among which r is decided."""
    d = len(parts[0].gens)
    if (orders := _elliptic_orders(parts)) is not None:
        free = d - len(orders)
        return [(free + sum(min(t / m, 1) for m in orders), t) for t in orders + [0] * (free > 0)]
    moving = [part - part.coeff_monomial(1) for part in parts if not part.is_ground]
    shifted = any(part.coeff_monomial(1) for part in parts)
    if len(moving) > 1:
        return [(math.nan, 0)]
    pieces = _split(moving)
    if moving[0].total_degree() == 1 and shifted:
        return [(d - 1, 0)]
    if moving[0].total_degree() == 1 and not moving[0].as_expr().has(sympy.pi, sympy.Float):
        return [(d - len(pieces), 1 - len(pieces))]  # Schmidt's subspace theorem
    if len(pieces) > 1:
        return [(math.nan, 0)]
    if all(factor.is_linear and factor.is_homogeneous for factor, _ in pieces[0].factor_list()[1]):
        return [(d - 1 if shifted else d - len(_reduced(pieces)[1]), 0)]
    return [(_level_dimension(pieces[0]) if pieces[0].is_irreducible else math.nan, 0)]


def exponents(operator: Terms, dimension: int, smoothness: float) -> Exponents:
    """The least α, and the least r that goes with it, up to logarithms. (A2) must hold.

    A ratio of coefficients that is within rounding of a simple number is taken to be that number.
    """
    parts = _parts(operator, sympy.symbols(f"k:{dimension}"))
    ratios = [c if c.is_Rational else c**2 for part in parts for c in part.coeffs()]
    r = np.max([0, *((c - 2 * t) / (2 * (smoothness - t)) for c, t in _weakest_counts(parts))])
    factors = [factor for piece in _split(parts) for factor, _ in piece.factor_list()[1]]
    early = all(max(abs(x.p), x.q) <= 4 for x in ratios if x.is_Rational)
    early &= all(math.isnan(_level_dimension(x)) for x in factors if x.total_degree() == 2)
    return Exponents(_null_dimension(parts) / (2 * smoothness), float(r), early)
