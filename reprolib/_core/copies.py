"""Near copies: rows that lie far closer together, in inputs and target, than chance puts them."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from reprolib._core.inputs import InputMap

NEIGHBOURS = 8  # of each row; a larger cluster hangs together through its members' neighbours
WIDEST = 0.05  # no copy lies further from its original, in the columns' scales
GAP = 4  # chance puts at least three times as many pairs between r and 4r as within r
FEWEST_PAIRS = 10  # beyond chance; each pair counts twice
FEWEST_LEVELS = 20  # of a continuous input; with fewer, new rows too will repeat the old inputs
REPLICATED = 0.1  # if more of the repeated inputs also have other targets, the ties are chance


def originals(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """For each row, the first row of its cluster of near copies, or its own index.

    A design that repeats its inputs has replicates and no copies. It shows in inputs with few
    levels, or in repeated inputs that often differ in their targets.
    """
    own, table = np.arange(len(X)), np.column_stack([X, y])
    table = InputMap.standardising(table)(table)
    table /= table.std(axis=0).clip(1, 1e4)  # the scale of a jittered flag is not its jitter
    order = np.lexsort(table.T[::-1])  # np.unique takes ten times as long on rows
    is_new = np.r_[True, np.diff(table[order], axis=0).any(axis=1)]
    cluster = _clusters(table[order[is_new]])[is_new.cumsum() - 1][order.argsort()]
    inputs = table[:, : X.shape[1]]
    _, firsts, sizes = np.unique(cluster, return_index=True, return_counts=True)
    if len(firsts) == len(X):
        return own
    centres = inputs[firsts]
    levels, count = [len(np.unique(v)) for v in centres.T], len(np.unique(centres, axis=0))
    # A short table is continuous too if many of its columns each tell all its inputs apart.
    if max(*levels, (count > 5) * count * levels.count(count)) < FEWEST_LEVELS:
        return own
    radii = np.zeros(len(firsts))
    np.maximum.at(radii, cluster, np.linalg.norm(inputs - centres[cluster], axis=1))
    radii = (1 + 1e-9) * np.maximum(radii, np.median(radii[sizes > 1]))
    inside = KDTree(inputs).query_ball_point(centres, radii, return_length=True)
    mixed = np.average(inside > sizes, weights=sizes * (inside > 1))
    return own if mixed > REPLICATED else firsts[cluster]


def _clusters(points: np.ndarray) -> np.ndarray:
    """A label for each of the sorted, distinct ``points``.

    Points are joined up to the radius with the most pairs within it and the fewest just beyond.
    """
    n, stride = len(points), 1 + int(len(points) ** 0.5)
    # Even on a line, neighbours among all the points are at most a stride closer than among these.
    spacing = np.median(KDTree(few := points[::stride]).query(few, [2])[0]) / stride
    radii = min(spacing, WIDEST) / 2.0 ** np.arange(40)
    others = range(2, 2 + NEIGHBOURS)
    distances, ends = KDTree(points).query(points, others, distance_upper_bound=GAP * radii[0])
    lengths = np.sort(distances[np.isfinite(distances)])
    within, around = lengths.searchsorted(radii), lengths.searchsorted(GAP * radii)
    excess = within - 2 * (around - within)
    if excess.max() <= FEWEST_PAIRS:
        return np.arange(n)
    close = distances < radii[excess.argmax()]
    links = coo_array((np.ones(close.sum()), (close.nonzero()[0], ends[close])), shape=(n, n))
    return connected_components(links)[1]
