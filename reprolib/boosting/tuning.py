"""The rules behind ``"auto"``.

Times and steps are measured against the loss's largest curvature, so that one rule serves both
losses: a unit is 1 for the squared loss and 4 for the logistic one.
"""

import math
from dataclasses import replace

import numpy as np

from reprolib._core.metric import SCREENED_ROWS, WILDEST_TARGET, cosines_needed
from reprolib._core.sample import Sample
from reprolib.boosting.ensemble import Settings, add_trees, start_chain
from reprolib.boosting.growth import Trace, TreeTable, grow

FOLDS = 5
HELD_OUT_ROWS = 2000  # once this many rows are held out, further folds are skipped
TOLERANCE = 0.005  # a share of the held-out loss that is not worth more time
PRICE = 1e-7  # the share of the loss that a unit of time must save, for each of up to 5,000 rows
SHORTEST_SEARCH, LONGEST_TIME = 32, 1000  # an interaction can take a while to show at all
FAVOUR, HARMLESS = 10, 3  # see ``auto_chances``
SHARPEST = 4096  # the largest β Var(y)
SHALLOW = 2  # trees this shallow are cheap and make few choices, so they can afford to be greedy


class UnstableTangentsWarning(UserWarning):
    """The steps are so long that the chain and its tangents overshoot. Raise ``n_trees``."""


def auto_depths(n: float) -> list[int]:
    """The depths to try. The first is 4, or less if a leaf would average under four rows."""
    deepest = min(max(int(math.log2(n / 4)), 1), 4)
    return [deepest, *range(min(deepest - 1, SHALLOW), 0, -1)]


def auto_chances(sample: Sample, seed: int) -> tuple[int, ...]:
    """Each input's relative chance of a cut: 1 if it shows no effect, alone or in a pair.

    A few such idle inputs are harmless. For each further one, the others share ``FAVOUR``, by how
    many cosines their effects need. Deep trees do without this, since an input may matter only in
    a larger interaction.
    """
    few = sample[np.random.default_rng(seed).permutation(len(sample.y))[:SCREENED_ROWS]]
    if len(few.y) < 2 or few.variance == 0:
        return (1,)
    y = ((few.y - few.mean) / few.variance**0.5).clip(-WILDEST_TARGET, WILDEST_TARGET)
    detail = cosines_needed(replace(few, y=y))
    favour = FAVOUR * ((detail == 0).sum() - HARMLESS) * detail / max(detail.sum(), 1)
    return tuple(np.ceil(favour).clip(1).astype(int).tolist())


def auto_candidates(p: int, depth: int) -> int:
    return min(max(10 * p, 200 // depth), 200) if depth <= SHALLOW else min(max(2 * p, 20), 100)


def auto_trees(n: int, units: float, steps: str) -> int:
    """Trees for a time of ``units``. More rows get finer steps."""
    pace = min(max(4 * math.sqrt(n), 50), 100)
    growing = max(pace * math.sqrt(units), 4 * units)
    return max(math.ceil(growing if steps == "growing" else pace * units), 20)


def _luck(before: np.ndarray, after: np.ndarray) -> float:
    """The part of the fall in the mean held-out loss that may be one row's luck.

    Two wild targets that lie near each other by chance each reward a fit to the other. So the row
    that gains most counts in full only once the other rows have lost half of their loss.
    """
    top = np.argmax(before - after)
    left = np.delete(after, top).sum() / (np.delete(before, top).sum() + 1e-300)
    return max(before[top] - after[top], 0) * np.clip(2 * left - 1, 0, 1) / len(after)


def search(
    sample: Sample, settings: Settings, sharpen: bool, seed: int
) -> tuple[float, float, Settings]:
    """The best cross-validated loss, the earliest time within ``TOLERANCE`` of it, and its β.

    The loss includes the ``PRICE`` of time. The folds advance together, through times 2^(1/3)
    apart, until the best lies a factor of two behind them, or they pass n units. The rows of a
    unit share a fold. With ``sharpen``, β follows the held-out squared error σ² on the way: it is
    n / σ² for shallow trees and a sixteenth of that for others, with β Var(y) a power of 2.

    Times are compared without the part of their gain that may be :func:`_luck`.
    """
    if (n := len(sample.y)) == 1 or sample.variance == 0:
        return 0.0, 0.0, settings
    rng, loss, mean = np.random.default_rng(seed), settings.loss, sample.mean
    parts = np.array_split(rng.permutation(sample.n_units), min(FOLDS, sample.n_units))
    enough = math.ceil(HELD_OUT_ROWS / len(parts[0]) * (sample.n_units / sample.effective_units))
    folds = [np.flatnonzero(np.isin(sample.unit, part)) for part in parts[:enough]]
    chains = [start_chain(sample[np.delete(np.arange(n), fold)], mean, settings) for fold in folds]
    tested, no_trace = sample[np.concatenate(folds)], Trace.empty(0, settings.depth, 0)
    F = np.full(len(tested.y), loss.link(np.array(mean)))
    edges = np.cumsum([len(fold) for fold in folds[:-1]], dtype=int)
    greed = max(sample.effective_units / (1 if settings.depth <= SHALLOW else 16), 10)
    times, risks, betas = [0.0], [np.inf], [settings.beta]
    scores, at_start = [np.inf], tested.mass * loss.value(F, tested.y)
    while True:
        time = 2 ** (len(times) / 3 - 2)
        error = (tested.mass * loss.gradient(F, tested.y) ** 2).mean() + 1e-300
        sharpness = 2 ** round(math.log2(min(greed * sample.variance / error, SHARPEST)))
        betas.append(max(betas[-1], sharpen * sharpness / sample.variance))
        count = math.ceil((time - times[-1]) / min(math.sqrt(time) / 15, 0.5))
        steps = np.full(count, (time - times[-1]) / count / loss.max_curvature)
        trees = TreeTable.empty(count, settings.depth)
        for chain, fold, part in zip(chains, folds, np.split(F, edges), strict=True):
            grow(chain._replace(beta=betas[-1]), steps, rng, trees, no_trace)
            add_trees(sample.X[fold], trees, steps, part)
        times.append(time)
        losses = tested.mass * loss.value(F, tested.y)
        risks.append(losses.mean() * (1 + PRICE * min(n, 5000) * time))
        scores.append(risks[-1] + _luck(at_start, losses))
        best = int(np.argmax(np.array(scores) <= min(scores) + TOLERANCE * min(risks)))
        settled = len(times) > best + 3 and time >= SHORTEST_SEARCH
        if settled or time >= min(n, LONGEST_TIME):
            risk, time = risks[np.argmin(scores)], times[best] / loss.max_curvature
            return risk, time, replace(settings, beta=betas[best])
