"""Rules for a law, against SciPy's own integrals."""

import numpy as np
import pytest

from reprolib import models

LAWS = ["beta(0.4, 3)", "t(1.5)", "exponnorm(2)", "poisson(40)", "skellam(2, 3)", "bernoulli(0.3)"]


@pytest.mark.parametrize("text", LAWS)
def test_rules_integrate_a_bump(text):
    model = models.Model(text, 2)
    law = model.laws[0]
    centre, scale = law.quantile(0.4), law.spread / 3

    def bump(x):
        return np.exp(-(((x - centre) / scale) ** 2))

    rng, exact = np.random.default_rng(0), law.distribution.expect(bump) ** 2
    for rule in (model.points(rng, 4096), model.around(rng, np.full(2, centre), 0.01, 2048)):
        assert rule.mass @ bump(rule.X).prod(axis=1) == pytest.approx(exact, rel=0.01)


@pytest.mark.parametrize(
    ("text", "formula", "exact"),
    [
        ("uniform", "1 / (x2 - 0.3)", lambda p: 2 / p),
        ("cauchy", "x1", lambda p: 1 / np.tan(np.pi * p / 2)),
        ("expon", "exp(min(x1, x2))", lambda p: p**-0.5),
    ],
)
def test_far_quantiles_find_tails_and_poles(text, formula, exact):
    rng = np.random.default_rng(0)
    found = models.Model(text, 2).upper_quantiles(models.Formula(formula, 2), rng)
    # Each of eight rounds adds about 5% of noise to a chance.
    assert abs(np.log(found / exact(10.0 ** -np.arange(1, 9)))).max() < 0.7


@pytest.mark.parametrize("text", ["binom(4, 0.5)", "bernoulli(0.5, loc=-0.5)", "poisson(3)"])
def test_draws_from_a_discrete_law_have_its_atoms_and_masses(text):
    law = models.law(text)
    atoms, counts = np.unique(law.draw(np.random.default_rng(0), 20_000), return_counts=True)
    np.testing.assert_allclose(counts / 20_000, law.distribution.pmf(atoms), atol=0.015)


@pytest.mark.parametrize("text", ["bernoulli(0, loc=0.5)", "binom(3, 1, loc=-2.5)"])
def test_a_sure_value_is_its_own_support(text):
    assert models.law(text).support == (0.5, 0.5)
