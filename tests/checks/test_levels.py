"""Test the tests: each rejects true statements at its level, and rejects a planted error."""

import numpy as np
import pytest
from scipy import stats

from reprolib import checks

LEVEL, TRIALS = 0.05, 1000
SIZES = np.array([10.0, 100.0, 1000.0])
COVARIANCE = np.array([[1.0, 0.3], [0.3, 2.0]])


# Each case draws data that are wrong by `error`, which is zero under the null.
def mean(rng, error, level):
    return checks.mean("", rng.normal(error, 1, (12, 3)) * 0.1 + error, 0, level=level)


def one_sided_mean(rng, error, level):
    return checks.mean("", rng.normal(3 * error, 1, 30), 0, side="at_most", level=level)


def rate(rng, error, level):
    squared_errors = rng.chisquare(1, (400, 3)) / SIZES ** (1 - error / 4)
    return checks.rate("", squared_errors, 1 / SIZES, level=level)


def slope(rng, error, level):
    shared = rng.chisquare(3, (200, 1))
    samples = (shared + rng.chisquare(3, (200, 3))) / SIZES ** (1 - error / 4)
    return checks.slope("", SIZES, samples, -1, level=level)


def variance(rng, error, level):
    return checks.variance("", rng.normal(0, 1 + error, (200, 2)), [1, 1], level=level)


def covariance(rng, error, level):
    truth = COVARIANCE - 0.8 * error * (1 - np.eye(2))
    samples = rng.normal(size=(300, 2)) @ np.linalg.cholesky(truth).T
    return checks.covariance("", samples, COVARIANCE, level=level)


def skewness(rng, error, level):
    return checks.normality(
        "", rng.normal(size=1000) + 2 * error * rng.exponential(size=1000), level=level
    )


def kurtosis(rng, error, level):
    samples = rng.uniform(size=2000) if error else rng.normal(size=2000)
    return checks.normality("", samples, level=level)


def distribution(rng, error, level):
    return checks.distribution(
        "", rng.uniform(size=100) ** (1 + 3 * error), lambda x: x, level=level
    )


def bound(rng, error, level):
    values = rng.uniform(size=5000) + 0.05 * error
    return checks.bound("", values, 0.9, probability=0.1, level=level)


def coverage(rng, error, level):
    return checks.coverage("", rng.uniform(size=10_000) < 0.95 - 0.03 * error, 0.95, level=level)


def dependent_coverage(rng, error, level):
    errors = 0.6 * rng.normal(size=(400, 1)) + 0.8 * rng.normal(size=(400, 20))
    return checks.coverage("", abs(errors) * (1 + 0.3 * error) < 1.959964, 0.95, level=level)


CASES = [
    mean,
    one_sided_mean,
    rate,
    slope,
    variance,
    covariance,
    skewness,
    kurtosis,
    distribution,
    bound,
    coverage,
    dependent_coverage,
]


@pytest.mark.parametrize("case", CASES)
@pytest.mark.slow
def test_true_statements_are_rejected_at_the_level(case):
    rng = np.random.default_rng(0)
    rejections = sum(not case(rng, 0, LEVEL).passed for _ in range(TRIALS))
    assert stats.binomtest(rejections, TRIALS, LEVEL).pvalue > 1e-3, rejections / TRIALS


@pytest.mark.parametrize("case", CASES)
def test_at_the_default_level_only_a_planted_error_is_rejected(case):
    rng = np.random.default_rng(1)
    assert all(case(rng, 0, checks.LEVEL).passed for _ in range(20))
    assert not any(case(rng, 1, checks.LEVEL).passed for _ in range(20))


@pytest.mark.parametrize("case", [one_sided_mean, distribution, slope])
@pytest.mark.slow
def test_recorded_scores_are_standard_normal(case):
    rng = np.random.default_rng(2)
    scores = [case(rng, 0, LEVEL).z for _ in range(300)]
    assert stats.kstest(scores, "norm").pvalue > 1e-3


def test_normality_limits_invert_scipys_tests():
    samples = np.random.default_rng(3).gamma(20, size=500)
    p = min(stats.skewtest(samples).pvalue, stats.kurtosistest(samples).pvalue)
    level = 1 - (1 - p) ** 2
    assert checks.normality("", samples, level=0.99 * level).passed
    assert not checks.normality("", samples, level=1.01 * level).passed


def test_exact_checks_reject_a_planted_error():
    x = np.linspace(1, 2, 5)
    assert checks.identity("", x + 1e-13, x, tolerance=1e-12).passed
    assert not checks.identity("", x + 1e-11 * (x == 2), x, tolerance=1e-12).passed
    assert checks.identity("", 1e6 * x + 1e-7, 1e6 * x, tolerance=1e-12, relative=True).passed
    assert checks.at_most("", x, x).passed
    assert not checks.at_most("", x, x[::-1]).passed
    assert not checks.at_most("", x - 1.5, x[::-1] - 1.5).passed
    assert checks.exponent("", x, x**-0.5, -0.5, tolerance=1e-12).passed
    assert not checks.exponent("", x, x**-0.5, -0.6, tolerance=0.05).passed
    assert checks.exponent("", x, x**-0.7, -0.6, tolerance=0, side="at_most").passed


def test_a_bound_reports_its_slack():
    check = checks.bound("", np.linspace(0, 1, 101), 1.8, probability=0.1)
    assert check.passed and check.slack == pytest.approx(2)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_value_that_is_not_finite_never_passes(bad):
    samples = np.random.default_rng(4).normal(size=(200, 2))
    samples[7, 1] = bad
    results = [
        checks.identity("", samples, 0, tolerance=10),
        checks.at_most("", samples, 10),
        checks.mean("", samples, 0),
        checks.rate("", samples**2, 1),
        checks.variance("", samples, 1),
        checks.covariance("", samples, np.eye(2)),
        checks.normality("", samples),
        checks.bound("", samples, 10, probability=0),
    ]
    assert [check.passed for check in results] == [False] * len(results)


def test_empty_or_mismatched_comparisons_are_refused():
    with pytest.raises(ValueError, match="nothing to compare"):
        checks.identity("", [], [], tolerance=1)
    with pytest.raises(ValueError, match="shape"):
        checks.identity("", np.ones((3, 1)), np.ones(3), tolerance=1)
    with pytest.raises(ValueError, match="at least 2 replicates"):
        checks.mean("", [1.0], 1)
