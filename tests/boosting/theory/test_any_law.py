"""The backward influence function, and small leaves under any law of the inputs."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from reprolib.boosting import theory
from reprolib.flow.theory import KernelField, Population, population_flow
from reprolib.losses import Logistic, Squared


@pytest.mark.parametrize("loss", [Squared(), Logistic()])
@pytest.mark.parametrize(("depth", "dim"), [(1, 1), (1, 2), (3, 2)])
def test_backward_influences_are_the_forward_ones(each_backend, loss, depth, dim):
    rng, trees = np.random.default_rng(0), theory.Trees(depth, 3, 20, 1.5)
    x = rng.random((14, dim))
    law = theory.DiscreteLaw(np.r_[0, rng.dirichlet(np.ones(13))], rng.random(14))
    forest = theory.Bank(trees, trees.propose(rng, 3, dim), x, loss)
    if dim == 1:
        forest = theory.Stumps(trees, x[:, 0], loss, nodes=64)
    F, found = theory.influence_at(forest, law, 1.3, [0, 5], step=0.4)
    expected = theory.influence(forest, law, [1.3], step=0.4)[0, [0, 5]]
    assert_allclose(F, theory.flow(forest, law.measure, [1.3], step=0.4)[0])
    assert_allclose([found.slope, found.level], [expected.slope, expected.level], atol=1e-8)


@pytest.mark.parametrize(("name", "loss"), [("squared", Squared()), ("logistic", Logistic())])
def test_the_kernel_field_gives_the_chapters_limit(each_backend, name, loss):
    model, z = Population(lambda x: 0.5 + 0.4 * np.sin(6 * x), name), [0.1, 0.6]
    nodes, masses, mean, _ = model.quadrature()
    law = theory.DiscreteLaw(
        np.r_[0, 0, masses], np.r_[0, 0, mean], 0.5 if name == "squared" else None
    )
    field = KernelField(np.r_[z, nodes][:, None], np.inf, 0.2, loss)
    F, found = theory.influence_at(field, law, 4, [0, 1], step=0.05)
    expected = population_flow(model, [4])[0]
    assert_allclose([F[:2], found.sd()], [expected.values(z)[0], expected.sd(z)[0]], rtol=1e-7)


@pytest.mark.parametrize(
    ("law", "alpha", "depth", "expected"),
    [
        (stats.beta(2, 5), 1.5, 2, 0.3),
        (stats.truncnorm(-0.1 / 0.3, 0.9 / 0.3, 0.1, 0.3), 2, 2, 2),
        (stats.arcsine(), 2, 1, 4),
        (stats.arcsine(), 2, 2, 2),
        (stats.uniform(0.2, 0.5), 3, 3, 1),
        (stats.loguniform(1e-15, 1), 2, 1, 1),
        (stats.beta(0.25, 0.5, 0, 0.9), 3, 1, 2),
        (stats.cosine(0.5, 0.5 / np.pi), 6, 2, 2),
        (stats.truncnorm(-50, 50, 0.5, 0.01), 2, 2, 2),
    ],
)
def test_the_critical_exponent_by_hand_and_by_sampling(law, alpha, depth, expected):
    ends, shape = theory.Ends(law), dict(alpha=alpha, depth=depth, dim=2, scale=3000)
    leaves = theory.Leaves.draw(np.random.default_rng(0), 100_000, **shape, support=ends.support)
    assert ends.critical_exponent(alpha, depth) == pytest.approx(expected, rel=1e-3)
    assert theory.tail_exponent(leaves, ends)[0] == pytest.approx(expected, rel=0.02)


def test_a_density_that_vanishes_faster_than_any_power_has_exponent_zero():
    assert theory.Ends(stats.johnsonsb(0, 1)).critical_exponent(5, 1) == 0


def test_leaf_masses_match_plain_trees_when_the_support_is_inside_the_cube():
    rng, law = np.random.default_rng(0), stats.beta(2, 0.7, 0.3, 0.5)
    boxes = theory.Trees(3, 1, 0, 1.5).propose(rng, 20_000, 2).leaves()
    plain = (law.cdf(boxes.upper) - law.cdf(boxes.lower)).prod(axis=-1)
    leaves = theory.Leaves.draw(rng, 400_000, alpha=1.5, depth=3, dim=2, support=(0.3, 0.8))
    mass, weight = np.exp(leaves.log_mass(theory.Ends(law))), np.exp(leaves.log_weight)
    for least in (1e-9, 1e-3, 0.05, 0.4):
        assert np.mean(weight * (mass > least)) == pytest.approx(np.mean(plain > least), rel=0.025)
