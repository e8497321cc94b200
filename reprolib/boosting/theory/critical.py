"""γ_max for a coordinate of any law: with atoms, with gaps, or a mixture.

The atoms and the ends of the continuous parts cut the unit interval into pieces. The commonest
kind of light leaf lies within one piece, or holds the last of infinitely many atoms.
A law that leaves the unit interval stands for its mid-ranks, as it does in the estimator.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.stats import uniform

from reprolib.boosting.theory.small_leaves import Ends, Leaves, beta_log_cdf
from reprolib.models.laws import MOST_ATOMS, Law

FAR = 1e7


@dataclass(frozen=True)
class Piece:
    """An interval with no atom inside, on which each of the ``parts`` has a positive density.

    ``room`` is the distance from each end to the nearest other mass: 0, a gap, or infinite.
    """

    parts: list[Ends]
    room: np.ndarray

    def powers(self, by_mass: bool = False) -> np.ndarray:
        """The a of each end, as :class:`Ends` reads it. The heaviest part decides."""
        return np.min([part.by_mass if by_mass else part.powers for part in self.parts], axis=0)

    def chances(self, alpha: float, depth: int) -> np.ndarray:
        """For each end, the c for which a leaf within δ of it has a chance of order δᶜ.

        A cut falls that near with chance δ^α at a face of the cube, and δ inside. Other mass takes
        a second cut to shut out. That costs nothing at a face or across a gap, and else δ^α.
        """
        at_face = np.equal(self.parts[0].support, (0, 1))
        chances = np.where(at_face, alpha, 1 + alpha * (self.room == 0))
        return np.where(np.isinf(self.room) | (depth > 1), chances, np.inf)

    def exponent(self, alpha: float, depth: int, by_mass: bool = False) -> float:
        """The least c/a. Two cuts also make a slab of mass δ, with chance δ^α."""
        chances = self.chances(alpha, depth)
        ends = chances[chances < np.inf] / self.powers(by_mass)[chances < np.inf]
        return float(ends.min(initial=alpha if depth > 1 else np.inf))

    def light_leaves(
        self, rng: np.random.Generator, size: int, alpha: float, depth: int
    ) -> np.ndarray:
        """The log mass and the log importance weight of random leaves in this piece: (2, leaves).

        Both lie below −``FAR``, where constants no longer matter. So γ_max is their least ratio.
        Lengths too change only constants. So an inner end moves to the middle of the cube and the
        mass across a gap to the face, where ordinary cuts separate the two at any α.
        """
        low, high = np.where(np.equal(self.parts[0].support, (0, 1)), (0, 1), (0.49, 0.51))
        room = np.where((self.room > 0) & (self.room < np.inf), (low, 1 - high), self.room)
        leaves = Leaves.draw(
            rng, size, alpha=alpha, depth=depth, dim=1, support=(low, high), room=room, scale=FAR
        )
        mass = np.logaddexp.reduce([leaves.log_mass(part) for part in self.parts])
        logs = np.array([mass, leaves.log_weight])
        return logs[:, ((logs < -FAR) & (logs > -1e6 * FAR)).all(axis=0)]


def _ranks(atoms: np.ndarray, laws: list[Law]) -> tuple[np.ndarray, list[Law]]:
    """A law with the exponent of the mid-ranks: uniform pieces, with a gap beside each atom."""
    if len(atoms) == 0:
        return atoms, [Law(uniform())]
    spans = pairwise([-np.inf, atoms.min(), atoms.max(), np.inf])
    filled = [
        any(max(a, law.support[0]) < min(b, law.support[1]) for law in laws) for a, b in spans
    ]
    return np.array([0.3, 0.7]), [Law(uniform(0.4 * i, 0.2)) for i in np.flatnonzero(filled)]


def pieces(law: Law) -> list[Piece]:
    """The pieces of one coordinate's law."""
    atoms = np.array([x for _, part in law.parts if part.discrete for x in part.cells()[0]])
    laws = [part for _, part in law.parts if not part.discrete]
    if not 0 <= law.support[0] <= law.support[1] <= 1:
        atoms, laws = _ranks(atoms, laws)
    spans = np.reshape([part.support for part in laws] + [(x, x) for x in atoms], (-1, 2))
    found = []
    for low, high in pairwise(np.unique(spans)):
        if within := [p for p in laws if p.support[0] <= low and high <= p.support[1]]:
            below = (spans[:, 0] < low) | (spans[:, 1] <= low)
            above = (spans[:, 1] > high) | (spans[:, 0] >= high)
            gaps = low - spans[below, 1], spans[above, 0] - high
            room = np.array([each.clip(0).min(initial=np.inf) for each in gaps])
            found.append(Piece([Ends(p.distribution, (low, high)) for p in within], room))
    return found


def _endless(law: Law) -> list[Law]:
    """The parts that have infinitely many atoms."""
    parts = (part for _, part in law.parts if part.discrete)
    return [part for part in parts if part.support[1] == np.inf]


def atoms_exponent(law: Law, alpha: float) -> float:
    """The exponent that stumps show on the mid-ranks of infinitely many atoms, or infinity.

    A stump isolates the atoms beyond the j-th if it cuts nearer the face than that atom's rank.
    """
    slopes = [math.inf]
    for law_of_part in (part.distribution for part in _endless(law)):
        shapes = law_of_part.dist._parse_args(*law_of_part.args, **law_of_part.kwds)[0]
        with np.errstate(all="ignore"):
            mass = law_of_part.dist.logpmf(
                law_of_part.dist.median(*shapes) + np.r_[:MOST_ATOMS], *shapes
            )
        mass = mass[mass > -700][::-1]
        tail = np.logaddexp.accumulate(mass)
        j = np.searchsorted(tail, [tail[0] + 5, tail[0] / 2])  # clear of the table's end
        chance = beta_log_cdf(alpha, np.logaddexp(tail[j], mass[j + 1] - math.log(2)), j)
        slopes.append(float(np.diff(chance)[0] / np.diff(tail[j])[0]))
    return min(slopes)


def critical_exponent(
    laws: Sequence[Law], alpha: float, depth: int, by_mass: bool = False
) -> float:
    """γ_max for independent coordinates with these laws: the least of their own exponents."""
    exponents = [p.exponent(alpha, depth, by_mass) for law in set(laws) for p in pieces(law)]
    return float(np.min([*exponents, alpha if any(map(_endless, laws)) else math.inf]))
