"""Schemes and sampled trees, against hand calculations and closed forms."""

import itertools

import numpy as np
import pytest
from scipy import stats

from reprolib.boosting.theory import Bank, Boxes, Measure, Schemes, Stumps, Trees
from reprolib.losses import Squared


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def assert_mean(samples, expected):
    error = samples.std(axis=0, ddof=1) / np.sqrt(len(samples))
    assert (abs(samples.mean(axis=0) - expected) <= 5 * error).all()


def test_leaves_match_a_partition_drawn_by_hand():
    schemes = Schemes(np.array([[[0], [1], [0]]]), np.array([[[0.25], [0.5], [0.2]]]), dim=2)
    leaves = schemes.leaves()
    np.testing.assert_allclose(leaves.lower[0], [[0, 0], [0, 0.5], [0.25, 0], [0.4, 0]])
    np.testing.assert_allclose(leaves.upper[0], [[0.25, 0.5], [0.25, 1], [0.4, 1], [1, 1]])


@pytest.mark.parametrize("alpha", [0.01, 2])
def test_every_point_of_the_closed_cube_is_in_exactly_one_leaf(rng, alpha):
    x = np.r_[rng.random((20, 3)), list(itertools.product([0, 1], repeat=3))]
    leaves = Trees(4, 2, alpha=alpha).propose(rng, 50, dim=3).leaves()
    assert (leaves.contains(x).sum(axis=1) == 1).all()


def test_a_point_on_a_cut_goes_right():
    sides = Boxes.cubes(1, 1).split(np.zeros((1, 1, 1), int), np.full((1, 1, 1), 0.5))
    assert sides.contains([0.5]).ravel().tolist() == [False, True]


def test_proposals_follow_the_reference_law(rng):
    schemes = Trees(2, 2, alpha=3).propose(rng, 2000, dim=4)
    assert stats.kstest(schemes.position.ravel(), stats.beta(3, 3).cdf).pvalue > 1e-6
    assert stats.chisquare(np.bincount(schemes.axis.ravel())).pvalue > 1e-6


def test_a_huge_beta_takes_the_best_of_many_candidates(rng):
    x = np.linspace(0.05, 0.95, 10)
    cuts = Trees(1, 300, beta=1e6, alpha=1).grow(rng, 20, x, np.sign(x - 0.3)).position[:, 0, 0]
    assert ((cuts > 0.25) & (cuts < 0.35)).all()


def test_an_empty_leaf_predicts_zero(rng):
    trees = Trees(1, 1).fit(rng, 50, [0.0], np.array([7.0]), [0.0, 1.0])
    np.testing.assert_allclose(trees, np.tile([7, 0], (50, 1)))


def test_sampled_stumps_average_to_the_quadrature(rng):
    trees, x, y = Trees(1, 4, 20, 0.7), rng.random(12), rng.normal(size=12)
    assert_mean(trees.fit(rng, 20_000, x, y, x), Stumps(trees, x)(0 * x, Measure.sample(y)))


def test_sampled_deep_trees_average_to_the_weighted_proposals(rng):
    trees, x, y = Trees(3, 2, 5, 2), rng.random((15, 2)), rng.normal(size=15)
    proposed = trees.propose(rng, 10_000, dim=2)
    cells = proposed.cells()
    psi_1, psi_2 = trees.factors(cells.sums(x, y / 15), cells.sums(x, np.full(15, 1 / 15)))
    weighted = proposed.leaves().step_function(psi_1 * psi_2[:, None], x)
    assert_mean(trees.fit(rng, 10_000, x, y, x) - weighted, 0)


def test_a_bank_is_the_weighted_mean_over_all_orders_of_its_candidates(rng):
    trees, x, y = Trees(3, 2, 8, 2), rng.random((40, 2)), rng.normal(size=40)
    member = trees.propose(rng, 1, dim=2)
    first = np.array(list(itertools.product([0, 1], repeat=7)))
    order = np.stack([first, 1 - first], axis=-1)
    every = Schemes(*(np.take_along_axis(a, order, -1) for a in (member.axis, member.position)), 2)
    cells = every.cells()
    psi_1, psi_2 = trees.factors(cells.sums(x, y / 40), cells.sums(x, np.full(40, 1 / 40)))
    expected = every.leaves().step_function(psi_1 * psi_2[:, None], x).mean(axis=0)
    measured = Bank(trees, member, x)(np.zeros(40), Measure.sample(y))
    np.testing.assert_allclose(measured, expected, atol=1e-13)


def test_a_chain_on_two_points_shrinks_its_residual_geometrically(rng):
    y = np.array([1.0, 3.0])  # every cut separates the two ends
    ends = Trees().boost(rng, 3, [0.0, 1.0], y, Squared(), step=0.1, n_trees=7)
    np.testing.assert_allclose(ends, np.tile(y - (y - 2) * 0.9**7, (3, 1)))


@pytest.mark.parametrize(
    "argument", [{"depth": 0}, {"n_candidates": 1.5}, {"beta": -1}, {"alpha": 0}]
)
def test_bad_hyperparameters_are_named(argument):
    with pytest.raises(ValueError, match=next(iter(argument))):
        Trees(**argument)


def test_points_outside_the_cube_or_of_another_dimension_are_refused(rng):
    with pytest.raises(ValueError, match="unit cube"):
        Trees().grow(rng, 1, [0.5, 1.5], np.zeros(2))
    with pytest.raises(ValueError, match="2 columns"):
        Boxes.cubes(1, 2).contains(np.zeros((4, 3)))


def test_oversized_work_is_refused_before_it_is_allocated(rng):
    with pytest.raises(ValueError, match="draw fewer"):
        Trees(depth=40).propose(rng, 10)
    trees = Trees(depth=9, n_candidates=20)
    with pytest.raises(ValueError, match="fewer members"):
        Bank(trees, trees.propose(rng, 1), [0.5])


@pytest.mark.slow
def test_a_compiled_chain_has_the_mean_of_sampled_chains_and_follows_queries(rng):
    trees, x = Trees(2, 3, beta=15, alpha=1.5), rng.random((12, 2))
    y, times = np.sin(6 * x[:, 0]) + x[:, 1], np.linspace(0, 1.5, 4)
    paths = (trees.follow(rng, np.r_[x, x[:2]], y, Squared(), times) for _ in range(1500))
    ends = np.array([list(path)[-1] for path in paths])
    assert_mean(ends[:, :12] - trees.boost(rng, 1500, x, y, Squared(), step=0.5, n_trees=3), 0)
    np.testing.assert_array_equal(ends[:, 12:], ends[:, :2])
