"""Physics-informed kernel regression: learning from values and from derivatives."""

from reprolib._core.stored import name_publicly
from reprolib.piks.consistency import ResidualWarning
from reprolib.piks.estimator import PIKSRegressor
from reprolib.piks.gram import derivative_block
from reprolib.piks.grid import validation_grid
from reprolib.piks.observations import DerivativeData, Observations
from reprolib.piks.schedule import PaperSchedule

__all__ = [
    "DerivativeData", "Observations", "PIKSRegressor", "PaperSchedule",
    "ResidualWarning", "derivative_block", "validation_grid",
]  # fmt: skip
name_publicly(globals())
