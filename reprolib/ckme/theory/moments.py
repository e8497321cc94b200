"""The exact mean squared error of the recursive embedding, at any sample size.

A step is μ ← (1 − w) μ + w ℓ(·, Y), with w = aₙ K(d(x, X) / hₙ) / rₙ. Write δ = ℓ(·, Y) − μ*(x).
The new pair is independent of the past, so the mean error b and the mean squared error M obey

    M ← E(1 − w)² M + 2⟨b, E[w(1 − w) δ]⟩ + E[w² ‖δ‖²],    b ← (1 − Ew) b + E[w δ].
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import digamma

from reprolib._core.backend import Array, Numbers
from reprolib.ckme.theory.gaussian import Outputs, output_space
from reprolib.ckme.theory.inputs import Atoms, Bump, Function, Interval, Isotropic, Nearby

Inputs: TypeAlias = Interval | Isotropic | Bump | Atoms | Nearby
Schedule: TypeAlias = Callable[[np.ndarray], tuple[Numbers, Numbers, Numbers]]

NUMBERS_AT_ONCE = 2**16  # of (block, node) pairs, each with its RKHS coordinates


def corollary_schedule(epsilon: float, dim: float) -> Schedule:
    """Corollary 12's (aₙ, rₙ, hₙ) as a function of n: 1/n, n^(−(1 − ε)/2) and rₙ^(1/dim)."""
    return lambda n: (1 / n, n ** ((epsilon - 1) / 2), n ** ((epsilon - 1) / (2 * dim)))


def rate_exponents(epsilon: Array, dim: Array, mass: Array) -> np.ndarray:
    """The decay exponents (3, ...) of start-up, variance and squared bias. The least one rules.

    They are 2c, (1 + ε)/2 and 2(1 − ε)/p, under Corollary 12's schedule, at an interior point of
    a twice differentiable model. ``mass`` is c = f(x) ∫ K(‖u‖) du, for the input density f.
    """
    return np.stack(np.broadcast_arrays(2 * mass, (1 + epsilon) / 2, 2 * (1 - epsilon) / dim))


def expected_error(
    inputs: Inputs,
    queries: Array,
    smoother: Function,
    schedule: Schedule,
    sizes: ArrayLike,
    *,
    noise: float,
    blocks_per_decade: float = 100,
    terms: int = 16,
) -> np.ndarray:
    """E‖μₙ(x) − μ*(x)‖² (queries, sizes) for recursion (43), with normal ``noise`` in Y given X.

    ``smoother`` is the mother kernel K, and ``schedule`` gives (aₙ, rₙ, hₙ) for an array of n,
    which need not be whole numbers. Raise ``terms`` if the conditional mean goes beyond ±2.

    The expectations in each step are quadratures. Steps are grouped in blocks, within which the
    schedule is frozen at the block's middle and the recursion is summed in closed form. So the cost
    grows as log n. Nothing is frozen up to about n = ``blocks_per_decade`` / 2.3. The relative
    error from freezing is about the inverse square of that number when n·Ew is of order one, and at
    worst its inverse. Rounding spoils errors below about 10⁻²⁸.
    """
    moments = partial(error_moments, noise=noise, blocks_per_decade=blocks_per_decade, terms=terms)
    return moments(inputs, queries, smoother, schedule, sizes).squared.T


class ErrorMoments(NamedTuple):
    """Exact moments of the recursion, each of shape (sizes, queries, ...)."""

    squared: np.ndarray  # E‖μₙ(x) − μ*(x)‖²
    bias: np.ndarray  # E μₙ(x) − μ*(x), with the RKHS coordinates along a last axis
    variance: np.ndarray  # E‖μₙ(x) − E μₙ(x)‖²
    motion: np.ndarray  # the sum of E‖μₖ(x) − μₖ₋₁(x)‖² for k from n + 1 to the largest size


def error_moments(
    inputs: Inputs,
    queries: Array,
    smoother: Function,
    schedule: Schedule,
    sizes: ArrayLike,
    *,
    noise: float | Outputs,
    blocks_per_decade: float = 100,
    terms: int = 16,
    linear: bool = False,
) -> ErrorMoments:
    """:func:`expected_error`, with its two parts and the expected sum of squared steps.

    With ``linear``, the output kernel is ℓ(y, y′) = yy′, which is unbounded. Then μ* is the
    regression function, and the noise may have any law with standard deviation ``noise``.
    For noise of another law under the Gaussian kernel, pass :class:`Outputs`.
    """
    embed, scatter = output_space(noise, linear, terms)
    sizes = np.round(np.asarray(sizes, dtype=float))
    if sizes.ndim != 1 or not (np.isfinite(sizes) & (sizes >= 1)).all():
        raise ValueError("sizes must be a list of finite sample sizes, each at least 1")
    decades = np.arange(0, np.log10(sizes.max()), 1 / blocks_per_decade)
    ends = np.union1d(np.round(10**decades), sizes)
    lengths = np.diff(ends, prepend=0)
    starts = np.r_[0, ends[:-1]] + 1
    with np.errstate(divide="ignore"):  # harmonic means, which keep the sum of 1/n in any block
        middles = np.clip(lengths / (digamma(ends + 1) - digamma(starts)), starts, ends)
    a, r, h, _ = np.broadcast_arrays(*schedule(middles), middles)
    moments = [_moments(inputs, x, smoother, a / r, h, embed, scatter) for x in queries]
    history = _recur(lengths, *(np.stack(each, axis=1) for each in zip(*moments, strict=True)))
    M, b, motion = (each[np.searchsorted(ends, sizes)] for each in history)
    return ErrorMoments(M, b, M - np.square(b).sum(axis=-1), motion)


def marginal_error(steps: Function, sizes: ArrayLike, *, sd: float) -> np.ndarray:
    """E‖μₙ − μ‖² at each of ``sizes``, for the recursion (8) with aₙ = ``steps(n)``.

    Y is normal with standard deviation ``sd``. This is the conditional recursion with a single
    input, where M ← (1 − a)² M + a² (1 − ‖μ‖²).
    """
    point = Atoms(np.zeros_like, np.zeros(1), np.ones(1))
    x = point.points
    return expected_error(point, x, np.ones_like, lambda n: (steps(n), 1, 1), sizes, noise=sd)[0]


def _moments(
    inputs: Inputs,
    query: Array,
    smoother: Function,
    gain: np.ndarray,
    h: np.ndarray,
    embed: Callable[..., Array],
    scatter: Function,
) -> list[np.ndarray]:
    """Ew, Ew², E[wδ], E[w²δ] and E[w²‖δ‖²], for each block, in an :func:`output_space`."""
    target = np.atleast_2d(embed(inputs.regression(query))).mean(axis=0)  # a table may repeat it
    rule, parts = inputs.around(query, h[:1, None]), []
    step, moves = max(1, NUMBERS_AT_ONCE // rule[0].size), not isinstance(inputs, Atoms | Nearby)
    for start in range(0, len(h), step):
        rows = slice(start, start + step)
        if start == 0 or moves:
            distances, masses, means = inputs.around(query, h[rows, None]) if moves else rule
            gaps = (embedded := embed(means)) - target
            squares = np.einsum("...k,...k", gaps, gaps) + scatter(embedded)
        with np.errstate(over="ignore"):  # a smoother may square a distance of 10²⁰⁰ bandwidths
            w = gain[rows, None] * smoother(distances / h[rows, None])
        if start == 0:
            w[0] = 1  # μ₁ = ℓ(·, Y₁), wherever X₁ lies
        first = masses * w
        second = first * w
        pulls = np.stack([first, second], axis=1) @ gaps
        parts.append(
            (first.sum(1), second.sum(1), pulls[:, 0], pulls[:, 1], (second * squares).sum(1))
        )
    return [np.concatenate(each) for each in zip(*parts, strict=True)]


def _geometric(decay: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """qᴸ and 1 + q + … + qᴸ⁻¹ for q = 1 − decay, accurate when the decay is below rounding."""
    with np.errstate(divide="ignore", invalid="ignore"):
        log_power = steps * np.log1p(-decay)
        power = np.where(decay < 1, np.exp(log_power), (1 - np.maximum(decay, 1)) ** steps)
        total = np.where(decay < 1, -np.expm1(log_power), 1 - power) / decay
    return power, np.where(decay == 0, steps, total)


def _recur(lengths: np.ndarray, *moments: np.ndarray) -> tuple[np.ndarray, ...]:
    """M, b and the sum of later squared steps at the end of each block (blocks, queries, ...).

    With ρ = 1 − Ew and λ = E(1 − w)², a block of L steps takes b to b∞ + ρᴸ (b − b∞), where
    b∞ = E[wδ] / Ew. Summing M's recursion along that path gives geometric series in λ and λ/ρ.
    """
    w, w2, pull, pull2, spread = moments
    L = lengths[:, None]
    rho_power, _ = _geometric(w, L)
    lambda_power, lambda_sum = _geometric(2 * w - w2, L)
    with np.errstate(divide="ignore", invalid="ignore"):
        limit = np.where(w[..., None] > 0, pull / w[..., None], 0)
        # Σ ρᵏ λᴸ⁻¹⁻ᵏ = ρᴸ⁻¹ Σ (λ/ρ)ᵏ. Where ρ = 0 only the term k = 0 is left.
        mixed = rho_power / (1 - w) * _geometric((w - w2) / (1 - w), L)[1]
    mixed = np.where((L == 1) | (w == 1), (1 - 2 * w + w2) ** (L - 1), mixed)
    cross = 2 * (pull - pull2)
    forcing = ((limit * cross).sum(axis=-1) + spread) * lambda_sum

    errors, biases = np.empty_like(w), np.empty_like(pull)
    b, M = np.zeros_like(pull[0]), np.zeros_like(w[0])
    for k in range(len(lengths)):
        transient = b - limit[k]
        M = lambda_power[k] * M + forcing[k] + mixed[k] * (transient * cross[k]).sum(axis=-1)
        b = limit[k] + rho_power[k, :, None] * transient
        errors[k], biases[k] = M, b
    # A step is w (δ − error). Its mean square is taken at the start of each block.
    steps = spread[1:] - 2 * (biases[:-1] * pull2[1:]).sum(axis=-1) + w2[1:] * errors[:-1]
    later = np.cumsum((L[1:] * steps.clip(0))[::-1], axis=0)[::-1]
    return errors, biases, np.insert(later, len(later), 0, axis=0)
