import math

import numpy as np
import pytest
from scipy.optimize import approx_fprime, minimize_scalar
from scipy.stats import multivariate_normal, qmc

from reprolib.kernels import Gaussian, Matern, PeriodicMatern
from reprolib.operators import Gradient, Heat, Identity, Laplacian
from reprolib.piks import PaperSchedule, PIKSRegressor
from reprolib.piks.criteria import Evidence, LeaveOneOut
from reprolib.piks.problem import TUNED, Functionals, Group, Problem


def posed(criterion, kernel, parts, weights, ridge=TUNED):
    """A criterion and its problem, from each group's operator, points and values."""
    groups = [
        Group(Functionals.of(P, D.components(2)), values, weight)
        for (D, P, values), weight in zip(parts, weights, strict=True)
    ]
    problem = Problem(groups, ridge)
    return criterion(kernel, problem, problem.points().std(axis=0)), problem


def test_evidence_is_the_gaussian_likelihood_at_its_best_amplitude(wave):
    data = wave(15, 1)
    parts = [(Identity(), data.X, data.y[:, None])]
    evidence, problem = posed(Evidence, Matern(2.5, 0.7), parts, [1.0])

    def profiled(noise):
        A = Matern(2.5, 0.7)(data.X) + noise * np.eye(15)
        return minimize_scalar(lambda s: -multivariate_normal.logpdf(data.y, cov=np.exp(s) * A)).fun

    low, high = (15 * evidence(np.log([noise]), problem)[0] for noise in (0.01, 0.5))
    assert high - low == pytest.approx(profiled(0.5) - profiled(0.01), abs=1e-8)


@pytest.mark.parametrize(
    ("criterion", "shared"), [(Evidence, False), (Evidence, True), (LeaveOneOut, False)]
)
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
def test_gradients_equal_finite_differences(
    wave, criterion, kernel, operator, ridge, weight, shared
):
    data, components = wave(8, 8), operator.components(2)
    Z = data.X if shared else np.vstack([data.X[:1], data.Z[1:]])
    parts = (Identity(), data.X, data.y[:, None]), (operator, Z, data.d[:, : len(components)])
    evidence, problem = posed(criterion, kernel, parts, [1.0, weight], ridge)
    theta = np.linspace(-0.5, -2, len(evidence.bounds))
    differences = [
        (evidence(theta + step, problem)[0] - evidence(theta - step, problem)[0]) / 2e-5
        for step in 1e-5 * np.eye(len(theta))
    ]
    np.testing.assert_allclose(evidence(theta, problem)[1], differences, atol=1e-7)


@pytest.mark.parametrize("criterion", [Evidence, LeaveOneOut])
@pytest.mark.parametrize("weights", [[1.0, TUNED, math.inf], [TUNED, 0.5, 2.0], [TUNED] * 3])
def test_gradients_with_three_groups_and_a_variable_coefficient(wave, criterion, weights):
    data, darcy = wave(8, 8), (lambda P: 2 + P[:, 0]) * Laplacian() + Gradient([1])
    parts = (
        (Identity(), data.X, data.y[:, None]),
        (darcy, data.Z, data.d[:, :1]),
        (Gradient(), data.X, data.at_X),
    )
    evidence, problem = posed(criterion, Matern(2.5, "auto"), parts, weights)
    theta = np.linspace(-0.5, -2, len(evidence.bounds))
    differences = approx_fprime(theta, evidence.value, 1e-7, problem)
    np.testing.assert_allclose(evidence(theta, problem)[1], differences, atol=1e-5)


def test_tuning_finds_the_ratio_of_the_two_noises_from_a_sample(wave):
    data = wave(600, 400, noise=0.3, derivative_noise=0.03)
    model = data.fit(PIKSRegressor(standardize=False))
    # γ n/m is the ratio of variances. Each comes from 500 draws, so its log has an s.e. of 0.09.
    assert math.log(model.derivative_weight_ * 600 / 400 / 100) == pytest.approx(0, abs=0.45)


def test_an_irrelevant_input_gets_a_long_length_scale(wave):
    data = wave(60, 1)
    scales = PIKSRegressor().fit(data.X, np.sin(3 * data.X[:, 0])).kernel_.length_scale
    assert scales[1] > 20 * scales[0]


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


@pytest.mark.parametrize("zero", [0.0, np.zeros(144)], ids=["known", "observed"])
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
