"""Checks on the higher moments of samples (replicates, quantities)."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from scipy.special import ndtri

from reprolib.checks.comparison import Scale, compare, numbers
from reprolib.checks.means import rate
from reprolib.checks.records import Check, margin
from reprolib.checks.sampling import LEVEL, Moments, replicates, tail_probability


def _columns(samples: ArrayLike, at_least: int) -> np.ndarray:
    samples = replicates(samples, at_least)
    return samples.reshape(len(samples), -1)


def variance(
    name: str,
    samples: ArrayLike,
    expected: ArrayLike,
    *,
    allowance: float = 0.0,
    level: float = LEVEL,
) -> Check:
    """The samples have the ``expected`` variances, up to a relative ``allowance``.

    The error comes from their fourth moment, so they may be skewed or discrete.
    """
    samples = _columns(samples, 2)
    count, z = len(samples), ndtri(tail_probability(level, samples.shape[1]))
    squares = (samples - Moments.of(samples).mean) ** 2 * count / (count - 1)
    centring = z**2 / count  # what the error of the samples' own mean can take from a variance
    compared = name, squares, numbers(expected).ravel()
    check = rate(*compared, kind="distribution", allowance=allowance + centring, level=level)
    if "relative" in check.widths:  # more replicates remove the centring, so it is no allowance
        check.widths["relative"] += [centring, -centring]
    return replace(check, note="variance")


@np.errstate(all="ignore")
def _correlations(
    name: str, samples: np.ndarray, expected: np.ndarray, allowance: float, tail: float
) -> Check:
    """On Fisher's scale, a replicate (x, y) moves r by (xy − r (x² + y²) / 2) / (1 − r²)."""
    scores, sd = stats.zscore(samples), np.sqrt(expected.diagonal())
    nearly_one, table = 1 - 1e-12, []
    for i, j in zip(*np.triu_indices(len(sd), 1), strict=True):
        x, y = scores[:, i], scores[:, j]
        stated = expected[i, j] / sd[i] / sd[j]
        r, rho = np.clip([(x * y).mean(), stated], -nearly_one, nearly_one)
        moves = Moments.of((x * y - r * (x * x + y * y) / 2) / (1 - r * r))
        down, up = moves.errors(tail)
        errors = abs(np.tanh(np.arctanh(rho) + np.array([-down, up])) - rho) + 1e-9
        errors[np.isinf([down, up]) | np.isnan(r)] = np.inf  # a constant column has no r
        z = moves.score(np.arctanh(r) - np.arctanh(rho))
        table.append([np.nan_to_num(r), stated, *errors, z])
    r, rho, below, above, z = np.transpose(table)
    compared = name, "distribution", r, rho, (below, above), allowance, Scale("correlation")
    return compare(*compared, z=z, note="correlation", count=len(samples))


def covariance(
    name: str,
    samples: ArrayLike,
    expected: ArrayLike,
    *,
    allowance: float = 0.0,
    level: float = LEVEL,
) -> Check:
    """The samples have the ``expected`` covariance matrix. They need not be normal.

    ``allowance`` and the resolution are relative for a variance and absolute for a correlation.
    """
    samples, expected = _columns(samples, 4), np.atleast_2d(numbers(expected))
    size = samples.shape[1]
    if expected.shape != (size, size):
        raise ValueError(f"check {name!r}: expected must be {size} × {size}; got {expected.shape}")
    if (abs(expected - expected.T) > 1e-6 * abs(expected).max()).any():
        raise ValueError(f"check {name!r}: expected must be symmetric")
    count = size * (size + 1) // 2
    share = level * size / count
    first = variance(name, samples, expected.diagonal(), allowance=allowance, level=share)
    if size == 1:
        return first
    both = first, _correlations(name, samples, expected, allowance, tail_probability(level, count))
    worst = max(both, key=lambda c: (not (c or c.unsuited), not c, margin(c.to_json())))
    compared = np.vstack([check.compared for check in both if check.compared is not None])
    return replace(
        worst, comparisons=count, compared=compared, widths=first.widths | both[1].widths
    )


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


def normality(
    name: str, samples: ArrayLike, *, allowance: float = 0.0, level: float = LEVEL
) -> Check:
    """Each column has no skewness and no excess kurtosis, up to ``allowance``.

    The resolution is the most that either could move a probability. By Edgeworth's expansion,
    that is 0.0665 times the skewness, and 0.0229 times the excess kurtosis.
    """
    samples = _columns(samples, 100)
    n, z = len(samples), -ndtri(tail_probability(level, 2 * samples.shape[1]))
    measured = np.stack([stats.skew(samples), stats.kurtosis(samples)])
    scores = np.stack([stats.skewtest(samples).statistic, stats.kurtosistest(samples).statistic])
    below, above = (
        sign * np.array([[_skewness_quantile(sign * z, n)], [_kurtosis_quantile(sign * z, n)]])
        for sign in (-1, 1)
    )
    scale = Scale("probability", [[1 / 0.0665], [1 / 0.0229]])
    compared = name, "distribution", measured, 0, (below, above), allowance, scale
    return compare(*compared, z=scores, note="skewness or excess kurtosis", count=n)
