"""γ_max for atoms, gaps and mixtures: by hand, by the sampler, and by plain random cuts."""

import numpy as np
import pytest
from numpy import inf

from reprolib import models
from reprolib.boosting import theory

GAP = "mixture(1, uniform(0, 0.3), 1, beta(3, 1, 0.3001, 0.6999))"
TOUCHING = "mixture(1, uniform(0, 0.5), 1, beta(5, 1, 0.5, 0.5))"
BY_HAND = [
    ("geom(0.5)", 0.5, 1, 0.5),
    ("geom(0.01)", 3, 4, 3),
    ("poisson(0.1)", 2, 1, 2),
    ("zipf(4)", 1.5, 2, 1.5),
    ("skellam(3, 2, loc=0.3)", 0.7, 2, 0.7),
    ("geom(1)", 2, 2, inf),
    ("binom(10, 0.3)", 2, 3, inf),
    ("norm", 2.5, 1, 2.5),
    ("uniform, poisson(3), beta(2, 5)", 2, 1, 0.4),
    ("bernoulli(0.3), arcsine", 2, 1, 4),
    ("mixture(0.7, norm, 0.3, norm(3, 0.5))", 3, 2, 3),
    ("mixture(1, beta(2, 8), 1, beta(8, 3))", 6, 2, 2),
    ("mixture(1, beta(1.5, 1), 1, beta(1.6, 1))", 3, 1, 2),
    ("mixture(1, uniform, 1, beta(4, 4, 0.2, 0.3))", 3, 2, 3),
    (GAP, 4, 1, 4),
    (GAP, 40, 2, 1 / 3),
    (TOUCHING, 2, 1, 2),
    (TOUCHING, 2, 2, 3 / 5),
    (TOUCHING, 0.5, 4, 0.3),
    ("mixture(1, bernoulli(0.5), 1, beta(2, 2))", 3, 1, inf),
    ("mixture(1, bernoulli(0.5), 1, beta(2, 2))", 3, 2, 1.5),
    ("mixture(0.3, 0, 0.7, expon)", 3, 1, 3),
    ("mixture(0.3, 0, 0.7, expon)", 3, 2, 1),
    ("mixture(1, poisson(2), 1, uniform)", 3, 1, 3),
]


@pytest.mark.parametrize(("text", "alpha", "depth", "expected"), BY_HAND)
def test_the_exponent_by_hand_and_by_sampling(text, alpha, depth, expected):
    laws, rng = models.input_laws(text), np.random.default_rng(0)
    assert theory.critical_exponent(laws, alpha, depth) == pytest.approx(expected, rel=2e-3)
    assert theory.critical_exponent(laws, alpha, depth, True) == pytest.approx(expected, rel=0.02)
    slopes = [theory.atoms_exponent(law, alpha) for law in laws]
    for piece in (piece for law in laws for piece in theory.pieces(law)):
        mass, weight = piece.light_leaves(rng, 30_000, alpha, depth)
        slopes.append((weight / mass).min(initial=inf))
    assert min(slopes) == pytest.approx(expected, rel=0.005)


@pytest.mark.parametrize(
    ("text", "cdf"),
    [
        (TOUCHING, lambda x: (x.clip(max=0.5) * 2, (2 * x - 1).clip(0) ** 5)),
        (
            "mixture(1, uniform(0, 0.3), 1, beta(3, 1, 0.6, 0.4))",
            lambda x: (x.clip(max=0.3) / 0.3, ((x - 0.6) / 0.4).clip(0) ** 3),
        ),
    ],
)
def test_plain_pairs_of_uniform_cuts_show_the_exponent(text, cdf):
    first, second = np.random.default_rng(0).random((2, 10**6))
    ends = first + (1 - first) * second, first * second  # of the two middle leaves
    mass = np.ravel(
        [sum(abs(a - b) for a, b in zip(cdf(first), cdf(x), strict=True)) for x in ends]
    )
    few, more = (np.count_nonzero((mass > 0) & (mass < level)) for level in (1e-9, 1e-6))
    expected = theory.critical_exponent(models.input_laws(text), 1, 2)
    assert np.log(more / few) / np.log(1e3) == pytest.approx(expected, rel=0.1)
