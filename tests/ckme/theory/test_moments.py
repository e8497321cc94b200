import itertools
import re
from pathlib import Path

import numpy as np
import pytest

from reprolib.ckme import theory
from reprolib.ckme.theory import Atoms, Interval, corollary_schedule, expected_error
from reprolib.integrate import gauss_legendre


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
