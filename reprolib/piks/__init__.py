"""Physics-informed kernel regression: learning from values and from derivatives."""

from reprolib.piks.blocks import derivative_block
from reprolib.piks.estimator import PIKSRegressor
from reprolib.piks.grid import validation_grid
from reprolib.piks.inputs import DerivativeData, DerivativeUnitsWarning
from reprolib.piks.schedule import PaperSchedule

__all__ = [
    "DerivativeData",
    "DerivativeUnitsWarning",
    "PIKSRegressor",
    "PaperSchedule",
    "derivative_block",
    "validation_grid",
]
