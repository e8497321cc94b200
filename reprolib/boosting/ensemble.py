"""The boosting chain F ← F + λT, and its fitted trees."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reprolib._core.memory import require_memory
from reprolib._core.sample import Sample
from reprolib._core.stored import record
from reprolib.boosting.growth import Chain, Trace, TreeTable, add_leaves, grow
from reprolib.boosting.lanes import LANES, aligned_zeros
from reprolib.boosting.tangents import BATCH, advance, at_start
from reprolib.losses import Logistic, Loss

LARGEST_LOAD = 0.4  # see ``Trace``; more makes the band too wide, and less too narrow


@dataclass(frozen=True)
class Settings:
    """The loss, the paper's d, K, α and β, and the inputs' relative ``chances`` of a cut."""

    loss: Loss
    depth: int
    n_candidates: int
    alpha: float
    beta: float
    chances: tuple[int, ...] = (1,)  # the paper's are equal


def start_chain(sample: Sample, fitted: float | np.ndarray, settings: Settings) -> Chain:
    """The chain on a sample in the unit cube, from these ``fitted`` means of y."""
    columns, y = np.array(sample.X.T, np.float32, order="C"), np.array(sample.y, float)
    axes = np.arange(len(columns)).repeat(settings.chances)
    trees = axes, int(settings.n_candidates), float(settings.alpha), float(settings.beta)
    load = LARGEST_LOAD / settings.loss.max_curvature
    return Chain(columns, y, sample.mass, 0 * y + fitted, settings.loss == Logistic(), *trees, load)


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
        (values,) = self.stages(X, self.times[-1:])
        return values

    def effects(self, X: np.ndarray) -> np.ndarray:
        """Each group's effect on F at the final time, as (q, groups)."""
        out = aligned_zeros(len(X), self.leaf_effects.shape[2])
        add_leaves(X, self.trees.feature, self.trees.threshold, self.leaf_effects, out)
        return out[:, : len(self.start_effects)] + self.start_effects


def require_room(sample: Sample, depth: int, n_trees: int, groups: int) -> None:
    """Refuse a fit that would not fit in memory."""
    (n, p), tangents = sample.X.shape, (groups + -groups % LANES) / 2  # in float64 numbers
    row = 6 * p + 25 + (tangents + BATCH * (5 + depth) if groups else 0)
    what = f"boosting {n_trees:,} trees of depth {depth} on {n:,} rows with {groups:,} draws"
    advice = "lower n_draws (0 fits without a band), n_trees, time or max_depth"
    require_memory(n * row + 2**depth * (n_trees * (4 + tangents) + 4 * p), what, advice, host=True)


def boost(
    sample: Sample,
    settings: Settings,
    times: np.ndarray,
    rng: np.random.Generator,
    n_groups: int = 0,
    scaled_beta: bool = False,
    fitted: np.ndarray | None = None,
) -> FittedChain:
    """Run the chain over ``times``, with one tangent for each of ``n_groups`` groups of units.

    ``scaled_beta`` says that β was set to a constant over Var(y), and so moves with the
    sample. The trees do not depend on ``n_groups``. Given ``fitted`` means of y, the trees go on
    from those, and the result is what they add.
    """
    n, depth, steps = len(sample.y), settings.depth, np.diff(times)
    tree_rng, group_rng = map(np.random.default_rng, rng.integers(2**63, size=2))
    chain = start_chain(sample, sample.mean if fitted is None else fitted, settings)
    trees = TreeTable.empty(len(steps), depth)
    table = aligned_zeros(len(steps), 2**depth, n_groups + -n_groups % LANES)
    if n_groups:
        tangents = at_start(sample, settings.loss, n_groups, len(steps), scaled_beta, group_rng)
    trace = Trace.empty(BATCH if n_groups else 0, depth, n)
    batch = BATCH if n_groups else max(BATCH, 2**20 // n)
    for first in range(0, len(steps), batch):  # short calls, so that Ctrl-C works
        span = slice(first, first + batch)
        grow(chain, steps[span], tree_rng, trees.part(span), trace)
        if n_groups:
            advance(tangents, first, steps[span], chain.beta, trees.mean[span], trace, table[span])
    start = float(settings.loss.link(np.array(sample.mean))) if fitted is None else 0.0
    return FittedChain(start, times, trees, tangents.start if n_groups else np.zeros(0), table)


def softmax_splits(
    X: np.ndarray, y: np.ndarray, settings: Settings, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The splits of ``count`` independent first trees, as the estimators grow them.

    X lies in the unit cube. The results are each node's input and threshold, both of shape
    (count, 2ᵈ − 1), where node v has the children 2v + 1 and 2v + 2.
    """
    trees = boost(Sample.of(X, y), settings, np.zeros(count + 1), rng).trees
    return trees.feature, trees.threshold
