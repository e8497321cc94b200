"""The error about the limit, from each group's effect on the flow.

To first order the flow's error at a point is a sum of independent terms, one for each group of
rows, and the centred effects estimate those terms. Their sum of squares is the variance. What
centring removes is the jackknife's estimate of the bias, with its sign changed.
"""

from collections.abc import Iterable

import numpy as np

from reprolib._core.bands import simultaneous_quantile


def root_mean_square(effects: np.ndarray) -> np.ndarray:
    """Each point's standard error and bias together, from effects (points, groups)."""
    others = effects.shape[1] - 1
    return np.sqrt(others * effects.var(axis=1) + (others * effects.mean(axis=1)) ** 2)


def largest_ratio(blocks: Iterable[np.ndarray], groups: int, level: float, seed: int) -> float:
    """A bootstrap quantile of the largest error, over blocks of effects, in standard errors.

    Few rows decide the flow at any one point, so its standard error is itself noisy, and with a
    binary target it shrinks as the error grows outwards. The largest ratio over many points is
    where that shows, and studentising each resample anew (the bootstrap-t) reproduces it.
    """
    resamples = min(max(int(10 / (1 - level)), 999), 99_900)
    maxima, rng = np.zeros(resamples), np.random.default_rng(seed)
    counts = rng.multinomial(groups, np.full(groups, 1 / groups), resamples).T.astype(float)
    for effects in blocks:
        terms = effects - effects.mean(axis=1, keepdims=True)
        errors = (terms @ counts) ** 2
        variances = terms**2 @ counts - errors / groups
        floor = (terms**2).mean(axis=1, keepdims=True) + 1e-300  # one average group's share
        maxima = np.maximum(maxima, (errors / np.maximum(variances, floor)).max(axis=0))
    return simultaneous_quantile(np.sqrt(maxima), level)
