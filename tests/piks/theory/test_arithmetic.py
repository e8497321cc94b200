"""The proved exponents of (A6), against values found by hand and against counts of zeros."""

import numpy as np
import pytest
from numpy import nan

from reprolib import models
from reprolib.piks import theory

S = 6.5
# The operator, the dimension, ν = 2sα, and r. NaN is out of reach.
BY_HAND = [
    ("3", 2, 0, 1 / S),
    ("d1", 1, 0, 0),
    ("d1 + 0.4", 3, 0, 1 / S),
    ("d1, d2, d3", 3, 0, 1 / (2 * S - 2)),
    ("d1**2 + d2**2", 4, 2, 1 / S),
    ("d1**2 + d1*d2 + d2**2 + 31.2", 2, 0, 0),
    ("d1**2 + 4*(2*pi)**2", 2, 1, 1 / (2 * S)),
    ("d1 + 0.7*d2 - 0.1*d2**2", 2, 0, 0),
    ("d1 - 0.1*d2**2", 3, 1, 1 / (2 * S)),
    ("d1 + 0.3719*d2", 2, 1, 1 / (2 * S)),
    ("d1 + 2*d2 - d3/3", 3, 2, 1 / S),
    ("d1 + sqrt(2)*d2", 2, 0, 1 / (S + 1)),
    ("d1 + d2 + sqrt(0.7)*d3", 3, 1, 3 / (2 * S + 2)),
    ("d1 + sqrt(2)*d2 + sqrt(3)*d3", 3, 0, 2 / (S + 2)),
    ("d1 + sqrt(2)*d2 + sqrt(8)*d3", 3, 1, 3 / (2 * S + 2)),
    ("d1 + pi*d2 + 1", 2, 0, 1 / (2 * S)),
    ("d1*d2", 3, 2, 1 / (2 * S)),
    ("d1**2 - 4*d2**2/9", 2, 1, 0),
    ("d1**2 - 2*d2**2", 2, 0, 0),
    ("d1**2 - d2**2 + 1", 2, 0, 1 / (2 * S)),
    ("d1**2 - d2**2 - d3**2", 3, 1, 1 / (2 * S)),
    ("d1**2 - d2**2 - d3**2 - d4**2", 4, 2, 1 / S),
    ("d1 + d2**3/(2*pi)**2", 2, 1 / 3, 1 / (6 * S)),
    ("d1 + d2 + 0.3*d2**3/pi**2", 3, 4 / 3, 2 / (3 * S)),
    ("d1 + d2**5/(2*pi)**4", 2, 1 / 5, 1 / (10 * S)),
    ("d1**2 + d2**4/(2*pi)**2", 2, 1 / 2, nan),
    ("d1 + d2**3", 2, 0, nan),
    ("d1 + pi*d2", 2, 0, nan),
    ("d1**2 - pi*d2**2", 2, 0, nan),
    ("d1 + e*d2", 2, nan, nan),
    ("d1**3 + d2**3 - 2*d3**3", 3, nan, nan),
]


def found(text, dimension):
    alpha, r, _ = theory.exponents(models.operator(text, dimension), dimension, S)
    return [2 * S * alpha, r]


@pytest.mark.parametrize(("text", "dimension", "nu", "r"), BY_HAND)
def test_the_exponents_are_those_found_by_hand(text, dimension, nu, r):
    assert found(text, dimension) == pytest.approx([nu, r], nan_ok=True)


@pytest.mark.parametrize(("text", "dimension", "nu", "r"), [x for x in BY_HAND if x[1] == 2])
def test_a_shear_of_the_lattice_never_gives_other_exponents(text, dimension, nu, r):
    for new, old in zip(found(text.replace("d1", "(d1 + 3*d2)"), 2), (nu, r), strict=True):
        assert np.isnan(new + old) or new == pytest.approx(old)


@pytest.mark.parametrize(("a", "b", "c", "q"), [(1, 0, 1, 3), (3, 1, 2, 3), (2, -5, 1, 5)])
def test_a_curve_hides_as_many_frequencies_as_whole_numbers_count(a, b, c, q):
    """The zeros of a k₁ = b k₂ + c k₂^q within 10^(3q), and within 10^(4q)."""
    values = [abs(b * k + c * k**q) for k in range(30_000)]
    counts = [sum(x % a == 0 and x // a <= 10 ** (j * q) for x in values) for j in (3, 4)]
    text = f"{a}*d1 - {b}*d2 - {c}*(-1)**{q // 2}*d2**{q}/(2*pi)**{q - 1}"
    assert found(text, 2)[0] == pytest.approx(np.log10(counts[1] / counts[0]) / q, abs=1e-3)


@pytest.mark.parametrize(
    ("text", "early"),
    [("d1**2 - d2**2", True), ("d1 + 0.371*d2", False), ("3*d1**2 - d2**2 + 8*pi**2", False)],
)
def test_exponents_that_a_lattice_cannot_show_are_marked(text, early):
    assert theory.exponents(models.operator(text, 2), 2, S).set_in_early == early
