import numpy as np
import pytest
from scipy.optimize import minimize

from reprolib.piks.theory import (
    Spectrum,
    TorusModel,
    crowding,
    expected_errors,
    least_log_bound,
    saturation_threshold,
    solve,
    torus_spectrum,
    tune,
)
from reprolib.piks.theory.spectrum import shells


def test_shell_counts_are_jacobis_for_four_squares():
    squared, counts = shells(4, radius=4, exact_radius=4)
    jacobi = [8 * sum(d for d in range(1, n + 1) if n % d == 0 and d % 4) for n in range(1, 17)]
    assert squared.tolist() == list(range(17))
    assert counts.tolist() == [1, *jacobi]


@pytest.mark.parametrize(("axes", "order"), [(0, 2), (1, 2), (2, 2), (3, 2), (2, 1)])
def test_grouped_sums_equal_plain_lattice_sums(axes, order):
    squares = np.mgrid[-40:41, -40:41, -40:41].reshape(3, -1) ** 2.0
    mu = (1 + squares.sum(axis=0)) ** -6
    tau = (4 * np.pi**2 * squares[:axes].sum(axis=0)) ** order * mu
    ridge, weight = 1e-11, 1e-5
    G = 1 / (mu + weight * tau + ridge)
    spectrum = torus_spectrum(3, 6, axes, order)
    grouped = [*np.square(spectrum.capacities(ridge, weight)[:2]), spectrum.invisible_trace(ridge)]
    plain = [G @ mu, G @ tau, (mu / (mu + ridge))[tau == 0].sum()]
    np.testing.assert_allclose(grouped, plain, rtol=0.01)
    visible = (mu / (tau + ridge))[tau > 0].sum()
    np.testing.assert_allclose(spectrum.visible_trace(ridge), visible, rtol=0.01)


def test_the_sum_on_a_line_has_its_closed_form():
    # Σ 1/(1 + k²)² = (π/2) coth π + (π²/2)/sinh² π
    spectrum = torus_spectrum(1, 2, axes=0, order=1)
    exact = np.pi / 2 / np.tanh(np.pi) + np.pi**2 / 2 / np.sinh(np.pi) ** 2
    assert spectrum.count @ spectrum.mu == pytest.approx(exact, rel=1e-4)


@pytest.mark.parametrize(
    ("arguments", "name"),
    [((2, 3, 1), "smoothness"), ((2, 4, 3), "axes"), ((0, 4, 0), "dimension")],
)
def test_a_bad_model_is_refused_by_name(arguments, name):
    with pytest.raises(ValueError, match=name):
        torus_spectrum(*arguments)


def flat(p, mu=1.0, tau=0.0):
    return Spectrum(*(np.array([float(x)]) for x in (p, mu, tau, 1 / p)))


@pytest.mark.parametrize(("n", "exact"), [(300, 0.25 * 100 / 200), (40, 0.6 + 0.25 * 40 / 60)])
def test_the_ridgeless_risk_is_marchenko_and_pasturs(n, exact):
    """σ²p/(n − p) for n > p, and (1 − n/p)‖w‖² + σ²n/(p − n) for n < p."""
    assert expected_errors(flat(100), n, 1, 1e-10, 0, (0.5, 1))[0] == pytest.approx(exact, rel=1e-6)


def test_identical_channels_pool_their_samples():
    both = expected_errors(flat(50, tau=1), 30, 90, 0.2, 3, (0.5, 0.5))
    pooled = expected_errors(flat(50), 120, 1, 0.2 / 4, 0, (0.5, 0.5))[0]
    np.testing.assert_allclose(both, pooled, rtol=1e-8)


@pytest.mark.parametrize("m", [300, np.inf])
def test_expected_errors_match_simulation(m):
    model = TorusModel(2, 4, axes=1, cutoff=3, noise=(0.2, 3.0))
    rngs = np.random.default_rng(0).spawn(600)
    derivatives = model.derivatives.exact() if m == np.inf else model.derivatives.sample(rngs, m)
    w = solve(model.values.sample(rngs, 200), derivatives, 1e-3, 0.005)
    simulated = [channel.squared_error(w).mean() for channel in (model.values, model.derivatives)]
    predicted = expected_errors(model.spectrum, 200, m, 1e-3, 0.005, model.noise)
    np.testing.assert_allclose(simulated, predicted, rtol=0.1)


def test_tuning_finds_the_bayes_choice_for_a_flat_target():
    shape = torus_spectrum(2, 4, axes=1, radius=6)
    spectrum = Spectrum(shape.count, shape.mu, shape.tau, np.full_like(shape.mu, 0.1))
    n, m, noise = 1e5, 3e5, (1.0, 30.0)
    error, ridge, weight = tune(spectrum, n, m, noise)
    bayes = 1 / (0.1 * n), m / n / 30**2
    np.testing.assert_allclose([ridge, weight], bayes, rtol=0.05)
    assert error == pytest.approx(expected_errors(spectrum, n, m, *bayes, noise)[0], rel=1e-4)


def test_tuning_is_not_trapped_at_the_least_ridge():
    """So many gradients leave only the error of a mean, σ²/n."""
    error, *_ = tune(torus_spectrum(5, 4, axes=5, order=1), 4e20, 2.25e37, (2, 100))
    assert error == pytest.approx(4 / 4e20, rel=1e-4, abs=0)


def test_crowding_counts_the_directions_that_each_sample_must_fix():
    assert crowding(flat(50, tau=1), 100, 400, 1e-12, 3) == pytest.approx(12.5 / 100 + 37.5 / 400)


def test_the_threshold_of_two_sample_means():
    """One coordinate is seen by values alone: σ²/n + σ²/(n + m) = 1.21 σ²/n."""
    ones = np.ones(2)
    spectrum = Spectrum(ones, ones, np.array([0.0, 1.0]), ones)
    assert saturation_threshold(spectrum, 1e6, (1, 1)) == pytest.approx(1e6 / 0.21 - 1e6, rel=0.002)
    assert saturation_threshold(flat(3), 1e6, (1, 1)) == 1


@pytest.mark.parametrize(("alpha", "r"), [(0, 0.1), (0, 0.8), (0.6, 0.1), (0.6, 0.8)])
@pytest.mark.parametrize("m", [30, 1e9])
def test_the_least_bound_equals_a_general_optimisers(alpha, r, m):
    def log_bound(logs):
        ridge, weight = np.exp(logs)
        values = ridge ** (-alpha / 2) + weight ** ((r - 1) / 2) * ridge ** (-r / 2)
        return np.log(values / 100 + weight / np.sqrt(ridge * m) + np.sqrt(ridge))

    least = least_log_bound(np.log(1e4), np.log(m), alpha, r)
    assert least == pytest.approx(minimize(log_bound, [0, 0], tol=1e-8).fun, abs=1e-6)
