import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.gaussian_process import kernels as sk

from reprolib.kernels import Gaussian, Matern, PeriodicMatern
from reprolib.operators import Operator

X, Z = np.split(np.random.default_rng(0).normal(size=(11, 2)), [6])
KERNELS = [Gaussian(0.7), Matern(0.5), Matern(4.5, [0.5, 2.0], 3.0), PeriodicMatern(2.5, 3)]


@pytest.mark.parametrize("nu", [0.5, 1.5, 2.5, 3.5, 4.5])
def test_matern_equals_scikit_learns_bessel_form(nu):
    expected = 3 * sk.Matern([0.5, 2.0], nu=nu)(X, Z)
    np.testing.assert_allclose(Matern(nu, [0.5, 2.0], 3.0)(X, Z), expected, rtol=1e-12)


def test_gaussian_equals_scikit_learns():
    np.testing.assert_allclose(Gaussian([0.5, 2.0])(X, Z), sk.RBF([0.5, 2.0])(X, Z), rtol=1e-13)


def test_periodic_matern_equals_its_fourier_series():
    h = (X[:, None] - Z[None]) / [1.0, 3.0]
    series = sum(
        (1 + np.dot(k, k)) ** -2.5 * np.exp(2j * np.pi * h @ k)
        for k in itertools.product(range(-3, 4), repeat=2)
    )
    kernel = PeriodicMatern(2.5, cutoff=3, period=[1.0, 3.0], variance=2.0)
    np.testing.assert_allclose(kernel(X, Z), 2 * series.real, atol=1e-13)
    assert kernel.rank(2) == 49


def test_periodic_matern_tends_to_the_closed_form_on_the_circle():
    h = np.linspace(0, 1, 9)
    closed_form = np.pi * np.cosh(np.pi * (1 - 2 * h)) / np.sinh(np.pi)
    values = PeriodicMatern(1, cutoff=20_000)(h[:, None], np.zeros((1, 1)))[:, 0]
    np.testing.assert_allclose(values, closed_form, atol=2 / 20_000)  # the tail of Σ 2/k²


def test_cosine_kernel_is_the_one_of_figure_3():
    k = np.array([[2, 0], [0, -1], [2, 0]])
    mu = (1.0 + (k**2).sum(axis=1)) ** -4.1
    expected = 1 + 2 * (mu * np.cos(2 * np.pi * X @ k.T)) @ np.cos(2 * np.pi * Z @ k.T).T
    kernel = PeriodicMatern(4.1, frequencies=k, sines=False)
    np.testing.assert_allclose(kernel(X, Z), expected, atol=1e-14)
    assert kernel.rank(2) == 4


def test_periodic_features_differentiate_as_finite_differences_do():
    kernel, step = PeriodicMatern(2.0, cutoff=2, period=[2.0, 3.0]), 1e-4
    phi = lambda dx, dy: kernel.features(X + step * np.array([dx, dy]))[0]  # noqa: E731
    slope = (phi(1, 0) - phi(-1, 0)) / (2 * step)
    curvature = (phi(0, 1) - 2 * phi(0, 0) + phi(0, -1)) / step**2
    operator = Operator({(1, 0): 1.0, (0, 2): -0.3, (0, 0): 2.0})
    expected = slope - 0.3 * curvature + 2 * phi(0, 0)
    np.testing.assert_allclose(kernel.features(X, operator.components(2))[0], expected, atol=1e-6)


@pytest.mark.parametrize("kernel", KERNELS)
def test_a_batch_equals_its_members(kernel):
    batch = kernel(np.stack([X, -X]), np.stack([Z, 2 * Z]))
    np.testing.assert_allclose(batch, [kernel(X, Z), kernel(-X, 2 * Z)], atol=1e-14)


@given(st.sampled_from(KERNELS), st.integers(0, 2**32), st.floats(-6, 2))
def test_gram_matrices_are_positive_semidefinite(kernel, seed, log_spread):
    points = 10**log_spread * np.random.default_rng(seed).normal(size=(12, 2))
    assert np.linalg.eigvalsh(kernel(points))[0] > -1e-13


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (Matern(2.0), "nu must be"),
        (Gaussian(0.0), "length_scale"),
        (Gaussian([1.0, 1.0, 1.0]), "each of the 2 inputs"),
        (Gaussian(variance=-1.0), "variance"),
        (PeriodicMatern(period=[1.0, 0.0]), "period"),
        (PeriodicMatern(frequencies=[[0.5, 1.0]]), "whole numbers"),
        (PeriodicMatern(frequencies=[[0, 0]]), "non-zero"),
        (PeriodicMatern(cutoff=10**7), "lower cutoff"),
    ],
)
def test_bad_arguments_are_refused_by_name(kernel, message):
    with pytest.raises(ValueError, match=message):
        kernel(X)


@pytest.mark.parametrize("kernel", KERNELS)
def test_device_equals_numpy(kernel, cupy):
    values = kernel(cupy.asarray(X), cupy.asarray(Z))
    np.testing.assert_allclose(values.get(), kernel(X, Z), atol=1e-12)
