"""Batch estimates of a conditional law, to set beside the recursive embedding.

Each takes training rows and queries in Euclidean space, and returns an array with one column for
each query: the conditional mean, then the quantile at each level.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist, squareform

from reprolib._core.linalg import cholesky, cholesky_solve
from reprolib.kernels import Matern
from reprolib.reports.heldout import deal, pinball_loss

RIDGE_ROWS = 4000  # the ridge embedding's cost is cubic, so it sees no more rows than this


def unit_vectors(degrees: np.ndarray) -> np.ndarray:
    """Points of the sphere in space, from rows of latitude and longitude.

    They are rounded to about a millionth of their extent, in binary, so that which of two
    equally far neighbours is nearer does not depend on a processor's last digit.
    """
    latitude, longitude = np.radians(degrees).T
    across = np.cos(latitude)
    points = np.c_[across * np.cos(longitude), across * np.sin(longitude), np.sin(latitude)]
    step = 2.0 ** (np.ceil(np.log2(np.ptp(points, axis=0).max() or 2)) - 21)
    return np.round(points / step) * step


def neighbour_forecasts(
    X: np.ndarray, y: np.ndarray, queries: np.ndarray, levels: Sequence[float], ks: Sequence[int]
) -> Iterator[np.ndarray]:
    """For each k, the mean and the quantiles of the k nearest rows' targets."""
    nearest = y[KDTree(X).query(queries, np.arange(min(max(ks), len(y))) + 1)[1]]
    for k in ks:  # Weibull's rule leaves a new value below the τ-quantile with probability τ
        quantiles = np.quantile(nearest[:, :k], levels, axis=1, method="weibull")
        yield np.vstack([nearest[:, :k].mean(axis=1), quantiles])


def ridge_forecasts(
    X: np.ndarray,
    y: np.ndarray,
    queries: np.ndarray,
    levels: Sequence[float],
    ridges: Sequence[float],
) -> Iterator[np.ndarray]:
    """For each ridge λ, E[g(Y) | x] = ḡ + k(x)ᵀ (K + λI)⁻¹ (g(y) − ḡ).

    The kernel is Matérn-3/2 at the median distance. Quantiles invert the estimates for
    g = 1{· ≤ t} on a grid of t, after sorting them, since the weights can be negative.
    """
    distances = pdist(X[:: len(X) // 500 + 1])
    kernel = Matern(1.5, np.median(distances[distances > 0]) if distances.any() else 1.0)
    grid = np.unique(np.quantile(y, np.linspace(0, 1, 200), method="inverted_cdf"))
    values = np.column_stack([y, y[:, None] <= grid])
    centre, gram = values.mean(axis=0), kernel(X)
    factors = (cholesky(gram + ridge * np.eye(len(X)), overwrite=True) for ridge in ridges)
    solutions = [cholesky_solve(factor, values - centre) for factor in factors]
    blocks = np.array_split(queries, len(queries) // 1000 + 1)
    expected = np.vstack([kernel(block, X) @ np.hstack(solutions) for block in blocks])
    for part in np.hsplit(expected, len(ridges)):
        part = part + centre
        below = [(part[:, 1:-1] < level).sum(axis=1) for level in levels]
        yield np.vstack([part[:, 0], grid[np.array(below)]])


def best_differences(X: np.ndarray, y: np.ndarray) -> int:
    """How often to difference curves (0, 1 or 2 times) so that near curves have near targets.

    Each distinct curve, of at most 2,000, is predicted by its three nearest others.
    """
    rows = np.unique(X, axis=0, return_index=True)[1]
    rows = rows[:: len(rows) // 2001 + 1]
    errors = []
    for order in range(min(3, X.shape[1])):
        distances = squareform(pdist(np.diff(X[rows], order))) + np.diag([np.inf] * len(rows))
        nearest = np.argsort(distances, axis=1, kind="stable")[:, :3]
        errors.append(np.mean((y[rows] - y[rows][nearest].mean(axis=1)) ** 2))
    return int(np.argmin(errors))


def _tuned(
    forecasts: Callable[..., Iterator[np.ndarray]],
    grid: Sequence[float],
    X: np.ndarray,
    y: np.ndarray,
    queries: np.ndarray,
    levels: Sequence[float],
    rng: np.random.Generator,
) -> np.ndarray:
    """Tune the mean by squared error and the quantiles by pinball loss, on inner folds."""
    fold, losses = deal(X, 5, rng), np.zeros((len(grid), 2))
    for k in range(5 if len(y) < 1500 else 1):  # one fold of a large sample is enough
        test = fold == k
        tried = forecasts(X[~test], y[~test], X[test], levels, grid)
        for loss, f in zip(losses, tried, strict=True):
            loss += ((y[test] - f[0]) ** 2).sum(), pinball_loss(y[test], f[1:], levels).sum()
    for_mean, for_quantiles = forecasts(X, y, queries, levels, [grid[i] for i in losses.argmin(0)])
    return np.vstack([for_mean[0], for_quantiles[1:]])


def nearest_neighbours(
    X: np.ndarray,
    y: np.ndarray,
    queries: np.ndarray,
    *,
    levels: Sequence[float],
    rng: np.random.Generator,
) -> np.ndarray:
    """k-NN, with k chosen by cross-validation. The result is (1 + levels, queries)."""
    ks = [1, 2, 3, 4, 6, 9, 13, 19, 29, 49, 79, 129, 199]
    return _tuned(neighbour_forecasts, ks, X, y, queries, levels, rng)


def ridge_embedding(
    X: np.ndarray,
    y: np.ndarray,
    queries: np.ndarray,
    *,
    levels: Sequence[float],
    rng: np.random.Generator,
) -> np.ndarray:
    """The kernel ridge embedding, with λ chosen by cross-validation, on up to 4,000 rows.

    The result is (1 + levels, queries).
    """
    rows = rng.permutation(len(y))[:RIDGE_ROWS]
    ridges = [10.0**power for power in range(-6, 2)]
    return _tuned(ridge_forecasts, ridges, X[rows], y[rows], queries, levels, rng)
