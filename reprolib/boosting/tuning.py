"""The rules behind ``"auto"``, and the warnings for settings that spoil the band.

Times and steps are measured against the loss's largest curvature, so that one rule serves both
losses: a unit is 1 for the squared loss and 4 for the logistic one.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from reprolib._core.memory import require_memory
from reprolib._core.sample import Sample, effective_count
from reprolib._core.validation import warn_at_caller
from reprolib.boosting.ensemble import Chain, Settings, add_trees, numbers_needed
from reprolib.boosting.growth import TreeTable
from reprolib.losses import Loss

FOLDS = 5
HELD_OUT_ROWS = 2000  # once this many rows are held out, further folds are skipped
TOLERANCE = 0.005  # a share of the held-out loss that is not worth more time
LONGEST_TIME = 1000
LARGEST_LOAD = 10  # see warn_of_long_steps; "auto" keeps to half of it
SHARPEST = 2000  # the largest β Var(y) that "auto" tries


class UnstableTangentsWarning(UserWarning):
    """The settings make the chain or its tangents unreliable. The message says what to change."""


@dataclass(frozen=True)
class Choices:
    """The settings of a fit, with β as the ``sharpness`` β Var(y)."""

    loss: Loss
    depth: int
    n_candidates: int
    alpha: float
    sharpness: float

    def settings(self, sample: Sample) -> Settings:
        beta = self.sharpness / (sample.variance or 1.0)
        return Settings(self.loss, self.depth, self.n_candidates, self.alpha, beta)


def require_room(sample: Sample, depth: int, n_trees: int, groups: int) -> None:
    """Refuse a fit that would not fit in memory."""
    n, p = sample.X.shape
    what = f"boosting {n_trees:,} trees of depth {depth} on {n:,} rows with {groups:,} draws"
    advice = "lower n_draws (0 fits without a band), n_trees, time or max_depth"
    require_memory(numbers_needed(n, p, depth, n_trees, groups), what, advice, host=True)


def auto_depth(n: float) -> int:
    """Four levels, or fewer if a leaf would average under four rows."""
    return min(max(int(math.log2(n / 4)), 1), 4)


def auto_candidates(p: int) -> int:
    """Two candidates for each input, from 20 to 100."""
    return min(max(2 * p, 20), 100)


def gentle_beta(n: float) -> float:
    """β Var(y). Noise alone gives a split a score of about Var(y) / n, so βΔ must stay small.

    Otherwise the softmax follows the noise, and the flow is far from linear in the sample.
    """
    return min(max(n / 16, 10), 500)


def auto_trees(n: int, units: float, sharpness: float, steps: str) -> int:
    """Trees for a time of ``units``, at β Var(y) = ``sharpness``. More rows get finer steps."""
    pace = max(min(max(4 * math.sqrt(n), 50), 160), 2 * math.sqrt(2) * sharpness / LARGEST_LOAD)
    growing = max(pace * math.sqrt(units), 4 * units)
    return max(math.ceil(growing if steps == "growing" else pace * units), 20)


def time_grid(time: float, n_trees: int, steps: str) -> np.ndarray:
    """Equal steps, or tₖ = t (k / N)²: short while the residuals are large, longer afterwards."""
    return time * np.linspace(0, 1, n_trees + 1) ** (2 if steps == "growing" else 1)


def choose_time(sample: Sample, settings: Settings, seed: int) -> tuple[float, float]:
    """The earliest time whose cross-validated loss is within ``TOLERANCE`` of the best; that loss.

    The folds advance together, through times 2^(1/3) apart, until that time lies a factor of two
    behind them. They stop once past n / 2 units, by when a flow has nearly fitted every row.
    The rows of a unit share a fold.
    """
    if (n := len(sample.y)) == 1:
        return 0.0, math.inf
    rng, loss, mean = np.random.default_rng(seed), settings.loss, sample.mean
    unit = 1 / loss.max_curvature
    parts = np.array_split(rng.permutation(sample.n_units), min(FOLDS, sample.n_units))
    enough = math.ceil(HELD_OUT_ROWS / len(parts[0]) * (sample.n_units / sample.effective_units))
    folds = [np.flatnonzero(np.isin(sample.unit, part)) for part in parts[:enough]]
    chains = [Chain(sample[np.delete(np.arange(n), fold)], mean, settings, rng) for fold in folds]
    held_out, tested = [sample.X[fold] for fold in folds], sample[np.concatenate(folds)]
    values = [np.full(len(fold), loss.link(np.array(mean))) for fold in folds]
    times, risks = [0.0], [np.inf]
    while True:
        time = 2 ** (len(times) / 3 - 2)
        count = math.ceil((time - times[-1]) / min(math.sqrt(time) / 15, 0.4))
        steps = np.full(count, unit * (time - times[-1]) / count)
        trees = TreeTable.empty(count, settings.depth)
        for chain, inputs, fitted in zip(chains, held_out, values, strict=True):
            chain.extend(steps, trees)
            add_trees(inputs, trees, steps, fitted)
        times.append(time)
        risks.append((tested.mass * loss.value(np.concatenate(values), tested.y)).mean())
        best = int(np.argmax(np.array(risks) <= (1 + TOLERANCE) * min(risks)))
        settled = len(times) > best + 3 and time >= 8
        if settled or time >= min(n / 2, LONGEST_TIME):
            return unit * times[best], risks[best]


def choose_time_and_sharpness(sample: Sample, given: Choices, seed: int) -> tuple[float, Choices]:
    """A time, and β raised eightfold for as long as that cuts the held-out loss by a tenth.

    A sharp softmax pays when few of many inputs matter, and costs the band some accuracy. It is
    tried only where the flow explains half of the loss, so that there is little noise to follow.
    """
    start = given.loss.link(np.array(sample.mean))
    constant_risk = (sample.mass * given.loss.value(start, sample.y)).mean()
    time, risk = choose_time(sample, given.settings(sample), seed)
    while risk < constant_risk / 2 and 8 * given.sharpness <= SHARPEST + 1e-6:
        sharper = replace(given, sharpness=8 * given.sharpness)
        new_time, new_risk = choose_time(sample, sharper.settings(sample), seed)
        if new_risk > 0.9 * risk:
            break
        time, risk, given = new_time, new_risk, sharper
    return time, given


def warn_of_long_steps(units: np.ndarray, sharpness: float) -> None:
    """Warn if a grid of times, in units, is too coarse for tangents at β Var(y) = ``sharpness``.

    A step above 1 overshoots. Each step also multiplies a tangent by a random factor that grows
    with the load, step × β Var(y), as long as the residuals are large: for about half a unit.
    """
    steps = np.diff(units)
    load = sharpness * steps[units[:-1] <= 0.5].max()
    excess = max(steps.max(), load / LARGEST_LOAD)
    if excess > 1 + 1e-9:
        cause = "the trees overshoot" if steps.max() > 1 else "the band's tangents are unstable"
        other = "time" if steps.max() > 1 else "beta"
        message = (
            f"{len(steps):,} steps are so long that {cause}: raise n_trees to at least "
            f"{math.ceil(1.2 * excess * len(steps)):,}, leave it at 'auto', or lower {other}"
        )
        warn_at_caller(message, UnstableTangentsWarning)


def warn_of_sharp_softmax(beta: float, residuals: np.ndarray, mass: np.ndarray) -> None:
    """Warn if noise alone moves βΔ by more than 1, so that the flow is far from linear."""
    if (excess := beta * np.average(residuals**2, weights=mass) / effective_count(mass)) > 1:
        message = (
            f"beta is so large for {len(residuals):,} rows that noise decides the splits, and the "
            f"band's tangents are unreliable: divide beta by at least {2 * excess:.2g}, or leave "
            "it at 'auto'"
        )
        warn_at_caller(message, UnstableTangentsWarning)
