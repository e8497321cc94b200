"""Every device path against NumPy."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

from reprolib import EmbeddingStream, RecursiveEmbedding, ckme, use_backend
from reprolib.ckme import update
from reprolib.kernels import Gaussian

pytestmark = pytest.mark.filterwarnings("ignore::reprolib._core.validation.ExtrapolationWarning")


def sample(n, metric="euclidean", k=1):
    rng = np.random.default_rng(0)
    X = rng.uniform(0.1, 0.7, (n, 11 if metric == "l2" else 2))
    Y = np.sin(5 * X[:, :1]) + rng.normal(size=(n, k))
    if metric == "spd":
        X = np.c_[1 + X[:, 0], X[:, 1], X[:, 1], np.ones(n)]
    return 100 * X if metric == "great_circle" else X, Y


@pytest.mark.parametrize(
    "metric, smoother, k",
    [
        *(("euclidean", smoother, 1) for smoother in ckme.SMOOTHERS),
        *(
            (metric, "auto", 2)
            for metric in ("great_circle", "hyperbolic", "poincare", "spd", "l2")
        ),
        ("euclidean", "auto", 9),
        ("euclidean", lambda t: np.exp(-(t**4)), 1),
        (lambda X, Z: abs(X[:, None] - Z).sum(axis=-1), "auto", 1),
    ],
)
def test_the_estimator_matches_numpy(cupy, metric, smoother, k):
    X, Y = sample(2300 if smoother == "box" else 590, metric, k)

    def results(model, Q):
        return [
            model.predict(Q),
            model.weights(Q),
            model.expect(np.square, Q),
            model.predict_quantiles(Q, [0.1, 0.9]),
            model.embed(Q, Y[:3]),
            *([model.embedding_distance(Q[1:], Q[:1])] if len(X) < 1000 else []),
        ]

    model = RecursiveEmbedding(metric, smoother)
    expected = results(model.fit(X, Y), X[:7])
    with use_backend("cupy"):
        model.fit(cupy.asarray(X), cupy.asarray(Y))
        on_host, on_device = results(model, X[:7]), results(model, cupy.asarray(X[:7]))
    for want, host, device in zip(expected, on_host, on_device, strict=True):
        assert isinstance(host, np.ndarray)
        assert_allclose([host, device.get()], [want, want], atol=1e-9, rtol=0)


@pytest.mark.parametrize("backend", ["numpy", "cupy"])
def test_a_stream_of_device_arrays_matches_numpy_after_pickling(cupy, backend):
    X, Y = sample(7000)
    expected = EmbeddingStream(X[:30]).update(X, Y).estimate
    with use_backend(backend):
        stream = EmbeddingStream(cupy.asarray(X[:30]))
        for rows in np.split(np.arange(7000), [1, 9, 2500, 2501]):
            stream.update(cupy.asarray(X[rows]), cupy.asarray(Y[rows]))
            stream = pickle.loads(pickle.dumps(stream))
        assert_allclose(stream.estimate.get(), expected, atol=1e-9, rtol=0)


@pytest.mark.parametrize("name", ckme.metrics.METRICS)
def test_batched_plain_functions_match_numpy(cupy, name):
    X, Y = (array.reshape(3, 20, -1) for array in sample(60, name))

    def results(X, Y):
        distances = ckme.metrics.METRICS[name]()(X[0, :4], X)
        w = ckme.update_weights(distances, lambda t: 1 / (1 + t), ckme.PaperSchedule(), start=5)
        return [
            ckme.recursive_weights(distances, "laplace", ckme.PaperSchedule()),
            ckme.advance(Y[:, :4], w, Y),
            ckme.unconditional_embedding(Y, Y[0], Gaussian(), np.full(20, 0.1)),
        ]

    for want, got in zip(results(X, Y), results(cupy.asarray(X), cupy.asarray(Y)), strict=True):
        assert_allclose(got.get(), want, atol=1e-9, rtol=0)


def test_transfers_do_not_grow_with_the_number_of_blocks(standin, monkeypatch):
    X, Y = sample(20_000)
    options = {"schedule": ckme.PaperSchedule(0.5, 2)}

    def small_chunks(rows, row_size):
        step = max(1, 2**17 // row_size)
        return [slice(start, min(start + step, rows)) for start in range(0, rows, step)]

    monkeypatch.setattr(update, "chunks", small_chunks)
    counts = []
    for n, q in (2100, 10), (20_000, 300):
        with use_backend("cupy"):
            standin.transfers.clear()
            estimate = EmbeddingStream(X[:q], **options).update(X[:n], Y[:n]).estimate
            counts.append(dict(standin.transfers))
        assert_allclose(estimate, EmbeddingStream(X[:q], **options).update(X[:n], Y[:n]).estimate)
    assert counts[0] == counts[1] and counts[0]["to_device"] > 0
