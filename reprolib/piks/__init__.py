"""Physics-informed kernel regression: learning from values and from derivatives."""

from reprolib._released import submodules
from reprolib.piks.estimator import PIKSRegressor
from reprolib.piks.estimator_inputs import DerivativeData, DerivativeUnitsWarning, Observations
from reprolib.piks.fast.blocks import derivative_block
from reprolib.piks.tuning_equations import ResidualWarning
from reprolib.piks.tuning_grid import validation_grid
from reprolib.piks.tuning_schedule import PaperSchedule

__all__ = [
    "DerivativeData", "DerivativeUnitsWarning", "Observations", "PIKSRegressor", "PaperSchedule",
    "ResidualWarning", "derivative_block", "validation_grid",
]  # fmt: skip
__getattr__ = submodules(__name__)
