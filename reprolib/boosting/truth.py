"""How far a fit may lie from the true function, beyond its error about the limit.

The square of that distance is a sum of four terms.

- What a greedy chain still adds at the point, if it goes on for twice the time again.
- The fit's median variance, since a time that predicts best leaves about as much bias.
- ``HIDDEN`` / n of the residual variance, for a signal too faint for n rows to show.
  What neighbours' residuals share is added.
- What the fit's slopes would add between the point and the nearest row, beyond the usual gap.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from reprolib._core.inputs import InputMap
from reprolib._core.sample import Sample
from reprolib._core.stored import record
from reprolib.boosting.ensemble import FittedChain, Settings, boost
from reprolib.boosting.jackknife import root_mean_square
from reprolib.boosting.lanes import Array

HIDDEN = 90  # set on the first seed of benchmarks/truth.py
KEPT_ROWS = 2048


@record
class Doubt(NamedTuple):
    """What the four terms need, in the chain's units."""

    onward: FittedChain
    floor: float  # the two terms that are the same everywhere
    inputs: InputMap  # to where a distance is a change in the fit
    rows: Array  # training rows, so mapped
    gap: float

    def __call__(self, X: Array, in_cube: Array) -> Array:
        beyond = KDTree(self.rows).query(self.inputs(X))[0] ** 2 - self.gap**2
        return np.sqrt(self.onward(in_cube) ** 2 + self.floor + beyond.clip(0))


def doubt(X: Array, sample: Sample, settings: Settings, chain: FittedChain, seed: int) -> Doubt:
    """For the ``chain`` of these ``settings``, whose ``sample`` holds X in the unit cube."""
    rng, loss, n = np.random.default_rng(seed), settings.loss, sample.effective_units
    fitted = loss.mean(chain(sample.X))
    noise = float((sample.mass * (sample.y - fitted) ** 2).mean())
    # It may find an input, or an interaction, that the fit's own trees left out.
    depth = min(max(settings.depth, 2), 4)
    greedy = replace(settings, depth=depth, beta=n / max(noise, 1e-12), chances=(1,))
    steps = 4 * math.ceil(min(max(chain.times[-1] * loss.max_curvature, 8), 500))
    times = np.arange(steps + 1) / 2 / loss.max_curvature
    onward = boost(sample, greedy, times, rng, fitted=fitted)

    order = rng.permutation(len(X))
    variance = np.median(root_mean_square(chain.effects(sample.X[order[:128]])) ** 2)
    hidden = min(HIDDEN / n, 1) * noise + sample.shared_by_neighbours(sample.y - fitted)
    floor = variance + hidden / loss.curvature(np.array(chain.start)) ** 2

    inputs = InputMap.standardising(X)
    scale = np.where(inputs.varies, inputs.scale, 1e-6 * np.abs(inputs.centre) + 1e-30)
    swings = _swings(chain, sample.X[order[:16]]) + 0.1 * math.sqrt(sample.variance) + 1e-30
    inputs = InputMap(inputs.centre, scale * math.sqrt(12) / swings)  # a range is √12 scales
    rows = inputs(X[order[:KEPT_ROWS]])
    gap = np.quantile(KDTree(rows).query(rows[:128], [2])[0], 0.9)
    return Doubt(onward, float(floor), inputs, rows, float(gap))


def _swings(chain: FittedChain, rows: Array) -> Array:
    """How far the fit moves at these rows, on average, as each input crosses its range."""
    levels, columns = np.linspace(0, 1, 5, dtype=np.float32)[:, None, None], range(rows.shape[1])
    moved = (np.concatenate(np.where(np.equal(columns, j), levels, rows)) for j in columns)
    return np.array([np.ptp(chain(each).reshape(5, -1), axis=0).mean() for each in moved])
