"""Test the tests: each keeps its level on true statements, and rejects a planted error."""

import numpy as np
import pytest
from scipy import stats

from reprolib import checks
from tests.checks import false_alarms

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


def paired(rng, error, level):
    linear = rng.normal(size=1000)
    squares = (linear + 0.05 * (linear**2 - 1)) ** 2
    expected = 1.005 * (1 + 0.2 * error)
    return checks.paired("", squares, expected, companion=linear**2, known=1, level=level)


def limit(rng, error, level):
    samples = error + 1 / SIZES + rng.normal(size=(300, 1)) + rng.normal(0, 0.1, (300, 3))
    return checks.limit("", SIZES, samples, 0, order=1, level=level)


def quantile(rng, error, level):
    samples = rng.exponential(1 + error, 2000)
    return checks.quantile("", samples, 0.9, np.log(10), level=level)


def two_sample(rng, error, level):
    return checks.two_sample(
        "", rng.gamma(1 + error, size=400), rng.gamma(1, size=600), level=level
    )


CASES = [
    paired,
    limit,
    quantile,
    two_sample,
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
    assert stats.binomtest(rejections, TRIALS, LEVEL, alternative="greater").pvalue > 1e-3
    # Limits that hold for skewed samples, or for any dependence, have some level to spare.
    spent = {dependent_coverage: 0.1, mean: 0.5, rate: 0.6, variance: 0.2, covariance: 0.6}
    least = LEVEL * spent.get(case, 1)
    assert stats.binomtest(rejections, TRIALS, least, alternative="less").pvalue > 1e-3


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


@pytest.mark.slow
@pytest.mark.parametrize("law", false_alarms.LAWS)
def test_skewed_and_discrete_samples_raise_no_false_alarm(law):
    tests = [false_alarms.mean, false_alarms.variance]
    trials, tally = false_alarms.count(tests, false_alarms.LAWS[law], 1000, 10**6)
    assert trials == 1000 and not tally[:, 0].any()


@pytest.mark.parametrize("replicates", [200, 2000])
def test_ordinary_samples_are_judged_and_a_wide_miss_is_rejected(replicates):
    rng = np.random.default_rng(5)
    for _ in range(20):
        linear = rng.normal(size=replicates)
        gap = (linear + 0.1 * rng.normal(size=replicates)) ** 2 - linear**2
        assert checks.mean("", linear, 0) and checks.rate("", linear**2, 1)
        assert checks.mean("", gap, 0.01) and checks.variance("", linear, 1)
        far = {200: 5, 2000: 1.5}[replicates]
        for wrong in [
            checks.mean("", linear, 40 / np.sqrt(replicates)),
            checks.rate("", linear**2, far),
            checks.rate("", linear**2, 1 / far),
        ]:
            assert not wrong.passed and not wrong.unsuited


def test_a_few_replicates_are_judged_if_they_are_tight_or_of_either_sign():
    rng = np.random.default_rng(5)
    for _ in range(20):
        linear = rng.normal(size=20)
        gap = (linear + 0.1 * rng.normal(size=20)) ** 2 - linear**2
        assert checks.mean("", linear, 0) and checks.mean("", gap, 0.01)
        assert checks.rate("", 1 + 0.1 * linear[:12], 1)
        for wrong in [checks.mean("", linear, 9), checks.rate("", 1 + 0.1 * linear[:12], 20)]:
            assert not wrong.passed and not wrong.unsuited


def test_blunt_non_negative_samples_reject_only_an_oracle_that_is_too_low():
    squares = stats.chi2(1).ppf((np.arange(20) + 0.5) / 20)
    assert all(checks.rate("", squares, oracle).unsuited for oracle in (0.5, 1, 200))
    too_low = checks.rate("", squares, 1 / 200)
    assert not too_low.passed and not too_low.unsuited
    assert checks.rate("", squares, 1, side="at_most").passed


@pytest.mark.parametrize("replicates", [20, 200])
def test_few_replicates_of_a_very_heavy_law_are_not_judged(replicates):
    tests = [false_alarms.mean, false_alarms.variance]
    trials, tally = false_alarms.count(tests, stats.lognorm(2), replicates, 10**6)
    assert (tally[:, 0] < 1e-3 * trials).all() and (tally[:, 1] > 0.9 * trials).all()


def test_a_coverage_keeps_its_level_when_rare_replicates_miss_everywhere():
    rng = np.random.default_rng(6)
    for _ in range(200):
        hits = (rng.uniform(size=(60, 1)) > 0.04) & (rng.uniform(size=(60, 200)) > 0.01)
        assert checks.coverage("", hits, 0.96 * 0.99).passed


@pytest.mark.parametrize("law", [stats.poisson(3), stats.bernoulli(0.02), stats.binom(9, 0.5, -2)])
def test_a_law_with_atoms_keeps_its_level(law):
    samples = law.rvs(3000, random_state=np.random.default_rng(7))
    assert checks.distribution("", samples, law.cdf).terms == "probability"
    assert checks.distribution("", samples, law.cdf).passed
    assert checks.two_sample("", samples[:1000], samples[1000:]).passed
    assert checks.quantile("", samples, 0.4, law.ppf(0.4)).passed
    assert not checks.distribution("", samples + 1, law.cdf).passed


def test_a_covariance_holds_for_skewed_samples():
    rng = np.random.default_rng(8)
    for _ in range(50):
        samples = rng.gamma(2, size=(5000, 2)) + rng.gamma(2, size=(5000, 1))
        assert checks.covariance("", samples, [[4, 2], [2, 4]]).passed
    assert not checks.covariance("", samples, [[4, 1], [1, 4]]).passed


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
