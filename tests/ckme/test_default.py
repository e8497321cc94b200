"""The automatic schedule, against nearest neighbours, Nadaraya-Watson and known laws."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from scipy.stats import norm
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.neighbors import NearestNeighbors

from reprolib import EmbeddingStream, RecursiveEmbedding, datasets
from reprolib.ckme import SMOOTHERS, Hyperbolic, PaperSchedule, broken_conditions

pytestmark = pytest.mark.filterwarnings("ignore::reprolib._core.validation.ExtrapolationWarning")
KNN_FACTOR = 1.25**2  # in squared error


def cross_validated_knn(X, y, queries, metric="euclidean"):
    """k is chosen from 1 to 150 by leave-one-out error."""
    index = NearestNeighbors(n_neighbors=150, metric=metric).fit(X)
    means = y[index.kneighbors(return_distance=False)].cumsum(axis=1) / np.arange(1, 151)
    k = 1 + ((means - y[:, None]) ** 2).mean(axis=0).argmin()
    return y[index.kneighbors(queries, k, return_distance=False)].mean(axis=1)


def error_ratio(X, truth, rng, metric="euclidean", neighbours=None):
    """Squared error on the last 500 rows, over that of k-NN."""
    y = (truth + 0.3 * rng.normal(size=len(X)))[:-500]
    ours = RecursiveEmbedding(metric).fit(X[:-500], y).predict(X[-500:])
    theirs = cross_validated_knn(X[:-500], y, X[-500:], neighbours or "euclidean")
    return np.mean((ours - truth[-500:]) ** 2) / np.mean((theirs - truth[-500:]) ** 2)


@pytest.mark.parametrize("p", [1, 2, 3, 4, 5])
@pytest.mark.parametrize("n", [300, 4000])
@pytest.mark.parametrize("law", ["uniform", "normal", "lognormal"])
def test_close_to_cross_validated_knn(p, n, law):
    rng = np.random.default_rng([p, n])
    U = rng.uniform(size=(n + 500, p)) if law == "uniform" else rng.normal(0.5, 0.25, (n + 500, p))
    X = np.exp(4 * U) if law == "lognormal" else 100 * U
    assert error_ratio(X, np.sin(2 * np.pi * U[:, 0]) + U[:, 1:].sum(axis=1), rng) < KNN_FACTOR


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("waves", [1, 10])
def test_irrelevant_columns_cost_little(seed, waves):
    """k-NN is told which column matters."""
    rng = np.random.default_rng(seed)
    X = rng.random((1300, 11))
    truth = np.sin(2 * np.pi * waves * X[:, seed])
    y = (truth + 0.3 * rng.normal(size=1300))[:800]
    ours = RecursiveEmbedding().fit(X[:800], y).predict(X[800:])
    theirs = cross_validated_knn(X[:800, [seed]], y, X[800:, [seed]])
    assert np.mean((ours - truth[800:]) ** 2) < KNN_FACTOR * np.mean((theirs - truth[800:]) ** 2)


@pytest.mark.parametrize("seed", range(4))
def test_a_flag_that_is_set_in_25_of_5000_rows(seed):
    rng = np.random.default_rng(seed)
    X = np.c_[rng.random(5000), np.arange(5000) < 25]
    y, queries = X @ [1, 5] + 0.1 * rng.normal(size=5000), [[0.5, 0], [0.5, 1]]
    model, stream = RecursiveEmbedding(random_state=seed).fit(X, y), EmbeddingStream(queries)
    for found in model.predict(queries), stream.update(X, y).estimate:
        assert_allclose(found, [0.5, 5.5], atol=0.25)


@pytest.mark.parametrize("seed", range(4))
def test_a_flag_too_rare_for_a_uniform_sample_is_learnt(seed):
    rng = np.random.default_rng(seed)
    X = np.c_[rng.random(100_000), np.arange(100_000) < 20]
    model = RecursiveEmbedding().fit(X, X @ [1, 5] + 0.1 * rng.normal(size=len(X)))
    assert_allclose(model.predict([[0.5, 0], [0.5, 1]]), [0.5, 5.5], atol=0.25)


@pytest.mark.parametrize("metric", ["euclidean", cdist])
@pytest.mark.parametrize("jitter", [0, 1e-9, 1e-6])
def test_near_copies_do_no_harm(metric, jitter):
    rng = np.random.default_rng(0)
    X, queries = rng.random((2, 200, 2))
    y = np.sin(6 * X[:, 0]) + 0.3 * rng.normal(size=200)
    twice = np.r_[X, X + jitter * rng.normal(size=X.shape)], np.r_[y, y]
    clean, copied = (RecursiveEmbedding(metric).fit(*d).predict(queries) for d in [(X, y), twice])
    truth = np.sin(6 * queries[:, 0])
    assert np.mean((copied - truth) ** 2) < 1.2 * np.mean((clean - truth) ** 2)


@pytest.mark.parametrize("seed", range(4))
def test_the_jitter_of_near_copies_is_not_the_scale_of_a_flag(seed):
    rng = np.random.default_rng(seed)
    X = np.c_[rng.random(200), np.arange(200) < 4]
    y = X @ [2, 5] + 0.2 * rng.normal(size=200)
    model = RecursiveEmbedding().fit(np.r_[X, X + 1e-6 * rng.normal(size=X.shape)], np.r_[y, y])
    assert_allclose(model.rule_.inputs.scale[1], 0.5, rtol=1e-3)
    assert model.predict(np.c_[np.linspace(0, 1, 9), np.ones(9)]).min() > 4


def test_the_hyperbolic_plane_against_knn():
    rng = np.random.default_rng(0)
    Z = rng.normal(size=(2000, 2))
    X, truth = np.c_[Z[:, 0], np.exp(Z[:, 1] / 2)], np.sin(Z.sum(axis=1))
    y, D = (truth + 0.3 * rng.normal(size=2000))[:1500], Hyperbolic()(X, X[:1500])
    ours = RecursiveEmbedding("hyperbolic").fit(X[:1500], y).predict(X[1500:])
    theirs = cross_validated_knn(D[:1500], y, D[1500:], "precomputed")
    assert np.mean((ours - truth[1500:]) ** 2) < KNN_FACTOR * np.mean((theirs - truth[1500:]) ** 2)


def test_curves_get_their_intrinsic_dimension():
    rng = np.random.default_rng(0)
    height, shift = rng.uniform([1, -1], [2, 1], (2000, 2)).T
    X = height[:, None] * np.exp(-((np.linspace(-5, 5, 60) - shift[:, None]) ** 2) / 2)
    assert RecursiveEmbedding("l2").fit(X, shift).schedule_.dim == pytest.approx(2, abs=0.4)
    assert error_ratio(X, height * np.sin(3 * shift), rng, "l2") < KNN_FACTOR


@pytest.mark.parametrize("atoms", ["all", "most"])
def test_discrete_and_zero_inflated_inputs_against_knn(atoms):
    rng = np.random.default_rng(0)
    x = rng.uniform(size=3500)
    x = (20 * x).round() / 20 if atoms == "all" else x * (rng.uniform(size=3500) < 0.3)
    assert error_ratio(x[:, None], np.sin(2 * np.pi * x), rng) < KNN_FACTOR


def test_precipitation_on_the_sphere_against_knn():
    data = datasets.load_precipitation()
    X, y, held = data.X, data.y, np.arange(len(data.y)) % 5 == 0
    ours = RecursiveEmbedding("great_circle").fit(X[~held], y[~held]).predict(X[held])
    theirs = cross_validated_knn(np.radians(X[~held]), y[~held], np.radians(X[held]), "haversine")
    assert np.mean((ours - y[held]) ** 2) < KNN_FACTOR * np.mean((theirs - y[held]) ** 2)


def test_tecator_spectra_explain_most_of_the_fat_content():
    data = datasets.load_tecator()
    model, folds = RecursiveEmbedding("l2"), GroupKFold(5)
    fat = cross_val_predict(model, np.diff(data.X, 2), data.y, groups=data.groups, cv=folds)
    assert np.mean((fat - data.y) ** 2) < 0.1 * data.y.var()


def test_a_long_stream_is_within_twice_nadaraya_watson():
    rng, queries = np.random.default_rng(0), np.linspace(0, 1, 201)
    x = rng.uniform(size=10**6)
    y = np.sin(2 * np.pi * x) + 0.3 * rng.normal(size=len(x))
    counts, edges = np.histogram(x, 10_000)
    K = np.exp(-(((queries[:, None] - (edges[1:] + edges[:-1]) / 2) / 0.005) ** 2) / 2)
    batch = K @ np.histogram(x, 10_000, weights=y)[0] / (K @ counts)
    truth, stream = np.sin(2 * np.pi * queries), EmbeddingStream(queries).update(x, y)
    assert np.mean((stream.estimate - truth) ** 2) < 2 * np.mean((batch - truth) ** 2)


def test_quantiles_follow_a_spread_that_changes_while_the_mean_does_not():
    rng, queries = np.random.default_rng(0), np.array([[0.25], [0.75]])
    X = rng.uniform(size=(20_000, 1))
    model = RecursiveEmbedding().fit(X, rng.normal(scale=1.2 + np.sin(2 * np.pi * X[:, 0])))
    expected = norm.ppf([0.1, 0.9], scale=1.2 + np.sin(2 * np.pi * queries))
    assert_allclose(model.predict_quantiles(queries, [0.1, 0.9]), expected, rtol=0.25)


@pytest.mark.parametrize("shuffle", [True, False])
def test_a_file_sorted_by_its_target_has_the_accuracy_of_the_shuffled_file(shuffle):
    rng = np.random.default_rng(0)
    X, queries = rng.uniform(size=(2, 3000, 2))
    y = X.sum(axis=1) + 0.1 * rng.normal(size=3000)

    def error(rows):
        model = RecursiveEmbedding(shuffle=shuffle).fit(X[rows], y[rows])
        return np.mean((model.predict(queries) - queries.sum(axis=1)) ** 2)

    assert 0.7 < error(y.argsort()) / error(slice(None)) < 1.4


def test_the_default_cures_the_stall_of_the_printed_schedule():
    rng, queries = np.random.default_rng(0), np.linspace(5, 95, 50)
    x = rng.uniform(0, 100, 10_000)
    y, truth = np.sin(x / 16) + 0.3 * rng.normal(size=len(x)), np.sin(queries / 16)
    printed = EmbeddingStream(queries, schedule=PaperSchedule(), standardize=False).update(x, y)
    assert np.mean((printed.estimate - truth) ** 2) > 0.1
    assert np.mean((EmbeddingStream(queries).update(x, y).estimate - truth) ** 2) < 0.001


@pytest.mark.parametrize("smoother", SMOOTHERS)
@pytest.mark.parametrize("p", [1, 3, 20])
def test_the_tuned_schedule_meets_theorem_11(smoother, p):
    """The data lie on a line, so the estimated dimension is too low for other laws on the space."""
    x = np.random.default_rng(0).uniform(size=(200, 1))
    model = RecursiveEmbedding(smoother=smoother).fit(np.tile(x, p), np.sin(6 * x[:, 0]))
    assert broken_conditions(smoother, model.schedule_) == {}
    _, r, h = model.schedule_(np.array([1e60, 1e90]))
    assert_allclose((h[1] / h[0]) ** p, r[1] / r[0])  # (v), by Corollary 12's argument
    assert model.score(np.tile(x, p), np.sin(6 * x[:, 0])) > 0.995
