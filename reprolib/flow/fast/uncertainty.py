"""From each row's influence on the fit to the covariance of its error.

Theorems 3.2 and 3.3 say that the error is close to the mean of n independent influences. Their
sample covariance, over n, estimates the error's; random multiples of them give draws of it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from reprolib.backend import Array, chunks, like, namespace


class Linearisation(NamedTuple):
    """How the weights respond to the data.

    ``influence(rows)``, of shape (rows, rank), is their derivative in each row's probability
    mass. ``offset_response`` (rank,) is their derivative in the constant that the flow starts from.
    """

    influence: Callable[[slice], Array]
    offset_response: Array


def error_law(
    linearisation: Linearisation, offset_influence: Array, n_draws: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The covariance (1 + rank, 1 + rank) of (offset, weights), and draws (1 + rank, n_draws).

    ``offset_influence`` (n,) is each row's influence on the starting constant.
    """
    xp = namespace(offset_influence)
    n, size = len(offset_influence), 1 + len(linearisation.offset_response)
    products, draws = xp.zeros((size, size)), xp.zeros((size, n_draws))
    total, total_multiplier = xp.zeros(size), xp.zeros(n_draws)
    for rows in chunks(n, max(size, n_draws)):
        on_offset = offset_influence[rows, None]
        on_weights = linearisation.influence(rows) + on_offset * linearisation.offset_response
        influence = xp.concatenate([on_offset, on_weights], axis=1) / n
        multipliers = like(rng.standard_normal((len(influence), n_draws)), influence)
        products += influence.T @ influence
        draws += influence.T @ multipliers
        total += influence.sum(axis=0)
        total_multiplier += multipliers.sum(axis=0)
    mean = total[:, None] / n
    return products - mean * total, draws - mean * total_multiplier
