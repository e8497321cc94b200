"""Copied rows, wild cells and clustered columns, which must not mislead the tuning."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from reprolib.ckme import RecursiveEmbedding
from reprolib.flow import KernelFlowClassifier, KernelFlowRegressor
from reprolib.kernels import Gaussian, Matern
from reprolib.piks import PIKSRegressor

KERNEL_METHODS = [KernelFlowRegressor, KernelFlowClassifier, PIKSRegressor]


def sample(estimator, n=30):
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(n, 2))
    y = np.sin(5 * X[:, 0]) + X[:, 1] + 0.4 * rng.normal(size=n)
    return X, (y > 0.6).astype(int) if estimator is KernelFlowClassifier else y


def scores(model, X):
    return getattr(model, "decision_function", model.predict)(X)


def test_copies_are_told_from_chance_ties():
    def merges_rows(X, y):
        """Whether the band differs from that of the same flow with every row counted."""
        tuned = KernelFlowRegressor(Matern()).fit(X, y)
        given = KernelFlowRegressor(Matern(), tuned.time_).fit(X, y)
        errors = (model.confidence_band(X).std_error for model in (tuned, given))
        return not np.allclose(*errors, rtol=1e-6, atol=0)

    rng = np.random.default_rng(0)
    X, labels = rng.uniform(size=(40, 2)), rng.integers(2, size=80)
    twice, grid = np.vstack([X, X]), rng.integers(3, size=(80, 2))
    assert merges_rows(twice, np.tile(labels[:40], 2))
    assert not merges_rows(twice, labels)  # labelled twice, independently
    assert not merges_rows(grid, grid.sum(axis=1))


@pytest.mark.parametrize("estimator", KERNEL_METHODS)
def test_a_table_pasted_twice_gives_the_fit_of_the_table(estimator):
    X, y = sample(estimator, 60)
    once, twice = (estimator().fit(np.tile(X, (k, 1)), np.tile(y, k)) for k in (1, 2))
    assert_allclose(scores(twice, X), scores(once, X), atol=1e-4)


def test_copied_derivatives_give_the_fit_of_the_originals():
    X, y = sample(PIKSRegressor)
    d = np.random.default_rng(1).normal(size=X.shape) + np.c_[5 * np.cos(5 * X[:, 0]), np.ones(30)]
    once, twice = (
        PIKSRegressor().fit(X[rows], y[rows], derivatives=d[rows])
        for rows in (np.arange(30), np.arange(60) % 30)
    )
    assert_allclose(twice.predict(X), once.predict(X), atol=1e-4)


def test_the_embedding_does_not_learn_the_noise_of_copied_rows():
    rng = np.random.default_rng(0)
    X, noise = rng.uniform(size=(150, 2)), rng.normal(size=150)
    model = RecursiveEmbedding().fit(np.tile(X, (4, 1)), np.tile(noise, 4))
    assert model.score(X, noise) < 0.1


@pytest.mark.parametrize("gap", [0, 1e-8])
def test_the_embedding_of_equal_rows_with_different_targets_is_a_law(gap):
    X, y = sample(RecursiveEmbedding)
    model = RecursiveEmbedding().fit(np.vstack([X, X * (1 + gap)]), np.append(y, y[::-1]))
    assert (model.weights(X) >= 0).all()
    assert_allclose(model.weights(X).sum(axis=1), 1)


def test_piks_fits_twenty_points_in_two_clusters():
    y = np.repeat([0.0, 1.0], 10)
    X = 10 * y[:, None] + 0.01 * np.random.default_rng(0).normal(size=(20, 2))
    model = PIKSRegressor().fit(X, y, derivatives=np.zeros((20, 2)))
    assert_allclose(model.predict(X), y, atol=0.01)


def scale_of(column, step):
    """The scale that standardising gives a column, read from the width of a narrow kernel.

    Only the last row pulls the flow upwards. At a short time the flow near that row is therefore
    proportional to exp(−step² / 2 (ℓ · scale)²), where ℓ is the kernel's length scale.
    """
    y, length = np.zeros(len(column)), 0.01
    y[np.abs(column - column[-1]).argmax()], y[-1] = -1, 1  # a distant row keeps the mean at 0
    model = KernelFlowRegressor(Gaussian(length), 1e-6, n_draws=0).fit(column[:, None], y)
    peak, beside = model.predict([[column[-1]], [column[-1] + step]])
    return step / length / np.sqrt(2 * np.log(peak / beside))


@pytest.mark.parametrize("seed", range(20))
def test_wild_cells_hardly_move_a_scale_and_units_carry_over(seed):
    rng = np.random.default_rng(seed)
    clean = rng.choice([rng.random, rng.standard_normal, rng.standard_exponential])(200)
    dirty = clean.copy()
    dirty[:10] = rng.choice([-1, 1], 10) * 10 ** rng.uniform(3, 300, 10)
    dirty[10 : rng.integers(10, 120)] = -9999
    step, unit = 0.01 * clean.std(), 10 ** rng.uniform(-100, 5)
    scale = scale_of(dirty, step)
    assert 0.6 < scale / clean.std() < 1.4
    assert scale_of(dirty * unit, step * unit) / unit == pytest.approx(scale)


@pytest.mark.parametrize("flagged", [1, 500])
def test_a_rare_flag_has_the_scale_of_a_common_one(flagged):
    assert scale_of(1.0 * (np.arange(1000) >= 1000 - flagged), 0.005) == pytest.approx(0.5)


def test_rounding_is_no_variation():
    X, y = sample(KernelFlowRegressor)
    rounded, constant = np.c_[X, np.where(y > 0.6, 0.3, 0.1 + 0.2)], np.c_[X, [0.3] * 30]
    found, expected = (
        KernelFlowRegressor().fit(rows, y).predict(rows) for rows in (rounded, constant)
    )
    assert_allclose(found, expected, atol=1e-9)


def signal(X):
    return np.sin(6 * X[:, 0]) + X[:, 1]


def training_and_queries(rng, n):
    X = rng.random((n, 2))
    return X, signal(X) + 0.1 * rng.normal(size=n), rng.random((100, 2))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_wild_cells_and_a_rare_flag_leave_the_flow_accurate_on_the_other_rows(seed):
    rng, model = np.random.default_rng(seed), KernelFlowRegressor(random_state=0)
    X, y, queries = training_and_queries(rng, 120)
    clean = np.std(model.fit(X, y).predict(queries) - signal(queries))
    for row in range(1 + seed):
        X[row, rng.integers(2)] = rng.choice([-1, 1]) * 10.0 ** rng.choice([3, 6, 12, 300])
    model.fit(np.c_[X, np.arange(120) == 119], y)
    errors = [np.std(model.predict(np.c_[queries, [f] * 100]) - signal(queries)) for f in (0, 1)]
    assert errors[0] < 2 * clean
    assert errors[1] < signal(queries).std() / 3


@pytest.mark.parametrize("estimator", [KernelFlowRegressor, PIKSRegressor])
@pytest.mark.parametrize("seed", range(4))
def test_a_column_in_clusters_is_not_ignored(estimator, seed):
    rng = np.random.default_rng(seed)
    X, y, queries = training_and_queries(rng, 150)
    moved = rng.random(150) < rng.uniform(0.25, 0.5)
    X[moved, 0] = X[moved, 0] * 1000 if seed % 2 else X[moved, 0] + 10 ** rng.uniform(2, 3)
    assert np.std(estimator().fit(X, y).predict(queries) - signal(queries)) < 0.1  # the noise
