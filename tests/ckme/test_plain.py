"""The estimator, the stream and each loop behind them against plain.py, on random problems."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from reprolib import EmbeddingStream, RecursiveEmbedding, ckme
from reprolib.ckme import plain
from reprolib.kernels import Gaussian

pytestmark = pytest.mark.filterwarnings("ignore::reprolib.ExtrapolationWarning")


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("smoother", ckme.SMOOTHERS)
def test_weights_means_embeddings_and_the_stream(seed, smoother, each_backend):
    rng = np.random.default_rng(seed)
    # Past 2,048 rows the stream forgets its data, and past eight columns a product takes over.
    n, columns = [1, 9, 70, 600, 2100, 130][seed], [1, 2, 1, 3, 1, 11][seed]
    p, epsilon = rng.integers(1, 4), rng.uniform(0.05, 0.95)
    X, Y, queries = rng.random((n, p)), rng.normal(size=(n, columns)), rng.random((4, p))
    a, r, h = plain.schedule(n, epsilon, p)
    distances = np.linalg.norm(queries[:, None] - X, axis=2)
    ks = plain.smoother(distances, plain.MOTHER_KERNELS[smoother], r, h)
    outputs = rng.normal(size=(3, columns))
    W, features = np.array([plain.weights(a, k) for k in ks]), Gaussian(2.0)(Y, outputs)
    means = [plain.conditional_embedding(Y, a, k) for k in ks]
    embeddings = [plain.conditional_embedding(features, a, k) for k in ks]
    assert_allclose(plain.local_average(W, features), embeddings, atol=1e-12)

    options = dict(smoother=smoother, schedule=ckme.PaperSchedule(epsilon, p), standardize=False)
    model = RecursiveEmbedding(output_kernel=Gaussian(2.0), shuffle=False, **options).fit(X, Y)
    assert_allclose(model.weights(queries), W, atol=1e-12)
    assert_allclose(model.predict(queries), means, atol=1e-12)
    assert_allclose(model.embed(queries, outputs), embeddings, atol=1e-12)
    stream = EmbeddingStream(queries, **options)
    for rows in np.split(np.arange(n), np.sort(rng.integers(n, size=4))):
        stream.update(X[rows], Y[rows])
    assert_allclose(stream.estimate, means, atol=1e-12)


@pytest.mark.parametrize("seed", range(3))
def test_the_unconditional_embedding(seed):
    rng = np.random.default_rng(seed)
    Y, points, steps = rng.normal(size=(3, 20, 1)), rng.normal(size=(5, 1)), rng.uniform(size=20)
    expected = [plain.mean_embedding(Gaussian()(sample, points), steps) for sample in Y]
    assert_allclose(ckme.unconditional_embedding(Y, points, Gaussian(), steps), expected)
    assert steps[0] != 1  # the caller's array is left alone
