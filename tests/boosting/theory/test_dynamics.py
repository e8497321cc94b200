"""Velocities, first-order errors and bins, against differences and direct sums."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from reprolib import use_backend
from reprolib._core.backend import active_backend
from reprolib.boosting.theory import Bins, Stumps, Trees, flow, influence, influence_at, linearise
from reprolib.losses import Logistic

BINS = Bins([0, 0.1, 0.45, 0.7, 1], queries=[0.0, 0.6])
LAW = BINS.population(lambda x: expit(2 * np.sin(5 * x)))
FOREST = Stumps(Trees(1, 3, 8, 1.5), BINS.atoms[:, 0], Logistic())


def test_velocity_is_the_difference_quotient_of_the_path():
    path, speed = np.split(flow(FOREST, LAW.measure, [0.999, 1, 1.001], velocity=True), 2)
    assert_allclose(speed[1], (path[2] - path[0]) / 0.002, atol=1e-7)


def test_influence_on_a_sample_is_its_linearisation():
    samples = LAW.draw([np.random.default_rng(seed) for seed in range(3)], 50)
    direct = linearise(FOREST, LAW.measure, samples - LAW.measure, [0, 1], velocity=True)
    assert_allclose(influence(FOREST, LAW, [0, 1], velocity=True)(samples), direct, atol=1e-12)


def test_bins_put_a_sample_at_the_centres_of_its_cells():
    bins = Bins([1, 0.2, 0], queries=[[0.5, 0.5]])
    sample = bins.measure([[0.05, 0.9], [1.0, 0.0]], [2.0, 6.0])
    assert_allclose(bins.atoms[sample.mass > 0], [[0.1, 0.6], [0.6, 0.1]])
    assert_allclose(sample.total, [0, 1, 3, 0, 0])
    assert bins.population(lambda a, b: a * b).measure.total.sum() == pytest.approx(0.25)
    assert_allclose(bins.atoms[bins.queries], [[0.5, 0.5]])


def test_bins_refuse_edges_that_miss_part_of_the_cube():
    with pytest.raises(ValueError, match="edges must run from 0 to 1"):
        Bins([0, 0.5], queries=[0.1])


def test_auto_solves_one_flow_on_the_host_and_a_batch_on_the_device(standin):
    samples = LAW.draw(np.random.default_rng(0).spawn(400), 500)
    expected = flow(FOREST, samples, [1])
    with use_backend("auto"):
        assert active_backend() == "cupy"
        standin.work.clear()
        flow(FOREST, LAW.measure, [1])
        influence(FOREST, LAW, [1])
        influence_at(FOREST, LAW, 1, [4])
        assert not standin.work["calls"]
        assert_allclose(flow(FOREST, samples, [1]), expected, atol=1e-12)
        assert standin.work["calls"]
        standin.transfers.clear()
        flow(FOREST, samples, [1], step=0.05)
        assert standin.transfers["to_device"] == 2  # the masses and the totals
    assert b"cupy" not in pickle.dumps(FOREST)
