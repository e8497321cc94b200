"""The boosting chain F ← F + λT, and its fitted trees."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reprolib._core.sample import Sample
from reprolib._core.stored import record
from reprolib.boosting.growth import Trace, TreeTable, add_leaves, grow
from reprolib.boosting.loops import aligned_zeros
from reprolib.boosting.tangents import BATCH, Tangents, padded
from reprolib.losses import Logistic, Loss


@dataclass(frozen=True)
class Settings:
    """The loss, and the paper's d, K, α and β."""

    loss: Loss
    depth: int
    n_candidates: int
    alpha: float
    beta: float


class Chain:
    """The chain on a sample in the unit cube, from the constant whose mean of y is ``mean``."""

    def __init__(
        self, sample: Sample, mean: float, settings: Settings, rng: np.random.Generator
    ) -> None:
        self.columns = np.array(sample.X.T, np.float32, order="C")
        self.y, self.mass = np.array(sample.y, float), sample.mass
        self.fitted = np.full(len(self.y), mean, float)
        self.settings, self.rng = settings, rng
        self.no_trace = Trace.empty(0, settings.depth, 0)

    def extend(self, steps: np.ndarray, trees: TreeTable, trace: Trace | None = None) -> None:
        """Take these steps, and write their trees into ``trees``."""
        s = self.settings
        state = self.columns, self.y, self.fitted, isinstance(s.loss, Logistic)
        trace = self.no_trace if trace is None else trace
        grow(*state, steps, s.n_candidates, s.alpha, s.beta, self.rng, trees, trace, self.mass)


def add_trees(X: np.ndarray, trees: TreeTable, steps: np.ndarray, values: np.ndarray) -> None:
    """Add Σ λT(X) to ``values`` (q,), for float32 rows X."""
    table = steps[:, None] * trees.mean[:, trees.feature.shape[1] :]
    add_leaves(X, trees.feature, trees.threshold, table[:, :, None], values.reshape(-1, 1))


@record
@dataclass(frozen=True)
class FittedChain:
    """A finished chain. Tree k leads from ``times[k]`` to ``times[k + 1]``."""

    start: float
    times: np.ndarray  # (trees + 1,)
    trees: TreeTable
    start_effects: np.ndarray  # (groups,)
    leaf_effects: np.ndarray  # (trees, leaves, groups and padding)

    def stages(self, X: np.ndarray, times: np.ndarray) -> Iterator[np.ndarray]:
        """F at each of the rising times, for float32 rows X. Within a step it is linear in time."""
        values = np.full(len(X), self.start)
        for since, until in zip(np.append(0, times[:-1]), times, strict=True):
            first = int(np.searchsorted(self.times, since, side="right")) - 1
            last = min(int(np.searchsorted(self.times, until)), len(self.times) - 1)
            steps = np.diff(self.times[first : last + 1].clip(since, until))
            add_trees(X, self.trees.part(slice(first, last)), steps, values)
            yield values.copy()

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """F at the final time."""
        return next(self.stages(X, self.times[-1:]))

    def effects(self, X: np.ndarray) -> np.ndarray:
        """Each group's effect on F at the final time, as (q, groups)."""
        out = aligned_zeros(len(X), self.leaf_effects.shape[2])
        add_leaves(X, self.trees.feature, self.trees.threshold, self.leaf_effects, out)
        return out[:, : len(self.start_effects)] + self.start_effects


def numbers_needed(n: int, p: int, depth: int, n_trees: int, n_groups: int) -> float:
    """The memory of a fit, in float64 numbers."""
    row = 6 * p + 25 + (padded(n_groups) / 2 + BATCH * (3 + 2 * depth) if n_groups else 0)
    leaf = n_trees * (4 + padded(n_groups) / 2) + 4 * p
    return n * row + 2**depth * leaf


def boost(
    sample: Sample,
    settings: Settings,
    times: np.ndarray,
    rng: np.random.Generator,
    n_groups: int = 0,
    scaled_beta: bool = False,
) -> FittedChain:
    """Run the chain over ``times``, with one tangent for each of ``n_groups`` groups of units.

    ``scaled_beta`` says that β was set to a constant over Var(y), and so moves with the
    sample. The trees do not depend on ``n_groups``.
    """
    n, mean, depth, steps = len(sample.y), sample.mean, settings.depth, np.diff(times)
    tree_rng, group_rng = map(np.random.default_rng, rng.integers(2**63, size=2))
    chain, trees = Chain(sample, mean, settings, tree_rng), TreeTable.empty(len(steps), depth)
    start = settings.loss.link(np.array(mean))
    table = aligned_zeros(len(steps), 2**depth, padded(n_groups))
    start_effects, trace, batch = np.zeros(0), None, max(BATCH, 2**20 // n)
    if n_groups:
        group = group_rng.permutation(sample.n_units)[sample.unit] % n_groups
        others = np.maximum(n - np.bincount(group, sample.mass), 1e-9 * n)
        pulls = np.bincount(group, sample.mass * (sample.y - mean))
        start_effects = pulls / others / settings.loss.curvature(start)
        log_beta = np.zeros(n_groups)
        if scaled_beta and sample.variance > 0:
            shares = sample.mass * (1 - (sample.y - mean) ** 2 / sample.variance)
            log_beta = np.bincount(group, shares) / others
        logistic = isinstance(settings.loss, Logistic)
        tangents = Tangents(sample, logistic, depth, group, start_effects, log_beta, group_rng)
        trace, batch = Trace.empty(BATCH, depth, n), BATCH
    for first in range(0, len(steps), batch):  # short calls, so that Ctrl-C works
        span = slice(first, first + batch)
        part = trees.part(span)
        chain.extend(steps[span], part, trace)
        if trace is not None:
            tangents.advance(steps[span], settings.beta, part, trace, table[span])
    return FittedChain(float(start), times, trees, start_effects, table)


def softmax_splits(
    X: np.ndarray, y: np.ndarray, settings: Settings, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The splits of ``count`` independent first trees, as the estimators grow them.

    X lies in the unit cube. The results are each node's input and threshold, both of shape
    (count, 2ᵈ − 1), where node v has the children 2v + 1 and 2v + 2.
    """
    trees = boost(Sample.of(X, y), settings, np.zeros(count + 1), rng).trees
    return trees.feature, trees.threshold
