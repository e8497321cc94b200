import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.integrate import dblquad
from scipy.linalg import expm
from scipy.special import expit

from reprolib.flow.theory import (
    FiniteLaw,
    Population,
    linearised_path,
    moment_constants,
    population_flow,
)


def sine(x):
    return np.sin(2 * np.pi * x)


POPULATIONS = {
    "kernel_squared": Population(sine),
    "kernel_logistic": Population(lambda x: expit(2 * sine(x)), "logistic"),
}


@pytest.mark.parametrize("case", POPULATIONS)
def test_flow_and_limit_sd_match_the_reference(case, reference):
    z, expected = reference("clt")["z"], reference("clt")[case]
    flow, _ = population_flow(POPULATIONS[case], [1, 10])
    printed, _ = population_flow(POPULATIONS[case], [1, 10], hessian_sign=+1)
    for row, time in enumerate(["t=1", "t=10"]):
        assert_allclose(flow.values(z)[row], expected[time]["F"], rtol=0, atol=1e-6)
        assert_allclose(flow.sd(z)[row], expected[time]["sd"], rtol=0, atol=1e-6)
        assert_allclose(printed.sd(z)[row], expected[time]["wrong_sd_eq17_as_printed"], atol=1e-5)


@pytest.mark.parametrize("case", POPULATIONS)
def test_velocity_matches_differences(case):
    flow, velocity = population_flow(POPULATIONS[case], [1.999, 2, 2.001], centred=True)
    loadings = flow.loadings([0.3])
    assert_allclose((loadings[2] - loadings[0]) / 0.002, velocity.loadings([0.3])[1], atol=1e-7)


def test_a_centred_flow_starts_with_the_law_of_the_sample_mean():
    flow, _ = population_flow(Population(lambda x: 2 + sine(x)), [0, 1], centred=True)
    assert flow.values([0.3])[0] == pytest.approx(2)
    assert flow.sd([0.3])[0] == pytest.approx(np.sqrt(0.5 + 0.25))


@pytest.mark.parametrize("case", POPULATIONS)
def test_parts_give_the_error_of_the_first_velocity(case):
    """At time zero the flow's velocity is a sample mean, so its linearisation is exact."""
    rng, z = np.random.default_rng(0), [0.1, 0.6]
    x, y = rng.uniform(size=7), rng.integers(2, size=7)
    _, velocity = population_flow(POPULATIONS[case], [0, 1])
    residuals = y - (0.5 if case == "kernel_logistic" else 0)
    error = POPULATIONS[case].kernel(z, x) @ residuals / 7 - velocity.values(z)[0]
    assert_allclose(velocity.loadings(z)[0] @ POPULATIONS[case].parts(x, y), np.sqrt(7) * error)


@pytest.mark.parametrize("case", POPULATIONS)
def test_kurtosis_matches_that_of_simulated_rows(case):
    population, rng = POPULATIONS[case], np.random.default_rng(0)
    x = rng.uniform(size=400_000)
    mean, logistic = population.regression(x), case == "kernel_logistic"
    residuals = rng.binomial(1, mean) - 0.5 if logistic else rng.normal(mean, 0.5)
    rows = population.kernel([0.3], x)[0] * residuals
    first_velocity = population_flow(population, [0, 1])[1].loadings([0.3])[0, 0]
    expected = np.mean((rows - rows.mean()) ** 4) / rows.var() ** 2
    assert population.kurtosis(first_velocity) == pytest.approx(expected, rel=0.02)


def test_moment_constants_match_adaptive_quadrature():
    population = Population(sine, kappa_squared=4)
    b_norm = dblquad(lambda x, z: population.kernel(x, z) ** 2, 0, 1, 0, 1)[0]
    c_norm = dblquad(lambda x, z: sine(x) * sine(z) * population.kernel(x, z), 0, 1, 0, 1)[0]
    assert_allclose(moment_constants(population), [16 - b_norm, 3 - c_norm, c_norm])


def test_linearised_path_matches_the_matrix_exponential():
    A, E = np.array([[0, 1], [-2, -0.5]]), np.array([[1, 0], [0.3, -1]])
    path = linearised_path(
        lambda x: A @ x, lambda x: A, lambda x: (E @ x)[:, None], [1, 2], [[3], [4]], [1.5]
    )
    expected = expm(1.5 * np.block([[A, 0 * A], [E, A]])) @ [1, 2, 3, 4]
    assert_allclose(np.append(path.x, path.y), expected, atol=1e-9)


@pytest.mark.parametrize("size", [16, 45, 300])
def test_the_finite_law_of_a_mean_is_the_gamma_law_and_a_fit_corrects_it(size):
    """The fits are means with a bias of 0.3 standard deviations, in bands of the true width."""
    rng, grid = np.random.default_rng(size), np.linspace(-3, 3, 601)
    law, rows = FiniteLaw(rng, rng.exponential(size=2**16) - 1), rng.exponential(size=(3000, size))
    exact = stats.gamma(size, loc=-(size**0.5), scale=size**-0.5)
    assert stats.kstest(law.terms(size)[0], exact.cdf).statistic < 0.01

    L, s = (rows - 1).sum(axis=1) / size**0.5, rows.std(axis=1, ddof=1)
    fits = np.c_[L, s, L + 0.3, np.full(3000, 1.96), L + 0.3]
    found, errors = law.simulated(size, {size: fits})
    distance = abs(exact.cdf(grid - 0.3) - stats.norm.cdf(grid)).max()
    expected = [[distance], [exact.cdf(1.66) - exact.cdf(-2.26)]]
    assert (abs(np.subtract(found, expected)) < 4 * np.array(errors)).all()
    assert np.max(errors) < 0.004
