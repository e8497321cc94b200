import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import dblquad
from scipy.linalg import expm
from scipy.special import expit

from reprolib.flow.theory import Population, linearised_path, moment_constants, population_flow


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
