"""Drifting streams, awkward columns, arrays that carry more than numbers, failures and threads."""

import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from reprolib import EmbeddingStream, ExtrapolationWarning, RecursiveEmbedding
from reprolib.ckme import PaperSchedule

Q = np.random.default_rng(99).uniform(0.1, 0.9, (100, 2))
PAPER = {"schedule": PaperSchedule(0.5, 2)}


def truth(X):
    return np.sin(6 * X[:, 0].clip(0, 1)) + X[:, 1].clip(0, 1)


def observe(X, rng):
    return truth(X) + 0.1 * rng.normal(size=len(X))


def error(estimate):
    return np.sqrt(np.mean((estimate - truth(Q)) ** 2))


def drifting(kind, rng, n=9000):
    """Inputs whose first 2,100 to 3,000 rows, at least, are unlike the rest."""
    X, start, factor = rng.random((n, 2)), rng.integers(2100, 3000), 10 ** rng.uniform(0.5, 4)
    if kind == "sorted":
        return X[np.argsort(rng.choice([-1, 1]) * X[:, rng.integers(2)])]
    if kind == "growing":
        return X * np.minimum(np.geomspace(1 / factor, factor, n), 1)[:, None]
    X[:start] = {
        "narrow": X[:start] / factor,
        "wide": X[:start] * factor,
        "elsewhere": X[:start] + factor,
        "constant": X[:start] * [0, 1] + [rng.random(), 0],
    }[kind]
    return X


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", ["narrow", "wide", "elsewhere", "constant", "sorted", "growing"])
def test_an_unrepresentative_start_costs_little(kind, seed):
    rng = np.random.default_rng(seed)
    X = drifting(kind, rng)
    y = observe(X, rng)
    shuffled = error(RecursiveEmbedding().fit(X, y).predict(Q))
    assert shuffled < 0.025
    assert error(EmbeddingStream(Q).update(X, y).estimate) < 2 * shuffled
    assert error(RecursiveEmbedding().partial_fit(X, y).predict(Q)) < 1.3 * shuffled


@pytest.mark.slow
def test_a_sorted_stream_learns_from_more_rows_than_its_sample_holds():
    rng = np.random.default_rng(0)
    X = drifting("sorted", rng, 60_000)
    y, few = observe(X, rng), rng.choice(len(X), 2048)
    whole, part = EmbeddingStream(Q).update(X, y), EmbeddingStream(Q).update(X[few], y[few])
    mixed = rng.permutation(len(X))
    shuffled = EmbeddingStream(Q).update(X[mixed], y[mixed])
    assert error(whole.estimate) < min(error(part.estimate) / 2, 2 * error(shuffled.estimate))
    assert len(pickle.dumps(whole)) < 2 * len(pickle.dumps(part))  # two samples, against one


@pytest.mark.filterwarnings("ignore::reprolib.ExtrapolationWarning")
def test_a_stream_seldom_tunes_again_unless_its_rows_drift():
    rng = np.random.default_rng(0)
    X = rng.random((40_000, 2))
    stream = EmbeddingStream(Q).update(X[:9000], observe(X[:9000], rng))
    first = stream.rule
    assert stream.update(X, observe(X, rng)).rule is first
    assert stream.update(X[:1000] + 1, observe(X[:1000] + 1, rng)).rule is not first


@pytest.mark.parametrize("flaw", ["misaligned", "wild"])
def test_a_stream_recovers_from_first_values_that_mislead_its_tuning(flaw):
    rng = np.random.default_rng(0)
    X, queries = rng.random((30_000, 6)), rng.uniform(0.1, 0.9, (100, 6))
    y = np.sin(4 * np.pi * X[:, 0]) + 0.1 * rng.normal(size=len(X))
    y[:2500] = rng.permutation(y[:2500]) if flaw == "misaligned" else np.r_[999, y[1:2500]]
    found = EmbeddingStream(queries).update(X, y).estimate
    assert np.median(abs(found - np.sin(4 * np.pi * queries[:, 0]))) < 0.08


def test_dense_timestamps_are_no_constant_column():
    k = np.random.default_rng(0).integers(500, size=(3000, 1))
    model = RecursiveEmbedding().fit(1e15 + k, k[:, 0] / 500)
    assert_allclose(model.predict(1e15 + np.array([[50], [450]])), [0.1, 0.9], atol=0.02)


def test_a_change_since_the_last_tuning_shows_at_once():
    rng = np.random.default_rng(0)
    X = np.r_[1e-3 * rng.random((2**14, 2)), rng.random((2000, 2))]
    assert error(EmbeddingStream(Q).update(X, observe(X, rng)).estimate) < 0.25 * truth(Q).std()


@pytest.mark.filterwarnings("ignore::reprolib.ExtrapolationWarning")
@pytest.mark.parametrize("kind, n", [("narrow", 3900), ("sorted", 900)])
def test_batches_reading_and_pickling_do_not_matter_under_drift(kind, n):
    rng = np.random.default_rng(n)
    X = drifting(kind, rng, n)
    y, stream = observe(X, rng), EmbeddingStream(Q)
    models = [RecursiveEmbedding(), RecursiveEmbedding(shuffle=False)]
    for rows in np.split(np.arange(n), np.sort(rng.choice(n, 4, replace=False))):
        assert np.isfinite(stream.update(X[rows], y[rows]).estimate).all()
        stream = pickle.loads(pickle.dumps(stream))
        models = [pickle.loads(pickle.dumps(m.partial_fit(X[rows], y[rows]))) for m in models]
    assert_allclose(stream.estimate, EmbeddingStream(Q).update(X, y).estimate, atol=1e-10)
    assert_array_equal(models[0].weights(Q), RecursiveEmbedding().partial_fit(X, y).weights(Q))
    assert_array_equal(models[1].weights(Q), RecursiveEmbedding(shuffle=False).fit(X, y).weights(Q))
    assert_allclose(models[0].weights(Q) @ y, models[0].predict(Q))
    assert_array_equal(models[1].X_fit_, X)


@pytest.mark.parametrize("smoother", ["epanechnikov", "gaussian"])
def test_the_streams_sums_equal_a_dense_product(smoother, each_backend):
    rng = np.random.default_rng(0)
    X, Y, h = rng.random((300, 2)), rng.random((300, 3)), rng.uniform(0.05, 1, len(Q))
    rule = EmbeddingStream(Q, smoother=smoother, standardize=False).update(X, Y).rule
    t = np.linalg.norm(Q[:, None] - X, axis=2) / h[:, None]
    K = np.exp(-(t**2)) if smoother == "gaussian" else 0.75 * (1 - t**2).clip(0)
    assert_allclose(rule.sums(Q, X, Y, h**2).T, K @ np.c_[Y, np.ones(300)])


def test_a_drifting_stream_has_no_units():
    rng = np.random.default_rng(0)
    X, units = drifting("constant", rng, 4500), np.array([1e-9, 1e12])
    y = observe(X, rng)
    scaled = EmbeddingStream(Q * units).update(X * units, 1e6 * y).estimate
    assert_allclose(scaled / 1e6, EmbeddingStream(Q).update(X, y).estimate, atol=1e-6)


def both(X, y, queries, **options):
    model = RecursiveEmbedding(**options).fit(X, y)
    stream = EmbeddingStream(queries, **options).update(X, y)
    return lambda: model.predict(queries), lambda: stream.estimate


@pytest.mark.parametrize("options", [{}, PAPER])
@pytest.mark.parametrize("seed", range(4))
def test_wild_cells_leave_the_other_rows_their_scale(seed, options):
    rng = np.random.default_rng(seed)
    X = rng.random((600, 2))
    y, wild = observe(X, rng), X.copy()
    rows = rng.choice(range(1, 600), rng.integers(1, 6))
    wild[rows, 0] = rng.choice([-1, 1]) * 10 ** rng.uniform(3, 30)
    for clean, spoilt in zip(both(X, y, Q, **options), both(wild, y, Q, **options), strict=True):
        assert error(spoilt()) < 1.5 * error(clean())
    for estimate in both(wild, y, [[50.0, 0.5]], **options):
        with pytest.warns(ExtrapolationWarning, match="far from all"):
            estimate()


def test_a_wild_output_does_not_blind_the_output_kernel():
    rng = np.random.default_rng(0)
    X = rng.random((600, 2))
    y = observe(X, rng)
    clean, spoilt = (RecursiveEmbedding(**PAPER).fit(X, Y) for Y in (y, np.r_[y[:-1], 1e9]))
    distances = [model.embedding_distance(Q[1:], Q[:1]) for model in (clean, spoilt)]
    assert_allclose(*distances, atol=0.1 * distances[0].mean())


@pytest.mark.parametrize("year", [2020.0, 0.0, 1e-9])
def test_a_constant_column_that_moves_is_ignored_with_a_warning(year):
    rng = np.random.default_rng(0)
    X = np.c_[rng.random((300, 2)), np.full(300, year)]
    y = observe(X, rng)
    still, moved = (both(X, y, np.c_[Q, np.full(len(Q), t)]) for t in (year, 2 * year + 1))
    for before, after in zip(still, moved, strict=True):
        with pytest.warns(ExtrapolationWarning, match=r"columns \[2\] .*were constant.*ignored"):
            found = after()
        assert_allclose(found, before())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(3))
def test_a_rare_flag_is_learnt(seed):
    rng = np.random.default_rng(seed)
    X = np.c_[rng.random((8000, 2)), rng.random(8000) < 0.01]
    y = observe(X, rng) + 3 * X[:, 2]
    assert all(error(estimate()) < 0.1 for estimate in both(X, y, np.c_[Q, np.zeros(len(Q))]))
    for estimate in both(X, y, np.c_[Q, np.ones(len(Q))]):
        assert np.median(abs(estimate() - 3 - truth(Q))) < 0.3


def learners(queries=Q, **options):
    """For a model and a stream: the object, its way to add rows, and its way to answer."""
    model, stream = RecursiveEmbedding(**options), EmbeddingStream(queries, **options)
    yield model, model.partial_fit, lambda: model.predict(queries)
    yield stream, stream.update, lambda: stream.estimate


def test_outputs_are_matched_by_name():
    pd = pytest.importorskip("pandas")
    X = np.random.default_rng(0).random((400, 2))
    Y = pd.DataFrame({"a": truth(X), "b": 100 + X[:, 0], "c": -X[:, 1]})
    for (_, add, read), (_, add_whole, read_whole) in zip(learners(), learners(), strict=True):
        add(X[:200], Y[:200]), add(X[200:], Y[200:][["c", "a", "b"]]), add_whole(X, Y)
        with pytest.raises(ValueError, match=r"columns \['a', 'b', 'z'\], but had"):
            add(X, Y.rename(columns={"c": "z"}))
        assert_allclose(read(), read_whole())


def test_masked_entries_are_refused():
    X = np.random.default_rng(0).random((50, 2))
    y = truth(X)
    for _, add, _ in learners():
        add(X, y)
        for batch in (np.ma.masked_less(X, 0.1), y), (X, np.ma.masked_less(y, 0)):
            with pytest.raises(ValueError, match="masked entries"):
                add(*batch)
    with pytest.raises(ValueError, match="masked entries"):
        RecursiveEmbedding().fit(X, y).expect(np.ma.log, Q)
    with pytest.raises(ValueError, match="queries has 1 masked"):
        EmbeddingStream(np.ma.masked_equal([1.0, 2.0], 2))


def test_dates_mean_the_same_in_any_resolution():
    x = np.random.default_rng(0).random((400, 1))
    dates = np.datetime64("2024-01-01", "s") + (3e7 * x).astype("m8[s]")
    for _, add, read in learners(dates[:20].astype("M8[ns]")):
        add(dates[:200], x[:200, 0]), add(dates[200:].astype("M8[ms]"), x[200:, 0])
        assert_allclose(read(), x[:20, 0], atol=0.02)
        with pytest.raises(TypeError, match="cannot stand for each other"):
            add(x, x[:, 0])
    flat = EmbeddingStream(dates[:20, 0]).update(dates[:, 0].astype("M8[us]"), x[:, 0])
    assert_allclose(flat.estimate, x[:20, 0], atol=0.02)


class Fragile:
    """A metric that is interrupted after so many calls."""

    calls = np.inf

    def __call__(self, X, Z):
        Fragile.calls -= 1
        if Fragile.calls < 0:
            raise KeyboardInterrupt
        return np.linalg.norm(X[:, None] - Z, axis=2)


@pytest.mark.parametrize("options", [{}, PAPER])
@pytest.mark.parametrize("seed", range(3))
def test_an_interrupted_fit_or_update_changes_nothing(seed, options, monkeypatch):
    rng = np.random.default_rng(seed)
    X = rng.random((300, 2))
    y, n = truth(X), rng.integers(50, 150)
    for learner, add, read in learners(metric=Fragile(), **options):
        add(X[:n], y[:n])
        before = read(), pickle.dumps(learner)
        for call in add, getattr(learner, "fit", add):
            with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
                patch.setattr(Fragile, "calls", 0 if options else rng.integers(3))
                call(X[n:], y[n:])
        assert pickle.dumps(learner) == before[1]
        assert_array_equal(read(), before[0])


@pytest.mark.parametrize("options", [{}, PAPER])
def test_threads_lose_no_rows_and_read_whole_states(options):
    X, interval = np.random.default_rng(0).random((6000, 2)), sys.getswitchinterval()
    y = truth(X)
    for learner, add, read in learners(**options):
        add(X[:2100], y[:2100])
        first = error(read())

        def work(start, add=add, read=read):
            add(X[start : start + 100], y[start : start + 100])
            return error(read())

        sys.setswitchinterval(1e-5)
        try:
            with ThreadPoolExecutor(4) as pool:
                assert max(pool.map(work, range(2100, 6000, 100))) < 1.3 * first
        finally:
            sys.setswitchinterval(interval)
        stored = pickle.loads(pickle.dumps(learner))
        if isinstance(stored, EmbeddingStream):
            assert stored.n_seen == 6000
        else:
            assert_array_equal(np.sort(stored.y_fit_), np.sort(y))
            assert_allclose(stored.y_fit_, truth(stored.X_fit_))


@pytest.mark.parametrize("seed", range(4))
def test_a_distant_start_does_not_squash_the_edge_of_what_follows(seed):
    rng, queries = np.random.default_rng(seed), np.linspace(0.5, 9.5, 19)
    start = rng.choice([-1, 1]) * 10 ** rng.uniform(2, 4) + rng.uniform(0, 10, 20_000)
    x = np.r_[start, rng.uniform(0, 10, rng.integers(3000, 8000))]
    X, y = x[:, None], np.sin(x) + 0.2 * rng.normal(size=len(x))
    model = RecursiveEmbedding(random_state=0).fit(X, y)
    for found in EmbeddingStream(queries).update(X, y).estimate, model.predict(queries[:, None]):
        assert np.abs(found - np.sin(queries)).max() < 0.2  # the noise of one row
