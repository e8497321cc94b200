import math

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal, qmc

from reprolib.kernels import Gaussian, Matern, PeriodicMatern
from reprolib.operators import Gradient, Heat, Identity, Laplacian, Operator
from reprolib.piks import PaperSchedule, PIKSRegressor, tuning
from reprolib.piks.criterion import Criterion, View
from reprolib.piks.problem import TUNED, Functionals, Group, Problem


def posed(kernel, parts, weights, ridge=TUNED, known=()):
    """The criterion, from each group's operator, points and values."""
    groups = [
        Group(Functionals.of(P, D.components(2)), values, weight, i in known)
        for i, ((D, P, values), weight) in enumerate(zip(parts, weights, strict=True))
    ]
    problem = Problem(groups, ridge)
    view = View(problem, {}, problem.points().std(axis=0))
    return Criterion(kernel, view, [np.arange(count) for count in problem.counts])


def assert_exact_gradient(criterion):
    theta = np.linspace(-0.5, -2, len(criterion.bounds))
    steps = 1e-5 * np.eye(len(theta))
    differences = [(criterion.value(theta + h) - criterion.value(theta - h)) / 2e-5 for h in steps]
    np.testing.assert_allclose(criterion(theta)[1], differences, atol=1e-6)


def test_without_an_equation_the_criterion_is_the_likelihood_at_its_best_amplitude(wave):
    data = wave(15, 1)
    criterion = posed(Matern(2.5, 0.7), [(Identity(), data.X, data.y[:, None])], [1.0])

    def profiled(noise):
        A = Matern(2.5, 0.7)(data.X) + noise * np.eye(15)
        return minimize_scalar(lambda s: -multivariate_normal.logpdf(data.y, cov=np.exp(s) * A)).fun

    low, high = (15 / 2 * criterion.value(np.log([noise])) for noise in (0.01, 0.5))
    assert high - low == pytest.approx(profiled(0.5) - profiled(0.01), abs=1e-8)


@pytest.mark.parametrize(("shared", "known"), [(False, ()), (True, ()), (False, [1])])
@pytest.mark.parametrize(
    ("kernel", "operator", "ridge", "weight"),
    [
        (Matern(1.5, "auto"), Gradient(), TUNED, TUNED),
        (Matern(2.5, "auto"), Heat(0.3), TUNED, 0.5),
        (Matern(4.5, "auto"), Laplacian(), 1e-2, TUNED),
        (Gaussian("auto"), Gradient(), TUNED, math.inf),
        (PeriodicMatern(4, 3, period=3.0), Laplacian(), TUNED, TUNED),
    ],
)
def test_gradients_equal_finite_differences(wave, kernel, operator, ridge, weight, shared, known):
    data, components = wave(20, 20), operator.components(2)
    Z = data.X if shared else np.vstack([data.X[:1], data.Z[1:]])
    parts = (Identity(), data.X, data.y[:, None]), (operator, Z, data.d[:, : len(components)])
    assert_exact_gradient(posed(kernel, parts, [1.0, weight], ridge, known))


@pytest.mark.parametrize("known", [(), [1], [0, 1, 2]])
@pytest.mark.parametrize("weights", [[1.0, TUNED, math.inf], [TUNED, 0.5, 2.0], [TUNED] * 3])
def test_gradients_with_three_groups_and_a_variable_coefficient(wave, weights, known):
    data, darcy = wave(8, 8), (lambda P: 2 + P[:, 0]) * Laplacian() + Gradient([1])
    parts = (
        (Identity(), data.X, data.y[:, None]),
        (darcy, data.Z, data.d[:, :1]),
        (Gradient(), data.X, data.at_X),
    )
    assert_exact_gradient(posed(Matern(2.5, "auto"), parts, weights, known=known))


def test_tuning_finds_the_ratio_of_the_two_noises_from_a_sample(wave):
    data = wave(600, 400, noise=0.3, derivative_noise=0.03)
    model = data.fit(PIKSRegressor(standardize=False))
    # γ n/m is the ratio of variances. Each comes from 500 draws, so its log has an s.e. of 0.09.
    assert math.log(model.derivative_weight_ * 600 / 400 / 100) == pytest.approx(0, abs=0.45)


def test_an_irrelevant_input_gets_a_long_length_scale(wave):
    data = wave(60, 1)
    scales = PIKSRegressor().fit(data.X, np.sin(3 * data.X[:, 0])).kernel_.length_scale
    assert scales[1] > 20 * scales[0]


@pytest.mark.parametrize(("seed", "others"), [(0, 1), (1, 3), (2, 12)])
def test_a_season_is_found_among_other_columns(seed, others):
    rng = np.random.default_rng(seed)
    X, cycles = rng.random((500, 1 + others)), rng.uniform(8, 14)
    truth = np.sin(2 * np.pi * cycles * X[:, -1]) + X[:, 0]
    model = PIKSRegressor().fit(X[:250], truth[:250] + 0.3 * rng.normal(size=250))
    assert np.std(model.predict(X[250:]) - truth[250:]) < 0.3


def test_a_rare_flag_reaches_the_sample_on_which_large_data_are_tuned(monkeypatch):
    monkeypatch.setattr(tuning, "SEARCH_SIZE", 30)
    monkeypatch.setattr(tuning, "FINAL_SIZE", 60)
    rng = np.random.default_rng(0)
    X = np.c_[rng.random(800), np.arange(800) < 3]
    model = PIKSRegressor().fit(X, X @ [1, 5] + 0.1 * rng.normal(size=800))
    assert model.predict([[0.5, 1]])[0] == pytest.approx(5.5, abs=0.3)


@pytest.mark.filterwarnings("ignore::reprolib.ExtrapolationWarning")
@pytest.mark.parametrize("sign", [1, -1])
def test_a_skewed_input_takes_a_logarithm_which_the_operators_follow(sign, each_backend):
    rng = np.random.default_rng(0)
    X = np.c_[sign * np.exp(1.5 * rng.normal(size=300)), rng.random(300)]
    truth = np.sin(2 * np.log(sign * X[:, 0])) + X[:, 1] ** 2
    model = PIKSRegressor().fit(X[:150], truth[:150] + 0.05 * rng.normal(size=150))
    assert np.median(np.abs(model.predict(X[150:]) - truth[150:])) < 0.025
    T, h = X[150:][sign * X[150:, 0] > 0.3][:9], np.array([1e-4, 0])
    for a, b in [(0, 0), (1, 0), (0, 1)]:
        up, down = (model.predict_operator(T + s * h, Operator({(a, b): 1})) for s in (1, -1))
        found = model.predict_operator(T, (lambda P: P[:, 1]) * Operator({(a + 1, b): 1}))
        np.testing.assert_allclose(found, T[:, 1:] * (up - down) / 2e-4, rtol=1e-3, atol=1e-5)
    model.set_params(solver="nystrom", n_centers=20).fit(X, truth)
    assert cdist(model.centers_, X).min(axis=1).max() < 1e-9


@pytest.mark.parametrize("seed", range(3))
def test_values_that_jump_are_followed_unless_an_operator_asks_for_a_smooth_fit(seed):
    rng = np.random.default_rng(seed)
    X, place = rng.random((200, 2)), rng.uniform(0.3, 0.7)
    y, T = 2 * (X[:, 0] > place) + X[:, 1] + 0.1 * rng.normal(size=200), rng.random((500, 2))
    line = np.c_[np.linspace(0.2, 0.8, 6001), np.full(6001, 0.5)]
    jumpy, smooth = (PIKSRegressor(operator=D).fit(X, y) for D in (None, Gradient()))
    assert np.diff(jumpy.predict(line)).max() == pytest.approx(2, abs=0.1)
    assert np.diff(smooth.predict(line)).max() < 0.05
    assert np.median(jumpy.predict_operator(T), axis=0) == pytest.approx([0, 1], abs=0.15)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shape", ["peak", "growth", "layer"])
def test_a_steep_smooth_function_without_noise_gets_no_jump(shape, seed):
    X, T = np.split(np.random.default_rng(seed).random((400, 2)), 2)
    u = {
        "peak": lambda P: np.exp(-30 * ((P - 0.5) ** 2).sum(axis=1)),
        "growth": lambda P: np.exp(P @ [5, 3]),
        "layer": lambda P: np.exp(-30 * P[:, 0]) * (1 + P[:, 1]),
    }[shape]
    free, smooth = (PIKSRegressor(operator=D).fit(X, u(X)).predict(T) for D in (None, Gradient()))
    np.testing.assert_array_equal(free, smooth)


def test_the_error_bars_hold_detail_that_a_given_length_scale_is_too_long_for():
    rng = np.random.default_rng(0)
    X = rng.random((1500, 2))
    truth = X[:, 0] + np.sin(200 * X[:, 1])
    model = PIKSRegressor(Gaussian(3.0)).fit(X, truth + 0.3 * rng.normal(size=1500))
    mean, std = model.predict(X, return_std=True)
    assert np.mean(np.abs(mean - truth) <= 1.96 * std) > 0.93


def test_near_copies_change_neither_the_fit_nor_its_error_bars(wave):
    data = wave(80, 1, noise=0.3)
    X = np.vstack([data.X, data.X + 1e-6 * np.random.default_rng(0).normal(size=(80, 2))])
    once, twice = (
        PIKSRegressor().fit(*rows).predict(data.T, return_std=True)
        for rows in ((data.X, data.y), (X, np.tile(data.y, 2)))
    )
    np.testing.assert_allclose(twice, once, atol=1e-3)


@pytest.mark.filterwarnings("ignore::reprolib.ExtrapolationWarning")
@pytest.mark.parametrize("seed", range(3))
def test_the_error_bars_hold_a_faint_signal_and_a_distant_trend(seed):
    rng = np.random.default_rng(seed)
    X, far = rng.random((200, 3)), np.array([[1.5], [4.0]])
    faint = 0.3 * np.sin(60 * X[:, 0])
    mean, std = PIKSRegressor().fit(X, faint + rng.normal(size=200)).predict(X, return_std=True)
    assert np.mean(np.abs(mean - faint) <= 1.96 * std) > 0.9
    trend = PIKSRegressor().fit(X[:, :1], 3 * X[:, 0] + 0.2 * rng.normal(size=200))
    mean, std = trend.predict(far, return_std=True)
    assert (np.abs(mean - 3 * far[:, 0]) <= 1.96 * std).all()


def test_gradients_halve_the_error_on_the_engine_data():
    pytest.importorskip("pandas")
    from reprolib.datasets import load_engine

    engine, errors = load_engine(), []
    for seed in range(10):
        train, test = np.split(np.random.default_rng(seed).permutation(len(engine.y)), [20])
        for gradients in (engine.gradients[train], None):
            model = PIKSRegressor().fit(engine.X[train], engine.y[train], derivatives=gradients)
            errors.append(math.sqrt(1 - model.score(engine.X[test], engine.y[test])))
    with_gradients, without = np.median(np.reshape(errors, (10, 2)), axis=0)
    assert with_gradients <= min(0.05, without / 2)


@pytest.mark.parametrize("solver", ["exact", "nystrom"])
def test_a_known_constraint_solves_poissons_equation(solver):
    def exact(P):
        return np.sin(np.pi * P[:, 0]) * np.sin(np.pi * P[:, 1]) + 5 + P[:, 0] * P[:, 1]

    def source(P):
        return -2 * np.pi**2 * np.sin(np.pi * P[:, 0]) * np.sin(np.pi * P[:, 1])

    grid = np.indices((13, 13)).reshape(2, -1).T / 12
    boundary = grid[(grid % 1 == 0).any(axis=1)]
    inside = qmc.Halton(2, scramble=False).random(700)

    def error(*constraint):
        model = PIKSRegressor(operator=Laplacian(), solver=solver)
        model.fit(boundary, exact(boundary), *constraint)
        return np.abs(model.predict(inside[500:]) - exact(inside[500:])).max()

    coarse, fine = error(source, inside[:30]), error(source, inside[:250])
    assert fine < min(1e-3, coarse / 10)
    assert error() > 0.5  # the boundary alone knows nothing of the bump


@pytest.mark.parametrize(
    "zero",
    [0.0, np.zeros(144), 1e-4 * np.random.default_rng(0).normal(size=144)],
    ids=["known", "an array", "measured"],
)
def test_a_homogeneous_constraint_solves_the_heat_equation(zero):
    def exact(P):
        return np.exp(-0.1 * np.pi**2 * P[:, 0]) * np.sin(np.pi * P[:, 1])

    grid = np.indices((12, 12)).reshape(2, -1).T / 11
    known = grid[(grid[:, 0] == 0) | (grid[:, 1] % 1 == 0)]
    model = PIKSRegressor(operator=Heat(0.1)).fit(known, exact(known), zero, grid)
    np.testing.assert_allclose(model.predict(grid), exact(grid), atol=1e-3)


@pytest.mark.parametrize(
    ("schedule", "n", "m", "ridge"),
    [
        (PaperSchedule(0.5, 0.5), 1e6, 1e40, 1e-4),  # saturated: n^(−1/(1+α))
        (PaperSchedule(0.0, 0.5), 1e6, 1e8, 1e-4),  # limited: m^(−(1−r)/4) n^(−1/2)
        (PaperSchedule(0.0, 0.5), 1e2, 1e40, math.log(100) / 100),  # clipped
        (PaperSchedule(0.0, 0.5, consistent=True), 1e12, 1e4, 1e-2),  # m^(−1/2)
    ],
)
def test_schedule_equals_the_papers_in_each_regime(schedule, n, m, ridge):
    weight = max(float(schedule.consistent), (m / n) ** 0.4 * ridge**0.2)
    assert schedule(n, m) == pytest.approx((ridge, weight))


def test_schedule_fills_only_what_is_auto(wave):
    data, schedule = wave(20, 30), PaperSchedule(0.0, 0.5)
    model = data.fit(PIKSRegressor(schedule=schedule))
    assert (model.ridge_, model.derivative_weight_) == pytest.approx(schedule(20, 30))
    model = data.fit(PIKSRegressor(Matern(), schedule=schedule, ridge=0.25))
    assert (model.ridge_, model.derivative_weight_) == (0.25, schedule(20, 30)[1])
