"""The estimator and the stream, against a literal loop over (43) and each other."""

import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from reprolib import EmbeddingStream, RecursiveEmbedding
from reprolib._core import memory
from reprolib._core.validation import ExtrapolationWarning
from reprolib.ckme import PaperSchedule, PowerSchedule
from reprolib.kernels import Gaussian

KERNELS = {
    "gaussian": lambda t: np.exp(-(t**2)),
    "laplace": lambda t: np.exp(-t),
    "box": lambda t: 1.0 * (t < 1),
    "epanechnikov": lambda t: 0.75 * (1 - t**2) * (t < 1),
}
PAPER = {"schedule": PaperSchedule(0.4, 2), "standardize": False}


def sample(n, p=2, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(size=(n, p))
    return X, np.sin(5 * X[:, 0]) + 0.3 * rng.normal(size=n), rng.uniform(size=(9, p))


def loop_over_43(distances, K, epsilon=0.4, dim=2):
    features = np.eye(distances.shape[1])
    W = np.tile(features[0], (len(distances), 1))
    for n in range(2, len(features) + 1):
        r = n ** ((epsilon - 1) / 2)
        w = K(distances[:, [n - 1]] / r ** (1 / dim)) / r / n
        W = (1 - w) * W + w * features[n - 1]
    return W


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", KERNELS)
@pytest.mark.parametrize("p, k", [(1, 1), (3, 2), (2, 11)])
@pytest.mark.parametrize("own", [False, True])
def test_weights_and_means_match_a_loop_over_43(name, p, k, own):
    X, y, Q = sample(150, p)
    Y, W = np.cos(np.outer(y, range(1, k + 1))), loop_over_43(cdist(Q, X), KERNELS[name])
    options = {"smoother": KERNELS[name] if own else name, **PAPER}
    model = RecursiveEmbedding(shuffle=False, **options).fit(X, Y)
    stream = EmbeddingStream(Q, **options).update(X[:130], Y[:130]).update(X[130:], Y[130:])
    assert_allclose(model.weights(Q), W, atol=1e-14)
    assert_allclose([model.predict(Q), stream.estimate], [W @ Y] * 2, atol=1e-13)


@pytest.mark.parametrize(
    "metric", [lambda x, z: abs(x - z).sum(), lambda X, Z: cdist(X, Z, "cityblock")]
)
def test_a_function_of_rows_or_of_arrays_is_a_metric(metric):
    X, y, Q = sample(40)
    W = loop_over_43(cdist(Q, X, "cityblock"), KERNELS["gaussian"])
    model = RecursiveEmbedding(metric, shuffle=False, **PAPER).fit(X, y)
    assert_allclose(model.weights(Q), W, atol=1e-14)
    assert_allclose(model.predict(Q), W @ y, atol=1e-13)
    tuned = RecursiveEmbedding(metric)
    assert_allclose(tuned.fit(X, y).predict(Q), tuned.fit(1e6 * X, y).predict(1e6 * Q))


@pytest.mark.parametrize("options", [{}, PAPER])
@pytest.mark.parametrize("p, q", [(1, 9000), (3, 4000), (1, 1)])
def test_visiting_only_near_queries_matches_the_dense_weights(p, q, options):
    X, y, _ = sample(300, p)
    Q = np.random.default_rng(1).uniform(0.2, 0.9, (q, p)).round(3)
    model = RecursiveEmbedding(smoother="epanechnikov", **options).fit(X, y)
    assert_allclose(model.predict(Q), model.weights(Q) @ y, atol=1e-12)


@pytest.mark.parametrize("smoother", ["auto", "gaussian"])
def test_functionals_match_sums_over_the_weights(smoother):
    X, y, Q = sample(700)
    Y = np.column_stack([y, 50 * X[:, 1]])
    model = RecursiveEmbedding(smoother=smoother).fit(X, Y)
    W, levels = model.weights(Q), [0, 0.1, 0.5, 0.9]
    assert_allclose(model.expect(lambda Y: Y[:, 0] > 0.2, Q), W @ (y > 0.2), atol=1e-13)
    products = model.expect(lambda Y: Y[:, :, None] * Y[:, None], Q)
    assert_allclose(products, np.einsum("qn,ni,nj->qij", W, Y, Y))

    quantiles = [
        np.quantile(Y[w > 0], levels, 0, weights=w[w > 0], method="inverted_cdf") for w in W
    ]
    assert_array_equal(model.predict_quantiles(Q, levels), quantiles)

    gram = np.exp(-cdist(Y / Y.std(0), Y / Y.std(0), "sqeuclidean") / 2)
    assert_allclose(model.embed(Q, Y[:4]), W @ gram[:, :4])
    squares = np.einsum("qi,ij,qj->q", W - W[0], gram, W - W[0], optimize=True)
    assert_allclose(model.embedding_distance(Q, Q[:1]), np.sqrt(squares), atol=1e-12)


def test_a_linear_output_kernel_measures_the_difference_of_means():
    X, y, Q = sample(100)
    model = RecursiveEmbedding(output_kernel=lambda A, B: A @ B.T, **PAPER).fit(X, y)
    means = model.predict(Q)
    assert_allclose(model.embedding_distance(Q[:4], Q[4:8]), abs(means[:4] - means[4:8]))
    assert model.predict_quantiles(Q, 0.5).shape == (9,)


@pytest.mark.filterwarnings("ignore::reprolib._core.validation.ExtrapolationWarning")
@pytest.mark.parametrize("options", [{}, {"schedule": PaperSchedule(0.5, 2)}, PAPER])
@pytest.mark.parametrize("cuts", [[*range(1, 40)], [700, 2047, 2048, 2049], [2100, 2101]])
def test_batches_do_not_matter(options, cuts):
    X, y, Q = sample(2 * cuts[-1])
    whole = RecursiveEmbedding(shuffle=False, **options).fit(X, y)
    model, stream = RecursiveEmbedding(**options), EmbeddingStream(Q, **options)
    for rows in np.split(np.arange(len(X)), cuts):
        model.partial_fit(X[rows], y[rows])
        stream = pickle.loads(pickle.dumps(stream.update(X[rows], y[rows])))
        if options:
            assert_allclose(stream.estimate, model.predict(Q), atol=1e-13)
    assert_allclose(stream.estimate, EmbeddingStream(Q, **options).update(X, y).estimate)
    assert_array_equal(model.weights(Q), whole.weights(Q))


def test_weights_keep_the_given_order_after_a_shuffle_and_more_data():
    X, y, Q = sample(300)
    model = RecursiveEmbedding().fit(X[:200], y[:200]).partial_fit(X[200:], y[200:])
    assert_allclose(model.weights(Q) @ y, model.predict(Q))


def test_the_caller_may_reuse_its_buffers():
    X, y, Q = sample(300)
    expected = EmbeddingStream(Q).update(X, y).estimate
    stream, inputs, values = EmbeddingStream(Q), np.empty((100, 2)), np.empty(100)
    for rows in np.split(np.arange(300), 3):
        inputs[:], values[:] = X[rows], y[rows]
        stream.update(inputs, values).estimate[:] = 0
    assert_allclose(stream.estimate, expected)


@pytest.mark.parametrize("options, rows", [({}, 8000), (PAPER, 1000)])
def test_a_stream_does_not_grow(options, rows):
    X, y, Q = sample(5000)
    stream = EmbeddingStream(Q, **options).update(X, y)
    size = len(pickle.dumps(stream))
    for _ in range(20):
        stream.update(X, y)
    assert len(pickle.dumps(stream)) <= size + 8 < rows * X[0].nbytes


@pytest.mark.parametrize("smoother", ["auto", "gaussian"])
def test_prediction_never_holds_the_weight_matrix(smoother):
    X, y, _ = sample(4000)
    model = RecursiveEmbedding(smoother=smoother).fit(X, y)
    model.predict(X[:1])  # compiles
    tracemalloc.start()
    model.predict(X[:3000]), model.predict_quantiles(X[:3000], [0.5])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 4000 * 3000 / 4


def test_oversized_work_is_refused_with_an_alternative(monkeypatch):
    X, y, _ = sample(200_001, 1)
    model = RecursiveEmbedding(**PAPER).fit(X, y)
    monkeypatch.setattr(memory, "free_host_bytes", lambda: 1e9)
    with pytest.raises(ValueError, match="weight matrix needs about 16.00 GB.*use predict"):
        model.weights(X[:10_000])
    with pytest.raises(ValueError, match="200,000 observations.*embed instead"):
        model.embedding_distance(X[:1], X[1:2])


@given(
    exponents=st.tuples(*[st.integers(-150, 150)] * 3),
    shift=st.floats(-1e3, 1e3),
    sign=st.sampled_from([-1, 1]),
    schedule=st.sampled_from(["auto", PaperSchedule(0.5, 2)]),
)
def test_units_and_shifts_do_not_matter(exponents, shift, sign, schedule):
    X, y, Q = sample(120)
    *units, unit = sign * 10.0 ** np.array(exponents)
    plain = RecursiveEmbedding(schedule=schedule, output_kernel=Gaussian(2.0)).fit(X, y)
    moved = RecursiveEmbedding(schedule=schedule, output_kernel=Gaussian(2.0))
    moved.fit((X + shift) * units, (y + shift) * unit)
    Z = (Q + shift) * units
    assert_allclose(moved.predict(Z) / unit - shift, plain.predict(Q), atol=1e-7)
    assert_allclose(
        moved.embedding_distance(Z, Z[:1]), plain.embedding_distance(Q, Q[:1]), atol=1e-7
    )


def test_a_search_reaches_into_the_schedule():
    X, y, _ = sample(300, 1)
    model = RecursiveEmbedding(schedule=PaperSchedule())
    grid = {"recursiveembedding__schedule__epsilon": [0.99, 0.3]}
    search = GridSearchCV(make_pipeline(FunctionTransformer(), model), grid, cv=2)
    assert search.fit(X.astype(np.float32), y.tolist()).best_index_ == 1


@pytest.mark.filterwarnings("error")
def test_constant_inputs_and_a_single_row_fit():
    _, y, _ = sample(200)
    same = RecursiveEmbedding().fit(np.ones((200, 2)), y).predict([[1, 1]])
    assert abs(same - y.mean()) < 0.2 * y.std()
    assert RecursiveEmbedding().fit([[1]], [7]).predict_quantiles([[1]], [0, 1]).tolist() == [
        [7, 7]
    ]


def test_twenty_points_in_two_tight_clusters():
    side = np.arange(20) % 2
    noise = np.random.default_rng(0).normal(size=(2, 20))
    model = RecursiveEmbedding().fit((side + 1e-8 * noise[0])[:, None], side + 0.05 * noise[1])
    assert_allclose(model.predict([[0], [1]]), [0, 1], atol=0.1)
    assert (np.diff(model.predict_quantiles([[1]], [0.05, 0.5, 0.95])) >= 0).all()


@pytest.mark.parametrize("options", [{}, PAPER])
def test_a_far_query_warns_and_stays_within_the_outputs(options):
    X, y, _ = sample(5000)
    Q = [[0.5, 0.5], [0.5, 4.0], [1e200, 0.5]]
    stream = EmbeddingStream(Q, **options).update(X, y)
    for estimate in (
        lambda: stream.estimate,
        lambda: RecursiveEmbedding(**options).fit(X, y).predict(Q),
    ):
        with pytest.warns(ExtrapolationWarning, match="2 of 3 queries.*row 1") as caught:
            assert abs(estimate()).max() <= abs(y).max()
        assert caught[0].filename == __file__
    with pytest.warns(ExtrapolationWarning, match="1 of 3 queries"):
        assert len(stream.update([[0.5, 4.0]], [0.0]).estimate) == 3


def test_broken_conditions_are_refused_unless_asked_for():
    X, y, Q = sample(30)
    options = {"schedule": PowerSchedule(2, 0.25, 0.25), "standardize": False}
    with pytest.raises(ValueError, match=r"\(iii\) the sum of a must be infinite"):
        RecursiveEmbedding(**options).fit(X, y)
    with pytest.raises(ValueError, match="check_conditions=False"):
        EmbeddingStream(Q, **options)
    stream = EmbeddingStream(Q, check_conditions=False, **options).update(X[:2], y[:2])
    w = 2**-1.75 * np.exp(-((Q - X[1]) ** 2).sum(axis=1) * 2**0.5)
    assert_allclose(stream.estimate, (1 - w) * y[0] + w * y[1])


@pytest.mark.parametrize(
    "options, message",
    [
        ({"metric": "manhattan"}, "metric must be one of"),
        ({"metric": lambda x, z: -1.0}, "metric must return a finite, non-negative"),
        ({"metric": "great_circle"}, "latitude from -90 to 90"),
        ({"metric": "hyperbolic"}, "positive last column"),
        ({"metric": "poincare"}, "length below 1"),
        ({"metric": "spd"}, "positive definite"),
        ({"smoother": "cosine"}, "smoother must be one of"),
        ({"smoother": lambda t: 1.0 if t < 1 else 0.0}, "smoother must accept an array"),
        ({"smoother": lambda t: (1 + t) ** -0.5}, r"\(ii\)"),
        ({"schedule": "paper"}, "schedule must be 'auto' or"),
        ({"schedule": PaperSchedule}, "schedule must return three arrays"),
        ({"schedule": PaperSchedule(1.5)}, "epsilon must be"),
        ({"schedule": lambda n: (1 / n, 5 - n, 1 / n)}, "fails at n = 5"),
        ({"output_kernel": "rbf"}, "output_kernel must be"),
        ({"shuffle": 0}, "shuffle must be True or False"),
    ],
)
def test_a_bad_argument_is_named(options, message):
    X, y, _ = sample(20)
    with pytest.raises((ValueError, TypeError), match=message):
        RecursiveEmbedding(**options).fit(300 * X - 150, y)


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda model, stream, X, y: model.partial_fit(X, np.c_[y, y]), "y has 2 columns"),
        (lambda model, stream, X, y: model.expect(np.sum, X), "g must return one row"),
        (lambda model, stream, X, y: model.expect(lambda Y: Y + np.inf, X), r"g\(Y\) contains"),
        (lambda model, stream, X, y: model.predict_quantiles(X, [10, 90]), "quantiles must"),
        (lambda model, stream, X, y: model.embed(X, X), "outputs must have 1 columns"),
        (lambda model, stream, X, y: model.embedding_distance(X, X[:2]), "must pair up"),
        (lambda model, stream, X, y: model.embedding_distance(X, X * np.nan), "Z contains NaN"),
        (lambda model, stream, X, y: stream.update(X * np.nan, y), "X contains NaN"),
        (lambda model, stream, X, y: stream.update(X, y + np.inf), "values contains inf"),
        (lambda model, stream, X, y: stream.update(X, y[1:]), "values has 19 rows"),
        (lambda model, stream, X, y: stream.update(X, X), "values has 2 columns"),
        (lambda model, stream, X, y: stream.update(X[:, :1], y), "X has 1 columns"),
        (lambda model, stream, X, y: EmbeddingStream(X * np.nan), "queries contains NaN"),
        (lambda model, stream, X, y: EmbeddingStream(X).estimate, "no estimate until"),
    ],
)
def test_bad_data_is_named_and_changes_nothing(call, message):
    X, y, Q = sample(20)
    model, stream = RecursiveEmbedding().partial_fit(X, y), EmbeddingStream(Q).update(X, y)
    before = model.predict(Q), stream.estimate
    with pytest.raises(ValueError, match=message):
        call(model, stream, X, y)
    assert_allclose([model.predict(Q), stream.update(X[:0], y[:0]).estimate], before)
