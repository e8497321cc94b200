"""The objects of the boosting theorems, computed without the estimators' code.

:class:`Trees` samples single softmax trees. :class:`Stumps` and :class:`Bank` are deterministic
gradient forests: the first is the paper's operator at depth and dimension 1, and the second
averages a fixed set of candidate trees of any depth and dimension. :func:`flow` and
:func:`influence` solve their ODE and its linearisation.
"""

from reprolib.boosting.theory.critical import Piece, atoms_exponent, critical_exponent, pieces
from reprolib.boosting.theory.dynamics import (
    Influence,
    flow,
    influence,
    influence_at,
    initial_value,
    linearise,
)
from reprolib.boosting.theory.forests import Bank, Forest, Stumps
from reprolib.boosting.theory.measures import Bins, DiscreteLaw, Measure
from reprolib.boosting.theory.rkhs import StumpKernel, leaf_kernel_diagonal, rkhs_norm, tree_kernel
from reprolib.boosting.theory.small_leaves import Ends, Leaves, inverse_volume_moment, tail_exponent
from reprolib.boosting.theory.trees import Boxes, Schemes, Trees

__all__ = [
    "Bank", "Bins", "Boxes", "DiscreteLaw", "Ends", "Forest", "Influence", "Leaves", "Measure",
    "Piece", "Schemes", "StumpKernel", "Stumps", "Trees", "atoms_exponent", "critical_exponent",
    "flow", "influence", "influence_at", "initial_value", "inverse_volume_moment",
    "leaf_kernel_diagonal", "linearise", "pieces", "rkhs_norm", "tail_exponent", "tree_kernel",
]  # fmt: skip
