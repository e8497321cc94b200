"""Any operator on the torus, against the Laplacians' own sums and against the kernel."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from reprolib import models
from reprolib.kernels import PeriodicMatern
from reprolib.operators import Operator
from reprolib.piks import derivative_block, theory


@pytest.mark.parametrize(
    ("text", "d", "s", "axes", "q"),
    [("d1**2", 2, 4, 1, 2), ("d1**2 + d2**2", 4, 5, 2, 2), ("d1, d2, d3", 3, 3, 3, 1)],
)
def test_the_chapters_exponents_and_threshold(text, d, s, axes, q):
    lattice, alpha = theory.Lattice(models.operator(text, d), d, s), (d - axes) / (2 * s)
    assert_allclose(
        lattice.exponents(), [alpha, max(alpha, (d - 2 * q) / (2 * (s - q)))], atol=0.01
    )
    found, expected = (
        theory.saturation_threshold(spectrum, 1e4, (0.1, 1.0))
        for spectrum in (lattice.spectrum(d - axes), theory.torus_spectrum(d, s, axes, q))
    )
    assert found == pytest.approx(expected, rel=0.02)


def test_real_fits_saturate_at_the_threshold_when_derivatives_are_crowded():
    """Least squares on 301 waves of the circle, where the noise is averaged out exactly."""
    n, noises, rng = 300, (1.0, 1.0), np.random.default_rng(0)
    spectrum = theory.Lattice(models.operator("d1", 1), 1, 2).spectrum(0)
    m = round(theory.saturation_threshold(spectrum, n, noises))
    _, ridge, weight = theory.tune(spectrum, n, m, noises)
    assert theory.crowding(spectrum, n, m, ridge, weight) > 0.3
    k = np.arange(-150, 151)
    mu, target, errors = (1.0 + k**2) ** -2, (1.0 + k**2) ** -0.5, []
    for _ in range(30):
        x, z = (2 * np.pi * rng.random((size, 1)) * k + np.pi / 4 for size in (n, m))
        A, B = np.sqrt(2 * mu) * np.sin(x), np.sqrt(2 * mu) * 2 * np.pi * k * np.cos(z)
        S, S_D = A.T @ A / n, weight * B.T @ B / m
        G = np.linalg.inv(S + S_D + ridge * np.eye(len(k)))
        variance = (G @ (S / n + weight * S_D / m) * G).sum(axis=1)
        errors.append(mu @ ((ridge * G @ target) ** 2 + variance))
    oracle = 1 / (n + 1)  # only the constant is left, with a ridge of 1/n
    assert np.mean(errors) / oracle == pytest.approx(1.21, abs=0.02)


def test_an_operator_that_hides_nothing_never_saturates():
    spectrum = theory.Lattice(models.operator("d1**2 + 1", 1), 1, 3).spectrum()
    assert theory.saturation_threshold(spectrum, 100, (1, 1)) == np.inf


@pytest.mark.parametrize("text", ["d1 - 0.1*d2**2 + 2", "d1*d2, d2**3", "d1 + d2"])
def test_the_simulations_features_are_the_kernels(text):
    terms, Z = models.operator(text, 2), np.random.default_rng(0).random((6, 2))
    torus = theory.TorusModel(2, 5, 2, cutoff=2, operator=terms)
    rows = np.vstack(list(torus.operator_features(Z).swapaxes(0, 1)))
    D = Operator(terms)
    assert_allclose(rows @ rows.T, derivative_block(PeriodicMatern(5, 2), Z, Z, D, D), atol=1e-8)
    assert_allclose(torus.derivatives.covariance, np.diag(torus.spectrum.tau), atol=1e-8)


@pytest.mark.parametrize("text", ["d1 + 0.001*d2", "d1**2 + d2**2 + 4e7"])
def test_what_first_matters_in_the_outer_shells_is_noticed(text):
    assert not theory.Lattice(models.operator(text, 2), 2, 4).is_balanced
