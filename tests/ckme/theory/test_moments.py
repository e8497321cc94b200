import itertools
import re
from pathlib import Path

import numpy as np
import pytest

from reprolib._core.integrate import gauss_legendre
from reprolib.ckme import theory
from reprolib.ckme.theory import Atoms, Interval, corollary_schedule, expected_error


def wave(x):
    return np.sin(2 * np.pi * x)


def gaussian(t):
    return np.exp(-(t**2))


def box(t):
    return 1.0 * (t < 1)


def model_error(queries, sizes, epsilon=0.5, inputs=None, **options):
    schedule = corollary_schedule(epsilon, 1)
    inputs = inputs or Interval(wave, nodes=12)
    return expected_error(inputs, queries, gaussian, schedule, sizes, noise=0.3, **options)


def stored(reference, key):
    values = reference("ckme")["expected_squared_error"][key]
    return [int(n) for n in values], list(values.values())


@pytest.mark.parametrize("x", [0.25, 0.5])
def test_single_steps_match_the_reference(reference, x):
    sizes, expected = stored(reference, f"x={x}")
    errors = model_error([x], sizes, blocks_per_decade=30_000, terms=24)[0]
    np.testing.assert_allclose(errors, expected, rtol=1e-10)


def test_integrated_error_in_blocks_matches_the_reference(reference):
    sizes, expected = stored(reference, "integrated")
    nodes, weights = gauss_legendre(24)
    errors = model_error(nodes, sizes, inputs=Interval(wave))
    np.testing.assert_allclose(weights @ errors, expected, rtol=2e-4)


@pytest.mark.parametrize("gain", [0.7, 1.0, 2.5])
@pytest.mark.parametrize("smoother", [gaussian, box])
def test_frozen_blocks_match_enumeration_of_every_sample(gain, smoother):
    """A constant schedule loses nothing by freezing, even where w = 1 or w > 1."""
    points, masses, n, x = np.array([0.1, 0.3, 0.8]), np.array([0.5, 0.3, 0.2]), 6, 0.25
    total = 0.0
    for draw in map(list, itertools.product(range(3), repeat=n)):
        weights = np.ones(1)
        for w in gain * smoother(np.abs(points[draw[1:]] - x) / 0.3):
            weights = np.append((1 - w) * weights, w)
        means, signed = wave(np.append(points[draw], x)), np.append(weights, -1)
        bias = signed @ theory.inner_product(means[:, None], 0.3, means, 0.3) @ signed
        total += masses[draw].prod() * (bias + weights @ weights * theory.noise_variance(0.3))
    arguments = Atoms(wave, points, masses), [x], smoother, lambda n: (gain, 1, 0.3), [n]
    for blocks in (0.1, 100):
        error = expected_error(*arguments, noise=0.3, blocks_per_decade=blocks, terms=24)
        assert error[0, 0] == pytest.approx(total, rel=1e-10)


def test_refining_the_blocks_changes_little_at_a_trillion():
    coarse, fine = (model_error([0.25], [1e12], blocks_per_decade=b) for b in (100, 400))
    np.testing.assert_allclose(coarse, fine, rtol=3e-4)


def test_variance_regime_reaches_its_asymptotic_constant():
    """M ~ σ² ∫K² / (2∫K − γ) · n^(−γ), with γ = (1 + ε)/2."""
    constant = theory.noise_variance(0.3) * np.sqrt(np.pi / 2) / (2 * np.sqrt(np.pi) - 0.6)
    error = model_error([0.25], [1e18], epsilon=0.2)[0, 0]
    assert error == pytest.approx(constant * 1e18**-0.6, rel=1e-3)


@pytest.mark.parametrize(("epsilon", "length", "regime"), [(0.2, 10, 0), (0.2, 1, 1), (0.8, 1, 2)])
def test_slope_tends_to_the_least_exponent(epsilon, length, regime):
    inputs = Interval(lambda x: wave(x / length), length)
    errors = model_error([length / 4], [1e29, 1e30], epsilon, inputs, blocks_per_decade=20)[0]
    exponents = theory.rate_exponents(epsilon, 1, np.sqrt(np.pi) / length)
    assert exponents.argmin() == regime
    assert np.log10(errors[0] / errors[1]) == pytest.approx(exponents.min(), abs=2e-3)


def test_marginal_error_of_the_sample_mean_is_the_variance_over_n():
    sizes = np.array([1000, 1, 7, 1e12])
    errors = theory.marginal_error(lambda n: 1 / n, sizes, sd=1)
    np.testing.assert_allclose(errors, (1 - 3**-0.5) / sizes, rtol=3e-4)


def test_a_query_that_no_smoother_reaches_keeps_its_first_error():
    inputs = Atoms(wave, np.array([0.0]), np.ones(1))
    errors = expected_error(inputs, [5.25], box, corollary_schedule(0.2, 1), [1, 1e9], noise=0)
    np.testing.assert_allclose(errors, 2 - 2 * np.exp(-0.5))


@pytest.mark.parametrize("sizes", [[0], [np.inf], [np.nan], 10])
def test_bad_sizes_are_refused_by_name(sizes):
    with pytest.raises(ValueError, match="sizes"):
        model_error([0.5], sizes)


def test_a_query_outside_the_interval_is_refused():
    with pytest.raises(ValueError, match="query must lie"):
        model_error([1.5], [10])


def test_the_oracles_import_nothing_from_the_estimator():
    for path in Path(theory.__file__).parent.glob("*.py"):
        assert not re.search(r"reprolib\.ckme(?!\.theory)|from \.", path.read_text()), path


def test_linear_kernel_moments_match_enumeration_of_every_sample():
    points, masses, x = np.array([0.1, 0.3, 0.8]), np.array([0.5, 0.3, 0.2]), 0.25
    outputs, chances = np.add.outer([-0.4, 0.4], wave(points)).ravel(), np.tile(masses / 2, 2)
    draws = np.array(list(itertools.product(range(6), repeat=4)))
    p, estimate, motion = chances[draws].prod(axis=1), outputs[draws[:, 0]], 0.0
    for n in (2, 3, 4):
        w = gaussian(np.abs(points[draws[:, n - 1] % 3] - x) * n**0.25) * n**-0.75
        step = w * (outputs[draws[:, n - 1]] - estimate)
        estimate, motion = estimate + step, motion + p @ step**2
    error = estimate - wave(x)
    model = Atoms(wave, points, masses), [x], gaussian, corollary_schedule(0.5, 1)
    found = theory.error_moments(*model, [1, 4], noise=0.4, linear=True)
    expected = p @ error**2, p @ error, p @ (error - p @ error) ** 2, 0
    np.testing.assert_allclose([each[1].item() for each in found], expected, rtol=1e-12)
    np.testing.assert_allclose(found.motion[0], motion, rtol=1e-12)


def test_integrated_risk_weighs_the_queries_and_its_ceiling_lies_above_the_mean():
    rule = gaussian, corollary_schedule(0.3, 1)
    queries, masses, sizes = [0.1, 0.6], np.array([0.25, 0.75]), [100, 5000]
    risk = theory.integrated_risk(Interval(wave), queries, masses, *rule, sizes, 1e200, noise=0.3)
    pointwise = expected_error(Interval(wave), queries, *rule, sizes, noise=0.3)
    np.testing.assert_allclose(risk.at(sizes).mean, masses @ pointwise, rtol=0.01)
    assert (risk.ceiling >= risk.mean).all()
    assert risk.at([1e200]).ceiling < 1e-24


def test_blocks_of_a_whole_decade_keep_the_decay_of_the_start():
    """With w = c/n at one atom and 0 at the other, the bias is a product of (1 − c/2n)."""
    law, sizes = Atoms(np.positive, np.array([0.0, 5.0]), np.full(2, 0.5)), [1e50, 1e250]
    options = dict(noise=0.3, linear=True, blocks_per_decade=1)
    found = theory.error_moments(law, [0.0], box, lambda n: (0.02 / n, 1, 1), sizes, **options)
    assert found.bias[1].item() / found.bias[0].item() == pytest.approx(1e-2, rel=1e-9)
