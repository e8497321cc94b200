"""Default tuning under a known equation, and on awkward columns and very wide data."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from benchmarks import equations
from reprolib import ExtrapolationWarning
from reprolib.operators import Gradient, Heat, Identity, Laplacian, Operator
from reprolib.piks import Observations, PIKSRegressor, ResidualWarning

pytestmark = pytest.mark.filterwarnings("error")
LINE = np.linspace(0, 1, 60)[:, None]


@pytest.mark.parametrize(
    ("operator", "right", "exact", "ends"),
    [
        (Laplacian(), 0, lambda x: 3 - 2 * x, [0, 1]),
        (Laplacian(), np.zeros(60), lambda x: x, [0, 1]),
        (Laplacian(), 6 * LINE, lambda x: x**3 + x, [0, 1]),
        (Laplacian() + 64 * Identity(), 0, lambda x: np.sin(8 * x), [0, 1]),
        (Laplacian() - 15 * Gradient(), 0, lambda x: np.exp(15 * x - 15), [0, 1]),
        (Gradient() + 3 * Identity(), 0, lambda x: np.exp(-3 * x), [0]),
        (Operator({(4,): 1}), 0, lambda x: x**3 - x, [0, 0.3, 0.7, 1]),
    ],
    ids=["line", "array of zeros", "array", "oscillator", "layer", "decay", "beam"],
)
def test_the_few_values_that_determine_a_solution_are_not_taken_for_noise(
    operator, right, exact, ends
):
    X = np.array(ends, dtype=float)[:, None]
    model = PIKSRegressor(operator=operator).fit(X, exact(X[:, 0]), right, LINE)
    assert_allclose(model.predict(LINE), exact(LINE[:, 0]), atol=2e-3)


@pytest.mark.parametrize(
    ("name", "with_sensors", "error"),
    [
        ("Boundary layer of width 1/30", True, equations.NOISE),
        ("Flux through a tenfold jump in conductivity", False, 0.01),
        ("Laplace on an L, singular at its corner", False, 0.01),
    ],
)
def test_the_error_bars_hold_a_layer_a_jump_and_a_corner(name, with_sensors, error):
    found = equations.measure(equations.EQUATIONS[name], with_sensors, seed=3)
    assert found.error < error
    assert found.coverage > 0.9


def test_a_source_given_as_an_array_is_solved_inside_a_boundary_of_zeros():
    grid = np.indices((10, 10)).reshape(2, -1).T / 9
    bump, edge = np.sin(np.pi * grid).prod(axis=1), (grid % 1 == 0).any(axis=1)
    model = PIKSRegressor(operator=Laplacian())
    model.fit(grid[edge], bump[edge], -2 * np.pi**2 * bump, grid)
    assert_allclose(model.predict(grid), bump, atol=2e-3)


def test_an_initial_value_problem():
    groups = [
        Observations(Laplacian() + 49 * Identity(), LINE, 0),
        Observations(Gradient(), [[0]], [7]),
    ]
    model = PIKSRegressor().fit([[0]], [0], observations=groups)
    assert_allclose(model.predict(LINE), np.sin(7 * LINE[:, 0]), atol=2e-3)


@pytest.mark.parametrize(("seed", "side"), [(0, 5), (1, 6), (2, 6), (3, 7)])
def test_the_true_equation_on_a_coarse_grid_beats_no_equation(seed, side):
    def exact(P):
        return sum(
            np.exp(-0.1 * (k * np.pi) ** 2 * P[:, 0]) * np.sin(k * np.pi * P[:, 1]) / k
            for k in (1, 3)
        )

    rng = np.random.default_rng(seed)
    X, queries = (np.indices((9, 5)).reshape(2, -1).T + [0, 0.5]) / [8, 5], rng.random((300, 2))
    y = exact(X) + 0.05 * rng.normal(size=45)
    Z = np.indices((side, side)).reshape(2, -1).T / (side - 1)
    models = PIKSRegressor(operator=Heat(0.1)).fit(X, y, 0, Z), PIKSRegressor().fit(X, y)
    with_equation, without = (np.std(model.predict(queries) - exact(queries)) for model in models)
    assert with_equation < without


def test_an_equation_that_fails_between_its_points_is_reported_and_does_not_flatten_the_fit():
    y = np.cos(4 * np.pi * LINE[:, 0]) + 0.1 * np.random.default_rng(0).normal(size=60)
    extrema = np.linspace(0, 1, 5)[:, None]
    with pytest.warns(ResidualWarning, match="derivatives: .*between its points") as caught:
        assert PIKSRegressor().fit(LINE, y, 0, extrema).score(LINE, y) > 0.9
    assert caught[0].filename == __file__
    assert PIKSRegressor().fit(LINE, y, np.zeros(5), extrema).score(LINE, y) > 0.9


def test_too_few_points_for_the_solution_are_reported():
    with pytest.warns(ResidualWarning, match="would move the fit"):
        PIKSRegressor(operator=Gradient() - 10 * Identity()).fit([[0]], [1], 0, LINE[::2])


def test_a_function_that_works_only_at_its_own_points_is_accepted():
    source = 6 * LINE[:, 0]
    model = PIKSRegressor(operator=Laplacian()).fit([[0], [1]], [0, 1], lambda _: source, LINE)
    assert_allclose(model.predict(LINE), LINE[:, 0] ** 3, atol=2e-3)


@pytest.mark.parametrize("seed", range(6))
def test_wild_cells_do_not_hide_their_column(wave, seed):
    data, rng = wave(80, 1, 0.02, seed=seed), np.random.default_rng(seed)
    clean = data.error(PIKSRegressor().fit(data.X[seed + 1 :], data.y[seed + 1 :]))
    data.X[: seed + 1, seed % 2] = rng.choice([-1, 1]) * 10 ** rng.uniform(3, 30, seed + 1)
    assert data.error(PIKSRegressor().fit(data.X, data.y)) < 1.5 * clean


def test_a_constant_column_is_ignored_unless_an_operator_differentiates_it(wave):
    data = wave(20, 1)
    X, moved = (np.column_stack([data.X, np.full(20, year)]) for year in (2020, 2020.1))
    model = PIKSRegressor().fit(X, data.y)
    with pytest.warns(ExtrapolationWarning, match=r"columns \[2\]"):
        assert_array_equal(model.predict(moved), model.predict(X))
    model = PIKSRegressor(operator=Gradient([2])).fit(X, data.y, data.y)
    assert_allclose(model.predict(moved), model.predict(X) + 0.1 * data.y, atol=0.02)


def test_thousands_of_inputs_share_a_length_scale_and_their_gradient_is_refused():
    rng = np.random.default_rng(0)
    t = rng.random(40)
    X = np.outer(t, rng.normal(size=3000))
    model = PIKSRegressor().fit(X[:30], np.sin(3 * t[:30]))
    assert model.score(X[30:], np.sin(3 * t[30:])) > 0.99
    with pytest.raises(ValueError, match="too wide: list at most 1,333 in axes"):
        model.predict_operator(X)
    assert model.predict_operator(X, Gradient([0, 7])).shape == (40, 2)


def test_dozens_of_partial_derivatives_find_the_input_that_matters():
    X = np.random.default_rng(0).random((30, 40))
    model = PIKSRegressor().fit(X[:8], X[:8, 0], np.eye(40)[[0] * 8])
    assert_allclose(model.predict(X), X[:, 0], atol=0.01)
