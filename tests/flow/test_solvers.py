"""The numerical parts, each against a slower computation of the same thing."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp
from scipy.optimize import approx_fprime
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression, Ridge

from reprolib._core.evidence import Posterior
from reprolib._core.metric import spread_order
from reprolib._core.sample import Sample
from reprolib.flow import KernelFlowClassifier, KernelFlowRegressor, leave_one_out, ode
from reprolib.flow.basis import Design, FeatureMap
from reprolib.flow.theory import Population, population_flow
from reprolib.kernels import Gaussian, Matern
from reprolib.losses import Logistic

CASES = [(KernelFlowRegressor, lambda z: z), (KernelFlowClassifier, expit)]


def sample(n, p=2):
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(n, p))
    return X, (rng.uniform(size=n) < expit(0.7 + 2 * np.sin(6 * X[:, 0]))).astype(float)


def dual_flow(gram, y, mean, time, masses, offset=0.0):
    """The coefficients of the kernel sections, by SciPy's adaptive solver."""

    def velocity(_, c):
        return masses * (y - mean(offset + gram @ c))

    return solve_ivp(velocity, (0, time), 0 * y, "DOP853", rtol=1e-11, atol=1e-12).y[:, -1]


@pytest.mark.parametrize(("estimator", "mean"), CASES)
@pytest.mark.parametrize("kernel", [Gaussian(0.3), Gaussian(5.0), Matern(1.5, [0.2, 1], 3)])
@pytest.mark.parametrize("time", [0.01, 10, 1000])
def test_the_papers_estimator_matches_scipys_ode_solver(estimator, mean, kernel, time):
    X, y = sample(60)
    Z = X[:10] + 0.05
    expected = kernel(Z, X) @ dual_flow(kernel(X), y, mean, time, 1 / 60)
    band = estimator(kernel, time, standardize=False).fit(X, y).confidence_band(Z, target="limit")
    tolerance = 1e-7 if estimator is KernelFlowRegressor else 1e-4
    assert_allclose(band.estimate, expected, rtol=0, atol=tolerance * abs(expected).max())


def test_the_ode_solver_has_order_four_and_takes_batches():
    X, y = sample(40)
    features = FeatureMap.spanning(Gaussian(0.3), X)(X)
    exact = features.T @ dual_flow(features @ features.T, y, expit, 20, 1 / 40)
    batch = np.stack([features, features]), np.stack([y, 1 - y])
    errors = []
    for steps in (8, 16):
        *_, last = ode.flow_path(*batch, Logistic(), np.linspace(0, 20, steps + 1))
        assert_allclose(last.weights[1], -last.weights[0], atol=1e-12)
        errors.append(np.linalg.norm(last.weights[0] - exact))
    assert errors[0] / errors[1] == pytest.approx(16, rel=0.2)


@pytest.mark.parametrize(("estimator", "mean"), CASES)
@pytest.mark.parametrize("centred", [False, True])
def test_standard_errors_match_the_infinitesimal_jackknife(estimator, mean, centred, monkeypatch):
    monkeypatch.setattr(leave_one_out, "squared_shift", lambda design, *_: 0 * design.y)
    monkeypatch.setattr(leave_one_out, "logistic_shift", lambda design, *_: 0 * design.y)
    n, time, kernel = 25, 60, Matern(2.5, 1.0)
    X, y = sample(n)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    Z = X[:5] + 0.1

    def refit(masses):
        offset = centred * (masses @ y if estimator is KernelFlowRegressor else logit(masses @ y))
        return offset + kernel(Z, X) @ dual_flow(kernel(X), y, mean, time, masses, offset)

    nudges = 1e-5 * (np.eye(n) - 1 / n)
    influences = np.array([refit(1 / n + e) - refit(1 / n - e) for e in nudges]) / 2e-5
    band = estimator(kernel, time, centred).fit(X, y).confidence_band(Z, target="limit")
    tolerance = 1e-6 if estimator is KernelFlowRegressor else 5e-3
    assert_allclose(band.std_error, np.linalg.norm(influences, axis=0) / n, rtol=tolerance)


@pytest.mark.parametrize(("estimator", "mean"), CASES)
def test_low_rank_standard_errors_tend_to_the_limit_law(estimator, mean):
    rng, n, z = np.random.default_rng(1), 40_000, np.array([0.1, 0.25, 0.5])
    squared = estimator is KernelFlowRegressor
    population = Population(lambda x: mean(np.sin(6 * x)), "squared" if squared else "logistic")
    x = rng.uniform(size=n)
    y = population.regression(x)
    y = y + 0.5 * rng.normal(size=n) if squared else rng.uniform(size=n) < y
    model = estimator(Gaussian(0.2), 10, False, 0, n_draws=20).fit(x[:, None], y)
    band, (flow, _) = (
        model.confidence_band(z[:, None], target="limit"),
        population_flow(population, [10]),
    )
    assert model.solver_ == "nystrom"
    assert_allclose(np.sqrt(n) * band.std_error, flow.sd(z)[0], rtol=0.03)
    assert (abs(band.estimate - flow.values(z)[0]) < 5 * band.std_error).all()


def test_squared_shift_matches_ridge_refits():
    X, y = sample(30)
    design = Design.of(Matern(2.5, 0.5), Sample.of(X, y), 12)
    features = design.features
    ridge = Ridge(alpha=30 * np.log(2) / 200, fit_intercept=False)
    left_out = [
        ridge.fit(np.delete(features, i, 0), np.delete(y, i)).predict(features[[i]])[0]
        for i in range(30)
    ]
    expected = ridge.fit(features, y).predict(features) - left_out
    assert_allclose(leave_one_out.squared_shift(design, 200), expected, atol=1e-10)


def test_logistic_shift_is_close_to_logistic_ridge_refits():
    X, y = sample(60)
    design = Design.of(Matern(2.5, 0.5), Sample.of(X, y), 12)
    features = design.features
    ridge = LogisticRegression(C=100 / (60 * np.log(2)), fit_intercept=False, tol=1e-8)
    left_out = [
        ridge.fit(np.delete(features, i, 0), np.delete(y, i)).predict_proba(features[[i]])[0, 1]
        for i in range(10)
    ]
    expected = ridge.fit(features, y).predict_proba(features[:10])[:, 1] - left_out
    shift = leave_one_out.logistic_shift(design, ridge.coef_[0], 100)
    assert_allclose(shift[:10], expected, rtol=0.03)


def test_the_kernel_searchs_gradient_matches_differences():
    X, y = sample(30, 3)
    posterior = Posterior(Sample.of(X, y), X, np.arange(3), np.arange(30), 1.0)
    point = np.array([-2.0, 0.5, 0.0, 1.0, -0.5, -2.0])
    expected = approx_fprime(point, lambda theta: posterior(theta, False)[0], 1e-7)
    assert_allclose(posterior(point)[1], expected, atol=1e-6)


def test_the_first_rows_of_a_grid_take_every_level_of_every_input():
    X = np.indices((20, 10, 10)).reshape(3, -1).T.astype(float)
    first = X[spread_order(Sample.of(X, np.zeros(2000)))[:200]]
    assert [len(set(column)) for column in first.T] == [20, 10, 10]
