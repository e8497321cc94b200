"""How far the flow on unlimited data may lie from the true function, as a mean square."""

import math
from typing import NamedTuple, Self

import numpy as np

from reprolib._core.backend import Array, like, namespace, to_host
from reprolib._core.stored import record
from reprolib.flow.basis import Design
from reprolib.flow.uncertainty import Linearisation
from reprolib.losses import Loss

HIDDEN = 2.8, 5.6  # a and b below, calibrated on ``python -m benchmarks truth``


@record
class Bias(NamedTuple):
    """Three things that the flow can miss.

    - **What it has not fitted yet.** If the true weights are independent with the variance
      ``prior``, the flow leaves ``remainder`` times them, and all that is outside its span.
    - **What the tuning could not see.** Noise of variance σ² hides a simple effect of mean square
      σ² / n, and any of σ² / √n. So ``hidden`` is (a + b u log 2p) σ² / n^¾, larger with many
      inputs p, and where a large share u of the target's variance is unexplained. It also holds
      any signal left in the residuals: what Mallows' Cₚ finds, as after too short a time, and
      what neighbours along an input share, as where the kernel is too smooth.
    - **What lies beyond the data.** For each width outside an input's range, the truth may move
      by the ``swing`` of the fitted values along that input. Past one width it may also curve.
    """

    prior: float
    remainder: Array
    hidden: float
    swing: Array

    @classmethod
    def of(cls, flow: Linearisation, design: Design, weights: Array, loss: Loss) -> Self:
        """The weights are about (I − remainder) times the true ones, which gives the prior."""
        xp, sample, n = namespace(weights), design.sample, len(design.y)
        scores = design.offset + design.features @ weights
        identity = xp.eye(len(weights)) if flow.remainder.ndim == 2 else 1
        fitted = float(((identity - flow.remainder) ** 2).sum())
        prior = float(weights @ weights) / max(fitted, 1e-300)

        square = float((flow.residuals**2).mean()) / (sample.mass**2).mean()
        unexplained, (a, b) = min(square / (sample.variance or 1), 1), HIDDEN
        share = a + b * unexplained * math.log(2 * sample.X.shape[1])
        gradient = (design.mass * loss.gradient(scores, design.y)) @ design.features / n
        left = gradient**2 / (design.spectrum + 1e-12 * design.spectrum[-1])
        plain = max(float((left[::-1] - 2 * square / sample.effective_units).cumsum().max()), 0)
        plain += sample.shared_by_neighbours(to_host(flow.residuals) / sample.mass)
        curvature = max(float((design.mass * loss.curvature(scores)).mean()), 1e-10)
        hidden = (share * square / sample.effective_units**0.75 + plain) / curvature**2
        return cls(prior, to_host(flow.remainder), hidden, _swings(sample.X, to_host(scores)))

    def mean_square(self, unfitted: Array, overshoot: Array) -> Array:
        """At queries where the ``unfitted`` part of k(x, ·) has this squared norm.

        ``overshoot`` (queries, inputs) is on the host.
        """
        beyond = ((self.swing**2 + self.hidden) * overshoot**2 * overshoot.clip(1) ** 2).max(axis=1)
        return self.prior * unfitted + self.hidden + like(beyond, unfitted)


def _swings(X: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """How far the scores move along each input, from their means in its tenths, less chance."""
    tenths = np.array_split(scores[X.argsort(axis=0, kind="stable")], min(10, len(X)))
    chance = 3 * np.mean([each.std(axis=0) / len(each) ** 0.5 for each in tenths], axis=0)
    moves = 1.5 * (np.ptp([each.mean(axis=0) for each in tenths], axis=0) - chance)
    return moves.clip(0.1 * np.ptp(scores), np.ptp(scores))
