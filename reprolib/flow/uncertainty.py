"""From each row's influence on the fit to the covariance of its error, and to a band's width.

Theorems 3.2 and 3.3 say that the error is close to the mean of n independent influences. Their
sample covariance, over n, estimates the error's; random multiples of them give draws of it.
Where rows belong together, the independent terms are the sums over units.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtrit

from reprolib._core.backend import Array, like, namespace, to_host
from reprolib._core.sample import Sample

MOST_TERMS = 1000  # more units than this share the columns of pooled_terms
POOLED_WEIGHT = 20  # the pooled variance counts for this many rows near a query
POOLED_DOF = 8  # and adds this many degrees of freedom


class Linearisation(NamedTuple):
    """How the weights respond to the data.

    ``influence(rows)``, of shape (rows, rank), is their derivative in each row's probability
    mass. ``offset_response`` (rank,) is their derivative in the constant that the flow starts from.
    ``sensitivity(rows)`` is what the influence would be if the residual were 1 at all times, and
    ``residuals`` (n,) are the held-out ones at the final time. All but the second hold the masses.
    ``remainder`` (rank, rank) takes the true weights to what the flow has not yet fitted of them.
    If it is diagonal, it is a vector.
    """

    influence: Callable[[Array], Array]
    offset_response: Array
    sensitivity: Callable[[Array], Array]
    residuals: Array
    remainder: Array

    def by_unit(self, direct: Callable[[Array], Array], on_offset: Array, members: Array) -> Array:
        """The effects (units, 1 + rank) of ``members`` (units, rows) on the offset and weights."""
        xp, members = namespace(on_offset), like(members, on_offset)
        on_weights = direct(members.ravel()).reshape(*members.shape, -1).sum(axis=1)
        summed = on_offset[members].sum(axis=1, keepdims=True)
        effects = xp.concatenate([summed, on_weights + summed * self.offset_response], axis=1)
        return effects / len(on_offset)


def error_law(
    linearisation: Linearisation,
    on_offset: Array,
    sample: Sample,
    n_draws: int,
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """The covariance (1 + rank, 1 + rank) of (offset, weights), and draws (1 + rank, n_draws).

    ``on_offset`` (n,) is each row's influence on the starting constant. A unit's term is
    centred by its share of the mass times the total of all terms.
    """
    xp = namespace(on_offset)
    n, size = len(on_offset), 1 + len(linearisation.offset_response)
    products, draws = xp.zeros((size + 1, size + 1)), xp.zeros((size + 1, n_draws))
    total = xp.zeros((size, 1))
    for members in sample.batches(max(size, n_draws)):
        terms = linearisation.by_unit(linearisation.influence, on_offset, members)
        total += terms.sum(axis=0)[:, None]
        shares = like(sample.mass[members].sum(axis=1, keepdims=True) / n, terms)
        terms = xp.concatenate([terms, shares], axis=1)
        products += terms.T @ terms
        draws += terms.T @ like(rng.standard_normal((len(terms), n_draws)), terms)

    def centred(matrix: Array) -> Array:
        return matrix[:-1] - total * matrix[-1]

    return centred(centred(products).T), centred(draws)


def pooled_terms(
    linearisation: Linearisation,
    slopes: Array,
    curvature: Array,
    sample: Sample,
    rng: np.random.Generator,
) -> Array:
    """Each unit's term (1 + rank, units) if its residuals were of the pooled size.

    That size goes as the fourth root of the loss's ``curvature`` (n,): half way to a label's
    standard deviation √(p (1 − p)), since a fitted p near 0 or 1 is often too sure.
    ``slopes`` (n,) are the offset's sensitivities to the rows' residuals.
    Past ``MOST_TERMS`` units, several share a column, with random signs.
    """
    xp, size = namespace(slopes), 1 + len(linearisation.offset_response)
    spread = curvature**0.25
    found, assumed = (
        np.linalg.norm(np.bincount(sample.unit, each))
        for each in (to_host(linearisation.residuals), sample.mass * to_host(spread))
    )
    factors = found / assumed * rng.choice([-1.0, 1.0], sample.n_units)

    def direct(index: Array) -> Array:
        return spread[index, None] * linearisation.sensitivity(index)

    pooled, done = xp.zeros((min(sample.n_units, MOST_TERMS), size)), 0
    for batch in sample.batches(size):
        for members in np.split(batch, range(MOST_TERMS, len(batch), MOST_TERMS)):
            terms = linearisation.by_unit(direct, spread * slopes, members)
            places = (done + np.arange(len(members))) % MOST_TERMS
            pooled[like(places, terms)] += like(factors[sample.unit[members[:, :1]]], terms) * terms
            done += len(members)
    return pooled.T


def pooled_variance(terms: Array) -> Array:
    """From pooled terms (points, units), each point's variance v₀ and its ν = v₀² / Σ term⁴.

    ν is Satterthwaite's count of the units that the standard error at that point rests on.
    """
    xp, squares = namespace(terms), terms**2
    variance = squares.sum(axis=1)
    shares = squares / xp.maximum(variance, 1e-300)[:, None]
    return xp.stack([variance, 1 / xp.maximum((shares**2).sum(axis=1), 1 / terms.shape[1])])


def half_width(variance: Array, pooled: Array, quantile: float, dof: float) -> Array:
    """t · √max(v, (ν v + 20 v₀) / (ν + 20)), for Student's t of ν + 8 degrees of freedom.

    A variance v that rests on few residuals is often far too small. So v is raised towards the
    pooled v₀, and t has the tail that the normal law has past ``quantile``. Both corrections
    vanish as ν grows.
    """
    xp, (typical, count) = namespace(variance), pooled
    blend = (count * variance + POOLED_WEIGHT * typical) / (count + POOLED_WEIGHT)
    student = -stdtrit(np.minimum(to_host(count) + POOLED_DOF, dof), ndtr(-quantile))
    return like(student, variance) * xp.sqrt(xp.maximum(variance, blend))
