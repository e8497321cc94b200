"""The exact error for any law of the inputs and the noise, against the chapter's special cases."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from reprolib import models
from reprolib.ckme import theory


def centred_at(outputs, mean, scale=1.0):
    mean, scale = np.broadcast_arrays(np.atleast_1d(mean), scale)
    return outputs.embedding(models.Points(None, None, mean, scale))


def test_fourier_coordinates_give_the_inner_products_of_normal_and_cauchy_laws():
    gaps = np.linspace(0, 20, 41)
    normal, cauchy = (theory.Outputs(models.law(text), 25) for text in ("norm(3, 0.4)", "cauchy"))
    assert_allclose(normal.feature(gaps) @ normal.feature(0), np.exp(-(gaps**2) / 2), atol=1e-7)
    expected = theory.inner_product(gaps, 0.4, 0, 0.4)
    assert_allclose(centred_at(normal, gaps) @ centred_at(normal, 0)[0], expected, atol=1e-6)
    expected = np.sqrt(2 * np.pi) * special.voigt_profile(gaps, 1, 2)
    assert_allclose(centred_at(cauchy, gaps) @ centred_at(cauchy, 0)[0], expected, atol=1e-5)
    assert cauchy.scatter(centred_at(cauchy, 0)) == pytest.approx(1 - expected[0], abs=1e-5)


def test_the_noise_may_have_a_scale_of_its_own_at_each_point():
    outputs = theory.Outputs(models.law("norm(3, 1)"), 8, np.linspace(0, 1, 24))
    gaps, scales = np.linspace(0, 3, 7), np.linspace(0.03, 0.9, 7)
    found = centred_at(outputs, gaps, scales) @ centred_at(outputs, 0, 0.5)[0]
    assert_allclose(found, theory.inner_product(gaps, scales, 0, 0.5), atol=3e-4)


def test_a_wide_reach_serves_outputs_that_are_further_apart():
    outputs, gaps = theory.Outputs(models.law(0.3), 60), np.r_[0:60:0.5, 75:125, 1040]
    assert_allclose(outputs.feature(gaps) @ outputs.feature(0), np.exp(-(gaps**2) / 2), atol=1e-7)


@pytest.mark.parametrize("smoother", ["gaussian", "box"])
@pytest.mark.parametrize("dim", [1, 2, 3])
def test_shells_match_the_rule_for_isotropic_inputs(dim, smoother):
    rule = models.smoother(smoother), theory.corollary_schedule(0.3, dim), [10, 1e3, 1e8]

    def density(r):
        return stats.norm.pdf(r, 0, 0.5) * stats.norm.pdf(0, 0, 0.5) ** (dim - 1)

    ball = theory.Isotropic(np.cos, density, dim, radius=4, nodes=12, directions=24)
    expected = theory.error_moments(ball, [0.4], *rule, noise=0.3, blocks_per_decade=5).squared
    radius = f"sqrt({' + '.join(f'x{j + 1}**2' for j in range(dim))})"
    model = models.Model(0.5, dim, target=f"cos({radius})", noise=0.3)
    cube = theory.Nearby(model, np.random.default_rng(0), 1e-4, 2048 << dim)
    options = dict(noise=theory.Outputs(model.noise, 4), blocks_per_decade=5)
    found = theory.error_moments(cube, [0.4 * np.eye(dim)[0]], *rule, **options).squared
    assert_allclose(found, expected, rtol=0.02)
