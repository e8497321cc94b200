"""Kernel gradient flow, with confidence bands from one fit (Dombry and Duchamps, Section 3)."""

from reprolib._core.bands import SmallSampleWarning
from reprolib._core.stored import name_publicly
from reprolib.flow.basis import FeatureMap
from reprolib.flow.closed_form import least_squares_weights
from reprolib.flow.estimator import KernelFlowClassifier, KernelFlowRegressor
from reprolib.flow.ode import flow_path, risk_gradient, risk_hessian, time_grid

__all__ = [
    "FeatureMap", "KernelFlowClassifier", "KernelFlowRegressor", "SmallSampleWarning", "flow_path",
    "least_squares_weights", "risk_gradient", "risk_hessian", "time_grid",
]  # fmt: skip
name_publicly(globals())
