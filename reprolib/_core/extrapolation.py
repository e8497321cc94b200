"""Far queries. A query is far if no training point reaches it; each method has its own reach."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from scipy.spatial.distance import cdist

from reprolib._core.callers import warn_of_extrapolation

Reach: TypeAlias = Callable[[np.ndarray, np.ndarray], np.ndarray]  # (points, queries) to booleans


def within(widths: Any) -> Reach:
    """The reach of a point that covers these ``widths`` along each input."""
    return lambda points, queries: cdist(points / widths, queries / widths, "chebyshev") <= 1


def far_from(points: np.ndarray, queries: np.ndarray, reach: Reach) -> np.ndarray:
    """Whether each query is far. A few scattered points settle most, so those come first."""
    far, start = np.ones(len(queries), dtype=bool), 0
    stride = 1 + len(points) // 8
    order = np.arange(8 * stride).reshape(8, stride).T.ravel()
    order = order[order < len(points)]
    with np.errstate(over="ignore"):
        while start < len(points) and far.any():
            count = max(1, min(8 + 3 * start, 2**20 // int(far.sum())))
            far[far] = ~reach(points[order[start : start + count]], queries[far]).any(axis=0)
            start += count
    return far


def report_far(far: np.ndarray, sentence: str) -> None:
    """Warn of far queries, if there are any. The ``sentence`` follows their count."""
    if far.any():
        warn_of_extrapolation(f"{far.sum():,} of {len(far):,} {sentence}")
