"""Checks that samples (replicates, quantities) follow a limit law."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import stats
from scipy.special import ndtri

from reprolib.checks.comparison import LEVEL, compare, numbers, replicates, tail_probability
from reprolib.checks.records import Check


def _columns(samples: Any, at_least: int) -> np.ndarray:
    samples = replicates(samples, at_least)
    return samples.reshape(len(samples), -1)


def _variances(
    name: str, samples: np.ndarray, expected: np.ndarray, allowance: float, tail: float
) -> Check:
    """For normal samples, (R − 1) s² / σ² is χ² on R − 1 degrees of freedom."""
    dof, measured = len(samples) - 1, samples.var(axis=0, ddof=1)
    below = expected * (1 - stats.chi2.ppf(tail, dof) / dof / (1 + allowance))
    above = expected * (stats.chi2.isf(tail, dof) / dof * (1 + allowance) - 1)
    with np.errstate(all="ignore"):
        z = (np.cbrt(measured / expected) - 1 + 2 / (9 * dof)) * np.sqrt(9 * dof / 2)
    return compare(name, "distribution", measured, expected, below, above, z=z, note="variance")


def variance(
    name: str, samples: Any, expected: Any, *, allowance: float = 0.0, level: float = LEVEL
) -> Check:
    """Nearly normal samples have the ``expected`` variances, up to a relative ``allowance``."""
    samples = _columns(samples, 2)
    tail = tail_probability(level, samples.shape[1])
    return _variances(name, samples, numbers(expected).ravel(), allowance, tail)


def covariance(
    name: str, samples: Any, expected: Any, *, allowance: float = 0.0, level: float = LEVEL
) -> Check:
    """Nearly normal samples have the ``expected`` covariance matrix.

    Variances are tested by χ², and correlations on Fisher's scale. ``allowance`` is relative
    for a variance and absolute for a correlation.
    """
    samples, expected = _columns(samples, 4), np.atleast_2d(numbers(expected))
    size = samples.shape[1]
    if expected.shape != (size, size):
        raise ValueError(f"check {name!r}: expected must be {size} × {size}; got {expected.shape}")
    comparisons = size * (size + 1) // 2
    tail = tail_probability(level, comparisons)
    checks = [_variances(name, samples, expected.diagonal(), allowance, tail)]
    if size > 1 and checks[0].passed:
        pairs, sd = np.triu_indices(size, 1), np.sqrt(expected.diagonal())
        nearly_one = 1 - 1e-12
        measured = np.corrcoef(samples.T)[pairs].clip(-nearly_one, nearly_one)
        rho = (expected / np.outer(sd, sd))[pairs].clip(-nearly_one, nearly_one)
        std_error = 1 / np.sqrt(len(samples) - 3)
        reach = -ndtri(tail) * std_error
        below = rho - np.tanh(np.arctanh(rho) - reach) + allowance
        above = np.tanh(np.arctanh(rho) + reach) - rho + allowance
        z = (np.arctanh(measured) - np.arctanh(rho)) / std_error
        checks.append(
            compare(name, "distribution", measured, rho, below, above, z=z, note="correlation")
        )
    worst = max(checks, key=lambda check: abs(check.measured - check.expected) / check.tolerance)
    compared = np.concatenate([check.compared for check in checks])
    return replace(worst, comparisons=comparisons, compared=compared)


def _skewness_quantile(z: float, n: int) -> float:
    """The sample skewness of n normal draws at normal score z (D'Agostino 1970)."""
    kurtosis = 3 * (n**2 + 27 * n - 70) * (n + 1) * (n + 3)
    kurtosis_ratio = kurtosis / ((n - 2) * (n + 5) * (n + 7) * (n + 9))
    w2 = np.sqrt(2 * (kurtosis_ratio - 1)) - 1
    sd = np.sqrt(6 * (n - 2) / ((n + 1) * (n + 3)))
    return sd * np.sqrt(2 / (w2 - 1)) * np.sinh(z * np.sqrt(np.log(w2) / 2))


def _kurtosis_quantile(z: float, n: int) -> float:
    """The sample excess kurtosis of n normal draws at normal score z (Anscombe, Glynn 1983)."""
    sd = np.sqrt(24 * n * (n - 2) * (n - 3) / ((n + 1) ** 2 * (n + 3) * (n + 5)))
    skew = 6 * (n**2 - 5 * n + 2) / ((n + 7) * (n + 9))
    skew *= np.sqrt(6 * (n + 3) * (n + 5) / (n * (n - 2) * (n - 3)))
    a = 6 + 8 / skew * (2 / skew + np.sqrt(1 + 4 / skew**2))
    root = 1 - 2 / (9 * a) - z * np.sqrt(2 / (9 * a))
    return -6 / (n + 1) + sd * ((1 - 2 / a) / root**3 - 1) * np.sqrt((a - 4) / 2)


def normality(name: str, samples: Any, *, allowance: float = 0.0, level: float = LEVEL) -> Check:
    """Each column has no skewness and no excess kurtosis, up to ``allowance``."""
    samples = _columns(samples, 100)
    n, z = len(samples), -ndtri(tail_probability(level, 2 * samples.shape[1]))
    measured = np.stack([stats.skew(samples), stats.kurtosis(samples)])
    scores = np.stack([stats.skewtest(samples).statistic, stats.kurtosistest(samples).statistic])
    below, above = (
        sign * np.array([[_skewness_quantile(sign * z, n)], [_kurtosis_quantile(sign * z, n)]])
        + allowance
        for sign in (-1, 1)
    )
    note = "skewness or excess kurtosis"
    return compare(name, "distribution", measured, 0, below, above, z=scores, note=note)


def distribution(
    name: str,
    samples: Any,
    cdf: Callable[[np.ndarray], Any],
    *,
    allowance: float = 0.0,
    level: float = LEVEL,
) -> Check:
    """Scalar samples follow the continuous ``cdf``, in Kolmogorov's distance."""
    samples = replicates(samples)
    if samples.ndim != 1:
        raise ValueError(f"check {name!r}: samples must be one number for each replicate")
    result = stats.ks_1samp(samples, lambda x: numbers(cdf(x)))
    tolerance = stats.kstwo.isf(tail_probability(level, 1, "at_most"), len(samples)) + allowance
    z, note = -ndtri(max(result.pvalue, 1e-300)), "Kolmogorov distance"
    return compare(
        name, "distribution", result.statistic, 0, 0, tolerance, side="at_most", z=z, note=note
    )
