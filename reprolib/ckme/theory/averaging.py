"""The classical local-averaging rules that Theorem 6 covers.

Each gives probability weights (queries, n). A query with no neighbour weighs all points equally,
because the theorem asks for weights that sum to one everywhere.
"""

from collections.abc import Callable

import numpy as np
from scipy.stats import beta

from reprolib._core.backend import Array, Numbers
from reprolib._core.integrate import gauss_legendre
from reprolib._core.validation import check_count
from reprolib.ckme.theory.gaussian import output_space
from reprolib.ckme.theory.inputs import Function


def _normalised(scores: np.ndarray) -> np.ndarray:
    scores = np.where(scores.any(axis=-1, keepdims=True), scores, 1.0)
    return scores / scores.sum(axis=-1, keepdims=True)


def nearest_neighbour_weights(distances: np.ndarray, k: int) -> np.ndarray:
    """1/k on the k nearest points, from ``distances`` (queries, n). Ties share their weight."""
    k = check_count("k", k, at_most=distances.shape[-1])
    radius = np.partition(distances, k - 1, axis=-1)[..., k - 1, None]
    inside, tied = distances < radius, distances == radius
    share = (k - inside.sum(axis=-1, keepdims=True)) / tied.sum(axis=-1, keepdims=True)
    return (inside + tied * share) / k


def nadaraya_watson_weights(distances: np.ndarray, smoother: Function, h: float) -> np.ndarray:
    """Weights in proportion to K(d / h), from ``distances`` (queries, n)."""
    return _normalised(smoother(distances / h))


def partition_weights(query_cells: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Equal weights on the points in a query's cell, from cell labels (queries,) and (n,)."""
    return _normalised(query_cells[:, None] == cells)


def window_error(
    regression: Function,
    queries: np.ndarray,
    low: Array,
    high: Array,
    n: int,
    *,
    noise: float,
    linear: bool = False,
    jumps: tuple[float, ...] = (),
) -> tuple[np.ndarray, np.ndarray]:
    """Exact bias and variance terms (queries,) of Lemmas 7 and 8, for a mean over [low, high].

    X is uniform on [0, 1], and each query has its own window inside that interval. This covers
    partitions, and Nadaraya-Watson weights with a box. The count N in the window is binomial.
    Given N > 0 its points are uniform there, so with g = μ*(X) − μ*(x) the bias term is
    ‖Eg‖² + Var(g)/N and the variance term is σ²/N. Given N = 0, all n points lie outside it.

    With ``linear``, the output kernel is yy′. ``jumps`` are where the regression is discontinuous.
    """
    low, high, _ = np.broadcast_arrays(low, high, queries)
    integrals, scatter = _moments(regression, queries, noise, linear, jumps)
    width = (high - low)[:, None]
    empty = (1 - width) ** n
    # E[1/N; N > 0] = ∫ (uⁿ − qⁿ) / (u − q) du from q = 1 − width to 1. Below 1 − 40/n, uⁿ < e⁻⁴⁰.
    u, weights = gauss_legendre(32, np.maximum(1 - width[:, 0], 1 - 40 / n), 1)
    inverse = (weights * (u**n - empty) / (u - 1 + width)).sum(axis=-1)
    inside = integrals(low, high) / width
    outside = (integrals(0, low) + integrals(high, 1)) / np.where(width < 1, 1 - width, 1)
    empty = empty[:, 0]
    bias = _bias_term(inside, 1 - empty, inverse) + _bias_term(outside, empty, empty / n)
    return bias, scatter * (inverse + empty / n)


def neighbour_error(
    regression: Function,
    queries: np.ndarray,
    k: int,
    n: int,
    *,
    noise: float,
    linear: bool = False,
    jumps: tuple[float, ...] = (),
) -> tuple[np.ndarray, np.ndarray]:
    """:func:`window_error` for an average over the k < n nearest neighbours.

    They are uniform in the window that reaches to the next one, whose width is Beta(k + 1, n − k).
    """
    law = beta(check_count("k", k, at_most=n - 1) + 1, n - k)
    widths, weights = gauss_legendre(32, law.ppf(1e-12), law.isf(1e-12))
    integrals, scatter = _moments(regression, queries, noise, linear, jumps)
    bias = np.zeros(len(queries))
    for width, chance in zip(widths, weights * law.pdf(widths), strict=True):
        low = np.clip(queries - width / 2, 0, 1 - width)
        bias += _bias_term(integrals(low, low + width) / width, chance, chance / k)
    return bias, np.full_like(bias, scatter / k)


def _moments(
    regression: Function, queries: np.ndarray, noise: float, linear: bool, jumps: tuple[float, ...]
) -> tuple[Callable[[Numbers, Numbers], np.ndarray], float]:
    """A function that gives ∫ g and last ∫ ‖g‖² over each query's [start, stop], and σ²."""
    embed, scatter = output_space(noise, linear)

    def integrals(start: Numbers, stop: Numbers) -> np.ndarray:
        edges = np.clip(np.sort([0, *jumps, 1])[:, None], start, stop)
        points, weights = gauss_legendre(32, edges[:-1], edges[1:])
        g = embed(regression(points)) - embed(regression(queries[:, None]))
        squares = np.square(g).sum(axis=-1, keepdims=True)
        return np.einsum("pqj,pqjk->qk", weights, np.concatenate([g, squares], axis=-1))

    return integrals, float(scatter(embed(np.zeros(1))))


def _bias_term(averages: np.ndarray, chance: Array, inverse: Array) -> np.ndarray:
    squared_mean = np.square(averages[:, :-1]).sum(axis=-1)
    return chance * squared_mean + inverse * (averages[:, -1] - squared_mean)
