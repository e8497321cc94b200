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
        for spectrum in (lattice.spectrum(), theory.torus_spectrum(d, s, axes, q))
    )
    assert found == pytest.approx(expected, rel=0.02)


def test_hiding_weak_frequencies_trades_alpha_for_r():
    """Those with |k₁| ≤ ‖k‖^(1/2) number K^(3/2), and the sum of k₁⁻⁴ over the rest converges."""
    lattice = theory.Lattice(models.operator("d1**2", 2), 2, 4)
    assert_allclose(
        lattice.exponents(lattice.gain <= (2 * np.pi) ** 4 * lattice.size), [3 / 16, 0], atol=0.01
    )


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


@pytest.mark.parametrize("text", ["d1 + 0.001*d2", "d1 + 0.371*d2", "d1**2 + d2**2 + 4e7"])
def test_what_first_matters_in_the_outer_shells_is_noticed(text):
    assert not theory.Lattice(models.operator(text, 2), 2, 4).is_asymptotic
