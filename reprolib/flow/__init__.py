"""Kernel gradient flow, with confidence bands from one fit (Dombry and Duchamps, Section 3)."""

from reprolib._released import submodules
from reprolib.bands import SmallSampleWarning
from reprolib.flow.estimator import KernelFlowClassifier, KernelFlowRegressor

__all__ = ["KernelFlowClassifier", "KernelFlowRegressor", "SmallSampleWarning"]
__getattr__ = submodules(__name__)
