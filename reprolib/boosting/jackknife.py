"""A confidence band from each group's effect on the flow.

To first order the flow's error at a point is a sum of independent terms, one for each group of
rows, and the centred effects estimate those terms. Their sum of squares is the variance. What
centring removes is the jackknife's estimate of the bias, with its sign changed.
"""

from collections.abc import Iterable

import numpy as np

from reprolib._core.bands import simultaneous_quantile

RESAMPLES = 999


def resampling_counts(n_groups: int, level: float, rng: np.random.Generator) -> np.ndarray:
    """How often each bootstrap resample holds each group, as (groups, resamples)."""
    resamples = max(RESAMPLES, min(int(10 / (1 - level)), 100 * RESAMPLES))
    return rng.multinomial(n_groups, np.full(n_groups, 1 / n_groups), resamples).T.astype(float)


def studentised_maxima(terms: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Each resample's largest error over the points, in that resample's own standard errors.

    Few rows decide the flow at any one point, so its standard error is itself noisy, and with a
    binary target it shrinks as the error grows outwards. The largest ratio over many points is
    where that shows, and studentising each resample anew (the bootstrap-t) reproduces it.
    """
    n_groups = terms.shape[1]
    errors = (terms @ counts) ** 2
    variances = terms**2 @ counts - errors / n_groups
    floor = (terms**2).mean(axis=1, keepdims=True) + 1e-300  # one average group's share
    return np.sqrt((errors / np.maximum(variances, floor)).max(axis=0))


def errors_and_quantile(
    blocks: Iterable[np.ndarray], level: float, counts: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, float]:
    """Standard errors and biases from blocks of effects (points, groups).

    Given ``counts``, the third result is the bootstrap's quantile over all the points; else 0.
    """
    std_error, bias = [], []
    maxima = np.zeros(1 if counts is None else counts.shape[1])
    for effects in blocks:
        shrink = 1 - 1 / effects.shape[1]
        terms = effects - effects.mean(axis=1, keepdims=True)
        std_error.append(np.sqrt(shrink * (terms**2).sum(axis=1)))
        bias.append(-shrink * effects.sum(axis=1))
        if counts is not None:
            maxima = np.maximum(maxima, studentised_maxima(terms, counts))
    quantile = 0.0 if counts is None else simultaneous_quantile(maxima, level)
    return np.concatenate(std_error), np.concatenate(bias), quantile
