"""The forests, their flow and its linearisation, against independent computations."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, special, stats

from reprolib._core.backend import on_gpu, use_backend
from reprolib.boosting.theory import (
    Bank,
    DiscreteLaw,
    Measure,
    Stumps,
    Trees,
    flow,
    influence,
    linearise,
)
from reprolib.losses import Logistic, Squared

LOSSES = [Squared(), Logistic()]


def problem(kind, loss, atoms=12):
    rng = np.random.default_rng(1)
    if kind == "stumps":
        forest = Stumps(Trees(1, 3, 15, 1.5), rng.random(atoms), loss)
    else:
        trees = Trees(2, 3, 15, 1.5)
        forest = Bank(trees, trees.propose(rng, 3, dim=2), rng.random((atoms, 2)), loss)
    noise = 0.5 if loss == Squared() else None
    return forest, DiscreteLaw(
        rng.dirichlet(np.full(atoms, 9)), rng.uniform(0.1, 0.9, atoms), noise
    )


def samples(population, count, n=500):
    return population.draw(np.random.default_rng(2).spawn(count), n)


@pytest.fixture(scope="module")
def reference_case():
    x = np.r_[(np.arange(200) + 0.5) / 200, 0.1, 0.25, 0.5]
    population = DiscreteLaw(np.r_[np.full(200, 1 / 200), 0, 0, 0], np.sin(2 * np.pi * x), 0.5)
    return Stumps(Trees(depth=1, n_candidates=2, beta=10, alpha=2), x), population


def test_flow_and_limit_sd_match_the_reference(reference, reference_case):
    forest, population = reference_case
    expected = [reference("clt")["igb"][time] for time in ("t=1", "t=3")]
    F, sd = flow(forest, population.measure, [1, 3]), influence(forest, population, [1, 3]).sd()
    np.testing.assert_allclose(F[:, -3:], [row["F"] for row in expected], rtol=0, atol=1e-4)
    np.testing.assert_allclose(sd[:, -3:], [row["sd"] for row in expected], rtol=0, atol=1e-4)


@pytest.mark.parametrize("drop, key", [("softmax",) * 2, ("mass",) * 2, ("initial", "init")])
def test_incomplete_linearisations_match_the_reference(reference, reference_case, drop, key):
    expected = reference("clt")["igb"]["t=1"]["wrong_sd_dropping"][key]
    sd = influence(*reference_case, [1], drop=drop).sd()
    np.testing.assert_allclose(sd[0, -3:], expected, rtol=0, atol=1e-4)


@pytest.mark.parametrize("K, beta", [(1, 5), (2, 0), (2, 5), (3, 20), (4, 5)])
def test_stumps_match_enumeration_of_all_candidate_gaps(K, beta):
    x, y = np.array([0.1, 0.35, 0.4, 0.8]), np.array([1.0, -0.5, 0.3, -1.2])
    proposal = np.diff(stats.beta(2, 2).cdf(np.r_[0, x, 1]))
    trees = np.array(
        [[y[:j].mean() if i < j else y[j:].mean() for i in range(4)] for j in range(5)]
    )
    law = np.zeros(5)
    for gaps in map(list, itertools.product(range(5), repeat=K)):
        chosen = special.softmax(beta * (trees[gaps] ** 2).mean(axis=1))
        np.add.at(law, gaps, proposal[gaps].prod() * chosen)
    forest, data = Stumps(Trees(1, K, beta, 2), x, nodes=48), Measure.sample(y)
    np.testing.assert_allclose(forest.split_law(0 * x, data), law, atol=1e-9)
    np.testing.assert_allclose(forest(0 * x, data), law @ trees, atol=1e-9)


def test_totally_random_flow_is_a_matrix_exponential():
    rng = np.random.default_rng(0)
    x, y = rng.random(8), rng.normal(size=8)
    forest = Stumps(Trees(beta=0), x)
    smoother = forest(np.zeros(8), Measure.sample(np.eye(8))).T
    expected = y - linalg.expm(-3 * smoother) @ (y - y.mean())
    np.testing.assert_allclose(flow(forest, Measure.sample(y), [3], step=0.02)[0], expected, 1e-8)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("kind", ["stumps", "bank"])
def test_linearisation_matches_central_differences(kind, loss):
    forest, population = problem(kind, loss)
    P = population.measure
    change = samples(population, 3) - P
    up, down = (
        flow(forest, Measure(P.mass + h * change.mass, P.total + h * change.total), [0, 1, 2])
        for h in (1e-3, -1e-3)
    )
    linear = linearise(forest, P, change, [0, 1, 2])
    np.testing.assert_allclose(linear, (up - down) / 2e-3, atol=1e-7)


@pytest.mark.parametrize("loss", LOSSES)
def test_limit_covariance_matches_simulation(loss):
    forest, population = problem("bank", loss)
    errors = flow(forest, samples(population, 3000, 10**6), [2])
    errors = 1000 * (errors - flow(forest, population.measure, [2]))[:, 0]
    limit = influence(forest, population, [2])[0]
    gap = (np.cov(errors.T) - limit.covariance()) / np.outer(limit.sd(), limit.sd())
    assert abs(gap).max() < 5 * np.sqrt(2 / 3000)


def test_the_operators_influence_on_one_atom_is_the_noise():
    population = DiscreteLaw(np.ones(1), np.array([2.0]), noise=0.3)
    limit = influence(Stumps(Trees(), [0.4]), population, at=[1.0])
    np.testing.assert_allclose(limit.sd(), [0.3])


def test_a_batch_with_its_own_inputs_equals_a_loop():
    rng = np.random.default_rng(0)
    x, y = rng.random((2, 3, 9)), rng.normal(size=(2, 3, 9))
    batch = flow(Stumps(Trees(beta=3), x), Measure.sample(y), [0.5, 1])
    for index in np.ndindex(2, 3):
        one = flow(Stumps(Trees(beta=3), x[index]), Measure.sample(y[index]), [0.5, 1])
        np.testing.assert_allclose(batch[index], one, atol=1e-13)


@given(st.integers(0, 1000), st.floats(0.01, 100), st.floats(-100, 100))
def test_flow_ignores_row_order_queries_shifts_and_units(seed, unit, shift):
    rng = np.random.default_rng(seed)
    x, y, order = rng.random(10).round(1), rng.random(10), rng.permutation(10)  # with ties
    expected = flow(Stumps(Trees(beta=10), x), Measure.sample(y), [1])[0]
    forest = Stumps(Trees(beta=10 / unit**2), np.r_[x[order], rng.random(3)])
    measured = flow(forest, Measure.sample(unit * (y[order] + shift), queries=3), [1])[0, :10]
    np.testing.assert_allclose(measured / unit - shift, expected[order], atol=1e-8)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("kind", ["stumps", "bank"])
def test_cupy_equals_numpy(cupy, kind, loss):
    def compute():
        forest, population = problem(kind, loss)
        data, P = samples(population, 4), population.measure
        return (
            flow(forest, data, [0.5, 1]),
            forest(np.zeros(12), data),
            linearise(forest, P, data - P, [1]),
            influence(forest, population, [0.5]).covariance(),
            influence(forest, population, at=np.ones(12)).sd(),
        )

    expected = compute()
    with use_backend("cupy"):
        for measured, value in zip(compute(), expected, strict=True):
            np.testing.assert_allclose(measured, value, rtol=0, atol=1e-9)


@pytest.mark.parametrize("beta", [0, 5])
def test_cupy_equals_numpy_on_unbinned_batches_and_keeps_device_inputs(cupy, beta):
    x, y = np.random.default_rng(0).random((2, 5, 20))
    expected = flow(Stumps(Trees(beta=beta), x), Measure.sample(y), [1])
    with use_backend("cupy"):
        measured = flow(Stumps(Trees(beta=beta), x), Measure.sample(y).on_device(), [1])
    assert on_gpu(measured)
    np.testing.assert_allclose(measured.get(), expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("kind", ["stumps", "bank"])
def test_transfers_do_not_grow_with_the_steps(standin, kind):
    counts = []
    with use_backend("cupy"):
        for step in (0.5, 0.1):
            forest, population = problem(kind, Logistic())
            data = samples(population, 2)
            standin.transfers.clear()
            flow(forest, data, [1], step=step)
            linearise(forest, population.measure, data - population.measure, [1], step=step)
            counts.append(dict(standin.transfers))
    assert counts[0] == counts[1] != {}


def test_scores_beyond_the_quadrature_are_refused_until_it_has_more_nodes():
    trees, data = Trees(beta=100), Measure.sample([-1.0, 1.0])
    with pytest.raises(ValueError, match="more nodes"):
        flow(Stumps(trees, [0.25, 0.75]), data, [1])
    law = Stumps(trees, [0.25, 0.75], nodes=256).split_law(np.zeros(2), data)
    missed = 2 * stats.beta(2, 2).cdf(0.25)  # the middle gap wins whenever it is proposed
    assert law[1] == pytest.approx(1 - missed**2, abs=1e-6)


def test_bad_calls_name_their_cause():
    forest, population = problem("stumps", Logistic())
    P, rng = population.measure, np.random.default_rng(0)
    calls = {
        "one class": lambda: flow(forest, Measure.sample(np.zeros(12)), [1]),
        "12 atoms": lambda: forest(np.zeros(5), P),
        "step": lambda: flow(forest, P, [1], step=0),
        "drop": lambda: linearise(forest, P, P - P, [1], drop="leaves"),
        "either times": lambda: influence(forest, population),
        "depth 1": lambda: Stumps(Trees(depth=2), [0.5]),
        "unit cube": lambda: Stumps(Trees(), [np.nan]),
        "n_candidates of trees": lambda: Bank(Trees(depth=2), Trees().propose(rng, 1), [0.5]),
        "sum to 1": lambda: DiscreteLaw(np.ones(2), np.zeros(2)),
        "binary": lambda: DiscreteLaw(np.ones(1), np.array([2.0])),
        "fewer replicates": lambda: flow(
            forest, Measure(P.mass, np.broadcast_to(P.total, (10**10, 12))), [1]
        ),
    }
    for message, call in calls.items():
        with pytest.raises(ValueError, match=message):
            call()
